/*
 * Streams JSON in constant memory. `key` is NULL for an element of an array. What is UNKNOWN or
 * NULL is written as null, except by the json__known_* forms, which leave the member out. The
 * stream is not locked, so no other thread may use it until json__finish().
 */
#pragma once

#include <stdio.h>

#include "base/base.h"

struct json;

/* Indented, but for rows. */
struct json *json__new(FILE *out);
/* On one line, and safe inside an HTML <script> element. With no stream it only counts bytes. */
struct json *json__new_embedded(FILE *out);
/* The bytes written so far. */
size_t json__size(const struct json *json);
/* Returns the bytes written in all. */
size_t json__finish(struct json *json);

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
