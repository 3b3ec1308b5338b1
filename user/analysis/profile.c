/*
 * The scheduler's spans say how long; the samples say only where. A wait takes the stack with which
 * its thread last left the CPU. On-CPU time is shared out among the samples that fell into it, over
 * all phases of one name and all threads of one role, since one short pause may catch none.
 */
#include "analysis/profile.h"

#define NO_SAMPLE "[no sample]"
#define KERNEL_SUFFIX "_[k]"
#define MAX_FRAMES 256
/* A sample stands for up to this many periods. Beyond, sampling was not keeping up. */
#define MAX_STRETCH 2

struct stack {
	uint32_t key;
	const char **frames;
	ptrdiff_t user_count;
};

struct sample {
	int64_t time_ns;
	uint32_t stack, period_ns;
};

struct thread_samples {
	uint32_t key;
	struct sample *ticks, *leavings;
};

struct stack_samples {
	struct strings *strings;
	struct stack *stacks;
	struct thread_samples *threads;
	bool sorted;
};

struct group_key {
	const char *name;
	int64_t kind;
};

struct weight_key {
	int32_t group;
	uint32_t stack; /* 0: none */
	uint16_t role, state;
};

struct weight {
	struct weight_key key;
	int64_t value; /* on CPU: the samples' periods, until they are scaled */
};

/* The on-CPU time of a group and role, and how much of it samples stand for. */
struct cpu_time {
	int64_t measured_ns, sampled_ns, shared_ns;
};

struct group_times {
	struct group_key key;
	struct cpu_time cpu[ROLE_VM + 1];
};

struct profile {
	struct stack_samples *samples;
	struct group_times *groups;
	struct weight *weights;
};

struct stack_samples *stack_samples__new(struct strings *strings)
{
	struct stack_samples *samples = xcalloc(1, sizeof(*samples));

	samples->strings = strings;
	return samples;
}

static void add_stack(struct stack_samples *samples, const Rec__Stack *fact)
{
	struct stack stack = { .key = fact->id };

	if (!fact->id || hmgeti(samples->stacks, fact->id) >= 0)
		return;
	for (size_t i = 0; i < MIN(fact->n_user_frames, MAX_FRAMES); i++)
		arrput(stack.frames, strings__add(samples->strings, fact->user_frames[i]));
	stack.user_count = arrlen(stack.frames);
	for (size_t i = 0; i < MIN(fact->n_kernel_frames, MAX_FRAMES); i++)
		arrput(stack.frames, strings__format(samples->strings, "%s" KERNEL_SUFFIX,
						     fact->kernel_frames[i]));
	if (stack.frames)
		hmputs(samples->stacks, stack);
}

static void add_sample(struct stack_samples *samples, const Rec__StackSample *fact)
{
	struct sample sample = { fact->time_ns, fact->stack, MIN(MAX(fact->period_ns, 1), SECOND) };
	struct thread_samples *thread;

	if (hmgeti(samples->threads, fact->tid) < 0)
		hmputs(samples->threads, (struct thread_samples){ .key = fact->tid });
	thread = hmgetp(samples->threads, fact->tid);
	if (fact->has_period_ns)
		arrput(thread->ticks, sample);
	else
		arrput(thread->leavings, sample);
}

void stack_samples__add(struct stack_samples *samples, const Rec__Facts *facts)
{
	for (size_t i = 0; i < facts->n_stacks; i++)
		add_stack(samples, facts->stacks[i]);
	for (size_t i = 0; i < facts->n_stack_samples; i++)
		add_sample(samples, facts->stack_samples[i]);
}

void stack_samples__free(struct stack_samples *samples)
{
	if (!samples)
		return;
	for (ptrdiff_t i = 0; i < hmlen(samples->stacks); i++)
		arrfree(samples->stacks[i].frames);
	for (ptrdiff_t i = 0; i < hmlen(samples->threads); i++) {
		arrfree(samples->threads[i].ticks);
		arrfree(samples->threads[i].leavings);
	}
	hmfree(samples->stacks);
	hmfree(samples->threads);
	free(samples);
}

static int by_time(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns);
}

