/* Decides what is worth a recording: which phases, merged into which incidents, and how often. */
#pragma once

#include "model/report.h"

/* A recording holds this much before its first trigger and after its last. */
#define INCIDENT_BEFORE_NS (5 * SECOND)
#define INCIDENT_AFTER_NS (3 * SECOND)
#define INCIDENT_LONGEST_NS (60 * SECOND)

/* Triggers that came close together. Zeroed, it is none. */
struct incident {
	int64_t triggers;
	int64_t start_ns, end_ns; /* of all of them */
	int64_t opened_ns;	  /* the end of the first */
	/* The worst of them. */
	int64_t pid, phase_start_ns, cost_ns;
	enum phase_kind kind;
};

/* Merges into the incident every phase of the report that passes `over_ns`. Returns their number.
 */
int64_t incident__add(struct incident *incident, const struct report *report, int64_t over_ns);
/* The time at which it is over, unless another trigger comes. */
int64_t incident__due_ns(const struct incident *incident);
/* A stop of the application outranks any concurrent phase. */
bool incident__is_worse(const struct incident *incident, const struct incident *than);

/* Lets three recordings through at once, and then one a minute. Starts zeroed. */
struct ration {
	int64_t paid_until_ns;
};

bool ration__take(struct ration *ration, int64_t now_ns);
