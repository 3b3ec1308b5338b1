/*
 *   stopwatch FILE COMMAND...
 *
 * Runs the command, and writes to FILE when it started and ended (CLOCK_MONOTONIC, in ns) and its
 * peak resident memory (in KB).
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: stopwatch FILE COMMAND...");

	long long start = now_ns();
	pid_t child = fork();
	struct rusage usage;
	int status;

	if (child == 0) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(1, "%s", argv[2]);

	long long end = now_ns();
	FILE *file = fopen(argv[1], "w");

	if (!file || fprintf(file, "%lld %lld %ld\n", start, end, usage.ru_maxrss) < 0 ||
	    fclose(file))
		err(1, "%s", argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
