/*
 * Phases of a JVM that has no usable log. Marks are HotSpot's own calls, as probes saw them. A
 * "collection" is the life of one of its tracers: for a stop-the-world collector that is the pause
 * itself, and for the others a cycle, which gives its number to the phases within.
 */
#include "analysis/phases/counted.h"

#define CAUSE_SYSTEM_GC 0 /* the first GCCause in every release */
/* A finished phase waits this long: the generations' sizes, and a cycle's end, come after it. */
#define HOLD_NS (100 * MSEC)
#define MOST_HELD 4096

struct thread_marks {
	uint32_t key;
	bool drives_cycle;
	int64_t gc_id; /* of the cycle that it drives */
	enum generation generation;
	struct marked_phase concurrent, stall;
};

struct marks {
	const struct source_context *context;
	struct thread_marks *threads;
	struct marked_phase safepoint, pause;
	int64_t reached_ns;
	int pause_depth;
	int64_t next_id;
	int64_t cycle_ids[GENERATION_OLD + 1]; /* the latest of each; GENERATION_ANY: of all */
	/* The cause and first sizes of the cycle under way. ZGC's minor ones have the second. */
	struct marked_phase cycles[2];
	int collections;   /* in this safepoint */
	bool cycle_failed; /* in this safepoint, so its next full collection is a fallback */
	struct marked_phase *held; /* in order of their ends */
	int64_t latest_ns, lost_marks;
	struct counted_pauses counted;
};

static void release(struct marks *marks, int64_t until_ns)
{
	ptrdiff_t due = 0;

	while (due < arrlen(marks->held) && marks->held[due].end_ns + HOLD_NS <= until_ns)
		marked_phase__deliver(&marks->held[due++], marks->context);
	arr_drop_first(marks->held, due);
}

static void end(struct marks *marks, struct marked_phase *phase, enum phase_kind kind,
		int64_t time_ns)
{
	if (arrlen(marks->held) == MOST_HELD)
		release(marks, NEVER);
	phase->kind = kind;
	phase->end_ns = time_ns;
	if (phase->open && time_ns >= phase->start_ns)
		arrput(marks->held, *phase);
	phase->open = false;
}

/* A cycle that was under way when tracing began gets its number here. */
static int64_t cycle_id(struct marks *marks, enum generation generation)
{
	if (marks->cycle_ids[generation] != UNKNOWN)
		return marks->cycle_ids[generation];
	if (marks->cycle_ids[GENERATION_ANY] == UNKNOWN)
		marks->cycle_ids[GENERATION_ANY] = marks->next_id++;
	return marks->cycle_ids[GENERATION_ANY];
}

static void inherit_cause(const struct marks *marks, struct marked_phase *part)
{
	for (size_t i = 0; i < COUNT_OF(marks->cycles); i++)
		if (marks->cycles[i].gc_id == part->gc_id)
			marked_phase__set_cause(part, marks->cycles[i].trigger);
}

/* A pause within a pause is part of it. Returns whether this one is new. */
static bool begin_pause(struct marks *marks, const char *name, int64_t time_ns)
{
	marks->pause_depth++;
	if (marks->pause_depth > 1)
		return false;
	marked_phase__begin(&marks->pause, name, time_ns, UNKNOWN);
	return true;
}

static void begin_cycle_pause(struct marks *marks, const char *name, int64_t time_ns)
{
	struct marked_phase *pause = &marks->pause;

	if (!begin_pause(marks, name, time_ns))
		return;
	if (!pause->generation && marks->safepoint.open)
		pause->generation = generation_in(marks->safepoint.name);
	pause->gc_id = cycle_id(marks, pause->generation);
	inherit_cause(marks, pause);
}

static void end_pause(struct marks *marks, int64_t time_ns)
{
	if (!marks->pause_depth)
		return;
	marks->pause_depth--;
	if (!marks->pause_depth)
		end(marks, &marks->pause, PHASE_PAUSE, time_ns);
}

static struct marked_phase *cycle_of(struct marks *marks, const char *tracer)
{
	return &marks->cycles[strstr(tracer, "Minor") != NULL];
}

/* What can be told without the counters, which have the JVM's own words. */
static const char *plain_cause(const struct marks *marks, const Rec__Mark *mark)
{
	const char *operation = marks->safepoint.open ? marks->safepoint.name : "";

	if (FIELD(mark, value) == CAUSE_SYSTEM_GC)
		return "System.gc()";
	if (strstr(operation, "HeapDump"))
		return "Heap Dump Initiated GC";
	return strstr(operation, "HeapInspection") ? "Heap Inspection Initiated GC" : NULL;
}

