/* The command after `--`: started, but held before its exec until the trace is ready. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

struct launch {
	pid_t pid;
	int gate; /* a socket: a byte starts the child, and a failed exec sends back its errno */
};

/* With `keep_stdout`, the command's standard output goes to standard error instead. */
int launch__prepare(struct launch *launch, char **command, bool keep_stdout, struct error *error);
int launch__release(struct launch *launch, const char *program, struct error *error);
/* Whether the command has exited. */
bool launch__is_over(struct launch *launch);
