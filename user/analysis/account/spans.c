/* Cuts a stretch of a thread's activity into spans, each with one state, cause and culprit. */
#include "analysis/account/thread.h"

/* Waking an idle CPU takes time, and that much is nobody's fault. */
#define USUAL_WAKING_NS (2 * MSEC)
/* Zeroing a huge page. It keeps system time with few faults, such as yielding, from counting. */
#define LONGEST_FAULT_NS (250 * USEC)
#define LONGEST_TICK_NS (10 * MSEC)
/* Just under the scheduler's least time slice, which a worker that has work uses up. */
#define BRIEF_RUN_NS (650 * USEC)
#define RUN_PIECE_NS (5 * MSEC)
#define MOST_RUN_PIECES 64

static struct report_span span_of(const struct thread *thread, enum state state, enum cause cause)
{
	return (struct report_span){ .start_ns = thread->since_ns,
				     .end_ns = thread->since_ns,
				     .thread = thread->index,
				     .culprit = NOBODY,
				     .cpu = (int16_t)thread->cpu,
				     .state = state,
				     .cause = cause };
}

/* Hands on the span with this length, and leaves it ready to start where that ended. */
static void emit(struct thread *thread, struct report_span *span, int64_t length_ns)
{
	span->end_ns = span->start_ns + length_ns;
	if (length_ns > 0)
		join__add_span(thread->jvm->join, span);
	span->start_ns = span->end_ns;
}

void spans__read_counters(struct thread *thread, const struct event *event)
{
	for (int i = 0; i < EVENT_MAX_VALUES; i++) {
		int64_t grown =
			thread->has_counters ? MAX(event->values[i] - thread->counters[i], 0) : 0;

		thread->run[i] = i >= RUN_STEAL_NS ? event->values[i] : grown;
		thread->counters[i] = event->values[i];
	}
	thread->has_counters = thread->has_run = true;
}

/* System time comes in whole ticks, so what a short run cannot hold is carried to the next. */
static int64_t fault_time(struct thread *thread, int64_t room_ns)
{
	int64_t faults =
		MIN(thread->run[RUN_MINOR_FAULTS] + thread->run[RUN_MAJOR_FAULTS], INT32_MAX);
	int64_t system_ns = MAX(thread->system_credit_ns + thread->run[RUN_SYSTEM_NS] -
					thread->run[RUN_RECLAIM_NS],
				0);
	int64_t ns = MIN(MIN(system_ns, room_ns), faults * LONGEST_FAULT_NS);

	thread->system_credit_ns = ns == room_ns ? MIN(system_ns - ns, LONGEST_TICK_NS) : 0;
	return ns;
}

/* The counters do not say when in a run their time fell, so it is spread evenly over it. */
static void emit_counted_run(struct thread *thread, int64_t length_ns, bool ends_in_sleep)
{
	struct jvm_timeline *jvm = thread->jvm;
	bool swapping = thread->run[RUN_MAJOR_FAULTS] && jvm->facts->limits.swapped_bytes > 0;
	int64_t steal_ns = MIN(thread->run[RUN_STEAL_NS], length_ns);
	int64_t reclaim_ns = MIN(thread->run[RUN_RECLAIM_NS], length_ns - steal_ns);
	int64_t fault_ns = fault_time(thread, length_ns - steal_ns - reclaim_ns);
	struct {
		enum state state;
		enum cause cause;
		int64_t ns;
	} shares[] = {
		{ STATE_STEAL, CAUSE_STEAL, steal_ns },
		{ STATE_ON_CPU, CAUSE_MEMORY_RECLAIM, reclaim_ns },
		{ STATE_ON_CPU, swapping ? CAUSE_SWAP : CAUSE_PAGE_FAULTS, fault_ns },
		{ STATE_ON_CPU, CAUSE_NONE, length_ns - steal_ns - reclaim_ns - fault_ns },
	};
	int64_t end_ns = thread->since_ns + length_ns;
	int64_t pieces = steal_ns || reclaim_ns || fault_ns ? length_ns / RUN_PIECE_NS + 1 : 1;
	struct report_span span = span_of(thread, STATE_ON_CPU, CAUSE_NONE);

	span.in_brief_run = length_ns < BRIEF_RUN_NS;
	for (pieces = MIN(pieces, MOST_RUN_PIECES); pieces; pieces--) {
		for (size_t i = 0; i < COUNT_OF(shares); i++) {
			int64_t ns = shares[i].ns / pieces;

			shares[i].ns -= ns;
			span.state = shares[i].state;
			span.cause = shares[i].cause;
			span.ends_in_sleep = ends_in_sleep && span.start_ns + ns == end_ns;
			emit(thread, &span, ns);
		}
	}
	if (role__is_gc_or_vm(thread->facts->role)) {
		jvm->report->trace->minor_faults += MIN(thread->run[RUN_MINOR_FAULTS], INT32_MAX);
		jvm->report->trace->major_faults += MIN(thread->run[RUN_MAJOR_FAULTS], INT32_MAX);
		jvm->report->trace->reclaiming_ns += reclaim_ns;
	}
}

