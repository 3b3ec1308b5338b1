/*
 * A Perfetto trace of track events: each JVM's phases and heap above its threads' states, and who
 * ran on each CPU. Perfetto's own scheduler events are not used, since it would work out thread
 * states from them, and has no state for a throttled thread.
 */
#include "render/axis.h"
#include "render/export/wire.h"
#include "render/render.h"

/* The numbers of fields in perfetto_trace.proto. */
enum {
	TRACE_PACKET = 1,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_TRACK = 60,
	INTERNED_EVENT_NAME = 2,
	NAME_IID = 1,
	NAME_TEXT = 2,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK = 11,
	EVENT_COUNTER_VALUE = 30,
	ANNOTATION_INT = 4,
	ANNOTATION_DOUBLE = 5,
	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10,
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8,
	PROCESS_PID = 1,
	PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,
	COUNTER_UNIT = 3,
};

#define SEQUENCE 1
#define STATE_CLEARED 1
#define NEEDS_STATE 2
#define TYPE_BEGIN 1
#define TYPE_END 2
#define TYPE_COUNTER 4
#define UNIT_BYTES 3
#define MAX_LANES 1024

struct writer {
	FILE *out;
	struct wire *wire;
	int64_t tracks; /* the last uuid given out */
	struct {
		char *key;
	} * names; /* in the order of their numbers, from 1 */
};

/* Slices on one track must not overlap, so phases that do get a further track of the same name. */
struct lane {
	int64_t track, busy_until_ns;
};

static void close_packet(struct writer *writer)
{
	while (writer->wire->depth)
		wire__close(writer->wire);
	fwrite_unlocked(writer->wire->bytes, 1, arrlenu(writer->wire->bytes), writer->out);
	arr_truncate(writer->wire->bytes, 0);
}

/* Returns its uuid. A `parent` of 0 is the top. */
static int64_t open_track(struct writer *writer, int64_t parent, const char *name)
{
	wire__open(writer->wire, TRACE_PACKET);
	wire__integer(writer->wire, PACKET_SEQUENCE, SEQUENCE);
	if (!writer->tracks)
		wire__integer(writer->wire, PACKET_FLAGS, STATE_CLEARED);
	wire__open(writer->wire, PACKET_TRACK);
	wire__integer(writer->wire, TRACK_UUID, ++writer->tracks);
	wire__string(writer->wire, TRACK_NAME, name);
	if (parent)
		wire__integer(writer->wire, TRACK_PARENT, parent);
	return writer->tracks;
}

static int64_t put_track(struct writer *writer, int64_t parent, const char *name)
{
	open_track(writer, parent, name);
	close_packet(writer);
	return writer->tracks;
}

static void open_event(struct wire *wire, int64_t time_ns)
{
	wire__open(wire, TRACE_PACKET);
	wire__integer(wire, PACKET_TIMESTAMP, time_ns);
	wire__integer(wire, PACKET_SEQUENCE, SEQUENCE);
	wire__open(wire, PACKET_EVENT);
}

/* Annotates the open event with the text, or else with the value as that kind of field. */
static void annotate(struct wire *wire, const char *name, const char *text, int kind, int64_t value)
{
	if (!text && value == UNKNOWN)
		return;
	wire__open(wire, EVENT_ANNOTATION);
	if (text)
		wire__string(wire, kind, text);
	else if (kind == ANNOTATION_DOUBLE)
		wire__double(wire, kind, to_ms(value));
	else
		wire__integer(wire, kind, value);
	wire__string(wire, ANNOTATION_NAME, name);
	wire__close(wire);
}

#define note_text(wire, name, text) annotate(wire, name, text, ANNOTATION_STRING, UNKNOWN)
#define note_integer(wire, name, value) annotate(wire, name, NULL, ANNOTATION_INT, value)
#define note_ms(wire, name, ns) annotate(wire, name, NULL, ANNOTATION_DOUBLE, ns)

