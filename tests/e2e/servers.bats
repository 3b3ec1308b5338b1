#!/usr/bin/env bats
# A few of the lab's cases on Tomcat. tools/lab/score runs the rest, and the other real programs.

load helpers

setup() {
	need_root
	need_cpus 2
	need_command wrk tomcat10-instance-create
	e2e_setup
}

# tomcat CASE... [OPTION...]: the judge's lines go to results.json, as an array.
tomcat() {
	run --separate-stderr "$ROOT/tools/lab/program" tomcat "$@" --check --keep kept
	# shellcheck disable=SC2154
	((status != 77)) || skip "$stderr"
	jq -s . <<<"$output" >results.json
	((status == 0))
}

@test "Tomcat is not serious when idle or loaded, but is under a quota, beside hogs and when stopped" {
	tomcat idle loaded quota hogs sigstop --gc g1
	assert_json results.json 'map(.severity == "serious") == [false, false, true, true, true]'
	assert_json results.json '.[2:] | map(.verdict) == ["cpu_quota", "other_process", "frozen"]'
	assert_json results.json '.[2].cpu_stat.nr_throttled > 0'
}

@test "sessions that fill Tomcat's heap are heap_full with no log, and when judged again" {
	tomcat full-heap --gc parallel --no-log
	assert_json results.json 'map([.severity, .verdict]) == [["serious", "heap_full"]]'

	run -0 "$ROOT/tools/lab/score" --rejudge kept
	assert_contains "$output" "1 of 1 runs were right"

	truth=$(echo kept/*/truth.json)
	jq '.causes = ["cpu_quota"]' "$truth" >edited && mv edited "$truth"
	run -1 "$ROOT/tools/lab/score" --rejudge kept
	assert_contains "$output" "the verdict is heap_full"
}

@test "Tomcat listens on loopback only, and an interrupt leaves nothing behind" {
	need_command ss
	spawn env TMPDIR="$WORK" "$ROOT/tools/lab/program" tomcat 2>started
	PATIENCE=180 wait_until grep -q listens started
	jvm=$(sed -nE 's/.*\(pid ([0-9]+),.*/\1/p' started)
	shelter=$(cgroup_root cpu)$(grep -om 1 '/gcwhy-lab-[^/]*/app.slice' "/proc/$jvm/cgroup")
	[[ -d $shelter ]]
	ss -Hltunp | awk -v owner="pid=$jvm," 'index($0, owner) { print $5 }' >sockets
	[[ $(<sockets) =~ ^(\[::ffff:)?127\.0\.0\.1\]?:[0-9]+$ ]]

	kill -TERM "$PID"
	wait_until is_gone "$PID"
	is_gone "$jvm"
	[[ ! -d ${shelter%/*} ]]
	run ! compgen -G "$WORK/gcwhy-lab-*"
}
