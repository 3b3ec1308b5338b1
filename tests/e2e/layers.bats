#!/usr/bin/env bats
# The check of layers in `make lint`, on a scratch tree.

load helpers

# includes FILE HEADER...: writes user/FILE.
includes() {
	mkdir -p "$(dirname "user/$1")" bpf
	touch bpf/records.h
	printf '#include %s\n' "${@:2}" >"user/$1"
}

@test "includes that follow the table pass" {
	includes model/a.c '"model/a.h"' '"base/base.h"' '<stdio.h>' '<sys/mman.h>'
	includes analysis/load/a.c '"analysis/phases/b.h"' '"recording/facts.pb-c.h"'
	includes capture/sched/a.c '"records.h"' '"scheduler.skel.h"' '<bpf/bpf.h>' '"jvm/jvm.h"'
	includes render/text/a.c '"diff/diff.h"' '"render/export/pprof.pb-c.h"'
	includes diff/a.c '"model/report.h"'
	includes cli/a.c '"records.h"' '"watch/a.h"'
	run -0 "$ROOT/tools/lint/layers" .
	[[ -z $output ]]
}

@test "each include against the table is named, with its place" {
	includes base/a.h '"model/a.h"'
	includes render/text/a.c '<stdio.h>' '"analysis/load/a.h"' '<recording/facts.pb-c.h>' '"../../host/a.h"'
	includes recording/a.c '"records.h"' '"scheduler.skel.h"' '<bpf/bpf.h>'
	run -1 "$ROOT/tools/lint/layers" .
	diff - <(echo "$output") <<-'END'
		user/base/a.h:1: base may not use model (model/a.h)
		user/recording/a.c:1: recording may not use bpf (records.h)
		user/recording/a.c:2: recording may not use bpf (scheduler.skel.h)
		user/recording/a.c:3: recording may not use bpf (bpf/bpf.h)
		user/render/text/a.c:2: render may not use analysis (analysis/load/a.h)
		user/render/text/a.c:3: render may not use recording (recording/facts.pb-c.h)
		user/render/text/a.c:4: name ../../host/a.h by its path under user/
	END
}

@test "a folder that is not in the table fails" {
	includes extras/a.c '<stdio.h>'
	run -1 "$ROOT/tools/lint/layers" .
	assert_contains "$output" "user/extras is not in the table"
}
