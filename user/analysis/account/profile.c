/*
 * The scheduler's spans say how long; the samples say only where. A wait takes the stack with which
 * its thread last left the CPU. On-CPU time is shared out among the samples that fell into it, over
 * all phases of one name and all threads of one role, since one short pause may catch none.
 */
#include "analysis/account/profile.h"

#define NO_SAMPLE "[no sample]"
/* A sample stands for up to this many periods. Beyond, sampling was not keeping up. */
#define MAX_STRETCH 2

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
	const struct stack_samples *samples;
	struct group_times *groups;
	struct weight *weights;
};

struct profile *profile__new(const struct stack_samples *samples)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->samples = samples;
	return profile;
}

static void add_weight(struct profile *profile, struct weight_key key, int64_t ns)
{
	if (!stack_samples__stack(profile->samples, key.stack))
		key.stack = 0;
	map_entry(profile->weights, key)->value += ns;
}

static void weigh_run(struct profile *profile, struct weight_key key,
		      const struct stack_sample *ticks, const struct report_span *span)
{
	struct cpu_time *cpu = &profile->groups[key.group].cpu[key.role];

	cpu->measured_ns += span->end_ns - span->start_ns;
	for (ptrdiff_t at = samples_before(ticks, span->start_ns);
	     at < arrlen(ticks) && ticks[at].time_ns < span->end_ns; at++) {
		key.stack = ticks[at].stack;
		cpu->sampled_ns += ticks[at].period_ns;
		add_weight(profile, key, ticks[at].period_ns);
	}
}

/* The stack is stamped a moment after the wait's start, so it is looked up by the end. */
static void weigh_wait(struct profile *profile, struct weight_key key,
		       const struct stack_sample *leavings, const struct report_span *span)
{
	ptrdiff_t before = samples_before(leavings, span->end_ns);

	if (before && span->state != STATE_STEAL && span->state != STATE_UNKNOWN)
		key.stack = leavings[before - 1].stack;
	add_weight(profile, key, span->end_ns - span->start_ns);
}

void profile__add_span(struct profile *profile, const struct report_phase *phase, uint32_t tid,
		       enum role role, const struct report_span *span)
{
	struct group_key group = { phase->name, phase->kind };
	struct weight_key key = { .role = role, .state = span->state };

	if (!profile->samples->threads || !role__is_gc_or_vm(role) || phase->kind == PHASE_STALL)
		return;
	const struct group_times *times = map_entry(profile->groups, group);

	key.group = (int32_t)(times - profile->groups);
	const struct thread_stacks *thread = stack_samples__of(profile->samples, tid);

	if (span->state == STATE_ON_CPU)
		weigh_run(profile, key, thread ? thread->running : NULL, span);
	else
		weigh_wait(profile, key, thread ? thread->leaving : NULL, span);
}

/* Makes the on-CPU weights sum to the measured time. */
static void scale_cpu(struct profile *profile)
{
	map_each (weight, profile->weights) {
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

/* Every wait ends in the C library and the scheduler, so it goes to HotSpot's last method. */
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
		struct function_entry *entry = map_entry(*functions, *frame);

		entry->time.name = *frame;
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

static int64_t inclusive_total(const struct function_time *time)
{
	return runnable_ns(time->inclusive_ns) + time->inclusive_ns[STATE_BLOCKED] +
	       time->inclusive_ns[STATE_STEAL] + time->inclusive_ns[STATE_UNKNOWN];
}

DEFINE_ORDER(by_inclusive_time, struct function_time,
	     COMPARE(inclusive_total(b), inclusive_total(a)) ?: strcmp(a->name, b->name))

static void fill_report(struct profile *profile, struct report_jvm *jvm, struct strings *strings)
{
	AUTO_FREE struct account **accounts =
		xcalloc(hmlen(profile->groups) + 1, sizeof(*accounts));
	struct function_entry *functions = NULL;
	struct stack none = { .user_count = 1 };

	arrput(none.frames, strings__add(strings, NO_SAMPLE));
	arr_each (group, jvm->groups) {
		ptrdiff_t at =
			hmgeti(profile->groups, ((struct group_key){ group->name, group->kind }));

		if (at >= 0)
			accounts[at] = group->account;
	}
	jvm->profile = xcalloc(1, sizeof(*jvm->profile));
	map_each (weight, profile->weights) {
		const struct stack *stack =
			stack_samples__stack(profile->samples, weight->key.stack) ?: &none;

		if (!accounts[weight->key.group] || !weight->value)
			continue;
		arrput(accounts[weight->key.group]->stacks,
		       ((struct stack_time){ weight->key.role, weight->key.state,
					     arr_copy(stack->frames), weight->value }));
		add_to_functions(&functions, stack, weight);
		if (weight->key.stack && weight->key.state == STATE_ON_CPU)
			add_to_totals(jvm->profile, stack, weight->value);
	}
	map_each (function, functions)
		arrput(jvm->profile->functions, function->time);
	arr_sort(jvm->profile->functions, by_inclusive_time);
	hmfree(functions);
	arrfree(none.frames);
}

void profile__finish(struct profile *profile, struct report_jvm *jvm, struct strings *strings)
{
	scale_cpu(profile);
	if (profile->samples->threads)
		fill_report(profile, jvm, strings);
	hmfree(profile->groups);
	hmfree(profile->weights);
	free(profile);
}
