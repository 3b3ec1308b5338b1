/* The ordinary analysis, run again and again over a window, giving only what is new each time. */
#pragma once

#include "live/window.h"

/* Each analysis starts at a keyframe at least this far before the end of the last. */
#define FEED_OVERLAP_NS (700 * MSEC)

struct feed;

/* The window must outlive the feed. */
struct feed *feed__new(struct window *window);
void feed__free(struct feed *feed);

struct feed_options {
	bool last;     /* the capture has stopped: hold nothing back */
	bool timeline; /* as in report_options */
};

/*
 * A report whose phases were in no earlier one, and whose `start_ns` and thread totals begin where
 * the last one ended. Its groups, pauses and verdicts also cover some time before that.
 */
int feed__next(struct feed *feed, struct feed_options options, struct report **report,
	       struct error *error);
