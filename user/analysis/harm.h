/* The ways in which a collector that falls behind hurts the application. */
#pragma once

#include "model/terms.h"

#define FAILURES                                                                                   \
	(TRAIT_FULL | TRAIT_DEGENERATED | TRAIT_CONCURRENT_MODE_FAILURE | TRAIT_EVACUATION_FAILURE)

enum harm {
	HARM_NONE,
	HARM_STALL,
	HARM_PACING,
	HARM_DEGENERATED,
	HARM_MODE_FAILURE,
	HARM_EVACUATION_FAILURE,
	HARM_FULL,
	HARM_EXPLICIT_FULL,
	HARM_COUNT,
};

enum harm harm__of(enum phase_kind kind, unsigned traits);
const char *harm__name(enum harm harm);
