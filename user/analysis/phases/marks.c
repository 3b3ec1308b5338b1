/*
 * Phases of a JVM that has no usable log. Marks are HotSpot's own calls, as probes saw them. A
 * "collection" is the life of one of its tracers: for a stop-the-world collector that is the pause
 * itself, and for the others a cycle, which gives its number to the phases within.
 */
#include <stdio.h>

#include "analysis/phases/source.h"

#define CAUSE_SYSTEM_GC 0	    /* the first GCCause in every release */
#define MAX_TIME_NS (INT64_MAX / 4) /* so that sums of a damaged recording's times fit */

struct open_phase {
	bool open;
	int64_t start_ns, gc_id;
	enum generation generation;
	unsigned traits;
	char name[64], trigger[64];
};

struct cycle {
	int64_t gc_id;
	enum generation generation;
};

struct thread_marks {
	uint32_t key;
	bool drives_cycle;
	struct cycle cycle;
	struct open_phase concurrent, stall;
};

struct counted_pause {
	struct open_phase phase; /* its start is an uptime */
	int64_t end_ns;
};

struct marks {
	const struct source_context *context;
	struct thread_marks *threads;
	struct open_phase safepoint, pause;
	int64_t reached_ns;
	int pause_depth;
	bool pause_is_collection;
	int64_t next_id;
	int64_t cycle_ids[GENERATION_OLD + 1]; /* the latest of each; GENERATION_ANY: of all */
	struct counted_pause *counted;
	int64_t latest_zero_ns;	  /* uptime zero is no later than this */
	int64_t counted_until_ns; /* an uptime: the end of the last that was delivered */
	int64_t overwritten_pauses, lost_marks;
};

struct pause_kind {
	const char *key, *name;
	unsigned traits;
};

/* By the class of a tracer or an operation, or by the name of a set of counters. */
static const struct pause_kind pause_kinds[] = {
	{ "DefNewTracer", "Pause Young", 0 },
	{ "ParNewTracer", "Pause Young", 0 },
	{ "ParallelScavengeTracer", "Pause Young", 0 },
	{ "G1NewTracer", "Pause Young", 0 },
	{ "SerialOldTracer", "Pause Full", TRAIT_FULL },
	{ "ParallelOldTracer", "Pause Full", TRAIT_FULL },
	{ "G1FullGCTracer", "Pause Full", TRAIT_FULL },
	{ "VM_CMS_Initial_Mark", "Pause Initial Mark", 0 },
	{ "VM_CMS_Final_Remark", "Pause Remark", 0 },
	{ "Copy", "Pause Young", 0 },
	{ "PCopy", "Pause Young", 0 },
	{ "PSScavenge", "Pause Young", 0 },
	{ "Serial young", "Pause Young", 0 },
	{ "Parallel young", "Pause Young", 0 },
	{ "G1 incremental", "Pause Young", 0 },
	{ "G1 young", "Pause Young", 0 },
	{ "ParNew young", "Pause Young", 0 },
	{ "MSC", "Pause Full", TRAIT_FULL },
	{ "PSMarkSweep", "Pause Full", TRAIT_FULL },
	{ "PSParallelCompact", "Pause Full", TRAIT_FULL },
	{ "Serial full", "Pause Full", TRAIT_FULL },
	{ "Parallel full", "Pause Full", TRAIT_FULL },
	{ "G1 stop-the-world full", "Pause Full", TRAIT_FULL },
	{ "G1 full", "Pause Full", TRAIT_FULL },
	{ "G1 stop-the-world phases", "Pause Remark or Cleanup", 0 },
	{ "G1 concurrent cycle", "Pause Remark or Cleanup", 0 },
};

static const struct pause_kind *pause_kind_of(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(pause_kinds); i++)
		if (starts_with(key, pause_kinds[i].key))
			return &pause_kinds[i];
	return NULL;
}

static enum generation generation_in(const char *name)
{
	if (strstr(name, "Young"))
		return GENERATION_YOUNG;
	return strstr(name, "Old") || strstr(name, "OLD") ? GENERATION_OLD : GENERATION_ANY;
}

