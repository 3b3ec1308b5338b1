/* How every format shows severities and a thread's states. The colours of causes are in the model.
 */
#pragma once

#include "model/harm.h"

#define ANSI_RESET "\033[0m"

struct severity_style {
	const char *label, *advice_label;
	struct colour colour; /* of a background */
};

const struct severity_style *palette__severity(enum severity severity);

/* A state takes the colour of its usual cause. */
const struct colour *palette__state(enum state state);
const char *palette__state_title(enum state state);

/* Black or white, whichever reads better on `rgb`. */
struct colour palette__ink(uint32_t rgb);
