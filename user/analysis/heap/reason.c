#include "analysis/heap/reason.h"

#include "model/thresholds.h"

/* A collection that starts this soon after a failed one is the same attempt. */
#define AT_ONCE_NS (10.0 * MSEC)

void precedents__init(struct precedents *precedents)
{
	*precedents = (struct precedents){ .failure_end_ns = NAN,
					   .humongous_bytes = NAN,
					   .humongous_end_ns = NAN,
					   .unnamed_full_end_ns = NAN };
}

/* Parallel commits little more PermGen than it uses, so more is asked of its old generation. */
static bool permgen_ran_out(const struct gclog_phase *logged)
{
	const struct gclog_space *perm = &logged->memory.metaspace, *old = &logged->memory.old;
	double spare = logged->collector == COLLECTOR_PARALLEL ? SPARE_HEAP_SHARE : SPARE_OLD_SHARE;

	return logged->memory.has_permgen &&
	       real(old->before) < (1 - spare) * real(old->capacity) &&
	       real(perm->before) >= FULL_PERMGEN_SHARE * real(perm->capacity);
}

/* Eden and PermGen had room, and the old generation could have taken all of the young one. */
static bool nothing_ran_out(const struct collection *collection)
{
	const struct gclog_memory *memory = &collection->logged->memory;
	double old = real(memory->old.before), old_capacity = real(memory->old.capacity);
	double young_capacity = collection->capacity - old_capacity;

	return !(collection->logged->traits & TRAIT_CONCURRENT_MODE_FAILURE) &&
	       memory->has_permgen && collection->before - old < GROWN_SHARE * young_capacity &&
	       old < (1 - SPARE_HEAP_SHARE) * old_capacity && old + young_capacity < old_capacity;
}

/* JDK 7 and earlier name no cause. */
void reason__infer_trigger(struct precedents *precedents, struct collection *collection)
{
	const struct gclog_phase *logged = collection->logged;

	if (collection->sort != SORT_FULL || collection->asked_by || logged->trigger ||
	    logged->traits & TRAIT_EVACUATION_FAILURE)
		return;
	double gap_ns = collection->start_ns - precedents->unnamed_full_end_ns;
	bool is_timed =
		is_rmi_period(gap_ns) && !(collection->before > GROWN_SHARE * collection->capacity);

	precedents->unnamed_full_end_ns = collection->end_ns;
	if (!is_timed && permgen_ran_out(logged))
		collection->asked_by = CAUSE_METASPACE;
	else if (is_timed || nothing_ran_out(collection))
		collection->asked_by = CAUSE_EXPLICIT_GC;
}

bool reason__is_failure(const struct collection *collection, enum collector collector)
{
	unsigned traits = collection->logged->traits;

	if (collection->asked_by && collection->asked_by != CAUSE_HUMONGOUS)
		return false;
	return collection->sort == SORT_STALL ||
	       (traits & TRAITS_OF_FAILURE && collectors[collector].avoids_full_gc);
}

/* Where their size is not logged, what has been starting the cycles has to tell. */
static bool humongous_took_the_room(const struct precedents *precedents, const struct gauge *gauge)
{
	if (isnan(precedents->humongous_bytes))
		return precedents->humongous_share > 0.5;
	return precedents->humongous_bytes >= HUMONGOUS_SHARE * gauge__limit(gauge);
}

/* CMS gives the old generation's use as the failed promotion left it. */
static bool failed_with_room(const struct collection *collection, const struct gauge *gauge)
{
	const struct gclog_phase *logged = collection->logged;
	const struct gclog_space *old = &logged->memory.old;
	bool roomy = collection->before < (1 - SPARE_HEAP_SHARE) * collection->capacity;

	if (gauge->collector != COLLECTOR_CMS)
		return collectors[gauge->collector].avoids_full_gc && roomy &&
		       logged->traits & TRAIT_FULL;
	if (!(logged->traits & TRAIT_EVACUATION_FAILURE))
		return false;
	if (old->before < 0 || old->capacity <= 0)
		return roomy;
	return real(old->before) <= (1 - SPARE_OLD_SHARE) * real(old->capacity);
}

