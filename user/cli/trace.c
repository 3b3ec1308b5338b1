/* gcwhy trace: records until it is told to stop, and then reports as `report` would. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/thread.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/input.h"
#include "cli/launch.h"
#include "cli/output.h"
#include "diagnose/diagnose.h"
#include "recording/file.h"

#define DEFAULT_DURATION_NS (30 * SECOND)
#define FLUSH_NS (500 * MSEC)
#define POLL_NS (50 * MSEC)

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
	else if (destination->path &&
		 (request->output.format != FORMAT_TEXT || request->output.path))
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
		result = launch__prepare(
			&request.launch, request.command,
			request.output.format != FORMAT_TEXT && !request.output.path, &error);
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
