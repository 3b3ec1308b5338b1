#!/usr/bin/env bats
# The output formats and diff, each read back by a program that is not ours.

load helpers

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

# write_log FILE PAUSES MS: young pauses of MS to 1.1 MS, and one far longer if there are enough.
write_log() {
	awk -v count="$2" -v ms="$3" 'BEGIN {
		print "[0.005s][info][gc] Using G1"
		for (i = 0; i < count; i++)
			printf "[%.3fs][info][gc] GC(%d) Pause Young (Normal) (G1 Evacuation Pause) " \
				"%dM->%dM(512M) %.3fms\n", i + 1, i, 300 + i % 97, 40 + i % 31,
				i == 777 ? 900 : ms * (1 + i % 11 / 100)
	}' >"$1"
}

# Sets $REC to a recording, made once, of a JVM starved by processes with a hostile name.
need_recording() {
	need_root
	REC=$BATS_FILE_TMPDIR/starved.rec
	[[ -e $REC ]] && return
	start_jvm --cpus "${CPUS[0]}"
	for _ in 1 2 3; do
		spawn taskset -c "${CPUS[0]}" "$BUILD/lab/hog" -n $'<b>;\n\e[2J\xff 7' 30
	done
	"$GCWHY" trace -p "$JVM" -d 4 --stacks --save "$REC" >/dev/null
	cleanup
}

# The first words of the verdict of $REC, as in "SERIOUS: Other pro". Its severity depends on the host.
headline() {
	"$GCWHY" report "$REC" -f json | jq -r '.jvms[0].verdict | "\(.severity | ascii_upcase): \(.summary[:9])"'
}

