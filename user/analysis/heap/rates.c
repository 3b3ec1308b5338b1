#include "analysis/heap/rates.h"

#define RECENT_NS (10.0 * SECOND)
#define SHORTEST_FLOW_NS (100.0 * MSEC)
#define CADENCE_WEIGHT 0.25

void rates__forget_times(struct rates *rates)
{
	rates->last_end_ns = rates->young_end_ns = NAN;
	rates->all.last_end_ns = rates->fulls.last_end_ns = NAN;
	for (size_t i = 0; i < COUNT_OF(rates->cycles); i++)
		rates->cycles[i].start_ns = NAN;
}

void rates__init(struct rates *rates)
{
	*rates = (struct rates){ .all = { NAN, NAN, NAN, NAN }, .fulls = { NAN, NAN, NAN, NAN } };
	rates->last_after = rates->young_after = rates->allocated_before = rates->eden = NAN;
	rates__forget_times(rates);
}

static void flow__add(struct flow *flow, double kept, struct flow more)
{
	*flow = (struct flow){ flow->amount * kept + more.amount, flow->ns * kept + more.ns,
			       flow->blind_ns * kept + more.blind_ns };
}

static inline void rate__add_flow(struct rate *rate, struct flow more, bool counted)
{
	double ns = more.ns + more.blind_ns;

	if (isnan(more.amount) || !(ns > 0))
		return;
	flow__add(&rate->recent, RECENT_NS / (RECENT_NS + ns), more);
	if (counted)
		flow__add(&rate->counted, 1, more);
}

static inline void rate__add(struct rate *rate, double amount, double ns, bool counted)
{
	rate__add_flow(rate, (struct flow){ amount, ns }, counted);
}

double flow__per_ns(const struct flow *flow)
{
	if (flow->ns < SHORTEST_FLOW_NS || flow->ns < flow->blind_ns / 2)
		return NAN;
	return MAX(flow->amount, 0) / flow->ns;
}

static void blend(double *mean, double value)
{
	if (value >= 0)
		*mean = known_or(*mean + CADENCE_WEIGHT * (value - *mean), value);
}

static void cadence__add(struct cadence *cadence, const struct collection *collection, bool typical)
{
	double gap_ns = collection->start_ns - cadence->last_end_ns;

	/* Stamps are rounded, so pauses that follow at once may seem to overlap. */
	blend(&cadence->gap_ns, gap_ns < 0 && gap_ns > -10 * MSEC ? 0 : gap_ns);
	cadence->usual_ns = cadence->wall_ns;
	if (typical)
		blend(&cadence->wall_ns, collection->wall_ns);
	cadence->last_end_ns = collection->end_ns;
}

/* ZGC gives the sizes of a whole cycle with its last phase. */
static double start_of_cycle(struct rates *rates, const struct collection *collection)
{
	const struct gclog_phase *logged = collection->logged;

	for (size_t i = 0; i < COUNT_OF(rates->cycles); i++)
		if (rates->cycles[i].gc_id == logged->gc_id && !isnan(rates->cycles[i].start_ns)) {
			rates->cycles[logged->generation] = rates->cycles[i];
			return rates->cycles[i].start_ns;
		}
	rates->cycles[logged->generation].gc_id = logged->gc_id;
	rates->cycles[logged->generation].start_ns = collection->start_ns;
	return collection->start_ns;
}

/* While a concurrent phase frees memory, the change in use does not tell what was allocated. */
static void add_allocation(struct rates *rates, const struct collection *collection,
			   double start_ns, bool counted)
{
	const struct gclog_phase *logged = collection->logged;
	double bytes = collection->before - rates->last_after, ns = start_ns - rates->last_end_ns;
	double during = real(logged->memory.allocated_bytes);

	if (logged->kind == PHASE_PAUSE && isnan(during))
		during = 0;
	rates->allocated_before = bytes;
	if (bytes >= 0 && ns > -MSEC)
		rate__add(&rates->allocated, bytes + known_or(during, 0),
			  isnan(during) ? ns : collection->end_ns - rates->last_end_ns, counted);
	else if (logged->kind != PHASE_PAUSE && !(ns < 0))
		rate__add(&rates->allocated, during, collection->end_ns - start_ns, counted);
	if (isnan(during))
		rate__add_flow(&rates->allocated,
			       (struct flow){ .blind_ns = collection->end_ns -
							  fmax(start_ns, rates->last_end_ns) },
			       counted);
	rates->last_after = collection->after;
	rates->last_end_ns = collection->end_ns;
}

/* With no sizes of the generations, survivors count as promoted. Their swings cancel out. */
static void add_young(struct rates *rates, const struct collection *collection, bool counted)
{
	const struct gclog_memory *memory = &collection->logged->memory;
	double ns = collection->end_ns - rates->young_end_ns;
	double grown = collection->after - rates->young_after;
	double promoted = real(memory->old.after) - real(memory->old.before);

	if (collection->logged->traits & TRAIT_EVACUATION_FAILURE)
		return;
	rate__add(&rates->grown, grown, ns, counted);
	if (!isnan(promoted) || collection->asked_by != CAUSE_HUMONGOUS)
		rate__add(&rates->promoted, known_or(promoted, grown), ns, counted);
	/* Any other trigger comes before eden is full. */
	if (!collection->asked_by && !collection->by_locker) {
		double eden = known_or(real(memory->young.before) - real(memory->young.after),
				       collection->before - collection->after);

		blend(&rates->eden, fmax(eden, known_or(eden + promoted, rates->allocated_before)));
	}
}

void rates__add(struct rates *rates, const struct collection *collection, enum collector collector,
		bool counted)
{
	double start_ns = collector == COLLECTOR_ZGC ? start_of_cycle(rates, collection)
						     : collection->start_ns;
	bool alone = collection__stands_alone(collection);

	if (!isnan(collection->after))
		add_allocation(rates, collection, start_ns, counted);
	if (collection->sort == SORT_YOUNG)
		add_young(rates, collection, counted);
	if (collection->sort == SORT_FULL)
		cadence__add(&rates->fulls, collection, true);
	if (alone || (collection->logged->ends_cycle && collectors[collector].has_one_pool)) {
		rate__add(&rates->started, 1, collection->end_ns - rates->all.last_end_ns, counted);
		cadence__add(&rates->all, collection, collection->sort <= SORT_MIXED);
	}
	if (alone) {
		rates->young_end_ns = collection->end_ns;
		rates->young_after = collection->after;
	} else if (collection->after < collection->before || collection->logged->ends_cycle) {
		rates->young_after = NAN;
	}
}
