/* Which phases make up a concurrent cycle: each gets its trigger, and one is marked as its end. */
#include "gclog/run.h"

static void inherit(struct draft *draft, const char *trigger, unsigned traits)
{
	if (draft->title.trigger[0])
		return;
	memcpy(draft->title.trigger, trigger, MAX_TRIGGER);
	draft->phase.traits |= traits & TRAIT_EXPLICIT;
}

void cycle__announce(struct run *run, struct view trigger)
{
	view__copy(trigger, run->cycle.trigger, sizeof(run->cycle.trigger));
	run->cycle.traits = trigger__traits(trigger);
}

static unsigned traits_of(const struct draft *draft)
{
	return draft->phase.traits | draft->title.traits;
}

/* Young pauses go on during a cycle, and have triggers of their own. */
static void adopt_g1(struct run *run, struct draft *draft)
{
	struct cycle *cycle = &run->cycle;
	struct gclog_phase *phase = &draft->phase;
	const struct title *title = &draft->title;

	if (traits_of(draft) & TRAIT_FULL) {
		if (cycle->state == CYCLE_RUNNING)
			cycle->state = CYCLE_INTERRUPTED;
	} else if (title__starts(title->name, "Pause Young") ||
		   title__starts(title->name, "Pause Initial Mark")) {
		if (!title__starts(title->name, "Pause Initial") &&
		    !strstr(title->name, "(Concurrent Start)"))
			return;
		cycle__announce(run, view__of(title->trigger));
		cycle->state = CYCLE_RUNNING;
	} else {
		inherit(draft, cycle->trigger, cycle->traits);
		if (cycle->state == CYCLE_ABANDONED) {
			phase->ends_cycle = false;
		} else if (cycle->state == CYCLE_INTERRUPTED) {
			phase->ends_cycle = true;
			phase->traits |= phase->kind == PHASE_CONCURRENT ? TRAIT_ABORTED : 0;
			cycle->state = CYCLE_ABANDONED;
		} else if (phase->ends_cycle) {
			cycle->state = CYCLE_IDLE;
		}
	}
}

/* CMS logs no trigger for a cycle, but one that is asked for starts with a young pause that has. */
static void adopt_cms(struct run *run, struct draft *draft)
{
	struct cycle *cycle = &run->cycle;
	const struct title *title = &draft->title;
	unsigned traits = traits_of(draft);

	if (traits & TRAIT_FULL) {
		bool takes_over = cycle->state == CYCLE_RUNNING;

		/* Unified logging says so only at the debug level. */
		if (takes_over && title->trigger[0] && !(traits & TRAIT_EXPLICIT))
			draft->phase.traits |= TRAIT_CONCURRENT_MODE_FAILURE;
		draft->phase.ends_cycle |= takes_over || traits & TRAIT_CONCURRENT_MODE_FAILURE;
	} else if (title__starts(title->name, "Pause Young")) {
		if (traits & TRAIT_EXPLICIT)
			cycle__announce(run, view__of(title->trigger));
		return;
	} else {
		inherit(draft, cycle->trigger, cycle->traits);
		if (draft->phase.kind == PHASE_CONCURRENT)
			cycle->state = strcmp(title->name, "Concurrent Sweep") ? CYCLE_RUNNING
									       : CYCLE_IDLE;
		else if (title__starts(title->name, "Pause Initial Mark"))
			cycle->state = CYCLE_BEGUN;
		/* Without details, the remark is the last that the log shows. */
		else if (cycle->state == CYCLE_BEGUN)
			draft->phase.ends_cycle = true;
		if (!draft->phase.ends_cycle)
			return;
	}
	cycle->state = CYCLE_IDLE;
	cycle__announce(run, view__of(""));
}

static bool starts_shenandoah_cycle(const struct title *title)
{
	return title__starts(title->name, "Pause Init Mark") ||
	       (title__starts(title->name, "Concurrent reset") &&
		!title__starts(title->name, "Concurrent reset after")) ||
	       strcmp(title->trigger, "Outside of Cycle") == 0;
}

