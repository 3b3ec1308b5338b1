/* What every BPF object needs before it loads. */
#pragma once

#include "base/base.h"
#include "records.h"

/* Silences libbpf unless GCWHY_DEBUG is set. Assign the result to the skeleton's `settings`. */
struct kernel_settings bpf_setup(void);

/* Where the hierarchy with the CPU controller is mounted, allocated, or NULL. */
char *cpu_cgroup_mount(bool *is_v1);
