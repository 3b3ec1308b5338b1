/*
 * The last resort: phases inferred from when a JVM's GC and VM threads were awake.
 *
 * HotSpot's threads hand work to each other, and each wakes the next before it sleeps. So a phase
 * is a burst: a stretch in which at least one of its crew is awake.
 *
 * A pause is a burst of the VM thread and the pause workers. ZGC and Shenandoah use one pool for
 * both kinds of work, so there a pause runs from a control thread waking the VM thread until it is
 * woken in turn. Known weakness: another long VM operation, or a handshake, looks the same.
 */
#include "analysis/phases/source.h"

/* A lone thread that runs this long is collecting; bookkeeping is shorter. */
#define LONE_WORK_NS (300 * USEC)

struct burst {
	int awake;
	int64_t start_ns, cpu_ns;
	int64_t vm_slept_ns;
	bool has_worker;
};

struct crew_thread {
	uint32_t key;
	enum role role;
	bool awake;
	struct burst *burst; /* the one that it is awake in, if any */
	int64_t running_since_ns;
};

struct activity {
	const struct source_context *context;
	struct crew_thread *threads;
	struct burst pause, concurrent;
	int controls_awake;
	int64_t next_id;
};

static void *open_activity(const struct source_context *context)
{
	struct activity *activity = xcalloc(1, sizeof(*activity));

	activity->context = context;
	return activity;
}

static bool has_one_pool(const struct activity *activity)
{
	return collectors[activity->context->jvm->collector].has_one_pool;
}

/* Otherwise the pauses come from the JVM's counters. */
static bool infers_pauses(const struct activity *activity)
{
	return activity->context->jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY;
}

static void emit(struct activity *activity, enum phase_kind kind, const char *name,
		 int64_t start_ns, int64_t end_ns)
{
	struct gclog_phase phase;

	if (start_ns == UNKNOWN || end_ns <= start_ns)
		return;
	phase = phase_between(kind, name, start_ns, end_ns);
	phase.gc_id = infers_pauses(activity) ? activity->next_id++ : UNKNOWN;
	activity->context->exact.phase(activity->context->exact.context, &phase);
}

static void end_burst(struct activity *activity, const struct burst *burst, int64_t time_ns)
{
	bool worked = burst->has_worker || burst->cpu_ns >= LONE_WORK_NS;

	if (burst == &activity->concurrent) {
		if (worked)
			emit(activity, PHASE_CONCURRENT, "Concurrent work (inferred)",
			     burst->start_ns, time_ns);
	} else if (infers_pauses(activity) && (worked || has_one_pool(activity))) {
		/* Workers may still be on their way to sleep after the world has restarted. */
		emit(activity, PHASE_PAUSE, "Pause (inferred)", burst->start_ns,
		     has_one_pool(activity) ? time_ns : burst->vm_slept_ns);
	}
}

static void join(struct burst *burst, struct crew_thread *thread, int64_t time_ns)
{
	thread->burst = burst;
	if (burst->awake++ == 0)
		*burst = (struct burst){ .awake = 1, .start_ns = time_ns, .vm_slept_ns = UNKNOWN };
	burst->has_worker |= role__is_worker(thread->role);
}

static void leave(struct activity *activity, struct crew_thread *thread, int64_t time_ns)
{
	struct burst *burst = thread->burst;

	if (!burst)
		return;
	thread->burst = NULL;
	if (thread->role == ROLE_VM)
		burst->vm_slept_ns = time_ns;
	if (--burst->awake == 0)
		end_burst(activity, burst, time_ns);
}

/* A control thread is woken when its pause is over. Workers still awake are working beside it. */
static void hand_back(struct activity *activity, int64_t time_ns)
{
	for (ptrdiff_t i = 0; activity->pause.awake && i < hmlen(activity->threads); i++) {
		struct crew_thread *thread = &activity->threads[i];

		if (thread->burst != &activity->pause)
			continue;
		leave(activity, thread, time_ns);
		if (thread->role != ROLE_VM)
			join(&activity->concurrent, thread, time_ns);
	}
}

