#include "render/axis.h"

static int64_t stamp(const struct report_phase *phase, enum axis_clock clock)
{
	const int64_t stamps[] = { phase->start_ns, phase->uptime_ns, phase->epoch_ns, UNKNOWN };

	return stamps[clock];
}

struct axis axis__of(const struct report_jvm *jvm)
{
	struct axis axis = { .clock = jvm->traced ? AXIS_MONOTONIC : AXIS_END_TO_END };
	int64_t counts[AXIS_END_TO_END + 1] = { 0 }, next_ns = 0;

	for (enum axis_clock clock = 0; clock < AXIS_END_TO_END; clock++) {
		arr_each (phase, jvm->phases)
			counts[clock] += stamp(phase, clock) != UNKNOWN;
		if (counts[clock] > counts[axis.clock])
			axis.clock = clock;
	}
	arr_each (phase, jvm->phases) {
		next_ns = MAX(stamp(phase, axis.clock), 0);
		if (next_ns)
			break;
	}
	arr_each (phase, jvm->phases) {
		int64_t stamp_ns = stamp(phase, axis.clock);
		int64_t start_ns = stamp_ns == UNKNOWN ? next_ns : MAX(stamp_ns, 0);

		/* A log may claim any time, and the end has to fit too. */
		start_ns = MIN(start_ns, INT64_MAX - axis__length(phase));
		arrput(axis.starts_ns, start_ns);
		next_ns = start_ns + axis__length(phase);
	}
	return axis;
}
