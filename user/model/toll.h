/* The harm that a JVM suffered, and what each suspect did of it. Logs and traces share it. */
#pragma once

#include "base/intervals.h"
#include "model/harm.h"

struct report_phase;

/* A suspect is a cause, or a log's sign whose cause is told only once the log is read. */
#define SUSPECT_OF_SIGN(sign) ((int)CAUSE_COUNT + (int)(sign))
#define SUSPECT_COUNT SUSPECT_OF_SIGN(SIGN_COUNT)

struct cost {
	/* By severity: its harm in the stops, stalls and freezes that alone are at least that bad.
	 */
	struct harm from[SEVERITY_COUNT];
	int64_t fallbacks;     /* to a full or degenerated collection, mostly of its doing */
	int64_t aftermath_ns;  /* of its stopped time: collections that failed as it starved a cycle
				*/
	int64_t concurrent_ns; /* what concurrent phases lost to it */
	int64_t slowed_ns;     /* the length of those that it starved */
	int64_t close_calls;   /* cycles that it starved until the heap had nearly run out */
	int64_t out_of_memory;
};

/* Starts zeroed. */
struct toll {
	int64_t span_ns;
	int64_t unseen_ns, paging_ns; /* events were lost; application threads waited for memory */
	struct harm harm;
	int64_t concurrent_ns; /* without nested pauses */
	struct cost costs[SUSPECT_COUNT];
};

/* A log's toll without its blameless suspects. One log may hold thousands of runs, each with one.
 */
struct packed_toll {
	struct harm harm;
	struct suspect_cost {
		int suspect;
		struct cost cost;
	} * costs; /* an stb_ds array */
};

struct packed_toll toll__pack(const struct toll *toll);
struct toll toll__unpack(const struct packed_toll *packed);

/* `severity` is what the event is by itself. */
void cost__add_harm(struct cost *cost, enum severity severity, const struct harm *harm);
void toll__add(struct toll *sum, const struct toll *more);
/* Adds harm to the toll and to a suspect. */
void toll__charge(struct toll *toll, int suspect, enum severity severity, struct harm harm);
/* Gives all of one suspect's cost to another. */
void toll__move(struct toll *toll, int from, int to);
enum severity severity_of_length(int64_t ns);

/* The pieces of one safepoint: the time to reach it, its pause, and the rest. Starts zeroed. */
struct stop {
	struct interval time;
	int64_t gc_id, wall_ns;
	bool has_reaching, has_work;
};

/* Whether the phase is another piece of it. If not, the stop becomes that of the phase. */
bool stop__extend(struct stop *stop, const struct report_phase *phase, int64_t start_ns);

/* A suspect's part of a phase's wall time. */
struct charge {
	int suspect;
	int64_t ns;
};

/* Adds stops and stalls to a toll, so that no instant counts twice. Starts zeroed. */
struct scales {
	struct toll toll;
	struct intervals stops;
	struct intervals held;	   /* stops and stalls; empty until the first stall */
	int64_t stops_ns, held_ns; /* what those have covered */
	struct stop stop;
	struct charge *charges; /* of that stop */
	bool fell_back;
	/* What fallbacks add, if the collector turns out to be one that avoids them. */
	struct cost failures[SUSPECT_COUNT];
};

/* Takes a stop or a stall. Its start may be UNKNOWN, and its charges sum to its wall time at most.
 */
void scales__add(struct scales *scales, const struct report_phase *phase, int64_t start_ns,
		 const struct charge *charges, size_t count);
/* The toll since the last call. */
struct toll scales__take(struct scales *scales, enum collector collector);
void scales__release(struct scales *scales);
