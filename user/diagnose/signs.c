/* The verdict on a log: what its signs suggest, what else would explain them, and the proof. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/tally.h"
#include "analysis/triage_signs.h"

#define BIT(cause) (1U << (cause))
#define NO_CPU (BIT(CAUSE_CPU_QUOTA) | BIT(CAUSE_OTHER_PROCESS) | BIT(CAUSE_STEAL))
#define BLOCKED (BIT(CAUSE_DISK_IO) | BIT(CAUSE_SWAP) | BIT(CAUSE_FROZEN))

#define SAY(list, ...) arrput(list, strings__format(court->strings, __VA_ARGS__))

struct court {
	struct report_jvm *jvm;
	const struct signs *signs;
	struct strings *strings;
};

static const struct {
	const char *summary;
	unsigned alternatives;
	const char *advice;
} meanings[SIGN_COUNT] = {
	[SIGN_OFF_CPU] = { "The GC was kept waiting, with no thread of the JVM on a CPU",
			   NO_CPU | BLOCKED | BIT(CAUSE_LOG_WRITE) | BIT(CAUSE_MEMORY_RECLAIM),
			   "Look for throttling in the cgroup's cpu.stat, busy neighbours, swap, "
			   "and a slow disk under the log." },
	[SIGN_UNTIMED] = { "The JVM stayed stopped outside its GC work, probably writing its log",
			   BLOCKED | NO_CPU | BIT(CAUSE_LOG_WRITE),
			   "If a trace confirms it, move the log to a quiet disk or tmpfs, or add "
			   "-Xlog:async (JDK 17 and later); -XX:+PerfDisableSharedMem stops the "
			   "hsperfdata writes." },
	[SIGN_REGROWTH] = { "Pauses probably took page faults in a heap that shrinks and regrows",
			    BIT(CAUSE_MEMORY_RECLAIM) | BIT(CAUSE_SWAP),
			    "If a trace confirms it, set -Xms to the value of -Xmx and add "
			    "-XX:+AlwaysPreTouch." },
	[SIGN_HIGH_SYS] = { "Pauses spent most of their CPU time in the kernel",
			    BIT(CAUSE_PAGE_FAULTS) | BIT(CAUSE_MEMORY_RECLAIM) | BIT(CAUSE_SWAP) |
				    BIT(CAUSE_TOO_MANY_GC_THREADS),
			    "Look at free memory, the cgroup's memory limit and transparent huge "
			    "pages. -XX:+AlwaysPreTouch takes first-touch page faults out of "
			    "pauses." },
	[SIGN_IDLE_WORKERS] = { "Young pauses kept few of their workers busy, for lack of CPUs or "
				"of parallel work",
				NO_CPU | BIT(CAUSE_NONE) | BIT(CAUSE_WORKERS_STACKED) |
					BIT(CAUSE_TOO_MANY_GC_THREADS),
				"Compare -XX:ParallelGCThreads with the CPUs and the quota that "
				"the JVM really has." },
	[SIGN_SLOW_SAFEPOINT] = { "Threads were slow to reach safepoints",
				  NO_CPU | BLOCKED | BIT(CAUSE_SAFEPOINT_DELAY),
				  "-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50 makes the "
				  "JVM name the late thread." },
	[SIGN_OTHER_STOP] = { "Safepoints stopped the application outside any logged GC pause",
			      BIT(CAUSE_NONE) | BIT(CAUSE_SAFEPOINT_DELAY) | BIT(CAUSE_LOG_WRITE) |
				      NO_CPU | BLOCKED,
			      "-Xlog:safepoint or, on JDK 8, -XX:+PrintSafepointStatistics names "
			      "each operation and splits its time." },
};

static struct finding *add_finding(struct court *court, enum cause cause, unsigned alternatives)
{
	struct verdict *verdict = &court->jvm->verdict;
	struct finding finding = { .cause = cause,
				   .stopped_ns = UNKNOWN,
				   .concurrent_ns = UNKNOWN };

	for (enum cause other = 0; !verdict->findings && other < CAUSE_UNKNOWN; other++)
		if (other != cause && (alternatives & BIT(other)))
			arrput(verdict->alternatives, other);
	arrput(verdict->findings, finding);
	return &arrlast(verdict->findings);
}

static const char *describe(struct court *court, enum sign sign)
{
	const struct signs *signs = court->signs;
	const struct toll *toll = &signs->stopped[sign];

	if (sign == SIGN_OFF_CPU && toll->ns < JUDGED_NS && signs->concurrent.count)
		return strings__format(court->strings,
				       "%s: at least %s of %s in concurrent phases.",
				       meanings[sign].summary, duration(signs->concurrent.ns).text,
				       duration(signs->concurrent_ns).text);
	return strings__format(court->strings, "%s: %s of %s stopped, in %" PRId64 " %s%s.",
			       meanings[sign].summary, duration(toll->ns).text,
			       duration(MAX(signs->stopped_ns, toll->ns)).text, toll->count,
			       sign >= SIGN_SLOW_SAFEPOINT ? "safepoint" : "pause",
			       plural(toll->count));
}

static void find_sign(struct court *court, enum sign sign)
{
	const struct signs *signs = court->signs;
	const struct report_jvm *jvm = court->jvm;
	enum cause cause = signs__cause(signs, sign, jvm);
	struct finding *finding = add_finding(court, cause, meanings[sign].alternatives);

	finding->summary = describe(court, sign);
	if (sign == SIGN_REGROWTH)
		SAY(finding->evidence,
		    "The heap shrank %" PRId64 " time%s and grew back %" PRId64
		    ", between %s and %s.",
		    signs->shrinks, plural(signs->shrinks), signs->regrowths,
		    byte_size(signs->lowest_capacity).text,
		    byte_size(signs->highest_capacity).text);
	if (sign == SIGN_OFF_CPU && signs->stopped[sign].ns >= JUDGED_NS && signs->concurrent.count)
		SAY(finding->evidence, "Concurrent phases waited too, for at least %s.",
		    duration(signs->concurrent.ns).text);
	if (cause == CAUSE_TOO_MANY_GC_THREADS) {
		SAY(finding->evidence,
		    "The JVM has %" PRId64 " pause workers for %" PRId64 " CPU%s.",
		    jvm->parallel_workers, jvm->cpus, plural(jvm->cpus));
		SAY(finding->advice, "Set -XX:ParallelGCThreads=%" PRId64 ".", jvm->cpus);
	} else {
		SAY(finding->advice, "%s", meanings[sign].advice);
	}
}

/* Adds a finding for each sign that matters, the costliest first and the vaguest last. */
static void find_signs(struct court *court)
{
	const struct toll *tolls = court->signs->stopped;
	unsigned done = 0;

	for (;;) {
		enum sign worst = SIGN_NONE;

		for (enum sign sign = SIGN_NONE + 1; sign < SIGN_COUNT; sign++)
			if (!(done & BIT(sign)) && signs__matter(court->signs, sign) &&
			    (!worst ||
			     (tolls[sign].ns > tolls[worst].ns && sign != SIGN_OTHER_STOP)))
				worst = sign;
		if (!worst)
			return;
		done |= BIT(worst);
		find_sign(court, worst);
	}
}

