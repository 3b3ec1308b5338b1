#include "analysis/heap/gauge.h"

#include "model/thresholds.h"

static const struct fill no_fill = { NAN, NAN };

void gauge__init(struct gauge *gauge)
{
	*gauge = (struct gauge){ .fullest = no_fill, .latest = no_fill, .floor = no_fill };
	gauge->limit = gauge->largest = gauge->live = gauge->floor_bytes = NAN;
	gauge->committed_then = gauge->latest_capacity = gauge->room = NAN;
	gauge->low = gauge->high = (struct sample){ NAN, NAN };
}

/* What the collection left in the space that long-lived data must fit in. */
static struct fill fill_of(const struct gauge *gauge, const struct collection *collection,
			   const struct rates *rates)
{
	const struct gclog_space *old = &collection->logged->memory.old;

	if (!collector__has_fixed_generations(gauge->collector))
		return (struct fill){ collection->after, gauge__limit(gauge) };
	if (old->after >= 0 && old->capacity > 0)
		return (struct fill){ real(old->after), real(old->capacity), true };
	double room = fmax(collection->capacity - known_or(rates->eden, 0),
			   collection->capacity * LEAST_OLD_SHARE);

	return (struct fill){ collection->after, room };
}

static bool can_grow(const struct gauge *gauge, struct fill fill)
{
	return collector__has_fixed_generations(gauge->collector) &&
	       gauge->latest_capacity < GROWN_SHARE * gauge->limit &&
	       !(fill.of_old && fill.capacity >= GROWN_OLD_SHARE * gauge->limit);
}

static bool fills(const struct gauge *gauge, struct fill fill, double share)
{
	return fill.used >= share * fill.capacity && !can_grow(gauge, fill);
}

/* A rise ends when half of it is given back. A plateau does not dilute its rate. */
static void follow_growth(struct gauge *gauge, struct sample live)
{
	if (!(live.bytes > (gauge->low.bytes + gauge->high.bytes) / 2) ||
	    !(live.time_ns >= gauge->high.time_ns)) {
		gauge->low = gauge->high = live;
		gauge->rises = 1;
	} else if (live.bytes > gauge->high.bytes + known_or(gauge__limit(gauge), 0) / 200) {
		gauge->high = live;
		gauge->rises += gauge->rises < LIVE_GROWTH_SAMPLES;
	}
}

static enum gauge_news take_live(struct gauge *gauge, const struct collection *collection,
				 double live, struct fill fill, bool full)
{
	gauge->live = live;
	gauge->room = can_grow(gauge, fill) ? NAN : fill.capacity + live - fill.used;
	gauge->live_age = 0;
	gauge->full = full;
	follow_growth(gauge, (struct sample){ live, collection->end_ns });
	if (!full)
		return fill.used < fill.capacity / 2 ? GAUGE_ROOMY : GAUGE_NO_NEWS;
	gauge->live_when_full = live;
	/* The size of the old generation was an estimate, which the report does not show. */
	gauge->fullest = fill;
	if (!fill.of_old && collector__has_fixed_generations(gauge->collector))
		gauge->fullest.capacity = gauge->latest_capacity;
	gauge->committed_then = fill.of_old ? fill.capacity : gauge->largest;
	return GAUGE_FULL;
}

/*
 * A collector with fixed generations gives up on young collections once the old one is too full to
 * promote into. That shows even where the log has only the whole heap's size.
 */
static enum gauge_news add_full(struct gauge *gauge, const struct collection *collection)
{
	struct fill fill = gauge->latest;
	bool fixed = collector__has_fixed_generations(gauge->collector);
	bool forced =
		!collection->asked_by && collection->before >= GROWN_SHARE * collection->capacity;
	bool spirals =
		fixed && !fill.of_old && forced && gauge->follows_forced_full &&
		fills(gauge, (struct fill){ fill.used, collection->capacity }, LEAST_OLD_SHARE);

	gauge->follows_forced_full = forced;
	gauge->measured = true;
	gauge->marked = false;
	gauge->cycles = gauge->full_cycles = 0;
	return take_live(gauge, collection, collection->after, fill,
			 spirals || fills(gauge, fill, fixed ? FULL_OLD_SHARE : FULL_HEAP_SHARE));
}

static bool is_young_cycle(const struct collection *collection)
{
	return collection->logged->generation == GENERATION_YOUNG ||
	       starts_with(collection->logged->name, "Minor");
}

/* What is used after a concurrent cycle includes all that was allocated during it. */
static enum gauge_news add_cycle(struct gauge *gauge, const struct collection *collection)
{
	double marked = real(collection->logged->memory.live_bytes), least = NAN;
	struct fill fill = { marked, gauge__limit(gauge) };

	if (!isnan(marked)) {
		gauge->measured = gauge->reports_marked = true;
		return take_live(gauge, collection, marked, fill,
				 fills(gauge, fill, FULL_MARKED_SHARE));
	}
	gauge->floor_bytes = fmin(gauge->floor_bytes, gauge->latest.used);
	if (gauge->reports_marked || is_young_cycle(collection) || isnan(gauge->floor_bytes) ||
	    (gauge->measured && gauge->live_age < FEWEST_FULL_CYCLES))
		return GAUGE_NO_NEWS;
	gauge->afters[gauge->cycles++ % GAUGE_CYCLES] = gauge->floor_bytes;
	gauge->floor_bytes = NAN;
	for (int i = 0; i < MIN(gauge->cycles, GAUGE_CYCLES); i++)
		least = fmin(least, gauge->afters[i]);
	fill.used = least;
	gauge->measured = false;

