/* Reads a recording up to its last whole chunk. Facts and events can each be read many times. */
#pragma once

#include "recording/event.h"
#include "recording/facts.pb-c.h"

struct reader;

/* Whether a file that starts with these bytes is a recording. */
bool reader__recognises(const void *start, size_t size);

/* `fd` must be seekable, and stays the caller's. `name` is for messages. */
int reader__open(int fd, const char *name, struct reader **reader, struct error *error);
void reader__free(struct reader *reader);

/* What a callback is given is valid only during the call. */
void reader__each_facts(struct reader *reader, void (*visit)(void *context, const Rec__Facts *),
			void *context);
void reader__each_events(struct reader *reader,
			 void (*visit)(void *context, const struct event *events, size_t count),
			 void *context);

/* A sentence on what was cut off or damaged, or NULL; and the time up to which all is whole. */
const char *reader__damage(const struct reader *reader);
int64_t reader__whole_until(const struct reader *reader);

/* An optional number, or UNKNOWN. */
#define FIELD(message, field) ((message)->has_##field ? (int64_t)(message)->field : UNKNOWN)
