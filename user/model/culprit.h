/* Who or what took a phase's time. */
#pragma once

#include "model/account.h"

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
