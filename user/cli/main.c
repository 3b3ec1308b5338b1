#include <malloc.h>
#include <stdio.h>

#include "cli/commands.h"

const char *argp_program_version = "gcwhy " GCWHY_VERSION;

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *purpose;
} commands[] = {
	{ "trace", command__trace,
	  "Trace JVMs, save a recording and explain it (the default; root)" },
	{ "report", command__report, "Explain a recording, or GC logs alone" },
	{ "diff", command__diff, "Compare two recordings or logs, phase by phase" },
	{ "top", command__top, "Show live which JVMs are hurt, and by what (root)" },
	{ "watch", command__watch,
	  "Record serious harm when it comes, and serve Prometheus metrics (root)" },
	{ "doctor", command__doctor, "Say what this kernel and these JVMs allow" },
};

static void print_help(FILE *out)
{
	fputs("Usage: gcwhy [COMMAND] [OPTION...]\n"
	      "Was my JVM hurt, was it the GC or the host, and what do I change?\n\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].purpose);
	fputs("\n`gcwhy COMMAND --help` lists a command's options.\n", out);
}

static int run(const struct command *command, int argc, char **argv)
{
	static char name[32];

	snprintf(name, sizeof(name), "gcwhy %s", command->name);
	argv[0] = name;
	return command->run(argc, argv);
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "-";

	argp_err_exit_status = EXIT_USAGE;
	/* With a fixed threshold, large tables such as the kernel's BTF go back when freed. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (word[0] == '-')
		return run(&commands[0], argc, argv);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (!strcmp(word, commands[i].name))
			return run(&commands[i], argc - 1, argv + 1);
	complain("there is no command '%s'", word);
	print_help(stderr);
	return EXIT_USAGE;
}
