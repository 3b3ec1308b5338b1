/* Writes a synthetic recording of any size, to time the analysis. */
#include <argp.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "../../tests/support/simulation.h"

#define MOST_JVMS 40
#define MOST_THREADS 40000

static struct simulation plan = {
	.cpus = 2,
	.jvms = 1,
	.workers = 2,
	.app_threads = 50,
	.hogs = 4,
	.events = 10000000,
	.seed = 1,
};
static const char *path;

static long long number(struct argp_state *state, const char *text, long long most)
{
	long long value = (long long)strtod(text, NULL);

	if (value < 1 || value > most)
		argp_error(state, "%s is not between 1 and %lld", text, most);
	return value;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	if (key == 'e')
		plan.events = number(state, text, INT64_MAX);
	else if (key == 'c')
		plan.cpus = number(state, text, CPU_LIMIT);
	else if (key == 'j')
		plan.jvms = number(state, text, MOST_JVMS);
	else if (key == 'w')
		plan.workers = number(state, text, MOST_THREADS);
	else if (key == 't')
		plan.app_threads = number(state, text, MOST_THREADS);
	else if (key == ARGP_KEY_ARG)
		path = text;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_usage(state);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

int main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "events", 'e', "N", 0, "Scheduler events (10000000)" },
		{ "cpus", 'c', "N", 0, "CPUs (2)" },
		{ "jvms", 'j', "N", 0, "JVMs (1)" },
		{ "workers", 'w', "N", 0, "GC workers in each JVM (2)" },
		{ "threads", 't', "N", 0, "Application threads in each JVM (50)" },
		{ 0 },
	};

	argp_parse(&(struct argp){ options, parse_option, "FILE" }, argc, argv, 0, NULL, NULL);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0) {
		perror(path);
		return EXIT_FAILURE;
	}
	struct script *script = script__new(fd, plan.cpus);
	plan.hogs = 2 * plan.cpus;
	simulation__play(&plan, script, NULL);
	return close(script__end(script)) ? EXIT_FAILURE : EXIT_SUCCESS;
}
