#!/usr/bin/env bats
# gcwhy watch under Prometheus, with the rules and the dashboard that tools/deploy ships.

load helpers
load watch

# A full collection of some tens of milliseconds, twice a second.
COLLECTING=(live=16 alloc=0 gc=500)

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
	cgroup_weight "$cgroup" 10000
	new_pid_namespace
	start_watch --over 2000 --json --listen 0
	[[ $URL == http://127.0.0.1:* ]]
	start_prometheus

	java_command "${COLLECTING[@]}"
	spawn "${IN_CGROUP[@]}" "$cgroup" "${INSIDE[@]}" "${JAVA_COMMAND[@]}"
	java_command
	spawn "${INSIDE[@]}" "${JAVA_COMMAND[@]}"
	wait_until has_result 'count(increase(gcwhy_gc_pause_seconds_count[1m]) > 0) == 2'
	[[ -z $(ls recs) && $(query ALERTS) == '[]' ]]

	# watch takes slow pauses that end over 3 s apart for two incidents.
	cgroup_quota "$cgroup" 1000
	sleep 4
	cgroup_quota "$cgroup" max
	wait_until has_result 'ALERTS{alertname="GcPausesHeldUp", cause="cpu_quota", alertstate="firing"}'
	has_result 'count(count by (pid) (ALERTS)) == 1'
	has_result 'gcwhy_severity == 2 and on (pid) gcwhy_verdict{cause="cpu_quota", family="cpu"}'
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

@test "the alert rules fire for the JVMs that are hurt, and for no others" {
	need_command promtool
	promtool check rules "$ROOT/tools/deploy/alerts.yml"
	promtool test rules "$BATS_TEST_DIRNAME/alerts-test.yml"
}