	bool full = gauge->cycles >= FEWEST_FULL_CYCLES
			    ? fills(gauge, fill, FULL_FLOOR_SHARE)
			    : gauge->cycles >= 2 && fills(gauge, fill, BRIMMING_SHARE);
	bool refuted = !full && gauge->full_cycles && gauge->full_cycles < GAUGE_CYCLES;
	enum gauge_news news = take_live(gauge, collection, least, fill, full);

	gauge->full_cycles = full ? gauge->full_cycles + 1 : 0;
	return refuted ? GAUGE_REFUTED : news;
}

/* By the next remark, all that the last marking found dead has been freed. */
static enum gauge_news add_remark(struct gauge *gauge, const struct collection *collection)
{
	enum gauge_news news = GAUGE_NO_NEWS;

	if (gauge->marked && gauge->floor_collections >= 2) {
		gauge->measured = false;
		news = take_live(gauge, collection, gauge->floor_bytes, gauge->floor,
				 fills(gauge, gauge->floor, FULL_FLOOR_SHARE));
	} else if (gauge->marked) {
		return news;
	}
	gauge->marked = true;
	gauge->floor_bytes = NAN;
	gauge->floor_collections = 0;
	return news;
}

/* Whatever is in use bounds the live set. A figure from the first half of the run is stale. */
static void add_bound(struct gauge *gauge, const struct collection *collection)
{
	gauge->age++;
	gauge->live_age++;
	gauge->follows_forced_full &= collection->sort == SORT_FULL;
	if (!(collection->after >= gauge->live) || gauge->live_age > gauge->age / 2) {
		gauge->live = collection->after;
		gauge->measured = false;
	}
	if (!(collection->after >= gauge->floor_bytes)) {
		gauge->floor_bytes = collection->after;
		gauge->floor = gauge->latest;
	}
	gauge->floor_collections += gauge->floor_collections < 2;
	gauge->full &= !(gauge->latest.used < FULL_MARKED_SHARE * gauge->latest.capacity);
}

static bool has_outgrown(const struct gauge *gauge)
{
	bool same_space = gauge->latest.of_old == gauge->fullest.of_old;
	double committed = gauge->fullest.of_old ? gauge->latest.capacity : gauge->largest;

	return isnan(gauge->limit) && same_space &&
	       committed > OUTGROWN_RATIO * gauge->committed_then;
}

enum gauge_news gauge__add(struct gauge *gauge, const struct collection *collection,
			   const struct rates *rates)
{
	const struct gclog_phase *logged = collection->logged;
	bool by_cycles = collectors[gauge->collector].has_one_pool;
	bool ends_cycle = by_cycles && (logged->ends_cycle || collection->sort == SORT_DEGENERATED);
	bool sized = !isnan(collection->after), alone = collection__stands_alone(collection);

	if (logged->memory.heap_limit > 0)
		gauge->limit = real(logged->memory.heap_limit);
	if (collection->capacity > 0) {
		gauge->latest_capacity = collection->capacity;
		gauge->largest = fmax(gauge->largest, collection->capacity);
	}
	if (sized && (alone || by_cycles))
		gauge->latest = fill_of(gauge, collection, rates);
	if (sized && (alone || ends_cycle))
		add_bound(gauge, collection);
	if (has_outgrown(gauge)) {
		gauge->full = false;
		gauge->committed_then = NAN;
		gauge->fullest = no_fill;
		return GAUGE_OUTGROWN;
	}
	if (collection->sort == SORT_FULL && sized)
		return add_full(gauge, collection);
	if (collection->sort == SORT_REMARK)
		return add_remark(gauge, collection);
	return ends_cycle ? add_cycle(gauge, collection) : GAUGE_NO_NEWS;
}

double gauge__margin_ns(const struct gauge *gauge, const struct rates *rates)
{
	double spare = gauge->latest.capacity - gauge->latest.used;
	double rate = collectors[gauge->collector].has_one_pool
			      ? flow__per_ns(&rates->allocated.recent)
			      : fmax(flow__per_ns(&rates->grown.recent),
				     flow__per_ns(&rates->promoted.recent));

	if (collector__has_fixed_generations(gauge->collector) &&
	    gauge->limit > gauge->latest_capacity)
		spare += (gauge->limit - gauge->latest_capacity) * LEAST_OLD_SHARE;
	return isnan(gauge->limit + spare) || !(rate > 0) ? NAN : MAX(spare, 0) / rate;
}

void gauge__report(const struct gauge *gauge, struct own_evidence *own)
{
	double bytes = gauge->high.bytes - gauge->low.bytes;
	double ns = gauge->high.time_ns - gauge->low.time_ns;
	bool grows = gauge->rises >= LIVE_GROWTH_SAMPLES && ns > 0 &&
		     bytes >= LIVE_GROWTH_SHARE * gauge__limit(gauge);

	double spare = gauge->room * (1 - LIVE_GROWTH_SHARE) - gauge->live;

	own->old_is_inferred = !gauge->fullest.of_old &&
			       collector__has_fixed_generations(gauge->collector) &&
			       gauge->fullest.used < FULL_HEAP_SHARE * gauge->fullest.capacity;
	own->fullest = (struct occupancy){ whole(gauge->fullest.used),
					   whole(known_or(gauge->fullest.capacity, 0)),
					   gauge->fullest.of_old };
	own->is_full = gauge->full;
	own->live_is_measured = gauge->measured;
	own->limit_is_known = !isnan(gauge->limit);
	own->live_growth = grows ? whole(bytes) : UNKNOWN;
	own->live_growth_ns = grows ? whole(ns) : UNKNOWN;
	own->until_full_ns = grows ? whole(spare / bytes * ns) : UNKNOWN;
}
