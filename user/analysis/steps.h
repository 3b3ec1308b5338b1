/*
 * The steps from a recording's chunks to accounts, which a file and a running capture both use:
 *
 *   load     facts, to who the tasks and JVMs are
 *   phases   logs, probes and activity, to each JVM's phases on the kernel's clock
 *   account  events, to spans of what each thread did; and those, to where each phase's time went
 *
 * The facts must stay ahead of the events. Each event is read once.
 */
#pragma once

#include "analysis/account/timeline.h"

struct traced_jvm {
	const struct jvm_facts *facts;
	struct report_jvm report;
	/* Both are NULL once it is finished. */
	struct phase_queue *queue;
	struct jvm_timeline *timeline;
};

struct steps {
	struct facts *facts;
	struct report *report; /* its strings and its store are used */
	struct join_context context;
	struct phase_names names;
	struct timeline *timeline;
	struct traced_jvm **jvms; /* as in the facts */
	bool facts_ended, has_new_facts;
	int64_t handed_until_ns; /* the timeline has the phases that may start before this */
	int64_t forget_ns;
};

/* The facts must be linked. `steps` must not move afterwards. */
void steps__start(struct steps *steps, struct facts *facts, struct report *report,
		  struct join_context context);
/* Every JVM must be finished, and its report released or moved away. */
void steps__release(struct steps *steps);

/* Takes the details of a chunk, whose identities the facts have. */
void steps__add_details(struct steps *steps, const Rec__Facts *chunk);
void steps__end_facts(struct steps *steps);
/* Brings the timeline up to date with the facts, if they are new. Events do that themselves. */
void steps__take_facts(struct steps *steps);
/* The phases that wait for the events to reach them. */
int64_t steps__queued(const struct steps *steps);

void steps__add_events(struct steps *steps, const struct event *events, size_t count);
/* Says that no event comes before that time. */
void steps__advance(struct steps *steps, int64_t time_ns);
/* Says that the events from the last one up to that time are missing. */
void steps__lose_events(struct steps *steps, int64_t until_ns);
/* No event will follow. What comes after that time is unknown, whatever later facts say. */
void steps__end_events(struct steps *steps, int64_t whole_until_ns);

/* Completes the JVM's report. Its end must be known, and the events must have passed it. */
void steps__finish_jvm(struct steps *steps, struct traced_jvm *jvm);
/* Drops a JVM that is finished, with its report and its facts. */
void steps__forget_jvm(struct steps *steps, struct traced_jvm *jvm);
