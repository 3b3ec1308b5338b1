/*
 * With R application threads running, W waiting and C CPUs allowed, the application could use
 * min(R + W, C) CPUs. The share of those that it lacks is how much of the instant is denied. It
 * does not lack those that its own JVM holds: then it is saturated.
 *
 * Whether a wait was throttled is known only at its end. So each instant is shared among the
 * waiters, by way of integrals, and a wait's share gets its cause as it ends. A wait that was not
 * throttled counts only as far as other processes held the CPUs: an idle one is merely waking up.
 */
#include <math.h>

#include "analysis/account/thread.h"
#include "model/thresholds.h"

/* Whoever holds the CPUs is looked up once for each this much that is lost to them. */
#define SAMPLE_NS (200 * USEC)
/* No quota's period is longer, so a report may cut a wait that has lasted this long. */
#define LONGEST_THROTTLING_NS SECOND
/* The events end up to this long before the trace does. */
#define END_MARGIN_NS (100 * MSEC)

static enum holding holding_of(const struct jvm_timeline *jvm, uint32_t task)
{
	if (task < FIRST_TASK)
		return HELD_BY_NOBODY;
	return jvm->host->tasks[task].jvm == jvm->facts ? HELD_BY_JVM : HELD_BY_OTHER;
}

static inline int allowed_cpus(const struct jvm_timeline *jvm)
{
	return (int)(arrlen(jvm->idle->cpus) ?: arrlen(jvm->machine->cpus));
}

static inline int usable_cpus(const struct jvm_timeline *jvm)
{
	const int *threads = jvm->denial.threads;
	int wanted = threads[DEMAND_RUNNING] + threads[DEMAND_WAITING] + threads[DEMAND_FROZEN];

	return MAX(MIN(wanted, allowed_cpus(jvm)), 1);
}

/* Those that the JVM may use, and does not. */
static inline int free_cpus(const struct jvm_timeline *jvm)
{
	const int *threads = jvm->denial.threads;

	return allowed_cpus(jvm) - threads[DEMAND_RUNNING] - threads[DEMAND_SERVING];
}

/* Those that waiters are queued behind are to blame; with none, all that hold the JVM's CPUs. */
static bool is_in_the_way(const struct jvm_timeline *jvm, ptrdiff_t cpu)
{
	const struct denial *denial = &jvm->denial;

	if (holding_of(jvm, jvm->machine->cpus[cpu].holder) != HELD_BY_OTHER)
		return false;
	if (denial->behind[HELD_BY_OTHER])
		return cpu < arrlen(denial->queued) && denial->queued[cpu];
	return jvm->idle->allowed[cpu];
}

static __attribute__((noinline)) void sample_culprits(struct jvm_timeline *jvm)
{
	struct denial *denial = &jvm->denial;
	const struct cpu *cpus = jvm->machine->cpus;
	int count = 0;

	for (ptrdiff_t cpu = 0; cpu < arrlen(cpus); cpu++)
		count += is_in_the_way(jvm, cpu);
	for (ptrdiff_t cpu = 0; count && cpu < arrlen(cpus); cpu++) {
		struct report_span wait = { .end_ns = denial->now_ns };

		if (!is_in_the_way(jvm, cpu))
			continue;
		blamer__of_wait(jvm->blamer, cpus[cpu].holder, &wait);
		while (arrlen(denial->culprit_ns) <= wait.culprit)
			arrput(denial->culprit_ns, 0);
		denial->culprit_ns[wait.culprit] += denial->unsampled_ns / count;
	}
	denial->unsampled_ns = 0;
}

static void add_waiting(struct jvm_timeline *jvm, double length_ns)
{
	struct denial *denial = &jvm->denial;
	int waiting = denial->threads[DEMAND_WAITING], idle = jvm->idle->idle_cpus;
	int free = free_cpus(jvm);
	/* While a CPU idles, waiting behind the JVM's own threads is no other process's doing. */
	int crowded = idle || !jvm->idle->cpus ? 0 : denial->behind[HELD_BY_JVM];
	int lost = MIN(denial->behind[HELD_BY_OTHER] + crowded, free - idle);

	if (crowded)
		denial->saturated_ns += length_ns;
	if (free <= 0)
		return;
	double each_ns = length_ns / (usable_cpus(jvm) * waiting);

	denial->integrals.free_ns += length_ns;
	denial->integrals.unused_ns += each_ns * MIN(waiting, free);
	if (lost <= 0)
		return;
	denial->integrals.to_others_ns += each_ns * lost;
	denial->unsampled_ns += each_ns * lost * waiting;
	if (denial->unsampled_ns >= SAMPLE_NS)
		sample_culprits(jvm);
}

