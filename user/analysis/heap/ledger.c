#include "analysis/heap/ledger.h"

#include "analysis/heap/evidence.h"
#include "analysis/heap/reason.h"
#include "model/thresholds.h"

/*
 * A stall is logged before the cycle that finds the heap full, and an evacuation failure before
 * the full collection. So the time of each reason stays open to correction for a while.
 */
struct hindsight {
	double total_ns, open_ns;
	double corrected_ns[CAUSE_COUNT];
};

struct heap_ledger {
	struct phase_names *names;
	bool fading;
	struct ledger_clock clock;
	struct rates rates;
	struct gauge gauge;
	struct precedents precedents;
	struct gathered gathered;
	struct hindsight hindsight[CAUSE_COUNT];
	double aged_ns;
	bool was_full; /* in the time that counts */
	bool ran_out;  /* since the last cycle ended */
};

void heap_ledger__forget_heap(struct heap_ledger *ledger)
{
	rates__init(&ledger->rates);
	gauge__init(&ledger->gauge);
	precedents__init(&ledger->precedents);
	ledger->aged_ns = NAN;
}

struct heap_ledger *heap_ledger__new(struct phase_names *names, bool fading)
{
	struct heap_ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->names = names;
	ledger->fading = fading;
	heap_ledger__forget_heap(ledger);
	gathered__init(&ledger->gathered);
	return ledger;
}

void heap_ledger__free(struct heap_ledger *ledger)
{
	free(ledger);
}

void heap_ledger__know(struct heap_ledger *ledger, enum collector collector,
		       const struct flag *flags)
{
	struct gauge *gauge = &ledger->gauge;

	gauge->collector = collector ?: gauge->collector;
	if (isnan(gauge->limit) && flags__value(flags, "MaxHeapSize") > 0)
		gauge->limit = real(flags__value(flags, "MaxHeapSize"));
}

static void correct(struct heap_ledger *ledger, enum cause reason, enum cause cause)
{
	struct hindsight *hindsight = &ledger->hindsight[reason];

	if (cause != reason)
		hindsight->corrected_ns[cause] += hindsight->open_ns;
	hindsight->open_ns = 0;
}

static void take_news(struct heap_ledger *ledger, enum gauge_news news)
{
	static const enum cause symptoms[] = { CAUSE_ALLOCATION_RATE, CAUSE_HUMONGOUS,
					       CAUSE_GC_WORK };

	if (news == GAUGE_REFUTED && ledger->gathered.out_of_memory.count)
		return;
	if (news == GAUGE_OUTGROWN || news == GAUGE_REFUTED) {
		/* What was put down to that heap being full goes back. */
		ledger->was_full = false;
		correct(ledger, CAUSE_HEAP_FULL,
			news == GAUGE_OUTGROWN ? CAUSE_GC_WORK : CAUSE_ALLOCATION_RATE);
		for (size_t i = 0; i < COUNT_OF(symptoms); i++)
			ledger->hindsight[symptoms[i]].corrected_ns[CAUSE_HEAP_FULL] = 0;
	} else if (news != GAUGE_NO_NEWS) {
		for (size_t i = 0; i < COUNT_OF(symptoms); i++)
			correct(ledger, symptoms[i],
				news == GAUGE_FULL ? CAUSE_HEAP_FULL : symptoms[i]);
	}
}

/* Old time closes to correction, and in a capture that goes on it is forgotten too. */
static void age(struct heap_ledger *ledger, double now_ns)
{
	double elapsed_ns = now_ns - ledger->aged_ns;

	if (isnan(now_ns) || fabs(elapsed_ns) < HINDSIGHT_NS / 8.0)
		return;
	double kept = elapsed_ns > 0 ? exp(-elapsed_ns / HINDSIGHT_NS) : 1;

	ledger->aged_ns = now_ns;
	for (enum cause reason = FIRST_OWN_CAUSE; reason < CAUSE_COUNT; reason++) {
		struct hindsight *hindsight = &ledger->hindsight[reason];

		if (reason != CAUSE_HEAP_FULL || ledger->fading)
			hindsight->open_ns *= kept;
		if (!ledger->fading)
			continue;
		hindsight->total_ns *= kept;
		for (enum cause cause = FIRST_OWN_CAUSE; cause < CAUSE_COUNT; cause++)
			hindsight->corrected_ns[cause] *= kept;
	}
}

static int64_t reference_ns(const struct gclog_phase *logged, enum cause reason)
{
	int64_t ns = MIN(logged->references.wall_ns, logged->wall_ns);
	bool dominates =
		ns >= LEAST_REFERENCE_NS && real(ns) >= REFERENCE_SHARE * real(logged->wall_ns);

	return dominates && logged->kind == PHASE_PAUSE && reason != CAUSE_HEAP_FULL ? ns : 0;
}

static void count(struct heap_ledger *ledger, const struct collection *collection,
		  struct report_phase *phase)
{
	const struct gclog_phase *logged = collection->logged;
	struct hindsight *hindsight = &ledger->hindsight[phase->reason];
	int64_t *at_outrun = &ledger->gathered.own.allocated_per_s_at_outrun;

