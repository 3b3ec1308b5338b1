/*
 * A phase has no identity that lasts: a log without GC ids is numbered afresh by each analysis, and
 * its place on the clock moves a little with the calibration. So phases are matched by shape.
 */
#include "watch/seen.h"

#define DRIFT_NS (20 * MSEC)
/* JDK 8 holds some lines back until its next GC, however late, so age alone forgets nothing. */
#define ALWAYS_KEPT 1024

struct sighting {
	int64_t end_ns, wall_ns;
	uint32_t name_hash;
	enum phase_kind kind;
};

static struct sighting sight(const struct report_phase *phase)
{
	size_t hash = stbds_hash_string((char *)phase->name, 0);

	/* Several threads stall at once. */
	if (phase->kind == PHASE_STALL && phase->trigger)
		hash = stbds_hash_string((char *)phase->trigger, hash);
	return (struct sighting){ phase->start_ns + phase->wall_ns, phase->wall_ns, (uint32_t)hash,
				  phase->kind };
}

static bool is_stop(const struct sighting *sighting)
{
	return sighting->kind == PHASE_PAUSE || sighting->kind == PHASE_SAFEPOINT;
}

static bool is_same(const struct sighting *old, const struct sighting *new)
{
	int64_t overlap_ns = MIN(old->end_ns, new->end_ns) -
			     MAX(old->end_ns - old->wall_ns, new->end_ns - new->wall_ns);
	bool namesakes = old->kind == new->kind && old->name_hash == new->name_hash;

	if (namesakes && old->wall_ns == new->wall_ns &&llabs(old->end_ns - new->end_ns) < DRIFT_NS)
		return true;
	/* A safepoint whose pause was logged before the analysed stretch looks like one of its own.
	 */
	return (namesakes || (is_stop(old) && is_stop(new))) && overlap_ns > new->wall_ns / 2;
}

bool seen__has(const struct seen *seen, const struct report_phase *phase)
{
	struct sighting new = sight(phase);
	ptrdiff_t low = 0, count = arrlen(seen->sightings);

	if (new.end_ns < seen->floor_ns)
		return true;
	for (ptrdiff_t high = count; low < high;) {
		ptrdiff_t middle = (low + high) / 2;

		if (seen->sightings[middle].end_ns < phase->start_ns - DRIFT_NS)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && seen->sightings[low].end_ns < new.end_ns + new.wall_ns + DRIFT_NS;
	     low++)
		if (is_same(&seen->sightings[low], &new))
			return true;
	return false;
}

static int by_end(const void *a, const void *b)
{
	return COMPARE(((const struct sighting *)a)->end_ns, ((const struct sighting *)b)->end_ns);
}

void seen__add(struct seen *seen, const struct report_phase *phases, int64_t keep_from_ns)
{
	ptrdiff_t old = 0;

	if (!arrlen(phases))
		return;
	arr_each (phase, phases)
		arrput(seen->sightings, sight(phase));
	arr_sort(seen->sightings, by_end);
	while (old + ALWAYS_KEPT < arrlen(seen->sightings) &&
	       seen->sightings[old].end_ns < keep_from_ns)
		seen->floor_ns = seen->sightings[old++].end_ns + DRIFT_NS;
	arrdeln(seen->sightings, 0, old);
}

void seen__release(struct seen *seen)
{
	arrfree(seen->sightings);
}
