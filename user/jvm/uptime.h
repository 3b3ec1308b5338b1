/* When a JVM's uptime was zero: what places its log's stamps on the host's clock. */
#pragma once

#include "jvm/jvm.h"

struct uptime_zero {
	int64_t ns;	  /* host time, or UNKNOWN */
	int64_t error_ns; /* the true value is within this, either way */
};

/* `first_gc_thread_ns` is the birth, to a clock tick, of its oldest GC or VM thread, or UNKNOWN. */
struct uptime_zero uptime_zero__find(const struct jvm *jvm, int64_t first_gc_thread_ns);
