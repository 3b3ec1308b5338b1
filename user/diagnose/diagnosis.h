/* What the steps of the diagnosis share. diagnose.c runs them in order. */
#pragma once

#include <inttypes.h>

#include "model/report.h"

/* The finding that is being put into words. */
struct explanation {
	const struct report *report;
	struct strings *strings;
	struct finding *finding;
	struct culprit_group culprits; /* its largest group, or zeroed */
};

/* These write to the finding of the caller's `why`. */
#define SUMMARISE(...) (why->finding->summary = strings__format(why->strings, __VA_ARGS__))
#define EVIDENCE(...) SAY(why->strings, why->finding->evidence, __VA_ARGS__)
#define ADVISE(...) SAY(why->strings, why->finding->advice, __VA_ARGS__)

/*
 * One for each cause, in its family's file. Advice uses this host's numbers and this JDK's flags,
 * and leaves out what is already set. `jvm->trace` is NULL only if signs.c suggests the cause.
 */
#define CAUSE(constant, name, ...)                                                                 \
	void explain_##name(const struct report_jvm *jvm, struct explanation *why);
#include "model/cause_table.h"
#undef CAUSE

/* Adds a finding, which becomes the one that `why` writes to. */
void add_finding(struct report_jvm *jvm, struct explanation *why, struct finding finding);
void explain(const struct report_jvm *jvm, struct explanation *why, enum cause cause);

/* Each gives the JVM its findings: the first from a trace, the second from a log alone. */
void find_from_costs(struct report_jvm *jvm, struct explanation *why);
void find_from_signs(struct report_jvm *jvm, struct explanation *why);

/* A concurrent phase that lost much to the cause of a finding. */
struct starved_phase {
	const char *name; /* NULL for none */
	int64_t gc_id, end_ns, wall_ns, lost_ns;
};

/* Starts zeroed. */
struct damage_search {
	struct starved_phase latest, before_longest[DAMAGE_COUNT];
	struct total totals[DAMAGE_COUNT];
};

void damage__add(struct damage_search *search, const struct report_jvm *jvm,
		 const struct report_phase *phase);
void damage__describe(const struct damage_search *search, struct report_jvm *jvm,
		      struct strings *strings);
/* The time that a log's collector lost by falling behind. */
int64_t damage__logged_ns(const struct report_jvm *jvm);

/* Starts zeroed. */
struct worst_search {
	struct report_phase *stop; /* the pieces so far of the latest one */
	bool stop_is_worst;
	struct report_phase *puzzling; /* the longest such concurrent phases of a log */
};

/* These fill in `jvm->worst`, once the JVM has its verdict. Phases come in order of time. */
void worst__add(struct worst_search *search, struct report_jvm *jvm,
		const struct report_phase *phase);
void worst__finish(struct worst_search *search, struct report_jvm *jvm);
