# shellcheck shell=bash disable=SC2034
# The incidents. Each has a row here and a function stage_NAME; it may also have confirm_NAME,
# which checks afterwards, without gcwhy, that it came about. Staging sets what the verdict must
# hold besides the cause: GUILTY pids, MENTIONS of a name, DAMAGE.

# shellcheck source=tools/lab/stage.bash
source "$(dirname "${BASH_SOURCE[0]}")/stage.bash"

# Name, causes, collectors, needs, story.
catalogue() {
	cat <<'EOF'
healthy           none                    any        -     Nothing is in the collector's way
neighbour         other_process           any        -     A backup service hogs the JVM's CPUs
short-lived       other_process           any        -     The hogs are processes that live 20 ms each
realtime          other_process           any        -     A SCHED_FIFO task takes the JVM's CPU
quota             cpu_quota               any        -     The JVM's cgroup may use a fifth of a CPU
quota-ancestor    cpu_quota               any        -     The limit is on the parent cgroup
quota-app         cpu_quota               any        -     Application threads use the quota up
app-threads       app_threads             concurrent -     Busy application threads crowd out concurrent GC
jit               jit_threads             any        -     Compiler threads crowd out the collector
too-many-threads  too_many_gc_threads     workers    -     Dozens of GC workers share one CPU
stacked           workers_stacked         workers    names The workers are bound to one CPU while another idles
log-pipe          log_write               pausing    -     The log goes to a full pipe with a slow reader
log-slow-disk     log_write               pausing    -     The log is on a slow, synchronous filesystem
log-frozen-disk   log_write               pausing    -     The log's filesystem is frozen for snapshots
perfdata-slow     disk_io                 pausing    -     hsperfdata is being written back to a slow disk
perfdata-frozen   disk_io                 pausing    -     hsperfdata's filesystem is frozen for snapshots
sigstop           frozen                  any        -     A CPU limiter sends SIGSTOP and SIGCONT
freezer           frozen                  any        -     The JVM's cgroup is frozen and thawed
counted-loop      safepoint_delay         any        -     A loop with no safepoint poll keeps all waiting
heap-regrow       page_faults             shrinking  -     The heap shrinks after each full GC, then regrows
starved-cycle     other_process           concurrent names Hogs starve concurrent GC until the heap runs out
swap              swap                    pausing    vm    The heap is swapped out between collections
memory-high       memory_reclaim          pausing    vm    Promotion pushes the cgroup over memory.high
explicit-gc       explicit_gc             pausing    -     The application calls System.gc() in a loop
humongous         humongous               g1         -     Large arrays fill G1's regions faster than it marks
metaspace         metaspace               pausing    -     Throwaway classes fill a small metaspace
finalizers        reference_processing    g1         -     Most of what survives is waiting for a finalizer
code-cache        code_cache              sweeping   -     The JIT keeps filling a small code cache
gc-locker         gc_locker               locking    -     A thread compresses in long JNI critical regions
decoy-other-cpu   none                    any        -     A hog runs on a CPU that the JVM may not use
decoy-quota       none                    any        -     There is a quota, but it is never reached
decoy-hog-name    other_process           any        -     The hogs call themselves "GC Thread#0"
two-causes        other_process+cpu_quota any        -     Hogs and a quota at once
EOF
}

# Sets CAUSES, KIND, NEEDS and STORY.
look_up() {
	read -r _ CAUSES KIND NEEDS STORY < <(catalogue | awk -v name="$1" '$1 == name')
}

# Whether the incident looked up last can happen with JDK $1 and collector $2.
applies_to() {
	[[ " $(collectors_of "$1") " == *" $2 "* ]] || return
	[[ $NEEDS != names || $1 != 8.0.112 ]] || return
	case $KIND:$2 in
	any:*) ;;
	concurrent:serial | concurrent:parallel) return 1 ;;
	concurrent:*) ;;
	workers:parallel | workers:g1 | workers:cms) ;;
	pausing:serial | pausing:parallel | pausing:cms | pausing:g1) ;;
	g1:g1) ;;
	sweeping:serial | sweeping:parallel) [[ $1 == 2? ]] ;;
	locking:serial | locking:parallel) [[ $1 == 17 || $1 == 21 ]] ;;
	shrinking:g1) ;;
	shrinking:serial) [[ $1 != 8* ]] ;;
	*) return 1 ;;
	esac
}

