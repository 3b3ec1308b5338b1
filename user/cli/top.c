#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "host/clock.h"
#include "live/live.h"
#include "live/store.h"
#include "top/screen.h"

#define SAVED_NS (60 * SECOND)
/* Above this many events a second, listing every process on every CPU would cost too much. */
#define TIMELINE_EVENTS 200000

enum {
	OPTION_DIR = 256,
	OPTION_LOG
};

struct top {
	struct live_options options;
	struct store store;
	int64_t duration_ns;
	struct live live;
	struct board board;
	struct screen screen;
	int64_t events, cpu_ns, time_ns; /* at the last refresh */
};

static const struct argp_option option_table[] = {
	{ "pid", 'p', "PID", 0, "Show only this JVM; may be repeated", 0 },
	{ "duration", 'd', "SECONDS", 0, "Quit after this long", 0 },
	{ "log", OPTION_LOG, "FILE", 0, "The only GC log to use", 0 },
	{ "dir", OPTION_DIR, "DIR", 0, "Where the s key saves recordings (default: here)", 0 },
	{ 0 },
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct top *top = state->input;

	switch (key) {
	case 'p':
		argument__pids(state, argument, &top->options.pids);
		return 0;
	case 'd':
		top->duration_ns = argument__duration(state, "-d", argument, SECOND);
		return 0;
	case OPTION_LOG:
		top->options.log = argument;
		return 0;
	case OPTION_DIR:
		top->store.path = argument;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void save(struct top *top)
{
	struct screen *screen = &top->screen;
	struct error error;
	char *path = NULL;
	int snapshot =
		window__snapshot(top->live.window, host_time_ns() - SAVED_NS, INT64_MAX, &error);

	if (snapshot < 0 || store__save(&top->store, snapshot, UNKNOWN, &path, &error))
		snprintf(screen->message, sizeof(screen->message), "%s", error.message);
	else
		snprintf(screen->message, sizeof(screen->message), "Saved %s", path);
	if (!screen->terminal)
		complain("%s", screen->message);
	if (snapshot >= 0)
		close(snapshot);
	free(path);
}

static void describe(struct top *top, int64_t events)
{
	const struct capture_progress *progress = &top->live.progress;
	int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID), now_ns = host_time_ns();
	double elapsed_ns = (double)MAX(now_ns - top->time_ns, 1);
	char *status = xasprintf(" gcwhy top   %d JVM%s   ", (int)arrlen(top->board.jvms),
				 plural(arrlen(top->board.jvms)));

	if (progress->bpf_refusal)
		text__append(&status, "no BPF: coarse samples");
	else
		text__append(&status, "%.0f events/s   %" PRId64 " lost",
			     (double)events * SECOND / elapsed_ns, progress->lost_events);
	snprintf(top->screen.status, sizeof(top->screen.status), "%s   gcwhy uses %s of a CPU",
		 status, percent((double)(cpu_ns - top->cpu_ns) / elapsed_ns).text);
	free(status);
	top->cpu_ns = cpu_ns;
	top->time_ns = now_ns;
}

static int refresh_board(struct top *top, struct error *error)
{
	int64_t events = top->live.progress.events - top->events;
	struct feed_options wanted = { .timeline =
					       top->screen.terminal && events < TIMELINE_EVENTS };
	struct report *report;
	int status = feed__next(top->live.feed, wanted, &report, error);

	if (status)
		return status == -EAGAIN ? 0 : status;
	board__update(&top->board, report);
	report__free(report);
	top->events += events;
	describe(top, events);
	if (top->screen.terminal)
		return 0;
	board__print(&top->board, stdout);
	return fflush(stdout) ? fail(error, errno, "cannot write: %s", strerror(errno)) : 0;
}

/* Returns false to quit. */
static bool obey_keys(struct top *top)
{
	enum request request;

	while ((request = screen__read_keys(&top->screen, &top->board)) == REQUEST_SAVE)
		save(top);
	return request != REQUEST_QUIT;
}

static int run(struct top *top, struct error *error)
{
	int keys = top->screen.terminal && isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
	int64_t end_ns = top->time_ns + top->duration_ns, next_ns = top->time_ns + SECOND;

	for (;;) {
		if (top->screen.terminal)
			screen__draw(&top->screen, &top->board);
		enum wakening wakening = live__wait(&top->live, MIN(next_ns, end_ns), keys);

		if (wakening == WAKE_STOP || (wakening == WAKE_INPUT && !obey_keys(top)))
			return 0;
		if (wakening == WAKE_SAVE)
			save(top);
		if (wakening == WAKE_RESIZE && top->screen.terminal)
			screen__resize();
		if (host_time_ns() < MIN(next_ns, end_ns))
			continue;
		int status = refresh_board(top, error);

		if (status || next_ns >= end_ns)
			return status;
		next_ns = MAX(next_ns + SECOND, host_time_ns() + SECOND / 2);
	}
}

int command__top(int argc, char **argv)
{
	static const struct argp argp = {
		.options = option_table,
		.parser = parse,
		.doc = "Shows every JVM's GC threads, its latest phases and who holds them up, "
		       "each second."
		       "\vKeys: Tab chooses a JVM, Up and Down a phase, w the worst; Enter opens "
		       "it; s saves the last minute as a recording; q quits. "
		       "Where the output is no terminal, it prints a line for each JVM each "
		       "second.",
	};
	struct top top = {
		.options = { .window_bytes = LIVE_WINDOW_BYTES, .period_ns = SECOND },
		.store.path = ".",
		.duration_ns = INT64_MAX / 2,
		.screen.status = " gcwhy top",
	};
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &top);
	int status = live__start(&top.live, &top.options, &error);

	if (!status) {
		top.time_ns = host_time_ns();
		top.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		if (!(isatty(STDOUT_FILENO) && screen__open(&top.screen)) &&
		    top.live.progress.bpf_refusal)
			complain("sampling /proc, without BPF: %s", top.live.progress.bpf_refusal);
		status = run(&top, &error);
	}
	if (top.screen.terminal)
		screen__close(&top.screen);
	if (status)
		complain("%s", error.message);
	board__release(&top.board);
	live__release(&top.live);
	arrfree(top.options.pids);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
