#!/usr/bin/env bats
# Peak memory beside JVMs that collect without a break, at up to 10,000 phases a second each.

load helpers
load watch

MB=$((1 << 20))
# Each collection has 25 phases. Keeping them all in memory would take some 150 MB for each JVM.
COLLECTIONS=4000

setup_file() {
	make -sC "$ROOT" BUILD="$BUILD" "$BUILD/bench/stopwatch"
}

setup() {
	need_root
	e2e_setup
	need_jdk 25
	echo 'class Flood { public static void main(String[] a) { while (true) System.gc(); } }' >Flood.java
	"${JAVA%/*}/javac" Flood.java
	# watch.bash starts gcwhy behind this prefix too.
	INSIDE=("$BUILD/bench/stopwatch" usage)
}

start_flood() {
	spawn "$JAVA" -XX:+UseZGC -Xmx64m "-Xlog:gc*:file=$1::filecount=2" -cp . Flood
	JVM=$PID
	wait_until grep -qs 'GC(1)' "$1"
}

# Prints nothing while the log is being rotated.
latest_gc() {
	tail -n 5 "$1" | sed -n 's/.* GC(\([0-9]*\)).*/\1/p' | tail -n 1
}

has_passed_gc() {
	local latest
	latest=$(latest_gc "$1")
	((${latest:-0} >= $2))
}

# It goes by steps, so that a slow machine takes longer and still has as many phases.
wait_for_collections() {
	local first step
	wait_until eval "first=\$(latest_gc $1) && [[ -n \$first ]]"
	for ((step = 200; step <= COLLECTIONS; step += 200)); do
		wait_until has_passed_gc "$1" $((first + step))
	done
}

# Ends the command that runs under the stopwatch with that pid, and sets PEAK.
stop_measured() {
	kill -INT "$(pgrep -P "$1")"
	wait "$1"
	PEAK=$(awk '{ print $3 * 1024 }' usage)
	echo "peak: $((PEAK / MB)) MB"
}

@test "trace stays under 64 MB, and reports what it took" {
	start_flood gc.log
	spawn "${INSIDE[@]}" "$GCWHY" trace -p "$JVM" -d 600 --save trace.rec -o report.json
	wait_until has_recorded_jvm
	wait_for_collections gc.log
	stop_measured "$PID"
	((PEAK < 64 * MB))
	# The figure is taken before the report is written, which adds a little.
	assert_json report.json "(.jvms[0].phases | length) >= $((COLLECTIONS * 24)) and
		.own_memory_bytes <= $PEAK + $MB and .own_memory_bytes > $PEAK - 4 * $MB"
}

@test "watch stays under 96 MB with two of them, while it saves on a trigger and on demand" {
	local first largest
	start_flood first.log
	first=$JVM
	start_flood second.log
	start_watch -p "$first,$JVM" --over 0.05 --json --listen 0
	wait_for_collections second.log
	kill -USR1 "$(pgrep -P "$WATCH")"
	wait_until grep -q '"on_demand":true' verdicts
	stop_measured "$WATCH"
	assert_json verdicts -s 'any(.on_demand | not) and all(.recording and .verdict)'
	# A snapshot is a memory file, which counts against a cgroup though it is not resident.
	largest=$(stat -c %s recs/* | sort -n | tail -n 1)
	((PEAK + largest < 96 * MB))
}
