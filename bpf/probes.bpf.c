/*
 * Uprobes on the entries of libjvm's methods, loaded once for each JVM. They copy arguments and
 * never change the process. User space tells the methods apart by address, so there is a program
 * for each shape of argument list and not for each method.
 */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "probes_records.h"
#include "ring.h"

char LICENSE[] SEC("license") = "GPL";

/* The numbers that this JVM gives the log tags "gc" and "safepoint". */
const volatile __u32 gc_tag, safepoint_tag;

__u64 lost;
bool armed;
struct probe_counters counters;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

/* The start of HotSpot's LogTagSet, the same since JDK 9. */
struct tag_set {
	__u64 next, count;
	__u32 tags[LOG_MAX_TAGS];
};

/* The start of HotSpot's GCHeapSummary, the same since JDK 7. */
struct heap_summary {
	__u64 vtable, start, committed_end, reserved_end, used;
};

struct pending_line {
	__u64 time_ns;
	__u32 level;
	__u32 tags[LOG_MAX_TAGS];
};

/* By thread: a line that has its decorations and is about to be written. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, struct pending_line);
} pending_lines SEC(".maps");

static __always_inline struct probe_record *reserve(struct pt_regs *registers, __u32 text_bytes)
{
	struct probe_record *record;

	if (!armed)
		return NULL;
	record = bpf_ringbuf_reserve(&records, sizeof(*record) + text_bytes, 0);
	if (!record) {
		__sync_fetch_and_add(&lost, 1);
		return NULL;
	}
	*record = (struct probe_record){
		.time_ns = bpf_ktime_get_ns(),
		.lost = lost,
		.function = PT_REGS_IP(registers),
		.object = PT_REGS_PARM1(registers),
		.thread = bpf_get_current_pid_tgid(),
	};
	return record;
}

static __always_inline int submit(struct probe_record *record)
{
	bpf_ringbuf_submit(record, ring_wakeup(&records));
	return 0;
}

static __always_inline void copy_text(struct probe_record *record, __u32 room, __u64 address)
{
	long copied = bpf_probe_read_user_str(record->text, room, (void *)address);

	record->length = copied > 0 ? copied - 1 : 0;
}

/* A function whose arguments do not matter. */
SEC("uprobe")
int on_call(struct pt_regs *registers)
{
	struct probe_record *record = reserve(registers, 0);

	return record ? submit(record) : 0;
}

/* A method whose object, or its class, says what is going on. The text is the thread's name. */
SEC("uprobe")
int on_method(struct pt_regs *registers)
{
	struct probe_record *record = reserve(registers, 16);

	if (!record)
		return 0;
	bpf_probe_read_user(&record->vtable, sizeof(record->vtable), (void *)record->object);
	record->argument = PT_REGS_PARM2(registers);
	if (bpf_get_current_comm(record->text, 16) == 0)
		record->length = 15;
	return submit(record);
}

/* A method that takes a phase's name. */
SEC("uprobe")
int on_name(struct pt_regs *registers)
{
	struct probe_record *record = reserve(registers, PROBE_NAME_BYTES);

	if (!record)
		return 0;
	record->argument = PT_REGS_PARM2(registers);
	copy_text(record, PROBE_NAME_BYTES, record->argument);
	return submit(record);
}

static __always_inline struct probe_sizes *copy_counters(struct probe_record *record)
{
	struct probe_sizes *sizes = (void *)record->text;

	*sizes = (struct probe_sizes){ .heap_used = -1, .heap_capacity = -1 };
	for (int i = 0; i < PROBE_COUNTERS; i++)
		if (!counters.at[i] ||
		    bpf_probe_read_user(&sizes->counters[i], sizeof(__s64), (void *)counters.at[i]))
			sizes->counters[i] = -1;
	return sizes;
}

/* A function before which the JVM has brought its counters up to date. */
SEC("uprobe")
int on_counters(struct pt_regs *registers)
{
	struct probe_record *record = reserve(registers, sizeof(struct probe_sizes));

	if (!record)
		return 0;
	copy_counters(record);
	return submit(record);
}

/* GCTracer::report_gc_heap_summary(when, summary). */
SEC("uprobe")
int on_summary(struct pt_regs *registers)
{
	struct probe_record *record = reserve(registers, sizeof(struct probe_sizes));
	struct heap_summary summary;

	if (!record)
		return 0;
	struct probe_sizes *sizes = copy_counters(record);

	bpf_probe_read_user(&record->vtable, sizeof(record->vtable), (void *)record->object);
	record->argument = PT_REGS_PARM2(registers);
	if (bpf_probe_read_user(&summary, sizeof(summary), (void *)PT_REGS_PARM3(registers)) == 0) {
		sizes->heap_used = summary.used;
		sizes->heap_capacity = summary.committed_end - summary.start;
	}
	if (counters.cause_at)
		bpf_probe_read_user_str(sizes->cause, sizeof(sizes->cause),
					(void *)counters.cause_at);
	return submit(record);
}

/* LogDecorations(level, tag_set, decorators): the only call on every line's way that has tags. */
SEC("uprobe")
int on_decorations(struct pt_regs *registers)
{
	struct pending_line line = { .time_ns = bpf_ktime_get_ns() };
	__u32 thread = bpf_get_current_pid_tgid();
	struct tag_set set;

	if (bpf_probe_read_user(&set, sizeof(set), (void *)PT_REGS_PARM3(registers)) ||
	    (set.tags[0] != gc_tag && set.tags[0] != safepoint_tag)) {
		bpf_map_delete_elem(&pending_lines, &thread);
		return 0;
	}
	line.level = PT_REGS_PARM2(registers);
	__builtin_memcpy(line.tags, set.tags, sizeof(line.tags));
	if (bpf_map_update_elem(&pending_lines, &thread, &line, BPF_ANY))
		__sync_fetch_and_add(&lost, 1);
	return 0;
}

/* LogOutput::write(decorations, message). A line with several outputs is taken at the first. */
SEC("uprobe")
int on_line(struct pt_regs *registers)
{
	__u32 thread = bpf_get_current_pid_tgid();
	struct pending_line *line = bpf_map_lookup_elem(&pending_lines, &thread);
	struct probe_record *record;

	if (!line)
		return 0;
	record = reserve(registers, PROBE_LINE_BYTES);
	if (record) {
		record->time_ns = line->time_ns;
		record->level = line->level;
		__builtin_memcpy(record->tags, line->tags, sizeof(record->tags));
		copy_text(record, PROBE_LINE_BYTES, PT_REGS_PARM3(registers));
		submit(record);
	}
	bpf_map_delete_elem(&pending_lines, &thread);
	return 0;
}

static __always_inline int record_piece(struct pt_regs *registers, __u64 length, __u32 room)
{
	struct probe_record *record = reserve(registers, room);

	if (!record)
		return 0;
	asm volatile("" : "+r"(length)); /* keeps the bound where the verifier can see it */
	if (length > room)
		length = room;
	if (bpf_probe_read_user(record->text, length, (void *)PT_REGS_PARM2(registers)) == 0)
		record->length = length;
	return submit(record);
}

/* JDK 8's outputStream::write(bytes, length): a line comes in many pieces, most of them short. */
SEC("uprobe")
int on_piece(struct pt_regs *registers)
{
	__u64 length = PT_REGS_PARM3(registers);

	if (length <= PROBE_NAME_BYTES)
		return record_piece(registers, length, PROBE_NAME_BYTES);
	return record_piece(registers, length, PROBE_PIECE_BYTES);
}
