#include "model/heap.h"

void heap_history__add(struct heap_history *heap, int64_t capacity, int64_t uncommitted)
{
	int64_t turning = heap->turning_capacity;

	if (uncommitted > 0) {
		heap->uncommitted_bytes = known_sum(heap->uncommitted_bytes, uncommitted);
		heap->shrinks += !heap->shrunk;
		heap->shrunk = true;
	}
	if (capacity <= 0)
		return;
	heap->drops += capacity < heap->capacity / 10 * 9;
	heap->capacity = capacity;
	heap->phases_since_regrowth++;
	if (heap->shrunk && capacity - capacity / 5 > turning) {
		heap->regrowths++;
		heap->shrunk = false;
	}
	if (!heap->shrunk && capacity < turning - turning / 5) {
		heap->shrinks++;
		heap->shrunk = true;
	}
	if (heap->shrunk ? capacity < turning : capacity > turning) {
		heap->turning_capacity = capacity;
		if (!heap->shrunk && heap->regrowths)
			heap->phases_since_regrowth = 0;
	}
	if (heap->shrunk && (!heap->lowest_capacity || capacity < heap->lowest_capacity))
		heap->lowest_capacity = capacity;
	heap->highest_capacity = MAX(heap->highest_capacity, capacity);
}

/* The first row that the name starts with wins. Safepoints have gone by many names. */
static const struct {
	const char *prefix;
	enum cause reason;
} operations[] = {
	{ "G1", CAUSE_GC_WORK },
	{ "GenCollectFull", CAUSE_EXPLICIT_GC },
	{ "GenCollect", CAUSE_GC_WORK },
	{ "GC_HeapInspection", CAUSE_EXPLICIT_GC },
	{ "ParallelGCSystemGC", CAUSE_EXPLICIT_GC },
	{ "Parallel", CAUSE_GC_WORK },
	{ "Serial", CAUSE_GC_WORK },
	{ "Shenandoah", CAUSE_GC_WORK },
	{ "CGC_Operation", CAUSE_GC_WORK },
	{ "CMS_", CAUSE_GC_WORK },
	{ "CollectForMetadata", CAUSE_METASPACE },
	{ "CollectForCodeCache", CAUSE_CODE_CACHE },
	{ "ZombieAll", CAUSE_VM_OPERATION },
	{ "Z", CAUSE_GC_WORK },
	{ "X", CAUSE_GC_WORK },
};

enum cause operation__reason(const char *operation)
{
	for (size_t i = 0; operation && i < COUNT_OF(operations); i++)
		if (*operation == *operations[i].prefix &&
		    starts_with(operation, operations[i].prefix))
			return operations[i].reason;
	return CAUSE_VM_OPERATION;
}

/* The timer starts anew when a collection ends, so the period is longer by its pause. */
bool is_rmi_period(double period_ns)
{
	double seconds = period_ns / SECOND;

	return (seconds > 3599 && seconds < 3660) || (seconds > 59.9 && seconds < 63);
}
