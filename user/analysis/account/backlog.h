/* Spans that a phase may yet need. They come roughly in order of time, and leave oldest first. */
#pragma once

#include "model/phase.h"

/* Starts zeroed. */
struct backlog {
	struct span_block *blocks;
	int64_t count;
	int64_t whole_from_ns; /* spans from before this may have been dropped */
};

void backlog__add(struct backlog *backlog, const struct report_span *span);
/* Appends those that overlap the stretch to an stb_ds array. */
void backlog__gather(const struct backlog *backlog, struct interval stretch,
		     struct report_span **spans);
/* Drops the oldest while there are more than `most`, but none that ends after `before_ns`. */
void backlog__drop(struct backlog *backlog, int64_t before_ns, int64_t most);
void backlog__release(struct backlog *backlog);