/* What follows a name in brackets is detail, as in "Pause Init Mark (unload classes)". */
static void begin(struct open_phase *phase, const char *name, int64_t time_ns, int64_t gc_id)
{
	const char *detail = strstr(name, " (");

	*phase = (struct open_phase){ .open = true, .start_ns = time_ns, .gc_id = gc_id };
	snprintf(phase->name, sizeof(phase->name), "%.*s",
		 (int)(detail ? (size_t)(detail - name) : strnlen(name, sizeof(phase->name))),
		 name);
	if (detail)
		phase->generation = generation_in(detail);
}

static void end(struct marks *marks, struct open_phase *open, enum phase_kind kind, int64_t time_ns)
{
	static const char *const suffixes[] = { "", " (Young)", " (Old)" };
	char name[sizeof(open->name) + 8];

	snprintf(name, sizeof(name), "%s%s", open->name, suffixes[open->generation]);

	struct gclog_phase phase = phase_between(kind, name, open->start_ns, time_ns);

	phase.gc_id = open->gc_id;
	phase.generation = open->generation;
	phase.traits = open->traits;
	phase.trigger = open->trigger[0] ? open->trigger : NULL;
	if (kind == PHASE_SAFEPOINT && marks->reached_ns >= open->start_ns &&
	    marks->reached_ns <= time_ns)
		phase.reach_ns = marks->reached_ns - open->start_ns;
	if (open->open && phase.wall_ns >= 0)
		marks->context->exact.phase(marks->context->exact.context, &phase);
	open->open = false;
}

static void set_trigger(struct open_phase *phase, const char *trigger)
{
	snprintf(phase->trigger, sizeof(phase->trigger), "%s", trigger ? trigger : "");
}

