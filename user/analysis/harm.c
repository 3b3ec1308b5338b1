#include "analysis/harm.h"

static const char *const harm_names[HARM_COUNT] = {
	[HARM_STALL] = "allocation stall",
	[HARM_PACING] = "pacing delay",
	[HARM_DEGENERATED] = "degenerated collection",
	[HARM_MODE_FAILURE] = "concurrent mode failure",
	[HARM_EVACUATION_FAILURE] = "evacuation or promotion failure",
	[HARM_FULL] = "full collection",
	[HARM_EXPLICIT_FULL] = "explicit full collection",
};

enum harm harm__of(enum phase_kind kind, unsigned traits)
{
	if (kind == PHASE_STALL)
		return traits & TRAIT_PACING ? HARM_PACING : HARM_STALL;
	if (kind != PHASE_PAUSE || !(traits & FAILURES))
		return HARM_NONE;
	if (traits & TRAIT_EXPLICIT)
		return traits & TRAIT_FULL ? HARM_EXPLICIT_FULL : HARM_NONE;
	if (traits & TRAIT_CONCURRENT_MODE_FAILURE)
		return HARM_MODE_FAILURE;
	if (traits & TRAIT_DEGENERATED)
		return HARM_DEGENERATED;
	return traits & TRAIT_EVACUATION_FAILURE ? HARM_EVACUATION_FAILURE : HARM_FULL;
}

const char *harm__name(enum harm harm)
{
	return harm_names[harm];
}