/* A sleeper may be frozen unseen, so one frozen thread and none running is a frozen JVM. */
static __attribute__((noinline)) void add_frozen(struct jvm_timeline *jvm, struct interval stretch,
						 int64_t unheld_ns)
{
	struct denial *denial = &jvm->denial;
	double share = 1 - MIN((double)denial->threads[DEMAND_RUNNING] / usable_cpus(jvm), 1);

	if (stretch.start_ns > denial->frozen_until_ns)
		denial->freeze_ns = 0;
	denial->frozen_ns += share * (double)unheld_ns;
	denial->freeze_ns += share * (double)(stretch.end_ns - stretch.start_ns);
	denial->frozen_until_ns = stretch.end_ns;
	intervals__add(&denial->held, stretch);
	denial->longest_freeze_ns = MAX(denial->longest_freeze_ns, (int64_t)denial->freeze_ns);
}

static void add_wanting(struct jvm_timeline *jvm, struct interval stretch)
{
	struct denial *denial = &jvm->denial;
	int64_t unheld_ns = stretch.end_ns - stretch.start_ns;

	if (stretch.end_ns > denial->next_held_ns) {
		unheld_ns -= intervals__overlap(&denial->held, stretch);
		denial->next_held_ns = intervals__next(&denial->held, stretch.end_ns);
	}
	if (denial->threads[DEMAND_FROZEN])
		add_frozen(jvm, stretch, unheld_ns);
	else if (unheld_ns)
		add_waiting(jvm, (double)unheld_ns);
}

static inline void advance(struct jvm_timeline *jvm, int64_t now_ns)
{
	struct denial *denial = &jvm->denial;
	struct interval stretch = { denial->now_ns, MIN(now_ns, jvm->facts->end_ns) };

	if (stretch.end_ns <= stretch.start_ns)
		return;
	denial->now_ns = stretch.end_ns;
	if (denial__is_wanting(denial))
		add_wanting(jvm, stretch);
}

static void start_wait(struct thread *thread)
{
	const struct denial *denial = &thread->jvm->denial;

	thread->demand.then = denial->integrals;
	thread->demand.since_ns = denial->now_ns;
	thread->demand.throttled_ns = 0;
	thread->demand.began_throttled = thread->how == LEAVE_THROTTLED;
}

/* A throttled JVM leaves CPUs free, so the throttling lies within that part of the wait. */
static inline void charge_wait(struct thread *thread)
{
	struct denial *denial = &thread->jvm->denial;
	struct thread_demand *wait = &thread->demand;
	double free_ns = denial->integrals.free_ns - wait->then.free_ns;
	double throttled = wait->began_throttled;

	if (free_ns <= 0)
		return;
	if (wait->throttled_ns)
		throttled = MIN((double)wait->throttled_ns / free_ns, 1);
	double quota_ns = (denial->integrals.unused_ns - wait->then.unused_ns) * throttled;
	double others_ns =
		(denial->integrals.to_others_ns - wait->then.to_others_ns) * (1 - throttled);

	denial->ns[CAUSE_CPU_QUOTA] += quota_ns;
	denial->ns[CAUSE_OTHER_PROCESS] += others_ns;
	wait->denied_ns += quota_ns + others_ns;
}

static inline void count(struct thread *thread, int change)
{
	struct jvm_timeline *jvm = thread->jvm;
	struct denial *denial = &jvm->denial;
	uint16_t cpu = thread->demand.cpu;

	denial->threads[thread->demand.demand] += change;
	if (thread->demand.demand != DEMAND_WAITING)
		return;
	while (change > 0 && arrlen(denial->queued) <= cpu)
		arrput(denial->queued, 0);
	denial->queued[cpu] += change;
	denial->behind[holding_of(jvm, jvm->machine->cpus[cpu].holder)] += change;
}

static enum demand demand_of(const struct thread *thread)
{
	bool is_app = thread->facts->role == ROLE_APP;

	switch (thread->activity) {
	case ACTIVITY_RUNNING:
		if (is_app)
			return DEMAND_RUNNING;
		return thread->jvm->idle->allowed[thread->cpu] ? DEMAND_SERVING : DEMAND_NONE;
	case ACTIVITY_WAITING:
		return is_app ? DEMAND_WAITING : DEMAND_NONE;
	case ACTIVITY_BLOCKED:
		return thread->how == LEAVE_STOPPED || thread->how == LEAVE_FROZEN ? DEMAND_FROZEN
										   : DEMAND_NONE;
	default:
		return DEMAND_NONE;
	}
}

