/*
 * Follows every thread through the scheduler's events.
 *
 * A stretch of activity is accounted for when it ends, since only then are its throttling, its
 * counters and its kernel stack known. At the start, and after a loss, a thread's activity is
 * undetermined, and its next event tells what it must have been: a thread that wakes was blocked,
 * one that comes on to a CPU was waiting, and one that leaves a CPU was running.
 */
#include "analysis/account/thread.h"

/* A phase is split this long after its end. It is the longest period that a quota can have. */
#define GRACE_NS SECOND
#define SETTLE_INTERVAL_NS (250 * MSEC)
/* JDK 8 holds some lines back until its next GC. The GC's spans wait this long for them. */
#define LATE_LINE_NS (30 * SECOND)
#define MOST_HELD_SPANS 500000
/* With more phases open, the grace shrinks to just over the usual period, to bound memory. */
#define DENSE_PHASES 4000
#define DENSE_DIVISOR 8
#define HISTORY_BUDGET_BYTES (48 << 20)

struct timeline {
	struct join_context *context;
	const struct facts *facts;
	struct spool *cpu_slices;
	struct jvm_timeline **jvms;
	struct thread **thread_of; /* by task: where it is a JVM's */
	uint64_t *cpu_ns;	   /* by task; that of idle, on thousands of CPUs, may wrap */
	struct machine machine;
	struct idle_watch **idle_watches;
	bool all_known;
	struct timeline_progress *done;
	int64_t settle_ns, horizon_ns;
	int64_t known_since_ns; /* the start, or the end of the last loss */
	int64_t most_spans;
	struct histories histories;
};

/* Before its process was followed, a thread's switches are there but not how or why. */
static inline struct thread *followed_thread(const struct timeline *timeline, uint32_t task)
{
	struct thread *thread = timeline->thread_of[task];

	return thread && timeline->done->now_ns >= thread->born_ns ? thread : NULL;
}

/* Whether the stretch that ends now could matter to a phase. Most cannot, and are only added up. */
static inline bool is_wanted(const struct thread *thread, int64_t end_ns)
{
	struct jvm_timeline *jvm = thread->jvm;

	if (jvm->reach.next_ns < end_ns)
		jvm->reach = join__open(jvm->join, end_ns);
	return thread->since_ns < jvm->reach.until_ns || thread->always_wanted ||
	       (end_ns > jvm->unlogged.hold.start_ns &&
		thread->since_ns < jvm->unlogged.hold.end_ns);
}

static inline void end_run(struct thread *thread, int64_t end_ns, bool ends_in_sleep)
{
	int64_t length_ns = end_ns - thread->since_ns;

	if (is_wanted(thread, end_ns))
		spans__of_run(thread, end_ns, ends_in_sleep);
	if (thread->has_run) {
		int64_t steal_ns = MIN(thread->run[RUN_STEAL_NS], length_ns);

		if (steal_ns)
			denial__add_steal(thread, steal_ns);
		thread->ns[STATE_STEAL] += steal_ns;
		length_ns -= steal_ns;
		thread->has_run = false;
	}
	thread->ns[STATE_ON_CPU] += length_ns;
}

static inline void end_wait(struct timeline *timeline, struct thread *thread, int64_t end_ns)
{
	int64_t length_ns = end_ns - thread->since_ns;

	/* With no figure from the kernel, a wait that began throttled is throttled throughout. */
	if (thread->how == LEAVE_THROTTLED && !thread->throttled_ns)
		thread->throttled_ns = length_ns;
	thread->throttled_ns = MIN(thread->throttled_ns, length_ns);
	if (is_wanted(thread, end_ns))
		spans__of_wait(thread, end_ns, &timeline->machine.cpus[thread->cpu].holders);
	thread->ns[STATE_THROTTLED] += thread->throttled_ns;
	thread->ns[STATE_RUNQUEUE] += length_ns - thread->throttled_ns;
	thread->throttled_ns = 0;
}

static void end_unusual_block(struct thread *thread, int64_t end_ns)
{
	if (thread->facts->role == ROLE_APP)
		spans__count_block(thread, end_ns);
	if (is_wanted(thread, end_ns))
		spans__of_block(thread, end_ns);
}

