/* The observer's own thread finds JVMs and sees them exit, and never touches what can block. */
#include "capture/targets/observer.h"

#include "capture/stacks/stacks.h"
#include "capture/targets/target.h"
#include "host/clock.h"
#include "host/procfs.h"
#include "jvm/discovery.h"
#include "jvm/log_files.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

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
/* At the start, a process that takes longer to examine joins the trace later. */
#define LATECOMER_NS (50 * MSEC)
#define PATIENCE_NS (2 * SECOND)

struct observer {
	struct observation shared;
	struct discovery *discovery; /* NULL where the JVMs were named */
	bool wants_stacks, left_behind;
	int64_t started_ns;
	pthread_t finder;
	atomic_bool restate_due;

	/* Under the lock. */
	struct target **targets;
	int seen;
	bool over_limit; /* a JVM was left out for MAX_TARGETS */
};

/* Releases the lock meanwhile. Returns false once the deadline, on our own clock, has passed. */
static bool await_change(struct observer *observer, int64_t deadline_ns)
{
	struct timespec deadline = to_timespec(deadline_ns);

	return pthread_cond_clockwait(&observer->shared.changed, &observer->shared.lock,
				      CLOCK_MONOTONIC, &deadline) == 0;
}

static int count_targets(const struct observer *observer, bool (*test)(const struct target *))
{
	int count = 0;

	arr_each (target, observer->targets)
		count += test(*target);
	return count;
}

static bool is_pending(const struct target *target)
{
	return target->state == TARGET_PENDING;
}