/* Lists the damage, and returns the time that went on it. */
static int64_t list_damage(struct court *court)
{
	enum collector collector = court->jvm->collector;
	bool concurrent = collector >= COLLECTOR_CMS && collector <= COLLECTOR_SHENANDOAH;
	int64_t total_ns = 0;

	for (enum harm harm = HARM_NONE + 1; harm < HARM_COUNT; harm++) {
		const struct toll *toll = &court->signs->harms[harm];

		/* For the other collectors a full collection is the ordinary way. */
		if (!toll->count || (harm == HARM_FULL && !concurrent))
			continue;
		SAY(court->jvm->verdict.damage, "%" PRId64 " %s%s: %s%s%s.", toll->count,
		    harm__name(harm), plural(toll->count), duration(toll->ns).text,
		    toll->count > 1 ? " in all, the longest " : "",
		    toll->count > 1 ? duration(toll->worst_ns).text : "");
		if (concurrent && harm != HARM_EXPLICIT_FULL)
			total_ns = tally__sum(total_ns, toll->ns);
	}
	return total_ns;
}

static void find_lost_race(struct court *court, int64_t damage_ns)
{
	bool full = court->signs->full_heaps > 0;
	struct finding *finding = add_finding(court, full ? CAUSE_NONE : CAUSE_UNKNOWN,
					      NO_CPU | BIT(CAUSE_NONE) | BIT(CAUSE_APP_THREADS));

	finding->summary = strings__format(
		court->strings, "The collector fell behind the application, which cost %s. %s",
		duration(damage_ns).text,
		full ? "The heap is too small: it was still nearly full after a full collection."
		     : "Either the heap leaves it too little room, or its concurrent threads "
		       "lacked CPU.");
	SAY(finding->advice, "%s",
	    full ? "Raise -Xmx, or look for a leak."
		 : "If a trace shows that the concurrent threads had their CPUs, raise -Xmx or "
		   "-XX:ConcGCThreads.");
}

