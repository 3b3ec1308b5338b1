/*
 * Writes a recording to disk from a thread of its own. What a full or stuck disk will not take is
 * kept in memory, so that there is still a report.
 */
#pragma once

#include "recording/chunk.h"

/* Takes over `fd`, which must be readable too. With -1 all is kept in memory. */
struct recording_file *recording_file__new(int fd);
struct chunk_sink recording_file__sink(struct recording_file *file);

/*
 * Returns a descriptor of the whole recording, and frees the rest. `*trouble` is 0 if it is all on
 * disk; otherwise it is an errno, ETIMEDOUT for a stuck disk.
 */
int recording_file__finish(struct recording_file *file, int *trouble);
