# shellcheck shell=bash disable=SC2034
# What happens to the real programs. Each case has a row here, and any of these functions:
#
#   flags_NAME    prints the JVM flags that it needs
#   fault_NAME    brings the fault about, and defers what lifts it; may set GUILTY and MENTIONS
#   during_NAME   runs in the background once the trace has begun
#   load_NAME     prints what the client got while traced, in place of the saturating load

# shellcheck source=tools/lab/programs.bash
source "$(dirname "${BASH_SOURCE[0]}")/programs.bash"

# Name, cause, whom it suits, baseline, story. The baseline is measured before "each" round, or
# "once" if the fault cannot be lifted. Where the flags are the fault, it is that of a "twin"
# without them.
cases() {
	cat <<'EOF'
starting     none            any     -    From its launch until it is ready
idle         none            servers -    No client
loaded       none            servers -    Clients that think between requests
saturated    none            lasting -    As much work as it can do
quota        cpu_quota       lasting each Its cgroup may use 0.4 CPUs
hogs         other_process   lasting each A backup service hogs its CPUs
sigstop      frozen          lasting each SIGSTOP, and SIGCONT 3 s later
freezer      frozen          lasting each Its cgroup is frozen for 2 s
left-stopped frozen          lasting each It is stopped before the trace, and stays so
gc-run       explicit_gc     lasting each A script repeats jcmd GC.run
heap-dump    vm_operation    lasting each A script repeats jmap -dump
full-heap    heap_full       tomcat  once Clients drop their cookies, and sessions fill 40 MB
leak         heap_full       tomcat  once The same in 128 MB, for a concurrent collector
metaspace    metaspace       tomcat  once Class loaders leak up to a tight MaxMetaspaceSize
small-heap   allocation_rate lasting twin The young generation, or the heap, is far too small
EOF
}

# Sets CAUSES, SUITS, BASELINE_OF and STORY.
look_up_case() {
	read -r _ CAUSES SUITS BASELINE_OF STORY < <(cases | awk -v name="$1" '$1 == name')
}

# Whether the case looked up last can happen to $PROGRAM.
suits_program() {
	case $SUITS in
	any) ;;
	servers) [[ $CLIENT == wrk ]] ;;
	lasting) ((WARM_UP > 0)) ;;
	*) [[ $PROGRAM == "$SUITS" ]] ;;
	esac
}

# Asking often would take CPU time from a JVM that can use all of it.
is_up_by_now() {
	sleep 0.1
	for_program is_up
}

load_starting() {
	await is_up_by_now
	echo null
}

load_idle() {
	sleep "$DURATION"
	echo null
}

load_loaded() {
	PACE=thinking measure "$DURATION"
}

fault_quota() {
	defer cgroup_quota "$SERVICE" max
	cgroup_quota "$SERVICE" 40000
	MENTIONS=("${SERVICE##*/}")
}

fault_hogs() {
	HOGS=()
	hogs "$JVM_CPUS"
	GUILTY=("${HOGS[@]}")
}

stop_jvm() {
	defer kill -CONT "$JVM"
	kill -STOP "$JVM"
}

during_sigstop() {
	nap 300
	stop_jvm
	nap 3000
	kill -CONT "$JVM"
}

load_sigstop() {
	measure $((DURATION + 1))
}

during_freezer() {
	nap 300
	cgroup_freeze "$CONTROL"
	nap 2000
	cgroup_thaw "$CONTROL"
}

fault_left_stopped() {
	stop_jvm
}

# jdk_tool NAME ARGUMENT...: it starts quickly, so that the JVM is kept busy.
jdk_tool() {
	"${JAVA%java}$1" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "${@:2}" &>>"$BASE/tools"
}

fault_gc_run() {
	printf 'GC.run\n%.0s' {1..100} >"$BASE/commands"
	keep_doing jdk_tool jcmd "$JVM" -f "$BASE/commands"
}

# A heap of this size, garbage included, takes some tenths of a second to write.
flags_heap_dump() {
	[[ $PROGRAM == opensearch || $PROGRAM == spark ]] || echo -Xms1g -Xmx1g
}

dump_heap() {
	rm -f "$BASE/heap.hprof"
	jdk_tool jmap "-dump:format=b,file=$BASE/heap.hprof" "$JVM"
}

# A JVM goes on with a command whose client has gone, and takes the next one only afterwards.
fault_heap_dump() {
	defer jdk_tool jcmd "$JVM" VM.uptime
	keep_doing dump_heap
}

client_suffers() {
	measure 1 | jq -e --argjson baseline "$BASELINE" '.per_s < $baseline.per_s / 3' >/dev/null
}

flags_full_heap() {
	echo -Xmx40m
}

fault_full_heap() {
	HEADERS=()
	PATIENCE=90 wait_until client_suffers
}

flags_leak() {
	echo -Xmx128m
}

fault_leak() { fault_full_heap; }

flags_metaspace() {
	echo -XX:MaxMetaspaceSize=40m
}

# The status tells whether all the plugins were loaded.
add_plugins() {
	http '/plugins.jsp?[1-10]' >/dev/null
}

is_out_of_metaspace() {
	! add_plugins
}

keep_adding_plugins() {
	add_plugins || true
}

fault_metaspace() {
	confirm "the JSP does not work" http /plugins.jsp >/dev/null
	wait_until is_out_of_metaspace
	keep_doing keep_adding_plugins
}

flags_small_heap() {
	case $GC in
	z* | shenandoah*) echo -Xmx48m ;;
	*) echo -Xms128m -Xmx128m -Xmn512k ;;
	esac
}
