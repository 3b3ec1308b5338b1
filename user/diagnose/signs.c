/* The findings of a log: what its signs suggest, what else would explain them, and the proof. */
#include "diagnose/diagnosis.h"

/* A sign or damage matters at this share of the stopped time, or if one phase lost this much. */
#define SHARE_DIVISOR 10
#define LONG_NS SECOND
/* Weak signs need more: serial work idles workers too, and concurrent phases sleep by design. */
#define WEAK_SHARE_DIVISOR 5
#define LEAST_OTHER_STOPS_NS (500 * MSEC)
#define ONE_LATE_THREAD_NS (500 * MSEC)
#define EXPLICIT_SHARE_DIVISOR 4
#define MANY_FULL_HEAPS 3

#define BIT(cause) (1U << (cause))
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
		CAUSE_TOO_MANY_GC_THREADS, NO_CPU | BIT(CAUSE_NONE) | BIT(CAUSE_WORKERS_STACKED) |
			BIT(CAUSE_TOO_MANY_GC_THREADS),
		"Compare -XX:ParallelGCThreads with the CPUs and the quota that the JVM really has." },
	[SIGN_SLOW_SAFEPOINT] = { "Threads were slow to reach safepoints",
		CAUSE_SAFEPOINT_DELAY, NO_CPU | BLOCKED | BIT(CAUSE_SAFEPOINT_DELAY) },
	[SIGN_OTHER_STOP] = { "Safepoints stopped the application outside any logged GC pause",
		CAUSE_UNKNOWN, BIT(CAUSE_NONE) | BIT(CAUSE_SAFEPOINT_DELAY) | BIT(CAUSE_LOG_WRITE) |
			NO_CPU | BLOCKED,
		"-Xlog:safepoint or, on JDK 8, -XX:+PrintSafepointStatistics names each operation "
		"and splits its time." },
};
/* clang-format on */

static bool matters(const struct signs *signs, enum sign sign)
{
	const struct total *total = &signs->stopped[sign];

	if (sign == SIGN_OFF_CPU &&
	    signs->concurrent_off_cpu.ns >= MAX(LONG_NS, signs->concurrent.ns / WEAK_SHARE_DIVISOR))
		return true;
	if (total->ns < (sign == SIGN_OTHER_STOP ? LEAST_OTHER_STOPS_NS : JUDGED_NS))
		return false;
	if (sign == SIGN_IDLE_WORKERS)
		return total->ns >= signs->stops.ns / WEAK_SHARE_DIVISOR;
	return total->ns >= signs->stops.ns / SHARE_DIVISOR || total->longest_ns >= LONG_NS ||
	       total->longest_ns >= MAX(JUDGED_NS, signs->stops.longest_ns / 2);
}

/* Whether the rest of the log agrees with what the sign suggests. */
static bool is_borne_out(const struct report_jvm *jvm, enum sign sign)
{
	const struct total *stopped = jvm->signs->stopped;
	bool waited = matters(jvm->signs, SIGN_OFF_CPU);

	switch (meanings[sign].suggests) {
	case CAUSE_LOG_WRITE:
		return !waited || stopped[SIGN_OFF_CPU].ns <= stopped[sign].ns;
	case CAUSE_TOO_MANY_GC_THREADS:
		return jvm->cpus > 0 && jvm->parallel_workers / 2 > jvm->cpus;
	case CAUSE_SAFEPOINT_DELAY:
		/* A lack of CPU delays safepoints too, but it then delays pauses about as much. */
		return !waited && (stopped[sign].longest_ns >= ONE_LATE_THREAD_NS ||
				   stopped[sign].longest_ns / 2 >= jvm->pauses.max_ns);
	default:
		return true;
	}
}

/* A log gives a finding no cost. Only the verdict's alternatives are listed. */
static void infer(struct report_jvm *jvm, struct explanation *why, enum cause cause,
		  unsigned alternatives)
{
	for (enum cause other = 0; !jvm->verdict.findings && other < CAUSE_UNKNOWN; other++)
		if (other != cause && (alternatives & BIT(other)))
			arrput(jvm->verdict.alternatives, other);
	add_finding(jvm, why, (struct finding){ cause, UNKNOWN, UNKNOWN });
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

static void find_sign(struct report_jvm *jvm, struct explanation *why, enum sign sign)
{
	const struct meaning *meaning = &meanings[sign];
	const struct total *concurrent = &jvm->signs->concurrent_off_cpu;

	infer(jvm, why, jvm->verdict.sign_causes[sign], meaning->alternatives);
	SUMMARISE("%s", describe(why->strings, jvm->signs, sign));
	if (sign == SIGN_OFF_CPU && jvm->signs->stopped[sign].ns >= JUDGED_NS && concurrent->count)
		EVIDENCE("Concurrent phases waited too, for at least %s.",
			 duration(concurrent->ns).text);
	if (why->finding->cause == CAUSE_UNKNOWN && meaning->advice)
		ADVISE("%s", meaning->advice);
	else
		explain(jvm, why, meaning->suggests);
}

/* Of the signs that matter and are not `done`: the costliest first, and the vaguest last. */
static enum sign next_sign(const struct signs *signs, unsigned done)
{
	enum sign worst = SIGN_NONE;

	for (enum sign sign = SIGN_NONE + 1; sign < SIGN_COUNT; sign++)
		if (!(done & BIT(sign)) && matters(signs, sign) &&
		    (!worst || (signs->stopped[sign].ns > signs->stopped[worst].ns &&
				sign != SIGN_OTHER_STOP)))
			worst = sign;
	return worst;
}

/* The time that the collector lost by falling behind. */
static int64_t damage_ns(const struct report_jvm *jvm)
{
	int64_t ns = 0;

	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++)
		if (collectors[jvm->collector].avoids_full_gc && damage != DAMAGE_EXPLICIT_FULL)
			ns = known_sum(ns, jvm->signs->damage[damage].ns);
	return ns;
}

