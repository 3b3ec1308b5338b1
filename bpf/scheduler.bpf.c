/*
 * Records every context switch on the host, and the wakeups and migrations of followed processes.
 *
 * The scheduler's hooks run with interrupts off and write 16-byte records to their CPU's lane: no
 * lock, no atomic on x86, no wakeup. All else is sent only when there is something to say: a
 * task's name on first sight, counters after a long run, a stack after a long block. Hooks that
 * can be interrupted, and records too large for a lane, use the `details` ring.
 */
#include "kernel.h"

#define LONG_RUN_NS 200000
#define LONG_BLOCK_NS 2000000
#define VERY_LONG_BLOCK_NS 20000000
#define STACK_INTERVAL_NS 500000
#define MOST_BYTES_PER_HOOK 512
#define THREAD_SLOTS 16384

char LICENSE[] SEC("license") = "GPL";

const volatile __u64 lane_bytes = 4096;
const volatile bool follow_forks;

/* State between a followed thread's events. Threads whose tids collide lose only detail. */
struct thread {
	__u32 tid;
	bool timing_throttle;
	__u64 throttle_clock;
	__u64 blocked_since_ns;
	__u64 blocked_ns; /* since its last stack */
	__u64 reclaiming_since_ns;
	__u64 reclaimed_ns; /* in this run */
} __attribute__((aligned(64)));

/* Set by user space, and only read on the hot path. */
__u64 followed[FOREIGN_TASK / 64];
__u8 watch_filter[WATCH_FILTER_SIZE];
__u32 epoch; /* a new value makes every name be sent again */

static struct thread threads[THREAD_SLOTS];
__u8 renames[RENAME_SLOTS]; /* of followed threads, by tid: their full names are then read again */
__u64 lost_details;
__u64 lost_without_lane; /* on CPUs plugged in since the start */
bool has_steal, has_throttling;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, 8); /* the loader sizes it */
	__uint(max_entries, 1);
} lanes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 512 * 1024);
} details SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, struct safepoint_watch);
} safepoint_watches SEC(".maps");

static __always_inline __u64 *followed_word(__u32 pid)
{
	/* Keeps the compiler from dropping the mask, which the verifier needs to see. */
	barrier_var(pid);
	return &followed[pid % FOREIGN_TASK / 64];
}

static __always_inline bool is_followed(__u32 pid)
{
	return pid < FOREIGN_TASK && *followed_word(pid) >> pid % 64 & 1;
}

static __always_inline struct thread *thread_of(__u32 tid)
{
	struct thread *thread = &threads[tid % THREAD_SLOTS];

	if (thread->tid != tid)
		*thread = (struct thread){ .tid = tid };
	return thread;
}

static __always_inline struct lane *own_lane(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&lanes, &cpu);
}

/* One hook's records. They become visible together, at burst__end(). */
struct burst {
	struct lane *lane;
	__u64 head;
	__u64 now;
};

static __always_inline bool burst__begin(struct burst *burst)
{
	struct lane *lane = own_lane();

	if (!lane) {
		__sync_fetch_and_add(&lost_without_lane, 1);
		return false;
	}
	*burst = (struct burst){ lane, lane->head, bpf_ktime_get_ns() };
	if (burst->head - READ_ONCE(lane->tail) <= lane_bytes - MOST_BYTES_PER_HOOK)
		return true;
	if (lane->lost == READ_ONCE(lane->lost_seen))
		lane->lost_from_ns = burst->now;
	store_release(&lane->lost, lane->lost + 1);
	return false;
}

static __always_inline void *burst__reserve(struct burst *burst, __u32 size)
{
	void *place = burst->lane->data + (burst->head & (lane_bytes - 1));

	burst->head += size;
	return place;
}

static __always_inline void burst__end(struct burst *burst)
{
	store_release(&burst->lane->head, burst->head);
}

static __always_inline void fill_head(struct record *record, __u64 now, __u32 kind, __u32 tid,
				      __u32 other, __u32 how)
{
	record->time_ns = now;
	record->tid_and_kind = tid | kind << RECORD_ID_BITS;
	record->other_and_how = other | how << RECORD_ID_BITS;
}

