/*
 * A safepoint's end is stamped by the VM thread after it has released the application. The threads
 * that it wakes often preempt it, and the stamp is then late by as long as they run.
 */
#include "analysis/account/window.h"

/* From the release to the stamp, the VM thread needs a CPU for less than this. */
#define LAST_WORK_NS (MSEC / 2)
/* Threads in native code wake in a safepoint too, but soon block. Released ones run on. */
#define LEAST_RUNNING_NS (MSEC / 2)

DEFINE_ORDER(latest_first, struct report_span, COMPARE(b->start_ns, a->start_ns))

/* From when on the VM thread did next to nothing but wait for a CPU. */
static int64_t tail_start(const struct window *window, struct interval stop)
{
	AUTO_ARRAY struct report_span *spans = NULL;
	int64_t from_ns = stop.end_ns, left_ns = LAST_WORK_NS;

	arr_each (span, window->spans)
		if (window__thread(window, span)->role == ROLE_VM && span->start_ns < stop.end_ns)
			arrput(spans, *span);
	arr_sort(spans, latest_first);
	arr_each (span, spans) {
		int64_t end_ns = MIN(span->end_ns, stop.end_ns);
		bool waits = span->state == STATE_RUNQUEUE || span->state == STATE_THROTTLED;

		/* A stamp's doubt may put the end a little after the VM thread went to sleep. */
		if (span == spans ? end_ns < from_ns - 2 * MSEC : end_ns < from_ns)
			break;
		if (!waits && end_ns - span->start_ns >= left_ns)
			return MAX(end_ns - left_ns, stop.start_ns - MSEC);
		left_ns -= waits ? 0 : end_ns - span->start_ns;
		from_ns = span->start_ns;
	}
	return MAX(from_ns, stop.start_ns - MSEC);
}

/* By thread. The caller frees it. */
static bool *awake_before(const struct window *window, int64_t time_ns)
{
	bool *awake = xcalloc(arrlenu(window->jvm->threads) + 1, sizeof(*awake));

	arr_each (span, window->spans)
		awake[span->thread] |= span->start_ns < time_ns && span->end_ns >= time_ns;
	return awake;
}

int64_t release__time(const struct window *window)
{
	const struct report_phase *phase = &window->placed.phase;
	struct interval stop = { phase->start_ns, phase->start_ns + phase->wall_ns };
	int64_t from_ns = tail_start(window, stop), first_ns = stop.end_ns, running_ns = 0;

	if (stop.end_ns - from_ns < LAST_WORK_NS + LEAST_RUNNING_NS)
		return stop.end_ns;
	AUTO_FREE bool *was_awake = awake_before(window, from_ns);

	arr_each (span, window->spans) {
		if (window__thread(window, span)->role != ROLE_APP || span->state != STATE_ON_CPU ||
		    span->start_ns < from_ns || was_awake[span->thread])
			continue;
		first_ns = MIN(first_ns, span->start_ns);
		running_ns += overlap(span->start_ns, span->end_ns, from_ns, stop.end_ns);
	}
	return running_ns >= LEAST_RUNNING_NS ? MAX(first_ns, stop.start_ns) : stop.end_ns;
}