static bool is_chosen(const struct target *target)
{
	return target->state == TARGET_JVM && !target->dismissed;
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
		    (is_pending(target) ||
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

/* Has each process that discovery suggests examined. It releases the lock for a while. */
static void discover(struct observer *observer)
{
	pthread_mutex_unlock(&observer->shared.lock);
	AUTO_ARRAY int32_t *candidates = discovery__scan(observer->discovery);
	pthread_mutex_lock(&observer->shared.lock);
	int stuck = count_targets(observer, is_pending);

	arr_each (pid, candidates) {
		int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PENDING_PATIENCE_NS;

		while (count_targets(observer, is_pending) >= stuck + MAX_PENDING)
			if (!await_change(observer, deadline))
				stuck = count_targets(observer, is_pending);
		free_finished(observer);
		if (arrlen(observer->targets) >= MAX_TARGETS)
			observer->over_limit = true;
		else if (!is_known(observer, *pid))
			arrput(observer->targets, target__new(&observer->shared, *pid, false));
	}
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
		wakeup__send(target->wake);
	}
}

/* Call it after see_exits(), since a new JVM may have the pid of one that has just gone. */
static void follow_new(struct observer *observer)
{
	arr_each (each, observer->targets) {
		struct target *target = *each;

		if (!is_chosen(target) || target->followed_ns)
			continue;
		struct scheduler *scheduler = observer->shared.scheduler;
		int64_t now_ns = scheduler ? scheduler__follow(scheduler, target->process.pid)
					   : host_time_ns();
		/* BPF has followed a launched family from birth. */
		target->followed_ns = observer->shared.launched_pid
					      ? MAX(observer->started_ns, target->process.born_ns)
					      : now_ns;
		observer->seen++;
		pthread_cond_broadcast(&observer->shared.changed);
	}
}

/* The drain thread may not take the lock that guards the targets, so they are woken from here. */
static void wake_to_restate(struct observer *observer)
{
	if (!atomic_exchange(&observer->restate_due, false))
		return;
	arr_each (target, observer->targets) {
		(*target)->restate_due = (*target)->log_restate_due = true;
		wakeup__send((*target)->wake);
		wakeup__send((*target)->log_wake);
	}
}

static int64_t scan_interval(const struct observer *observer)
{
	if (!observer->shared.launched_pid)
		return SCAN_NS;
	bool launching = !observer->seen && host_time_ns() - observer->started_ns < 5 * SECOND;
	return launching ? LAUNCH_SCAN_NS : FAMILY_SCAN_NS;
}

/* Returns whether anything happened, or may have. The lock is released meanwhile. */
static bool wait_for_news(struct observer *observer, int64_t ns)
{
	struct timespec timeout = to_timespec(MAX(ns, 0));
	AUTO_ARRAY struct pollfd *fds = NULL;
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
				discover(observer);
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
	if (scheduler && shared->launched_pid)
		scheduler__follow(scheduler, shared->launched_pid);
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
	int awaited = observer->discovery ? 0 : count_targets(observer, is_pending);
	progress->jvms_alive = count_targets(observer, is_alive) + awaited;
	progress->jvms_seen = observer->seen + awaited;
	pthread_mutex_unlock(&observer->shared.lock);
}

static void note_stuck(struct target *target)
{
	if (is_pending(target)) {
		recorder__note(target->shared->recorder, 0,
			       "Process %d was left out: its address space stayed locked, so "
			       "gcwhy could not tell whether it is a JVM.",
			       target->id);
		return;
	}
	if (target->reading_log)
		target__note(target, STUCK_LOG_NOTE);
	else if (!target->has_source)
		target__note(
			target,
			"The JVM's memory or files stopped answering, so its log was not read.");
	if (!target->has_source)
		target__record_source(target, REC__SOURCE__KIND__THREAD_ACTIVITY, NULL);
}

/* A thread that is detaching probes or is starved will end. One that waits for a disk may not. */
static bool is_only_slow(const struct observer *observer)
{
	arr_each (target, observer->targets)
		if ((*target)->has_source && !(*target)->reading_log)
			return true;
	AUTO_CLOSE int self = open("/proc/self", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_ARRAY int32_t *tids = procfs__numbers(self, "task");
	struct task_stat stat;

	arr_each (tid, tids)
		if (task_stat__read(&stat, self, *tid) && stat.runnable &&
		    (!strcmp(stat.name, TARGET_THREAD) || !strcmp(stat.name, LOG_THREAD)))
			return true;
	return false;
}

static void wait_for_targets(struct observer *observer)
{
	int64_t began = clock_ns(CLOCK_MONOTONIC), deadline = began + STUCK_NS;

	for (free_finished(observer); arrlen(observer->targets); free_finished(observer)) {
		if (await_change(observer, deadline))
			continue;
		if (deadline - began >= SLOW_NS || !is_only_slow(observer))
			break;
		deadline += STUCK_NS;
	}
	free_finished(observer);
}

/* Ends the targets' threads. Returns false if one is stuck. */
static bool end_targets(struct observer *observer)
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
	return end_targets(observer);
}

static void await_examinations(struct observer *observer, int64_t patience_ns)
{
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience_ns;

	while (count_targets(observer, is_pending) && await_change(observer, deadline))
		continue;
}

static int examine_named(struct observer *observer, const struct capture_options *options,
			 struct error *error)
{
	struct small_file status;

	for (size_t i = 0; i < options->pid_count; i++) {
		int32_t pid = options->pids[i];
		bool repeated = false;

		if (small_file__read(&status, AT_FDCWD, "/proc/%d/status", pid))
			pid = small_file__number(&status, "Tgid:");
		arr_each (target, observer->targets)
			repeated |= (*target)->id == pid;
		if (!repeated)
			arrput(observer->targets, target__new(&observer->shared, pid, true));
	}
	await_examinations(observer, PATIENCE_NS);
	arr_each (target, observer->targets) {
		if ((*target)->state == TARGET_GONE)
			return fail(error, ESRCH,
				    "there is no process %d: -p takes the pid that `ps` shows "
				    "here, not one from inside a container",
				    (*target)->id);
		if ((*target)->state == TARGET_NO_JVM)
			return fail(error, ESRCH,
				    "process %d (%s) is not a JVM: `gcwhy doctor` lists the "
				    "JVMs here",
				    (*target)->process.pid, (*target)->name);
	}
	return 0;
}

static int examine_all(struct observer *observer, bool keep_finding, struct error *error)
{
	observer->discovery = discovery__new(0);
	discover(observer);
	await_examinations(observer, observer->shared.named_log ? PATIENCE_NS : LATECOMER_NS);
	if (keep_finding || count_targets(observer, is_chosen))
		return 0;
	await_examinations(observer, PATIENCE_NS);
	if (count_targets(observer, is_chosen))
		return 0;
	return fail(error, ESRCH, "no JVM is running here: %s",
		    discovery__sees_host()
			    ? "start one under the tracer with `gcwhy trace -- java ...`"
			    : "this container sees only its own processes, so give it the host's "
			      "(--pid=host, hostPID: true)");
}

/* Runs in a thread of its own, which is left behind if the log's disk is stuck. */
struct log_check {
	const struct observation *shared;
	struct target **jvms, *writer;
	int status;
	struct error error;
};

static void check_content(struct log_check *check, const struct log_file *file)
{
	AUTO_ARRAY char *records = log_file__last_records(file->fd);

	if (!arrlen(records) && lseek(file->fd, 0, SEEK_END) > 0)
		check->status =
			fail(&check->error, EINVAL,
			     "--log %s ends with no GC record, and the JVM does not have it "
			     "open: leave out --log and the log is found",
			     check->shared->named_log);
}

static void *check_log(void *context)
{
	struct log_check *check = context;
	const char *path = check->shared->named_log;
	ptrdiff_t count = arrlen(check->jvms);
	struct log_file file;

	for (ptrdiff_t i = 0; i < MAX(count, 1) && !check->writer; i++) {
		const struct process *process = count ? &check->jvms[i]->process : NULL;

		check->status = log_file__open_named(&file, path, process, &check->error);
		if (process && file.descriptor >= 0)
			check->writer = check->jvms[i];
		else if (check->status == 0 && count == 1)
			check_content(check, &file);
		log_file__close(&file);
	}
	if (check->status == -ENOENT && check->shared->launched_pid)
		check->status = 0;
	if (check->status == 0 && count > 1 && !check->writer)
		check->status = fail(&check->error, EINVAL,
				     "none of the %td JVMs has --log %s open: say whose it is with "
				     "a single -p",
				     count, path);
	return NULL;
}

static int check_named_log(struct observer *observer, struct error *error)
{
	struct log_check *check = xcalloc(1, sizeof(*check));

	check->shared = &observer->shared;
	arr_each (target, observer->targets)
		if (is_chosen(*target))
			arrput(check->jvms, *target);
	if (!thread__join(thread__start("gcwhy-check", check_log, check), PATIENCE_NS)) {
		observer->left_behind = true;
		return fail(error, ETIMEDOUT,
			    "the filesystem of --log %s is not answering: leave out --log to trace "
			    "without it",
			    observer->shared.named_log);
	}
	int status = check->status;

	*error = check->error;
	observer->shared.named_log_claimed = check->writer != NULL;
	/* With no -p, the log says which JVM is meant. */
	if (observer->discovery && !observer->shared.launched_pid && check->jvms) {
		arr_each (target, observer->targets)
			(*target)->dismissed = *target != (check->writer ?: check->jvms[0]);
		pthread_cond_broadcast(&observer->shared.changed);
		discovery__free(observer->discovery);
		observer->discovery = NULL;
	}
	arrfree(check->jvms);
	free(check);
	return status;
}

/* Each JVM takes about ten descriptors. */
static void allow_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 16384));
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int observer__open(const struct capture_options *options, struct observer **opened,
		   struct error *error)
{
	int status = discovery__check_proc(error);

	if (status)
		return status;
	allow_descriptors();
	struct observer *observer = xcalloc(1, sizeof(*observer));
	struct observation *shared = &observer->shared;

	pthread_mutex_init(&shared->lock, NULL);
	pthread_cond_init(&shared->changed, NULL);
	shared->finder_wake = wakeup__new();
	shared->named_log = options->log ? xstrdup(options->log) : NULL;
	shared->past = options->past;
	observer->wants_stacks = options->stacks;

	pthread_mutex_lock(&shared->lock);
	if (options->launched) {
		shared->launched_pid = options->pids[0];
		observer->discovery = discovery__new(options->pids[0]);
	} else if (options->pid_count) {
		status = examine_named(observer, options, error);
	} else {
		status = examine_all(observer, options->keep_finding, error);
	}
	if (!status && options->log)
		status = check_named_log(observer, error);
	pthread_mutex_unlock(&shared->lock);
	if (status && !observer->left_behind && end_targets(observer))
		observer__free(observer);
	*opened = status ? NULL : observer;
	return status;
}
