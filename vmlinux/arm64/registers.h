/* The arm64 registers, and the numbers of the calls that write. */
#pragma once

struct user_pt_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
};

struct pt_regs {
	struct user_pt_regs user_regs;
	__u64 orig_x0;
	__s32 syscallno;
};

#define SYSCALL_NUMBER syscallno
#define SYSCALL_FIRST_ARGUMENT orig_x0

enum {
	SYSCALL_WRITE = 64,
	SYSCALL_WRITEV = 66,
	SYSCALL_PWRITE = 68
};
