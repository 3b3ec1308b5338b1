/* What the steps of the diagnosis share. diagnose.c runs them in order. */
#pragma once

#include "model/report.h"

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
/* Whether it asked for most cycles or full collections, and so is named whatever it cost. */
bool own_cause__is_notable(const struct report_jvm *jvm, enum cause cause);

/* Adds a finding, which becomes the one that `why` writes to. */
void add_finding(struct report_jvm *jvm, struct explanation *why, struct finding finding);
void explain(const struct report_jvm *jvm, struct explanation *why, enum cause cause);

/* Each gives the JVM its verdict: the first from a trace, the second from a log alone. */
void find_from_costs(struct report_jvm *jvm, struct explanation *why);
void find_from_signs(struct report_jvm *jvm, struct explanation *why);

/* These need the findings. They fill in `jvm->verdict.damage` and `jvm->worst`. */
void find_traced_damage(struct report_jvm *jvm, struct strings *strings);
void find_logged_damage(struct report_jvm *jvm, struct strings *strings);
void find_worst(struct report_jvm *jvm);
