/*
 * Follows every thread through the scheduler's events.
 *
 * A stretch of activity is accounted for when it ends, since only then are its throttling, its
 * counters and its kernel stack known. At the start, and after a loss, a thread's activity is
 * undetermined, and its next event tells what it must have been: a thread that wakes was blocked,
 * one that comes on to a CPU was waiting, and one that leaves a CPU was running.
 */
#include "analysis/spans.h"

/* A phase is split this long after its end. It is the longest period that a quota can have. */
#define GRACE_NS SECOND
#define SETTLE_INTERVAL_NS (250 * MSEC)
#define LONG_WRITE_NS (10 * MSEC)
#define MOST_HELD_SPANS 500000
#define HISTORY_BUDGET_BYTES (48 << 20)

struct cpu {
	uint32_t holder; /* a task */
	int64_t since_ns;
	struct history holders;
};

struct timeline {
	struct trace *trace;
	int64_t now_ns, settle_ns, horizon_ns;
	int64_t most_spans;
	int64_t known_since_ns; /* the start, or the end of the last loss */
	int64_t history_budget;
	int64_t events, lost_events;
	int open_losses;
	struct idle_watch **idle_watches;
	struct cpu *cpus; /* up to the highest seen */
	size_t cpu_count;
};

static inline struct task *task_now(struct trace *trace, uint32_t tid, int64_t time_ns)
{
	struct task *task = &trace->tasks[trace->task_of_tid[tid]];

	while (time_ns >= task->until_ns) {
		trace->task_of_tid[tid] = task->next;
		task = &trace->tasks[task->next];
	}
	return task;
}

/* Before its process was followed, a thread's switches are there but not how or why. */
static inline struct thread *followed_thread(const struct task *task, const struct event *event)
{
	return task->thread && event->time_ns >= task->thread->born_ns ? task->thread : NULL;
}

static inline void count(struct thread *thread, enum state state, int64_t ns, int64_t end_ns)
{
	int64_t since_ns = thread->jvm->trace->options->since_ns;

	if (thread->since_ns < since_ns && end_ns > thread->since_ns)
		ns = (int64_t)((double)ns * (double)MAX(end_ns - since_ns, 0) /
			       (double)(end_ns - thread->since_ns));
	thread->ns[state] += ns;
}

static inline void end_run(struct thread *thread, int64_t end_ns, bool ends_in_sleep)
{
	int64_t length_ns = end_ns - thread->since_ns;

	if (join__wants(thread->jvm, thread->since_ns, end_ns))
		spans__of_run(thread, end_ns, ends_in_sleep);
	if (thread->has_run) {
		int64_t steal_ns = MIN(thread->run[RUN_STEAL_NS], length_ns);

		count(thread, STATE_STEAL, steal_ns, end_ns);
		length_ns -= steal_ns;
		thread->has_run = false;
	}
	count(thread, STATE_ON_CPU, length_ns, end_ns);
}

static inline void end_wait(struct timeline *timeline, struct thread *thread, int64_t end_ns)
{
	int64_t length_ns = end_ns - thread->since_ns;

	/* With no figure from the kernel, a wait that began throttled is throttled throughout. */
	if (thread->how == LEAVE_THROTTLED && !thread->throttled_ns)
		thread->throttled_ns = length_ns;
	thread->throttled_ns = MIN(thread->throttled_ns, length_ns);
	if (join__wants(thread->jvm, thread->since_ns, end_ns))
		spans__of_wait(thread, end_ns, &timeline->cpus[thread->cpu].holders);
	count(thread, STATE_THROTTLED, thread->throttled_ns, end_ns);
	count(thread, STATE_RUNQUEUE, length_ns - thread->throttled_ns, end_ns);
	thread->throttled_ns = 0;
}

static void end_unusual_block(struct thread *thread, int64_t end_ns)
{
	if (thread->role == ROLE_VM &&
	    (thread->how == LEAVE_STOPPED || thread->how == LEAVE_FROZEN))
		thread->jvm->clues.frozen_ns += end_ns - thread->since_ns;
	if (thread->role == ROLE_VM && thread->how & LEAVE_IN_WRITE &&
	    end_ns - thread->since_ns >= LONG_WRITE_NS)
		arrput(thread->jvm->clues.log_writes,
		       ((struct interval){ thread->since_ns, end_ns }));
	if (join__wants(thread->jvm, thread->since_ns, end_ns))
		spans__of_block(thread, end_ns);
}

