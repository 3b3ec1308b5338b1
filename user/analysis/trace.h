/*
 * A recording while it is analysed. The steps, each in a file of its own:
 *
 *   facts     who the tasks and JVMs are
 *   phases    each JVM's phases, as windows on the kernel's clock
 *   timeline  scheduler events to spans: what each thread was doing, and because of whom
 *   join      spans to the windows that they overlap; split divides a window's time
 *   verdict   what cost the most, with evidence and advice
 *
 * Events stream through once. Only the spans of the last second or so are held.
 */
#pragma once

#include "model/report.h"
#include "recording/reader.h"

#define NEVER INT64_MAX
/* A thread that is at work on a phase sleeps no longer than this. */
#define LONG_SLEEP_NS (200 * MSEC)

/* One life of one tid, of any process. */
struct task {
	struct thread *thread; /* where it belongs to a traced JVM */
	int64_t until_ns;      /* when the next task with this tid is born */
	uint64_t cpu_ns;       /* that of idle, on thousands of CPUs, may wrap */
	uint32_t next;	       /* that task */
	uint32_t tid, pid;
	bool kernel, realtime;
	int64_t born_ns, named_ns;
	const char *name, *process_name;
	uint64_t cgroup_id;
	const struct traced_jvm *blamed_by; /* the last JVM to, and as which of its culprits */
	int32_t culprit;
};

/* The first two of `trace.tasks`. */
enum {
	TASK_UNKNOWN,
	TASK_IDLE
};

/* Where a thread was in the kernel during a long block. */
struct block {
	int64_t end_ns;
	enum cause cause; /* as far as the frames tell */
	const char *stack, *file;
	bool dirties_mapping;
};

enum doing {
	ACTIVITY_UNDETERMINED, /* at the start, and after a loss: the next event tells what it was
				*/
	ACTIVITY_RUNNING,
	ACTIVITY_WAITING,
	ACTIVITY_BLOCKED,
};

struct thread {
	struct traced_jvm *jvm;
	int64_t since_ns;
	int64_t ns[STATE_COUNT]; /* all but blocked time, which is what remains of its life */
	int64_t throttled_ns;	 /* in the current wait */
	uint8_t activity;	 /* enum doing */
	uint8_t how;		 /* it last left a CPU: enum leave */
	uint16_t cpu;
	bool has_counters, has_run;
	int32_t index; /* in its JVM's report */
	enum role role;
	enum generation generation;

	int64_t run[EVENT_MAX_VALUES];	    /* what the run now ending added to each counter */
	int64_t counters[EVENT_MAX_VALUES]; /* as last read */
	int64_t system_credit_ns;	    /* ticks of system time that no run has used yet */
	int64_t born_ns, died_ns;
	int64_t busy_since_ns; /* its last long sleep ended then */
	int64_t asleep_ns;     /* in the current sleep, as far as it has been accounted for */
	uint32_t task;
	const struct window *counted_in; /* the last whose workers it was counted among */
	size_t row;			 /* where its time in a phase is being added up */
	const char *name;
	uint32_t *cpus; /* its affinity */
	struct block *blocks;
	struct thread_sample *samples;
};

struct thread_sample {
	int64_t time_ns, run_ns, wait_ns;
};

/* A phase, and the spans that may fall within it. */
struct window {
	int64_t from_ns, to_ns; /* cover every place where it may lie */
	ptrdiff_t outlasted_by; /* the nearest earlier window that ends later, or -1 */
	struct report_span *spans;
	int64_t earliest_ns, latest_ns; /* its start lies between these */
	int64_t split_until_ns;		/* UNKNOWN until its start is fixed */
	int64_t active_ns;   /* as CMS logs it; of a logged safepoint, the time to reach it */
	int64_t late_ns;     /* how long the late thread took */
	int32_t late_thread; /* the last to reach a safepoint, or NOBODY */
	int32_t workers_seen;
	int64_t order;	   /* in the log, from 1; 0 for those made later */
	bool shares_stamp; /* the GC's next phase may start at once, for all that the stamps say */
	enum generation generation;
	bool keep_lanes, keep_threads, closed;
	struct report_phase phase;
};

struct interval {
	int64_t start_ns, end_ns;
};

/* A level of a JVM's cgroup, at the end of the trace. */
struct cpu_group {
	const char *path;
	int64_t quota_us, period_us, weight;
	int64_t first_throttled_periods, throttled_periods;
};

