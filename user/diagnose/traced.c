/* The findings of a trace: what each ranked cause cost, who did it, and what is ruled out. */
#include "diagnose/diagnosis.h"
#include "diagnose/weigh.h"
#include "model/thresholds.h"

/* A kernel stack is evidence if a GC thread was blocked in it for this long. */
#define LEAST_BLOCK_NS (MSEC / 2)
/* Workers that ran for longer than this were in a GC. */
#define LEAST_COLLECTING_NS (20 * MSEC)
#define MOST_CULPRITS 2000

struct traced {
	struct weigher weigher;
	struct toll toll;
	struct account stopped, all; /* the second has concurrent phases and denied time too */
	int64_t paused_ns;
};

/* Stalls are left out: the concurrent phases beside them have the same culprits. */
static void add_up(const struct report_jvm *jvm, struct traced *traced)
{
	arr_each (group, jvm->groups) {
		if (group->kind != PHASE_STALL)
			account__add(&traced->all, group->account);
		if (phase_kind__stops(group->kind)) {
			account__add(&traced->stopped, group->account);
			traced->paused_ns += group->times.total_ns;
		}
	}
	account__add(&traced->all, &jvm->trace->denied);
}

static void describe_loss_to_gc(char **text, const struct traced *traced,
				const struct ranked *ranked)
{
	const struct cause_row *row = &causes[ranked->suspect];
	const struct cost *cost = &traced->toll.costs[ranked->suspect];
	int64_t paused_ns = traced->stopped.parts[ranked->suspect];
	int64_t stalled_ns = cost->from[SEVERITY_HEALTHY].stalled_ns;
	bool in_cycles = ranked->starved || stalled_ns + cost->aftermath_ns > paused_ns;
	bool in_pauses = !in_cycles || paused_ns >= MAX(traced->paused_ns / 5, 20 * MSEC);

	if (in_pauses)
		text__append(text, "%s of %s paused was %s%s", duration(paused_ns).text,
			     duration(traced->paused_ns).text, row->lost_time,
			     in_cycles ? ", as was " : "");
	if (in_cycles)
		text__append(text, "%s of %s in concurrent phases%s%s",
			     duration(cost->concurrent_ns).text,
			     duration(traced->toll.concurrent_ns).text, in_pauses ? "" : " was ",
			     in_pauses ? "" : row->lost_time);
	text__append(text, ".");
	if (stalled_ns >= MSEC)
		text__append(text, " That stalled the application for %s.",
			     duration(stalled_ns).text);
	if (cost->aftermath_ns >= MSEC)
		text__append(text, " Collections then failed, and stopped the application for %s.",
			     duration(cost->aftermath_ns).text);
}

static void summarise_loss(const struct report_jvm *jvm, struct explanation *why,
			   const struct traced *traced, const struct ranked *ranked)
{
	const struct finding *finding = why->finding;
	const char *denial = causes[finding->cause].denial;
	const struct harm *all = &traced->toll.harm;
	int64_t held_ns = ranked->harm.stopped_ns + ranked->harm.stalled_ns;
	bool alone = jvm->trace->has_phases &&
		     all->stopped_ns + all->stalled_ns < ranked->harm.denied_ns / 2;
	AUTO_FREE char *to_gc = NULL;

	describe_loss_to_gc(&to_gc, traced, ranked);
	if (finding->victim != VICTIM_APPLICATION || !denial) {
		SUMMARISE("%s: %s", why->headline, to_gc);
		if (ranked->harm.denied_ns > held_ns / LISTED_DIVISOR)
			EVIDENCE("Outside the GC, too, %s for %s.", denial,
				 duration(finding->denied_ns).text);
		return;
	}
	SUMMARISE("%s: %s for %s of %s.",
		  alone && finding == jvm->verdict.findings ? "It is not the GC" : "Outside the GC",
		  denial, duration(finding->denied_ns).text, duration(jvm->span_ns).text);
	if (ranked->starved || held_ns > finding->denied_ns / LISTED_DIVISOR)
		EVIDENCE("The GC suffered too: %s", to_gc);
}

/* Any cause may have made a thread late for safepoints. */
static void add_lateness(const struct report_jvm *jvm, struct explanation *why, enum cause cause)
{
	struct report_phase slowest = { 0 };
	int64_t late_ns = 0;

	phases_each (phase, jvm) {
		if (!(phase->traits & TRAIT_TIME_TO_SAFEPOINT) ||
		    report_phase__cause(jvm, phase) != cause)
			continue;
		late_ns += phase->account->parts[cause];
		if (phase->wall_ns > slowest.wall_ns) {
			report_phase__release(&slowest);
			slowest = report_phase__copy(phase);
		}
	}
	AUTO_FREE char *late = slowest.account ? report_phase__reading(jvm, &slowest) : NULL;

	if (late && late_ns > why->finding->stopped_ns / 2)
		EVIDENCE("The slowest safepoint%s took %s to reach. %s",
			 slowest.trigger
				 ? strings__format(why->strings, ", for %s,", slowest.trigger)
				 : "",
			 duration(slowest.wall_ns).text, late);
	report_phase__release(&slowest);
}

