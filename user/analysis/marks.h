/* Phases from the Marks of one JVM that has no usable log. Stamps are on the host's clock. */
#pragma once

#include "gclog/gclog.h"
#include "recording/facts.pb-c.h"

struct marks;

struct marks *marks__new(const struct gclog_sink *sink);
/* In the order of the recording. A phase with only one of its edges there is left out. */
void marks__add(struct marks *marks, const Rec__Mark *mark);

/* What the report must mention. */
struct marks_missed {
	int64_t pauses; /* overwritten in the counters before they were read */
	int64_t marks;	/* that found the kernel's buffer full */
};

/* Delivers pauses from counters, placed by `uptime_zero_ns` unless it is UNKNOWN, and frees. */
struct marks_missed marks__finish(struct marks *marks, int64_t uptime_zero_ns);

/* A phase of known edges, for the sources that have no log. */
struct gclog_phase phase_between(enum phase_kind kind, const char *name, int64_t start_ns,
				 int64_t end_ns);