struct limits {
	uint32_t *cpus;
	int64_t cgroup_version, nice;
	struct cpu_group *groups;    /* its own first */
	struct interval *throttling; /* between samples in which some quota ran out */
	int64_t sampled_ns;
	const char *memory_cgroup;
	int64_t memory_high, memory_max, swapped_bytes, resident_bytes;
};

struct flag {
	const char *name, *value;
	bool given;
};

struct safepoint_state {
	int64_t time_ns, run_start_ns;
	uint32_t state;
};

struct compilation {
	int64_t time_ns;
	const char *method;
};

/* What the spans within phases showed, kept for the evidence. */
struct clues {
	const struct block *blocks[CAUSE_COUNT]; /* the longest of each cause */
	int64_t block_ns[CAUSE_COUNT];
	int64_t minor_faults, major_faults;
	int64_t reclaiming_ns;
	int64_t frozen_ns;	     /* of the VM thread, in or out of phases */
	struct interval *log_writes; /* in which the VM thread blocked, in or out of phases */
	int32_t most_workers;
	int64_t *stacked_ns; /* by the CPU that was queued on */
};

#define CYCLES_AT_ONCE 16

struct cycle_edge {
	int64_t gc_id, time_ns;
};

/* An entry of the map from who a culprit is to its place in the report. */
struct culprit_key {
	struct culprit_identity {
		const char *name, *cgroup;
		int64_t pid;
	} key;
	int32_t value;
};

struct traced_jvm {
	struct report_jvm *report;
	struct trace *trace;
	uint32_t pid;
	int64_t born_ns, start_ns, end_ns;
	int jdk_major;
	struct flag *flags;
	int64_t uptime_zero_ns, uptime_error_ns, monotonic_offset_ns;
	const char *hsperfdata_path, *log_path;
	Rec__Source__Kind source;
	struct limits limits;
	struct safepoint_state *safepoint_states;
	struct compilation *compilations;
	struct thread *threads;

	struct window *windows; /* in order of `from_ns` */
	size_t opened;		/* how many have begun */
	size_t first_open;
	int64_t reach_ns;			  /* the last `to_ns` among those */
	struct cycle_edge placed[CYCLES_AT_ONCE]; /* the end of each GC's last placed phase */
	struct interval *stops; /* pauses and safepoints, which concurrent phases yield to */
	struct idle_watch *idle;
	struct tally *tally;
	struct profile *profile;
	struct culprit_key *culprit_keys;
	int32_t quota_culprit;
	struct clues clues;
	int64_t shrinks, uncommitted_bytes;
};

struct tick {
	int64_t time_ns, epoch_ns;
};

struct trace {
	struct report *report;
	const struct report_options *options;
	struct reader *reader;
	int64_t start_ns, end_ns;
	int64_t utc_offset_s, own_pid;
	bool measures_steal, measures_throttling, measures_reclaim;
	int64_t steal_ns; /* over all CPUs, less what has been used to explain a slow wakeup */
	struct stack_samples *stack_samples;
	struct tick *ticks;
	struct task *tasks;
	uint32_t *task_of_tid; /* the first life of each, or the current one during the timeline */
	struct {
		uint64_t key;
		const char *value;
	} * cgroups;
	struct traced_jvm *jvms;
	int64_t held_spans;    /* in all open windows */
	int64_t rows_left;     /* of threads' times in phases */
	int64_t timeline_left; /* spans and slices */
};

static inline struct strings *trace__strings(const struct trace *trace)
{
	return &trace->report->strings;
}

static inline int64_t overlap(int64_t start, int64_t end, int64_t from, int64_t to)
{
	return MAX(MIN(end, to) - MAX(start, from), 0);
}

/* facts.c */
void facts__read(struct trace *trace);
void facts__release(struct trace *trace);
/* The JVM that had this pid at that time, or NULL. */
struct traced_jvm *trace__jvm(const struct trace *trace, uint32_t pid, int64_t time_ns);
/* CLOCK_REALTIME less the host's CLOCK_MONOTONIC at that time, or UNKNOWN. */
int64_t trace__epoch_offset(const struct trace *trace, int64_t time_ns);
const struct flag *traced_jvm__flag(const struct traced_jvm *jvm, const char *name);
/* A flag's number, 1 or 0 for a boolean, or UNKNOWN. */
int64_t traced_jvm__flag_value(const struct traced_jvm *jvm, const char *name);

/* A time from a recording, brought within the range in which sums cannot overflow. */
static inline int64_t sane_time(int64_t ns)
{
	return MIN(MAX(ns, -TIME_LIMIT), TIME_LIMIT);
}

