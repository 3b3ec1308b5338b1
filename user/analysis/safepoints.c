/*
 * Stopped time that no GC pause accounts for. A safepoint is cut into the time to reach it and
 * what is left around its pauses, so that no instant is in two phases:
 *
 *   | time to safepoint | rest |      Pause Young      | rest |
 *
 * The rest matters: with -Xlog:gc, a blocked log write falls wholly after the logged pause.
 */
#include "analysis/tally.h"
#include "analysis/trace.h"

/* Shorter pieces than this cannot be told from the rounding of stamps. */
#define SHORTEST_PIECE_NS (3 * MSEC / 2)

enum {
	NOT_AT_SAFEPOINT,
	REACHING_SAFEPOINT,
	AT_SAFEPOINT
};

struct safepoint {
	int64_t start_ns, reached_ns, end_ns;
	int64_t doubt_ns; /* each may be this much later */
	const char *operation;
	bool logged, unfinished;
};

struct pauses {
	struct traced_jvm *jvm;
	size_t *indexes; /* into the windows, in order of time */
	size_t next;
	int64_t before; /* a safepoint is logged after its own pauses, and before the next one's */
};

static int64_t middle(const struct window *window)
{
	return (window->earliest_ns + window->latest_ns) / 2;
}

static int windows_by_start(const void *a, const void *b)
{
	const struct window *x = a, *y = b;

	return middle(x) != middle(y) ? COMPARE(middle(x), middle(y)) : COMPARE(x->order, y->order);
}

static int states_by_time(const void *a, const void *b)
{
	return COMPARE(((const struct safepoint_state *)a)->time_ns,
		       ((const struct safepoint_state *)b)->time_ns);
}

/* The first pause not yet passed whose middle lies in the range. Valid until a window is added. */
static struct window *pause_within(struct pauses *pauses, int64_t from_ns, int64_t to_ns)
{
	for (; pauses->next < arrlenu(pauses->indexes); pauses->next++) {
		struct window *pause = &pauses->jvm->windows[pauses->indexes[pauses->next]];
		int64_t half_ns = pause->phase.wall_ns / 2;

		if (pause->latest_ns + half_ns >= from_ns)
			return pause->earliest_ns + half_ns <= to_ns &&
					       (pause->order < pauses->before || half_ns > MSEC)
				       ? pause
				       : NULL;
	}
	return NULL;
}

static void add_piece(struct traced_jvm *jvm, const struct safepoint *safepoint, int64_t gc_id,
		      struct interval piece, unsigned traits)
{
	struct window window = { .earliest_ns = piece.start_ns,
				 .latest_ns = piece.start_ns + safepoint->doubt_ns,
				 .active_ns = UNKNOWN };
	struct strings *strings = trace__strings(jvm->trace);
	bool has_operation = safepoint->operation && *safepoint->operation;
	struct gclog_phase logged;

	gclog_phase__init(&logged);
	logged.kind = PHASE_SAFEPOINT;
	logged.traits = traits;
	logged.gc_id = gc_id;
	logged.wall_ns = piece.end_ns - piece.start_ns;
	logged.trigger = has_operation ? safepoint->operation : NULL;
	if (traits & TRAIT_TIME_TO_SAFEPOINT)
		logged.name = "Time to safepoint";
	else if (gc_id != UNKNOWN)
		logged.name = "Safepoint outside the pause";
	else if (has_operation)
		logged.name = strings__format(strings, "Safepoint %s", safepoint->operation);
	else
		logged.name = traits & TRAIT_UNFINISHED ? "Unfinished safepoint" : "Safepoint";
	if (logged.wall_ns <= 0)
		return;
	tally__convert(&window.phase, &logged, strings);
	arrput(jvm->windows, window);
}

/* A pause lies within its safepoint, so the stamps of each narrow the other's. */
static void narrow(struct safepoint *safepoint, struct window *pause)
{
	int64_t wall_ns = pause->phase.wall_ns;
	int64_t earliest = MAX(pause->earliest_ns, safepoint->reached_ns);
	int64_t latest = MIN(pause->latest_ns, safepoint->end_ns + safepoint->doubt_ns - wall_ns);

	if (!safepoint->logged || earliest > latest)
		return;
	pause->earliest_ns = earliest;
	pause->latest_ns = latest;

	int64_t later = MAX(earliest + wall_ns - safepoint->end_ns, 0);
	safepoint->doubt_ns =
		MAX(MIN(safepoint->doubt_ns, latest - safepoint->reached_ns) - later, 0);
	safepoint->start_ns += later;
	safepoint->reached_ns += later;
	safepoint->end_ns += later;
}

