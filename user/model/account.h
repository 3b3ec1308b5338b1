/* Where the wall time of a traced phase, or of many, went, and who took it. */
#pragma once

#include "model/terms.h"

#define NOBODY (-1) /* for an index into a JVM's `threads` or `culprits` */

/* One thread's time within a phase. */
struct thread_time {
	int32_t thread;
	int64_t ns[STATE_COUNT];
};

struct blame {
	enum cause cause;
	int32_t culprit; /* or NOBODY */
	int64_t wall_ns;
};

/* Time of the GC and VM threads under one native stack. */
struct stack_time {
	enum role role; /* of the threads */
	enum state state;
	const char **frames; /* outermost first; kernel frames end in "_[k]" */
	int64_t ns;
};

struct account {
	int64_t parts[PART_COUNT]; /* sums to the wall time */
	struct blame *blames;	   /* per cause they sum to its part; none for work and nesting */
	int64_t undisturbed_ns;
	int64_t crew_ns[STATE_COUNT];
	int64_t cpu_by_role[ROLE_COUNT];
	struct thread_time *threads; /* those that did more than sleep */
	struct stack_time *stacks;   /* in groups, with --stacks */
};

/* Adds to a part of the wall time and to its culprit. */
void account__blame(struct account *account, enum cause cause, int32_t culprit, int64_t wall_ns);
/* The thread's row, made if need be; valid until the next row is made. */
struct thread_time *account__thread(struct account *account, int32_t thread);
/* Adds one account to another, merging blames and threads. Stacks are not merged. */
void account__add(struct account *sum, const struct account *more);
/* The time that went to any cause, known or not. */
int64_t account__lost_ns(const struct account *account);
void account__release(struct account *account);
void account__free(struct account *account);

/* A thread's time on a CPU, or wanting one. */
static inline int64_t runnable_ns(const int64_t ns[STATE_COUNT])
{
	return ns[STATE_ON_CPU] + ns[STATE_RUNQUEUE] + ns[STATE_THROTTLED];
}

enum culprit_kind {
	CULPRIT_PROCESS,
	CULPRIT_THREADS, /* one of the JVM's own, or a pool of them */
	CULPRIT_CGROUP,
	CULPRIT_FILE,
	CULPRIT_STREAM, /* a pipe, socket or terminal */
	CULPRIT_PERFDATA,
	CULPRIT_SIGNAL,
	CULPRIT_FREEZER,
};

struct culprit {
	enum culprit_kind kind;
	int64_t pid;
	const char *name;
	const char *cgroup;
	const char *owner; /* the cgroup as people know it: a unit, container or pod */
	bool kernel, realtime;
};

struct culprit_share {
	int32_t culprit;
	double share; /* of the time that its cause, or its phase, lost: 0 to 1 */
};

/* Culprits of one name and cgroup, taken together: a hundred short-lived compilers are one. */
struct culprit_group {
	const struct culprit *first;
	double share;
	int count;
};

/* These return stb_ds arrays, with the largest share first. */

/* The culprits of one cause or, with CAUSE_NONE, of all that the account lost. */
struct culprit_share *culprit_shares(const struct account *account, enum cause cause);
struct culprit_group *culprit_groups(const struct culprit *culprits,
				     const struct culprit_share *shares);
