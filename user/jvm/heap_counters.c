#include "jvm/heap_counters.h"

#include "host/clock.h"

/* A JVM that has no counters by this age has them switched off. */
#define STARTUP_NS (10 * SECOND)

static const char *const names[HEAP_COUNTER_COUNT] = {
	[COUNTER_OLD_USED] = "sun.gc.generation.1.space.0.used",
	[COUNTER_OLD_CAPACITY] = "sun.gc.generation.1.space.0.capacity",
	[COUNTER_METASPACE_USED] = "sun.gc.metaspace.used",
	[COUNTER_METASPACE_CAPACITY] = "sun.gc.metaspace.capacity",
	[COUNTER_EDEN_USED] = "sun.gc.generation.0.space.0.used",
	[COUNTER_EDEN_CAPACITY] = "sun.gc.generation.0.space.0.capacity",
	[COUNTER_FROM_USED] = "sun.gc.generation.0.space.1.used",
	[COUNTER_FROM_CAPACITY] = "sun.gc.generation.0.space.1.capacity",
	[COUNTER_TO_USED] = "sun.gc.generation.0.space.2.used",
	[COUNTER_TO_CAPACITY] = "sun.gc.generation.0.space.2.capacity",
	[COUNTER_TLAB_WORDS] = "sun.gc.tlab.alloc",
};

/* It makes this one after those of its collectors. */
bool heap_counters__are_made(const struct jvm *jvm)
{
	return jvm__counter_address(jvm, "sun.rt.vmInitDoneTime") ||
	       host_time_ns() > jvm->process->born_ns + STARTUP_NS;
}

struct heap_counters heap_counters__find(const struct jvm *jvm)
{
	struct heap_counters found = {
		.cause_at = jvm__text_counter_address(jvm, "sun.gc.cause", CAUSE_BYTES),
		.last_cause_at = jvm__text_counter_address(jvm, "sun.gc.lastCause", CAUSE_BYTES),
	};

	for (int i = 0; i < HEAP_COUNTER_COUNT; i++)
		found.at[i] = jvm__counter_address(jvm, names[i]);
	return found;
}

int64_t heap_counters__read(const struct jvm *jvm, enum heap_counter counter)
{
	uint64_t address = jvm__counter_address(jvm, names[counter]);
	int64_t value;

	return address && jvm__read(jvm, address, &value, sizeof(value)) && value >= 0 ? value
										       : UNKNOWN;
}
