/* gcwhy trace: records until it is told to stop, and then reports as `report` would. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "diagnose/diagnose.h"
#include "recording/file.h"

#define DEFAULT_DURATION_NS (30 * SECOND)
#define FLUSH_NS (500 * MSEC)
#define POLL_NS (50 * MSEC)
#define MOST_NAMES 10000
#define EXIT_NOT_RUN 127

/* The file that the trace is saved to. */
struct destination {
	char *path; /* NULL where no file could be made */
	int fd;
	char *detour; /* why it is not where it was meant to be, for the user; or NULL */
};

/* The command after `--`: started, but held before its exec until the trace is ready. */
struct launch {
	pid_t pid;
	int gate; /* a socket: a byte starts the child, and a failed exec sends back its errno */
};

struct request {
	struct scope scope;
	const char *save;
	char **command;
	struct capture_options capture;
	struct output output;
	struct launch launch;
	struct destination destination;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->output;
		return 0;
	case OPTION_SAVE:
		request->save = text;
		return 0;
	case OPTION_STACKS:
		request->capture.stacks = true;
		return 0;
	case ARGP_KEY_ARGS:
		if (state->quoted != state->next)
			argp_error(state, "give a pid with -p, and a command to run after --");
		request->command = state->argv + state->next;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		if (request->command && request->scope.pids)
			argp_error(state, "give either -p or a command, not both");
		if (request->output.flame == FLAME_STACKS && !request->capture.stacks)
			argp_error(state, "--flame stacks needs --stacks");
		return 0;
	default:
		return argument__scope(state, key, text, &request->scope);
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "pid", 'p', "PID", 0,
			  "Trace this JVM; may be repeated. Default: every JVM" },
			{ "duration", 'd', "SECONDS", 0,
			  "Stop after this long. Default: 30, or until a command exits" },
			{ "log", OPTION_LOG, "FILE", 0,
			  "Use only this GC log. Default: the one the JVM has open" },
			{ "save", OPTION_SAVE, "FILE", 0,
			  "Save the recording here. Default: gcwhy-PID.rec" },
			{ "stacks", OPTION_STACKS, NULL, 0,
			  "Also sample the GC threads' native stacks" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "[-- java ...]",
	.doc = "Trace JVMs until the time is up, Ctrl-C, or their exit; save a recording; print "
	       "the report.",
	.children = (const struct argp_child[]){ { &output_argp }, { 0 } },
};

/* Takes over `path`. */
static bool create(struct destination *destination, char *path)
{
	destination->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int code = errno;

	if (destination->fd >= 0)
		destination->path = path;
	else
		free(path);
	errno = code;
	return destination->fd >= 0;
}

