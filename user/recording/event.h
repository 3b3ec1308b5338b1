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

/* CPU numbers in a recording are below this, and times below TIME_LIMIT (36 years of uptime). */
#define CPU_LIMIT 8192
#define TIME_LIMIT (1LL << 60)

static inline int event__value_count(enum event_kind kind)
{
	if (kind == EVENT_RUN || kind == EVENT_STATE)
		return EVENT_MAX_VALUES;
	return kind == EVENT_THROTTLED || kind == EVENT_LOSS_END;
}
