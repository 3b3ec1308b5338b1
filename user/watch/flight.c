#include "watch/flight.h"

#include <unistd.h>

#define ON_DEMAND_NS (60 * SECOND)
/* An incident that fills this much of the window is saved before its start is lost. */
#define CROWDED 0.6

static int take_snapshot(struct flight *flight, int64_t from_ns, int64_t to_ns)
{
	struct error error;
	int snapshot = window__snapshot(flight->window, from_ns, to_ns, &error);

	if (snapshot < 0)
		saver__warn(flight->saver, error.message);
	return snapshot;
}

/* Of the incidents that the rate limit holds up, the worst is the one to keep. */
static void close_incident(struct flight *flight, int64_t now_ns)
{
	struct incident incident = flight->open;
	struct save *held = &flight->held;
	int snapshot = -1;

	flight->open = (struct incident){ 0 };
	/* It runs to now, since the line that told of the incident may have come late. */
	if (incident__is_worse(&incident, &held->incident))
		snapshot = take_snapshot(flight, incident.start_ns - INCIDENT_BEFORE_NS, now_ns);
	if (snapshot < 0) {
		held->unsaved += incident.triggers;
		return;
	}
	if (held->incident.triggers)
		close(held->snapshot);
	*held = (struct save){ snapshot, incident, held->unsaved + held->incident.triggers };
}

static void release(struct flight *flight)
{
	saver__submit(flight->saver, &flight->held);
	flight->held = (struct save){ 0 };
}

void flight__update(struct flight *flight, const struct report *report)
{
	struct incident *open = &flight->open;

	flight->triggers += incident__add(open, report, flight->over_ns);
	if (open->triggers && (report->end_ns >= incident__due_ns(open) ||
			       window__share_since(flight->window, open->start_ns) > CROWDED))
		close_incident(flight, report->end_ns);
	if (flight->held.incident.triggers && ration__take(&flight->ration, report->end_ns))
		release(flight);
}

int64_t flight__due_ns(const struct flight *flight)
{
	return flight->open.triggers ? incident__due_ns(&flight->open) : INT64_MAX;
}

void flight__save_now(struct flight *flight, int64_t now_ns)
{
	struct save save = { .snapshot = take_snapshot(flight, now_ns - ON_DEMAND_NS, INT64_MAX) };

	if (save.snapshot >= 0)
		saver__submit(flight->saver, &save);
}

void flight__land(struct flight *flight)
{
	if (flight->open.triggers)
		close_incident(flight, INT64_MAX);
	if (flight->held.incident.triggers)
		release(flight);
}