static void end_unknown(struct thread *thread, int64_t end_ns)
{
	if (is_wanted(thread, end_ns))
		spans__of_unknown(thread, end_ns);
	thread->ns[STATE_UNKNOWN] += end_ns - thread->since_ns;
}

/* Accounts for the thread's time up to `end_ns`, and leaves its activity as it is. */
static inline __attribute__((always_inline)) void
account(struct timeline *timeline, struct thread *thread, int64_t end_ns, bool ends_in_sleep)
{
	end_ns = MIN(end_ns, thread->died_ns);
	if (end_ns <= thread->since_ns)
		return;
	if (thread->activity == ACTIVITY_RUNNING)
		end_run(thread, end_ns, ends_in_sleep);
	else if (thread->activity == ACTIVITY_WAITING)
		end_wait(timeline, thread, end_ns);
	else if (thread->activity == ACTIVITY_UNDETERMINED)
		end_unknown(thread, end_ns);
	else if (thread->how != LEAVE_SLEEPING)
		end_unusual_block(thread, end_ns);
	else
		thread->asleep_ns += end_ns - thread->since_ns;
	thread->since_ns = end_ns;
}

static void account_all(struct timeline *timeline, struct jvm_timeline *jvm, int64_t end_ns)
{
	arr_each (thread, jvm->threads)
		account(timeline, thread, end_ns, false);
}

/* The thread does this from its `since_ns` on. */
static inline void set_activity(struct thread *thread, uint8_t how, uint16_t cpu)
{
	thread->how = how;
	thread->cpu = cpu;
	if (how == LEAVE_STILL_RUNNING)
		thread->activity = ACTIVITY_RUNNING;
	else
		thread->activity = how <= LEAVE_THROTTLED ? ACTIVITY_WAITING : ACTIVITY_BLOCKED;
	if (thread->shows_phases)
		unlogged__note(thread, thread->since_ns);
	denial__note(thread, thread->jvm->machine->done->now_ns);
}

/* Makes the thread's activity what an event shows it to have been, if it was not known. */
static inline void infer(struct thread *thread, uint8_t how, uint16_t cpu)
{
	if (thread->activity == ACTIVITY_UNDETERMINED)
		set_activity(thread, how, cpu);
}

static void watch_idling(struct timeline *timeline, uint16_t cpu, int change)
{
	arr_each (each, timeline->idle_watches) {
		struct idle_watch *watch = *each;

		if (!watch->allowed[cpu])
			continue;
		watch->idle_cpus += change;
		if (watch->idle_cpus == (change > 0))
			history__add(&watch->history, timeline->done->now_ns, watch->idle_cpus,
				     &timeline->histories);
	}
}

static void keep_slice(struct timeline *timeline, uint16_t number)
{
	const struct cpu *cpu = &timeline->machine.cpus[number];
	const struct task *task = &timeline->facts->tasks[cpu->holder];
	struct cpu_slice *slice = spool__add(timeline->cpu_slices, cpu->since_ns, sizeof(*slice));

	*slice = (struct cpu_slice){
		.start_ns = cpu->since_ns,
		.end_ns = timeline->done->now_ns,
		.cpu = number,
		.pid = (int32_t)task->pid,
		.tid = (int32_t)task->tid,
		.name = task->jvm ? task->jvm->threads[task->thread].name : task->name,
	};
}

static inline void hand_over(struct timeline *timeline, uint16_t number, uint32_t holder)
{
	struct cpu *cpu = &timeline->machine.cpus[number];

	if (arrlen(timeline->machine.wanting))
		denial__hand_over(&timeline->machine, number, holder, timeline->done->now_ns);
	timeline->cpu_ns[cpu->holder] += (uint64_t)(timeline->done->now_ns - cpu->since_ns);
	if (timeline->cpu_slices && cpu->holder >= FIRST_TASK)
		keep_slice(timeline, number);
	if ((holder == TASK_IDLE) != (cpu->holder == TASK_IDLE))
		watch_idling(timeline, number, holder == TASK_IDLE ? 1 : -1);
	history__add(&cpu->holders, timeline->done->now_ns, holder, &timeline->histories);
	cpu->holder = holder;
	cpu->since_ns = timeline->done->now_ns;
}

