#include "diagnose/judge.h"

#include "diagnose/ranking.h"
#include "diagnose/weigh.h"
#include "model/thresholds.h"

struct judge {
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

struct judged judge__add(struct judge *judge, const struct report *report,
			 const struct report_jvm *jvm)
{
	struct toll latest = weigh(&judge->weigher, report, jvm);
	struct judged judged = { .harm = latest.harm };

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		const struct harm *harm = &latest.costs[cause].from[SEVERITY_HEALTHY];

		judged.harm_ns[cause] = harm->stopped_ns + harm->stalled_ns + harm->denied_ns;
	}
	/* Reports that cover no time, as in a gap, must not pile up. */
	if (arrlen(judge->recent) && !latest.span_ns)
		toll__add(&arrlast(judge->recent), &latest);
	else
		arrput(judge->recent, latest);

	struct toll window = sum_window(judge);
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
