/* What to change, with this host's numbers and this JDK's flags, and nothing that is already set.
 */
#include <math.h>

#include "analysis/trace.h"
#include "model/gangs.h"

#define ADVISE(...) SAY(jvm, finding->advice, __VA_ARGS__)

static bool is_on(const struct traced_jvm *jvm, const char *flag)
{
	return traced_jvm__flag_value(jvm, flag) > 0;
}

static struct gang chief_gang(const struct traced_jvm *jvm, const struct finding *finding)
{
	struct gang *gangs = gangs__rank(jvm->report, finding->culprits);
	struct gang chief = gangs ? gangs[0] : (struct gang){ 0 };

	arrfree(gangs);
	return chief;
}

/* The most CPUs that the JVM can use at once: with that much quota it is never throttled. */
static int64_t cpus_wanted(const struct traced_jvm *jvm, const struct cpu_group *group)
{
	int64_t workers = MAX(MAX(jvm->clues.most_workers, jvm->report->parallel_workers), 1);
	double app_ns = 0;

	arr_each (thread, jvm->threads)
		if (!role__is_gc_or_vm(thread->role))
			app_ns += (double)(thread->ns[STATE_ON_CPU] + thread->ns[STATE_THROTTLED] +
					   thread->ns[STATE_RUNQUEUE]);
	int64_t wanted = MAX(workers, (int64_t)ceil(app_ns / (double)MAX(jvm->report->span_ns, 1)));
	wanted = MAX(wanted, cpu_group__millicpus(group) / 1000 + 1);
	return jvm->report->cpus > 0 ? MIN(wanted, jvm->report->cpus) : MIN(wanted, CPU_LIMIT);
}

static void on_quota(struct traced_jvm *jvm, struct finding *finding)
{
	const struct cpu_group *group = limits__tightest(&jvm->limits, true);

	if (!group) {
		ADVISE("Raise or remove the CPU quota of the JVM's cgroup and its ancestors.");
		return;
	}
	long long cpus = cpus_wanted(jvm, group), period = MIN(group->period_us, INT32_MAX);
	long long allowed = MAX((cpu_group__millicpus(group) + 999) / 1000, 1);
	if (cpus * 1000 <= cpu_group__millicpus(group))
		ADVISE("Raise the quota of %s, or move its other processes out of it.",
		       group->path);
	else if (jvm->limits.cgroup_version == 1)
		ADVISE("Raise the quota of %s to %lld CPU%s (cpu.cfs_quota_us=%lld), or remove it.",
		       group->path, cpus, plural(cpus), cpus * period);
	else
		ADVISE("Raise the quota of %s to %lld CPU%s (cpu.max \"%lld %lld\"), or remove it.",
		       group->path, cpus, plural(cpus), cpus * period, period);
	if (jvm->report->parallel_workers > allowed)
		ADVISE("If the quota must stay, -XX:ParallelGCThreads=%lld (now %lld) spends it "
		       "less abruptly.",
		       allowed, (long long)jvm->report->parallel_workers);
}

static void on_neighbours(struct traced_jvm *jvm, struct finding *finding)
{
	struct gang gang = chief_gang(jvm, finding);
	const struct culprit *culprit = gang.first;
	const struct cpu_group *own = arrlen(jvm->limits.groups) ? jvm->limits.groups : NULL;

	if (!culprit) {
		ADVISE("Find what else runs on the JVM's CPUs: as root, gcwhy names it.");
		return;
	}
	bool apart = own && culprit->cgroup && culprit->cgroup != own->path;
	const char *who = apart && culprit->owner ? culprit->owner : culprit->name;
	if (culprit->kernel)
		ADVISE("%s is a kernel thread: find the I/O, network or memory load that it "
		       "serves, or "
		       "move the JVM to other CPUs.",
		       culprit->name);
	else if (culprit->realtime)
		ADVISE("%s is real-time and beats any weight: move it to other CPUs, or make it "
		       "ordinary "
		       "(chrt -a -o -p 0 %lld).",
		       culprit->name, (long long)culprit->pid);
	else if (apart && own->weight != UNKNOWN && strcmp(own->path, "/") != 0)
		ADVISE("Cap or move %s, or raise this JVM's %s (now %lld).", who,
		       jvm->limits.cgroup_version == 1 ? "cpu.shares" : "cpu.weight",
		       (long long)own->weight);
	else if (apart)
		ADVISE("Cap or move %s, or lower its cgroup's share of the CPU.", who);
	else if (gang.count > 1)
		ADVISE("Cap or move the %d %s processes, or lower their priority (nice 19).",
		       gang.count, who);
	else
		ADVISE("Cap or move %s, or lower its priority (renice -n 19 -p %lld).", who,
		       (long long)culprit->pid);
}

