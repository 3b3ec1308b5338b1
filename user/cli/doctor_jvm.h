/* The part of gcwhy doctor that looks at one process. */
#pragma once

#include <pthread.h>

#include "render/text/layout.h"

struct examination {
	int32_t pid;
	pthread_t thread;
	char *text; /* what to print; NULL if it is no JVM */
};

/* The body of its thread. */
void *doctor__examine(void *examination);

/* One finding: "ok" and `good`, or "no" and `bad`. */
void doctor__line(const struct layout *layout, bool ok, const char *good, const char *bad);
