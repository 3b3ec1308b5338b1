/*
 * The symbols of one ELF file. The file is a stranger's and may change or shrink, so it is read
 * and never mapped. Addresses are the file's own: add the load bias for those of a process.
 * An elf_file is for one thread at a time.
 */
#pragma once

#include "host/process.h"

struct elf_file;

/*
 * Reads the headers only. Returns NULL unless it is a 64-bit ELF file. `fd` stays the caller's,
 * and must stay open until elf_file__free().
 */
struct elf_file *elf_file__open(int fd);
void elf_file__free(struct elf_file *file);

/*
 * If the file is stripped, takes symbols from its debug file, found by build id or by debug link.
 * That is looked for inside the root of the process, which has the file at `path`. Returns whether
 * there is now a full symbol table. Call it before any look-up.
 */
bool elf_file__find_debug(struct elf_file *file, const char *path, const struct process *process);

struct elf_symbol {
	const char *name; /* mangled; a final '*' stands for any ending without a '.' */
	uint64_t address; /* 0: not found */
	uint64_t offset;  /* in the file, as a uprobe takes it; 0 for data that starts as zeros */
	uint64_t size;
};

/* Fills in each symbol from its name, in one pass of a few ms. */
void elf_file__find(struct elf_file *file, struct elf_symbol *symbols, size_t count);

/* Visits every defined function and object. Names are mangled, and last as long as the file. */
void elf_file__each(struct elf_file *file, void (*visit)(void *context, const struct elf_symbol *),
		    void *context);

/* The address at which a file offset is loaded. A mapping's load bias is its start less this. */
bool elf_file__address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* Copies the string constant at an address, cut to fit. It is empty if the file has none there. */
void elf_file__string(const struct elf_file *file, uint64_t address, char *text, size_t size);

/*
 * The function or object that holds an address, demangled and without parameters, or NULL:
 * "G1ParTask::work", "vtable for VMThread". It lasts as long as the file.
 */
const char *elf_file__name(struct elf_file *file, uint64_t address);
