#include "base/intervals.h"

#define MOST_INTERVALS 4096

static ptrdiff_t first_ending_after(const struct intervals *set, int64_t time_ns)
{
	if (!arrlen(set->list) || arrlast(set->list).end_ns <= time_ns)
		return arrlen(set->list);
	return arr_count_leading(known, set->list, known->end_ns <= time_ns);
}

static int64_t merge(struct intervals *set, struct interval stretch)
{
	ptrdiff_t first = first_ending_after(set, stretch.start_ns), end = first;
	int64_t fresh_ns = stretch.end_ns - stretch.start_ns;
	struct interval whole = stretch;

	for (; end < arrlen(set->list) && set->list[end].start_ns < stretch.end_ns; end++) {
		const struct interval *known = &set->list[end];

		fresh_ns -=
			overlap(known->start_ns, known->end_ns, stretch.start_ns, stretch.end_ns);
		whole.start_ns = MIN(whole.start_ns, known->start_ns);
		whole.end_ns = MAX(whole.end_ns, known->end_ns);
	}
	if (end == first)
		arrinsn(set->list, first, 1);
	else if (end > first + 1)
		arrdeln(set->list, first + 1, end - first - 1);
	set->list[first] = whole;
	return fresh_ns;
}

int64_t intervals__add(struct intervals *set, struct interval stretch)
{
	if (stretch.end_ns <= stretch.start_ns)
		return 0;
	if (arrlen(set->list) >= MOST_INTERVALS)
		arr_drop_first(set->list, MOST_INTERVALS / 4);
	if (arrlen(set->list) && arrlast(set->list).end_ns > stretch.start_ns)
		return merge(set, stretch);
	arrput(set->list, stretch);
	return stretch.end_ns - stretch.start_ns;
}

int64_t intervals__overlap(const struct intervals *set, struct interval stretch)
{
	int64_t ns = 0;

	for (ptrdiff_t i = first_ending_after(set, stretch.start_ns);
	     i < arrlen(set->list) && set->list[i].start_ns < stretch.end_ns; i++)
		ns += overlap(set->list[i].start_ns, set->list[i].end_ns, stretch.start_ns,
			      stretch.end_ns);
	return ns;
}

int64_t intervals__next(const struct intervals *set, int64_t time_ns)
{
	ptrdiff_t at = first_ending_after(set, time_ns);

	return at < arrlen(set->list) ? MAX(set->list[at].start_ns, time_ns) : NEVER;
}

void intervals__forget(struct intervals *set, int64_t before_ns)
{
	ptrdiff_t past = first_ending_after(set, before_ns);

	arr_drop_first(set->list, past);
}

void intervals__release(struct intervals *set)
{
	arrfree(set->list);
}
