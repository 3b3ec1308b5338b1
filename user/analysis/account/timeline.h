/* Follows every thread through the scheduler's events, and gives each JVM's join their spans. */
#pragma once

#include "analysis/account/join.h"

struct timeline_progress {
	int64_t now_ns;	   /* the caller may move it on through time that has no events */
	int64_t oldest_ns; /* nothing from before this is still in use */
	int64_t events, lost_events;
	int open_losses;
};

/* It keeps `done` up to date, and lists who ran on each CPU in `cpu_slices` unless that is NULL. */
struct timeline *timeline__new(struct join_context *context, struct spool *cpu_slices,
			       struct timeline_progress *done);
void timeline__free(struct timeline *timeline);

struct jvm_timeline *timeline__add_jvm(struct timeline *timeline, const struct jvm_facts *jvm,
				       struct report_jvm *report);
/* Must follow any change of the facts. Until `all_known`, phases may come after their events. */
void timeline__take_facts(struct timeline *timeline, bool all_known);
/* Takes over the phases of an stb_ds array. */
void timeline__add_phases(struct jvm_timeline *jvm, const struct placed_phase *phases,
			  const struct outlook *outlook);

void timeline__add_events(struct timeline *timeline, const struct event *events, size_t count);
/* Closes the phases that ended long enough ago. It is due before further events if this says so. */
bool timeline__must_settle(const struct timeline *timeline);
void timeline__settle(struct timeline *timeline);
/* No event will follow, and what comes after that time is unknown. */
void timeline__end(struct timeline *timeline, int64_t whole_until_ns);

/* An stb_ds array of each task's time on a CPU since the last call. */
uint64_t *timeline__take_task_times(struct timeline *timeline);
/* Gives the JVM's report the threads' times and the closed phases since the last call. */
void timeline__report_jvm(struct timeline *timeline, struct jvm_timeline *jvm);
/* The same, once it has closed all its phases. It frees the rest. */
void timeline__finish_jvm(struct timeline *timeline, struct jvm_timeline *jvm);
