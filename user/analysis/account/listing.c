#include "analysis/account/listing.h"

#define ALWAYS_DETAILED 20
#define MOST_APP_ROWS 64
#define MOST_LANE_SPANS 500000 /* in each ranking */

static struct ranking *ranking_of(struct listing *listing, const struct report_phase *phase)
{
	return phase->kind == PHASE_CONCURRENT ? &listing->concurrent : &listing->others;
}

/* A report of one GC has few phases, and all of them rank first. */
static ptrdiff_t rank_of(struct listing *listing, const struct report_phase *phase)
{
	const struct report_phase *ranking = ranking_of(listing, phase)->phases;

	if (listing->options->gc_id != UNKNOWN)
		return 0;
	return arr_count_leading(other, ranking, other->wall_ns >= phase->wall_ns);
}

bool listing__wants_lanes(struct listing *listing, const struct report_phase *phase)
{
	return rank_of(listing, phase) < listing->options->lanes;
}

/* The groups have every thread's time. A phase keeps the GC's threads and a bounded few more. */
static void drop_detail(struct listing *listing, struct report_phase *phase)
{
	struct account *account = phase->account;
	int kept = 0, others = 0;

	arr_each (row, account->threads)
		if (role__is_gc_or_vm(listing->jvm->threads[row->thread].role) ||
		    row->thread == phase->late_thread || others++ < MOST_APP_ROWS)
			account->threads[kept++] = *row;
	arr_truncate(account->threads, kept);
	phase->detailed = false;
}

static void write_out(struct listing *listing, struct report_phase *phase)
{
	if (!listing->phases)
		listing->phases = spool__new(listing->store);
	phase_list__add(listing->phases, phase->start_ns, phase);
	if (phase->lanes)
		arrput(listing->report->lanes, phase->lanes);
	report_phase__release(phase);
}

void listing__add(struct listing *listing, struct report_phase *phase)
{
	struct ranking *ranking = ranking_of(listing, phase);
	ptrdiff_t rank = rank_of(listing, phase), lanes = listing->options->lanes;

	phase->detailed = true;
	if (listing->options->gc_id != UNKNOWN) {
		write_out(listing, phase);
		return;
	}
	arrins(ranking->phases, rank, *phase);
	ranking->lane_spans += arrlen(phase->lanes);
	for (ptrdiff_t last = arrlen(ranking->phases) - 1;
	     last >= lanes || ranking->lane_spans > MOST_LANE_SPANS; last--) {
		ranking->lane_spans -= arrlen(ranking->phases[last].lanes);
		arrfree(ranking->phases[last].lanes);
	}
	if (arrlen(ranking->phases) > MAX(lanes, ALWAYS_DETAILED)) {
		struct report_phase shortest = arrpop(ranking->phases);

		drop_detail(listing, &shortest);
		write_out(listing, &shortest);
	}
}

struct spool *listing__take_phases(struct listing *listing)
{
	arr_each (phase, listing->others.phases)
		write_out(listing, phase);
	arr_each (phase, listing->concurrent.phases)
		write_out(listing, phase);
	arrfree(listing->others.phases);
	arrfree(listing->concurrent.phases);

	struct spool *phases = listing->phases;

	if (phases)
		spool__close(phases);
	listing->phases = NULL;
	return phases;
}
