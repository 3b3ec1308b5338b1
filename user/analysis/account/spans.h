/* Cuts a stretch of a thread's activity into spans, each with one state, cause and culprit. */
#pragma once

#include "analysis/history.h"
#include "analysis/trace.h"

/* Whether any of the CPUs that a JVM may use is idle. JVMs with the same CPUs share one. */
struct idle_watch {
	const uint32_t *cpus;
	bool allowed[CPU_LIMIT];
	int idle_cpus;
	struct history history;
};

/* These take the time from the thread's `since_ns` to `end_ns`. */
void spans__of_run(struct thread *thread, int64_t end_ns, bool ends_in_sleep);
void spans__of_wait(struct thread *thread, int64_t end_ns, const struct history *holders);
void spans__of_block(struct thread *thread, int64_t end_ns);
void spans__of_unknown(struct thread *thread, int64_t end_ns);

/* Takes in the counters that come before the end of a long run. */
void spans__read_counters(struct thread *thread, const struct event *event);
