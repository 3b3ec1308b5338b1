#include "model/terms.h"

const char *phase_kind__name(enum phase_kind kind)
{
	static const char *const names[PHASE_KIND_COUNT] = { "pause", "concurrent", "safepoint",
							     "stall" };
	return names[kind];
}

const char *role__name(enum role role)
{
	static const char *const names[ROLE_COUNT] = {
		"gc_worker", "gc_concurrent", "gc_control", "gc_other",
		"vm",	     "jit",	      "service",    "app",
	};
	return names[role];
}

const char *state__name(enum state state)
{
	static const char *const names[STATE_COUNT] = { "on_cpu",  "runqueue", "throttled",
							"blocked", "steal",    "unknown" };
	return names[state];
}

const char *phase_trait__name(enum phase_trait trait)
{
	/* With no default, a trait that has no name does not compile. */
	switch (trait) {
	case TRAIT_FULL:
		return "full";
	case TRAIT_DEGENERATED:
		return "degenerated";
	case TRAIT_CONCURRENT_MODE_FAILURE:
		return "concurrent_mode_failure";
	case TRAIT_EVACUATION_FAILURE:
		return "evacuation_failure";
	case TRAIT_EXPLICIT:
		return "explicit";
	case TRAIT_ABORTED:
		return "aborted";
	case TRAIT_PACING:
		return "pacing";
	case TRAIT_TIME_TO_SAFEPOINT:
		return "time_to_safepoint";
	case TRAIT_UNFINISHED:
		return "unfinished";
	}
	return NULL;
}

const char *damage__name(enum damage damage)
{
	static const char *const names[DAMAGE_COUNT] = {
		[DAMAGE_STALL] = "allocation stall",
		[DAMAGE_PACING] = "pacing delay",
		[DAMAGE_DEGENERATED] = "degenerated collection",
		[DAMAGE_MODE_FAILURE] = "concurrent mode failure",
		[DAMAGE_EVACUATION_FAILURE] = "evacuation or promotion failure",
		[DAMAGE_FULL] = "full collection",
		[DAMAGE_EXPLICIT_FULL] = "explicit full collection",
	};
	return names[damage];
}

enum damage damage__of(enum phase_kind kind, unsigned traits)
{
	if (kind == PHASE_STALL)
		return traits & TRAIT_PACING ? DAMAGE_PACING : DAMAGE_STALL;
	if (kind != PHASE_PAUSE || !(traits & TRAITS_OF_FAILURE))
		return DAMAGE_NONE;
	if (traits & TRAIT_EXPLICIT)
		return traits & TRAIT_FULL ? DAMAGE_EXPLICIT_FULL : DAMAGE_NONE;
	if (traits & TRAIT_CONCURRENT_MODE_FAILURE)
		return DAMAGE_MODE_FAILURE;
	if (traits & TRAIT_DEGENERATED)
		return DAMAGE_DEGENERATED;
	return traits & TRAIT_EVACUATION_FAILURE ? DAMAGE_EVACUATION_FAILURE : DAMAGE_FULL;
}
