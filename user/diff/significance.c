#include "diff/significance.h"

#include <math.h>

#include "base/base.h"

#define EXACT_UP_TO 50 /* samples in all */

/* Walks both sets in order, a run of equal values at a time. */
struct merge {
	const float *sets[2];
	size_t taken[2]; /* before this run */
	size_t run[2];
};

static bool next_run(struct merge *merge)
{
	float lowest = INFINITY;

	for (int i = 0; i < 2; i++) {
		merge->taken[i] += merge->run[i];
		merge->run[i] = 0;
		if (merge->taken[i] < arrlenu(merge->sets[i]))
			lowest = MIN(lowest, merge->sets[i][merge->taken[i]]);
	}
	for (int i = 0; i < 2; i++)
		while (merge->taken[i] + merge->run[i] < arrlenu(merge->sets[i]) &&
		       merge->sets[i][merge->taken[i] + merge->run[i]] == lowest)
			merge->run[i]++;
	return merge->run[0] || merge->run[1];
}

/* Of all ways to choose `chosen` of the ranks, the share whose sum is as far from its mean. */
static double exact_p(const int *ranks, int total, int chosen, double distance)
{
	int sums = total * (total + 1) + 1;
	AUTO_FREE double *ways = xcalloc((size_t)(chosen + 1) * sums, sizeof(*ways));
	double all = 0, as_far = 0;

	ways[0] = 1;
	for (int i = 0; i < total; i++)
		for (int taken = MIN(i + 1, chosen); taken > 0; taken--)
			for (int sum = ranks[i]; sum < sums; sum++)
				ways[taken * sums + sum] +=
					ways[(taken - 1) * sums + sum - ranks[i]];
	for (int sum = 0; sum < sums; sum++) {
		all += ways[chosen * sums + sum];
		if (abs(sum - chosen * (total + 1)) >= distance)
			as_far += ways[chosen * sums + sum];
	}
	return as_far / all;
}

/* Ranks are doubled throughout, so that the mean rank of a tie is whole. */
struct test_result significance__of_shift(const float *first, const float *second)
{
	struct merge merge = { .sets = { first, second } };
	double firsts = arrlen(first), seconds = arrlen(second), total = firsts + seconds;
	double sum = 0, ties = 0;
	int ranks[EXACT_UP_TO] = { 0 };

	if (!firsts || !seconds)
		return (struct test_result){ 1, 0 };
	while (next_run(&merge)) {
		size_t below = merge.taken[0] + merge.taken[1], run = merge.run[0] + merge.run[1];
		size_t rank = 2 * below + run + 1;

		sum += (double)rank * (double)merge.run[1];
		ties += (double)run * ((double)run * (double)run - 1);
		for (size_t i = below; i < MIN(below + run, EXACT_UP_TO); i++)
			ranks[i] = (int)rank;
	}
	double excess = sum - seconds * (total + 1);
	double variance = firsts * seconds / 3 * (total + 1 - ties / (total * (total - 1)));
	struct test_result result = { 1, COMPARE(excess, 0) };

	if (excess != 0 && total <= EXACT_UP_TO)
		result.p = exact_p(ranks, (int)total, (int)MIN(firsts, seconds), fabs(excess));
	else if (excess != 0)
		result.p = erfc((fabs(excess) - 1) / sqrt(2 * variance));
	return result;
}

static double log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

struct test_result significance__of_tail(const float *first, const float *second, double share)
{
	struct merge merge = { .sets = { first, second } };
	int64_t firsts = arrlen(first), seconds = arrlen(second), total = firsts + seconds;

	/* Equal values stay on one side of the cut. */
	while (next_run(&merge) && merge.taken[0] + merge.taken[1] < (1 - share) * total)
		continue;
	int64_t seen = seconds - merge.taken[1], tail = seen + firsts - merge.taken[0];
	int64_t fewest = MAX(tail - firsts, 0), most = MIN(tail, seconds);
	int direction = COMPARE((double)seen * total, (double)tail * seconds);
	double p = 0;

	if (!direction)
		return (struct test_result){ 1, 0 };
	for (int64_t count = seen; count >= fewest && count <= most; count += direction) {
		double chance = exp(log_choose(seconds, count) + log_choose(firsts, tail - count) -
				    log_choose(total, tail));
		p += chance;
		if (chance <= p * 1e-12)
			break;
	}
	return (struct test_result){ MIN(2 * p, 1), direction };
}
