#!/usr/bin/env bats
# What goes wrong during a trace: to the JVM, to its log, to the disk and to gcwhy.

load helpers
load facts

setup() {
	need_root
	e2e_setup
}

# One numbered collection after another.
start_busy_jvm() {
	start_jvm --gc serial live=1 alloc=0 gc=20 "$@"
}

trace_busy_jvm() {
	start_busy_jvm "$@"
	start_trace -p "$JVM"
	await_records
}

assert_pauses_reported() {
	assert_json report.json '.jvms[0].pauses.count > 0'
}

@test "a killed JVM ends the trace, with its log read to the end" {
	trace_busy_jvm
	kill -KILL "$JVM"
	await_trace
	assert_pauses_reported
	assert_facts '.jvms[-1].exited_ns > .jvms[-1].followed_ns'
	[[ $(recorded_ids | wc -l) == $(grep -c 'Pause.*ms$' "$GC_LOG") ]]
}

@test "a frozen JVM holds up neither the start nor the end" {
	local freezer
	freezer=$(new_cgroup freezer)
	start_busy_jvm --cgroup "$freezer"
	cgroup_freeze "$freezer"
	start_trace -p "$JVM"
	cgroup_thaw "$freezer"
	await_records 2
	cgroup_freeze "$freezer"
	stop_trace
	assert_facts '.jvms[-1].jdk != null and .notes == []'
}

@test "a process that takes a dead JVM's pid is not mistaken for it" {
	java_command --gc serial live=1 alloc=0 gc=20
	cat >reuse <<-'END'
		jvm() { "${JAVA_COMMAND[@]}" "ready=$1" & wait_until test -e "$1"; }
		jvm stays && stays=$!
		jvm dies && dies=$!
		start_trace -p $stays -p $dies
		kill -KILL $dies && wait $dies
		echo $((dies - 1)) >/proc/sys/kernel/ns_last_pid
		(echo impostor >/proc/self/comm && while :; do sleep 0.01; done) &
		[[ $! == "$dies" ]] && echo $dies >reused
		await_records 10
		stop_trace
	END
	JAVA_COMMAND=("${JAVA_COMMAND[@]/%.log/-%p.log}")
	{
		declare -p JAVA_COMMAND
		printf 'source %q\n' "$ROOT/tools/lab/lib.bash" "$BATS_TEST_DIRNAME/facts.bash"
		cat reuse
	} >script
	mkdir inner
	WORK=$WORK/inner "${OWN_PIDS[@]}" bash script
	[[ -s reused ]] || skip "another process took the pid first"
	assert_facts "any(.jvms[]; .pid == $(<reused) and .exited_ns)"
	assert_json report.json '(.jvms | length) == 2 and all(.jvms[].threads[]; .name != "impostor")'
}

@test "unified rotation loses no record" {
	need_jdk 17
	trace_busy_jvm --log none '-Xlog:gc*:file=gc.log::filecount=500,filesize=3k'
	await_records 30
	stop_trace
	[[ -e gc.log.003 ]]
	assert_no_gap
}

@test "JDK 8's rotation loses no record" {
	need_jdk 8
	trace_busy_jvm -XX:+PrintGCID -XX:+PrintHeapAtGC -XX:+UseGCLogFileRotation \
		-XX:NumberOfGCLogFiles=500 -XX:GCLogFileSize=8k
	await_records 30
	stop_trace
	[[ -e $GC_LOG.2 ]]
	assert_no_gap
}

@test "a truncated log is followed on, and the report says so" {
	trace_busy_jvm
	truncate -s 0 "$GC_LOG"
	wait_until has_facts '.notes != []'
	await_records 2
	stop_trace
	assert_contains "$(<report.json)" "was truncated"
}

@test "a log that was deleted before the trace is still read" {
	start_busy_jvm
	rm "$GC_LOG"
	start_trace -p "$JVM"
	await_records 2
	stop_trace
	assert_no_gap
	assert_facts '.sources[-1].kind == "LOG_FILE"'
}

@test "a log on a stuck filesystem stalls neither another JVM nor the end" {
	need_command bindfs
	[[ -c /dev/fuse ]] || skip "needs /dev/fuse"
	mkdir disk mount
	spawn bindfs -f -o attr_timeout=0 disk mount
	local daemon=$PID stuck
	defer umount -l "$WORK/mount"
	wait_until mountpoint -q mount
	start_busy_jvm --log "$WORK/mount/gc.log"
	stuck=$JVM
	start_busy_jvm
	start_trace -p "$stuck" -p "$JVM"
	wait_until has_facts '.sources | length == 2'
	defer kill -CONT "$daemon"
	kill -STOP "$daemon"
	await_records 20
	kill -INT "$TRACER"
	wait_until jq -e .jvms report.json
	assert_facts "any(.notes[]; .pid == $stuck and (.text | contains(\"stopped answering\")))"
	assert_json report.json "any(.jvms[]; .pid == $JVM and .pauses.count > 0)"
}

@test "on a full disk the report is still printed" {
	start_busy_jvm
	mkdir small
	mount -t tmpfs -o size=4k none small
	defer umount "$WORK/small"
	run -0 --separate-stderr "$GCWHY" trace -p "$JVM" -d 1 --save small/trace.rec -f json
	echo "$output" >report.json
	assert_pauses_reported
	# shellcheck disable=SC2154
	assert_contains "$stderr" "No space left"
}

@test "in a read-only directory the report is still printed" {
	start_busy_jvm
	mkdir sealed
	mount -t tmpfs -o ro none sealed
	defer umount "$WORK/sealed"
	TMPDIR=$WORK env -C sealed "$GCWHY" trace -p "$JVM" -d 1 -f json >report.json 2>trace.err
	assert_pauses_reported
	assert_contains "$(<trace.err)" "Read-only"
}

@test "an existing recording is not overwritten, nor a symlink followed" {
	start_busy_jvm
	echo precious >"gcwhy-$JVM.rec"
	ln -s elsewhere link.rec
	"$GCWHY" trace -p "$JVM" -d 0.1 >/dev/null
	run -1 "$GCWHY" trace -p "$JVM" -d 0.1 --save "gcwhy-$JVM.rec"
	run -1 "$GCWHY" trace -p "$JVM" -d 0.1 --save link.rec
	[[ $(<"gcwhy-$JVM.rec") == precious && ! -e elsewhere ]]
}

is_unloaded() {
	! bpftool prog show id "$1" &>/dev/null
}

@test "after SIGKILL nothing stays in the kernel, and the recording opens" {
	PATH=$PATH:/usr/sbin
	need_command bpftool
	trace_busy_jvm
	await_records 3
	local programs program
	programs=$(sed -n 's/^prog_id:\s*//p' "/proc/$TRACER/fdinfo"/* 2>/dev/null || true)
	[[ -n $programs ]]
	kill -KILL "$TRACER"
	for program in $programs; do
		wait_until is_unloaded "$program"
	done
	"$GCWHY" report trace.rec -o report.json
	assert_pauses_reported
}
