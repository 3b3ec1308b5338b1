/* Gathers events and facts into chunks. */
#pragma once

#include "recording/chunk.h"
#include "recording/event.h"
#include "recording/facts.pb-c.h"

struct recorder *recorder__new(const struct chunk_sink *sink);

/* Copies the facts. Any thread may call it, and it never waits for a disk. */
void recorder__add_facts(struct recorder *recorder, const Rec__Facts *facts);

/* Opens a message's initialiser: Rec__Note note = { FACT(note), .text = text }. */
#define FACT(type) PROTOBUF_C_MESSAGE_INIT(&rec__##type##__descriptor)

/* Records one message: RECORD_FACT(recorder, notes, &note). */
#define RECORD_FACT(recorder, field, message)                                                      \
	recorder__add_facts(recorder, &(Rec__Facts){ FACT(facts), .n_##field = 1,                  \
						     .field = (typeof(message)[]){ message } })

/* Sets an optional number: SET_FIELD(&tick, epoch_ns, now). */
#define SET_FIELD(message, field, value) ((message)->has_##field = 1, (message)->field = (value))
/* The same, unless the value is UNKNOWN. */
#define SET_KNOWN(message, field, value)                                                           \
	do {                                                                                       \
		int64_t known = (value);                                                           \
		if (known != UNKNOWN)                                                              \
			SET_FIELD(message, field, known);                                          \
	} while (0)

/* Records a sentence for the report: about one JVM, or with pid 0 about the whole trace. */
void recorder__note(struct recorder *recorder, uint32_t pid, const char *format, ...)
	PRINTF_LIKE(3);

/* The rest is for one thread only. Events come in order of time. */
void recorder__add_event(struct recorder *recorder, const struct event *event);
void recorder__flush(struct recorder *recorder, int64_t time_ns);
/* Flushes, and starts a part that can be read without what came before. */
void recorder__keyframe(struct recorder *recorder, int64_t time_ns);
/* Flushes and ends the recording. Facts that a stuck thread adds later are dropped. */
void recorder__end(struct recorder *recorder, int64_t time_ns);
void recorder__free(struct recorder *recorder);