/* The freezer thaws a whole cgroup, but does not wake a thread that it caught falling asleep. */
static __attribute__((noinline)) void thaw(struct jvm_timeline *jvm)
{
	arr_each (thread, jvm->threads) {
		if (thread->demand.demand == DEMAND_FROZEN && thread->demand.by_freezer) {
			count(thread, -1);
			thread->demand.demand = DEMAND_NONE;
			count(thread, 1);
		}
	}
}

void denial__note(struct thread *thread, int64_t now_ns)
{
	struct jvm_timeline *jvm = thread->jvm;
	struct denial *denial = &jvm->denial;
	enum demand before = thread->demand.demand, demand = demand_of(thread);

	if (!before && !demand)
		return;
	advance(jvm, now_ns);
	count(thread, -1);
	thread->demand.demand = demand;
	thread->demand.cpu = thread->cpu;
	count(thread, 1);
	if (before == DEMAND_WAITING && demand != DEMAND_WAITING)
		charge_wait(thread);
	if (before != DEMAND_WAITING && demand == DEMAND_WAITING)
		start_wait(thread);
	if (before == DEMAND_FROZEN && denial->threads[DEMAND_FROZEN] && thread->demand.by_freezer)
		thaw(jvm);
	thread->demand.by_freezer = thread->how == LEAVE_FROZEN;
	if (demand == DEMAND_FROZEN)
		denial->freezer = blamer__freezer(jvm->blamer, thread->how, now_ns);
	if (!denial->is_listed && denial__is_wanting(denial)) {
		denial->is_listed = true;
		arrput(jvm->machine->wanting, jvm);
	}
}

/* Time is lost no faster than it passes, so until then no sample can be due. */
static inline bool may_sample(const struct denial *denial, int64_t now_ns)
{
	return (double)(now_ns - denial->now_ns) + denial->unsampled_ns >= SAMPLE_NS;
}

/* Whether add_waiting() could tell one idle CPU more or fewer. */
static inline bool minds_idling(const struct jvm_timeline *jvm, uint16_t cpu)
{
	int idle = jvm->idle->idle_cpus;

	return jvm->idle->allowed[cpu] &&
	       (idle <= 1 || jvm->denial.behind[HELD_BY_OTHER] >= free_cpus(jvm) - idle);
}

/* On a host with many JVMs, most switches change nothing for most of them. */
void denial__hand_over(struct machine *machine, uint16_t cpu, uint32_t holder, int64_t now_ns)
{
	uint32_t former = machine->cpus[cpu].holder;
	bool changes_idling = (holder == TASK_IDLE) != (former == TASK_IDLE);

	for (ptrdiff_t i = arrlen(machine->wanting) - 1; i >= 0; i--) {
		struct jvm_timeline *jvm = machine->wanting[i];
		struct denial *denial = &jvm->denial;

		if (!denial__is_wanting(denial)) {
			denial->is_listed = false;
			arrdelswap(machine->wanting, i);
			continue;
		}
		int queued = cpu < arrlen(denial->queued) ? denial->queued[cpu] : 0;

		if (queued || (changes_idling && minds_idling(jvm, cpu)) ||
		    may_sample(denial, now_ns))
			advance(jvm, now_ns);
		if (queued) {
			denial->behind[holding_of(jvm, former)] -= queued;
			denial->behind[holding_of(jvm, holder)] += queued;
		}
	}
}

void denial__take_facts(struct jvm_timeline *jvm)
{
	struct denial *denial = &jvm->denial;

	memset(denial->behind, 0, sizeof(denial->behind));
	for (ptrdiff_t cpu = 0; cpu < arrlen(denial->queued); cpu++)
		denial->behind[holding_of(jvm, jvm->machine->cpus[cpu].holder)] +=
			denial->queued[cpu];
}

void denial__add_steal(struct thread *thread, int64_t steal_ns)
{
	double ns = (double)steal_ns / usable_cpus(thread->jvm);

	if (thread->demand.demand != DEMAND_RUNNING)
		return;
	thread->jvm->denial.ns[CAUSE_STEAL] += ns;
	thread->demand.denied_ns += ns;
}

void denial__exclude(struct jvm_timeline *jvm, struct interval held)
{
	intervals__add(&jvm->denial.held, held);
	jvm->denial.next_held_ns = MIN(jvm->denial.next_held_ns, held.start_ns);
}