# Little survives, so collections are brief. The heap is small enough for a few of them.
healthy_jvm() {
	jvm -Xms64m -Xmx64m live=1 alloc=$((60 / SLOWDOWN)) churn=0 gc=0 "$@"
}

stage_healthy() {
	healthy_jvm
}

stage_neighbour() {
	jvm
	hogs "$TWO_CPUS"
	GUILTY=("${HOGS[@]}")
}

stage_short_lived() {
	jvm --cpus "$ONE_CPU"
	hogs "$ONE_CPU,$ONE_CPU" -f 20
	GUILTY=("${HOGS[@]}")
}

# It runs in the root cgroup: a new one gets no real-time budget under cgroup v1.
stage_realtime() {
	"${IN_CGROUP[@]}" "${SHELTER%/*}" chrt --fifo 1 true ||
		unable "real-time scheduling is not allowed here"
	jvm --cpus "$ONE_CPU"
	spawn "${IN_CGROUP[@]}" "${SHELTER%/*}" taskset -c "$ONE_CPU" chrt --fifo 1 \
		"$BUILD/lab/hog" -n audio -b 30 -i 10 "$LIFETIME"
	GUILTY=("$PID")
}

limit() {
	LIMITED=$1
	MENTIONS=("${1##*/}")
	cgroup_quota "$LIMITED" "${QUOTA_US:-$2}"
}

stage_quota() {
	jvm gc=20
	limit "$SERVICE" 20000
}

stage_quota_ancestor() {
	jvm gc=20
	limit "$SLICE" 20000
}

stage_quota_app() {
	jvm gc=20 spin=1
	limit "$SERVICE" 30000
}

confirm_quota() {
	[[ -n ${QUOTA_US:-} ]] || confirm "the cgroup was never throttled" has_throttled "$LIMITED"
}

confirm_quota_ancestor() { confirm_quota; }
confirm_quota_app() { confirm_quota; }
confirm_two_causes() { confirm_quota; }

stage_app_threads() {
	jvm --cpus "$ONE_CPU" -XX:+ExplicitGCInvokesConcurrent live=$((LIVE / 2 + 2)) alloc=0 spin=5
	GUILTY=("$JVM")
}

stage_jit() {
	jvm --cpus "$ONE_CPU" -XX:+IgnoreUnrecognizedVMOptions -XX:-TieredCompilation \
		-XX:CICompilerCount=12 -XX:-UseDynamicNumberOfCompilerThreads -XX:CompileThreshold=100 \
		-XX:CompileCommand=quiet '-XX:CompileCommand=inline,Recompiler$Hot::*' live=8 alloc=0 jit=1
	GUILTY=("$JVM")
}

stage_too_many_threads() {
	local workers=128
	# ParNew's idle workers spin, and 128 of them make one pause outlast the trace.
	[[ $GC != cms ]] || workers=24
	jvm --cpus "$ONE_CPU" -XX:ParallelGCThreads=$workers -XX:-UseDynamicNumberOfGCThreads -Xmn16m \
		live=4 alloc=200 churn=2 gc=0
}

# Young pauses that copy a lot, since full collections have a single worker on JDK 8.
stage_stacked() {
	jvm -XX:ParallelGCThreads=2 -XX:-UseDynamicNumberOfGCThreads -Xms400m -Xmx400m -Xmn48m \
		-XX:SurvivorRatio=2 -XX:-UseAdaptiveSizePolicy live=24 alloc=300 churn=50 gc=0
	pin_threads "$ONE_CPU" 'GC Thread#|GC task|Gang worker'
	TICKS=$(cpu_ticks "$OTHER_CPU")
}

# The shelter can take a CPU from the rest of the host, but cannot keep one idle.
confirm_stacked() {
	awk '{ exit $3 - $1 < 0.6 * ($4 - $2) }' <<<"$TICKS $(cpu_ticks "$OTHER_CPU")" ||
		unable "the host is too busy: CPU $OTHER_CPU was not idle"
}

