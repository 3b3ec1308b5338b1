/* What a JVM's collections show of its heap, for the diagnosis of the JVM's own causes. */
#pragma once

#include "model/terms.h"

struct heap_figures {
	int64_t live_bytes, limit_bytes;
	int64_t allocated_bytes_per_s, promoted_bytes_per_s;
};

#define NO_HEAP_FIGURES ((struct heap_figures){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

/* What the JVM says went wrong outside any phase, such as an allocation that it gave up on. */
struct out_of_memory {
	int64_t count;
	enum cause cause; /* of the latest */
};