static void end_unknown(struct thread *thread, int64_t end_ns)
{
	if (join__wants(thread->jvm, thread->since_ns, end_ns))
		spans__of_unknown(thread, end_ns);
	count(thread, STATE_UNKNOWN, end_ns - thread->since_ns, end_ns);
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

static void account_all(struct timeline *timeline, struct traced_jvm *jvm, int64_t end_ns)
{
	arr_each (thread, jvm->threads)
		account(timeline, thread, end_ns, false);
}

static inline void stand(struct thread *thread, uint8_t how)
{
	thread->how = how;
	if (how == LEAVE_STILL_RUNNING)
		thread->activity = ACTIVITY_RUNNING;
	else
		thread->activity = how <= LEAVE_THROTTLED ? ACTIVITY_WAITING : ACTIVITY_BLOCKED;
}

/* Makes the thread's activity what an event shows it to have been, if it was not known. */
static inline void infer(struct thread *thread, uint8_t how, uint16_t cpu)
{
	if (thread->activity != ACTIVITY_UNDETERMINED)
		return;
	stand(thread, how);
	thread->cpu = cpu;
}

static void watch_idling(struct timeline *timeline, uint16_t cpu, int change)
{
	arr_each (each, timeline->idle_watches) {
		struct idle_watch *watch = *each;

		if (!watch->allowed[cpu])
			continue;
		watch->idle_cpus += change;
		if (watch->idle_cpus == (change > 0))
			history__add(&watch->history, timeline->now_ns, watch->idle_cpus,
				     &timeline->history_budget);
	}
}

static void keep_slice(struct timeline *timeline, uint16_t number)
{
	struct trace *trace = timeline->trace;
	const struct cpu *cpu = &timeline->cpus[number];
	const struct task *task = &trace->tasks[cpu->holder];
	struct cpu_slice slice = { cpu->since_ns,
				   timeline->now_ns,
				   number,
				   (int32_t)task->pid,
				   (int32_t)task->tid,
				   task->thread ? task->thread->name : task->name,
				   task->process_name };

	if (cpu->holder > TASK_IDLE && trace->timeline_left-- > 0)
		arrput(trace->report->cpu_slices, slice);
}

static inline void hand_over(struct timeline *timeline, uint16_t number, uint32_t holder)
{
	struct trace *trace = timeline->trace;
	struct cpu *cpu = &timeline->cpus[number];

	trace->tasks[cpu->holder].cpu_ns += (uint64_t)(timeline->now_ns - cpu->since_ns);
	if (trace->options->timeline)
		keep_slice(timeline, number);
	if ((holder == TASK_IDLE) != (cpu->holder == TASK_IDLE))
		watch_idling(timeline, number, holder == TASK_IDLE ? 1 : -1);
	history__add(&cpu->holders, timeline->now_ns, holder, &timeline->history_budget);
	cpu->holder = holder;
	cpu->since_ns = timeline->now_ns;
}

/* Nothing has switched on this CPU since its holder became unknown, so this task held it. */
static void learn_holder(struct timeline *timeline, uint16_t number, uint32_t holder)
{
	struct cpu *cpu = &timeline->cpus[number];

	if (cpu->holders.count)
		history__at(&cpu->holders, cpu->holders.count - 1)->value = holder;
	else
		history__add(&cpu->holders, cpu->since_ns, holder, &timeline->history_budget);
	if (holder == TASK_IDLE)
		watch_idling(timeline, number, 1);
	cpu->holder = holder;
}

static inline void on_switch(struct timeline *timeline, const struct event *event)
{
	struct trace *trace = timeline->trace;
	struct task *prev = task_now(trace, event->prev, event->time_ns);
	struct task *next = task_now(trace, event->tid, event->time_ns);
	struct thread *thread = followed_thread(prev, event);

	if (timeline->cpus[event->cpu].holder == TASK_UNKNOWN)
		learn_holder(timeline, event->cpu, prev - trace->tasks);
	if (thread) {
		infer(thread, LEAVE_STILL_RUNNING, event->cpu);
		account(timeline, thread, event->time_ns, event->how == LEAVE_SLEEPING);
		stand(thread, event->how);
		thread->cpu = event->cpu;
		thread->throttled_ns = 0;
		if (event->how == LEAVE_DEAD)
			thread->died_ns = MIN(thread->died_ns, thread->since_ns);
	}
	thread = followed_thread(next, event);
	if (thread) {
		infer(thread, LEAVE_RUNNABLE, event->cpu);
		account(timeline, thread, event->time_ns, false);
		thread->activity = ACTIVITY_RUNNING;
		thread->cpu = event->cpu;
	}
	hand_over(timeline, event->cpu, next - trace->tasks);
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
	stand(thread, LEAVE_RUNNABLE);
	thread->cpu = event->cpu;
}

static void on_migration(struct timeline *timeline, struct thread *thread,
			 const struct event *event)
{
	if (thread->activity != ACTIVITY_WAITING)
		return;
	account(timeline, thread, event->time_ns, false);
	thread->how = LEAVE_RUNNABLE;
	thread->cpu = event->cpu;
}

static void on_state(struct timeline *timeline, struct task *task, const struct event *event)
{
	struct thread *thread = followed_thread(task, event);

	if (event->how == LEAVE_STILL_RUNNING && timeline->cpus[event->cpu].holder == TASK_UNKNOWN)
		learn_holder(timeline, event->cpu, task - timeline->trace->tasks);
	if (!thread)
		return;
	infer(thread, event->how, event->cpu);
	if (!thread->has_counters) {
		spans__read_counters(thread, event);
		thread->has_run = false;
	}
}

/* A lost event could have been about any thread, so nothing is known while any CPU loses them. */
static void on_loss_edge(struct timeline *timeline, const struct event *event)
{
	bool begins = event->kind == EVENT_LOSS_BEGIN;

	timeline->open_losses = MAX(timeline->open_losses + (begins ? 1 : -1), 0);
	if (!begins)
		timeline->lost_events = MIN(timeline->lost_events + event->values[0], TIME_LIMIT);
	arr_each (jvm, timeline->trace->jvms) {
		arr_each (thread, jvm->threads) {
			/* An end alone is that of a loss from before a keyframe. */
			if (!begins)
				thread->activity = ACTIVITY_UNDETERMINED;
			account(timeline, thread, event->time_ns, false);
			thread->activity = ACTIVITY_UNDETERMINED;
			thread->has_counters = thread->has_run = false;
		}
	}
	for (size_t cpu = 0; cpu < timeline->cpu_count; cpu++)
		hand_over(timeline, cpu, TASK_UNKNOWN);
}

static void on_other_event(struct timeline *timeline, const struct event *event)
{
	struct task *task = task_now(timeline->trace, event->tid, event->time_ns);
	struct thread *thread = followed_thread(task, event);

	if (event->kind == EVENT_STATE)
		on_state(timeline, task, event);
	else if (thread && event->kind == EVENT_MIGRATE)
		on_migration(timeline, thread, event);
	else if (thread && event->kind == EVENT_RUN)
		spans__read_counters(thread, event);
	else if (thread && event->kind == EVENT_THROTTLED && thread->activity != ACTIVITY_BLOCKED)
		thread->throttled_ns = event->values[0];
}

/* Cuts what has lasted since before the horizon, so that the phases before it can be split. */
static void settle(struct timeline *timeline)
{
	struct trace *trace = timeline->trace;
	int64_t horizon_ns = timeline->now_ns - GRACE_NS;

	/* On a very busy host the grace shrinks, so that memory does not grow. */
	if (trace->held_spans > timeline->most_spans)
		horizon_ns = MAX(horizon_ns,
				 timeline->now_ns - (timeline->now_ns - timeline->horizon_ns) / 4);
	horizon_ns = timeline->horizon_ns = MAX(horizon_ns, timeline->horizon_ns);
	arr_each (jvm, trace->jvms) {
		join__open_windows(jvm, horizon_ns);
		if (jvm->first_open == jvm->opened && !trace->options->timeline)
			continue;
		account_all(timeline, jvm, horizon_ns);
		join__settle(jvm, horizon_ns);
	}
	timeline->settle_ns = timeline->now_ns + SETTLE_INTERVAL_NS;
	timeline->most_spans = MAX(MOST_HELD_SPANS, 2 * trace->held_spans);
}

static void add_cpus(struct timeline *timeline, size_t count)
{
	timeline->cpus = xrealloc(timeline->cpus, count * sizeof(*timeline->cpus));
	while (timeline->cpu_count < count)
		timeline->cpus[timeline->cpu_count++] =
			(struct cpu){ .since_ns = timeline->known_since_ns };
}

static void on_events(void *context, const struct event *events, size_t count)
{
	struct timeline *timeline = context;
	struct trace *trace = timeline->trace;

	if (timeline->now_ns >= timeline->settle_ns || trace->held_spans > timeline->most_spans)
		settle(timeline);
	timeline->events += (int64_t)count;
	for (const struct event *event = events; event < events + count; event++) {
		timeline->now_ns = event->time_ns;
		if (event->cpu >= timeline->cpu_count)
			add_cpus(timeline, event->cpu + 1);
		if (event->kind >= EVENT_LOSS_BEGIN) {
			on_loss_edge(timeline, event);
			timeline->known_since_ns = event->time_ns;
		} else if (timeline->open_losses) {
			continue;
		} else if (event->kind == EVENT_SWITCH) {
			on_switch(timeline, event);
		} else if (event->kind != EVENT_WAKEUP) {
			on_other_event(timeline, event);
		} else {
			struct thread *thread =
				followed_thread(task_now(trace, event->tid, event->time_ns), event);

			if (thread)
				on_wakeup(timeline, thread, event);
		}
	}
}

static struct idle_watch *idle_watch_for(struct timeline *timeline, const uint32_t *cpus)
{
	arr_each (watch, timeline->idle_watches)
		if (arrlen(cpus) == arrlen((*watch)->cpus) &&
		    (!cpus || !memcmp(cpus, (*watch)->cpus, arrlenu(cpus) * sizeof(*cpus))))
			return *watch;

	struct idle_watch *watch = xcalloc(1, sizeof(*watch));
	watch->cpus = cpus;
	arr_each (cpu, cpus)
		watch->allowed[*cpu] = true;
	arrput(timeline->idle_watches, watch);
	return watch;
}

/* What follows the last whole chunk of events is unknown, whatever later facts say. */
static void finish(struct timeline *timeline)
{
	struct trace *trace = timeline->trace;
	int64_t whole_ns = MIN(reader__whole_until(trace->reader), trace->end_ns);

	timeline->now_ns = MAX(timeline->now_ns, whole_ns);
	on_loss_edge(timeline,
		     &(struct event){ .kind = EVENT_LOSS_BEGIN, .time_ns = timeline->now_ns });
	arr_each (jvm, trace->jvms)
		account_all(timeline, jvm, jvm->end_ns);
	trace->report->events = timeline->events;
	trace->report->lost_events = timeline->lost_events;
}

void timeline__run(struct trace *trace)
{
	struct timeline timeline = {
		.trace = trace,
		.history_budget = HISTORY_BUDGET_BYTES,
		.known_since_ns = trace->start_ns,
		.horizon_ns = trace->start_ns,
	};

	arr_each (jvm, trace->jvms)
		jvm->idle = idle_watch_for(&timeline, jvm->limits.cpus);
	reader__each_events(trace->reader, on_events, &timeline);
	finish(&timeline);

	arr_each (watch, timeline.idle_watches) {
		free((*watch)->history.steps);
		free(*watch);
	}
	for (size_t cpu = 0; cpu < timeline.cpu_count; cpu++)
		free(timeline.cpus[cpu].holders.steps);
	arrfree(timeline.idle_watches);
	free(timeline.cpus);
}
