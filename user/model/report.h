/*
 * The report model: what analysis found, and all that a renderer may look at.
 *
 * Lists are stb_ds arrays. Strings belong to `report.strings`: they are clean UTF-8, equal ones
 * are the same pointer, and they still need the escaping of the output format. What was not
 * measured is UNKNOWN or NULL.
 */
#pragma once

#include "base/text.h"
#include "model/terms.h"

#define NOBODY (-1) /* for an index into `threads` or `culprits` */

struct report_thread {
	int32_t tid;
	const char *name;
	enum role role;
	int64_t ns[STATE_COUNT];
};

/* One thread's time within a phase. */
struct thread_time {
	int32_t thread;
	int64_t ns[STATE_COUNT];
};

/* A process, a pool of the JVM's threads, a cgroup or a file. */
struct culprit {
	int64_t pid;
	const char *name;
	const char *cgroup;
	const char *owner; /* the cgroup as people know it: a unit, container or pod */
	bool kernel, realtime;
};

struct blame {
	enum cause cause;
	int32_t culprit; /* or NOBODY */
	int64_t wall_ns;
};

/* Time of the GC and VM threads under one native stack. */
struct stack_time {
	enum role role; /* of the threads */
	enum state state;
	const char **frames; /* outermost first; kernel frames end in "_[k]" */
	int64_t ns;
};

/* Where the wall time of a traced phase, or of many, went. */
struct account {
	int64_t parts[PART_COUNT]; /* sums to the wall time */
	struct blame *blames;	   /* per cause they sum to its part; none for work and nesting */
	int64_t undisturbed_ns;
	int64_t crew_ns[STATE_COUNT];
	int64_t cpu_by_role[ROLE_COUNT];
	struct thread_time *threads; /* those that did more than sleep */
	struct stack_time *stacks;   /* in groups, with --stacks */
};

/* A stretch of one thread in one state. Between spans a thread sleeps. */
struct report_span {
	int64_t start_ns, end_ns;
	int32_t thread;
	int32_t culprit; /* whom it waited behind, or NOBODY */
	int16_t cpu;	 /* or -1 */
	uint8_t state;	 /* enum state */
	uint8_t cause;	 /* enum cause */
	bool ends_in_sleep;
};

struct report_step {
	const char *name;
	int64_t wall_ns;
	int64_t crew_ns[STATE_COUNT]; /* UNKNOWN where the step could not be placed */
};

struct report_phase {
	enum phase_kind kind;
	enum cause cause; /* from a log alone, an inference */
	unsigned traits;  /* enum phase_trait */
	const char *name, *trigger;
	int64_t gc_id;
	int64_t start_ns;	     /* the host's CLOCK_MONOTONIC; traces only */
	int64_t uptime_ns, epoch_ns; /* of its start */
	int64_t wall_ns;
	int64_t user_ns, sys_ns, real_ns; /* as logged */
	int64_t workers;
	int64_t heap_before, heap_after, heap_capacity;
	const char *reading; /* why user, sys and real differ; or who was late for a safepoint */
	struct report_step *steps;
	struct account *account;   /* NULL from a log alone */
	struct report_span *lanes; /* for the phases that options.lanes asks for */
};

/* All phases of one name and kind, including any left out of `phases`. */
struct report_group {
	enum phase_kind kind;
	const char *name;
	int64_t count, total_ns, p50_ns, p90_ns, p99_ns, max_ns;
	float *wall_ms; /* of each phase, ascending */
	struct report_step *steps;
	struct account *account;
};

struct culprit_share {
	int32_t culprit;
	double share; /* of its finding's cost, 0 to 1 */
};

/* A cause that cost enough to matter. */
struct finding {
	enum cause cause;
	int64_t stopped_ns, concurrent_ns; /* what it cost; UNKNOWN from a log alone */
	const char *summary;
	const char **evidence; /* sentences: limits, counts, files, kernel stacks */
	const char **advice;
	struct culprit_share *culprits; /* largest first */
};

