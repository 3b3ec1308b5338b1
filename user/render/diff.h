/* The formats of a comparison. Write errors are left in the stream. */
#pragma once

#include "diff/diff.h"
#include "render/json/writer.h"
#include "render/render.h"

void render_diff__text(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__json(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__html(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__folded(const struct diff *diff, const struct render_options *options, FILE *out);
void render_diff__svg(const struct diff *diff, const struct render_options *options, FILE *out);

/* Writes the members of the JSON form into an object that the caller has opened. */
void json__diff(struct json *json, const struct diff *diff);