static void add_safepoint(struct pauses *pauses, struct safepoint *safepoint)
{
	struct traced_jvm *jvm = pauses->jvm;
	int64_t last_ns = safepoint->end_ns + safepoint->doubt_ns;
	struct window *pause = pause_within(pauses, safepoint->reached_ns, last_ns);
	int64_t gc_id = pause ? pause->phase.gc_id : UNKNOWN;
	int64_t shortest_ns = safepoint->logged && !pause ? 0 : SHORTEST_PIECE_NS;
	unsigned unfinished = safepoint->unfinished ? TRAIT_UNFINISHED : 0;

	if (pause)
		narrow(safepoint, pause);
	struct interval piece = { safepoint->start_ns, safepoint->reached_ns };
	if (safepoint->logged || piece.end_ns - piece.start_ns >= SHORTEST_PIECE_NS)
		add_piece(jvm, safepoint, gc_id, piece,
			  TRAIT_TIME_TO_SAFEPOINT |
				  (piece.end_ns == safepoint->end_ns ? unfinished : 0));

	piece.start_ns = safepoint->reached_ns;
	for (; (pause = pause_within(pauses, safepoint->reached_ns, last_ns)); pauses->next++) {
		int64_t start_ns = middle(pause) - safepoint->doubt_ns / 2;
		int64_t after_ns = start_ns + pause->phase.wall_ns;

		piece.end_ns = start_ns;
		if (piece.end_ns - piece.start_ns >= shortest_ns)
			add_piece(jvm, safepoint, gc_id, piece, 0);
		piece.start_ns = MAX(piece.start_ns, after_ns);
	}
	piece.end_ns = safepoint->end_ns;
	if (piece.end_ns - piece.start_ns >= shortest_ns)
		add_piece(jvm, safepoint, gc_id, piece, unfinished);
}

static void add_logged(struct pauses *pauses, struct window *logged)
{
	arr_sort(logged, windows_by_start);
	arr_each (window, logged) {
		int64_t wall_ns = window->phase.wall_ns;
		struct safepoint safepoint = {
			.start_ns = window->earliest_ns,
			.reached_ns = window->earliest_ns + MIN(MAX(window->active_ns, 0), wall_ns),
			.end_ns = window->earliest_ns + wall_ns,
			.doubt_ns = window->latest_ns - window->earliest_ns,
			.operation = window->phase.name,
			.logged = true,
		};

		pauses->before = window->order;
		add_safepoint(pauses, &safepoint);
	}
	pauses->before = NEVER;
}

/*
 * The state is seen only as the VM thread leaves a CPU, so each change is put at the start of that
 * run, or at the pause where one begins in it. Waiting is never lost that way: only running is.
 */
static void add_seen(struct pauses *pauses, int64_t after_ns)
{
	const struct traced_jvm *jvm = pauses->jvm;
	const struct safepoint_state *state = jvm->safepoint_states, *end = state + arrlen(state);

	while (state < end) {
		if (state->state == NOT_AT_SAFEPOINT || state->run_start_ns < after_ns) {
			state++;
			continue;
		}
		struct safepoint safepoint = { .start_ns =
						       MAX(state->run_start_ns, jvm->start_ns) };
		safepoint.reached_ns = safepoint.start_ns;
		if (state->state == REACHING_SAFEPOINT) {
			int64_t seen_ns = state++->time_ns;
			const struct window *pause =
				pause_within(pauses, seen_ns, state < end ? NEVER / 2 : seen_ns);

			safepoint.reached_ns = state < end ? state->run_start_ns : jvm->end_ns;
			if (pause && middle(pause) < state->time_ns)
				safepoint.reached_ns = MAX(middle(pause), seen_ns);
		}
		state += state < end && state->state == AT_SAFEPOINT;
		safepoint.unfinished = state == end;
		safepoint.end_ns =
			MAX(state < end ? state->run_start_ns : jvm->end_ns, safepoint.reached_ns);
		/* A JVM's last act is a short safepoint that it never leaves. A long one got it
		 * killed. */
		if (!safepoint.unfinished || jvm->end_ns == jvm->trace->end_ns ||
		    safepoint.end_ns - safepoint.start_ns >= SECOND)
			add_safepoint(pauses, &safepoint);
	}
}

void safepoints__add_windows(struct traced_jvm *jvm, struct window *logged)
{
	struct pauses pauses = { .jvm = jvm };
	int64_t after_ns = 0;

	arr_sort(jvm->windows, windows_by_start);
	arr_sort(jvm->safepoint_states, states_by_time);
	arr_each (window, jvm->windows)
		if (window->phase.kind == PHASE_PAUSE)
			arrput(pauses.indexes, window - jvm->windows);
	add_logged(&pauses, logged);
	if (arrlen(logged))
		after_ns = arrlast(logged).latest_ns + arrlast(logged).phase.wall_ns;
	if (jvm->safepoint_states)
		add_seen(&pauses, after_ns);
	arrfree(pauses.indexes);
}
