/* Decides which causes cost enough to matter, and who is to blame for each. */
#include "analysis/trace.h"

/* Below these, a loss is not worth an alarm whatever its share. */
#define LEAST_STOPPED_NS (20 * MSEC)
#define LEAST_CONCURRENT_NS (100 * MSEC)
/* One stop that lost this much, and half its length, matters however many good ones surround it. */
#define BAD_STOP_NS (100 * MSEC)
/* The share that the costliest cause needs where most of the time was lost. */
#define MOSTLY_LOST_PERCENT 15
#define USUAL_LOSS_NS (10 * MSEC)
#define MOST_CULPRITS 2000

/* The share of stopped time, and of concurrent time, that a cause must take. */
static const struct rule {
	const char *summary, *lost;
	int stopped_percent, concurrent_percent;
} rules[CAUSE_COUNT] = {
	/* A healthy JVM has none of these, so a modest share is telling. */
	[CAUSE_CPU_QUOTA] = { "The CPU quota throttled the GC", "throttled", 15, 20 },
	[CAUSE_LOG_WRITE] = { "Writing the GC log held the JVM up", "blocked in writes", 15, 30 },
	[CAUSE_DISK_IO] = { "A disk held the GC up", "waiting for I/O", 15, 30 },
	[CAUSE_SWAP] = { "The GC waited for swapped-out memory", "swapping in", 15, 20 },
	[CAUSE_MEMORY_RECLAIM] = { "Memory pressure held the GC up", "reclaim or compaction", 15,
				   20 },
	[CAUSE_FROZEN] = { "The JVM was stopped from outside", "stopped or frozen", 15, 20 },
	/* Every host has some of these. */
	[CAUSE_OTHER_PROCESS] = { "Other processes starved the GC", "waiting for a CPU", 20, 30 },
	[CAUSE_STEAL] = { "The hypervisor took the GC's CPUs", "stolen", 20, 30 },
	[CAUSE_SAFEPOINT_DELAY] = { "A thread was slow to reach safepoints", "waiting for it", 25,
				    100 },
	[CAUSE_APP_THREADS] = { "The application's own threads starved the GC", "waiting for a CPU",
				30, 45 },
	[CAUSE_JIT_THREADS] = { "The JIT compilers starved the GC", "waiting for a CPU", 25, 35 },
	[CAUSE_TOO_MANY_GC_THREADS] = { "The GC has too many workers for its CPUs",
					"workers waiting for each other", 30, 40 },
	[CAUSE_WORKERS_STACKED] = { "GC workers shared a CPU while another idled",
				    "workers waiting for each other", 33, 40 },
	[CAUSE_PAGE_FAULTS] = { "Page faults slowed the GC", "spent in faults", 20, 45 },
	[CAUSE_UNKNOWN] = { "The cause cannot be told", "not accounted for", 50, 50 },
};

struct costs {
	struct account stopped, concurrent;
	int64_t stopped_ns, concurrent_ns; /* the latter without nested pauses */
	bool has_bad_stop[CAUSE_COUNT];
	bool usual[CAUSE_COUNT]; /* no more of it than a healthy JVM may have */
};

/* Stalls are left out: they are the damage, and the concurrent phases beside them the cause. */
static void add_up(const struct report_jvm *report, struct costs *costs)
{
	arr_each (group, report->groups) {
		if (group->kind == PHASE_STALL || !group->account)
			continue;
		if (group->kind == PHASE_CONCURRENT) {
			account__add(&costs->concurrent, group->account);
			costs->concurrent_ns +=
				group->total_ns - group->account->parts[PART_NESTED_PAUSE];
		} else {
			account__add(&costs->stopped, group->account);
			costs->stopped_ns += group->total_ns;
		}
	}
	arr_each (phase, report->phases) {
		int64_t lost_ns = phase->account->parts[phase->cause];

		if (phase_kind__stops(phase->kind))
			costs->has_bad_stop[phase->cause] |=
				lost_ns >= BAD_STOP_NS && lost_ns >= phase->wall_ns / 2;
	}
}

