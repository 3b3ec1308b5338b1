/* Evidence and advice for the causes that keep GC threads from a CPU. */
#include <math.h>

#include "diagnose/diagnosis.h"

#define METHODS_SHOWN 4
#define QUOTA_USERS_SHOWN 5
/* A compilation is logged as it starts, which may be this long before the phase that it delays. */
#define COMPILATION_NS (100 * MSEC)
#define MOST_CPUS 8192

/* "0-3,8" */
static const char *cpu_list(struct strings *strings, const uint32_t *cpus)
{
	AUTO_FREE char *text = NULL;

	for (ptrdiff_t i = 0, last; i < arrlen(cpus); i = last + 1) {
		for (last = i; last + 1 < arrlen(cpus) && cpus[last + 1] == cpus[last] + 1;)
			last++;
		text__append(&text, last > i ? "%s%u-%u" : "%s%u", i ? "," : "", cpus[i],
			     cpus[last]);
	}
	return strings__add(strings, text ?: "unknown");
}

struct quota_user {
	const char *name;
	double ns;
};

DEFINE_ORDER(largest_user_first, struct quota_user,
	     COMPARE(b->ns, a->ns) ?: strcmp(a->name, b->name))

static void name_quota_users(const struct report_jvm *jvm, struct explanation *why)
{
	AUTO_ARRAY struct pool *pools = pools_of(jvm, why->strings);
	AUTO_ARRAY struct quota_user *users = NULL;
	double total_ns = jvm->trace->quota_sharers_ns, gc_ns = 0, jit_ns = 0;
	AUTO_FREE char *text = NULL;

	arr_each (thread, jvm->threads) {
		total_ns += (double)thread->ns[STATE_ON_CPU];
		gc_ns += role__is_gc_or_vm(thread->role) ? (double)thread->ns[STATE_ON_CPU] : 0;
		jit_ns += thread->role == ROLE_JIT ? (double)thread->ns[STATE_ON_CPU] : 0;
	}
	arrput(users, ((struct quota_user){ "the GC", gc_ns }));
	arrput(users, ((struct quota_user){ "the JIT", jit_ns }));
	arrput(users, ((struct quota_user){ "other processes", jvm->trace->quota_sharers_ns }));
	arr_each (pool, pools) {
		const char *name = pool->threads == 1
					   ? pool->name
					   : strings__format(why->strings, "%s x%" PRId64,
							     pool->name, pool->threads);

		arrput(users, ((struct quota_user){ name, (double)pool->ns[STATE_ON_CPU] }));
	}
	arr_sort(users, largest_user_first);
	arr_truncate(users, QUOTA_USERS_SHOWN);
	arr_each (user, users)
		if (user->ns > total_ns / 100)
			text__append(&text, "%s%s %s", text ? ", " : "", user->name,
				     percent(user->ns / total_ns).text);
	if (text)
		EVIDENCE("It was used up by %s.", text);
}

/* The most CPUs that the JVM can use at once: with that much quota it is never throttled. */
static int64_t cpus_wanted(const struct report_jvm *jvm, int64_t millicpus)
{
	int64_t workers = MAX(jvm->trace->most_workers, jvm->parallel_workers);
	double app_ns = 0;

	arr_each (thread, jvm->threads)
		if (!role__is_gc_or_vm(thread->role))
			app_ns += (double)runnable_ns(thread->ns);
	int64_t wanted = MAX(workers, (int64_t)ceil(app_ns / (double)MAX(jvm->span_ns, 1)));

	return MIN(MAX(wanted, millicpus / 1000 + 1), jvm->cpus > 0 ? jvm->cpus : MOST_CPUS);
}

