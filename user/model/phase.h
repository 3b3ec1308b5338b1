/* A phase of the report, and the list that holds any number of them. */
#pragma once

#include "base/spool.h"
#include "model/account.h"
#include "model/evidence.h"

/* A stretch of one thread in one state. Between spans a thread sleeps. */
struct report_span {
	int64_t start_ns, end_ns;
	int32_t thread;
	int32_t culprit; /* whom it waited behind, or NOBODY */
	int16_t cpu;	 /* or -1 */
	uint8_t state;	 /* enum state */
	uint8_t cause;	 /* enum cause */
	bool ends_in_sleep;
	bool in_brief_run; /* shorter than a time slice */
};

struct report_step {
	const char *name;
	int64_t wall_ns;
	int64_t crew_ns[STATE_COUNT]; /* UNKNOWN where the step could not be placed */
};

struct report_phase {
	enum phase_kind kind;
	unsigned traits; /* enum phase_trait */
	const char *name, *trigger;
	int64_t position; /* in its JVM's list, once it is read from there */
	int64_t gc_id;
	int64_t start_ns;	     /* the host's CLOCK_MONOTONIC; traces only */
	int64_t uptime_ns, epoch_ns; /* of its start */
	int64_t wall_ns;
	int64_t active_ns;		  /* as CMS logs it: wall time less yielding */
	int64_t user_ns, sys_ns, real_ns; /* as logged */
	int64_t workers;
	int64_t heap_before, heap_after, heap_capacity;
	struct report_step *steps;

	/* Why the JVM did this work: one of its own causes. Reference processing has its own. */
	enum cause reason;
	int64_t reference_ns; /* the part of its work that goes to that cause, or 0 */
	/* On the last phase of a cycle: how much longer that could have taken. Else UNKNOWN. */
	int64_t margin_ns;
	struct awaited awaited; /* by a stall */

	/* From a log alone. */
	enum sign sign;
	float usual_cpus;   /* how many its workers should have kept busy */
	int64_t suspect_ns; /* the time that the sign puts in question */

	/* From a trace. */
	struct account *account;
	struct report_span *lanes; /* as options.lanes asks; its JVM owns them */
	int32_t workers_seen;
	int32_t late_thread; /* the last to reach the safepoint, or NOBODY */
	bool late_for_most;  /* the wait for it was most of the time to safepoint */
	bool detailed;	     /* it is among the longest, and lists all its threads */
};

struct report_phase report_phase__copy(const struct report_phase *phase);
void report_phase__release(struct report_phase *phase);
void report_phases__free(struct report_phase *phases);

static inline bool has_cpu_times(const struct report_phase *phase)
{
	return phase->user_ns >= 0 && phase->sys_ns >= 0 && phase->real_ns >= 0;
}

/* Whether the application waited for it. Pacing is a sum of small delays, and no one wait. */
static inline bool report_phase__holds_application(const struct report_phase *phase)
{
	return phase->kind != PHASE_CONCURRENT && !(phase->traits & TRAIT_PACING);
}

/* Whether a concurrent collector would have given up on its cycle to do this. */
static inline bool report_phase__is_fallback(const struct report_phase *phase)
{
	return phase->kind == PHASE_PAUSE && !(phase->traits & TRAIT_EXPLICIT) &&
	       phase->traits & (TRAIT_FULL | TRAIT_DEGENERATED | TRAIT_CONCURRENT_MODE_FAILURE);
}

/* A concurrent phase that a stall may have waited for. A list is in order of start. */
struct timed_phase {
	struct interval time;
	struct awaited phase;
};

void timed_phases__add(struct timed_phase **list, const struct report_phase *phase,
		       int64_t start_ns);
void timed_phases__forget(struct timed_phase **list, int64_t before_ns);
struct awaited timed_phases__awaited(const struct timed_phase *list,
				     const struct report_phase *stall, int64_t start_ns);

/* Every "worst phase" is the one with the most of this. */
struct badness {
	bool holds_application; /* which outranks any length of time */
	int64_t ns;
};

/* It is the length or, for a cause that takes time from phases, the loss. That cause's counts
 * twice. */
struct badness report_phase__badness(const struct report_phase *phase, enum cause cause);
bool badness__exceeds(struct badness badness, struct badness other);

/* Copies the phase into a list, which is in order of `time_ns`. */
void phase_list__add(struct spool *list, int64_t time_ns, const struct report_phase *phase);
/* The next phase, valid until the next call; or NULL. */
const struct report_phase *phase_list__next(struct spool_reader *reader);

/* Visits a JVM's phases in order of time. The body may break, but must not return. */
#define phases_each(phase, jvm)                                                                    \
	for (struct spool_reader reader_ = { (jvm)->phases }; reader_.spool;                       \
	     spool_reader__close(&reader_))                                                        \
		for (const struct report_phase *(phase); ((phase) = phase_list__next(&reader_));)
