/*
 * Streams JSON in constant memory. `key` needs no escapes, and is NULL for an element of an array.
 * What is UNKNOWN or NULL is written as null, except by the json__known_* forms, which leave the
 * member out. The stream is not locked, so no other thread may use it meanwhile.
 */
#pragma once

#include "base/base.h"

/* The caller sets the first two, and zeroes the rest. */
struct json {
	FILE *out;	  /* NULL only counts the bytes */
	bool embedded;	  /* on one line, and safe in an HTML <script>; otherwise it is indented */
	size_t size;	  /* written so far */
	char closers[32]; /* the brackets that end the open containers */
	int depth, row_depth; /* the second is 0 outside a row */
	bool has_members;     /* of the innermost container */
};

void json__object(struct json *json, const char *key);
/* An object that takes one line, with all that is in it. */
void json__row(struct json *json, const char *key);
void json__array(struct json *json, const char *key);
/* Closes the innermost object, row or array. */
void json__end(struct json *json);

void json__string(struct json *json, const char *key, const char *text);
/* An stb_ds array of them. */
void json__strings(struct json *json, const char *key, const char **texts);
void json__bool(struct json *json, const char *key, bool value);
void json__integer(struct json *json, const char *key, int64_t value);
/* To six significant digits; null where it is not finite. */
void json__real(struct json *json, const char *key, double value);
/* Milliseconds, exact to the nanosecond, so that printed parts sum to a printed whole. */
void json__ms(struct json *json, const char *key, int64_t ns);

void json__known_string(struct json *json, const char *key, const char *text);
void json__known_integer(struct json *json, const char *key, int64_t value);
void json__known_ms(struct json *json, const char *key, int64_t ns);
