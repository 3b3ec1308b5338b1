/*
 * Watches cgroup v1's freezer. Since Linux 6.1 it freezes a thread that sleeps on a futex without
 * waking it, so a whole idle JVM can be frozen and thawed with no switch. That of v2 wakes them.
 */
#pragma once

#include "host/cgroups.h"
#include "recording/recorder.h"

/* Starts zeroed. */
struct freezer_watch {
	int64_t frozen_ns; /* when the present freeze was first seen, or 0 */
};

/* Records a freeze as far as it has come. Returns the time until the next poll, or NEVER. */
int64_t freezer_watch__poll(struct freezer_watch *watch, const struct cgroup *cgroup, int32_t pid,
			    struct recorder *recorder);