static __always_inline void burst__add(struct burst *burst, __u32 kind, __u32 tid, __u32 other,
				       __u32 how)
{
	fill_head(burst__reserve(burst, sizeof(struct record)), burst->now, kind, tid, other, how);
}

static __always_inline void *reserve_detail(__u64 size)
{
	void *record = bpf_ringbuf_reserve(&details, size, 0);

	if (!record)
		__sync_fetch_and_add(&lost_details, 1);
	return record;
}

static __always_inline void fill_task(struct task_record *record, __u64 now,
				      struct task_struct *task, __u32 tid)
{
	__u32 flags = (task->flags & PF_KTHREAD ? TASK_IS_KERNEL : 0) |
		      (task->prio < MAX_RT_PRIO ? TASK_IS_REALTIME : 0);

	fill_head(&record->head, now, RECORD_TASK, tid, process_id(task), flags);
	record->born_ns = task->start_time;
	record->cgroup_id = task_cgroup_id(task);
	BPF_CORE_READ_INTO(&record->name, task, comm);
	BPF_CORE_READ_INTO(&record->process_name, task, group_leader, comm);
}

/* Sends the task's identity, unless this CPU has done so since the task last changed cgroup. */
static __always_inline void introduce(struct burst *burst, struct task_struct *task, __u32 tid)
{
	/* Only as a difference does the verifier let a pointer be a number. */
	__u32 digest = tid + epoch + (__u32)((char *)task->cgroups - (char *)task) * 2654435761U;
	__u32 *seen = &burst->lane->seen[tid % SEEN_TASKS];

	if (*seen == digest || !tid)
		return;
	*seen = digest;
	fill_task(burst__reserve(burst, sizeof(struct task_record)), burst->now, task, tid);
}

static __always_inline void fill_counters(struct values_record *record, struct task_struct *task)
{
	__builtin_memset(record->values, 0, sizeof(record->values));
	record->values[COUNTER_SYSTEM_NS] = task->stime;
	record->values[COUNTER_MINOR_FAULTS] = task->min_flt;
	record->values[COUNTER_MAJOR_FAULTS] = task->maj_flt;
}

static __always_inline bool is_write(int call)
{
	return call == SYSCALL_WRITE || call == SYSCALL_WRITEV || call == SYSCALL_PWRITE;
}

/* The live state, unlike the tracepoint's argument, is right when a signal cancelled the sleep. */
static __always_inline __u32 how_it_stands(struct task_struct *task, __u32 state)
{
	if (!state)
		return task_is_throttled(task) ? OFF_CPU_THROTTLED : OFF_CPU_RUNNABLE;
	if (state & TASK_DEAD)
		return OFF_CPU_DEAD;
	if (state & TASK_STOPPED_OR_TRACED)
		return OFF_CPU_STOPPED;
	if (state & TASK_FROZEN || task->flags & PF_FROZEN || task_frozen(task))
		return OFF_CPU_FROZEN;
	if (state & TASK_FREEZABLE && !(state & TASK_UNINTERRUPTIBLE))
		return OFF_CPU_SLEEPING;

	int call = syscall_number(task);
	return (state & TASK_UNINTERRUPTIBLE ? OFF_CPU_UNINTERRUPTIBLE : OFF_CPU_SLEEPING) |
	       (task_in_iowait(task) ? OFF_CPU_IOWAIT : 0) |
	       (task_in_memstall(task) ? OFF_CPU_MEMSTALL : 0) |
	       (is_write(call) ? OFF_CPU_IN_WRITE : 0) | (call < 0 ? OFF_CPU_IN_FAULT : 0);
}

static __always_inline void start_throttle_timing(struct thread *thread, __u64 clock)
{
	/* Compared first, so that the line stays clean in the waker's cache. */
	if (!thread->timing_throttle || thread->throttle_clock != clock) {
		thread->timing_throttle = true;
		thread->throttle_clock = clock;
	}
}

