/*
 * The files that rotation makes of one log. Unified logging writes NAME and keeps a ring of NAME.N;
 * JDK 8 writes NAME.N.current and renames it to NAME.N.
 */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

struct log_relative {
	char name[NAME_MAX + 1];
	struct stat about;
	long index; /* in the ring; -1 for NAME itself */
	long rank;  /* orders those written within one tick of the file clock */
};

/* The allocated NAME of the file at `path`. */
char *log_family__name(const char *path);

/*
 * An stb_ds array of the relatives of `file` in `folder` that are newer than it, or else older,
 * the nearest first. Only regular files with its owner count.
 */
struct log_relative *log_family__list(int folder, const char *name, const struct stat *file,
				      bool newer);

/* A descriptor, or a negative number if the name has passed to another file since the listing. */
int log_relative__open(const struct log_relative *relative, int folder);

static inline int compare_times(struct timespec a, struct timespec b)
{
	return COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec);
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}
