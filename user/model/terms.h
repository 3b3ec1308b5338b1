/* The vocabulary that all modules share, with the names that the JSON output gives it. */
#pragma once

#include "model/cause.h"
#include "model/collector.h"

enum phase_kind {
	PHASE_PAUSE,
	PHASE_CONCURRENT,
	PHASE_SAFEPOINT, /* stopped outside a GC pause: reaching a safepoint, or staying in it */
	PHASE_STALL,	 /* an application thread waits for the GC to free memory */
	PHASE_KIND_COUNT,
};

/* Generational ZGC and Shenandoah run phases of both generations at once. */
enum generation {
	GENERATION_ANY,
	GENERATION_YOUNG,
	GENERATION_OLD,
};

/* What the log says of a phase, as bits. */
enum phase_trait {
	TRAIT_FULL = 1 << 0,
	TRAIT_DEGENERATED = 1 << 1,
	TRAIT_CONCURRENT_MODE_FAILURE = 1 << 2,
	TRAIT_EVACUATION_FAILURE = 1 << 3, /* also to-space exhausted, promotion failed */
	TRAIT_EXPLICIT = 1 << 4,	   /* asked for: System.gc(), a heap dump or inspection */
	TRAIT_ABORTED = 1 << 5,
	TRAIT_PACING = 1 << 6, /* a stall that sums many small delays */
	TRAIT_TIME_TO_SAFEPOINT = 1 << 7,
	TRAIT_UNFINISHED = 1 << 8, /* still going on when the recording ends */
};

#define TRAITS_OF_FAILURE                                                                          \
	(TRAIT_FULL | TRAIT_DEGENERATED | TRAIT_CONCURRENT_MODE_FAILURE | TRAIT_EVACUATION_FAILURE)

/* The ways in which a collector that falls behind hurts the application. */
enum damage {
	DAMAGE_NONE,
	DAMAGE_STALL,
	DAMAGE_PACING,
	DAMAGE_DEGENERATED,
	DAMAGE_MODE_FAILURE,
	DAMAGE_EVACUATION_FAILURE,
	DAMAGE_FULL,
	DAMAGE_EXPLICIT_FULL,
	DAMAGE_COUNT,
};

enum role {
	ROLE_GC_WORKER, /* pause workers, and pools that do both kinds of work */
	ROLE_GC_CONCURRENT,
	ROLE_GC_CONTROL,
	ROLE_GC_OTHER,
	ROLE_VM,
	ROLE_JIT,
	ROLE_SERVICE,
	ROLE_APP,
	ROLE_COUNT,
};

/* At each instant a thread is in exactly one of these. */
enum state {
	STATE_ON_CPU,
	STATE_RUNQUEUE,
	STATE_THROTTLED,
	STATE_BLOCKED,
	STATE_STEAL, /* it had the CPU, but the hypervisor did not run that CPU */
	STATE_UNKNOWN,
	STATE_COUNT,
};

const char *phase_kind__name(enum phase_kind kind);
const char *phase_trait__name(enum phase_trait trait);
const char *damage__name(enum damage damage);
enum damage damage__of(enum phase_kind kind, unsigned traits);
const char *role__name(enum role role);
const char *state__name(enum state state);

/* What counts as stopped time, everywhere. A stall holds up one thread, and is no stop. */
static inline bool phase_kind__stops(enum phase_kind kind)
{
	return kind == PHASE_PAUSE || kind == PHASE_SAFEPOINT;
}

static inline bool role__is_gc_or_vm(enum role role)
{
	return role <= ROLE_VM;
}

static inline bool role__is_worker(enum role role)
{
	return role == ROLE_GC_WORKER || role == ROLE_GC_CONCURRENT;
}
