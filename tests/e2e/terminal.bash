# shellcheck shell=bash
# For tests of gcwhy top, in a tmux server of the test's own: `load terminal`, after helpers.

terminal() {
	tmux -f /dev/null -S "$WORK/tmux.socket" "$@" 3>&-
}

# The shell outlives a Ctrl-C, to show how the command ended.
start_top() {
	need_command tmux
	SHELL=/bin/sh terminal new-session -d -x 80 -y 24 \
		"trap : INT; env -u NO_COLOR TERM=xterm-256color $*; echo ended \$?; sleep 60"
	defer terminal kill-server
}

shows() {
	terminal capture-pane -p | grep -Eq "$1"
}
