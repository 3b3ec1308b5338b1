#!/usr/bin/env bats
# Phases of JVMs that have no log file to follow.

load helpers

BUSY=(alloc=300 churn=10 gc=400)

# The first byte of a probed function, in a process's memory.
first_byte() {
	local library start address
	read -r start library < <(awk '/libjvm.so/ { print $1, $6; exit }' "/proc/$1/maps")
	address=$(nm "$library" | awk '$3 == "_ZN20SafepointSynchronize5beginEv" { print $1 }')
	dd if="/proc/$1/mem" bs=1 count=1 skip=$((0x${start%-*} + 0x$address)) status=none | od -An -tx1
}

first_byte_is() {
	[[ $(first_byte "$1") == "$2" ]]
}

first_byte_is_not() {
	! first_byte_is "$@"
}

# The trace and the log end together: they must have the same last pauses, and the same phase names.
agrees_with_log() {
	"$GCWHY" report "$1" -o logged.json
	# shellcheck disable=SC2016
	assert_json report.json --slurpfile logged logged.json '
		def kind($kind): [.jvms[-1].phases[] | select(.kind == $kind)];
		def stem: .name | sub(" \\(.*"; "");
		def median: sort | .[length / 2 | floor];
		. as $traced | [., $logged[0] | kind("pause")] | (map(length) | min) as $count
		| map(.[-$count:]) as [$seen, $true]
		| $count >= 3
		  and ($seen | map(stem) | sort) == ($true | map(stem) | sort)
		  and ([$seen, $true] | map(map(select(stem == "Pause Young")) | last)
		      | .[1].heap_after_bytes == null or (.[0].name == .[1].name and .[0].trigger == .[1].trigger
			and (.[0].heap_after_bytes - .[1].heap_after_bytes | fabs) <= 1048576))
		  and ([$seen, $true] | map(map(.wall_ms) | median) | .[0] - .[1] | fabs) < 2
		  and ($logged[0] | kind("concurrent") | map(stem)) - ($traced | kind("concurrent") | map(stem))
		      == []'
}

assert_source() {
	assert_json report.json --arg part "$1" '.jvms[0].source | contains($part)'
}

has_logged() {
	(($(grep -c 'Pause .*ms$' hidden.log) >= $1))
}

# The log is switched on once gcwhy has found none and set its probes.
probe_each_collector() {
	need_root
	need_command nm
	need_jdk "$1"
	local gc original
	for gc in $(collectors_of "$1"); do
		echo "JDK $1, $gc"
		rm -f trace.rec report.json hidden.log
		start_jvm --gc "$gc" --log none -XX:+PerfDisableSharedMem "${BUSY[@]}"
		original=$(first_byte "$JVM")
		spawn "$GCWHY" trace -p "$JVM" --save trace.rec -o report.json
		wait_until first_byte_is_not "$JVM" "$original"
		"$(dirname "$JAVA")/jcmd" "$JVM" VM.log "output=$WORK/hidden.log" 'what=gc*'
		wait_until has_logged 6
		kill "$JVM"
		wait "$PID"
		assert_source symbols
		agrees_with_log hidden.log
	done
}

# A JDK 8 log without stamps is of no use to a trace.
@test "symbol probes agree with the log for each collector of JDK 8, from birth" {
	need_root
	need_jdk 8
	local gc
	for gc in $(collectors_of 8); do
		echo "$gc"
		java_command --gc "$gc" --log none -XX:+PrintGCDetails "${BUSY[@]}" seconds=1
		rm -f trace.rec report.json
		"$GCWHY" trace --save trace.rec -o report.json -- "${JAVA_COMMAND[@]}" >out.log 2>&1
		assert_source symbols
		agrees_with_log out.log
	done
}

@test "symbol probes agree with the log for each collector of JDK 11" {
	probe_each_collector 11
}

@test "symbol probes agree with the log for each collector of JDK 17" {
	probe_each_collector 17
}

@test "symbol probes agree with the log for each collector of JDK 25" {
	probe_each_collector 25
}

@test "with no log and no hsperfdata, G1 on 21 gives pauses" {
	need_root
	need_jdk 21
	start_jvm --log none -XX:+PerfDisableSharedMem "${BUSY[@]}"
	trace_jvm 2
	assert_source symbols
	assert_json report.json '[.jvms[0].phases[] | select(.kind == "pause")]
		| any(.name == "Pause Young") and any(.name == "Pause Full")
		  and (map(.wall_by_cause_ms.work) | add > 0)'
}

@test "with no log and no hsperfdata, ZGC on 25 gives pauses and concurrent phases" {
	need_root
	need_jdk 25
	start_jvm --gc zgc --log none -XX:+PerfDisableSharedMem "${BUSY[@]}"
	trace_jvm 2
	assert_source symbols
	assert_json report.json '.jvms[0].phases
		| any(.kind == "pause" and .name == "Pause Mark Start (Young)")
		  and any(.kind == "concurrent" and .name == "Concurrent Mark (Old)"
			  and any(.threads[]; (.name | startswith("ZWorkerOld")) and .on_cpu_ms > 0))'
}

