/* Finds the triggers in the reports of a running capture. */
#pragma once

#include "diagnose/trigger.h"

/* The caller sets `over_ns` and zeroes the rest. */
struct alarm {
	int64_t over_ns;
	int64_t triggers; /* ever */
	int64_t repeats;  /* those that were worth no recording; the caller may reset it */
	/* The latest run of triggers, from any JVMs, with no gap that would end an episode. */
	struct interval trouble;
	struct watched *jvms;
};

/*
 * Adds to the incident the report's triggers that are worth a recording. `judged` has an element
 * for each of its JVMs. A JVM that it lacks has exited.
 */
void alarm__check(struct alarm *alarm, const struct report *report, const struct judged *judged,
		  struct incident *incident);
/* When the trouble began that still goes on, or 0. */
int64_t alarm__trouble_since(const struct alarm *alarm, int64_t now_ns);
void alarm__release(struct alarm *alarm);
