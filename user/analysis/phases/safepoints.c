#include "analysis/phases/safepoints.h"

/* A safepoint's stamp may put it this much later than its pause, which must not leave before it. */
#define STAMP_MARGIN_NS (100 * MSEC)
/* A line may be read this long after it is written. A missing pause is awaited for longer. */
#define LOG_DELAY_NS (250 * MSEC)
#define MISSING_PAUSE_NS (3 * SECOND)
/* A JVM's last act is a short safepoint that it never leaves. One this long got it killed. */
#define FATAL_NS SECOND

enum {
	NOT_AT_SAFEPOINT,
	REACHING_SAFEPOINT,
	AT_SAFEPOINT
};

struct safepoint_state {
	int64_t time_ns, run_start_ns;
	uint32_t state;
	const char *operation;
};

struct stamped_safepoint {
	struct safepoint times;
	int64_t doubt_ns; /* each of its times may be this much later */
	int64_t order;	  /* it is logged after its own pauses, and before the next one's */
};

struct cutter {
	struct safepoints *safepoints;
	struct queued_phase **pauses; /* in order of time */
	ptrdiff_t next;
	struct inner_pause *inner;
	struct report_phase *cut;
	struct placed_phase **pieces;
};

static int64_t middle_of(const struct stamped_safepoint *safepoint)
{
	return safepoint->times.start_ns + safepoint->doubt_ns / 2;
}

void safepoints__add_logged(struct safepoints *safepoints, const struct gclog_phase *logged,
			    struct interval start, int64_t order)
{
	struct stamped_safepoint safepoint = {
		.times = { .start_ns = start.start_ns,
			   .reached_ns =
				   start.start_ns + MIN(MAX(logged->reach_ns, 0), logged->wall_ns),
			   .end_ns = start.start_ns + logged->wall_ns,
			   .operation = phase_names__name(safepoints->names, logged->name),
			   .logged = true },
		.doubt_ns = start.end_ns - start.start_ns,
		.order = order,
	};
	ptrdiff_t at = arr_count_leading(other, safepoints->logged,
					 middle_of(other) <= middle_of(&safepoint));

	/* A line that comes very late tells of a safepoint that BPF's sighting has stood in for. */
	if (middle_of(&safepoint) + logged->wall_ns / 2 < safepoints->seen_until_ns)
		return;
	arrins(safepoints->logged, at, safepoint);
	safepoints->logged_until_ns =
		MAX(safepoints->logged_until_ns, start.end_ns + logged->wall_ns);
}

void safepoints__add_state(struct safepoints *safepoints, const Rec__SafepointState *fact)
{
	struct safepoint_state state = {
		sane_time(fact->time_ns), sane_time(fact->run_start_ns), fact->state,
		phase_names__name(safepoints->names, fact->operation ?: "")
	};
	ptrdiff_t at =
		arr_count_leading(other, safepoints->states, other->time_ns <= state.time_ns);

	if (state.state <= AT_SAFEPOINT)
		arrins(safepoints->states, at, state);
}

/* The first pause not yet passed, if its middle may lie in the range. */
static struct placed_phase *pause_within(struct cutter *cutter, int64_t from_ns, int64_t to_ns,
					 int64_t before)
{
	for (; cutter->next < arrlen(cutter->pauses); cutter->next++) {
		struct placed_phase *pause = &cutter->pauses[cutter->next]->placed;
		int64_t half_ns = pause->phase.wall_ns / 2;
		bool in_order = pause->order < before || half_ns > MSEC;

		if (pause->latest_ns + half_ns >= from_ns)
			return in_order && pause->earliest_ns + half_ns <= to_ns ? pause : NULL;
	}
	return NULL;
}

/* A pause lies within its safepoint, so the stamps of each narrow the other's. */
static void narrow(struct stamped_safepoint *safepoint, struct placed_phase *pause)
{
	struct safepoint *times = &safepoint->times;
	int64_t wall_ns = pause->phase.wall_ns;
	int64_t earliest = MAX(pause->earliest_ns, times->reached_ns);
	int64_t latest = MIN(pause->latest_ns, times->end_ns + safepoint->doubt_ns - wall_ns);

	if (earliest > latest)
		return;
	pause->earliest_ns = earliest;
	pause->latest_ns = latest;

	int64_t later = MAX(earliest + wall_ns - times->end_ns, 0);
	safepoint->doubt_ns = MAX(MIN(safepoint->doubt_ns, latest - times->reached_ns) - later, 0);
	times->start_ns += later;
	times->reached_ns += later;
	times->end_ns += later;
}

static void cut(struct cutter *cutter, struct stamped_safepoint *safepoint)
{
	const struct safepoint *times = &safepoint->times;
	int64_t last_ns = times->end_ns + safepoint->doubt_ns;
	struct placed_phase *pause =
		pause_within(cutter, times->reached_ns, last_ns, safepoint->order);

	if (pause && times->logged)
		narrow(safepoint, pause);
	arr_truncate(cutter->inner, 0);
	for (; (pause = pause_within(cutter, times->reached_ns, last_ns, safepoint->order));
	     cutter->next++)
		arrput(cutter->inner,
		       ((struct inner_pause){ placed_phase__middle(pause) - safepoint->doubt_ns / 2,
					      pause->phase.wall_ns, pause->phase.gc_id,
					      pause->phase.reason }));
	safepoint__cut(times, cutter->inner, cutter->safepoints->names, &cutter->cut);
	arr_each (piece, cutter->cut)
		arrput(*cutter->pieces,
		       ((struct placed_phase){ .earliest_ns = piece->start_ns,
					       .latest_ns = piece->start_ns + safepoint->doubt_ns,
					       .phase = *piece }));
}

