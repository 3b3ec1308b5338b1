/* The text report of a JVM that is known from its log alone. */
#pragma once

#include "render/render.h"

void text__log_report(const struct report *report, const struct report_jvm *jvm,
		      const struct render_options *options, FILE *out);
