/* The findings of a trace: the causes that took the share that their row asks for. */
#include "diagnose/diagnosis.h"

/* Below these, a loss is not worth an alarm whatever its share. */
#define LEAST_STOPPED_NS (20 * MSEC)
#define LEAST_CONCURRENT_NS (100 * MSEC)
/* One stop that lost this much, and half its length, matters however many good ones surround it. */
#define BAD_STOP_NS (100 * MSEC)
/* The share that the costliest cause needs where most of the time was lost. */
#define MOSTLY_LOST_PERCENT 15
/* A cause that is usual when brief needs this share of the time, in losses this long. */
#define LONG_LOSS_PERCENT 40
#define LONG_LOSS_NS (10 * MSEC)
/* Or this much, where a shrinking heap explains its faults. */
#define LEAST_REFAULT_NS (50 * MSEC)
#define RULED_OUT_PERCENT 5
/* A kernel stack is evidence if a GC thread was blocked in it for this long. */
#define LEAST_BLOCK_NS (MSEC / 2)
#define MOST_CULPRITS 2000

/* What stops cost, or concurrent phases. */
struct cost {
	struct account account;
	int64_t whole_ns; /* without nested pauses */
	int64_t taken_ns; /* by the findings so far */
	int64_t long_losses_ns[LOSSES_END];
};

struct costs {
	struct cost stopped, concurrent;
	struct account both;
	bool has_bad_stop[LOSSES_END], found[LOSSES_END];
	bool damaged;		/* there was a stall or a failed collection */
	bool usual[LOSSES_END]; /* no more of it than a healthy JVM may have */
	/* What each cause took of the times to safepoint, and the slowest that it caused. */
	int64_t late_ns[LOSSES_END];
	struct report_phase slowest[LOSSES_END];
};

static struct cost *cost_of_kind(struct costs *costs, enum phase_kind kind)
{
	return phase_kind__stops(kind) ? &costs->stopped : &costs->concurrent;
}

static void add_phase(struct costs *costs, const struct report_phase *phase, enum cause cause)
{
	const int64_t *parts = phase->account->parts;

	for (enum cause each = FIRST_CAUSE; each < LOSSES_END; each++)
		if (parts[each] >= LONG_LOSS_NS)
			cost_of_kind(costs, phase->kind)->long_losses_ns[each] += parts[each];
	if (phase_kind__stops(phase->kind) && parts[cause] >= MAX(BAD_STOP_NS, phase->wall_ns / 2))
		costs->has_bad_stop[cause] = true;
	if (!(phase->traits & TRAIT_TIME_TO_SAFEPOINT))
		return;
	costs->late_ns[cause] += parts[cause];
	if (phase->wall_ns > costs->slowest[cause].wall_ns) {
		report_phase__release(&costs->slowest[cause]);
		costs->slowest[cause] = report_phase__copy(phase);
	}
}

static bool has_long_losses(const struct cost *cost, enum cause cause)
{
	return cost->long_losses_ns[cause] >=
	       MAX(BAD_STOP_NS, cost->whole_ns / 100 * LONG_LOSS_PERCENT);
}

/*
 * The kernel takes a few milliseconds to spread workers that wake together, and a young heap is
 * touched for the first time. With no pinning or shrinking to explain it, only a long loss is news.
 */
static bool is_usual(const struct report_jvm *jvm, const struct costs *costs, enum cause cause)
{
	if (cause == CAUSE_WORKERS_STACKED && jvm->trace->pinned_worker)
		return false;
	if (cause == CAUSE_PAGE_FAULTS && (jvm->heap.drops || jvm->heap.uncommitted_bytes > 0))
		return costs->both.parts[cause] < LEAST_REFAULT_NS;
	return causes[cause].usual_when_brief && !costs->has_bad_stop[cause] &&
	       !has_long_losses(&costs->stopped, cause) &&
	       !has_long_losses(&costs->concurrent, cause);
}

/* Stalls are left out: they are the damage, and the concurrent phases beside them the cause. */
static void add_up(const struct report_jvm *jvm, struct costs *costs)
{
	arr_each (group, jvm->groups) {
		if (group->kind == PHASE_STALL)
			continue;
		struct cost *cost = cost_of_kind(costs, group->kind);

		account__add(&cost->account, group->account);
		account__add(&costs->both, group->account);
		cost->whole_ns += group->times.total_ns - group->account->parts[PART_NESTED_PAUSE];
	}
	phases_each (phase, jvm) {
		costs->damaged |= damage__of(phase->kind, phase->traits) != DAMAGE_NONE;
		if (phase->kind != PHASE_STALL)
			add_phase(costs, phase, report_phase__cause(jvm, phase));
	}
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		costs->usual[cause] = is_usual(jvm, costs, cause);
}