/* Nothing has switched on this CPU since its holder became unknown, so this task held it. */
static void learn_holder(struct timeline *timeline, uint16_t number, uint32_t holder)
{
	struct cpu *cpu = &timeline->machine.cpus[number];

	denial__hand_over(&timeline->machine, number, holder, timeline->done->now_ns);
	if (cpu->holders.count)
		history__at(&cpu->holders, cpu->holders.count - 1)->value = holder;
	else
		history__add(&cpu->holders, cpu->since_ns, holder, &timeline->histories);
	if (holder == TASK_IDLE)
		watch_idling(timeline, number, 1);
	cpu->holder = holder;
}

static void end_life(struct thread *thread)
{
	thread->died_ns = MIN(thread->died_ns, thread->since_ns);
	join__set_life(thread->jvm->join, thread->index,
		       (struct interval){ thread->born_ns, thread->died_ns });
}

static inline void on_switch(struct timeline *timeline, uint32_t next, const struct event *event)
{
	uint32_t prev = facts__find_task(timeline->facts, event->prev, event->time_ns);
	struct thread *thread = followed_thread(timeline, prev);

	if (timeline->machine.cpus[event->cpu].holder == TASK_UNKNOWN)
		learn_holder(timeline, event->cpu, prev);
	if (thread) {
		infer(thread, LEAVE_STILL_RUNNING, event->cpu);
		account(timeline, thread, event->time_ns, event->how == LEAVE_SLEEPING);
		set_activity(thread, event->how, event->cpu);
		thread->throttled_ns = 0;
		if (event->how == LEAVE_DEAD)
			end_life(thread);
	}
	thread = followed_thread(timeline, next);
	if (thread) {
		infer(thread, LEAVE_RUNNABLE, event->cpu);
		account(timeline, thread, event->time_ns, false);
		set_activity(thread, LEAVE_STILL_RUNNING, event->cpu);
	}
	hand_over(timeline, event->cpu, next);
}

/* A wakeup also fires for a thread that is running or queued, and then changes nothing. */
static inline void on_wakeup(struct timeline *timeline, struct thread *thread,
			     const struct event *event)
{
	infer(thread, LEAVE_SLEEPING, event->cpu);
	if (thread->activity != ACTIVITY_BLOCKED)
		return;
	account(timeline, thread, event->time_ns, false);
	if (thread->asleep_ns > LONG_SLEEP_NS)
		thread->busy_since_ns = event->time_ns;
	thread->asleep_ns = 0;
	set_activity(thread, LEAVE_RUNNABLE, event->cpu);
}

static void on_other_event(struct timeline *timeline, uint32_t task, const struct event *event)
{
	struct thread *thread = followed_thread(timeline, task);

	if (event->kind == EVENT_STATE && event->how == LEAVE_STILL_RUNNING &&
	    timeline->machine.cpus[event->cpu].holder == TASK_UNKNOWN)
		learn_holder(timeline, event->cpu, task);
	if (!thread)
		return;
	if (event->kind == EVENT_STATE) {
		infer(thread, event->how, event->cpu);
		if (!thread->has_counters) {
			spans__read_counters(thread, event);
			thread->has_run = false;
		}
	} else if (event->kind == EVENT_MIGRATE && thread->activity == ACTIVITY_WAITING) {
		account(timeline, thread, event->time_ns, false);
		set_activity(thread, LEAVE_RUNNABLE, event->cpu);
	} else if (event->kind == EVENT_RUN) {
		spans__read_counters(thread, event);
	} else if (event->kind == EVENT_THROTTLED && thread->activity != ACTIVITY_BLOCKED) {
		thread->throttled_ns = event->values[0];
		thread->demand.throttled_ns =
			known_sum(thread->demand.throttled_ns, event->values[0]);
	}
}

static void count_unseen(const struct timeline *timeline, struct jvm_timeline *jvm, int64_t now_ns)
{
	if (timeline->done->open_losses)
		jvm->report->trace->unseen_ns += overlap(jvm->loss_counted_ns, now_ns,
							 jvm->facts->start_ns, jvm->facts->end_ns);
	jvm->loss_counted_ns = now_ns;
}

