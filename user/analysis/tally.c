#include "analysis/tally.h"

#include <math.h>

/* Names come from a log, so their number is bounded: the rest share one name. */
#define MAX_GROUPS 256
#define MAX_STEPS 64
#define OTHERS "(others)"

#define GROUP_SLOTS 64
#define RADIX_BITS 11
#define RADIX (1 << RADIX_BITS)

struct tally {
	struct report_jvm *jvm;
	uint16_t slots[GROUP_SLOTS]; /* by the address of a name: the group it last meant */
};

static int64_t start_on(struct gclog_time start, struct gclog_time end, int64_t wall_ns)
{
	if (start.ns != UNKNOWN)
		return start.ns;
	return end.ns == UNKNOWN || wall_ns == UNKNOWN ? UNKNOWN : end.ns - wall_ns;
}

void tally__convert_figures(struct report_phase *phase, const struct gclog_phase *logged)
{
	/* With every field named, gcc leaves out a slow `rep stos`. */
	*phase = (struct report_phase){
		.name = NULL,
		.trigger = NULL,
		.reading = NULL,
		.steps = NULL,
		.account = NULL,
		.lanes = NULL,
		.kind = logged->kind,
		.cause = CAUSE_UNKNOWN,
		.traits = logged->traits,
		.gc_id = logged->gc_id,
		.start_ns = UNKNOWN,
		.uptime_ns = start_on(logged->start.uptime, logged->end.uptime, logged->wall_ns),
		.epoch_ns = start_on(logged->start.epoch, logged->end.epoch, logged->wall_ns),
		.wall_ns = logged->wall_ns,
		.user_ns = logged->user_ns,
		.sys_ns = logged->sys_ns,
		.real_ns = logged->real_ns,
		.workers = logged->workers,
		.heap_before = logged->heap_before,
		.heap_after = logged->heap_after,
		.heap_capacity = logged->heap_capacity,
	};
}

struct report_step tally__step(const char *name, int64_t wall_ns)
{
	struct report_step step = { .name = name, .wall_ns = wall_ns };

	for (int state = 0; state < STATE_COUNT; state++)
		step.crew_ns[state] = UNKNOWN;
	return step;
}

void tally__convert(struct report_phase *phase, const struct gclog_phase *logged,
		    struct strings *strings)
{
	tally__convert_figures(phase, logged);
	phase->name = strings__add(strings, logged->name);
	phase->trigger = strings__add(strings, logged->trigger);
	for (const struct gclog_step *step = logged->steps;
	     step && step < logged->steps + logged->step_count; step++)
		arrput(phase->steps, tally__step(strings__add(strings, step->name), step->wall_ns));
}

struct tally *tally__new(struct report_jvm *jvm)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));

	tally->jvm = jvm;
	return tally;
}

static ptrdiff_t search_group(struct report_jvm *jvm, enum phase_kind kind, const char *name)
{
	arr_each (group, jvm->groups)
		if (group->kind == kind && (group->name == name || strcmp(group->name, name) == 0))
			return group - jvm->groups;
	return -1;
}

static struct report_group *group_of(struct tally *tally, enum phase_kind kind, const char *name)
{
	struct report_jvm *jvm = tally->jvm;
	uint16_t *slot = &tally->slots[((uintptr_t)name * 0x9e3779b97f4a7c15 >> 40) % GROUP_SLOTS];
	ptrdiff_t at = *slot;

	if (at < arrlen(jvm->groups) && jvm->groups[at].name == name &&
	    jvm->groups[at].kind == kind)
		return &jvm->groups[at];
	at = search_group(jvm, kind, name);
	if (at < 0 && arrlen(jvm->groups) >= MAX_GROUPS) {
		name = OTHERS;
		at = search_group(jvm, kind, name);
	}
	if (at < 0) {
		at = arrlen(jvm->groups);
		arrput(jvm->groups, ((struct report_group){ .kind = kind, .name = name }));
	}
	*slot = (uint16_t)at;
	return &jvm->groups[at];
}

/* Steps come in the same order every time, so the search starts at `guess`. */
static void add_step(struct report_group *group, const struct report_step *step, ptrdiff_t guess)
{
	ptrdiff_t count = arrlen(group->steps), at = guess;

	if (at >= count || group->steps[at].name != step->name)
		for (at = 0; at < count && group->steps[at].name != step->name;)
			at++;
	if (at == count) {
		if (count < MAX_STEPS)
			arrput(group->steps, *step);
		return;
	}
	struct report_step *sum = &group->steps[at];

	sum->wall_ns = tally__sum(sum->wall_ns, step->wall_ns);
	if (step->crew_ns[0] == UNKNOWN)
		return;
	for (int state = 0; state < STATE_COUNT; state++)
		sum->crew_ns[state] = tally__sum(sum->crew_ns[state], step->crew_ns[state]);
}

