#!/usr/bin/env bats
# What stops a trace is said in one line, with the cause and the cure.

load helpers

# fails_in_one_line PATTERN COMMAND...
fails_in_one_line() {
	run -1 --separate-stderr "${@:2}"
	echo "stdout: $output"
	echo "stderr: ${stderr:?}"
	[[ -z $output && $stderr != *$'\n'* && $stderr =~ $1 ]]
	run ! compgen -G '*.rec'
}

@test "no JVM" {
	need_root
	fails_in_one_line 'no JVM' unshare --pid --fork --mount-proc "$GCWHY" trace -d 1
}

@test "a pid that is no JVM, and one that is nobody's" {
	need_root
	spawn sleep 60
	fails_in_one_line "$PID.*JVM" "$GCWHY" trace -d 1 -p "$PID"
	fails_in_one_line 4194303 "$GCWHY" trace -d 1 -p 4194303
}

@test "a log that cannot be read" {
	need_root
	start_jvm
	fails_in_one_line 'missing.log.*No such file' "$GCWHY" trace -d 1 -p "$JVM" --log missing.log
}

@test "no privilege: one line says so, and the report is a coarse one" {
	need_root
	start_jvm
	public=$(mktemp -d -p /tmp)
	defer rm -rf "$public"
	install -m 755 "$GCWHY" "$public/gcwhy"
	chown 65534 "$public"
	run -0 --separate-stderr env -C "$public" setpriv --reuid=65534 --regid=65534 --clear-groups \
		./gcwhy trace -d 0.5 -p "$JVM" -o report.json
	[[ $(grep -c 'BPF.*sudo gcwhy' <<<"$stderr") == 1 ]]
	assert_json "$public/report.json" .sampled
}

@test "no BTF: one line says so, and the report is a coarse one" {
	need_root
	start_jvm gc=50
	run -0 --separate-stderr unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' sh \
		"$GCWHY" trace -d 1 -p "$JVM" --save trace.rec -o report.json
	[[ $(grep -c BTF <<<"$stderr") == 1 ]]
	assert_json report.json '.sampled and .jvms[0].pauses.count > 0'
}

@test "wrong usage exits with 2" {
	run -2 "$GCWHY" trace --no-such-option
	run -2 "$GCWHY" trace -d soon
	run -2 "$GCWHY" report
	run -2 "$GCWHY" explain
}
