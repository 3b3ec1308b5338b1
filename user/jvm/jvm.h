/*
 * One live JVM, read from outside: no attach, no signal, no write. Everything here may block for
 * as long as the JVM's disk or address space is stuck, and everything it returns is untrusted.
 * Any thread may call the functions that take a const jvm.
 */
#pragma once

#include "host/process.h"
#include "jvm/perfdata.h"

struct jvm;
struct vmstructs;

/* Fails with -ENOEXEC where the process has no libjvm mapped. `process` must outlive the jvm. */
int jvm__open(const struct process *process, struct jvm **jvm);
/*
 * Loads libjvm's symbols and tables, in some milliseconds: the rest knows nothing before. A JVM
 * that is still starting has no tables yet, so it may be called again.
 */
void jvm__load(struct jvm *jvm);
void jvm__free(struct jvm *jvm);

const struct process *jvm__process(const struct jvm *jvm);

/* All of `size` bytes of its memory, or false. */
bool jvm__read(const struct jvm *jvm, uint64_t address, void *buffer, size_t size);

/* A read-only descriptor of the libjvm that it runs, owned by the jvm; -1 if out of reach. */
int jvm__libjvm_fd(const struct jvm *jvm);
/* Its path as /proc shows it, or NULL; and what to add to its addresses to get those in memory. */
const char *jvm__libjvm_path(const struct jvm *jvm);
uint64_t jvm__libjvm_bias(const struct jvm *jvm);
/* Where a libjvm symbol, by its mangled name, is in the JVM's memory; 0 if unknown. Takes ms. */
uint64_t jvm__symbol(const struct jvm *jvm, const char *name);

/* From vmStructs: the offset of a field, or -1; the address of a static field, or 0. */
int64_t jvm__field_offset(const struct jvm *jvm, const char *type, const char *field);
uint64_t jvm__static_field(const struct jvm *jvm, const char *type, const char *field);

/*
 * Where a perf counter such as "sun.gc.collector.0.lastEntryTime" is in the JVM's memory, for
 * jvm__read() of an int64_t; 0 if there is none. It works under -XX:+PerfDisableSharedMem too.
 */
uint64_t jvm__counter_address(const struct jvm *jvm, const char *name);
/* A copy of all counters, which is empty if there are none. The caller frees its bytes. */
struct perfdata jvm__counters(const struct jvm *jvm);

/* What its mappings and symbols say. Addresses are in its memory, and 0 where unknown. */
struct jvm_layout {
	char *libjvm_path, *hsperfdata_path; /* as /proc shows them, or NULL */
	bool openj9;
	bool mappings_hidden, memory_hidden; /* we lack the privilege */
	bool stripped;			     /* libjvm has no full symbol table, nor a debug file */
	uint64_t data_start, statics_start, data_end; /* libjvm's data; the writable part of it */
	uint64_t initial_time, safepoint_state;
	const struct vmstructs *vm;
};

const struct jvm_layout *jvm__layout(const struct jvm *jvm);
/* The usual name of threads of the class with this vtable, for classes that store none; or NULL. */
const char *jvm__name_of_class(const struct jvm *jvm, uint64_t vtable);
