/* The threads that a phase depends on, and what their runs say about its edges. */
#include "analysis/trace.h"

/* The VM thread looks at its threads at least this often while it waits for a safepoint. */
#define SAFEPOINT_POLL_NS (5 * MSEC / 2)

/* The thread that starts the phase, ends it, and writes its lines to the log. */
static bool coordinates(const struct window *window, const struct thread *thread)
{
	return thread->role == (phase_kind__stops(window->phase.kind) ? ROLE_VM : ROLE_GC_CONTROL);
}

bool crew__has(const struct traced_jvm *jvm, const struct window *window,
	       const struct thread *thread)
{
	enum collector collector = jvm->report->collector;
	bool one_pool = collector == COLLECTOR_ZGC || collector == COLLECTOR_SHENANDOAH;

	/* A major collection's young part is run by the major driver, so both drivers count. */
	if (window->generation && thread->generation && thread->generation != window->generation &&
	    !(thread->role == ROLE_GC_CONTROL && window->generation == GENERATION_YOUNG))
		return false;
	if (coordinates(window, thread))
		return true;
	if (phase_kind__stops(window->phase.kind))
		return thread->role == ROLE_GC_WORKER;
	return thread->role == ROLE_GC_CONCURRENT || (one_pool && thread->role == ROLE_GC_WORKER);
}

bool crew__is_too_large(const struct traced_jvm *jvm, int64_t workers)
{
	return jvm->report->cpus != UNKNOWN && workers > 2 * jvm->report->cpus;
}

/* The starts within the stamps' bounds at which the coordinator runs `offset_ns` later. */
static struct interval *starts_on_cpu(const struct traced_jvm *jvm, const struct window *window,
				      int64_t offset_ns)
{
	int64_t earliest_ns = window->phase.kind == PHASE_PAUSE
				      ? MAX(window->earliest_ns, jvm->taken_until_ns)
				      : window->earliest_ns;
	struct interval *starts = NULL;

	arr_each (span, window->spans) {
		struct interval run = { MAX(span->start_ns - offset_ns, earliest_ns),
					MIN(span->end_ns - offset_ns, window->latest_ns) };

		if (run.start_ns < run.end_ns &&
		    (span->state == STATE_ON_CPU || span->state == STATE_STEAL) &&
		    coordinates(window, &jvm->threads[span->thread]))
			arrput(starts, run);
	}
	return starts;
}

/*
 * A stamp rounded to 1 ms leaves the start in doubt, but the coordinator read the clock at both
 * ends, so it was on a CPU at both. The middle of the starts that allow this is seldom far off.
 * Of two pauses with one stamp, the first takes the first run that fits and the second a later one.
 */
int64_t crew__place(struct traced_jvm *jvm, const struct window *window)
{
	struct interval *begins = starts_on_cpu(jvm, window, 0);
	struct interval *ends = starts_on_cpu(jvm, window, window->phase.wall_ns);
	double weight = 0, moment = 0;

	arr_each (begin, begins) {
		arr_each (end, ends) {
			int64_t from_ns = MAX(begin->start_ns, end->start_ns);
			double length = (double)overlap(begin->start_ns, begin->end_ns,
							end->start_ns, end->end_ns);

			weight += length;
			moment += length * ((double)(from_ns - window->earliest_ns) + length / 2);
		}
		if (weight > 0 && window->shares_stamp) {
			jvm->taken_until_ns = begin->end_ns;
			break;
		}
	}
	arrfree(begins);
	arrfree(ends);
	return window->earliest_ns + (weight > 0 ? (int64_t)(moment / weight)
						 : (window->latest_ns - window->earliest_ns) / 2);
}

/* Compilers and the GC's pause workers never hold up a safepoint. Concurrent workers can. */
static bool can_be_late(const struct thread *thread)
{
	return thread->role != ROLE_VM && thread->role != ROLE_JIT;
}

static int64_t vm_sleep_after(const struct traced_jvm *jvm, const struct window *window,
			      int64_t from_ns, int64_t to_ns)
{
	int64_t asleep_ns = MAX(to_ns - from_ns, 0);

	arr_each (span, window->spans)
		if (jvm->threads[span->thread].role == ROLE_VM)
			asleep_ns -= overlap(span->start_ns, span->end_ns, from_ns, to_ns);
	return asleep_ns;
}

/*
 * A thread that arrives goes to sleep, while one in native code runs on and is not waited for. So
 * the late thread is the last to fall asleep, unless the VM thread kept waiting after that: then
 * it is one that was preempted as it arrived, often by the VM thread that it woke.
 */
int32_t crew__late_thread(const struct traced_jvm *jvm, const struct window *window,
			  int64_t *arrival_ns)
{
	int64_t start_ns = window->phase.start_ns, end_ns = start_ns + window->phase.wall_ns;
	const struct report_span *asleep = NULL, *any = NULL;

	arr_each (span, window->spans) {
		const struct thread *thread = &jvm->threads[span->thread];

		if (!can_be_late(thread) || span->state != STATE_ON_CPU ||
		    span->end_ns <= start_ns || span->start_ns >= end_ns)
			continue;
		if (!any || span->end_ns > any->end_ns)
			any = span;
		if (span->ends_in_sleep && span->end_ns <= end_ns + MSEC / 2 &&
		    (!asleep || span->end_ns > asleep->end_ns))
			asleep = span;
	}
	if (asleep && vm_sleep_after(jvm, window, asleep->end_ns, end_ns) <= SAFEPOINT_POLL_NS)
		any = asleep;
	if (!any)
		return NOBODY;
	*arrival_ns = window->phase.traits & TRAIT_UNFINISHED ? end_ns : MIN(any->end_ns, end_ns);
	return any->thread;
}