static struct burst *burst_for(struct activity *activity, enum role role)
{
	bool pausing = activity->pause.awake;

	if (!has_one_pool(activity))
		return role == ROLE_VM || role == ROLE_GC_WORKER ? &activity->pause
								 : &activity->concurrent;
	if (role == ROLE_VM)
		return pausing || activity->controls_awake ? &activity->pause : NULL;
	return pausing && role != ROLE_GC_CONTROL ? &activity->pause : &activity->concurrent;
}

/* `time_ns` is UNKNOWN for a thread that was already awake: its burst has no known start. */
static void wake(struct activity *activity, struct crew_thread *thread, int64_t time_ns)
{
	struct burst *burst;

	if (!thread || thread->awake)
		return;
	thread->awake = true;
	if (thread->role == ROLE_GC_CONTROL) {
		activity->controls_awake++;
		if (has_one_pool(activity))
			hand_back(activity, time_ns);
	}
	burst = burst_for(activity, thread->role);
	if (burst)
		join(burst, thread, time_ns);
}

/* Waiting for a disk, a page or a full pipe is part of the phase. */
static bool is_asleep(uint8_t how)
{
	enum leave state = how & LEAVE_STATE_MASK;

	if (state == LEAVE_SLEEPING)
		return !(how & (LEAVE_IN_WRITE | LEAVE_IN_FAULT));
	return state == LEAVE_DEAD || state == LEAVE_FROZEN || state == LEAVE_STOPPED;
}

static void switch_out(struct activity *activity, struct crew_thread *thread,
		       const struct event *event)
{
	if (!thread)
		return;
	wake(activity, thread, UNKNOWN);
	if (thread->burst && thread->running_since_ns != UNKNOWN)
		thread->burst->cpu_ns += event->time_ns - thread->running_since_ns;
	thread->running_since_ns = UNKNOWN;
	if (!is_asleep(event->how))
		return;
	thread->awake = false;
	if (thread->role == ROLE_GC_CONTROL)
		activity->controls_awake--;
	leave(activity, thread, event->time_ns);
}

static void forget(struct activity *activity)
{
	hmfree(activity->threads);
	activity->pause.awake = activity->concurrent.awake = activity->controls_awake = 0;
}

/* NULL for a thread that has no part in phases. */
static struct crew_thread *crew_thread_of(struct activity *activity,
					  const struct thread_facts *facts)
{
	if (!facts || !role__is_gc_or_vm(facts->role) || facts->role == ROLE_GC_OTHER)
		return NULL;
	if (hmgeti(activity->threads, facts->tid) < 0)
		hmputs(activity->threads,
		       ((struct crew_thread){ .key = facts->tid, .running_since_ns = UNKNOWN }));
	struct crew_thread *thread = hmgetp(activity->threads, facts->tid);

	/* Its name, and so its role, may be learned late. */
	if (!thread->awake)
		thread->role = facts->role;
	return thread;
}

static void add_event(void *context, const struct event *event, const struct thread_facts *in,
		      const struct thread_facts *out)
{
	struct activity *activity = context;

	switch_out(activity, crew_thread_of(activity, out), event);

	struct crew_thread *thread = crew_thread_of(activity, in);

	if (event->kind == EVENT_SWITCH || event->kind == EVENT_WAKEUP)
		wake(activity, thread, event->time_ns);
	else if (event->kind == EVENT_STATE && !is_asleep(event->how))
		wake(activity, thread, UNKNOWN);
	else if (event->kind == EVENT_LOSS_BEGIN || event->kind == EVENT_LOSS_END)
		forget(activity);
	if (event->kind == EVENT_SWITCH && thread)
		thread->running_since_ns = event->time_ns;
}

/* What is still under way is left out. */
static void close_activity(void *context)
{
	struct activity *activity = context;

	hmfree(activity->threads);
	free(activity);
}

const struct phase_source activity_source = { open_activity, NULL, add_event, NULL,
					      close_activity };
