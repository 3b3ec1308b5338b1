#!/usr/bin/env bats
# Every collector of every installed JDK, traced live. One trace covers all of a JDK's.

load helpers

traces_every_collector() {
	local gc pids=() others=()
	local -A pid_of
	need_root
	need_jdk "$1"
	for gc in $(collectors_of "$1"); do
		start_jvm --gc "$gc" -XX:ParallelGCThreads=2 -XX:ConcGCThreads=2 -XX:+ExplicitGCInvokesConcurrent \
			live=8 alloc=0 burst="$WORK/burst-$gc"
		pid_of[$gc]=$JVM
		pids+=(-p "$JVM")
	done
	others=("${pids[@]:0:${#pids[@]}-2}")
	start_trace "${others[@]}"
	for gc in "${!pid_of[@]}"; do touch "burst-$gc"; done
	for gc in "${!pid_of[@]}"; do wait_until test ! -e "burst-$gc"; done
	stop_trace

	assert_json report.json ".lost_events == 0 and (.jvms | length) == ${#pid_of[@]}"
	for gc in "${!pid_of[@]}"; do
		echo "JDK $1, $gc"
		jq "{jvms: [.jvms[] | select(.pid == ${pid_of[$gc]})]}" report.json >one.json
		check_jvm "$1" "${gc%-gen}"
	done
}

holds() {
	assert_json one.json ".jvms[0] | $1"
}

check_jvm() {
	local jdk=$1 gc=$2 collecting=gc_worker
	holds ".collector == \"$gc\" and .evidence == \"trace\" and (.jdk | contains(\"${jdk%%.*}\"))"
	# JDK 8 may hold its last lines back.
	holds '.pauses.count >= 7'
	holds '.phases | all(([.wall_by_cause_ms[]] | add) - .wall_ms | fabs < 0.01)'
	holds '.threads | any(.name == "VM Thread" and .role == "vm") and any(.role == "jit")'
	[[ $gc != serial ]] || collecting=vm
	# If the phases were misplaced or the roles wrong, the collector would not be seen working in them.
	holds "[.phases[].threads[] | select(.role == \"$collecting\") | .on_cpu_ms] | add > 0"
	holds '([.phases[] | .wall_by_cause_ms.unknown // 0] | add) < 0.25 * ([.phases[].wall_ms] | add)'
	if [[ $gc != serial && $gc != parallel ]]; then
		holds '.threads | any(.role == "gc_control")'
		holds '[.phases[] | select(.kind == "concurrent") | .threads[]
			| select(.role | IN("gc_worker", "gc_concurrent")) | .on_cpu_ms] | add > 1'
	fi
}

@test "every collector of JDK 8u112, whose threads are all named java" {
	traces_every_collector 8.0.112
}

@test "every collector of JDK 8" {
	traces_every_collector 8
}

@test "every collector of JDK 11" {
	traces_every_collector 11
}

@test "every collector of JDK 17" {
	traces_every_collector 17
}

@test "every collector of JDK 21" {
	traces_every_collector 21
}

@test "every collector of JDK 25" {
	traces_every_collector 25
}
