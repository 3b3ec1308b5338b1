#include "model/terms.h"

const struct cause_row causes[CAUSE_COUNT] = {
#define CAUSE(constant, json_name, ...) [CAUSE_##constant] = { .name = #json_name, __VA_ARGS__ },
#include "model/cause_table.h"
#include "model/own_cause_table.h"
#undef CAUSE
	[PART_NESTED_PAUSE] = { .name = "nested_pause",
				.title = "yielded to a pause",
				.colour = { 0xc9c2a8, 144 } },
};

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

const char *const family_names[FAMILY_COUNT] = { NULL, "cpu", "kernel", "jvm" };

const char *const phase_kind_names[PHASE_KIND_COUNT] = { "pause", "concurrent", "safepoint",
							 "stall" };

const char *const role_names[ROLE_COUNT] = {
	"gc_worker", "gc_concurrent", "gc_control", "gc_other", "vm", "jit", "service", "app",
};

const char *const state_names[STATE_COUNT] = { "on_cpu",  "runqueue", "throttled",
					       "blocked", "steal",    "unknown" };

const char *const damage_names[DAMAGE_COUNT] = {
	[DAMAGE_STALL] = "allocation stall",
	[DAMAGE_PACING] = "pacing delay",
	[DAMAGE_DEGENERATED] = "degenerated collection",
	[DAMAGE_MODE_FAILURE] = "concurrent mode failure",
	[DAMAGE_EVACUATION_FAILURE] = "evacuation or promotion failure",
	[DAMAGE_FULL] = "full collection",
	[DAMAGE_EXPLICIT_FULL] = "explicit full collection",
};

enum collector collector__named(const char *name)
{
	for (enum collector collector = 0; name && collector < COLLECTOR_COUNT; collector++)
		if (strcmp(name, collectors[collector].name) == 0)
			return collector;
	return COLLECTOR_UNKNOWN;
}

const char *phase_trait__name(enum phase_trait trait)
{
	/* With no default, a trait that has no name does not compile. */
	switch (trait) {
	case TRAIT_FULL:
		return "full";
	case TRAIT_DEGENERATED:
		return "degenerated";
	case TRAIT_CONCURRENT_MODE_FAILURE:
		return "concurrent_mode_failure";
	case TRAIT_EVACUATION_FAILURE:
		return "evacuation_failure";
	case TRAIT_EXPLICIT:
		return "explicit";
	case TRAIT_ABORTED:
		return "aborted";
	case TRAIT_PACING:
		return "pacing";
	case TRAIT_TIME_TO_SAFEPOINT:
		return "time_to_safepoint";
	case TRAIT_UNFINISHED:
		return "unfinished";
	}
	return NULL;
}

enum damage damage__of(enum phase_kind kind, unsigned traits)
{
	if (kind == PHASE_STALL)
		return traits & TRAIT_PACING ? DAMAGE_PACING : DAMAGE_STALL;
	if (kind != PHASE_PAUSE || !(traits & TRAITS_OF_FAILURE))
		return DAMAGE_NONE;
	if (traits & TRAIT_EXPLICIT)
		return traits & TRAIT_FULL ? DAMAGE_EXPLICIT_FULL : DAMAGE_NONE;
	if (traits & TRAIT_CONCURRENT_MODE_FAILURE)
		return DAMAGE_MODE_FAILURE;
	if (traits & TRAIT_DEGENERATED)
		return DAMAGE_DEGENERATED;
	return traits & TRAIT_EVACUATION_FAILURE ? DAMAGE_EVACUATION_FAILURE : DAMAGE_FULL;
}
