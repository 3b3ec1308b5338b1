/* From a toll to its severity and its causes. No other code decides either. */
#pragma once

#include "model/report.h"

struct ranked {
	int suspect;
	struct harm harm; /* that counts against it: not the routine of a healthy JVM */
	enum victim victim;
	bool starved; /* it slowed concurrent phases for long enough to count */
};

struct ranking {
	enum severity severity;
	/* The verdict, and then those to list beside it. A healthy JVM has none. */
	struct ranked suspects[SUSPECT_COUNT];
	int count;
};

/* Shares are of `least_span_ns` at least. With an UNKNOWN span, only single events can be judged.
 */
struct ranking rank(const struct toll *toll, int64_t least_span_ns);
