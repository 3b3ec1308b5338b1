/* The flight recorder: turns what a feed reports into snapshots of the window, for a saver. */
#pragma once

#include "live/window.h"
#include "watch/saver.h"

/* The caller fills in the first three and zeroes the rest. */
struct flight {
	struct window *window;
	struct saver *saver;
	int64_t over_ns;
	int64_t triggers; /* ever */
	struct incident open;
	struct save held; /* the worst incident that waits for the rate limit, if it has triggers */
	struct ration ration;
};

void flight__update(struct flight *flight, const struct report *report);
/* When it next wants an update, or INT64_MAX. */
int64_t flight__due_ns(const struct flight *flight);
/* Saves the last minute, outside the rate limit. */
void flight__save_now(struct flight *flight, int64_t now_ns);
/* Saves whatever is still open or held. */
void flight__land(struct flight *flight);