/*
 * The kernel takes a few milliseconds to spread workers that wake together, and a young heap is
 * touched for the first time. With no pinning or shrinking to explain it, only a long loss is news.
 */
static bool is_usual(const struct traced_jvm *jvm, const struct costs *costs, enum cause cause)
{
	int64_t stopped_ns = 0, concurrent_ns = 0;

	if (cause == CAUSE_WORKERS_STACKED && traced_jvm__pinned_worker(jvm))
		return false;
	if (cause == CAUSE_PAGE_FAULTS && (jvm->shrinks || jvm->uncommitted_bytes > 0))
		return costs->stopped.parts[cause] + costs->concurrent.parts[cause] <
		       BAD_STOP_NS / 2;
	arr_each (phase, jvm->report->phases)
		if (phase->account->parts[cause] >= USUAL_LOSS_NS && phase->kind != PHASE_STALL)
			*(phase_kind__stops(phase->kind) ? &stopped_ns : &concurrent_ns) +=
				phase->account->parts[cause];
	return !costs->has_bad_stop[cause] &&
	       stopped_ns < MAX(BAD_STOP_NS, costs->stopped_ns / 5 * 2) &&
	       concurrent_ns < MAX(BAD_STOP_NS, costs->concurrent_ns / 5 * 2);
}

/* The OS cannot be cleared then, even if the loss is spread over several causes. */
static bool is_mostly_lost(const struct costs *costs, const struct account *account,
			   int64_t whole_ns)
{
	int64_t lost_ns = 0;

	for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_UNKNOWN; cause++)
		lost_ns += costs->usual[cause] ? 0 : account->parts[cause];
	return lost_ns > whole_ns / 2;
}

/*
 * Beside a larger cause a smaller one is measured against what that leaves, or it would be hidden.
 * `taken` has what the findings so far cost.
 */
static bool matters(const struct costs *costs, enum cause cause, const struct finding *taken,
		    bool *in_stops)
{
	const struct rule *rule = &rules[cause];
	bool lenient = cause != CAUSE_UNKNOWN && !taken->stopped_ns && !taken->concurrent_ns;
	int stopped_percent = lenient && is_mostly_lost(costs, &costs->stopped, costs->stopped_ns)
				      ? MOSTLY_LOST_PERCENT
				      : rule->stopped_percent;
	int concurrent_percent =
		lenient && is_mostly_lost(costs, &costs->concurrent, costs->concurrent_ns)
			? MOSTLY_LOST_PERCENT
			: rule->concurrent_percent;
	double stopped = (double)costs->stopped.parts[cause];
	double concurrent = (double)costs->concurrent.parts[cause];
	double stopped_base =
		(double)MAX(costs->stopped_ns - taken->stopped_ns, costs->stopped_ns / 2);
	double concurrent_base =
		(double)MAX(costs->concurrent_ns - taken->concurrent_ns, costs->concurrent_ns / 2);

	*in_stops =
		(costs->has_bad_stop[cause] && cause != CAUSE_UNKNOWN) ||
		(stopped >= LEAST_STOPPED_NS && stopped * 100 >= stopped_base * stopped_percent);
	return *in_stops || (concurrent >= LEAST_CONCURRENT_NS &&
			     concurrent * 100 >= concurrent_base * concurrent_percent);
}

static int largest_share_first(const void *a, const void *b)
{
	const struct culprit_share *x = a, *y = b;

	return x->share != y->share ? COMPARE(y->share, x->share) : COMPARE(x->culprit, y->culprit);
}

static void share_out(const struct costs *costs, struct finding *finding)
{
	struct account all = { 0 };

	account__add(&all, &costs->stopped);
	account__add(&all, &costs->concurrent);
	arr_each (blame, all.blames)
		if (blame->cause == finding->cause && blame->culprit != NOBODY)
			arrput(finding->culprits,
			       ((struct culprit_share){ blame->culprit,
							(double)blame->wall_ns /
								(double)all.parts[blame->cause] }));
	arr_sort(finding->culprits, largest_share_first);
	if (arrlen(finding->culprits) > MOST_CULPRITS)
		arrsetlen(finding->culprits, MOST_CULPRITS);
	account__release(&all);
}

