#include "recording/recorder.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <zstd.h>

#include "base/mailbox.h"
#include "recording/codec.h"

#define FACTS_CHUNK_BYTES (256 << 10)

struct recorder {
	struct chunk_sink sink;
	struct mailbox facts; /* packed messages, as stb_ds arrays */
	atomic_bool ended;
	ZSTD_CCtx *zstd;
	struct encoder encoder;
};

struct recorder *recorder__new(const struct chunk_sink *sink)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->sink = *sink;
	mailbox__init(&recorder->facts);
	recorder->zstd = ZSTD_createCCtx();
	ZSTD_CCtx_setParameter(recorder->zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(recorder->zstd, ZSTD_c_checksumFlag, 1);
	return recorder;
}

void recorder__add_facts(struct recorder *recorder, const Rec__Facts *facts)
{
	size_t size = rec__facts__get_packed_size(facts);
	uint8_t *packed = NULL;

	if (!size || recorder->ended)
		return;
	if (size > CHUNK_MAX_BYTES - FACTS_CHUNK_BYTES) {
		recorder__note(recorder, 0, "%zu bytes of facts were too large to record.", size);
		return;
	}
	arrsetlen(packed, size);
	rec__facts__pack(facts, packed);
	mailbox__post(&recorder->facts, packed);
}

void recorder__note(struct recorder *recorder, uint32_t pid, const char *format, ...)
{
	char text[1024];
	Rec__Note note = { FACT(note), .text = text, .has_pid = pid != 0, .pid = pid };
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	RECORD_FACT(recorder, notes, &note);
}

static void emit(struct recorder *recorder, enum chunk_kind kind, const void *payload, size_t size,
		 int64_t time_ns)
{
	size_t room = ZSTD_compressBound(size);
	struct chunk *chunk = xrealloc(chunk__new_empty(kind, time_ns), sizeof(*chunk) + room);

	size = ZSTD_compress2(recorder->zstd, chunk->data, room, payload, size);
	/* Only a lack of memory fails here. The reader reports the empty chunk as damage. */
	chunk->size = ZSTD_isError(size) ? 0 : size;
	chunk->check = chunk__check(chunk);
	recorder->sink.take(recorder->sink.context, xrealloc(chunk, chunk__bytes(chunk)));
}

static void flush_events(struct recorder *recorder, int64_t time_ns)
{
	size_t size = encoder__close(&recorder->encoder);

	if (size)
		emit(recorder, CHUNK_EVENTS, recorder->encoder.payload, size, time_ns);
}

/* Protocol buffers that are joined end to end read as one. */
static void flush_facts(struct recorder *recorder, int64_t time_ns)
{
	AUTO_ARRAY uint8_t **messages = (uint8_t **)mailbox__take(&recorder->facts);
	AUTO_ARRAY uint8_t *joined = NULL;

	arr_each (message, messages) {
		arr_append(joined, *message, arrlenu(*message));
		arrfree(*message);
		if (arrlen(joined) >= FACTS_CHUNK_BYTES || message == &arrlast(messages)) {
			emit(recorder, CHUNK_FACTS, joined, arrlen(joined), time_ns);
			arrfree(joined);
		}
	}
}

void recorder__add_event(struct recorder *recorder, const struct event *event)
{
	if (encoder__add(&recorder->encoder, event))
		flush_events(recorder, recorder->encoder.latest_ns);
}

/* Events go first: a tick in the facts promises that all events up to it are there. */
void recorder__flush(struct recorder *recorder, int64_t time_ns)
{
	flush_events(recorder, time_ns);
	flush_facts(recorder, time_ns);
}

void recorder__keyframe(struct recorder *recorder, int64_t time_ns)
{
	recorder__flush(recorder, time_ns);
	recorder->sink.take(recorder->sink.context, chunk__new_empty(CHUNK_KEYFRAME, time_ns));
}

void recorder__end(struct recorder *recorder, int64_t time_ns)
{
	recorder->ended = true;
	recorder__flush(recorder, time_ns);
	recorder->sink.take(recorder->sink.context, chunk__new_empty(CHUNK_END, time_ns));
}

void recorder__free(struct recorder *recorder)
{
	AUTO_ARRAY uint8_t **unsent = (uint8_t **)mailbox__take(&recorder->facts);

	arr_each (message, unsent)
		arrfree(*message);
	ZSTD_freeCCtx(recorder->zstd);
	free(recorder);
}
