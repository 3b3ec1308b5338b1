/*
 * One traced process, as the parts of the observer share it. Each such target has a thread that
 * reads the process (target.c) and one that reads its log (target_log.c), so that whatever blocks
 * holds up nothing else. The observer's own thread finds targets and sees them exit.
 */
#pragma once

#include "base/thread.h"
#include "capture/capture.h"
#include "capture/sched/scheduler.h"
#include "jvm/description.h"
#include "jvm/threads.h"

#include <stdatomic.h>

#define TARGET_THREAD "gcwhy-jvm"
#define LOG_THREAD "gcwhy-log"

/* What all targets of one observer share. The lock is never held across anything that blocks. */
struct observation {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	char *named_log; /* --log */
	bool past;
	int32_t launched_pid; /* or 0 */
	int finder_wake;

	/* Set before any target is followed. */
	struct recorder *recorder;
	struct scheduler *scheduler;
	struct stacks *stacks;

	atomic_bool stopping, named_log_claimed;
};

enum target_state {
	TARGET_PENDING, /* not yet known to be a JVM */
	TARGET_GONE,
	TARGET_NO_JVM,
	TARGET_JVM,
};

struct target {
	struct observation *shared;
	int32_t id;
	bool may_exec; /* it may be about to become a JVM */
	int wake, log_wake;

	/* Under the lock. `process` and `jvm` are fixed once the state is TARGET_JVM. */
	enum target_state state;
	bool dismissed, finished;
	int32_t watched_tid; /* its VM thread, if BPF reads the safepoint state there */
	struct process process;
	struct jvm *jvm;
	char name[64];

	_Atomic int64_t followed_ns, exited_ns; /* 0 until then */

	/* Fixed before the log's thread starts. */
	struct description first_description;
	struct uptime_zero first_zero;

	atomic_bool restate_due, log_restate_due; /* a keyframe has passed: one for each thread */
	atomic_bool ending;	     /* the log's thread is to read to the end and return */
	atomic_bool reading_log;     /* it is in a call that waits for the log's disk */
	atomic_bool has_source;	     /* it has recorded where phases come from */
	_Atomic int64_t log_read_ns; /* when such a call last returned */
};

/* Starts its thread, which examines the process and, if it is a JVM, waits to be followed. */
struct target *target__new(struct observation *shared, int32_t id, bool may_exec);
/* Call it once the target is `finished`. It does not block. */
void target__free(struct target *target);

/* The body of the log's thread. */
void *target__follow_log(void *target);
#define target__note(target, ...)                                                                  \
	recorder__note((target)->shared->recorder, (target)->process.pid, __VA_ARGS__)
#define STUCK_LOG_NOTE "The GC log's filesystem stopped answering, so phases may be missing."
void target__record_source(struct target *target, Rec__Source__Kind kind, const char *path);
