/* What traced and log-only reports share: phases turned into the model, grouped and ranked. */
#pragma once

#include "gclog/gclog.h"
#include "model/report.h"

/* Copies what the log says, steps included. `start_ns` stays UNKNOWN and there is no account. */
void tally__convert(struct report_phase *phase, const struct gclog_phase *logged,
		    struct strings *strings);
/* The same without names and steps, so that it allocates nothing. */
void tally__convert_figures(struct report_phase *phase, const struct gclog_phase *logged);
/* A step whose threads were not measured. */
struct report_step tally__step(const char *name, int64_t wall_ns);

/* A sum that passes over what is unknown, and that no figure in a log can make overflow. */
static inline int64_t tally__sum(int64_t sum, int64_t more)
{
	if (sum == UNKNOWN || more == UNKNOWN)
		return MAX(sum, more);
	return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}

struct tally;

/* Counts into `jvm->groups`; tally__finish() fills in `jvm->pauses`. The JVM must not move. */
struct tally *tally__new(struct report_jvm *jvm);
/* Adds the phase, its steps and any account to its group, which is valid until the next call. */
struct report_group *tally__add(struct tally *tally, const struct report_phase *phase);
/* Sorts the groups, works out the percentiles, and frees the tally. */
void tally__finish(struct tally *tally);
