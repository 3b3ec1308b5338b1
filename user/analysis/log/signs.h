/* Finds the signs in a log's phases, one at a time. model/evidence.h says what each means. */
#pragma once

#include "model/report.h"

/* Starts zeroed. */
struct sign_finder {
	struct signs signs;
	struct heap_history heap;
	struct cpu_times brief; /* pauses too short to judge one by one, whose ticks average out */
	struct cpu_times young; /* young and mixed pauses, which set what is usual */
	int64_t workers;	/* from a thread dump or the latest pause; 0 if unknown */
	bool has_safepoints, has_reaching; /* the log gives them, and the times to reach them */
	struct scales scales;
	struct toll toll; /* what the scales do not weigh, until they are added at the end */
	struct timed_phase *concurrent; /* the latest, for stalls to wait for */
};

/* Learns from a phase what is usual, and how the heap changes. */
void sign_finder__learn(struct sign_finder *finder, const struct report_phase *phase,
			int64_t uncommitted);
/* Gives the phase its sign, and weighs it. `paused_ns` is the pauses' share of a safepoint. */
void sign_finder__judge(struct sign_finder *finder, struct report_phase *phase, int64_t start_ns,
			int64_t paused_ns);
/* Turns the sums over short pauses into signs, completes the toll, and releases the rest. */
void sign_finder__finish(struct sign_finder *finder, enum collector collector);
