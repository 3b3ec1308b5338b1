/*
 * What a stop or a stall lost goes to the cause that took it, and its work to the reason for it.
 * But where a collection failed after a starved cycle, its work is the starver's doing too.
 */
#include "diagnose/weigh.h"

#include "diagnose/diagnosis.h"
#include "model/thresholds.h"

/*
 * The kernel takes a few milliseconds to spread workers that wake together, and a young heap is
 * touched for the first time. With no pinning or shrinking to explain it, only a long loss is news.
 */
static bool is_usual(const struct report_jvm *jvm, const struct report_phase *phase,
		     enum cause cause)
{
	int64_t lost_ns = phase->account->parts[cause];

	if (!causes[cause].usual_when_brief ||
	    (cause == CAUSE_WORKERS_STACKED && jvm->trace->pinned_worker) ||
	    (cause == CAUSE_PAGE_FAULTS && (jvm->heap.drops || jvm->heap.uncommitted_bytes > 0)))
		return false;
	return lost_ns < UNUSUAL_LOSS_NS ||
	       (double)lost_ns < (double)phase->wall_ns * UNUSUAL_SHARE;
}

/* Writing its file is a heap dump's work. And no share of the CPUs frees memory in a full heap. */
static bool is_its_work(const struct report_phase *phase, enum cause cause)
{
	if (phase->reason == CAUSE_VM_OPERATION && !(phase->traits & TRAIT_TIME_TO_SAFEPOINT))
		return cause == CAUSE_PAGE_FAULTS ||
		       (cause == CAUSE_DISK_IO && strstr(phase->name, "Dump"));
	return phase->kind == PHASE_STALL && phase->reason == CAUSE_HEAP_FULL &&
	       (cause == CAUSE_APP_THREADS || cause == CAUSE_JIT_THREADS);
}

static void read_parts(const struct report_jvm *jvm, const struct report_phase *phase,
		       int64_t parts[PART_COUNT])
{
	int64_t untraced_ns = MAX(jvm->trace->start_ns - phase->start_ns, 0);

	memcpy(parts, phase->account->parts, sizeof(phase->account->parts));
	/* What came before the trace is no part of its time, and must not outweigh what was seen.
	 */
	parts[CAUSE_UNKNOWN] -= MIN(untraced_ns, parts[CAUSE_UNKNOWN]);
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++) {
		if (parts[cause] && (is_usual(jvm, phase, cause) || is_its_work(phase, cause))) {
			parts[CAUSE_NONE] += parts[cause];
			parts[cause] = 0;
		}
	}
}

static int64_t active_ns(const int64_t parts[PART_COUNT])
{
	int64_t ns = 0;

	for (enum cause cause = 0; cause < LOSSES_END; cause++)
		ns += parts[cause];
	return ns;
}

/* The cause that took most, where known causes made the work last STARVED_FACTOR times as long. */
static enum cause starver_of(const int64_t parts[PART_COUNT])
{
	int64_t unhindered_ns = parts[CAUSE_NONE] + parts[CAUSE_UNKNOWN];
	enum cause worst = FIRST_CAUSE;

	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_UNKNOWN; cause++)
		if (parts[cause] > parts[worst])
			worst = cause;
	return parts[worst] && active_ns(parts) / STARVED_FACTOR >= unhindered_ns ? worst
										  : CAUSE_NONE;
}

static struct weighed_cycle *cycle_of(struct weigher *weigher, int64_t gc_id)
{
	struct weighed_cycle *cycles = weigher->cycles;

	for (size_t i = 0; i < COUNT_OF(weigher->cycles); i++)
		if (cycles[i].gc_id == gc_id && cycles[i].end_ns && gc_id != UNKNOWN)
			return &cycles[i];
	return NULL;
}

