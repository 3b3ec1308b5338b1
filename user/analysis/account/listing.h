/* Lists one JVM's finished phases. Only the longest keep all their detail. */
#pragma once

#include "analysis/load/facts.h"

struct ranking {
	struct report_phase *phases; /* longest first */
	int64_t lane_spans;
};

/* The caller sets the first four and zeroes the rest. */
struct listing {
	const struct report_options *options;
	const struct jvm_facts *jvm;
	struct report_jvm *report;
	struct spool_store *store;
	struct spool *phases;
	/* Concurrent phases are ranked apart, or they would crowd out all pauses. */
	struct ranking concurrent, others;
};

/* Whether the phase could still be one of those that keep their lanes. */
bool listing__wants_lanes(struct listing *listing, const struct report_phase *phase);
/* Takes the phase over. */
void listing__add(struct listing *listing, struct report_phase *phase);
/* All that was added since the last call, as a closed list for the caller to free; or NULL. */
struct spool *listing__take_phases(struct listing *listing);
