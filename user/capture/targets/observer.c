/* The observer's own thread: it finds JVMs and sees them exit, and never touches what can block. */
#include "capture/stacks/stacks.h"
#include "capture/targets/observer_private.h"
#include "host/clock.h"
#include "host/procfs.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#define SCAN_NS (500 * MSEC)
/* A launched JVM's first pause comes some 50 ms after its birth. */
#define LAUNCH_SCAN_NS (2 * MSEC)
#define FAMILY_SCAN_NS (20 * MSEC)
#define MAX_TARGETS 512
/* At most this many processes are examined at once, not counting stuck ones. */
#define MAX_PENDING 8
#define PENDING_PATIENCE_NS (50 * MSEC)
/* How long the end waits for threads that may be stuck, and for those that are only slow. */
#define STUCK_NS (700 * MSEC)
#define SLOW_NS (5 * SECOND)

bool observer__wait(struct observer *observer, int64_t deadline_ns)
{
	struct timespec deadline = to_timespec(deadline_ns);

	return pthread_cond_clockwait(&observer->shared.changed, &observer->shared.lock,
				      CLOCK_MONOTONIC, &deadline) == 0;
}

int observer__pending(const struct observer *observer)
{
	int count = 0;

	arr_each (target, observer->targets)
		count += (*target)->state == TARGET_PENDING;
	return count;
}

static bool is_alive(const struct target *target)
{
	return target->followed_ns && !target->exited_ns;
}

static bool is_known(const struct observer *observer, int32_t pid)
{
	arr_each (each, observer->targets) {
		const struct target *target = *each;

		if (target->id == pid && !target->exited_ns && !target->finished &&
		    (target->state == TARGET_PENDING ||
		     (target->state == TARGET_JVM && !process__has_exited(&target->process))))
			return true;
	}
	return false;
}

static void free_finished(struct observer *observer)
{
	for (ptrdiff_t i = arrlen(observer->targets) - 1; i >= 0; i--) {
		if (observer->targets[i]->finished) {
			target__free(observer->targets[i]);
			arrdel(observer->targets, i);
		}
	}
}

void observer__discover(struct observer *observer)
{
	pthread_mutex_unlock(&observer->shared.lock);
	int32_t *candidates = discovery__scan(observer->discovery);
	pthread_mutex_lock(&observer->shared.lock);
	int stuck = observer__pending(observer);

	arr_each (pid, candidates) {
		int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PENDING_PATIENCE_NS;

		while (observer__pending(observer) >= stuck + MAX_PENDING)
			if (!observer__wait(observer, deadline))
				stuck = observer__pending(observer);
		free_finished(observer);
		if (arrlen(observer->targets) >= MAX_TARGETS)
			observer->over_limit = true;
		else if (!is_known(observer, *pid))
			arrput(observer->targets, target__new(&observer->shared, *pid, false));
	}
	arrfree(candidates);
}

static void see_exits(struct observer *observer)
{
	arr_each (each, observer->targets) {
		struct target *target = *each;

		if (!is_alive(target) || !process__has_exited(&target->process))
			continue;
		target->exited_ns = host_time_ns();
		if (observer->shared.scheduler)
			scheduler__unfollow(observer->shared.scheduler, target->process.pid,
					    target->watched_tid);
		observer->alive--;
		wakeup__send(target->wake);
	}
}

/* Call it after see_exits(), since a new JVM may have the pid of one that has just gone. */
static void follow_new(struct observer *observer)
{
	arr_each (each, observer->targets) {
		struct target *target = *each;

		if (target->state != TARGET_JVM || target->followed_ns || target->dismissed)
			continue;
		struct scheduler *scheduler = observer->shared.scheduler;
		int64_t now_ns = scheduler ? scheduler__follow(scheduler, target->process.pid)
					   : host_time_ns();
		/* BPF has followed a launched family from birth. */
		target->followed_ns = observer->launched_pid
					      ? MAX(observer->started_ns, target->process.born_ns)
					      : now_ns;
		observer->alive++;
		observer->seen++;
		pthread_cond_broadcast(&observer->shared.changed);
	}
}

/* The drain thread may not take the lock that guards the targets, so they are woken from here. */
static void wake_to_restate(struct observer *observer)
{
	if (!atomic_exchange(&observer->restate_due, false))
		return;
	observer->shared.restatements++;
	arr_each (target, observer->targets) {
		wakeup__send((*target)->wake);
		wakeup__send((*target)->log_wake);
	}
}

static int64_t scan_interval(const struct observer *observer)
{
	if (!observer->launched_pid)
		return SCAN_NS;
	bool launching = !observer->seen && host_time_ns() - observer->started_ns < 5 * SECOND;
	return launching ? LAUNCH_SCAN_NS : FAMILY_SCAN_NS;
}

/* Returns whether anything happened, or may have. The lock is released meanwhile. */
static bool wait_for_news(struct observer *observer, int64_t ns)
{
	struct timespec timeout = to_timespec(MAX(ns, 0));
	struct pollfd *fds = NULL;
	bool lacks_pidfd = false;
	eventfd_t count;

	arrput(fds, ((struct pollfd){ .fd = observer->shared.finder_wake, .events = POLLIN }));
	arr_each (target, observer->targets) {
		if (!is_alive(*target))
			continue;
		arrput(fds, ((struct pollfd){ .fd = (*target)->process.pidfd, .events = POLLIN }));
		lacks_pidfd |= (*target)->process.pidfd < 0;
	}
	pthread_mutex_unlock(&observer->shared.lock);
	int ready = ppoll(fds, arrlen(fds), &timeout, NULL);
	if (fds[0].revents)
		eventfd_read(fds[0].fd, &count);
	pthread_mutex_lock(&observer->shared.lock);
	arrfree(fds);
	return ready || lacks_pidfd;
}

