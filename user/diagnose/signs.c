/* The findings of a log: what its signs suggest, what else would explain them, and the proof. */
#include "diagnose/tuning.h"
#include "model/thresholds.h"

#define BIT(cause) (1U << (cause))
_Static_assert(CAUSE_COUNT <= 32, "Each cause needs a bit");
#define NO_CPU (BIT(CAUSE_CPU_QUOTA) | BIT(CAUSE_OTHER_PROCESS) | BIT(CAUSE_STEAL))
#define BLOCKED (BIT(CAUSE_DISK_IO) | BIT(CAUSE_SWAP) | BIT(CAUSE_FROZEN))

/* clang-format off */
static const struct meaning {
	const char *summary;
	enum cause suggests;
	unsigned alternatives;
	const char *advice; /* for a sign of no one cause; otherwise that cause gives the advice */
} meanings[SIGN_COUNT] = {
	[SIGN_OFF_CPU] = { "The GC was kept waiting, with no thread of the JVM on a CPU",
		CAUSE_UNKNOWN, NO_CPU | BLOCKED | BIT(CAUSE_LOG_WRITE) | BIT(CAUSE_MEMORY_RECLAIM),
		"Look for throttling in the cgroup's cpu.stat, busy neighbours, swap, and a slow "
		"disk under the log." },
	[SIGN_UNTIMED] = { "The JVM stayed stopped outside its GC work, probably writing its log",
		CAUSE_LOG_WRITE, BLOCKED | NO_CPU | BIT(CAUSE_LOG_WRITE) },
	[SIGN_REGROWTH] = { "Pauses probably took page faults in a heap that shrinks and regrows",
		CAUSE_PAGE_FAULTS, BIT(CAUSE_MEMORY_RECLAIM) | BIT(CAUSE_SWAP) },
	[SIGN_HIGH_SYS] = { "Pauses spent most of their CPU time in the kernel",
		CAUSE_TOO_MANY_GC_THREADS, BIT(CAUSE_PAGE_FAULTS) | BIT(CAUSE_MEMORY_RECLAIM) |
			BIT(CAUSE_SWAP) | BIT(CAUSE_TOO_MANY_GC_THREADS),
		"Look at free memory, the cgroup's memory limit and transparent huge pages. "
		"-XX:+AlwaysPreTouch takes first-touch page faults out of pauses." },
	[SIGN_IDLE_WORKERS] = {
		"Young pauses kept few of their workers busy, for lack of CPUs or of parallel work",
		CAUSE_TOO_MANY_GC_THREADS, NO_CPU | BIT(CAUSE_GC_WORK) | BIT(CAUSE_WORKERS_STACKED) |
			BIT(CAUSE_TOO_MANY_GC_THREADS),
		"Compare -XX:ParallelGCThreads with the CPUs and the quota that the JVM really has." },
	[SIGN_SLOW_SAFEPOINT] = { "Threads were slow to reach safepoints",
		CAUSE_SAFEPOINT_DELAY, NO_CPU | BLOCKED | BIT(CAUSE_SAFEPOINT_DELAY) },
	[SIGN_OTHER_STOP] = { "Safepoints stopped the application outside any logged GC pause",
		CAUSE_UNKNOWN, BIT(CAUSE_VM_OPERATION) | BIT(CAUSE_SAFEPOINT_DELAY) | BIT(CAUSE_LOG_WRITE) |
			NO_CPU | BLOCKED },
};
/* clang-format on */

/* Whether the rest of the log agrees with what the sign suggests. */
static bool is_borne_out(const struct report_jvm *jvm, enum sign sign)
{
	const struct total *stopped = jvm->signs->stopped;
	bool waited = stopped[SIGN_OFF_CPU].ns >= MAX(JUDGED_NS, stopped[sign].ns / LISTED_DIVISOR);

	switch (meanings[sign].suggests) {
	case CAUSE_LOG_WRITE:
		return !waited || stopped[SIGN_OFF_CPU].ns <= stopped[sign].ns;
	case CAUSE_TOO_MANY_GC_THREADS:
		return jvm->cpus > 0 && jvm->parallel_workers / 2 > jvm->cpus;
	case CAUSE_SAFEPOINT_DELAY:
		/* A lack of CPU delays safepoints too, but it then delays pauses about as much. */
		return !waited && (stopped[sign].longest_ns >= SERIOUS_LONGEST_NS ||
				   stopped[sign].longest_ns / 2 >= jvm->pauses.max_ns);
	default:
		return true;
	}
}

