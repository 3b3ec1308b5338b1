/*
 * The code that processes have mapped, with its files held open, so that addresses get names from
 * each process's own mount namespace and after it has exited.
 */
#pragma once

#include "host/process.h"
#include "symbols/elf.h"

/* elf_file__find_debug(), inside a process's root. */
bool elf_file__find_debug_in(struct elf_file *file, const char *path,
			     const struct process *process);

struct code_map;

/* It blocks while the process's disk or address space is stuck. */
struct code_map *code_map__read(const struct process *process);
void code_map__free(struct code_map *map);

/* The executable mapping of the file that /proc shows at `path`. */
bool code_map__range_of(const struct code_map *map, const char *path, uint64_t *start,
			uint64_t *end);

/*
 * A function's name, or else its file's as "[libc.so.6]"; NULL where the address is not code.
 * It reads the file on first need, and is for one thread. Names last as long as the map.
 */
const char *code_map__name(struct code_map *map, uint64_t address);
