#include "analysis/log/signs.h"

#include <math.h>

/* Shorter pauses are mostly wake-ups and bookkeeping, and use less than a CPU when healthy. */
#define BRIEF_NS (20 * MSEC)
#define SLOW_SAFEPOINT_NS (50 * MSEC)
/* New memory is touched by the pause that commits it and by the next few. */
#define PAUSES_AFTER_REGROWTH 4

static void add_times(struct cpu_times *sum, const struct report_phase *phase)
{
	sum->count++;
	sum->wall_ns = known_sum(sum->wall_ns, phase->wall_ns);
	sum->user_ns = known_sum(sum->user_ns, phase->user_ns);
	sum->sys_ns = known_sum(sum->sys_ns, phase->sys_ns);
}

/* The most that the process can have run: each of `user` and `sys` may be a tick short. */
static double most_cpu(const struct report_phase *phase)
{
	return (double)phase->user_ns + (double)phase->sys_ns + 2 * LOG_TICK_NS;
}

/* Other pauses are often serial by design. */
static bool is_parallel(const struct report_phase *phase)
{
	return !(phase->traits & TRAITS_OF_FAILURE) &&
	       (strstr(phase->name, "Young") || strstr(phase->name, "Mixed"));
}

/* What the log's own pauses reach is a surer yardstick than the number of workers. */
static double usual_cpus(const struct sign_finder *finder)
{
	double workers = (double)finder->workers, wall = (double)finder->young.wall_ns;
	double seen = wall >= JUDGED_SUM_NS ? cpu_times__ns(&finder->young) / wall : 0;

	return finder->workers ? MIN(MAX(seen, workers * 0.75), workers) : seen;
}

static void suspect(struct report_phase *phase, enum sign sign, double ns)
{
	phase->sign = sign;
	phase->suspect_ns = (int64_t)ns;
}

static void judge_cpu_times(const struct sign_finder *finder, struct report_phase *phase)
{
	double wall = (double)phase->wall_ns, real = (double)phase->real_ns, cpu = most_cpu(phase);
	double sys = (double)phase->sys_ns - LOG_TICK_NS, untimed = real - LOG_TICK_NS - wall;
	double span = MAX(wall, real - LOG_TICK_NS), usual = usual_cpus(finder);
	bool regrew = finder->heap.regrowths &&
		      finder->heap.phases_since_regrowth <= PAUSES_AFTER_REGROWTH;

	/* Times that cannot be this pause's: spliced from another record, or the clock stepped. */
	if (real < wall / 2)
		return;
	phase->usual_cpus = (float)usual;
	if (untimed >= JUDGED_NS && untimed > wall && cpu < real / 2)
		suspect(phase, SIGN_UNTIMED, untimed);
	else if (wall < JUDGED_NS)
		return;
	else if (cpu < 0.7 * MIN(span, real))
		suspect(phase, SIGN_OFF_CPU, wall * (1 - cpu / span));
	else if (sys > cpu * (regrew ? 0.3 : 0.5))
		suspect(phase, regrew ? SIGN_REGROWTH : SIGN_HIGH_SYS, wall * sys / cpu);
	else if (cpu / wall < usual / 3 && is_parallel(phase))
		suspect(phase, SIGN_IDLE_WORKERS, wall - cpu / usual);
}

static void judge_pause(struct sign_finder *finder, struct report_phase *phase)
{
	if (!has_cpu_times(phase)) {
		if (phase->wall_ns >= JUDGED_NS)
			total__add(&finder->signs.untimed_pauses, phase->wall_ns);
		return;
	}
	add_times(&finder->signs.timed, phase);
	if (phase->wall_ns >= JUDGED_NS || phase->real_ns >= JUDGED_NS)
		judge_cpu_times(finder, phase);
	if (!phase->sign && phase->wall_ns >= BRIEF_NS && phase->wall_ns < JUDGED_NS)
		add_times(&finder->brief, phase);
}

