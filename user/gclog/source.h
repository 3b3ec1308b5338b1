/* The text in a file, whatever compresses, archives or encodes it. */
#pragma once

#include "gclog/span.h"

struct source;

/* Takes over `fd`. `name` is for messages, and must outlive the source. */
struct source *source__new(int fd, const char *name);
void source__free(struct source *source);

/* Copies a pipe to a temporary file, so that it can be read again. */
int source__make_seekable(struct source *source, struct error *error);
/* Whether it holds members of its own. Reads no more than a pipe can give back. */
bool source__is_archive(struct source *source);

/*
 * Moves to the file with this index; one that is no archive has only file 0. Returns 1 and its
 * name, 0 if there is none, or a negative errno.
 */
int source__seek(struct source *source, size_t index, const char **name, struct error *error);
/* The next piece of that file, as UTF-8. Returns 1, 0 at its end, or a negative errno. */
int source__read(struct source *source, struct span *text, struct error *error);
