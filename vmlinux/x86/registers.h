/* The x86-64 registers, and the numbers of the calls that write. */
#pragma once

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, cs, flags, sp, ss;
};

#define SYSCALL_NUMBER orig_ax
#define SYSCALL_FIRST_ARGUMENT di

enum {
	SYSCALL_WRITE = 1,
	SYSCALL_PWRITE = 18,
	SYSCALL_WRITEV = 20
};
