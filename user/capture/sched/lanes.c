#include "capture/sched/lanes.h"

#include "host/clock.h"

/* emit() copies these numbers into the recording. If BPF must change one, translate it there. */
#define SAME(bpf, format) ((int)(bpf) == (int)(format))
#define KIND(name) SAME(RECORD_##name, EVENT_##name)
#define VALUE(name) SAME(COUNTER_##name, RUN_##name)
#define HOW(name) SAME(OFF_CPU_##name, LEAVE_##name)

_Static_assert(KIND(SWITCH) && KIND(WAKEUP) && KIND(MIGRATE) && KIND(THROTTLED) && KIND(RUN) &&
		       KIND(STATE) && KIND(LOSS_BEGIN) && KIND(LOSS_END) &&
		       SAME(RECORD_EVENT_KINDS, EVENT_KIND_COUNT),
	       "kinds differ from the format's");
_Static_assert(VALUE(SYSTEM_NS) && VALUE(MINOR_FAULTS) && VALUE(MAJOR_FAULTS) && VALUE(STEAL_NS) &&
		       VALUE(RECLAIM_NS) && SAME(COUNTER_COUNT, EVENT_MAX_VALUES),
	       "values differ from the format's");
_Static_assert(HOW(RUNNABLE) && HOW(THROTTLED) && HOW(SLEEPING) && HOW(UNINTERRUPTIBLE) &&
		       HOW(STOPPED) && HOW(FROZEN) && HOW(DEAD) && HOW(STILL_RUNNING) &&
		       HOW(STATE_MASK) && HOW(IOWAIT) && HOW(MEMSTALL) && HOW(IN_WRITE) &&
		       HOW(IN_FAULT),
	       "states differ from the format's");
_Static_assert(SAME(FOREIGN_TASK, FOREIGN_ID), "ids differ from the format's");

/* A place in one lane, or among the extras. */
struct cursor {
	int64_t time_ns; /* of the record there */
	const uint8_t *data;
	uint64_t at, end, mask;
	struct lane *lane; /* NULL for the extras */
	uint16_t cpu;
};

size_t record__size(const struct record *record)
{
	switch (record__kind(record)) {
	case RECORD_SWITCH:
	case RECORD_WAKEUP:
	case RECORD_MIGRATE:
		return sizeof(struct record);
	case RECORD_TASK:
		return sizeof(struct task_record);
	case RECORD_BLOCK:
		return sizeof(struct block_record);
	case RECORD_SAFEPOINT:
		return sizeof(struct safepoint_record);
	default:
		return sizeof(struct values_record);
	}
}

void lanes__add(struct lanes *lanes, const void *records, size_t size)
{
	for (size_t at = 0; at + sizeof(struct record) <= size;) {
		const struct record *record = (const void *)((const uint8_t *)records + at);

		at += record__size(record);
		if (at > size)
			break;
		if (record__kind(record) < RECORD_EVENT_KINDS)
			arrput(lanes->extras, *(const struct values_record *)record);
		else
			arr_append(lanes->details, record, record__size(record));
	}
}

void lanes__add_loss(struct lanes *lanes, int64_t from_ns, int64_t to_ns, int64_t count)
{
	const struct values_record edges[] = {
		{ .head = { from_ns, RECORD_LOSS_BEGIN << RECORD_ID_BITS, 0 } },
		{ .head = { MAX(to_ns, from_ns + 1), RECORD_LOSS_END << RECORD_ID_BITS, 0 },
		  .values = { count } },
	};

	lanes__add(lanes, edges, sizeof(edges));
	lanes->lost_events += count;
}