/* A lost event could have been about any thread, so nothing is known while any CPU loses them. */
static void on_loss_edge(struct timeline *timeline, bool begins)
{
	arr_each (jvm, timeline->jvms) {
		count_unseen(timeline, *jvm, timeline->done->now_ns);
		arr_each (thread, (*jvm)->threads) {
			/* An end alone is that of a loss from before a keyframe. */
			if (!begins)
				thread->activity = ACTIVITY_UNDETERMINED;
			account(timeline, thread, timeline->done->now_ns, false);
			thread->activity = ACTIVITY_UNDETERMINED;
			thread->has_counters = thread->has_run = false;
			if (thread->shows_phases)
				unlogged__note(thread, timeline->done->now_ns);
			denial__note(thread, timeline->done->now_ns);
		}
	}
	timeline->done->open_losses = MAX(timeline->done->open_losses + (begins ? 1 : -1), 0);
	timeline->known_since_ns = timeline->done->now_ns;
	for (ptrdiff_t cpu = 0; cpu < arrlen(timeline->machine.cpus); cpu++)
		hand_over(timeline, cpu, TASK_UNKNOWN);
}

void timeline__add_events(struct timeline *timeline, const struct event *events, size_t count)
{
	timeline->done->events += (int64_t)count;
	for (const struct event *event = events; event < events + count; event++) {
		timeline->done->now_ns = event->time_ns;
		while (event->cpu >= arrlen(timeline->machine.cpus))
			arrput(timeline->machine.cpus,
			       ((struct cpu){ .since_ns = timeline->known_since_ns }));
		if (event->kind == EVENT_LOSS_END)
			timeline->done->lost_events =
				MIN(timeline->done->lost_events + event->values[0], TIME_LIMIT);
		if (event->kind >= EVENT_LOSS_BEGIN)
			on_loss_edge(timeline, event->kind == EVENT_LOSS_BEGIN);
		if (event->kind >= EVENT_LOSS_BEGIN || timeline->done->open_losses)
			continue;
		uint32_t task = facts__find_task(timeline->facts, event->tid, event->time_ns);

		if (event->kind == EVENT_SWITCH)
			on_switch(timeline, task, event);
		else if (event->kind != EVENT_WAKEUP)
			on_other_event(timeline, task, event);
		else if (followed_thread(timeline, task))
			on_wakeup(timeline, timeline->thread_of[task], event);
	}
}

void timeline__end(struct timeline *timeline, int64_t whole_until_ns)
{
	timeline->done->now_ns = MAX(timeline->done->now_ns, whole_until_ns);
	if (!timeline->facts->sampled)
		on_loss_edge(timeline, true);
}

bool timeline__must_settle(const struct timeline *timeline)
{
	return timeline->done->now_ns >= timeline->settle_ns ||
	       timeline->context->spans > timeline->most_spans;
}

/* Cuts what has lasted since before the horizon, so that the phases before it can be split. */
static void settle_jvm(struct timeline *timeline, struct jvm_timeline *jvm)
{
	int64_t horizon_ns = timeline->horizon_ns;
	bool awaits_phases = !timeline->all_known || jvm_facts__needs_events(jvm->facts);

	unlogged__settle(jvm, timeline->done->now_ns, horizon_ns);
	denial__settle(jvm, horizon_ns);
	jvm->reach = join__open(jvm->join, horizon_ns);

	bool wanted = jvm->reach.any_open || awaits_phases || timeline->cpu_slices ||
		      jvm->unlogged.hold.start_ns < horizon_ns;

	if (wanted && !timeline->facts->sampled)
		account_all(timeline, jvm, horizon_ns);
	join__settle(jvm->join, horizon_ns);

	int64_t oldest_ns = join__trim(jvm->join, horizon_ns, jvm->unlogged.hold.start_ns,
				       awaits_phases ? horizon_ns - LATE_LINE_NS : NEVER);

	timeline->done->oldest_ns = MIN(timeline->done->oldest_ns, oldest_ns);
}

