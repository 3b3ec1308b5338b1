/* Where a command's result goes and in what form: -f, -o and --flame. */
#pragma once

#include <argp.h>

#include "render/render.h"

/* The caller zeroes it. */
struct output {
	bool compares; /* set before parsing if the result will be a diff */
	const struct format *format;
	bool is_text; /* the format is for people, and not for a program */
	enum flame_view flame;
	const char *path; /* NULL for standard output */
	bool flame_given;
	/* Set by the caller: files that -o must not replace. NULLs are skipped. */
	const char *const *inputs;
	size_t input_count;
};

/* An argp child, whose input is a struct output. Wrong usage exits with EXIT_USAGE. */
extern const struct argp output_argp;

/* Sets the detail that the format needs: all_phases, lanes and timeline. */
void output__needs(const struct output *output, struct report_options *options);

/* Finds what would make output__write() fail, before the work is done. Changes no file. */
int output__check(struct output *output, struct error *error);

/* A file is replaced whole or not at all, and never if it is an input or a recording. */
int output__write(struct output *output, const struct report *report, struct error *error);
int output__write_diff(struct output *output, const struct diff *diff, struct error *error);
