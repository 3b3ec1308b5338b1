#include "analysis/triage_signs.h"

#include <math.h>

#include "analysis/tally.h"

/* Shorter pauses are mostly wake-ups and bookkeeping, and use less than a CPU when healthy. */
#define BRIEF_NS (20 * MSEC)
#define SLOW_SAFEPOINT_NS (50 * MSEC)
/* New memory is touched by the pause that commits it and by the next few. */
#define PAUSES_AFTER_REGROWTH 4

static void charge(struct toll *toll, int64_t ns)
{
	toll->count++;
	toll->ns = tally__sum(toll->ns, ns);
	toll->worst_ns = MAX(toll->worst_ns, ns);
}

static void add_times(struct cpu_sum *sum, const struct report_phase *phase)
{
	sum->count++;
	sum->wall_ns = tally__sum(sum->wall_ns, phase->wall_ns);
	sum->user_ns = tally__sum(sum->user_ns, phase->user_ns);
	sum->sys_ns = tally__sum(sum->sys_ns, phase->sys_ns);
}

static double cpu_of(const struct cpu_sum *sum)
{
	return (double)sum->user_ns + (double)sum->sys_ns;
}

/* The most that the process can have run: each of `user` and `sys` may be a tick short. */
static double most_cpu(const struct report_phase *phase)
{
	return (double)phase->user_ns + (double)phase->sys_ns + 2 * TICK_NS;
}

/* Survivor spaces make the capacity waver, so only a change of a fifth counts. */
static void follow_heap(struct signs *signs, const struct gclog_phase *logged)
{
	int64_t capacity = logged->heap_capacity;

	if (logged->uncommitted > 0 && !signs->shrunk) {
		signs->shrunk = true;
		signs->shrinks++;
	}
	if (capacity <= 0)
		return;
	signs->since_regrowth += signs->since_regrowth <= PAUSES_AFTER_REGROWTH;
	if (signs->shrunk && capacity - capacity / 5 > signs->capacity) {
		signs->regrowths++;
		signs->shrunk = false;
	}
	if (!signs->shrunk && capacity < signs->capacity - signs->capacity / 5) {
		signs->shrinks++;
		signs->shrunk = true;
	}
	if (signs->shrunk ? capacity < signs->capacity : capacity > signs->capacity) {
		signs->capacity = capacity;
		if (!signs->shrunk && signs->regrowths)
			signs->since_regrowth = 0;
	}
	if (signs->shrunk && (!signs->lowest_capacity || capacity < signs->lowest_capacity))
		signs->lowest_capacity = capacity;
	signs->highest_capacity = MAX(signs->highest_capacity, capacity);
}

/* Other pauses are often serial by design. */
static bool is_parallel(const struct report_phase *phase)
{
	return !(phase->traits & FAILURES) &&
	       (strstr(phase->name, "Young") || strstr(phase->name, "Mixed"));
}

/* What the log's own pauses reach is a surer yardstick than the number of workers. */
static double usual_cpus(const struct signs *signs)
{
	double seen = signs->young.wall_ns >= 5 * JUDGED_NS
			      ? cpu_of(&signs->young) / (double)signs->young.wall_ns
			      : 0;

	return signs->workers
		       ? MIN(MAX(seen, (double)signs->workers * 0.75), (double)signs->workers)
		       : seen;
}

static struct clue judge_pause(const struct signs *signs, const struct report_phase *phase)
{
	double wall = (double)phase->wall_ns, real = (double)phase->real_ns, cpu = most_cpu(phase);
	double sys = (double)phase->sys_ns - TICK_NS, untimed = real - TICK_NS - wall;
	double span = MAX(wall, real - TICK_NS);
	bool regrew = signs->regrowths && signs->since_regrowth <= PAUSES_AFTER_REGROWTH;

	/* Times that cannot be this pause's: spliced from another record, or the clock stepped. */
	if (real < wall / 2)
		return (struct clue){ .sign = SIGN_NONE };
	if (untimed >= JUDGED_NS && untimed > wall && cpu < real / 2)
		return (struct clue){ .sign = SIGN_UNTIMED, .lost_ns = (int64_t)untimed };
	if (wall < JUDGED_NS)
		return (struct clue){ .sign = SIGN_NONE };
	if (cpu < 0.7 * MIN(span, real))
		return (struct clue){ .sign = SIGN_OFF_CPU,
				      .lost_ns = (int64_t)(wall * (1 - cpu / span)) };
	if (sys > cpu * (regrew ? 0.3 : 0.5))
		return (struct clue){ .sign = regrew ? SIGN_REGROWTH : SIGN_HIGH_SYS,
				      .lost_ns = (int64_t)(wall * sys / cpu) };

