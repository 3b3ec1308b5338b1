/* The small text files of /proc and of cgroups. */
#pragma once

#include "base/base.h"

#include <dirent.h>

struct small_file {
	char text[4096]; /* empty if it could not be read */
};

/* Reads the start of a file, named relative to the folder `dir`. */
bool small_file__read(struct small_file *file, int dir, const char *format, ...) PRINTF_LIKE(3);
/* The number after a `key` that starts a line, or UNKNOWN. An empty key is the file's start. */
int64_t small_file__number(const struct small_file *file, const char *key);

/* Of a status file: the task's id in its own pid namespace. */
int32_t status__inner_id(const struct small_file *status, int32_t outer_id);

struct task_stat {
	char name[64];
	bool exiting, runnable;
	int32_t parent, nice;
	int64_t major_faults, threads, born_ns;
};

/* Of the process whose /proc folder is `dir` or, with a `tid`, of one of its threads. */
bool task_stat__read(struct task_stat *stat, int dir, int32_t tid);

/* opendir(), relative to the folder `dir`. */
DIR *open_folder(int dir, const char *path);
/* An stb_ds array of the entries of a folder that are numbers. Threads come oldest first. */
int32_t *procfs__numbers(int dir, const char *path);

/* Calls `visit` for each line of a file of any length, without its newline. Returns 0 or -errno. */
int procfs__each_line(int dir, const char *path, void (*visit)(void *context, char *line),
		      void *context);

/* The target of a link, allocated, or NULL. */
char *procfs__link(int dir, const char *format, ...) PRINTF_LIKE(2);
