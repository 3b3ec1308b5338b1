/* A made-up host on which G1 JVMs collect beside hogs: a long recording from a short seed. */
#pragma once

#include "script.h"

struct simulation {
	uint32_t cpus, jvms, workers, app_threads, hogs;
	int64_t events;
	uint64_t seed;
	bool chaos; /* also losses, throttling, odd blocks and counters */
};

#define SIMULATED_PID(jvm) (100000 * ((jvm) + 1))

/* Plays it into the script. Fills in `on_cpu_ns`, if given, for the first JVM's threads by tid -
 * pid. */
void simulation__play(const struct simulation *simulation, struct script *script,
		      int64_t *on_cpu_ns);