static ptrdiff_t count_before(const struct sample *samples, int64_t time_ns)
{
	ptrdiff_t low = 0, high = arrlen(samples);

	while (low < high) {
		ptrdiff_t middle = (low + high) / 2;

		if (samples[middle].time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct profile *profile__new(struct stack_samples *samples)
{
	struct profile *profile;

	if (!samples || !hmlen(samples->threads))
		return NULL;
	for (ptrdiff_t i = 0; !samples->sorted && i < hmlen(samples->threads); i++) {
		arr_sort(samples->threads[i].ticks, by_time);
		arr_sort(samples->threads[i].leavings, by_time);
	}
	samples->sorted = true;
	profile = xcalloc(1, sizeof(*profile));
	profile->samples = samples;
	return profile;
}

static void add_weight(struct profile *profile, struct weight_key key, int64_t ns)
{
	int64_t sum;

	if (hmgeti(profile->samples->stacks, key.stack) < 0)
		key.stack = 0;
	sum = hmget(profile->weights, key) + ns;
	hmput(profile->weights, key, sum);
}

static void weigh_run(struct profile *profile, struct weight_key key, const struct sample *ticks,
		      const struct report_span *span)
{
	struct cpu_time *cpu = &profile->groups[key.group].cpu[key.role];

	cpu->measured_ns += span->end_ns - span->start_ns;
	for (ptrdiff_t at = count_before(ticks, span->start_ns);
	     at < arrlen(ticks) && ticks[at].time_ns < span->end_ns; at++) {
		key.stack = ticks[at].stack;
		cpu->sampled_ns += ticks[at].period_ns;
		add_weight(profile, key, ticks[at].period_ns);
	}
}

/* The stack is stamped a moment after the wait's start, so it is looked up by the end. */
static void weigh_wait(struct profile *profile, struct weight_key key,
		       const struct sample *leavings, const struct report_span *span)
{
	ptrdiff_t before = count_before(leavings, span->end_ns);

	if (before && span->state != STATE_STEAL && span->state != STATE_UNKNOWN)
		key.stack = leavings[before - 1].stack;
	add_weight(profile, key, span->end_ns - span->start_ns);
}

void profile__add_span(struct profile *profile, const struct report_phase *phase, uint32_t tid,
		       enum role role, const struct report_span *span)
{
	struct group_key group = { phase->name, phase->kind };
	struct weight_key key = { .role = role, .state = span->state };
	struct thread_samples samples;

	if (!profile || !role__is_gc_or_vm(role) || phase->kind == PHASE_STALL)
		return;
	if (hmgeti(profile->groups, group) < 0)
		hmputs(profile->groups, (struct group_times){ .key = group });
	key.group = hmgeti(profile->groups, group);
	samples = hmgets(profile->samples->threads, tid);
	if (span->state == STATE_ON_CPU)
		weigh_run(profile, key, samples.ticks, span);
	else
		weigh_wait(profile, key, samples.leavings, span);
}

/* Makes the on-CPU weights sum to the measured time. */
static void scale_cpu(struct profile *profile)
{
	for (ptrdiff_t i = 0; i < hmlen(profile->weights); i++) {
		struct weight *weight = &profile->weights[i];
		struct cpu_time *cpu = &profile->groups[weight->key.group].cpu[weight->key.role];

		if (weight->key.state != STATE_ON_CPU)
			continue;
		weight->value = (__int128)weight->value *
				MIN(cpu->measured_ns, MAX_STRETCH * cpu->sampled_ns) /
				cpu->sampled_ns;
		cpu->shared_ns += weight->value;
	}
	for (int32_t group = 0; group < hmlen(profile->groups); group++) {
		for (int role = 0; role <= ROLE_VM; role++) {
			const struct cpu_time *cpu = &profile->groups[group].cpu[role];
			struct weight_key key = { group, 0, role, STATE_ON_CPU };

			/* Less is what rounding left over. */
			if (cpu->measured_ns > MAX_STRETCH * cpu->sampled_ns)
				add_weight(profile, key, cpu->measured_ns - cpu->shared_ns);
		}
	}
}

static bool is_spinning(const struct stack *stack)
{
	for (ptrdiff_t i = 0; i < stack->user_count; i++)
		if (strstr(stack->frames[i], "::offer_termination") ||
		    strstr(stack->frames[i], "Mark::try_terminate"))
			return true;
	return false;
}

/* Every wait ends in the C library and the scheduler, which tell nothing: it is HotSpot's method's.
 */
static const char *owner_of(const struct stack *stack, enum state state)
{
	for (ptrdiff_t i = stack->user_count - 1; state != STATE_ON_CPU && i >= 0; i--)
		if (strstr(stack->frames[i], "::"))
			return stack->frames[i];
	return arrlast(stack->frames);
}

struct function_entry {
	const char *key;
	struct function_time time;
	const struct weight *last; /* so that recursion counts once */
};

static void add_to_functions(struct function_entry **functions, const struct stack *stack,
			     const struct weight *weight)
{
	enum state state = weight->key.state;

	arr_each (frame, stack->frames) {
		struct function_entry *entry, blank = { .key = *frame, .time.name = *frame };

		if (hmgeti(*functions, *frame) < 0)
			hmputs(*functions, blank);
		entry = hmgetp(*functions, *frame);
		if (entry->last == weight)
			continue;
		entry->last = weight;
		entry->time.inclusive_ns[state] += weight->value;
		if (*frame == owner_of(stack, state))
			entry->time.exclusive_ns[state] += weight->value;
	}
}

static void add_to_totals(struct report_profile *totals, const struct stack *stack, int64_t ns)
{
	if (stack->user_count < arrlen(stack->frames))
		totals->kernel_ns += ns;
	else
		totals->user_ns += ns;
	if (is_spinning(stack))
		totals->spinning_ns += ns;
}

static void add_to_account(struct account *account, const struct stack *stack,
			   const struct weight *weight)
{
	struct stack_time time = { weight->key.role, weight->key.state, NULL, weight->value };

	arr_each (frame, stack->frames)
		arrput(time.frames, *frame);
	arrput(account->stacks, time);
}

static int by_inclusive_time(const void *left, const void *right)
{
	const struct function_time *a = left, *b = right;
	int64_t excess = 0;

	for (int state = 0; state < STATE_COUNT; state++)
		excess += b->inclusive_ns[state] - a->inclusive_ns[state];
	return excess ? COMPARE(excess, 0) : strcmp(a->name, b->name);
}

static void fill_report(struct profile *profile, struct report_jvm *jvm)
{
	struct account **accounts = xcalloc(hmlen(profile->groups) + 1, sizeof(*accounts));
	struct function_entry *functions = NULL;
	struct stack none = { .user_count = 1 };

	arrput(none.frames, strings__add(profile->samples->strings, NO_SAMPLE));
	arr_each (group, jvm->groups) {
		ptrdiff_t at =
			hmgeti(profile->groups, ((struct group_key){ group->name, group->kind }));

		if (at >= 0)
			accounts[at] = group->account;
	}
	jvm->profile = xcalloc(1, sizeof(*jvm->profile));
	for (ptrdiff_t i = 0; i < hmlen(profile->weights); i++) {
		const struct weight *weight = &profile->weights[i];
		const struct stack *stack =
			weight->key.stack ? hmgetp(profile->samples->stacks, weight->key.stack)
					  : &none;

		if (!accounts[weight->key.group] || !weight->value)
			continue;
		add_to_account(accounts[weight->key.group], stack, weight);
		add_to_functions(&functions, stack, weight);
		if (weight->key.stack && weight->key.state == STATE_ON_CPU)
			add_to_totals(jvm->profile, stack, weight->value);
	}
	for (ptrdiff_t i = 0; i < hmlen(functions); i++)
		arrput(jvm->profile->functions, functions[i].time);
	arr_sort(jvm->profile->functions, by_inclusive_time);
	hmfree(functions);
	arrfree(none.frames);
	free(accounts);
}

void profile__finish(struct profile *profile, struct report_jvm *jvm)
{
	if (!profile)
		return;
	scale_cpu(profile);
	fill_report(profile, jvm);
	hmfree(profile->groups);
	hmfree(profile->weights);
	free(profile);
}
