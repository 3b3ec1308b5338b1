/* The text in a file, whatever compresses, archives or encodes it. */
#pragma once

#include "gclog/view.h"

struct text_file;

/* Takes over `fd`. `name` is for messages, and must outlive the file. */
struct text_file *text_file__new(int fd, const char *name);
void text_file__free(struct text_file *file);

/* Copies a pipe to a temporary file, so that it can be read again. */
int text_file__make_seekable(struct text_file *file, struct error *error);
/* Whether it holds members of its own. Reads no more than a pipe can give back. */
bool text_file__is_archive(struct text_file *file);

/*
 * Moves to the file with this index; one that is no archive has only file 0. Returns 1 and its
 * name, 0 if there is none, or a negative errno.
 */
int text_file__seek(struct text_file *file, size_t index, const char **name, struct error *error);
/* The next piece of that file, as UTF-8. Returns 1, 0 at its end, or a negative errno. */
int text_file__read(struct text_file *file, struct view *text, struct error *error);
