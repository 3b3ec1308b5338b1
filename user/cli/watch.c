/* gcwhy watch: the flight recorder, and its metrics. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/commands.h"
#include "host/procfs.h"
#include "model/thresholds.h"
#include "watch/exporter.h"
#include "watch/flight.h"
#include "watch/metrics.h"

struct watch {
	struct addrinfo *address;
	struct live live;
	struct saver saver;
	struct flight flight;
	struct metrics metrics;
	struct exporter *exporter;
	char *url;
};

static const struct argp_option option_table[] = {
	{ "pid", 'p', "PID", 0, "Watch only this JVM, until it exits; may be repeated", 0 },
	{ "dir", OPTION_DIR, "DIR", 0, "Where recordings go (required)", 0 },
	{ "over", OPTION_OVER, "MS", 0,
	  "Save when a pause, safepoint, stall or freeze lasts this long, or a starved concurrent "
	  "cycle loses it (default 500). Above 500, a serious JVM must also lose this much in 10 s",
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
	case 'f':
		if (strcmp(argument, "json") && strcmp(argument, "text"))
			argp_error(state, "-f takes text or json, not '%s'", argument);
		watch->saver.announce = strcmp(argument, "json") ? announce__text : announce__json;
		return 0;
	case OPTION_JSON:
		watch->saver.announce = announce__json;
		return 0;
	case OPTION_DIR:
		watch->saver.store.path = argument;
		return 0;
	case OPTION_OVER:
		watch->flight.alarm.over_ns = argument__duration(state, "--over", argument, MSEC);
		return 0;
	case OPTION_MAX_SIZE:
		watch->saver.store.max_bytes =
			argument__size(state, "--max-size", argument, 1 << 10);
		return 0;
	case OPTION_WINDOW:
		watch->live.ring_bytes = argument__size(state, "--window", argument, 64 << 10);
		return 0;
	case OPTION_LISTEN:
		if (watch->address)
			argp_error(state, "--listen takes one address");
		if (exporter__address(argument, &watch->address, &error))
			argp_error(state, "%s", error.message);
		return 0;
	case ARGP_KEY_END:
		if (!watch->saver.store.path || !*watch->saver.store.path)
			argp_error(state, "--dir is needed, to say where recordings go");
		return 0;
	default:
		return argument__scope(state, key, argument, &watch->live.scope);
	}
}

static int64_t resident_bytes(void)
{
	struct small_file statm;
	long long pages;

	small_file__read(&statm, AT_FDCWD, "/proc/self/statm");
	return sscanf(statm.text, "%*u %lld", &pages) == 1 ? pages * sysconf(_SC_PAGESIZE)
							   : UNKNOWN;
}

static void publish(struct watch *watch)
{
	const struct capture_progress *progress = &watch->live.progress;
	const struct own_metric own[] = {
		{ "gcwhy_jvms", "JVMs being traced.", progress->jvms_alive },
		{ "gcwhy_events_total", "Scheduler events recorded.",
		  progress->bpf_refusal ? UNKNOWN : progress->events },
		{ "gcwhy_lost_events_total", "Scheduler events lost; their time is unknown.",
		  progress->bpf_refusal ? UNKNOWN : progress->lost_events },
		{ "gcwhy_dropped_chunks_total", "Chunks dropped because the analysis fell behind.",
		  chunk_ring__dropped(watch->live.ring) },
		{ "gcwhy_triggers_total", "Triggers, saved or not.", watch->flight.alarm.triggers },
		{ "gcwhy_recordings_total", "Recordings saved.", watch->saver.saved },
		{ "gcwhy_failed_recordings_total", "Recordings that could not be saved.",
		  watch->saver.failed },
		{ "gcwhy_own_resident_bytes", "Resident memory of gcwhy.", resident_bytes() },
		{ "gcwhy_own_cpu_seconds_total", "CPU time of gcwhy's process.",
		  clock_ns(CLOCK_PROCESS_CPUTIME_ID) },
	};
	char *page = NULL;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	if (!out)
		return;
	metrics__write(&watch->metrics, own, COUNT_OF(own), out);
	if (fclose(out))
		free(page);
	else
		exporter__publish(watch->exporter, page, size);
}

static void take_report(struct watch *watch)
{
	const struct report *report = live__report(&watch->live);

	if (report)
		flight__update(&watch->flight, report, watch->live.judges.judged);
	if (report && watch->exporter)
		metrics__add(&watch->metrics, report, watch->live.judges.judged);
	if (watch->exporter)
		publish(watch);
}

static void run(struct watch *watch)
{
	struct live *live = &watch->live;

	for (enum live_event event; (event = live__wait(live, -1)) != LIVE_STOP;) {
		if (event == LIVE_SAVE)
			flight__save_now(&watch->flight);
		else if (event == LIVE_REPORT)
			take_report(watch);
	}
	live__end_capture(live);
	if (live->save_due_ns != NEVER)
		flight__save_now(&watch->flight);
	do
		take_report(watch);
	while (live->behind);
	flight__finish(&watch->flight, !live->progress.jvms_alive);
}

static int start(struct watch *watch, struct error *error)
{
	int status = live__start(&watch->live, error);

	if (!status && watch->address)
		status = exporter__start(watch->address, &watch->exporter, &watch->url, error);
	status = status ?: store__prepare(&watch->saver.store, error);
	if (status)
		return status;
	watch->flight.ring = watch->live.ring;
	saver__start(&watch->saver);
	if (watch->live.progress.bpf_refusal)
		complain("sampling /proc, without BPF: %s", watch->live.progress.bpf_refusal);
	if (watch->exporter) {
		publish(watch);
		complain("serving %s", watch->url);
	}
	complain("watching for serious harm and stops over %s; recordings go to %s; kill -USR1 %d "
		 "saves one now",
		 duration(watch->flight.alarm.over_ns).text, watch->saver.store.path, getpid());
	return 0;
}

int command__watch(int argc, char **argv)
{
	static const struct argp argp = {
		.options = option_table,
		.parser = parse,
		.doc = "Keeps the last minutes of every JVM in memory, and saves a recording and "
		       "prints a verdict when one is seriously hurt: by its GC, a freeze or a lack "
		       "of CPU."
		       "\vSIGUSR1 saves the last minute at once. Read a recording with gcwhy "
		       "report.",
	};
	struct watch watch = {
		.live = { .ring_bytes = LIVE_RING_BYTES,
			  .period_ns = 2 * SECOND,
			  .delay_ns = SECOND },
		.saver = { .store.max_bytes = 1 << 30, .announce = announce__text, .out = stdout },
		.flight = { .saver = &watch.saver, .alarm.over_ns = SERIOUS_LONGEST_NS },
	};
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &watch);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	int status = start(&watch, &error);

	if (!status)
		run(&watch);
	exporter__stop(watch.exporter);
	free(watch.url);
	live__release(&watch.live);
	metrics__release(&watch.metrics);
	if (watch.address)
		freeaddrinfo(watch.address);
	/* exit() would wait to flush the stream that the saver may be stuck in. */
	if (!status && !saver__stop(&watch.saver))
		_exit(EXIT_FAILURE);
	return exit_status(status, &error);
}
