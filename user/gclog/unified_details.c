/* The lines of a unified log that give a collection's sizes and its references. */
#include "gclog/scanner.h"

/* ZGC's columns: Mark Start, Mark End, Relocate Start and Relocate End. */
enum {
	MARK_END = 2,
	RELOCATE_END = 4
};

/* Reads "-   18M (28%)   18M (28%)   18M (28%)" from the first column to `last`. */
static struct gclog_space read_columns(struct view text, size_t last)
{
	struct gclog_space space = NO_SPACE;

	for (size_t column = 0; column < last; column++) {
		view__skip_spaces(&text);
		space.after = view__take_size(&text);
		if (!column)
			space.before = space.after;
		if (view__take(&text, "-"))
			continue;
		text.at = view__find(text, ')') ?: text.end;
		view__take(&text, ")");
	}
	return space;
}

/* Generational ZGC has a table for the heap, and then one for the generation. */
static void read_used(struct draft *last, struct gclog_space used)
{
	struct gclog_phase *phase = &last->phase;

	if (!last->has_heap_row) {
		last->has_heap_row = true;
		phase->heap_before = used.before;
		phase->heap_after = used.after;
	} else if (last->title.generation) {
		*(last->title.generation == GENERATION_OLD ? &phase->memory.old
							   : &phase->memory.young) = used;
		phase__complete_generations(phase);
	}
}

/* A major collection marks the young generation, and then the old. */
static void read_live(struct run *run, struct draft *last, int64_t bytes)
{
	if (!last->phase.ends_cycle)
		run->cycle.young_live = bytes;
	else if (last->title.generation != GENERATION_YOUNG && bytes != UNKNOWN)
		last->phase.memory.live_bytes = known_sum(bytes, run->cycle.young_live);
}

/* The table follows the cycle's last phase. */
static bool read_zgc_table(struct run *run, int64_t gc_id, struct view text)
{
	if (view__peek(text, 1) == ':')
		text.at += 2;
	view__skip_spaces(&text);

	struct draft *last = cycle__closing(run, gc_id);

	if (!last)
		return false;

	struct gclog_memory *memory = &last->phase.memory;

	if (view__take(&text, "Used:")) {
		read_used(last, read_columns(text, RELOCATE_END));
	} else if (view__take(&text, "Capacity:")) {
		last->phase.heap_capacity = read_columns(text, RELOCATE_END).after;
	} else if (view__take(&text, "Live:")) {
		read_live(run, last, read_columns(text, MARK_END).after);
	} else if (view__take(&text, "Allocated:")) {
		/* What enters the old generation is promoted, and was allocated before. */
		if (last->title.generation != GENERATION_OLD)
			memory->allocated_bytes = read_columns(text, RELOCATE_END).after;
	} else if (view__take(&text, "Max Capacity: ")) {
		run->layout.limit = view__take_size(&text);
	} else if (view__take(&text, "Metaspace: ")) {
		/* "3M used, 4M capacity, 4M committed, 8M reserved"; later without the capacity. */
		memory->metaspace.after = view__take_size(&text);
		if (view__seek(&text, " capacity, ") || view__seek(&text, " used, "))
			memory->metaspace.capacity = view__take_size(&text);
	} else {
		return false;
	}
	return true;
}

static bool read_regions(struct regions *regions, struct view text)
{
	struct gclog_space *counts = view__take(&text, "Eden regions: ")       ? &regions->eden
				     : view__take(&text, "Survivor regions: ") ? &regions->survivor
				     : view__take(&text, "Old regions: ")      ? &regions->old
				     : view__take(&text, "Archive regions: ")  ? &regions->archive
				     : view__take(&text, "Humongous regions: ")
					     ? &regions->humongous
					     : NULL;

	if (counts)
		regions__read(counts, text);
	return counts;
}

/* "Old: 31498K->16188K(43712K)" tells what CMS's sweep freed. */
static bool read_swept(struct run *run, int64_t gc_id, struct view text)
{
	struct draft *last = run->last_concurrent;

	if (last->held && last->phase.gc_id == gc_id) {
		space__take(&last->phase.memory.old, &text);
		run__release(run, last);
	}
	return true;
}

