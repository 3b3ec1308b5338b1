/*
 * Picks out the processes that may be JVMs, at little cost and without touching their memory, so it
 * never blocks. jvm__open() has the last word.
 */
#pragma once

#include "base/base.h"

/* By its fourth thread a JVM has parsed its options and opened its log. */
#define JVM_MIN_THREADS 4

struct discovery;

/* With an `ancestor`, only that process and its descendants count. */
struct discovery *discovery__new(int32_t ancestor);
/* An stb_ds array of the pids that have become worth a look since the last call. */
int32_t *discovery__scan(struct discovery *discovery);
void discovery__free(struct discovery *discovery);

/* Fails unless /proc is mounted, and numbers processes as we do. */
int discovery__check_proc(struct error *error);
/* Whether we are in the host's pid namespace. */
bool discovery__sees_host(void);
