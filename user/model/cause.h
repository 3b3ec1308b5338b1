/* Where a phase's time can go. cause_table.h has the rows. */
#pragma once

#include "base/base.h"

enum cause {
#define CAUSE(constant, ...) CAUSE_##constant,
#include "model/cause_table.h"
#undef CAUSE
	CAUSE_COUNT,
	/* A part of a concurrent phase's wall time, but never a verdict. */
	PART_NESTED_PAUSE = CAUSE_COUNT,
	PART_COUNT,
};

#define FIRST_CAUSE (CAUSE_NONE + 1)

/* What a trace may be unable to measure, as bits. */
enum measure {
	MEASURE_EVENTS = 1 << 0, /* who ran, and why threads blocked */
	MEASURE_QUOTA = 1 << 1,
	MEASURE_CPUS = 1 << 2,
	MEASURE_STEAL = 1 << 3,
	MEASURE_RECLAIM = 1 << 4,
};

struct colour {
	uint32_t rgb;
	short xterm; /* the nearest of a terminal's 256 */
};

struct cause_row {
	const char *name;  /* in JSON and metrics */
	const char *title; /* as a part of a phase's time */
	const char *label; /* in a list of causes */
	struct colour colour;
	const char *summary, *lost_time; /* "SUMMARY: 3 ms of 9 ms paused was LOST_TIME." */
	const char *late_thread;	 /* "It was the last to arrive: it LATE_THREAD." */
	const char *culprit_heading;	 /* NULL where the evidence says all there is */
	/* The share of stopped time, or of concurrent time, that makes it a finding. */
	int stopped_percent, concurrent_percent;
	unsigned needs;	       /* enum measure */
	bool usual_when_brief; /* a healthy JVM loses a little to it in many phases */
	bool held_in_kernel;
	bool only_in_safepoints;
};

extern const struct cause_row causes[PART_COUNT];

/* As a part of wall time, `none` is called `work`. */
static inline const char *part__name(enum cause part)
{
	return part == CAUSE_NONE ? "work" : causes[part].name;
}