static __always_inline void end_throttle_timing(struct burst *burst, struct thread *thread,
						struct task_struct *task, __u32 tid)
{
	if (!can_throttle() || !thread->timing_throttle)
		return;
	if (throttles_single_tasks())
		thread->timing_throttle = false;

	__s64 held = throttle_clock(task) - thread->throttle_clock;
	if (held <= 0)
		return;
	struct values_record *record = burst__reserve(burst, sizeof(*record));
	fill_head(&record->head, burst->now, RECORD_THROTTLED, tid, task_cpu(task), 0);
	record->values[0] = held;
}

static __always_inline void count_reclaim(struct thread *thread, struct lane *lane, __u64 now)
{
	__u64 since = thread->reclaiming_since_ns;

	thread->reclaimed_ns += now - (since > lane->switched_ns ? since : lane->switched_ns);
}

static __always_inline void end_run(struct burst *burst, struct thread *thread,
				    struct task_struct *task, __u32 tid)
{
	struct lane *lane = burst->lane;
	__s64 length = burst->now - lane->switched_ns;

	if (thread->reclaiming_since_ns)
		count_reclaim(thread, lane, burst->now);
	if (length < LONG_RUN_NS && !thread->reclaimed_ns)
		return;

	struct values_record *record = burst__reserve(burst, sizeof(*record));
	fill_head(&record->head, burst->now, RECORD_RUN, tid, task_cpu(task), 0);
	fill_counters(record, task);
	record->values[COUNTER_RECLAIM_NS] = thread->reclaimed_ns;
	thread->reclaimed_ns = 0;

	/* The run's uncharged time is steal only as far as the hypervisor has owned up to it. */
	__s64 uncharged = length - (task->se.sum_exec_runtime - lane->run_time_ns);
	__u64 steal = steal_clock(task);
	__s64 stolen = steal - lane->steal_ns;
	lane->steal_ns = steal;
	if (lane->running == tid && uncharged > 0)
		record->values[COUNTER_STEAL_NS] = stolen < uncharged ? stolen : uncharged;
}

static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	return address && !bpf_probe_read_user(&word, sizeof(word), (void *)address) ? word : 0;
}

/* The VM thread is still current, so its process's memory can be read. */
static __always_inline void check_safepoint(struct burst *burst, __u32 tid, __u32 pid)
{
	struct safepoint_watch *watch = bpf_map_lookup_elem(&safepoint_watches, &tid);
	__u32 state;

	if (!watch || watch->pid != pid ||
	    bpf_probe_read_user(&state, sizeof(state), (void *)watch->state_at) ||
	    state >= NO_SAFEPOINT_STATE)
		return;
	__u64 operation = state ? user_word(user_word(watch->operation_at)) : 0;
	__u64 since = burst->lane->switched_ns > watch->read_ns ? burst->lane->switched_ns
								: watch->read_ns;

	watch->read_ns = burst->now;
	if (state == watch->state && (!operation || operation == watch->operation))
		return;
	watch->state = state;
	watch->operation = operation;

	struct safepoint_record *record = burst__reserve(burst, sizeof(*record));
	fill_head(&record->head, burst->now, RECORD_SAFEPOINT, tid, pid, state);
	record->run_start_ns = since;
	record->operation = operation;
}

/* A timer's interrupt, while a VM thread runs: it may go through a whole safepoint in one run. */
SEC("perf_event")
int on_vm_thread_tick(void)
{
	__u32 tid = current_task_id();
	struct safepoint_watch *watch = bpf_map_lookup_elem(&safepoint_watches, &tid);
	struct burst burst;

	if (!watch || !burst__begin(&burst))
		return 0;
	check_safepoint(&burst, tid, watch->pid);
	burst__end(&burst);
	return 0;
}

