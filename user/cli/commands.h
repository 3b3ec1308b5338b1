/* The commands, and how they read their arguments and input files. */
#pragma once

#include <argp.h>

#include "live/live.h"

#define EXIT_USAGE 2

/* The keys of options that have no letter. */
enum {
	OPTION_DIR = 256,
	OPTION_FLAME,
	OPTION_GC,
	OPTION_JSON,
	OPTION_LISTEN,
	OPTION_LOG,
	OPTION_MAX_SIZE,
	OPTION_OVER,
	OPTION_SAVE,
	OPTION_STACKS,
	OPTION_THREADS,
	OPTION_WINDOW,
};

/* Each takes its own arguments, with argv[0] as "gcwhy NAME", and returns a status. */
int command__trace(int argc, char **argv);
int command__report(int argc, char **argv);
int command__diff(int argc, char **argv);
int command__top(int argc, char **argv);
int command__watch(int argc, char **argv);
int command__doctor(int argc, char **argv);

/* Prints the error if the command failed. */
int exit_status(bool failed, const struct error *error);

/* Wrong values end the program through argp_error(). */

/* Parses -p, -d and --log, as the end of a command's own parser. */
error_t argument__scope(struct argp_state *state, int key, const char *text, struct scope *scope);
/* Appends "PID" or "PID,PID..." to an stb_ds array. */
void argument__pids(struct argp_state *state, const char *text, int32_t **pids);
/* A positive number of `unit_ns`, which may have a fraction, in nanoseconds. */
int64_t argument__duration(struct argp_state *state, const char *option, const char *text,
			   int64_t unit_ns);
/* Bytes, or with K, M or G. */
int64_t argument__size(struct argp_state *state, const char *option, const char *text,
		       int64_t least);

/* Diagnoses one recording, or any number of logs, told apart by content. "-" is standard input. */
int input__analyse(const char *const *paths, size_t count, const struct report_options *options,
		   struct report **report, struct error *error);
/* Analyses an open recording, and leaves diagnose() to the caller. `name` is for messages. */
int input__read_recording(int fd, const char *name, const struct report_options *options,
			  struct report **report, struct error *error);

/* False for anything but a regular file, so that nothing is consumed. */
bool input__is_recording(const char *path);
