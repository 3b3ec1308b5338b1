/* Which of the JVM's own causes a collection, a stall or a part of a cycle is due to. */
#pragma once

#include "analysis/heap/gauge.h"

/* What earlier phases leave for the judgement of later ones. */
struct precedents {
	enum cause failure;
	double failure_end_ns;
	double humongous_share; /* of the last few cycles' triggers */
	double humongous_bytes;
	double unnamed_full_end_ns;
	bool locker_gave_up;
	double humongous_end_ns; /* of the last pause that such an allocation asked for */
};

void precedents__init(struct precedents *precedents);

/* Where a log names no trigger, the sizes or the timing may: it sets `asked_by`. */
void reason__infer_trigger(struct precedents *precedents, struct collection *collection);
/* The gauge and the rates have seen the collection already. */
enum cause reason__of(struct precedents *precedents, const struct collection *collection,
		      const struct gauge *gauge, const struct rates *rates);
/* Whether a collector that should have kept ahead of the application did not. */
bool reason__is_failure(const struct collection *collection, enum collector collector);
