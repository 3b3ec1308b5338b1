/*
 * A log gives a phase's length only at its end, and the worst phases outlast a trace. GC threads
 * that have been busy for long since the last known phase, and still are, are in such a one.
 */
#include "analysis/marks.h"
#include "analysis/tally.h"
#include "analysis/trace.h"

#define SHORTEST_NS SECOND

/* Since when the threads of this kind of phase have been at work unexplained, or NEVER. */
static int64_t busy_since(const struct traced_jvm *jvm, enum phase_kind kind)
{
	const struct window sort = { .phase.kind = kind },
			    concurrent = { .phase.kind = PHASE_CONCURRENT };
	int64_t since_ns = NEVER;

	arr_each (thread, jvm->threads) {
		/* The VM thread and the controllers also wake for things other than GC. */
		bool works =
			thread->role <= ROLE_GC_CONCURRENT ||
			(thread->role == ROLE_GC_CONTROL &&
			 jvm->report->collector == COLLECTOR_CMS) ||
			(thread->role == ROLE_VM && jvm->report->collector == COLLECTOR_SERIAL);
		const int64_t *ns = thread->ns;
		int64_t awake_ns = ns[STATE_ON_CPU] + ns[STATE_RUNQUEUE] + ns[STATE_THROTTLED];

		if (works && thread->asleep_ns < LONG_SLEEP_NS && thread->died_ns == jvm->end_ns &&
		    (awake_ns > SHORTEST_NS / 2 || thread->how > LEAVE_STATE_MASK) &&
		    crew__has(jvm, &sort, thread) &&
		    (kind == PHASE_CONCURRENT || !crew__has(jvm, &concurrent, thread)))
			since_ns = MIN(since_ns, thread->busy_since_ns);
	}
	arr_each (window, jvm->windows)
		if (phase_kind__stops(window->phase.kind) == phase_kind__stops(kind) &&
		    window->phase.kind != PHASE_STALL)
			since_ns = MAX(since_ns, window->latest_ns + window->phase.wall_ns);
	return since_ns;
}

struct unfinished *unfinished__find(const struct trace *trace)
{
	static const enum phase_kind kinds[] = { PHASE_CONCURRENT, PHASE_SAFEPOINT };
	struct unfinished *phases = NULL;

	arr_each (jvm, trace->jvms) {
		for (size_t i = 0; i < COUNT_OF(kinds); i++) {
			struct unfinished phase = { jvm - trace->jvms, kinds[i],
						    busy_since(jvm, kinds[i]) };

			if (phase.start_ns <= jvm->end_ns - SHORTEST_NS)
				arrput(phases, phase);
		}
	}
	return phases;
}

void unfinished__add_windows(struct trace *trace, const struct unfinished *phases)
{
	arr_each (phase, phases) {
		if (phase->jvm >= arrlenu(trace->jvms))
			continue;
		struct traced_jvm *jvm = &trace->jvms[phase->jvm];
		struct gclog_phase inferred = phase_between(phase->kind,
							    phase->kind == PHASE_CONCURRENT
								    ? "Unfinished concurrent phase"
								    : "Unfinished safepoint",
							    phase->start_ns, jvm->end_ns);
		struct window window = { .earliest_ns = phase->start_ns,
					 .latest_ns = phase->start_ns };

		inferred.traits |= TRAIT_UNFINISHED;
		tally__convert(&window.phase, &inferred, trace__strings(trace));
		arrput(jvm->windows, window);
	}
}
