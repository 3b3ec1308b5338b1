/* Measures what one run of a JVM shows in its log alone. */
#pragma once

#include "analysis/phases/convert.h"

/* `workers` is the number of pause workers, for a log that does not give it; or 0. */
struct triage *triage__new(struct phase_names *names, struct spool_store *store,
			   const struct report_options *options, int64_t workers);
void triage__add(struct triage *triage, const struct gclog_phase *phase);
void triage__warn(struct triage *triage, const struct gclog_warning *warning);
/* Overwrites `jvm`, and frees the triage. */
void triage__finish(struct triage *triage, const struct gclog_run *run, struct report_jvm *jvm);

/* Appends to `*notes` a sentence for each kind of line that the run's reader had to skip. */
void triage__note_skipped(const struct gclog_run *run, struct strings *strings,
			  const char ***notes);
