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
	struct phase_queue *queue;
	struct jvm_timeline *timeline; /* NULL once it is finished */
};

struct steps {
	struct facts *facts;
	struct join_context context;
	struct phase_names names;
	struct timeline *timeline;
	struct timeline_progress done;
	struct traced_jvm **jvms; /* as in the facts */
	bool facts_ended;
	int64_t queued;		 /* phases that wait for the events to reach them */
	int64_t handed_until_ns; /* the timeline has the phases that may start before this */
	int64_t forget_ns;
};

/* The facts must be linked. Lists go into the report's store. `steps` must not move afterwards. */
void steps__start(struct steps *steps, struct facts *facts, struct report *report,
		  const struct report_options *options);
/* Every JVM must be finished, and its report released or moved away. */
void steps__release(struct steps *steps);

/* Takes the details of a chunk whose identities the facts have. NULL says that none will follow. */
void steps__add_details(struct steps *steps, const Rec__Facts *chunk);
/* Must follow any other change of the facts. */
void steps__take_facts(struct steps *steps);

void steps__add_events(struct steps *steps, const struct event *events, size_t count);
/* Says that no event comes before that time. */
void steps__advance(struct steps *steps, int64_t time_ns);
/* No event will follow. What comes after that time is unknown, whatever later facts say. */
void steps__end_events(struct steps *steps, int64_t whole_until_ns);
/* Completes the report of a JVM whose end the events have passed. It must then leave `jvms`. */
void steps__finish_jvm(struct steps *steps, struct traced_jvm *jvm);
