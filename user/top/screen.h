/* The terminal view of a board. There can be one at a time. */
#pragma once

#include "top/board.h"

/* Starts zeroed. The caller sets the two texts. */
struct screen {
	char status[128];  /* for the title bar */
	char message[600]; /* shown in place of the keys, until one is pressed */
	void *terminal;
	bool opened;		       /* a phase is open */
	int64_t pid;		       /* the chosen JVM */
	int64_t serial;		       /* the chosen phase; 0 follows the latest */
	struct board_phase open_phase; /* a copy, since the board moves on */
};

/* Returns false if the terminal cannot be driven. */
bool screen__open(struct screen *screen);
void screen__close(struct screen *screen);
void screen__resize(void);
void screen__draw(struct screen *screen, const struct board *board);
/* Acts on the keys pressed, up to one that is the caller's: returns 's', 'q', or else 0. */
int screen__read_keys(struct screen *screen, const struct board *board);
