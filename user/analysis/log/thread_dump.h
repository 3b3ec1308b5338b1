/* The GC threads that a thread dump names, for logs that do not say how many workers there are. */
#pragma once

#include "base/base.h"
#include "model/terms.h"

struct thread_dump {
	int64_t threads[ROLE_COUNT];
	enum collector collector;
};

/* Takes jstack's or `kill -3`'s text, also wrapped or quoted. Fails if it names no GC thread. */
int thread_dump__read(const char *path, struct thread_dump *dump, struct error *error);
