/* What the analysis learned of a JVM beside its phases, for the diagnosis to argue from. */
#pragma once

#include "model/toll.h"

/* The JVM logs user, sys and real time in ticks of this length. */
#define LOG_TICK_NS (10 * MSEC)
/* Below these the ticks drown any ratio of one phase's logged times, or of a sum of them. */
#define JUDGED_NS (100 * MSEC)
#define JUDGED_SUM_NS (500 * MSEC)

struct flag {
	const char *name, *value;
};

/* A flag's number, 1 or 0 for a boolean, or UNKNOWN. */
int64_t flags__value(const struct flag *flags, const char *name);

/* A level of a JVM's cgroup. */
struct cpu_group {
	const char *path;
	int64_t quota_us, period_us, weight;
	int64_t first_throttled_periods, throttled_periods;
};

/* The OutOfMemoryErrors that a JVM counts in its memory. Zeroed, there is none. */
struct memory_errors {
	bool is_read;
	int64_t earlier, count; /* before the trace; and with those */
	int64_t latest_ns;	/* when the count last rose, or 0 */
	int64_t old_used, old_capacity;
};

struct limits {
	uint32_t *cpus;
	int64_t cgroup_version;
	struct cpu_group *groups; /* its own first */
	const char *memory_cgroup;
	int64_t memory_high, memory_max, swapped_bytes, resident_bytes;
};

int64_t cpu_group__millicpus(const struct cpu_group *group);
/* The level with the smallest quota, or NULL. */
const struct cpu_group *limits__tightest(const struct limits *limits);
/* The level whose quota ran out most often, or NULL. */
const struct cpu_group *limits__exhausted(const struct limits *limits);

struct total {
	int64_t count, ns, longest_ns;
};

static inline void total__add(struct total *total, int64_t ns)
{
	total->count++;
	total->ns = known_sum(total->ns, ns);
	total->longest_ns = MAX(total->longest_ns, ns);
}

struct cpu_times {
	int64_t count, wall_ns, user_ns, sys_ns;
};

static inline double cpu_times__ns(const struct cpu_times *times)
{
	return (double)times->user_ns + (double)times->sys_ns;
}

/* The concurrent phase that a stall waited for longest. The name is NULL for none. */
struct awaited {
	const char *name;
	int64_t gc_id;
};

/* What all of a log's phases show. */
struct signs {
	struct total stopped[SIGN_COUNT];
	struct total concurrent_off_cpu;
	struct total damage[DAMAGE_COUNT];
	struct total untimed_pauses; /* long ones with no CPU times */
	struct total stops, concurrent;
	struct cpu_times timed;		/* all pauses with CPU times */
	struct awaited longest_awaited; /* by the longest stall */
	struct packed_toll toll;
};

/* Where in the kernel a thread blocked for longest. */
struct kernel_stack {
	const char *frames;
	int64_t weight_ns;
};

struct compilation {
	int64_t time_ns;
	const char *method;
};

/* What only a trace shows. Faults, reclaim and stacking are those within phases. */
struct trace_evidence {
	unsigned measures; /* enum measure */
	int64_t start_ns;  /* from when the JVM was traced */
	struct memory_errors errors;
	bool has_phases; /* some source tells of them */
	struct limits limits;
	double quota_sharers_ns; /* CPU time of other processes under the quota that ran out */
	struct compilation *compilations;
	int32_t most_workers;
	const char *pinned_worker; /* one that may use fewer CPUs than its JVM, or NULL */
	uint32_t *pinned_cpus;
	int64_t *stacked_ns; /* by the CPU that was queued on */
	int64_t minor_faults, major_faults, reclaiming_ns;
	struct kernel_stack blocked[LOSSES_END];

	/* Of the application. In a feed these are of one report. */
	struct account denied;
	int64_t longest_freeze_ns;
	int64_t open_stop_ns; /* in a feed: the length so far of a stop that no phase shows yet */
	bool still_frozen;    /* for long, and to the end */
	int64_t saturated_ns; /* its threads queued behind the JVM's own, with no CPU idle */
	int64_t unseen_ns;    /* events were lost */
	int64_t app_blocked_ns[LOSSES_END]; /* of all its threads */
};
