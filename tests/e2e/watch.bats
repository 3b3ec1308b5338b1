#!/usr/bin/env bats
# gcwhy watch, its metrics, and what tools/deploy ships.

load helpers

# A full collection of some tens of milliseconds, several times a second.
COLLECTING=(live=24 alloc=0 gc=200)

# Sets INSIDE to a prefix for commands that see only each other, so that no other JVM is traced.
new_pid_namespace() {
	spawn unshare --pid --fork --mount-proc --kill-child sleep 600
	wait_until pgrep -x -P "$PID" sleep >init.pid
	INSIDE=(nsenter --target "$(<init.pid)" --pid --mount "--wd=$WORK")
}

# Sets WATCH, and URL if it listens.
start_watch() {
	spawn "${INSIDE[@]}" "$GCWHY" watch --dir recs "$@" >verdicts 2>watch.err
	WATCH=$PID
	wait_until grep -q 'watching for' watch.err
	URL=$(grep -o 'http://.*' watch.err || true)
}

stop_watch() {
	kill -TERM "$(pgrep -P "$WATCH" || echo "$WATCH")"
	wait "$WATCH"
}

# The sum of the series that match.
metric() {
	curl -sf --noproxy '*' "$URL" | awk -v pattern="$1" '!/^#/ && $0 ~ pattern { sum += $NF } END { print sum + 0 }'
}

metric_passes() {
	awk -v value="$(metric "$1")" -v least="$2" 'BEGIN { exit value < least }'
}

logged_pauses() {
	grep -ci 'real=' "$GC_LOG" || true
}

# Asks Prometheus for a query's result.
query() {
	curl -sf --noproxy '*' "http://127.0.0.1:$PORT/api/v1/query" --data-urlencode "query=$1" | jq -ce .data.result
}

has_result() {
	[[ $(query "$1") == '[{'* ]]
}

start_prometheus() {
	local target=${URL#http://}
	cat >prometheus.yml <<-EOF
		global: { scrape_interval: 1s, evaluation_interval: 1s }
		rule_files: [ "$ROOT/tools/deploy/alerts.yml" ]
		scrape_configs: [ { job_name: gcwhy, static_configs: [ { targets: [ "${target%/*}" ] } ] } ]
	EOF
	spawn prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb \
		--web.listen-address=127.0.0.1:0 2>prometheus.err
	wait_until grep -q 'msg="Listening on"' prometheus.err
	PORT=$(sed -n 's/.*msg="Listening on" address=127.0.0.1:\([0-9]*\).*/\1/p' prometheus.err)
}

@test "one starvation of a JVM that starts later gives one recording and one alert" {
	need_root
	need_command prometheus promtool curl
	local cgroup expr INSIDE
	cgroup=$(new_cgroup cpu)
	new_pid_namespace
	start_watch --over 900 --json --listen 0
	[[ $URL == http://127.0.0.1:* ]]
	start_prometheus

	java_command "${COLLECTING[@]}"
	spawn "${IN_CGROUP[@]}" "$cgroup" "${INSIDE[@]}" "${JAVA_COMMAND[@]}"
	java_command
	spawn "${INSIDE[@]}" "${JAVA_COMMAND[@]}"
	wait_until has_result 'count(increase(gcwhy_gc_pause_seconds_count[1m]) > 0) == 2'
	[[ -z $(ls recs) && $(query ALERTS) == '[]' ]]

	cgroup_quota "$cgroup" 1000
	sleep 4
	cgroup_quota "$cgroup" max
	wait_until has_result 'ALERTS{alertname="GcPausesHeldUp", cause="cpu_quota", alertstate="firing"}'
	has_result 'count(count by (pid) (ALERTS)) == 1'
	wait_until test -s verdicts

	curl -sf --noproxy '*' "$URL" | promtool check metrics
	# shellcheck disable=SC2016
	while read -r expr; do
		query "$expr" >/dev/null
	done < <(jq -r '.panels[].targets[].expr' "$ROOT/tools/deploy/dashboard.json" |
		sed 's/$__rate_interval/1m/g; s/$instance/.*/g; s/$jvm/.*/g')
	stop_watch

	local saved=(recs/*)
	[[ ${#saved[@]} == 1 && $(stat -c %a "${saved[0]}") == 600 && $(wc -l <verdicts) == 1 ]]
	assert_json verdicts ".verdict.cause == \"cpu_quota\" and .recording == \"${saved[0]}\""
	"$GCWHY" report "${saved[0]}" -o report.json
	assert_json report.json 'any(.jvms[]; .verdict.cause == "cpu_quota")'
}

@test "each pause is counted once, even where the log has no GC ids" {
	need_root
	need_command curl
	use_jdk 8 || use_jdk 17
	local before
	start_jvm --gc parallel alloc=200
	kill -STOP "$JVM"
	before=$(logged_pauses)
	start_watch -p "$JVM" --listen 0
	kill -CONT "$JVM"
	sleep 7
	kill -STOP "$JVM"
	# A stop may catch a pause half logged. Counting twice would add several.
	wait_until metric_passes _pause_seconds_count $(($(logged_pauses) - before - 1))
	run ! metric_passes _pause_seconds_count $(($(logged_pauses) - before + 1))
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
	wait_until test -s verdicts
	assert_json verdicts '.verdict.cause == "cpu_quota" and .phase.wall_ms > 3000'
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
	assert_json verdicts '.verdict.cause == "cpu_quota"'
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

@test "the alert rules fire for a starved JVM alone" {
	need_command promtool
	promtool check rules "$ROOT/tools/deploy/alerts.yml"
	promtool test rules "$BATS_TEST_DIRNAME/alerts-test.yml"
}

@test "systemd accepts the unit" {
	need_command systemd-analyze
	sed "s|/usr/local/bin/gcwhy|$GCWHY|" "$ROOT/tools/deploy/gcwhy-watch.service" >gcwhy-watch.service
	run -0 systemd-analyze verify --man=no ./gcwhy-watch.service
	refute_contains "$output" gcwhy-watch
}
