#include "model/harm.h"

#include <ctype.h>

const char *const severity_names[SEVERITY_COUNT] = { "healthy", "unknown", "minor", "serious" };
const char *const victim_names[VICTIM_COUNT] = { NULL, "gc", "application" };

static bool has_word(const char *text)
{
	while (*text && !isalnum((unsigned char)*text))
		text++;
	return *text;
}

/*
 * A number at the end is the thread's own: "pool-3-thread-17" is of "pool-3-thread-*". A name that
 * is a phrase tells of the task in hand, and all its numbers change.
 */
char *pool__name(const char *thread)
{
	static const char digits[] = "0123456789";
	char *name = xcalloc(strlen(thread) + 1, 1), *out = name;
	bool is_phrase = strchr(thread, ' ') != strrchr(thread, ' ');

	for (const char *at = thread; *at;) {
		size_t length = strspn(at, digits);

		if (length && at > thread && (is_phrase || !has_word(at + length)))
			*out++ = '*';
		else
			out = mempcpy(out, at, length ?: 1);
		at += length ?: 1;
	}
	return name;
}
