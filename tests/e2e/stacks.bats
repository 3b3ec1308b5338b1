#!/usr/bin/env bats
# Native stacks of GC threads.

load helpers

folded() {
	"$GCWHY" report trace.rec --flame stacks -f folded >stacks.txt
}

# The JVM has exited, and its libraries are unmapped, before the report is made.
names_hotspot_functions() {
	need_root
	need_jdk "$1"
	java_command -XX:ParallelGCThreads=2 alloc=400 churn=20 live=32 seconds=1
	"$GCWHY" trace --stacks --save trace.rec -- "${JAVA_COMMAND[@]}" >report.txt
	folded
	grep -qE "^Pause Young[^;]*;on_cpu;.*;$2[; ]" stacks.txt
	grep -qE "^Pause Young[^;]*;runqueue;.*(Worker|Gang).*;(__)?schedule_\[k\] " stacks.txt
	# A sample on a CPU may catch the kernel in a BPF hook of its own. A wait has only gcwhy's.
	run -1 grep -E ';_ZN|;runqueue;.*bpf_' stacks.txt
	grep -q '^STACKS .*in user code' report.txt
	grep -q 'function  *CPU  *self  *real  *self' report.txt
}

@test "G1 workers show HotSpot's functions on JDK 8" {
	names_hotspot_functions 8 G1ParTask::work
}

@test "G1 workers show HotSpot's functions on JDK 17" {
	names_hotspot_functions 17 G1EvacuateRegionsBaseTask::work
}

@test "G1 workers show HotSpot's functions on JDK 25" {
	names_hotspot_functions 25 G1EvacuateRegionsBaseTask::work
}

@test "workers that yield in a loop are seen spinning, within the allowance" {
	need_root
	need_jdk 8
	start_jvm --gc parallel --cpus "${CPUS[0]}" -XX:ParallelGCThreads=8 alloc=300 churn=20
	trace_jvm 2 --stacks
	folded
	grep -qE ';runqueue;.*ParallelTaskTerminator::offer_termination;.*sched_yield' stacks.txt
	assert_json report.json '.jvms[0].profile | .spinning_ms > 0 and .spinning_ms < .user_ms + .kernel_ms'
	# The stacks' on-CPU weights are the measured time, not a count of samples.
	# shellcheck disable=SC2016
	assert_json report.json --argjson us "$(awk '/^Pause[^;]*;on_cpu;/ { sum += $NF } END { print sum }' stacks.txt)" '
		[.jvms[0].phases[] | select(.kind == "pause") | .cpu_by_role_ms | .gc_worker + .vm] | add
		| (. - $us / 1000 | fabs) < . / 100'
}

@test "a library that only the JVM's mount namespace has is named" {
	need_root
	need_command unshare
	need_jdk 17
	local home
	home=$(dirname "$(dirname "$(readlink -f "$JAVA")")")
	mkdir private
	JAVA=$WORK/private/bin/java java_command alloc=400 churn=20 seconds=1
	# shellcheck disable=SC2016
	"$GCWHY" trace --stacks --save trace.rec -- unshare -m \
		sh -c 'mount --bind "$0" private && exec "$@"' "$home" "${JAVA_COMMAND[@]}" >report.txt
	folded
	grep -q G1EvacuateRegionsBaseTask::work stacks.txt
}
