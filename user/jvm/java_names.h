/*
 * The name that the application gave a thread, from its java.lang.Thread in the heap. The collector
 * moves objects while they are read, so a read may fail now and succeed later.
 */
#pragma once

#include "jvm/description.h"

#define JAVA_NAME_MAX_CHARS 200

/* How to get from a JavaThread to the characters of its name. */
struct java_layout {
	struct memory memory;
	bool usable;
	uint64_t object_at;		     /* in a JavaThread */
	bool object_in_handle;		     /* that holds the place of the reference */
	uint32_t field_at[JAVA_FIELD_COUNT]; /* in a Thread or a String; 0 if it has none */
	uint32_t length_at, elements_at;     /* in an array */
	bool narrow;			     /* references in the heap have 32 bits */
	uint64_t narrow_base;
	unsigned narrow_shift;
	bool coloured;	 /* generational ZGC keeps its colours in the low bits */
	bool heals_late; /* ZGC leaves references to moved objects until its next cycle */
};

/* `fields` are the addresses of the JVM's variables that hold the offsets. */
struct java_layout java_layout__read(struct memory memory, const struct vmstructs *vm,
				     const uint64_t fields[JAVA_FIELD_COUNT],
				     const struct description *description);

/*
 * The allocated name in UTF-8, or NULL. It must agree with `kernel_name`. Where that is NULL, only
 * the caller can tell that no pause moved the objects meanwhile.
 */
char *java_name__read(const struct java_layout *layout, uint64_t java_thread,
		      const char *kernel_name);

/* Whether HotSpot could have made the kernel's name from this one. */
bool java_name__agrees(const char *name, const char *kernel_name);
