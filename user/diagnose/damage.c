/* The stalls and failed collections of a collector that fell behind, and what each followed. */
#include "diagnose/diagnosis.h"
#include "model/thresholds.h"

/* A concurrent phase that lost less than this is not named as starved. */
#define STARVED_NS (5 * MSEC)

/* The concurrent phase that some damage waited for, or followed. */
struct origin {
	struct awaited phase;
	int64_t start_ns, wall_ns, lost_ns;
};

static void say_damage(struct report_jvm *jvm, struct strings *strings, enum damage damage,
		       const struct total *total, const struct origin *origin)
{
	struct figure count = counted(total->count, damage_names[damage]);
	AUTO_FREE char *text = NULL;

	/* For some collectors a full collection is ordinary. */
	if (!total->count || (damage == DAMAGE_FULL && !collectors[jvm->collector].avoids_full_gc))
		return;
	text__append(&text, "%s: %s", count.text, duration(total->ns).text);
	if (total->count > 1)
		text__append(&text, " in all, the longest %s", duration(total->longest_ns).text);
	if (origin->phase.name)
		text__append(&text, ". %s %s ", total->count > 1 ? "That one" : "It",
			     damage == DAMAGE_STALL ? "waited for" : "followed");
	if (origin->phase.name && origin->phase.gc_id != UNKNOWN)
		text__append(&text, "GC(%" PRId64 ") ", origin->phase.gc_id);
	text__append(&text, "%s", origin->phase.name ?: "");
	if (origin->lost_ns >= STARVED_NS)
		text__append(&text, ", which lost %s of %s", duration(origin->lost_ns).text,
			     duration(origin->wall_ns).text);
	SAY(strings, jvm->verdict.damage, "%s.", text);
}

static struct origin origin_of(const struct report_jvm *jvm, const struct report_phase *phase)
{
	enum cause cause = report_phase__cause(jvm, phase);
	bool starved = cause != CAUSE_NONE && cause != CAUSE_UNKNOWN;

	return (struct origin){ { phase->name, phase->gc_id },
				phase->start_ns,
				phase->wall_ns,
				starved ? phase->account->parts[cause] : 0 };
}

/* The phase that a stall waited for may start after it, so its loss is looked up afterwards. */
static void complete_origin(const struct report_jvm *jvm, struct origin *origin)
{
	int64_t stall_ns = origin->start_ns;

	phases_each (phase, jvm) {
		if (phase->name == origin->phase.name && phase->gc_id == origin->phase.gc_id &&
		    phase->start_ns + phase->wall_ns > stall_ns) {
			*origin = origin_of(jvm, phase);
			break;
		}
	}
}

void find_traced_damage(struct report_jvm *jvm, struct strings *strings)
{
	struct origin latest = { 0 }, origins[DAMAGE_COUNT] = { 0 };
	struct total totals[DAMAGE_COUNT] = { 0 };

	phases_each (phase, jvm) {
		enum damage damage = damage__of(phase->kind, phase->traits);

		if (phase->start_ns > latest.start_ns + latest.wall_ns + AFTERMATH_NS)
			latest = (struct origin){ 0 };
		if (phase->kind == PHASE_CONCURRENT) {
			struct origin origin = origin_of(jvm, phase);

			if (origin.lost_ns >= STARVED_NS &&
			    (latest.phase.gc_id != phase->gc_id || origin.lost_ns > latest.lost_ns))
				latest = origin;
		}
		if (damage == DAMAGE_STALL && phase->wall_ns > totals[damage].longest_ns)
			origins[damage] = (struct origin){ phase->awaited, phase->start_ns };
		else if (damage != DAMAGE_EXPLICIT_FULL &&
			 phase->wall_ns > totals[damage].longest_ns)
			origins[damage] = latest;
		total__add(&totals[damage], phase->wall_ns);
	}
	if (origins[DAMAGE_STALL].phase.name)
		complete_origin(jvm, &origins[DAMAGE_STALL]);
	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++)
		say_damage(jvm, strings, damage, &totals[damage], &origins[damage]);
}

void find_logged_damage(struct report_jvm *jvm, struct strings *strings)
{
	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++) {
		struct origin origin = { 0 };

		if (damage == DAMAGE_STALL)
			origin.phase = jvm->signs->longest_awaited;
		say_damage(jvm, strings, damage, &jvm->signs->damage[damage], &origin);
	}
}
