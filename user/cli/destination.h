/* The file that a trace is saved to. */
#pragma once

#include "base/base.h"

/* The caller frees both strings. */
struct destination {
	char *path; /* NULL where no file could be made */
	int fd;
	char *detour; /* why it is not where it was meant to be, for the user; or NULL */
};

/*
 * Makes a new file that only its owner can read, and never touches one that exists. A `wanted`
 * name that is taken is an error. With no name it uses gcwhy-PID.rec, numbered if need be, in the
 * working directory or else the temporary one. Failing to make a file is no error: a
 * report matters more.
 */
int destination__create(struct destination *destination, const char *wanted, int32_t pid,
			struct error *error);
