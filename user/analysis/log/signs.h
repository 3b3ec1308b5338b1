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
};

/* Learns from a phase what is usual, and how the heap changes. */
void sign_finder__learn(struct sign_finder *finder, const struct report_phase *phase,
			int64_t uncommitted);
/* Gives the phase its sign, and counts it. `paused_ns` is the pauses' share of a safepoint. */
void sign_finder__judge(struct sign_finder *finder, struct report_phase *phase, int64_t paused_ns);
/* Turns the sums over short pauses into signs. */
void sign_finder__finish(struct sign_finder *finder);
