/* Reads the per-CPU rings that the scheduler programs fill, and merges them in order of time. */
#pragma once

#include "recording/recorder.h"
#include "records.h"

struct lanes {
	uint8_t *memory;
	size_t count, stride, ring_bytes;
	struct recorder *recorder;
	uint8_t *details; /* an stb_ds array of the records that are not events, for the caller */
	int64_t events, lost_events;

	struct values_record *extras; /* events from elsewhere, waiting for their turn */
	struct cursor *heap;
};

size_t record__size(const struct record *record);

static inline uint32_t record__kind(const struct record *record)
{
	return record->tid_and_kind >> RECORD_ID_BITS;
}

static inline uint32_t record__tid(const struct record *record)
{
	return record->tid_and_kind & RECORD_ID_MASK;
}

static inline uint32_t record__other(const struct record *record)
{
	return record->other_and_how & RECORD_ID_MASK;
}

static inline uint32_t record__how(const struct record *record)
{
	return record->other_and_how >> RECORD_ID_BITS;
}

/* Takes whole records that came by another way: a snapshot, or the ring of details. */
void lanes__add(struct lanes *lanes, const void *records, size_t size);
/* Marks a stretch in which `count` events went unrecorded. */
void lanes__add_loss(struct lanes *lanes, int64_t from_ns, int64_t to_ns, int64_t count);
/* Records every event up to `until_ns`, and frees its room. */
void lanes__drain(struct lanes *lanes, int64_t until_ns);
void lanes__release(struct lanes *lanes);