static void find_falling_behind(struct report_jvm *jvm, struct explanation *why)
{
	bool full = jvm->signs->full_heaps > 0;

	infer(jvm, why, full ? CAUSE_NONE : CAUSE_UNKNOWN,
	      NO_CPU | BIT(CAUSE_NONE) | BIT(CAUSE_APP_THREADS));
	SUMMARISE("The collector fell behind the application, which cost %s. %s",
		  duration(damage_ns(jvm)).text,
		  full ? "The heap is too small: it was still nearly full after a full collection."
		       : "Either the heap leaves it too little room, or its concurrent threads "
			 "lacked CPU.");
	ADVISE(full ? "Raise -Xmx, or look for a leak."
		    : "If a trace shows that the concurrent threads had their CPUs, raise -Xmx or "
		      "-XX:ConcGCThreads.");
}

static void find_untimed(struct report_jvm *jvm, struct explanation *why)
{
	const struct total *untimed = &jvm->signs->untimed_pauses;

	infer(jvm, why, CAUSE_UNKNOWN, BIT(CAUSE_NONE) | NO_CPU | BLOCKED);
	SUMMARISE("The log has no CPU times for %s (%s), so it cannot tell GC work from waiting.",
		  counted(untimed->count, "long pause").text, duration(untimed->ns).text);
	if (collectors[jvm->collector].logs_pause_times)
		ADVISE("For CPU times add -Xlog:gc* or, on JDK 8, -XX:+PrintGCDetails.");
}

static void find_nothing(struct report_jvm *jvm, struct explanation *why)
{
	const struct cpu_times *timed = &jvm->signs->timed;
	const char *clear = "Nothing in the log suggests that the OS held the GC up.";

	if (!jvm->pauses.count && jvm->signs->concurrent.longest_ns >= LONG_NS) {
		infer(jvm, why, CAUSE_UNKNOWN, BIT(CAUSE_NONE) | BIT(CAUSE_APP_THREADS) | NO_CPU);
		SUMMARISE("The log shows no sign of starvation, and cannot exclude it: for "
			  "concurrent phases only a trace can.");
		return;
	}
	infer(jvm, why, CAUSE_NONE, 0);
	if (timed->wall_ns >= JUDGED_SUM_NS)
		SUMMARISE("%s Its pauses kept %.1f CPUs busy.", clear,
			  cpu_times__ns(timed) / (double)timed->wall_ns);
	else if (jvm->pauses.count)
		SUMMARISE("%s The longest pause took %s.", clear,
			  duration(jvm->pauses.max_ns).text);
	else
		SUMMARISE("%s", clear);
	if (jvm->signs->full_heaps >= MANY_FULL_HEAPS)
		ADVISE("%s left the heap nearly full: raise -Xmx, or look for a leak.",
		       counted(jvm->signs->full_heaps, "full collection").text);
}

/* The first finding carries what did not make a finding, and the way to a proof. */
static void complete_verdict(const struct report_jvm *jvm, struct explanation *why)
{
	const struct signs *signs = jvm->signs;

	why->finding = jvm->verdict.findings;
	for (enum sign sign = SIGN_NONE + 1; sign < SIGN_COUNT; sign++)
		if (signs->stopped[sign].ns >= JUDGED_NS && !matters(signs, sign))
			EVIDENCE("Too little to decide the verdict: %s",
				 describe(why->strings, signs, sign));
	if (signs->damage[DAMAGE_EXPLICIT_FULL].ns >=
	    MAX(signs->stops.ns / EXPLICIT_SHARE_DIVISOR, JUDGED_NS))
		ADVISE("Find who asks for the explicit full collections: System.gc(), RMI, or a "
		       "heap dump or histogram.");
	if (!jvm->verdict.alternatives)
		return;
	ADVISE("To prove it, run as root while it happens: gcwhy trace -p %s",
	       jvm->pid > 0 ? strings__format(why->strings, "%" PRId64, jvm->pid) : "PID");
	ADVISE("If it is rare, leave this running: gcwhy watch --dir /var/lib/gcwhy");
}

void find_from_signs(struct report_jvm *jvm, struct explanation *why)
{
	struct verdict *verdict = &jvm->verdict;
	int64_t least_ns = MAX(jvm->signs->stops.ns / SHARE_DIVISOR, JUDGED_NS);
	unsigned done = 0;

	verdict->inferred = true;
	for (enum sign sign = 0; sign < SIGN_COUNT; sign++)
		verdict->sign_causes[sign] =
			is_borne_out(jvm, sign) ? meanings[sign].suggests : CAUSE_UNKNOWN;
	for (enum sign sign; (sign = next_sign(jvm->signs, done)); done |= BIT(sign))
		find_sign(jvm, why, sign);
	if (damage_ns(jvm) >= least_ns)
		find_falling_behind(jvm, why);
	if (!verdict->findings && jvm->signs->untimed_pauses.ns >= least_ns)
		find_untimed(jvm, why);
	if (!verdict->findings)
		find_nothing(jvm, why);
	complete_verdict(jvm, why);
	find_logged_damage(jvm, why->strings);
}
