/* Puts a JVM's phases on one time axis, whatever stamps its log has. */
#pragma once

#include "model/report.h"

enum axis_clock {
	AXIS_END_TO_END, /* there are no stamps: each phase starts as the one before it ends */
	AXIS_MONOTONIC,
	AXIS_UPTIME,
	AXIS_EPOCH,
};

struct axis {
	enum axis_clock clock;
	int64_t next_ns; /* where a phase with no stamp starts */
};

/* Takes the clock that most phases have. */
struct axis axis__of(const struct report_jvm *jvm);
/* The place of the JVM's next phase, which is never negative. Each pass needs its own copy. */
struct interval axis__place(struct axis *axis, const struct report_phase *phase);
