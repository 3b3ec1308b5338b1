/* Where a command's result goes and in what form: -f, -o and --flame. */
#pragma once

#include <argp.h>

#include "render/render.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_HTML,
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PERFETTO,
	FORMAT_PPROF,
	FORMAT_COUNT,
};

/* The caller zeroes it. */
struct output {
	enum format format;
	enum flame_view flame;
	const char *path; /* NULL for standard output */
	bool format_given, flame_given;
	/* For the caller to set: files that -o must not replace, such as logs. NULLs are skipped.
	 */
	const char *const *inputs;
	size_t input_count;
};

/* An argp child, whose input is a struct output. Wrong usage exits with EXIT_USAGE. */
extern const struct argp output_argp;

const char *format__name(enum format format);

/* Sets the detail that the format needs: all_phases, lanes and timeline. */
void output__needs(const struct output *output, struct report_options *options);

/* Finds what would make output__write() fail, before the work is done. Changes no file. */
int output__check(struct output *output, struct error *error);

/* A file is replaced whole or not at all, and never if it is an input or a recording. */
int output__write(struct output *output, const struct report *report, struct error *error);

/* The same for a result that is not a report. */
int output__write_with(struct output *output,
		       void (*render)(const void *result, const struct render_options *, FILE *),
		       const void *result, struct error *error);