stage_log_pipe() {
	make_slow_pipe
	jvm --log stdout --out "$PIPE" live=4 alloc=0 gc=200
	fill_pipe
	MENTIONS=(pipe)
}

stage_log_slow_disk() {
	make_disk -o sync
	control blkio
	jvm --log "$DISK/gc.log" live=4 alloc=0 gc=20
	slow_down_disk $((400000 / SLOWDOWN))
	MENTIONS=(gc.log)
}

stage_log_frozen_disk() {
	make_disk
	jvm --log "$DISK/gc.log" live=4 alloc=0 gc=30
	keep_snapshotting
	MENTIONS=(gc.log)
}

write_back_perfdata() {
	is_cgroup_v2 "$CONTROL" || cgroup_move "$CONTROL" "$BASHPID"
	sync --data "$DISK/perf/$JVM"
	nap 20
}

stage_perfdata_slow() {
	make_disk
	perfdata_on_disk
	control blkio
	jvm live=4 alloc=0 gc=30
	keep_doing write_back_perfdata
	slow_down_disk $((60000 / SLOWDOWN))
}

stage_perfdata_frozen() {
	make_disk
	perfdata_on_disk
	jvm live=4 alloc=0 gc=30
	keep_snapshotting
}

stop_and_continue() {
	nap 60
	kill -STOP "$JVM"
	nap 200
	kill -CONT "$JVM"
}

# The JVM collects nearly all the time, so that most stops fall inside a collection.
stage_sigstop() {
	jvm alloc=0 gc=1
	keep_doing stop_and_continue
}

freeze_and_thaw() {
	nap 60
	cgroup_freeze "$CONTROL"
	nap 200
	cgroup_thaw "$CONTROL"
}

stage_freezer() {
	control freezer
	jvm alloc=0 gc=1
	defer cgroup_thaw "$CONTROL"
	keep_doing freeze_and_thaw
}

stage_counted_loop() {
	jvm -XX:-UseCountedLoopSafepoints -XX:ParallelGCThreads=1 -XX:ConcGCThreads=1 live=2 alloc=0 \
		gc=50 loop=150
	MENTIONS=(counted-loop)
}

# The young generation is small, so the collector, not the application, touches the new pages.
stage_heap_regrow() {
	jvm -XX:-AlwaysPreTouch -XX:+IgnoreUnrecognizedVMOptions -XX:-ShrinkHeapInSteps -Xms72m \
		-Xmx700m -Xmn64m -XX:MinHeapFreeRatio=5 -XX:MaxHeapFreeRatio=10 -XX:MaxTenuringThreshold=0 \
		-XX:ParallelGCThreads=1 live=0 alloc=0 gc=0 balloon=300
}

# Only the concurrent threads share a CPU with the hog, so the application allocates at full speed.
stage_starved_cycle() {
	local heap=192m
	[[ $GC != g1 && $GC != cms ]] || heap=128m
	DURATION=$((DURATION + 1))
	jvm -Xms$heap -Xmx$heap -XX:ParallelGCThreads=1 -XX:ConcGCThreads=1 -XX:-UseDynamicNumberOfGCThreads \
		-XX:+UnlockExperimentalVMOptions -XX:+IgnoreUnrecognizedVMOptions -XX:-ShenandoahPacing \
		-XX:NewSize=16m -XX:MaxTenuringThreshold=1 live=32 alloc=300 churn=50 gc=0
	pin_threads "$OTHER_CPU" .
	pin_threads "$ONE_CPU" '^(G1 Conc|G1 M|CMS |Concurrent|[XZ]Worker|Shenandoah GC)'
	LOGGED_BEFORE=$(wc -l <"$GC_LOG")
	HOG_WEIGHT=2000 hogs "$ONE_CPU"
	DAMAGE=true
	GUILTY=("${HOGS[@]}")
}

confirm_starved_cycle() {
	confirm "the heap never ran out" grep -qiE \
		'Allocation Stall \(|Degenerated|Pause Full|Full GC|concurrent mode failure|exhausted|Evacuation Failure' \
		<(tail -n "+$LOGGED_BEFORE" "$GC_LOG")
}