static __always_inline __u32 leave_cpu(struct burst *burst, struct task_struct *task, __u32 tid,
				       __u32 pid, __u32 state)
{
	struct thread *thread = thread_of(tid);
	__u32 how = how_it_stands(task, state);

	end_run(burst, thread, task, tid);
	if (watch_filter[tid % WATCH_FILTER_SIZE])
		check_safepoint(burst, tid, pid);
	if (how == OFF_CPU_SLEEPING)
		return how;
	if (how == OFF_CPU_THROTTLED ||
	    (how == OFF_CPU_RUNNABLE && can_throttle() && !throttles_single_tasks())) {
		start_throttle_timing(thread, throttle_clock(task));
	} else if (how == OFF_CPU_UNINTERRUPTIBLE || how > OFF_CPU_STATE_MASK) {
		thread->blocked_since_ns = burst->now;
		/* in_memstall is never set while PSI is off. */
		how |= thread->reclaiming_since_ns ? OFF_CPU_MEMSTALL : 0;
	}
	return how;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct burst burst;

	if (!burst__begin(&burst))
		return 0;
	struct lane *lane = burst.lane;
	__u32 from = task_id(prev), pid = process_id(prev), to = task_id(next);
	__u32 state = preempt ? 0 : task_state(prev), how = OFF_CPU_RUNNABLE;

	if (has_lost_its_id(prev)) {
		from = lane->running;
		how = OFF_CPU_DEAD;
	}
	if (is_followed(pid))
		how = leave_cpu(&burst, prev, from, pid, state);
	introduce(&burst, next, to);
	if (is_followed(process_id(next))) {
		end_throttle_timing(&burst, thread_of(to), next, to);
		lane->run_time_ns = next->se.sum_exec_runtime;
	}
	burst__add(&burst, RECORD_SWITCH, to, from, how);
	lane->running = to;
	lane->switched_ns = burst.now;
	burst__end(&burst);
	return 0;
}

static __always_inline void name_written_file(struct block_record *record, struct task_struct *task)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct pt_regs *registers = user_registers(task);
	__u32 fd = BPF_CORE_READ(registers, SYSCALL_FIRST_ARGUMENT);
	struct file *file = NULL;

	if (!is_write(syscall_number(task)) || fd >= BPF_CORE_READ(table, max_fds))
		return;
	bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	record->file_mode = BPF_CORE_READ(file, f_inode, i_mode);
	bpf_probe_read_kernel_str(record->file_name, sizeof(record->file_name),
				  BPF_CORE_READ(file, f_path.dentry, d_name.name));
}

/* The task cannot run until the wakeup is over, so its stack still shows where it blocked. */
static __always_inline void end_block(struct burst *burst, struct thread *thread,
				      struct task_struct *task, __u32 tid)
{
	__u64 length = burst->now - thread->blocked_since_ns;

	thread->blocked_since_ns = 0;
	thread->blocked_ns += length;
	if (thread->blocked_ns < LONG_BLOCK_NS ||
	    (length < VERY_LONG_BLOCK_NS && burst->now - burst->lane->stack_ns < STACK_INTERVAL_NS))
		return;
	thread->blocked_ns = 0;
	burst->lane->stack_ns = burst->now;