/*
 * A cycle ends in its second cleanup. One with nothing to evacuate has no second: it ends in "Final
 * Roots" or, before JDK 17, in the first, which only the start of the next cycle shows.
 */
static void adopt_shenandoah(struct run *run, struct draft *draft)
{
	struct cycle *cycle = &run->cycle;
	struct gclog_phase *phase = &draft->phase;
	struct title *title = &draft->title;
	bool starts = starts_shenandoah_cycle(title);

	if (title__starts(title->name, "Concurrent uncommit"))
		return;
	for (size_t i = 0; i < COUNT_OF(run->closing); i++) {
		if (run->closing[i].held) {
			run->closing[i].phase.ends_cycle = starts;
			run__release(run, &run->closing[i]);
		}
	}
	inherit(draft, cycle->trigger, cycle->traits);
	if (traits_of(draft) & (TRAIT_FULL | TRAIT_DEGENERATED)) {
		phase->ends_cycle |= cycle->state == CYCLE_RUNNING && !starts;
		cycle->state = CYCLE_IDLE;
	} else if (starts) {
		cycle->state = CYCLE_RUNNING;
		cycle->updated_references = false;
		cycle->heap = (struct gclog_space)NO_SPACE;
	} else if (title__starts(title->name, "Pause Final Update Refs")) {
		cycle->updated_references = true;
	} else if (title->awaits_sequel) {
		cycle->heap.after = phase->heap_after;
		cycle->heap.capacity = phase->heap_capacity;
		phase->ends_cycle = cycle->updated_references;
		title->awaits_sequel = !cycle->updated_references && cycle->state == CYCLE_RUNNING;
	} else if (title->ends_cycle) {
		phase->heap_before = phase->heap_after = cycle->heap.after;
		phase->heap_capacity = cycle->heap.capacity;
	}
	if (phase->ends_cycle) {
		cycle->state = CYCLE_IDLE;
		cycle->updated_references = false;
	}
}

/* The cause is on the cycle's first line. */
static void adopt_zgc(struct run *run, struct draft *draft)
{
	for (size_t i = 0; i < COUNT_OF(run->closing); i++)
		if (i == draft->title.generation ||
		    run->closing[i].phase.gc_id == draft->phase.gc_id)
			run__release(run, &run->closing[i]);
	for (size_t i = 0; i < COUNT_OF(run->openings); i++) {
		const struct opening *opening = &run->openings[i];

		if (opening->open && opening->gc_id == draft->phase.gc_id)
			inherit(draft, opening->title.trigger, opening->title.traits);
	}
}

void cycle__adopt(struct run *run, struct draft *draft)
{
	draft->phase.ends_cycle |= draft->title.ends_cycle;
	switch (run->facts.collector) {
	case COLLECTOR_G1:
		adopt_g1(run, draft);
		break;
	case COLLECTOR_CMS:
		adopt_cms(run, draft);
		break;
	case COLLECTOR_SHENANDOAH:
		adopt_shenandoah(run, draft);
		break;
	case COLLECTOR_ZGC:
		adopt_zgc(run, draft);
		break;
	default:
		break;
	}
}

void cycle__hold(struct run *run, struct draft *draft)
{
	struct draft *place = &run->closing[draft->title.generation];

	run__release(run, place);
	draft__clear(place);
	place->phase = draft->phase;
	place->title = draft->title;
	place->held = true;
	draft->held = false;
}

struct draft *cycle__closing(struct run *run, int64_t gc_id)
{
	for (size_t i = COUNT_OF(run->closing); i--;)
		if (run->closing[i].held && run->closing[i].phase.gc_id == gc_id)
			return &run->closing[i];
	return NULL;
}

void cycle__summarize(struct run *run, const struct title *title, const struct gclog_phase *ending)
{
	struct draft *last = cycle__closing(run, ending->gc_id);

	if (!last)
		return;
	last->phase.ends_cycle = true;
	inherit(last, title->trigger, title->traits);
	if (last->phase.heap_after == UNKNOWN) {
		last->phase.heap_before = ending->heap_before;
		last->phase.heap_after = ending->heap_after;
	}
	run__release(run, last);
}
