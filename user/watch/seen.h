/* Successive analyses of the window overlap. This remembers a JVM's phases, to count each once. */
#pragma once

#include "model/report.h"

/* Starts zeroed. */
struct seen {
	struct sighting *sightings; /* in order of their ends */
	int64_t floor_ns; /* phases that ended before this are forgotten, and count as seen */
};

bool seen__has(const struct seen *seen, const struct report_phase *phase);
/* Remembers an stb_ds array of phases. It may forget those that ended before `keep_from_ns`. */
void seen__add(struct seen *seen, const struct report_phase *phases, int64_t keep_from_ns);
void seen__release(struct seen *seen);
