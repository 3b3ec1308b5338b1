/* What can hurt a JVM. cause_table.h and own_cause_table.h have the rows. */
#pragma once

#include "base/base.h"

enum cause {
#define CAUSE(constant, ...) CAUSE_##constant,
#include "model/cause_table.h"
	/* A part of a concurrent phase's wall time, but never a verdict. */
	PART_NESTED_PAUSE,
#include "model/own_cause_table.h"
#undef CAUSE
	CAUSE_COUNT,
};

/* A phase's wall time is divided into work, the losses from FIRST_CAUSE on, and nested pauses. */
#define FIRST_CAUSE (CAUSE_NONE + 1)
#define LOSSES_END PART_NESTED_PAUSE
#define PART_COUNT (PART_NESTED_PAUSE + 1)
#define FIRST_OWN_CAUSE PART_COUNT

enum family {
	FAMILY_NONE,
	FAMILY_CPU,
	FAMILY_KERNEL,
	FAMILY_JVM,
	FAMILY_COUNT,
};

/* NULL for none. */
extern const char *const family_names[FAMILY_COUNT];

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
	const char *name; /* in JSON and metrics */
	enum family family;
	const char *title; /* as a part of a phase's time */
	const char *label; /* in a list of causes */
	struct colour colour;
	const char *summary, *lost_time; /* "SUMMARY: 3 ms of 9 ms paused was LOST_TIME." */
	const char *denial;	 /* "It is not the GC: DENIAL for 3 s."; NULL if it denies no CPU */
	const char *late_thread; /* "It was the last to arrive: it LATE_THREAD." */
	const char *culprit_heading; /* NULL where the evidence says all there is */
	unsigned needs;		     /* enum measure */
	bool usual_when_brief;	     /* a healthy JVM loses a little to it in many phases */
	bool routine; /* every JVM does some of this work, and no cure removes it all */
	bool held_in_kernel;
	bool only_in_safepoints;
};

extern const struct cause_row causes[CAUSE_COUNT];

/* As a part of wall time, `none` is called `work`. */
static inline const char *part__name(enum cause part)
{
	return part == CAUSE_NONE ? "work" : causes[part].name;
}
