/*
 * Records that are written in nearly any order, and read back in order of their keys, however many
 * there are. They are kept in compressed blocks, which go to a temporary file once there are many.
 */
#pragma once

#include "base/base.h"

/* The memory and the file that the spools of one report share. Starts zeroed. */
struct spool_store {
	size_t memory_bytes;
	FILE *file;
};

void spool_store__release(struct spool_store *store);

struct spool *spool__new(struct spool_store *store);
/* Room for a record, for the caller to fill. Records with equal keys keep their order. */
void *spool__add(struct spool *spool, int64_t key, size_t size);
/* Must come between the last record and the first reader. */
void spool__close(struct spool *spool);
/* These take NULL for an empty spool. */
int64_t spool__count(const struct spool *spool);
void spool__free(struct spool *spool);

/* Starts as { spool }. */
struct spool_reader {
	const struct spool *spool;
	int64_t count; /* of the records read */
	size_t opened;
	struct open_block *open; /* the one with the next record is last */
};

/* A copy of the next record, valid until the next call; or NULL. */
void *spool_reader__next(struct spool_reader *reader);
/* Leaves the reader with no spool. */
void spool_reader__close(struct spool_reader *reader);

/* Visits each record through the pointer `item`. The body may break, but must not return. */
#define spool_each(type, item, records)                                                            \
	for (struct spool_reader reader_ = { records }; reader_.spool;                             \
	     spool_reader__close(&reader_))                                                        \
		for (type const *(item); ((item) = spool_reader__next(&reader_));)
