#include "recording/unpacker.h"

#include <zstd.h>

#include "recording/codec.h"

#define BATCH_EVENTS 256
/* Unpacked, a byte of facts can grow a hundredfold. Real chunks stay far below this. */
#define ARENA_BYTES (64 << 20)

struct unpacker {
	ZSTD_DCtx *zstd;
	uint8_t *payload;
	size_t payload_size;
	char *arena; /* NULL until there are facts, since address space may be limited */
	size_t arena_used;
	int64_t latest_ns;
	struct decoder decoder;
	struct event batch[BATCH_EVENTS];
};

struct unpacker *unpacker__new(void)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->zstd = ZSTD_createDCtx();
	return unpacker;
}

void unpacker__free(struct unpacker *unpacker)
{
	ZSTD_freeDCtx(unpacker->zstd);
	if (unpacker->arena)
		munmap(unpacker->arena, ARENA_BYTES);
	arrfree(unpacker->payload);
	free(unpacker);
}

static bool inflate(struct unpacker *unpacker, const struct chunk *chunk)
{
	unsigned long long size = ZSTD_getFrameContentSize(chunk->data, chunk->size);

	if (size > CHUNK_MAX_BYTES)
		return false;
	arrsetlen(unpacker->payload, size + CODEC_EVENT_BYTES);
	memset(unpacker->payload + size, 0, CODEC_EVENT_BYTES);
	unpacker->payload_size = size;
	return ZSTD_decompressDCtx(unpacker->zstd, unpacker->payload, size, chunk->data,
				   chunk->size) == size;
}

static void *arena_allocate(void *context, size_t size)
{
	struct unpacker *unpacker = context;

	if (size > ARENA_BYTES - unpacker->arena_used)
		return NULL;
	void *place = unpacker->arena + unpacker->arena_used;

	unpacker->arena_used += roundup(size, sizeof(uint64_t));
	return place;
}

static void arena_keep(void *context, void *pointer)
{
	(void)context;
	(void)pointer;
}

const Rec__Facts *unpacker__facts(struct unpacker *unpacker, const struct chunk *chunk)
{
	ProtobufCAllocator allocator = { arena_allocate, arena_keep, unpacker };

	unpacker->arena = unpacker->arena ?: xreserve(ARENA_BYTES);
	unpacker->arena_used = 0;
	if (!inflate(unpacker, chunk))
		return NULL;
	return rec__facts__unpack(&allocator, unpacker->payload_size, unpacker->payload);
}

void unpacker__start_events(struct unpacker *unpacker, const struct chunk *chunk)
{
	if (inflate(unpacker, chunk))
		decoder__start(&unpacker->decoder, unpacker->payload, unpacker->payload_size);
	else
		unpacker->decoder.damaged = true;
}

size_t unpacker__events(struct unpacker *unpacker, const struct event **events)
{
	struct event *batch = unpacker->batch;
	size_t count = decoder__read(&unpacker->decoder, batch, BATCH_EVENTS);

	if (!count || batch[0].time_ns < unpacker->latest_ns) {
		unpacker->decoder.damaged |= count > 0;
		return 0;
	}
	unpacker->latest_ns = batch[count - 1].time_ns;
	*events = batch;
	return count;
}

bool unpacker__met_damage(const struct unpacker *unpacker)
{
	return unpacker->decoder.damaged;
}
