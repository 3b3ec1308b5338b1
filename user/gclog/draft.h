/* A phase that is still being read, with room for its strings and steps. */
#pragma once

#include "gclog/sizes.h"
#include "gclog/stamps.h"
#include "gclog/titles.h"

#define MAX_STEPS 16
/* No phase takes a month, and sums of longer ones could overflow. */
#define MAX_WALL_NS (30 * 86400 * SECOND)

enum reference_kind {
	REFERENCE_SOFT,
	REFERENCE_WEAK,
	REFERENCE_FINAL,
	REFERENCE_PHANTOM,
	REFERENCE_JNI,
	REFERENCE_KINDS,
};

/* A log may give the whole time, each kind's, their counts, or any mix of those. */
struct reference_tally {
	int64_t total_ns, wall_ns[REFERENCE_KINDS], counts[REFERENCE_KINDS];
	enum reference_kind listed; /* whose figures the next lines give */
	bool is_step;		    /* the log has made it one */
	size_t step;		    /* how many came before it */
};

struct draft {
	struct gclog_phase phase;
	struct title title;
	bool held;	   /* whole, but a later line may add to it */
	bool has_heap_row; /* of ZGC's table */
	bool has_references;
	struct reference_tally references;
	struct gclog_step steps[MAX_STEPS];
	char step_names[MAX_STEPS][48];
};

/* In two parts, since the instruction that gcc picks to copy more at once is slow to start. */
static inline void phase__blank(struct gclog_phase *phase)
{
	const size_t head = offsetof(struct gclog_phase, memory);

	memcpy(phase, &gclog_blank_phase, head);
	memcpy((char *)phase + head, (const char *)&gclog_blank_phase + head,
	       sizeof(*phase) - head);
}

void draft__clear(struct draft *draft);
void draft__add_step(struct draft *draft, struct view name, int64_t wall_ns);
/* Makes a part of the step `whole` a step of its own. */
void draft__split_step(struct draft *draft, const char *whole, struct view name, int64_t wall_ns);
/* The tally, begun if this is its first figure. */
struct reference_tally *draft__references(struct draft *draft);
/* Makes a pause a step of the one around it. */
void draft__absorb(struct draft *outer, const struct draft *inner);
/* Completes draft->phase, which then points into the draft. */
void draft__finish(struct draft *draft);

static inline void tally__add(int64_t *sum, int64_t more)
{
	*sum = known_sum(*sum, more);
}
