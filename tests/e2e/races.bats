#!/usr/bin/env bats
# Each of gcwhy's kinds of thread at work under ThreadSanitizer. Any report fails the test.

load helpers
load terminal
load watch

setup_file() {
	((EUID != 0)) || make -sC "$ROOT" tsan
}

setup() {
	need_root
	e2e_setup
	GCWHY=$BUILD/tsan/gcwhy
	export TSAN_OPTIONS="log_path=$WORK/race"
}

# Reports are looked for here, so that they are shown even if the test has failed otherwise.
teardown() {
	cleanup
	if compgen -G "$WORK/race.*" >/dev/null; then
		cat "$WORK"/race.*
		return 1
	fi
}

# Traces until the recording holds a pause, however slowly gcwhy runs.
trace_pauses() {
	start_trace "$@"
	wait_until has_recorded_pause
	stop_trace
}

has_recorded_pause() {
	"$GCWHY" report trace.rec -f json 2>/dev/null | jq -es '.[0].jvms[0].pauses.count > 2' >/dev/null
}

@test "trace has no race with a log that rotates" {
	start_jvm --log none '-Xlog:gc*:file=gc.log::filecount=500,filesize=8k' live=2 gc=50 spawn=20
	trace_pauses
	assert_json report.json '.jvms[0].source | startswith("log ")'
}

@test "trace has no race without a log" {
	start_jvm --log none live=2 gc=50
	trace_pauses
	assert_json report.json '.jvms[0].source | test("symbols|counters")'
}

@test "trace has no race with a launched JVM that logs to a pipe" {
	java_command --log stdout live=2 gc=50 seconds=3
	"$GCWHY" trace --save trace.rec -o report.json -- "${JAVA_COMMAND[@]}" 2>&1 | cat >out.log
	((PIPESTATUS[0] == 0))
	assert_json report.json '.jvms[0].source | contains("log lines")'
}

@test "trace --stacks has no race" {
	start_jvm gc=50
	trace_pauses --stacks
	assert_json report.json '.jvms[0].profile != null'
}

@test "watch has no race while JVMs come and go, it is scraped and it saves" {
	need_command curl
	local INSIDE
	new_pid_namespace
	start_watch --over 60000 --listen 127.0.0.1:0
	java_command live=2 gc=50
	spawn "${INSIDE[@]}" "${JAVA_COMMAND[@]}"
	wait_until metric_passes _pause_seconds_count 1
	java_command --log none live=2 gc=50 seconds=3
	"${INSIDE[@]}" "${JAVA_COMMAND[@]}"
	kill -USR1 "$(pgrep -P "$WATCH")"
	wait_until eval 'metric_passes _pause_seconds_count 1 && grep -q "Saved recs/" verdicts'
	stop_watch
}

@test "top has no race while it draws, opens a phase and saves" {
	start_jvm live=2 gc=50
	start_top "$GCWHY" top -p "$JVM"
	wait_until shows 'Pause Full'
	terminal send-keys w Enter Enter s
	wait_until shows '^Saved '
	terminal send-keys q
	wait_until shows 'ended [0-9]'
	shows 'ended 0'
}
