#include "watch/flight.h"

#include <unistd.h>

/* A recording holds this much before its first trigger and after its last. */
#define BEFORE_NS (5 * SECOND)
#define AFTER_NS (3 * SECOND)
#define LONGEST_INCIDENT_NS (60 * SECOND)
/* An incident that fills this much of the ring is saved before its start is lost. */
#define CROWDED 0.6
/* The rate limit lets three recordings through at once, and then one a minute. */
#define BURST 3
#define STEADY_NS (60 * SECOND)

/* Of the incidents that the rate limit holds up, the worst is the one to keep. */
static void close_incident(struct flight *flight)
{
	const struct incident *open = &flight->open;
	struct save *held = &flight->held;

	if (trigger__is_worse(&open->worst, &held->incident.worst)) {
		if (held->incident.triggers && held->snapshot >= 0)
			close(held->snapshot);
		held->unsaved += held->incident.triggers;
		held->incident = *open;
		held->snapshot =
			chunk_ring__snapshot(flight->ring, open->worst.start_ns,
					     open->worst.start_ns - open->start_ns + BEFORE_NS);
	} else {
		held->unsaved += open->triggers;
	}
	flight->open = (struct incident){ 0 };
}

static void submit(struct flight *flight, struct save *save)
{
	save->trouble_ns = alarm__trouble_since(&flight->alarm, flight->now_ns);
	saver__submit(flight->saver, save);
}

static void submit_held(struct flight *flight)
{
	flight->held.unsaved += flight->alarm.repeats;
	flight->alarm.repeats = 0;
	submit(flight, &flight->held);
	flight->held = (struct save){ 0 };
}

void flight__update(struct flight *flight, const struct report *report, const struct judged *judged)
{
	struct incident *open = &flight->open;
	int64_t now_ns = report->end_ns;

	flight->now_ns = now_ns;
	alarm__check(&flight->alarm, report, judged, open);
	if (open->triggers &&
	    (now_ns >= MIN(open->end_ns + AFTER_NS, open->opened_ns + LONGEST_INCIDENT_NS) ||
	     chunk_ring__share_since(flight->ring, open->start_ns) > CROWDED))
		close_incident(flight);
	if (flight->held.incident.triggers &&
	    flight->rate_limit_ns <= now_ns + (BURST - 1) * STEADY_NS) {
		flight->rate_limit_ns = MAX(flight->rate_limit_ns, now_ns) + STEADY_NS;
		submit_held(flight);
	}
}

void flight__save_now(struct flight *flight)
{
	struct save save = { .snapshot = chunk_ring__snapshot(flight->ring, NEVER, LIVE_SAVED_NS) };

	submit(flight, &save);
}

void flight__finish(struct flight *flight, bool exited)
{
	if (exited)
		alarm__check(&flight->alarm, &(struct report){ .end_ns = flight->now_ns }, NULL,
			     &flight->open);
	if (flight->open.triggers)
		close_incident(flight);
	if (flight->held.incident.triggers)
		submit_held(flight);
	alarm__release(&flight->alarm);
}
