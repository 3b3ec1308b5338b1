#include "model/collector.h"

/* clang-format off */
const struct collector_row collectors[COLLECTOR_COUNT] = {
	[COLLECTOR_UNKNOWN] = { "unknown", "unknown collector",
		.logs_pause_times = true, .logs_concurrent_times = true },
	[COLLECTOR_SERIAL] = { "serial", "Serial", { "UseSerialGC" }, "Serial",
		.vm_thread_works = true, .logs_pause_times = true },
	[COLLECTOR_PARALLEL] = { "parallel", "Parallel", { "UseParallelGC", "UseParallelOldGC" },
		"Parallel", .logs_pause_times = true },
	[COLLECTOR_CMS] = { "cms", "CMS", { "UseConcMarkSweepGC" }, "Concurrent Mark Sweep",
		.has_concurrent_workers = true, .avoids_full_gc = true, .control_thread_works = true,
		.logs_pause_times = true, .logs_concurrent_times = true },
	[COLLECTOR_G1] = { "g1", "G1", { "UseG1GC" }, "G1",
		.has_concurrent_workers = true, .avoids_full_gc = true, .logs_pause_times = true },
	[COLLECTOR_ZGC] = { "zgc", "ZGC", { "UseZGC" }, "The Z Garbage Collector",
		.has_concurrent_workers = true, .avoids_full_gc = true, .has_one_pool = true,
		.logs_by_cycle = true },
	[COLLECTOR_SHENANDOAH] = { "shenandoah", "Shenandoah", { "UseShenandoahGC" }, "Shenandoah",
		.has_concurrent_workers = true, .avoids_full_gc = true, .has_one_pool = true },
	[COLLECTOR_OPENJ9] = { "openj9", "OpenJ9", .has_concurrent_workers = true },
};
/* clang-format on */

enum collector collector__named(const char *name)
{
	for (enum collector collector = 0; name && collector < COLLECTOR_COUNT; collector++)
		if (strcmp(name, collectors[collector].name) == 0)
			return collector;
	return COLLECTOR_UNKNOWN;
}
