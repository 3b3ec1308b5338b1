/*
 * Who and what a recording is about. Only this step writes these structs: the others get them as
 * const, and keep what they work out in their own.
 *
 * Identities are the host, ticks, tasks, cgroups and JVMs. Details refer to them, and so come
 * after.
 */
#pragma once

#include "analysis/load/stacks.h"
#include "model/report.h"
#include "recording/unpacker.h"

/* One life of one tid, of any process. */
struct task {
	int64_t until_ns;  /* when the next task with this tid is born */
	uint32_t next;	   /* that task */
	uint32_t tid, pid; /* tid is 0 in a slot that is free */
	bool kernel, realtime;
	int64_t born_ns, named_ns;
	const char *name, *process_name;
	uint64_t cgroup_id;
	struct jvm_facts *jvm; /* of which it is a thread, or NULL */
	int32_t thread;
};

/* The first two of `facts.tasks`. */
enum {
	TASK_UNKNOWN,
	TASK_IDLE,
	FIRST_TASK
};

/* Where a thread was in the kernel during a long block. */
struct block {
	int64_t end_ns;
	enum cause cause; /* as far as the frames tell */
	const char *stack;
	const char *file; /* that it was writing to, or NULL */
	enum culprit_kind file_kind;
	bool dirties_mapping;
};

struct thread_sample {
	int64_t time_ns, run_ns, wait_ns;
};

struct thread_facts {
	uint32_t task; /* TASK_UNKNOWN in a slot that is free */
	uint32_t tid;
	const char *name;
	bool has_full_name;
	enum role role;
	enum generation generation;
	uint32_t *cpus;		       /* its affinity */
	struct block *blocks;	       /* in order of time */
	struct thread_sample *samples; /* without BPF; the first is never forgotten */
};

struct jvm_facts {
	ptrdiff_t index; /* its place in `facts.jvms` */
	uint32_t pid;
	int64_t born_ns, followed_ns, exited_ns;
	int64_t start_ns,
		end_ns; /* as far as the trace covers it; the end is NEVER until it is known */
	const char *name, *jdk;
	int jdk_major;
	enum collector collector;
	struct flag *flags;
	int64_t uptime_zero_ns, uptime_error_ns, monotonic_offset_ns;
	const char *hsperfdata_path, *log_path;
	Rec__Source__Kind source;
	int64_t source_ns;
	struct limits limits;
	struct memory_errors errors;
	int64_t limits_ns;	     /* when they were last sampled */
	struct interval *throttling; /* between samples in which some quota ran out */
	struct interval *freezes;    /* that polling saw, in order of time; the last may yet grow */
	struct thread_facts *threads;
	int32_t *free_threads;
	const char **notes;
};

struct tick {
	int64_t time_ns, epoch_ns, steal_ns;
};

/* A counter that a recording gives as a running total. */
struct growth {
	int64_t first, since_first;
};

struct facts {
	struct strings *strings;
	bool complete; /* no further identity will come */
	int64_t start_ns, end_ns;
	int64_t details_until_ns; /* the latest tick among the details */

	const char *kernel;
	bool sampled, measures_steal, measures_throttling, measures_reclaim;
	int64_t utc_offset_s, own_memory;
	struct growth own_cpu_ns, steal_ns, lost_details; /* steal is over all CPUs */
	int64_t forgotten_steal_ns;
	struct tick *ticks;

	struct task *tasks;
	uint32_t *task_of_tid; /* the first life of each */
	uint32_t *free_tasks, *unlinked_tasks;
	struct cgroup_entry *cgroups;
	struct jvm_facts **jvms;
	bool has_new_jvm;
	struct stack_samples stacks;
	const char **notes;
};

struct facts *facts__new(struct strings *strings);
void facts__free(struct facts *facts);

void facts__add_identities(struct facts *facts, const Rec__Facts *chunk);
/* Ties tasks to their JVMs. It comes between identities and details. */
void facts__link(struct facts *facts, bool complete);
void facts__add_details(struct facts *facts, const Rec__Facts *chunk);

/* Drops the blocks and samples from before that time. */
void facts__forget_details(struct facts *facts, int64_t before_ns);
/* For a capture that restates all at each keyframe: drops the identities that it no longer does. */
void facts__forget_identities(struct facts *facts, int64_t tasks_before_ns,
			      int64_t threads_before_ns);
void facts__forget_jvm(struct facts *facts, const struct jvm_facts *jvm);

/* The one that had this pid at that time, or NULL. */
struct jvm_facts *facts__find_jvm(const struct facts *facts, uint32_t pid, int64_t time_ns);
/* CLOCK_REALTIME less the host's CLOCK_MONOTONIC at that time, or UNKNOWN. */
int64_t facts__epoch_offset(const struct facts *facts, int64_t time_ns);
const char *facts__cgroup(const struct facts *facts, const struct task *task);
const char *facts__process_name(const struct facts *facts, const struct task *task);

/* Whether its phases must be told from its threads' events. Counters tell only of pauses. */
static inline bool jvm_facts__needs_events(const struct jvm_facts *jvm)
{
	return jvm->source == REC__SOURCE__KIND__COUNTERS ||
	       jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY;
}

/* The place in `tasks` of the one that had this tid, which is below ID_LIMIT, at that time. */
static inline uint32_t facts__find_task(const struct facts *facts, uint32_t tid, int64_t time_ns)
{
	uint32_t at = facts->task_of_tid[tid];

	while (time_ns >= facts->tasks[at].until_ns)
		at = facts->tasks[at].next;
	return at;
}

/* A time from a recording, brought within the range in which sums cannot overflow. */
static inline int64_t sane_time(int64_t ns)
{
	return MIN(MAX(ns, -TIME_LIMIT), TIME_LIMIT);
}
