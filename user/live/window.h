/* The latest chunks of a capture, held in memory. Any stretch of them is a recording. */
#pragma once

#include "model/report.h"
#include "recording/chunk.h"

struct window;

/* The oldest chunks go, a keyframe at a time, to keep it within `max_bytes`. */
struct window *window__new(int64_t max_bytes);
void window__free(struct window *window);

/* The sink never waits for the one other thread, which calls the functions below. */
struct chunk_sink window__sink(struct window *window);

/* Where a recording that is to hold `from_ns` would start; UNKNOWN while there are no chunks. */
int64_t window__start_for(struct window *window, int64_t from_ns);
/* The share of the window's room that the chunks from then on take. */
double window__share_since(struct window *window, int64_t from_ns);

/* A closed recording of at least that stretch, as a memory file. Returns it, or a negative errno.
 */
int window__snapshot(struct window *window, int64_t from_ns, int64_t to_ns, struct error *error);

int snapshot__analyse(int snapshot, const struct report_options *options, struct report **report,
		      struct error *error);
