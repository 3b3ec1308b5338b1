/*
 * The stalls and failed collections of a collector that fell behind. A log lists them all. A trace
 * lists those that followed a starved concurrent phase.
 */
#include "diagnose/diagnosis.h"

/* Damage counts if it starts during a starved phase, or this soon after. */
#define AFTERMATH_NS SECOND
#define STARVED_NS (5 * MSEC)

/* What a concurrent phase lost to a finding's cause, or 0. */
static int64_t starved_ns(const struct report_jvm *jvm, const struct report_phase *phase)
{
	enum cause cause = report_phase__cause(jvm, phase);

	arr_each (finding, jvm->verdict.findings)
		if (finding->cause == cause && cause != CAUSE_NONE && cause != CAUSE_UNKNOWN)
			return phase->account->parts[cause];
	return 0;
}

void damage__add(struct damage_search *search, const struct report_jvm *jvm,
		 const struct report_phase *phase)
{
	struct starved_phase *latest = &search->latest;
	enum damage damage = damage__of(phase->kind, phase->traits);

	if (!jvm->trace)
		return;
	int64_t lost_ns = phase->kind == PHASE_CONCURRENT ? starved_ns(jvm, phase) : 0;

	if (phase->start_ns > latest->end_ns + AFTERMATH_NS)
		latest->name = NULL;
	if (lost_ns >= STARVED_NS &&
	    (!latest->name || latest->gc_id != phase->gc_id || phase->wall_ns > latest->wall_ns))
		*latest = (struct starved_phase){ phase->name, phase->gc_id,
						  phase->start_ns + phase->wall_ns, phase->wall_ns,
						  lost_ns };
	if (!latest->name || damage == DAMAGE_NONE || damage == DAMAGE_EXPLICIT_FULL)
		return;
	if (!search->totals[damage].count || phase->wall_ns > search->totals[damage].longest_ns)
		search->before_longest[damage] = *latest;
	total__add(&search->totals[damage], phase->wall_ns);
}

static void describe_starved(char **text, const struct total *total,
			     const struct starved_phase *starved)
{
	text__append(text, ", %s in all. The longest, %s, followed ", duration(total->ns).text,
		     duration(total->longest_ns).text);
	if (starved->gc_id != UNKNOWN)
		text__append(text, "GC(%" PRId64 ") ", starved->gc_id);
	text__append(text, "%s, which lost %s of %s", starved->name,
		     duration(starved->lost_ns).text, duration(starved->wall_ns).text);
}

void damage__describe(const struct damage_search *search, struct report_jvm *jvm,
		      struct strings *strings)
{
	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++) {
		const struct total *total =
			jvm->trace ? &search->totals[damage] : &jvm->signs->damage[damage];
		bool ordinary = damage == DAMAGE_FULL && !collectors[jvm->collector].avoids_full_gc;
		char *text = NULL;

		if (!total->count || (ordinary && !jvm->trace))
			continue;
		if (jvm->trace)
			describe_starved(&text, total, &search->before_longest[damage]);
		else if (total->count == 1)
			text__append(&text, ": %s", duration(total->ns).text);
		else
			text__append(&text, ": %s in all, the longest %s", duration(total->ns).text,
				     duration(total->longest_ns).text);
		SAY(strings, jvm->verdict.damage, "%s%s.",
		    counted(total->count, damage_names[damage]).text, text);
		free(text);
	}
}

int64_t damage__logged_ns(const struct report_jvm *jvm)
{
	int64_t ns = 0;

	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++)
		if (collectors[jvm->collector].avoids_full_gc && damage != DAMAGE_EXPLICIT_FULL)
			ns = known_sum(ns, jvm->signs->damage[damage].ns);
	return ns;
}
