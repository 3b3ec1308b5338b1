/*
 * Stacks of GC and VM threads: on a timer while they run, and as they leave the CPU. A leaving
 * stack holds for the wait that follows, and for later waits until the thread's next record.
 *
 * Workers that yield in a loop switch a million times a second, so each thread has an allowance.
 * Past it, a yield is covered by the stack of the yield before, and any other wait by a record
 * without a stack, so that no sleep is ever put down to the wrong place.
 */
#include "kernel.h"
#include "ring.h"
#include "stacks_records.h"

char LICENSE[] SEC("license") = "GPL";

#define STACK_INTERVAL_NS 1000000ULL
#define STACK_BURST 128
#define SEARCHED_WORDS 48
#define MAX_FRAME_BYTES 65536

enum {
	LAST_BLOCKED,
	LAST_RUNNABLE,
	LAST_WITHOUT_STACK
};

__u64 lost;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, STACK_MAX_THREADS);
	__type(key, __u32);
	__type(value, struct sampled_thread);
} threads SEC(".maps");

struct scratch {
	struct stack_record record;
	__u64 words[SEARCHED_WORDS];
};

/* Both hooks run with interrupts off. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

#ifdef __TARGET_ARCH_x86
static __always_inline bool in_libjvm(const struct sampled_thread *thread, __u64 address)
{
	return address - thread->code_start < thread->code_end - thread->code_start;
}

struct frame {
	__u64 next, returns_to;
};

static __always_inline bool read_frame(struct frame *frame, __u64 address, __u64 above)
{
	return address - above < MAX_FRAME_BYTES && address % 8 == 0 &&
	       bpf_probe_read_user(frame, sizeof(*frame), (void *)address) == 0;
}

/*
 * HotSpot keeps frame pointers, but most C libraries use that register for other things, and that
 * is where threads wait. They save it first, so it is the first word on the stack that points up
 * to a frame of libjvm. Returns 0 if there is none.
 */
static __always_inline __u64 find_frame(const struct sampled_thread *thread, __u64 *words, __u64 sp)
{
	struct frame frame;

	if (bpf_probe_read_user(words, SEARCHED_WORDS * 8, (void *)sp))
		return 0;
	for (int i = 0; i < SEARCHED_WORDS; i++)
		if (read_frame(&frame, words[i], sp + i * 8 + 16) && frame.next > words[i] &&
		    in_libjvm(thread, frame.returns_to))
			return words[i];
	return 0;
}

/* Returns the new count of user frames. */
static __always_inline __u32 mend(struct scratch *scratch, const struct sampled_thread *thread,
				  struct task_struct *task, __u64 *user, __u32 count)
{
	__u64 sp = BPF_CORE_READ(user_registers(task), sp), address;
	struct frame frame;

	bpf_probe_read_user(&scratch->record.leaf_caller, 8, (void *)sp);
	for (__u32 i = 0; i < 6 && i < count; i++)
		if (in_libjvm(thread, user[i]))
			return count;
	address = find_frame(thread, scratch->words, sp);
	if (!address || !count)
		return count;
	for (count = 1; count < STACK_USER_FRAMES / 2 && read_frame(&frame, address, sp); count++) {
		user[count] = frame.returns_to;
		sp = address + sizeof(frame);
		address = frame.next;
	}
	return count;
}
#else
/* Here only leaf functions lack a frame, and the link register holds their caller. */
static __always_inline __u32 mend(struct scratch *scratch, const struct sampled_thread *thread,
				  struct task_struct *task, __u64 *user, __u32 count)
{
	scratch->record.leaf_caller = BPF_CORE_READ(user_registers(task), user_regs.regs[30]);
	return count;
}
#endif

static __always_inline struct scratch *begin_record(const struct sampled_thread *thread, __u32 tid,
						    bool on_cpu)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &(__u32){ 0 });

	if (!scratch)
		return NULL;
	scratch->record.time_ns = bpf_ktime_get_ns();
	scratch->record.leaf_caller = 0;
	scratch->record.pid = thread->pid;
	scratch->record.tid = tid;
	scratch->record.kernel_count = scratch->record.user_count = 0;
	scratch->record.on_cpu = on_cpu;
	return scratch;
}