/* CMS's abortable preclean sleeps by design. Without `active_ns`, yielding looks like waiting. */
static void judge_concurrent(struct signs *signs, struct report_phase *phase)
{
	int64_t active_ns = phase->active_ns;

	total__add(&signs->concurrent, phase->wall_ns);
	if (active_ns < JUDGED_NS || !has_cpu_times(phase) || phase->real_ns < active_ns / 2 ||
	    most_cpu(phase) >= 0.6 * (double)active_ns || strcasestr(phase->name, "abortable"))
		return;
	suspect(phase, SIGN_OFF_CPU, (double)active_ns - most_cpu(phase));
	total__add(&signs->concurrent_off_cpu, phase->suspect_ns);
}

/* Beside a longer pause, the rest of its safepoint is not what is wrong. */
static void judge_safepoint(struct report_phase *phase, int64_t paused_ns)
{
	bool reaching = phase->traits & TRAIT_TIME_TO_SAFEPOINT;

	if (phase->wall_ns >= (reaching ? SLOW_SAFEPOINT_NS : MAX(JUDGED_NS, paused_ns)))
		suspect(phase, reaching ? SIGN_SLOW_SAFEPOINT : SIGN_OTHER_STOP,
			(double)phase->wall_ns);
}

void sign_finder__learn(struct sign_finder *finder, const struct report_phase *phase,
			int64_t uncommitted)
{
	heap_history__add(&finder->heap, phase->heap_capacity, uncommitted);
	if (phase->kind != PHASE_PAUSE)
		return;
	if (phase->workers > 0)
		finder->workers = phase->workers;
	if (phase->wall_ns >= BRIEF_NS && has_cpu_times(phase) && is_parallel(phase))
		add_times(&finder->young, phase);
}

void sign_finder__judge(struct sign_finder *finder, struct report_phase *phase, int64_t paused_ns)
{
	struct signs *signs = &finder->signs;
	enum damage damage = damage__of(phase->kind, phase->traits);

	if (phase->kind == PHASE_CONCURRENT)
		judge_concurrent(signs, phase);
	else if (phase->kind == PHASE_PAUSE)
		judge_pause(finder, phase);
	else if (phase->kind == PHASE_SAFEPOINT)
		judge_safepoint(phase, paused_ns);
	if (phase_kind__stops(phase->kind)) {
		total__add(&signs->stops, phase->wall_ns);
		if (phase->sign)
			total__add(&signs->stopped[phase->sign], phase->suspect_ns);
	}
	if (!damage)
		return;
	total__add(&signs->damage[damage], phase->wall_ns);
	if ((phase->traits & TRAIT_FULL) && phase->heap_capacity > 0 &&
	    phase->heap_after > phase->heap_capacity - phase->heap_capacity / 5)
		signs->full_heaps++;
}

/* A figure's error is under a tick and has no bias, so the error of a sum grows as its root. */
static void judge_brief_pauses(struct sign_finder *finder)
{
	const struct cpu_times *brief = &finder->brief;
	double error = 2 * LOG_TICK_NS * sqrt((double)brief->count), wall = (double)brief->wall_ns;
	double cpu = cpu_times__ns(brief) + error, sys = (double)brief->sys_ns - error;
	bool waited = cpu < 0.6 * wall;
	struct total *total = &finder->signs.stopped[waited ? SIGN_OFF_CPU : SIGN_HIGH_SYS];

	if (brief->count < 5 || (!waited && (sys <= cpu / 2 || finder->heap.regrowths >= 2)))
		return;
	total->count += brief->count;
	total->ns = known_sum(total->ns, (int64_t)(waited ? wall - cpu : wall * sys / cpu));
}

/* Even the shortest pauses count here. The ticks of `sys` are a count of chance hits. */
static void judge_regrowth(struct sign_finder *finder)
{
	const struct cpu_times *timed = &finder->signs.timed;
	double cpu = cpu_times__ns(timed);
	double sys = (double)timed->sys_ns - 3 * sqrt((double)timed->sys_ns * LOG_TICK_NS);
	struct total *total = &finder->signs.stopped[SIGN_REGROWTH];

	if (finder->heap.regrowths < 2 || sys <= 0.3 * cpu)
		return;
	total->count = timed->count;
	total->ns = MAX(total->ns, (int64_t)(sys * MIN((double)timed->wall_ns / cpu, 1)));
}

void sign_finder__finish(struct sign_finder *finder)
{
	judge_brief_pauses(finder);
	judge_regrowth(finder);
}
