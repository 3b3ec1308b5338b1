/*
 * ThreadSanitizer 14 does not know glibc's waits on a chosen clock, so it would miss the order that
 * they give and report false races. In its build they become the older waits that it knows.
 */
#include <pthread.h>
#include <semaphore.h>

#include "base/base.h"

static struct timespec on_wall_clock(clockid_t clock, const struct timespec *deadline)
{
	int64_t left_ns = deadline->tv_sec * SECOND + deadline->tv_nsec - clock_ns(clock);
	int64_t wall_ns = clock_ns(CLOCK_REALTIME) + left_ns;

	return (struct timespec){ wall_ns / SECOND, wall_ns % SECOND };
}

int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
			 const struct timespec *deadline)
{
	struct timespec wall = on_wall_clock(clock, deadline);

	return pthread_timedjoin_np(thread, result, &wall);
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
	struct timespec wall = on_wall_clock(clock, deadline);

	return sem_timedwait(semaphore, &wall);
}