	double usual = usual_cpus(signs);

	if (cpu / wall < usual / 3 && is_parallel(phase))
		return (struct clue){ .sign = SIGN_IDLE_WORKERS,
				      .lost_ns = (int64_t)(wall - cpu / usual),
				      .usual_cpus = (float)usual };
	return (struct clue){ .sign = SIGN_NONE };
}

static struct clue add_pause(struct signs *signs, const struct report_phase *phase)
{
	struct clue clue = { .sign = SIGN_NONE };

	if (!has_cpu_times(phase)) {
		if (phase->wall_ns >= JUDGED_NS)
			charge(&signs->blind, phase->wall_ns);
		return clue;
	}
	add_times(&signs->timed, phase);
	if (phase->wall_ns >= JUDGED_NS || phase->real_ns >= JUDGED_NS)
		clue = judge_pause(signs, phase);
	if (clue.sign == SIGN_NONE && phase->wall_ns >= BRIEF_NS && phase->wall_ns < JUDGED_NS)
		add_times(&signs->brief, phase);
	return clue;
}

/* CMS's abortable preclean sleeps by design, and without `active_ns` yielding looks like waiting.
 */
static struct clue add_concurrent(struct signs *signs, const struct report_phase *phase,
				  int64_t active_ns)
{
	struct clue clue = { .sign = SIGN_NONE };

	signs->concurrent_ns = tally__sum(signs->concurrent_ns, phase->wall_ns);
	signs->longest_concurrent_ns = MAX(signs->longest_concurrent_ns, phase->wall_ns);
	if (active_ns < JUDGED_NS || !has_cpu_times(phase) || phase->real_ns < active_ns / 2 ||
	    most_cpu(phase) >= 0.6 * (double)active_ns || strcasestr(phase->name, "abortable"))
		return clue;
	clue.sign = SIGN_OFF_CPU;
	clue.lost_ns = active_ns - (int64_t)most_cpu(phase);
	charge(&signs->concurrent, clue.lost_ns);
	return clue;
}

static struct clue judge_safepoint(const struct report_phase *phase)
{
	if ((phase->traits & TRAIT_TIME_TO_SAFEPOINT) && phase->wall_ns >= SLOW_SAFEPOINT_NS)
		return (struct clue){ .sign = SIGN_SLOW_SAFEPOINT, .lost_ns = phase->wall_ns };
	if (phase->wall_ns >= JUDGED_NS)
		return (struct clue){ .sign = SIGN_OTHER_STOP, .lost_ns = phase->wall_ns };
	return (struct clue){ .sign = SIGN_NONE };
}

void signs__observe(struct signs *signs, const struct report_phase *phase,
		    const struct gclog_phase *logged)
{
	follow_heap(signs, logged);
	if (phase->kind != PHASE_PAUSE)
		return;
	if (phase->workers > 0)
		signs->workers = phase->workers;
	if (phase->wall_ns >= BRIEF_NS && has_cpu_times(phase) && is_parallel(phase))
		add_times(&signs->young, phase);
}

struct clue signs__add(struct signs *signs, const struct report_phase *phase,
		       const struct gclog_phase *logged)
{
	struct clue clue = { .sign = SIGN_NONE };

	signs__observe(signs, phase, logged);
	if (phase->kind == PHASE_CONCURRENT) {
		clue = add_concurrent(signs, phase, logged->active_ns);
		clue.active_ns = logged->active_ns;
		return clue;
	}
	if (phase->kind == PHASE_PAUSE)
		clue = add_pause(signs, phase);
	else if (phase->kind == PHASE_SAFEPOINT && phase->wall_ns >= SLOW_SAFEPOINT_NS)
		clue = judge_safepoint(phase);
	clue.harm = harm__of(phase->kind, phase->traits);
	if (clue.harm)
		charge(&signs->harms[clue.harm], phase->wall_ns);
	if (clue.harm && (phase->traits & TRAIT_FULL) && phase->heap_capacity > 0 &&
	    phase->heap_after > phase->heap_capacity - phase->heap_capacity / 5)
		signs->full_heaps++;
	if (clue.sign)
		charge(&signs->stopped[clue.sign], clue.lost_ns);
	if (phase->kind != PHASE_STALL) {
		signs->stopped_ns = tally__sum(signs->stopped_ns, phase->wall_ns);
		signs->longest_stop_ns = MAX(signs->longest_stop_ns, phase->wall_ns);
	}
	return clue;
}