static void add_margin(struct explanation *why, const struct tightest_cycle *cycle)
{
	if (cycle->wall_ns)
		EVIDENCE("GC(%" PRId64
			 ") was slowed %.1f times, to %s, with %s to spare before the "
			 "heap ran out.",
			 cycle->gc_id, (double)cycle->wall_ns / (double)MAX(cycle->work_ns, MSEC),
			 duration(cycle->wall_ns).text, duration(cycle->margin_ns).text);
}

static void find_loss(struct report_jvm *jvm, struct explanation *why, const struct traced *traced,
		      const struct ranked *ranked)
{
	enum cause cause = ranked->suspect;
	const struct cost *cost = &traced->toll.costs[cause];
	const struct kernel_stack *stack = &jvm->trace->blocked[cause];
	struct finding finding = finding_of(jvm, cause, &cost->from[SEVERITY_HEALTHY]);

	finding.concurrent_ns = cost->concurrent_ns;
	finding.victim = ranked->victim;
	finding.culprits = culprit_shares(&traced->all, cause);
	arr_truncate(finding.culprits, MOST_CULPRITS);
	if (ranked->harm.denied_ns && cause != CAUSE_FROZEN)
		finding.pools = pools_denied(
			jvm, why->strings, (double)finding.denied_ns / (double)jvm->harm.denied_ns);
	add_finding(jvm, why, finding);
	summarise_loss(jvm, why, traced, ranked);
	if (ranked->starved)
		add_margin(why, &traced->weigher.tightest[cause]);
	explain(jvm, why, cause);
	if (finding.victim == VICTIM_APPLICATION && causes[cause].denial)
		return;
	add_lateness(jvm, why, cause);
	if (stack->frames && stack->weight_ns >= LEAST_BLOCK_NS)
		EVIDENCE("Blocked in: %s.", stack->frames);
}

static void find_paging(struct report_jvm *jvm, struct explanation *why)
{
	const int64_t *blocked_ns = jvm->trace->app_blocked_ns;
	enum cause cause = blocked_ns[CAUSE_SWAP] > blocked_ns[CAUSE_MEMORY_RECLAIM]
				   ? CAUSE_SWAP
				   : CAUSE_MEMORY_RECLAIM;

	why->finding->cause = cause;
	why->finding->victim = VICTIM_APPLICATION;
	SUMMARISE("It is not the GC: application threads spent %s in all %s. How much that hurt "
		  "is not measured.",
		  duration(blocked_ns[cause]).text, causes[cause].title);
}

/* With no phases, the collector's own threads show whether their source can be believed. */
static int64_t unexplained_work_ns(const struct report *report, const struct report_jvm *jvm)
{
	int64_t worked_ns = 0;

	arr_each (thread, jvm->threads)
		worked_ns += role__is_worker(thread->role) ? thread->ns[STATE_ON_CPU] : 0;
	return jvm->groups || report->gc_id != UNKNOWN ? 0 : worked_ns;
}

static void find_no_harm(struct report_jvm *jvm, struct explanation *why, const struct toll *toll)
{
	enum blind_spot blind = blind_spot(why->report, jvm, toll);
	int64_t worked_ns = unexplained_work_ns(why->report, jvm);

	if (!blind && worked_ns <= LEAST_COLLECTING_NS) {
		find_healthy(jvm, why);
		return;
	}
	jvm->verdict.severity = SEVERITY_UNKNOWN;
	add_finding(jvm, why, finding_of(jvm, CAUSE_UNKNOWN, &(struct harm){ 0 }));
	if (blind == BLIND_TO_PHASES)
		SUMMARISE("Whether there was a GC is unknown: no log or other source of phases "
			  "could be read.");
	else if (blind == BLIND_TO_EVENTS)
		SUMMARISE("No harm was seen, but for %s of %s the scheduler's events are missing.",
			  duration(toll->unseen_ns).text, duration(jvm->span_ns).text);
	else if (blind == BLIND_TO_DENIAL)
		SUMMARISE("The GC did no harm, but application threads waited for CPUs. Only BPF "
			  "can tell whether it was for each other.");
	else if (blind == BLIND_TO_PAGING)
		find_paging(jvm, why);
	else
		SUMMARISE("No whole GC phase was seen, yet GC workers ran for %s: the trace may be "
			  "too short, or the log not this JVM's.",
			  duration(worked_ns).text);
	explain(jvm, why, why->finding->cause);
}

