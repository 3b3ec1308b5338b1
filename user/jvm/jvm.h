/*
 * One live JVM, read from outside: no attach, no signal, no write. Everything here may block for
 * as long as the JVM's disk or address space is stuck, and everything it returns is untrusted.
 * Any thread may call the functions that take a const jvm.
 */
#pragma once

#include "host/process.h"
#include "jvm/vmstructs.h"

/* The classes of threads that store no name. */
#define JVM_CLASS_COUNT 7

/* The fields of Java objects that lead to a thread's name. */
enum java_field {
	THREAD_NAME,
	THREAD_PEER, /* its JavaThread */
	STRING_VALUE,
	STRING_CODER,
	JAVA_FIELD_COUNT,
};

/* A class of the VM thread's operations. */
struct vm_operation {
	uint64_t vtable; /* as its objects hold it */
	char name[48];	 /* "HeapDumper", as in the safepoint log */
};

/* What its mappings and symbols say. Addresses are in its memory, and 0 where unknown. */
struct jvm {
	const struct process *process;
	char *libjvm_path, *hsperfdata_path; /* as /proc shows them, or NULL */
	struct mapping first;		     /* of libjvm */
	int libjvm_fd, memory_fd; /* read-only, and owned by the jvm; negative if out of reach */
	uint64_t bias;		  /* turns an address in the file libjvm into one in memory */
	bool openj9;
	bool mappings_hidden, memory_hidden; /* we lack the privilege */
	bool stripped;			     /* libjvm has no full symbol table, nor a debug file */
	uint64_t code_start;		     /* libjvm's code runs from here to `data_start` */
	uint64_t data_start, statics_start, data_end; /* libjvm's data; the writable part of it */
	uint64_t initial_time, safepoint_state, vtables[JVM_CLASS_COUNT];
	uint64_t java_fields[JAVA_FIELD_COUNT]; /* the variables that hold their offsets */
	uint64_t current_operation;		/* the variable that points to it */
	uint64_t error_counts[3];	 /* of OutOfMemoryErrors, by the space that ran out */
	struct vm_operation *operations; /* stb_ds */
	struct vmstructs *vm;
};

/* Fails with -ENOEXEC where the process has no libjvm mapped. `process` must outlive the jvm. */
int jvm__open(const struct process *process, struct jvm **jvm);
/* Loads libjvm's symbols and tables, in some milliseconds. The calls below need that done. */
void jvm__load(struct jvm *jvm);
void jvm__free(struct jvm *jvm);

/* All of `size` bytes of its memory, or false. */
/* How many OutOfMemoryErrors it has thrown, or UNKNOWN. Most collectors do not log them. */
int64_t jvm__out_of_memory_errors(const struct jvm *jvm);
bool jvm__read(const struct jvm *jvm, uint64_t address, void *buffer, size_t size);
/* The same, for the readers that know no jvm. */
struct memory jvm__memory(const struct jvm *jvm);

/*
 * Where a perf counter such as "sun.gc.collector.0.lastEntryTime" is in the JVM's memory, for
 * jvm__read() of an int64_t; 0 if there is none. It works under -XX:+PerfDisableSharedMem too.
 */
uint64_t jvm__counter_address(const struct jvm *jvm, const char *name);
/* The same for a text counter, of which `size` bytes may then be read. */
uint64_t jvm__text_counter_address(const struct jvm *jvm, const char *name, size_t size);
/* A counter's value, or UNKNOWN; and an allocated copy of a text counter, or NULL. */
int64_t jvm__counter(const struct jvm *jvm, const char *name);
char *jvm__counter_text(const struct jvm *jvm, const char *name);

/* The usual name of threads of the class with this vtable, for classes that store none; or NULL. */
const char *jvm__name_of_class(const struct jvm *jvm, uint64_t vtable);

/* When its uptime was zero: what places its log's stamps on the host's clock. */
struct uptime_zero {
	int64_t ns;	  /* host time, or UNKNOWN */
	int64_t error_ns; /* the true value is within this, either way */
};

/* `first_gc_thread_ns` is the birth, to a clock tick, of its oldest GC or VM thread, or UNKNOWN. */
struct uptime_zero uptime_zero__find(const struct jvm *jvm, int64_t first_gc_thread_ns);