/* Makes the open event the start of a slice. A name is sent once, and by its number afterwards. */
static void close_slice(struct writer *writer, int64_t track, int64_t end_ns, const char *name)
{
	struct wire *wire = writer->wire;
	int64_t known_iid = shgeti(writer->names, name) + 1;
	int64_t iid = known_iid ?: shlen(writer->names) + 1;

	wire__integer(wire, EVENT_TYPE, TYPE_BEGIN);
	wire__integer(wire, EVENT_NAME_IID, iid);
	wire__integer(wire, EVENT_TRACK, track);
	wire__close(wire);
	if (!known_iid) {
		shputs(writer->names, (typeof(*writer->names)){ (char *)name });
		wire__open(wire, PACKET_INTERNED);
		wire__open(wire, INTERNED_EVENT_NAME);
		wire__integer(wire, NAME_IID, iid);
		wire__string(wire, NAME_TEXT, name);
		wire__close(wire);
		wire__close(wire);
	}
	wire__integer(wire, PACKET_FLAGS, NEEDS_STATE);
	wire__close(wire);

	open_event(wire, end_ns);
	wire__integer(wire, EVENT_TYPE, TYPE_END);
	wire__integer(wire, EVENT_TRACK, track);
	close_packet(writer);
}

static void note_phase(struct wire *wire, const struct report_jvm *jvm,
		       const struct report_phase *phase)
{
	AUTO_FREE char *reading = report_phase__reading(jvm, phase);

	note_integer(wire, "gc_id", phase->gc_id);
	note_text(wire, "trigger", phase->trigger);
	note_text(wire, phase->account ? "cause" : "inferred_cause",
		  causes[report_phase__cause(jvm, phase)].name);
	note_ms(wire, "user_ms", phase->user_ns);
	note_ms(wire, "sys_ms", phase->sys_ns);
	note_ms(wire, "real_ms", phase->real_ns);
	note_text(wire, "reading", reading);
	if (!phase->account)
		return;
	note_ms(wire, "undisturbed_ms", phase->account->undisturbed_ns);
	for (enum cause part = 0; part < PART_COUNT; part++)
		note_ms(wire, part__name(part), phase->account->parts[part] ?: UNKNOWN);
}

static void put_phases(struct writer *writer, int64_t parent, const struct report_jvm *jvm,
		       struct axis axis, enum phase_kind kind)
{
	static const char *const titles[PHASE_KIND_COUNT] = { "GC pauses", "GC concurrent phases",
							      "Safepoints", "Allocation stalls" };
	AUTO_ARRAY struct lane *lanes = NULL;

	phases_each (phase, jvm) {
		struct interval place = axis__place(&axis, phase);
		ptrdiff_t at = 0;

		if (phase->kind != kind)
			continue;
		while (at < arrlen(lanes) && lanes[at].busy_until_ns > place.start_ns)
			at++;
		if (at == MAX_LANES) { /* keeps the search short; the old tracks stay as they are */
			arrfree(lanes);
			at = 0;
		}
		if (at == arrlen(lanes))
			arraddnptr(lanes, 1)->track = put_track(writer, parent, titles[kind]);
		lanes[at].busy_until_ns = place.end_ns;
		open_event(writer->wire, place.start_ns);
		note_phase(writer->wire, jvm, phase);
		close_slice(writer, lanes[at].track, place.end_ns, phase->name ?: "?");
	}
}

static void put_count(struct writer *writer, int64_t track, int64_t time_ns, int64_t value)
{
	open_event(writer->wire, time_ns);
	wire__integer(writer->wire, EVENT_TYPE, TYPE_COUNTER);
	wire__integer(writer->wire, EVENT_TRACK, track);
	wire__integer(writer->wire, EVENT_COUNTER_VALUE, value);
	close_packet(writer);
}

static void put_heap(struct writer *writer, int64_t parent, const struct report_jvm *jvm,
		     struct axis axis)
{
	int64_t track = 0;

	phases_each (phase, jvm) {
		struct interval place = axis__place(&axis, phase);

		if (phase->heap_before == UNKNOWN || phase->heap_after == UNKNOWN)
			continue;
		if (!track) {
			track = open_track(writer, parent, "Heap used");
			wire__open(writer->wire, TRACK_COUNTER);
			wire__integer(writer->wire, COUNTER_UNIT, UNIT_BYTES);
			close_packet(writer);
		}
		put_count(writer, track, place.start_ns, phase->heap_before);
		put_count(writer, track, place.end_ns, phase->heap_after);
	}
}

