/* Finds the folder of a process's cgroup, under cgroup v1, v2 or a mix of both. */
#pragma once

#include "base/base.h"

struct cgroup {
	int version;  /* 1 or 2; 0 where the controller has no hierarchy */
	char *path;   /* as /proc/PID/cgroup shows it */
	char *folder; /* where that is mounted, or NULL */
	size_t depth; /* how many of its ancestors are mounted too */
};

/* From the text of /proc/PID/cgroup. It leaves `folder` NULL. */
struct cgroup cgroup__of(const char *membership, const char *controller);
/* Looks for its folder among the mounts of a /proc folder, whose paths start from `root`. */
void cgroup__locate(struct cgroup *cgroup, const char *controller, const char *proc_folder,
		    const char *root);
/* The version of the controller's hierarchy, and where we have it mounted. It has no `path`. */
struct cgroup cgroup__hierarchy(const char *controller);
void cgroup__free(struct cgroup *cgroup);
