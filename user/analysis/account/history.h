/* The recent values of something that changes in steps, such as who holds a CPU. */
#pragma once

#include "base/base.h"

/* No wait is left open for longer than this without being cut. */
#define HISTORY_NS (2 * SECOND)

struct step {
	int64_t since_ns;
	uint32_t value;
};

/* Starts zeroed. A ring that grows, while the shared budget lasts, until it holds HISTORY_NS. */
struct history {
	struct step *steps;
	uint64_t count, capacity;
};

void history__grow(struct history *history, int64_t *budget_bytes);
void history__release(struct history *history, int64_t *budget_bytes);

static inline struct step *history__at(const struct history *history, uint64_t index)
{
	return &history->steps[index & (history->capacity - 1)];
}

static inline void history__add(struct history *history, int64_t time_ns, uint32_t value,
				int64_t *budget_bytes)
{
	if (history->count >= history->capacity &&
	    (!history->capacity ||
	     (*budget_bytes > 0 &&
	      history__at(history, history->count)->since_ns > time_ns - HISTORY_NS)))
		history__grow(history, budget_bytes);
	*history__at(history, history->count++) = (struct step){ time_ns, value };
}

/* A walk forward in time. Before the oldest step that is kept, the value is 0. */
struct history_walk {
	const struct history *history;
	uint64_t next;
	uint32_t value;
};

struct history_walk history__walk_from(const struct history *history, int64_t time_ns);
/* Moves on to `time_ns`, and returns until when the value holds. */
int64_t history_walk__advance(struct history_walk *walk, int64_t time_ns);
