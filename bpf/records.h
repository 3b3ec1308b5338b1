/*
 * What the scheduler programs hand to user space. Events are copied into recordings untranslated,
 * so user/capture/sched/lanes.c asserts that their numbers are those of the file format.
 */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

/* Ids are those of gcwhy's pid namespace. A task outside it has its host id plus FOREIGN_TASK. */
#define FOREIGN_TASK (1U << 22)
#define TASK_ID_LIMIT (FOREIGN_TASK << 1)

enum record_kind {
	RECORD_SWITCH, /* any task */
	RECORD_WAKEUP, /* this and the next five: threads of followed processes */
	RECORD_MIGRATE,
	RECORD_THROTTLED, /* before the switch or migration that ends a wait; 1 value: ns held */
	RECORD_RUN,	  /* before the switch that ends a long run; values: enum run_counter */
	RECORD_STATE, /* from a snapshot, which also has every task on a CPU; values as for a run */
	RECORD_LOSS_BEGIN, /* these two are made by user space */
	RECORD_LOSS_END,   /* 1 value: the events lost */
	RECORD_EVENT_KINDS,
	/* These become facts, not events. */
	RECORD_TASK = 16,
	RECORD_BLOCK,
	RECORD_SAFEPOINT,
};

enum run_counter {
	COUNTER_SYSTEM_NS, /* the first three are the thread's totals since its birth */
	COUNTER_MINOR_FAULTS,
	COUNTER_MAJOR_FAULTS,
	COUNTER_STEAL_NS,
	COUNTER_RECLAIM_NS,
	COUNTER_COUNT,
};

/* How a task left its CPU: one state, and for a blocked one any of the flags. */
enum off_cpu {
	OFF_CPU_RUNNABLE,
	OFF_CPU_THROTTLED,
	OFF_CPU_SLEEPING,
	OFF_CPU_UNINTERRUPTIBLE,
	OFF_CPU_STOPPED,
	OFF_CPU_FROZEN,
	OFF_CPU_DEAD,
	OFF_CPU_STILL_RUNNING, /* in snapshots only */
	OFF_CPU_STATE_MASK = 7,
	OFF_CPU_IOWAIT = 1 << 3,
	OFF_CPU_MEMSTALL = 1 << 4,
	OFF_CPU_IN_WRITE = 1 << 5,
	OFF_CPU_IN_FAULT = 1 << 6,
};

enum task_flag {
	TASK_IS_KERNEL = 1 << 0,
	TASK_IS_REALTIME = 1 << 1,
};

/* Every record starts with this, and its kind gives its size. */
struct record {
	__u64 time_ns;
	__u32 tid_and_kind;  /* the low 24 bits, and the high 8 */
	__u32 other_and_how; /* other: a switch's `prev`, a task's pid, otherwise a CPU */
};

#define RECORD_ID_BITS 24
#define RECORD_ID_MASK ((1U << RECORD_ID_BITS) - 1)

struct values_record {
	struct record head;
	__u64 values[COUNTER_COUNT + 1];
};

struct task_record {
	struct record head;
	__u64 born_ns;
	__u64 cgroup_id;
	char name[16];
	char process_name[16];
};

#define BLOCK_FRAMES 24

struct block_record {
	struct record head;
	__u32 file_mode; /* of what it was writing to, or 0 */
	char file_name[60];
	__u64 frames[BLOCK_FRAMES];
};

/* `other` is the pid and `how` the new state. */
struct safepoint_record {
	struct record head;
	__u64 run_start_ns; /* or the last look at the state, if that is later */
	__u64 operation;    /* its vtable, or 0 */
};

struct safepoint_watch {
	__u64 state_at, operation_at; /* the JVM's variables */
	__u64 read_ns;
	__u64 operation; /* this and the next: when last read */
	__u32 state;
	__u32 pid; /* another process may get the tid before the watch is removed */
};

#define NO_SAFEPOINT_STATE 3

#define SEEN_TASKS 8192
#define WATCH_FILTER_SIZE 4096
#define RENAME_SLOTS 16384

/*
 * One CPU's ring. The hooks run with interrupts off, so it has one writer and needs no lock.
 * A record that starts near the end runs on into LANE_SLACK instead of wrapping.
 */
struct lane {
	/* Written by that CPU. */
	__u64 head;
	__u64 switched_ns; /* when the running task came in */
	__u64 run_time_ns; /* its sum_exec_runtime then */
	__u64 steal_ns;	   /* the runqueue's total when last read */
	__u64 stack_ns;	   /* when a stack was last taken */
	__u64 lost;
	__u64 lost_from_ns; /* the first loss that the reader has not seen */
	__u32 running;
	__u32 padding[17];
	/* Written by the reader, on a cache line of its own. */
	__u64 tail;
	__u64 lost_seen;
	__u64 more_padding[14];
	/* Digests of the tasks whose names this CPU has sent. */
	__u32 seen[SEEN_TASKS];
	__u8 data[];
};

#define LANE_SLACK 256

_Static_assert(sizeof(struct record) == 16, "records are multiples of 16 bytes");
_Static_assert(sizeof(struct values_record) == 64 && sizeof(struct task_record) == 64, "likewise");
_Static_assert(__builtin_offsetof(struct lane, tail) == 128, "the reader's line is apart");

/* What every BPF object is told before it loads. */
struct kernel_settings {
	__u32 pid_namespace; /* the inode of gcwhy's, or 0 in the host's */
	__u32 cgroup_v1;     /* the CPU controller is on a v1 hierarchy */
};
