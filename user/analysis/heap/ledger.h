/*
 * Follows one JVM's heap through its collections, and gives each phase its reason. A log, a trace
 * and the JVM's counters all come through here, and any figure of theirs may be missing.
 */
#pragma once

#include "analysis/phases/convert.h"

/* With `fading`, for a capture that goes on, the report is of the last minute or so. */
struct heap_ledger *heap_ledger__new(struct phase_names *names, bool fading);
void heap_ledger__free(struct heap_ledger *ledger);

/* What is known of the JVM beside its phases. */
void heap_ledger__know(struct heap_ledger *ledger, enum collector collector,
		       const struct flag *flags);
/*
 * Sets the phase's reason, reference time and margin. `phase` is NULL for one from before a trace:
 * the ledger learns from it, and does not count it.
 */
void heap_ledger__add(struct heap_ledger *ledger, const struct gclog_phase *logged,
		      struct report_phase *phase);
void heap_ledger__warn(struct heap_ledger *ledger, const struct gclog_warning *warning,
		       bool counted);
/* The phases so far were of an earlier JVM. */
void heap_ledger__forget_heap(struct heap_ledger *ledger);

/* Overwrites the JVM's heap figures, `own` and `out_of_memory`. It last collected `idle_ns` ago. */
void heap_ledger__report(const struct heap_ledger *ledger, int64_t idle_ns, struct report_jvm *jvm);