static const char *summarise(struct traced_jvm *jvm, const struct costs *costs,
			     const struct finding *finding, bool in_stops)
{
	const struct rule *rule = &rules[finding->cause];
	char *text = xasprintf("%s: ", rule->summary);

	if (in_stops)
		text__append(&text, "%s of %s paused was %s", duration(finding->stopped_ns).text,
			     duration(costs->stopped_ns).text, rule->lost);
	if (!in_stops)
		text__append(&text, "%s of %s in concurrent phases was %s",
			     duration(finding->concurrent_ns).text,
			     duration(costs->concurrent_ns).text, rule->lost);
	else if (finding->concurrent_ns >= MAX(LEAST_CONCURRENT_NS, finding->stopped_ns))
		text__append(&text, ", as was %s of %s in concurrent phases",
			     duration(finding->concurrent_ns).text,
			     duration(costs->concurrent_ns).text);

	const char *summary = strings__format(trace__strings(jvm->trace), "%s.", text);
	free(text);
	return summary;
}

static int64_t cost_of(const struct costs *costs, enum cause cause)
{
	return costs->stopped.parts[cause] + costs->concurrent.parts[cause];
}

/* Adds the costliest cause that matters and is not yet found. Returns false if there is none. */
static bool find_next(struct traced_jvm *jvm, const struct costs *costs, bool *found)
{
	struct verdict *verdict = &jvm->report->verdict;
	struct finding taken = { 0 }, best = { .cause = CAUSE_NONE };
	bool best_in_stops = false, in_stops;

	arr_each (finding, verdict->findings) {
		taken.stopped_ns += finding->stopped_ns;
		taken.concurrent_ns += finding->concurrent_ns;
	}
	for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
		/* What is unknown is the verdict only where nothing known matters. */
		if (cause == CAUSE_UNKNOWN && (best.cause || verdict->findings))
			continue;
		if (!found[cause] && !costs->usual[cause] &&
		    matters(costs, cause, &taken, &in_stops) &&
		    (!best.cause || cost_of(costs, cause) > cost_of(costs, best.cause))) {
			best.cause = cause;
			best_in_stops = in_stops;
		}
	}
	if (!best.cause)
		return false;
	found[best.cause] = true;
	best.stopped_ns = costs->stopped.parts[best.cause];
	best.concurrent_ns = costs->concurrent.parts[best.cause];
	best.summary = summarise(jvm, costs, &best, best_in_stops);
	share_out(costs, &best);
	arrput(verdict->findings, best);
	return true;
}

/* The collector's own threads show whether an empty log can be believed. */
static struct finding find_no_gc(struct traced_jvm *jvm)
{
	struct strings *strings = trace__strings(jvm->trace);
	struct report_jvm *report = jvm->report;
	struct finding finding = { .cause = CAUSE_UNKNOWN };
	int64_t worked_ns = 0;

	arr_each (thread, jvm->threads)
		worked_ns += thread->role <= ROLE_GC_CONCURRENT ? thread->ns[STATE_ON_CPU] : 0;
	if (!report->source) {
		report->pauses.count = report->pauses.total_ns = UNKNOWN;
		finding.summary = strings__add(strings, "Whether there was a GC is unknown: no log "
							"or other source of phases could be read.");
	} else if (worked_ns > LEAST_STOPPED_NS && jvm->trace->report->gc_id == UNKNOWN) {
		finding.summary =
			strings__format(strings,
					"No whole GC phase was seen, yet GC workers ran for %s: "
					"the trace may be too short, or the log not this JVM's.",
					duration(worked_ns).text);
	} else {
		finding.cause = CAUSE_NONE;
		finding.summary = strings__format(strings, "There was no GC in the %s traced.",
						  duration(report->span_ns).text);
	}
	return finding;
}

