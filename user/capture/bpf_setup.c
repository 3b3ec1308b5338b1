#include "capture/bpf_setup.h"

#include <bpf/libbpf.h>
#include <sys/stat.h>

#include "host/cgroups.h"
#include "jvm/discovery.h"

struct kernel_settings bpf_setup(void)
{
	struct cgroup cpu = cgroup__hierarchy("cpu");
	struct kernel_settings settings = { .cgroup_v1 = cpu.version == 1 };
	struct stat namespace;

	if (!getenv("GCWHY_DEBUG"))
		libbpf_set_print(NULL);
	if (!discovery__sees_host() && stat("/proc/self/ns/pid", &namespace) == 0)
		settings.pid_namespace = namespace.st_ino;
	cgroup__free(&cpu);
	return settings;
}