static struct thread_marks *thread_of(struct marks *marks, const Rec__Mark *mark)
{
	if (hmgeti(marks->threads, mark->thread) < 0)
		hmputs(marks->threads, (struct thread_marks){ .key = mark->thread });
	return hmgetp(marks->threads, mark->thread);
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

/* A pause within a pause is part of it. Returns whether this one is new. */
static bool begin_pause(struct marks *marks, const char *name, int64_t time_ns)
{
	struct open_phase *pause = &marks->pause;

	marks->pause_depth++;
	if (marks->pause_depth > 1)
		return false;
	begin(pause, name, time_ns, UNKNOWN);
	marks->pause_is_collection = false;
	if (starts_with(name, "Pause Full"))
		pause->traits |= TRAIT_FULL;
	if (starts_with(name, "Pause Degenerated"))
		pause->traits |= TRAIT_DEGENERATED;
	return true;
}

static void begin_cycle_pause(struct marks *marks, const char *name, int64_t time_ns)
{
	struct open_phase *pause = &marks->pause;

	if (!begin_pause(marks, name, time_ns))
		return;
	if (!pause->generation && marks->safepoint.open)
		pause->generation = generation_in(marks->safepoint.name);
	pause->gc_id = cycle_id(marks, pause->generation);
}

static void end_pause(struct marks *marks, int64_t time_ns)
{
	if (!marks->pause_depth)
		return;
	marks->pause_depth--;
	if (!marks->pause_depth)
		end(marks, &marks->pause, PHASE_PAUSE, time_ns);
}

static void begin_collection(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	const struct pause_kind *kind = pause_kind_of(name);
	struct thread_marks *thread = thread_of(marks, mark);
	const char *operation = marks->safepoint.open ? marks->safepoint.name : "";

	if (!kind) {
		thread->drives_cycle = true;
		thread->cycle = (struct cycle){ marks->next_id++, GENERATION_ANY };
		marks->cycle_ids[GENERATION_ANY] = thread->cycle.gc_id;
		return;
	}
	/* A young collection that gives way to a full one returns without ending its tracer. */
	if (marks->pause_is_collection)
		end_pause(marks, mark->time_ns);
	if (!begin_pause(marks, kind->name, mark->time_ns))
		return;
	marks->pause_is_collection = true;
	marks->pause.gc_id = marks->next_id++;
	if (FIELD(mark, value) == CAUSE_SYSTEM_GC)
		set_trigger(&marks->pause, "System.gc()");
	else if (strstr(operation, "HeapDump") || strstr(operation, "HeapInspection"))
		set_trigger(&marks->pause, operation);
	if (marks->pause.trigger[0])
		marks->pause.traits |= TRAIT_EXPLICIT;
}

static void begin_concurrent(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct thread_marks *thread = thread_of(marks, mark);

	begin(&thread->concurrent, name[0] ? name : "Concurrent phase", mark->time_ns,
	      thread->drives_cycle ? thread->cycle.gc_id : cycle_id(marks, GENERATION_ANY));
	if (!thread->concurrent.generation)
		thread->concurrent.generation = thread->cycle.generation;
}

static void enter_generation(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct thread_marks *thread = thread_of(marks, mark);

	if (!thread->drives_cycle)
		thread->cycle.gc_id = marks->next_id++;
	thread->drives_cycle = true;
	thread->cycle.generation = generation_in(name);
	marks->cycle_ids[thread->cycle.generation] = thread->cycle.gc_id;
}

static void begin_stall(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct open_phase *stall = &thread_of(marks, mark)->stall;
	const char *title = strstr(name, "Allocation")	 ? "Allocation Stall"
			    : strstr(name, "Relocation") ? "Relocation Stall"
							 : NULL;

	if (!title)
		return;
	begin(stall, title, mark->time_ns, UNKNOWN);
	set_trigger(stall, mark->detail);
}

/* Application threads come and go, so one is remembered only while it stalls. */
static void end_stall(struct marks *marks, const Rec__Mark *mark)
{
	struct thread_marks *thread = thread_of(marks, mark);

	end(marks, &thread->stall, PHASE_STALL, mark->time_ns);
	if (!thread->drives_cycle && !thread->concurrent.open)
		(void)hmdel(marks->threads, mark->thread);
}

/* Handshakes are operations too, but run outside any safepoint. */
static void begin_operation(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	const struct pause_kind *kind = pause_kind_of(name);
	struct open_phase *safepoint = &marks->safepoint;

	if (safepoint->open && !safepoint->name[0])
		begin(safepoint, starts_with(name, "VM_") ? name + 3 : name, safepoint->start_ns,
		      UNKNOWN);
	if (kind)
		begin_cycle_pause(marks, kind->name, mark->time_ns);
}

static void end_safepoint(struct marks *marks, int64_t time_ns)
{
	marks->pause_depth = MIN(marks->pause_depth, 1);
	end_pause(marks, time_ns);
	end(marks, &marks->safepoint, PHASE_SAFEPOINT, time_ns);
}

static void add_counted(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	const struct pause_kind *kind = pause_kind_of(name);
	struct counted_pause pause = { .end_ns = FIELD(mark, end_uptime_ns) };
	int64_t start_ns = FIELD(mark, start_uptime_ns);

	if (start_ns < 0 || pause.end_ns < start_ns || pause.end_ns > MAX_TIME_NS)
		return;
	begin(&pause.phase, kind ? kind->name : "Pause", start_ns, UNKNOWN);
	pause.phase.traits = kind ? kind->traits : 0;
	/* The cause is that of the last collection, which a cycle's pauses are not. */
	if (kind && !strstr(kind->name, "Remark") && mark->detail &&
	    strcmp(mark->detail, "No GC") != 0)
		set_trigger(&pause.phase, mark->detail);
	if (strcmp(pause.phase.trigger, "System.gc()") == 0)
		pause.phase.traits |= TRAIT_EXPLICIT;
	arrput(marks->counted, pause);
	marks->latest_zero_ns = MIN(marks->latest_zero_ns, mark->time_ns - pause.end_ns);
	marks->overwritten_pauses += MIN(MAX(mark->value, 0), INT32_MAX);
}

/* The end of anything open may be among the lost marks. */
static void lose_track(struct marks *marks, const Rec__Mark *mark)
{
	marks->lost_marks += MIN(MAX(mark->value, 0), INT32_MAX);
	marks->safepoint.open = marks->pause.open = false;
	marks->pause_depth = 0;
	hmfree(marks->threads);
}

static void *open_marks(const struct source_context *context)
{
	struct marks *marks = xcalloc(1, sizeof(*marks));

	marks->context = context;
	marks->reached_ns = UNKNOWN;
	marks->latest_zero_ns = MAX_TIME_NS;
	for (size_t i = 0; i < COUNT_OF(marks->cycle_ids); i++)
		marks->cycle_ids[i] = UNKNOWN;
	return marks;
}

/* A phase with only one of its edges there is left out. */
static void add_mark(struct marks *marks, const Rec__Mark *mark)
{
	const char *name = mark->name ? mark->name : "";
	int64_t time_ns = mark->time_ns;

	if (time_ns < 0 || time_ns > MAX_TIME_NS)
		return;
	switch (mark->kind) {
	case REC__MARK__KIND__SAFEPOINT_BEGIN:
		return begin(&marks->safepoint, "", time_ns, UNKNOWN);
	case REC__MARK__KIND__SAFEPOINT_REACHED:
		marks->reached_ns = time_ns;
		return;
	case REC__MARK__KIND__OPERATION:
		return begin_operation(marks, mark, name);
	case REC__MARK__KIND__SAFEPOINT_END:
		return end_safepoint(marks, time_ns);
	case REC__MARK__KIND__COLLECTION_BEGIN:
		return begin_collection(marks, mark, name);
	case REC__MARK__KIND__COLLECTION_END:
		if (pause_kind_of(name))
			end_pause(marks, time_ns);
		return;
	case REC__MARK__KIND__PAUSE_BEGIN:
		return begin_cycle_pause(marks, name[0] ? name : "Pause", time_ns);
	case REC__MARK__KIND__PAUSE_END:
		return end_pause(marks, time_ns);
	case REC__MARK__KIND__CONCURRENT_BEGIN:
		return begin_concurrent(marks, mark, name);
	case REC__MARK__KIND__CONCURRENT_END:
		return end(marks, &thread_of(marks, mark)->concurrent, PHASE_CONCURRENT, time_ns);
	case REC__MARK__KIND__GENERATION:
		return enter_generation(marks, mark, name);
	case REC__MARK__KIND__STALL_BEGIN:
		return begin_stall(marks, mark, name);
	case REC__MARK__KIND__STALL_END:
		return end_stall(marks, mark);
	case REC__MARK__KIND__COUNTED_PAUSE:
		return add_counted(marks, mark, name);
	case REC__MARK__KIND__LOSS:
		return lose_track(marks, mark);
	default:
		return;
	}
}

/* Of two that start together, the outer comes first. */
static int by_start(const void *left, const void *right)
{
	const struct counted_pause *a = left, *b = right;

	if (a->phase.start_ns != b->phase.start_ns)
		return COMPARE(a->phase.start_ns, b->phase.start_ns);
	return COMPARE(b->end_ns, a->end_ns);
}

static void add_facts(void *context, const Rec__Facts *chunk)
{
	struct marks *marks = context;

	for (size_t i = 0; i < chunk->n_marks; i++)
		if (source_context__owns(marks->context, chunk->marks[i]->pid,
					 chunk->marks[i]->time_ns))
			add_mark(marks, chunk->marks[i]);
}

/* Pauses from the counters come in any order, and one may be a part of another. */
static void deliver_counted(void *context, int64_t until_ns)
{
	struct marks *marks = context;
	int64_t zero_ns = marks->latest_zero_ns;
	ptrdiff_t done = 0;

	if (marks->context->jvm->uptime_zero_ns != UNKNOWN)
		zero_ns = MIN(zero_ns, marks->context->jvm->uptime_zero_ns);
	arr_sort(marks->counted, by_start);
	for (; done < arrlen(marks->counted) && marks->counted[done].end_ns + zero_ns <= until_ns;
	     done++) {
		struct counted_pause *pause = &marks->counted[done];

		if (pause->phase.start_ns < marks->counted_until_ns)
			continue;
		marks->counted_until_ns = pause->end_ns;
		pause->phase.start_ns += zero_ns;
		pause->phase.gc_id = marks->next_id++;
		end(marks, &pause->phase, PHASE_PAUSE, pause->end_ns + zero_ns);
	}
	arr_drop_first(marks->counted, done);
}

static void close_marks(void *context)
{
	struct marks *marks = context;
	const struct source_context *owner = marks->context;

	if (marks->overwritten_pauses)
		SAY(owner->facts->strings, owner->report->notes,
		    "%lld pauses are missing: the JVM's counters were overwritten before they were "
		    "read.",
		    (long long)marks->overwritten_pauses);
	if (marks->lost_marks)
		SAY(owner->facts->strings, owner->report->notes,
		    "%lld edges of phases were lost, so phases are missing.",
		    (long long)marks->lost_marks);
	arrfree(marks->counted);
	hmfree(marks->threads);
	free(marks);
}

const struct phase_source marks_source = { open_marks, add_facts, NULL, deliver_counted,
					   close_marks };
