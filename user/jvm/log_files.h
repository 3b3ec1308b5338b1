/*
 * Finds a JVM's GC log among its open descriptors. Going by what it has open, and not by the paths
 * in its options, finds logs that were moved or deleted, and cannot be led astray by a symlink.
 */
#pragma once

#include "jvm/description.h"

#include <sys/stat.h>

struct log_file {
	int fd;		/* ours, for reading; -1 if there is no file */
	int descriptor; /* the JVM's, or -1 if it does not write this file itself */
	int folder;	/* where rotation leaves its relatives, or -1 */
	char *path;
	bool rewinds; /* JDK 8 may start again from the top without truncating */
};

struct log_search {
	struct log_file file;
	bool piped;	  /* a log that would do goes where it cannot be read as a file */
	struct error why; /* set if a log file was there but could not be opened */
};

/* `zero_epoch_ns` is the wall-clock time of uptime zero, or UNKNOWN. */
struct log_search log_files__search(const struct process *process,
				    const struct description *description, int64_t zero_epoch_ns);

/* The file that the user named: by our own root first, then by the process's, if there is one. */
int log_file__open_named(struct log_file *file, const char *path, const struct process *process,
			 struct error *error);
void log_file__close(struct log_file *file);

/* Whether the process has this file open as `descriptor`. */
bool process__holds(const struct process *process, int descriptor, const struct stat *file);
/* The descriptor by which it writes that file, whose name starts with `name`; or -1. */
int process__find_writer(const struct process *process, const char *name, const struct stat *file);

/* The uptime that starts a line, or else its date less `zero_epoch_ns`; or UNKNOWN. */
int64_t log_record__uptime(const char *line, size_t length, int64_t zero_epoch_ns);
/* An stb_ds array of the GC records among a file's last lines. */
char *log_file__last_records(int fd);
