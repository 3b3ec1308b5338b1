/* The clock of recordings. */
#pragma once

#include "base/base.h"

/* The host's CLOCK_MONOTONIC, as BPF reads it, even where gcwhy runs in a time namespace. */
int64_t host_time_ns(void);
/* The wall-clock time of a host time, as the wall clock stands now. UNKNOWN stays so. */
int64_t epoch_of_host_time(int64_t host_ns);

/* How far a time namespace's clocks are ahead of the host's. */
struct clock_offsets {
	int64_t monotonic_ns, boottime_ns;
};

/* Those of the process whose /proc folder is open as `proc_dir`. */
struct clock_offsets clock_offsets__of(int proc_dir);

/* The host time at which a task began, from the `starttime` that /proc/PID/stat shows us. */
int64_t host_time_of_start(int64_t start_ticks);
