/* The threads that a phase depends on. */
#include "analysis/trace.h"

/* The VM thread looks at its threads at least this often while it waits for a safepoint. */
#define SAFEPOINT_POLL_NS (5 * MSEC / 2)

bool crew__coordinates(const struct window *window, const struct thread *thread)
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
	if (crew__coordinates(window, thread))
		return true;
	if (phase_kind__stops(window->phase.kind))
		return thread->role == ROLE_GC_WORKER;
	return thread->role == ROLE_GC_CONCURRENT || (one_pool && thread->role == ROLE_GC_WORKER);
}

bool crew__is_too_large(const struct traced_jvm *jvm, int64_t workers)
{
	return jvm->report->cpus != UNKNOWN && workers > 2 * jvm->report->cpus;
}

/* Compilers and the timer thread are not waited for. Java threads and concurrent workers are. */
static bool can_be_late(const struct thread *thread)
{
	return thread->role != ROLE_VM && thread->role != ROLE_JIT &&
	       !starts_with(thread->name, "VM Periodic");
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
 * it is the last that was busy or held up: preempted as it arrived, or never arrived at all.
 */
int32_t crew__late_thread(const struct traced_jvm *jvm, const struct window *window,
			  int64_t *arrival_ns)
{
	int64_t start_ns = window->phase.start_ns, end_ns = start_ns + window->phase.wall_ns;
	const struct report_span *asleep = NULL, *any = NULL;

	arr_each (span, window->spans) {
		const struct thread *thread = &jvm->threads[span->thread];

		if (!can_be_late(thread) || span->state == STATE_UNKNOWN ||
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
