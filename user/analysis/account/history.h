/* The recent values of something that changes in steps, such as who holds a CPU. */
#pragma once

#include "base/base.h"

/* What all histories share. */
struct histories {
	int64_t budget_bytes;
	int64_t needed_from_ns; /* waits that matter have been cut here */
};

struct step {
	int64_t since_ns;
	uint32_t value;
};

/* Starts zeroed. A ring that grows, while the shared budget lasts, to hold what is needed. */
struct history {
	struct step *steps;
	uint64_t count, capacity;
};

void history__grow(struct history *history, struct histories *all);
void history__release(struct history *history, struct histories *all);

static inline struct step *history__at(const struct history *history, uint64_t index)
{
	return &history->steps[index & (history->capacity - 1)];
}

static inline void history__add(struct history *history, int64_t time_ns, uint32_t value,
				struct histories *all)
{
	if (history->count >= history->capacity &&
	    (!history->capacity ||
	     (all->budget_bytes > 0 &&
	      history__at(history, history->count + 1)->since_ns > all->needed_from_ns)))
		history__grow(history, all);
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
