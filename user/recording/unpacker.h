/* Turns chunks back into facts and events. What it returns is valid until its next call. */
#pragma once

#include "recording/chunk.h"
#include "recording/event.h"
#include "recording/facts.pb-c.h"

struct unpacker *unpacker__new(void);
void unpacker__free(struct unpacker *unpacker);

/* NULL if the chunk is damaged. */
const Rec__Facts *unpacker__facts(struct unpacker *unpacker, const struct chunk *chunk);

void unpacker__start_events(struct unpacker *unpacker, const struct chunk *chunk);
/* The chunk's next batch of events, in order of time. Returns 0 at its end, or at damage. */
size_t unpacker__events(struct unpacker *unpacker, const struct event **events);
bool unpacker__met_damage(const struct unpacker *unpacker);

/* An optional number, or UNKNOWN. */
#define FIELD(message, field) ((message)->has_##field ? (int64_t)(message)->field : UNKNOWN)
