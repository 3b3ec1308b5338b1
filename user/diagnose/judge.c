#include "diagnose/judge.h"

#include "diagnose/ranking.h"
#include "diagnose/weigh.h"
#include "model/thresholds.h"

/* A phase is reported this soon after its end. */
#define REPORTING_NS (2 * SECOND)

struct judge {
	int64_t open_stop_ns, open_at_ns; /* the latest that was under way, and when */
	struct weigher weigher;
	struct toll *recent; /* one for each report, the oldest first */
};

struct judge *judge__new(void)
{
	return xcalloc(1, sizeof(struct judge));
}

void judge__free(struct judge *judge)
{
	if (!judge)
		return;
	weigher__release(&judge->weigher);
	arrfree(judge->recent);
	free(judge);
}

/* Drops the tolls that the window does not need, and adds up the rest. */
static struct toll sum_window(struct judge *judge)
{
	struct toll sum = { 0 };
	ptrdiff_t first = arrlen(judge->recent);

	while (first && sum.span_ns < JUDGED_WINDOW_NS)
		toll__add(&sum, &judge->recent[--first]);
	arr_drop_first(judge->recent, first);
	return sum;
}

/* A stop has its cause only once it has ended, but the JVM is not healthy meanwhile. */
static void add_open_stop(struct judge *judge, int64_t open_ns, int64_t now_ns, struct toll *window)
{
	if (open_ns) {
		judge->open_stop_ns = open_ns;
		judge->open_at_ns = now_ns;
	} else if (now_ns > judge->open_at_ns + REPORTING_NS ||
		   window->harm.longest_ns >= judge->open_stop_ns) {
		judge->open_stop_ns = 0;
	}
	int64_t room_ns = window->span_ns - harm__in_all_ns(&window->harm);

	toll__charge(window, CAUSE_UNKNOWN, severity_of_length(judge->open_stop_ns),
		     (struct harm){ .stopped_ns = MIN(judge->open_stop_ns, MAX(room_ns, 0)),
				    .longest_ns = judge->open_stop_ns });
}

struct judged judge__add(struct judge *judge, const struct report *report,
			 const struct report_jvm *jvm)
{
	struct toll latest = weigh(&judge->weigher, report, jvm);
	struct judged judged = { .harm = latest.harm };

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		judged.harm_ns[cause] =
			harm__in_all_ns(&latest.costs[cause].from[SEVERITY_HEALTHY]);
	/* Reports that cover no time, as in a gap, must not pile up. */
	if (arrlen(judge->recent) && !latest.span_ns)
		toll__add(&arrlast(judge->recent), &latest);
	else
		arrput(judge->recent, latest);

	struct toll window = sum_window(judge);

	add_open_stop(judge, jvm->trace->open_stop_ns, report->end_ns, &window);
	struct ranking ranking = rank(&window, LEAST_OPEN_SPAN_NS);
	struct judgement *recent = &judged.recent;

	*recent = (struct judgement){ ranking.severity, (enum cause)ranking.suspects->suspect,
				      ranking.suspects->victim, window.harm, window.span_ns };
	if (!recent->severity && blind_spot(report, jvm, &window)) {
		recent->severity = SEVERITY_UNKNOWN;
		recent->cause = CAUSE_UNKNOWN;
	}
	hide_unmeasured(report, jvm, &recent->harm);
	hide_unmeasured(report, jvm, &judged.harm);
	return judged;
}
