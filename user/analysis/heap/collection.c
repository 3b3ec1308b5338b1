#include "analysis/heap/collection.h"

#define CLOCKS 3

/* HotSpot's GCCause, and the triggers of Shenandoah and OpenJ9. The first row that fits wins. */
static const struct trigger {
	const char *prefix;
	enum cause cause;
	bool last_resort;
} triggers[] = {
	/* The commonest come first, to end the search. */
	{ "G1 Evacuation", CAUSE_NONE },
	{ "Allocation", CAUSE_NONE },
	{ "G1 Humongous", CAUSE_HUMONGOUS },
	{ "GCLocker", CAUSE_GC_LOCKER },
	{ "Metadata GC Clear", CAUSE_METASPACE, true },
	{ "Metadata", CAUSE_METASPACE },
	{ "Last ditch", CAUSE_METASPACE, true },
	{ "Permanent Generation Full", CAUSE_METASPACE },
	{ "CodeCache GC Aggressive", CAUSE_CODE_CACHE, true },
	{ "CodeCache", CAUSE_CODE_CACHE },
	{ "Heap Dump", CAUSE_VM_OPERATION },
	{ "HeapDump", CAUSE_VM_OPERATION },
	{ "Heap Inspection", CAUSE_EXPLICIT_GC },
	{ "System", CAUSE_EXPLICIT_GC },
	{ "Diagnostic Command", CAUSE_EXPLICIT_GC },
};

static void read_trigger(struct collection *collection, const char *text)
{
	for (const struct trigger *row = triggers; row < triggers + COUNT_OF(triggers); row++) {
		if (text[0] != row->prefix[0] || text[1] != row->prefix[1] ||
		    !starts_with(text, row->prefix))
			continue;
		collection->by_locker = row->cause == CAUSE_GC_LOCKER;
		collection->asked_by = collection->by_locker ? CAUSE_NONE : row->cause;
		collection->last_resort = row->last_resort;
		return;
	}
}

static enum collection_sort sort_of(const struct gclog_phase *logged)
{
	if (logged->kind != PHASE_PAUSE)
		return logged->kind == PHASE_STALL ? SORT_STALL : SORT_PART;
	if (logged->traits & (TRAIT_FULL | TRAIT_CONCURRENT_MODE_FAILURE))
		return SORT_FULL;
	if (logged->traits & TRAIT_DEGENERATED)
		return SORT_DEGENERATED;
	if (starts_with(logged->name, "Pause Young"))
		return strcmp(logged->name, "Pause Young (Mixed)") ? SORT_YOUNG : SORT_MIXED;
	return strcmp(logged->name, "Pause Remark") ? SORT_PART : SORT_REMARK;
}

static double end_on(const struct gclog_phase *logged, int clock)
{
	const struct gclog_stamp *start = &logged->start, *end = &logged->end;
	const int64_t starts[CLOCKS] = { start->uptime.ns, start->epoch.ns, start->monotonic.ns };
	const int64_t ends[CLOCKS] = { end->uptime.ns, end->epoch.ns, end->monotonic.ns };

	return known_or(real(starts[clock]) + real(logged->wall_ns), real(ends[clock]));
}

static double end_of(const struct gclog_phase *logged, struct ledger_clock *clock)
{
	double end_ns = end_on(logged, clock->which);

	clock->changed = false;
	for (int other = 0; isnan(end_ns) && other < CLOCKS; other++) {
		end_ns = end_on(logged, other);
		if (!isnan(end_ns))
			*clock = (struct ledger_clock){ other, true };
	}
	return end_ns;
}

void collection__init(struct collection *collection, const struct gclog_phase *logged,
		      struct ledger_clock *clock)
{
	*collection = (struct collection){
		.logged = logged,
		.sort = sort_of(logged),
		.end_ns = end_of(logged, clock),
		.wall_ns = real(logged->wall_ns),
		.before = real(logged->heap_before),
		.after = real(logged->heap_after),
		.capacity = logged->heap_capacity > 0 ? real(logged->heap_capacity) : NAN,
	};
	collection->start_ns = collection->end_ns - collection->wall_ns;
	/* A stall's trigger is the name of a thread. */
	if (collection->sort == SORT_STALL)
		collection->asked_by =
			strcmp(logged->name, GCLOG_LOCKER_STALL) ? CAUSE_NONE : CAUSE_GC_LOCKER;
	else if (logged->trigger)
		read_trigger(collection, logged->trigger);
	if (!collection->asked_by && logged->traits & TRAIT_EXPLICIT)
		collection->asked_by = CAUSE_EXPLICIT_GC;
	collection->starts_cycle = collection->sort == SORT_YOUNG &&
				   strcmp(logged->name, "Pause Young (Concurrent Start)") == 0;
}
