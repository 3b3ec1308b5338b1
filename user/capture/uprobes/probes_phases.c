/*
 * The edges of phases, from uprobes on what HotSpot calls to time them for its own log and for JFR.
 * A compiler may inline a function into callers in the same source file, where no probe sees it,
 * so each function here is virtual, called from another file, or too large to inline.
 */
#include "capture/uprobes/probes_attach.h"

#define RING_BYTES (256 << 10)
#define MAX_NAMES 4096
#define ARGUMENT_NAMES 8
#define WHEN_AFTER_GC 1

#define ANY (~0U)
#define CMS (1U << COLLECTOR_CMS)
#define G1 (1U << COLLECTOR_G1)
#define ZGC (1U << COLLECTOR_ZGC)
#define SHENANDOAH (1U << COLLECTOR_SHENANDOAH)
#define MARK(kind) REC__MARK__KIND__##kind

enum point_flag {
	REQUIRED = 1 << 0,
	JDK_8_ONLY = 1 << 1,	/* later ones have timers for concurrent phases */
	ENDS_PREVIOUS = 1 << 2, /* nothing else is called between the two phases */
	NAMED_BY_OBJECT = 1 << 3,
};

struct point {
	const char *symbol;
	Rec__Mark__Kind kind;
	enum probe_shape shape;
	unsigned collectors, flags;
	const char *name;
	const char *const *by_argument; /* names for the values of an enum */
};

#define TIMER_START "_ZN17ConcurrentGCTimer28register_gc_concurrent_startE*"

