/* The vocabulary that all modules share, with the names that the JSON output gives it. */
#pragma once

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

enum phase_kind {
	PHASE_PAUSE,
	PHASE_CONCURRENT,
	PHASE_SAFEPOINT, /* stopped time outside a GC pause: reaching a safepoint, or staying in it
			  */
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

enum cause {
	CAUSE_NONE, /* the GC's own work */
	CAUSE_CPU_QUOTA,
	CAUSE_OTHER_PROCESS,
	CAUSE_APP_THREADS,
	CAUSE_JIT_THREADS,
	CAUSE_TOO_MANY_GC_THREADS,
	CAUSE_WORKERS_STACKED,
	CAUSE_STEAL,
	CAUSE_LOG_WRITE,
	CAUSE_DISK_IO,
	CAUSE_SWAP,
	CAUSE_MEMORY_RECLAIM,
	CAUSE_PAGE_FAULTS,
	CAUSE_FROZEN,
	CAUSE_SAFEPOINT_DELAY,
	CAUSE_UNKNOWN,
	CAUSE_COUNT,
	/* A part of a concurrent phase's wall time, but never a verdict. */
	PART_NESTED_PAUSE = CAUSE_COUNT,
	PART_COUNT,
};

const char *collector__name(enum collector collector);	/* "g1" */
const char *collector__title(enum collector collector); /* "G1" */
const char *phase_kind__name(enum phase_kind kind);
const char *role__name(enum role role);
const char *state__name(enum state state);
const char *cause__name(enum cause cause); /* as a verdict: "none", "cpu_quota" */
const char *part__name(enum cause part);   /* as a part of wall time: "work", "cpu_quota" */
const char *part__title(enum cause part);  /* in plain words: "GC work" */

static inline _Bool phase_kind__stops(enum phase_kind kind)
{
	return kind == PHASE_PAUSE || kind == PHASE_SAFEPOINT;
}

static inline _Bool role__is_gc_or_vm(enum role role)
{
	return role <= ROLE_VM;
}
