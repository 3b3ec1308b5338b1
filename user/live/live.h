/* What `watch` and `top` share: a capture, its chunk ring, its analysis, and the signals. */
#pragma once

#include "diagnose/alarm.h"
#include "live/chunk_ring.h"
#include "live/judges.h"

#define LIVE_RING_BYTES (8 << 20)
/* How far back a save on demand goes. */
#define LIVE_SAVED_NS (60 * SECOND)

/* What the user asked to have captured. */
struct scope {
	int32_t *pids; /* an stb_ds array; none means every JVM */
	const char *log;
	int64_t duration_ns; /* 0 if not given */
};

/* The caller fills in the first five and zeroes the rest. It must not move once started. */
struct live {
	struct scope scope;
	int64_t ring_bytes;
	int64_t period_ns; /* between reports */
	int64_t delay_ns;  /* by which they trail the capture */
	bool processes;	   /* they have every process's CPU time */

	struct capture_options capture_options;
	struct capture *capture; /* NULL once it has been ended */
	struct capture_progress progress;
	struct chunk_ring *ring;
	struct feed *feed;
	struct judges judges;
	int signals;
	int64_t report_due_ns, end_ns; /* on CLOCK_MONOTONIC */
	int64_t save_due_ns;	       /* NEVER unless a SIGUSR1 is still to be answered */
	bool behind;		       /* the last report left chunks unread */
};

/* Blocks the signals that live__wait() reports. It needs releasing even if this fails. */
int live__start(struct live *live, struct error *error);
void live__release(struct live *live);

enum live_event {
	LIVE_REPORT, /* it is time for live__report() */
	LIVE_INPUT,
	LIVE_SAVE, /* SIGUSR1 came, and what happened up to then is in the ring */
	LIVE_RESIZE,
	LIVE_STOP, /* a signal, a closed input, or the end of the time or of every named JVM */
};

/* Sleeps until there is something to do. `input` may be -1. Updates `progress`. */
enum live_event live__wait(struct live *live, int input);

/*
 * Analyses the chunks that are new, and has `judges` judge them. The report is as feed__report()
 * describes, and may be NULL.
 */
const struct report *live__report(struct live *live);

/* Stops the capture. The next report that does not leave `behind` set is the last. */
void live__end_capture(struct live *live);

/* The diagnosed report of a snapshot, or an empty one if nothing can be read. */
struct report *snapshot__report(int snapshot);
