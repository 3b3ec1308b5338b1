#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "host/clock.h"
#include "live/live.h"
#include "watch/exporter.h"
#include "watch/flight.h"
#include "watch/metrics.h"

/* Successive analyses overlap by a second, so a shorter period would mostly repeat work. */
#define PERIOD_NS (5 * SECOND)

enum {
	OPTION_DIR = 256,
	OPTION_OVER,
	OPTION_LISTEN,
	OPTION_MAX_SIZE,
	OPTION_WINDOW,
	OPTION_JSON,
	OPTION_LOG
};

struct watch {
	struct live_options options;
	struct store store;
	struct addrinfo *address;
	bool json;
	int64_t duration_ns;

	struct live live;
	struct flight flight;
	struct metrics *metrics;
	struct exporter *exporter;
	int64_t analysed_ns;
};

static const struct argp_option option_table[] = {
	{ "pid", 'p', "PID", 0, "Watch only this JVM, until it exits; may be repeated", 0 },
	{ "dir", OPTION_DIR, "DIR", 0, "Where recordings go (required)", 0 },
	{ "over", OPTION_OVER, "MS", 0,
	  "Save when a pause, safepoint or stall lasts this long, or a starved concurrent cycle "
	  "loses it (default 500)",
	  0 },
	{ "listen", OPTION_LISTEN, "[ADDR:]PORT", 0,
	  "Serve Prometheus metrics; a bare port means loopback", 0 },
	{ "max-size", OPTION_MAX_SIZE, "SIZE", 0,
	  "Delete its own oldest recordings beyond this (default 1G)", 0 },
	{ "window", OPTION_WINDOW, "SIZE", 0, "Memory for recent events (default 8M)", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print each verdict as a line of JSON", 0 },
	{ "format", 'f', "text|json", OPTION_HIDDEN, NULL, 0 },
	{ "log", OPTION_LOG, "FILE", 0, "The only GC log to use", 0 },
	{ "duration", 'd', "SECONDS", 0, "Stop after this long", 0 },
	{ 0 },
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct watch *watch = state->input;
	struct error error;

	switch (key) {
	case 'p':
		argument__pids(state, argument, &watch->options.pids);
		return 0;
	case 'd':
		watch->duration_ns = argument__duration(state, "-d", argument, SECOND);
		return 0;
	case 'f':
		watch->json = strcmp(argument, "json") == 0;
		if (!watch->json && strcmp(argument, "text"))
			argp_error(state, "-f takes text or json, not '%s'", argument);
		return 0;
	case OPTION_JSON:
		watch->json = true;
		return 0;
	case OPTION_DIR:
		watch->store.path = argument;
		return 0;
	case OPTION_LOG:
		watch->options.log = argument;
		return 0;
	case OPTION_OVER:
		watch->flight.over_ns = argument__duration(state, "--over", argument, MSEC);
		return 0;
	case OPTION_MAX_SIZE:
		watch->store.max_bytes = argument__size(state, "--max-size", argument, 1 << 10);
		return 0;
	case OPTION_WINDOW:
		watch->options.window_bytes = argument__size(state, "--window", argument, 64 << 10);
		return 0;
	case OPTION_LISTEN:
		if (watch->address)
			argp_error(state, "--listen takes one address");
		if (exporter__address(argument, &watch->address, &error))
			argp_error(state, "%s", error.message);
		return 0;
	case ARGP_KEY_END:
		if (!watch->store.path || !*watch->store.path)
			argp_error(state, "--dir is needed, to say where recordings go");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int64_t resident_bytes(void)
{
	FILE *statm = fopen("/proc/self/statm", "re");
	long long pages = 0;
	bool known = statm && fscanf(statm, "%*u %lld", &pages) == 1;

	if (statm)
		fclose(statm);
	return known ? pages * sysconf(_SC_PAGESIZE) : UNKNOWN;
}

static void publish(struct watch *watch)
{
	const struct capture_progress *progress = &watch->live.progress;
	struct saver_counts counts = saver__counts(watch->flight.saver);
	struct own_metrics own = {
		.jvms = progress->jvms_alive,
		.events = progress->bpf_refusal ? UNKNOWN : progress->events,
		.lost_events = progress->bpf_refusal ? UNKNOWN : progress->lost_events,
		.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		.resident_bytes = resident_bytes(),
		.triggers = watch->flight.triggers,
		.recordings = counts.saved,
		.failed_recordings = counts.failed,
	};
	char *page = NULL;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	if (!out)
		return;
	metrics__write(watch->metrics, &own, out);
	if (fclose(out))
		free(page);
	else
		exporter__publish(watch->exporter, page, size);
}

static void analyse(struct watch *watch)
{
	struct feed_options wanted = { .last = !watch->live.capture };
	struct report *report;
	struct error error;
	int status = feed__next(watch->live.feed, wanted, &report, &error);

	watch->analysed_ns = host_time_ns();
	if (status) {
		if (status != -EAGAIN)
			saver__warn(watch->flight.saver, error.message);
		return;
	}
	flight__update(&watch->flight, report);
	if (watch->exporter) {
		metrics__add(watch->metrics, report);
		publish(watch);
	}
	report__free(report);
}

static int64_t next_analysis_ns(struct watch *watch)
{
	int64_t routine_ns = live__next_analysis_ns(&watch->live, watch->analysed_ns);
	int64_t incident_ns = MAX(flight__due_ns(&watch->flight), watch->analysed_ns);

	/* What has happened takes up to a second to reach the window. */
	return MIN(routine_ns - SECOND, incident_ns) + SECOND;
}

static void run(struct watch *watch)
{
	int64_t end_ns = watch->analysed_ns + watch->duration_ns, asked_ns = INT64_MAX;

	for (int64_t now_ns = host_time_ns(); now_ns < end_ns;) {
		int64_t due_ns = next_analysis_ns(watch);
		enum wakening wakening =
			live__wait(&watch->live, MIN(MIN(due_ns, asked_ns), end_ns), -1);

		now_ns = host_time_ns();
		if (wakening == WAKE_STOP)
			break;
		if (wakening == WAKE_SAVE)
			asked_ns = MIN(asked_ns, now_ns + watch->live.capture_options.flush_ns);
		if (now_ns >= asked_ns) {
			flight__save_now(&watch->flight, now_ns);
			asked_ns = INT64_MAX;
		}
		if (now_ns >= due_ns)
			analyse(watch);
	}
	live__end_capture(&watch->live);
	if (asked_ns != INT64_MAX)
		flight__save_now(&watch->flight, asked_ns);
	analyse(watch);
	flight__land(&watch->flight);
}

static int start(struct watch *watch, struct error *error)
{
	int status = live__start(&watch->live, &watch->options, error);

	if (!status && watch->address)
		status = exporter__start(watch->address, &watch->exporter, error);
	status = status ?: store__prepare(&watch->store, error);
	if (status)
		return status;
	watch->flight.window = watch->live.window;
	watch->flight.saver = saver__start(&watch->store, watch->json, stdout);
	watch->metrics = metrics__new();
	watch->analysed_ns = host_time_ns();
	if (watch->live.progress.bpf_refusal)
		complain("sampling /proc, without BPF: %s", watch->live.progress.bpf_refusal);
	if (watch->exporter) {
		publish(watch);
		complain("serving %s", exporter__url(watch->exporter));
	}
	complain("watching for stops over %s; recordings go to %s; kill -USR1 %d saves one "
		 "now",
		 duration(watch->flight.over_ns).text, watch->store.path, getpid());
	return 0;
}

int command__watch(int argc, char **argv)
{
	static const struct argp argp = {
		.options = option_table,
		.parser = parse,
		.doc = "Keeps the last minutes of every JVM in memory, and saves a recording and "
		       "prints a verdict when a GC is slow."
		       "\vSIGUSR1 saves the last minute at once. Read a recording with gcwhy "
		       "report.",
	};
	/* Static, since a saver that is stuck on a disk is left behind with the store. */
	static struct watch watch = {
		.options = { .window_bytes = LIVE_WINDOW_BYTES, .period_ns = PERIOD_NS },
		.store.max_bytes = 1 << 30,
		.flight.over_ns = 500 * MSEC,
		.duration_ns = INT64_MAX / 2,
	};
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &watch);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	int status = start(&watch, &error);

	if (status)
		complain("%s", error.message);
	else
		run(&watch);
	exporter__stop(watch.exporter);
	live__release(&watch.live);
	metrics__free(watch.metrics);
	/* exit() would wait to flush the stream that the saver may be stuck in. */
	if (!saver__stop(watch.flight.saver))
		_exit(EXIT_FAILURE);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
