/* Reads a JVM's health from its log alone. Every cause it names is an inference. */
#pragma once

#include "gclog/gclog.h"
#include "model/report.h"

struct triage;

struct triage *triage__new(struct strings *strings, const struct report_options *options);
/* The number of pause workers, for a log that does not give it. */
void triage__know_workers(struct triage *triage, int64_t workers);
void triage__add(struct triage *triage, const struct gclog_phase *phase);
/* Overwrites `jvm`, with verdict and notes on skipped lines, and frees the triage. */
void triage__finish(struct triage *triage, const struct gclog_run *run, struct report_jvm *jvm);

/* Appends to `*notes` a sentence for each kind of line that the run's reader had to skip. */
void triage__note_skipped(const struct gclog_run *run, struct strings *strings,
			  const char ***notes);