static void add_concurrent(struct weigher *weigher, const struct report_phase *phase,
			   const int64_t parts[PART_COUNT])
{
	struct weighed_cycle *cycle = cycle_of(weigher, phase->gc_id), *cycles = weigher->cycles;
	struct toll *toll = &weigher->scales.toll;
	enum cause starver = starver_of(parts);

	if (!cycle) {
		cycle = &cycles[cycles[1].end_ns < cycles[0].end_ns];
		*cycle = (struct weighed_cycle){ phase->gc_id };
	}
	cycle->end_ns = MAX(cycle->end_ns, phase->start_ns + phase->wall_ns);
	for (enum cause cause = 0; cause < LOSSES_END; cause++) {
		cycle->parts[cause] += parts[cause];
		toll->costs[cause].concurrent_ns += cause ? parts[cause] : 0;
	}
	toll->concurrent_ns += active_ns(parts);
	if (starver)
		toll->costs[starver].slowed_ns += active_ns(parts);
}

static void end_cycle(struct weigher *weigher, const struct report_phase *phase)
{
	const struct weighed_cycle *cycle = cycle_of(weigher, phase->gc_id);
	enum cause starver = cycle ? starver_of(cycle->parts) : CAUSE_NONE;

	/* A full heap leaves no margin, however fast the cycle. */
	if (!starver || phase->reason == CAUSE_HEAP_FULL)
		return;
	struct tightest_cycle *tightest = &weigher->tightest[starver];
	int64_t wall_ns = active_ns(cycle->parts);

	if (!tightest->wall_ns || phase->margin_ns < tightest->margin_ns)
		*tightest = (struct tightest_cycle){ cycle->gc_id, phase->margin_ns, wall_ns,
						     cycle->parts[CAUSE_NONE] };
	if (phase->margin_ns < CLOSE_CALL_NS && phase->margin_ns < wall_ns * CLOSE_CALL_CYCLES &&
	    cycle->parts[starver] >= LEAST_STARVING_NS)
		weigher->scales.toll.costs[starver].close_calls++;
}

/* The cause that starved the cycle which this collection had to stand in for, or CAUSE_NONE. */
static enum cause starver_before(const struct weigher *weigher, const struct report_phase *phase)
{
	bool fell_behind = phase->reason == CAUSE_ALLOCATION_RATE ||
			   phase->reason == CAUSE_HUMONGOUS || phase->reason == CAUSE_GC_WORK ||
			   phase->reason == CAUSE_FRAGMENTATION;

	if (!fell_behind || phase->kind != PHASE_PAUSE || !damage__of(phase->kind, phase->traits))
		return CAUSE_NONE;
	for (size_t i = 0; i < COUNT_OF(weigher->cycles); i++) {
		const struct weighed_cycle *cycle = &weigher->cycles[i];
		enum cause starver = starver_of(cycle->parts);

		if (starver && phase->start_ns <= cycle->end_ns + AFTERMATH_NS)
			return starver;
	}
	return CAUSE_NONE;
}

static void add_holding(struct weigher *weigher, const struct report_phase *phase,
			const int64_t parts[PART_COUNT])
{
	enum cause starver = starver_before(weigher, phase);
	int64_t work_ns = parts[CAUSE_NONE];
	struct charge charges[LOSSES_END + 1];
	size_t count = 0;

	/* What that step lost is in the losses already. */
	int64_t reference_ns = (int64_t)((double)work_ns * (double)phase->reference_ns /
					 (double)MAX(phase->wall_ns, 1));

	if (reference_ns > 0)
		charges[count++] =
			(struct charge){ CAUSE_REFERENCE_PROCESSING, MIN(reference_ns, work_ns) };
	work_ns -= count ? charges[0].ns : 0;
	if (starver)
		weigher->scales.toll.costs[starver].aftermath_ns += work_ns;
	charges[count++] = (struct charge){ starver ?: phase->reason, work_ns };
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		if (parts[cause])
			charges[count++] = (struct charge){ cause, parts[cause] };
	scales__add(&weigher->scales, phase, phase->start_ns, charges, count);
}

