/* The scheduler's BPF programs, and the path from their buffers into a recorder. */
#pragma once

#include "jvm/jvm.h"
#include "recording/recorder.h"

struct scheduler;

/* Loads the programs. With `follow_forks`, a followed process's children are followed too. */
int scheduler__open(bool follow_forks, struct recorder *recorder, struct scheduler **scheduler,
		    struct error *error);
/* From then on the buffers must be drained. If it fails, it frees the scheduler and sets it NULL.
 */
int scheduler__attach(struct scheduler **scheduler, struct error *error);
/* Call it after scheduler__finish(). */
void scheduler__free(struct scheduler *scheduler);

/* Any thread may call these. */

/* Returns the time from which all the process's events are recorded. */
int64_t scheduler__follow(struct scheduler *scheduler, int32_t pid);
/* Reads the safepoint's state and operation whenever the VM thread leaves a CPU. */
bool scheduler__watch_safepoints(struct scheduler *scheduler, const struct jvm *jvm,
				 int32_t vm_tid);
/* Reads them every few ms of its running too, until the returned descriptor is closed; or -1. */
int scheduler__time_vm_thread(const struct scheduler *scheduler, int32_t vm_tid);
/* `vm_tid` is the thread whose watch ends with it, or 0. */
void scheduler__unfollow(struct scheduler *scheduler, int32_t pid, int32_t vm_tid);
/* Counts that change when a followed thread is renamed, at its id modulo `*slots`. */
const volatile uint8_t *scheduler__renames(const struct scheduler *scheduler, size_t *slots);
/* Says what this kernel lets the programs measure. */
void scheduler__describe(const struct scheduler *scheduler, Rec__Host *host);
void scheduler__count(const struct scheduler *scheduler, int64_t *events, int64_t *lost_events);

/* The rest is for the draining thread. */

/*
 * Records all events up to `until_ns`, and takes any snapshot that is due. Returns how long the
 * next call may wait, so that the buffers outlast the highest rate of switches.
 */
int64_t scheduler__drain(struct scheduler *scheduler, int64_t until_ns);
/* Has every name and state recorded again, after a keyframe. */
void scheduler__restate(struct scheduler *scheduler);
/*
 * Detaches, and waits for all that was drained to reach the recorder. Returns false if a stuck
 * thread was left behind: the recorder must then stay allocated.
 */
bool scheduler__finish(struct scheduler *scheduler);
int64_t scheduler__lost_details(const struct scheduler *scheduler);
