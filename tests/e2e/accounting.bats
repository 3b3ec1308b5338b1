#!/usr/bin/env bats
# gcwhy's numbers against independent ones: the kernel's counters and the JVM's own clock.

load helpers

workers() {
	grep -l 'GC Thread#' /proc/"$JVM"/task/*/comm | cut -d / -f 5
}

# The workers' tid, run time and wait time in ns, as JSON.
schedstat() {
	local tid
	for tid in $(workers); do
		echo "$tid $(<"/proc/$JVM/task/$tid/schedstat")"
	done | jq -Rn '[inputs / " " | {key: .[0], value: map(tonumber)}] | from_entries'
}

# A kernel with delayed dequeue (6.12 and later) may migrate a sleeper and then count its sleep as
# waiting. There schedstat is only right for threads that stay put.
pin_workers_if_need_be() {
	local tid
	grep -qa sched_delayed /sys/kernel/btf/vmlinux || return 0
	for tid in $(workers); do
		taskset -pc "$1" "$tid" >/dev/null
		shift
	done
}

# The workers sleep before and after the burst, so the two measurements cover the same work.
agrees_with_schedstat() {
	local cpus=("${CPUS[@]:0:${GCWHY_TEST_CPUS:-2}}") cpu
	need_root
	need_jdk 17
	start_jvm --gc "$1" --cpus "$(IFS=, && echo "${cpus[*]}")" -XX:ParallelGCThreads="${#cpus[@]}" \
		-XX:-UseDynamicNumberOfGCThreads -XX:+AlwaysPreTouch live=$((48 / SLOWDOWN ** 3)) alloc=0 burst="$WORK/burst"
	pin_workers_if_need_be "${cpus[@]}"
	schedstat >before.json
	start_trace
	for cpu in "${cpus[@]}"; do
		start_hogs $((${#cpus[@]} > 2 ? 1 : 2)) "$cpu"
	done
	burst
	kill "${HOGS[@]}"
	sleep 0.2
	stop_trace
	schedstat >after.json

	jq -c --slurpfile before before.json --slurpfile after after.json '[.jvms[0].threads[]
		| (.tid | tostring) as $tid | select($after[0] | has($tid))
		| {name, role, on_cpu_ms, runqueue_ms, unknown_ms,
			kernel_run_ms: (($after[0][$tid][1] - $before[0][$tid][1]) / 1e6),
			kernel_wait_ms: (($after[0][$tid][2] - $before[0][$tid][2]) / 1e6)}]' report.json | tee workers.json
	assert_json report.json '.lost_events == 0 and .sampled == false'
	assert_json workers.json "length == ${#cpus[@]} and all(.role == \"gc_worker\")"
	assert_json workers.json 'map(.kernel_run_ms, .kernel_wait_ms) | add > 100'
	# An emulated CPU can be stopped between the kernel's reading of the clock and gcwhy's.
	assert_json workers.json --argjson slack $((SLOWDOWN ** 2)) '
		def near($kernel; $share): . - $kernel | fabs <= $slack * ([$kernel * $share, 5] | max);
		all(. as $t | (.on_cpu_ms | near($t.kernel_run_ms; 0.02))
			and (.runqueue_ms | near($t.kernel_wait_ms; 0.05)))'
	assert_json report.json '.jvms[0].pauses.count >= 8'
	assert_json report.json '.jvms[0].phases | all(([.wall_by_cause_ms[]] | add) - .wall_ms | fabs < 0.01)'
}

@test "G1's workers agree with schedstat beside hogs" {
	agrees_with_schedstat g1
}

@test "Parallel's workers agree with schedstat beside hogs" {
	agrees_with_schedstat parallel
}

# The second log stamps the same lines in nanoseconds. gcwhy is given only the first, in milliseconds.
places_pauses() {
	local jdk=$1 gc=$2 pause=$3
	need_root
	need_jdk "$jdk"
	# A JVM that is preempted between timing a pause and stamping its line makes both logs wrong.
	favoured=$(new_cgroup cpu)
	cgroup_weight "$favoured" 10000
	start_jvm --cgroup "$favoured" --gc "$gc" "-Xlog:gc,gc+phases:file=$WORK/exact.log:timenanos" live=2 alloc=0 gc=23
	trace_jvm 1.5 --log "$GC_LOG"
	sed -nE "s/^\[([0-9]+)ns\] GC\(([0-9]+)\) .*$pause.*ms$/{\"\2\": \1}/p" exact.log | jq -s add >ends.json
	jq --slurpfile ends ends.json --arg pause "$pause" '[.jvms[0].phases[]
		| select(.kind == "pause" and (.name | contains($pause)))
		| (.start_ns - $ends[0][.gc_id | tostring]) / 1e6 + .wall_ms | fabs * 1000 | round / 1000] | sort' report.json >errors.json
	assert_json errors.json 'length >= 5 and .[(length - 1) * 0.9 | floor] <= 0.25'
}

@test "G1's pauses are placed within 0.25 ms" {
	places_pauses 17 g1 "Pause Full"
}

@test "ZGC's pauses are placed within 0.25 ms" {
	places_pauses 17 zgc "Pause Relocate Start"
}

@test "pauses are placed within 0.25 ms on JDK 25, which has no clock counter" {
	places_pauses 25 g1 "Pause Full"
}

@test "report replays a trace identically, without root" {
	need_root
	start_jvm gc=50
	"$GCWHY" trace -p "$JVM" -d 1 --save trace.rec >live.txt
	"$GCWHY" report trace.rec -f json >root.json
	grep -qE '^(SERIOUS|MINOR|HEALTHY) ' live.txt

	# Somewhere that nobody can reach, wherever the checkout is.
	public=$(mktemp -d -p /tmp)
	defer rm -rf "$public"
	install -m 755 "$GCWHY" "$public/gcwhy"
	install -m 644 trace.rec "$public/"
	chmod 755 "$public"
	as_nobody=(env -C "$public" setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${as_nobody[@]}" ./gcwhy report trace.rec | diff live.txt -
	"${as_nobody[@]}" ./gcwhy report trace.rec -f json | cmp root.json -
}

@test "a JVM that does not collect is said to be so, and its threads are in the JSON" {
	need_root
	# Other work on the host would be a cause.
	# shellcheck disable=SC2034
	JVM_PREFIX=(nice -n -20)
	start_jvm live=1 alloc=0 spin=1
	trace_jvm 0.5
	assert_json report.json '.jvms[0] | .pauses.count == 0 and .verdict.cause == "none"'
	assert_json report.json '.jvms[0].threads | any(.name == "busy-0" and .role == "app" and .on_cpu_ms > 0)'
	run -0 "$GCWHY" report trace.rec
	assert_contains "${output,,}" "no gc"
}
