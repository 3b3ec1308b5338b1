/* What `top` shows, kept up to date from a feed's reports. It holds copies, not pointers. */
#pragma once

#include <stdio.h>

#include "live/live.h"

#define BOARD_PHASES 300 /* of each JVM */
#define BOARD_BLAMES 4
#define SEVERAL_PIDS (-1) /* of a share that stands for namesakes, such as a build's compilers */

struct board_thread {
	char name[32];
	int64_t ns[STATE_COUNT];
};

/* The time of a process on a CPU, or of a culprit in phases. */
struct board_share {
	char name[96];
	int64_t pid, ns;
};

struct board_phase {
	int64_t serial; /* rises by one with each phase of its JVM */
	int64_t end_ns, wall_ns, undisturbed_ns;
	enum cause cause;
	struct figure time;
	char name[64];
	char reading[384];
	struct badness badness;
	int64_t parts[PART_COUNT];
	struct board_share blames[BOARD_BLAMES]; /* largest first; unused ones have no time */
	struct board_thread *threads;		 /* the busiest first */
};

struct board_jvm {
	int64_t pid;
	char name[64];
	enum collector collector;
	struct heap_figures heap;
	/* In the last interval. */
	int64_t pauses, stopped_ns, longest_ns;
	struct board_thread *threads; /* GC and VM threads, the busiest first */
	/* In the last ten seconds. */
	struct judgement judgement;
	struct board_share *culprits;
	struct board_phase *phases; /* oldest first */
};

/* Starts zeroed. */
struct board {
	struct board_jvm *jvms;	     /* the worst first */
	struct board_share *busiest; /* on the whole host in the last interval, if that is known */
	int64_t interval_ns;
};

/* `judged` has an element for each of the report's JVMs. */
void board__update(struct board *board, const struct report *report, const struct judged *judged);
void board__release(struct board *board);
/* A line for each JVM, for an output that is no terminal. */
void board__print(const struct board *board, FILE *out);
