/* The threads that a phase depends on. */
#include "analysis/account/window.h"

/* The VM thread looks at its threads at least this often while it waits for a safepoint. */
#define SAFEPOINT_POLL_NS (5 * MSEC / 2)

bool crew__coordinates(const struct report_phase *phase, const struct thread_facts *thread)
{
	return thread->role == (phase_kind__stops(phase->kind) ? ROLE_VM : ROLE_GC_CONTROL);
}

bool crew__has(const struct jvm_facts *jvm, const struct placed_phase *placed,
	       const struct thread_facts *thread)
{
	/* A major collection's young part is run by the major driver, so both drivers count. */
	if (placed->generation && thread->generation && thread->generation != placed->generation &&
	    !(thread->role == ROLE_GC_CONTROL && placed->generation == GENERATION_YOUNG))
		return false;
	if (crew__coordinates(&placed->phase, thread))
		return true;
	if (phase_kind__stops(placed->phase.kind))
		return thread->role == ROLE_GC_WORKER;
	return thread->role == ROLE_GC_CONCURRENT ||
	       (collectors[jvm->collector].has_one_pool && thread->role == ROLE_GC_WORKER);
}

bool crew__is_too_large(const struct window *window)
{
	const uint32_t *cpus = window->jvm->limits.cpus;

	return cpus && arrlen(window->workers) > 2 * arrlen(cpus);
}

/* Compilers and the timer thread are not waited for. Java threads and concurrent workers are. */
static bool can_be_late(const struct thread_facts *thread)
{
	return thread->task && thread->role != ROLE_VM && thread->role != ROLE_JIT &&
	       !starts_with(thread->name, "VM Periodic");
}

static int64_t vm_sleep_after(const struct window *window, int64_t from_ns, int64_t to_ns)
{
	int64_t asleep_ns = MAX(to_ns - from_ns, 0);

	arr_each (span, window->spans)
		if (window__thread(window, span)->role == ROLE_VM)
			asleep_ns -= overlap(span->start_ns, span->end_ns, from_ns, to_ns);
	return asleep_ns;
}

/* Each thread's time awake in the stretch. The caller frees it. */
static int64_t *time_awake(const struct window *window, struct interval stretch)
{
	int64_t *awake_ns = xcalloc(arrlenu(window->jvm->threads) + 1, sizeof(*awake_ns));

	arr_each (span, window->spans)
		awake_ns[span->thread] +=
			overlap(span->start_ns, span->end_ns, stretch.start_ns, stretch.end_ns);
	return awake_ns;
}

/* A sleeper has arrived already, even if the late thread's locks wake it for a moment. */
static bool slept_until(const int64_t *awake_ns, const struct report_span *span, int64_t from_ns)
{
	int64_t before_ns = span->start_ns - from_ns;

	return before_ns > SAFEPOINT_POLL_NS && awake_ns[span->thread] < before_ns / 2;
}

/* At a switch several spans end together, and the thread that ran is the one that held it up. */
static bool ends_later(const struct report_span *span, const struct report_span *than)
{
	if (!than || span->end_ns != than->end_ns)
		return !than || span->end_ns > than->end_ns;
	return span->state == STATE_ON_CPU && than->state != STATE_ON_CPU;
}

/*
 * A thread that arrives goes to sleep, while one in native code runs on and is not waited for. So
 * the late thread is the last to fall asleep, unless the VM thread kept waiting after that: then
 * it is the last that was busy or held up: preempted as it arrived, or never arrived at all.
 */
int32_t crew__late_thread(const struct window *window, int64_t *arrival_ns)
{
	const struct report_phase *phase = &window->placed.phase;
	int64_t start_ns = phase->start_ns, end_ns = start_ns + phase->wall_ns;
	struct interval unsplit = { MAX(start_ns, window->split_until_ns), end_ns };
	AUTO_FREE int64_t *awake_ns =
		phase->wall_ns > SAFEPOINT_POLL_NS ? time_awake(window, unsplit) : NULL;
	const struct report_span *asleep = NULL, *any = NULL;

	arr_each (span, window->spans) {
		const struct thread_facts *thread = window__thread(window, span);

		if (!can_be_late(thread) || span->state == STATE_UNKNOWN ||
		    span->end_ns <= start_ns || span->start_ns >= end_ns ||
		    (awake_ns && slept_until(awake_ns, span, unsplit.start_ns)))
			continue;
		if (ends_later(span, any))
			any = span;
		if (span->ends_in_sleep && span->end_ns <= end_ns + MSEC / 2 &&
		    ends_later(span, asleep))
			asleep = span;
	}
	if (asleep && vm_sleep_after(window, asleep->end_ns, end_ns) <= SAFEPOINT_POLL_NS)
		any = asleep;
	if (!any)
		return NOBODY;
	*arrival_ns = phase->traits & TRAIT_UNFINISHED ? end_ns : MIN(any->end_ns, end_ns);
	return any->thread;
}
