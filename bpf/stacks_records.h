/* What the stack sampler shares with user space. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define STACK_KERNEL_FRAMES 32
#define STACK_USER_FRAMES 96
#define STACK_MAX_THREADS 16384

/* A thread to sample. User space fills in the first three fields. */
struct sampled_thread {
	__u64 code_start, code_end; /* of its libjvm */
	__u32 pid;
	__u32 last;	/* what its latest leaving record was */
	__u64 spent_ns; /* its allowance of stacks is used up to this time */
};

/* Only as long as its frames need. With none, the thread left the CPU and no stack was taken. */
struct stack_record {
	__u64 time_ns;
	__u64 leaf_caller; /* where the innermost user function returns to, if it has no frame */
	__u32 pid, tid;
	__u16 kernel_count, user_count;
	__u32 on_cpu;
	__u64 frames[STACK_KERNEL_FRAMES + STACK_USER_FRAMES]; /* innermost first, kernel first */
};
