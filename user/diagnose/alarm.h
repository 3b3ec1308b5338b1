/* Which phases of a running capture are worth a recording, and which of them is the worst. */
#pragma once

#include "model/report.h"

/* A phase that raised the alarm. It holds no pointers, since it outlives its report. */
struct trigger {
	int64_t pid, gc_id;
	char name[128];
	enum phase_kind kind;
	enum cause cause;
	int64_t start_ns, epoch_ns, wall_ns;
	struct badness badness;
};

struct trigger trigger__of(const struct report_jvm *jvm, const struct report_phase *phase);

/* Triggers that came close together. Zeroed, it is none, and any other is worse. */
struct incident {
	int64_t triggers;
	int64_t start_ns, end_ns; /* of all of them */
	int64_t opened_ns;	  /* the end of the first */
	struct trigger worst;
};

/* The caller sets `over_ns` and zeroes the rest. */
struct alarm {
	int64_t over_ns;
	struct cycle *cycles; /* the latest of each JVM, which may span many reports */
};

/*
 * Adds to the incident each phase that held the application for `over_ns`, and each concurrent
 * cycle that starvation has cost as much. Returns their number.
 */
int64_t alarm__check(struct alarm *alarm, const struct report *report, struct incident *incident);
void alarm__release(struct alarm *alarm);