/* Only the verdict's alternatives are listed. */
static void offer_alternatives(struct report_jvm *jvm, const struct explanation *why,
			       unsigned alternatives)
{
	for (enum cause other = 0; why->finding == jvm->verdict.findings && other < CAUSE_COUNT;
	     other++)
		if (other != why->finding->cause && (alternatives & BIT(other)))
			arrput(jvm->verdict.alternatives, other);
}

static const char *describe(struct strings *strings, const struct signs *signs, enum sign sign)
{
	const struct total *total = &signs->stopped[sign];
	bool of_safepoints = sign == SIGN_SLOW_SAFEPOINT || sign == SIGN_OTHER_STOP;

	if (sign == SIGN_OFF_CPU && total->ns < JUDGED_NS && signs->concurrent_off_cpu.count)
		return strings__format(strings, "%s: at least %s of %s in concurrent phases.",
				       meanings[sign].summary,
				       duration(signs->concurrent_off_cpu.ns).text,
				       duration(signs->concurrent.ns).text);
	return strings__format(strings, "%s: %s of %s stopped, in %s.", meanings[sign].summary,
			       duration(total->ns).text,
			       duration(MAX(signs->stops.ns, total->ns)).text,
			       counted(total->count, of_safepoints ? "safepoint" : "pause").text);
}

/* The listed phase in which the sign put most time in question. With none, suspect_ns is 0. */
static struct report_phase worst_with(const struct report_jvm *jvm, enum sign sign)
{
	struct report_phase worst = { 0 };

	phases_each (phase, jvm)
		if (phase->sign == sign && phase->suspect_ns > worst.suspect_ns)
			worst = *phase;
	return worst;
}

static void tell_worst(const struct report_jvm *jvm, struct explanation *why, enum sign sign)
{
	struct report_phase worst = worst_with(jvm, sign);
	double cpus =
		((double)worst.user_ns + (double)worst.sys_ns) / (double)MAX(worst.wall_ns, 1);

	if (sign == SIGN_SLOW_SAFEPOINT && worst.trigger && *worst.trigger)
		EVIDENCE("The slowest was for %s, and took %s to reach.", worst.trigger,
			 duration(worst.wall_ns).text);
	if (sign == SIGN_IDLE_WORKERS && worst.workers > 0)
		EVIDENCE("In a pause of %s, %s kept %.1f CPUs busy.", duration(worst.wall_ns).text,
			 counted(worst.workers, "worker").text, cpus);
}

static void find_sign(struct report_jvm *jvm, struct explanation *why, const struct ranked *ranked)
{
	enum sign sign = ranked->suspect - SUSPECT_OF_SIGN(0);
	const struct meaning *meaning = &meanings[sign];
	const struct total *concurrent = &jvm->signs->concurrent_off_cpu;
	enum cause cause = jvm->verdict.sign_causes[sign];

	add_finding(jvm, why, finding_of(jvm, cause, &ranked->harm));
	if (cause != CAUSE_UNKNOWN)
		why->finding->victim =
			causes[cause].family == FAMILY_JVM ? VICTIM_APPLICATION : VICTIM_GC;
	offer_alternatives(jvm, why, meaning->alternatives);
	SUMMARISE("%s", describe(why->strings, jvm->signs, sign));
	if (sign == SIGN_OFF_CPU && jvm->signs->stopped[sign].ns >= JUDGED_NS && concurrent->count)
		EVIDENCE("Concurrent phases waited too, for at least %s.",
			 duration(concurrent->ns).text);
	tell_worst(jvm, why, sign);
	if (sign == SIGN_OTHER_STOP)
		ADVISE("%s names each operation and splits its time.", safepoint_flags(jvm, why));
	else if (cause == CAUSE_UNKNOWN && meaning->advice)
		ADVISE("%s", meaning->advice);
	else
		explain(jvm, why, meaning->suggests);
}

/* Whether much of the finding's harm came of a concurrent collector falling behind. */
static bool fell_behind(const struct report_jvm *jvm, const struct finding *finding)
{
	int64_t ns = 0;

	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_EXPLICIT_FULL; damage++)
		ns = known_sum(ns, jvm->signs->damage[damage].ns);
	return finding->cause == CAUSE_ALLOCATION_RATE &&
	       collectors[jvm->collector].avoids_full_gc &&
	       ns > known_sum(finding->stopped_ns, finding->stalled_ns) / 2;
}

