#!/usr/bin/env bats
# Finding JVMs and their logs, and what is recorded of them.

load helpers
load facts

setup() {
	need_root
	e2e_setup
}

# From the first line of a log with both nanosecond stamps.
true_uptime_zero() {
	local monotonic uptime
	read -r monotonic uptime _ < <(head -1 "$1" | tr -c '0-9\n' ' ')
	echo $((monotonic - uptime))
}

describes_itself() {
	need_jdk "$1"
	JAVA_TOOL_OPTIONS=-XX:ParallelGCThreads=3 start_jvm -XX:+PerfDisableSharedMem -Xmn32m live=1
	trace_jvm 0.3
	assert_facts --argjson major "${1%%.*}" --arg log "$GC_LOG" '
		.sources[-1].path == $log and .notes == [] and
		any(.threads[]; .name == "VM Thread" and .cpus != []) and
		(.jvms[-1] | .jdk_major == $major and .name == "Workload" and .collector == "g1" and
			.uptime_zero_error_ns == 0 and (.flags | INDEX(.name) |
				.ParallelGCThreads.value == "3" and .ParallelGCThreads.given and
				.MaxHeapSize.value == "134217728" and .MaxHeapSize.given and
				.MaxNewSize.value == "33554432" and .MaxNewSize.given and
				.G1HeapRegionSize.value == "1048576" and (.G1HeapRegionSize.given | not) and
				(.MaxMetaspaceSize.value | startswith("-")) and .DisableExplicitGC.value == "false" and
				.ConcGCThreads.value == "1" and (.ConcGCThreads.given | not)))'
}

@test "JDK 8u112 gives its version, flags, clock and thread names" {
	describes_itself 8.0.112
}

@test "JDK 8 gives its version, flags, clock and thread names" {
	describes_itself 8
}

@test "JDK 11 gives its version, flags, clock and thread names" {
	describes_itself 11
}

@test "JDK 17 gives its version, flags, clock and thread names" {
	describes_itself 17
}

@test "JDK 21 gives its version, flags, clock and thread names" {
	describes_itself 21
}

@test "JDK 25 gives its version, flags, clock and thread names" {
	describes_itself 25
}

@test "threads that are all called java get their names from memory" {
	need_jdk 8.0.112
	start_jvm --gc cms -XX:+DisableAttachMechanism -XX:ParallelGCThreads=2 -XX:ConcGCThreads=2
	trace_jvm 0.5
	assert_json report.json '[.jvms[0].threads[] | "\(.role) \(.name)"] | contains([
		"gc_worker Gang worker#1 (Parallel GC Threads)",
		"gc_concurrent Gang worker#1 (Parallel CMS Threads)",
		"gc_control Concurrent Mark-Sweep GC Thread", "vm VM Thread", "jit CompilerThread"])'
}

# Threads are born and renamed while the trace runs.
names_threads() {
	need_jdk "$1"
	java_command "${@:2}" live=1 alloc=0 ready=ready
	spawn "${JAVA_COMMAND[@]/#Workload/Names}"
	wait_until test -e ready
	start_trace -p "$PID"
	wait_until has_facts 'any(.threads[]; .java_name == "before-it-was-renamed")'
	touch later
	wait_until test ! -e later
	stop_trace
	assert_json report.json --arg jdk "$1" '[.jvms[0].threads[] | select(.role == "app") | .name] |
		["opensearch[vm][search][T#3]", "opensearch[vm][write][T#1]", "größenbegrenzter-Arbeiter-1",
		"検索-😀-worker-thread-1", "GC Thread#0 of the application", "born-during-the-trace",
		if $jdk == "8.0.112" then "main" else "after-it-was-renamed" end] - . == []'
}

@test "application threads have their full names on JDK 8u112, which tells the kernel none" {
	names_threads 8.0.112 --gc parallel
}

@test "application threads have their full names with wide references" {
	names_threads 11 --gc zgc -XX:-UseCompressedClassPointers
}

@test "application threads have their full names with references from a base" {
	names_threads 17 --gc shenandoah -Xmx31g
}

@test "application threads have their full names with coloured references" {
	names_threads 21 --gc zgc-gen
}

@test "application threads have their full names with compact headers" {
	names_threads 25 -XX:+UseCompactObjectHeaders
}

@test "a stripped libjvm still gives the flags, and a clock within its stated error" {
	need_jdk 17
	need_command strip
	local libjvm=${JAVA%/bin/java}/lib/server/libjvm.so
	strip -R .note.gnu.build-id -R .gnu_debuglink -o libjvm.so "$libjvm"
	# shellcheck disable=SC2016,SC2034
	JVM_PREFIX=(unshare -m sh -c 'mount --bind libjvm.so "$0" && exec "$@"' "$libjvm")
	start_jvm -Xlog:gc:file=truth.log:timenanos,uptimenanos
	trace_jvm 0.3
	assert_facts --argjson zero "$(true_uptime_zero truth.log)" '.jvms[-1] | .jdk_major == 17 and
		(.uptime_zero_ns - $zero | fabs) <= .uptime_zero_error_ns + 100000'
}

