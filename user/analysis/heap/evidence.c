#include "analysis/heap/evidence.h"

#include "analysis/heap/reason.h"
#include "model/thresholds.h"

void gathered__init(struct gathered *gathered)
{
	*gathered = (struct gathered){
		.own = { .humongous_peak = UNKNOWN,
			 .region = UNKNOWN,
			 .metaspace = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
			 .code_cache_uptime_ns = UNKNOWN,
			 .explicit_period_ns = UNKNOWN,
			 .allocated_per_s_at_outrun = UNKNOWN,
			 .locker_bytes = UNKNOWN,
			 .reference_count = UNKNOWN },
		.requests = { NAN, NAN, NAN, NAN },
	};
}

/* Parallel answers a request with a young collection and then a full one. */
static bool continues_request(const struct collection *collection, enum collector collector)
{
	return collection->sort == SORT_YOUNG && !collectors[collector].avoids_full_gc;
}

static void learn_request(struct gathered *gathered, const struct collection *collection)
{
	struct requests *requests = &gathered->requests;
	double gap_ns = collection->start_ns - requests->last_ns;

	if (collection->start_ns - requests->last_end_ns < 10 * MSEC) {
		requests->last_end_ns = collection->end_ns;
		return;
	}
	if (fabs(gap_ns - requests->gap_ns) <= PERIOD_TOLERANCE * gap_ns ||
	    (gap_ns > 120 * SECOND && is_rmi_period(gap_ns))) {
		requests->regular_gaps++;
		requests->period_ns = gap_ns;
	}
	requests->gaps += !isnan(gap_ns + requests->gap_ns);
	requests->gap_ns = gap_ns;
	requests->last_ns = collection->start_ns;
	requests->last_end_ns = collection->end_ns;
	gathered->own.explicit_period_ns =
		requests->regular_gaps > requests->gaps / 2 ? whole(requests->period_ns) : UNKNOWN;
}

static int64_t uptime_of(const struct gclog_phase *logged)
{
	return MAX(logged->start.uptime.ns, logged->end.uptime.ns);
}

static void learn_metaspace(struct metaspace_use *use, const struct gclog_phase *logged)
{
	const struct gclog_space *space = &logged->memory.metaspace;

	use->last_uptime_ns = uptime_of(logged);
	if (space->after < 0)
		return;
	if (use->first == UNKNOWN) {
		use->first = space->after;
		use->first_uptime_ns = use->last_uptime_ns;
	}
	use->stuck = use->is_permgen &&
		     (space->capacity == use->capacity ||
		      (use->capacity == UNKNOWN && use->last_uptime_ns > WARM_UP_NS)) &&
		     real(space->after) >= FULL_OLD_SHARE * real(space->capacity);
	use->last = space->after;
	use->capacity = space->capacity;
}

void gathered__learn(struct gathered *gathered, const struct collection *collection,
		     enum collector collector)
{
	const struct gclog_phase *logged = collection->logged;

	if (logged->memory.region_bytes > 0)
		gathered->own.region = logged->memory.region_bytes;
	gathered->own.metaspace.is_permgen |= logged->memory.has_permgen;
	if (collection->asked_by == CAUSE_CODE_CACHE)
		gathered->own.code_cache_uptime_ns = uptime_of(logged);
	if (collection->asked_by == CAUSE_METASPACE)
		learn_metaspace(&gathered->own.metaspace, logged);
	if (collection->asked_by == CAUSE_EXPLICIT_GC &&
	    (collection__stands_alone(collection) || collection__is_cycle(collection, collector)))
		learn_request(gathered, collection);
}

static int64_t survived(const struct collection *collection)
{
	const struct gclog_memory *memory = &collection->logged->memory;

	if (collection->sort == SORT_FULL)
		return whole(collection->after);
	if (collection->sort != SORT_YOUNG)
		return UNKNOWN;
	return whole(real(memory->young.after) + real(memory->old.after) -
		     real(memory->old.before));
}

static bool keep_if_longest(struct longest_pause *longest, const struct collection *collection,
			    const struct report_phase *phase, struct phase_names *names)
{
	if (phase->kind != PHASE_PAUSE)
		return false;
	longest->total_ns = known_sum(longest->total_ns, phase->wall_ns);
	if (phase->wall_ns >= SERIOUS_LONGEST_NS)
		longest->serious_ns = known_sum(longest->serious_ns, phase->wall_ns);
	if (longest->name && phase->wall_ns <= longest->wall_ns)
		return false;
	*longest = (struct longest_pause){
		.name = phase->name,
		.trigger = phase_names__trigger(names, phase->trigger),
		.wall_ns = phase->wall_ns,
		.workers = phase->workers,
		.cpu_ns = whole(real(phase->user_ns) + real(phase->sys_ns)),
		.survived_bytes = survived(collection),
		.reference_ns = phase->reference_ns,
		.total_ns = longest->total_ns,
		.serious_ns = longest->serious_ns,
	};
	return true;
}

static void count_collection(struct collection_counts *counts, const struct collection *collection,
			     enum collector collector)
{
	struct asked_for *asked = &counts->by[collection->asked_by];
	bool full = collection->sort == SORT_FULL;
	bool cycle = !full && collection__is_cycle(collection, collector);

