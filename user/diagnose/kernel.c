/* Evidence and advice for the causes that hold GC threads up in the kernel. */
#include "diagnose/diagnosis.h"

void explain_log_write(const struct report_jvm *jvm, struct explanation *why)
{
	const struct culprit *culprit = why->culprits.first;

	if (!jvm->trace) {
		ADVISE("If a trace confirms it, move the log to a quiet disk or tmpfs, or add "
		       "-Xlog:async (JDK 17 and later); -XX:+PerfDisableSharedMem stops the "
		       "hsperfdata writes.");
		return;
	}
	if (jvm->jdk_major >= 17 && flags__value(jvm->flags, "Xlog:async") <= 0)
		ADVISE("Add -Xlog:async, so that no pause waits for the log.");
	if (culprit && culprit->kind == CULPRIT_STREAM)
		ADVISE("The log goes to %s that is read too slowly: fix its reader, or log to a "
		       "file.",
		       culprit->name);
	else
		ADVISE("Move %s to tmpfs or a quiet disk.", culprit ? culprit->name : "the GC log");
}

void explain_disk_io(const struct report_jvm *jvm, struct explanation *why)
{
	const struct culprit *culprit = why->culprits.first;

	if (culprit && culprit->kind == CULPRIT_PERFDATA &&
	    flags__value(jvm->flags, "PerfDisableSharedMem") <= 0)
		ADVISE("Add -XX:+PerfDisableSharedMem, or put /tmp on tmpfs: pauses write to "
		       "hsperfdata.");
	else
		ADVISE("Find what keeps the disk%s%s busy, or leave more memory for the page "
		       "cache.",
		       culprit ? " of " : "", culprit ? culprit->name : "");
}

/* Reclaim starts at memory.high where that is set. */
static int64_t memory_limit(const struct limits *limits)
{
	return limits->memory_high != UNKNOWN ? limits->memory_high : limits->memory_max;
}

static void advise_more_memory(const struct report_jvm *jvm, struct explanation *why)
{
	const struct limits *limits = &jvm->trace->limits;
	int64_t heap = flags__value(jvm->flags, "MaxHeapSize"), limit = memory_limit(limits);
	/* The heap, and a quarter more for the rest of the JVM. */
	int64_t needed = MAX(MAX(heap, limits->resident_bytes), 0) / 4 * 5;

	if (limits->memory_cgroup && limit != UNKNOWN && limit < needed)
		ADVISE("Raise %s of %s from %s to %s, or lower -Xmx.",
		       limits->memory_high != UNKNOWN ? "memory.high" : "the memory limit",
		       limits->memory_cgroup, byte_size(limit).text, byte_size(needed).text);
	else
		ADVISE("Free memory%s, or lower -Xmx (now %s).",
		       limit != UNKNOWN ? " in the JVM's cgroup" : " on this host",
		       byte_size(heap).text);
}

void explain_swap(const struct report_jvm *jvm, struct explanation *why)
{
	EVIDENCE("%s of the JVM was in swap, and GC threads took %" PRId64 " major faults.",
		 byte_size(jvm->trace->limits.swapped_bytes).text, jvm->trace->major_faults);
	advise_more_memory(jvm, why);
	ADVISE("Keep the heap out of swap: memory.swap.max=0 on the JVM's cgroup, or swapoff.");
}

void explain_memory_reclaim(const struct report_jvm *jvm, struct explanation *why)
{
	const struct limits *limits = &jvm->trace->limits;

	if (jvm->trace->reclaiming_ns)
		EVIDENCE("GC threads spent %s on CPU reclaiming or compacting memory.",
			 duration(jvm->trace->reclaiming_ns).text);
	if (limits->memory_cgroup && memory_limit(limits) != UNKNOWN)
		EVIDENCE("%s has %s at %s; the JVM holds %s.", limits->memory_cgroup,
			 limits->memory_high != UNKNOWN ? "memory.high" : "its memory limit",
			 byte_size(memory_limit(limits)).text,
			 byte_size(limits->resident_bytes).text);
	advise_more_memory(jvm, why);
}

static void advise_fixed_heap(const struct flag *flags, bool shrank, struct explanation *why)
{
	long long heap = flags__value(flags, "MaxHeapSize");
	long long most_free = flags__value(flags, "MaxHeapFreeRatio");
	long long least_free = flags__value(flags, "MinHeapFreeRatio");

	if (heap > 0 && flags__value(flags, "InitialHeapSize") < heap)
		ADVISE("Set -Xms%lldm, the same as -Xmx, so that the heap keeps its pages.",
		       heap >> 20);
	if (shrank && most_free >= 0 && most_free < 100)
		ADVISE("Or stop it shrinking with -XX:MaxHeapFreeRatio=100 (now %lld, with "
		       "MinHeapFreeRatio=%lld).",
		       most_free, MAX(least_free, 0));
	if (flags__value(flags, "AlwaysPreTouch") <= 0)
		ADVISE("Add -XX:+AlwaysPreTouch, to take the faults at start-up.");
	if (!why->finding->advice)
		ADVISE("The heap is fixed and pre-touched: look at NUMA balancing and huge "
		       "page splitting.");
}

void explain_page_faults(const struct report_jvm *jvm, struct explanation *why)
{
	const struct heap_history *heap = &jvm->heap;

	if (!jvm->trace) {
		EVIDENCE("The heap shrank %s and grew back %" PRId64 ", between %s and %s.",
			 counted(heap->shrinks, "time").text, heap->regrowths,
			 byte_size(heap->lowest_capacity).text,
			 byte_size(heap->highest_capacity).text);
		ADVISE("If a trace confirms it, set -Xms to the value of -Xmx and add "
		       "-XX:+AlwaysPreTouch.");
		return;
	}
	EVIDENCE("GC threads took %" PRId64 " minor and %" PRId64 " major faults.",
		 jvm->trace->minor_faults, jvm->trace->major_faults);
	if (heap->drops)
		EVIDENCE("The heap shrank %s, and what it gives back must be faulted in again.",
			 counted(heap->drops, "time").text);
	else if (heap->uncommitted_bytes > 0)
		EVIDENCE("The heap gave back %s, which must be faulted in again.",
			 byte_size(heap->uncommitted_bytes).text);
	advise_fixed_heap(jvm->flags, heap->drops, why);
}