static __always_inline void take_stack(void *context, struct scratch *scratch,
				       const struct sampled_thread *thread,
				       struct task_struct *task)
{
	struct stack_record *record = &scratch->record;
	long bytes = bpf_get_stack(context, record->frames, STACK_KERNEL_FRAMES * 8, 0);
	__u64 count = bytes > 0 ? bytes >> 3 : 0, *user;

	asm volatile("" : "+r"(count)); /* keeps the bound where the verifier can see it */
	if (count > STACK_KERNEL_FRAMES)
		return;
	record->kernel_count = count;
	user = record->frames + count;
	bytes = bpf_get_stack(context, user, STACK_USER_FRAMES * 8, BPF_F_USER_STACK);
	record->user_count = mend(scratch, thread, task, user, bytes > 0 ? bytes >> 3 : 0);
}

static __always_inline bool send(struct stack_record *record)
{
	__u64 size = __builtin_offsetof(struct stack_record, frames) +
		     (record->kernel_count + record->user_count) * 8;

	asm volatile("" : "+r"(size));
	if (size <= sizeof(*record) &&
	    bpf_ringbuf_output(&records, record, size, ring_wakeup(&records)) == 0)
		return true;
	__sync_fetch_and_add(&lost, 1);
	return false;
}

SEC("perf_event")
int on_tick(void *context)
{
	__u32 tid = current_task_id();
	struct sampled_thread *thread = bpf_map_lookup_elem(&threads, &tid);
	struct scratch *scratch = thread ? begin_record(thread, tid, true) : NULL;

	if (scratch) {
		take_stack(context, scratch, thread, current_task());
		send(&scratch->record);
	}
	return 0;
}

static __always_inline bool may_take_stack(struct sampled_thread *thread, __u64 now)
{
	if (thread->spent_ns > now + STACK_BURST * STACK_INTERVAL_NS)
		return false;
	thread->spent_ns = (thread->spent_ns > now ? thread->spent_ns : now) + STACK_INTERVAL_NS;
	return true;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev)
{
	__u32 tid = task_id(prev), kind;
	struct sampled_thread *thread = bpf_map_lookup_elem(&threads, &tid);
	struct scratch *scratch = thread ? begin_record(thread, tid, false) : NULL;

	if (!scratch)
		return 0;
	kind = preempt || task_state(prev) == 0 ? LAST_RUNNABLE : LAST_BLOCKED;
	if (may_take_stack(thread, scratch->record.time_ns))
		take_stack(ctx, scratch, thread, prev);
	else if (thread->last == LAST_WITHOUT_STACK ||
		 (thread->last == LAST_RUNNABLE && kind == LAST_RUNNABLE))
		return 0;
	else
		kind = LAST_WITHOUT_STACK;
	thread->last = send(&scratch->record) ? kind : LAST_BLOCKED;
	return 0;
}

/* HotSpot adds workers in the middle of a pause, long before user space could notice. */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	__u32 parent_id = task_id(parent), child_id = task_id(child);
	struct sampled_thread *thread = bpf_map_lookup_elem(&threads, &parent_id);
	struct sampled_thread born = {};

	if (!thread || parent->tgid != child->tgid) {
		/* User space may have added this id just after its last owner exited. */
		bpf_map_delete_elem(&threads, &child_id);
		return 0;
	}
	born.code_start = thread->code_start;
	born.code_end = thread->code_end;
	born.pid = thread->pid;
	if (bpf_map_update_elem(&threads, &child_id, &born, BPF_ANY))
		__sync_fetch_and_add(&lost, 1);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_death, struct task_struct *task)
{
	__u32 tid = task_id(task);

	bpf_map_delete_elem(&threads, &tid);
	return 0;
}
