/*
 * Phases of a JVM that has no usable log. Marks are HotSpot's own calls, as probes saw them. A
 * "collection" is the life of one of its tracers: for a stop-the-world collector that is the pause
 * itself, and for the others a cycle, which gives its number to the phases within.
 */
#include "analysis/phases/source.h"

#define CAUSE_SYSTEM_GC 0	    /* the first GCCause in every release */
#define MAX_TIME_NS (INT64_MAX / 4) /* so that sums of a damaged recording's times fit */

struct open_phase {
	bool open;
	int64_t start_ns, gc_id;
	int64_t end_ns; /* of a pause from the counters, whose times are uptimes */
	enum generation generation;
	bool explicit;
	char name[64], trigger[64];
};

struct thread_marks {
	uint32_t key;
	bool drives_cycle;
	int64_t gc_id; /* of the cycle that it drives */
	enum generation generation;
	struct open_phase concurrent, stall;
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
	struct open_phase *counted;
	int64_t latest_zero_ns;	  /* uptime zero is no later than this */
	int64_t counted_until_ns; /* an uptime: the end of the last that was delivered */
	int64_t overwritten_pauses, lost_marks;
};

/* By the class of a tracer or an operation, or by the name of a set of counters. */
static const struct {
	const char *name, *keys[16];
} pause_names[] = {
	{ "Pause Young",
	  { "DefNewTracer", "ParNewTracer", "ParallelScavengeTracer", "G1NewTracer", "Copy",
	    "PCopy", "PSScavenge", "Serial young", "Parallel young", "G1 incremental", "G1 young",
	    "ParNew young" } },
	{ "Pause Full",
	  { "SerialOldTracer", "ParallelOldTracer", "G1FullGCTracer", "MSC", "PSMarkSweep",
	    "PSParallelCompact", "Serial full", "Parallel full", "G1 stop-the-world full",
	    "G1 full" } },
	{ "Pause Initial Mark", { "VM_CMS_Initial_Mark" } },
	{ "Pause Remark", { "VM_CMS_Final_Remark" } },
	{ "Pause Remark or Cleanup", { "G1 stop-the-world phases", "G1 concurrent cycle" } },
};

static const char *pause_name_of(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(pause_names); i++)
		for (const char *const *key = pause_names[i].keys; *key; key++)
			if (starts_with(text, *key))
				return pause_names[i].name;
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
	const char *detail = strstr(name, " (") ?: name + strlen(name);

	*phase = (struct open_phase){ .open = true, .start_ns = time_ns, .gc_id = gc_id };
	snprintf(phase->name, sizeof(phase->name), "%.*s", (int)(detail - name), name);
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
	phase.traits = open->explicit ? TRAIT_EXPLICIT : 0;
	if (kind == PHASE_PAUSE && starts_with(name, "Pause Full"))
		phase.traits |= TRAIT_FULL;
	if (kind == PHASE_PAUSE && starts_with(name, "Pause Degenerated"))
		phase.traits |= TRAIT_DEGENERATED;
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
	snprintf(phase->trigger, sizeof(phase->trigger), "%s", trigger ?: "");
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
	marks->pause_depth++;
	if (marks->pause_depth > 1)
		return false;
	begin(&marks->pause, name, time_ns, UNKNOWN);
	marks->pause_is_collection = false;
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
	const char *pause_name = pause_name_of(name);
	struct thread_marks *thread = map_entry(marks->threads, mark->thread);
	const char *operation = marks->safepoint.open ? marks->safepoint.name : "";

	if (!pause_name) {
		thread->drives_cycle = true;
		thread->gc_id = marks->next_id++;
		thread->generation = GENERATION_ANY;
		marks->cycle_ids[GENERATION_ANY] = thread->gc_id;
		return;
	}
	/* A young collection that gives way to a full one returns without ending its tracer. */
	if (marks->pause_is_collection)
		end_pause(marks, mark->time_ns);
	if (!begin_pause(marks, pause_name, mark->time_ns))
		return;
	marks->pause_is_collection = true;
	marks->pause.gc_id = marks->next_id++;
	if (FIELD(mark, value) == CAUSE_SYSTEM_GC)
		set_trigger(&marks->pause, "System.gc()");
	else if (strstr(operation, "HeapDump") || strstr(operation, "HeapInspection"))
		set_trigger(&marks->pause, operation);
	marks->pause.explicit = marks->pause.trigger[0] != '\0';
}