static void on_app_threads(struct traced_jvm *jvm, struct finding *finding)
{
	const struct culprit *culprit = chief_gang(jvm, finding).first;
	long long workers = jvm->report->concurrent_workers, cpus = jvm->report->cpus;

	if (cpus > 0)
		ADVISE("Run fewer busy threads%s%s, or give the JVM more than its %lld CPU%s.",
		       culprit ? " in " : "", culprit ? culprit->name : "", cpus, plural(cpus));
	else
		ADVISE("Run fewer busy threads, or give the JVM more CPUs.");
	if (finding->concurrent_ns > finding->stopped_ns && workers > 0 && workers < cpus)
		ADVISE("-XX:ConcGCThreads=%lld (now %lld) gives the collector a larger share.",
		       MIN(2 * workers, cpus), workers);
}

static void on_compilers(struct traced_jvm *jvm, struct finding *finding)
{
	long long compilers = traced_jvm__flag_value(jvm, "CICompilerCount");
	long long enough = MAX(jvm->report->cpus / 2, 2);

	if (compilers > enough)
		ADVISE("Set -XX:CICompilerCount=%lld (now %lld).", enough, compilers);
	ADVISE("Let the JVM warm up before it takes load, or give it more CPUs while it does.");
}

static void on_worker_count(struct traced_jvm *jvm, struct finding *finding)
{
	const struct report_jvm *report = jvm->report;
	long long cpus = report->cpus;

	if (report->quota_millicpus > 0)
		cpus = MIN(cpus, (report->quota_millicpus + 999) / 1000);
	if (report->parallel_workers == UNKNOWN || report->parallel_workers > cpus)
		ADVISE("Set -XX:ParallelGCThreads=%lld.", cpus);
	if (report->concurrent_workers > cpus && report->collector != COLLECTOR_PARALLEL)
		ADVISE("Set -XX:ConcGCThreads=%lld.", MAX(cpus / 4, 1));
}

static void on_stacking(struct traced_jvm *jvm, struct finding *finding)
{
	if (traced_jvm__pinned_worker(jvm))
		ADVISE("Let the GC threads use all the JVM's CPUs: taskset -a -p -c %u-%u %u.",
		       jvm->limits.cpus[0], arrlast(jvm->limits.cpus), jvm->pid);
	else
		ADVISE("The kernel did not spread the workers. Look for isolcpus, or a cpuset with "
		       "load "
		       "balancing off, on these CPUs.");
}

static void on_log_write(struct traced_jvm *jvm, struct finding *finding)
{
	const struct culprit *culprit = chief_gang(jvm, finding).first;
	bool stream = culprit && starts_with(culprit->name, "a ");

	if (jvm->jdk_major >= 17 && !is_on(jvm, "Xlog:async"))
		ADVISE("Add -Xlog:async, so that no pause waits for the log.");
	if (stream)
		ADVISE("The log goes to %s that is read too slowly: fix its reader, or log to a "
		       "file.",
		       culprit->name);
	else
		ADVISE("Move %s to tmpfs or a quiet disk.", culprit ? culprit->name : "the GC log");
}

static void on_disk(struct traced_jvm *jvm, struct finding *finding)
{
	const struct culprit *culprit = chief_gang(jvm, finding).first;

	if (culprit && strstr(culprit->name, "hsperfdata") && !is_on(jvm, "PerfDisableSharedMem"))
		ADVISE("Add -XX:+PerfDisableSharedMem, or put /tmp on tmpfs: pauses write to "
		       "hsperfdata.");
	else
		ADVISE("Find what keeps the disk%s%s busy, or leave more memory for the page "
		       "cache.",
		       culprit ? " of " : "", culprit ? culprit->name : "");
}

static void on_memory(struct traced_jvm *jvm, struct finding *finding)
{
	const struct limits *limits = &jvm->limits;
	int64_t heap = traced_jvm__flag_value(jvm, "MaxHeapSize");
	int64_t limit = limits->memory_high != UNKNOWN ? limits->memory_high : limits->memory_max;
	/* The heap, and a quarter more for the rest of the JVM. */
	int64_t needed = MAX(MAX(heap, limits->resident_bytes), 0) / 4 * 5;

	if (limits->memory_cgroup && limit != UNKNOWN && limit < needed)
		ADVISE("Raise %s of %s from %s to %s, or lower -Xmx.",
		       limits->memory_high != UNKNOWN ? "memory.high" : "the memory limit",
		       limits->memory_cgroup, byte_size(limit).text, byte_size(needed).text);
	else
		ADVISE("Free memory%s, or lower -Xmx (now %s).",
		       limit != UNKNOWN ? " in the JVM's cgroup" : " on this host",
		       byte_size(heap).text);
	if (finding->cause == CAUSE_SWAP)
		ADVISE("Keep the heap out of swap: memory.swap.max=0 on the JVM's cgroup, or "
		       "swapoff.");
}

