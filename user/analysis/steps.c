#include "analysis/steps.h"

#define HAND_OVER_NS (250 * MSEC)
/* Samples and kernel stacks wait this long after they seem unneeded, for a phase that comes late.
 */
#define DETAILS_STAY_NS (30 * SECOND)

static void add_new_jvms(struct steps *steps)
{
	while (arrlen(steps->jvms) < arrlen(steps->facts->jvms)) {
		struct traced_jvm *jvm = xcalloc(1, sizeof(*jvm));

		jvm->facts = steps->facts->jvms[arrlen(steps->jvms)];
		report_jvm__init(&jvm->report);
		jvm->report.trace = xcalloc(1, sizeof(*jvm->report.trace));
		jvm->queue = phase_queue__new(steps->facts, jvm->facts, &steps->names, &jvm->report,
					      &steps->report->store);
		jvm->timeline = timeline__add_jvm(steps->timeline, jvm->facts, &jvm->report);
		arrput(steps->jvms, jvm);
	}
}

void steps__start(struct steps *steps, struct facts *facts, struct report *report,
		  struct join_context context)
{
	*steps = (struct steps){ facts, report, context, { facts->strings } };
	steps->context.facts = facts;
	steps->timeline = timeline__new(&steps->context, report->cpu_slices);
	add_new_jvms(steps);
	steps->has_new_facts = true;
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
	add_new_jvms(steps);
	facts__add_details(steps->facts, chunk);
	arr_each (jvm, steps->jvms)
		if ((*jvm)->queue)
			phase_queue__add_facts((*jvm)->queue, chunk);
	steps->has_new_facts = true;
}

void steps__end_facts(struct steps *steps)
{
	steps->facts_ended = steps->has_new_facts = true;
}

int64_t steps__queued(const struct steps *steps)
{
	int64_t count = 0;

	arr_each (jvm, steps->jvms)
		count += phase_queue__length((*jvm)->queue);
	return count;
}

void steps__take_facts(struct steps *steps)
{
	if (steps->has_new_facts) {
		timeline__take_facts(steps->timeline, steps->facts_ended);
		steps->handed_until_ns = 0;
	}
	steps->has_new_facts = false;
}

static void hand_over(struct traced_jvm *jvm, struct progress progress)
{
	struct placed_phase *phases = phase_queue__take(jvm->queue, progress);

	timeline__add_phases(jvm->timeline, phases, phase_queue__outlook(jvm->queue));
}

/* Gives the timeline the phases that may start by that time, and lets it close those it can. */
static void prepare(struct steps *steps, int64_t until_ns)
{
	struct timeline_progress done = timeline__progress(steps->timeline);
	bool settling = timeline__must_settle(steps->timeline);
	/* A fact is recorded a little after its time, so the newest may be incomplete. */
	int64_t settled_ns = (steps->facts->details_until_ns + done.now_ns) / 2;
	struct progress progress = { done.now_ns, until_ns + HAND_OVER_NS,
				     steps->facts_ended ? NEVER : settled_ns };

	steps__take_facts(steps);
	if (!settling && until_ns < steps->handed_until_ns)
		return;
	arr_each (jvm, steps->jvms)
		if ((*jvm)->queue)
			hand_over(*jvm, progress);
	steps->handed_until_ns = progress.wanted_ns;
	if (!settling)
		return;
	timeline__settle(steps->timeline);
	if (done.now_ns >= steps->forget_ns) {
		facts__forget_details(steps->facts, done.oldest_ns - DETAILS_STAY_NS);
		steps->forget_ns = done.now_ns + DETAILS_STAY_NS / 4;
	}
}

static void show_event(struct steps *steps, const struct task *in, const struct task *out,
		       const struct event *event)
{
	const struct jvm_facts *facts = in ? in->jvm : out->jvm;

	if (!facts || !jvm_facts__needs_events(facts))
		return;
	const struct traced_jvm *jvm = steps->jvms[facts->index];

	if (jvm->queue)
		phase_queue__add_event(jvm->queue, event, in ? &facts->threads[in->thread] : NULL,
				       out ? &facts->threads[out->thread] : NULL);
}

/* Each event goes only to the JVMs that it concerns, however many have no log. */
static void infer_phases(struct steps *steps, const struct event *events, size_t count)
{
	const struct facts *facts = steps->facts;

	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind >= EVENT_LOSS_BEGIN) {
			arr_each (jvm, steps->jvms)
				if ((*jvm)->queue)
					phase_queue__add_event((*jvm)->queue, event, NULL, NULL);
			continue;
		}
		if (event->kind == EVENT_SWITCH)
			show_event(
				steps, NULL,
				&facts->tasks[facts__find_task(facts, event->prev, event->time_ns)],
				event);
		show_event(steps,
			   &facts->tasks[facts__find_task(facts, event->tid, event->time_ns)], NULL,
			   event);
	}
}

void steps__add_events(struct steps *steps, const struct event *events, size_t count)
{
	bool needed = false;

	arr_each (jvm, steps->jvms)
		needed |= jvm_facts__needs_events((*jvm)->facts);
	if (needed)
		infer_phases(steps, events, count);
	prepare(steps, events[count - 1].time_ns);
	timeline__add_events(steps->timeline, events, count);
}

void steps__advance(struct steps *steps, int64_t time_ns)
{
	timeline__advance(steps->timeline, time_ns);
	prepare(steps, time_ns);
}

void steps__lose_events(struct steps *steps, int64_t until_ns)
{
	int64_t now_ns = timeline__progress(steps->timeline).now_ns;
	const struct event loss[] = { { now_ns, EVENT_LOSS_BEGIN },
				      { MAX(until_ns, now_ns), EVENT_LOSS_END } };

	steps__add_events(steps, loss, COUNT_OF(loss));
	timeline__end_losses(steps->timeline);
}

void steps__end_events(struct steps *steps, int64_t whole_until_ns)
{
	steps__take_facts(steps);
	arr_each (jvm, steps->jvms)
		hand_over(*jvm, (struct progress){ NEVER, NEVER, NEVER });
	timeline__end(steps->timeline, whole_until_ns);
}

void steps__finish_jvm(struct steps *steps, struct traced_jvm *jvm)
{
	steps__take_facts(steps);
	hand_over(jvm, (struct progress){ NEVER, NEVER, NEVER });
	arr_append(jvm->report.notes, jvm->facts->notes, arrlenu(jvm->facts->notes));
	phase_queue__close(jvm->queue);
	timeline__finish_jvm(steps->timeline, jvm->timeline);
	jvm->queue = NULL;
	jvm->timeline = NULL;
}

void steps__forget_jvm(struct steps *steps, struct traced_jvm *jvm)
{
	arrdel(steps->jvms, jvm->facts->index);
	report_jvm__release(&jvm->report);
	facts__forget_jvm(steps->facts, jvm->facts);
	free(jvm);
}
