/* How fast a JVM uses its heap up, and how often it collects. */
#pragma once

#include "analysis/heap/collection.h"

struct flow {
	double amount, ns;
	double blind_ns; /* beside `ns`, in which the amount could not be seen */
};

/* `counted` leaves out the time before a trace. In `recent`, older seconds weigh less. */
struct rate {
	struct flow counted, recent;
};

/* Means in which the last few collections weigh most. */
struct cadence {
	double last_end_ns, gap_ns, wall_ns;
	double usual_ns; /* wall_ns as it was before the latest */
};

struct rates {
	struct rate allocated, promoted;
	struct rate grown;   /* what young collections leave behind, humongous objects included */
	struct rate started; /* collections that stand alone, and cycles */
	struct cadence all, fulls;
	double last_end_ns, last_after; /* of the latest phase with sizes */
	double young_end_ns,
		young_after;	 /* of the latest young pause, until old garbage is freed */
	double allocated_before; /* between the latest phase with sizes and the one before */
	double eden;
	struct {
		int64_t gc_id;
		double start_ns;
	} cycles[GENERATION_OLD + 1];
};

void rates__init(struct rates *rates);
void rates__forget_times(struct rates *rates);
void rates__add(struct rates *rates, const struct collection *collection, enum collector collector,
		bool counted);

/* NAN for a stretch too short to have a rate, or seen too little of. */
double flow__per_ns(const struct flow *flow);
