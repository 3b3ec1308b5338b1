/*
 * One live process, held by descriptors so that a reused pid is never mistaken for it, and safe
 * ways to open the files of a process that cannot be trusted.
 */
#pragma once

#include "base/base.h"

struct process {
	int32_t pid;
	int32_t inner_pid; /* in its own pid namespace */
	uint32_t uid;
	int64_t born_ns; /* host time, to a clock tick */
	int64_t monotonic_offset_ns;
	int dir;   /* /proc/PID */
	int pidfd; /* readable once it has exited; -1 where the kernel refuses one */
};

/* `id` may be that of any thread. This takes no lock of the process, so it does not block. */
int process__open(int32_t id, struct process *process);
void process__close(struct process *process);
bool process__has_exited(const struct process *process);

struct mapping {
	uint64_t start, end, offset, inode;
	bool writable, executable, shared;
	const char *path; /* a file's, as /proc shows it, or NULL; valid during the visit */
};

/* In order of address. Returns 0 or -errno. It blocks while the address space is locked. */
int process__each_mapping(const struct process *process,
			  void (*visit)(void *context, const struct mapping *), void *context);

/* These give a read-only descriptor of a regular file, or -errno. They block if its disk does. */

/* Resolves `path`, and any symlink on the way, inside the process's root. */
int process__open_file(const struct process *process, const char *path);
/* The file of one of its mappings, even if since deleted or replaced. */
int process__open_mapping(const struct process *process, const struct mapping *mapping);
/* The file behind one of its descriptors. */
int process__open_descriptor(const struct process *process, int fd);
/* `name` in the folder `dir`, unless it is a symlink. */
int open_regular_in(int dir, const char *name);

/* An O_PATH descriptor of the folder that holds a file which /proc shows at `shown_path`. */
int process__open_folder_of(const struct process *process, const char *shown_path);