/* The OS cannot be cleared then, even if the loss is spread over several causes. */
static bool is_mostly_lost(const struct costs *costs, const struct cost *cost)
{
	int64_t lost_ns = 0;

	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_UNKNOWN; cause++)
		lost_ns += costs->usual[cause] ? 0 : cost->account.parts[cause];
	return lost_ns > cost->whole_ns / 2;
}

/* A second cause is measured against what the first leaves, or it would be hidden. */
static bool takes_share(const struct costs *costs, const struct cost *cost, enum cause cause,
			int64_t least_ns, int least_percent)
{
	bool first = !costs->stopped.taken_ns && !costs->concurrent.taken_ns;
	int64_t lost_ns = cost->account.parts[cause];
	int64_t left_ns = MAX(cost->whole_ns - cost->taken_ns, cost->whole_ns / 2);

	if (first && cause != CAUSE_UNKNOWN && is_mostly_lost(costs, cost))
		least_percent = MOSTLY_LOST_PERCENT;
	return lost_ns >= least_ns && (double)lost_ns * 100 >= (double)left_ns * least_percent;
}

static bool matters_in_stops(const struct costs *costs, enum cause cause)
{
	return (costs->has_bad_stop[cause] && cause != CAUSE_UNKNOWN) ||
	       takes_share(costs, &costs->stopped, cause, LEAST_STOPPED_NS,
			   causes[cause].stopped_percent);
}

static bool matters(const struct costs *costs, enum cause cause)
{
	return !costs->usual[cause] &&
	       (matters_in_stops(costs, cause) ||
		takes_share(costs, &costs->concurrent, cause, LEAST_CONCURRENT_NS,
			    causes[cause].concurrent_percent));
}

/* The costliest known cause that matters and is not yet found, or CAUSE_NONE. */
static enum cause next_cause(const struct costs *costs)
{
	enum cause best = CAUSE_NONE;

	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_UNKNOWN; cause++)
		if (!costs->found[cause] && matters(costs, cause) &&
		    (!best || costs->both.parts[cause] > costs->both.parts[best]))
			best = cause;
	return best;
}

static void summarise(const struct costs *costs, struct explanation *why)
{
	const struct finding *finding = why->finding;
	const struct cause_row *row = &causes[finding->cause];
	const char *concurrent = strings__format(why->strings, "%s of %s in concurrent phases",
						 duration(finding->concurrent_ns).text,
						 duration(costs->concurrent.whole_ns).text);
	bool both = finding->concurrent_ns >= MAX(LEAST_CONCURRENT_NS, finding->stopped_ns);

	if (matters_in_stops(costs, finding->cause))
		SUMMARISE("%s: %s of %s paused was %s%s%s.", row->summary,
			  duration(finding->stopped_ns).text,
			  duration(costs->stopped.whole_ns).text, row->lost_time,
			  both ? ", as was " : "", both ? concurrent : "");
	else
		SUMMARISE("%s: %s was %s.", row->summary, concurrent, row->lost_time);
}

/* Any cause may have made a thread late for safepoints, or have a kernel stack. */
static void add_common_evidence(const struct report_jvm *jvm, struct explanation *why,
				const struct costs *costs, enum cause cause)
{
	const struct kernel_stack *stack = &jvm->trace->blocked[cause];
	const struct report_phase *slowest = &costs->slowest[cause];
	const char *operation = slowest->trigger;
	AUTO_FREE char *late = slowest->account ? report_phase__reading(jvm, slowest) : NULL;

	if (late && costs->late_ns[cause] > why->finding->stopped_ns / 2)
		EVIDENCE("The slowest safepoint%s took %s to reach. %s",
			 operation ? strings__format(why->strings, ", for %s,", operation) : "",
			 duration(slowest->wall_ns).text, late);
	if (stack->frames && stack->weight_ns >= LEAST_BLOCK_NS)
		EVIDENCE("Blocked in: %s.", stack->frames);
}

static void find_cause(struct report_jvm *jvm, struct explanation *why, struct costs *costs,
		       enum cause cause)
{
	struct finding finding = { .cause = cause,
				   .stopped_ns = costs->stopped.account.parts[cause],
				   .concurrent_ns = costs->concurrent.account.parts[cause],
				   .culprits = culprit_shares(&costs->both, cause) };