static bool read_generation(struct run *run, struct view text)
{
	struct gclog_memory *memory = &run->pause->phase.memory;
	enum collector collector = COLLECTOR_UNKNOWN;
	struct gclog_space *space = &memory->young;

	if (view__take(&text, "DefNew: "))
		collector = COLLECTOR_SERIAL;
	else if (view__take(&text, "PSYoungGen: "))
		collector = COLLECTOR_PARALLEL;
	else if (view__take(&text, "ParNew: "))
		collector = COLLECTOR_CMS;
	else
		space = &memory->old;
	if (view__take(&text, "CMS: "))
		collector = COLLECTOR_CMS;
	if (!collector && !view__take(&text, "Tenured: ") && !view__take(&text, "ParOldGen: ") &&
	    !view__take(&text, "PSOldGen: "))
		return false;
	run__collector(run, collector);
	space__take(space, &text);
	return true;
}

bool detail__memory(struct run *run, int64_t gc_id, struct view text)
{
	struct gclog_memory *memory = &run->pause->phase.memory;

	if (run->facts.collector == COLLECTOR_ZGC)
		return read_zgc_table(run, gc_id, text);
	if (view__starts(text, " "))
		return false;
	if (view__take(&text, "Metaspace: "))
		return memory__take_metaspace(memory, &text);
	if (view__take(&text, "Old: "))
		return read_swept(run, gc_id, text);
	/* Generational Shenandoah says this between cycles, so it holds as the next pause starts.
	 */
	if (view__starts(text, "At end of ") && view__seek(&text, ": Old generation used: ")) {
		memory->old.before = view__take_size(&text);
		return true;
	}
	if (!read_regions(&run->regions, text))
		return read_generation(run, text);
	run__collector(run, COLLECTOR_G1);
	return true;
}

/* ": 1.5ms", " 1.500ms", or the slowest worker's in " (ms):  Min: 1.0, Avg: 1.2, Max: 1.5, ...". */
static int64_t read_millis(struct view text)
{
	if (view__take(&text, " (ms):"))
		view__seek(&text, "Max:");
	view__take(&text, ":");
	view__skip_spaces(&text);
	return view__take_time(&text, MSEC);
}

static enum reference_kind take_kind(struct view *text)
{
	return view__take(text, "SoftRef")		? REFERENCE_SOFT
	       : view__take(text, "WeakRef")		? REFERENCE_WEAK
	       : view__take(text, "FinalRef")		? REFERENCE_FINAL
	       : view__take(text, "PhantomRef")		? REFERENCE_PHANTOM
	       : view__take(text, "JNI Weak Reference") ? REFERENCE_JNI
							: REFERENCE_KINDS;
}

/* JDK 9: "Ref Counts: Soft: 0 Weak: 8 Final: 1 Phantom: 0". */
static void read_counts(struct reference_tally *tally, struct view text)
{
	for (size_t kind = 0; kind < REFERENCE_JNI && view__seek(&text, ": "); kind++)
		tally__add(&tally->counts[kind], view__take_integer(&text));
}

bool detail__references(struct draft *pause, struct view text)
{
	view__skip_spaces(&text);
	view__take(&text, "Phase 1: ");
	if (view__take(&text, "Reference Processing")) {
		struct reference_tally *tally = draft__references(pause);

		/* Two sets of tags may each time it. */
		tally->total_ns = MAX(tally->total_ns, read_millis(text));
	} else if (view__take(&text, "Ref Counts: ")) {
		read_counts(draft__references(pause), text);
	} else if (pause->has_references && view__take(&text, "Discovered: ")) {
		tally__add(&pause->references.counts[pause->references.listed],
			   view__take_integer(&text));
	} else {
		enum reference_kind kind = take_kind(&text);

		if (kind == REFERENCE_KINDS)
			return false;

		struct reference_tally *tally = draft__references(pause);

		tally->listed = kind;
		view__take(&text, "erence");
		if (view__take(&text, " Discovered: "))
			tally__add(&tally->counts[kind], view__take_integer(&text));
		else
			tally__add(&tally->wall_ns[kind], read_millis(text));
	}
	return true;
}