static void begin_collection(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	const char *pause_name = pause_name_of(name);
	struct thread_marks *thread = map_entry(marks->threads, mark->thread);

	if (!pause_name) {
		thread->drives_cycle = true;
		thread->gc_id = marks->next_id++;
		thread->generation = GENERATION_ANY;
		marks->cycle_ids[GENERATION_ANY] = thread->gc_id;
		marked_phase__begin(cycle_of(marks, name), "", mark->time_ns, thread->gc_id);
		marked_phase__set_cause(cycle_of(marks, name), plain_cause(marks, mark));
		return;
	}
	/* A young collection that gives way to a full one returns without ending its tracer. */
	if (marks->pause.is_collection)
		end_pause(marks, mark->time_ns);
	if (!begin_pause(marks, pause_name, mark->time_ns))
		return;
	marks->pause.is_collection = true;
	marks->pause.gc_id = marks->next_id++;
	marks->collections++;
	if (marks->cycle_failed && marks->pause.traits & TRAIT_FULL)
		marks->pause.traits |= TRAIT_CONCURRENT_MODE_FAILURE;
	marked_phase__set_cause(&marks->pause, plain_cause(marks, mark));
}

/* A collection within another pause adds nothing to it. */
static struct marked_phase *open_collection(struct marks *marks)
{
	return marks->pause_depth == 1 && marks->pause.is_collection ? &marks->pause : NULL;
}

static void add_heap_before(struct marks *marks, const Rec__Mark *mark, const char *tracer)
{
	struct marked_phase *phase =
		pause_name_of(tracer) ? open_collection(marks) : cycle_of(marks, tracer);

	if (!phase)
		return;
	phase->before = marked_sizes__of(mark->sizes);
	/* The counters of the generations may not change until the safepoint's end. */
	if (marks->collections > 1)
		phase->before.old_used = UNKNOWN;
	marked_phase__set_cause(phase, mark->detail);
}

/* That is the thread's last concurrent phase, or the pause that its cycle fell back to. */
static struct marked_phase *last_of_cycle(struct marks *marks, uint32_t thread)
{
	for (ptrdiff_t i = arrlen(marks->held) - 1; i >= 0; i--) {
		struct marked_phase *phase = &marks->held[i];

		if (phase->kind == PHASE_CONCURRENT
			    ? phase->thread == thread
			    : !phase->is_collection && phase->traits & TRAITS_OF_FAILURE)
			return phase->ends_cycle ? NULL : phase;
	}
	return NULL;
}

/* A whole cycle of Shenandoah ends by tidying up. */
static bool was_cancelled(const struct marked_phase *last)
{
	return last->kind == PHASE_CONCURRENT && !strcasestr(last->name, "cleanup") &&
	       !strcasestr(last->name, "reset");
}

static void end_cycle(struct marks *marks, const Rec__Mark *mark, struct marked_phase *cycle)
{
	struct marked_phase *last = last_of_cycle(marks, mark->thread);
	enum collector collector = marks->context->jvm->collector;

	if (last)
		last->ends_cycle = true;
	if (last && collector == COLLECTOR_SHENANDOAH && was_cancelled(last))
		last->traits |= TRAIT_ABORTED;
	/* Under the others, young collections come between the two ends of a cycle. */
	if (last && collectors[collector].has_one_pool) {
		last->before = cycle->before;
		last->after = marked_sizes__of(mark->sizes);
	}
	marked_phase__begin(cycle, "", 0, UNKNOWN);
}

static void add_heap_after(struct marks *marks, const Rec__Mark *mark, const char *tracer)
{
	struct marked_phase *pause = open_collection(marks);

	if (!pause_name_of(tracer)) {
		end_cycle(marks, mark, cycle_of(marks, tracer));
	} else if (pause) {
		pause->after = marked_sizes__of(mark->sizes);
		pause->after.old_used = UNKNOWN;
	}
}

/* As a safepoint ends, the counters show what its last collection left. */
static void add_counters(struct marks *marks, const Rec__Mark *mark)
{
	for (ptrdiff_t i = arrlen(marks->held) - 1; marks->collections && i >= 0; i--) {
		struct marked_sizes *after = &marks->held[i].after,
				    left = marked_sizes__of(mark->sizes);

		if (!marks->held[i].is_collection)
			continue;
		left.heap_used = after->heap_used;
		left.heap_capacity = after->heap_capacity;
		*after = left;
		return;
	}
}

