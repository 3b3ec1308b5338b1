/* What the application suffered, and how that is judged. */
#pragma once

#include "model/account.h"

/* In order of concern. Unknown is what would be healthy, had enough of it been measured. */
enum severity {
	SEVERITY_HEALTHY,
	SEVERITY_UNKNOWN,
	SEVERITY_MINOR,
	SEVERITY_SERIOUS,
	SEVERITY_COUNT,
};

/* Whom a cause hurt most: the collector, and the application through it; or the application. */
enum victim {
	VICTIM_NONE,
	VICTIM_GC,
	VICTIM_APPLICATION,
	VICTIM_COUNT,
};

/* The name of an unknown severity is "unknown", and that of no victim is NULL. */
extern const char *const severity_names[SEVERITY_COUNT];
extern const char *const victim_names[VICTIM_COUNT];

/* Wall time as the application saw it. The first three do not overlap. */
struct harm {
	int64_t stopped_ns; /* pauses and safepoints */
	int64_t stalled_ns; /* at least one thread was in an allocation stall, or paced */
	int64_t denied_ns;  /* it wanted CPUs and did not get them; UNKNOWN from a log alone */
	int64_t longest_ns; /* of the stops, stalls and freezes */
};

static inline int64_t harm__in_all_ns(const struct harm *harm)
{
	return MAX(harm->stopped_ns, 0) + MAX(harm->stalled_ns, 0) + MAX(harm->denied_ns, 0);
}

/* Application threads whose names differ only in a number. */
struct pool {
	const char *name; /* "http-nio-8080-exec-*" */
	int64_t threads;
	int64_t ns[STATE_COUNT]; /* of all its threads */
	int64_t denied_ns;	 /* its part of the harm */
};

/* The allocated name of the pool that a thread of this name is in. */
char *pool__name(const char *thread);
