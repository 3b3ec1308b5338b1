/* A JVM's CPUs, quotas and memory limits, gathered from the samples taken of them. */
#include "analysis/load/parts.h"

#define MOST_LEVELS 64

void replace_cpus(uint32_t **cpus, const uint32_t *listed, size_t count)
{
	if (count)
		arr_truncate(*cpus, 0);
	for (size_t i = 0; i < MIN(count, CPU_LIMIT); i++)
		arrput(*cpus, listed[i] % CPU_LIMIT);
}

static void drop_group(struct limits *limits, size_t level, struct strings *strings)
{
	strings__drop(strings, limits->groups[level].path);
	arrdel(limits->groups, level);
}

/* A level that has run out keeps that quota, even if it is raised or left before the trace ends. */
static bool add_group(struct limits *limits, const Rec__CpuGroup *fact, size_t level,
		      struct strings *strings)
{
	struct cpu_group group = {
		.path = strings__add(strings, fact->path),
		.quota_us = fact->quota_us > 0 && fact->period_us > 0 ? fact->quota_us : UNKNOWN,
		.period_us = FIELD(fact, period_us),
		.weight = FIELD(fact, weight),
		.first_throttled_periods = sane_time(fact->throttled_periods),
		.throttled_periods = sane_time(fact->throttled_periods),
	};
	bool ran_out = false;

	for (size_t i = level; i < arrlenu(limits->groups); i++) {
		const struct cpu_group known = limits->groups[i];

		if (known.path != group.path)
			continue;
		ran_out = group.throttled_periods > known.throttled_periods;
		group.first_throttled_periods = known.first_throttled_periods;
		if (group.quota_us == UNKNOWN &&
		    group.throttled_periods > group.first_throttled_periods) {
			group.quota_us = known.quota_us;
			group.period_us = known.period_us;
		}
		drop_group(limits, i, strings);
		break;
	}
	if (arrlen(limits->groups) == MOST_LEVELS)
		drop_group(limits, MOST_LEVELS - 1, strings);
	arrins(limits->groups, level, group);
	return ran_out;
}

static void add_memory_errors(struct memory_errors *errors, const Rec__Limits *fact)
{
	int64_t count = MAX(sane_time(fact->out_of_memory_errors), errors->count);

	if (!fact->has_out_of_memory_errors)
		return;
	if (!errors->is_read)
		errors->earlier = count;
	else if (count > errors->count)
		errors->latest_ns = sane_time(fact->time_ns);
	errors->is_read = true;
	errors->count = count;
	errors->old_used = FIELD(fact, old_used);
	errors->old_capacity = FIELD(fact, old_capacity);
}

void limits__add(struct facts *facts, const Rec__Limits *fact)
{
	struct jvm_facts *jvm = facts__find_jvm(facts, fact->pid, fact->time_ns);
	struct strings *strings = facts->strings;

	if (!jvm)
		return;
	struct limits *limits = &jvm->limits;
	size_t levels = MIN(fact->n_cpu_groups, MOST_LEVELS - 1);
	bool ran_out = false;

	for (size_t i = 0; i < levels; i++)
		ran_out |= add_group(limits, fact->cpu_groups[i], i, strings);
	/* Any further levels are of a cgroup that the JVM has left. */
	for (size_t i = arrlenu(limits->groups); levels && i > levels; i--)
		if (limits->groups[i - 1].throttled_periods ==
		    limits->groups[i - 1].first_throttled_periods)
			drop_group(limits, i - 1, strings);
	if (ran_out)
		arrput(jvm->throttling,
		       ((struct interval){ jvm->limits_ns, sane_time(fact->time_ns) }));
	add_memory_errors(&jvm->errors, fact);
	jvm->limits_ns = sane_time(fact->time_ns);
	replace_cpus(&limits->cpus, fact->cpus, fact->n_cpus);
	limits->cgroup_version = MAX(limits->cgroup_version, FIELD(fact, cgroup_version));
	if (fact->memory_cgroup) {
		strings__replace(strings, &limits->memory_cgroup, fact->memory_cgroup);
		limits->memory_high = FIELD(fact, memory_high);
		limits->memory_max = FIELD(fact, memory_max);
	}
	limits->swapped_bytes = MAX(limits->swapped_bytes, FIELD(fact, swapped_bytes));
	limits->resident_bytes = MAX(limits->resident_bytes, FIELD(fact, resident_bytes));
}

void limits__add_freeze(struct facts *facts, const Rec__Freeze *fact)
{
	struct interval freeze = { sane_time(fact->start_ns), sane_time(fact->end_ns) };
	struct jvm_facts *jvm = facts__find_jvm(facts, fact->pid, freeze.end_ns);

	if (!jvm || freeze.end_ns <= freeze.start_ns)
		return;
	if (arrlen(jvm->freezes) && freeze.start_ns <= arrlast(jvm->freezes).end_ns)
		arrlast(jvm->freezes).end_ns = MAX(arrlast(jvm->freezes).end_ns, freeze.end_ns);
	else
		arrput(jvm->freezes, freeze);
}
