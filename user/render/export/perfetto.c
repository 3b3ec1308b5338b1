/*
 * A Perfetto trace of track events: each JVM's phases and heap above its threads' states, and who
 * ran on each CPU. Perfetto's own scheduler events are not used, since it would work out thread
 * states from them, and has no state for a throttled thread.
 */
#include "render/axis.h"
#include "render/export/perfetto.pb-c.h"
#include "render/headline.h"
#include "render/render.h"

#define SEQUENCE 1
#define STATE_CLEARED 1
#define NEEDS_STATE 2
#define MAX_LANES 1024
#define MOST_NOTES (PART_COUNT + 16)
/* More than the numbers, tags and lengths of a packet take, or those of an annotation. */
#define MESSAGE_BYTES 128

struct writer {
	FILE *out;
	uint8_t *packed;
	uint64_t tracks; /* the last uuid given out */
	struct {
		char *key;
		uint64_t value;
	} * names;
	/* For the next slice. */
	Perfetto__Annotation notes[MOST_NOTES], *note_list[MOST_NOTES];
	size_t note_count, text_bytes;
};

/* Slices on one track must not overlap, so phases that do get a further track of the same name. */
struct lane {
	uint64_t track;
	int64_t busy_until_ns;
};

/* protobuf-c takes as long to size a packet as to pack it, so the caller gives a bound. */
static void put(struct writer *writer, Perfetto__Packet *packet, size_t most_bytes)
{
	Perfetto__Trace piece = PERFETTO__TRACE__INIT;

	packet->trusted_packet_sequence_id = SEQUENCE;
	piece.n_packet = 1;
	piece.packet = &packet;
	arrsetcap(writer->packed, most_bytes + MESSAGE_BYTES);
	fwrite_unlocked(writer->packed, 1, perfetto__trace__pack(&piece, writer->packed),
			writer->out);
}

/* `track` may be NULL for a plain one; a `parent` of 0 is the top. */
static uint64_t put_track(struct writer *writer, uint64_t parent, const char *name,
			  Perfetto__Track *track)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;
	Perfetto__Track plain = PERFETTO__TRACK__INIT;

	packet.track_descriptor = track = track ?: &plain;
	packet.has_sequence_flags = writer->tracks == 0;
	packet.sequence_flags = STATE_CLEARED;
	track->uuid = ++writer->tracks;
	track->has_parent_uuid = parent != 0;
	track->parent_uuid = parent;
	track->name = (char *)name;
	put(writer, &packet, perfetto__packet__get_packed_size(&packet));
	return track->uuid;
}

/* A name is sent once, and by its number afterwards. */
static void put_event(struct writer *writer, int64_t time_ns, const char *name,
		      Perfetto__Event *event)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;
	Perfetto__InternedData interned = PERFETTO__INTERNED_DATA__INIT;
	Perfetto__EventName entry = PERFETTO__EVENT_NAME__INIT, *entries = &entry;

	if (name) {
		event->has_name_iid = packet.has_sequence_flags = true;
		event->name_iid = shget(writer->names, name);
		packet.sequence_flags = NEEDS_STATE;
	}
	if (name && !event->name_iid) {
		entry.iid = event->name_iid = shlenu(writer->names) + 1;
		entry.name = (char *)name;
		shput(writer->names, name, entry.iid);
		writer->text_bytes += strlen(name);
		interned.n_event_names = 1;
		interned.event_names = &entries;
		packet.interned_data = &interned;
	}
	packet.has_timestamp = true;
	packet.timestamp = time_ns;
	packet.track_event = event;
	put(writer, &packet, writer->text_bytes);
	writer->text_bytes = 0;
}

static Perfetto__Annotation *add_note(struct writer *writer, const char *name)
{
	Perfetto__Annotation *note = &writer->notes[writer->note_count];

	writer->note_list[writer->note_count++] = note;
	writer->text_bytes += MESSAGE_BYTES + strlen(name);
	*note = (Perfetto__Annotation)PERFETTO__ANNOTATION__INIT;
	note->name = (char *)name;
	return note;
}

