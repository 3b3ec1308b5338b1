#include "render/axis.h"

static int64_t stamp(const struct report_phase *phase, enum axis_clock clock)
{
	const int64_t stamps[] = { UNKNOWN, phase->start_ns, phase->uptime_ns, phase->epoch_ns };

	return stamps[clock];
}

struct axis axis__of(const struct report_jvm *jvm)
{
	int64_t counts[AXIS_EPOCH + 1] = { 0 }, first_ns[AXIS_EPOCH + 1] = { 0 };
	int64_t unread = spool__count(jvm->phases);

	if (jvm->trace)
		return (struct axis){ AXIS_MONOTONIC, 0 };
	phases_each (phase, jvm) {
		for (enum axis_clock clock = AXIS_UPTIME; clock <= AXIS_EPOCH; clock++)
			if (stamp(phase, clock) != UNKNOWN && counts[clock]++ == 0)
				first_ns[clock] = stamp(phase, clock);
		if (llabs(counts[AXIS_UPTIME] - counts[AXIS_EPOCH]) > --unread)
			break; /* the other clock can no longer catch up */
	}
	enum axis_clock best = counts[AXIS_EPOCH] > counts[AXIS_UPTIME] ? AXIS_EPOCH : AXIS_UPTIME;

	return (struct axis){ counts[best] ? best : AXIS_END_TO_END, first_ns[best] };
}

struct interval axis__place(struct axis *axis, const struct report_phase *phase)
{
	int64_t stamp_ns = stamp(phase, axis->clock), length_ns = MAX(phase->wall_ns, 0);
	int64_t start_ns = MAX(stamp_ns == UNKNOWN ? axis->next_ns : stamp_ns, 0);

	/* A log may claim any time, and the end has to fit too. */
	start_ns = MIN(start_ns, INT64_MAX - length_ns);
	axis->next_ns = start_ns + length_ns;
	return (struct interval){ start_ns, axis->next_ns };
}
