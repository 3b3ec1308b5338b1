#!/usr/bin/env bats
# `make install`, and the man page and completions that it installs.

load helpers

@test "make install honours PREFIX and DESTDIR, and make uninstall undoes it" {
	make -sC "$ROOT" install PREFIX=/opt/x DESTDIR="$WORK/a root"
	run -0 find "a root" -type f -printf '%P\n'
	[[ $(sort <<<"$output" | xargs) == "opt/x/bin/gcwhy opt/x/share/bash-completion/completions/gcwhy \
opt/x/share/man/man1/gcwhy.1 opt/x/share/zsh/site-functions/_gcwhy" ]]
	"a root/opt/x/bin/gcwhy" --version
	make -sC "$ROOT" uninstall PREFIX=/opt/x DESTDIR="$WORK/a root"
	[[ -z $(find "a root" -type f) ]]
}

# The long options in a text.
options_in() {
	grep -oE -- '--[a-z][a-z-]+' | grep -vxE -- '--(help|usage|version)' | sort -u
}

@test "the man page and the completions have every command and option of --help" {
	for command in trace report diff top watch doctor; do
		assert_contains "$("$GCWHY" --help)" "$command"
		assert_contains "$(<"$ROOT/tools/dist/gcwhy.1")" ".SS $command"
		for option in $("$GCWHY" "$command" --help | grep -E '^ +(-., )?--' | cut -c 1-28 | options_in); do
			assert_contains "$(sed 's/\\-/-/g' "$ROOT/tools/dist/gcwhy.1")" "$option"
			assert_contains "$(<"$ROOT/tools/dist/completion.zsh")" "$option"
			assert_contains " $(complete_in_bash "$command" --) " " $option "
		done
	done
}

complete_in_bash() {
	bash -c 'source "$0"; COMP_WORDS=(gcwhy "$@") COMP_CWORD=$#; _gcwhy 2>/dev/null; echo "${COMPREPLY[*]}"' \
		"$ROOT/tools/dist/completion.bash" "$@"
}

@test "bash completes commands, formats and the pids of JVMs" {
	[[ $(complete_in_bash doc) == doctor ]]
	[[ $(complete_in_bash report -f p) == "perfetto pprof" ]]
	start_jvm alloc=0 live=1
	assert_contains " $(complete_in_bash trace -p '') " " $JVM "
}

@test "zsh completes commands and their options" {
	need_command zsh tmux
	install -D "$ROOT/tools/dist/completion.zsh" functions/_gcwhy
	tmux=(tmux -S "$WORK/tmux")
	"${tmux[@]}" new-session -d "zsh -f" 3>&-
	defer "${tmux[@]}" kill-server
	"${tmux[@]}" send-keys "fpath=($WORK/functions \$fpath); autoload compinit; compinit -uD" Enter \
		"gcwhy rep" Tab "--fla" Tab thr Tab
	shows() { "${tmux[@]}" capture-pane -p | grep -E "$1"; }
	wait_until shows 'gcwhy report --flame.threads'
}
