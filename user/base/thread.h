/* Helper threads, which take no signals and may be left behind if they get stuck. */
#pragma once

#include <pthread.h>

#include "base/base.h"

/* Like the allocators, it ends the program with a message if it fails. */
pthread_t thread__start(const char *name, void *(*run)(void *), void *context);
/* Returns false, and detaches the thread, if it has not ended in time. */
bool thread__join(pthread_t thread, int64_t patience_ns);

/* An eventfd by which one thread wakes another. Sending takes no lock and never waits. */
int wakeup__new(void);
void wakeup__send(int wakeup);
/* Sleeps until woken, until `fd` (or -1) is readable, or for `ns`. Returns whether it was woken. */
bool wakeup__wait(int wakeup, int fd, int64_t ns);

static inline struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ ns / SECOND, ns % SECOND };
}