	struct block_record *record = reserve_detail(sizeof(*record));
	if (!record)
		return;
	__builtin_memset(record, 0, sizeof(*record));
	fill_head(&record->head, burst->now, RECORD_BLOCK, tid, 0, 0);
	name_written_file(record, task);
	if (has_helper(get_task_stack))
		bpf_get_task_stack(task, record->frames, sizeof(record->frames), 0);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

static __always_inline void add_wakeup(struct burst *burst, struct task_struct *task, __u32 tid)
{
	struct thread *thread = thread_of(tid);

	if (thread->blocked_since_ns)
		end_block(burst, thread, task, tid);
	if (can_throttle() && !throttles_single_tasks())
		start_throttle_timing(thread, throttle_clock(task));
	burst__add(burst, RECORD_WAKEUP, tid, task_cpu(task), 0);
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	struct burst burst;

	if (!is_followed(process_id(task)) || !burst__begin(&burst))
		return 0;
	add_wakeup(&burst, task, task_id(task));
	burst__end(&burst);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_birth, struct task_struct *task)
{
	__u32 tid = task_id(task), pid = process_id(task);
	struct burst burst;

	/* A new process may have the pid of one that was followed. */
	if (tid == pid && pid < FOREIGN_TASK) {
		bool wanted = follow_forks && is_followed(process_id(task->real_parent));
		__u64 bit = 1ULL << pid % 64;

		/* Before Linux 5.12 addition is the only atomic operation. */
		if (wanted != is_followed(pid))
			__sync_fetch_and_add(followed_word(pid), wanted ? bit : -bit);
	}
	if (!burst__begin(&burst))
		return 0;
	burst.lane->seen[tid % SEEN_TASKS] = 0;
	introduce(&burst, task, tid);
	if (is_followed(pid))
		add_wakeup(&burst, task, tid);
	burst__end(&burst);
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migration, struct task_struct *task, int cpu)
{
	struct burst burst;

	/* A waking task's new CPU comes with its wakeup. */
	if (task_state(task) & TASK_WAKING || !is_followed(process_id(task)) ||
	    !burst__begin(&burst))
		return 0;
	__u32 tid = task_id(task);
	struct thread *thread = thread_of(tid);

	end_throttle_timing(&burst, thread, task, tid);
	if (can_throttle() && !throttles_single_tasks())
		start_throttle_timing(thread, throttle_clock_on(task, cpu));
	burst__add(&burst, RECORD_MIGRATE, tid, cpu, 0);
	burst__end(&burst);
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *name)
{
	__u32 tid = task_id(task);

	if (is_followed(process_id(task)))
		renames[tid % RENAME_SLOTS]++;

	struct task_record *record = reserve_detail(sizeof(*record));
	if (!record)
		return 0;
	fill_task(record, bpf_ktime_get_ns(), task, tid);
	bpf_probe_read_kernel_str(record->name, sizeof(record->name), name);
	if (task->pid == task->tgid)
		__builtin_memcpy(record->process_name, record->name, sizeof(record->name));
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

static __always_inline int note_reclaim(bool begins)
{
	/* The lane knows who is running; only its id's owner uses a thread's slot. */
	struct lane *lane = own_lane();

	if (!lane)
		return 0;
	struct thread *thread = &threads[lane->running % THREAD_SLOTS];
	if (thread->tid != lane->running || !thread->tid)
		return 0;

	__u64 now = bpf_ktime_get_ns();
	if (thread->reclaiming_since_ns)
		count_reclaim(thread, lane, now);
	thread->reclaiming_since_ns = begins ? now : 0;
	return 0;
}

/* Their arguments differ between kernels, and a kernel may lack any of them. */
#define RECLAIM_HOOKS(name)                                                                        \
	SEC("?tp_btf/" #name "_begin") int name##_begin(void)                                      \
	{                                                                                          \
		return note_reclaim(true);                                                         \
	}                                                                                          \
	SEC("?tp_btf/" #name "_end") int name##_end(void)                                          \
	{                                                                                          \
		return note_reclaim(false);                                                        \
	}

RECLAIM_HOOKS(mm_vmscan_direct_reclaim)
RECLAIM_HOOKS(mm_vmscan_memcg_reclaim)
RECLAIM_HOOKS(mm_vmscan_node_reclaim)
RECLAIM_HOOKS(mm_compaction)

/* Tells of the threads that may never switch: every followed one, and whatever is on a CPU. */
SEC("iter/task")
int snapshot(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct {
		struct task_record task;
		struct values_record state;
	} records = {};

	if (!task) {
		has_steal = measures_steal();
		has_throttling = can_throttle();
		return 0;
	}
	bool running = task_is_on_cpu(task);
	if (!running && !is_followed(process_id(task)))
		return 0;

	__u64 now = bpf_ktime_get_ns();
	__u32 tid = task_id(task);
	fill_task(&records.task, now, task, tid);
	fill_head(&records.state.head, now, RECORD_STATE, tid, task_cpu(task),
		  running ? OFF_CPU_STILL_RUNNING : how_it_stands(task, task_state(task)));
	fill_counters(&records.state, task);
	bpf_seq_write(context->meta->seq, &records, sizeof(records));
	return 0;
}
