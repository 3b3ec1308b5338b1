#include "model/phase.h"
#include "model/thresholds.h"

/* Phases this close together may be one stop. */
#define SAME_STOP_NS (2 * MSEC)
/* A log's figures are brought within this, so that differences of them fit. */
#define LARGEST_NS (1LL << 60)

static inline void add_harm(struct harm *sum, const struct harm *more)
{
	sum->stopped_ns = known_sum(sum->stopped_ns, more->stopped_ns);
	sum->stalled_ns = known_sum(sum->stalled_ns, more->stalled_ns);
	sum->denied_ns = known_sum(sum->denied_ns, more->denied_ns);
	sum->longest_ns = MAX(sum->longest_ns, more->longest_ns);
}

static void add_cost(struct cost *sum, const struct cost *more)
{
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		add_harm(&sum->from[severity], &more->from[severity]);
	sum->aftermath_ns = known_sum(sum->aftermath_ns, more->aftermath_ns);
	sum->concurrent_ns = known_sum(sum->concurrent_ns, more->concurrent_ns);
	sum->slowed_ns = known_sum(sum->slowed_ns, more->slowed_ns);
	sum->fallbacks += more->fallbacks;
	sum->close_calls += more->close_calls;
	sum->out_of_memory += more->out_of_memory;
}

