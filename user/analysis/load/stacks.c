#include "analysis/load/stacks.h"

#define KERNEL_SUFFIX "_[k]"
#define MAX_FRAMES 256

static void add_stack(struct stack_samples *samples, const Rec__Stack *fact,
		      struct strings *strings)
{
	struct stack stack = { .key = fact->id };

	if (!fact->id || hmgeti(samples->stacks, fact->id) >= 0)
		return;
	for (size_t i = 0; i < MIN(fact->n_user_frames, MAX_FRAMES); i++)
		arrput(stack.frames, strings__add(strings, fact->user_frames[i]));
	stack.user_count = arrlen(stack.frames);
	for (size_t i = 0; i < MIN(fact->n_kernel_frames, MAX_FRAMES); i++)
		arrput(stack.frames,
		       strings__format(strings, "%s" KERNEL_SUFFIX, fact->kernel_frames[i]));
	if (stack.frames)
		hmputs(samples->stacks, stack);
}

static void add_sample(struct stack_samples *samples, const Rec__StackSample *fact)
{
	struct stack_sample sample = { fact->time_ns, fact->stack,
				       MIN(MAX(fact->period_ns, 1), SECOND) };
	struct thread_stacks *thread = map_entry(samples->threads, fact->tid);
	struct stack_sample **list = fact->has_period_ns ? &thread->running : &thread->leaving;
	ptrdiff_t at = arr_count_leading(other, *list, other->time_ns <= sample.time_ns);

	arrins(*list, at, sample);
}

void stack_samples__add(struct stack_samples *samples, const Rec__Facts *facts,
			struct strings *strings)
{
	for (size_t i = 0; i < facts->n_stacks; i++)
		add_stack(samples, facts->stacks[i], strings);
	for (size_t i = 0; i < facts->n_stack_samples; i++)
		add_sample(samples, facts->stack_samples[i]);
}

/* The stack with which a thread last left a CPU holds until it leaves again. */
void stack_samples__forget(struct stack_samples *samples, int64_t before_ns)
{
	map_each (thread, samples->threads) {
		ptrdiff_t running = samples_before(thread->running, before_ns);
		ptrdiff_t leaving = samples_before(thread->leaving, before_ns) - 1;

		arr_drop_first(thread->running, running);
		arr_drop_first(thread->leaving, leaving);
	}
}

void stack_samples__release(struct stack_samples *samples)
{
	map_each (stack, samples->stacks)
		arrfree(stack->frames);
	map_each (thread, samples->threads) {
		arrfree(thread->running);
		arrfree(thread->leaving);
	}
	hmfree(samples->stacks);
	hmfree(samples->threads);
}

const struct stack *stack_samples__stack(const struct stack_samples *samples, uint32_t id)
{
	struct stack *stacks = samples->stacks;

	return stacks ? hmgetp_null(stacks, id) : NULL;
}

const struct thread_stacks *stack_samples__of(const struct stack_samples *samples, uint32_t tid)
{
	struct thread_stacks *threads = samples->threads;

	return threads ? hmgetp_null(threads, tid) : NULL;
}
