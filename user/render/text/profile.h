/* What --stacks adds to the text report: CPU time beside real time, by function and by phase. */
#pragma once

#include "render/text/layout.h"

/* Prints nothing for a JVM with no profile. */
void text_profile__write(const struct layout *layout, const struct report_jvm *jvm);
