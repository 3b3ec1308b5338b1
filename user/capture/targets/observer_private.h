/* What opening an observer (observer_open.c) shares with running it (observer.c). */
#pragma once

#include "capture/targets/observer.h"
#include "capture/targets/target.h"
#include "jvm/discovery.h"

struct observer {
	struct observation shared;
	struct discovery *discovery; /* NULL where the JVMs were named */
	int32_t launched_pid;
	bool wants_stacks, left_behind;
	int64_t started_ns;
	pthread_t finder;
	atomic_bool restate_due;

	/* Under the lock. */
	struct target **targets;
	int alive, seen;
	bool over_limit; /* a JVM was left out for MAX_TARGETS */
};

/* These are called with the lock held, and may release it for a while. */

/* Has each process that discovery suggests examined. */
void observer__discover(struct observer *observer);
/* Waits for a change; false once the deadline, on our own CLOCK_MONOTONIC, has passed. */
bool observer__wait(struct observer *observer, int64_t deadline_ns);
int observer__pending(const struct observer *observer);

/* Ends the targets' threads. Returns false if one is stuck. */
bool observer__end(struct observer *observer);
