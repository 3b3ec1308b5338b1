/* What the steps of the diagnosis share. diagnose.c runs them in order. */
#pragma once

#include "diagnose/ranking.h"

/* The finding that is being put into words. */
struct explanation {
	const struct report *report;
	struct strings *strings;
	struct finding *finding;
	struct culprit_group culprits; /* its largest group, or zeroed */
	/* The summary's first half. It starts as the cause's row has it, and the cost follows. */
	const char *headline;
};

/* These write to the finding of the caller's `why`. */
#define SUMMARISE(...) (why->finding->summary = strings__format(why->strings, __VA_ARGS__))
#define HEADLINE(...) (why->headline = strings__format(why->strings, __VA_ARGS__))
#define EVIDENCE(...) SAY(why->strings, why->finding->evidence, __VA_ARGS__)
#define ADVISE(...) SAY(why->strings, why->finding->advice, __VA_ARGS__)

/*
 * One for each cause, in its family's file. Advice uses this host's numbers and this JDK's flags,
 * and leaves out what is already set. `jvm->trace` is NULL only if signs.c suggests the cause.
 */
#define CAUSE(constant, name, ...)                                                                 \
	void explain_##name(const struct report_jvm *jvm, struct explanation *why);
#include "model/cause_table.h"
#include "model/own_cause_table.h"
#undef CAUSE

/* What a phase's reason comes to, now that all the JVM's collections are known. */
enum cause own_cause(const struct report_jvm *jvm, enum cause reason);
/* Whether it drives most collections, or its space is full: it is then named whatever it cost. */
bool own_cause__is_notable(const struct report_jvm *jvm, enum cause cause);

void explain(const struct report_jvm *jvm, struct explanation *why, enum cause cause);

/* findings.c */
/* Gives each reason's cost to its cause, and adds the failed allocations past the `known`. */
void settle_own_causes(const struct report *report, const struct report_jvm *jvm, struct toll *toll,
		       int64_t known);
/* A finding of that harm. What the JVM's own harm leaves unknown is unknown in it too. */
struct finding finding_of(const struct report_jvm *jvm, enum cause cause, const struct harm *harm);
/* Adds a finding, which becomes the one that `why` writes to. */
void add_finding(struct report_jvm *jvm, struct explanation *why, struct finding finding);
bool is_found(const struct report_jvm *jvm, enum cause cause);
void find_own_cause(struct report_jvm *jvm, struct explanation *why, const struct toll *toll,
		    const struct ranked *ranked);
void find_healthy(struct report_jvm *jvm, struct explanation *why);
/* Follows the ranked findings with the causes that drive the collections at little cost. */
void find_notable(struct report_jvm *jvm, struct explanation *why, const struct toll *toll);

/* pools.c. These return stb_ds arrays. The second has that share of each pool's denied time. */
struct pool *pools_of(const struct report_jvm *jvm, struct strings *strings);
struct pool *pools_denied(const struct report_jvm *jvm, struct strings *strings, double share);

/* Each gives the JVM its harm and verdict: the first from a trace, the second from a log alone. */
void find_from_trace(struct report_jvm *jvm, struct explanation *why);
void find_from_signs(struct report_jvm *jvm, struct explanation *why);

/* These need the findings. They fill in `jvm->verdict.damage` and `jvm->worst`. */
void find_traced_damage(struct report_jvm *jvm, struct strings *strings);
void find_logged_damage(struct report_jvm *jvm, struct strings *strings);
void find_worst(struct report_jvm *jvm);
