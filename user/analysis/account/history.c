#include "analysis/account/history.h"

#define FIRST_CAPACITY 64

static uint64_t oldest(const struct history *history)
{
	return history->count - MIN(history->count, history->capacity);
}

void history__grow(struct history *history, struct histories *all)
{
	struct history grown = { .capacity = MAX(2 * history->capacity, FIRST_CAPACITY) };

	grown.steps = xrealloc(NULL, grown.capacity * sizeof(*grown.steps));
	for (uint64_t i = oldest(history); i < history->count; i++)
		grown.steps[grown.count++] = *history__at(history, i);
	all->budget_bytes -= (int64_t)((grown.capacity - history->capacity) * sizeof(*grown.steps));
	free(history->steps);
	*history = grown;
}

void history__release(struct history *history, struct histories *all)
{
	all->budget_bytes += (int64_t)(history->capacity * sizeof(*history->steps));
	free(history->steps);
}

struct history_walk history__walk_from(const struct history *history, int64_t time_ns)
{
	uint64_t first = oldest(history), low = history->count, high = low;

	/* Most waits are short, so the search starts from the present. */
	for (uint64_t stride = 1; low > first && history__at(history, low - 1)->since_ns > time_ns;
	     stride *= 2) {
		high = low - 1;
		low -= MIN(stride, low - first);
	}
	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (history__at(history, middle)->since_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return (struct history_walk){ history, low,
				      low > first ? history__at(history, low - 1)->value : 0 };
}

int64_t history_walk__advance(struct history_walk *walk, int64_t time_ns)
{
	for (; walk->next < walk->history->count; walk->next++) {
		const struct step *step = history__at(walk->history, walk->next);

		if (step->since_ns > time_ns)
			return step->since_ns;
		walk->value = step->value;
	}
	return INT64_MAX;
}
