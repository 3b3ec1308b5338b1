/*
 * Whether two sets of durations differ by more than chance. Pause times are skewed and often
 * rounded, so both tests use ranks alone. Samples are ascending, and results are two-sided
 * p-values.
 */
#pragma once

#include <stddef.h>

struct samples {
	const float *values;
	size_t count;
};

struct test_result {
	double p;
	int direction; /* 1 where the second set is the longer, -1 the shorter, or 0 */
};

/* Mann-Whitney, for a shift of the whole distribution. Exact for small sets, ties included. */
struct test_result significance__of_shift(struct samples first, struct samples second);

/* Fisher's exact test of how the longest `share` of all the samples divides between the sets. */
struct test_result significance__of_tail(struct samples first, struct samples second, double share);
