/*
 * One JVM's phases, from their sources to their place on the kernel's clock. A phase waits here
 * until the events reach it, so that those logged after it can narrow down its place.
 */
#pragma once

#include "analysis/load/facts.h"
#include "analysis/phases/convert.h"

struct placed_phase {
	int64_t earliest_ns, latest_ns; /* its start lies between these */
	int64_t order;			/* in its source, from 1; 0 for those made from others */
	enum generation generation;
	bool shares_stamp; /* the GC's next phase may start at once, for all that the stamps say */
	struct report_phase phase;
};

static inline int64_t placed_phase__middle(const struct placed_phase *placed)
{
	return (placed->earliest_ns + placed->latest_ns) / 2;
}

static inline struct interval placed_phase__likeliest(const struct placed_phase *placed)
{
	int64_t start_ns = placed_phase__middle(placed);

	return (struct interval){ start_ns, start_ns + placed->phase.wall_ns };
}

static inline int64_t placed_phase__latest_end(const struct placed_phase *placed)
{
	return placed->latest_ns + placed->phase.wall_ns;
}

/* The phases of one track follow each other. Those of different tracks may overlap. */
enum track {
	TRACK_STOPS,
	TRACK_CONCURRENT,
	TRACK_OLD, /* concurrent phases of the old generation */
	TRACK_COUNT,
	NO_TRACK = TRACK_COUNT,
};

enum track placed_phase__track(const struct placed_phase *placed);

/* What is known of the phases to come. */
struct outlook {
	int64_t known_until_ns[TRACK_COUNT];
	int64_t undecided_from_ns; /* the start of a safepoint that cannot be cut yet, or NEVER */
};

/* An instant of each of the last few GCs. Starts zeroed. */
struct gc_edges {
	struct {
		int64_t gc_id, time_ns;
	} slots[16];
};

/* UNKNOWN where none was set for the phase's GC, or the phase is no part of one. */
int64_t gc_edges__get(const struct gc_edges *edges, const struct report_phase *phase);
void gc_edges__set(struct gc_edges *edges, const struct report_phase *phase, int64_t time_ns);

/* It adds to the report what the sources say of the JVM: its heap, past, compilations and notes. */
struct phase_queue *phase_queue__new(const struct facts *facts, const struct jvm_facts *jvm,
				     struct phase_names *names, struct report_jvm *report,
				     struct spool_store *store);
void phase_queue__close(struct phase_queue *queue);

/* Returns how many phases now wait. */
ptrdiff_t phase_queue__add_facts(struct phase_queue *queue, const Rec__Facts *chunk);
/* `in` and `out` are the event's threads, where they are this JVM's. */
void phase_queue__add_event(struct phase_queue *queue, const struct event *event,
			    const struct thread_facts *in, const struct thread_facts *out);

struct progress {
	int64_t events_ns;  /* the events have come this far */
	int64_t wanted_ns;  /* the phases that may start before this are needed now */
	int64_t settled_ns; /* the facts hold all that ended before this; NEVER at their end */
};

/* An stb_ds array of the phases that are needed, which become the caller's. */
struct placed_phase *phase_queue__take(struct phase_queue *queue, struct progress progress,
				       struct outlook *outlook);
