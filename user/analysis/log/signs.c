#include "analysis/log/signs.h"

#include <math.h>

#include "model/thresholds.h"

/* Shorter pauses are mostly wake-ups and bookkeeping, and use less than a CPU when healthy. */
#define BRIEF_NS (20 * MSEC)
#define SLOW_SAFEPOINT_NS (50 * MSEC)
/* New memory is touched by the pause that commits it and by the next few. */
#define PAUSES_AFTER_REGROWTH 4
#define KEPT_CONCURRENT 64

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

/* Other pauses are often serial by design, and so is the processing of references. */
static bool is_parallel(const struct report_phase *phase)
{
	return !(phase->traits & (TRAITS_OF_FAILURE & ~TRAIT_EVACUATION_FAILURE)) &&
	       !phase->reference_ns &&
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
static void judge_concurrent(struct sign_finder *finder, struct report_phase *phase)
{
	struct signs *signs = &finder->signs;
	struct cost *cost = &finder->toll.costs[SUSPECT_OF_SIGN(SIGN_OFF_CPU)];
	int64_t active_ns = phase->active_ns;

	total__add(&signs->concurrent, phase->wall_ns);
	if (active_ns < JUDGED_NS || !has_cpu_times(phase) || phase->real_ns < active_ns / 2 ||
	    most_cpu(phase) >= 0.6 * (double)active_ns || strcasestr(phase->name, "abortable"))
		return;
	suspect(phase, SIGN_OFF_CPU, (double)active_ns - most_cpu(phase));
	total__add(&signs->concurrent_off_cpu, phase->suspect_ns);
	cost->concurrent_ns = signs->concurrent_off_cpu.ns;
	if (phase->suspect_ns >= active_ns - active_ns / STARVED_FACTOR)
		cost->slowed_ns = known_sum(cost->slowed_ns, active_ns);
}

/*
 * Beside a longer pause, the rest of its safepoint is not what is wrong. A stop with no pause is
 * its operation's, unless it may hide the time to reach it.
 */
static void judge_safepoint(struct sign_finder *finder, struct report_phase *phase,
			    int64_t paused_ns)
{
	bool reaching = phase->traits & TRAIT_TIME_TO_SAFEPOINT;

	finder->has_safepoints = true;
	finder->has_reaching |= reaching;
	/* A heap dump may begin with a collection. */
	if (!reaching && phase->reason == CAUSE_VM_OPERATION && phase->gc_id != UNKNOWN)
		return;
	if (!reaching && phase->gc_id == UNKNOWN &&
	    (finder->has_reaching || strcmp(phase->name, "Safepoint") != 0))
		return;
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
	if (phase->wall_ns >= BRIEF_NS && has_cpu_times(phase) && is_parallel(phase) &&
	    !(phase->traits & TRAIT_EVACUATION_FAILURE))
		add_times(&finder->young, phase);
}

/* Workers idle in a failed evacuation for that reason, so the failure keeps all its time. */
static bool is_side_effect(const struct report_phase *phase)
{
	return phase->sign == SIGN_IDLE_WORKERS && phase->traits & TRAIT_EVACUATION_FAILURE;
}

static void weigh_stop(struct sign_finder *finder, const struct report_phase *phase,
		       int64_t start_ns)
{
	bool is_apart = is_side_effect(phase) || phase->sign == SIGN_UNTIMED;
	int64_t suspect_ns = is_apart ? 0 : MIN(MAX(phase->suspect_ns, 0), phase->wall_ns);
	int64_t reference_ns = MIN(phase->reference_ns, phase->wall_ns - suspect_ns);
	struct charge charges[3] = { { phase->reason,
				       phase->wall_ns - suspect_ns - reference_ns } };
	size_t count = 1;

	if (reference_ns)
		charges[count++] = (struct charge){ CAUSE_REFERENCE_PROCESSING, reference_ns };
	if (suspect_ns)
		charges[count++] = (struct charge){ SUSPECT_OF_SIGN(phase->sign), suspect_ns };
	scales__add(&finder->scales, phase, start_ns, charges, count);
	if (!is_apart)
		return;
	int64_t whole_ns = phase->sign == SIGN_UNTIMED ? phase->real_ns : phase->suspect_ns;

	cost__add_harm(&finder->toll.costs[SUSPECT_OF_SIGN(phase->sign)],
		       severity_of_length(whole_ns),
		       &(struct harm){ .stopped_ns = phase->suspect_ns, .longest_ns = whole_ns });
}

/* The time by which `real` outlasts a pause is stopped time. Safepoint lines have it already. */
static void settle_untimed(struct sign_finder *finder)
{
	struct toll *toll = &finder->toll;
	const struct harm *untimed = toll->costs[SUSPECT_OF_SIGN(SIGN_UNTIMED)].from;
	struct harm *other = toll->costs[SUSPECT_OF_SIGN(SIGN_OTHER_STOP)].from;

	if (!finder->has_safepoints) {
		toll->harm.stopped_ns = known_sum(toll->harm.stopped_ns, untimed->stopped_ns);
		toll->harm.longest_ns = MAX(toll->harm.longest_ns, untimed->longest_ns);
	}
	for (enum severity each = 0; each < SEVERITY_COUNT; each++) {
		other[each].stopped_ns = MAX(other[each].stopped_ns - untimed[each].stopped_ns, 0);
		other[each].longest_ns = MIN(other[each].longest_ns, other[each].stopped_ns);
	}
}

static void weigh_stall(struct sign_finder *finder, struct report_phase *phase, int64_t start_ns)
{
	struct signs *signs = &finder->signs;

	if (start_ns != UNKNOWN && report_phase__holds_application(phase))
		phase->awaited = timed_phases__awaited(finder->concurrent, phase, start_ns);
	if (phase->awaited.name && phase->wall_ns > signs->damage[DAMAGE_STALL].longest_ns)
		signs->longest_awaited = phase->awaited;
	scales__add(&finder->scales, phase, start_ns,
		    &(struct charge){ phase->reason, phase->wall_ns }, 1);
}

static void keep_concurrent(struct sign_finder *finder, const struct report_phase *phase,
			    int64_t start_ns)
{
	if (arrlen(finder->concurrent) == 2 * KEPT_CONCURRENT)
		arr_drop_first(finder->concurrent, KEPT_CONCURRENT);
	if (start_ns != UNKNOWN)
		timed_phases__add(&finder->concurrent, phase, start_ns);
}

void sign_finder__judge(struct sign_finder *finder, struct report_phase *phase, int64_t start_ns,
			int64_t paused_ns)
{
	struct signs *signs = &finder->signs;

	if (phase->kind == PHASE_CONCURRENT) {
		judge_concurrent(finder, phase);
		keep_concurrent(finder, phase, start_ns);
	} else if (phase->kind == PHASE_STALL) {
		weigh_stall(finder, phase, start_ns);
	} else {
		if (phase->kind == PHASE_PAUSE)
			judge_pause(finder, phase);
		else
			judge_safepoint(finder, phase, paused_ns);
		total__add(&signs->stops, phase->wall_ns);
		if (phase->sign)
			total__add(&signs->stopped[phase->sign], phase->suspect_ns);
		weigh_stop(finder, phase, start_ns);
	}
	total__add(&signs->damage[damage__of(phase->kind, phase->traits)], phase->wall_ns);
}

/* A sign that only a sum of short pauses shows takes its time from their routine work. */
static void add_to_sign(struct sign_finder *finder, enum sign sign, int64_t ns)
{
	struct signs *signs = &finder->signs;
	struct cost *costs = finder->toll.costs;

	signs->stopped[sign].ns = known_sum(signs->stopped[sign].ns, ns);
	cost__add_harm(&costs[SUSPECT_OF_SIGN(sign)], SEVERITY_HEALTHY,
		       &(struct harm){ .stopped_ns = ns });
	for (enum cause cause = FIRST_OWN_CAUSE; cause < CAUSE_COUNT; cause++) {
		struct harm *from = costs[cause].from;
		int64_t brief_ns =
			from[SEVERITY_HEALTHY].stopped_ns - from[SEVERITY_MINOR].stopped_ns;
		int64_t taken_ns = causes[cause].routine ? MIN(ns, brief_ns) : 0;

		from[SEVERITY_HEALTHY].stopped_ns -= taken_ns;
		ns -= taken_ns;
	}
}

/* A figure's error is under a tick and has no bias, so the error of a sum grows as its root. */
static void judge_brief_pauses(struct sign_finder *finder)
{
	const struct cpu_times *brief = &finder->brief;
	double error = 2 * LOG_TICK_NS * sqrt((double)brief->count), wall = (double)brief->wall_ns;
	double cpu = cpu_times__ns(brief) + error, sys = (double)brief->sys_ns - error;
	bool waited = cpu < 0.6 * wall;
	enum sign sign = waited ? SIGN_OFF_CPU : SIGN_HIGH_SYS;

	if (brief->count < 5 || (!waited && (sys <= cpu / 2 || finder->heap.regrowths >= 2)))
		return;
	finder->signs.stopped[sign].count += brief->count;
	add_to_sign(finder, sign, (int64_t)(waited ? wall - cpu : wall * sys / cpu));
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
	add_to_sign(finder, SIGN_REGROWTH,
		    MAX((int64_t)(sys * MIN((double)timed->wall_ns / cpu, 1)) - total->ns, 0));
}

void sign_finder__finish(struct sign_finder *finder, enum collector collector)
{
	struct toll weighed = scales__take(&finder->scales, collector);

	toll__add(&finder->toll, &weighed);
	settle_untimed(finder);
	scales__release(&finder->scales);
	arrfree(finder->concurrent);
	judge_brief_pauses(finder);
	judge_regrowth(finder);
	finder->signs.toll = toll__pack(&finder->toll);
}
