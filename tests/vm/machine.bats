#!/usr/bin/env bats
# Faults that change the whole machine. tests/e2e/kernels.bats runs these in the test VM.

load ../e2e/helpers

setup() {
	[[ -n ${GCWHY_VM:-} ]] || skip "changes the machine: run it under tools/vm/run"
	e2e_setup
}

# All pauses were seen, inside the trace, each with the VM thread at work in it.
assert_pauses_accounted() {
	assert_json report.json ".lost_events == 0 and .jvms[0].pauses.count == $1"
	assert_json report.json '. as $trace | [.jvms[0].phases[] | select(.kind == "pause")]
		| all(.start_ns > $trace.start_ns and .start_ns < $trace.end_ns
			and .wall_by_cause_ms.work > 0 and (.wall_by_cause_ms.unknown // 0) < 0.1 * .wall_ms)'
}

@test "a CPU goes offline and comes back" {
	local online=/sys/devices/system/cpu/cpu1/online
	start_jvm --gc parallel live=2 alloc=0 -XX:-ScavengeBeforeFullGC burst="$WORK/burst"
	start_trace
	burst
	echo 0 >$online
	burst
	echo 1 >$online
	taskset -apc 1 "$JVM" >/dev/null
	burst
	stop_trace
	assert_pauses_accounted 24
}

has_pauses() {
	"$GCWHY" report trace.rec -f json 2>/dev/null | jq -es ".[0].jvms[0].pauses.count == $1" >/dev/null
}

# The log has only wall-clock stamps, so it jumps with the clock. gcwhy is held over the first step,
# so that it reads lines from both sides of it at once.
@test "the wall clock steps back, then forward" {
	start_jvm --gc serial --log none "-Xlog:gc*,safepoint:file=$WORK/gc.log:time,tags" live=2 alloc=0 burst="$WORK/burst"
	start_trace
	kill -STOP "$TRACE"
	burst
	date -s '-1 hour'
	burst
	kill -CONT "$TRACE"
	wait_until has_pauses 16
	date -s '+2 hours'
	burst
	stop_trace
	assert_pauses_accounted 24
	assert_json report.json '.jvms[0].span_ms < 600000'
}
