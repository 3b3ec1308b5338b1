/* A traced JVM's safepoints, as logged or as BPF saw them, until they are cut around its pauses. */
#pragma once

#include "analysis/phases/queue.h"

struct queued_phase {
	struct placed_phase placed;
	bool taken;  /* a pause stays in the queue a while longer, for its safepoint to find */
	bool passed; /* no further safepoint can hold it */
};

/* The caller sets the first three and zeroes the rest. In the end it frees the two arrays. */
struct safepoints {
	const struct facts *facts;
	const struct jvm_facts *jvm;
	struct phase_names *names;
	struct stamped_safepoint *logged; /* in order of time, as are the states */
	struct safepoint_state *states;
	int64_t logged_until_ns, seen_until_ns;
};

void safepoints__add_logged(struct safepoints *safepoints, const struct gclog_phase *logged,
			    struct interval start, int64_t order);
void safepoints__add_state(struct safepoints *safepoints, const Rec__SafepointState *fact);
/*
 * Appends to `*pieces` those of the safepoints that are needed, and narrows the pauses in `queued`.
 * Returns the start of one that is needed but cannot be cut yet, or NEVER.
 */
int64_t safepoints__cut(struct safepoints *safepoints, struct queued_phase *queued,
			struct progress progress, struct placed_phase **pieces);
