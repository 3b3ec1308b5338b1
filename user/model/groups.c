#include "model/groups.h"

#include <math.h>

/* Names come from a log, so their number is bounded: the rest share one name. */
#define MAX_GROUPS 256
#define MAX_STEPS 64
/* Percentiles are exact up to this many phases of one JVM, and come from a sample beyond. */
#define MAX_SAMPLES (3 << 20)

/* Fewer are sorted sooner than the tables of a radix sort are cleared. */
#define FEW_SAMPLES 128
#define RADIX_BITS 11
#define RADIX (1 << RADIX_BITS)

static struct report_group *group_of(struct grouping *grouping, enum phase_kind kind,
				     const char *name)
{
	static const char others[] = "(others)";

	arr_each (group, grouping->groups)
		if (group->name == name && group->kind == kind)
			return group;
	if (arrlen(grouping->groups) >= MAX_GROUPS && name != others)
		return group_of(grouping, kind, others);
	arrput(grouping->groups,
	       ((struct report_group){ .kind = kind, .name = name, .phases_per_sample = 1 }));
	return &arrlast(grouping->groups);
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

	sum->wall_ns = known_sum(sum->wall_ns, step->wall_ns);
	if (step->crew_ns[0] == UNKNOWN)
		return;
	for (int state = 0; state < STATE_COUNT; state++)
		sum->crew_ns[state] = known_sum(sum->crew_ns[state], step->crew_ns[state]);
}

static bool one_in(struct grouping *grouping, int64_t chances)
{
	grouping->random = grouping->random * 6364136223846793005U + 1442695040888963407U;
	return (grouping->random >> 33) % chances == 0;
}

static void halve_largest_sample(struct grouping *grouping)
{
	struct report_group *largest = grouping->groups;
	ptrdiff_t kept = 0;

	arr_each (group, grouping->groups)
		if (arrlen(group->wall_ms) > arrlen(largest->wall_ms))
			largest = group;
	arr_each (ms, largest->wall_ms)
		if (one_in(grouping, 2))
			largest->wall_ms[kept++] = *ms;
	grouping->samples -= arrlen(largest->wall_ms) - kept;
	arr_truncate(largest->wall_ms, kept);
	largest->phases_per_sample *= 2;
}

void grouping__add(struct grouping *grouping, const struct report_phase *phase)
{
	struct report_group *group = group_of(grouping, phase->kind, phase->name ?: "");
	int64_t wall_ns = MAX(phase->wall_ns, 0);

	group->times.count++;
	group->times.total_ns = known_sum(group->times.total_ns, wall_ns);
	group->times.max_ns = MAX(group->times.max_ns, wall_ns);
	if (group->phases_per_sample == 1 || one_in(grouping, group->phases_per_sample)) {
		arrput(group->wall_ms, (float)((double)wall_ns * (1.0 / MSEC)));
		if (++grouping->samples > MAX_SAMPLES)
			halve_largest_sample(grouping);
	}
	arr_each (step, phase->steps)
		add_step(group, step, step - phase->steps);
	if (phase->account) {
		if (!group->account)
			group->account = xcalloc(1, sizeof(*group->account));
		account__add(group->account, phase->account);
	}
}

/* Floats that are not negative have the order of their bits. */
static uint32_t bits_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

DEFINE_ORDER(by_bits, float, COMPARE(bits_of(*a), bits_of(*b)))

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

static int64_t phases_up_to(const struct report_group *const *groups, size_t count, uint32_t bits)
{
	int64_t phases = 0;

	for (size_t i = 0; i < count; i++)
		phases += groups[i]->phases_per_sample *
			  arr_count_leading(ms, groups[i]->wall_ms, bits_of(*ms) <= bits);
	return phases;
}

/* Searches the values rather than merging the groups, which would double the memory. */
static int64_t percentile(const struct report_group *const *groups, size_t count, int percent,
			  int64_t max_ns)
{
	uint32_t low = 0, high = bits_of(INFINITY);
	int64_t rank = (phases_up_to(groups, count, high) * percent + 99) / 100;
	float ms;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (phases_up_to(groups, count, middle) < rank)
			low = middle + 1;
		else
			high = middle;
	}
	memcpy(&ms, &low, sizeof(ms));
	double ns = (double)ms * MSEC;

	/* A float has seven digits, so the longest is taken from the exact figure. */
	return ns >= (double)max_ns * (1 - 1e-7) ? max_ns : llround(ns);
}

struct durations groups__durations(const struct report_group *const *groups, size_t count)
{
	struct durations times = NO_DURATIONS;

	for (size_t i = 0; i < count; i++) {
		times.count += groups[i]->times.count;
		times.total_ns = known_sum(times.total_ns, groups[i]->times.total_ns);
		times.max_ns = MAX(times.max_ns, groups[i]->times.max_ns);
	}
	if (times.count) {
		times.p50_ns = percentile(groups, count, 50, times.max_ns);
		times.p90_ns = percentile(groups, count, 90, times.max_ns);
		times.p99_ns = percentile(groups, count, 99, times.max_ns);
	}
	return times;
}

DEFINE_ORDER(by_total, struct report_group,
	     COMPARE(b->times.total_ns, a->times.total_ns) ?: strcmp(a->name, b->name))

void grouping__finish(struct grouping *grouping, struct report_jvm *jvm)
{
	AUTO_ARRAY const struct report_group **pauses = NULL;

	jvm->groups = grouping->groups;
	*grouping = (struct grouping){ 0 };
	arr_sort(jvm->groups, by_total);
	arr_each (group, jvm->groups) {
		if (arrlen(group->wall_ms) < FEW_SAMPLES)
			arr_sort(group->wall_ms, by_bits);
		else
			radix_sort(group->wall_ms, arrlenu(group->wall_ms));
		group->times = groups__durations((const struct report_group *[]){ group }, 1);
		if (group->kind == PHASE_PAUSE)
			arrput(pauses, group);
	}
	jvm->pauses = groups__durations(pauses, arrlenu(pauses));
}
