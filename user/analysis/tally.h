/* What traced and log-only reports share: phases turned into the model, grouped and ranked. */
#pragma once

#include "gclog/gclog.h"
#include "report/report.h"

/* Copies what the log says, steps included. `start_ns` stays UNKNOWN and there is no account. */
void tally__convert(struct report_phase *phase, const struct gclog_phase *logged,
		    struct strings *strings);

struct tally;

/* Counts into `jvm->groups` and `jvm->pauses`. The JVM must not move until tally__finish(). */
struct tally *tally__new(struct report_jvm *jvm);
/* Adds the phase, its steps and any account to its group, which is valid until the next call. */
struct report_group *tally__add(struct tally *tally, const struct report_phase *phase);
/* Sorts the groups, works out the percentiles, and frees the tally. */
void tally__finish(struct tally *tally);
