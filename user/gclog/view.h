/* A view of a piece of a line, and the small parsers that eat it from either end. */
#pragma once

#include "base/base.h"

struct view {
	const char *at, *end;
};

/* Inlined, so that a literal's length and a unit's divisions are worked out when compiling. */
#define HOT static inline __attribute__((always_inline))

HOT bool is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

HOT bool is_letter(char c)
{
	return (unsigned char)((c | 0x20) - 'a') < 26;
}

HOT bool is_point(char c)
{
	return c == '.' || c == ',';
}

HOT struct view view__of(const char *text)
{
	return (struct view){ text, text + strlen(text) };
}

HOT size_t view__size(struct view text)
{
	return text.end - text.at;
}

HOT struct view view__first(struct view text, size_t most)
{
	return (struct view){ text.at, text.at + MIN(view__size(text), most) };
}

/* The byte at `index`, or 0 past the end. */
HOT char view__peek(struct view text, size_t index)
{
	return index < view__size(text) ? text.at[index] : 0;
}

/* The byte `index` places before the last one, or 0. */
HOT char view__peek_back(struct view text, size_t index)
{
	return index < view__size(text) ? *(text.end - 1 - index) : 0;
}

HOT bool view__starts(struct view text, const char *word)
{
	return view__size(text) >= strlen(word) && memcmp(text.at, word, strlen(word)) == 0;
}

HOT bool view__ends(struct view text, const char *word)
{
	size_t size = strlen(word);

	return view__size(text) >= size && memcmp(text.end - size, word, size) == 0;
}

HOT bool view__is(struct view text, const char *word)
{
	return view__size(text) == strlen(word) && view__starts(text, word);
}

HOT const char *view__find(struct view text, char c)
{
	return memchr(text.at, c, view__size(text));
}

HOT const char *view__search(struct view text, const char *word)
{
	return memmem(text.at, view__size(text), word, strlen(word));
}

HOT bool view__take(struct view *text, const char *word)
{
	if (!view__starts(*text, word))
		return false;
	text->at += strlen(word);
	return true;
}

HOT bool view__take_back(struct view *text, const char *word)
{
	if (!view__ends(*text, word))
		return false;
	text->end -= strlen(word);
	return true;
}

/* Moves past the next `word`, however far it is. */
HOT bool view__seek(struct view *text, const char *word)
{
	const char *found = view__search(*text, word);

	if (found)
		text->at = found + strlen(word);
	return found;
}

HOT size_t view__skip_spaces(struct view *text)
{
	const char *from = text->at;

	while (text->at < text->end && *text->at == ' ')
		text->at++;
	return text->at - from;
}

HOT void view__trim_back(struct view *text)
{
	while (text->at < text->end && text->end[-1] == ' ')
		text->end--;
}

/* Takes the text up to the next space. */
HOT struct view view__take_word(struct view *text)
{
	struct view word = { text->at, view__find(*text, ' ') ?: text->end };

	text->at = word.end;
	return word;
}

/* Copies as much as fits, with a terminator. */
HOT void view__copy(struct view text, char *to, size_t room)
{
	size_t size = MIN(view__size(text), room - 1);

	memcpy(to, text.at, size);
	to[size] = 0;
}

/* Appends to an stb_ds array. */
HOT void view__append(struct view text, char **array)
{
	arr_append(*array, text.at, view__size(text));
}

/* Numbers stay below this, so that two of them can be added. */
#define MAX_NUMBER 4000000000000000000ULL

/* Each of the following returns UNKNOWN, and takes nothing, if the text is not what it reads. */

HOT int64_t view__take_integer(struct view *text)
{
	const char *at = text->at;
	uint64_t value = 0;

	while (at < text->end && is_digit(*at))
		value = value * 10 + (*at++ - '0');
	if (at == text->at || at - text->at > 19 || value > MAX_NUMBER)
		return UNKNOWN;
	text->at = at;
	return value;
}

/* "1.5" or "1,5", in billionths. */
HOT int64_t view__take_decimal(struct view *text)
{
	struct view rest = *text;
	int64_t value = view__take_integer(&rest);

	if ((uint64_t)value >= MAX_NUMBER / SECOND)
		return UNKNOWN;
	value *= SECOND;
	if (is_point(view__peek(rest, 0)) && is_digit(view__peek(rest, 1))) {
		rest.at++;
		for (uint32_t worth = SECOND / 10; is_digit(view__peek(rest, 0)); worth /= 10)
			value += (*rest.at++ - '0') * worth;
	}
	*text = rest;
	return value;
}

/* A number of `unit`s, SECOND or MSEC, in nanoseconds. */
HOT int64_t view__take_time(struct view *text, int64_t unit)
{
	int64_t value = view__take_decimal(text);

	return value == UNKNOWN ? UNKNOWN : value / (SECOND / unit);
}

HOT int64_t view__take_time_back(struct view *text, int64_t unit)
{
	struct view number = { text->end, text->end };

	while (number.at > text->at && is_digit(number.at[-1]))
		number.at--;
	if (number.at - text->at >= 2 && is_point(number.at[-1]) && is_digit(number.at[-2]))
		for (number.at--; number.at > text->at && is_digit(number.at[-1]);)
			number.at--;

	const char *from = number.at;
	int64_t ns = view__take_time(&number, unit);

	if (ns == UNKNOWN || number.at != number.end)
		return UNKNOWN;
	text->end = from;
	return ns;
}

/* The power of two that a size's unit stands for, or -1. */
HOT int unit_shift(char unit)
{
	return unit == 'K' ? 10 : unit == 'M' ? 20 : unit == 'G' ? 30 : unit == 'B' ? 0 : -1;
}

/* "512K" or "1.5G", in bytes. */
HOT int64_t view__take_size(struct view *text)
{
	struct view rest = *text;
	int64_t value = view__take_integer(&rest), parts = 1;

	if (is_point(view__peek(rest, 0))) {
		rest = *text;
		value = view__take_time(&rest, USEC);
		parts = 1000;
	}

	int shift = unit_shift(view__peek(rest, 0));

	if (value == UNKNOWN || shift < 0 || value >> (56 - shift))
		return UNKNOWN;
	text->at = rest.at + 1;
	return parts == 1 ? value << shift : (value << shift) / 1000;
}