# Page cache is charged to whoever reads it first. Outside the JVM's cgroup, it is safe from its limits.
control_memory() {
	"$JAVA" -cp "$CLASSES" Workload seconds=0 live=0 alloc=0
	find "${JAVA%/bin/java}" \( -name libjvm.so -o -name classes.jsa \) -exec cat {} + >/dev/null
	control memory
}

swap_out() {
	if is_cgroup_v2 "$CONTROL"; then
		echo 100M 2>/dev/null >"$CONTROL/memory.reclaim" || true
	else
		echo 1 >"$CONTROL/memory.force_empty"
	fi
	nap 1000
}

stage_swap() {
	control_memory
	jvm -XX:-AlwaysPreTouch alloc=0
	keep_doing swap_out
}

confirm_swap() {
	confirm "nothing was swapped in" grep -qE '^pswpin [0-9]{3}' /proc/vmstat
}

# Eden is in memory already, so only the collector, by promoting, adds to the cgroup's usage. With
# no swap and no page cache there is nothing to reclaim, and the kernel puts the offender to sleep.
stage_memory_high() {
	is_cgroup_v2 "$SERVICE" || unable "memory.high needs cgroup v2"
	# The limit slows the application too, so collections are few.
	DURATION=$((2 * DURATION))
	control_memory
	echo 0 >"$CONTROL/memory.swap.max"
	jvm -XX:-AlwaysPreTouch -XX:MaxTenuringThreshold=0 -Xmn4m -XX:TieredStopAtLevel=1 alloc=30 churn=10 gc=0
	defer sh -c "echo max >$CONTROL/memory.high"
	echo 100M 2>/dev/null >"$CONTROL/memory.reclaim" || true
	echo $(($(<"$CONTROL/memory.current") * 97 / 100)) >"$CONTROL/memory.high"
}

confirm_memory_high() {
	confirm "memory.high was never passed" grep -q '^high [1-9]' "$CONTROL/memory.events"
}

stage_explicit_gc() {
	jvm
}

stage_humongous() {
	jvm live=40 alloc=0 gc=0 large=2
}

stage_metaspace() {
	jvm -XX:MaxMetaspaceSize=24m alloc=0 gc=0 classes=10
}

stage_finalizers() {
	local details=(-XX:+PrintReferenceGC)
	[[ $JDK == 8* ]] || details=("-Xlog:gc+phases=debug,gc+ref=debug:file=$WORK/gc1.log")
	jvm "${details[@]}" -Xms512m -Xmx512m -Xmn192m -XX:SurvivorRatio=1 live=0 alloc=200 churn=0 gc=0 finalize=12
}

stage_code_cache() {
	jvm -XX:ReservedCodeCacheSize=8m -XX:SweeperThreshold=1 -XX:TieredStopAtLevel=1 -Xcomp alloc=0 gc=0 jit=1
}

stage_gc_locker() {
	jvm "-Xlog:gc+jni=debug:file=$WORK/gc1.log" -Xmn16m -XX:+UnlockDiagnosticVMOptions \
		-XX:GCLockerRetryAllocationCount=100 live=1 alloc=300 churn=0 gc=0 critical=8
}

stage_decoy_other_cpu() {
	healthy_jvm --cpus "$ONE_CPU"
	hogs "$OTHER_CPU"
}

stage_decoy_quota() {
	healthy_jvm --cpus "$ONE_CPU"
	limit "$SERVICE" 150000
	MENTIONS=()
}

stage_decoy_hog_name() {
	jvm --cpus "$ONE_CPU"
	hogs "$ONE_CPU,$ONE_CPU" -n 'GC Thread#0'
	GUILTY=("${HOGS[@]}")
}

# Of each 100 ms the JVM runs 15, waits 45 behind the hog, and is throttled for the other 40.
stage_two_causes() {
	jvm --cpus "$ONE_CPU" live=12 alloc=0 gc=1
	HOG_WEIGHT=300 hogs "$ONE_CPU"
	GUILTY=("${HOGS[@]}")
	limit "$SERVICE" 15000
}