static void find_blindness(struct court *court)
{
	const struct toll *blind = &court->signs->blind;
	enum collector collector = court->jvm->collector;
	struct finding *finding =
		add_finding(court, CAUSE_UNKNOWN, BIT(CAUSE_NONE) | NO_CPU | BLOCKED);

	finding->summary =
		strings__format(court->strings,
				"The log has no CPU times for %" PRId64
				" long pause%s (%s), so it cannot tell GC work from waiting.",
				blind->count, plural(blind->count), duration(blind->ns).text);
	if (collector < COLLECTOR_ZGC)
		SAY(finding->advice,
		    "For CPU times add -Xlog:gc* or, on JDK 8, -XX:+PrintGCDetails.");
}

static void find_nothing(struct court *court)
{
	const struct signs *signs = court->signs;
	const struct cpu_sum *timed = &signs->timed;
	const struct report_pauses *pauses = &court->jvm->pauses;
	bool blind = !pauses->count && signs->longest_concurrent_ns >= SECOND;
	struct finding *finding =
		add_finding(court, blind ? CAUSE_UNKNOWN : CAUSE_NONE,
			    blind ? BIT(CAUSE_NONE) | BIT(CAUSE_APP_THREADS) | NO_CPU : 0);
	char *summary = xstrdup(blind ? "The log shows no sign of starvation, and cannot exclude "
					"it: for concurrent phases only a trace can."
				      : "Nothing in the log suggests that the OS held the GC up.");

	if (timed->wall_ns >= 5 * JUDGED_NS)
		text__append(&summary, " Its pauses kept %.1f CPUs busy.",
			     ((double)timed->user_ns + (double)timed->sys_ns) /
				     (double)timed->wall_ns);
	else if (pauses->count)
		text__append(&summary, " The longest pause took %s.",
			     duration(pauses->max_ns).text);
	finding->summary = strings__add(court->strings, summary);
	free(summary);
	if (signs->full_heaps >= 3)
		SAY(finding->advice,
		    "%" PRId64
		    " full collections left the heap nearly full: raise -Xmx, or look for a leak.",
		    signs->full_heaps);
}

/* The first finding carries what did not make a finding, and the way to a proof. */
static void close_case(struct court *court)
{
	const struct signs *signs = court->signs;
	struct finding *verdict = &court->jvm->verdict.findings[0];
	struct figure pid = { "PID" };

	for (enum sign sign = SIGN_NONE + 1; sign < SIGN_COUNT; sign++)
		if (signs->stopped[sign].ns >= JUDGED_NS && !signs__matter(signs, sign))
			SAY(verdict->evidence, "Too little to decide the verdict: %s",
			    describe(court, sign));
	if (signs->harms[HARM_EXPLICIT_FULL].ns >= MAX(signs->stopped_ns / 4, JUDGED_NS))
		SAY(verdict->advice, "Find who asks for the explicit full collections: "
				     "System.gc(), RMI, or a heap dump or histogram.");
	if (court->jvm->pid > 0)
		snprintf(pid.text, sizeof(pid.text), "%" PRId64, court->jvm->pid);
	if (!court->jvm->verdict.alternatives)
		return;
	SAY(verdict->advice, "To prove it, run as root while it happens: gcwhy trace -p %s",
	    pid.text);
	SAY(verdict->advice, "If it is rare, leave this running: gcwhy watch --dir /var/lib/gcwhy");
}

void triage__judge(struct report_jvm *jvm, const struct signs *signs, struct strings *strings)
{
	struct court court = { jvm, signs, strings };
	int64_t damage_ns = list_damage(&court);

	jvm->verdict.inferred = true;
	find_signs(&court);
	if (damage_ns >= MAX(signs->stopped_ns / 10, JUDGED_NS))
		find_lost_race(&court, damage_ns);
	if (!jvm->verdict.findings && signs->blind.count &&
	    signs->blind.ns >= signs->stopped_ns / 10)
		find_blindness(&court);
	if (!jvm->verdict.findings)
		find_nothing(&court);
	close_case(&court);
}
