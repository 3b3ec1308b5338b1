/* The flight recorder: turns the incidents that an alarm finds into snapshots, for a saver. */
#pragma once

#include "watch/saver.h"

/* The caller fills in the ring, the saver and the alarm's threshold, and zeroes the rest. */
struct flight {
	struct chunk_ring *ring;
	struct saver *saver;
	struct alarm alarm;
	int64_t now_ns; /* the end of the latest report */
	struct incident open;
	struct save held; /* the worst incident that waits for the rate limit, if it has triggers */
	int64_t rate_limit_ns; /* when the saves so far would be done, at the steady rate */
};

/* `judged` has an element for each of the report's JVMs. */
void flight__update(struct flight *flight, const struct report *report,
		    const struct judged *judged);
/* Saves the last minute, outside the rate limit. */
void flight__save_now(struct flight *flight);
/* Saves whatever is still open or held, and releases the alarm. `exited`: no JVM is left. */
void flight__finish(struct flight *flight, bool exited);
