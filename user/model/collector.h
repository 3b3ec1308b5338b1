/* The collectors, and how they differ. */
#pragma once

#include "base/base.h"

enum collector {
	COLLECTOR_UNKNOWN,
	COLLECTOR_SERIAL,
	COLLECTOR_PARALLEL,
	COLLECTOR_CMS,
	COLLECTOR_G1,
	COLLECTOR_ZGC,
	COLLECTOR_SHENANDOAH,
	COLLECTOR_OPENJ9,
	COLLECTOR_COUNT,
};

struct collector_row {
	const char *name; /* in JSON and recordings */
	const char *title;
	const char *flags[2]; /* either chooses it, after "-XX:+" */
	const char *banner;   /* what follows "Using " in its log, or NULL */
	bool has_concurrent_workers;
	bool avoids_full_gc;  /* so a full collection is a failure */
	bool has_one_pool;    /* the same workers do pauses and concurrent phases */
	bool vm_thread_works; /* it has no pause workers */
	bool control_thread_works;
	bool logs_pause_times; /* user, sys and real, with the right flags */
	bool logs_concurrent_times;
	bool logs_by_cycle; /* the gc tag has only whole cycles; their phases are under gc+phases */
};

extern const struct collector_row collectors[COLLECTOR_COUNT];

/* COLLECTOR_UNKNOWN for a name that no row has, and for NULL. */
enum collector collector__named(const char *name);
