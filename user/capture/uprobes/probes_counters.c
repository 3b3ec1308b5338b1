/* Pauses from the JVM's perf counters, which hold the start and end of each kind's latest. */
#include "capture/uprobes/probes.h"
#include "host/clock.h"

#define INTERVAL_NS (10 * MSEC)
#define MAX_COLLECTORS 4
#define MAX_TEXT 63
#define MAX_UPTIME_NS 1e18
#define STARTUP_NS SECOND

struct collector_counters {
	char name[MAX_TEXT + 1];
	uint64_t entry_at, exit_at, count_at; /* addresses */
	int64_t exit, count;		      /* of the last pause read */
};

struct counters {
	struct probe_source source;
	const struct probe_target *target;
	struct collector_counters *collectors;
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

static void poll_collector(const struct counters *counters, struct collector_counters *collector)
{
	const struct jvm *jvm = counters->target->jvm;
	int64_t exit = read_number(jvm, collector->exit_at);

	if (exit <= collector->exit || exit * counters->ns_per_tick > MAX_UPTIME_NS)
		return;
	/* A pause that begins meanwhile sets the entry first, and is then seen to be under way. */
	int64_t count = read_number(jvm, collector->count_at);
	int64_t entry = read_number(jvm, collector->entry_at);
	if (entry < 0 || entry > exit || count <= collector->count)
		return;
	Rec__Mark mark = { FACT(mark), .time_ns = host_time_ns(), .pid = counters->target->pid,
			   .kind = REC__MARK__KIND__COUNTED_PAUSE, .name = collector->name };
	mark.detail = read_text(jvm, "sun.gc.lastCause");
	SET_FIELD(&mark, value, count - collector->count - 1);
	SET_FIELD(&mark, start_uptime_ns, (int64_t)(entry * counters->ns_per_tick));
	SET_FIELD(&mark, end_uptime_ns, (int64_t)(exit * counters->ns_per_tick));
	RECORD_FACT(counters->target->recorder, marks, &mark);
	free(mark.detail);
	collector->exit = exit;
	collector->count = count;
}

static void poll_counters(struct probe_source *source)
{
	struct counters *counters = (struct counters *)source;

	arr_each (collector, counters->collectors)
		poll_collector(counters, collector);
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

	/* A JVM makes its collectors' counters in its first moments, and this one after them. */
	while (!jvm__counter_address(jvm, "sun.rt.vmInitDoneTime") &&
	       host_time_ns() < process->born_ns + STARTUP_NS && !process__has_exited(process))
		usleep(INTERVAL_NS / USEC);
	int64_t frequency = read_number(jvm, jvm__counter_address(jvm, "sun.os.hrt.frequency"));
	counters->source = (struct probe_source){ REC__SOURCE__KIND__COUNTERS, poll_counters,
						  free_counters, -1, INTERVAL_NS };
	counters->target = target;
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
