/* A piece of a line, and the small parsers that eat it from either end. */
#pragma once

#include "base/base.h"

struct span {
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

HOT struct span span__of(const char *text)
{
	return (struct span){ text, text + strlen(text) };
}

HOT size_t span__size(struct span text)
{
	return text.end - text.at;
}

HOT struct span span__first(struct span text, size_t most)
{
	return (struct span){ text.at, text.at + MIN(span__size(text), most) };
}

/* The byte at `index`, or 0 past the end. */
HOT char span__peek(struct span text, size_t index)
{
	return index < span__size(text) ? text.at[index] : 0;
}

/* The byte `index` places before the last one, or 0. */
HOT char span__peek_back(struct span text, size_t index)
{
	return index < span__size(text) ? *(text.end - 1 - index) : 0;
}

HOT bool span__starts(struct span text, const char *word)
{
	return span__size(text) >= strlen(word) && memcmp(text.at, word, strlen(word)) == 0;
}

HOT bool span__ends(struct span text, const char *word)
{
	size_t size = strlen(word);

	return span__size(text) >= size && memcmp(text.end - size, word, size) == 0;
}

HOT bool span__is(struct span text, const char *word)
{
	return span__size(text) == strlen(word) && span__starts(text, word);
}

HOT const char *span__find(struct span text, char c)
{
	return memchr(text.at, c, span__size(text));
}

HOT const char *span__search(struct span text, const char *word)
{
	return memmem(text.at, span__size(text), word, strlen(word));
}

HOT bool span__take(struct span *text, const char *word)
{
	if (!span__starts(*text, word))
		return false;
	text->at += strlen(word);
	return true;
}

HOT bool span__take_back(struct span *text, const char *word)
{
	if (!span__ends(*text, word))
		return false;
	text->end -= strlen(word);
	return true;
}

/* Moves past the next `word`, however far it is. */
HOT bool span__seek(struct span *text, const char *word)
{
	const char *found = span__search(*text, word);

	if (found)
		text->at = found + strlen(word);
	return found;
}

HOT size_t span__skip_spaces(struct span *text)
{
	const char *from = text->at;

	while (text->at < text->end && *text->at == ' ')
		text->at++;
	return text->at - from;
}

HOT void span__trim_back(struct span *text)
{
	while (text->at < text->end && text->end[-1] == ' ')
		text->end--;
}

/* Takes the text up to the next space. */
HOT struct span span__take_word(struct span *text)
{
	struct span word = { text->at, span__find(*text, ' ') ?: text->end };

	text->at = word.end;
	return word;
}

/* Copies as much as fits, with a terminator. */
HOT void span__copy(struct span text, char *to, size_t room)
{
	size_t size = MIN(span__size(text), room - 1);

	memcpy(to, text.at, size);
	to[size] = 0;
}

/* Appends to an stb_ds array. */
HOT void span__append(struct span text, char **array)
{
	arr_append(*array, text.at, span__size(text));
}

/* Numbers stay below this, so that two of them can be added. */
#define MAX_NUMBER 4000000000000000000ULL

/* Each of the following returns UNKNOWN, and takes nothing, if the text is not what it reads. */

HOT int64_t span__take_integer(struct span *text)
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
HOT int64_t span__take_decimal(struct span *text)
{
	static const int32_t worth[] = { 1000000000, 100000000, 10000000, 1000000, 100000,
					 10000,	     1000,	100,	  10,	   1 };
	struct span rest = *text;
	int64_t whole = span__take_integer(&rest), part = 0;
	size_t places = 0;

	if ((uint64_t)whole >= MAX_NUMBER / SECOND)
		return UNKNOWN;
	if (is_point(span__peek(rest, 0)) && is_digit(span__peek(rest, 1))) {
		for (rest.at++; rest.at < rest.end && is_digit(*rest.at); rest.at++) {
			if (places < 9) {
				part = part * 10 + (*rest.at - '0');
				places++;
			}
		}
	}
	*text = rest;
	return whole * SECOND + part * worth[places];
}

/* A number of `unit`s, SECOND or MSEC, in nanoseconds. */
HOT int64_t span__take_time(struct span *text, int64_t unit)
{
	int64_t value = span__take_decimal(text);

	return value == UNKNOWN ? UNKNOWN : value / (SECOND / unit);
}

HOT int64_t span__take_time_back(struct span *text, int64_t unit)
{
	struct span number = { text->end, text->end };

	while (number.at > text->at && is_digit(number.at[-1]))
		number.at--;
	if (number.at - text->at >= 2 && is_point(number.at[-1]) && is_digit(number.at[-2]))
		for (number.at--; number.at > text->at && is_digit(number.at[-1]);)
			number.at--;

	const char *from = number.at;
	int64_t ns = span__take_time(&number, unit);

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
HOT int64_t span__take_size(struct span *text)
{
	struct span rest = *text;
	int64_t value = span__take_integer(&rest), parts = 1;

	if (is_point(span__peek(rest, 0))) {
		rest = *text;
		value = span__take_time(&rest, USEC);
		parts = 1000;
	}

	int shift = unit_shift(span__peek(rest, 0));

	if (value == UNKNOWN || shift < 0 || value >> (56 - shift))
		return UNKNOWN;
	text->at = rest.at + 1;
	return parts == 1 ? value << shift : (value << shift) / 1000;
}
