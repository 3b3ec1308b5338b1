/* Links starved concurrent phases to the stalls and failed collections that followed them. */
#include "analysis/harm.h"
#include "analysis/trace.h"

/* Damage counts if it starts during a starved phase, or this soon after. */
#define AFTERMATH_NS SECOND

struct damage {
	int64_t count, ns;
	const struct report_phase *worst, *starved;
};

static bool is_starved(const struct verdict *verdict, const struct report_phase *phase)
{
	arr_each (finding, verdict->findings)
		if (phase->kind == PHASE_CONCURRENT && phase->cause == finding->cause &&
		    phase->cause != CAUSE_UNKNOWN &&
		    phase->account->parts[phase->cause] >= 5 * MSEC)
			return true;
	return false;
}

static void describe(struct traced_jvm *jvm, enum harm harm, const struct damage *damage)
{
	const struct report_phase *starved = damage->starved;
	char *cycle = starved->gc_id == UNKNOWN ? xstrdup("")
						: xasprintf("GC(%lld) ", (long long)starved->gc_id);

	SAY(jvm, jvm->report->verdict.damage,
	    "%lld %s%s, %s in all. The longest, %s, followed %s%s, which lost %s of %s.",
	    (long long)damage->count, harm__name(harm), plural(damage->count),
	    duration(damage->ns).text, duration(damage->worst->wall_ns).text, cycle, starved->name,
	    duration(starved->account->parts[starved->cause]).text,
	    duration(starved->wall_ns).text);
	free(cycle);
}

void damage__link(struct traced_jvm *jvm)
{
	const struct report_jvm *report = jvm->report;
	struct damage damages[HARM_COUNT] = { 0 };
	const struct report_phase *starved = NULL;

	arr_each (phase, report->phases) {
		enum harm harm = harm__of(phase->kind, phase->traits);
		struct damage *damage = &damages[harm];

		if (starved &&
		    phase->start_ns > starved->start_ns + starved->wall_ns + AFTERMATH_NS)
			starved = NULL;
		if (is_starved(&report->verdict, phase) &&
		    (!starved || starved->gc_id != phase->gc_id ||
		     phase->wall_ns > starved->wall_ns))
			starved = phase;
		if (!starved || harm == HARM_NONE || harm == HARM_EXPLICIT_FULL)
			continue;
		damage->count++;
		damage->ns += phase->wall_ns;
		if (!damage->worst || phase->wall_ns > damage->worst->wall_ns) {
			damage->worst = phase;
			damage->starved = starved;
		}
	}
	for (enum harm harm = 0; harm < HARM_COUNT; harm++)
		if (damages[harm].worst)
			describe(jvm, harm, &damages[harm]);
}
