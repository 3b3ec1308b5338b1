/* What `watch` and `top` share: a capture that fills a window, a feed from it, and the signals. */
#pragma once

#include "capture/capture.h"
#include "watch/feed.h"

#define LIVE_WINDOW_BYTES (8 << 20)

struct live_options {
	int32_t *pids; /* an stb_ds array; none means every JVM, as they come and go */
	const char *log;
	int64_t window_bytes;
	int64_t period_ns; /* between keyframes, and so between analyses */
};

/* It must not move once started. */
struct live {
	struct capture_options capture_options;
	struct capture *capture; /* NULL once it has been ended */
	struct capture_progress progress;
	struct window *window;
	struct feed *feed;
	int signals;
};

/* Blocks SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGWINCH, for live__wait() to report. */
int live__start(struct live *live, const struct live_options *options, struct error *error);

enum wakening {
	WAKE_TIME,
	WAKE_INPUT,
	WAKE_SAVE, /* SIGUSR1 */
	WAKE_RESIZE,
	WAKE_STOP, /* a signal, a closed input, or the end of every JVM that was named */
};

/* Sleeps until that host time, a signal, or input on `fd` (-1 for none). Updates `progress`. */
enum wakening live__wait(struct live *live, int64_t until_ns, int fd);

/*
 * The next time after `analysed_ns` at which the feed is cheapest to ask: soon after a keyframe, so
 * that the analysis after it can start from there.
 */
int64_t live__next_analysis_ns(struct live *live, int64_t analysed_ns);

/* Stops the capture, after which the feed has one last report to give. */
void live__end_capture(struct live *live);
void live__release(struct live *live);
