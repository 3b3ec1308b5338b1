/*
 * The code that processes have mapped, with its files held open, so that addresses get names from
 * each process's own mount namespace and after it has exited.
 */
#pragma once

#include "host/process.h"

struct code_map;

/* It blocks while the process's disk or address space is stuck. */
struct code_map *code_map__read(const struct process *process);
void code_map__free(struct code_map *map);

/*
 * A function's name, or else its file's as "[libc.so.6]"; NULL where the address is not code.
 * It reads the file on first need, and is for one thread. Names last as long as the map.
 */
const char *code_map__name(struct code_map *map, uint64_t address);
