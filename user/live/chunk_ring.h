/*
 * The latest chunks of a capture, held in memory. From any keyframe on they are a recording.
 * The sink is for the drain thread, and all the rest for one other thread.
 */
#pragma once

#include "capture/capture.h"

/*
 * Chunks that have been read go, a keyframe at a time, to keep it within `max_bytes`. Once more
 * than `max_unread_bytes` wait to be read, new chunks are dropped up to a keyframe that finds room.
 */
struct chunk_ring *chunk_ring__new(int64_t max_bytes, int64_t max_unread_bytes);
void chunk_ring__free(struct chunk_ring *ring);

/* It takes no lock and never waits. */
struct chunk_sink chunk_ring__sink(struct chunk_ring *ring);
int64_t chunk_ring__dropped(const struct chunk_ring *ring);

/*
 * Gives each chunk once, valid until the next call, and NULL in place of each run of dropped ones.
 * Returns false when there is nothing to read.
 */
bool chunk_ring__read(struct chunk_ring *ring, const struct chunk **chunk);

/* The share of the ring's room that a recording from that time on takes. */
double chunk_ring__share_since(const struct chunk_ring *ring, int64_t from_ns);

/*
 * Returns a memory file with a closed recording, or a negative errno. It runs from `before_ns`
 * before `time_ns` (NEVER for the newest chunk's) to the newest chunk. A recording cannot show
 * dropped chunks, so it stops short at a gap on either side of `time_ns`.
 */
int chunk_ring__snapshot(struct chunk_ring *ring, int64_t time_ns, int64_t before_ns);
