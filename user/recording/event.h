/* A scheduler event, as recordings store it. The numbers here are part of the file format. */
#pragma once

#include "base/base.h"

/* Ids are those of gcwhy's pid namespace. A task outside it has its host id plus FOREIGN_ID. */
#define FOREIGN_ID (1U << 22)
#define ID_LIMIT (FOREIGN_ID << 1)

/* Switches are those of every task. The next five concern the threads of followed processes. */
enum event_kind {
	EVENT_SWITCH = 0,
	EVENT_WAKEUP = 1,
	EVENT_MIGRATE = 2,
	EVENT_THROTTLED = 3, /* before the switch or migration that ends a wait; 1 value: ns held */
	EVENT_RUN = 4,	     /* before the switch that ends a long run; values: enum run_value */
	EVENT_STATE = 5, /* from a snapshot, which has every running task too; values as above */
	EVENT_LOSS_BEGIN = 6,
	EVENT_LOSS_END = 7, /* 1 value: the events lost */
	EVENT_KIND_COUNT,
};

enum run_value {
	RUN_SYSTEM_NS = 0, /* the first three are the thread's totals since its birth */
	RUN_MINOR_FAULTS = 1,
	RUN_MAJOR_FAULTS = 2,
	RUN_STEAL_NS = 3,
	RUN_RECLAIM_NS = 4,
	EVENT_MAX_VALUES,
};

/* How a task left its CPU: one state, and for a blocked one any of the flags. */
enum leave {
	LEAVE_RUNNABLE = 0,
	LEAVE_THROTTLED = 1,
	LEAVE_SLEEPING = 2,
	LEAVE_UNINTERRUPTIBLE = 3,
	LEAVE_STOPPED = 4,
	LEAVE_FROZEN = 5,
	LEAVE_DEAD = 6,
	LEAVE_STILL_RUNNING = 7, /* in snapshots only */
	LEAVE_STATE_MASK = 7,
	LEAVE_IOWAIT = 1 << 3,
	LEAVE_MEMSTALL = 1 << 4,
	LEAVE_IN_WRITE = 1 << 5,
	LEAVE_IN_FAULT = 1 << 6,
};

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