/* tasks.c */
void tasks__init(struct trace *trace);
void tasks__add(struct trace *trace, const Rec__Task *fact);
/* Gives each JVM its threads. No task may be added after this. */
void tasks__assign_threads(struct trace *trace);
struct thread *trace__thread(const struct trace *trace, uint32_t tid, int64_t time_ns);
const char *task__cgroup(struct trace *trace, const struct task *task);

/* limits.c */
void limits__init(struct limits *limits);
void limits__add(struct limits *limits, const Rec__Limits *fact, struct strings *strings);
/* The level with the smallest quota, of all or of those that ran out; or NULL. */
const struct cpu_group *limits__tightest(const struct limits *limits, bool ran_out);
int64_t cpu_group__millicpus(const struct cpu_group *group);

/* phases.c, safepoints.c */
void phases__read(struct trace *trace);
/* Adds the windows of `logged` safepoints, or where there are none of those that BPF saw. */
void safepoints__add_windows(struct traced_jvm *jvm, struct window *logged);

/* unlogged.c */
struct unlogged {
	size_t jvm;
	enum phase_kind kind;
	const char *name;
	int64_t start_ns, end_ns;
};

/* After the timeline: phases that only the events show. */
struct unlogged *unlogged__find(const struct trace *trace);
void unlogged__add_windows(struct trace *trace, const struct unlogged *phases);

/* timeline.c, sampled.c: each turns its kind of recording into spans for the join. */
void timeline__run(struct trace *trace);
void sampled__run(struct trace *trace);

/* blame.c */
#define STOPPED_BY_SIGNAL "SIGSTOP or a debugger"
#define STOPPED_BY_FREEZER "the cgroup freezer"
enum cause blame__frames(char *const *frames, size_t count);
/* Fills in the cause and culprit of a span spent queued behind `holder`, another real task. */
void blame__holder(struct thread *thread, struct task *holder, struct report_span *span);
/* The same for a blocked span. */
void blame__block(struct thread *thread, struct report_span *span);
int32_t blame__named(struct traced_jvm *jvm, const char *name, const char *cgroup);
int32_t blame__thread(struct traced_jvm *jvm, const char *name);

/* join.c */
void join__begin(struct trace *trace);
void join__open_windows(struct traced_jvm *jvm, int64_t until_ns);
void join__add(struct traced_jvm *jvm, const struct report_span *span);
/* Splits the windows that end by `horizon_ns`, and the part before it of any large one. */
void join__settle(struct traced_jvm *jvm, int64_t horizon_ns);
void join__finish(struct traced_jvm *jvm);

/* Whether a span that ends now could matter to a phase. Most cannot, and are only added up. */
static inline bool join__wants(struct traced_jvm *jvm, int64_t start_ns, int64_t end_ns)
{
	if (jvm->opened < arrlenu(jvm->windows) && jvm->windows[jvm->opened].from_ns < end_ns)
		join__open_windows(jvm, end_ns);
	return start_ns < jvm->reach_ns;
}

/* placing.c */
/* Narrows the bounds of windows, which must be in the order of the log, by that order. */
void placing__order(struct traced_jvm *jvm);
/* Picks the likeliest start within the bounds, once the window has its spans. */
int64_t placing__start(struct traced_jvm *jvm, const struct window *window);

/* crew.c */

bool crew__has(const struct traced_jvm *jvm, const struct window *window,
	       const struct thread *thread);
/* The thread that starts the phase, ends it, and writes its lines to the log. */
bool crew__coordinates(const struct window *window, const struct thread *thread);
/* The last thread to reach the safepoint, and when it did. */
int32_t crew__late_thread(const struct traced_jvm *jvm, const struct window *window,
			  int64_t *arrival_ns);
bool crew__is_too_large(const struct traced_jvm *jvm, int64_t workers);

/* split.c: adds the window's time from `split_until_ns` to `until_ns` to its account. */
void split__window(struct traced_jvm *jvm, struct window *window, int64_t until_ns);

/* reading.c: the phase's cause, and the sentence on its logged times or its late thread. */
void reading__of_window(struct traced_jvm *jvm, struct window *window);

/* verdict.c, damage.c, evidence.c, advice.c */
void verdict__decide(struct traced_jvm *jvm);
#define SAY(jvm, list, ...) arrput(list, strings__format(trace__strings((jvm)->trace), __VA_ARGS__))

void damage__link(struct traced_jvm *jvm);
/* A worker that may use fewer CPUs than its JVM, or NULL. */
const struct thread *traced_jvm__pinned_worker(const struct traced_jvm *jvm);
void evidence__gather(struct traced_jvm *jvm, struct finding *finding);
void advice__give(struct traced_jvm *jvm, struct finding *finding);
