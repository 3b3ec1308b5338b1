/* Reads a recording up to its last whole chunk. Its facts and its events are read independently. */
#pragma once

#include "recording/unpacker.h"

struct reader;

/* Whether a file that starts with these bytes is a recording. */
bool reader__recognises(const void *start, size_t size);

/* `fd` must be seekable, and stays the caller's. `name` is for messages. */
int reader__open(int fd, const char *name, struct reader **reader, struct error *error);
void reader__free(struct reader *reader);

/* The next chunk of facts, valid until the next call; or NULL. */
const Rec__Facts *reader__next_facts(struct reader *reader);
void reader__rewind_facts(struct reader *reader);
/* The next batch of events, valid until the next call; or 0 at the end. There is no way back. */
size_t reader__next_events(struct reader *reader, const struct event **events);

/* A sentence on what was cut off or damaged, or NULL; and the time up to which all is whole. */
const char *reader__damage(const struct reader *reader);
int64_t reader__whole_until(const struct reader *reader);
