/* The screen of one traced JVM. */
#pragma once

#include "render/text/layout.h"

void text__trace_report(const struct report *report, const struct report_jvm *jvm,
			const struct render_options *options, FILE *out);
