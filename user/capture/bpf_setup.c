#include "capture/bpf_setup.h"

#include <bpf/libbpf.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "jvm/discovery.h"

char *cpu_cgroup_mount(bool *is_v1)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char line[4096], *path = NULL;

	*is_v1 = false;
	while (mounts && !*is_v1 && getmntent_r(mounts, &entry, line, sizeof(line))) {
		*is_v1 = !strcmp(entry.mnt_type, "cgroup") && hasmntopt(&entry, "cpu");
		if (*is_v1 || (!path && !strcmp(entry.mnt_type, "cgroup2"))) {
			free(path);
			path = xstrdup(entry.mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

struct kernel_settings bpf_setup(void)
{
	struct kernel_settings settings = { 0 };
	struct stat namespace;
	bool is_v1;

	if (!getenv("GCWHY_DEBUG"))
		libbpf_set_print(NULL);
	if (!discovery__sees_host() && stat("/proc/self/ns/pid", &namespace) == 0)
		settings.pid_namespace = namespace.st_ino;
	free(cpu_cgroup_mount(&is_v1));
	settings.cgroup_v1 = is_v1;
	return settings;
}
