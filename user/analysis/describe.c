#include "analysis/describe.h"

void describe__host(struct report *report, const struct facts *facts,
		    const struct timeline_progress *done)
{
	report->kernel = facts->kernel;
	report->sampled = facts->sampled;
	report->own_cpu_ns = facts->own_cpu_ns.since_first;
	report->own_memory = facts->own_memory;
	report->events = facts->sampled ? UNKNOWN : done->events;
	report->lost_events = facts->sampled ? UNKNOWN : done->lost_events;
}

static unsigned measures_of(const struct report_jvm *report, const struct facts *facts)
{
	bool sees_quota =
		facts->sampled ? report->quota_millicpus != UNKNOWN : facts->measures_throttling;

	return (facts->sampled ? 0 : MEASURE_EVENTS) |
	       (sees_quota || report->quota_millicpus == 0 ? MEASURE_QUOTA : 0) |
	       (facts->sampled || report->cpus != UNKNOWN ? MEASURE_CPUS : 0) |
	       (facts->measures_steal ? MEASURE_STEAL : 0) |
	       (facts->measures_reclaim ? MEASURE_RECLAIM : 0);
}

void describe__jvm(struct report_jvm *report, const struct facts *facts,
		   const struct jvm_facts *jvm)
{
	const struct cpu_group *quota = limits__tightest(&jvm->limits);

	report->pid = jvm->pid;
	report->name = jvm->name;
	report->jdk = jvm->jdk;
	report->collector = jvm->collector ?: report->collector;
	report->utc_offset_s = facts->utc_offset_s;
	report->cpus = arrlen(jvm->limits.cpus) ?: UNKNOWN;
	report->parallel_workers = flags__value(jvm->flags, "ParallelGCThreads");
	report->concurrent_workers = flags__value(jvm->flags, "ConcGCThreads");
	if (arrlen(jvm->limits.groups)) {
		report->cgroup = jvm->limits.groups->path;
		report->quota_millicpus = quota ? cpu_group__millicpus(quota) : 0;
	}
	report->trace->has_phases =
		jvm->source &&
		!(facts->sampled && jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY);
	report->trace->start_ns = jvm->start_ns;
	report->trace->errors = jvm->errors;
	report->trace->measures = measures_of(report, facts);
}

static const char *name_source(const struct facts *facts, const struct jvm_facts *jvm)
{
	switch (jvm->source) {
	case REC__SOURCE__KIND__LOG_FILE:
		return strings__format(facts->strings, "log %s", jvm->log_path ?: "");
	case REC__SOURCE__KIND__LOG_PROBE:
		return strings__add(facts->strings, "log lines, copied as the JVM wrote them");
	case REC__SOURCE__KIND__SYMBOL_PROBES:
		return strings__add(facts->strings, "probes on libjvm's symbols");
	case REC__SOURCE__KIND__COUNTERS:
		return strings__add(facts->strings, "the JVM's counters");
	case REC__SOURCE__KIND__THREAD_ACTIVITY:
		return strings__add(facts->strings, "inferred from the GC threads' activity");
	default:
		return NULL;
	}
}

static bool is_within(const char *cgroup, const char *ancestor)
{
	size_t length = strcmp(ancestor, "/") ? strlen(ancestor) : 0;

	return cgroup && !strncmp(cgroup, ancestor, length) &&
	       (!cgroup[length] || cgroup[length] == '/');
}

void describe__evidence(struct report_jvm *report, const struct facts *facts,
			const struct jvm_facts *jvm, const uint64_t *task_ns)
{
	struct trace_evidence *evidence = report->trace;
	const struct cpu_group *quota = limits__exhausted(&jvm->limits);
	AUTO_FREE char *owner = report->cgroup ? cgroup__owner(report->cgroup) : NULL;

	report->owner = strings__add(facts->strings, owner);
	report->source = evidence->has_phases ? name_source(facts, jvm) : NULL;
	report->span_ns = jvm->end_ns - jvm->start_ns;
	report->jdk_major = jvm->jdk_major;
	report->flags = arr_copy(jvm->flags);
	evidence->limits = jvm->limits;
	evidence->limits.cpus = arr_copy(jvm->limits.cpus);
	evidence->limits.groups = arr_copy(jvm->limits.groups);
	arr_each (thread, jvm->threads) {
		if (!evidence->pinned_worker && role__is_worker(thread->role) && thread->cpus &&
		    arrlen(thread->cpus) < arrlen(jvm->limits.cpus)) {
			evidence->pinned_worker = thread->name;
			evidence->pinned_cpus = arr_copy(thread->cpus);
		}
	}
	for (ptrdiff_t at = FIRST_TASK; quota && quota->path && at < arrlen(task_ns); at++)
		if (facts->tasks[at].pid != jvm->pid &&
		    is_within(facts__cgroup(facts, &facts->tasks[at]), quota->path))
			evidence->quota_sharers_ns += (double)task_ns[at];
}

struct process_time *describe__processes(const struct facts *facts, const uint64_t *task_ns)
{
	struct process_time *processes = NULL;
	struct {
		uint32_t key;
		struct process_time time;
	} *by_pid = NULL;

	for (ptrdiff_t at = FIRST_TASK; at < arrlen(task_ns); at++) {
		const struct task *task = &facts->tasks[at];

		if (!task_ns[at] || !task->tid)
			continue;
		struct process_time *time = &map_entry(by_pid, task->pid)->time;

		*time = (struct process_time){
			task->pid, known_sum(time->cpu_ns, (int64_t)MIN(task_ns[at], TIME_LIMIT)),
			facts__process_name(facts, task)
		};
	}
	map_each (entry, by_pid)
		arrput(processes, entry->time);
	hmfree(by_pid);
	return processes;
}
