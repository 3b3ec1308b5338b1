#include "live/live.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "diagnose/diagnose.h"

#define KEYFRAME_NS (5 * SECOND)
/* What may pile up while the analysis is starved of CPU, or stuck behind its output. */
#define MAX_UNREAD_BYTES (16 << 20)

static int catch_signals(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGWINCH };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaddset(&set, caught[i]);
	/* A blocked signal is delivered even if ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int live__start(struct live *live, struct error *error)
{
	const struct scope *scope = &live->scope;

	live->capture_options = (struct capture_options){
		.pids = scope->pids,
		.pid_count = arrlenu(scope->pids),
		.keep_finding = !scope->pids,
		.log = scope->log,
		.flush_ns = live->delay_ns / 2,
		.keyframe_ns = KEYFRAME_NS,
	};
	live->ring = chunk_ring__new(live->ring_bytes, MAX_UNREAD_BYTES);
	live->feed = feed__new(live->delay_ns, live->processes);
	live->save_due_ns = NEVER;
	live->signals = catch_signals();
	if (live->signals < 0)
		return fail(error, errno, "cannot wait for signals: %s", strerror(errno));
	struct chunk_sink sink = chunk_ring__sink(live->ring);
	int status = capture__start(&live->capture_options, &sink, &live->capture, error);
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	live->end_ns = scope->duration_ns ? now_ns + scope->duration_ns : NEVER;
	live->report_due_ns = MIN(now_ns + live->period_ns, live->end_ns);
	if (!status)
		live->progress = capture__progress(live->capture);
	return status;
}

void live__release(struct live *live)
{
	live__end_capture(live);
	feed__free(live->feed);
	judges__release(&live->judges);
	chunk_ring__free(live->ring);
	arrfree(live->scope.pids);
	if (live->signals >= 0)
		close(live->signals);
}

/* After a stall the beat starts afresh. One last report is due when the time is up. */
static void plan_next_report(struct live *live, int64_t now_ns)
{
	int64_t next_ns = MAX(live->report_due_ns, now_ns - live->period_ns / 2) + live->period_ns;

	live->report_due_ns = now_ns < live->end_ns ? MIN(next_ns, live->end_ns) : NEVER;
}

enum live_event live__wait(struct live *live, int input)
{
	struct pollfd fds[] = { { .fd = live->signals, .events = POLLIN },
				{ .fd = input, .events = POLLIN } };

	while (live->report_due_ns != NEVER) {
		int64_t left_ns =
			MIN(live->report_due_ns, live->save_due_ns) - clock_ns(CLOCK_MONOTONIC);
		struct signalfd_siginfo caught = { 0 };

		poll(fds, COUNT_OF(fds), live->behind ? 0 : (int)howmany(MAX(left_ns, 0), MSEC));
		live->progress = capture__progress(live->capture);
		int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

		if (fds[0].revents && read(live->signals, &caught, sizeof(caught)) > 0) {
			if (caught.ssi_signo != SIGUSR1)
				return caught.ssi_signo == SIGWINCH ? LIVE_RESIZE : LIVE_STOP;
			live->save_due_ns =
				MIN(live->save_due_ns, now_ns + live->capture_options.flush_ns);
		}
		if (fds[1].revents)
			return fds[1].revents & ~POLLIN ? LIVE_STOP : LIVE_INPUT;
		if (live->scope.pids && live->progress.jvms_seen && !live->progress.jvms_alive)
			return LIVE_STOP;
		if (now_ns >= live->save_due_ns) {
			live->save_due_ns = NEVER;
			return LIVE_SAVE;
		}
		bool due = now_ns >= live->report_due_ns;

		if (due)
			plan_next_report(live, now_ns);
		if (due || live->behind)
			return LIVE_REPORT;
	}
	return LIVE_STOP;
}

/* A backlog is taken two periods at a time, since the feed's memory grows with a report's span. */
const struct report *live__report(struct live *live)
{
	const struct chunk *chunk;
	int64_t until_ns = NEVER;

	live->behind = false;
	while (!live->behind && chunk_ring__read(live->ring, &chunk)) {
		if (!chunk) {
			feed__add_gap(live->feed);
			continue;
		}
		feed__add(live->feed, chunk);
		until_ns = MIN(until_ns, chunk->time_ns + 2 * live->period_ns);
		live->behind = chunk->time_ns > until_ns;
	}
	/* While chunks are being dropped, an empty report would pass for a quiet time. */
	if (until_ns == NEVER && live->capture)
		return NULL;
	const struct report *report = feed__report(live->feed, !live->capture && !live->behind);

	if (report)
		judges__add(&live->judges, report);
	return report;
}

void live__end_capture(struct live *live)
{
	if (live->capture)
		capture__stop(live->capture);
	live->capture = NULL;
}

struct report *snapshot__report(int snapshot)
{
	struct report_options options = { .gc_id = UNKNOWN };
	struct reader *reader = NULL;
	struct report *report;
	struct error error;

	if (reader__open(snapshot, "the snapshot", &reader, &error) ||
	    analysis__of_recording(reader, &options, &report, &error))
		report = report__new();
	reader__free(reader);
	diagnose(report);
	return report;
}
