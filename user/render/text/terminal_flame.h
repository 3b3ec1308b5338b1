#pragma once

#include "render/render.h"

/* A few lines of at most 100 columns, under a heading; nothing where the JVM has no such time. */
void render__terminal_flame(const struct report_jvm *jvm, const struct render_options *options,
			    FILE *out);
