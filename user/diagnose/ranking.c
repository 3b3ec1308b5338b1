/*
 * Harm counts at a severity if it reaches that severity's share of the time. Otherwise only the
 * stops, stalls and freezes that are that bad by themselves count. So a day of short pauses does
 * not outweigh the one stop that hurt.
 */
#include "diagnose/ranking.h"

#include "model/thresholds.h"

struct measures {
	const struct toll *toll;
	double span_ns;
	double serious_denied_share;
};

/* What a suspect is ranked by. */
struct standing {
	struct ranked ranked;
	enum severity severity; /* of its harm alone; a brief fallback is only minor here */
	bool is_eligible;
	double size;	      /* all its harm that counts */
	double weight, grave; /* of that, and of what counts at the JVM's severity */
};

static double part_of(double threshold, enum severity severity)
{
	return severity == SEVERITY_SERIOUS ? threshold : threshold / MINOR_DIVISOR;
}

static double held_ns(const struct harm *harm)
{
	return (double)harm->stopped_ns + (double)harm->stalled_ns;
}

static double whole_ns(const struct harm *harm)
{
	return held_ns(harm) + (double)harm->denied_ns;
}

static bool is_often_held(const struct measures *by, const struct harm *harm,
			  enum severity severity)
{
	return held_ns(harm) >= by->span_ns * part_of(SERIOUS_HELD_SHARE, severity);
}

static bool is_often_denied(const struct measures *by, const struct harm *harm,
			    enum severity severity)
{
	double share = severity == SEVERITY_SERIOUS ? by->serious_denied_share
						    : part_of(SERIOUS_DENIED_SHARE, severity);

	return (double)harm->denied_ns >= by->span_ns * share;
}

static enum severity severity_of_harm(const struct measures *by, const struct harm *harm)
{
	enum severity severity = severity_of_length(harm->longest_ns);

	for (enum severity each = SEVERITY_MINOR; each <= SEVERITY_SERIOUS; each++)
		if (is_often_held(by, harm, each) || is_often_denied(by, harm, each))
			severity = MAX(severity, each);
	return severity;
}

static enum severity severity_of_starving(const struct measures *by, const struct cost *cost)
{
	if ((double)cost->slowed_ns < by->span_ns * STARVED_SHARE)
		return SEVERITY_HEALTHY;
	return cost->close_calls ? SEVERITY_SERIOUS : SEVERITY_MINOR;
}

static struct harm counted_at(const struct measures *by, const struct cost *cost,
			      enum severity severity)
{
	const struct harm *all = &cost->from[SEVERITY_HEALTHY];
	struct harm harm = cost->from[severity];

	/* With no span, harm cannot be shown to be seldom, nor to be often enough to be serious. */
	if (by->toll->span_ns == UNKNOWN ? severity == SEVERITY_MINOR
					 : is_often_held(by, &by->toll->harm, severity)) {
		harm.stopped_ns = all->stopped_ns;
		harm.stalled_ns = all->stalled_ns;
	}
	if (is_often_denied(by, &by->toll->harm, severity))
		harm.denied_ns = all->denied_ns;
	harm.longest_ns = all->longest_ns;
	return harm;
}

/* A cure can remove all of a loss or a failure, but only some of a collector's routine work. */
static double weight_of(int suspect, const struct cost *cost)
{
	if (suspect == CAUSE_ALLOCATION_RATE && cost->fallbacks)
		return 1;
	if (suspect == CAUSE_SWAP || suspect == CAUSE_MEMORY_RECLAIM)
		return PAGING_WEIGHT;
	bool is_vague = suspect == CAUSE_UNKNOWN || suspect == SUSPECT_OF_SIGN(SIGN_IDLE_WORKERS);

	return is_vague || (suspect < CAUSE_COUNT && causes[suspect].routine) ? ROUTINE_WEIGHT : 1;
}

static enum victim victim_of(int suspect, const struct harm *harm, double starving)
{
	if (suspect == CAUSE_UNKNOWN)
		return VICTIM_NONE;
	if (suspect < CAUSE_COUNT && causes[suspect].family == FAMILY_JVM)
		return VICTIM_APPLICATION;
	return (double)harm->denied_ns > MAX(held_ns(harm), starving) ? VICTIM_APPLICATION
								      : VICTIM_GC;
}

