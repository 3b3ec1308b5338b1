/* A JVM's CPUs, quotas and memory limits, gathered from the samples taken of them. */
#include "analysis/trace.h"

#define MOST_LEVELS 64

void limits__init(struct limits *limits)
{
	*limits = (struct limits){
		.cgroup_version = UNKNOWN,
		.nice = UNKNOWN,
		.sampled_ns = UNKNOWN,
		.memory_high = UNKNOWN,
		.memory_max = UNKNOWN,
		.swapped_bytes = UNKNOWN,
		.resident_bytes = UNKNOWN,
	};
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
		arrdel(limits->groups, i);
		break;
	}
	if (arrlen(limits->groups) == MOST_LEVELS)
		arrsetlen(limits->groups, MOST_LEVELS - 1);
	arrput(limits->groups, group);
	memmove(&limits->groups[level + 1], &limits->groups[level],
		(arrlenu(limits->groups) - 1 - level) * sizeof(group));
	limits->groups[level] = group;
	return ran_out;
}

static void add_groups(struct limits *limits, const Rec__Limits *fact, struct strings *strings)
{
	size_t levels = MIN(fact->n_cpu_groups, MOST_LEVELS - 1);
	bool ran_out = false;

	for (size_t i = 0; i < levels; i++)
		ran_out |= add_group(limits, fact->cpu_groups[i], i, strings);
	for (size_t i = arrlenu(limits->groups); levels && i-- > levels;)
		if (limits->groups[i].throttled_periods ==
		    limits->groups[i].first_throttled_periods)
			arrdel(limits->groups, i);
	if (ran_out)
		arrput(limits->throttling,
		       ((struct interval){ limits->sampled_ns, sane_time(fact->time_ns) }));
}

void limits__add(struct limits *limits, const Rec__Limits *fact, struct strings *strings)
{
	add_groups(limits, fact, strings);
	limits->sampled_ns = sane_time(fact->time_ns);
	if (fact->n_cpus)
		arrfree(limits->cpus);
	for (size_t i = 0; i < MIN(fact->n_cpus, CPU_LIMIT); i++)
		arrput(limits->cpus, fact->cpus[i] % CPU_LIMIT);
	limits->cgroup_version = MAX(limits->cgroup_version, FIELD(fact, cgroup_version));
	limits->nice = fact->has_nice ? fact->nice : limits->nice;
	if (fact->memory_cgroup) {
		limits->memory_cgroup = strings__add(strings, fact->memory_cgroup);
		limits->memory_high = FIELD(fact, memory_high);
		limits->memory_max = FIELD(fact, memory_max);
	}
	limits->swapped_bytes = MAX(limits->swapped_bytes, FIELD(fact, swapped_bytes));
	limits->resident_bytes = MAX(limits->resident_bytes, FIELD(fact, resident_bytes));
}

int64_t cpu_group__millicpus(const struct cpu_group *group)
{
	return (int64_t)MIN(1000.0 * (double)group->quota_us / (double)group->period_us, 1e9);
}

const struct cpu_group *limits__tightest(const struct limits *limits, bool ran_out)
{
	const struct cpu_group *best = NULL;
	double best_score = 0;

	arr_each (group, limits->groups) {
		if (group->quota_us == UNKNOWN)
			continue;
		double score = ran_out ? (double)(group->throttled_periods -
						  group->first_throttled_periods)
				       : 1.0 / (double)(cpu_group__millicpus(group) + 1);
		if (score > best_score) {
			best = group;
			best_score = score;
		}
	}
	return best;
}