/*
 * The state is seen only as the VM thread runs or leaves a CPU, so each change is put at the start
 * of the stretch before the sighting, or at the pause where one begins in it. Waiting is never lost
 * that way: only running is.
 * Returns the place of the state that ends the safepoint.
 */
static ptrdiff_t read_states(struct cutter *cutter, ptrdiff_t at, struct safepoint *times)
{
	const struct jvm_facts *jvm = cutter->safepoints->jvm;
	const struct safepoint_state *states = cutter->safepoints->states;
	ptrdiff_t count = arrlen(states);

	*times = (struct safepoint){ .start_ns = MAX(states[at].run_start_ns, jvm->start_ns),
				     .operation = states[at].operation };
	times->reached_ns = times->start_ns;
	if (states[at].state == REACHING_SAFEPOINT) {
		int64_t seen_ns = states[at++].time_ns;
		int64_t next_seen_ns = at < count ? states[at].time_ns : jvm->end_ns;
		const struct placed_phase *pause = pause_within(cutter, seen_ns, NEVER, NEVER);

		times->reached_ns = at < count ? states[at].run_start_ns : jvm->end_ns;
		if (pause && placed_phase__middle(pause) < next_seen_ns)
			times->reached_ns = MAX(placed_phase__middle(pause), seen_ns);
	}
	/* Another operation is another safepoint, though the gap between them went unseen. */
	if (at < count && states[at].state == AT_SAFEPOINT &&
	    (!*times->operation || !*states[at].operation ||
	     states[at].operation == times->operation)) {
		times->operation = *times->operation ? times->operation : states[at].operation;
		at++;
	}
	times->unfinished = at == count;
	times->end_ns = MAX(at < count ? states[at].run_start_ns : jvm->end_ns, times->reached_ns);
	return at;
}

/* The JVM may have been in a pause when the watch on its state began. */
static void reach_back(const struct cutter *cutter, struct safepoint *times)
{
	arr_each (queued, cutter->pauses) {
		const struct placed_phase *pause = &(*queued)->placed;

		if (pause->latest_ns < times->start_ns &&
		    times->start_ns < pause->earliest_ns + pause->phase.wall_ns)
			times->start_ns = times->reached_ns = placed_phase__middle(pause);
	}
}

/* Whether every pause that the safepoint held should be known by now. */
static bool is_settled(struct cutter *cutter, const struct safepoint *times, int64_t settled_ns)
{
	if (settled_ns == NEVER || times->unfinished)
		return settled_ns == NEVER;
	bool lacks_pause = times->end_ns - times->start_ns >= SHORTEST_PIECE_NS &&
			   !pause_within(cutter, times->reached_ns, times->end_ns, NEVER);

	return times->end_ns <= settled_ns - (lacks_pause ? MISSING_PAUSE_NS : LOG_DELAY_NS);
}

/* BPF's sightings count only past the last logged safepoint. */
static int64_t cut_seen(struct cutter *cutter, struct progress progress)
{
	struct safepoints *safepoints = cutter->safepoints;
	bool exited = safepoints->jvm->end_ns < safepoints->facts->end_ns;
	int64_t undecided_ns = NEVER;
	ptrdiff_t at = 0;

	while (at < arrlen(safepoints->states)) {
		const struct safepoint_state *state = &safepoints->states[at];
		struct stamped_safepoint seen = { .order = NEVER };

		if (state->state == NOT_AT_SAFEPOINT ||
		    state->run_start_ns < safepoints->logged_until_ns) {
			at++;
			continue;
		}
		if (state->run_start_ns - STAMP_MARGIN_NS >= progress.wanted_ns)
			break;
		ptrdiff_t next = read_states(cutter, at, &seen.times);

		if (!safepoints->seen_until_ns && state->state == AT_SAFEPOINT)
			reach_back(cutter, &seen.times);
		if (!is_settled(cutter, &seen.times, progress.settled_ns)) {
			undecided_ns = seen.times.start_ns;
			break;
		}
		if (!seen.times.unfinished || !exited ||
		    seen.times.end_ns - seen.times.start_ns >= FATAL_NS)
			cut(cutter, &seen);
		safepoints->seen_until_ns = seen.times.end_ns;
		at = next;
	}
	arr_drop_first(safepoints->states, at);
	return undecided_ns;
}

DEFINE_ORDER(by_middle, struct queued_phase *,
	     COMPARE(placed_phase__middle(&(*a)->placed), placed_phase__middle(&(*b)->placed))
		     ?: COMPARE((*a)->placed.order, (*b)->placed.order))

int64_t safepoints__cut(struct safepoints *safepoints, struct queued_phase *queued,
			struct progress progress, struct placed_phase **pieces)
{
	struct cutter cutter = { .safepoints = safepoints, .pieces = pieces };
	ptrdiff_t due =
		arr_count_leading(safepoint, safepoints->logged,
				  middle_of(safepoint) - STAMP_MARGIN_NS < progress.wanted_ns);

	if (!due && !arrlen(safepoints->states))
		return NEVER;
	arr_each (each, queued)
		if (each->placed.phase.kind == PHASE_PAUSE && !each->passed)
			arrput(cutter.pauses, each);
	arr_sort(cutter.pauses, by_middle);
	for (ptrdiff_t i = 0; i < due; i++)
		cut(&cutter, &safepoints->logged[i]);
	arr_drop_first(safepoints->logged, due);

	int64_t undecided_ns = cut_seen(&cutter, progress);

	for (ptrdiff_t i = 0; i < cutter.next; i++)
		cutter.pauses[i]->passed = true;
	arrfree(cutter.pauses);
	arrfree(cutter.inner);
	arrfree(cutter.cut);
	return undecided_ns;
}
