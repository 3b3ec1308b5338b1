#include "watch/feed.h"

#include <errno.h>
#include <unistd.h>

#include "watch/seen.h"

/* A phase's lines and events are recorded by different threads; by now all have arrived. */
#define SETTLE_NS (500 * MSEC)
/* To leave less of a phase unexplained than this is not worth a second analysis. */
#define WORTH_REACHING_NS (10 * MSEC)
/* How far, and how often, to look for the beginning of a record whose end was not understood. */
#define SEARCH_NS (60 * SECOND)
#define FORGET_JVM_NS (10 * SECOND)

struct follower {
	int64_t key; /* the pid */
	struct seen seen;
	int64_t reported_ns;
	int64_t stopped_since_ns; /* the start of a stop that has not been seen to end, or 0 */
	bool ended_stopped;	  /* the JVM or the capture has ended in it */
};

struct feed {
	struct window *window;
	struct follower *jvms; /* a hash map */
	int64_t end_ns;	       /* of the last report; 0 at first */
	int64_t next_search_ns;
};

struct feed *feed__new(struct window *window)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));

	feed->window = window;
	return feed;
}

void feed__free(struct feed *feed)
{
	if (!feed)
		return;
	for (ptrdiff_t i = 0; i < hmlen(feed->jvms); i++)
		seen__release(&feed->jvms[i].seen);
	hmfree(feed->jvms);
	free(feed);
}

static struct follower *follower_of(struct feed *feed, int64_t pid)
{
	if (hmgeti(feed->jvms, pid) < 0)
		hmputs(feed->jvms, ((struct follower){ .key = pid }));
	return hmgetp(feed->jvms, pid);
}

static void follow_stop(struct follower *follower, const struct report_phase *phase)
{
	if (phase->kind == PHASE_CONCURRENT || phase->kind == PHASE_STALL)
		return;
	if (phase->traits & TRAIT_UNFINISHED)
		follower->stopped_since_ns = follower->stopped_since_ns ?: phase->start_ns;
	else if (phase->start_ns + phase->wall_ns / 2 > follower->stopped_since_ns)
		follower->stopped_since_ns = 0;
}

static void drop_old_phases(struct feed *feed, struct report_jvm *jvm, int64_t end_ns, bool last)
{
	int64_t settled_ns = last ? INT64_MAX : end_ns - SETTLE_NS;
	struct follower *follower = follower_of(feed, jvm->pid);
	size_t kept = 0;

	follower->reported_ns = end_ns;
	arr_each (phase, jvm->phases) {
		bool is_new = phase->start_ns != UNKNOWN && !seen__has(&follower->seen, phase);
		bool delivered = is_new && phase->start_ns + phase->wall_ns <= settled_ns;

		if (is_new)
			follow_stop(follower, phase);
		follower->ended_stopped |= delivered && (phase->traits & TRAIT_UNFINISHED);
		if (delivered)
			jvm->phases[kept++] = *phase;
		else
			report_phase__release(phase);
	}
	if (jvm->phases)
		arrsetlen(jvm->phases, kept);
}

static int analyse(struct feed *feed, int64_t from_ns, struct feed_options wanted,
		   struct report **report, struct error *error)
{
	struct report_options options = { .gc_id = UNKNOWN,
					  .all_phases = true,
					  .timeline = wanted.timeline,
					  .since_ns = feed->end_ns };
	int snapshot = window__snapshot(feed->window, from_ns, INT64_MAX, error);

	if (snapshot < 0)
		return snapshot;
	int status = snapshot__analyse(snapshot, &options, report, error);

	close(snapshot);
	if (status)
		return status;
	if ((*report)->end_ns == UNKNOWN) {
		report__free(*report);
		return fail(error, EAGAIN, "nothing has been recorded yet");
	}
	arr_each (jvm, (*report)->jvms)
		drop_old_phases(feed, jvm, (*report)->end_ns, wanted.last);
	return 0;
}

static bool has_ended(const struct follower *follower, const struct report *report)
{
	return follower->ended_stopped || follower->reported_ns < report->end_ns;
}

/* A phase shows only once it has ended, and may have begun long before the analysed stretch. */
static int64_t earliest_need(struct feed *feed, const struct report *report, bool last)
{
	int64_t from_ns = report->start_ns;

	arr_each (jvm, report->jvms) {
		arr_each (phase, jvm->phases)
			if (MIN(phase->wall_ns, report->start_ns - phase->start_ns) >=
			    WORTH_REACHING_NS)
				from_ns = MIN(from_ns, phase->start_ns);
		if (jvm->unread_lines > 0 && report->end_ns >= feed->next_search_ns) {
			feed->next_search_ns = report->end_ns + 2 * SEARCH_NS;
			from_ns = MIN(from_ns, report->start_ns - SEARCH_NS);
		}
	}
	/* A JVM that was killed in a stop, as a liveness probe would, never logs it. */
	for (ptrdiff_t i = 0; i < hmlen(feed->jvms); i++) {
		struct follower *follower = &feed->jvms[i];

		if (follower->stopped_since_ns && (last || has_ended(follower, report)))
			from_ns = MIN(from_ns, follower->stopped_since_ns);
	}
	return from_ns;
}

static void remember(struct feed *feed, const struct report *report)
{
	arr_each (jvm, report->jvms)
		seen__add(&follower_of(feed, jvm->pid)->seen, jvm->phases,
			  feed->end_ns - 10 * FEED_OVERLAP_NS);
	/* A JVM that is gone stays known while reaching back could still show it. */
	int64_t horizon_ns = window__start_for(feed->window, 0) - FORGET_JVM_NS;

	for (ptrdiff_t i = hmlen(feed->jvms) - 1; i >= 0; i--) {
		struct follower *follower = &feed->jvms[i];

		if (has_ended(follower, report))
			follower->stopped_since_ns = 0;
		follower->ended_stopped = false;
		if (follower->reported_ns < horizon_ns) {
			seen__release(&follower->seen);
			(void)hmdel(feed->jvms, follower->key);
		} else if (follower->reported_ns < report->end_ns - FORGET_JVM_NS) {
			seen__release(&follower->seen);
			follower->seen.floor_ns = follower->reported_ns + 1;
		}
	}
}

int feed__next(struct feed *feed, struct feed_options options, struct report **report,
	       struct error *error)
{
	int64_t from_ns = feed->end_ns - FEED_OVERLAP_NS;

	if (window__start_for(feed->window, from_ns) == UNKNOWN)
		return fail(error, EAGAIN, "nothing has been recorded yet");
	int status = analyse(feed, from_ns, options, report, error);

	if (status)
		return status;
	int64_t need_ns = earliest_need(feed, *report, options.last);

	if (window__start_for(feed->window, need_ns) < window__start_for(feed->window, from_ns)) {
		report__free(*report);
		status = analyse(feed, need_ns, options, report, error);
		if (status)
			return status;
	}
	remember(feed, *report);
	(*report)->start_ns = MAX((*report)->start_ns, feed->end_ns);
	feed->end_ns = (*report)->end_ns;
	return 0;
}
