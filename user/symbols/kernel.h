/* Names of kernel functions, from /proc/kallsyms. */
#pragma once

#include "base/base.h"

struct kernel_symbols;

/* Slow: load once, on first need, never on the draining thread. NULL if addresses are hidden. */
struct kernel_symbols *kernel_symbols__load(void);
/* The same from any file in that format. */
struct kernel_symbols *kernel_symbols__read(const char *path);
/* NULL where the address is in no function, or `symbols` is NULL. */
const char *kernel_symbols__name(const struct kernel_symbols *symbols, uint64_t address);
void kernel_symbols__free(struct kernel_symbols *symbols);