/* A figure's error is under a tick and has no bias, so the error of a sum grows as its root. */
static void judge_brief_pauses(struct signs *signs)
{
	const struct cpu_sum *brief = &signs->brief;
	double error = 2 * TICK_NS * sqrt((double)brief->count), wall = (double)brief->wall_ns;
	double cpu = cpu_of(brief) + error, sys = (double)brief->sys_ns - error;
	bool waited = cpu < 0.6 * wall;
	struct toll *toll = &signs->stopped[waited ? SIGN_OFF_CPU : SIGN_HIGH_SYS];

	if (brief->count < 5 || (!waited && (sys <= cpu / 2 || signs->regrowths >= 2)))
		return;
	toll->count += brief->count;
	toll->ns = tally__sum(toll->ns, (int64_t)(waited ? wall - cpu : wall * sys / cpu));
}

/* Even the shortest pauses count here. The ticks of `sys` are a count of chance hits. */
static void judge_regrowth(struct signs *signs)
{
	const struct cpu_sum *timed = &signs->timed;
	double cpu = cpu_of(timed),
	       sys = (double)timed->sys_ns - 3 * sqrt((double)timed->sys_ns * TICK_NS);
	struct toll *toll = &signs->stopped[SIGN_REGROWTH];

	if (signs->regrowths < 2 || sys <= 0.3 * cpu)
		return;
	toll->count = timed->count;
	toll->ns = MAX(toll->ns, (int64_t)(sys * MIN((double)timed->wall_ns / cpu, 1)));
}

void signs__finish(struct signs *signs)
{
	judge_brief_pauses(signs);
	judge_regrowth(signs);
}

bool signs__matter(const struct signs *signs, enum sign sign)
{
	const struct toll *toll = &signs->stopped[sign];

	if (sign == SIGN_OFF_CPU && signs->concurrent.ns >= SECOND &&
	    signs->concurrent.ns >= signs->concurrent_ns / 5)
		return true;
	if (toll->ns < JUDGED_NS)
		return false;
	if (sign == SIGN_OTHER_STOP && toll->ns < 5 * JUDGED_NS)
		return false;
	/* Serial work explains idle workers as well, so one such pause is not enough. */
	if (sign == SIGN_IDLE_WORKERS)
		return toll->ns >= signs->stopped_ns / 5;
	return toll->ns >= signs->stopped_ns / 10 || toll->worst_ns >= SECOND ||
	       (toll->worst_ns >= JUDGED_NS && toll->worst_ns >= signs->longest_stop_ns / 2);
}

/* A lack of CPU delays safepoints too, but it then delays the pauses about as much. */
static bool is_one_thread_late(const struct signs *signs, const struct report_jvm *jvm)
{
	int64_t worst_ns = signs->stopped[SIGN_SLOW_SAFEPOINT].worst_ns;

	return !signs__matter(signs, SIGN_OFF_CPU) &&
	       (worst_ns >= 5 * JUDGED_NS || worst_ns / 2 >= jvm->pauses.max_ns);
}

enum cause signs__cause(const struct signs *signs, enum sign sign, const struct report_jvm *jvm)
{
	bool crowded = jvm->cpus > 0 && jvm->parallel_workers / 2 > jvm->cpus;

	switch (sign) {
	case SIGN_NONE:
		return CAUSE_NONE;
	case SIGN_UNTIMED:
		return signs__matter(signs, SIGN_OFF_CPU) &&
				       signs->stopped[SIGN_OFF_CPU].ns > signs->stopped[sign].ns
			       ? CAUSE_UNKNOWN
			       : CAUSE_LOG_WRITE;
	case SIGN_REGROWTH:
		return CAUSE_PAGE_FAULTS;
	case SIGN_HIGH_SYS:
	case SIGN_IDLE_WORKERS:
		return crowded ? CAUSE_TOO_MANY_GC_THREADS : CAUSE_UNKNOWN;
	case SIGN_SLOW_SAFEPOINT:
		return is_one_thread_late(signs, jvm) ? CAUSE_SAFEPOINT_DELAY : CAUSE_UNKNOWN;
	default:
		return CAUSE_UNKNOWN;
	}
}
