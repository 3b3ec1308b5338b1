/*
 * HotSpot describes its own data structures for debuggers, in tables that even a stripped libjvm
 * exports. This reads them, and through them its flags, arguments and thread objects. The memory is
 * a stranger's and changes underfoot, so every count and length is bounded.
 */
#pragma once

#include "base/base.h"

struct memory {
	bool (*read)(const void *context, uint64_t address, void *buffer, size_t size);
	const void *context;
};

/* The exported variables that locate the tables and give the layout of their rows. */
enum vm_root {
	ROOT_FIELDS,
	ROOT_FIELD_STRIDE,
	ROOT_FIELD_TYPE_NAME,
	ROOT_FIELD_NAME,
	ROOT_FIELD_IS_STATIC,
	ROOT_FIELD_OFFSET,
	ROOT_FIELD_ADDRESS,
	ROOT_TYPES,
	ROOT_TYPE_STRIDE,
	ROOT_TYPE_NAME,
	ROOT_TYPE_SIZE,
	ROOT_COUNT,
};

extern const char *const vm_root_symbols[ROOT_COUNT];

struct vmstructs;

/* `roots` are the addresses of those variables. NULL if they lead to no table. */
struct vmstructs *vmstructs__read(struct memory memory, const uint64_t roots[ROOT_COUNT]);
void vmstructs__free(struct vmstructs *vm);

/* All of these take a NULL `vm`, and then know nothing. */
/* Where a field lies in an object of that type, or -1. */
int64_t vmstructs__offset(const struct vmstructs *vm, const char *type, const char *field);
/* The word that a static field holds, or 0. */
uint64_t vmstructs__word(const struct vmstructs *vm, const char *type, const char *field);
/* An allocated copy of the string that a static field points to, or NULL. */
char *vmstructs__text(const struct vmstructs *vm, const char *type, const char *field);

/* The JVM's options from every source, in effective order: an stb_ds array of allocated strings. */
bool vmstructs__arguments(const struct vmstructs *vm, char ***arguments);

struct vm_flag {
	const char *name;
	uint8_t size; /* 1 for a boolean; 4 also reads the low half of a wider, small number */
	bool known, given;
	int64_t value;
};

/* Fills in each flag from its name and size. Returns whether there was a table of flags. */
bool vmstructs__flags(const struct vmstructs *vm, struct vm_flag *flags, size_t count);

/* How to tell the C++ Thread object of a thread, among the words of its pthread block. */
struct thread_search {
	uint64_t vtables_start, vtables_end; /* libjvm's data */
	size_t slot;			     /* where the last one was found */
};

struct vm_thread {
	uint64_t address, vtable;
	char name[64]; /* meaningless unless the class is a NamedThread */
};

/* `robust_list` is the thread's, which glibc keeps in that block; `tid` is as the JVM sees it. */
bool vmstructs__thread(const struct vmstructs *vm, struct thread_search *search,
		       uint64_t robust_list, int32_t tid, struct vm_thread *thread);
