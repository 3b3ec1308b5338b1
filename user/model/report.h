/*
 * The report: what the analysis measured and the diagnosis decided, and all that a renderer may
 * look at.
 *
 * Lists are stb_ds arrays, but for those that grow with the input, which are spools. Strings belong
 * to `report.strings`: they are clean UTF-8, equal ones are the same pointer, and they still need
 * the escaping of the output format. What was not measured is UNKNOWN or NULL.
 */
#pragma once

#include "base/text.h"
#include "model/harm.h"
#include "model/heap.h"
#include "model/owner.h"
#include "model/phase.h"

struct report_thread {
	int32_t tid;
	const char *name;
	enum role role;
	int64_t ns[STATE_COUNT];
	int64_t denied_ns; /* its part of the application's */
};

struct durations {
	int64_t count, total_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

#define NO_DURATIONS ((struct durations){ 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

/* All phases of one name and kind, including any left out of `phases`. */
struct report_group {
	enum phase_kind kind;
	const char *name;
	struct durations times;
	float *wall_ms; /* ascending: of each phase, or past some millions of a random sample */
	int64_t phases_per_sample;
	struct report_step *steps;
	struct account *account;
};

/* A cause that cost enough to matter. */
struct finding {
	enum cause cause;
	int64_t stopped_ns, concurrent_ns; /* what it cost, where that is known */
	int64_t stalled_ns, denied_ns;
	enum victim victim;
	const char *summary;
	const char **evidence; /* sentences: limits, counts, files, kernel stacks */
	const char **advice;
	struct culprit_share *culprits; /* largest first */
	struct pool *pools;		/* that it denied a CPU, the worst hit first */
};

struct verdict {
	enum severity severity;
	struct finding *findings; /* never empty; the first is the verdict, and may be CAUSE_NONE */
	bool inferred;
	enum cause *alternatives; /* that an inference cannot exclude */
	enum cause *ruled_out, *not_measurable;
	const char *saturation; /* a sentence, if the JVM's own threads filled its CPUs */
	const char **damage;	/* what followed when the collector fell behind */
	enum cause sign_causes[SIGN_COUNT]; /* what each sign means in this JVM's log */
};

/* The phases that a report shows first: copies, with the worst first in each list. */
struct worst_phases {
	struct report_phase *holding; /* those that held the application up */
	struct report_phase *suspect; /* of the rest of those, the ones that show a sign */
	struct report_phase *concurrent;
	/* Of a trace: the first of `holding` and the rest of its stop, in order of time. */
	struct report_phase *stop;
};

/* Inclusive and exclusive time of one native function, by state. */
struct function_time {
	const char *name;
	int64_t inclusive_ns[STATE_COUNT], exclusive_ns[STATE_COUNT];
};

/* What --stacks adds. */
struct report_profile {
	int64_t user_ns, kernel_ns;	 /* the sampled on-CPU time */
	int64_t spinning_ns;		 /* of it, in the termination protocol */
	struct function_time *functions; /* the most inclusive time first */
};

struct report_jvm {
	int64_t pid;
	const char *name, *jdk;
	int jdk_major; /* or 0 */
	struct flag *flags;
	enum collector collector;
	const char *source; /* of the phases, in words: "log /var/log/gc.log" */
	const char *cgroup, *owner;
	int64_t cpus, parallel_workers, concurrent_workers;
	int64_t quota_millicpus; /* 0: there is no quota */
	int64_t span_ns;	 /* how long it was traced, or the log runs */
	int64_t utc_offset_s;
	struct durations pauses;
	struct harm harm;
	struct heap_figures heap_figures;
	struct report_thread *threads;
	struct culprit *culprits;
	struct spool *phases;	     /* for phases_each() */
	struct report_span **lanes;  /* owns those of `phases` */
	int64_t phases_left_out;     /* by options.all_phases being off */
	struct report_group *groups; /* largest total first */
	struct report_profile *profile;
	struct spool *timeline;	 /* with options.timeline: a struct report_span for all it did */
	const char **notes;	 /* limits of this report: unread lines, missing sources */
	struct report_jvm *past; /* of a trace: the log from before it began, or NULL */

	/* The evidence. It has a trace's, or else a log's signs. */
	struct heap_history heap;
	struct own_evidence own;
	struct out_of_memory out_of_memory;
	struct trace_evidence *trace;
	struct signs *signs;

	/* The diagnosis. */
	struct verdict verdict;
	struct worst_phases worst;
};

/* Who ran on a CPU. Idle time has no slice. */
struct cpu_slice {
	int64_t start_ns, end_ns;
	int32_t cpu, pid, tid;
	const char *name;
};

struct process_time {
	int64_t pid, cpu_ns;
	const char *name;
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
	struct spool *cpu_slices;	/* with options.timeline */
	struct process_time *processes; /* with options.processes: all that ran on the host */
	const char **notes;
	struct strings strings;
	struct spool_store store;
};

/* How much detail a renderer needs, so that analysis keeps no more. */
struct report_options {
	int64_t gc_id;	 /* keep only this GC's phases and groups; UNKNOWN for all */
	bool all_phases; /* otherwise only the worst are listed, or have their threads */
	int lanes;	 /* keep lanes for this many of each JVM's longest phases */
	bool timeline, processes;
	const char *thread_dump; /* a file that gives a log's worker counts, or NULL */
};

/* These start with everything UNKNOWN. */
struct report *report__new(void);
void report_jvm__init(struct report_jvm *jvm);

void report_jvm__release(struct report_jvm *jvm);
void report__free(struct report *report);

/* Appends a sentence to a list of the report's. */
#define SAY(strings, list, ...) arrput(list, strings__format(strings, __VA_ARGS__))

/* Its harm is judged as a share of this, where its span is shorter. */
int64_t report_jvm__least_span(const struct report_jvm *jvm);
/* Its span, or UNKNOWN if that is too short for shares of it to mean anything. */
int64_t report_jvm__span_for_shares(const struct report_jvm *jvm);
bool report_jvm__can_measure(const struct report_jvm *jvm, enum cause cause);
/* The phase that every format opens on, or NULL. */
const struct report_phase *report_jvm__worst_phase(const struct report_jvm *jvm);
/* An stb_ds array of the JVMs, the most troubled first. With --gc, only those that have it. */
const struct report_jvm **report__jvms_by_trouble(const struct report *report);

/* What a phase lost most to, if it lost much. From a log alone it is an inference. */
enum cause report_phase__cause(const struct report_jvm *jvm, const struct report_phase *phase);
/* Whether a log's user, sys and real for the phase need a reading. */
bool report_phase__is_puzzling(const struct report_phase *phase);
/* Why user, sys and real differ, or who was late for a safepoint. Allocated, or NULL. */
char *report_phase__reading(const struct report_jvm *jvm, const struct report_phase *phase);
/* "The log says user=0.03 sys=0.00 real=0.08", allocated. */
char *report_phase__logged_times(const struct report_phase *phase);