# browse FILE CHECK [VALUE]: opens a copy, with viewer.js added, and runs one of its checks.
browse() {
	local copy=copy.${1##*.} flags=()
	need_command chromium
	((EUID == 0)) && flags+=(--no-sandbox)
	{ cat "$BATS_TEST_DIRNAME/viewer.js" && echo "check('$2', '${3-}');"; } >check.js
	if [[ $1 == *.svg ]]; then
		sed '$ i <script href="check.js"/>' "$1" >"$copy"
	else
		sed -e "/Content-Security-Policy/ s/script-src /&'nonce-test' /" \
			-e '/^<\/body>/ i <script nonce="test" src="check.js"></script>' "$1" >"$copy"
	fi
	timeout 120 chromium --headless "${flags[@]}" --disable-gpu --disable-quic --no-first-run \
		--disable-background-networking --disable-component-update --disable-sync \
		--user-data-dir="$WORK/profile" --window-size=1280,900 --enable-logging=stderr \
		--virtual-time-budget=2000 --dump-dom "file://$WORK/$copy" >/dev/null 2>browser.log
	# Errors and refusals by the page's policy would be further lines.
	run grep CONSOLE browser.log
	echo "$output"
	assert_contains "$output" "passed $2"
	((${#lines[@]} == 1))
}

@test "the extension of -o implies the format, and -f overrides it" {
	write_log gc.log 20 5
	"$GCWHY" report gc.log -o a.JSON
	assert_json a.JSON '.jvms[0] | .pauses.count == 20 and (.phases[0] | has("wall_by_cause_ms") | not)'
	"$GCWHY" report gc.log -o b.html -f folded
	[[ $(<b.html) =~ ^JVM\;Pause\ Young\ [0-9]+$ ]]
	run -2 "$GCWHY" report gc.log -f yaml
	run -2 "$GCWHY" report gc.log -f json --flame threads
	run -2 "$GCWHY" report gc.log -o gc.rec
}

@test "a view with no data is refused with its cure" {
	write_log gc.log 20 5
	run -1 "$GCWHY" report gc.log --flame stacks -o a.svg
	assert_contains "$output" "trace --stacks"
	[[ ! -e a.svg ]]
}

@test "-o never replaces an input or a recording" {
	need_recording
	write_log gc.log 20 5
	cp gc.log kept.log
	cp "$REC" incident
	ln -s gc.log link.txt
	run -1 "$GCWHY" report gc.log -o link.txt
	run -1 "$GCWHY" diff kept.log gc.log -o ./gc.log
	run -1 "$GCWHY" report gc.log -o incident
	cmp gc.log kept.log
	cmp incident "$REC"
}

@test "a write that fails is an error, and leaves the old file" {
	write_log gc.log 2000 5
	mkdir out
	echo good >out/a.json
	run -1 bash -c 'trap "" XFSZ; ulimit -f 8; exec "$@"' - "$GCWHY" report gc.log -o out/a.json
	assert_contains "$output" "cannot write out/a.json"
	[[ $(<out/a.json) == good && $(ls -A out) == a.json ]]
	run -1 "$GCWHY" report gc.log -f pprof -o /dev/full
}

@test "recordings and logs come through pipes, however slowly" {
	need_recording
	write_log gc.log 20 5
	"$GCWHY" report "$REC" -o file.folded
	{ head -c 3 "$REC" && sleep 0.2 && tail -c +4 "$REC"; } | "$GCWHY" report - -f folded | cmp - file.folded
	"$GCWHY" diff <(gzip <gc.log) - -f json < <(cat gc.log) >diff.json
	assert_json diff.json '.jvms[0].pauses | .before.count == 20 and .after.count == 20'
	run -1 "$GCWHY" report "$REC" gc.log
}

@test "wall weights sum to the report's times, and flamegraph.pl reads every view" {
	need_recording
	"$GCWHY" report "$REC" -o report.json
	weight=$("$GCWHY" report "$REC" -f folded | awk '{ sum += $NF } END { print sum }')
	assert_json report.json "([.jvms[].phases[].wall_ms] | add) * 1000 - $weight | fabs < 2"
	[[ -e $FLAMEGRAPH ]] || skip "flamegraph.pl (libdevel-nytprof-perl) is not installed"
	for view in wall threads stacks; do
		"$GCWHY" report "$REC" -o "$view.folded" --flame "$view"
		perl "$FLAMEGRAPH" "$view.folded" >"$view.svg" 2>errors
		[[ ! -s errors ]]
	done
	grep -qF '\x3b\x0a\x1b[2J\xff 7 (pid ' wall.svg
}

@test "go tool pprof reads the profile and its labels" {
	need_command go
	need_recording
	"$GCWHY" report "$REC" -o gc.pprof
	for view in threads stacks; do
		run -0 go tool pprof -sample_index="$view" -tags gc.pprof
		for part in "phase:" "Pause Young" "role:" gc_worker "state:" runqueue; do
			assert_contains "$output" "$part"
		done
	done
	run -0 go tool pprof -top gc.pprof
	assert_contains "$output" G1
	assert_contains "$output" "$(headline)"
}

@test "the Perfetto trace is protobuf with phases, states and CPUs, and every slice ends" {
	need_recording
	"$GCWHY" report "$REC" -f perfetto >trace.pftrace
	protoc-c --decode_raw <trace.pftrace >trace.txt
	for name in "GC pauses" runqueue "CPU ${CPUS[0]}" "Heap used"; do
		grep -qF "2: \"$name\"" trace.txt
	done
	grep -q "2: \"GC of .*$(headline)" trace.txt
	[[ $(grep -cx '    9: 1' trace.txt) == "$(grep -cx '    9: 2' trace.txt)" ]]
}

@test "the page works in a browser" {
	need_recording
	"$GCWHY" report "$REC" -o report.html
	browse report.html traced "$("$GCWHY" report "$REC" | grep '^WORST' | grep -o 'GC([0-9]*)')"
}

@test "the page of a trace without BPF does not say that it comes from a log" {
	need_root
	start_jvm
	setpriv --bounding-set=-bpf,-perfmon,-sys_admin "$GCWHY" trace -p "$JVM" -d 1 -o report.html
	browse report.html sampled
}

@test "the page opens on a long stall, as the text does, and does not count it as stopped" {
	write_log gc.log 20 5
	echo '[21.000s][info][gc] Allocation Stall (main) 900.000ms' >>gc.log
	"$GCWHY" report gc.log | grep '^WORST .* Allocation Stall'
	"$GCWHY" report gc.log -o report.html
	browse report.html stalls
}

@test "the page shows every finding's advice, and pools by their whole names" {
	write_log gc.log 20 5
	"$GCWHY" report gc.log -o report.html
	browse report.html findings
}

@test "the SVG zooms and searches in a browser" {
	need_recording
	"$GCWHY" report "$REC" -o flame.svg
	browse flame.svg flame
}

@test "the page of 100,000 phases is under 10 MB and works" {
	write_log gc.log 100000 5
	"$GCWHY" report gc.log -o report.html
	(($(stat -c %s report.html) < 10000000))
	browse report.html large
}

@test "diff finds that pauses halved, in every format" {
	write_log before.log 200 10
	write_log after.log 200 5
	run -0 "$GCWHY" diff before.log after.log
	assert_contains "$output" "Pauses got faster"
	"$GCWHY" diff before.log after.log -o diff.json
	assert_json diff.json '.jvms[0].phases[0] | .change == "faster" and .after.p50_ms == 5.25'
	"$GCWHY" diff before.log after.log -o diff.folded
	awk '{ ratio = $(NF - 1) / $NF; exit } END { exit ratio <= 1.99 }' diff.folded
	"$GCWHY" diff before.log after.log -o diff.svg
	grep -qF -- -50% diff.svg
	run -2 "$GCWHY" diff before.log after.log -f pprof
	run -2 "$GCWHY" diff before.log
	"$GCWHY" diff before.log after.log -o diff.html
	browse diff.html diff
}

@test "diff pairs every phase of a log with those of a trace of the same JVM" {
	need_root
	start_jvm --log none "-Xlog:gc*,safepoint:file=$WORK/gc.log"
	"$GCWHY" trace -p "$JVM" -d 2 --save trace.rec >/dev/null
	cleanup
	"$GCWHY" diff gc.log trace.rec -o diff.json
	assert_json diff.json '.jvms[0].phases | map(select(.before.count > 0 and .after.count > 0).name) |
		contains(["Pause Young", "Time to safepoint"])'
}

@test "diff says that the Shenandoah samples are too few" {
	need_shared cases/shenandoah-before.log
	"$GCWHY" diff "$ROOT"/../shared/cases/shenandoah-{before,after}.log -o diff.json
	assert_json diff.json '.jvms[0].phases[0] | .change == "too_few" and
		[.before, .after | .count, (.mean_ms * 1000 | round)] == [8, 7684, 10, 4511]'
}

@test "diff shows a lifted quota as the cause that shifted" {
	need_root
	cgroup=$(new_cgroup cpu)
	start_jvm --cgroup "$cgroup"
	cgroup_quota "$cgroup" 2000 20000
	"$GCWHY" trace -p "$JVM" -d 4 --save before.rec >/dev/null
	cgroup_quota "$cgroup" max
	"$GCWHY" trace -p "$JVM" -d 2 --save after.rec >/dev/null
	"$GCWHY" diff before.rec after.rec -o diff.json
	assert_json diff.json '.jvms[0].pauses.shift_by_cause_ms | .cpu_quota < 0 and .cpu_quota == ([.[]] | min)'
}
