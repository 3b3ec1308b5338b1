/* A phase as marks describe it, whether they come from probes or from the counters. */
#pragma once

#include "analysis/phases/source.h"

/* In bytes. */
struct marked_sizes {
	int64_t heap_used, heap_capacity;
	int64_t old_used, old_capacity;
	int64_t metaspace_used, metaspace_capacity;
};

extern const struct marked_sizes no_sizes;

struct marked_phase {
	bool open;
	enum phase_kind kind;
	int64_t start_ns, end_ns, reach_ns, gc_id;
	enum generation generation;
	unsigned traits;
	uint32_t thread;    /* that ran a concurrent phase */
	bool is_collection; /* a pause that is no part of a cycle */
	bool ends_cycle;
	char name[64], trigger[64];
	struct marked_sizes before, after;
};

/* What is absent or absurd is UNKNOWN. `fact` may be NULL. */
struct marked_sizes marked_sizes__of(const Rec__Sizes *fact);

/* What follows a name in brackets is detail, as in "Pause Init Mark (unload classes)". */
void marked_phase__begin(struct marked_phase *phase, const char *name, int64_t time_ns,
			 int64_t gc_id);
void marked_phase__set_trigger(struct marked_phase *phase, const char *trigger);
/* The same for a collection, from the JVM's words. It ignores NULL, and "No GC". */
void marked_phase__set_cause(struct marked_phase *phase, const char *cause);
void marked_phase__deliver(const struct marked_phase *phase, const struct source_context *context);

/* By the class of a tracer or an operation, or by the name of a set of counters; or NULL. */
const char *pause_name_of(const char *text);
enum generation generation_in(const char *name);
