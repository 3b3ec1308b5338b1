/* Sums a JVM's phases by name, and ranks their lengths. */
#pragma once

#include "model/report.h"

/* Starts zeroed. */
struct grouping {
	struct report_group *groups;
	int64_t samples;
	uint64_t random;
};

/* Adds the phase, its steps and any account to its group. Equal names must be one pointer. */
void grouping__add(struct grouping *grouping, const struct report_phase *phase);
/* Gives the JVM the groups and its `pauses`. */
void grouping__finish(struct grouping *grouping, struct report_jvm *jvm);

/* The count, total and percentiles, by nearest rank, of some finished groups together. */
struct durations groups__durations(const struct report_group *const *groups, size_t count);
