#!/usr/bin/env bats
# Log files as users bring them. tests/unit/gclog_test.c covers what is in them.

load helpers

# pauses FIRST LAST [EXTRA_MS]: a log with pause N at uptime N seconds, lasting N + EXTRA_MS ms.
pauses() {
	local n
	for ((n = $1; n <= $2; n++)); do
		echo "[$n.000s][info][gc] GC($n) Pause Young (Allocation Failure) 9M->3M(10M) $((n + ${3:-0})).000ms"
	done
}

# gives RUNS INPUT...: RUNS is JSON, with [count, total_ms] for each JVM.
gives() {
	"$GCWHY" report -f json "${@:2}" >report.json
	assert_json report.json "[.jvms[].pauses | [.count, .total_ms]] | sort == $1"
}

rotated_set() {
	mkdir logs
	pauses 1 10 >logs/gc.log.2
	pauses 11 20 | gzip >logs/gc.log.0.gz
	pauses 21 30 >logs/gc.log
}

@test "compressed and UTF-16 logs give the plain one's result, from a file or a pipe" {
	need_command xz iconv
	pauses 1 10 >gc.log
	gzip -k gc.log
	xz -k gc.log
	iconv -t UTF-16 gc.log >gc.utf16
	for file in gc.log gc.log.gz gc.log.xz gc.utf16; do
		gives '[[10, 55]]' "$file"
		gives '[[10, 55]]' - < <(cat "$file")
	done
}

@test "a rotated set is one run in any order, in a folder or in an archive" {
	rotated_set
	gives '[[30, 465]]' logs/gc.log logs/gc.log.0.gz logs/gc.log.2
	gives '[[30, 465]]' logs/gc.log.0.gz logs/gc.log.2 logs/gc.log
	head -c 5000 "$GCWHY" >logs/heap.hprof
	echo "notes" >logs/README
	gives '[[30, 465]]' logs
	tar czf logs.tgz logs
	gives '[[30, 465]]' logs.tgz
	gives '[[30, 465]]' - < <(cat logs.tgz)
	need_command jar
	jar cMf logs.zip logs
	gives '[[30, 465]]' logs.zip
	gives '[[30, 465]]' - < <(cat logs.zip)
}

# dated FIRST LAST: a legacy log whose pauses each follow many safepoints that have no stamp.
dated() {
	local n
	for ((n = $1; n <= $2; n++)); do
		printf 'Total time for which application threads were stopped: 0.00%s seconds\n' "$n"{100..199}
		echo "2024-05-01T10:00:$n.000+0000: $n.000: [GC 900K->90K(2000K), 0.0$n secs]"
	done
}

@test "files are ordered by their first stamp, however late it comes" {
	dated 10 11 >gc.log.2
	dated 12 13 >gc.log.0
	dated 14 15 >gc.log.1
	gives '[[6, 75]]' gc.log.*
}

@test "files that overlap give each pause once" {
	dated 10 13 >gc.log.0
	dated 12 15 >gc.log.1
	gives '[[6, 75]]' gc.log.*
}

@test "a rotated set joined in the wrong order loses no pause" {
	{ pauses 21 30 && pauses 1 20; } >gc.log
	"$GCWHY" report -f json gc.log >report.json
	assert_json report.json '[.jvms[].pauses.count] | add == 30'
}

@test "a copy of a log is counted once" {
	pauses 1 20 >gc.log
	pauses 1 12 >gc.log.saved
	gives '[[20, 210]]' gc.log gc.log.saved
	gives '[[20, 210]]' gc.log gc.log
}

@test "the logs of two lives are two runs" {
	pauses 1 10 >gc.log.0
	pauses 1 5 100 >gc.log
	gives '[[5, 515], [10, 55]]' gc.log gc.log.0
	cat gc.log.0 gc.log >both.log
	gives '[[5, 515], [10, 55]]' both.log
}

@test "a log that was truncated under its writer is read past the hole" {
	{ head -c 2000000 /dev/zero && pauses 1 10; } >gc.log
	gives '[[10, 55]]' gc.log
}

@test "a file with no GC records gets the flags to add, and a cut-off archive its cause" {
	echo hello >app.log
	: >empty.log
	for file in app.log empty.log; do
		run -1 "$GCWHY" report "$file"
		assert_contains "$output" "-Xlog:gc*"
	done
	pauses 1 500 | gzip | head -c 2000 >cut.gz
	run -1 "$GCWHY" report cut.gz
	assert_contains "$output" "cut off"
}

@test "the benchmark's logs are understood" {
	for shape in unified unified-brief legacy-cms legacy-g1; do
		"$ROOT/tools/bench/make-log" "$shape" 0.1 >gc.log
		"$GCWHY" report -f json gc.log >report.json
		assert_json report.json "[.jvms[].pauses.count] == [$(grep -cE 'Pause.*ms$|\[GC [(p]' gc.log)]"
	done
}

@test "the public rotated sets are one run each" {
	need_shared gclogs
	local logs=$ROOT/../shared/gclogs set
	for set in generated-jdk21-g1-rotated gctoolkit-streaming-rotating_ gcviewer-SampleSun1_8_0Series-Part; do
		"$GCWHY" report -f json "$logs/$set"* >report.json
		assert_json report.json "[.jvms[].pauses.count] ==
			[$(awk -v set="$set" 'index($1, set) == 1 { n += $4 } END { print n }' "$logs/expected.tsv")]"
	done
}

@test "the pasted Shenandoah excerpts give their whole samples" {
	need_shared cases
	"$GCWHY" report -f json "$ROOT/../shared/cases/shenandoah-before.log" >report.json
	assert_json report.json '[.jvms[].phases[].wall_ms] | length == 8 and (add / 8 - 7.684 | fabs) < 0.001'
	"$GCWHY" report -f json "$ROOT/../shared/cases/shenandoah-after.log" >report.json
	assert_json report.json '[.jvms[].phases[].wall_ms] | length == 10 and (add / 10 - 4.511 | fabs) < 0.001'
}
