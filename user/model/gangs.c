#include "model/gangs.h"

static int largest_first(const void *a, const void *b)
{
	const struct gang *x = a, *y = b;

	return x->share != y->share ? COMPARE(y->share, x->share) : COMPARE(x->first, y->first);
}

struct gang *gangs__rank(const struct report_jvm *jvm, const struct culprit_share *shares)
{
	struct gang *gangs = NULL, *ranked = NULL;

	arr_each (share, shares) {
		const struct culprit *culprit = &jvm->culprits[share->culprit];
		struct gang blank = { { culprit->name, culprit->cgroup }, culprit, 0, 0 };

		if (hmgeti(gangs, blank.key) < 0)
			hmputs(gangs, blank);
		struct gang *gang = hmgetp(gangs, blank.key);
		gang->share += share->share;
		gang->count++;
	}
	for (ptrdiff_t i = 0; i < hmlen(gangs); i++)
		arrput(ranked, gangs[i]);
	hmfree(gangs);
	arr_sort(ranked, largest_first);
	return ranked;
}