# The pipe's reader must get every line, and the recording none of the application's.
trace_through_pipe() {
	java_command --log none "$@" "${BUSY[@]}" print=50 seconds=1
	"$GCWHY" trace --save trace.rec -o report.json -- "${JAVA_COMMAND[@]}" 2>&1 | cat >out.log
	((PIPESTATUS[0] == 0))
	assert_source "log lines"
	agrees_with_log out.log
	assert_json report.json '[.jvms[0].phases[] | select(.kind == "pause")]
		| any(.logged.user_ms != null) and (map(.wall_by_cause_ms.work) | add > 0)'
}

@test "a unified log on a pipe is copied, and gets stamps if it has none" {
	need_root
	need_jdk 17
	trace_through_pipe '-Xlog:gc*,safepoint:stdout:level,tags'
}

@test "an asynchronous log sent to /dev/stdout is copied" {
	need_root
	need_jdk 21
	trace_through_pipe -Xlog:async '-Xlog:gc*:file=/dev/stdout::filecount=0'
}

@test "a JDK 8 log on a pipe is copied" {
	need_root
	need_jdk 8
	trace_through_pipe -XX:+PrintGCDetails -XX:+PrintGCTimeStamps
}

@test "probes touch only the JVM with no log, and go even if gcwhy is killed" {
	need_root
	need_command nm
	local logging bystander original
	start_jvm
	logging=$JVM
	start_jvm --log none
	bystander=$JVM
	start_jvm --log none
	original=$(first_byte "$JVM")
	spawn "$GCWHY" trace -p "$JVM" -p "$logging" --save trace.rec
	wait_until first_byte_is_not "$JVM" "$original"
	first_byte_is "$logging" "$original"
	first_byte_is "$bystander" "$original"
	kill -KILL "$PID"
	wait_until first_byte_is "$JVM" "$original"
}

# Sets STRIPPED to a flag that has the JVM use a libjvm with no symbol table.
strip_libjvm() {
	need_command objcopy
	local original
	original=$(find -L "$(dirname "$(readlink -f "$JAVA")")/.." -path '*/server/libjvm.so' | head -1)
	mkdir -p jdk/bin jdk/lib/server
	objcopy --only-keep-debug "$original" libjvm.debug
	objcopy --strip-all --remove-section .gnu_debuglink "$original" stripped.so
	objcopy --add-gnu-debuglink=libjvm.debug stripped.so jdk/lib/server/libjvm.so
	ln -s "$(dirname "$original")"/../* jdk/lib/ 2>/dev/null || true
	ln -s "$(dirname "$original")"/../../conf jdk/
	STRIPPED=-XXaltjvm=$WORK/jdk/lib/server
}

@test "a stripped libjvm gives pauses from the counters, or from its debug file" {
	need_root
	need_jdk 21
	strip_libjvm
	start_jvm --log none "$STRIPPED" -XX:+PerfDisableSharedMem "${BUSY[@]}"
	trace_jvm 2
	assert_source counters
	assert_json report.json '[.jvms[0].phases[] | select(.kind == "pause")]
		| any(.name == "Pause Young") and any(.name == "Pause Full" and .trigger == "System.gc()")
		  and (map(.wall_by_cause_ms.work) | add > 0)'
	mv libjvm.debug jdk/lib/server/
	trace_jvm 1
	assert_source symbols
}

has_full_collections() {
	"$GCWHY" report trace.rec -f json 2>/dev/null |
		jq -e '[.jvms[0].phases[] | select(.name == "Pause Full")] | length >= 5' >/dev/null
}

# The live data overflows the old generation, so each full collection is followed by the next.
spirals() {
	start_jvm --gc serial --log none -Xms40m -Xmx40m "$@" live=31 alloc=1000
	start_trace
	wait_until has_full_collections
	stop_trace
	assert_json report.json '.jvms[0] | .heap.live_bytes > 31 * 1048576 and
		([.phases[] | select(.name == "Pause Full")][-3:]
		| all(.trigger == "Allocation Failure" and .reason == "heap_full"))'
}

@test "a full heap is evident with no log, from probes and from the counters" {
	need_root
	need_jdk 21
	spirals
	assert_source symbols
	kill "$JVM"
	strip_libjvm
	spirals "$STRIPPED"
	assert_source counters
}

@test "a JVM that is idle since it ran out of memory is serious, with no log" {
	need_root
	need_jdk 21
	for gc in g1 serial; do
		start_jvm --gc $gc --log none -Xms40m -Xmx40m live=0 alloc=0 leak="$PWD/leak"
		touch leak
		wait_until test ! -e leak
		trace_jvm 1
		assert_json report.json '.jvms[0].verdict | .severity == "serious" and .cause == "heap_full"
			and (.summary | contains("OutOfMemoryError before the trace"))'
		kill "$JVM"
	done
}

@test "with neither symbols nor counters, phases are inferred and say so" {
	need_root
	need_jdk 21
	strip_libjvm
	start_jvm --log none "$STRIPPED" -XX:-UsePerfData "${BUSY[@]}"
	trace_jvm 2
	assert_source inferred
	assert_json report.json '.jvms[0] | .pauses.count > 0 and all(.phases[]; .name | endswith("(inferred)"))'
}
