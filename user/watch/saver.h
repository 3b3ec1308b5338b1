/*
 * Saves recordings and prints their verdicts, in a thread of its own: a stuck disk or a full pipe
 * holds up neither the capture nor the metrics.
 */
#pragma once

#include <stdio.h>

#include "live/store.h"
#include "watch/trigger.h"

struct save {
	int snapshot;
	struct incident incident; /* none for a save on demand */
	int64_t unsaved;	  /* triggers that the rate limit dropped in its favour */
};

struct saver_counts {
	int64_t saved, failed;
};

struct saver;

/* The store must outlive the saver. */
struct saver *saver__start(const struct store *store, bool json, FILE *out);
/* Takes over the snapshot. It is dropped, and counted as failed, if too many are waiting. */
void saver__submit(struct saver *saver, const struct save *save);
/* Has a message printed on standard error. It is dropped if another is still waiting. */
void saver__warn(struct saver *saver, const char *message);
struct saver_counts saver__counts(struct saver *saver);
/* Finishes what is waiting, and frees. Returns false if it gave up on a stuck thread. */
bool saver__stop(struct saver *saver);