static void begin_concurrent(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct thread_marks *thread = map_entry(marks->threads, mark->thread);

	begin(&thread->concurrent, name[0] ? name : "Concurrent phase", mark->time_ns,
	      thread->drives_cycle ? thread->gc_id : cycle_id(marks, GENERATION_ANY));
	if (!thread->concurrent.generation)
		thread->concurrent.generation = thread->generation;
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

static void begin_stall(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	struct open_phase *stall = &map_entry(marks->threads, mark->thread)->stall;
	bool allocating = strstr(name, "Allocation");

	if (!allocating && !strstr(name, "Relocation"))
		return;
	begin(stall, allocating ? "Allocation Stall" : "Relocation Stall", mark->time_ns, UNKNOWN);
	set_trigger(stall, mark->detail);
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
	struct open_phase *safepoint = &marks->safepoint;

	if (safepoint->open && !safepoint->name[0])
		begin(safepoint, starts_with(name, "VM_") ? name + 3 : name, safepoint->start_ns,
		      UNKNOWN);
	if (pause_name)
		begin_cycle_pause(marks, pause_name, mark->time_ns);
}

static void end_safepoint(struct marks *marks, int64_t time_ns)
{
	marks->pause_depth = MIN(marks->pause_depth, 1);
	end_pause(marks, time_ns);
	end(marks, &marks->safepoint, PHASE_SAFEPOINT, time_ns);
}

static void add_counted(struct marks *marks, const Rec__Mark *mark, const char *name)
{
	const char *pause_name = pause_name_of(name);
	int64_t start_ns = FIELD(mark, start_uptime_ns), end_ns = FIELD(mark, end_uptime_ns);
	struct open_phase pause;

	if (start_ns < 0 || end_ns < start_ns || end_ns > MAX_TIME_NS)
		return;
	begin(&pause, pause_name ?: "Pause", start_ns, UNKNOWN);
	pause.end_ns = end_ns;
	/* The cause is that of the last collection, which a cycle's pauses are not. */
	if (pause_name && !strstr(pause_name, "Remark") && mark->detail &&
	    strcmp(mark->detail, "No GC") != 0)
		set_trigger(&pause, mark->detail);
	pause.explicit = strcmp(pause.trigger, "System.gc()") == 0;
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

	*marks = (struct marks){ .context = context,
				 .reached_ns = UNKNOWN,
				 .cycle_ids = { UNKNOWN, UNKNOWN, UNKNOWN },
				 .latest_zero_ns = MAX_TIME_NS };
	return marks;
}

/* A phase with only one of its edges there is left out. */
static void add_mark(struct marks *marks, const Rec__Mark *mark)
{
	const char *name = mark->name ?: "";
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
		return add_counted(marks, mark, name);
	case REC__MARK__KIND__LOSS:
		return lose_track(marks, mark);
	default:
		return;
	}
}

/* Of two that start together, the outer comes first. */
DEFINE_ORDER(by_start, struct open_phase,
	     COMPARE(a->start_ns, b->start_ns) ?: COMPARE(b->end_ns, a->end_ns))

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
		struct open_phase *pause = &marks->counted[done];

		if (pause->start_ns < marks->counted_until_ns)
			continue;
		marks->counted_until_ns = pause->end_ns;
		pause->start_ns += zero_ns;
		pause->gc_id = marks->next_id++;
		end(marks, pause, PHASE_PAUSE, pause->end_ns + zero_ns);
	}
	arr_drop_first(marks->counted, done);
}

static void close_marks(void *context)
{
	struct marks *marks = context;
	const struct source_context *owner = marks->context;

	if (marks->overwritten_pauses)
		SAY(owner->facts->strings, owner->report->notes,
		    "%" PRId64 " pauses are missing: the JVM's counters were overwritten before "
		    "they were read.",
		    marks->overwritten_pauses);
	if (marks->lost_marks)
		SAY(owner->facts->strings, owner->report->notes,
		    "%" PRId64 " edges of phases were lost, so phases are missing.",
		    marks->lost_marks);
	arrfree(marks->counted);
	hmfree(marks->threads);
	free(marks);
}

const struct phase_source marks_source = { open_marks, add_facts, NULL, deliver_counted,
					   close_marks };
