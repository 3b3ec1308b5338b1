#include "analysis/steps.h"

#define HAND_OVER_NS (100 * MSEC)
/* Samples and kernel stacks wait this long after they seem unneeded, for a phase that is late. */
#define DETAILS_STAY_NS (30 * SECOND)

static const struct progress all_done = { NEVER, NEVER, NEVER };

void steps__take_facts(struct steps *steps)
{
	while (arrlen(steps->jvms) < arrlen(steps->facts->jvms)) {
		struct traced_jvm *jvm = xcalloc(1, sizeof(*jvm));

		jvm->facts = steps->facts->jvms[arrlen(steps->jvms)];
		report_jvm__init(&jvm->report);
		jvm->report.trace = xcalloc(1, sizeof(*jvm->report.trace));
		jvm->queue = phase_queue__new(steps->facts, jvm->facts, &steps->names, &jvm->report,
					      steps->context.store);
		jvm->timeline = timeline__add_jvm(steps->timeline, jvm->facts, &jvm->report);
		arrput(steps->jvms, jvm);
	}
	timeline__take_facts(steps->timeline, steps->facts_ended);
	steps->handed_until_ns = 0;
}

void steps__start(struct steps *steps, struct facts *facts, struct report *report,
		  const struct report_options *options)
{
	*steps = (struct steps){ facts,
				 { facts, options, &report->store, facts->complete },
				 { facts->strings } };
	steps->timeline = timeline__new(&steps->context, report->cpu_slices, &steps->done);
	steps__take_facts(steps);
}

void steps__release(struct steps *steps)
{
	arr_each (jvm, steps->jvms)
		free(*jvm);
	arrfree(steps->jvms);
	arrfree(steps->context.gathered);
	timeline__free(steps->timeline);
}

void steps__add_details(struct steps *steps, const Rec__Facts *chunk)
{
	steps->facts_ended = !chunk;
	if (chunk)
		facts__add_details(steps->facts, chunk);
	steps__take_facts(steps);
	steps->queued = 0;
	for (ptrdiff_t i = 0; chunk && i < arrlen(steps->jvms); i++)
		steps->queued += phase_queue__add_facts(steps->jvms[i]->queue, chunk);
}

static void hand_over(struct traced_jvm *jvm, struct progress progress)
{
	struct outlook outlook;
	AUTO_ARRAY struct placed_phase *phases = phase_queue__take(jvm->queue, progress, &outlook);

	timeline__add_phases(jvm->timeline, phases, &outlook);
}

/* Gives the timeline the phases that may start by that time, and lets it close those it can. */
static void prepare(struct steps *steps, int64_t until_ns)
{
	int64_t now_ns = steps->done.now_ns;
	bool settling = timeline__must_settle(steps->timeline);
	/* A fact is recorded a little after its time, so the newest may be incomplete. */
	int64_t settled_ns =
		steps->facts_ended ? NEVER : (steps->facts->details_until_ns + now_ns) / 2;

	if (!settling && until_ns < steps->handed_until_ns)
		return;
	steps->handed_until_ns = until_ns + HAND_OVER_NS;
	arr_each (jvm, steps->jvms)
		hand_over(*jvm, (struct progress){ now_ns, steps->handed_until_ns, settled_ns });
	if (settling)
		timeline__settle(steps->timeline);
	if (now_ns >= steps->forget_ns) {
		facts__forget_details(steps->facts, steps->done.oldest_ns - DETAILS_STAY_NS);
		steps->forget_ns = now_ns + DETAILS_STAY_NS / 4;
	}
}

/* An event goes only to the JVM that it concerns, however many have no log. */
static void show_event(struct steps *steps, const struct event *event, bool leaves)
{
	const struct facts *facts = steps->facts;
	uint32_t at = facts__find_task(facts, leaves ? event->prev : event->tid, event->time_ns);
	const struct jvm_facts *jvm = facts->tasks[at].jvm;

	if (!jvm || !jvm_facts__needs_events(jvm))
		return;
	const struct thread_facts *thread = &jvm->threads[facts->tasks[at].thread];

	phase_queue__add_event(steps->jvms[jvm->index]->queue, event, leaves ? NULL : thread,
			       leaves ? thread : NULL);
}

void steps__add_events(struct steps *steps, const struct event *events, size_t count)
{
	bool infers = false;

	arr_each (jvm, steps->jvms)
		infers |= jvm_facts__needs_events((*jvm)->facts);
	for (const struct event *event = events; infers && event < events + count; event++) {
		if (event->kind == EVENT_SWITCH)
			show_event(steps, event, true);
		if (event->kind < EVENT_LOSS_BEGIN)
			show_event(steps, event, false);
		else
			arr_each (jvm, steps->jvms)
				phase_queue__add_event((*jvm)->queue, event, NULL, NULL);
	}
	prepare(steps, events[count - 1].time_ns);
	timeline__add_events(steps->timeline, events, count);
}

void steps__advance(struct steps *steps, int64_t time_ns)
{
	steps->done.now_ns = MAX(steps->done.now_ns, time_ns);
	prepare(steps, time_ns);
}

void steps__end_events(struct steps *steps, int64_t whole_until_ns)
{
	arr_each (jvm, steps->jvms)
		hand_over(*jvm, all_done);
	timeline__end(steps->timeline, whole_until_ns);
}

void steps__finish_jvm(struct steps *steps, struct traced_jvm *jvm)
{
	hand_over(jvm, all_done);
	arr_append(jvm->report.notes, jvm->facts->notes, arrlenu(jvm->facts->notes));
	phase_queue__close(jvm->queue);
	timeline__finish_jvm(steps->timeline, jvm->timeline);
	jvm->timeline = NULL;
}
