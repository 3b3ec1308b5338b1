/*
 * How much of the heap is live, and whether that fills it. A full collection measures it, and so
 * does a marking that reports its result. Otherwise it is bounded by the least that the heap held
 * over a whole cycle.
 */
#pragma once

#include "analysis/heap/rates.h"
#include "model/heap.h"

#define GAUGE_CYCLES 12

struct fill {
	double used, capacity;
	bool of_old;
};

struct sample {
	double bytes, time_ns;
};

struct gauge {
	enum collector collector;
	double limit;	       /* as a flag or the log gives it */
	double largest;	       /* that the heap has been */
	double live, room;     /* and the most that it can come to */
	bool measured;	       /* `live` is no mere bound */
	int64_t age, live_age; /* collections in all, and since `live` was last taken */

	bool full;
	struct fill fullest; /* the latest that was full */
	double live_when_full;
	double committed_then;	  /* the heap's capacity, or the old generation's */
	struct fill latest;	  /* after the latest collection */
	double latest_capacity;	  /* of the whole heap */
	bool follows_forced_full; /* the latest collection was a full one for lack of room */

	/* The collection that left least since the last remark, or the last such cycle. */
	struct fill floor;
	double floor_bytes;
	int floor_collections;
	bool marked;
	/* ZGC and Shenandoah: the floors of the last cycles that took in the old generation. */
	bool reports_marked;
	double afters[GAUGE_CYCLES];
	int64_t cycles, full_cycles; /* the second: in a row, whose floors were all high */

	/* The live set's latest rise. */
	struct sample low, high;
	int rises;
};

/* What a collection changed. */
enum gauge_news {
	GAUGE_NO_NEWS,
	GAUGE_FULL,
	GAUGE_ROOMY,	/* live data takes less than half */
	GAUGE_OUTGROWN, /* it seemed full, but then it grew */
	GAUGE_REFUTED,	/* a few cycles freed nothing, but the next did */
};

void gauge__init(struct gauge *gauge);
enum gauge_news gauge__add(struct gauge *gauge, const struct collection *collection,
			   const struct rates *rates);

static inline double gauge__limit(const struct gauge *gauge)
{
	return known_or(gauge->limit, gauge->largest);
}

/* How much longer the cycle that has just ended could have taken. */
double gauge__margin_ns(const struct gauge *gauge, const struct rates *rates);
void gauge__report(const struct gauge *gauge, struct own_evidence *own);
