/* Evidence and advice for the causes within the JVM, and where there is no known cause. */
#include "diagnose/diagnosis.h"

void explain_safepoint_delay(const struct report_jvm *jvm, struct explanation *why)
{
	if (!jvm->trace) {
		ADVISE("-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50 makes the JVM name "
		       "the late thread.");
		return;
	}
	if (flags__value(jvm->flags, "UseCountedLoopSafepoints") == 0)
		ADVISE("Add -XX:+UseCountedLoopSafepoints%s, so that long loops poll.",
		       jvm->jdk_major >= 10 ? " -XX:LoopStripMiningIter=1000" : "");
	ADVISE("Look in %s for a long counted loop, or a large array copy or fill.",
	       why->culprits.first ? why->culprits.first->name : "the late thread");
}

/* Describes the largest group of pauses or, with no pauses, of any phases. */
void explain_none(const struct report_jvm *jvm, struct explanation *why)
{
	const struct report_group *largest = NULL;
	const struct report_step *longest = NULL;
	int workers = jvm->trace->most_workers;

	arr_each (group, jvm->groups)
		if (!largest || (group->kind == PHASE_PAUSE && largest->kind != PHASE_PAUSE))
			largest = group;
	if (!largest || !largest->times.total_ns)
		return;
	arr_each (step, largest->steps)
		if (!longest || step->wall_ns > longest->wall_ns)
			longest = step;
	AUTO_FREE char *text = xasprintf(
		"%s (%" PRId64 " of them) took %s and kept %.1f CPUs busy", largest->name,
		largest->times.count, duration(largest->times.total_ns).text,
		(double)largest->account->crew_ns[STATE_ON_CPU] / (double)largest->times.total_ns);

	if (workers)
		text__append(&text, ", with up to %s", counted(workers, "worker").text);
	if (longest)
		text__append(&text, "; its longest step is %s (%s)", longest->name,
			     duration(longest->wall_ns).text);
	EVIDENCE("%s.", text);
}

void explain_unknown(const struct report_jvm *jvm, struct explanation *why)
{
	if (why->report->lost_events > 0)
		EVIDENCE("%" PRId64 " scheduler events were lost.", why->report->lost_events);
	ADVISE("Trace again%s; `gcwhy doctor` shows what this host hides.",
	       jvm->profile ? "" : " with --stacks");
}
