/* Every difference between kernels, each behind one accessor that asks BTF and never a version. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "records.h"

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED_OR_TRACED 0xc
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_FREEZABLE 0x2000 /* 6.1: futex waits and timed sleeps have it */
#define TASK_FROZEN 0x8000    /* 6.1 */
#define PF_FROZEN 0x10000     /* before 6.1 */
#define PF_KTHREAD 0x200000
#define MAX_RT_PRIO 100
#define KERNEL_STACK_BYTES 16384
#define MAX_PID_LEVELS 8

#define READ_ONCE(x) (*(const volatile typeof(x) *)&(x))
#define has_helper(name) bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_##name)

const volatile struct kernel_settings settings;

/* Before 5.14 and 5.16. */
struct task_struct___old {
	long state;
	unsigned int cpu;
} __attribute__((preserve_access_index));

static __always_inline __u32 task_state(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return task->__state;
	return ((struct task_struct___old *)task)->state;
}

static __always_inline __u32 task_cpu(struct task_struct *task)
{
	if (bpf_core_field_exists(task->thread_info.cpu))
		return task->thread_info.cpu;
	return ((struct task_struct___old *)task)->cpu;
}

/* The field has been an int and a byte. */
static __always_inline bool task_is_on_cpu(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/* Bits that only some configurations have. libbpf's macro has no case for impossible sizes. */
/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign) */
#define TASK_BIT(bit)                                                                              \
	static __always_inline bool task_##bit(struct task_struct *task)                           \
	{                                                                                          \
		return bpf_core_field_exists(task->bit) && BPF_CORE_READ_BITFIELD(task, bit);      \
	}

TASK_BIT(frozen)
TASK_BIT(in_iowait)
TASK_BIT(in_memstall)
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

static __noinline __u32 contained_id(struct pid *pid, __u32 host_id)
{
	__u32 deepest = BPF_CORE_READ(pid, level);

	for (__u32 level = 1; level <= deepest && level < MAX_PID_LEVELS; level++) {
		struct upid *id = (void *)pid->numbers + level * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(id, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(id, nr);
	}
	return host_id ? host_id | FOREIGN_TASK : 0;
}

/* An exiting thread gives up its ids in all namespaces before it last leaves a CPU. */
static __always_inline bool has_lost_its_id(struct task_struct *task)
{
	return settings.pid_namespace && !BPF_CORE_READ(task, thread_pid);
}

/* These two need a pointer that the verifier knows the type of, such as a tracepoint's argument. */
static __always_inline __u32 task_id(struct task_struct *task)
{
	if (!settings.pid_namespace)
		return task->pid;
	return contained_id(BPF_CORE_READ(task, thread_pid), task->pid);
}

static __always_inline __u32 process_id(struct task_struct *task)
{
	if (!settings.pid_namespace)
		return task->tgid;
	return contained_id(has_lost_its_id(task) ? NULL
						  : BPF_CORE_READ(task, group_leader, thread_pid),
			    task->tgid);
}

/* The cgroup that decides the task's share of the CPU. */
static __always_inline __u64 task_cgroup_id(struct task_struct *task)
{
	struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct cgroup_subsys_state *cpu = NULL;

	if (!settings.cgroup_v1 || !bpf_core_enum_value_exists(enum cgroup_subsys_id, cpu_cgrp_id))
		return BPF_CORE_READ(set, dfl_cgrp, kn, id);
	bpf_probe_read_kernel(&cpu, sizeof(cpu),
			      set->subsys +
				      bpf_core_enum_value(enum cgroup_subsys_id, cpu_cgrp_id));
	return BPF_CORE_READ(cpu, cgroup, kn, id);
}

/* The registers saved on entry to the kernel. Before 5.15 they are found atop the stack. */
static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
	if (has_helper(task_pt_regs))
		return (struct pt_regs *)bpf_task_pt_regs(task);
	return BPF_CORE_READ(task, stack) + KERNEL_STACK_BYTES - bpf_core_type_size(struct pt_regs);
}

