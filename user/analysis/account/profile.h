/* Joins stack samples with the threads' spans in each phase: what --stacks adds to a report. */
#pragma once

#include "analysis/load/stacks.h"
#include "model/report.h"

/* One JVM's profile in the making. */
struct profile *profile__new(const struct stack_samples *samples);
/* A span of one of the phase's crew, clipped to the phase. They may come in any order. */
void profile__add_span(struct profile *profile, const struct report_phase *phase, uint32_t tid,
		       enum role role, const struct report_span *span);
/* Once the groups are whole: fills in their stacks and jvm->profile from any samples. Frees. */
void profile__finish(struct profile *profile, struct report_jvm *jvm, struct strings *strings);
