/* The names of each watched JVM's VM operations, which BPF knows only by their vtables. */
#pragma once

#include "jvm/jvm.h"

struct operations *operations__new(void);
void operations__free(struct operations *operations);

/* Any thread may call these but the drain thread, since they take a lock. */

/* Copies an stb_ds array. */
void operations__add(struct operations *operations, int32_t pid, const struct vm_operation *known);
/* Its names stay a while longer, for the records that are on their way. */
void operations__retire(struct operations *operations, int32_t pid);
/* The name is empty if it is not known. */
struct vm_operation operations__find(struct operations *operations, int32_t pid, uint64_t vtable);
