/* Gathers events and facts into chunks. */
#pragma once

#include "recording/chunk.h"
#include "recording/event.h"
#include "recording/facts.pb-c.h"

struct recorder;

struct recorder *recorder__new(const struct chunk_sink *sink);

/* Copies the facts. Any thread may call it, and it never waits for a disk. */
void recorder__add_facts(struct recorder *recorder, const Rec__Facts *facts);

/* Records one message: RECORD_FACT(recorder, notes, &note). */
#define RECORD_FACT(recorder, field, message)                                                      \
	do {                                                                                       \
		Rec__Facts one_fact = REC__FACTS__INIT;                                            \
		one_fact.n_##field = 1;                                                            \
		one_fact.field = (typeof(*one_fact.field)[]){ message };                           \
		recorder__add_facts(recorder, &one_fact);                                          \
	} while (0)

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
