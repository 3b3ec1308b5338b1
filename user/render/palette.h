/* One colour per cause, for every format. A state takes the colour of its usual cause. */
#pragma once

#include <stdint.h>

#include "model/terms.h"

#define ANSI_RESET "\033[0m"

struct colour {
	uint32_t rgb;
	short xterm;	  /* the nearest of a terminal's 256, as curses numbers them */
	const char *ansi; /* makes it the colour of text */
	const char *fill; /* makes it the background, under text that can be read on it */
};

const struct colour *palette__part(enum cause part);
const struct colour *palette__state(enum state state);

/* Frames of a flame graph that stand for no cause or state. */
enum frame_colour {
	FRAME_PLAIN,
	FRAME_PAUSE,
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_COLOUR_COUNT,
};

const struct colour *palette__frame(enum frame_colour frame);

/* Black or white, whichever reads better on `rgb`. */
uint32_t palette__ink(uint32_t rgb);