static void note_text(struct writer *writer, const char *name, const char *text)
{
	if (!text)
		return;
	add_note(writer, name)->string_value = (char *)text;
	writer->text_bytes += strlen(text);
}

static void note_integer(struct writer *writer, const char *name, int64_t value)
{
	if (value == UNKNOWN)
		return;
	Perfetto__Annotation *note = add_note(writer, name);
	note->has_int_value = true;
	note->int_value = value;
}

static void note_ms(struct writer *writer, const char *name, int64_t ns)
{
	if (ns == UNKNOWN)
		return;
	Perfetto__Annotation *note = add_note(writer, name);
	note->has_double_value = true;
	note->double_value = to_ms(ns);
}

static void put_slice(struct writer *writer, uint64_t track, int64_t start_ns, int64_t end_ns,
		      const char *name)
{
	Perfetto__Event begin = PERFETTO__EVENT__INIT, end = PERFETTO__EVENT__INIT;

	begin.debug_annotations = writer->note_list;
	begin.n_debug_annotations = writer->note_count;
	begin.track_uuid = end.track_uuid = track;
	begin.type = PERFETTO__EVENT__TYPE__SLICE_BEGIN;
	end.type = PERFETTO__EVENT__TYPE__SLICE_END;
	put_event(writer, start_ns, name ?: "?", &begin);
	put_event(writer, end_ns, NULL, &end);
	writer->note_count = 0;
}

static void note_phase(struct writer *writer, const struct report_jvm *jvm,
		       const struct report_phase *phase, const char *reading)
{
	note_integer(writer, "gc_id", phase->gc_id);
	note_text(writer, "trigger", phase->trigger);
	note_text(writer, phase->account ? "cause" : "inferred_cause",
		  causes[report_phase__cause(jvm, phase)].name);
	if (phase->reason != CAUSE_NONE)
		note_text(writer, "reason", causes[phase->reason].name);
	note_ms(writer, "margin_ms", phase->margin_ns);
	note_text(writer, "waited_for", phase->awaited.name);
	note_ms(writer, "user_ms", phase->user_ns);
	note_ms(writer, "sys_ms", phase->sys_ns);
	note_ms(writer, "real_ms", phase->real_ns);
	note_text(writer, "reading", reading);
	if (!phase->account)
		return;
	note_ms(writer, "undisturbed_ms", phase->account->undisturbed_ns);
	for (enum cause part = 0; part < PART_COUNT; part++)
		if (phase->account->parts[part])
			note_ms(writer, part__name(part), phase->account->parts[part]);
}

static void put_phases(struct writer *writer, uint64_t parent, const struct report_jvm *jvm,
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
			arraddnptr(lanes, 1)->track = put_track(writer, parent, titles[kind], NULL);
		AUTO_FREE char *reading = report_phase__reading(jvm, phase);

		lanes[at].busy_until_ns = place.end_ns;
		note_phase(writer, jvm, phase, reading);
		put_slice(writer, lanes[at].track, place.start_ns, place.end_ns, phase->name);
	}
}

static void put_heap(struct writer *writer, uint64_t parent, const struct report_jvm *jvm,
		     struct axis axis)
{
	Perfetto__Counter counter = PERFETTO__COUNTER__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;
	Perfetto__Event event = PERFETTO__EVENT__INIT;

	counter.unit = PERFETTO__COUNTER__UNIT__SIZE_BYTES;
	track.counter = &counter;
	event.type = PERFETTO__EVENT__TYPE__COUNTER;
	event.has_counter_value = true;
	phases_each (phase, jvm) {
		struct interval place = axis__place(&axis, phase);

		if (phase->heap_before == UNKNOWN || phase->heap_after == UNKNOWN)
			continue;
		if (!event.track_uuid)
			event.track_uuid = put_track(writer, parent, "Heap used", &track);
		event.counter_value = phase->heap_before;
		put_event(writer, place.start_ns, NULL, &event);
		event.counter_value = phase->heap_after;
		put_event(writer, place.end_ns, NULL, &event);
	}
}

