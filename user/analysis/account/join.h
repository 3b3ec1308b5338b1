/*
 * Joins one JVM's phases with its threads' spans, and closes each phase once it has them all.
 * Either may come first: a log tells of a phase only when it has ended.
 */
#pragma once

#include "analysis/account/blame.h"
#include "analysis/phases/queue.h"

/* What the joins of one analysis share. */
struct join_context {
	const struct facts *facts;
	const struct report_options *options;
	struct spool_store *store;
	bool groups;		      /* whether to sum the phases by name */
	int64_t joins, spans, phases; /* how many there are, and hold */
	struct report_span *gathered; /* room for one phase's spans */
};

struct join *join__new(struct join_context *context, const struct jvm_facts *jvm,
		       struct report_jvm *report, struct blamer *blamer);
/* Once every phase is closed: gives the report its phases, groups and profile, and frees. */
void join__finish(struct join *join);

/* The time for which a thread is followed. It must be set before the thread has a span. */
void join__set_life(struct join *join, int32_t thread, struct interval life);
/* Takes the phase over. */
void join__add_phase(struct join *join, const struct placed_phase *placed);
void join__add_span(struct join *join, const struct report_span *span);

/* A span that starts at `until_ns` or later, and ends by `next_ns`, is in no known phase. */
struct reach {
	int64_t until_ns, next_ns;
	bool any_open;
};

/* Opens the phases that may start before that time. */
struct reach join__open(struct join *join, int64_t until_ns);
/* Whether a phase that is not closed yet, other than a stall, overlaps the stretch. */
bool join__overlaps(const struct join *join, struct interval stretch);
/* The latest end of any phase of this kind. Pauses and safepoints are one kind. */
int64_t join__last_end(const struct join *join, enum phase_kind kind);

/* Closes the phases that end by `horizon_ns`, and splits the part before it of any large one. */
void join__settle(struct join *join, int64_t horizon_ns);
/*
 * Drops the spans that no open phase needs. As room allows, it keeps all from `all_from_ns` and the
 * GC's from `gc_from_ns`, for phases that are not known yet. Returns the oldest time still in use.
 */
int64_t join__trim(struct join *join, int64_t horizon_ns, int64_t all_from_ns, int64_t gc_from_ns);
/* The phases closed since the last call, for the caller to free; or NULL. */
struct spool *join__take_phases(struct join *join);
