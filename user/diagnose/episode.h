/*
 * One JVM's triggers, for as long as they keep coming. The longer that lasts, the fewer of them are
 * worth a recording: an hour under a quota says little that its first minute did not.
 */
#pragma once

#include "diagnose/trigger.h"

/* This long without a trigger ends an episode. */
#define EPISODE_GAP_NS (120 * SECOND)

/* Starts zeroed. */
struct episode {
	int64_t start_ns, latest_ns; /* of its triggers */
	int64_t saved_ns;	     /* the latest that was worth a recording */
	/* What its recordings already show. */
	bool causes[CAUSE_COUNT];
	int64_t longest_ns, harm_ns;
};

/* Adds a trigger, or starts afresh with it. Returns whether it is worth a recording. */
bool episode__add(struct episode *episode, const struct trigger *trigger, int64_t now_ns);