static uint64_t put_thread_track(struct writer *writer, const struct report_jvm *jvm,
				 const struct report_thread *thread)
{
	Perfetto__Thread descriptor = PERFETTO__THREAD__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;

	descriptor.pid = (int32_t)jvm->pid;
	descriptor.tid = thread->tid;
	descriptor.thread_name = (char *)thread->name;
	track.thread = &descriptor;
	return put_track(writer, 0, NULL, &track);
}

static void put_timeline(struct writer *writer, const struct report_jvm *jvm)
{
	AUTO_FREE uint64_t *tracks = xcalloc(arrlenu(jvm->threads), sizeof(*tracks));
	Perfetto__Process process = PERFETTO__PROCESS__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;

	process.pid = (int32_t)jvm->pid;
	process.process_name = (char *)jvm->name;
	track.process = &process;
	put_track(writer, 0, NULL, &track);
	spool_each (struct report_span, span, jvm->timeline) {
		if (!tracks[span->thread])
			tracks[span->thread] =
				put_thread_track(writer, jvm, &jvm->threads[span->thread]);
		if (span->cpu >= 0)
			note_integer(writer, "cpu", span->cpu);
		if (span->cause != CAUSE_NONE)
			note_text(writer, "cause", part__name(span->cause));
		if (span->culprit != NOBODY) {
			note_text(writer, "culprit", jvm->culprits[span->culprit].name);
			note_integer(writer, "culprit_pid", jvm->culprits[span->culprit].pid);
		}
		put_slice(writer, tracks[span->thread], span->start_ns, span->end_ns,
			  state_names[span->state]);
	}
}

/* Phases get their own group: inside the process, Perfetto would sort them under its threads. */
static void put_jvm(struct writer *writer, const struct report_jvm *jvm, int number)
{
	struct axis axis = axis__of(jvm);
	AUTO_FREE char *name = xasprintf("GC of %s", jvm->name ?: "JVM");
	AUTO_FREE char *headline = headline__of_jvm(jvm);
	bool has_kind[PHASE_KIND_COUNT] = { 0 };

	if (jvm->trace)
		text__append(&name, " %lld", (long long)jvm->pid);
	else
		text__append(&name, ", run %d", number);
	if (axis.clock == AXIS_END_TO_END)
		text__append(&name, " (no time stamps: laid end to end)");
	text__append(&name, ". %s", headline);
	uint64_t parent = put_track(writer, 0, name, NULL);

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
	uint64_t parent = put_track(writer, 0, "CPUs", NULL);
	AUTO_ARRAY uint64_t *tracks = NULL;

	spool_each (struct cpu_slice, slice, slices) {
		while (!tracks || arrlen(tracks) <= slice->cpu)
			arrput(tracks, 0);
		if (!tracks[slice->cpu]) {
			AUTO_FREE char *name = xasprintf("CPU %d", slice->cpu);

			tracks[slice->cpu] = put_track(writer, parent, name, NULL);
		}
		note_integer(writer, "pid", slice->pid);
		note_integer(writer, "tid", slice->tid);
		put_slice(writer, tracks[slice->cpu], slice->start_ns, slice->end_ns, slice->name);
	}
}

void render__perfetto(const struct report *report, const struct render_options *options, FILE *out)
{
	struct writer writer = { .out = out };

	(void)options;
	if (spool__count(report->cpu_slices))
		put_cpus(&writer, report->cpu_slices);
	arr_each (jvm, report->jvms)
		put_jvm(&writer, jvm, (int)(jvm - report->jvms) + 1);
	shfree(writer.names);
	arrfree(writer.packed);
}
