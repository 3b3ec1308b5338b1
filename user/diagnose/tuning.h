/* What the explanations of the JVM's own causes share: sizes and flags that suit this JVM. */
#pragma once

#include "diagnose/diagnosis.h"

#define MEGABYTE (1LL << 20)
#define DEFAULT_PAUSE_GOAL_MS 200

static inline double share_of(int64_t part, int64_t all)
{
	return (double)part / (double)MAX(all, 1);
}

/* False too where the flag is not known. */
static inline bool is_on(const struct report_jvm *jvm, const char *flag)
{
	return flags__value(jvm->flags, flag) > 0;
}

/* OpenJ9 shares -Xmx and -Xmn with HotSpot, and few other flags. */
static inline bool is_hotspot(const struct report_jvm *jvm)
{
	return jvm->collector != COLLECTOR_OPENJ9;
}

/* Whether the JDK may lie in that range, as a log need not name it. A `last` of 0 is no bound. */
bool jdk_may_be(const struct report_jvm *jvm, int first, int last);
/* The one of two logging flags that this JDK takes, or both. */
const char *logging_flag(const struct report_jvm *jvm, struct explanation *why, const char *unified,
			 const char *legacy);
/* The flags that log each safepoint with its operation. */
const char *safepoint_flags(const struct report_jvm *jvm, struct explanation *why);
/* "jcmd 4711 COMMAND" */
const char *jcmd(const struct report_jvm *jvm, struct explanation *why, const char *command);
/* "once", "3 times" */
struct figure how_often(int64_t count);
/* "3 of 40 full collections", "all 3 full collections" or "the only full collection" */
const char *some_of(struct explanation *why, int64_t part, int64_t all, const char *noun);
/* "40 minutes", "3 days"; under two minutes, as duration() has it. */
struct figure long_time(int64_t ns);
/* "512m" or "4g", rounded up to a figure that a person would choose. */
struct figure flag_size(double bytes);

/* "It asked for 30 of 38 concurrent cycles and 2 of 2 full collections." */
void tell_collections_asked(const struct report_jvm *jvm, struct explanation *why, enum cause cause,
			    const char *who);
/* Every cause advises the same size, so that two findings never disagree. */
void advise_larger_heap(const struct report_jvm *jvm, struct explanation *why, const char *so_that);

/* The CPUs that the JVM may keep busy, within its quota; or UNKNOWN. */
int64_t usable_cpus(const struct report_jvm *jvm);
/* Whether the GC lacked CPUs, so that more workers would not help. */
bool has_starved_finding(const struct report_jvm *jvm);
/* Whether a flag holds the young generation's size. By default G1 may give it 60% of the heap. */
bool has_fixed_young(const struct report_jvm *jvm);
/* The VM operation that a group of safepoints is named for, or NULL. */
const char *group__operation(const struct report_group *group);