/* A cause is ruled out only where it would be small even if all unknown time were its own. */
static bool spared_the_gc(const struct traced *traced, enum cause cause)
{
	int64_t in_phases_ns =
		traced->stopped.parts[cause] + traced->toll.costs[cause].concurrent_ns;
	double total_ns = (double)(traced->paused_ns + traced->toll.concurrent_ns);

	if (total_ns <= 0)
		return causes[cause].denial;
	return (double)(in_phases_ns + traced->all.parts[CAUSE_UNKNOWN]) <=
		       total_ns * RULED_OUT_GC_SHARE &&
	       (double)traced->stopped.parts[cause] <=
		       MAX((double)traced->paused_ns * RULED_OUT_GC_SHARE, MSEC);
}

static bool spared_the_application(const struct report *report, const struct report_jvm *jvm,
				   enum cause cause)
{
	const struct trace_evidence *trace = jvm->trace;
	int64_t ns = trace->denied.parts[cause] + trace->unseen_ns;

	/* The JVM's own threads are what fills its CPUs, or uses up its quota. */
	if (cause == CAUSE_APP_THREADS || cause == CAUSE_JIT_THREADS)
		return !jvm->verdict.saturation && !is_found(jvm, CAUSE_CPU_QUOTA);
	if (!causes[cause].denial)
		ns = causes[cause].held_in_kernel ? trace->app_blocked_ns[cause] : 0;
	else if (report->sampled)
		return cause == CAUSE_CPU_QUOTA && !limits__exhausted(&trace->limits);
	return (double)ns <= (double)jvm->span_ns * RULED_OUT_SHARE &&
	       !(cause == CAUSE_FROZEN && severity_of_length(trace->longest_freeze_ns));
}

static void rule_out(const struct report *report, struct report_jvm *jvm,
		     const struct traced *traced)
{
	struct verdict *verdict = &jvm->verdict;

	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_UNKNOWN; cause++) {
		if (is_found(jvm, cause))
			continue;
		if (!report_jvm__can_measure(jvm, cause))
			arrput(verdict->not_measurable, cause);
		else if (jvm->trace->has_phases && spared_the_gc(traced, cause) &&
			 spared_the_application(report, jvm, cause))
			arrput(verdict->ruled_out, cause);
	}
	verdict->inferred = report->sampled;
	if (verdict->inferred)
		verdict->alternatives = arr_copy(verdict->not_measurable);
}

static bool has_run_out(const struct toll *toll)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (toll->costs[cause].out_of_memory)
			return true;
	return false;
}

void find_from_trace(struct report_jvm *jvm, struct explanation *why)
{
	AUTO_FREE struct traced *traced = xcalloc(1, sizeof(*traced));
	double saturated = (double)jvm->trace->saturated_ns / (double)MAX(jvm->span_ns, 1);

	traced->toll = weigh(&traced->weigher, why->report, jvm);
	add_up(jvm, traced);

	struct ranking ranking = rank(&traced->toll, report_jvm__least_span(jvm));

	jvm->harm = traced->toll.harm;
	hide_unmeasured(why->report, jvm, &jvm->harm);
	jvm->verdict.severity = ranking.severity;
	for (const struct ranked *each = ranking.suspects; each < ranking.suspects + ranking.count;
	     each++) {
		if (each->suspect >= FIRST_OWN_CAUSE)
			find_own_cause(jvm, why, &traced->toll, each);
		else
			find_loss(jvm, why, traced, each);
	}
	if (!ranking.count)
		find_no_harm(jvm, why, &traced->toll);
	find_notable(jvm, why, &traced->toll);
	if (!jvm->trace->has_phases && !jvm->groups)
		jvm->pauses.count = jvm->pauses.total_ns = UNKNOWN;
	if (saturated >= SATURATED_SHARE)
		jvm->verdict.saturation = strings__format(
			why->strings,
			"It is saturated: for %s of the time its threads queued behind each other "
			"on full CPUs.",
			percent(saturated).text);
	if (jvm->trace->errors.count && !has_run_out(&traced->toll))
		SAY(why->strings, jvm->notes,
		    "The JVM has thrown OutOfMemoryError %s, %" PRId64 " of them in the trace. Its "
		    "heap shows no reason now; the error's own message does.",
		    counted(jvm->trace->errors.count, "time").text,
		    jvm->trace->errors.count - jvm->trace->errors.earlier);
	rule_out(why->report, jvm, traced);
	find_traced_damage(jvm, why->strings);
	weigher__release(&traced->weigher);
	account__release(&traced->stopped);
	account__release(&traced->all);
}
