/* The judgement of a running capture: what a report of its last seconds would say. */
#pragma once

#include "model/report.h"

#define JUDGED_WINDOW_NS (10 * SECOND)

/* It holds no pointers, since it outlives its report. */
struct judgement {
	enum severity severity;
	enum cause cause;
	enum victim victim;
	struct harm harm;
	int64_t span_ns; /* that it covers */
};

/* One for each JVM. */
struct judge *judge__new(void);
void judge__free(struct judge *judge);

struct judged {
	struct judgement recent; /* of the last JUDGED_WINDOW_NS */
	/* What this report alone adds, for counters. Only the three parts of a harm add up. */
	struct harm harm;
	int64_t harm_ns[CAUSE_COUNT];
};

/* Takes the JVM's part of each of the feed's reports, in turn. */
struct judged judge__add(struct judge *judge, const struct report *report,
			 const struct report_jvm *jvm);
