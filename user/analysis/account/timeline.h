/* Follows every thread through the scheduler's events, and gives each JVM's join their spans. */
#pragma once

#include "analysis/account/join.h"

/* It lists who ran on each CPU in `cpu_slices`, unless that is NULL. */
struct timeline *timeline__new(struct join_context *context, struct spool *cpu_slices);
void timeline__free(struct timeline *timeline);

struct jvm_timeline *timeline__add_jvm(struct timeline *timeline, const struct jvm_facts *jvm,
				       struct report_jvm *report);
/* Must follow any change of the facts. Until `all_known`, phases may come after their events. */
void timeline__take_facts(struct timeline *timeline, bool all_known);
/* Takes over an stb_ds array of phases. */
void timeline__add_phases(struct jvm_timeline *jvm, struct placed_phase *phases,
			  const struct outlook *outlook);

void timeline__add_events(struct timeline *timeline, const struct event *events, size_t count);
/* Moves on through time that has no events. */
void timeline__advance(struct timeline *timeline, int64_t time_ns);
/* After a gap in the recording, in which the end of a loss may have been. */
void timeline__end_losses(struct timeline *timeline);
/* Closes the phases that ended long enough ago. It is due before further events if this says so. */
bool timeline__must_settle(const struct timeline *timeline);
void timeline__settle(struct timeline *timeline);
/* No event will follow. What comes after `whole_until_ns` is unknown, whatever later facts say. */
void timeline__end(struct timeline *timeline, int64_t whole_until_ns);

struct timeline_progress {
	int64_t now_ns;
	int64_t oldest_ns; /* nothing from before this is still in use */
	int64_t events, lost_events;
};

struct timeline_progress timeline__progress(const struct timeline *timeline);

/* These give the times since their last call, as stb_ds arrays. A task's is on a CPU. */
struct report_thread *timeline__take_thread_times(struct jvm_timeline *jvm, int64_t now_ns);
uint64_t *timeline__take_task_times(struct timeline *timeline);
/* The phases closed since the last call, for the caller to free; or NULL. */
struct spool *timeline__take_phases(struct jvm_timeline *jvm);
/* Frees the places of the culprits that nothing refers to, once the closed phases are taken. */
void timeline__forget_culprits(struct timeline *timeline);

/* Closes all its phases, gives its report those and its threads, and frees. */
void timeline__finish_jvm(struct timeline *timeline, struct jvm_timeline *jvm);
