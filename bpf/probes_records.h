/* What the uprobes on libjvm hand to user space. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define PROBE_NAME_BYTES 80
#define PROBE_LINE_BYTES 456
#define PROBE_PIECE_BYTES 2048 /* HotSpot formats into 2000 */
#define LOG_MAX_TAGS 5

#define PROBE_CAUSE_BYTES 48
#define PROBE_COUNTERS 4 /* the first of enum heap_counter */

/* Where the JVM keeps those perf counters, or 0. */
struct probe_counters {
	__u64 at[PROBE_COUNTERS];
	__u64 cause_at;
};

/* What some records have in place of text. A size that could not be read is negative. */
struct probe_sizes {
	__s64 heap_used, heap_capacity;
	__s64 counters[PROBE_COUNTERS];
	char cause[PROBE_CAUSE_BYTES];
};

/* One call of a probed method. The room for `text` depends on the program. */
struct probe_record {
	__u64 time_ns;
	__u64 lost; /* how many found the ring full before this */
	__u64 function;
	union {
		struct {
			__u64 object, vtable, argument;
		};
		struct {
			__u32 level;
			__u32 tags[LOG_MAX_TAGS];
		};
	};
	__u32 thread; /* the host's id */
	__u32 length; /* of `text`; 0 if its page was not in memory */
	char text[];
};
