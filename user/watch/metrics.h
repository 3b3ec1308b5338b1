/* Counters summed from a feed's reports, in Prometheus's text format. */
#pragma once

#include <stdio.h>

#include "live/live.h"

/* Further JVMs share the series of one called "(others)". */
#define METRICS_MAX_JVMS 100
/* The series of a JVM that is gone stay this long, for a last scrape. */
#define METRICS_LINGER_NS (120 * SECOND)

/* What `watch` says of itself: totals since it began, or UNKNOWN. */
struct own_metrics {
	int64_t jvms, events, lost_events, dropped_chunks, cpu_ns, resident_bytes;
	int64_t triggers, recordings, failed_recordings;
};

/* Starts zeroed. */
struct metrics {
	struct series *jvms;
};

void metrics__release(struct metrics *metrics);
void metrics__add(struct metrics *metrics, const struct report *report);
void metrics__write(const struct metrics *metrics, const struct own_metrics *own, FILE *out);
