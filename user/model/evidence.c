#include "model/evidence.h"

/* So that sums and products of a damaged recording's flags fit. */
#define FLAG_LIMIT (1LL << 60)

int64_t flags__value(const struct flag *flags, const char *name)
{
	arr_each (flag, flags) {
		if (strcmp(flag->name, name) != 0)
			continue;
		int64_t value =
			strcmp(flag->value, "true") == 0 ? 1 : strtoll(flag->value, NULL, 10);

		return MIN(MAX(value, -FLAG_LIMIT), FLAG_LIMIT);
	}
	return UNKNOWN;
}

int64_t cpu_group__millicpus(const struct cpu_group *group)
{
	return (int64_t)MIN(1000.0 * (double)group->quota_us / (double)group->period_us, 1e9);
}

const struct cpu_group *limits__tightest(const struct limits *limits)
{
	const struct cpu_group *tightest = NULL;

	arr_each (group, limits->groups)
		if (group->quota_us != UNKNOWN &&
		    (!tightest || cpu_group__millicpus(group) < cpu_group__millicpus(tightest)))
			tightest = group;
	return tightest;
}

const struct cpu_group *limits__exhausted(const struct limits *limits)
{
	const struct cpu_group *exhausted = NULL;
	int64_t most = 0;

	arr_each (group, limits->groups) {
		int64_t periods = group->throttled_periods - group->first_throttled_periods;

		if (group->quota_us != UNKNOWN && periods > most) {
			exhausted = group;
			most = periods;
		}
	}
	return exhausted;
}
