/*
 * Where a phase lies, when its stamps are rounded to 1 ms and ZGC's phases are far shorter.
 *
 * Two things narrow it down. The coordinating thread read the clock at both ends, so it was on a
 * CPU at both. And the phases of one GC follow each other, mostly at once, so one that is well
 * placed anchors the next.
 */
#include "analysis/trace.h"

/* A gap g after the GC's previous phase is taken to be as likely as 1 / (g + USUAL_GAP_NS)^2. */
#define USUAL_GAP_NS (50.0 * USEC)
/* How far off an anchor may itself be. */
#define ANCHOR_SLACK_NS (20 * USEC)

static bool is_in_cycle(const struct window *window)
{
	return window->phase.gc_id >= 0 &&
	       (window->phase.kind == PHASE_PAUSE || window->phase.kind == PHASE_CONCURRENT);
}

/* Swaps `time_ns` for the last one that was noted for the window's GC, or UNKNOWN. */
static int64_t swap_edge(struct cycle_edge *edges, const struct window *window, int64_t time_ns)
{
	struct cycle_edge *edge = &edges[window->phase.gc_id % CYCLES_AT_ONCE], last = *edge;

	*edge = (struct cycle_edge){ window->phase.gc_id, time_ns };
	return last.gc_id == window->phase.gc_id && last.time_ns ? last.time_ns : UNKNOWN;
}

/* A bound that would leave no room shows that the phases overlap after all, and is not used. */
void placing__order(struct traced_jvm *jvm)
{
	struct cycle_edge ends[CYCLES_AT_ONCE] = { 0 }, starts[CYCLES_AT_ONCE] = { 0 };

	arr_each (window, jvm->windows) {
		if (!is_in_cycle(window))
			continue;
		int64_t after_ns = swap_edge(ends, window, 0);
		if (after_ns <= window->latest_ns)
			window->earliest_ns = MAX(window->earliest_ns, after_ns);
		swap_edge(ends, window, window->earliest_ns + window->phase.wall_ns);
	}
	for (ptrdiff_t i = arrlen(jvm->windows); i--;) {
		struct window *window = &jvm->windows[i];

		if (!is_in_cycle(window))
			continue;
		int64_t before_ns = swap_edge(starts, window, 0), wall_ns = window->phase.wall_ns;
		if (before_ns >= window->earliest_ns + wall_ns) {
			window->shares_stamp = before_ns - wall_ns <= window->latest_ns;
			window->latest_ns = MIN(window->latest_ns, before_ns - wall_ns);
		}
		swap_edge(starts, window, window->latest_ns);
	}
}

/* The starts within `bounds` at which the coordinator runs `offset_ns` later. */
static struct interval *starts_on_cpu(const struct traced_jvm *jvm, const struct window *window,
				      struct interval bounds, int64_t offset_ns)
{
	struct interval *starts = NULL;

	arr_each (span, window->spans) {
		struct interval run = { MAX(span->start_ns - offset_ns, bounds.start_ns),
					MIN(span->end_ns - offset_ns, bounds.end_ns) };

		if (run.start_ns < run.end_ns &&
		    (span->state == STATE_ON_CPU || span->state == STATE_STEAL) &&
		    crew__coordinates(window, &jvm->threads[span->thread]))
			arrput(starts, run);
	}
	return starts;
}

static struct interval *possible_starts(const struct traced_jvm *jvm, const struct window *window,
					struct interval bounds)
{
	struct interval *begins = starts_on_cpu(jvm, window, bounds, 0);
	struct interval *ends = starts_on_cpu(jvm, window, bounds, window->phase.wall_ns);
	struct interval *both = NULL;

	arr_each (begin, begins) {
		arr_each (end, ends) {
			struct interval piece = { MAX(begin->start_ns, end->start_ns),
						  MIN(begin->end_ns, end->end_ns) };

			if (piece.start_ns < piece.end_ns)
				arrput(both, piece);
		}
	}
	arrfree(begins);
	arrfree(ends);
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

int64_t placing__start(struct traced_jvm *jvm, const struct window *window)
{
	struct interval bounds = { window->earliest_ns, window->latest_ns }, after = bounds;
	int64_t anchor_ns = is_in_cycle(window) ? swap_edge(jvm->placed, window, 0) : UNKNOWN;
	bool anchored = anchor_ns != UNKNOWN && anchor_ns - ANCHOR_SLACK_NS <= bounds.end_ns;

	if (anchored)
		after.start_ns = MAX(bounds.start_ns, anchor_ns -= ANCHOR_SLACK_NS);
	struct interval *pieces = possible_starts(jvm, window, after);
	/* Where only an earlier run fits, it was the anchor that was misplaced. */
	if (!pieces && anchored && (pieces = possible_starts(jvm, window, bounds)))
		anchored = false;
	if (!pieces)
		arrput(pieces, after);

	int64_t start_ns = anchored		  ? soon_after(pieces, anchor_ns)
			   : window->shares_stamp ? soon_after(pieces, bounds.start_ns)
						  : centre_of(pieces);
	arrfree(pieces);
	if (is_in_cycle(window))
		swap_edge(jvm->placed, window, start_ns + window->phase.wall_ns);
	return start_ns;
}
