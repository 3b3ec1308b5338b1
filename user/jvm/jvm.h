/*
 * One live JVM, read from outside: no attach, no signal, no write. Everything here may block for
 * as long as the JVM's disk or address space is stuck, and everything it returns is untrusted.
 * Any thread may call the functions that take a const jvm.
 */
#pragma once

#include "jvm/process.h"

struct jvm;
struct elf_file;

/* Fails with -ENOEXEC where the process has no libjvm mapped. `process` must outlive the jvm. */
int jvm__open(const struct process *process, struct jvm **jvm);
/* Loads libjvm's symbols and tables: the rest knows nothing before. Takes some milliseconds. */
void jvm__load(struct jvm *jvm);
void jvm__free(struct jvm *jvm);

const struct process *jvm__process(const struct jvm *jvm);

/* All of `size` bytes of its memory, or false. */
bool jvm__read(const struct jvm *jvm, uint64_t address, void *buffer, size_t size);

/* A read-only descriptor of the libjvm that it runs, owned by the jvm; -1 if out of reach. */
int jvm__libjvm_fd(const struct jvm *jvm);
/* Where a libjvm symbol, by its mangled name, is in the JVM's memory; 0 if unknown. */
uint64_t jvm__symbol(const struct jvm *jvm, const char *name);

/* From vmStructs: the offset of a field, or -1; the address of a static field, or 0. */
int64_t jvm__field_offset(const struct jvm *jvm, const char *type, const char *field);
uint64_t jvm__static_field(const struct jvm *jvm, const char *type, const char *field);

/*
 * Where a perf counter such as "sun.gc.collector.0.lastEntryTime" is in the JVM's memory, for
 * jvm__read() of an int64_t; 0 if there is none. It works under -XX:+PerfDisableSharedMem too.
 */
uint64_t jvm__counter_address(const struct jvm *jvm, const char *name);
