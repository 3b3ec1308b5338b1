/* Pauses from the JVM's perf counters, which hold the start and end of each kind's latest. */
#include "capture/uprobes/probes.h"
#include "host/clock.h"

#define INTERVAL_NS (10 * MSEC)
#define MAX_COLLECTORS 4
#define MAX_TEXT 63
#define MAX_UPTIME_NS 1e18
#define MAX_BYTES (1LL << 50)
#define STARTUP_NS SECOND

/* Times are in the counters' ticks. */
struct pause {
	struct collector_counters *collector;
	int64_t count, entry, exit;
	char cause[CAUSE_BYTES];
};

struct collector_counters {
	char name[MAX_TEXT + 1];
	uint64_t entry_at, exit_at, count_at; /* addresses */
	int64_t exit, count;		      /* of the last pause read */
	struct pause open;		      /* the last that was seen under way */
};

struct counters {
	struct probe_source source;
	const struct probe_target *target;
	struct collector_counters *collectors;
	struct heap_counters heap;
	int64_t eden_peak, eden_capacity; /* since the last pause */
	double ns_per_tick;
};

static int64_t read_number(const struct jvm *jvm, uint64_t address)
{
	int64_t value;

	return address && jvm__read(jvm, address, &value, sizeof(value)) ? value : -1;
}

/* Allocated, or NULL. */
static char *read_text(const struct jvm *jvm, const char *name)
{
	char *text = jvm__counter_text(jvm, name);

	if (text && strlen(text) > MAX_TEXT)
		text[MAX_TEXT] = '\0';
	return text;
}

static uint64_t address_of(const struct jvm *jvm, int collector, const char *field)
{
	AUTO_FREE char *name = xasprintf("sun.gc.collector.%d.%s", collector, field);

	return jvm__counter_address(jvm, name);
}

Rec__Sizes sizes_of_counters(const int64_t *values)
{
	Rec__Sizes sizes = { FACT(sizes) };

	SET_SIZE(&sizes, old_used, values[COUNTER_OLD_USED]);
	SET_SIZE(&sizes, old_capacity, values[COUNTER_OLD_CAPACITY]);
	SET_SIZE(&sizes, metaspace_used, values[COUNTER_METASPACE_USED]);
	SET_SIZE(&sizes, metaspace_capacity, values[COUNTER_METASPACE_CAPACITY]);
	return sizes;
}

/* ZGC has no survivor spaces, and its counters never show what a cycle left. */
static bool has_generations(const struct counters *counters)
{
	return counters->heap.at[COUNTER_FROM_USED];
}

/* Each of these can fall short: not all is allocated in TLABs, and some JDKs never sample eden. */
static int64_t allocated_before(const struct counters *counters, const struct pause *pause,
				int64_t tlab_words)
{
	bool filled_eden = counters->target->collector != COLLECTOR_G1 &&
			   strcmp(pause->cause, "Allocation Failure") == 0;

	return MAX(filled_eden ? counters->eden_capacity : counters->eden_peak,
		   tlab_words * (int64_t)sizeof(uint64_t));
}

static bool read_sizes(struct counters *counters, const struct pause *pause, Rec__Sizes *sizes)
{
	int64_t values[HEAP_COUNTER_COUNT];

	for (int i = 0; i < HEAP_COUNTER_COUNT; i++) {
		values[i] = read_number(counters->target->jvm, counters->heap.at[i]);
		if (values[i] > MAX_BYTES)
			return false;
	}
	if (values[COUNTER_OLD_USED] < 0)
		return false;
	*sizes = sizes_of_counters(values);
	for (int i = 0; i < HEAP_COUNTER_COUNT; i++)
		values[i] = MAX(values[i], 0);
	SET_FIELD(sizes, eden_used, values[COUNTER_EDEN_USED]);
	SET_FIELD(sizes, heap_used,
		  values[COUNTER_OLD_USED] + values[COUNTER_EDEN_USED] + values[COUNTER_FROM_USED] +
			  values[COUNTER_TO_USED]);
	/* One of the two survivor spaces is always empty. */
	SET_FIELD(sizes, heap_capacity,
		  values[COUNTER_OLD_CAPACITY] + values[COUNTER_EDEN_CAPACITY] +
			  MAX(values[COUNTER_FROM_CAPACITY], values[COUNTER_TO_CAPACITY]));
	SET_FIELD(sizes, allocated, allocated_before(counters, pause, values[COUNTER_TLAB_WORDS]));
	counters->eden_peak = 0;
	counters->eden_capacity = values[COUNTER_EDEN_CAPACITY];
	return true;
}

static bool is_cause(const char *text)
{
	return text[0] && strcmp(text, "No GC") != 0;
}

static void read_cause(const struct counters *counters, uint64_t address, struct pause *pause)
{
	if (!address || !jvm__read(counters->target->jvm, address, pause->cause, CAUSE_BYTES - 1))
		pause->cause[0] = '\0';
}

/*
 * A pause sets its entry, then the count, and at its end the exit. In a spiral the next has begun
 * before any poll sees one finished, so the entry of a pause under way is kept.
 */
static bool read_pause(const struct counters *counters, struct collector_counters *collector,
		       struct pause *ended)
{
	const struct jvm *jvm = counters->target->jvm;
	struct pause *open = &collector->open, now = { .collector = collector };

