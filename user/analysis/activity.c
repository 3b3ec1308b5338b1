/*
 * HotSpot's threads hand work to each other, and each wakes the next before it sleeps. So a phase
 * is a burst: a stretch in which at least one of its crew is awake.
 *
 * A pause is a burst of the VM thread and the pause workers. ZGC and Shenandoah use one pool for
 * both kinds of work, so there a pause runs from a control thread waking the VM thread until it is
 * woken in turn. Known weakness: another long VM operation, or a handshake, looks the same.
 */
#include "analysis/activity.h"

#include "analysis/marks.h"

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
	struct gclog_sink sink;
	bool pauses, one_pool;
	struct crew_thread *threads;
	struct burst pause, concurrent;
	int controls_awake;
	int64_t next_id;
};

struct activity *activity__new(enum collector collector, bool pauses, const struct gclog_sink *sink)
{
	struct activity *activity = xcalloc(1, sizeof(*activity));

	activity->sink = *sink;
	activity->pauses = pauses;
	activity->one_pool = collector == COLLECTOR_ZGC || collector == COLLECTOR_SHENANDOAH;
	return activity;
}

void activity__add_thread(struct activity *activity, uint32_t tid, enum role role)
{
	struct crew_thread thread = { .key = tid, .role = role, .running_since_ns = UNKNOWN };

	if (role__is_gc_or_vm(role) && role != ROLE_GC_OTHER)
		hmputs(activity->threads, thread);
}

static void emit(struct activity *activity, enum phase_kind kind, const char *name,
		 int64_t start_ns, int64_t end_ns)
{
	struct gclog_phase phase;

	if (start_ns == UNKNOWN || end_ns <= start_ns || !activity->sink.phase)
		return;
	phase = phase_between(kind, name, start_ns, end_ns);
	phase.gc_id = activity->pauses ? activity->next_id++ : UNKNOWN;
	activity->sink.phase(activity->sink.context, &phase);
}

static void end_burst(struct activity *activity, const struct burst *burst, int64_t time_ns)
{
	bool worked = burst->has_worker || burst->cpu_ns >= LONE_WORK_NS;

	if (burst == &activity->concurrent) {
		if (worked)
			emit(activity, PHASE_CONCURRENT, "Concurrent work (inferred)",
			     burst->start_ns, time_ns);
	} else if (activity->pauses && (worked || activity->one_pool)) {
		/* Workers may still be on their way to sleep after the world has restarted. */
		emit(activity, PHASE_PAUSE, "Pause (inferred)", burst->start_ns,
		     activity->one_pool ? time_ns : burst->vm_slept_ns);
	}
}

static void join(struct burst *burst, struct crew_thread *thread, int64_t time_ns)
{
	thread->burst = burst;
	if (burst->awake++ == 0)
		*burst = (struct burst){ .awake = 1, .start_ns = time_ns, .vm_slept_ns = UNKNOWN };
	burst->has_worker |= thread->role == ROLE_GC_WORKER || thread->role == ROLE_GC_CONCURRENT;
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

	if (!activity->one_pool)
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
		if (activity->one_pool)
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
	activity->controls_awake -= thread->role == ROLE_GC_CONTROL;
	leave(activity, thread, event->time_ns);
}

static void forget(struct activity *activity)
{
	for (ptrdiff_t i = 0; i < hmlen(activity->threads); i++) {
		struct crew_thread *thread = &activity->threads[i];

		thread->awake = false;
		thread->burst = NULL;
		thread->running_since_ns = UNKNOWN;
	}
	activity->pause.awake = activity->concurrent.awake = activity->controls_awake = 0;
}

static struct crew_thread *find(struct activity *activity, uint32_t tid)
{
	return tid ? hmgetp_null(activity->threads, tid) : NULL;
}

void activity__add_events(void *context, const struct event *events, size_t count)
{
	struct activity *activity = context;

	for (const struct event *event = events; event < events + count; event++) {
		struct crew_thread *thread = find(activity, event->tid);

		if (event->kind == EVENT_SWITCH) {
			switch_out(activity, find(activity, event->prev), event);
			wake(activity, thread, event->time_ns);
			if (thread)
				thread->running_since_ns = event->time_ns;
		} else if (event->kind == EVENT_WAKEUP) {
			wake(activity, thread, event->time_ns);
		} else if (event->kind == EVENT_STATE && !is_asleep(event->how)) {
			wake(activity, thread, UNKNOWN);
		} else if (event->kind == EVENT_LOSS_BEGIN || event->kind == EVENT_LOSS_END) {
			forget(activity);
		}
	}
}

void activity__free(struct activity *activity)
{
	if (!activity)
		return;
	hmfree(activity->threads);
	free(activity);
}