static void *find(void *context)
{
	struct observer *observer = context;
	struct observation *shared = &observer->shared;
	bool noted_limit = false;

	pthread_mutex_lock(&shared->lock);
	for (int64_t due = 0; !shared->stopping;) {
		if (host_time_ns() >= due) {
			if (observer->discovery)
				observer__discover(observer);
			due = host_time_ns() + scan_interval(observer);
		}
		if (observer->over_limit && !noted_limit) {
			recorder__note(
				shared->recorder, 0,
				"Only %d JVMs are traced at once: choose among them with -p.",
				MAX_TARGETS);
			noted_limit = true;
		}
		if (wait_for_news(observer, due - host_time_ns()) && !shared->stopping) {
			wake_to_restate(observer);
			see_exits(observer);
			follow_new(observer);
			free_finished(observer);
		}
	}
	see_exits(observer);
	pthread_mutex_unlock(&shared->lock);
	return NULL;
}

void observer__start(struct observer *observer, struct recorder *recorder,
		     struct scheduler *scheduler)
{
	struct observation *shared = &observer->shared;
	struct error error = { "they need BPF" };

	shared->recorder = recorder;
	shared->scheduler = scheduler;
	if (observer->wants_stacks &&
	    (!scheduler || stacks__open(recorder, &shared->stacks, &error)))
		recorder__note(recorder, 0, "No stacks were sampled: %s.", error.message);
	if (scheduler && observer->launched_pid)
		scheduler__follow(scheduler, observer->launched_pid);
	observer->started_ns = host_time_ns();
	pthread_mutex_lock(&shared->lock);
	follow_new(observer);
	pthread_mutex_unlock(&shared->lock);
	observer->finder = thread__start("gcwhy-find", find, observer);
}

void observer__restate(struct observer *observer)
{
	observer->restate_due = true;
	wakeup__send(observer->shared.finder_wake);
}

void observer__count(struct observer *observer, struct capture_progress *progress)
{
	pthread_mutex_lock(&observer->shared.lock);
	/* One that was named but is slow to examine must not end the trace. */
	int awaited = observer->discovery ? 0 : observer__pending(observer);
	progress->jvms_alive = observer->alive + awaited;
	progress->jvms_seen = observer->seen + awaited;
	pthread_mutex_unlock(&observer->shared.lock);
}

static void note_stuck(struct target *target)
{
	if (target->state == TARGET_PENDING) {
		recorder__note(target->shared->recorder, 0,
			       "Process %d was left out: its address space stayed locked, so "
			       "gcwhy could not tell whether it is a JVM.",
			       target->id);
		return;
	}
	if (target->reading_log)
		target__note_stuck_log(target);
	else if (!target->has_source)
		target__note(
			target,
			"The JVM's memory or files stopped answering, so its log was not read.");
	if (!target->has_source)
		target__record_source(target, REC__SOURCE__KIND__THREAD_ACTIVITY, NULL);
}

static bool is_any_thread_runnable(void)
{
	int self = open("/proc/self", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int32_t *tids = procfs__numbers(self, "task");
	struct task_stat stat;
	bool any = false;

	arr_each (tid, tids)
		any |= task_stat__read(&stat, self, *tid) && stat.runnable &&
		       (!strcmp(stat.name, TARGET_THREAD) || !strcmp(stat.name, LOG_THREAD));
	arrfree(tids);
	close_fd(&self);
	return any;
}

/* A thread that is detaching probes or is starved will end. One that waits for a disk may not. */
static bool is_only_slow(const struct observer *observer)
{
	arr_each (target, observer->targets)
		if ((*target)->has_source && !(*target)->reading_log)
			return true;
	return is_any_thread_runnable();
}

static void wait_for_targets(struct observer *observer)
{
	int64_t began = clock_ns(CLOCK_MONOTONIC), deadline = began + STUCK_NS;

	for (free_finished(observer); arrlen(observer->targets); free_finished(observer)) {
		if (observer__wait(observer, deadline))
			continue;
		if (deadline - began >= SLOW_NS || !is_only_slow(observer))
			break;
		deadline += STUCK_NS;
	}
	free_finished(observer);
}

bool observer__end(struct observer *observer)
{
	struct observation *shared = &observer->shared;

	pthread_mutex_lock(&shared->lock);
	shared->stopping = true;
	pthread_cond_broadcast(&shared->changed);
	arr_each (target, observer->targets)
		wakeup__send((*target)->wake);
	wait_for_targets(observer);
	if (shared->recorder)
		arr_each (target, observer->targets)
			note_stuck(*target);
	bool all_ended = !arrlen(observer->targets), stacks_in_use = false;
	arr_each (target, observer->targets)
		stacks_in_use |= (*target)->followed_ns && !(*target)->ending;
	pthread_mutex_unlock(&shared->lock);

	/* A thread that was left behind may yet wake and use the stacks. */
	return !stacks_in_use && stacks__stop(shared->stacks) && all_ended;
}

void observer__free(struct observer *observer)
{
	discovery__free(observer->discovery);
	close_fd(&observer->shared.finder_wake);
	arrfree(observer->targets);
	free(observer->shared.named_log);
	free(observer);
}

bool observer__stop(struct observer *observer)
{
	observer->shared.stopping = true;
	wakeup__send(observer->shared.finder_wake);
	pthread_join(observer->finder, NULL);
	return observer__end(observer);
}
