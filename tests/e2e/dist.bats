#!/usr/bin/env bats
# What users install: the static binaries, the packages and `make install`.

load helpers

setup_file() {
	if [[ $(uname -m) == x86_64 ]] && command -v aarch64-linux-gnu-gcc >/dev/null; then
		make -sC "$ROOT" dist
	fi
}

need_dist() {
	DIST=$BUILD/dist
	[[ -f $DIST/SHA256SUMS ]] || skip "make dist needs an x86-64 machine and gcc-aarch64-linux-gnu"
}

@test "make install honours PREFIX and DESTDIR, and make uninstall undoes it" {
	make -sC "$ROOT" install PREFIX=/opt/x DESTDIR="$WORK/a root"
	run -0 find "a root" -type f -printf '%P\n'
	[[ $(sort <<<"$output" | xargs) == "opt/x/bin/gcwhy opt/x/share/bash-completion/completions/gcwhy \
opt/x/share/man/man1/gcwhy.1 opt/x/share/zsh/site-functions/_gcwhy" ]]
	"a root/opt/x/bin/gcwhy" --version
	make -sC "$ROOT" uninstall PREFIX=/opt/x DESTDIR="$WORK/a root"
	[[ -z $(find "a root" -type f) ]]
}

@test "the binaries are static and under 6 MB" {
	need_dist
	for binary in "$DIST"/gcwhy-linux-{amd64,arm64}; do
		(($(stat -c %s "$binary") < 6000000))
		run -0 readelf --program-headers --dynamic "$binary"
		refute_contains "$output" INTERP
		refute_contains "$output" NEEDED
	done
}

@test "the .deb's binary traces a JVM, and reports with no other file on the machine" {
	need_dist
	need_root
	dpkg-deb -x "$DIST"/gcwhy_*_amd64.deb root
	ls root/usr/share/{man/man1/gcwhy.1.gz,bash-completion/completions/gcwhy,zsh/vendor-completions/_gcwhy}
	ls root/usr/share/doc/gcwhy/licences/{README,libbpf-dev,libelf-dev,libmicrohttpd,libc6,LGPL-2.1}
	start_jvm gc=50
	GCWHY=root/usr/bin/gcwhy trace_jvm 1 --stacks
	assert_json report.json '.sampled == false and .jvms[0].pauses.count > 0'

	cp trace.rec root/
	gzip <"$GC_LOG" >root/gc.log.gz
	zip -qj root/gc.zip "$GC_LOG"
	for input in trace.rec gc.log.gz gc.zip; do
		chroot root /usr/bin/gcwhy report "/$input" -f json >alone.json
		assert_json alone.json '.jvms[0].pauses.count > 0'
	done
}

@test "the arm64 binary traces a JVM on Debian's arm64 kernel" {
	need_dist
	need_command qemu-system-aarch64
	mkdir out
	"$ROOT/tools/vm/run" --arch arm64 --kernel 6.1 --timeout 240 --share out \
		"$DIST/gcwhy-linux-arm64" trace --save "$WORK/out/trace.rec" -o "$WORK/out/report.json" -- \
		/usr/lib/jvm/java-17-openjdk-arm64/bin/java -Xmx64m -XX:+UseG1GC '-Xlog:gc*,safepoint:file=/tmp/gc.log' \
		-cp "$CLASSES" Workload seconds=3 live=2 alloc=0 gc=100
	assert_json out/report.json '.sampled == false and .lost_events == 0 and (.kernel | contains("arm64"))'
	assert_json out/report.json '.jvms[0] | .pauses.count > 1
		and ([.phases[].threads[] | select(.role == "gc_worker") | .on_cpu_ms] | add > 0)'
	# A recording does not depend on the machine that reads it.
	"$GCWHY" report out/trace.rec -f json | jq .jvms | cmp - <(jq .jvms out/report.json)
}

# The long options and commands in a text.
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
