/* Names of kernel functions, from /proc/kallsyms. */
#pragma once

#include "base/base.h"

#define KALLSYMS "/proc/kallsyms"

struct kernel_symbols;

/* It is slow, so never call it on the drain thread. Returns NULL if addresses are hidden. */
struct kernel_symbols *kernel_symbols__read(const char *path);
/* NULL where the address is in no function, or `symbols` is NULL. */
const char *kernel_symbols__name(const struct kernel_symbols *symbols, uint64_t address);
void kernel_symbols__free(struct kernel_symbols *symbols);
