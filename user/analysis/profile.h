/* Joins stack samples with the threads' spans in each phase: what --stacks adds to a report. */
#pragma once

#include "model/report.h"
#include "recording/facts.pb-c.h"

/* The Stacks and StackSamples of a whole recording. */
struct stack_samples;

struct stack_samples *stack_samples__new(struct strings *strings);
void stack_samples__add(struct stack_samples *samples, const Rec__Facts *facts);
void stack_samples__free(struct stack_samples *samples);

/* One JVM's profile in the making. The calls below do nothing when given NULL. */
struct profile;

/* After the last stack_samples__add(). NULL where the recording has no samples. */
struct profile *profile__new(struct stack_samples *samples);
/* A span of one of the phase's crew, clipped to the phase. They may come in any order. */
void profile__add_span(struct profile *profile, const struct report_phase *phase, uint32_t tid,
		       enum role role, const struct report_span *span);
/* Once jvm->groups are whole: fills in their stacks and jvm->profile, and frees.
 */
void profile__finish(struct profile *profile, struct report_jvm *jvm);
