#!/usr/bin/env bats
# gcwhy top, in a terminal and in a pipe.

load helpers
load terminal

has_colour() {
	terminal capture-pane -p -e | grep -q '38;5;'
}

@test "top names who starves the GC, opens a phase, resizes and saves" {
	need_root
	start_jvm --cpus "${CPUS[0]}" live=24 alloc=0 gc=100
	start_hogs 8 "${CPUS[0]}"
	start_top "$GCWHY" top -p "$JVM"
	wait_until shows "^>SERIOUS +$JVM Workload .*% +other_process"
	wait_until shows '^HELD THE GC UP.* hog '
	wait_until shows '^TAKING THE CPU NOW +[0-9]+% '
	wait_until shows '^(GC Thread#0|VM Thread) +#*=+'
	has_colour

	terminal send-keys w Enter
	wait_until shows 'behind other processes'
	terminal send-keys Enter
	terminal resize-window -x 20 -y 5
	terminal resize-window -x 140 -y 50
	wait_until shows '^GC THREADS {90,}#on CPU'

	terminal send-keys s
	wait_until shows '^Saved '
	"$GCWHY" report gcwhy-*.rec -o report.json
	assert_json report.json '.jvms[0].verdict.cause == "other_process"'
	terminal send-keys q
	wait_until shows 'ended 0'
}

@test "top honours NO_COLOR, and leaves on Ctrl-C" {
	need_root
	start_jvm
	start_top NO_COLOR=1 "$GCWHY" top -p "$JVM"
	wait_until shows 'Pause Young'
	run -1 has_colour
	adopt "$(pgrep -P "$(terminal display-message -p '#{pane_pid}')")"
	terminal send-keys C-c
	wait_until shows 'ended [0-9]'
	shows 'ended 0'
	run -1 shows 'LATEST PHASES'
}

@test "top prints plain lines into a pipe" {
	need_root
	start_jvm
	run -0 "$GCWHY" top -p "$JVM" -d 3
	[[ $output =~ severity=[a-z]+\ pid=$JVM\ gc=g1\ pauses=.*\ denied=[0-9.]+%\ cause= ]]
	refute_contains "$output" $'\033'
}
