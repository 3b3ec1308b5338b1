#!/usr/bin/env bats
# gcwhy watch, its metrics, and the unit that tools/deploy ships.

load helpers
load watch

logged_pauses() {
	grep -ci 'real=' "$GC_LOG" || true
}

# Starts a JVM and a watch of its own, in a folder and a cgroup. The weight keeps other tests away.
watch_one() {
	mkdir "$WORK/$1" && cd "$WORK/$1" || return
	shift
	CGROUP=$(new_cgroup cpu)
	cgroup_weight "$CGROUP" 10000
	start_jvm --cgroup "$CGROUP" "$@"
	start_watch -p "$JVM"
}

@test "a freeze, a throttled application and a spiral of short full GCs each save a recording" {
	need_root
	need_cpus 2
	local cause CGROUP
	watch_one frozen alloc=0
	kill -STOP "$JVM"
	watch_one cpu_quota --cpus "${CPUS[0]}" alloc=0 spin=1
	cgroup_quota "$CGROUP" 10000
	watch_one heap_full --cpus "${CPUS[1]}" --gc serial -Xms24m -Xmx24m -Xmn4m live=20 alloc=50 churn=0

	for cause in frozen cpu_quota heap_full; do
		cd "$WORK/$cause"
		wait_until test -s verdicts
		assert_contains "$(<verdicts)" " Workload: [$cause] "
		"$GCWHY" report recs/*.rec -o report.json
		assert_json report.json ".jvms[0].verdict | .severity == \"serious\" and .cause == \"$cause\""
	done
}

@test "each pause is counted once, even where the log has no GC ids" {
	need_root
	need_command curl
	need_jdk 8
	local before counted
	start_jvm --gc parallel alloc=200
	kill -STOP "$JVM"
	before=$(logged_pauses)
	start_watch -p "$JVM" --listen 0
	kill -CONT "$JVM"
	sleep 7
	kill -STOP "$JVM"
	# A stop may catch a pause half logged. Counting twice would add several.
	wait_until metric_passes _pause_seconds_count $(($(logged_pauses) - before - 1))
	counted=$(metric _pause_seconds_count)
	((counted > 0 && counted <= $(logged_pauses) - before))
	stop_watch
}

@test "a pause that is longer than the window is still explained" {
	need_root
	local cgroup
	cgroup=$(new_cgroup cpu)
	start_jvm --cgroup "$cgroup" live=48 alloc=0 gc=1
	start_watch -p "$JVM" --window 64K --over 3000 --json
	cgroup_quota "$cgroup" 1000 200000
	sleep 10
	cgroup_quota "$cgroup" max
	wait_until grep -q '"trigger":"phase"' verdicts
	assert_json verdicts -s 'any(.trigger == "phase" and .verdict.cause == "cpu_quota" and .phase.wall_ms > 3000)'
	stop_watch
}

@test "a JVM that is killed in a long pause still gives a recording" {
	need_root
	local cgroup
	cgroup=$(new_cgroup cpu)
	start_jvm --cgroup "$cgroup" -Xmx256m live=100 alloc=0 gc=1
	start_watch -p "$JVM" --over 3000 --json
	sleep 1
	cgroup_quota "$cgroup" 1000 1000000
	sleep 9
	kill -KILL "$JVM"
	cgroup_quota "$cgroup" max
	wait "$WATCH"
	assert_json verdicts -s '.[-1].verdict.cause == "cpu_quota"'
}

@test "SIGUSR1 saves on demand, stuck scrapers cost nothing, and it ends with its JVM" {
	need_root
	need_command curl
	local stuck i port
	start_jvm
	start_watch -p "$JVM" --over 60000 --listen 127.0.0.1:0
	port=${URL##*:}
	for ((i = 0; i < 20; i++)); do
		exec {stuck}<>"/dev/tcp/127.0.0.1/${port%/*}"
		printf 'GET /metrics HTTP/1.1\r\n' >&"$stuck"
	done
	wait_until metric_passes _pause_seconds_count 1
	[[ $(metric ^gcwhy_lost_events_total) == 0 ]]

	kill -USR1 "$WATCH"
	wait_until grep -q "on demand pid $JVM .* Saved recs/" verdicts
	"$GCWHY" report recs/*.rec -o report.json
	assert_json report.json '.lost_events == 0 and .jvms[0].pauses.count > 0'
	kill "$JVM"
	wait "$WATCH"
}

@test "wrong usage is refused before anything starts" {
	run -2 "$GCWHY" watch -p $$
	assert_contains "$output" "--dir is needed"
	run -2 "$GCWHY" watch -p $$ --dir recs --over soon
	run -2 "$GCWHY" watch -p $$ --dir recs --listen 99999
	run -2 "$GCWHY" watch -p $$ --dir recs --max-size 1X
	[[ ! -e recs ]]
}

@test "systemd accepts the unit" {
	need_command systemd-analyze
	sed "s|/usr/local/bin/gcwhy|$GCWHY|" "$ROOT/tools/deploy/gcwhy-watch.service" >gcwhy-watch.service
	run -0 systemd-analyze verify --man=no ./gcwhy-watch.service
	refute_contains "$output" gcwhy-watch
}