void explain_cpu_quota(const struct report_jvm *jvm, struct explanation *why)
{
	const struct cpu_group *group = limits__exhausted(&jvm->trace->limits);

	if (!group) {
		EVIDENCE("Which cgroup's quota ran out could not be read.");
		name_quota_users(jvm, why);
		ADVISE("Raise or remove the CPU quota of the JVM's cgroup and its ancestors.");
		return;
	}
	int64_t millicpus = cpu_group__millicpus(group);
	long long cpus = cpus_wanted(jvm, millicpus), period = MIN(group->period_us, INT32_MAX);
	int64_t ran_out = group->throttled_periods - group->first_throttled_periods;
	int64_t periods = jvm->span_ns / (period * USEC);
	long long allowed = MAX(howmany(millicpus, 1000), 1);

	EVIDENCE("%s%s allows %g CPUs (%s every %s), and ran out in %" PRId64 " of %" PRId64
		 " periods.",
		 group->path,
		 group->path == jvm->cgroup ? "" : ", an ancestor of the JVM's cgroup,",
		 (double)millicpus / 1000, duration(MIN(group->quota_us, INT32_MAX) * USEC).text,
		 duration(period * USEC).text, ran_out, MAX(ran_out, periods));
	name_quota_users(jvm, why);
	if (cpus * 1000 <= millicpus)
		ADVISE("Raise the quota of %s, or move its other processes out of it.",
		       group->path);
	else if (jvm->trace->limits.cgroup_version == 1)
		ADVISE("Raise the quota of %s to %lld CPU%s (cpu.cfs_quota_us=%lld), or remove it.",
		       group->path, cpus, plural(cpus), cpus * period);
	else
		ADVISE("Raise the quota of %s to %lld CPU%s (cpu.max \"%lld %lld\"), or remove it.",
		       group->path, cpus, plural(cpus), cpus * period, period);
	if (why->finding->victim == VICTIM_GC && jvm->parallel_workers > allowed)
		ADVISE("If the quota must stay, -XX:ParallelGCThreads=%lld (now %" PRId64
		       ") spends it less abruptly.",
		       allowed, jvm->parallel_workers);
}

void explain_other_process(const struct report_jvm *jvm, struct explanation *why)
{
	const struct limits *limits = &jvm->trace->limits;
	const struct cpu_group *own = arrlen(limits->groups) ? limits->groups : NULL;
	const struct culprit *culprit = why->culprits.first;

	if (!culprit) {
		ADVISE("Find what else runs on the JVM's CPUs: as root, gcwhy names it.");
		return;
	}
	bool apart = own && culprit->cgroup && culprit->cgroup != own->path;
	const char *who = apart && culprit->owner ? culprit->owner : culprit->name;

	if (culprit->kernel)
		ADVISE("%s is a kernel thread: find the I/O, network or memory load that it "
		       "serves, or move the JVM to other CPUs.",
		       culprit->name);
	else if (culprit->realtime)
		ADVISE("%s is real-time and beats any weight: move it to other CPUs, or make it "
		       "ordinary (chrt -a -o -p 0 %" PRId64 ").",
		       culprit->name, culprit->pid);
	else if (apart && own->weight != UNKNOWN && strcmp(own->path, "/") != 0)
		ADVISE("Cap or move %s, or raise this JVM's %s (now %" PRId64 ").", who,
		       limits->cgroup_version == 1 ? "cpu.shares" : "cpu.weight", own->weight);
	else if (apart)
		ADVISE("Cap or move %s, or lower its cgroup's share of the CPU.", who);
	else if (why->culprits.count > 1)
		ADVISE("Cap or move the %d %s processes, or lower their priority (nice 19).",
		       why->culprits.count, who);
	else
		ADVISE("Cap or move %s, or lower its priority (renice -n 19 -p %" PRId64 ").", who,
		       culprit->pid);
}

void explain_app_threads(const struct report_jvm *jvm, struct explanation *why)
{
	const struct culprit *pool = why->culprits.first;
	long long workers = jvm->concurrent_workers, cpus = jvm->cpus;

	if (cpus > 0)
		ADVISE("Run fewer busy threads%s%s, or give the JVM more than its %s.",
		       pool ? " in " : "", pool ? pool->name : "", counted(cpus, "CPU").text);
	else
		ADVISE("Run fewer busy threads, or give the JVM more CPUs.");
	if (why->finding->concurrent_ns > why->finding->stopped_ns && workers > 0 && workers < cpus)
		ADVISE("-XX:ConcGCThreads=%lld (now %lld) gives the collector a larger share.",
		       MIN(2 * workers, cpus), workers);
}

/* Phases are in order of time, and so are compilations. */
static void name_methods(const struct report_jvm *jvm, struct explanation *why)
{
	const struct compilation *next = jvm->trace->compilations, *end = next + arrlen(next);
	AUTO_FREE char *text = NULL;
	int count = 0;

	phases_each (phase, jvm) {
		if (report_phase__cause(jvm, phase) != CAUSE_JIT_THREADS)
			continue;
		for (; next < end && next->time_ns <= phase->start_ns + phase->wall_ns; next++)
			if (next->time_ns >= phase->start_ns - COMPILATION_NS &&
			    count++ < METHODS_SHOWN)
				text__append(&text, "%s%s", text ? ", " : "", next->method);
	}
	if (count)
		EVIDENCE("%d method%s compiled meanwhile: %s%s.", count,
			 count == 1 ? " was" : "s were", text,
			 count > METHODS_SHOWN ? " and others" : "");
}