static void add_young_kind(struct marks *marks, const char *kind)
{
	struct marked_phase *pause = open_collection(marks);

	if (pause && kind[0])
		snprintf(pause->name, sizeof(pause->name), "Pause Young (%.32s)", kind);
}

static void begin_concurrent(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct thread_marks *thread = map_entry(marks->threads, mark->thread);

	marked_phase__begin(&thread->concurrent, name[0] ? name : "Concurrent phase", mark->time_ns,
			    thread->drives_cycle ? thread->gc_id : cycle_id(marks, GENERATION_ANY));
	if (!thread->concurrent.generation)
		thread->concurrent.generation = thread->generation;
	thread->concurrent.thread = mark->thread;
	inherit_cause(marks, &thread->concurrent);
	/* Shenandoah's log gives sizes by phase, and a cycle's first phase frees nothing. */
	if (marks->context->jvm->collector == COLLECTOR_SHENANDOAH) {
		thread->concurrent.before = thread->concurrent.after = marks->cycles->before;
		marks->cycles->before = no_sizes;
	}
}

static void enter_generation(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct thread_marks *thread = map_entry(marks->threads, mark->thread);

	if (!thread->drives_cycle)
		thread->gc_id = marks->next_id++;
	thread->drives_cycle = true;
	thread->generation = generation_in(name);
	marks->cycle_ids[thread->generation] = thread->gc_id;
}

/* The mark has the kernel's name, and an id that is the host's: perhaps another thread's here. */
static const char *stalled_thread(const struct source_context *context, const Rec__Mark *mark)
{
	const struct facts *facts = context->facts;

	if (!context->jvm->threads || !mark->detail)
		return mark->detail;
	const struct task *task =
		&facts->tasks[facts__find_task(facts, mark->thread % ID_LIMIT, mark->time_ns)];

	return task->jvm == context->jvm && strcmp(task->name, mark->detail) == 0
		       ? context->jvm->threads[task->thread].name
		       : mark->detail;
}

static void begin_stall(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct marked_phase *stall = &map_entry(marks->threads, mark->thread)->stall;
	bool allocating = strstr(name, "Allocation");

	if (!allocating && !strstr(name, "Relocation"))
		return;
	marked_phase__begin(stall, allocating ? "Allocation Stall" : "Relocation Stall",
			    mark->time_ns, UNKNOWN);
	marked_phase__set_trigger(stall, stalled_thread(marks->context, mark));
}

/* Application threads come and go, so one is remembered only while it stalls. */
static void end_stall(struct marks *marks, const Rec__Mark *mark)
{
	struct thread_marks *thread = map_entry(marks->threads, mark->thread);

	end(marks, &thread->stall, PHASE_STALL, mark->time_ns);
	if (!thread->drives_cycle && !thread->concurrent.open)
		(void)hmdel(marks->threads, mark->thread);
}

/* Handshakes are operations too, but run outside any safepoint. */
static void begin_operation(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	const char *pause_name = pause_name_of(name);
	struct marked_phase *safepoint = &marks->safepoint;

	if (safepoint->open && !safepoint->name[0])
		marked_phase__begin(safepoint, starts_with(name, "VM_") ? name + 3 : name,
				    safepoint->start_ns, UNKNOWN);
	if (pause_name)
		begin_cycle_pause(marks, pause_name, mark->time_ns);
}

static void end_safepoint(struct marks *marks, const Rec__Mark *mark)
{
	struct marked_phase *safepoint = &marks->safepoint;
	int64_t time_ns = mark->time_ns;

	marks->pause_depth = MIN(marks->pause_depth, 1);
	end_pause(marks, time_ns);
	add_counters(marks, mark);
	if (marks->reached_ns >= safepoint->start_ns && marks->reached_ns <= time_ns)
		safepoint->reach_ns = marks->reached_ns - safepoint->start_ns;
	end(marks, safepoint, PHASE_SAFEPOINT, time_ns);
	marks->collections = 0;
	marks->cycle_failed = false;
}

static void forget_cycles(struct marks *marks)
{
	for (size_t i = 0; i < COUNT_OF(marks->cycles); i++)
		marked_phase__begin(&marks->cycles[i], "", 0, UNKNOWN);
}

/* The end of anything open may be among the lost marks. */
static void lose_track(struct marks *marks, const Rec__Mark *mark)
{
	marks->lost_marks += MIN(MAX(mark->value, 0), INT32_MAX);
	marks->safepoint.open = marks->pause.open = false;
	marks->pause_depth = marks->collections = 0;
	marks->cycle_failed = false;
	hmfree(marks->threads);
	forget_cycles(marks);
	release(marks, NEVER);
}