	ledger->was_full |= phase->reason == CAUSE_HEAP_FULL;
	phase->reference_ns = reference_ns(logged, phase->reason);
	if (logged->ends_cycle && (ledger->ran_out || !(logged->traits & TRAIT_ABORTED)))
		phase->margin_ns =
			ledger->ran_out ? 0
					: whole(gauge__margin_ns(&ledger->gauge, &ledger->rates));
	gathered__count(&ledger->gathered, collection, phase, ledger->gauge.collector,
			ledger->names);
	if (phase->reason == CAUSE_ALLOCATION_RATE &&
	    reason__is_failure(collection, ledger->gauge.collector))
		*at_outrun = MAX(*at_outrun,
				 whole(flow__per_ns(&ledger->rates.allocated.recent) * SECOND));
	if (logged->kind == PHASE_CONCURRENT || isnan(collection->wall_ns))
		return;
	hindsight->total_ns += collection->wall_ns;
	hindsight->open_ns += collection->wall_ns;
}

/* Pacing, and waiting for an object to be moved, come while there is still room. */
static bool ran_out(const struct collection *collection, enum collector collector)
{
	return reason__is_failure(collection, collector) &&
	       (collection->sort != SORT_STALL ||
		strcmp(collection->logged->name, "Allocation Stall") == 0);
}

void heap_ledger__add(struct heap_ledger *ledger, const struct gclog_phase *logged,
		      struct report_phase *phase)
{
	struct gauge *gauge = &ledger->gauge;

	if (logged->kind == PHASE_SAFEPOINT)
		return;
	gauge->collector = logged->collector ?: gauge->collector;

	struct collection collection;

	collection__init(&collection, logged, &ledger->clock);
	if (ledger->clock.changed)
		rates__forget_times(&ledger->rates);
	age(ledger, collection.end_ns);
	reason__infer_trigger(&ledger->precedents, &collection);
	if (collection.sort != SORT_STALL) {
		rates__add(&ledger->rates, &collection, gauge->collector, phase);
		take_news(ledger, gauge__add(gauge, &collection, &ledger->rates));
	}
	enum cause reason = reason__of(&ledger->precedents, &collection, gauge, &ledger->rates);

	if (reason == CAUSE_HUMONGOUS && collection.sort == SORT_FULL)
		correct(ledger, CAUSE_ALLOCATION_RATE, CAUSE_HUMONGOUS);
	gathered__learn(&ledger->gathered, &collection, gauge->collector);
	ledger->ran_out |= ran_out(&collection, gauge->collector);
	if (phase) {
		phase->reason = reason;
		count(ledger, &collection, phase);
	}
	ledger->ran_out &= !logged->ends_cycle && collection.sort != SORT_FULL;
}

void heap_ledger__warn(struct heap_ledger *ledger, const struct gclog_warning *warning,
		       bool counted)
{
	if (!counted)
		return;
	gathered__warn(&ledger->gathered, warning, ledger->names);
	if (warning->kind == WARNING_OUT_OF_MEMORY)
		take_news(ledger, GAUGE_FULL);
	if (warning->kind == WARNING_GC_LOCKER_GAVE_UP)
		ledger->precedents.locker_gave_up = true;
}

/* In a capture that goes on, a rate says nothing once the collections have stopped. */
static double rate_of(const struct heap_ledger *ledger, const struct rate *rate, int64_t idle_ns)
{
	if (!ledger->fading)
		return flow__per_ns(&rate->counted);
	double usual_ns = 1 / flow__per_ns(&ledger->rates.started.recent);

	return real(idle_ns) > fmax(HINDSIGHT_NS, OUTLIER_RATIO * usual_ns)
		       ? NAN
		       : flow__per_ns(&rate->recent);
}

void heap_ledger__report(const struct heap_ledger *ledger, int64_t idle_ns, struct report_jvm *jvm)
{
	const struct rates *rates = &ledger->rates;
	struct own_evidence *own = &jvm->own;
	/* An OutOfMemoryError often frees the data that caused it. */
	bool shows_trouble = ledger->was_full && !ledger->fading && !ledger->gauge.full;
	double allocated = rate_of(ledger, &rates->allocated, idle_ns);
	double promoted = rate_of(ledger, &rates->promoted, idle_ns);

	jvm->heap_figures = (struct heap_figures){
		whole(shows_trouble ? ledger->gauge.live_when_full : ledger->gauge.live),
		whole(gauge__limit(&ledger->gauge)),
		whole(allocated * SECOND),
		whole((promoted > allocated ? allocated : promoted) * SECOND),
	};
	jvm->out_of_memory = ledger->gathered.out_of_memory;
	*own = ledger->gathered.own;
	own->eden = whole(rates->eden);
	own->between_collections_ns = rates->started.counted.amount >= NOTABLE_COUNT
					      ? whole(1 / rate_of(ledger, &rates->started, idle_ns))
					      : UNKNOWN;
	gauge__report(&ledger->gauge, own);
	for (enum cause reason = FIRST_OWN_CAUSE; reason < CAUSE_COUNT; reason++) {
		const struct hindsight *hindsight = &ledger->hindsight[reason];

		for (enum cause cause = FIRST_OWN_CAUSE; cause < CAUSE_COUNT; cause++)
			if (hindsight->corrected_ns[cause] > hindsight->total_ns / 2)
				own->hindsight[reason] = cause;
	}
}
