#include "gclog/sizes.h"

#define SMALLEST_REGION (1 << 20)
#define LARGEST_REGION (512 << 20)
#define LARGEST_LEGACY_REGION (32 << 20)
#define LEGACY_REGION_COUNT 2048
#define MAX_REGIONS (1 << 24)
/* Below this, a rounded percentage says too little of the whole. */
#define USEFUL_PERCENT 10

/* "(3M)" gives a capacity; ZGC's "(5%)" gives none. */
HOT int64_t take_capacity(struct view *text)
{
	struct view rest = *text;

	if (!view__take(&rest, "("))
		return UNKNOWN;

	int64_t capacity = view__take_size(&rest);

	if (capacity == UNKNOWN && view__take_integer(&rest) != UNKNOWN)
		view__take(&rest, "%");
	if (!view__take(&rest, ")"))
		return UNKNOWN;
	*text = rest;
	return capacity;
}

bool space__take(struct gclog_space *space, struct view *text)
{
	struct view rest = *text;
	int64_t before = view__take_size(&rest), after = before, capacity = take_capacity(&rest);

	if (view__take(&rest, "->")) {
		after = view__take_size(&rest);
		capacity = take_capacity(&rest);
	} else if (capacity == UNKNOWN) {
		return false;
	}
	if (before == UNKNOWN || after == UNKNOWN)
		return false;
	*space = (struct gclog_space){ before, after, capacity };
	*text = rest;
	return true;
}

bool phase__take_sizes(struct gclog_phase *phase, struct view *text)
{
	struct gclog_space heap;

	if (!space__take(&heap, text))
		return false;
	phase->heap_before = heap.before;
	phase->heap_after = heap.after;
	phase->heap_capacity = heap.capacity;
	return true;
}

void phase__take_sizes_back(struct gclog_phase *phase, struct view *text)
{
	if (view__starts(*text, "Concurrent uncommit ") && !view__search(*text, "->")) {
		struct view rest = { text->at + strlen("Concurrent uncommit "), text->end };

		text->end = rest.at - 1;
		phase->uncommitted = view__take_size(&rest);
		return;
	}

	char unit = view__peek_back(*text, view__ends(*text, ")") ? 1 : 0);

	if (unit != '%' && unit_shift(unit) < 0)
		return;

	const char *space = memrchr(text->at, ' ', view__size(*text));

	if (space && phase__take_sizes(phase, &(struct view){ space + 1, text->end }))
		text->end = space;
}

bool memory__take_metaspace(struct gclog_memory *memory, struct view *text)
{
	const char *from = text->at;

	if (!space__take(&memory->metaspace, text))
		return false;

	const char *close = view__find((struct view){ from, text->at }, ')');

	/* The older form, with one capacity, gives the address space that is reserved. */
	if (close && close + 1 == text->at)
		memory->metaspace.capacity = UNKNOWN;
	return true;
}

static int64_t rest_of(int64_t whole, int64_t part)
{
	return whole == UNKNOWN || part == UNKNOWN ? UNKNOWN : MAX(whole - part, 0);
}

static struct gclog_space rest_of_heap(const struct gclog_phase *phase, struct gclog_space part)
{
	return (struct gclog_space){ rest_of(phase->heap_before, part.before),
				     rest_of(phase->heap_after, part.after),
				     rest_of(phase->heap_capacity, part.capacity) };
}

void phase__complete_generations(struct gclog_phase *phase)
{
	struct gclog_memory *memory = &phase->memory;

	if (memory->old.after == UNKNOWN)
		memory->old = rest_of_heap(phase, memory->young);
	else if (memory->young.after == UNKNOWN)
		memory->young = rest_of_heap(phase, memory->old);
	/* A full collection that follows a failed scavenge prints no new size for the young. */
	else if (phase->heap_after != UNKNOWN)
		memory->young.after = rest_of(phase->heap_after, memory->old.after);
}

void regions__read(struct gclog_space *counts, struct view text)
{
	int64_t before = view__take_integer(&text);
	int64_t after = view__take(&text, "->") ? view__take_integer(&text) : UNKNOWN;
	int64_t capacity = view__take(&text, "(") ? view__take_integer(&text) : UNKNOWN;

	if (before != UNKNOWN && after != UNKNOWN &&
	    MAX(before, MAX(after, capacity)) < MAX_REGIONS)
		*counts = (struct gclog_space){ before, after, capacity };
}

/* Regions in use are seldom under half full, and never overfull: the estimate can only rise. */
static void infer_region(const struct regions *regions, struct layout *layout, int64_t used)
{
	const int64_t counts[] = { regions->eden.before, regions->survivor.before,
				   regions->old.before, regions->humongous.before };
	int64_t count = MAX(regions->archive.before, 0);
	int64_t size = MAX(layout->inferred_region, SMALLEST_REGION);

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		if (counts[i] == UNKNOWN)
			return;
		count += counts[i];
	}
	if (used == UNKNOWN || !count)
		return;
	/* A region that is being filled may be missing from the count. */
	while (size < LARGEST_REGION && size * (count + count / 8) < used)
		size *= 2;
	layout->inferred_region = size;
}

static int64_t in_bytes(int64_t count, int64_t more, int64_t region)
{
	return count == UNKNOWN || more == UNKNOWN ? UNKNOWN : (count + more) * region;
}

void regions__measure(const struct regions *regions, struct layout *layout,
		      struct gclog_phase *phase)
{
	const struct gclog_space *eden = &regions->eden, *survivor = &regions->survivor;
	struct gclog_memory *memory = &phase->memory;

	if (layout->region == UNKNOWN)
		infer_region(regions, layout, phase->heap_before);

	int64_t region = layout->region != UNKNOWN ? layout->region : layout->inferred_region;

	if (region <= 0 || region > LARGEST_REGION)
		return;
	memory->young = (struct gclog_space){ in_bytes(eden->before, survivor->before, region),
					      in_bytes(eden->after, survivor->after, region),
					      in_bytes(eden->capacity, survivor->after, region) };
	memory->old.before = in_bytes(regions->old.before, 0, region);
	memory->old.after = in_bytes(regions->old.after, 0, region);
	memory->humongous.before = in_bytes(regions->humongous.before, 0, region);
	memory->humongous.after = in_bytes(regions->humongous.after, 0, region);
}

void layout__infer_limit(struct layout *layout, struct view text)
{
	if (layout->limit != UNKNOWN || !view__seek(&text, ") "))
		return;
	do {
		int64_t size = view__take_size(&text);
		int64_t percent = view__take(&text, "(") ? view__take_integer(&text) : UNKNOWN;

		if (size >= 1 << 20 && percent >= MAX(layout->percent, USEFUL_PERCENT) &&
		    percent <= 100) {
			layout->percent = percent;
			layout->inferred_limit = ((size >> 20) * 100 + percent / 2) / percent << 20;
		}
	} while (view__take(&text, "%)->"));
}

void layout__infer_legacy_region(struct layout *layout)
{
	if (layout->initial == UNKNOWN || layout->limit == UNKNOWN)
		return;

	int64_t wanted = (layout->initial / 2 + layout->limit / 2) / LEGACY_REGION_COUNT;

	layout->inferred_region = SMALLEST_REGION;
	while (layout->inferred_region * 2 <= MIN(wanted, LARGEST_LEGACY_REGION))
		layout->inferred_region *= 2;
}
