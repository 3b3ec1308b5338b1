/*
 * Where a phase lies, when its stamps are rounded to 1 ms and ZGC's phases are far shorter.
 *
 * Two things narrow it down. The coordinating thread read the clock at both ends, so it was on a
 * CPU at both. And the phases of one GC follow each other, mostly at once, so one that is well
 * placed anchors the next.
 */
#include "analysis/account/window.h"

/* A gap g after the GC's previous phase is taken to be as likely as 1 / (g + USUAL_GAP_NS)^2. */
#define USUAL_GAP_NS (50.0 * USEC)
/* How far off an anchor may itself be. */
#define ANCHOR_SLACK_NS (20 * USEC)

/* The starts within `bounds` at which the coordinator runs `offset_ns` later. */
static struct interval *starts_on_cpu(const struct window *window, struct interval bounds,
				      int64_t offset_ns)
{
	struct interval *starts = NULL;

	arr_each (span, window->spans) {
		struct interval run = { MAX(span->start_ns - offset_ns, bounds.start_ns),
					MIN(span->end_ns - offset_ns, bounds.end_ns) };

		if (run.start_ns < run.end_ns &&
		    (span->state == STATE_ON_CPU || span->state == STATE_STEAL) &&
		    crew__coordinates(&window->placed.phase, window__thread(window, span)))
			arrput(starts, run);
	}
	return starts;
}

static struct interval *possible_starts(const struct window *window, struct interval bounds)
{
	AUTO_ARRAY struct interval *begins = starts_on_cpu(window, bounds, 0);
	AUTO_ARRAY struct interval *ends =
		starts_on_cpu(window, bounds, window->placed.phase.wall_ns);
	struct interval *both = NULL;

	arr_each (begin, begins) {
		arr_each (end, ends) {
			struct interval piece = { MAX(begin->start_ns, end->start_ns),
						  MIN(begin->end_ns, end->end_ns) };

			if (piece.start_ns < piece.end_ns)
				arrput(both, piece);
		}
	}
	return both;
}

static int64_t centre_of(const struct interval *pieces)
{
	double weight = 0, moment = 0;

	arr_each (piece, pieces) {
		double length = (double)(piece->end_ns - piece->start_ns);

		weight += length;
		moment += length * ((double)(piece->start_ns - pieces->start_ns) + length / 2);
	}
	return pieces->start_ns + (weight > 0 ? (int64_t)(moment / weight) : 0);
}

/* The median of the likeliest piece. */
static int64_t soon_after(const struct interval *pieces, int64_t anchor_ns)
{
	double best = -1, gap_ns = 0;

	arr_each (piece, pieces) {
		double from = 1 / ((double)(piece->start_ns - anchor_ns) + USUAL_GAP_NS);
		double to = 1 / ((double)(piece->end_ns - anchor_ns) + USUAL_GAP_NS);

		if (from - to > best) {
			best = from - to;
			gap_ns = 2 / (from + to) - USUAL_GAP_NS;
		}
	}
	return anchor_ns + (int64_t)(gap_ns + 0.5);
}

int64_t placing__start(const struct window *window, struct gc_edges *ends)
{
	const struct placed_phase *placed = &window->placed;
	struct interval bounds = { placed->earliest_ns, placed->latest_ns }, after = bounds;
	int64_t anchor_ns = gc_edges__get(ends, &placed->phase), start_ns;
	bool anchored = anchor_ns != UNKNOWN && anchor_ns - ANCHOR_SLACK_NS <= bounds.end_ns;

	if (anchored)
		anchor_ns -= ANCHOR_SLACK_NS;
	/* An anchor that would rule starts out gets twice the slack. */
	if (anchored && anchor_ns >= bounds.start_ns) {
		anchor_ns -= ANCHOR_SLACK_NS;
		after.start_ns = anchor_ns;
	}
	AUTO_ARRAY struct interval *pieces = possible_starts(window, after);

	/* Where only an earlier run fits, it was the anchor that was misplaced. */
	if (!pieces && anchored) {
		pieces = possible_starts(window, bounds);
		anchored = !pieces;
	}
	if (!pieces)
		arrput(pieces, after);
	if (anchored || placed->shares_stamp)
		start_ns = soon_after(pieces, anchored ? anchor_ns : bounds.start_ns);
	else
		start_ns = centre_of(pieces);
	gc_edges__set(ends, &placed->phase, start_ns + placed->phase.wall_ns);
	return start_ns;
}