static const struct point points[] = {
	{ "_ZN20SafepointSynchronize3endEv", MARK(SAFEPOINT_END), SHAPE_COUNTERS, ANY, REQUIRED },
	{ "_ZN8GCTracer13report_gc_endE*", MARK(COLLECTION_END), SHAPE_METHOD, ~(ZGC | SHENANDOAH),
	  REQUIRED },
	{ "_ZNK8GCTracer22report_gc_heap_summaryE*", MARK(HEAP_BEFORE), SHAPE_SUMMARY, ANY },
	{ "_ZN8GCTracer15report_gc_startE*", MARK(COLLECTION_BEGIN), SHAPE_METHOD, ANY, REQUIRED },
	{ "_ZN12VM_Operation8evaluateEv", MARK(OPERATION), SHAPE_METHOD, ANY, REQUIRED },
	{ "_ZN14RuntimeService29record_safepoint_synchronizedE*", MARK(SAFEPOINT_REACHED),
	  SHAPE_CALL, ANY },
	{ "_ZN20SafepointSynchronize5beginEv", MARK(SAFEPOINT_BEGIN), SHAPE_CALL, ANY, REQUIRED },

	{ "_ZN17ConcurrentGCTimer26register_gc_concurrent_endE*", MARK(CONCURRENT_END), SHAPE_CALL,
	  CMS | G1 | ZGC | SHENANDOAH },
	{ TIMER_START, MARK(CONCURRENT_BEGIN), SHAPE_NAME, CMS | G1 | ZGC | SHENANDOAH },
	{ "_ZN7GCTimer21register_gc_pause_endE*", MARK(PAUSE_END), SHAPE_CALL, ZGC | SHENANDOAH },
	{ "_ZN7GCTimer23register_gc_pause_startE*", MARK(PAUSE_BEGIN), SHAPE_NAME,
	  ZGC | SHENANDOAH },
	/* JDK 11 to 13. */
	{ "_ZN17ConcurrentGCTimer21register_gc_pause_endERK*", MARK(PAUSE_END), SHAPE_CALL,
	  ZGC | SHENANDOAH },
	{ "_ZN17ConcurrentGCTimer23register_gc_pause_startEPKcRK*", MARK(PAUSE_BEGIN), SHAPE_NAME,
	  ZGC | SHENANDOAH },

	{ "_ZNK20ZStatPhaseGeneration14register_startE*", MARK(GENERATION), SHAPE_CALL, ZGC,
	  NAMED_BY_OBJECT },
	{ "_ZNK18ZStatCriticalPhase12register_endE*", MARK(STALL_END), SHAPE_CALL, ZGC,
	  NAMED_BY_OBJECT },
	{ "_ZNK18ZStatCriticalPhase14register_startE*", MARK(STALL_BEGIN), SHAPE_METHOD, ZGC,
	  NAMED_BY_OBJECT },
	{ "_ZNK18XStatCriticalPhase12register_endE*", MARK(STALL_END), SHAPE_CALL, ZGC,
	  NAMED_BY_OBJECT },
	{ "_ZNK18XStatCriticalPhase14register_startE*", MARK(STALL_BEGIN), SHAPE_METHOD, ZGC,
	  NAMED_BY_OBJECT },

	{ "_ZN11G1NewTracer14report_yc_typeE*", MARK(YOUNG_KIND), SHAPE_METHOD, G1,
	  .by_argument =
		  (const char *[ARGUMENT_NAMES]){ [1] = "Concurrent Start", [3] = "Mixed" } },
	{ "_ZN11G1NewTracer21report_young_gc_pauseE*", MARK(YOUNG_KIND), SHAPE_METHOD, G1,
	  .by_argument = (const char *[ARGUMENT_NAMES]){ [1] = "Prepare Mixed",
							 [2] = "Concurrent Start",
							 [3] = "Concurrent Start",
							 [6] = "Mixed" } },
	{ "_ZN11G1NewTracer24report_evacuation_failedE*", MARK(EVACUATION_FAILURE), SHAPE_CALL,
	  G1 },
	{ "_ZN13YoungGCTracer23report_promotion_failedE*", MARK(EVACUATION_FAILURE), SHAPE_CALL,
	  ~(G1 | ZGC | SHENANDOAH) },
	{ "_ZNK13YoungGCTracer23report_promotion_failedE*", MARK(EVACUATION_FAILURE), SHAPE_CALL,
	  ~(G1 | ZGC | SHENANDOAH) },
	{ "_ZN11OldGCTracer30report_concurrent_mode_failureEv", MARK(CONCURRENT_MODE_FAILURE),
	  SHAPE_CALL, CMS },

	/* These pauses end with their safepoint. */
	{ "_ZN16G1ConcurrentMark6remarkEv", MARK(PAUSE_BEGIN), SHAPE_CALL, G1, 0, "Pause Remark" },
	{ "_ZN16G1ConcurrentMark7cleanupEv", MARK(PAUSE_BEGIN), SHAPE_CALL, G1, 0,
	  "Pause Cleanup" },
	{ "_ZN14ConcurrentMark20checkpointRootsFinalEb", MARK(PAUSE_BEGIN), SHAPE_CALL, G1, 0,
	  "Pause Remark" },
	{ "_ZN14ConcurrentMark7cleanupEv", MARK(PAUSE_BEGIN), SHAPE_CALL, G1, 0, "Pause Cleanup" },

	/* In JDK 8 a G1 phase ends at whatever the marking thread calls next. */
	{ "_ZN17G1MMUTrackerQueue8when_secEdd", MARK(CONCURRENT_END), SHAPE_CALL, G1, JDK_8_ONLY },
	{ "_ZN8VMThread7executeEP12VM_Operation", MARK(CONCURRENT_END), SHAPE_CALL, G1,
	  JDK_8_ONLY },
	{ "_ZN15G1CollectedHeap38increment_old_marking_cycles_completedEb", MARK(CONCURRENT_END),
	  SHAPE_CALL, G1, JDK_8_ONLY },
	{ "_ZN14ConcurrentMark15clearNextBitmapEv", MARK(CONCURRENT_BEGIN), SHAPE_CALL, G1,
	  ENDS_PREVIOUS, "Concurrent Cleanup for Next Mark" },
	{ "_ZN14ConcurrentMark15completeCleanupEv", MARK(CONCURRENT_BEGIN), SHAPE_CALL, G1, 0,
	  "Concurrent Cleanup" },
	{ "_ZN14ConcurrentMark13markFromRootsEv", MARK(CONCURRENT_BEGIN), SHAPE_CALL, G1,
	  ENDS_PREVIOUS, "Concurrent Mark" },
	{ "_ZN14ConcurrentMark15scanRootRegionsEv", MARK(CONCURRENT_BEGIN), SHAPE_CALL, G1, 0,
	  "Concurrent Scan Root Regions" },

	{ "_ZN18CMSPhaseAccountingD2Ev", MARK(CONCURRENT_END), SHAPE_CALL, CMS, JDK_8_ONLY },
	{ "_ZN12CMSCollector13markFromRootsEb", MARK(CONCURRENT_BEGIN), SHAPE_CALL, CMS, JDK_8_ONLY,
	  "Concurrent Mark" },
	{ "_ZN12CMSCollector8precleanEv", MARK(CONCURRENT_BEGIN), SHAPE_CALL, CMS, JDK_8_ONLY,
	  "Concurrent Preclean" },
	{ "_ZN12CMSCollector18abortable_precleanEv", MARK(CONCURRENT_BEGIN), SHAPE_CALL, CMS,
	  JDK_8_ONLY, "Concurrent Abortable Preclean" },
	{ "_ZN12CMSCollector5sweepEb", MARK(CONCURRENT_BEGIN), SHAPE_CALL, CMS, JDK_8_ONLY,
	  "Concurrent Sweep" },
	{ "_ZN12CMSCollector5resetEb", MARK(CONCURRENT_BEGIN), SHAPE_CALL, CMS, JDK_8_ONLY,
	  "Concurrent Reset" },
};

