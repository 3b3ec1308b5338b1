/* The facts behind a finding, in sentences. */
#include "analysis/trace.h"

#define METHODS_SHOWN 4

#define STATE_THAT(...) SAY(jvm, finding->evidence, __VA_ARGS__)

/* "0-3,8" */
static const char *cpu_list(struct traced_jvm *jvm, const uint32_t *cpus)
{
	char *text = NULL;

	for (ptrdiff_t i = 0, last; i < arrlen(cpus); i = last + 1) {
		for (last = i; last + 1 < arrlen(cpus) && cpus[last + 1] == cpus[last] + 1;)
			last++;
		text__append(&text, last > i ? "%s%u-%u" : "%s%u", i ? "," : "", cpus[i],
			     cpus[last]);
	}
	const char *list = strings__add(trace__strings(jvm->trace), text ? text : "unknown");
	free(text);
	return list;
}

static bool is_within(const char *cgroup, const char *ancestor)
{
	size_t length = strlen(ancestor);

	return cgroup && starts_with(cgroup, ancestor) &&
	       (length == 1 || cgroup[length] == '/' || !cgroup[length]);
}

static void quota_users(struct traced_jvm *jvm, struct finding *finding, const char *cgroup)
{
	static const char *const users[] = { "application threads", "the GC", "JIT compilers",
					     "other processes" };
	double used[COUNT_OF(users)] = { 0 }, total = 0;
	char *text = NULL;

	arr_each (thread, jvm->threads)
		used[role__is_gc_or_vm(thread->role) ? 1
		     : thread->role == ROLE_JIT	     ? 2
						     : 0] += (double)thread->ns[STATE_ON_CPU];
	arr_each (task, jvm->trace->tasks)
		if (cgroup && task->pid != jvm->pid &&
		    is_within(task__cgroup(jvm->trace, task), cgroup))
			used[3] += (double)task->cpu_ns;
	for (size_t i = 0; i < COUNT_OF(users); i++)
		total += used[i];
	for (size_t i = 0; i < COUNT_OF(users); i++)
		if (used[i] > total / 100)
			text__append(&text, "%s%s %s", text ? ", " : "", users[i],
				     percent(used[i] / total).text);
	if (text)
		STATE_THAT("It was used up by: %s.", text);
	free(text);
}

static void of_quota(struct traced_jvm *jvm, struct finding *finding)
{
	const struct cpu_group *group = limits__tightest(&jvm->limits, true);

	if (group)
		STATE_THAT("%s%s allows %g CPUs (%s every %s), and ran out in %lld periods.",
			   group->path,
			   group->path == jvm->report->cgroup
				   ? ""
				   : ", an ancestor of the JVM's cgroup,",
			   (double)cpu_group__millicpus(group) / 1000,
			   duration(MIN(group->quota_us, INT32_MAX) * USEC).text,
			   duration(MIN(group->period_us, INT32_MAX) * USEC).text,
			   (long long)(group->throttled_periods - group->first_throttled_periods));
	else
		STATE_THAT("Which cgroup's quota ran out could not be read.");
	quota_users(jvm, finding, group ? group->path : NULL);
}

/* Phases are in order of time, and so are compilations. */
static void of_compilers(struct traced_jvm *jvm, struct finding *finding)
{
	const struct report_phase *phase = jvm->report->phases, *end = phase + arrlen(phase);
	char *text = NULL;
	int count = 0;

	arr_each (compilation, jvm->compilations) {
		while (phase < end && (phase->cause != CAUSE_JIT_THREADS ||
				       phase->start_ns + phase->wall_ns < compilation->time_ns))
			phase++;
		/* A compilation is logged as it starts, which may be before the phase that it
		 * delays. */
		if (phase < end && compilation->time_ns >= phase->start_ns - 100 * MSEC &&
		    count++ < METHODS_SHOWN)
			text__append(&text, "%s%s", text ? ", " : "", compilation->method);
	}
	if (count)
		STATE_THAT("%d method%s compiled meanwhile: %s%s.", count,
			   count == 1 ? " was" : "s were", text,
			   count > METHODS_SHOWN ? " and others" : "");
	free(text);
}

const struct thread *traced_jvm__pinned_worker(const struct traced_jvm *jvm)
{
	arr_each (thread, jvm->threads)
		if (thread->role <= ROLE_GC_CONCURRENT && thread->cpus &&
		    arrlen(thread->cpus) < arrlen(jvm->limits.cpus))
			return thread;
	return NULL;
}

static void of_stacking(struct traced_jvm *jvm, struct finding *finding)
{
	const struct thread *pinned = traced_jvm__pinned_worker(jvm);
	const int64_t *stacked_ns = jvm->clues.stacked_ns;
	uint32_t *crowded = NULL, *idle = NULL;
	int64_t most_ns = 0;

	arr_each (ns, stacked_ns)
		most_ns = MAX(most_ns, *ns);
	arr_each (cpu, jvm->limits.cpus) {
		if (*cpu < arrlenu(stacked_ns) && stacked_ns[*cpu] > most_ns / 4)
			arrput(crowded, *cpu);
		else
			arrput(idle, *cpu);
	}
	STATE_THAT("Workers queued on CPU %s while %s%s had idle time. The JVM's affinity is %s.",
		   cpu_list(jvm, crowded), idle ? "CPU " : "others in turn",
		   idle ? cpu_list(jvm, idle) : "", cpu_list(jvm, jvm->limits.cpus));
	if (pinned)
		STATE_THAT("%s is confined to CPU %s.", pinned->name, cpu_list(jvm, pinned->cpus));
	arrfree(crowded);
	arrfree(idle);
}

