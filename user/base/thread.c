#include "base/thread.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

pthread_t thread__start(const char *name, void *(*run)(void *), void *context)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	int error = pthread_create(&thread, &attributes, run, context);
	pthread_attr_destroy(&attributes);
	if (error) {
		fprintf(stderr, "gcwhy: cannot start a thread: %s\n", strerror(error));
		_exit(1);
	}
	pthread_setname_np(thread, name);
	return thread;
}

/*
 * It polls, since pthread_timedjoin_np() follows steps of the wall clock, and ThreadSanitizer does
 * not know that pthread_clockjoin_np() is a join.
 */
bool thread__join(pthread_t thread, int64_t patience_ns)
{
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience_ns;

	while (pthread_tryjoin_np(thread, NULL)) {
		if (clock_ns(CLOCK_MONOTONIC) >= deadline) {
			pthread_detach(thread);
			return false;
		}
		usleep(1000);
	}
	return true;
}

int wakeup__new(void)
{
	return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void wakeup__send(int wakeup)
{
	eventfd_write(wakeup, 1);
}

bool wakeup__wait(int wakeup, int fd, int64_t ns)
{
	struct pollfd fds[] = { { .fd = wakeup, .events = POLLIN },
				{ .fd = fd, .events = POLLIN } };
	struct timespec timeout = to_timespec(MAX(ns, 0));
	eventfd_t count;

	ppoll(fds, COUNT_OF(fds), &timeout, NULL);
	return fds[0].revents && eventfd_read(wakeup, &count) == 0;
}