void timeline__settle(struct timeline *timeline)
{
	int divisor = timeline->context->phases > DENSE_PHASES ? DENSE_DIVISOR : 1;
	int64_t now_ns = timeline->done->now_ns, horizon_ns = now_ns - GRACE_NS / divisor;

	/* On a very busy host the grace shrinks, so that memory does not grow. */
	if (timeline->context->spans > timeline->most_spans)
		horizon_ns = MAX(horizon_ns, now_ns - (now_ns - timeline->horizon_ns) / 4);
	timeline->done->oldest_ns = timeline->horizon_ns = MAX(horizon_ns, timeline->horizon_ns);
	arr_each (jvm, timeline->jvms)
		settle_jvm(timeline, *jvm);
	timeline->histories.needed_from_ns = timeline->horizon_ns;
	timeline->settle_ns = now_ns + SETTLE_INTERVAL_NS / divisor;
	timeline->most_spans = MAX(MOST_HELD_SPANS, 2 * timeline->context->spans);
}

static bool watches(const struct idle_watch *watch, const uint32_t *cpus)
{
	return arrlen(cpus) == arrlen(watch->cpus) &&
	       (!arrlen(cpus) || !memcmp(cpus, watch->cpus, arrlenu(cpus) * sizeof(*cpus)));
}

static struct idle_watch *join_idle_watch(struct timeline *timeline, const uint32_t *cpus)
{
	arr_each (known, timeline->idle_watches) {
		if (watches(*known, cpus)) {
			(*known)->users++;
			return *known;
		}
	}
	struct idle_watch *watch = xcalloc(1, sizeof(*watch));

	arr_append(watch->cpus, cpus, arrlenu(cpus));
	watch->users = 1;
	arr_each (cpu, cpus)
		watch->allowed[*cpu] = true;
	arr_each (cpu, timeline->machine.cpus)
		watch->idle_cpus +=
			watch->allowed[cpu - timeline->machine.cpus] && cpu->holder == TASK_IDLE;
	history__add(&watch->history, timeline->done->now_ns, watch->idle_cpus,
		     &timeline->histories);
	arrput(timeline->idle_watches, watch);
	return watch;
}

static void leave_idle_watch(struct timeline *timeline, struct idle_watch *watch)
{
	if (--watch->users)
		return;
	arr_each (other, timeline->idle_watches)
		if (*other == watch)
			arrdelswap(timeline->idle_watches, other - timeline->idle_watches);
	history__release(&watch->history, &timeline->histories);
	arrfree(watch->cpus);
	free(watch);
}

void timeline__take_facts(struct timeline *timeline, bool all_known)
{
	while (arrlen(timeline->thread_of) < arrlen(timeline->facts->tasks)) {
		arrput(timeline->thread_of, NULL);
		arrput(timeline->cpu_ns, 0);
	}
	timeline->all_known = all_known;
	arr_each (each, timeline->jvms) {
		struct jvm_timeline *jvm = *each;

		if (!watches(jvm->idle, jvm->facts->limits.cpus)) {
			leave_idle_watch(timeline, jvm->idle);
			jvm->idle = join_idle_watch(timeline, jvm->facts->limits.cpus);
		}
		arr_each (thread, jvm->threads)
			timeline->thread_of[thread->task] = NULL;
		denial__take_facts(jvm);
		threads__take_facts(jvm, timeline->done->now_ns);
		arr_each (thread, jvm->threads) {
			timeline->thread_of[thread->task] = thread->task ? thread : NULL;
			thread->always_wanted =
				jvm_facts__needs_events(jvm->facts) || timeline->cpu_slices ||
				(!all_known && role__is_gc_or_vm(thread->facts->role));
		}
	}
}

void timeline__add_phases(struct jvm_timeline *jvm, const struct placed_phase *phases,
			  const struct outlook *outlook)
{
	arr_each (placed, phases) {
		if (jvm->host->sampled)
			sampled__add_spans(jvm, placed);
		if (placed->phase.kind != PHASE_CONCURRENT)
			denial__exclude(jvm, placed_phase__likeliest(placed));
		join__add_phase(jvm->join, placed);
	}
	jvm->reach = join__open(jvm->join, 0);
	unlogged__expect(jvm, outlook);
}

