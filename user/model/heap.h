/* What a JVM's collections show of its heap, for the diagnosis of the JVM's own causes. */
#pragma once

#include "model/terms.h"

/* How the committed heap changed. Starts zeroed. */
struct heap_history {
	int64_t drops; /* phases that left it a tenth smaller than the one before */
	int64_t uncommitted_bytes;
	/* Swings of a fifth, which survivor spaces alone do not make. */
	int64_t shrinks, regrowths;
	int64_t lowest_capacity, highest_capacity;
	int64_t capacity, turning_capacity; /* the last; and the extreme of this swing */
	int64_t phases_since_regrowth;
	bool shrunk;
};

void heap_history__add(struct heap_history *heap, int64_t capacity, int64_t uncommitted);

/*
 * The live set is a bound from above, unless a full collection or a marking measured it. It is the
 * latest, or that of the last time that the heap was full. Where the limit is not given, it is the
 * largest that the heap has been.
 */
struct heap_figures {
	int64_t live_bytes, limit_bytes;
	int64_t allocated_bytes_per_s, promoted_bytes_per_s;
};

#define NO_HEAP_FIGURES ((struct heap_figures){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

/* What the JVM says went wrong outside any phase, such as an allocation that it gave up on. */
struct out_of_memory {
	int64_t count;
	enum cause cause; /* of the latest */
};

/* How much of the heap, or of its old generation, a collection left in use. */
struct occupancy {
	int64_t used, capacity;
	bool of_old;
};

/* Of the time traced or logged. What asked for a collection is known by the cause that it is. */
struct collection_counts {
	int64_t collections, cycles, fulls; /* the first includes the others */
	struct asked_for {
		int64_t collections, cycles, fulls;
	} by[CAUSE_COUNT];
	int64_t fulls_left_full, failures_in_full;
	int64_t outruns; /* stalls and failed collections that nothing but allocation explains */
	int64_t outrun_ns, failed_evacuations; /* of those */
	int64_t inferred_requests; /* explicit collections that the log does not call so */
	int64_t heap_dump_ns;	   /* in the collections before dumps */
	int64_t failed_promotions_with_room;
	int64_t locker_initiated, locker_needless, locker_gave_up;
	int64_t metaspace_exhausted, code_cache_exhausted;
	int64_t reference_pauses, reference_ns;
};

/* The longest pause of some sort. The name is NULL if there was none. */
struct longest_pause {
	const char *name, *trigger;
	int64_t wall_ns, reference_ns;
	int64_t workers, cpu_ns;
	int64_t survived_bytes;
	int64_t total_ns, serious_ns; /* of all of its sort, and of those serious by their length */
};

/* Long pauses of each sort have their own cures. */
enum work_sort {
	WORK_YOUNG,
	WORK_FULL,
	WORK_REMARK,
	WORK_OTHER,
	WORK_SORTS,
};

/* The evidence for the JVM's own causes. It owns no memory. Sizes are in bytes. */
struct own_evidence {
	struct collection_counts counts;
	/* Where later collections showed another cause behind a reason; else CAUSE_NONE. */
	enum cause hindsight[CAUSE_COUNT];

	bool log_is_unified, log_is_legacy; /* which bounds the JDK, where the log has no header */

	struct occupancy fullest; /* the latest that was full; the capacity is 0 if none was */
	bool is_full;		  /* as the last collection left it */
	bool live_is_measured, limit_is_known;
	bool old_is_inferred; /* `fullest` is of the whole heap, which had room in eden */
	int64_t live_growth, live_growth_ns, until_full_ns;
	int64_t eden, between_collections_ns;
	int64_t humongous_peak, region;
	struct occupancy at_failed_promotion;
	struct metaspace_use {
		int64_t first, last, capacity; /* after the collections that it asked for */
		int64_t first_uptime_ns, last_uptime_ns;
		bool is_permgen;
		bool stuck; /* PermGen stayed nearly full, and did not grow or had long warmed up */
	} metaspace;
	int64_t code_cache_uptime_ns; /* of the last collection that it asked for */
	int64_t explicit_period_ns;
	const char *late_thread;
	const char *locker_thread,
		*locker_victim; /* held a collection off; gave up an allocation */
	int64_t locker_bytes;
	const char *reference_kind;
	int64_t reference_count;
	int64_t allocated_per_s_at_outrun; /* the most, in the seconds before one */
	struct longest_pause longest_work[WORK_SORTS], longest_explicit, longest_references;
};

/* The names of a safepoint's pieces. One that has an operation of its own is named for that. */
#define OPERATION_PREFIX "Safepoint "
#define OUTSIDE_THE_PAUSE "Safepoint outside the pause"
#define UNNAMED_SAFEPOINT "Safepoint"
#define UNFINISHED_SAFEPOINT "Unfinished safepoint"

/* RMI collects once an hour, and did so once a minute before JDK 6. */
bool is_rmi_period(double period_ns);

/* Why the JVM ran the VM operation of that name. With no name it is CAUSE_VM_OPERATION. */
enum cause operation__reason(const char *operation);
