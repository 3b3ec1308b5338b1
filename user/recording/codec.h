/*
 * Events as bytes. Times go in one stream and all else in another: the first is noise and the
 * second repeats, and zstd does better on each alone. docs/architecture.md has the layout.
 */
#pragma once

#include "recording/event.h"

#define CODEC_STREAM_BYTES (128 << 10)
#define CODEC_EVENT_BYTES 80 /* the most that one event adds to a stream */
#define CODEC_PAYLOAD_BYTES (sizeof(uint32_t) + 2 * (CODEC_STREAM_BYTES + CODEC_EVENT_BYTES))

/* What the next event is written against. It starts zeroed in each chunk. */
struct codec_context {
	int64_t time_ns;
	uint32_t cpu;
	uint32_t running[CPU_LIMIT];
};

struct encoder {
	struct codec_context context;
	int64_t latest_ns; /* of any event, in this chunk or before */
	size_t shapes_used, times_used;
	uint8_t payload[CODEC_PAYLOAD_BYTES];
	uint8_t times[CODEC_STREAM_BYTES + CODEC_EVENT_BYTES];
};

/* Returns whether the encoder is now full. */
bool encoder__add(struct encoder *encoder, const struct event *event);
/* Puts the chunk together in `payload`, returns its size (0 with no events), and starts afresh. */
size_t encoder__close(struct encoder *encoder);

struct decoder {
	struct codec_context context;
	const uint8_t *shapes, *shapes_end, *times, *times_end;
	bool damaged;
};

/* CODEC_EVENT_BYTES of zeros must follow the payload, so that bounds are checked once an event. */
void decoder__start(struct decoder *decoder, const uint8_t *payload, size_t size);
/* Returns how many events it wrote; 0 at the end, or at damage. */
size_t decoder__read(struct decoder *decoder, struct event *events, size_t room);
