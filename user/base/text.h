/* Untrusted names made safe to show, and the figures that sentences are built from. */
#pragma once

#include "base/base.h"

/*
 * Returns an allocated copy that is valid UTF-8 with no control, line-breaking or
 * direction-changing characters: each such byte becomes \xNN. Cleaning twice changes nothing.
 */
char *text__clean(const char *bytes);

/* Appends to an allocated string, which may start as NULL. */
void text__append(char **text, const char *format, ...) PRINTF_LIKE(2);

/* A set of cleaned strings, so that equal names are one pointer. Starts zeroed. */
struct strings {
	struct string_entry *entries;
};

/* The cleaned form of `bytes`, valid until strings__free(). NULL gives NULL. */
const char *strings__add(struct strings *strings, const char *bytes);
bool strings__has(struct strings *strings, const char *clean);
const char *strings__format(struct strings *strings, const char *format, ...) PRINTF_LIKE(2);
void strings__free(struct strings *strings);

/*
 * For a set that lives for weeks. Each strings__add() is a use, and strings__drop() ends one.
 * Only strings__sweep() frees the strings that have none left.
 */
void strings__drop(struct strings *strings, const char *clean);
void strings__replace(struct strings *strings, const char **clean, const char *bytes);
void strings__sweep(struct strings *strings);

/* The bytes of the longest start of UTF-8 text that fits both limits, in whole characters. */
size_t text__fitting(const char *text, size_t bytes, int characters);

/* Returned by value, so that `duration(ns).text` can be an argument to printf. */
struct figure {
	char text[64];
};

struct figure duration(int64_t ns);	/* "0.25 ms", "304 ms", "3.1 s", "unknown" */
struct figure byte_size(int64_t bytes); /* "512 MB" */
struct figure percent(double share);	/* "82%", "0.2%" */
struct figure counted(int64_t count, const char *noun); /* "1 pause", "3 pauses" */

static inline const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}
