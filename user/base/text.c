#include "base/text.h"

#include <stdarg.h>

struct string_entry {
	char *key;
	int64_t uses;
};

static bool is_shown(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool not_a_character = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe ||
			       code == 0xffff || code > 0x10ffff;

	return !control && !layout && !not_a_character;
}

/* The length of the character at `at`, or 0 where it must be escaped. */
static size_t shown_length(const unsigned char *at)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = __builtin_clz(~((uint32_t)*at << 24));

	if (length == 0)
		return is_shown(*at);
	if (length == 1 || length > 4)
		return 0;
	uint32_t code = *at & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code >= smallest[length] && is_shown(code) ? length : 0;
}

char *text__clean(const char *bytes)
{
	char *clean = xrealloc(NULL, strlen(bytes) * 4 + 1), *out = clean;

	for (const unsigned char *at = (const unsigned char *)bytes; *at;) {
		size_t length = shown_length(at);

		if (length) {
			out = mempcpy(out, at, length);
			at += length;
		} else {
			out += sprintf(out, "\\x%02x", *at++);
		}
	}
	*out = '\0';
	return xrealloc(clean, out - clean + 1);
}

size_t text__fitting(const char *text, size_t bytes, int characters)
{
	size_t fitting = 0;

	for (size_t at = 0; at <= bytes; at++) {
		if ((text[at] & 0xc0) == 0x80)
			continue;
		fitting = at;
		if (!text[at] || characters-- <= 0)
			break;
	}
	return fitting;
}

static void append_list(char **text, const char *format, va_list args)
{
	size_t used = *text ? strlen(*text) : 0;
	va_list again;

	va_copy(again, args);
	size_t room = (size_t)vsnprintf(NULL, 0, format, again) + 1;
	va_end(again);
	*text = xrealloc(*text, used + room);
	vsnprintf(*text + used, room, format, args);
}

void text__append(char **text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append_list(text, format, args);
	va_end(args);
}

const char *strings__add(struct strings *strings, const char *bytes)
{
	if (!bytes)
		return NULL;
	ptrdiff_t at = shgeti(strings->entries, bytes);

	if (at < 0) {
		struct string_entry entry = { text__clean(bytes), 0 };

		if (strings__has(strings, entry.key)) {
			at = shgeti(strings->entries, entry.key);
			free(entry.key);
		} else {
			at = shlen(strings->entries);
			shputs(strings->entries, entry);
		}
	}
	strings->entries[at].uses++;
	return strings->entries[at].key;
}

void strings__drop(struct strings *strings, const char *clean)
{
	if (clean)
		shgetp(strings->entries, clean)->uses--;
}

void strings__replace(struct strings *strings, const char **clean, const char *bytes)
{
	strings__drop(strings, *clean);
	*clean = strings__add(strings, bytes);
}

void strings__sweep(struct strings *strings)
{
	for (ptrdiff_t i = shlen(strings->entries) - 1; i >= 0; i--) {
		struct string_entry entry = strings->entries[i];

		if (entry.uses)
			continue;
		(void)shdel(strings->entries, entry.key);
		free(entry.key);
	}
}

bool strings__has(struct strings *strings, const char *clean)
{
	return shgeti(strings->entries, clean) >= 0;
}

const char *strings__format(struct strings *strings, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	append_list(&text, format, args);
	va_end(args);
	return strings__add(strings, text);
}

void strings__free(struct strings *strings)
{
	map_each (entry, strings->entries)
		free(entry->key);
	shfree(strings->entries);
}

static struct figure figure(double value, int decimals, const char *unit)
{
	struct figure result;

	snprintf(result.text, sizeof(result.text), "%.*f%s", decimals, value, unit);
	return result;
}

struct figure duration(int64_t ns)
{
	if (ns == UNKNOWN)
		return (struct figure){ "unknown" };
	if (ns >= 2 * HOUR)
		return figure((double)ns / HOUR, 1, " h");
	if (ns >= 2 * SECOND)
		return figure((double)ns / SECOND, ns < 100 * SECOND, " s");
	if (ns >= 10 * MSEC || ns == 0)
		return figure(to_ms(ns), 0, " ms");
	return figure(to_ms(ns), ns >= MSEC ? 1 : ns >= 100 * USEC ? 2 : 3, " ms");
}

struct figure byte_size(int64_t bytes)
{
	if (bytes == UNKNOWN)
		return (struct figure){ "unknown" };
	if (bytes >= 10LL << 30)
		return figure((double)bytes / (1 << 30), 1, " GB");
	if (bytes >= 1 << 20)
		return figure((double)bytes / (1 << 20), bytes < 10 << 20, " MB");
	return figure((double)bytes / (1 << 10), 0, " KB");
}

struct figure percent(double share)
{
	return figure(share * 100, share > 0 && share < 0.01, "%");
}

struct figure counted(int64_t count, const char *noun)
{
	struct figure result;

	snprintf(result.text, sizeof(result.text), "%" PRId64 " %s%s", count, noun, plural(count));
	return result;
}
