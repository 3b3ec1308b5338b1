/* Joins stack samples with the threads' spans in each phase: what --stacks adds to a report. */
#pragma once

#include "recording/facts.pb-c.h"
#include "report/report.h"

/* The Stacks and StackSamples of a whole recording. */
struct stack_samples;

struct stack_samples *stack_samples__new(struct strings *strings);
void stack_samples__add(struct stack_samples *samples, const Rec__Facts *facts);
void stack_samples__free(struct stack_samples *samples);

/* One JVM's profile in the making. The calls below do nothing when given NULL. */
struct profile;

/* After the last stack_samples__add(). NULL where the recording has no samples. */
struct profile *profile__new(struct stack_samples *samples);
/* In any order. The spans are clipped to the phase, and their `thread` indexes jvm->threads. */
void profile__add_phase(struct profile *profile, const struct report_phase *phase,
			const struct report_span *spans, size_t count);
/* Once jvm->threads and jvm->groups are whole: fills in their stacks and jvm->profile, and frees.
 */
void profile__finish(struct profile *profile, struct report_jvm *jvm);
