/* Keeps track of a JVM's threads as they come and go, and finds their true names. */
#pragma once

#include "jvm/jvm.h"
#include "jvm/vmstructs.h"
#include "model/terms.h"

struct jvm_thread {
	int32_t key; /* its id */
	int64_t born_ns;
	char kernel_name[16];
	char *full_name; /* from the JVM's memory, or NULL */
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
};

void jvm_threads__init(struct jvm_threads *threads);
/* Looks for new threads and changes of affinity. It is cheap while their number is the same. */
void jvm_threads__scan(struct jvm_threads *threads, const struct jvm *jvm);
void jvm_threads__free(struct jvm_threads *threads);

/* An stb_ds array of the online CPUs that a thread may use; NULL if it is gone. */
uint32_t *thread_affinity(int32_t tid);