struct report_group *tally__add(struct tally *tally, const struct report_phase *phase)
{
	struct report_group *group = group_of(tally, phase->kind, phase->name ? phase->name : "");
	int64_t wall_ns = MAX(phase->wall_ns, 0);

	group->count++;
	group->total_ns = tally__sum(group->total_ns, wall_ns);
	group->max_ns = MAX(group->max_ns, wall_ns);
	arrput(group->wall_ms, (float)((double)wall_ns * (1.0 / MSEC)));
	arr_each (step, phase->steps)
		add_step(group, step, step - phase->steps);
	if (phase->account) {
		if (!group->account)
			group->account = xcalloc(1, sizeof(*group->account));
		account__add(group->account, phase->account);
	}
	return group;
}

/* Floats that are not negative have the order of their bits. */
static uint32_t bits_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

/* qsort takes longer over two million pauses than reading their log does. */
static void radix_sort(float *values, size_t count)
{
	float *spare = xrealloc(NULL, count * sizeof(*values)), *from = values, *to = spare;

	for (int shift = 0; shift < 32; shift += RADIX_BITS) {
		size_t starts[RADIX + 1] = { 0 };

		for (size_t i = 0; i < count; i++)
			starts[(bits_of(from[i]) >> shift) % RADIX + 1]++;
		for (int digit = 0; digit < RADIX; digit++)
			starts[digit + 1] += starts[digit];
		for (size_t i = 0; i < count; i++)
			to[starts[(bits_of(from[i]) >> shift) % RADIX]++] = from[i];
		to = from;
		from = from == values ? spare : values;
	}
	memmove(values, from, count * sizeof(*values));
	free(spare);
}

/* The nearest rank, from 1. */
static int64_t rank_of(int64_t count, int percentile)
{
	return (count * percentile + 99) / 100;
}

/* A float has seven digits, so the longest is taken from the exact figure. */
static int64_t to_ns(float ms, int64_t max_ns)
{
	double ns = (double)ms * MSEC;

	return ns >= (double)max_ns * (1 - 1e-7) ? max_ns : llround(ns);
}

static int64_t group_percentile(const struct report_group *group, int percentile)
{
	return to_ns(group->wall_ms[rank_of(group->count, percentile) - 1], group->max_ns);
}

static int64_t count_up_to(const struct report_group *group, uint32_t bits)
{
	int64_t low = 0, high = group->count;

	while (low < high) {
		int64_t middle = (low + high) / 2;

		if (bits_of(group->wall_ms[middle]) <= bits)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Searches the values rather than merging the groups, which would double the memory. */
static int64_t pause_percentile(const struct report_jvm *jvm, int percentile)
{
	uint32_t low = 0, high = bits_of(INFINITY);
	float value;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		int64_t count = 0;

		arr_each (group, jvm->groups)
			if (group->kind == PHASE_PAUSE)
				count += count_up_to(group, middle);
		if (count < rank_of(jvm->pauses.count, percentile))
			low = middle + 1;
		else
			high = middle;
	}
	memcpy(&value, &low, sizeof(value));
	return to_ns(value, jvm->pauses.max_ns);
}

static int by_total(const void *a, const void *b)
{
	const struct report_group *left = a, *right = b;

	if (left->total_ns != right->total_ns)
		return COMPARE(right->total_ns, left->total_ns);
	return strcmp(left->name, right->name);
}

void tally__finish(struct tally *tally)
{
	struct report_jvm *jvm = tally->jvm;
	struct report_pauses *pauses = &jvm->pauses;

	*pauses = (struct report_pauses){ 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	arr_each (group, jvm->groups) {
		if (group->count > RADIX)
			radix_sort(group->wall_ms, group->count);
		else
			arr_sort(group->wall_ms, by_value);
		group->p50_ns = group_percentile(group, 50);
		group->p90_ns = group_percentile(group, 90);
		group->p99_ns = group_percentile(group, 99);
		if (group->kind != PHASE_PAUSE)
			continue;
		pauses->count += group->count;
		pauses->total_ns = tally__sum(pauses->total_ns, group->total_ns);
		pauses->max_ns = MAX(pauses->max_ns, group->max_ns);
	}
	if (pauses->count) {
		pauses->p50_ns = pause_percentile(jvm, 50);
		pauses->p90_ns = pause_percentile(jvm, 90);
		pauses->p99_ns = pause_percentile(jvm, 99);
	}
	arr_sort(jvm->groups, by_total);
	free(tally);
}
