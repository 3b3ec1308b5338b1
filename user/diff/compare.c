/*
 * Pools each phase's samples and decides whether it changed. A change must be unlikely by chance,
 * counting every test made for the JVM (Bonferroni), and large enough to matter: with a million
 * pauses, any two runs differ "significantly".
 */
#include <math.h>

#include "analysis/tally.h"
#include "diff/diff.h"
#include "diff/significance.h"

#define SIGNIFICANCE 0.05
#define SMALLEST_CHANGE 0.05
#define TESTS_PER_PHASE 3

/* The groups that make up one phase. */
struct pool {
	const char *name;
	enum phase_kind kind;
	const struct report_group **groups[SIDE_COUNT];
	int64_t counts[SIDE_COUNT];
};

/* All three are ascending. */
static float *merged(const float *a, const float *b)
{
	ptrdiff_t from_a = 0, from_b = 0;
	float *values = NULL;

	while (from_a < arrlen(a) || from_b < arrlen(b)) {
		if (from_b >= arrlen(b) || (from_a < arrlen(a) && a[from_a] <= b[from_b]))
			arrput(values, a[from_a++]);
		else
			arrput(values, b[from_b++]);
	}
	return values;
}

/* By halves, so that a log of many restarts is not merged in quadratic time. */
static float *merge_groups(const struct report_group **groups, ptrdiff_t count)
{
	if (count <= 1)
		return count ? merged(groups[0]->wall_ms, NULL) : NULL;
	float *first = merge_groups(groups, count / 2);
	float *second = merge_groups(groups + count / 2, count - count / 2);
	float *values = merged(first, second);

	arrfree(first);
	arrfree(second);
	return values;
}

/* By nearest rank, as in a report. */
static int64_t percentile(const float *sorted_ms, int64_t max_ns, int percent)
{
	ptrdiff_t rank = (arrlen(sorted_ms) * percent + 99) / 100;
	double ns = (double)sorted_ms[rank - 1] * MSEC;

	return rank == arrlen(sorted_ms) || ns >= (double)max_ns ? max_ns : llround(ns);
}

static struct diff_side describe(const struct report_group **groups, const float *sorted_ms,
				 int64_t span_ns)
{
	struct diff_side side = {
		.times = { arrlen(sorted_ms), 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
		.mean_ns = UNKNOWN,
		.accounted = arrlen(sorted_ms) > 0,
	};
	struct report_pauses *times = &side.times;

	side.per_minute = span_ns > 0 ? (double)times->count * 60 * SECOND / (double)span_ns : NAN;
	if (!times->count)
		return side;
	arr_each (group, groups) {
		times->total_ns = tally__sum(times->total_ns, (*group)->total_ns);
		times->max_ns = MAX(times->max_ns, (*group)->max_ns);
		side.accounted &= (*group)->account != NULL;
		for (enum cause part = 0; (*group)->account && part < PART_COUNT; part++)
			side.mean_parts_ns[part] += (*group)->account->parts[part];
	}
	for (enum cause part = 0; part < PART_COUNT; part++)
		side.mean_parts_ns[part] /= times->count;
	side.mean_ns = times->total_ns / times->count;
	times->p50_ns = percentile(sorted_ms, times->max_ns, 50);
	times->p90_ns = percentile(sorted_ms, times->max_ns, 90);
	times->p99_ns = percentile(sorted_ms, times->max_ns, 99);
	return side;
}

/* Whether the figure moved in that direction by enough to matter. */
static bool moved(int64_t before, int64_t after, int direction)
{
	return direction * ((double)after - (double)before) > SMALLEST_CHANGE * (double)before;
}

static void judge(struct diff_phase *phase, float *const *sorted_ms, int tests)
{
	const struct diff_side *before = &phase->sides[BEFORE], *after = &phase->sides[AFTER];
	struct samples first = { sorted_ms[BEFORE], arrlenu(sorted_ms[BEFORE]) };
	struct samples second = { sorted_ms[AFTER], arrlenu(sorted_ms[AFTER]) };
	const struct {
		struct test_result result;
		int64_t before_ns, after_ns;
	} checks[TESTS_PER_PHASE] = {
		{ significance__of_shift(first, second), before->times.p50_ns,
		  after->times.p50_ns },
		{ significance__of_tail(first, second, 0.1), before->times.p90_ns,
		  after->times.p90_ns },
		{ significance__of_tail(first, second, 0.01), before->times.p99_ns,
		  after->times.p99_ns },
	};
	bool faster = false, slower = false;

	phase->p = 1;
	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		int direction = checks[i].result.direction;
		double p = checks[i].result.p * tests;

		phase->p = MIN(phase->p, p);
		if (p < SIGNIFICANCE &&
		    (moved(checks[i].before_ns, checks[i].after_ns, direction) ||
		     moved(before->mean_ns, after->mean_ns, direction)))
			*(direction > 0 ? &slower : &faster) = true;
	}
	if (faster || slower)
		phase->change = !slower ? CHANGE_FASTER : !faster ? CHANGE_SLOWER : CHANGE_MIXED;
	else
		phase->change = phase->few_samples ? CHANGE_TOO_FEW : CHANGE_NONE;
}

