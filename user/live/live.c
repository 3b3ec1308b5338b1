#include "live/live.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "host/clock.h"

#define EXIT_CHECK_NS SECOND
#define LONGEST_SLEEP_NS (60 * SECOND)
#define KEYFRAME_SLACK_NS (100 * MSEC)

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

int live__start(struct live *live, const struct live_options *options, struct error *error)
{
	*live = (struct live){
		.capture_options = {
			.pids = options->pids,
			.pid_count = arrlenu(options->pids),
			.keep_finding = !options->pids,
			.log = options->log,
			.flush_ns = MIN(options->period_ns / 4, 500 * MSEC),
			.keyframe_ns = options->period_ns,
		},
		.signals = catch_signals(),
	};
	if (live->signals < 0)
		return fail(error, errno, "cannot wait for signals: %s", strerror(errno));
	/* Left to itself, glibc raises these until each thread keeps the most that it ever needed.
	 */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 4 << 20);
	live->window = window__new(options->window_bytes);
	live->feed = feed__new(live->window);

	struct chunk_sink sink = window__sink(live->window);
	int status = capture__start(&live->capture_options, &sink, &live->capture, error);

	if (!status)
		live->progress = capture__progress(live->capture);
	return status;
}

enum wakening live__wait(struct live *live, int64_t until_ns, int fd)
{
	struct pollfd fds[] = { { .fd = live->signals, .events = POLLIN },
				{ .fd = fd, .events = POLLIN } };
	struct signalfd_siginfo signal;

	do {
		int64_t sleep_ns =
			MAX(MIN(until_ns - host_time_ns(),
				live->capture_options.pid_count ? EXIT_CHECK_NS : LONGEST_SLEEP_NS),
			    0);

		poll(fds, COUNT_OF(fds), (int)((sleep_ns + MSEC - 1) / MSEC));
		live->progress = capture__progress(live->capture);
		if (fds[0].revents && read(live->signals, &signal, sizeof(signal)) > 0)
			return signal.ssi_signo == SIGUSR1    ? WAKE_SAVE
			       : signal.ssi_signo == SIGWINCH ? WAKE_RESIZE
							      : WAKE_STOP;
		if (fds[1].revents)
			return fds[1].revents & ~POLLIN ? WAKE_STOP : WAKE_INPUT;
		if (live->capture_options.pid_count && live->progress.jvms_seen &&
		    !live->progress.jvms_alive)
			return WAKE_STOP;
	} while (host_time_ns() < until_ns);
	return WAKE_TIME;
}

int64_t live__next_analysis_ns(struct live *live, int64_t analysed_ns)
{
	const struct capture_options *options = &live->capture_options;
	int64_t keyframe_ns = window__start_for(live->window, INT64_MAX);
	int64_t next_ns = keyframe_ns + FEED_OVERLAP_NS + options->flush_ns + KEYFRAME_SLACK_NS;

	if (keyframe_ns == UNKNOWN)
		return analysed_ns + SECOND;
	while (next_ns <= analysed_ns)
		next_ns += options->keyframe_ns;
	return next_ns;
}

void live__end_capture(struct live *live)
{
	if (live->capture)
		capture__stop(live->capture);
	live->capture = NULL;
}

void live__release(struct live *live)
{
	live__end_capture(live);
	feed__free(live->feed);
	window__free(live->window);
	if (live->signals >= 0)
		close(live->signals);
}
