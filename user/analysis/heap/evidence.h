/* Gathers what the explanations of the JVM's own causes quote. */
#pragma once

#include "analysis/heap/collection.h"
#include "analysis/phases/convert.h"

/* The gaps between requests for a collection. */
struct requests {
	double last_ns, last_end_ns, gap_ns, period_ns;
	int64_t gaps, regular_gaps;
};

struct gathered {
	struct own_evidence own;
	struct out_of_memory out_of_memory;
	struct requests requests;
};

void gathered__init(struct gathered *gathered);
/* From any collection, also one before a trace. */
void gathered__learn(struct gathered *gathered, const struct collection *collection,
		     enum collector collector);
/* The phase has its reason. */
void gathered__count(struct gathered *gathered, const struct collection *collection,
		     const struct report_phase *phase, enum collector collector,
		     struct phase_names *names);
void gathered__warn(struct gathered *gathered, const struct gclog_warning *warning,
		    struct phase_names *names);
