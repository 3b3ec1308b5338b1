/* Counters summed from a feed's reports, and its latest judgements, in Prometheus's text format. */
#pragma once

#include <stdio.h>

#include "live/live.h"

/* Further JVMs share the series of one called "(others)". */
#define METRICS_MAX_JVMS 100
/* The series of a JVM that is gone stay this long, for a last scrape. */
#define METRICS_LINGER_NS (120 * SECOND)

/* What `watch` says of itself. Its name tells its type, and whether the value is nanoseconds. */
struct own_metric {
	const char *name, *help;
	int64_t value; /* or UNKNOWN, to leave it out */
};

/* Starts zeroed. */
struct metrics {
	struct series *jvms;
};

void metrics__release(struct metrics *metrics);
/* `judged` has an element for each of the report's JVMs. */
void metrics__add(struct metrics *metrics, const struct report *report,
		  const struct judged *judged);
void metrics__write(const struct metrics *metrics, const struct own_metric *own, size_t count,
		    FILE *out);
