/*
 * The stalls and failed collections of a collector that fell behind. A log lists them all. A trace
 * lists those that followed a starved concurrent phase.
 */
#include "diagnose/diagnosis.h"

/* Damage counts if it starts during a starved phase, or this soon after. */
#define AFTERMATH_NS SECOND
#define STARVED_NS (5 * MSEC)

/* A concurrent phase that lost much to the cause of a finding. */
struct starved_phase {
	const char *name; /* NULL for none */
	int64_t gc_id, start_ns, wall_ns, lost_ns;
};

/* What a concurrent phase lost to a finding's cause, or 0. */
static int64_t starved_ns(const struct report_jvm *jvm, const struct report_phase *phase)
{
	enum cause cause = report_phase__cause(jvm, phase);

	arr_each (finding, jvm->verdict.findings)
		if (finding->cause == cause && cause != CAUSE_NONE && cause != CAUSE_UNKNOWN)
			return phase->account->parts[cause];
	return 0;
}

void find_traced_damage(struct report_jvm *jvm, struct strings *strings)
{
	struct starved_phase latest = { 0 }, before_longest[DAMAGE_COUNT] = { 0 };
	struct total totals[DAMAGE_COUNT] = { 0 };

	phases_each (phase, jvm) {
		enum damage damage = damage__of(phase->kind, phase->traits);
		int64_t lost_ns = phase->kind == PHASE_CONCURRENT ? starved_ns(jvm, phase) : 0;

		if (phase->start_ns > latest.start_ns + latest.wall_ns + AFTERMATH_NS)
			latest.name = NULL;
		if (lost_ns >= STARVED_NS && (!latest.name || latest.gc_id != phase->gc_id ||
					      phase->wall_ns > latest.wall_ns))
			latest = (struct starved_phase){ phase->name, phase->gc_id, phase->start_ns,
							 phase->wall_ns, lost_ns };
		if (!latest.name || damage == DAMAGE_NONE || damage == DAMAGE_EXPLICIT_FULL)
			continue;
		if (!totals[damage].count || phase->wall_ns > totals[damage].longest_ns)
			before_longest[damage] = latest;
		total__add(&totals[damage], phase->wall_ns);
	}
	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++) {
		const struct starved_phase *starved = &before_longest[damage];
		const struct total *total = &totals[damage];
		char gc[32] = "";

		if (!total->count)
			continue;
		if (starved->gc_id != UNKNOWN)
			snprintf(gc, sizeof(gc), "GC(%" PRId64 ") ", starved->gc_id);
		SAY(strings, jvm->verdict.damage,
		    "%s, %s in all. The longest, %s, followed %s%s, which lost %s of %s.",
		    counted(total->count, damage_names[damage]).text, duration(total->ns).text,
		    duration(total->longest_ns).text, gc, starved->name,
		    duration(starved->lost_ns).text, duration(starved->wall_ns).text);
	}
}

void find_logged_damage(struct report_jvm *jvm, struct strings *strings)
{
	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++) {
		const struct total *total = &jvm->signs->damage[damage];
		struct figure count = counted(total->count, damage_names[damage]);

		/* For some collectors a full collection is ordinary. */
		if (damage == DAMAGE_FULL && !collectors[jvm->collector].avoids_full_gc)
			continue;
		if (total->count == 1)
			SAY(strings, jvm->verdict.damage, "%s: %s.", count.text,
			    duration(total->ns).text);
		else if (total->count)
			SAY(strings, jvm->verdict.damage, "%s: %s in all, the longest %s.",
			    count.text, duration(total->ns).text, duration(total->longest_ns).text);
	}
}