	if (!cycle && !collection__stands_alone(collection))
		return;
	if (collection->asked_by && continues_request(collection, collector))
		return;
	counts->collections++;
	counts->cycles += cycle;
	counts->fulls += full;
	asked->collections++;
	asked->cycles += cycle;
	asked->fulls += full;
	counts->locker_initiated += collection->by_locker;
	counts->inferred_requests += collection->asked_by == CAUSE_EXPLICIT_GC &&
				     !collection->logged->trigger &&
				     !(collection->logged->traits & TRAIT_EXPLICIT);
	counts->metaspace_exhausted +=
		collection->last_resort && collection->asked_by == CAUSE_METASPACE;
	counts->code_cache_exhausted +=
		collection->last_resort && collection->asked_by == CAUSE_CODE_CACHE;
}

static void run_out(struct gathered *gathered, enum cause cause)
{
	gathered->out_of_memory.count++;
	gathered->out_of_memory.cause = cause;
}

static enum work_sort work_sort_of(const struct collection *collection)
{
	if (collection->sort <= SORT_MIXED)
		return WORK_YOUNG;
	if (collection->sort == SORT_FULL)
		return WORK_FULL;
	return collection->sort == SORT_REMARK ? WORK_REMARK : WORK_OTHER;
}

static struct occupancy before_failure(const struct gclog_phase *logged)
{
	const struct gclog_space *old = &logged->memory.old;

	if (old->before >= 0 && old->capacity > 0)
		return (struct occupancy){ old->before, old->capacity, true };
	return (struct occupancy){ logged->heap_before, logged->heap_capacity };
}

void gathered__count(struct gathered *gathered, const struct collection *collection,
		     const struct report_phase *phase, enum collector collector,
		     struct phase_names *names)
{
	const struct gclog_phase *logged = collection->logged;
	struct own_evidence *own = &gathered->own;
	struct collection_counts *counts = &own->counts;

	count_collection(counts, collection, collector);
	/* ZGC logs no stall for the thread whose class could not be loaded even after a cycle. */
	if (collection->last_resort && phase->reason == CAUSE_METASPACE && logged->ends_cycle &&
	    collector == COLLECTOR_ZGC)
		run_out(gathered, CAUSE_METASPACE);
	if (phase->reason == CAUSE_ALLOCATION_RATE && reason__is_failure(collection, collector)) {
		counts->outruns++;
		counts->outrun_ns = known_sum(counts->outrun_ns, phase->wall_ns);
		counts->failed_evacuations += (logged->traits & TRAIT_EVACUATION_FAILURE) != 0;
	}
	counts->locker_needless += phase->reason == CAUSE_GC_LOCKER && collection->by_locker;
	if (phase->reason == CAUSE_VM_OPERATION)
		counts->heap_dump_ns = known_sum(counts->heap_dump_ns, phase->wall_ns);
	own->humongous_peak = MAX(own->humongous_peak, logged->memory.humongous.before);
	if (phase->reason == CAUSE_HEAP_FULL) {
		counts->fulls_left_full += collection->sort == SORT_FULL;
		counts->failures_in_full += reason__is_failure(collection, collector);
	}
	if (phase->reason == CAUSE_FRAGMENTATION) {
		counts->failed_promotions_with_room++;
		own->at_failed_promotion = before_failure(logged);
	}
	if (phase->reason == CAUSE_EXPLICIT_GC && collection->asked_by)
		keep_if_longest(&own->longest_explicit, collection, phase, names);
	if (phase->reason == CAUSE_GC_WORK && !phase->reference_ns)
		keep_if_longest(&own->longest_work[work_sort_of(collection)], collection, phase,
				names);
	if (!phase->reference_ns)
		return;
	counts->reference_pauses++;
	counts->reference_ns = known_sum(counts->reference_ns, phase->reference_ns);
	if (keep_if_longest(&own->longest_references, collection, phase, names)) {
		own->reference_kind = phase_names__name(names, logged->references.kind);
		own->reference_count = logged->references.count;
	}
}

void gathered__warn(struct gathered *gathered, const struct gclog_warning *warning,
		    struct phase_names *names)
{
	struct own_evidence *own = &gathered->own;
	const char *thread = phase_names__trigger(names, warning->thread);

	switch (warning->kind) {
	case WARNING_OUT_OF_MEMORY:
		return run_out(gathered, CAUSE_HEAP_FULL);
	case WARNING_OUT_OF_METASPACE:
		own->counts.metaspace_exhausted++;
		return run_out(gathered, CAUSE_METASPACE);
	case WARNING_GC_LOCKER_GAVE_UP:
		own->counts.locker_gave_up++;
		own->locker_victim = thread;
		own->locker_bytes = warning->bytes;
		return run_out(gathered, CAUSE_GC_LOCKER);
	case WARNING_GC_LOCKER_HELD:
		own->locker_thread = thread ?: own->locker_thread;
		return;
	case WARNING_CODE_CACHE_FULL:
		own->counts.code_cache_exhausted++;
		return;
	case WARNING_LATE_THREAD:
		own->late_thread = thread ?: own->late_thread;
		return;
	}
}