static void on_faults(struct traced_jvm *jvm, struct finding *finding)
{
	long long heap = traced_jvm__flag_value(jvm, "MaxHeapSize");
	long long initial = traced_jvm__flag_value(jvm, "InitialHeapSize");
	long long free_ratio = traced_jvm__flag_value(jvm, "MaxHeapFreeRatio");

	if (heap > 0 && initial < heap)
		ADVISE("Set -Xms%lldm, the same as -Xmx, so that the heap keeps its pages.",
		       heap >> 20);
	if (jvm->shrinks && free_ratio >= 0 && free_ratio < 100)
		ADVISE("Or stop it shrinking with -XX:MaxHeapFreeRatio=100 (now %lld, with "
		       "MinHeapFreeRatio=%lld).",
		       free_ratio,
		       (long long)MAX(traced_jvm__flag_value(jvm, "MinHeapFreeRatio"), 0));
	if (!is_on(jvm, "AlwaysPreTouch"))
		ADVISE("Add -XX:+AlwaysPreTouch, to take the faults at start-up.");
	if (!finding->advice)
		ADVISE("The heap is fixed and pre-touched: look at NUMA balancing and huge page "
		       "splitting.");
}

static void on_late_thread(struct traced_jvm *jvm, struct finding *finding)
{
	const struct culprit *culprit = chief_gang(jvm, finding).first;

	if (traced_jvm__flag_value(jvm, "UseCountedLoopSafepoints") == 0)
		ADVISE("Add -XX:+UseCountedLoopSafepoints%s, so that long loops poll.",
		       jvm->jdk_major >= 10 ? " -XX:LoopStripMiningIter=1000" : "");
	ADVISE("Look in %s for a long counted loop, or a large array copy or fill.",
	       culprit ? culprit->name : "the late thread");
}

static void on_freezing(struct traced_jvm *jvm, struct finding *finding)
{
	const struct culprit *culprit = chief_gang(jvm, finding).first;

	if (culprit && !strcmp(culprit->name, STOPPED_BY_FREEZER))
		ADVISE("Find what freezes the JVM's cgroup: docker pause, a checkpoint or a "
		       "snapshot.");
	else
		ADVISE("Find what stops pid %u: a debugger, cpulimit or job control.", jvm->pid);
}

static void on_steal(struct traced_jvm *jvm, struct finding *finding)
{
	ADVISE("Move this VM to a less crowded host, or to a type with dedicated CPUs. A burstable "
	       "one "
	       "may be out of credit.");
}

static void on_unknown(struct traced_jvm *jvm, struct finding *finding)
{
	ADVISE("Trace again%s; `gcwhy doctor` shows what this host hides.",
	       jvm->report->profile ? "" : " with --stacks");
}

void advice__give(struct traced_jvm *jvm, struct finding *finding)
{
	static void (*const advisers[CAUSE_COUNT])(struct traced_jvm *, struct finding *) = {
		[CAUSE_CPU_QUOTA] = on_quota,
		[CAUSE_OTHER_PROCESS] = on_neighbours,
		[CAUSE_APP_THREADS] = on_app_threads,
		[CAUSE_JIT_THREADS] = on_compilers,
		[CAUSE_TOO_MANY_GC_THREADS] = on_worker_count,
		[CAUSE_WORKERS_STACKED] = on_stacking,
		[CAUSE_STEAL] = on_steal,
		[CAUSE_LOG_WRITE] = on_log_write,
		[CAUSE_DISK_IO] = on_disk,
		[CAUSE_SWAP] = on_memory,
		[CAUSE_MEMORY_RECLAIM] = on_memory,
		[CAUSE_PAGE_FAULTS] = on_faults,
		[CAUSE_FROZEN] = on_freezing,
		[CAUSE_SAFEPOINT_DELAY] = on_late_thread,
		[CAUSE_UNKNOWN] = on_unknown,
	};

	if (advisers[finding->cause])
		advisers[finding->cause](jvm, finding);
}
