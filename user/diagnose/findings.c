/* The findings that read the same from a log and from a trace. */
#include "diagnose/diagnosis.h"

struct finding finding_of(const struct report_jvm *jvm, enum cause cause, const struct harm *harm)
{
	return (struct finding){
		.cause = cause,
		.stopped_ns = jvm->harm.stopped_ns == UNKNOWN ? UNKNOWN : harm->stopped_ns,
		.stalled_ns = jvm->harm.stalled_ns == UNKNOWN ? UNKNOWN : harm->stalled_ns,
		.denied_ns = jvm->harm.denied_ns == UNKNOWN ? UNKNOWN : harm->denied_ns,
		.concurrent_ns = jvm->trace ? 0 : UNKNOWN,
	};
}

void add_finding(struct report_jvm *jvm, struct explanation *why, struct finding finding)
{
	AUTO_ARRAY struct culprit_group *groups = culprit_groups(jvm->culprits, finding.culprits);

	arrput(jvm->verdict.findings, finding);
	why->finding = &arrlast(jvm->verdict.findings);
	why->culprits = groups ? *groups : (struct culprit_group){ 0 };
	why->headline = causes[finding.cause].summary;
}

bool is_found(const struct report_jvm *jvm, enum cause cause)
{
	arr_each (finding, jvm->verdict.findings)
		if (finding->cause == cause)
			return true;
	return false;
}

void settle_own_causes(const struct report *report, const struct report_jvm *jvm, struct toll *toll,
		       int64_t known)
{
	for (enum cause reason = FIRST_OWN_CAUSE; reason < CAUSE_COUNT; reason++)
		toll__move(toll, reason, own_cause(jvm, reason));
	if (report->gc_id == UNKNOWN)
		toll->costs[jvm->out_of_memory.cause].out_of_memory +=
			jvm->out_of_memory.count - known;
}

/* " That stopped the application for 9.3 s of 10 s, up to 80 ms at a time." */
static char *describe_harm(const struct report_jvm *jvm, const struct cost *cost,
			   const struct harm *harm)
{
	const struct harm *all = &cost->from[SEVERITY_HEALTHY];
	bool stopped = harm->stopped_ns > harm->stalled_ns / 20;
	bool stalled = harm->stalled_ns > harm->stopped_ns / 20;
	char *text = xasprintf(" That %s the application for %s", stopped ? "stopped" : "stalled",
			       duration(stopped ? harm->stopped_ns : harm->stalled_ns).text);

	if (stopped && stalled)
		text__append(&text, " and stalled it for %s", duration(harm->stalled_ns).text);
	if (report_jvm__span_for_shares(jvm) != UNKNOWN &&
	    harm->stopped_ns < jvm->span_ns / 100 * 99)
		text__append(&text, " of %s", duration(jvm->span_ns).text);
	if (severity_of_length(harm->longest_ns) && (harm->stopped_ns < all->stopped_ns / 10 * 9 ||
						     harm->stalled_ns < all->stalled_ns / 10 * 9))
		text__append(&text, " in its long %s alone", stopped ? "stops" : "stalls");
	if (harm->longest_ns && harm->longest_ns < MAX(harm->stopped_ns, harm->stalled_ns) / 10 * 9)
		text__append(&text, ", up to %s at a time", duration(harm->longest_ns).text);
	text__append(&text, ".");
	return text;
}

static const char *describe_failure(const struct report_jvm *jvm)
{
	const struct memory_errors *errors = jvm->trace ? &jvm->trace->errors : NULL;

	if (!errors || jvm->out_of_memory.count || errors->count > errors->earlier)
		return "The JVM threw OutOfMemoryError.";
	if (errors->count || (jvm->past && jvm->past->out_of_memory.count))
		return "The JVM threw OutOfMemoryError before the trace, and threads may have died "
		       "of it.";
	return "The JVM has been idle since its last full collections failed, and threads may have "
	       "died of OutOfMemoryError.";
}

void find_own_cause(struct report_jvm *jvm, struct explanation *why, const struct toll *toll,
		    const struct ranked *ranked)
{
	const struct cost *cost = &toll->costs[ranked->suspect];
	const struct harm *harm = ranked->harm.stopped_ns || ranked->harm.stalled_ns
					  ? &ranked->harm
					  : &cost->from[SEVERITY_HEALTHY];
	AUTO_FREE char *harmed =
		harm->stopped_ns || harm->stalled_ns ? describe_harm(jvm, cost, harm) : NULL;

	add_finding(jvm, why, finding_of(jvm, ranked->suspect, harm));
	why->finding->victim = VICTIM_APPLICATION;
	explain(jvm, why, ranked->suspect);
	SUMMARISE("%s.%s", why->headline, harmed ?: "");
	if (cost->out_of_memory)
		SUMMARISE("%s %s", why->finding->summary, describe_failure(jvm));
}

void find_notable(struct report_jvm *jvm, struct explanation *why, const struct toll *toll)
{
	for (enum cause cause = FIRST_OWN_CAUSE; cause < CAUSE_COUNT; cause++) {
		if (why->report->gc_id != UNKNOWN || !own_cause__is_notable(jvm, cause) ||
		    is_found(jvm, cause))
			continue;
		if (jvm->verdict.severity) {
			find_own_cause(jvm, why, toll, &(struct ranked){ cause });
			continue;
		}
		/* A healthy JVM needs no advice, but may outgrow this. */
		why->finding = jvm->verdict.findings;
		if (cause == CAUSE_CODE_CACHE && jvm->own.counts.code_cache_exhausted)
			EVIDENCE("The code cache ran out of room, which stops the JIT compilers.");
		else if (cause == CAUSE_GC_LOCKER)
			EVIDENCE("%s. By default the log leaves out how long threads waited.",
				 causes[cause].summary);
		else
			EVIDENCE("%s, at little cost so far.", causes[cause].summary);
	}
}

void find_healthy(struct report_jvm *jvm, struct explanation *why)
{
	add_finding(jvm, why, finding_of(jvm, CAUSE_NONE, &(struct harm){ 0 }));
	if (why->report->gc_id != UNKNOWN)
		SUMMARISE("By itself, GC(%" PRId64 ") did not hurt the application.",
			  why->report->gc_id);
	else if (jvm->harm.stopped_ns == UNKNOWN)
		SUMMARISE("The log shows no harm, but leaves the pauses out: -Xlog:gc* has them.");
	else if (jvm->harm.denied_ns == UNKNOWN)
		SUMMARISE("The GC did not hurt the application. Whether it was denied a CPU "
			  "only a trace %scan show.",
			  jvm->trace ? "with BPF " : "");
	else if (!jvm->groups)
		SUMMARISE("The application was not hurt. There was no GC in the %s traced.",
			  duration(jvm->span_ns).text);
	else
		SUMMARISE("The application was not hurt: it was seldom stopped, never for long, "
			  "and had its CPUs.");
}
