/* A recording is a file header and then chunks, each compressed and checksummed on its own. */
#pragma once

#include "base/base.h"

#define RECORDING_VERSION 1
#define RECORDING_MAGIC "GCWHYREC"
#define CHUNK_MAGIC 0x4b4e4843 /* "CHNK" */
#define CHUNK_MAX_BYTES (16 << 20)

struct recording_header {
	char magic[8];
	uint32_t version;
	uint32_t reserved;
};

enum chunk_kind {
	CHUNK_EVENTS = 1,
	CHUNK_FACTS = 2,
	CHUNK_KEYFRAME = 3, /* empty: the chunks from here on are a whole recording by themselves */
	CHUNK_END = 4,	    /* empty: the recording was closed */
};

/* Stored as it stands, little-endian. */
struct chunk {
	uint32_t magic;
	uint32_t kind;
	uint32_t size;	 /* of `data` */
	uint32_t check;	 /* of the other fields; `data` has zstd's checksum */
	int64_t time_ns; /* when it was closed */
	uint8_t data[];
};

static inline size_t chunk__bytes(const struct chunk *chunk)
{
	return sizeof(*chunk) + chunk->size;
}

/* Takes over an allocated chunk. Calls come one at a time, from any thread, and must not block. */
struct chunk_sink {
	void *context;
	void (*take)(void *context, struct chunk *chunk);
};

uint32_t chunk__check(const struct chunk *chunk);
/* An allocated chunk of a kind that has no data. */
struct chunk *chunk__new_empty(enum chunk_kind kind, int64_t time_ns);

/* These return 0 or a negative errno. */
int recording__write_header(int fd);
int recording__write_chunk(int fd, const struct chunk *chunk);
