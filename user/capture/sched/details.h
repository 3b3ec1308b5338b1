/* Turns the records that are not events into facts, in a thread of its own: naming can be slow. */
#pragma once

#include "capture/sched/operations.h"
#include "recording/recorder.h"

struct details *details__new(struct recorder *recorder, struct operations *operations);
/* Takes over an stb_ds array of whole records. Returns false if it had to drop them. */
bool details__add(struct details *details, uint8_t *records);
/* Forgets which tasks and cgroups it has recorded. */
void details__restate(struct details *details);
/*
 * Records what is waiting, and frees. Returns false if the thread was left behind: the recorder
 * must then stay allocated.
 */
bool details__finish(struct details *details, int64_t patience_ns);
