/* The one line that `watch` prints for a recording. `path` is NULL if it could not be saved. */
#pragma once

#include "watch/saver.h"

void announce__text(const struct save *save, struct report *report, const char *path, FILE *out);
void announce__json(const struct save *save, struct report *report, const char *path, FILE *out);