struct phase_probes {
	struct uprobes uprobes;
	uint64_t bias;
	uint64_t functions[COUNT_OF(points)]; /* in the JVM; 0 where not probed */
	struct {
		uint64_t key; /* in the JVM: the address of a static object, or a vtable pointer */
		char *value;
	} * names;
	struct elf_file *libjvm; /* for its strings: it holds no symbols */
	uint64_t lost;
	bool has_counters; /* or it never will */
	struct {
		uint32_t key;
	} * busy_threads; /* those in a concurrent phase */
};

/* Keeps the few names that marks need, so that no symbol table stays in memory. */
static void keep_name(void *context, const struct elf_symbol *symbol)
{
	struct phase_probes *phases = context;
	bool is_vtable = starts_with(symbol->name, "_ZTV");
	uint64_t address = phases->bias + symbol->address;

	if ((!is_vtable && !starts_with(symbol->name, "_ZL")) ||
	    strnlen(symbol->name, PROBE_NAME_BYTES) == PROBE_NAME_BYTES)
		return;
	const char *name = symbol->name + strspn(symbol->name, is_vtable ? "_ZTV" : "_ZL");
	name += strspn(name, "0123456789");
	if (is_vtable ? !starts_with(name, "VM_") && !strstr(name, "Tracer")
		      : !strstr(name, "PhaseGeneration") && !strstr(name, "Stall"))
		return;
	/* An object points past its vtable's two leading words. */
	if (is_vtable)
		address += 2 * sizeof(uint64_t);
	/* ZPhaseGenerationYoung is an array. */
	for (uint64_t at = 0; at < (is_vtable ? 1 : symbol->size); at += sizeof(uint64_t))
		if (hmlen(phases->names) < MAX_NAMES && hmgeti(phases->names, address + at) < 0)
			hmput(phases->names, address + at, xstrdup(name));
}

/* The name that a mark gets, or NULL. `text` is the record's, and may be filled in. */
static const char *name_of(struct phase_probes *phases, const struct point *point,
			   const struct probe_record *record, char text[PROBE_NAME_BYTES])
{
	if (point->flags & NAMED_BY_OBJECT)
		return hmget(phases->names, record->object);
	if (point->by_argument)
		return point->by_argument[MIN((uint32_t)record->argument, ARGUMENT_NAMES - 1)];
	if (point->shape == SHAPE_METHOD || point->shape == SHAPE_SUMMARY)
		return hmget(phases->names, record->vtable);
	if (point->shape != SHAPE_NAME)
		return point->name;
	/* With logging off nothing reads the constant, so its page may never have been loaded. */
	if (!text[0] && phases->libjvm)
		elf_file__string(phases->libjvm, record->argument - phases->bias, text,
				 PROBE_NAME_BYTES);
	return text[0] ? text : NULL;
}

static void record_mark(const struct phase_probes *phases, Rec__Mark *mark, Rec__Mark__Kind kind)
{
	mark->pid = phases->uprobes.target->pid;
	mark->kind = kind;
	RECORD_FACT(phases->uprobes.target->recorder, marks, mark);
}

static void record_sizes(const struct phase_probes *phases, Rec__Mark mark,
			 const struct point *point, const struct probe_record *record)
{
	Rec__Mark__Kind kind = point->kind;
	int64_t values[PROBE_COUNTERS];
	struct probe_sizes read;

	memcpy(&read, record->text, sizeof(read));
	memcpy(values, read.counters, sizeof(values));
	Rec__Sizes sizes = sizes_of_counters(values);

	SET_SIZE(&sizes, heap_used, read.heap_used);
	SET_SIZE(&sizes, heap_capacity, read.heap_capacity);
	mark.sizes = &sizes;
	if (kind == MARK(HEAP_BEFORE) && (uint32_t)record->argument == WHEN_AFTER_GC)
		kind = MARK(HEAP_AFTER);
	if (kind == MARK(HEAP_BEFORE) && read.cause[0])
		mark.detail = read.cause;
	record_mark(phases, &mark, kind);
}