static void find_nothing(struct traced_jvm *jvm, const struct costs *costs)
{
	struct strings *strings = trace__strings(jvm->trace);
	struct finding finding = { .cause = CAUSE_NONE };
	bool stopped = costs->stopped_ns > 0;
	const struct account *account = stopped ? &costs->stopped : &costs->concurrent;
	int64_t whole_ns = stopped ? costs->stopped_ns : costs->concurrent_ns;

	if (arrlen(jvm->report->phases))
		finding.summary = strings__format(strings, "%s: %s of %s %s was the GC's own work.",
						  account->parts[CAUSE_NONE] >= whole_ns / 3 * 2
							  ? "The OS is not the cause"
							  : "No cause cost enough to matter",
						  duration(account->parts[CAUSE_NONE]).text,
						  duration(whole_ns).text,
						  stopped ? "paused" : "in concurrent phases");
	else
		finding = find_no_gc(jvm);
	arrput(jvm->report->verdict.findings, finding);
}

static bool is_measurable(const struct traced_jvm *jvm, enum cause cause)
{
	const struct trace *trace = jvm->trace;

	if (cause == CAUSE_CPU_QUOTA && jvm->report->quota_millicpus == 0)
		return true;
	if (trace->report->sampled)
		return cause == CAUSE_CPU_QUOTA ? jvm->limits.groups != NULL
						: cause == CAUSE_TOO_MANY_GC_THREADS;
	switch (cause) {
	case CAUSE_CPU_QUOTA:
		return trace->measures_throttling;
	case CAUSE_STEAL:
		return trace->measures_steal;
	case CAUSE_MEMORY_RECLAIM:
		return trace->measures_reclaim;
	case CAUSE_TOO_MANY_GC_THREADS:
	case CAUSE_WORKERS_STACKED:
		return jvm->report->cpus != UNKNOWN;
	default:
		return true;
	}
}

/* A cause is ruled out only where it would be small even if all unknown time were its own. */
static void list_the_rest(struct traced_jvm *jvm, const struct costs *costs, const bool *found)
{
	struct verdict *verdict = &jvm->report->verdict;
	int64_t total_ns = costs->stopped_ns + costs->concurrent_ns;

	for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_UNKNOWN; cause++) {
		if (found[cause])
			continue;
		if (!is_measurable(jvm, cause))
			arrput(verdict->not_measurable, cause);
		else if (total_ns &&
			 cost_of(costs, cause) + cost_of(costs, CAUSE_UNKNOWN) <= total_ns / 20 &&
			 costs->stopped.parts[cause] <= MAX(costs->stopped_ns / 20, MSEC))
			arrput(verdict->ruled_out, cause);
	}
	verdict->inferred = jvm->trace->report->sampled;
	if (verdict->inferred)
		arr_each (cause, verdict->not_measurable)
			arrput(verdict->alternatives, *cause);
}

void verdict__decide(struct traced_jvm *jvm)
{
	struct costs costs = { 0 };
	bool found[CAUSE_COUNT] = { false };

	add_up(jvm->report, &costs);
	costs.usual[CAUSE_WORKERS_STACKED] = is_usual(jvm, &costs, CAUSE_WORKERS_STACKED);
	costs.usual[CAUSE_PAGE_FAULTS] = is_usual(jvm, &costs, CAUSE_PAGE_FAULTS);
	while (find_next(jvm, &costs, found))
		continue;
	if (jvm->report->verdict.findings)
		damage__link(jvm);
	else
		find_nothing(jvm, &costs);
	arr_each (finding, jvm->report->verdict.findings) {
		evidence__gather(jvm, finding);
		advice__give(jvm, finding);
	}
	list_the_rest(jvm, &costs, found);
	if (!found[CAUSE_FROZEN] && jvm->clues.frozen_ns >= BAD_STOP_NS)
		SAY(jvm, jvm->report->notes,
		    "The JVM was stopped or frozen for %s, mostly outside GC phases.",
		    duration(jvm->clues.frozen_ns).text);
	account__release(&costs.stopped);
	account__release(&costs.concurrent);
}
