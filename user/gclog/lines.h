/* Bytes to lines, without what mail clients, container runtimes and journald put around them. */
#pragma once

#include "gclog/view.h"

#define MAX_WRAPPERS 4

struct splitter {
	char *partial;
	bool overlong, after_return;
	char *plain;
};

struct lines {
	void *context;
	/* `last` is a hint that the next line is a unified record, and so no part of this one. */
	void (*line)(void *context, struct view line, bool last);
	int64_t *overlong;
	/* Runtimes split long lines, and interleave the pieces of stdout and stderr. */
	struct splitter splitters[MAX_WRAPPERS][2];
};

void lines__feed(struct lines *lines, struct view bytes);
/* Passes on lines that have no newline yet. */
void lines__end(struct lines *lines);
void lines__free(struct lines *lines);
