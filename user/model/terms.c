#include "model/terms.h"

struct term {
	const char *name, *title;
};

static const struct term collectors[COLLECTOR_COUNT] = {
	[COLLECTOR_UNKNOWN] = { "unknown", "unknown collector" },
	[COLLECTOR_SERIAL] = { "serial", "Serial" },
	[COLLECTOR_PARALLEL] = { "parallel", "Parallel" },
	[COLLECTOR_CMS] = { "cms", "CMS" },
	[COLLECTOR_G1] = { "g1", "G1" },
	[COLLECTOR_ZGC] = { "zgc", "ZGC" },
	[COLLECTOR_SHENANDOAH] = { "shenandoah", "Shenandoah" },
	[COLLECTOR_OPENJ9] = { "openj9", "OpenJ9" },
};

static const struct term parts[PART_COUNT] = {
	[CAUSE_NONE] = { "work", "GC work" },
	[CAUSE_CPU_QUOTA] = { "cpu_quota", "throttled by quota" },
	[CAUSE_OTHER_PROCESS] = { "other_process", "behind other processes" },
	[CAUSE_APP_THREADS] = { "app_threads", "behind app threads" },
	[CAUSE_JIT_THREADS] = { "jit_threads", "behind JIT compilers" },
	[CAUSE_TOO_MANY_GC_THREADS] = { "too_many_gc_threads", "behind other workers" },
	[CAUSE_WORKERS_STACKED] = { "workers_stacked", "stacked on one CPU" },
	[CAUSE_STEAL] = { "steal", "stolen by hypervisor" },
	[CAUSE_LOG_WRITE] = { "log_write", "writing the GC log" },
	[CAUSE_DISK_IO] = { "disk_io", "waiting for a disk" },
	[CAUSE_SWAP] = { "swap", "swapping in" },
	[CAUSE_MEMORY_RECLAIM] = { "memory_reclaim", "reclaiming memory" },
	[CAUSE_PAGE_FAULTS] = { "page_faults", "page faults" },
	[CAUSE_FROZEN] = { "frozen", "stopped or frozen" },
	[CAUSE_SAFEPOINT_DELAY] = { "safepoint_delay", "a thread ran on" },
	[CAUSE_UNKNOWN] = { "unknown", "unknown" },
	[PART_NESTED_PAUSE] = { "nested_pause", "yielded to a pause" },
};

const char *collector__name(enum collector collector)
{
	return collectors[collector].name;
}

const char *collector__title(enum collector collector)
{
	return collectors[collector].title;
}

const char *phase_kind__name(enum phase_kind kind)
{
	static const char *const names[PHASE_KIND_COUNT] = { "pause", "concurrent", "safepoint",
							     "stall" };
	return names[kind];
}

const char *role__name(enum role role)
{
	static const char *const names[ROLE_COUNT] = {
		"gc_worker", "gc_concurrent", "gc_control", "gc_other",
		"vm",	     "jit",	      "service",    "app",
	};
	return names[role];
}

const char *state__name(enum state state)
{
	static const char *const names[STATE_COUNT] = { "on_cpu",  "runqueue", "throttled",
							"blocked", "steal",    "unknown" };
	return names[state];
}

const char *cause__name(enum cause cause)
{
	return cause == CAUSE_NONE ? "none" : parts[cause].name;
}

const char *part__name(enum cause part)
{
	return parts[part].name;
}

const char *part__title(enum cause part)
{
	return parts[part].title;
}