void explain_jit_threads(const struct report_jvm *jvm, struct explanation *why)
{
	long long compilers = flags__value(jvm->flags, "CICompilerCount");
	long long enough = MAX(jvm->cpus / 2, 2);

	if (jvm->trace->compilations)
		name_methods(jvm, why);
	if (compilers > enough)
		ADVISE("Set -XX:CICompilerCount=%lld (now %lld).", enough, compilers);
	ADVISE("Let the JVM warm up before it takes load, or give it more CPUs while it does.");
}

void explain_too_many_gc_threads(const struct report_jvm *jvm, struct explanation *why)
{
	long long cpus = jvm->cpus;

	if (jvm->trace)
		EVIDENCE("%d workers ran on %s (affinity %s).", jvm->trace->most_workers,
			 counted(cpus, "usable CPU").text,
			 cpu_list(why->strings, jvm->trace->limits.cpus));
	else
		EVIDENCE("The JVM has %" PRId64 " pause workers for %lld CPU%s.",
			 jvm->parallel_workers, cpus, plural(cpus));
	if (jvm->quota_millicpus > 0)
		cpus = MIN(cpus, howmany(jvm->quota_millicpus, 1000));
	if (jvm->parallel_workers == UNKNOWN || jvm->parallel_workers > cpus)
		ADVISE("Set -XX:ParallelGCThreads=%lld.", cpus);
	/* A log's signs of this cause are in its pauses alone. */
	if (jvm->trace && jvm->concurrent_workers > cpus &&
	    collectors[jvm->collector].has_concurrent_workers)
		ADVISE("Set -XX:ConcGCThreads=%lld.", MAX(cpus / 4, 1));
}

void explain_workers_stacked(const struct report_jvm *jvm, struct explanation *why)
{
	const struct trace_evidence *trace = jvm->trace;
	const uint32_t *cpus = trace->limits.cpus;
	AUTO_ARRAY uint32_t *crowded = NULL, *idle = NULL;
	int64_t most_ns = 0;

	arr_each (ns, trace->stacked_ns)
		most_ns = MAX(most_ns, *ns);
	arr_each (cpu, cpus) {
		if (*cpu < arrlenu(trace->stacked_ns) && trace->stacked_ns[*cpu] > most_ns / 4)
			arrput(crowded, *cpu);
		else
			arrput(idle, *cpu);
	}
	EVIDENCE("Workers queued on CPU %s while %s%s had idle time. The JVM's affinity is %s.",
		 cpu_list(why->strings, crowded), idle ? "CPU " : "others in turn",
		 idle ? cpu_list(why->strings, idle) : "", cpu_list(why->strings, cpus));
	if (trace->pinned_worker && cpus) {
		EVIDENCE("%s is confined to CPU %s.", trace->pinned_worker,
			 cpu_list(why->strings, trace->pinned_cpus));
		ADVISE("Let the GC threads use all the JVM's CPUs: taskset -a -p -c %u-%u %" PRId64
		       ".",
		       cpus[0], arrlast(cpus), jvm->pid);
	} else {
		ADVISE("The kernel did not spread the workers. Look for isolcpus, or a cpuset "
		       "with load balancing off, on these CPUs.");
	}
}

void explain_steal(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	ADVISE("Move this VM to a less crowded host, or to a type with dedicated CPUs. A "
	       "burstable one may be out of credit.");
}

void explain_frozen(const struct report_jvm *jvm, struct explanation *why)
{
	bool by_freezer = why->culprits.first && why->culprits.first->kind == CULPRIT_FREEZER;

	if (jvm->trace->still_frozen)
		EVIDENCE("It was still %s when the trace ended.",
			 by_freezer ? "frozen" : "stopped");
	if (jvm->trace->still_frozen && !by_freezer)
		ADVISE("Unless it is meant to be stopped, let it go on: kill -CONT %" PRId64,
		       jvm->pid);
	if (by_freezer)
		ADVISE("Find what freezes the JVM's cgroup: docker pause, a checkpoint or a "
		       "snapshot.");
	else
		ADVISE("Find what stops pid %" PRId64 ": a debugger, cpulimit or job control.",
		       jvm->pid);
}
