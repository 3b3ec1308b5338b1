/* A union of stretches of time. It is quickest where they come roughly in order. */
#pragma once

#include "base/base.h"

/* Starts zeroed. It forgets its oldest stretches once it has some thousands. */
struct intervals {
	struct interval *list; /* apart, and in order */
};

/* Returns how much of the stretch was not covered before. */
int64_t intervals__add(struct intervals *set, struct interval stretch);
int64_t intervals__overlap(const struct intervals *set, struct interval stretch);
/* The first covered instant from that time on, or NEVER. */
int64_t intervals__next(const struct intervals *set, int64_t time_ns);
void intervals__forget(struct intervals *set, int64_t before_ns);
void intervals__release(struct intervals *set);
