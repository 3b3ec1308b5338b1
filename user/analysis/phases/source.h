/* Where phases come from. A source is a file that defines one of these, and a row in queue.c. */
#pragma once

#include "analysis/phases/queue.h"

#define LONGEST_PHASE_NS (30LL * 24 * 3600 * SECOND)

/* What a source may use. It outlives the source. */
struct source_context {
	const struct facts *facts;
	const struct jvm_facts *jvm;
	struct report_jvm *report;
	struct phase_queue *queue;
	struct gclog_sink exact; /* takes phases whose stamps are on the host's clock */
};

/* `add_facts`, `add_event` and `settle` may be NULL. */
struct phase_source {
	void *(*open)(const struct source_context *context);
	/* The chunk has the facts of every JVM. */
	void (*add_facts)(void *source, const Rec__Facts *chunk);
	void (*add_event)(void *source, const struct event *event, const struct thread_facts *in,
			  const struct thread_facts *out);
	/* Delivers what it holds back from before that time. NEVER says that no fact will follow.
	 */
	void (*settle)(void *source, int64_t until_ns);
	/* Adds its notes to the report, and frees. */
	void (*close)(void *source);
};

extern const struct phase_source log_source, marks_source, activity_source;

static inline bool source_context__owns(const struct source_context *context, uint32_t pid,
					int64_t time_ns)
{
	return pid == context->jvm->pid &&
	       facts__find_jvm(context->facts, pid, time_ns) == context->jvm;
}

/* A phase of known edges, for `exact`. */
struct gclog_phase phase_between(enum phase_kind kind, const char *name, int64_t start_ns,
				 int64_t end_ns);

/* `start` has the bounds of its start on the host's clock. */
void phase_queue__add(struct phase_queue *queue, const struct gclog_phase *logged,
		      struct interval start);
/* A phase from before the trace. These make a report of their own, as a log alone would. */
void phase_queue__add_past(struct phase_queue *queue, const struct gclog_phase *logged);
/*
 * A cycle of unknown length, and a warning: only the ledger takes these. `time_ns` is on the host's
 * clock, and may be before the trace.
 */
void phase_queue__add_untimed(struct phase_queue *queue, const struct gclog_phase *logged,
			      int64_t time_ns);
void phase_queue__warn(struct phase_queue *queue, const struct gclog_warning *warning,
		       int64_t time_ns);
/* Ends that report, and keeps it if `run` is the traced JVM's and not an earlier one's. */
void phase_queue__end_past(struct phase_queue *queue, const struct gclog_run *run, bool keep);
