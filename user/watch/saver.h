/*
 * Saves recordings and prints their verdicts, in a thread of its own: a stuck disk or a full pipe
 * holds up neither the capture nor the metrics.
 */
#pragma once

#include <stdio.h>

#include "base/mailbox.h"
#include "base/thread.h"
#include "live/live.h"
#include "live/store.h"

struct save {
	int snapshot;		  /* or why there is none, as a negative errno */
	struct incident incident; /* none for a save on demand */
	int64_t unsaved;	  /* triggers since the last save that got no recording */
	int64_t trouble_ns;	  /* as alarm__trouble_since() gives it */
};

/* The caller fills in the first three and zeroes the rest. */
struct saver {
	struct store store;
	/* Prints the line for a recording. `path` is NULL if it could not be saved. */
	void (*announce)(const struct save *, const struct report *, const char *path, FILE *);
	FILE *out;
	int64_t trouble_ns; /* whose first recording the store spares */
	_Atomic int64_t saved, failed;
	_Atomic int waiting;
	_Atomic bool dropped; /* and the user has not been told yet */
	struct mailbox saves; /* NULL is the last */
	pthread_t thread;
};

void saver__start(struct saver *saver);
/* Takes over the snapshot. It is dropped, and counted as failed, if too many are waiting. */
void saver__submit(struct saver *saver, const struct save *save);
/* Finishes what is waiting. Returns false if it gave up on a stuck thread, which still uses it. */
bool saver__stop(struct saver *saver);

void announce__text(const struct save *save, const struct report *report, const char *path,
		    FILE *out);
void announce__json(const struct save *save, const struct report *report, const char *path,
		    FILE *out);
