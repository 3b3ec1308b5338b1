/* A scheduler event, as recordings store it. The kinds and flags are those of bpf/records.h. */
#pragma once

#include "base/base.h"
#include "records.h"

struct event {
	int64_t time_ns;
	uint8_t kind; /* enum event_kind */
	uint8_t how;  /* SWITCH: how `prev` left (enum leave); STATE: where the thread is */
	uint16_t cpu; /* WAKEUP, MIGRATE: where the thread is queued now */
	uint32_t tid; /* SWITCH: the task that comes in; 0 is idle */
	uint32_t prev;
	int64_t values[EVENT_MAX_VALUES]; /* as many as its kind has */
};
