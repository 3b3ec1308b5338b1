/* A phase while its time is divided, and the steps that do it. */
#pragma once

#include "analysis/account/blame.h"
#include "analysis/phases/queue.h"

struct window {
	const struct jvm_facts *jvm;
	struct placed_phase placed;
	struct interval covers;		 /* every place where it may lie */
	const struct report_span *spans; /* those that overlap what is left of it */
	int64_t split_until_ns;		 /* UNKNOWN until its start is fixed */
	bool ended_early;		 /* the application ran again before the stamp of its end */
	int32_t *workers;		 /* the threads that worked in it, ascending */
	/* Spans from before these had been dropped by the time that the phase became known. */
	int64_t gc_spans_from_ns, other_spans_from_ns;
};

static inline const struct thread_facts *window__thread(const struct window *window,
							const struct report_span *span)
{
	return &window->jvm->threads[span->thread];
}

/* crew.c: the threads that a phase depends on. */
bool crew__has(const struct jvm_facts *jvm, const struct placed_phase *placed,
	       const struct thread_facts *thread);
/* Whether the thread starts the phase, ends it, and writes its lines to the log. */
bool crew__coordinates(const struct report_phase *phase, const struct thread_facts *thread);
/* The last thread to reach the safepoint, and when it did. */
int32_t crew__late_thread(const struct window *window, int64_t *arrival_ns);
/* Whether waiting behind each other is the workers' own fault, and not just how a GC runs. */
bool crew__is_too_large(const struct window *window);

/* placing.c: the likeliest start. `ends` has where each GC's last phase ended, and is updated. */
int64_t placing__start(const struct window *window, struct gc_edges *ends);

/* release.c: when the application ran again after a stop whose start is fixed. */
int64_t release__time(const struct window *window);

/* What a window's time depends on, beside its spans. */
struct surroundings {
	const struct interval *stops; /* in order of time; concurrent phases yield to them */
	struct interval known;	      /* outside it, nothing is known of the crew */
	struct blamer *blamer;
	struct trace_evidence *evidence;
};

/* split.c: adds the time from `split_until_ns` to `until_ns` to the phase's account. */
void split__window(struct window *window, int64_t until_ns, const struct surroundings *around);
