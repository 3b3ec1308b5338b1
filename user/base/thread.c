#include "base/thread.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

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

bool thread__join(pthread_t thread, int64_t patience_ns)
{
	struct timespec deadline = to_timespec(clock_ns(CLOCK_MONOTONIC) + patience_ns);

	if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0)
		return true;
	pthread_detach(thread);
	return false;
}
