#include "render/json/writer.h"

#include <math.h>
#include <yajl/yajl_gen.h>

struct json {
	yajl_gen gen;
	FILE *out;
	bool embedded;
	int depth, row_depth; /* `row_depth` is 0 outside a row */
	uint64_t arrays;      /* a bit for each open container, the innermost lowest */
	size_t used, flushed;
	char buffer[1 << 16]; /* yajl prints a few bytes at a time, which is slow through stdio */
};

static void emit(struct json *json, const char *bytes, size_t size)
{
	json->flushed += size;
	if (json->out)
		fwrite(bytes, 1, size, json->out);
}

static void flush(struct json *json)
{
	const char *at = json->buffer, *end = at + json->used, *bracket;

	while (json->embedded && (bracket = memchr(at, '<', end - at))) {
		emit(json, at, bracket - at);
		emit(json, "\\u003c", 6);
		at = bracket + 1;
	}
	emit(json, at, end - at);
	json->used = 0;
}

static void print(void *context, const char *text, size_t size)
{
	struct json *json = context;

	for (size_t i = 0; i < size; i++) {
		if (json->used == sizeof(json->buffer))
			flush(json);
		json->buffer[json->used++] = text[i];
	}
}

static struct json *start(FILE *out, bool embedded)
{
	struct json *json = xcalloc(1, sizeof(*json));

	json->out = out;
	json->embedded = embedded;
	json->gen = yajl_gen_alloc(NULL);
	yajl_gen_config(json->gen, yajl_gen_print_callback, print, json);
	yajl_gen_config(json->gen, yajl_gen_indent_string, "  ");
	yajl_gen_config(json->gen, yajl_gen_beautify, !embedded);
	return json;
}

struct json *json__new(FILE *out)
{
	return start(out, false);
}

struct json *json__new_embedded(FILE *out)
{
	return start(out, true);
}

size_t json__size(const struct json *json)
{
	return json->flushed + json->used;
}

size_t json__finish(struct json *json)
{
	flush(json);
	size_t size = json->flushed;
	yajl_gen_free(json->gen);
	free(json);
	return size;
}

static void put_text(struct json *json, const char *text)
{
	if (text)
		yajl_gen_string(json->gen, (const unsigned char *)text, strlen(text));
}

static void open_container(struct json *json, const char *key, bool array)
{
	put_text(json, key);
	(array ? yajl_gen_array_open : yajl_gen_map_open)(json->gen);
	json->arrays = json->arrays << 1 | array;
	json->depth++;
}

void json__object(struct json *json, const char *key)
{
	open_container(json, key, false);
}

void json__array(struct json *json, const char *key)
{
	open_container(json, key, true);
}

void json__row(struct json *json, const char *key)
{
	open_container(json, key, false);
	if (json->embedded || json->row_depth)
		return;
	json->used--; /* the newline that yajl put after the brace */
	json->row_depth = json->depth;
	yajl_gen_config(json->gen, yajl_gen_beautify, false);
}

void json__end(struct json *json)
{
	(json->arrays & 1 ? yajl_gen_array_close : yajl_gen_map_close)(json->gen);
	json->arrays >>= 1;
	if (json->depth-- == json->row_depth) {
		json->row_depth = 0;
		yajl_gen_config(json->gen, yajl_gen_beautify, true);
	}
}

void json__string(struct json *json, const char *key, const char *text)
{
	put_text(json, key);
	if (text)
		put_text(json, text);
	else
		yajl_gen_null(json->gen);
}

void json__strings(struct json *json, const char *key, const char **texts)
{
	json__array(json, key);
	arr_each (text, texts)
		json__string(json, NULL, *text);
	json__end(json);
}

void json__bool(struct json *json, const char *key, bool value)
{
	put_text(json, key);
	yajl_gen_bool(json->gen, value);
}

/* Writes value / 10^decimals. printf would take most of the time of a large report. */
static void put_fixed(struct json *json, const char *key, int64_t value, int decimals)
{
	char digits[32], *end = digits + sizeof(digits), *at = end;

	if (value == UNKNOWN) {
		json__string(json, key, NULL);
		return;
	}
	uint64_t rest = llabs(value);
	for (; decimals && rest % 10 == 0; decimals--)
		rest /= 10;
	do {
		*--at = (char)('0' + rest % 10);
		rest /= 10;
		if (--decimals == 0)
			*--at = '.';
	} while (rest || decimals >= 0);
	if (value < 0)
		*--at = '-';
	put_text(json, key);
	yajl_gen_number(json->gen, at, end - at);
}

void json__integer(struct json *json, const char *key, int64_t value)
{
	put_fixed(json, key, value, 0);
}

void json__ms(struct json *json, const char *key, int64_t ns)
{
	put_fixed(json, key, ns, 6);
}

void json__real(struct json *json, const char *key, double value)
{
	char digits[32];

	if (!isfinite(value)) {
		json__string(json, key, NULL);
		return;
	}
	int size = snprintf(digits, sizeof(digits), "%.6g", value);
	put_text(json, key);
	yajl_gen_number(json->gen, digits, size);
}

void json__known_string(struct json *json, const char *key, const char *text)
{
	if (text)
		json__string(json, key, text);
}

void json__known_integer(struct json *json, const char *key, int64_t value)
{
	if (value != UNKNOWN)
		json__integer(json, key, value);
}

void json__known_ms(struct json *json, const char *key, int64_t ns)
{
	if (ns != UNKNOWN)
		json__ms(json, key, ns);
}
