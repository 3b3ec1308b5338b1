/*
 * Burns CPU for the incident lab.
 *
 *   hog [-n NAME] [-f MS] [-i MS -b MS] SECONDS
 *
 * -n renames it, -f does the burning in child processes that live MS each, and -b with -i
 * alternates between burning and idling. It always ends by itself, whatever becomes of its parent.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void burn(double ms)
{
	for (double end = now_ms() + ms; now_ms() < end;)
		for (volatile int i = 0; i < 1000; i++)
			;
}

/* Prints each child's pid, so that blame can be checked against it. */
static void burn_in_child(double ms)
{
	pid_t child = fork();

	if (child == 0) {
		burn(ms);
		_exit(0);
	}
	dprintf(STDOUT_FILENO, "%d\n", child);
	waitpid(child, NULL, 0);
}

static int usage(void)
{
	fputs("usage: hog [-n NAME] [-f MS] [-i MS -b MS] SECONDS\n", stderr);
	return 2;
}

int main(int argc, char **argv)
{
	double child_ms = 0, busy_ms = 100, idle_ms = 0;

	for (int option; (option = getopt(argc, argv, "n:f:b:i:")) != -1;) {
		if (option == 'n')
			prctl(PR_SET_NAME, optarg);
		else if (option == 'f')
			child_ms = atof(optarg);
		else if (option == 'b')
			busy_ms = atof(optarg);
		else if (option == 'i')
			idle_ms = atof(optarg);
		else
			return usage();
	}
	if (optind != argc - 1)
		return usage();
	for (double end = now_ms() + atof(argv[optind]) * 1e3; now_ms() < end;) {
		if (child_ms)
			burn_in_child(child_ms);
		else
			burn(busy_ms);
		if (idle_ms)
			usleep(idle_ms * 1e3);
	}
	return 0;
}