static void take_call(struct uprobes *uprobes, const struct probe_record *record)
{
	struct phase_probes *phases = (struct phase_probes *)uprobes;
	Rec__Mark mark = { FACT(mark), .time_ns = record->time_ns };
	char text[PROBE_NAME_BYTES];
	const struct point *point = NULL;

	if (record->lost > phases->lost) {
		Rec__Mark loss = mark;

		SET_FIELD(&loss, value, record->lost - phases->lost);
		record_mark(phases, &loss, MARK(LOSS));
		phases->lost = record->lost;
	}
	for (size_t i = 0; i < COUNT_OF(points) && !point; i++)
		if (phases->functions[i] == record->function)
			point = &points[i];
	if (!point)
		return;
	SET_FIELD(&mark, thread, record->thread);
	if ((point->kind == MARK(CONCURRENT_END) || (point->flags & ENDS_PREVIOUS)) &&
	    hmdel(phases->busy_threads, record->thread))
		record_mark(phases, &mark, MARK(CONCURRENT_END));
	if (point->kind == MARK(CONCURRENT_END))
		return;
	if (point->kind == MARK(CONCURRENT_BEGIN) && hmlen(phases->busy_threads) < MAX_NAMES)
		hmputs(phases->busy_threads, (typeof(*phases->busy_threads)){ record->thread });
	snprintf(text, sizeof(text), "%.*s", (int)record->length, record->text);
	mark.name = (char *)name_of(phases, point, record, text);
	if (point->kind == MARK(COLLECTION_BEGIN))
		SET_FIELD(&mark, value, (uint32_t)record->argument);
	if (point->kind == MARK(STALL_BEGIN))
		mark.detail = text;
	if (point->shape == SHAPE_COUNTERS || point->shape == SHAPE_SUMMARY)
		return record_sizes(phases, mark, point, record);
	/* A linker may fold these near-empty functions with others: the object tells. */
	if (mark.name || !(point->flags & NAMED_BY_OBJECT || point->by_argument))
		record_mark(phases, &mark, point->kind);
}

static void poll_phases(struct probe_source *source)
{
	struct phase_probes *phases = (struct phase_probes *)source;
	const struct jvm *jvm = phases->uprobes.target->jvm;

	if (!phases->has_counters && heap_counters__are_made(jvm)) {
		struct heap_counters counters = heap_counters__find(jvm);

		uprobes__copy_counters(&phases->uprobes, &counters);
		phases->has_counters = true;
	}
	uprobes__drain(source);
}

static void free_phases(struct probe_source *source)
{
	struct phase_probes *phases = (struct phase_probes *)source;

	uprobes__release(&phases->uprobes);
	elf_file__free(phases->libjvm);
	map_each (name, phases->names)
		free(name->value);
	hmfree(phases->names);
	hmfree(phases->busy_threads);
	free(phases);
}

static int choose_points(struct phase_probes *phases, struct elf_file *file, struct error *error)
{
	enum collector collector = phases->uprobes.target->collector;
	unsigned wanted = collector == COLLECTOR_UNKNOWN ? ANY : 1U << collector;
	struct elf_symbol symbols[COUNT_OF(points) + 1];
	struct elf_symbol *timer = &symbols[COUNT_OF(points)];

	for (size_t i = 0; i < COUNT_OF(points); i++)
		symbols[i].name = points[i].symbol;
	timer->name = TIMER_START;
	elf_file__find(file, symbols, COUNT_OF(symbols));
	for (size_t i = 0; i < COUNT_OF(points); i++) {
		const struct point *point = &points[i];

		if (!(point->collectors & wanted) ||
		    ((point->flags & JDK_8_ONLY) && timer->address))
			continue;
		if (!symbols[i].offset && (point->flags & REQUIRED))
			return fail(error, ENOENT, "its libjvm lacks %s", point->symbol);
		if (!symbols[i].offset)
			continue;
		phases->functions[i] = phases->bias + symbols[i].address;
		uprobes__add(&phases->uprobes, point->shape, &symbols[i]);
	}
	return 0;
}

struct probe_source *phase_probes__open(const struct probe_target *target, struct error *error)
{
	struct elf_file *file = probe_target__symbols(target, error);

	if (!file)
		return NULL;
	struct phase_probes *phases = xcalloc(1, sizeof(*phases));

	phases->uprobes = (struct uprobes){
		.source = { REC__SOURCE__KIND__SYMBOL_PROBES, poll_phases, free_phases },
		.target = target,
		.ring_bytes = RING_BYTES,
		.take = take_call,
	};
	phases->bias = target->jvm->bias;
	phases->libjvm = elf_file__open(target->jvm->libjvm_fd);
	int status = choose_points(phases, file, error) ?: uprobes__start(&phases->uprobes, error);
	elf_file__each(file, keep_name, phases);
	elf_file__free(file);
	if (status == 0)
		return &phases->uprobes.source;
	free_phases(&phases->uprobes.source);
	return NULL;
}