void toll__add(struct toll *sum, const struct toll *more)
{
	sum->span_ns = known_sum(sum->span_ns, more->span_ns);
	sum->unseen_ns += more->unseen_ns;
	sum->paging_ns += more->paging_ns;
	add_harm(&sum->harm, &more->harm);
	sum->concurrent_ns = known_sum(sum->concurrent_ns, more->concurrent_ns);
	for (int suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		add_cost(&sum->costs[suspect], &more->costs[suspect]);
}

struct packed_toll toll__pack(const struct toll *toll)
{
	static const struct cost none;
	struct packed_toll packed = { .harm = toll->harm };

	for (int suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		if (memcmp(&toll->costs[suspect], &none, sizeof(none)) != 0)
			arrput(packed.costs,
			       ((struct suspect_cost){ suspect, toll->costs[suspect] }));
	return packed;
}

struct toll toll__unpack(const struct packed_toll *packed)
{
	struct toll toll = { .harm = packed->harm };

	arr_each (each, packed->costs)
		toll.costs[each->suspect] = each->cost;
	return toll;
}

void cost__add_harm(struct cost *cost, enum severity severity, const struct harm *harm)
{
	for (enum severity each = 0; each <= severity; each++)
		add_harm(&cost->from[each], harm);
}

void toll__charge(struct toll *toll, int suspect, enum severity severity, struct harm harm)
{
	add_harm(&toll->harm, &harm);
	cost__add_harm(&toll->costs[suspect], severity, &harm);
}

void toll__move(struct toll *toll, int from, int to)
{
	struct cost cost = toll->costs[from];

	toll->costs[from] = (struct cost){ 0 };
	add_cost(&toll->costs[to], &cost);
}

enum severity severity_of_length(int64_t ns)
{
	if (ns >= SERIOUS_LONGEST_NS)
		return SEVERITY_SERIOUS;
	return ns >= SERIOUS_LONGEST_NS / MINOR_DIVISOR ? SEVERITY_MINOR : SEVERITY_HEALTHY;
}

static struct interval time_of(const struct report_phase *phase, int64_t start_ns)
{
	start_ns = MIN(MAX(start_ns, -LARGEST_NS), LARGEST_NS);
	return (struct interval){ start_ns, start_ns + MIN(phase->wall_ns, LARGEST_NS) };
}

bool stop__extend(struct stop *stop, const struct report_phase *phase, int64_t start_ns)
{
	struct interval time = time_of(phase, start_ns);
	bool reaching = phase->traits & TRAIT_TIME_TO_SAFEPOINT;
	bool work = phase->kind == PHASE_PAUSE || (!reaching && phase->gc_id == UNKNOWN);
	bool extends = stop->wall_ns && stop->gc_id == phase->gc_id && !(work && stop->has_work) &&
		       !(reaching && (stop->has_reaching || time.start_ns > stop->time.start_ns)) &&
		       time.start_ns - stop->time.end_ns < SAME_STOP_NS &&
		       stop->time.start_ns - time.end_ns < SAME_STOP_NS;

	if (!extends)
		*stop = (struct stop){ time, phase->gc_id };
	stop->time.start_ns = MIN(stop->time.start_ns, time.start_ns);
	stop->time.end_ns = MAX(stop->time.end_ns, time.end_ns);
	stop->wall_ns = known_sum(stop->wall_ns, phase->wall_ns);
	stop->has_reaching |= reaching;
	stop->has_work |= work;
	return extends;
}

/* A fallback is serious however short. */
static void add_failure(struct scales *scales, enum severity by_length)
{
	const struct charge *largest = scales->charges;

	arr_each (charge, scales->charges) {
		struct harm *from = scales->failures[charge->suspect].from;

		for (enum severity each = by_length + 1; each < SEVERITY_COUNT; each++)
			from[each].stopped_ns = known_sum(from[each].stopped_ns, charge->ns);
		largest = charge->ns > largest->ns ? charge : largest;
	}
	scales->failures[largest->suspect].fallbacks++;
}

/* A stop is as bad as its whole length, whichever piece a suspect had. */
static void end_stop(struct scales *scales, int64_t wall_ns)
{
	enum severity severity = severity_of_length(wall_ns);

	arr_each (charge, scales->charges)
		toll__charge(&scales->toll, charge->suspect, severity,
			     (struct harm){ .stopped_ns = charge->ns,
					    .longest_ns = charge->ns >= wall_ns / 10 * 9
								  ? wall_ns
								  : charge->ns });
	scales->toll.harm.longest_ns = MAX(scales->toll.harm.longest_ns, wall_ns);
	if (scales->fell_back)
		add_failure(scales, severity);
	arr_truncate(scales->charges, 0);
	scales->fell_back = false;
}

static void add_stop(struct scales *scales, const struct report_phase *phase, int64_t start_ns,
		     const struct charge *charges, size_t count)
{
	int64_t earlier_ns = scales->stop.wall_ns;

	if (!stop__extend(&scales->stop, phase, start_ns))
		end_stop(scales, earlier_ns);
	for (size_t i = 0; i < count; i++)
		arrput(scales->charges, charges[i]);
	scales->fell_back |= report_phase__is_fallback(phase);
	if (start_ns == UNKNOWN)
		return;
	struct interval time = time_of(phase, start_ns);
	int64_t fresh_ns = intervals__add(&scales->stops, time);

	scales->stops_ns += fresh_ns;
	/* A stall that was counted may turn out to hold this stop. */
	scales->held_ns += scales->held.list ? intervals__add(&scales->held, time) : fresh_ns;
}

/* Many threads stall at once, so a stall is charged only with the time that is new. */
static void add_stall(struct scales *scales, const struct report_phase *phase, int64_t start_ns,
		      const struct charge *charges, size_t count)
{
	if (!scales->held.list)
		scales->held.list = arr_copy(scales->stops.list);

	int64_t fresh_ns = start_ns == UNKNOWN
				   ? MIN(phase->wall_ns, LARGEST_NS)
				   : intervals__add(&scales->held, time_of(phase, start_ns));
	bool is_one_wait = report_phase__holds_application(phase);
	enum severity severity = severity_of_length(is_one_wait ? phase->wall_ns : 0);
	double share = (double)fresh_ns / (double)MAX(phase->wall_ns, 1);

	scales->held_ns = known_sum(scales->held_ns, fresh_ns);
	for (size_t i = 0; i < count; i++)
		cost__add_harm(
			&scales->toll.costs[charges[i].suspect], severity,
			&(struct harm){ .stalled_ns = (int64_t)((double)charges[i].ns * share),
					.longest_ns = is_one_wait ? charges[i].ns : 0 });
	if (is_one_wait)
		scales->toll.harm.longest_ns = MAX(scales->toll.harm.longest_ns, phase->wall_ns);
}

void scales__add(struct scales *scales, const struct report_phase *phase, int64_t start_ns,
		 const struct charge *charges, size_t count)
{
	if (phase->kind == PHASE_STALL)
		add_stall(scales, phase, start_ns, charges, count);
	else
		add_stop(scales, phase, start_ns, charges, count);
}

struct toll scales__take(struct scales *scales, enum collector collector)
{
	end_stop(scales, scales->stop.wall_ns);

	struct toll toll = scales->toll;

	toll.harm.stalled_ns = MAX(scales->held_ns - scales->stops_ns, 0);
	for (int suspect = 0; collectors[collector].avoids_full_gc && suspect < SUSPECT_COUNT;
	     suspect++)
		add_cost(&toll.costs[suspect], &scales->failures[suspect]);
	memset(scales->failures, 0, sizeof(scales->failures));
	scales->toll = (struct toll){ 0 };
	scales->stop = (struct stop){ 0 };
	scales->held_ns = scales->stops_ns = 0;
	return toll;
}

void scales__release(struct scales *scales)
{
	intervals__release(&scales->stops);
	intervals__release(&scales->held);
	arrfree(scales->charges);
}