static void *open_marks(const struct source_context *context)
{
	struct marks *marks = xcalloc(1, sizeof(*marks));

	*marks = (struct marks){ .context = context,
				 .reached_ns = UNKNOWN,
				 .cycle_ids = { UNKNOWN, UNKNOWN, UNKNOWN } };
	forget_cycles(marks);
	counted_pauses__init(&marks->counted);
	return marks;
}

/* A phase with only one of its edges there is left out. */
static void add_mark(struct marks *marks, const Rec__Mark *mark)
{
	const char *name = mark->name ?: "";
	int64_t time_ns = mark->time_ns;

	if (time_ns < 0 || time_ns > MAX_MARK_NS)
		return;
	marks->latest_ns = time_ns;
	switch (mark->kind) {
	case REC__MARK__KIND__SAFEPOINT_BEGIN:
		return marked_phase__begin(&marks->safepoint, "", time_ns, UNKNOWN);
	case REC__MARK__KIND__SAFEPOINT_REACHED:
		marks->reached_ns = time_ns;
		return;
	case REC__MARK__KIND__OPERATION:
		return begin_operation(marks, mark, name);
	case REC__MARK__KIND__SAFEPOINT_END:
		return end_safepoint(marks, mark);
	case REC__MARK__KIND__COLLECTION_BEGIN:
		return begin_collection(marks, mark, name);
	case REC__MARK__KIND__COLLECTION_END:
		if (pause_name_of(name))
			end_pause(marks, time_ns);
		return;
	case REC__MARK__KIND__PAUSE_BEGIN:
		return begin_cycle_pause(marks, name[0] ? name : "Pause", time_ns);
	case REC__MARK__KIND__PAUSE_END:
		return end_pause(marks, time_ns);
	case REC__MARK__KIND__CONCURRENT_BEGIN:
		return begin_concurrent(marks, mark, name);
	case REC__MARK__KIND__CONCURRENT_END:
		return end(marks, &map_entry(marks->threads, mark->thread)->concurrent,
			   PHASE_CONCURRENT, time_ns);
	case REC__MARK__KIND__GENERATION:
		return enter_generation(marks, mark, name);
	case REC__MARK__KIND__STALL_BEGIN:
		return begin_stall(marks, mark, name);
	case REC__MARK__KIND__STALL_END:
		return end_stall(marks, mark);
	case REC__MARK__KIND__COUNTED_PAUSE:
		return counted_pauses__add(&marks->counted, mark);
	case REC__MARK__KIND__HEAP_BEFORE:
		return add_heap_before(marks, mark, name);
	case REC__MARK__KIND__HEAP_AFTER:
		return add_heap_after(marks, mark, name);
	case REC__MARK__KIND__YOUNG_KIND:
		return add_young_kind(marks, name);
	case REC__MARK__KIND__EVACUATION_FAILURE:
		marks->pause.traits |= TRAIT_EVACUATION_FAILURE;
		return;
	case REC__MARK__KIND__CONCURRENT_MODE_FAILURE:
		marks->cycle_failed = true;
		return;
	case REC__MARK__KIND__LOSS:
		return lose_track(marks, mark);
	default:
		return;
	}
}

static void add_facts(void *context, const Rec__Facts *chunk)
{
	struct marks *marks = context;

	for (size_t i = 0; i < chunk->n_marks; i++)
		if (source_context__owns(marks->context, chunk->marks[i]->pid,
					 chunk->marks[i]->time_ns))
			add_mark(marks, chunk->marks[i]);
	release(marks, marks->latest_ns);
}

static void settle(void *context, int64_t until_ns)
{
	struct marks *marks = context;

	release(marks, until_ns);
	counted_pauses__deliver(&marks->counted, marks->context, until_ns);
}

static void close_marks(void *context)
{
	struct marks *marks = context;
	const struct source_context *owner = marks->context;

	if (marks->counted.overwritten)
		SAY(owner->facts->strings, owner->report->notes,
		    "%" PRId64 " pauses are missing: the JVM's counters were overwritten before "
		    "they were read.",
		    marks->counted.overwritten);
	if (marks->lost_marks)
		SAY(owner->facts->strings, owner->report->notes,
		    "%" PRId64 " edges of phases were lost, so phases are missing.",
		    marks->lost_marks);
	counted_pauses__free(&marks->counted);
	arrfree(marks->held);
	hmfree(marks->threads);
	free(marks);
}

const struct phase_source marks_source = { open_marks, add_facts, NULL, settle, close_marks };