	arr_truncate(finding.culprits, MOST_CULPRITS);
	add_finding(jvm, why, finding);
	summarise(costs, why);
	explain(jvm, why, cause);
	add_common_evidence(jvm, why, costs, cause);
	costs->found[cause] = true;
	costs->stopped.taken_ns += finding.stopped_ns;
	costs->concurrent.taken_ns += finding.concurrent_ns;
}

static void summarise_own_work(const struct costs *costs, struct explanation *why)
{
	bool stopped = costs->stopped.whole_ns > 0;
	const struct cost *cost = stopped ? &costs->stopped : &costs->concurrent;
	int64_t work_ns = cost->account.parts[CAUSE_NONE];

	SUMMARISE("%s: %s of %s %s was the GC's own work.",
		  work_ns >= cost->whole_ns / 3 * 2 ? "The OS is not the cause"
						    : "No cause cost enough to matter",
		  duration(work_ns).text, duration(cost->whole_ns).text,
		  stopped ? "paused" : "in concurrent phases");
}

/* With no phases, the collector's own threads show whether their source can be believed. */
static void find_no_cause(struct report_jvm *jvm, struct explanation *why,
			  const struct costs *costs)
{
	int64_t worked_ns = 0;

	arr_each (thread, jvm->threads)
		worked_ns += role__is_worker(thread->role) ? thread->ns[STATE_ON_CPU] : 0;
	add_finding(jvm, why, (struct finding){ .cause = CAUSE_NONE });
	if (jvm->groups) {
		summarise_own_work(costs, why);
	} else if (!jvm->source) {
		jvm->pauses.count = jvm->pauses.total_ns = UNKNOWN;
		why->finding->cause = CAUSE_UNKNOWN;
		SUMMARISE("Whether there was a GC is unknown: no log or other source of phases "
			  "could be read.");
	} else if (worked_ns > LEAST_STOPPED_NS && why->report->gc_id == UNKNOWN) {
		why->finding->cause = CAUSE_UNKNOWN;
		SUMMARISE("No whole GC phase was seen, yet GC workers ran for %s: the trace may be "
			  "too short, or the log not this JVM's.",
			  duration(worked_ns).text);
	} else {
		SUMMARISE("There was no GC in the %s traced.", duration(jvm->span_ns).text);
	}
	explain(jvm, why, why->finding->cause);
}

/* A cause is ruled out only where it would be small even if all unknown time were its own. */
static bool is_ruled_out(const struct costs *costs, enum cause cause)
{
	int64_t total_ns = costs->stopped.whole_ns + costs->concurrent.whole_ns;

	return total_ns &&
	       costs->both.parts[cause] + costs->both.parts[CAUSE_UNKNOWN] <=
		       total_ns / 100 * RULED_OUT_PERCENT &&
	       costs->stopped.account.parts[cause] <=
		       MAX(costs->stopped.whole_ns / 100 * RULED_OUT_PERCENT, MSEC);
}

void find_from_costs(struct report_jvm *jvm, struct explanation *why)
{
	struct verdict *verdict = &jvm->verdict;
	struct costs costs = { 0 };

	add_up(jvm, &costs);
	for (enum cause cause; (cause = next_cause(&costs));)
		find_cause(jvm, why, &costs, cause);
	/* What is unknown is the verdict only where nothing known matters. */
	if (!verdict->findings && matters(&costs, CAUSE_UNKNOWN))
		find_cause(jvm, why, &costs, CAUSE_UNKNOWN);
	if (!verdict->findings)
		find_no_cause(jvm, why, &costs);
	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_UNKNOWN; cause++) {
		if (costs.found[cause])
			continue;
		if (!report_jvm__can_measure(jvm, cause))
			arrput(verdict->not_measurable, cause);
		else if (is_ruled_out(&costs, cause))
			arrput(verdict->ruled_out, cause);
	}
	if (costs.damaged)
		find_traced_damage(jvm, why->strings);
	verdict->inferred = why->report->sampled;
	if (verdict->inferred)
		verdict->alternatives = arr_copy(verdict->not_measurable);
	if (!costs.found[CAUSE_FROZEN] && jvm->trace->frozen_ns >= BAD_STOP_NS)
		SAY(why->strings, jvm->notes,
		    "The JVM was stopped or frozen for %s, mostly outside GC phases.",
		    duration(jvm->trace->frozen_ns).text);
	for (enum cause cause = 0; cause < LOSSES_END; cause++)
		report_phase__release(&costs.slowest[cause]);
	account__release(&costs.both);
	account__release(&costs.stopped.account);
	account__release(&costs.concurrent.account);
}
