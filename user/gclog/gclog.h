/*
 * GC log text in, phases out. The reader streams: it keeps only the records still open, and hands
 * each finished phase to a sink. Every int64_t that the log does not give is UNKNOWN, and every
 * string is untrusted and valid only during the callback.
 */
#pragma once

#include "base/base.h"
#include "model/terms.h"

/* A stamp on one clock: the true time lies in [ns, ns + width_ns]. */
struct gclog_time {
	int64_t ns;
	int64_t width_ns; /* 1 ms for most stamps, rounded or truncated; 0 for nanoseconds */
};

struct gclog_stamp {
	struct gclog_time monotonic; /* timenanos: CLOCK_MONOTONIC in the JVM's time namespace */
	struct gclog_time uptime;
	struct gclog_time epoch;
};

struct gclog_step {
	const char *name;
	int64_t wall_ns;
};

/* A part of the JVM's memory around a collection, in bytes. */
struct gclog_space {
	int64_t before, after, capacity;
};

/* What a collection says of memory beyond the whole heap's size. */
struct gclog_memory {
	struct gclog_space young, old;
	struct gclog_space humongous; /* G1's; only where it is unknown is it counted in `old` */
	struct gclog_space metaspace; /* or PermGen; the capacity is what is committed */
	bool has_permgen;
	int64_t live_bytes;	 /* that a concurrent collector marked, over the whole heap */
	int64_t allocated_bytes; /* during this cycle, where a concurrent collector says so */
	int64_t heap_limit;	 /* the largest that the heap may grow to */
	int64_t region_bytes;
};

/* The processing of soft, weak, final and phantom references in a pause. */
struct gclog_references {
	int64_t wall_ns;
	const char *kind; /* "FinalReference": the slowest, or else the commonest; or NULL */
	int64_t count;	  /* of that kind */
};

/*
 * Phases of one kind never contain each other. A pause inside a pause, and a concurrent phase
 * inside another, give one phase: the outer pause, but the inner concurrent phases. A cycle is a
 * phase only where the log shows none of its concurrent parts.
 *
 * A PHASE_SAFEPOINT is the whole stop, with any GC pause in it: `wall_ns` is its total and
 * `reach_ns` the time to safepoint.
 *
 * Only one phase can lack `wall_ns`: a whole cycle of ZGC before JDK 21, as -Xlog:gc prints it. It
 * comes for the sake of its trigger and sizes.
 */
struct gclog_phase {
	enum phase_kind kind;
	enum collector collector; /* the run's, as far as it is known by now */
	enum generation generation;
	unsigned traits;     /* enum phase_trait */
	const char *name;    /* "Pause Young", "Concurrent Mark"; a safepoint's operation, or "" */
	const char *trigger; /* "G1 Evacuation Pause"; the thread of a stall; or NULL */
	int64_t gc_id;	     /* the log's, or a running number; UNKNOWN for safepoints and stalls */
	struct gclog_stamp start, end; /* as printed: one or both may be wholly UNKNOWN */
	int64_t wall_ns;
	int64_t active_ns; /* CMS's first figure in "A/B secs": wall time less yielding */
	int64_t reach_ns;
	int64_t user_ns, sys_ns, real_ns;
	int64_t workers;
	int64_t heap_before, heap_after, heap_capacity; /* bytes */
	int64_t uncommitted; /* bytes given back since the phase before */
	struct gclog_memory memory;
	struct gclog_references references;
	/*
	 * One phase of each concurrent cycle: that by which its memory is free, or the full or
	 * degenerated pause that took it over. ZGC's has the sizes of the whole cycle.
	 */
	bool ends_cycle;
	/* A safepoint without its pause, if it had one. It may come long after its time. */
	bool holds_no_pause;
	const struct gclog_step *steps; /* sub-phases that do not overlap */
	size_t step_count;
};

/* The name of a stall that waits for JNI critical regions to end. */
#define GCLOG_LOCKER_STALL "GCLocker Stall"

/* Trouble that the JVM reports outside any phase. It may overtake the pause before it. */
struct gclog_warning {
	enum gclog_warning_kind {
		WARNING_OUT_OF_MEMORY,	   /* the heap, or the GC overhead limit */
		WARNING_OUT_OF_METASPACE,  /* or PermGen */
		WARNING_GC_LOCKER_GAVE_UP, /* an allocation failed behind JNI critical regions */
		WARNING_GC_LOCKER_HELD,	   /* a collection had to wait for `thread` */
		WARNING_CODE_CACHE_FULL,
		WARNING_LATE_THREAD, /* -XX:+SafepointTimeout names it */
	} kind;
	struct gclog_stamp stamp;
	const char *thread; /* or NULL */
	int64_t bytes;	    /* asked for */
};

/* One line of -XX:+PrintCompilation. */
struct gclog_compilation {
	int64_t uptime_ns;
	const char *method;
};

/* One life of one JVM. */
struct gclog_run {
	enum collector collector;
	const char *jdk;	    /* "17.0.15", or NULL */
	bool is_unified, is_legacy; /* its pauses are logged as from JDK 9 on, or as before */
	int64_t pid, cpus, parallel_workers, concurrent_workers;
	int64_t utc_offset_s;	  /* of its date stamps */
	const char *const *flags; /* "-XX:..." from the log's header */
	size_t flag_count;
	int64_t unread_lines; /* looked like GC records, but were not understood */
	const char *first_unread;
	int64_t overlong_lines; /* skipped for passing GCLOG_MAX_LINE */
	int64_t dropped_lines;	/* that the JVM says asynchronous logging lost */
};

#define GCLOG_MAX_LINE (1 << 20)

/* Any callback may be NULL. `run` comes after the last phase of that run. */
struct gclog_sink {
	void *context;
	void (*phase)(void *context, const struct gclog_phase *phase);
	void (*compilation)(void *context, const struct gclog_compilation *compilation);
	void (*run)(void *context, const struct gclog_run *run);
	void (*warning)(void *context, const struct gclog_warning *warning);
};

/* A phase with nothing known, for those who make phases from other sources. */
extern const struct gclog_phase gclog_blank_phase;

struct gclog;

/* A reader that only filters needs no sink. */
struct gclog *gclog__new(const struct gclog_sink *sink);
/* Takes the text in pieces of any size. */
void gclog__feed(struct gclog *log, const char *bytes, size_t size);
/*
 * Feeds it, and appends the GC records to the stb_ds array `*kept`, so that application output and
 * -D values stay out of recordings. An unfinished line is held until it ends.
 */
void gclog__filter(struct gclog *log, const char *bytes, size_t size, char **kept);
/* Delivers the phases that wait for CPU times that may never come. False if it is too early. */
bool gclog__flush(struct gclog *log);
/* Delivers what was held back for later lines, ends the run, and frees the reader. */
void gclog__finish(struct gclog *log);
/* Frees it, and delivers nothing more. */
void gclog__free(struct gclog *log);

/*
 * Reads files as users bring them: plain, compressed or archived, a rotated set in any order, "-"
 * for standard input. Fails if they hold no GC record.
 */
int gclog__read_files(const char *const *paths, size_t count, const struct gclog_sink *sink,
		      struct error *error);