/* A stop that is logged late may have been counted as denied too, so the span is a bound. */
static void add_denied(struct toll *toll, const struct trace_evidence *trace)
{
	int64_t denied_ns = account__lost_ns(&trace->denied), freeze_ns = trace->longest_freeze_ns;
	int64_t room_ns = MAX(toll->span_ns - toll->harm.stopped_ns - toll->harm.stalled_ns, 0);
	double scale = denied_ns > room_ns ? (double)room_ns / (double)denied_ns : 1;

	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++) {
		struct harm harm = {
			.denied_ns = (int64_t)((double)trace->denied.parts[cause] * scale),
			.longest_ns = cause == CAUSE_FROZEN ? freeze_ns : 0,
		};

		toll__charge(toll, cause, severity_of_length(harm.longest_ns), harm);
	}
}

struct toll weigh(struct weigher *weigher, const struct report *report,
		  const struct report_jvm *jvm)
{
	phases_each (phase, jvm) {
		int64_t parts[PART_COUNT];

		read_parts(jvm, phase, parts);
		if (phase->kind == PHASE_CONCURRENT)
			add_concurrent(weigher, phase, parts);
		else
			add_holding(weigher, phase, parts);
		if (phase->kind == PHASE_PAUSE)
			weigher->last_pause_ns = phase->start_ns;
		if (phase->margin_ns != UNKNOWN)
			end_cycle(weigher, phase);
	}
	struct toll toll = scales__take(&weigher->scales, jvm->collector);

	toll.span_ns = jvm->span_ns;
	toll.unseen_ns = jvm->trace->unseen_ns;
	/* A report of one GC judges its phases alone. */
	if (report->gc_id == UNKNOWN) {
		toll.paging_ns = jvm->trace->app_blocked_ns[CAUSE_SWAP] +
				 jvm->trace->app_blocked_ns[CAUSE_MEMORY_RECLAIM];
		add_denied(&toll, jvm->trace);
	}
	settle_own_causes(report, jvm, &toll, weigher->out_of_memory);
	weigher->out_of_memory = jvm->out_of_memory.count;
	if (report->gc_id == UNKNOWN)
		weigh_exhaustion(weigher, jvm, &toll);
	return toll;
}

void weigher__release(struct weigher *weigher)
{
	scales__release(&weigher->scales);
}

/* Samples of /proc show that threads waited, but not whether it was for each other. */
static bool may_be_denied(const struct report_jvm *jvm)
{
	double waited_ns = 0;

	arr_each (thread, jvm->threads)
		waited_ns += thread->role == ROLE_APP ? (double)thread->ns[STATE_RUNQUEUE] : 0;
	return waited_ns > (double)jvm->span_ns * SERIOUS_DENIED_SHARE / MINOR_DIVISOR;
}

enum blind_spot blind_spot(const struct report *report, const struct report_jvm *jvm,
			   const struct toll *toll)
{
	double most_ns = (double)toll->span_ns * MOST_UNSEEN_SHARE;

	if (!jvm->trace->has_phases)
		return BLIND_TO_PHASES;
	if (report->sampled)
		return may_be_denied(jvm) ? BLIND_TO_DENIAL : BLIND_TO_NOTHING;
	if ((double)toll->unseen_ns > most_ns)
		return BLIND_TO_EVENTS;
	return (double)toll->paging_ns > most_ns ? BLIND_TO_PAGING : BLIND_TO_NOTHING;
}

void hide_unmeasured(const struct report *report, const struct report_jvm *jvm, struct harm *harm)
{
	if (report->sampled || report->gc_id != UNKNOWN)
		harm->denied_ns = UNKNOWN;
	if (jvm->trace->has_phases || harm->stopped_ns)
		return;
	harm->stopped_ns = harm->stalled_ns = UNKNOWN;
	harm->longest_ns = harm->longest_ns ?: UNKNOWN;
}
