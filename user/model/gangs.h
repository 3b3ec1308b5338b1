/* Culprits of one name and cgroup, taken together: a hundred short-lived compilers are one. */
#pragma once

#include "model/report.h"

struct gang {
	struct {
		const char *name, *cgroup;
	} key;
	const struct culprit *first;
	double share;
	int count;
};

/* An stb_ds array, the largest share first. */
struct gang *gangs__rank(const struct report_jvm *jvm, const struct culprit_share *shares);
