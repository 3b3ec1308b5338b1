/*
 * The signs that a GC log can show, and what they add up to.
 *
 * `user` and `sys` cover the whole process, so they bound the collector's CPU time from above and
 * never from below. A log can thus prove that the collector waited, but seldom for what.
 */
#pragma once

#include "analysis/harm.h"
#include "gclog/gclog.h"
#include "model/report.h"

#define TICK_NS (10 * MSEC)
/* Below this the ticks drown any ratio of one phase's times. */
#define JUDGED_NS (100 * MSEC)

enum sign {
	SIGN_NONE,
	SIGN_OFF_CPU,	   /* the whole process used less than one CPU */
	SIGN_UNTIMED,	   /* `real` is far longer than the pause */
	SIGN_REGROWTH,	   /* high `sys` in a heap that shrank and grew again */
	SIGN_HIGH_SYS,	   /* high `sys` without that */
	SIGN_IDLE_WORKERS, /* a parallel pause kept few of its workers busy */
	SIGN_SLOW_SAFEPOINT,
	SIGN_OTHER_STOP, /* long at a safepoint, outside any pause */
	SIGN_COUNT,
};

/* What one phase shows. */
struct clue {
	enum sign sign;
	enum harm harm;
	int64_t lost_ns;   /* the time that the sign puts in question */
	int64_t active_ns; /* as in struct gclog_phase */
	float usual_cpus;  /* how many CPUs its workers should have kept busy */
};

struct toll {
	int64_t count, ns, worst_ns;
};

struct cpu_sum {
	int64_t count, wall_ns, user_ns, sys_ns;
};

/* What all the phases so far show. Starts zeroed. */
struct signs {
	struct toll stopped[SIGN_COUNT];
	struct toll concurrent; /* those that were off the CPU */
	struct toll harms[HARM_COUNT];
	struct toll blind; /* long pauses with no CPU times */
	int64_t stopped_ns, longest_stop_ns, concurrent_ns, longest_concurrent_ns;
	struct cpu_sum timed; /* all pauses with CPU times */
	struct cpu_sum brief; /* those too short to judge one by one, whose ticks average out */
	struct cpu_sum young; /* young and mixed pauses, which set what is usual */
	int64_t workers;      /* from a thread dump or the latest pause; 0 if unknown */
	int64_t capacity, lowest_capacity, highest_capacity;
	int64_t shrinks, regrowths;
	int since_regrowth; /* pauses */
	bool shrunk;
	int64_t full_heaps; /* full collections that left the heap nearly full */
};

/* Judges a phase and counts it. */
struct clue signs__add(struct signs *signs, const struct report_phase *phase,
		       const struct gclog_phase *logged);
/* Only learns from a phase what is usual, and how the heap changes. */
void signs__observe(struct signs *signs, const struct report_phase *phase,
		    const struct gclog_phase *logged);
/* Turns the sums over short pauses into signs. */
void signs__finish(struct signs *signs);

/* What a sign suggests in this JVM; CAUSE_UNKNOWN where it suggests nothing in particular. */
enum cause signs__cause(const struct signs *signs, enum sign sign, const struct report_jvm *jvm);
/* Whether the sign cost enough to be a finding. */
bool signs__matter(const struct signs *signs, enum sign sign);

/* Gives a phase its cause and, where its times need explaining, its reading. */
void triage__read_phase(struct report_phase *phase, const struct clue *clue,
			const struct signs *signs, const struct report_jvm *jvm,
			struct strings *strings);
void triage__judge(struct report_jvm *jvm, const struct signs *signs, struct strings *strings);

static inline bool has_cpu_times(const struct report_phase *phase)
{
	return phase->user_ns >= 0 && phase->sys_ns >= 0 && phase->real_ns >= 0;
}