static void emit(struct lanes *lanes, const struct record *record, uint16_t cpu)
{
	struct event event;

	event.kind = record__kind(record);
	if (event.kind >= RECORD_EVENT_KINDS) {
		arr_append(lanes->details, record, record__size(record));
		return;
	}
	event.time_ns = (int64_t)record->time_ns;
	event.tid = record__tid(record);
	event.how = record__how(record);
	event.prev = record__other(record);
	event.cpu = event.kind == EVENT_SWITCH ? cpu : event.prev % CPU_LIMIT;
	if (event__value_count(event.kind))
		memcpy(event.values, ((const struct values_record *)record)->values,
		       sizeof(event.values));
	recorder__add_event(lanes->recorder, &event);
	lanes->events++;
}

static const struct record *record_at(const struct cursor *cursor)
{
	return (const void *)(cursor->data + (cursor->at & cursor->mask));
}

/* A cursor with nothing more before `until_ns` gets INT64_MAX, and so stays last in the heap. */
static void peek(struct cursor *cursor, int64_t until_ns)
{
	cursor->time_ns =
		cursor->at < cursor->end ? (int64_t)record_at(cursor)->time_ns : INT64_MAX;
	if (cursor->time_ns > until_ns)
		cursor->time_ns = INT64_MAX;
}

static void sift_down(struct cursor *heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && heap[child + 1].time_ns < heap[child].time_ns)
			child++;
		if (heap[at].time_ns <= heap[child].time_ns)
			break;
		struct cursor parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void merge(struct lanes *lanes, int64_t until_ns)
{
	struct cursor *heap = lanes->heap;
	size_t count = arrlenu(heap);

	arr_each (cursor, heap)
		peek(cursor, until_ns);
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	while (heap->time_ns != INT64_MAX) {
		const struct record *record = record_at(heap);

		emit(lanes, record, heap->cpu);
		heap->at += record__size(record);
		peek(heap, until_ns);
		sift_down(heap, count, 0);
	}
}

DEFINE_ORDER(by_time, struct record, COMPARE(a->time_ns, b->time_ns))

/*
 * A full lane drops what is new, and stays full until its room is freed. So a loss runs from the
 * first drop to the end of the drain that notices it.
 */
void lanes__drain(struct lanes *lanes, int64_t until_ns)
{
	int64_t lost = 0, lost_from_ns = INT64_MAX;

	arrsetlen(lanes->heap, lanes->count + 1);
	for (size_t cpu = 0; cpu < lanes->count; cpu++) {
		struct lane *lane = (void *)(lanes->memory + cpu * lanes->stride);
		uint64_t dropped = __atomic_load_n(&lane->lost, __ATOMIC_ACQUIRE);

		if (dropped != lane->lost_seen) {
			lost += (int64_t)(dropped - lane->lost_seen);
			lost_from_ns = MIN(lost_from_ns, (int64_t)lane->lost_from_ns);
			__atomic_store_n(&lane->lost_seen, dropped, __ATOMIC_RELEASE);
		}
		lanes->heap[cpu] = (struct cursor){
			.data = lane->data,
			.at = lane->tail,
			.end = __atomic_load_n(&lane->head, __ATOMIC_ACQUIRE),
			.mask = lanes->ring_bytes - 1,
			.lane = lane,
			.cpu = cpu,
		};
	}
	if (lost)
		lanes__add_loss(lanes, lost_from_ns, INT64_MAX, lost);
	arr_sort(lanes->extras, by_time);
	lanes->heap[lanes->count] = (struct cursor){
		.data = (const uint8_t *)lanes->extras,
		.end = arrlenu(lanes->extras) * sizeof(*lanes->extras),
		.mask = UINT64_MAX,
	};

	merge(lanes, until_ns);
	arr_each (cursor, lanes->heap) {
		if (cursor->lane)
			__atomic_store_n(&cursor->lane->tail, cursor->at, __ATOMIC_RELEASE);
		else
			arr_drop_first(lanes->extras, cursor->at / sizeof(*lanes->extras));
	}
	if (lost)
		arrlast(lanes->extras).head.time_ns = host_time_ns();
}

void lanes__release(struct lanes *lanes)
{
	arrfree(lanes->details);
	arrfree(lanes->extras);
	arrfree(lanes->heap);
}
