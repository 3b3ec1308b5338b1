/*
 * Whether two sets of durations differ by more than chance. Pause times are skewed and often
 * rounded, so both tests use ranks alone. A set is an ascending stb_ds array, and p is two-sided.
 */
#pragma once

struct test_result {
	double p;
	int direction; /* 1 where the second set is the longer, -1 the shorter, or 0 */
};

/* Mann-Whitney, for a shift of the whole distribution. Exact for small sets, ties included. */
struct test_result significance__of_shift(const float *first, const float *second);

/* Fisher's exact test of how the longest `share` of all the samples divides between the sets. */
struct test_result significance__of_tail(const float *first, const float *second, double share);