static void put_timeline(struct writer *writer, const struct report_jvm *jvm)
{
	AUTO_FREE int64_t *tracks = xcalloc(arrlenu(jvm->threads), sizeof(*tracks));
	struct wire *wire = writer->wire;

	open_track(writer, 0, NULL);
	wire__open(wire, TRACK_PROCESS);
	wire__integer(wire, PROCESS_PID, (int32_t)jvm->pid);
	wire__string(wire, PROCESS_NAME, jvm->name);
	close_packet(writer);
	spool_each (struct report_span, span, jvm->timeline) {
		if (!tracks[span->thread]) {
			tracks[span->thread] = open_track(writer, 0, NULL);
			wire__open(wire, TRACK_THREAD);
			wire__integer(wire, THREAD_PID, (int32_t)jvm->pid);
			wire__integer(wire, THREAD_TID, jvm->threads[span->thread].tid);
			wire__string(wire, THREAD_NAME, jvm->threads[span->thread].name);
			close_packet(writer);
		}
		open_event(wire, span->start_ns);
		if (span->cpu >= 0)
			note_integer(wire, "cpu", span->cpu);
		if (span->cause != CAUSE_NONE)
			note_text(wire, "cause", part__name(span->cause));
		if (span->culprit != NOBODY) {
			note_text(wire, "culprit", jvm->culprits[span->culprit].name);
			note_integer(wire, "culprit_pid", jvm->culprits[span->culprit].pid);
		}
		close_slice(writer, tracks[span->thread], span->end_ns, state_names[span->state]);
	}
}

/* Phases get their own group: inside the process, Perfetto would sort them under its threads. */
static void put_jvm(struct writer *writer, const struct report_jvm *jvm, int number)
{
	struct axis axis = axis__of(jvm);
	AUTO_FREE char *name = xasprintf("GC of %s", jvm->name ?: "JVM");
	bool has_kind[PHASE_KIND_COUNT] = { 0 };

	if (jvm->trace)
		text__append(&name, " %" PRId64, jvm->pid);
	else
		text__append(&name, ", run %d", number);
	if (axis.clock == AXIS_END_TO_END)
		text__append(&name, " (no time stamps: laid end to end)");
	int64_t parent = put_track(writer, 0, name);

	arr_each (group, jvm->groups)
		has_kind[group->kind] = true;
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
		if (has_kind[kind]) /* each costs a reading of all the phases */
			put_phases(writer, parent, jvm, axis, kind);
	put_heap(writer, parent, jvm, axis);
	if (jvm->trace)
		put_timeline(writer, jvm);
}

static void put_cpus(struct writer *writer, const struct spool *slices)
{
	int64_t parent = put_track(writer, 0, "CPUs");
	AUTO_ARRAY int64_t *tracks = NULL;

	spool_each (struct cpu_slice, slice, slices) {
		while (!tracks || arrlen(tracks) <= slice->cpu)
			arrput(tracks, 0);
		if (!tracks[slice->cpu]) {
			AUTO_FREE char *name = xasprintf("CPU %d", slice->cpu);

			tracks[slice->cpu] = put_track(writer, parent, name);
		}
		open_event(writer->wire, slice->start_ns);
		note_integer(writer->wire, "pid", slice->pid);
		note_integer(writer->wire, "tid", slice->tid);
		close_slice(writer, tracks[slice->cpu], slice->end_ns, slice->name ?: "?");
	}
}

void render__perfetto(const struct report *report, const struct render_options *options, FILE *out)
{
	struct writer writer = { out, &(struct wire){ 0 } };

	(void)options;
	if (spool__count(report->cpu_slices))
		put_cpus(&writer, report->cpu_slices);
	arr_each (jvm, report->jvms)
		put_jvm(&writer, jvm, (int)(jvm - report->jvms) + 1);
	shfree(writer.names);
	arrfree(writer.wire->bytes);
}