/* These two causes are what remains once the OS is cleared, and a log cannot always clear it. */
static void doubt_own_cause(struct report_jvm *jvm, struct explanation *why)
{
	const struct total *untimed = &jvm->signs->untimed_pauses;
	struct finding *finding = why->finding;

	if (fell_behind(jvm, finding)) {
		EVIDENCE("A log cannot show whether the concurrent threads had their CPUs.");
		offer_alternatives(jvm, why, NO_CPU | BIT(CAUSE_APP_THREADS));
	}
	if (finding->cause != CAUSE_GC_WORK || untimed->ns <= finding->stopped_ns / 2)
		return;
	finding->cause = CAUSE_UNKNOWN;
	finding->victim = VICTIM_NONE;
	SUMMARISE("The log has no CPU times for %s (%s), so it cannot tell GC work from waiting.",
		  counted(untimed->count, "long pause").text, duration(untimed->ns).text);
	offer_alternatives(jvm, why, BIT(CAUSE_GC_WORK) | NO_CPU | BLOCKED);
	/* A log that shows PermGen has the details, from a JDK too old to print CPU times. */
	if (collectors[jvm->collector].logs_pause_times && !jvm->own.metaspace.is_permgen)
		ADVISE("For CPU times add %s.",
		       logging_flag(jvm, why, "-Xlog:gc*", "-XX:+PrintGCDetails"));
}

static void find_no_harm(struct report_jvm *jvm, struct explanation *why, const struct toll *toll)
{
	/* Code that is not compiled runs many times slower, and no log shows that. */
	if (jvm->own.counts.code_cache_exhausted && why->report->gc_id == UNKNOWN) {
		jvm->verdict.severity = SEVERITY_UNKNOWN;
		find_own_cause(jvm, why, toll, &(struct ranked){ CAUSE_CODE_CACHE });
		EVIDENCE("A log cannot show how much slower the application runs for that.");
		return;
	}
	if (jvm->pauses.count || jvm->signs->concurrent.longest_ns < SECOND) {
		find_healthy(jvm, why);
		return;
	}
	jvm->verdict.severity = SEVERITY_UNKNOWN;
	add_finding(jvm, why, finding_of(jvm, CAUSE_UNKNOWN, &(struct harm){ 0 }));
	offer_alternatives(jvm, why, BIT(CAUSE_NONE) | BIT(CAUSE_APP_THREADS) | NO_CPU);
	SUMMARISE("The log shows no sign of starvation, and cannot exclude it: for concurrent "
		  "phases only a trace can.");
}

/* The first finding carries what the log lacks, and the way to a proof. */
static void complete_verdict(const struct report_jvm *jvm, struct explanation *why)
{
	why->finding = jvm->verdict.findings;
	if (jvm->verdict.severity && jvm->groups && jvm->span_ns == UNKNOWN) {
		EVIDENCE("The log has no time stamps, so the share of the time is unknown.");
		ADVISE("For stamps add %s.",
		       logging_flag(jvm, why, "the uptime decorator", "-XX:+PrintGCTimeStamps"));
	}
	if (!jvm->verdict.alternatives)
		return;
	ADVISE("To prove it, run as root while it happens: gcwhy trace -p %s",
	       jvm->pid > 0 ? strings__format(why->strings, "%" PRId64, jvm->pid) : "PID");
	ADVISE("If it is rare, leave this running: gcwhy watch --dir /var/lib/gcwhy");
}

void find_from_signs(struct report_jvm *jvm, struct explanation *why)
{
	struct verdict *verdict = &jvm->verdict;
	struct toll toll = toll__unpack(&jvm->signs->toll);

	toll.span_ns = jvm->span_ns;
	settle_own_causes(why->report, jvm, &toll, 0);

	struct ranking ranking = rank(&toll, report_jvm__least_span(jvm));

	jvm->harm = toll.harm;
	jvm->harm.denied_ns = UNKNOWN;
	/* Every collector pauses, so a log with no stop is one that leaves them out. */
	if (!jvm->signs->stops.count && why->report->gc_id == UNKNOWN) {
		jvm->harm.stopped_ns = UNKNOWN;
		jvm->harm.longest_ns = jvm->harm.longest_ns ?: UNKNOWN;
	}
	verdict->severity = ranking.severity;
	verdict->inferred = true;
	for (enum sign sign = 0; sign < SIGN_COUNT; sign++)
		verdict->sign_causes[sign] =
			is_borne_out(jvm, sign) ? meanings[sign].suggests : CAUSE_UNKNOWN;
	for (const struct ranked *each = ranking.suspects; each < ranking.suspects + ranking.count;
	     each++) {
		if (each->suspect >= SUSPECT_OF_SIGN(0)) {
			find_sign(jvm, why, each);
		} else {
			find_own_cause(jvm, why, &toll, each);
			doubt_own_cause(jvm, why);
		}
	}
	if (!ranking.count)
		find_no_harm(jvm, why, &toll);
	find_notable(jvm, why, &toll);
	complete_verdict(jvm, why);
	find_logged_damage(jvm, why->strings);
}