static void of_reclaim(struct traced_jvm *jvm, struct finding *finding)
{
	const struct limits *limits = &jvm->limits;
	bool high = limits->memory_high != UNKNOWN;

	if (jvm->clues.reclaiming_ns)
		STATE_THAT("GC threads spent %s on CPU reclaiming or compacting memory.",
			   duration(jvm->clues.reclaiming_ns).text);
	if (limits->memory_cgroup && (high || limits->memory_max != UNKNOWN))
		STATE_THAT("%s has %s at %s; the JVM holds %s.", limits->memory_cgroup,
			   high ? "memory.high" : "its memory limit",
			   byte_size(high ? limits->memory_high : limits->memory_max).text,
			   byte_size(limits->resident_bytes).text);
}

static void of_faults(struct traced_jvm *jvm, struct finding *finding)
{
	STATE_THAT("GC threads took %lld minor and %lld major faults.",
		   (long long)jvm->clues.minor_faults, (long long)jvm->clues.major_faults);
	if (jvm->shrinks)
		STATE_THAT("The heap shrank %lld time%s, and what it gives back must be faulted in "
			   "again.",
			   (long long)jvm->shrinks, plural(jvm->shrinks));
	else if (jvm->uncommitted_bytes > 0)
		STATE_THAT("The heap gave back %s, which must be faulted in again.",
			   byte_size(jvm->uncommitted_bytes).text);
}

/* Where most of a loss fell before the pauses, the late thread is the story. */
static void of_late_thread(struct traced_jvm *jvm, struct finding *finding)
{
	const struct report_phase *worst = NULL;
	int64_t lost_ns = 0;

	arr_each (phase, jvm->report->phases) {
		if (!(phase->traits & TRAIT_TIME_TO_SAFEPOINT) || phase->cause != finding->cause)
			continue;
		lost_ns += phase->account->parts[phase->cause];
		worst = !worst || phase->wall_ns > worst->wall_ns ? phase : worst;
	}
	if (worst && worst->reading && lost_ns > finding->stopped_ns / 2)
		STATE_THAT("The slowest safepoint%s%s took %s to reach. %s",
			   worst->trigger ? ", for " : "",
			   worst->trigger ? strings__format(trace__strings(jvm->trace), "%s,",
							    worst->trigger)
					  : "",
			   duration(worst->wall_ns).text, worst->reading);
}

static void of_own_work(struct traced_jvm *jvm, struct finding *finding)
{
	const struct report_group *largest = NULL;
	const struct report_step *longest = NULL;

	arr_each (group, jvm->report->groups)
		if (!largest || (group->kind == PHASE_PAUSE && largest->kind != PHASE_PAUSE))
			largest = group;
	if (!largest || !largest->total_ns)
		return;
	arr_each (step, largest->steps)
		longest = !longest || step->wall_ns > longest->wall_ns ? step : longest;

	char *text = xasprintf("%s (%lld of them) took %s and kept %.1f CPUs busy", largest->name,
			       (long long)largest->count, duration(largest->total_ns).text,
			       (double)largest->account->crew_ns[STATE_ON_CPU] /
				       (double)largest->total_ns);
	if (jvm->clues.most_workers)
		text__append(&text, ", with up to %d worker%s", jvm->clues.most_workers,
			     plural(jvm->clues.most_workers));
	if (longest)
		text__append(&text, "; its longest step is %s (%s)", longest->name,
			     duration(longest->wall_ns).text);
	STATE_THAT("%s.", text);
	free(text);
}

static void of_cause(struct traced_jvm *jvm, struct finding *finding)
{
	const struct report *report = jvm->trace->report;

	switch (finding->cause) {
	case CAUSE_NONE:
		return of_own_work(jvm, finding);
	case CAUSE_CPU_QUOTA:
		return of_quota(jvm, finding);
	case CAUSE_JIT_THREADS:
		return of_compilers(jvm, finding);
	case CAUSE_WORKERS_STACKED:
		return of_stacking(jvm, finding);
	case CAUSE_MEMORY_RECLAIM:
		return of_reclaim(jvm, finding);
	case CAUSE_PAGE_FAULTS:
		return of_faults(jvm, finding);
	case CAUSE_TOO_MANY_GC_THREADS:
		STATE_THAT("%d workers ran on %lld usable CPU%s (affinity %s).",
			   jvm->clues.most_workers, (long long)jvm->report->cpus,
			   plural(jvm->report->cpus), cpu_list(jvm, jvm->limits.cpus));
		return;
	case CAUSE_SWAP:
		STATE_THAT("%s of the JVM was in swap, and GC threads took %lld major faults.",
			   byte_size(jvm->limits.swapped_bytes).text,
			   (long long)jvm->clues.major_faults);
		return;
	case CAUSE_UNKNOWN:
		if (report->lost_events > 0)
			STATE_THAT("%lld scheduler events were lost.",
				   (long long)report->lost_events);
		return;
	default:
		return;
	}
}

void evidence__gather(struct traced_jvm *jvm, struct finding *finding)
{
	const struct block *block = jvm->clues.blocks[finding->cause];

	of_cause(jvm, finding);
	if (finding->cause == CAUSE_NONE)
		return;
	of_late_thread(jvm, finding);
	if (block && block->stack && jvm->clues.block_ns[finding->cause] >= MSEC / 2)
		STATE_THAT("Blocked in: %s.", block->stack);
}
