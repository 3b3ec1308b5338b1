/* Numbers given on the command line. Wrong ones end the program through argp_error(). */
#pragma once

#include <argp.h>

#include "base/base.h"

/* Appends "PID" or "PID,PID..." to an stb_ds array. */
void argument__pids(struct argp_state *state, const char *text, int32_t **pids);
/* A positive number of `unit_ns`, which may have a fraction, in nanoseconds. */
int64_t argument__duration(struct argp_state *state, const char *option, const char *text,
			   int64_t unit_ns);
/* Bytes, or with K, M or G. */
int64_t argument__size(struct argp_state *state, const char *option, const char *text,
		       int64_t least);
