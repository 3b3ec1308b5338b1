/* Cgroups as people know them. */
#pragma once

/*
 * An allocated name such as "backup.service", "docker container 3f2a9c1b7d4e" or
 * "pod 5e1b0c7a-... container 3f2a9c1b7d4e", or NULL where the path says no more than itself.
 * It looks at the path alone, so a recording gives the same name on any machine.
 */
char *cgroup__owner(const char *path);

/* The parts of that name. Each is empty where the path has none. */
struct cgroup_identity {
	char pod[40];	     /* the pod's UID */
	char container[80];  /* the first 12 digits of an id, or a name */
	const char *runtime; /* "docker", "podman", "LXC"... */
	char unit[256];	     /* the innermost systemd service or scope */
};

struct cgroup_identity cgroup__identify(const char *path);
