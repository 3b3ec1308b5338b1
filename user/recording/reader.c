#include "recording/reader.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "recording/chunk.h"
#include "recording/codec.h"

#define BATCH_EVENTS 256
/* Unpacked, a byte of facts can grow a hundredfold. Real chunks stay far below this. */
#define FACTS_MEMORY_BYTES (64 << 20)

struct reader {
	int fd;
	off_t size;	     /* of the file, or of its whole part once damage is found */
	int64_t whole_until; /* the time of the last chunk before that */
	char *damage;
	ZSTD_DCtx *zstd;
	uint8_t *packed, *payload; /* stb_ds arrays */
	size_t payload_size;
	struct decoder decoder;
};

bool reader__recognises(const void *start, size_t size)
{
	return size >= strlen(RECORDING_MAGIC) &&
	       !memcmp(start, RECORDING_MAGIC, strlen(RECORDING_MAGIC));
}

int reader__open(int fd, const char *name, struct reader **result, struct error *error)
{
	struct recording_header header;
	struct stat file;
	ssize_t got = pread(fd, &header, sizeof(header), 0);

	if (got < 0 || fstat(fd, &file))
		return fail(error, errno, "cannot read %s: %s", name, strerror(errno));
	if (got < (ssize_t)sizeof(header) || !reader__recognises(&header, got) || !header.version)
		return fail(error, EINVAL, "%s is not a recording, or is cut off in its header",
			    name);
	if (header.version > RECORDING_VERSION)
		return fail(
			error, EINVAL,
			"%s is a recording of format version %u, and this gcwhy reads up to %d: "
			"use a newer gcwhy",
			name, header.version, RECORDING_VERSION);

	struct reader *reader = xcalloc(1, sizeof(*reader));
	reader->fd = fd;
	reader->size = file.st_size;
	reader->whole_until = TIME_LIMIT;
	reader->zstd = ZSTD_createDCtx();
	*result = reader;
	return 0;
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	ZSTD_freeDCtx(reader->zstd);
	arrfree(reader->packed);
	arrfree(reader->payload);
	free(reader->damage);
	free(reader);
}

/* Ends the recording at `offset` for this pass and all later ones. */
static void cut(struct reader *reader, off_t offset, int64_t time_ns, const char *what)
{
	if (reader->damage && offset >= reader->size)
		return;
	free(reader->damage);
	reader->damage = xasprintf("The recording %s at byte %lld: this report covers what comes "
				   "before.",
				   what, (long long)offset);
	reader->size = offset;
	reader->whole_until = time_ns;
}

static bool inflate_chunk(struct reader *reader, const struct chunk *chunk, off_t offset)
{
	arrsetlen(reader->packed, chunk->size);
	if (!chunk->size || pread(reader->fd, reader->packed, chunk->size, offset) != chunk->size)
		return false;

	unsigned long long size = ZSTD_getFrameContentSize(reader->packed, chunk->size);
	if (size > CHUNK_MAX_BYTES)
		return false;
	arrsetlen(reader->payload, size + CODEC_EVENT_BYTES);
	memset(reader->payload + size, 0, CODEC_EVENT_BYTES);
	reader->payload_size = size;
	return ZSTD_decompressDCtx(reader->zstd, reader->payload, size, reader->packed,
				   chunk->size) == size;
}

/* Hands each payload of one kind to `use`, which says whether it made sense. */
static void each_chunk(struct reader *reader, enum chunk_kind kind,
		       bool (*use)(struct reader *, void *), void *context)
{
	off_t offset = sizeof(struct recording_header);
	struct chunk chunk = { 0 };

	while (chunk.kind != CHUNK_END) {
		off_t data = offset + (off_t)sizeof(chunk);
		int64_t before_ns = chunk.time_ns;
		const char *fault = NULL;
		bool has_head = data <= reader->size &&
				pread(reader->fd, &chunk, sizeof(chunk), offset) == sizeof(chunk);

		if (has_head &&
		    (chunk.magic != CHUNK_MAGIC || chunk.check != chunk__check(&chunk) ||
		     chunk.size > ZSTD_COMPRESSBOUND(CHUNK_MAX_BYTES)))
			fault = "is damaged";
		else if (!has_head || data + chunk.size > reader->size)
			fault = "is cut off";
		else if (chunk.kind == kind &&
			 !(inflate_chunk(reader, &chunk, data) && use(reader, context)))
			fault = "has a damaged chunk";
		if (fault) {
			cut(reader, offset, before_ns, fault);
			return;
		}
		offset = data + chunk.size;
	}
}

struct facts_visit {
	void (*visit)(void *context, const Rec__Facts *facts);
	void *context;
	char *arena;
	size_t used;
};

static void *arena_allocate(void *data, size_t size)
{
	struct facts_visit *visit = data;

	if (size > FACTS_MEMORY_BYTES - visit->used)
		return NULL;
	void *place = visit->arena + visit->used;
	visit->used += roundup(size, sizeof(uint64_t));
	return place;
}

static void arena_keep(void *data, void *pointer)
{
	(void)data;
	(void)pointer;
}

static bool use_facts(struct reader *reader, void *context)
{
	struct facts_visit *visit = context;
	ProtobufCAllocator allocator = { arena_allocate, arena_keep, visit };

	visit->used = 0;
	Rec__Facts *facts = rec__facts__unpack(&allocator, reader->payload_size, reader->payload);
	if (facts)
		visit->visit(visit->context, facts);
	return facts;
}

void reader__each_facts(struct reader *reader, void (*visit)(void *context, const Rec__Facts *),
			void *context)
{
	struct facts_visit call = { visit, context, xreserve(FACTS_MEMORY_BYTES), 0 };

	each_chunk(reader, CHUNK_FACTS, use_facts, &call);
	munmap(call.arena, FACTS_MEMORY_BYTES);
}

struct events_visit {
	void (*visit)(void *context, const struct event *events, size_t count);
	void *context;
	int64_t latest_ns;
};

static bool use_events(struct reader *reader, void *context)
{
	struct events_visit *visit = context;
	struct event events[BATCH_EVENTS];
	size_t count;

	decoder__start(&reader->decoder, reader->payload, reader->payload_size);
	while ((count = decoder__read(&reader->decoder, events, BATCH_EVENTS))) {
		if (events[0].time_ns < visit->latest_ns)
			return false;
		visit->latest_ns = events[count - 1].time_ns;
		visit->visit(visit->context, events, count);
	}
	return !reader->decoder.damaged;
}

void reader__each_events(struct reader *reader,
			 void (*visit)(void *context, const struct event *events, size_t count),
			 void *context)
{
	struct events_visit call = { visit, context, 0 };

	each_chunk(reader, CHUNK_EVENTS, use_events, &call);
}

const char *reader__damage(const struct reader *reader)
{
	return reader->damage;
}

int64_t reader__whole_until(const struct reader *reader)
{
	return reader->whole_until;
}