static bool can_test(const struct pool *pool)
{
	return MIN(pool->counts[BEFORE], pool->counts[AFTER]) >= DIFF_FEWEST_SAMPLES;
}

static struct diff_phase compare(const struct diff_jvm *jvm, const struct pool *pool, int tests)
{
	const int64_t *counts = pool->counts;
	struct diff_phase phase = {
		.name = pool->name,
		.kind = pool->kind,
		.change = CHANGE_TOO_FEW,
		.few_samples = MIN(counts[BEFORE], counts[AFTER]) < DIFF_ENOUGH_SAMPLES,
		.p = NAN,
	};
	float *sorted_ms[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		sorted_ms[side] = merge_groups(pool->groups[side], arrlen(pool->groups[side]));
		phase.sides[side] =
			describe(pool->groups[side], sorted_ms[side], jvm->span_ns[side]);
	}
	if (can_test(pool))
		judge(&phase, sorted_ms, tests);
	else if (!counts[BEFORE] != !counts[AFTER])
		phase.change = counts[AFTER] ? CHANGE_NEW : CHANGE_GONE;
	arrfree(sorted_ms[BEFORE]);
	arrfree(sorted_ms[AFTER]);
	return phase;
}

static void add_group(struct pool *pool, enum side side, const struct report_group *group)
{
	arrput(pool->groups[side], group);
	pool->counts[side] += group->count;
}

/* The first pool is of all pauses. */
static void add_run(struct pool **pools, enum side side, const struct report_jvm *run)
{
	arr_each (group, run->groups) {
		ptrdiff_t at = 1;

		while (at < arrlen(*pools) &&
		       ((*pools)[at].kind != group->kind || strcmp((*pools)[at].name, group->name)))
			at++;
		if (at == arrlen(*pools))
			arrput(*pools, ((struct pool){ .name = group->name, .kind = group->kind }));
		add_group(&(*pools)[at], side, group);
		if (group->kind == PHASE_PAUSE)
			add_group(*pools, side, group);
	}
}

static int64_t largest_total(const struct diff_phase *phase)
{
	return MAX(phase->sides[BEFORE].times.total_ns, phase->sides[AFTER].times.total_ns);
}

static int by_total(const void *a, const void *b)
{
	const struct diff_phase *x = a, *y = b;

	return COMPARE(largest_total(y), largest_total(x)) ?: strcmp(x->name, y->name);
}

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

void diff_jvm__compare(struct diff_jvm *jvm, struct strings *strings)
{
	struct pool *pools = NULL;
	int tests = 0;

	arrput(pools, ((struct pool){ .name = "All pauses", .kind = PHASE_PAUSE }));
	jvm->traced = true;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		int64_t *span_ns = &jvm->span_ns[side];

		arr_each (run, jvm->runs[side]) {
			add_run(&pools, side, *run);
			jvm->traced &= (*run)->traced;
			*span_ns = *span_ns == UNKNOWN || (*run)->span_ns == UNKNOWN
					   ? UNKNOWN
					   : tally__sum(*span_ns, (*run)->span_ns);
		}
	}
	arr_each (pool, pools)
		tests += can_test(pool) * TESTS_PER_PHASE;
	arr_each (pool, pools) {
		if (pool == pools)
			jvm->pauses = compare(jvm, pool, tests);
		else
			arrput(jvm->phases, compare(jvm, pool, tests));
		arrfree(pool->groups[BEFORE]);
		arrfree(pool->groups[AFTER]);
	}
	arrfree(pools);
	arr_sort(jvm->phases, by_total);
	choose_scale(jvm, strings);
}
