/* The output formats. Each renders the report model and nothing else. */
#pragma once

#include "model/report.h"

enum flame_view {
	FLAME_WALL,
	FLAME_THREADS,
	FLAME_STACKS,
};

struct render_options {
	enum flame_view flame;
	bool colour;	  /* the output is a terminal that wants it */
	bool flame_given; /* the user chose the view, and so gets it whatever the verdict */
};

/* Write errors are left in the stream, for the caller to check. */
void render__text(const struct report *report, const struct render_options *options, FILE *out);
void render__json(const struct report *report, const struct render_options *options, FILE *out);
void render__html(const struct report *report, const struct render_options *options, FILE *out);
void render__folded(const struct report *report, const struct render_options *options, FILE *out);
void render__svg(const struct report *report, const struct render_options *options, FILE *out);
void render__perfetto(const struct report *report, const struct render_options *options, FILE *out);
void render__pprof(const struct report *report, const struct render_options *options, FILE *out);

/* The formats of a comparison. */
struct diff;
void render_diff__text(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__json(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__html(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__folded(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__svg(const struct diff *diff, const struct render_options *options, FILE *out);
