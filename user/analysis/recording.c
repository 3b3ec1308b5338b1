/* A whole recording. Its identities are read first, then its details ahead of its events. */

#include "analysis/analysis.h"
#include "analysis/describe.h"
#include "analysis/steps.h"

/* Most phases are known before their events with this much. It shrinks where phases are dense. */
#define LOOKAHEAD_NS (60 * SECOND)
#define LEAST_LOOKAHEAD_NS (3 * SECOND / 4)
#define MOST_QUEUED_PHASES 10000

/* Reads the facts that events up to `until_ns` need. No event comes before `quiet_ns`. */
static void read_ahead(struct steps *steps, struct reader *reader, int64_t quiet_ns,
		       int64_t until_ns)
{
	while (!steps->facts_ended) {
		bool dense = steps->queued > MOST_QUEUED_PHASES;
		int64_t ready_ns = steps->facts->details_until_ns -
				   (dense ? LEAST_LOOKAHEAD_NS : LOOKAHEAD_NS);

		if (MIN(ready_ns, quiet_ns) >= steps->done.now_ns + SECOND)
			steps__advance(steps, MIN(ready_ns, quiet_ns));
		if (ready_ns >= until_ns)
			return;
		steps__add_details(steps, reader__next_facts(reader));
	}
}

static void read_events(struct steps *steps, struct reader *reader)
{
	const struct event *events;
	size_t count;

	while ((count = reader__next_events(reader, &events))) {
		read_ahead(steps, reader, events[0].time_ns, events[count - 1].time_ns);
		steps__add_events(steps, events, count);
	}
	int64_t whole_until_ns = MIN(reader__whole_until(reader), steps->facts->end_ns);

	read_ahead(steps, reader, whole_until_ns, NEVER);
	steps__end_events(steps, whole_until_ns);
}

static void add_notes(struct report *report, const struct facts *facts, const char *damage)
{
	report->notes = arr_copy(facts->notes);
	if (facts->lost_details.since_first > 0)
		SAY(&report->strings, report->notes,
		    "%lld task names or kernel stacks were lost, so some threads or culprits may "
		    "have an earlier name.",
		    (long long)facts->lost_details.since_first);
	if (facts->sampled)
		SAY(&report->strings, report->notes,
		    "This report is coarse: it comes from samples of /proc. Runqueue time includes "
		    "throttling, causes are inferred, and no culprit or blocked reason is known.");
	if (damage)
		SAY(&report->strings, report->notes, "%s", damage);
}

static void conclude(struct steps *steps, struct report *report)
{
	const struct facts *facts = steps->facts;
	const struct report_options *options = steps->context.options;
	AUTO_ARRAY uint64_t *task_ns = timeline__take_task_times(steps->timeline);

	arr_each (each, steps->jvms) {
		struct traced_jvm *jvm = *each;

		steps__finish_jvm(steps, jvm);
		describe__jvm(&jvm->report, facts, jvm->facts);
		describe__evidence(&jvm->report, facts, jvm->facts, task_ns);
		arrput(report->jvms, jvm->report);
	}
	describe__host(report, facts, &steps->done);
	report->start_ns = facts->start_ns;
	report->end_ns = facts->end_ns;
	report->gc_id = options->gc_id;
	if (options->processes)
		report->processes = describe__processes(facts, task_ns);
	if (report->cpu_slices)
		spool__close(report->cpu_slices);
}

int analysis__of_recording(struct reader *reader, const struct report_options *options,
			   struct report **result, struct error *error)
{
	struct report *report = report__new();
	struct facts *facts = facts__new(&report->strings);
	struct steps steps;

	for (const Rec__Facts *chunk; (chunk = reader__next_facts(reader));)
		facts__add_identities(facts, chunk);
	facts__link(facts, true);
	reader__rewind_facts(reader);
	if (options->timeline)
		report->cpu_slices = spool__new(&report->store);
	steps__start(&steps, facts, report, options);
	read_events(&steps, reader);
	conclude(&steps, report);
	add_notes(report, facts, reader__damage(reader));
	steps__release(&steps);
	facts__free(facts);
	if (!arrlen(report->jvms) && reader__damage(reader)) {
		report__free(report);
		return fail(error, EINVAL, "nothing can be reported: %s", reader__damage(reader));
	}
	*result = report;
	return 0;
}