static enum cause reason_of_failure(const struct precedents *precedents,
				    const struct collection *collection, const struct gauge *gauge)
{
	if (gauge->full)
		return CAUSE_HEAP_FULL;
	if (collection->asked_by == CAUSE_HUMONGOUS || humongous_took_the_room(precedents, gauge))
		return CAUSE_HUMONGOUS;
	/* Its full collection names another trigger. In a heap with no room any object fails. */
	if (collection->sort == SORT_FULL &&
	    collection->before < (1 - SPARE_OLD_SHARE) * collection->capacity &&
	    fabs(collection->start_ns - precedents->humongous_end_ns) < 2 * AT_ONCE_NS)
		return CAUSE_HUMONGOUS;
	if (collection->sort == SORT_FULL && precedents->failure != CAUSE_HEAP_FULL &&
	    fabs(collection->start_ns - precedents->failure_end_ns) < AT_ONCE_NS)
		return precedents->failure;
	if (!failed_with_room(collection, gauge))
		return CAUSE_ALLOCATION_RATE;
	/* In G1 only an object of several regions needs free space in one piece. */
	return gauge->collector == COLLECTOR_G1 ? CAUSE_HUMONGOUS : CAUSE_FRAGMENTATION;
}

/* Whether such pauses hurt by their number rather than by their length. */
static bool comes_too_often(const struct cadence *cadence, double wall_ns)
{
	double share = cadence->wall_ns / (cadence->wall_ns + cadence->gap_ns);

	if (!(share >= SERIOUS_HELD_SHARE / MINOR_DIVISOR))
		return false;
	if (wall_ns < SHORT_PAUSE_NS)
		return true;
	return wall_ns < SERIOUS_LONGEST_NS && cadence->gap_ns < OFTEN_NS &&
	       wall_ns < OUTLIER_RATIO * cadence->usual_ns;
}

/* A collection that the GCLocker put off was due anyway, unless another has just run. */
static bool is_due_to_locker(const struct precedents *precedents,
			     const struct collection *collection, const struct rates *rates)
{
	return collection->by_locker && collection->sort == SORT_YOUNG &&
	       (precedents->locker_gave_up ||
		rates->allocated_before < NEEDLESS_EDEN_SHARE * rates->eden);
}

/*
 * Humongous objects are not to blame where live data leaves them no room. A long pause of a cycle
 * would be as long whatever had started that cycle.
 */
static bool is_due_to_trigger(const struct collection *collection, const struct gauge *gauge)
{
	if (collection->asked_by == CAUSE_HUMONGOUS && gauge->full)
		return false;
	if (collection->logged->kind != PHASE_PAUSE || collection__stands_alone(collection))
		return true;
	return collection->asked_by == CAUSE_EXPLICIT_GC || collection->wall_ns < SHORT_PAUSE_NS;
}

static enum cause decide(struct precedents *precedents, const struct collection *collection,
			 const struct gauge *gauge, const struct rates *rates)
{
	if (reason__is_failure(collection, gauge->collector)) {
		precedents->failure = reason_of_failure(precedents, collection, gauge);
		precedents->failure_end_ns = collection->end_ns;
		return precedents->failure;
	}
	if (collection->asked_by && is_due_to_trigger(collection, gauge))
		return collection->asked_by;
	if (gauge->full)
		return CAUSE_HEAP_FULL;
	if (is_due_to_locker(precedents, collection, rates))
		return CAUSE_GC_LOCKER;
	return comes_too_often(collection->sort == SORT_FULL ? &rates->fulls : &rates->all,
			       collection->wall_ns)
		       ? CAUSE_ALLOCATION_RATE
		       : CAUSE_GC_WORK;
}

enum cause reason__of(struct precedents *precedents, const struct collection *collection,
		      const struct gauge *gauge, const struct rates *rates)
{
	const struct gclog_space *humongous = &collection->logged->memory.humongous;

	if (collection->starts_cycle)
		precedents->humongous_share +=
			((collection->asked_by == CAUSE_HUMONGOUS) - precedents->humongous_share) /
			3;
	if (collection->asked_by == CAUSE_HUMONGOUS && collection->sort == SORT_YOUNG)
		precedents->humongous_end_ns = collection->end_ns;
	if (humongous->before >= 0)
		precedents->humongous_bytes = real(humongous->before);
	return decide(precedents, collection, gauge, rates);
}
