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
	struct burst *burst;	  /* the one that it is awake in, if any */
	int64_t running_since_ns; /* 0 off a CPU, or if its start there was not seen */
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

static void emit(struct activity *activity, enum phase_kind kind, int64_t start_ns, int64_t end_ns)
{
	if (start_ns == UNKNOWN || end_ns <= start_ns)
		return;
	const char *name = kind == PHASE_PAUSE ? "Pause (inferred)" : "Concurrent work (inferred)";
	struct gclog_phase phase = phase_between(kind, name, start_ns, end_ns);

	phase.gc_id = infers_pauses(activity) ? activity->next_id++ : UNKNOWN;
	activity->context->exact.phase(activity->context->exact.context, &phase);
}

static void end_burst(struct activity *activity, const struct burst *burst, int64_t time_ns)
{
	bool worked = burst->has_worker || burst->cpu_ns >= LONE_WORK_NS;
	bool one_pool = has_one_pool(activity);

	if (burst == &activity->concurrent && worked)
		emit(activity, PHASE_CONCURRENT, burst->start_ns, time_ns);
	/* Workers may still be on their way to sleep after the world has restarted. */
	if (burst == &activity->pause && infers_pauses(activity) && (worked || one_pool))
		emit(activity, PHASE_PAUSE, burst->start_ns,
		     one_pool ? time_ns : burst->vm_slept_ns);
}

static void join(struct burst *burst, struct crew_thread *thread, int64_t time_ns)
{
	if (!burst)
		return;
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
	map_each (thread, activity->threads) {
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
	if (!thread || thread->awake)
		return;
	thread->awake = true;
	if (thread->role == ROLE_GC_CONTROL) {
		activity->controls_awake++;
		if (has_one_pool(activity) && activity->pause.awake)
			hand_back(activity, time_ns);
	}
	join(burst_for(activity, thread->role), thread, time_ns);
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
	if (thread->burst && thread->running_since_ns)
		thread->burst->cpu_ns += event->time_ns - thread->running_since_ns;
	thread->running_since_ns = 0;
	if (!is_asleep(event->how))
		return;
	thread->awake = false;
	if (thread->role == ROLE_GC_CONTROL)
		activity->controls_awake--;
	leave(activity, thread, event->time_ns);
}

/* NULL for a thread that has no part in phases. */
static struct crew_thread *crew_thread_of(struct activity *activity,
					  const struct thread_facts *facts)
{
	if (!facts || !role__is_gc_or_vm(facts->role) || facts->role == ROLE_GC_OTHER)
		return NULL;
	struct crew_thread *thread = map_entry(activity->threads, facts->tid);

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
	if (event->kind == EVENT_SWITCH && thread)
		thread->running_since_ns = event->time_ns;
	if (event->kind == EVENT_LOSS_BEGIN || event->kind == EVENT_LOSS_END) {
		hmfree(activity->threads);
		activity->pause.awake = activity->concurrent.awake = activity->controls_awake = 0;
	}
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
