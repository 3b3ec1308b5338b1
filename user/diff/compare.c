/*
 * Pools each phase's samples and decides whether it changed. A change must be unlikely by chance,
 * counting every test made for the JVM (Bonferroni), and large enough to matter: with a million
 * pauses, any two runs differ "significantly".
 */
#include <math.h>

#include "diff/diff.h"
#include "diff/significance.h"
#include "model/groups.h"

#define SIGNIFICANCE 0.05
#define SMALLEST_CHANGE 0.05
#define TESTS_PER_PHASE 3

DEFINE_ORDER(ascending, float, COMPARE(*a, *b))

/* A group may hold only a sample of its phases, so the others are thinned to the same rate. */
static float *pooled_ms(const struct report_group **groups)
{
	int64_t phases_per_sample = 1;
	float *values = NULL;

	arr_each (group, groups)
		phases_per_sample = MAX(phases_per_sample, (*group)->phases_per_sample);
	arr_each (group, groups) {
		int64_t step = phases_per_sample / (*group)->phases_per_sample;

		for (int64_t i = step / 2; i < arrlen((*group)->wall_ms); i += step)
			arrput(values, (*group)->wall_ms[i]);
	}
	if (arrlen(groups) > 1)
		arr_sort(values, ascending);
	return values;
}

static void describe_side(struct diff_side *side, int64_t span_ns)
{
	side->times = groups__durations(side->groups, arrlenu(side->groups));
	int64_t count = side->times.count;

	side->per_minute = span_ns > 0 ? (double)count * 60 * SECOND / (double)span_ns : NAN;
	side->mean_ns = count ? side->times.total_ns / count : UNKNOWN;
	side->accounted = count > 0;
	arr_each (group, side->groups) {
		side->accounted &= (*group)->account != NULL;
		for (enum cause part = 0; (*group)->account && part < PART_COUNT; part++)
			side->mean_parts_ns[part] += (*group)->account->parts[part];
	}
	for (enum cause part = 0; count && part < PART_COUNT; part++)
		side->mean_parts_ns[part] /= count;
}

/* Returns whether both sides have enough samples for a test. */
static bool describe(struct diff_phase *phase, const int64_t *span_ns)
{
	struct diff_side *before = &phase->sides[BEFORE], *after = &phase->sides[AFTER];

	describe_side(before, span_ns[BEFORE]);
	describe_side(after, span_ns[AFTER]);
	for (enum cause part = 0; before->accounted && after->accounted && part < PART_COUNT;
	     part++)
		phase->shifts_ns[part] = after->mean_parts_ns[part] - before->mean_parts_ns[part];
	return MIN(before->times.count, after->times.count) >= DIFF_FEWEST_SAMPLES;
}

/* Whether the figure moved in that direction by enough to matter. */
static bool moved(int64_t before, int64_t after, int direction)
{
	return direction * ((double)after - (double)before) > SMALLEST_CHANGE * (double)before;
}

static void judge(struct diff_phase *phase, int tests)
{
	const struct diff_side *before = &phase->sides[BEFORE], *after = &phase->sides[AFTER];
	AUTO_ARRAY float *old = pooled_ms(before->groups);
	AUTO_ARRAY float *new = pooled_ms(after->groups);
	const struct durations *from = &before->times, *to = &after->times;
	const struct {
		struct test_result result;
		int64_t before_ns, after_ns;
	} checks[TESTS_PER_PHASE] = {
		{ significance__of_shift(old, new), from->p50_ns, to->p50_ns },
		{ significance__of_tail(old, new, 0.1), from->p90_ns, to->p90_ns },
		{ significance__of_tail(old, new, 0.01), from->p99_ns, to->p99_ns },
	};
	bool faster = false, slower = false;

	phase->p = 1;
	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		int direction = checks[i].result.direction;
		double p = checks[i].result.p * tests;
		bool clear = p < SIGNIFICANCE &&
			     (moved(checks[i].before_ns, checks[i].after_ns, direction) ||
			      moved(before->mean_ns, after->mean_ns, direction));

		phase->p = MIN(phase->p, p);
		slower |= clear && direction > 0;
		faster |= clear && direction < 0;
	}
	if (faster || slower)
		phase->change = !slower ? CHANGE_FASTER : !faster ? CHANGE_SLOWER : CHANGE_MIXED;
	else
		phase->change = phase->few_samples ? CHANGE_TOO_FEW : CHANGE_NONE;
}