static bool create_numbered(struct destination *destination, const char *folder, int32_t pid)
{
	time_t now = time(NULL);
	char stem[32];
	struct tm local;

	if (pid)
		snprintf(stem, sizeof(stem), "%d", pid);
	else
		strftime(stem, sizeof(stem), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	if (create(destination, xasprintf("%sgcwhy-%s.rec", folder, stem)))
		return true;
	for (int number = 2; errno == EEXIST && number < MOST_NAMES; number++)
		if (create(destination, xasprintf("%sgcwhy-%s-%d.rec", folder, stem, number)))
			return true;
	return false;
}

/*
 * Makes a new file that only its owner can read, and never touches one that exists. A `wanted`
 * name that is taken is an error. With no name it uses gcwhy-PID.rec, numbered if need be, in the
 * working directory or else the temporary one. Failing to make a file is no error: a
 * report matters more.
 */
static int destination__create(struct destination *destination, const char *wanted, int32_t pid,
			       struct error *error)
{
	*destination = (struct destination){ .fd = -1 };
	if (wanted ? create(destination, xstrdup(wanted)) : create_numbered(destination, "", pid))
		return 0;
	int code = errno;
	if (wanted && code == EEXIST)
		return fail(error, code,
			    "%s exists, and is never overwritten: remove it, or --save elsewhere",
			    wanted);

	const char *temporary = getenv("TMPDIR");
	char *folder = xasprintf("%s/", temporary && *temporary ? temporary : P_tmpdir);
	if (create_numbered(destination, folder, pid))
		destination->detour = xasprintf("cannot create %s (%s): saving to %s instead",
						wanted ? wanted : "a recording here",
						strerror(code), destination->path);
	else
		destination->detour =
			xasprintf("cannot create %s (%s): the recording will not be saved",
				  wanted ? wanted : "a recording here", strerror(code));
	free(folder);
	return 0;
}

static void __attribute__((noreturn)) become(char **command, int gate, bool keep_stdout)
{
	char go;

	if (read(gate, &go, 1) == 1) {
		if (keep_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(command[0], command);
		int code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

/* With `keep_stdout`, the command's standard output goes to standard error instead. */
static int launch__prepare(struct launch *launch, char **command, bool keep_stdout,
			   struct error *error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(error, errno, "cannot start %s: %s", command[0], strerror(errno));
	pid_t pid = fork();
	int code = errno;
	if (pid == 0) {
		close(ends[0]);
		become(command, ends[1], keep_stdout);
	}
	close(ends[1]);
	*launch = (struct launch){ MAX(pid, 0), ends[0] };
	return pid < 0 ? fail(error, code, "cannot start %s: %s", command[0], strerror(code)) : 0;
}

static int launch__release(struct launch *launch, const char *program, struct error *error)
{
	int code;

	send(launch->gate, "", 1, MSG_NOSIGNAL);
	if (read(launch->gate, &code, sizeof(code)) == sizeof(code))
		return fail(error, code, "cannot run %s: %s", program, strerror(code));
	return 0;
}

static bool launch__is_over(struct launch *launch)
{
	if (launch->pid && waitpid(launch->pid, NULL, WNOHANG))
		launch->pid = 0;
	return !launch->pid;
}

static void show_progress(const struct capture_progress *progress, int64_t elapsed_ns,
			  int64_t duration_ns)
{
	fprintf(stderr, "\r\033[Ktracing %d JVM%s: %lld", progress->jvms_alive,
		plural(progress->jvms_alive), elapsed_ns / SECOND);
	if (duration_ns)
		fprintf(stderr, " of %g", (double)duration_ns / SECOND);
	fprintf(stderr, " s, %" PRId64 " events, %" PRId64 " lost. Ctrl-C reports now.",
		progress->events, progress->lost_events);
}

/* Returns how many JVMs it saw. */
static int wait_until_done(struct request *request, struct capture *capture,
			   const sigset_t *signals)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC), shown_ns = -SECOND;
	bool terminal = isatty(STDERR_FILENO) && !request->command;
	struct capture_progress progress;

	for (bool done = false; !done;) {
		int64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
		int64_t left_ns = request->scope.duration_ns
					  ? request->scope.duration_ns - elapsed_ns
					  : POLL_NS;
		struct timespec pause = to_timespec(MIN(MAX(left_ns, 0), POLL_NS));

		progress = capture__progress(capture);
		if (terminal && elapsed_ns - shown_ns >= SECOND / 4)
			show_progress(&progress, shown_ns = elapsed_ns, request->scope.duration_ns);
		done = left_ns <= 0 ||
		       (!progress.jvms_alive && launch__is_over(&request->launch)) ||
		       sigtimedwait(signals, NULL, &pause) > 0;
	}
	if (terminal)
		fputs("\r\033[K", stderr);
	return progress.jvms_seen;
}

static int record(struct request *request, const struct chunk_sink *sink, struct error *error)
{
	struct capture *capture;
	sigset_t signals;
	int jvms = 0;

	/* A dropped ssh session ends the trace as Ctrl-C does, so that the recording is whole. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGXFSZ, SIG_IGN);

	int result = capture__start(&request->capture, sink, &capture, error);
	if (result)
		return result;
	if (request->destination.detour)
		complain("%s", request->destination.detour);
	if (capture__progress(capture).bpf_refusal)
		complain("%s; sampling /proc for a coarser report",
			 capture__progress(capture).bpf_refusal);
	if (request->command)
		result = launch__release(&request->launch, request->command[0], error);
	if (!result)
		jvms = wait_until_done(request, capture, &signals);
	capture__stop(capture);

	/* Under sudo one Ctrl-C can arrive twice. From here on, another ends gcwhy at once. */
	while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	if (!result && request->command && !jvms)
		return fail(error, ESRCH, "%s started no JVM that lived long enough to trace",
			    request->command[0]);
	return result;
}

static int explain(struct request *request, int fd, bool saved, struct error *error)
{
	struct report_options options = { .gc_id = UNKNOWN };
	struct report *report = NULL;
	struct rusage usage;

	output__needs(&request->output, &options);
	int result = input__read_recording(fd, "the recording", &options, &report, error);
	if (result)
		return result;
	diagnose(report);
	/* The recording has the capture's peak, and the analysis may have passed that. */
	if (!getrusage(RUSAGE_SELF, &usage))
		report->own_memory = usage.ru_maxrss * 1024;
	report->input = saved ? strings__add(&report->strings, request->destination.path) : NULL;
	result = output__write(&request->output, report, error);
	report__free(report);
	return result;
}

static int trace(struct request *request, struct error *error)
{
	const struct destination *destination = &request->destination;
	int32_t named_after = arrlen(request->scope.pids) == 1 ? request->scope.pids[0] : 0;
	int trouble;

	if (destination__create(&request->destination, request->save, named_after, error))
		return -EEXIST;
	struct recording_file *file = recording_file__new(destination->fd);
	struct chunk_sink sink = recording_file__sink(file);
	int result = record(request, &sink, error);
	int fd = recording_file__finish(file, &trouble);

	if (destination->path && result)
		unlink(destination->path);
	else if (destination->path && trouble)
		complain("%s holds only the start of the trace: %s", destination->path,
			 trouble == ETIMEDOUT || trouble == ENOBUFS ? "its disk is too slow"
								    : strerror(trouble));
	else if (destination->path && (!request->output.is_text || request->output.path))
		complain("saved the recording as %s", destination->path);
	if (!result)
		result = explain(request, fd, !trouble, error);
	close(fd);
	return result;
}

int command__trace(int argc, char **argv)
{
	struct request request = { .capture = { .past = true, .flush_ns = FLUSH_NS } };
	struct error error;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &request);
	request.output.inputs = (const char *[]){ request.scope.log, request.save };
	request.output.input_count = 2;
	int result = output__check(&request.output, &error);
	if (!result && request.command) {
		/* Standard output is for the result, which a program may be reading. */
		result = launch__prepare(&request.launch, request.command,
					 !request.output.is_text && !request.output.path, &error);
		arrput(request.scope.pids, request.launch.pid);
	} else if (!request.scope.duration_ns) {
		request.scope.duration_ns = DEFAULT_DURATION_NS;
	}
	request.capture.log = request.scope.log;
	request.capture.launched = request.command;
	request.capture.pids = request.scope.pids;
	request.capture.pid_count = arrlenu(request.scope.pids);
	if (!result)
		result = trace(&request, &error);
	if (!result && !launch__is_over(&request.launch))
		complain("%s (pid %d) is still running", request.command[0], request.launch.pid);
	free(request.destination.path);
	free(request.destination.detour);
	arrfree(request.scope.pids);
	return exit_status(result, &error);
}
