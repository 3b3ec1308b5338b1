/* How much of its wall time an application wanted CPUs and did not get them. denial.c has the rule.
 */
#pragma once

#include "base/intervals.h"
#include "model/account.h"

/* Who has a CPU, as one JVM sees it. */
enum holding {
	HELD_BY_NOBODY, /* it idles, or nothing is known */
	HELD_BY_JVM,
	HELD_BY_OTHER,
	HOLDING_COUNT,
};

enum demand {
	DEMAND_NONE,
	DEMAND_SERVING, /* it runs, and is not the application's */
	DEMAND_RUNNING,
	DEMAND_WAITING,
	DEMAND_FROZEN,
	DEMAND_COUNT,
};

/* Integrals over time, whose growth during a wait is that wait's part of the harm. */
struct denial_integrals {
	double free_ns;	     /* in which the JVM left some CPU to others, or idle */
	double unused_ns;    /* what each waiter lacked, whoever had those CPUs */
	double to_others_ns; /* of that, what other processes had */
};

struct thread_demand {
	uint8_t demand; /* enum demand */
	bool began_throttled, by_freezer;
	uint16_t cpu;
	int64_t since_ns, throttled_ns;
	struct denial_integrals then;
	double denied_ns; /* since the last report */
};

/* One JVM's. Starts zeroed. */
struct denial {
	int threads[DEMAND_COUNT];
	int behind[HOLDING_COUNT]; /* the waiters, by who has their CPU */
	int *queued;		   /* and by that CPU */
	bool is_listed;		   /* in the host's `wanting` */
	int64_t now_ns;
	struct denial_integrals integrals;
	struct intervals held; /* stops, stalls and past freezes, which must not count again */
	int64_t next_held_ns;

	/* Since the last report. */
	double ns[LOSSES_END], saturated_ns, frozen_ns;
	double *culprit_ns, unsampled_ns; /* by culprit */
	int64_t longest_freeze_ns;

	double freeze_ns; /* of the latest freeze */
	int64_t frozen_until_ns;
	int64_t polled_ns; /* the freezes that polling saw are counted up to here */
	int32_t freezer;   /* a culprit */
};
