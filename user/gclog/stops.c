/*
 * Safepoints. One stop may be told of three times: as a GC pause, by a line with its whole
 * duration, and by a row of -XX:+PrintSafepointStatistics. Rows come in batches, long after their
 * time, so only the last of a batch can name a stop that has its own line.
 */
#include "gclog/scanner.h"

/* A row has three counts of threads, and then these times in whole milliseconds. */
enum {
	FIGURE_SYNC = 5,
	FIGURE_CLEANUP,
	FIGURE_OPERATION,
	FIGURE_COUNT
};

static void add_safepoint(struct gclog *log, const struct gclog_stamp *stamp, int64_t total_ns,
			  int64_t reach_ns)
{
	struct gclog_phase phase = gclog_blank_phase;

	phase.kind = PHASE_SAFEPOINT;
	phase.name = log->run.stops.operation;
	phase.end = *stamp;
	phase.wall_ns = total_ns;
	phase.reach_ns = MIN(reach_ns, total_ns);
	log->run.stops.are_logged = true;
	log->run.stops.has_row = false;
	run__add(&log->run, &phase);
	log->run.stops.operation[0] = 0;
}

bool message__safepoint(struct gclog *log, struct view text, const struct gclog_stamp *stamp)
{
	char *operation = log->run.stops.operation;

	if (view__take(&text, "Entering safepoint region: ")) {
		view__copy(text, operation, sizeof(log->run.stops.operation));
		log->run.stops.are_logged = true;
		return true;
	}
	if (!view__take(&text, "Safepoint \""))
		return message__take_stopped(log, &text, stamp);

	struct view name = { text.at, view__find(text, '"') };
	int64_t reach_ns = UNKNOWN, total_ns = UNKNOWN, leaving_ns = 0;

	/* The fields differ between releases. */
	for (const char *comma; name.end && (comma = view__find(text, ','));) {
		text.at = comma + 1;
		if (view__take(&text, " Reaching safepoint: "))
			reach_ns = view__take_integer(&text);
		else if (view__take(&text, " Leaving safepoint: "))
			leaving_ns = view__take_integer(&text);
		else if (view__take(&text, " Total: "))
			total_ns = view__take_integer(&text);
		if (total_ns != UNKNOWN && view__starts(text, " ns")) {
			view__copy(name, operation, sizeof(log->run.stops.operation));
			/* The threads run again while the VM thread is leaving. */
			leaving_ns = MIN(MAX(leaving_ns, 0), total_ns);

			struct gclog_stamp end = stamp__earlier(stamp, leaving_ns);

			add_safepoint(log, &end, total_ns - leaving_ns, reach_ns);
			return true;
		}
	}
	return false;
}

bool message__take_stopped(struct gclog *log, struct view *text, const struct gclog_stamp *stamp)
{
	struct view rest = *text;
	int64_t total_ns = view__take(&rest, STOPPED) ? view__take_time(&rest, SECOND) : UNKNOWN;
	int64_t reach_ns = UNKNOWN;

	if (total_ns == UNKNOWN || !view__take(&rest, " seconds"))
		return false;
	*text = rest;
	if (view__take(&rest, ", Stopping threads took: ")) {
		reach_ns = view__take_time(&rest, SECOND);
		if (view__take(&rest, " seconds"))
			*text = rest;
		else
			reach_ns = UNKNOWN;
	}
	add_safepoint(log, stamp, total_ns, reach_ns);
	return true;
}

void stops__release_row(struct run *run)
{
	struct stops *stops = &run->stops;

	if (!stops->has_row)
		return;
	stops->has_row = false;
	run__add(run, &stops->row);
	stops->operation[0] = 0;
}

void stops__note_pause(struct run *run, const struct draft *pause)
{
	stops__release_row(run);
	run->stops.pauses_are_logged = true;
	if (title__starts(pause->title.trigger, "Heap "))
		run->stops.inspection_ns = pause->phase.wall_ns;
}

/* How much of an operation is not logged as a pause. */
static int64_t beyond_pauses(struct stops *stops, struct view name, int64_t wall_ns)
{
	static const char *const collects[] = { "GC", "Collect", "CMS_", "Shenandoah",
						"ZOperation" };

	if (view__is(name, "HeapDumper") || view__is(name, "GC_HeapInspection")) {
		wall_ns = MAX(wall_ns - stops->inspection_ns, 0);
		stops->inspection_ns = 0;
		return wall_ns;
	}
	for (size_t i = 0; i < COUNT_OF(collects) && stops->pauses_are_logged; i++)
		if (view__search(name, collects[i]))
			return 0;
	return wall_ns;
}

static void add_row(struct run *run, int64_t uptime_ns, struct view name, const int64_t *figures)
{
	struct stops *stops = &run->stops;
	struct gclog_stamp start = NO_STAMP;

	stops__release_row(run);
	start.uptime = rounded_uptime(uptime_ns);
	/* A row is older than the lines before it, but only a restart puts it before another row.
	 */
	if (run->last.epoch_ns == UNKNOWN &&
	    (uptime_ns < stops->last_row_ns || start.uptime.ns > run->last.uptime_ns))
		run__observe(run, &start);
	stops->last_row_ns = uptime_ns;
	view__copy(view__is(name, "no vm operation") ? view__of("") : name, stops->operation,
		   sizeof(stops->operation));
	if (stops->are_logged)
		return;
	stops->row = gclog_blank_phase;
	stops->row.kind = PHASE_SAFEPOINT;
	stops->row.holds_no_pause = true;
	stops->row.name = stops->operation;
	stops->row.start = start;
	stops->row.reach_ns = figures[FIGURE_SYNC] * MSEC;
	stops->row.wall_ns = (figures[FIGURE_SYNC] + figures[FIGURE_CLEANUP]) * MSEC +
			     beyond_pauses(stops, name, figures[FIGURE_OPERATION] * MSEC);
	stops->has_row = stops->row.wall_ns > 0;
}

/* "412.905: RevokeBias   [  611  2  4  ]   [  0  1840  1852  12  3  ]  0" */
enum row_reading message__take_statistics(struct gclog *log, struct view *line)
{
	struct view text = *line;
	int64_t figures[FIGURE_COUNT];

	view__skip_spaces(&text);

	int64_t uptime_ns = view__take_time(&text, SECOND);

	if (uptime_ns == UNKNOWN || !view__take(&text, ": ") || !is_letter(view__peek(text, 0)))
		return ROW_NONE;

	struct view name = { text.at, text.at };

	while (is_letter(view__peek(text, 0)) || is_digit(view__peek(text, 0)) ||
	       view__starts(text, "_") || (view__starts(text, " ") && view__starts(name, "no")))
		name.end = ++text.at;
	view__trim_back(&name);
	view__skip_spaces(&text);
	if (!view__starts(text, "["))
		return ROW_NONE;
	for (size_t i = 0; i < FIGURE_COUNT; i++) {
		while (view__take(&text, " ") || view__take(&text, "[") || view__take(&text, "]"))
			continue;
		if (!view__size(text))
			return ROW_CUT;
		figures[i] = view__take_integer(&text);
		if (figures[i] == UNKNOWN || figures[i] > MAX_WALL_NS / MSEC)
			return ROW_NONE;
	}
	view__skip_spaces(&text);
	if (!view__take(&text, "]"))
		return view__size(text) ? ROW_NONE : ROW_CUT;
	add_row(&log->run, uptime_ns, name, figures);
	line->at = text.at;
	return ROW_READ;
}