/* The running task, in the form that user_registers() takes on this kernel. */
static __always_inline struct task_struct *current_task(void)
{
	if (has_helper(task_pt_regs))
		return bpf_get_current_task_btf();
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline __u32 current_task_id(void)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	__u32 host_id = bpf_get_current_pid_tgid();

	if (!settings.pid_namespace)
		return host_id;
	return contained_id(BPF_CORE_READ(task, thread_pid), host_id);
}

/* Negative in a page fault. */
static __always_inline int syscall_number(struct task_struct *task)
{
	struct pt_regs *registers = user_registers(task);

	if (has_helper(task_pt_regs))
		return registers->SYSCALL_NUMBER;
	return BPF_CORE_READ(registers, SYSCALL_NUMBER);
}

static __always_inline bool can_throttle(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

/* From 6.18 a task is parked on its way to user mode. Before, its whole group left the queue. */
static __always_inline bool throttles_single_tasks(void)
{
	return bpf_core_field_exists(((struct task_struct *)0)->throttled);
}

static __always_inline bool task_is_throttled(struct task_struct *task)
{
	if (throttles_single_tasks())
		return task->throttled;
	return can_throttle() && task->se.cfs_rq->throttle_count;
}

/*
 * For how long the group has been throttled on one CPU, the open interval included. The clock is
 * exact from 6.6; the older two leave out interrupts or scale with the CPU's frequency.
 */
#define THROTTLE_CLOCK(read, q)                                                                    \
	({                                                                                         \
		__u64 total, since, now = 0;                                                       \
		bool open = read(q, throttle_count);                                               \
		if (bpf_core_field_exists((q)->throttled_clock_self_time)) {                       \
			total = read(q, throttled_clock_self_time);                                \
			since = open ? read(q, throttled_clock_self) : 0;                          \
			now = since ? BPF_CORE_READ(q, rq, clock) : 0;                             \
		} else if (bpf_core_field_exists((q)->throttled_clock_pelt_time)) {                \
			total = read(q, throttled_clock_pelt_time);                                \
			since = open ? read(q, throttled_clock_pelt) : 0;                          \
			if (since)                                                                 \
				now = BPF_CORE_READ(q, rq, clock_pelt) -                           \
				      BPF_CORE_READ(q, rq, lost_idle_time);                        \
		} else {                                                                           \
			total = read(q, throttled_clock_task_time);                                \
			since = open ? read(q, throttled_clock_task) : 0;                          \
			now = since ? BPF_CORE_READ(q, rq, clock_task) : 0;                        \
		}                                                                                  \
		total + (now > since ? now - since : 0);                                           \
	})
#define READ_DIRECTLY(pointer, field) ((pointer)->field)

static __always_inline __u64 throttle_clock(struct task_struct *task)
{
	struct cfs_rq *queue = task->se.cfs_rq;

	return THROTTLE_CLOCK(READ_DIRECTLY, queue);
}

/* The same on another CPU. Every kernel that throttles whole groups has this array. */
static __always_inline __u64 throttle_clock_on(struct task_struct *task, __u32 cpu)
{
	struct cfs_rq **queues = BPF_CORE_READ(task, se.cfs_rq, tg, cfs_rq), *queue = NULL;

	bpf_probe_read_kernel(&queue, sizeof(queue), queues + cpu);
	return THROTTLE_CLOCK(BPF_CORE_READ, queue);
}

static __always_inline bool measures_steal(void)
{
	return bpf_core_field_exists(((struct rq *)0)->prev_steal_time_rq) &&
	       bpf_core_field_exists(((struct cfs_rq *)0)->rq);
}

static __always_inline __u64 steal_clock(struct task_struct *task)
{
	return measures_steal() ? task->se.cfs_rq->rq->prev_steal_time_rq : 0;
}

/* Makes earlier stores visible first. x86 orders stores by itself. */
static __always_inline void store_release(__u64 *place, __u64 value)
{
	asm volatile("" ::: "memory");
#ifdef __TARGET_ARCH_x86
	*(volatile __u64 *)place = value;
#else
	__sync_lock_test_and_set(place, value);
#endif
}
