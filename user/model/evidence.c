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

void heap_history__add(struct heap_history *heap, int64_t capacity, int64_t uncommitted)
{
	int64_t turning = heap->turning_capacity;

	if (uncommitted > 0) {
		heap->uncommitted_bytes = known_sum(heap->uncommitted_bytes, uncommitted);
		heap->shrinks += !heap->shrunk;
		heap->shrunk = true;
	}
	if (capacity <= 0)
		return;
	heap->drops += capacity < heap->capacity / 10 * 9;
	heap->capacity = capacity;
	heap->phases_since_regrowth++;
	if (heap->shrunk && capacity - capacity / 5 > turning) {
		heap->regrowths++;
		heap->shrunk = false;
	}
	if (!heap->shrunk && capacity < turning - turning / 5) {
		heap->shrinks++;
		heap->shrunk = true;
	}
	if (heap->shrunk ? capacity < turning : capacity > turning) {
		heap->turning_capacity = capacity;
		if (!heap->shrunk && heap->regrowths)
			heap->phases_since_regrowth = 0;
	}
	if (heap->shrunk && (!heap->lowest_capacity || capacity < heap->lowest_capacity))
		heap->lowest_capacity = capacity;
	heap->highest_capacity = MAX(heap->highest_capacity, capacity);
}