/* Under cgroup v1 a JVM whose threads all sleep is frozen with no event. */
static void add_polled_freezes(struct jvm_timeline *jvm, int64_t until_ns)
{
	struct denial *denial = &jvm->denial;
	const struct interval *freezes = jvm->facts->freezes;
	ptrdiff_t at = arr_count_leading(freeze, freezes, freeze->end_ns <= denial->polled_ns);

	for (; at < arrlen(freezes) && freezes[at].start_ns < until_ns; at++) {
		int64_t start_ns = MAX(freezes[at].start_ns, jvm->facts->start_ns);
		int64_t end_ns = MIN(freezes[at].end_ns, MIN(until_ns, jvm->facts->end_ns));
		struct interval rest = { MAX(start_ns, denial->polled_ns), end_ns };

		advance(jvm, end_ns);
		denial->frozen_ns += (double)intervals__add(&denial->held, rest);
		denial->longest_freeze_ns = MAX(denial->longest_freeze_ns, end_ns - start_ns);
		denial->freezer = blamer__freezer(jvm->blamer, LEAVE_FROZEN, end_ns);
		denial->polled_ns = MAX(denial->polled_ns, end_ns);
	}
}

void denial__settle(struct jvm_timeline *jvm, int64_t horizon_ns)
{
	advance(jvm, horizon_ns);
	add_polled_freezes(jvm, horizon_ns);
	intervals__forget(&jvm->denial.held, horizon_ns);
}

/* The samples say how the time that went to other processes is shared among them. */
static void blame_others(struct denial *denial, struct account *denied)
{
	double lost_ns = denial->ns[CAUSE_OTHER_PROCESS], sampled_ns = 0;

	arr_each (ns, denial->culprit_ns)
		sampled_ns += *ns;
	if (sampled_ns <= 0)
		account__blame(denied, CAUSE_OTHER_PROCESS, NOBODY, llround(lost_ns));
	arr_each (ns, denial->culprit_ns)
		if (*ns > 0)
			account__blame(denied, CAUSE_OTHER_PROCESS,
				       (int32_t)(ns - denial->culprit_ns),
				       llround(lost_ns * *ns / sampled_ns));
	arrfree(denial->culprit_ns);
}

void denial__report(struct jvm_timeline *jvm, int64_t now_ns)
{
	struct denial *denial = &jvm->denial;
	struct trace_evidence *evidence = jvm->report->trace;
	struct account *denied = &evidence->denied;

	advance(jvm, now_ns);
	add_polled_freezes(jvm, now_ns);
	arr_each (thread, jvm->threads) {
		bool is_due = now_ns >= jvm->facts->end_ns ||
			      thread->demand.since_ns < now_ns - LONGEST_THROTTLING_NS;

		if (thread->demand.demand == DEMAND_WAITING && is_due) {
			charge_wait(thread);
			start_wait(thread);
		}
		if (thread->demand.demand == DEMAND_FROZEN)
			denial->freezer = blamer__freezer(jvm->blamer, thread->how, now_ns);
	}
	account__release(denied);
	*denied = (struct account){ 0 };
	if (denial->ns[CAUSE_CPU_QUOTA] > 0)
		account__blame(denied, CAUSE_CPU_QUOTA, blamer__quota(jvm->blamer, now_ns),
			       llround(denial->ns[CAUSE_CPU_QUOTA]));
	blame_others(denial, denied);
	account__blame(denied, CAUSE_STEAL, NOBODY, llround(denial->ns[CAUSE_STEAL]));
	account__blame(denied, CAUSE_FROZEN, denial->freezer, llround(denial->frozen_ns));
	evidence->saturated_ns = llround(denial->saturated_ns);
	evidence->longest_freeze_ns = denial->longest_freeze_ns;
	evidence->still_frozen = denial->freeze_ns >= SERIOUS_LONGEST_NS &&
				 denial->frozen_until_ns >= jvm->host->end_ns - END_MARGIN_NS;
	memset(denial->ns, 0, sizeof(denial->ns));
	denial->saturated_ns = denial->frozen_ns = 0;
	denial->longest_freeze_ns = 0;
}

void denial__release(struct jvm_timeline *jvm)
{
	arr_each (other, jvm->machine->wanting)
		if (*other == jvm)
			arrdelswap(jvm->machine->wanting, other - jvm->machine->wanting);
	intervals__release(&jvm->denial.held);
	arrfree(jvm->denial.queued);
	arrfree(jvm->denial.culprit_ns);
}
