#include "render/json/writer.h"

#include <json-c/json_object.h>
#include <math.h>

static void put_char(struct json *json, char c)
{
	json->size++;
	if (json->out)
		putc_unlocked(c, json->out);
}

static void put(struct json *json, const char *text)
{
	for (; *text; text++)
		put_char(json, *text);
}

/* Nearly all text needs no escapes, and json-c would allocate for each piece. */
static void put_quoted(struct json *json, const char *text)
{
	const char *at = text;

	while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\' && *at != '<')
		at++;
	if (!*at) {
		put_char(json, '"');
		put(json, text);
		put_char(json, '"');
		return;
	}
	struct json_object *string = json_object_new_string(text);

	for (at = json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE); *at; at++)
		if (*at == '<' && json->embedded)
			put(json, "\\u003c");
		else
			put_char(json, *at);
	json_object_put(string);
}

static bool on_one_line(const struct json *json)
{
	return json->embedded || json->row_depth;
}

static void break_line(struct json *json)
{
	if (on_one_line(json))
		return;
	put_char(json, '\n');
	for (int level = 0; level < json->depth; level++)
		put(json, "  ");
}

static void put_value(struct json *json, const char *key, const char *literal)
{
	if (json->has_members)
		put_char(json, ',');
	json->has_members = true;
	if (json->depth)
		break_line(json);
	if (key) {
		put_char(json, '"');
		put(json, key);
		put(json, on_one_line(json) ? "\":" : "\": ");
	}
	put(json, literal);
}

static void open_container(struct json *json, const char *key, const char *opener, char closer)
{
	put_value(json, key, opener);
	json->closers[json->depth++] = closer;
	json->has_members = false;
}

void json__object(struct json *json, const char *key)
{
	open_container(json, key, "{", '}');
}

void json__array(struct json *json, const char *key)
{
	open_container(json, key, "[", ']');
}

void json__row(struct json *json, const char *key)
{
	json__object(json, key);
	json->row_depth = json->row_depth ?: json->depth;
}

void json__end(struct json *json)
{
	json->depth--;
	if (!json->has_members && !on_one_line(json))
		put_char(json, '\n');
	json->has_members = true;
	break_line(json);
	put_char(json, json->closers[json->depth]);
	if (!json->depth)
		break_line(json);
	if (json->depth < json->row_depth)
		json->row_depth = 0;
}

void json__string(struct json *json, const char *key, const char *text)
{
	put_value(json, key, text ? "" : "null");
	if (text)
		put_quoted(json, text);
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
	put_value(json, key, value ? "true" : "false");
}

/* Writes value / 10^decimals. printf would take most of the time of a large report. */
static void put_fixed(struct json *json, const char *key, int64_t value, int decimals)
{
	char digits[32] = "", *at = digits + sizeof(digits) - 1;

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
	put_value(json, key, at);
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

	snprintf(digits, sizeof(digits), "%.6g", value);
	put_value(json, key, isfinite(value) ? digits : "null");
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
