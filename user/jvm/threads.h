/* Keeps track of a JVM's threads as they come and go, and finds their true names. */
#pragma once

#include "jvm/java_names.h"

struct jvm_thread {
	int32_t key; /* its id */
	int64_t born_ns;
	char kernel_name[16];
	char *full_name; /* that the JVM gave one of its own threads, or NULL */
	char *java_name; /* that the application gave it, or NULL */
	bool unnamed;	 /* the kernel has only the name of its process */
	bool wants_java_name;
	unsigned failures, retry_scan; /* of reading that */
	uint8_t renames;	       /* its count when it was last examined */
	enum role role;
	uint32_t *cpus; /* its affinity; kept for GC and VM threads */
	bool changed;	/* set here, and cleared by whoever records it */
	bool settled;	/* old enough to have named itself */
	unsigned seen;
};

struct jvm_threads {
	struct jvm_thread *all; /* an stb_ds hash map */
	int32_t vm_tid;		/* 0 until found */
	int64_t first_gc_thread_ns;
	enum collector collector; /* as their names tell */
	struct thread_search search;
	unsigned scans;
	int64_t unsettled;
	/* If set, the count at a thread's id modulo `rename_slots` changes whenever its name does.
	 */
	const volatile uint8_t *renames;
	size_t rename_slots;
};

void jvm_threads__init(struct jvm_threads *threads);
/* Looks for new threads and changes of affinity. It is cheap while their number is the same. */
void jvm_threads__scan(struct jvm_threads *threads, const struct jvm *jvm);
/* Reads the names that the kernel cut short or lacks. Each is read once, until it changes. */
void jvm_threads__read_java_names(struct jvm_threads *threads, const struct jvm *jvm,
				  const struct java_layout *layout);
void jvm_threads__free(struct jvm_threads *threads);

/* An stb_ds array of the online CPUs that a thread may use; NULL if it is gone. */
uint32_t *thread_affinity(int32_t tid);
