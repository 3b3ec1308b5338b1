#include "analysis/phases/marked.h"

#include "gclog/titles.h"

#define MAX_BYTES (1LL << 50)

const struct marked_sizes no_sizes = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };

static const struct {
	const char *name, *keys[16];
} pause_names[] = {
	{ "Pause Young",
	  { "DefNewTracer", "ParNewTracer", "ParallelScavengeTracer", "G1NewTracer", "Copy",
	    "PCopy", "PSScavenge", "Serial young", "Parallel young", "G1 incremental", "G1 young",
	    "ParNew young" } },
	{ "Pause Full",
	  { "SerialOldTracer", "ParallelOldTracer", "G1FullGCTracer", "MSC", "PSMarkSweep",
	    "PSParallelCompact", "Serial full", "Parallel full", "G1 stop-the-world full",
	    "G1 full" } },
	{ "Pause Initial Mark", { "VM_CMS_Initial_Mark" } },
	{ "Pause Remark", { "VM_CMS_Final_Remark" } },
	{ "Pause Remark or Cleanup", { "G1 stop-the-world phases", "G1 concurrent cycle" } },
};

const char *pause_name_of(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(pause_names); i++)
		for (const char *const *key = pause_names[i].keys; *key; key++)
			if (starts_with(text, *key))
				return pause_names[i].name;
	return NULL;
}

enum generation generation_in(const char *name)
{
	if (strstr(name, "Young"))
		return GENERATION_YOUNG;
	return strstr(name, "Old") || strstr(name, "OLD") ? GENERATION_OLD : GENERATION_ANY;
}

static int64_t sane_bytes(int64_t bytes)
{
	return bytes >= 0 && bytes < MAX_BYTES ? bytes : UNKNOWN;
}

struct marked_sizes marked_sizes__of(const Rec__Sizes *fact)
{
	if (!fact)
		return no_sizes;
	return (struct marked_sizes){
		sane_bytes(FIELD(fact, heap_used)),
		sane_bytes(FIELD(fact, heap_capacity)),
		sane_bytes(FIELD(fact, old_used)),
		sane_bytes(FIELD(fact, old_capacity)),
		sane_bytes(FIELD(fact, metaspace_used)),
		sane_bytes(FIELD(fact, metaspace_capacity)),
	};
}

void marked_phase__begin(struct marked_phase *phase, const char *name, int64_t time_ns,
			 int64_t gc_id)
{
	const char *detail = strstr(name, " (") ?: name + strlen(name);

	*phase = (struct marked_phase){ .open = true,
					.start_ns = time_ns,
					.reach_ns = UNKNOWN,
					.gc_id = gc_id,
					.generation = generation_in(detail),
					.before = no_sizes,
					.after = no_sizes };
	snprintf(phase->name, sizeof(phase->name), "%.*s", (int)(detail - name), name);
	if (starts_with(name, "Pause Full"))
		phase->traits = TRAIT_FULL;
	if (starts_with(name, "Pause Degenerated"))
		phase->traits = TRAIT_DEGENERATED;
}

void marked_phase__set_trigger(struct marked_phase *phase, const char *trigger)
{
	snprintf(phase->trigger, sizeof(phase->trigger), "%s", trigger ?: "");
}

void marked_phase__set_cause(struct marked_phase *phase, const char *cause)
{
	if (!cause || !cause[0] || strcmp(cause, "No GC") == 0)
		return;
	marked_phase__set_trigger(phase, cause);
	phase->traits |= trigger__traits(view__of(cause));
}

static int64_t rest_of(int64_t whole, int64_t part)
{
	return part != UNKNOWN && whole >= part ? whole - part : UNKNOWN;
}

static void add_sizes(struct gclog_phase *phase, const struct marked_phase *marked,
		      const struct jvm_facts *jvm)
{
	const struct marked_sizes *before = &marked->before, *after = &marked->after;
	struct gclog_memory *memory = &phase->memory;

	if (after->heap_used == UNKNOWN)
		return;
	phase->heap_before = before->heap_used;
	phase->heap_after = after->heap_used;
	phase->heap_capacity = after->heap_capacity;
	memory->metaspace.after = after->metaspace_used;
	memory->metaspace.capacity = after->metaspace_capacity;
	memory->heap_limit = sane_bytes(flags__value(jvm->flags, "MaxHeapSize"));
	if (jvm->collector == COLLECTOR_G1)
		memory->region_bytes = sane_bytes(flags__value(jvm->flags, "G1HeapRegionSize"));
	if (!marked->is_collection || after->old_used == UNKNOWN)
		return;
	memory->old =
		(struct gclog_space){ before->old_used, after->old_used, after->old_capacity };
	memory->young = (struct gclog_space){ rest_of(before->heap_used, before->old_used),
					      rest_of(after->heap_used, after->old_used),
					      rest_of(after->heap_capacity, after->old_capacity) };
}

void marked_phase__deliver(const struct marked_phase *marked, const struct source_context *context)
{
	static const char *const suffixes[] = { "", " (Young)", " (Old)" };
	char name[sizeof(marked->name) + 8];

	snprintf(name, sizeof(name), "%s%s", marked->name, suffixes[marked->generation]);

	struct gclog_phase phase =
		phase_between(marked->kind, name, marked->start_ns, marked->end_ns);

	phase.gc_id = marked->gc_id;
	phase.generation = marked->generation;
	phase.traits = marked->traits;
	phase.trigger = marked->trigger[0] ? marked->trigger : NULL;
	phase.reach_ns = marked->reach_ns;
	phase.ends_cycle = marked->ends_cycle;
	if (context->jvm->uptime_zero_ns != UNKNOWN)
		phase.start.uptime =
			(struct gclog_time){ marked->start_ns - context->jvm->uptime_zero_ns, 0 };
	add_sizes(&phase, marked, context->jvm);
	context->exact.phase(context->exact.context, &phase);
}
