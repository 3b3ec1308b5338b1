/* Reads a JVM's health from its log alone. Every cause it names is an inference. */
#pragma once

#include "gclog/gclog.h"
#include "report/report.h"

struct triage;

struct triage *triage__new(struct strings *strings, const struct report_options *options);
void triage__add(struct triage *triage, const struct gclog_phase *phase);
/* Fills in `jvm`, verdict included, and frees the triage. */
void triage__finish(struct triage *triage, const struct gclog_run *run, struct report_jvm *jvm);

/* Appends to `*notes` a sentence for each kind of line that the run's reader had to skip. */
void triage__note_skipped(const struct gclog_run *run, struct strings *strings,
			  const char ***notes);
