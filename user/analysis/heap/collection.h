/*
 * A phase as the ledger reads it. Its figures are doubles, and NAN where they are not known: no
 * log can make them overflow, and every comparison with an unknown is false.
 */
#pragma once

#include <math.h>

#include "gclog/gclog.h"

static inline double real(int64_t value)
{
	return value < 0 ? NAN : (double)value;
}

static inline int64_t whole(double value)
{
	return value >= 0 && value < 0x1p62 ? (int64_t)value : UNKNOWN;
}

static inline double known_or(double value, double other)
{
	return isnan(value) ? other : value;
}

enum collection_sort {
	SORT_YOUNG,
	SORT_MIXED,
	SORT_FULL,
	SORT_DEGENERATED,
	SORT_REMARK,
	SORT_PART, /* any other pause or concurrent phase of a cycle */
	SORT_STALL,
};

struct collection {
	const struct gclog_phase *logged;
	enum collection_sort sort;
	enum cause asked_by; /* CAUSE_NONE for ordinary allocation, or where no trigger is given */
	bool starts_cycle;   /* G1's young pause that does */
	bool by_locker;	     /* it was put off for JNI critical regions */
	bool last_resort;    /* metaspace or the code cache is at its limit */
	double start_ns, end_ns, wall_ns;
	double before, after, capacity;
};

/* The first stamp that a JVM's phases have. Starts zeroed. */
struct ledger_clock {
	int which;
	bool changed; /* with the latest phase, so earlier times mean nothing */
};

void collection__init(struct collection *collection, const struct gclog_phase *logged,
		      struct ledger_clock *clock);

/* One that the application's allocation asks for, or could have: not a part of a cycle. */
static inline bool collection__stands_alone(const struct collection *collection)
{
	return collection->sort <= SORT_DEGENERATED;
}

/* The one phase that stands for a cycle. G1's is the pause that starts it, which any log has. */
static inline bool collection__is_cycle(const struct collection *collection,
					enum collector collector)
{
	return collector == COLLECTOR_G1 ? collection->starts_cycle
					 : collection->logged->ends_cycle;
}
