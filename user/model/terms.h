/* The vocabulary that all modules share, with the names that the JSON output gives it. */
#pragma once

#include "model/cause.h"

enum collector {
	COLLECTOR_UNKNOWN,
	COLLECTOR_SERIAL,
	COLLECTOR_PARALLEL,
	COLLECTOR_CMS,
	COLLECTOR_G1,
	COLLECTOR_ZGC,
	COLLECTOR_SHENANDOAH,
	COLLECTOR_OPENJ9,
	COLLECTOR_COUNT,
};

struct collector_row {
	const char *name; /* in JSON and recordings */
	const char *title;
	const char *flags[2]; /* either chooses it, after "-XX:+" */
	const char *banner;   /* what follows "Using " in its log, or NULL */
	bool has_concurrent_workers;
	bool avoids_full_gc;  /* so a full collection is a failure */
	bool has_one_pool;    /* the same workers do pauses and concurrent phases */
	bool vm_thread_works; /* it has no pause workers */
	bool control_thread_works;
	bool logs_pause_times; /* user, sys and real, with the right flags */
	bool logs_concurrent_times;
	bool logs_by_cycle; /* the gc tag has only whole cycles; their phases are under gc+phases */
};

extern const struct collector_row collectors[COLLECTOR_COUNT];

/* The others can give any region to either generation. */
static inline bool collector__has_fixed_generations(enum collector collector)
{
	return collector != COLLECTOR_G1 && !collectors[collector].has_one_pool;
}

/* COLLECTOR_UNKNOWN for a name that no row has, and for NULL. */
enum collector collector__named(const char *name);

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

/*
 * What a log alone can show. `user` and `sys` cover the whole process, so they bound the
 * collector's CPU time from above and never from below: a log can prove that it waited, but seldom
 * for what.
 */
enum sign {
	SIGN_NONE,
	SIGN_OFF_CPU,	   /* the whole process used less than one CPU */
	SIGN_UNTIMED,	   /* `real` is far longer than the pause */
	SIGN_REGROWTH,	   /* high `sys` in a heap that shrank and grew again */
	SIGN_HIGH_SYS,	   /* high `sys` without that */
	SIGN_IDLE_WORKERS, /* a parallel pause kept few of its workers busy */
	SIGN_SLOW_SAFEPOINT,
	SIGN_OTHER_STOP, /* long at a safepoint, outside any pause */
	SIGN_COUNT,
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

/* What a HotSpot thread does, told from its name: the kernel's 15 bytes or the JVM's full form. */
struct thread_kind {
	const char *pattern;
	enum role role;
	enum collector collector;   /* where only one gives a thread this name */
	enum generation generation; /* of a pool of generational ZGC */
};

/* Any other name, and NULL, is an application thread's. */
const struct thread_kind *thread_kind__of(const char *name);

extern const char *const phase_kind_names[PHASE_KIND_COUNT];
extern const char *const damage_names[DAMAGE_COUNT];
extern const char *const role_names[ROLE_COUNT];
extern const char *const state_names[STATE_COUNT];

const char *phase_trait__name(enum phase_trait trait);
enum damage damage__of(enum phase_kind kind, unsigned traits);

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
