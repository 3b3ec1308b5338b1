/* Where a JVM's perf counters keep the sizes of its heap, and the causes of its collections. */
#pragma once

#include "jvm/jvm.h"

#define CAUSE_BYTES 48

/* Each is an int64_t of bytes, but for the words of COUNTER_TLAB_WORDS. */
enum heap_counter {
	COUNTER_OLD_USED,
	COUNTER_OLD_CAPACITY,
	COUNTER_METASPACE_USED,
	COUNTER_METASPACE_CAPACITY,
	COUNTER_EDEN_USED,
	COUNTER_EDEN_CAPACITY,
	COUNTER_FROM_USED,
	COUNTER_FROM_CAPACITY,
	COUNTER_TO_USED,
	COUNTER_TO_CAPACITY,
	COUNTER_TLAB_WORDS, /* allocated between the last two collections */
	HEAP_COUNTER_COUNT,
};

/* Addresses in its memory, and 0 for those that it lacks. */
struct heap_counters {
	uint64_t at[HEAP_COUNTER_COUNT];
	uint64_t cause_at, last_cause_at; /* text: of the collection under way, and of the last */
};

/* False while the JVM may yet make its counters, which it does in its first moments. */
bool heap_counters__are_made(const struct jvm *jvm);
struct heap_counters heap_counters__find(const struct jvm *jvm);
/* Finds one counter and reads it, or returns UNKNOWN. */
int64_t heap_counters__read(const struct jvm *jvm, enum heap_counter counter);