	now.entry = read_number(jvm, collector->entry_at);
	if (now.entry <= collector->exit)
		return false;
	now.count = read_number(jvm, collector->count_at);
	now.exit = read_number(jvm, collector->exit_at);
	if (now.count <= collector->count || read_number(jvm, collector->entry_at) != now.entry)
		return false;
	read_cause(counters, counters->heap.cause_at, &now);
	bool collecting = is_cause(now.cause);

	/* The sizes change after the exit, and the cause is cleared after them. */
	if (now.exit >= now.entry && !(collecting && has_generations(counters))) {
		if (!collecting)
			read_cause(counters, counters->heap.last_cause_at, &now);
		*ended = now;
	} else {
		*ended = *open;
		ended->exit = now.exit;
		*open = now;
		if (ended->count != now.count - 1 || now.exit >= now.entry)
			return false;
	}
	return ended->collector && ended->count > collector->count && ended->exit >= ended->entry &&
	       (double)ended->exit * counters->ns_per_tick <= MAX_UPTIME_NS;
}

static void record_pause(const struct counters *counters, struct pause *pause, Rec__Sizes *sizes)
{
	struct collector_counters *collector = pause->collector;
	Rec__Mark mark = { FACT(mark), .time_ns = host_time_ns(), .pid = counters->target->pid,
			   .kind = REC__MARK__KIND__COUNTED_PAUSE, .name = collector->name };

	mark.detail = pause->cause[0] ? pause->cause : NULL;
	mark.sizes = sizes;
	SET_FIELD(&mark, value, pause->count - collector->count - 1);
	SET_FIELD(&mark, start_uptime_ns, (int64_t)(pause->entry * counters->ns_per_tick));
	SET_FIELD(&mark, end_uptime_ns, (int64_t)(pause->exit * counters->ns_per_tick));
	RECORD_FACT(counters->target->recorder, marks, &mark);
	collector->exit = pause->exit;
	collector->count = pause->count;
}

/* The sizes are those that the latest pause left. */
static void poll_counters(struct probe_source *source)
{
	struct counters *counters = (struct counters *)source;
	struct pause ended[MAX_COLLECTORS];
	size_t count = 0, latest = 0;
	Rec__Sizes sizes;

	arr_each (collector, counters->collectors)
		count += read_pause(counters, collector, &ended[count]);
	if (!count) {
		int64_t eden =
			read_number(counters->target->jvm, counters->heap.at[COUNTER_EDEN_USED]);

		counters->eden_peak = MAX(counters->eden_peak, eden);
		return;
	}
	for (size_t i = 1; i < count; i++)
		if (ended[i].exit > ended[latest].exit)
			latest = i;
	bool sized = has_generations(counters) && read_sizes(counters, &ended[latest], &sizes);

	for (size_t i = 0; i < count; i++)
		record_pause(counters, &ended[i], sized && i == latest ? &sizes : NULL);
}

static void free_counters(struct probe_source *source)
{
	struct counters *counters = (struct counters *)source;

	arrfree(counters->collectors);
	free(counters);
}

static void find_collector(struct counters *counters, int index)
{
	const struct jvm *jvm = counters->target->jvm;
	struct collector_counters found = {
		.entry_at = address_of(jvm, index, "lastEntryTime"),
		.exit_at = address_of(jvm, index, "lastExitTime"),
		.count_at = address_of(jvm, index, "invocations"),
	};
	AUTO_FREE char *key = xasprintf("sun.gc.collector.%d.name", index);
	AUTO_FREE char *name = read_text(jvm, key);

	snprintf(found.name, sizeof(found.name), "%s", name ?: "");
	found.count = read_number(jvm, found.count_at);
	found.exit = read_number(jvm, found.exit_at);
	/* Shenandoah counts its concurrent phases in with its pauses. */
	if (found.count < 0 || found.exit < 0 || starts_with(found.name, "Shenandoah"))
		return;
	if (found.count && read_number(jvm, found.entry_at) > found.exit)
		found.count--;
	arrput(counters->collectors, found);
}

struct probe_source *counters__open(const struct probe_target *target, struct error *error)
{
	struct counters *counters = xcalloc(1, sizeof(*counters));
	const struct jvm *jvm = target->jvm;
	const struct process *process = jvm->process;

	while (!heap_counters__are_made(jvm) && host_time_ns() < process->born_ns + STARTUP_NS &&
	       !process__has_exited(process))
		usleep(INTERVAL_NS / USEC);
	int64_t frequency = read_number(jvm, jvm__counter_address(jvm, "sun.os.hrt.frequency"));
	counters->source = (struct probe_source){ REC__SOURCE__KIND__COUNTERS, poll_counters,
						  free_counters, -1, INTERVAL_NS };
	counters->target = target;
	counters->heap = heap_counters__find(jvm);
	counters->ns_per_tick = frequency > 0 ? (double)SECOND / frequency : 1;
	for (int i = 0; i < MAX_COLLECTORS; i++)
		find_collector(counters, i);
	if (counters->collectors)
		return &counters->source;
	free_counters(&counters->source);
	fail(error, ENOENT, "%s",
	     frequency > 0 ? "this collector keeps none for them" : "they are off or out of reach");
	return NULL;
}