uint64_t *timeline__take_task_times(struct timeline *timeline)
{
	arr_each (cpu, timeline->machine.cpus) {
		timeline->cpu_ns[cpu->holder] +=
			(uint64_t)MAX(timeline->done->now_ns - cpu->since_ns, 0);
		cpu->since_ns = timeline->done->now_ns;
	}
	uint64_t *times = arr_copy(timeline->cpu_ns);

	arr_each (ns, timeline->cpu_ns)
		*ns = 0;
	return times;
}

struct jvm_timeline *timeline__add_jvm(struct timeline *timeline, const struct jvm_facts *facts,
				       struct report_jvm *report)
{
	struct jvm_timeline *jvm = xcalloc(1, sizeof(*jvm));

	jvm->host = timeline->facts;
	jvm->facts = facts;
	jvm->report = report;
	jvm->machine = &timeline->machine;
	jvm->blamer = blamer__new(timeline->facts, facts, report);
	jvm->join = join__new(timeline->context, facts, report, jvm->blamer);
	jvm->idle = join_idle_watch(timeline, facts->limits.cpus);
	unlogged__expect(jvm, &(struct outlook){ .undecided_from_ns = NEVER });
	arrput(timeline->jvms, jvm);
	return jvm;
}

void timeline__report_jvm(struct timeline *timeline, struct jvm_timeline *jvm)
{
	count_unseen(timeline, jvm, timeline->done->now_ns);
	denial__report(jvm, timeline->done->now_ns);
	threads__report(jvm, timeline->done->now_ns);
	jvm->report->trace->open_stop_ns = unlogged__open_stop_ns(jvm, timeline->done->now_ns);
	jvm->report->phases = join__take_phases(jvm->join);
	/* These phases may blame any culprit that was in use at the last report. */
	blamer__forget(jvm->blamer, jvm->reported_oldest_ns);
	jvm->reported_oldest_ns = timeline->done->oldest_ns;
}

void timeline__finish_jvm(struct timeline *timeline, struct jvm_timeline *jvm)
{
	if (!timeline->facts->sampled) {
		account_all(timeline, jvm, jvm->facts->end_ns);
		unlogged__finish(jvm);
	}
	jvm->report->trace->open_stop_ns = 0;
	join__settle(jvm->join, NEVER);
	join__finish(jvm->join);
	count_unseen(timeline, jvm, jvm->facts->end_ns);
	denial__report(jvm, jvm->facts->end_ns);
	denial__release(jvm);
	threads__report(jvm, jvm->facts->end_ns);
	arr_each (thread, jvm->threads)
		timeline->thread_of[thread->task] = NULL;
	arr_each (other, timeline->jvms)
		if (*other == jvm)
			arrdelswap(timeline->jvms, other - timeline->jvms);
	leave_idle_watch(timeline, jvm->idle);
	blamer__free(jvm->blamer);
	arrfree(jvm->threads);
	free(jvm);
}

struct timeline *timeline__new(struct join_context *context, struct spool *cpu_slices,
			       struct timeline_progress *done)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	int64_t start_ns = context->facts->start_ns;

	timeline->context = context;
	timeline->machine.done = timeline->done = done;
	timeline->facts = context->facts;
	timeline->cpu_slices = cpu_slices;
	timeline->histories.budget_bytes = HISTORY_BUDGET_BYTES;
	timeline->known_since_ns = timeline->horizon_ns = timeline->done->now_ns = start_ns;
	timeline->settle_ns = start_ns + 1;
	timeline->most_spans = MOST_HELD_SPANS;
	return timeline;
}

void timeline__free(struct timeline *timeline)
{
	arr_each (cpu, timeline->machine.cpus)
		history__release(&cpu->holders, &timeline->histories);
	arrfree(timeline->machine.cpus);
	arrfree(timeline->machine.wanting);
	arrfree(timeline->jvms);
	arrfree(timeline->idle_watches);
	arrfree(timeline->thread_of);
	arrfree(timeline->cpu_ns);
	free(timeline);
}
