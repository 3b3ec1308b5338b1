/* Evidence and advice for late safepoints, and where there is no known cause. */
#include "diagnose/tuning.h"

void explain_safepoint_delay(const struct report_jvm *jvm, struct explanation *why)
{
	const char *late = why->culprits.first ? why->culprits.first->name : jvm->own.late_thread;

	if (jvm->own.late_thread)
		EVIDENCE("The JVM named a thread that was late: %s.", jvm->own.late_thread);
	if (!jvm->trace && !late) {
		ADVISE("%s-XX:SafepointTimeoutDelay=50 makes the JVM name the late thread.",
		       is_on(jvm, "SafepointTimeout") ? "" : "-XX:+SafepointTimeout ");
		return;
	}
	if (flags__value(jvm->flags, "UseCountedLoopSafepoints") == 0)
		ADVISE("Add -XX:+UseCountedLoopSafepoints%s, so that long loops poll.",
		       jvm->jdk_major >= 10 ? " -XX:LoopStripMiningIter=1000" : "");
	ADVISE("Look in %s for a long counted loop, or a large array copy or fill.",
	       late ?: "the late thread");
}

/* A healthy verdict has neither evidence nor advice. */
void explain_none(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_unknown(const struct report_jvm *jvm, struct explanation *why)
{
	if (!jvm->trace) {
		ADVISE("%s shows what the JVM did while it was stopped.",
		       logging_flag(jvm, why, "-Xlog:gc*,safepoint", "-XX:+PrintGCDetails"));
		return;
	}
	if (why->report->lost_events > 0)
		EVIDENCE("%" PRId64 " scheduler events were lost.", why->report->lost_events);
	ADVISE("Trace again%s; `gcwhy doctor` shows what this host hides.",
	       jvm->profile ? "" : " with --stacks");
}
