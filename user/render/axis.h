/* Puts a JVM's phases on one time axis, whatever stamps its log has. */
#pragma once

#include "model/report.h"

enum axis_clock {
	AXIS_MONOTONIC,
	AXIS_UPTIME,
	AXIS_EPOCH,
	AXIS_END_TO_END, /* there are no stamps: each phase starts as the one before it ends */
};

struct axis {
	enum axis_clock clock;
	int64_t *starts_ns; /* an stb_ds array, one for each phase; none is negative */
};

/* Takes the clock that most phases have. A phase without it follows the one before. */
struct axis axis__of(const struct report_jvm *jvm);

static inline int64_t axis__length(const struct report_phase *phase)
{
	return MAX(phase->wall_ns, 0);
}
