/* The native stacks that --stacks recorded, and when each thread was seen in which. */
#pragma once

#include "base/text.h"
#include "recording/facts.pb-c.h"

struct stack {
	uint32_t key;
	const char **frames; /* outermost first: the user's, then the kernel's */
	ptrdiff_t user_count;
};

struct stack_sample {
	int64_t time_ns;
	uint32_t stack, period_ns;
};

/* One thread's samples on a CPU, and those as it left one. Both are in order of time. */
struct thread_stacks {
	uint32_t key;
	struct stack_sample *running, *leaving;
};

/* Starts zeroed. */
struct stack_samples {
	struct stack *stacks;
	struct thread_stacks *threads;
};

void stack_samples__add(struct stack_samples *samples, const Rec__Facts *facts,
			struct strings *strings);
void stack_samples__forget(struct stack_samples *samples, int64_t before_ns);
void stack_samples__release(struct stack_samples *samples);

/* These return NULL where there is none. */
const struct stack *stack_samples__stack(const struct stack_samples *samples, uint32_t id);
const struct thread_stacks *stack_samples__of(const struct stack_samples *samples, uint32_t tid);

static inline ptrdiff_t samples_before(const struct stack_sample *samples, int64_t time_ns)
{
	return arr_count_leading(sample, samples, sample->time_ns < time_ns);
}
