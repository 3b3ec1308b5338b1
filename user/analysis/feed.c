/* A capture that goes on. Facts are taken as they come, and events wait for them. */
#include "analysis/analysis.h"
#include "analysis/describe.h"
#include "analysis/steps.h"

/* A JVM's last lines may be read this long after its exit. */
#define LAST_LINES_NS (2 * SECOND)
/* Each keyframe names every task anew, so one that has not been named for this long is gone. */
#define UNNAMED_NS (30 * SECOND)

static const struct report_options options = { .gc_id = UNKNOWN, .all_phases = true };

struct feed {
	int64_t delay_ns;
	bool lists_processes;
	struct facts *facts;
	struct unpacker *unpacker;
	struct steps steps;	/* from the first tick on */
	struct chunk **waiting; /* events; and the keyframes at which gaps end */
	bool in_gap, reported;
	int64_t forget_ns;
	struct report report; /* its JVMs are shallow copies */
};

struct feed *feed__new(int64_t delay_ns, bool processes)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));

	feed->delay_ns = delay_ns;
	feed->lists_processes = processes;
	feed->facts = facts__new(&feed->report.strings);
	feed->unpacker = unpacker__new();
	feed->report.gc_id = feed->report.end_ns = UNKNOWN;
	return feed;
}

static void forget_identities(struct feed *feed)
{
	const struct timeline_progress *done = &feed->steps.done;

	if (done->now_ns < feed->forget_ns)
		return;
	feed->forget_ns = done->now_ns + UNNAMED_NS / 6;
	facts__forget_identities(feed->facts, done->now_ns - UNNAMED_NS,
				 done->oldest_ns - UNNAMED_NS);
	steps__take_facts(&feed->steps);
	strings__sweep(&feed->report.strings);
}

/* Whatever the last report refers to may go only once its reader has come back. */
static void drop_report(struct feed *feed)
{
	struct report *report = &feed->report;

	if (!feed->reported)
		return;
	feed->reported = false;
	for (ptrdiff_t i = arrlen(feed->steps.jvms) - 1; i >= 0; i--) {
		struct traced_jvm *jvm = feed->steps.jvms[i];

		arrfree(jvm->report.threads);
		jvm->report.trace->unseen_ns = 0;
		memset(jvm->report.trace->app_blocked_ns, 0,
		       sizeof(jvm->report.trace->app_blocked_ns));
		spool__free(jvm->report.phases);
		jvm->report.phases = NULL;
		if (jvm->timeline)
			continue;
		report_jvm__release(&jvm->report);
		facts__forget_jvm(feed->facts, jvm->facts);
		free(jvm);
		arrdel(feed->steps.jvms, i);
	}
	arrfree(report->jvms);
	arrfree(report->processes);
	spool_store__release(&report->store);
	report->store = (struct spool_store){ 0 };
	forget_identities(feed);
}

/* The events up to that time are missing, and the end of an earlier loss may be too. */
static void lose_events(struct steps *steps, int64_t until_ns)
{
	const struct event loss[] = { { steps->done.now_ns, EVENT_LOSS_BEGIN },
				      { MAX(until_ns, steps->done.now_ns), EVENT_LOSS_END } };

	steps->done.open_losses = 0;
	steps__add_events(steps, loss, COUNT_OF(loss));
}

static void read_chunk(struct feed *feed, const struct chunk *chunk)
{
	const struct event *events;

	unpacker__start_events(feed->unpacker, chunk);
	for (size_t count; (count = unpacker__events(feed->unpacker, &events));)
		steps__add_events(&feed->steps, events, count);
}

static void read_events(struct feed *feed, int64_t until_ns)
{
	ptrdiff_t due = arr_count_leading(chunk, feed->waiting, (*chunk)->time_ns <= until_ns);

	for (ptrdiff_t i = 0; i < due; i++) {
		if (feed->waiting[i]->kind == CHUNK_KEYFRAME)
			lose_events(&feed->steps, feed->waiting[i]->time_ns);
		else
			read_chunk(feed, feed->waiting[i]);
		free(feed->waiting[i]);
	}
	arr_drop_first(feed->waiting, due);
}

static void add_facts(struct feed *feed, const Rec__Facts *chunk)
{
	struct facts *facts = feed->facts;

	facts__add_identities(facts, chunk);
	if (!facts->end_ns)
		return;
	facts__link(facts, false);
	if (!feed->steps.timeline)
		steps__start(&feed->steps, facts, &feed->report, &options);
	steps__add_details(&feed->steps, chunk);
	read_events(feed, facts->end_ns - feed->delay_ns);
	if (!arrlen(feed->waiting) && !feed->in_gap)
		steps__advance(&feed->steps, facts->end_ns - feed->delay_ns);
}

void feed__add(struct feed *feed, const struct chunk *chunk)
{
	drop_report(feed);
	if (chunk->kind == CHUNK_FACTS) {
		const Rec__Facts *facts = unpacker__facts(feed->unpacker, chunk);

		if (facts)
			add_facts(feed, facts);
	} else if (chunk->kind == CHUNK_EVENTS || (chunk->kind == CHUNK_KEYFRAME && feed->in_gap)) {
		arrput(feed->waiting,
		       memcpy(xrealloc(NULL, chunk__bytes(chunk)), chunk, chunk__bytes(chunk)));
		feed->in_gap = false;
	}
}

void feed__add_gap(struct feed *feed)
{
	feed->in_gap = true;
}

const struct report *feed__report(struct feed *feed, bool last)
{
	struct steps *steps = &feed->steps;
	struct report *report = &feed->report;

	drop_report(feed);
	if (!steps->timeline)
		return NULL;
	if (last) {
		facts__link(feed->facts, true);
		steps__add_details(steps, NULL);
		read_events(feed, NEVER);
		steps__end_events(steps, feed->facts->end_ns);
	}
	AUTO_ARRAY uint64_t *task_ns = timeline__take_task_times(steps->timeline);

	report->start_ns = MAX(report->end_ns, feed->facts->start_ns);
	report->end_ns = MAX(steps->done.now_ns, report->start_ns);
	describe__host(report, feed->facts, &steps->done);
	arr_each (each, steps->jvms) {
		struct traced_jvm *jvm = *each;

		if (last || jvm->facts->end_ns <= report->end_ns - LAST_LINES_NS)
			steps__finish_jvm(steps, jvm);
		else
			timeline__report_jvm(steps->timeline, jvm->timeline);
		describe__jvm(&jvm->report, feed->facts, jvm->facts);
		jvm->report.span_ns = overlap(report->start_ns, report->end_ns,
					      jvm->facts->start_ns, jvm->facts->end_ns);
		arrput(report->jvms, jvm->report);
	}
	if (feed->lists_processes)
		report->processes = describe__processes(feed->facts, task_ns);
	feed->reported = true;
	return report;
}

void feed__free(struct feed *feed)
{
	if (!feed)
		return;
	if (feed__report(feed, true)) {
		drop_report(feed);
		steps__release(&feed->steps);
	}
	arr_each (chunk, feed->waiting)
		free(*chunk);
	arrfree(feed->waiting);
	unpacker__free(feed->unpacker);
	facts__free(feed->facts);
	strings__free(&feed->report.strings);
	free(feed);
}
