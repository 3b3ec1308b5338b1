/* Finds the JVMs before any tracing, and says what is wrong if there is nothing to trace. */
#include "capture/targets/observer_private.h"
#include "host/procfs.h"
#include "jvm/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A process that takes longer to examine joins the trace later. */
#define LATECOMER_NS (50 * MSEC)
#define PATIENCE_NS (2 * SECOND)

static bool is_chosen(const struct target *target)
{
	return target->state == TARGET_JVM && !target->dismissed;
}

static int count_jvms(const struct observer *observer)
{
	int count = 0;

	arr_each (target, observer->targets)
		count += is_chosen(*target);
	return count;
}

static void await_examinations(struct observer *observer, int64_t patience_ns)
{
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience_ns;

	while (observer__pending(observer) && observer__wait(observer, deadline))
		continue;
}

static int check_named(const struct target *target, struct error *error)
{
	if (target->state == TARGET_GONE)
		return fail(error, ESRCH,
			    "there is no process %d: -p takes the pid that `ps` shows here, not "
			    "one from inside a container",
			    target->id);
	if (target->state != TARGET_NO_JVM)
		return 0;
	return fail(error, ENOEXEC,
		    "process %d (%s) is not a JVM: `gcwhy doctor` lists the JVMs here",
		    target->process.pid, target->name);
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
	arr_each (target, observer->targets)
		if (check_named(*target, error))
			return -ESRCH;
	return 0;
}

static int examine_all(struct observer *observer, bool keep_finding, struct error *error)
{
	observer->discovery = discovery__new(0);
	observer__discover(observer);
	await_examinations(observer, observer->shared.named_log ? PATIENCE_NS : LATECOMER_NS);
	if (keep_finding || count_jvms(observer))
		return 0;
	await_examinations(observer, PATIENCE_NS);
	if (count_jvms(observer))
		return 0;
	return fail(error, ESRCH, "no JVM is running here: %s",
		    discovery__sees_host()
			    ? "start one under the tracer with `gcwhy trace -- java ...`"
			    : "this container sees only its own processes, so give it the host's "
			      "(--pid=host, hostPID: true)");
}

/* Runs in a thread of its own, which is left behind if the log's disk is stuck. */
struct log_check {
	struct observer *observer;
	struct target **jvms, *writer;
	int status;
	struct error error;
};

static void check_content(struct log_check *check, const struct log_file *file)
{
	char *records = log_file__last_records(file->fd);

	if (!arrlen(records) && lseek(file->fd, 0, SEEK_END) > 0)
		check->status =
			fail(&check->error, EINVAL,
			     "--log %s ends with no GC record, and the JVM does not have it "
			     "open: leave out --log and the log is found",
			     check->observer->shared.named_log);
	arrfree(records);
}

static void *check_log(void *context)
{
	struct log_check *check = context;
	const char *path = check->observer->shared.named_log;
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
	if (check->status == -ENOENT && check->observer->launched_pid)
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

	check->observer = observer;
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
	if (observer->discovery && !observer->launched_pid && check->jvms) {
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
	shared->launched = options->launched;
	observer->wants_stacks = options->stacks;

	pthread_mutex_lock(&shared->lock);
	if (options->launched) {
		observer->launched_pid = options->pids[0];
		observer->discovery = discovery__new(options->pids[0]);
	} else if (options->pid_count) {
		status = examine_named(observer, options, error);
	} else {
		status = examine_all(observer, options->keep_finding, error);
	}
	if (!status && options->log)
		status = check_named_log(observer, error);
	pthread_mutex_unlock(&shared->lock);
	if (status && !observer->left_behind && observer__end(observer))
		observer__free(observer);
	*opened = status ? NULL : observer;
	return status;
}