static void compare(struct diff_phase *phase, int tests)
{
	int64_t before = phase->sides[BEFORE].times.count, after = phase->sides[AFTER].times.count;

	phase->few_samples = MIN(before, after) < DIFF_ENOUGH_SAMPLES;
	phase->change = CHANGE_TOO_FEW;
	phase->p = NAN;
	if (MIN(before, after) >= DIFF_FEWEST_SAMPLES)
		judge(phase, tests);
	else if (!before != !after)
		phase->change = after ? CHANGE_NEW : CHANGE_GONE;
}

static void add_group(struct diff_jvm *jvm, enum side side, const struct report_group *group)
{
	ptrdiff_t at = 0;

	while (at < arrlen(jvm->phases) &&
	       (jvm->phases[at].kind != group->kind || strcmp(jvm->phases[at].name, group->name)))
		at++;
	if (at == arrlen(jvm->phases))
		arrput(jvm->phases, ((struct diff_phase){ group->name, group->kind }));
	arrput(jvm->phases[at].sides[side].groups, group);
	if (group->kind == PHASE_PAUSE)
		arrput(jvm->pauses.sides[side].groups, group);
}

static int64_t largest_total(const struct diff_phase *phase)
{
	return MAX(phase->sides[BEFORE].times.total_ns, phase->sides[AFTER].times.total_ns);
}

DEFINE_ORDER(by_total, struct diff_phase,
	     COMPARE(largest_total(b), largest_total(a)) ?: strcmp(a->name, b->name))

static void choose_scale(struct diff_jvm *jvm, struct strings *strings)
{
	bool timed = jvm->span_ns[BEFORE] > 0 && jvm->span_ns[AFTER] > 0;
	double sizes[SIDE_COUNT] = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		arr_each (phase, jvm->phases)
			sizes[side] += (double)phase->sides[side].times.count;
		if (timed)
			sizes[side] = (double)jvm->span_ns[side];
	}
	jvm->scale = sizes[BEFORE] > 0 && sizes[AFTER] > 0 ? sizes[AFTER] / sizes[BEFORE] : 1;
	jvm->scaling = strings__format(strings, "before is scaled by %.3g, to the same %s",
				       jvm->scale, timed ? "length of run" : "number of phases");
}

/* A total is unknown if any of its terms is. */
static int64_t whole_sum(int64_t sum, int64_t more)
{
	return sum == UNKNOWN || more == UNKNOWN ? UNKNOWN : known_sum(sum, more);
}

/* Of runs that are equally severe, the last stands for them. */
static void add_run(struct diff_jvm *jvm, enum side side, const struct report_jvm *run)
{
	struct harm *harm = &jvm->harm[side];

	arr_each (group, run->groups)
		if (group->kind != PHASE_SAFEPOINT || jvm->safepoints_known)
			add_group(jvm, side, group);
	jvm->span_ns[side] = whole_sum(jvm->span_ns[side], run->span_ns);
	harm->stopped_ns = whole_sum(harm->stopped_ns, run->harm.stopped_ns);
	harm->stalled_ns = whole_sum(harm->stalled_ns, run->harm.stalled_ns);
	harm->denied_ns = whole_sum(harm->denied_ns, run->harm.denied_ns);
	harm->longest_ns = MAX(harm->longest_ns, run->harm.longest_ns);
	if (!jvm->worst[side] || run->verdict.severity >= jvm->worst[side]->verdict.severity)
		jvm->worst[side] = run;
}

void diff_jvm__compare(struct diff_jvm *jvm, struct strings *strings)
{
	jvm->pauses = (struct diff_phase){ "All pauses", PHASE_PAUSE };
	jvm->traced = jvm->runs[BEFORE][0]->trace && jvm->runs[AFTER][0]->trace;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		jvm->harm[side].longest_ns = UNKNOWN;
		arr_each (run, jvm->runs[side])
			add_run(jvm, side, *run);
	}
	int tested = describe(&jvm->pauses, jvm->span_ns);

	arr_each (phase, jvm->phases)
		tested += describe(phase, jvm->span_ns);
	compare(&jvm->pauses, tested * TESTS_PER_PHASE);
	arr_each (phase, jvm->phases)
		compare(phase, tested * TESTS_PER_PHASE);
	arr_sort(jvm->phases, by_total);
	choose_scale(jvm, strings);
}