void spans__of_run(struct thread *thread, int64_t end_ns, bool ends_in_sleep)
{
	struct report_span span = span_of(thread, STATE_ON_CPU, CAUSE_NONE);

	span.ends_in_sleep = ends_in_sleep;
	span.in_brief_run = end_ns - thread->since_ns < BRIEF_RUN_NS;
	if (thread->has_run)
		emit_counted_run(thread, end_ns - thread->since_ns, ends_in_sleep);
	else
		emit(thread, &span, end_ns - thread->since_ns);
}

/* An idle CPU that is slow to start a task was most likely not being run by its hypervisor. */
static enum cause cause_of_idling(const struct jvm_timeline *jvm, int64_t length_ns)
{
	int64_t used_ns = MAX(jvm->machine->used_steal_ns, jvm->host->forgotten_steal_ns);

	if (length_ns <= USUAL_WAKING_NS)
		return CAUSE_NONE;
	if (jvm->host->steal_ns.since_first < used_ns + length_ns)
		return CAUSE_UNKNOWN;
	jvm->machine->used_steal_ns = used_ns + length_ns;
	return CAUSE_STEAL;
}

/* Waiting behind a GC thread is a loss while an allowed CPU idles. The split judges the rest. */
static void emit_behind_sibling(struct thread *thread, struct report_span *span, int64_t end_ns)
{
	struct history_walk idle = history__walk_from(&thread->jvm->idle->history, span->start_ns);

	while (span->start_ns < end_ns) {
		int64_t until_ns = history_walk__advance(&idle, span->start_ns);

		span->cause = idle.value ? CAUSE_WORKERS_STACKED : CAUSE_TOO_MANY_GC_THREADS;
		emit(thread, span, MIN(until_ns, end_ns) - span->start_ns);
	}
}

static void emit_queued(struct thread *thread, struct report_span *span, uint32_t holder,
			int64_t end_ns)
{
	int64_t length_ns = end_ns - span->start_ns;

	span->state = STATE_RUNQUEUE;
	span->culprit = NOBODY;
	span->end_ns = end_ns;
	if (holder == TASK_UNKNOWN)
		span->cause = CAUSE_UNKNOWN;
	else if (holder == TASK_IDLE)
		span->cause = cause_of_idling(thread->jvm, length_ns);
	else
		blamer__of_wait(thread->jvm->blamer, holder, span);
	if (span->cause == CAUSE_TOO_MANY_GC_THREADS)
		emit_behind_sibling(thread, span, end_ns);
	else
		emit(thread, span, length_ns);
}

/*
 * The kernel says for how long a wait was throttled, but not when. It was at the start if the
 * thread left its CPU throttled, and in any case not while its own JVM held that CPU.
 */
void spans__of_wait(struct thread *thread, int64_t end_ns, const struct history *holders)
{
	struct jvm_timeline *jvm = thread->jvm;
	struct report_span span = span_of(thread, STATE_THROTTLED, CAUSE_CPU_QUOTA);
	struct history_walk walk = history__walk_from(holders, span.start_ns);
	int64_t throttled_ns = thread->throttled_ns;

	while (span.start_ns < end_ns) {
		int64_t until_ns = history_walk__advance(&walk, span.start_ns);
		bool held_by_jvm = jvm->host->tasks[walk.value].jvm == jvm->facts;

		until_ns = MIN(until_ns, end_ns);
		if (throttled_ns && (thread->how == LEAVE_THROTTLED || !held_by_jvm)) {
			int64_t ns = MIN(throttled_ns, until_ns - span.start_ns);

			span.state = STATE_THROTTLED;
			span.cause = CAUSE_CPU_QUOTA;
			span.culprit = blamer__quota(jvm->blamer, end_ns);
			throttled_ns -= ns;
			emit(thread, &span, ns);
		}
		emit_queued(thread, &span, walk.value, until_ns);
	}
}

void spans__of_block(struct thread *thread, int64_t end_ns)
{
	struct report_span span = span_of(thread, STATE_BLOCKED, CAUSE_NONE);

	span.end_ns = end_ns;
	span.cpu = -1;
	blamer__of_block(thread->jvm->blamer, thread->how, &span);
	if (span.cause != CAUSE_NONE)
		emit(thread, &span, end_ns - thread->since_ns);
}

void spans__count_block(struct thread *thread, int64_t end_ns)
{
	struct jvm_timeline *jvm = thread->jvm;
	struct report_span span = span_of(thread, STATE_BLOCKED, CAUSE_NONE);

	span.end_ns = end_ns;
	jvm->report->trace
		->app_blocked_ns[blamer__cause_of_block(jvm->blamer, thread->how, &span)] +=
		end_ns - thread->since_ns;
}

void spans__of_unknown(struct thread *thread, int64_t end_ns)
{
	struct report_span span = span_of(thread, STATE_UNKNOWN, CAUSE_UNKNOWN);

	span.cpu = -1;
	emit(thread, &span, end_ns - thread->since_ns);
}