@test "a JVM is found by its libjvm, whatever it is called, and a namesake is not" {
	need_jdk 17
	cp "$(command -v sleep)" java
	ln -s "$JAVA" server
	JAVA=$WORK/server java_command live=1 ready=ready
	# shellcheck disable=SC2016
	"${OWN_PIDS[@]}" bash -c '
		./java 60 & "${@:2}" & echo $! >pid
		until [[ -e ready ]]; do sleep 0.02; done
		"$1" trace -d 0.3 --save trace.rec -o report.json' - "$GCWHY" "${JAVA_COMMAND[@]}"
	assert_json report.json --argjson pid "$(<pid)" '[.jvms[].pid] == [$pid]'
}

@test "-p takes a thread's id" {
	start_jvm live=1
	local threads=("/proc/$JVM/task"/*)
	"$GCWHY" trace -p "${threads[-1]##*/}" -p "$JVM" -d 0.2 --save trace.rec -o report.json
	assert_json report.json "[.jvms[].pid] == [$JVM]"
}

@test "no JVM, a wrong pid and a wrong --log each get one line with the cure" {
	refused() {
		run -1 "${TRACE_PREFIX[@]}" "$GCWHY" trace -d 5 "${@:2}"
		assert_contains "$output" "$1"
		[[ ${#lines[@]} == 1 && -z $(find . -name '*.rec') ]]
	}
	start_jvm live=1
	mkfifo fifo
	echo "not a GC log" >notes.txt
	refused "is not a JVM" -p $$
	refused "there is no process" -p "$(</proc/sys/kernel/pid_max)"
	refused "check the path" -p "$JVM" --log missing.log
	refused "not a regular file" -p "$JVM" --log fifo
	refused "no GC record" -p "$JVM" --log notes.txt
	TRACE_PREFIX=(unshare -pf --mount-proc)
	refused "no JVM is running"
	TRACE_PREFIX=(unshare -pf)
	refused "another pid namespace"
}

@test "a short-lived JVM started by a script is traced with all of its log" {
	java_command --gc serial live=1 gc=20 seconds=0.3
	# shellcheck disable=SC2016
	"$GCWHY" trace --save trace.rec -o report.json -- sh -c '("$@"); true' - "${JAVA_COMMAND[@]}"
	assert_no_gap
	assert_json report.json --argjson logged "$(grep -c 'Pause.*ms$' "$GC_LOG")" \
		'[.jvms[].pauses.count] == [$logged]'
}

@test "the log that tells most is followed, unless --log names another" {
	need_jdk 17
	start_jvm --log none -Xlog:gc:file=brief.log '-Xlog:gc*:file=bare.log:none' \
		'-Xlog:gc*,safepoint:file=full-%p.log' -Xlog:safepoint:file=stops.log live=1
	trace_jvm 0.2
	assert_facts ".sources[-1].path | endswith(\"/full-$JVM.log\")"
	trace_jvm 0.2 --log brief.log
	assert_facts '(.sources[-1].path | endswith("/brief.log")) and all(.logs[]; .text | test("Safepoint") | not)'
}

@test "--log follows the file that a container runtime copies the JVM's output to" {
	need_jdk 17
	mkfifo pipe
	spawn sh -c 'exec sed -u "s/^/2027-01-02T13:36:46.123456789Z stdout F /" <pipe >0.log'
	start_jvm --gc serial --log stdout --out pipe live=1 gc=50
	wait_until grep -q Pause 0.log
	start_trace -p "$JVM" --log 0.log
	await_records 2
	stop_trace
	assert_facts '.sources[-1].kind == "LOG_FILE"'
	assert_json report.json '.jvms[0].pauses.count > 0'
}

@test "a log that jcmd turned on is found" {
	need_jdk 17
	start_jvm --log none live=1 gc=50
	"${JAVA%java}jcmd" "$JVM" VM.log "output=$WORK/late-gc.log" 'what=gc*'
	wait_until grep -q 'Pause.*ms' late-gc.log
	trace_jvm 0.2
	assert_facts '.sources[-1].path | endswith("/late-gc.log")'
}

keeps_secrets() {
	need_jdk "$1"
	SECRET=hunter2 start_jvm --log stdout -Dpassword=hunter2 -XX:+PrintCommandLineFlags \
		-XX:ErrorFile=hunter2 -XX:+IgnoreUnrecognizedVMOptions -XX:+PrintGCID live=1 gc=50 print=5
	start_trace -p "$JVM"
	await_records
	stop_trace
	assert_facts --arg out "$JVM_OUT" '.sources[-1].path == $out'
	[[ $(stat -c %a trace.rec) == 600 ]]
	grep -q "application output" "$JVM_OUT"
	run -1 grep -E "hunter2|application output|print=5" facts.json report.json
}

@test "a recording of JDK 8 is private, and holds no output, property, argument or environment" {
	keeps_secrets 8
}

@test "a recording of JDK 17 is private, and holds no output, property, argument or environment" {
	keeps_secrets 17
}

@test "limits cover every ancestor, follow a move, and outlive the JVM" {
	local first outer inner
	first=$(new_cgroup cpu)
	outer=$(new_cgroup cpu)
	inner=$(new_cgroup cpu "$outer")
	cgroup_quota "$outer" 150000
	start_jvm --cgroup "$first" --cpus "${CPUS[0]}" live=1
	start_trace -p "$JVM"
	cgroup_move "$inner" "$JVM"
	wait_until has_facts "any(.limits[].cpu_groups[]; .quota_us == 150000)"
	kill -KILL "$JVM"
	await_trace
	assert_facts "(.limits[0].cpu_groups[0].path | endswith(\"${first##*/}\")) and (.limits[-1] |
		(.cpu_groups[0].path | endswith(\"${inner##*/}\")) and .cpu_groups[1].quota_us == 150000 and
		.cpus == [${CPUS[0]}] and .resident_bytes > 0)"
}

# The VM thread has a CPU to itself, so it may do the whole dump without leaving it.
names_operations() {
	need_jdk "$1"
	start_jvm --log none "${@:2}" live=32 alloc=0
	start_trace -p "$JVM"
	"${JAVA%java}jmap" -dump:format=b,file=heap.hprof "$JVM"
	stop_trace
	assert_json report.json '[.jvms[0].phases[] | select(.kind == "safepoint")] | max_by(.wall_ms) |
		.name == "Safepoint HeapDumper" and .trigger == "HeapDumper"'
}

@test "a heap dump is named with no safepoint log, on JDK 8" {
	names_operations 8 -Xloggc:gc.log -XX:+PrintGCDetails
}

@test "a heap dump is named with no safepoint log, on JDK 25" {
	names_operations 25 '-Xlog:gc*:file=gc.log'
}

@test "cgroup v1's freezer is recorded, as it stops an idle JVM without a switch" {
	local group
	group=$(new_cgroup freezer)
	[[ -e $group/freezer.state ]] || skip "needs cgroup v1's freezer"
	start_jvm --gc serial --cgroup "$group" live=1 alloc=0
	start_trace -p "$JVM"
	assert_facts '.freezes == []'
	cgroup_freeze "$group"
	wait_until has_facts 'any(.freezes[]; .end_ns - .start_ns > 6e8)'
	cgroup_thaw "$group"
	stop_trace
	assert_facts "[.freezes[] | [.pid, .start_ns]] | unique | length == 1 and .[0][0] == $JVM"
}

@test "without BPF, /proc gives a coarser report that says so" {
	start_jvm --gc serial gc=50
	TRACE_PREFIX=(setpriv '--bounding-set=-bpf,-perfmon,-sys_admin')
	start_trace -p "$JVM"
	await_records 3
	stop_trace
	assert_facts '.hosts[0].sampled and .thread_samples != []'
	assert_json report.json '.jvms[0] | .pauses.count > 0 and
		any(.threads[]; .name == "VM Thread" and .on_cpu_ms > 0)'
	assert_contains "$("$GCWHY" report trace.rec)" "BPF"
}

@test "CAP_BPF and CAP_PERFMON serve in place of root, and what is missing is named" {
	start_jvm --gc serial gc=50
	public_folder
	cp "$GCWHY" "$PUBLIC"
	cd "$PUBLIC"
	trace_with() {
		setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="$1" --ambient-caps="$1" \
			./gcwhy trace -p "$JVM" -d 0.7 --save trace.rec -o report.json
	}
	trace_with +bpf,+perfmon
	assert_facts '(.hosts[0].sampled | not) and any(.notes[]; .text | contains("CAP_SYS_PTRACE"))'
	assert_json report.json 'any(.jvms[0].threads[]; .role == "vm" and .on_cpu_ms > 0)'
	rm trace.rec
	trace_with +bpf,+perfmon,+sys_ptrace,+dac_read_search
	assert_facts '.sources[-1].kind == "LOG_FILE" and .jvms[-1].uptime_zero_error_ns == 0'
}

@test "doctor tells what works, with and without root" {
	start_jvm live=1
	run -0 "$GCWHY" doctor -p "$JVM"
	assert_contains "$output" "ok     the BPF programs load"
	assert_contains "$output" "pid $JVM Workload"
	assert_contains "$output" "$GC_LOG"
	public_folder
	cp "$GCWHY" "$PUBLIC"
	run -0 setpriv --reuid=65534 --regid=65534 --clear-groups "$PUBLIC/gcwhy" doctor -p "$JVM"
	assert_contains "$output" "no     not permitted to load BPF"
	assert_contains "$output" "pid $JVM Workload"
	assert_contains "$output" "CAP_SYS_PTRACE"
}
