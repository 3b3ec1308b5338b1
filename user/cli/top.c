/* gcwhy top: the live view. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/commands.h"
#include "live/store.h"
#include "top/screen.h"

struct top {
	struct store store;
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

	if (key != OPTION_DIR)
		return argument__scope(state, key, argument, &top->live.scope);
	top->store.path = argument;
	return 0;
}

static void save(struct top *top)
{
	struct screen *screen = &top->screen;
	struct error error;
	char *path = NULL;
	int snapshot = chunk_ring__snapshot(top->live.ring, NEVER, LIVE_SAVED_NS);

	if (store__save(&top->store, snapshot, UNKNOWN, &path, &error))
		snprintf(screen->message, sizeof(screen->message), "%s", error.message);
	else
		snprintf(screen->message, sizeof(screen->message), "Saved %s", path);
	if (!screen->terminal)
		complain("%s", screen->message);
	if (snapshot >= 0)
		close(snapshot);
	free(path);
}

static void describe(struct top *top)
{
	const struct capture_progress *progress = &top->live.progress;
	int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID), now_ns = clock_ns(CLOCK_MONOTONIC);
	double elapsed_ns = (double)MAX(now_ns - top->time_ns, 1);
	char *status = xasprintf(" gcwhy top   %d JVM%s   ", (int)arrlen(top->board.jvms),
				 plural(arrlen(top->board.jvms)));

	if (progress->bpf_refusal)
		text__append(&status, "no BPF: coarse samples");
	else
		text__append(&status, "%.0f events/s   %" PRId64 " lost",
			     (double)(progress->events - top->events) * SECOND / elapsed_ns,
			     progress->lost_events);
	if (chunk_ring__dropped(top->live.ring))
		text__append(&status, "   %" PRId64 " chunks dropped",
			     chunk_ring__dropped(top->live.ring));
	snprintf(top->screen.status, sizeof(top->screen.status), "%s   gcwhy uses %s of a CPU",
		 status, percent((double)(cpu_ns - top->cpu_ns) / elapsed_ns).text);
	free(status);
	top->events = progress->events;
	top->cpu_ns = cpu_ns;
	top->time_ns = now_ns;
}

static int refresh_board(struct top *top, struct error *error)
{
	const struct report *report = live__report(&top->live);

	if (!report)
		return 0;
	board__update(&top->board, report, top->live.judges.judged);
	describe(top);
	if (top->screen.terminal)
		return 0;
	board__print(&top->board, stdout);
	return fflush(stdout) ? fail(error, errno, "cannot write: %s", strerror(errno)) : 0;
}

/* Returns false to quit. */
static bool obey_keys(struct top *top)
{
	int key;

	while ((key = screen__read_keys(&top->screen, &top->board)) == 's')
		save(top);
	return key != 'q';
}

static int run(struct top *top, struct error *error)
{
	int keys = top->screen.terminal && isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
	int status = 0;

	while (!status) {
		if (top->screen.terminal)
			screen__draw(&top->screen, &top->board);
		enum live_event event = live__wait(&top->live, keys);

		if (event == LIVE_STOP || (event == LIVE_INPUT && !obey_keys(top)))
			break;
		if (event == LIVE_SAVE)
			save(top);
		if (event == LIVE_RESIZE && top->screen.terminal)
			screen__resize();
		if (event == LIVE_REPORT)
			status = refresh_board(top, error);
	}
	return status;
}

int command__top(int argc, char **argv)
{
	static const struct argp argp = {
		.options = option_table,
		.parser = parse,
		.doc = "Shows each second how badly every JVM is hurt and by what, the worst "
		       "first; and "
		       "its GC threads, its latest phases and who holds them up."
		       "\vKeys: Tab chooses a JVM, Up and Down a phase, w the worst; Enter opens "
		       "it; s saves the last minute as a recording; q quits. "
		       "Where the output is no terminal, it prints a line for each JVM each "
		       "second.",
	};
	struct top top = {
		.live = { .ring_bytes = LIVE_RING_BYTES,
			  .period_ns = SECOND,
			  .delay_ns = 400 * MSEC,
			  .processes = isatty(STDOUT_FILENO) },
		.store.path = ".",
		.screen.status = " gcwhy top",
	};
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &top);
	int status = live__start(&top.live, &error);

	if (!status) {
		top.time_ns = clock_ns(CLOCK_MONOTONIC);
		top.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		if (!(isatty(STDOUT_FILENO) && screen__open(&top.screen)) &&
		    top.live.progress.bpf_refusal)
			complain("sampling /proc, without BPF: %s", top.live.progress.bpf_refusal);
		status = run(&top, &error);
	}
	if (top.screen.terminal)
		screen__close(&top.screen);
	board__release(&top.board);
	live__release(&top.live);
	return exit_status(status, &error);
}