struct verdict {
	struct finding *findings; /* never empty; the first is the verdict, and may be CAUSE_NONE */
	bool inferred;
	enum cause *alternatives; /* that an inference cannot exclude */
	enum cause *ruled_out, *not_measurable;
	const char **damage; /* what followed a starved concurrent cycle */
};

/* Inclusive and exclusive time of one native function, by state. */
struct function_time {
	const char *name;
	int64_t inclusive_ns[STATE_COUNT], exclusive_ns[STATE_COUNT];
};

/* What --stacks adds. */
struct report_profile {
	int64_t user_ns, kernel_ns; /* the sampled on-CPU time */
	int64_t spinning_ns;	    /* of it, in the termination protocol */
	struct function_time *functions;
};

struct report_pauses {
	int64_t count, total_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

struct report_jvm {
	int64_t pid;
	const char *name, *jdk;
	enum collector collector;
	bool traced;	    /* the evidence: a trace, or a log alone */
	const char *source; /* of the phases, in words: "log /var/log/gc.log" */
	const char *cgroup, *owner;
	int64_t cpus, parallel_workers, concurrent_workers;
	int64_t quota_millicpus; /* 0: there is no quota */
	int64_t span_ns;	 /* how long it was traced, or the log runs */
	int64_t utc_offset_s;
	struct verdict verdict;
	struct report_pauses pauses;
	struct report_thread *threads;
	struct culprit *culprits;
	struct report_phase *phases; /* in order of time */
	int64_t phases_left_out;     /* by options.all_phases being off */
	struct report_group *groups; /* largest total first */
	struct report_profile *profile;
	struct report_span *timeline; /* with options.timeline: the whole trace */
	int64_t unread_lines;	      /* of the log: they looked like GC records */
	const char **notes;	      /* limits of this report: unread lines, missing sources */
	struct report_jvm *past;      /* of a trace: the log from before it began, or NULL */
};

/* Who ran on a CPU. Idle time has no slice. */
struct cpu_slice {
	int64_t start_ns, end_ns;
	int32_t cpu, pid, tid;
	const char *name, *process_name;
};

struct report {
	const char *input;	  /* the file to name in follow-up commands */
	int64_t gc_id;		  /* the one GC that the report is narrowed to */
	int64_t start_ns, end_ns; /* of the trace */
	int64_t lost_events;
	int64_t events;
	int64_t own_cpu_ns; /* gcwhy's user space while tracing */
	int64_t own_memory; /* its peak, in bytes */
	bool sampled;	    /* from /proc, without BPF: coarse */
	const char *kernel;
	struct report_jvm *jvms;
	struct cpu_slice *cpu_slices; /* with options.timeline */
	const char **notes;
	struct strings strings;
};

/* How much detail a renderer needs, so that analysis keeps no more. */
struct report_options {
	int64_t gc_id;	 /* keep only this GC's phases and groups; UNKNOWN for all */
	bool all_phases; /* otherwise a log's report may keep only the worst */
	int lanes;	 /* keep lanes for this many of each JVM's longest phases */
	bool timeline;
	int64_t since_ns;	 /* count threads' totals from here; 0 for the whole trace */
	const char *thread_dump; /* a file that gives a log's worker counts, or NULL */
};

/* These start with everything UNKNOWN. */
struct report *report__new(void);
void report_jvm__init(struct report_jvm *jvm);

void report_phase__release(struct report_phase *phase);
void report_jvm__release(struct report_jvm *jvm);
void report__free(struct report *report);

/* Adds to a part of the wall time and to its culprit. */
void account__blame(struct account *account, enum cause cause, int32_t culprit, int64_t wall_ns);
/* The thread's row, made if need be; valid until the next row is made. */
struct thread_time *account__thread(struct account *account, int32_t thread);
/* Adds one account to another, merging blames and threads. Stacks are not merged. */
void account__add(struct account *sum, const struct account *more);
void account__release(struct account *account);
void account__free(struct account *account);