/* Starved concurrent phases are a threat and not yet harm, so they yield to harm that is as bad. */
static struct standing stand(const struct measures *by, int suspect, enum severity severity,
			     enum severity of_harm)
{
	const struct cost *cost = &by->toll->costs[suspect];
	struct harm harm = counted_at(by, cost, SEVERITY_MINOR);
	struct harm grave = counted_at(by, cost, severity);
	enum severity of_starving = severity_of_starving(by, cost);
	double starving = of_starving ? (double)cost->concurrent_ns * STARVING_WEIGHT : 0;
	struct standing standing = {
		.ranked = { suspect, harm, victim_of(suspect, &harm, starving), of_starving },
		.severity = MAX(severity_of_harm(by, &harm), of_starving),
		.size = whole_ns(&harm),
		.weight = whole_ns(&harm) * weight_of(suspect, cost) + starving,
		.grave = whole_ns(&grave) * weight_of(suspect, cost),
	};

	if (severity == SEVERITY_MINOR || (of_starving == severity && of_harm < severity))
		standing.grave += starving;
	if (cost->fallbacks)
		standing.severity = MAX(standing.severity, SEVERITY_MINOR);
	if (cost->out_of_memory) {
		standing.severity = SEVERITY_SERIOUS;
		standing.grave = MAX(standing.grave, SERIOUS_LONGEST_NS);
	}
	standing.is_eligible =
		cost->out_of_memory || (of_starving == severity && of_harm < severity);
	return standing;
}

/* A long stall that shorter ones cover has no time of its own, and only its length tells. */
static int compare_harm(const struct standing *a, const struct standing *b)
{
	if (a->grave != b->grave)
		return COMPARE(a->grave, b->grave);
	return COMPARE(a->weight, b->weight)
		       ?: COMPARE(a->ranked.harm.longest_ns, b->ranked.harm.longest_ns);
}

DEFINE_ORDER(worst_first, struct standing,
	     COMPARE(b->is_eligible, a->is_eligible) ?: compare_harm(b, a)
			     ?: COMPARE(a->ranked.suspect, b->ranked.suspect))

/* Routine work is no news beside the cause that made it slow. */
static bool is_worth_listing(const struct standing *standing, const struct standing *verdict)
{
	int suspect = standing->ranked.suspect;

	if (suspect == CAUSE_GC_WORK || suspect == CAUSE_UNKNOWN)
		return standing->size >= verdict->size && standing->severity >= SEVERITY_MINOR;
	return standing->severity == SEVERITY_SERIOUS ||
	       (standing->severity == SEVERITY_MINOR &&
		standing->weight >= verdict->weight / LISTED_DIVISOR);
}

static void order_suspects(const struct measures *by, struct ranking *ranking,
			   enum severity of_harm)
{
	struct standing standings[SUSPECT_COUNT];
	double largest = 0;

	for (int suspect = 0; suspect < SUSPECT_COUNT; suspect++) {
		standings[suspect] =
			stand(by, suspect, MAX(ranking->severity, SEVERITY_MINOR), of_harm);
		largest = MAX(largest, standings[suspect].size);
	}
	for (struct standing *each = standings; each < standings + SUSPECT_COUNT; each++)
		each->is_eligible |= MAX(each->size, each->weight) >= largest / ELIGIBLE_DIVISOR;
	qsort(standings, SUSPECT_COUNT, sizeof(*standings), worst_first);
	for (const struct standing *each = standings; each < standings + SUSPECT_COUNT; each++)
		if (each == standings || is_worth_listing(each, standings))
			ranking->suspects[ranking->count++] = each->ranked;
}

/* It lies between the two thresholds, by how much of the denied time went to other processes. */
static double serious_denied_share(const struct toll *toll)
{
	double others = (double)toll->costs[CAUSE_OTHER_PROCESS].from[SEVERITY_HEALTHY].denied_ns /
			(double)MAX(toll->harm.denied_ns, 1);

	return SERIOUS_DENIED_SHARE + others * (SERIOUS_NEIGHBOURS_SHARE - SERIOUS_DENIED_SHARE);
}

struct ranking rank(const struct toll *toll, int64_t least_span_ns)
{
	struct measures by = { toll, (double)MAX(toll->span_ns, least_span_ns),
			       serious_denied_share(toll) };
	enum severity of_harm = severity_of_harm(&by, &toll->harm);

	/* With no span, harm that would count in the shortest one may count in the true one. */
	if (toll->span_ns == UNKNOWN && of_harm)
		of_harm = MAX(severity_of_length(toll->harm.longest_ns), SEVERITY_UNKNOWN);
	struct ranking ranking = { of_harm };

	for (const struct cost *cost = toll->costs; cost < toll->costs + SUSPECT_COUNT; cost++) {
		if (cost->out_of_memory || cost->fallbacks)
			ranking.severity = of_harm = SEVERITY_SERIOUS;
		ranking.severity = MAX(ranking.severity, severity_of_starving(&by, cost));
	}
	if (ranking.severity)
		order_suspects(&by, &ranking, of_harm);
	return ranking;
}
