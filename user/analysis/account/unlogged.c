/* Phases that no log shows, but the threads' activity does. */
#include "analysis/marks.h"
#include "analysis/tally.h"
#include "analysis/trace.h"

#define SHORTEST_NS SECOND

/*
 * A log gives a phase's length only at its end, and the worst phases outlast a trace. Returns since
 * when the threads of this kind of phase have been at work unexplained, or NEVER.
 */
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

static void find_unfinished(const struct traced_jvm *jvm, enum phase_kind kind, const char *name,
			    struct unlogged **phases)
{
	struct unlogged phase = { jvm - jvm->trace->jvms, kind, name, busy_since(jvm, kind),
				  jvm->end_ns };

	if (phase.start_ns <= jvm->end_ns - SHORTEST_NS)
		arrput(*phases, phase);
}

/*
 * Some lines are written just before a safepoint or just after. The application runs meanwhile, but
 * no collection can start.
 */
static void find_writes(const struct traced_jvm *jvm, struct unlogged **phases)
{
	const struct window *window = jvm->windows, *end = window + arrlen(window);
	int64_t covered_ns = 0;

	arr_each (write, jvm->clues.log_writes) {
		for (; window < end && window->from_ns < write->end_ns - MSEC; window++)
			if (window->phase.kind != PHASE_STALL)
				covered_ns = MAX(covered_ns, window->to_ns);
		if (covered_ns <= write->start_ns + MSEC)
			arrput(*phases,
			       ((struct unlogged){ jvm - jvm->trace->jvms, PHASE_CONCURRENT,
						   "Log write between safepoints", write->start_ns,
						   write->end_ns }));
	}
}

struct unlogged *unlogged__find(const struct trace *trace)
{
	struct unlogged *phases = NULL;

	arr_each (jvm, trace->jvms) {
		ptrdiff_t before = arrlen(phases);

		find_unfinished(jvm, PHASE_CONCURRENT, "Unfinished concurrent phase", &phases);
		find_unfinished(jvm, PHASE_SAFEPOINT, "Unfinished safepoint", &phases);
		if (arrlen(phases) == before && jvm->windows)
			find_writes(jvm, &phases);
	}
	return phases;
}

void unlogged__add_windows(struct trace *trace, const struct unlogged *phases)
{
	arr_each (phase, phases) {
		if (phase->jvm >= arrlenu(trace->jvms))
			continue;
		struct traced_jvm *jvm = &trace->jvms[phase->jvm];
		struct gclog_phase inferred =
			phase_between(phase->kind, phase->name, phase->start_ns, phase->end_ns);
		struct window window = { .earliest_ns = phase->start_ns,
					 .latest_ns = phase->start_ns };

		inferred.traits |= phase->end_ns == jvm->end_ns ? TRAIT_UNFINISHED : 0;
		tally__convert(&window.phase, &inferred, trace__strings(trace));
		arrput(jvm->windows, window);
	}
}
