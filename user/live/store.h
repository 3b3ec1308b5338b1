/* A directory of recordings, kept within a size. */
#pragma once

#include "base/base.h"

struct store {
	const char *path;
	int64_t max_bytes; /* 0: nothing is ever deleted */
	char *spared;	   /* the name of one that must stay, or NULL */
};

/* Makes the directory if need be, and checks that it can be written. */
int store__prepare(const struct store *store, struct error *error);

/*
 * Copies a recording in, whole or not at all, after deleting as many of the oldest that it wrote
 * before as the size demands. `pid` goes into the name unless it is UNKNOWN. `*path` is allocated.
 * `snapshot` is what chunk_ring__snapshot() returned, which may be an error.
 */
int store__save(const struct store *store, int snapshot, int64_t pid, char **path,
		struct error *error);
