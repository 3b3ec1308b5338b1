/* The timeline's own state of a JVM and its threads, shared by the files that make it up. */
#pragma once

#include "analysis/account/denial.h"
#include "analysis/account/history.h"
#include "analysis/account/timeline.h"

/* A thread that is at work on a phase sleeps no longer than this. */
#define LONG_SLEEP_NS (200 * MSEC)

enum activity {
	ACTIVITY_UNDETERMINED, /* at the start and after a loss, until the next event tells */
	ACTIVITY_RUNNING,
	ACTIVITY_WAITING,
	ACTIVITY_BLOCKED,
};

struct thread {
	struct jvm_timeline *jvm;
	int64_t since_ns;
	int64_t born_ns, died_ns; /* as far as it is followed */
	int64_t throttled_ns;	  /* in the current wait */
	uint8_t activity;	  /* enum activity */
	uint8_t how;		  /* it last left a CPU: enum leave */
	uint16_t cpu;
	bool has_counters, has_run;
	bool always_wanted; /* its spans are kept whether or not a phase is known to want them */
	bool holds_stop;
	bool shows_phases;	 /* unlogged.c follows its activity */
	int32_t index;		 /* in its JVM's facts and report */
	int64_t ns[STATE_COUNT]; /* all but blocked time, which is what remains of its life */
	int64_t asleep_ns;	 /* in the current sleep, as far as it has been accounted for */
	int64_t busy_since_ns;	 /* its last long sleep ended then */
	struct thread_demand demand;

	const struct thread_facts *facts;
	uint32_t task;
	enum track awake_on;		    /* the track that counts it as awake, or NO_TRACK */
	int64_t run[EVENT_MAX_VALUES];	    /* what the run now ending added to each counter */
	int64_t counters[EVENT_MAX_VALUES]; /* as last read */
	int64_t system_credit_ns;	    /* ticks of system time that no run has used yet */
	int64_t reported_ns[STATE_COUNT];
};

struct cpu {
	uint32_t holder; /* a task */
	int64_t since_ns;
	struct history holders;
};

/* What all JVMs share. */
struct machine {
	const struct timeline_progress *done;
	struct cpu *cpus;	       /* up to the highest seen */
	struct jvm_timeline **wanting; /* those that may be denied a CPU now */
	int64_t used_steal_ns;	       /* of the host's, to explain slow wakeups */
};

/* Whether any of the CPUs that a JVM may use is idle. JVMs with the same CPUs share one. */
struct idle_watch {
	uint32_t *cpus;
	bool allowed[CPU_LIMIT];
	int idle_cpus, users;
	struct history history;
};

/* Signs of phases that are not known yet. */
struct unlogged {
	struct outlook outlook;
	struct {
		int awake; /* threads */
		int64_t busy_since_ns, slept_ns;
	} tracks[TRACK_COUNT];
	/* Throughout a stop the VM thread or a pause worker is awake. */
	struct {
		int awake;
		int64_t since_ns;
		bool has_workers;
	} stop;
	struct interval *writes; /* in which the VM thread blocked; the last may end NEVER */
	int64_t horizon_ns;
	int64_t phase_from_ns; /* such a phase may have begun by then; or NEVER */
	struct interval hold;  /* the spans in this stretch are wanted */
};

struct jvm_timeline {
	struct reach reach;
	struct unlogged unlogged;
	struct join *join;
	struct blamer *blamer;
	struct idle_watch *idle;
	const struct facts *host;
	const struct jvm_facts *facts;
	struct report_jvm *report;
	struct machine *machine;
	struct denial denial;
	struct thread *threads;
	int64_t reported_oldest_ns, loss_counted_ns;
};

/* spans.c. The first four take the time from the thread's `since_ns` to `end_ns`. */
void spans__of_run(struct thread *thread, int64_t end_ns, bool ends_in_sleep);
void spans__of_wait(struct thread *thread, int64_t end_ns, const struct history *holders);
void spans__of_block(struct thread *thread, int64_t end_ns);
void spans__of_unknown(struct thread *thread, int64_t end_ns);
/* Adds an application thread's block to the evidence, whether or not a phase wants it. */
void spans__count_block(struct thread *thread, int64_t end_ns);
/* Takes in the counters that come before the end of a long run. */
void spans__read_counters(struct thread *thread, const struct event *event);

/* threads.c. A new thread is followed from `now_ns` at the earliest. */
void threads__take_facts(struct jvm_timeline *jvm, int64_t now_ns);
void threads__report(struct jvm_timeline *jvm, int64_t now_ns);

/* denial.c */
static inline bool denial__is_wanting(const struct denial *denial)
{
	return denial->threads[DEMAND_WAITING] || denial->threads[DEMAND_FROZEN];
}

/* Must follow each change of a thread's activity or CPU. */
void denial__note(struct thread *thread, int64_t now_ns);
/* Must come before each change of a CPU's holder. */
void denial__hand_over(struct machine *machine, uint16_t cpu, uint32_t holder, int64_t now_ns);
/* Must follow any change of the facts, which may say that a holder is the JVM's own. */
void denial__take_facts(struct jvm_timeline *jvm);
void denial__add_steal(struct thread *thread, int64_t steal_ns);
/* All stops and freezes from before that time are known. */
void denial__settle(struct jvm_timeline *jvm, int64_t horizon_ns);
/* Takes a stop or a stall out of the time that can be denied. */
void denial__exclude(struct jvm_timeline *jvm, struct interval held);
/* Gives the JVM's evidence what was denied since the last call. */
void denial__report(struct jvm_timeline *jvm, int64_t now_ns);
void denial__release(struct jvm_timeline *jvm);

/* unlogged.c */
bool unlogged__follows(const struct thread *thread);
/* Must follow each change of such a thread's activity. */
void unlogged__note(struct thread *thread, int64_t time_ns);
/* Adds the phases that are certain by `horizon_ns`, before the join closes those it knows. */
void unlogged__settle(struct jvm_timeline *jvm, int64_t now_ns, int64_t horizon_ns);
void unlogged__expect(struct jvm_timeline *jvm, const struct outlook *outlook);
/* The length so far of a long stop that no phase shows yet, or 0. */
int64_t unlogged__open_stop_ns(const struct jvm_timeline *jvm, int64_t now_ns);
/* Once the JVM's time is all accounted for: adds the phases that it ended in. */
void unlogged__finish(struct jvm_timeline *jvm);

/* sampled.c, for a recording without events. */
void sampled__add_spans(struct jvm_timeline *jvm, const struct placed_phase *placed);
void sampled__count(struct thread *thread);
