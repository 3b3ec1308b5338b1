/*
 * Divides a phase's wall time, instant by instant. In order of precedence an instant goes to:
 *
 *   1. a nested pause;
 *   2. unknown, if anything about the crew is;
 *   3. the crew threads that are running or held up, in equal shares;
 *   4. with none of those, the other GC threads that the crew may be waiting for;
 *   5. work: the crew sleeps by its own choice. But nobody chooses a long time to safepoint.
 *
 * A sweep over the spans' edges keeps, for each tier, the integral of one share over time. A span
 * is then worth the growth of that integral from its start to its end.
 */
#include <math.h>

#include "analysis/account/window.h"

/* A thread that reaches a safepoint sooner than this is not late. */
#define LATE_NS (2 * MSEC)
#define LONG_WAIT_NS (20 * MSEC)

enum tier {
	TIER_NESTED,
	TIER_UNKNOWN,
	TIER_CREW,
	TIER_AWAITED,
	TIER_UNEXPLAINED,
	TIER_COUNT,
	NO_TIER = TIER_COUNT
};

struct share {
	struct report_span span;
	enum tier tier;
	double ns;
};

struct edge {
	int64_t time_ns;
	uint32_t share;
	int32_t change; /* 1 or -1 */
};

struct split {
	struct window *window;
	struct report_phase *phase;
	const struct surroundings *around;
	int64_t from_ns, to_ns;
	int64_t arrival_ns; /* of the late thread */
	struct share *shares;
};

static void add_share(struct split *split, struct report_span span, enum tier tier)
{
	span.start_ns = MAX(span.start_ns, split->from_ns);
	span.end_ns = MIN(span.end_ns, split->to_ns);
	if (span.start_ns < span.end_ns)
		arrput(split->shares, ((struct share){ span, tier, 0 }));
}

static void add_stretch(struct split *split, struct interval stretch, enum tier tier)
{
	struct report_span span = { .start_ns = stretch.start_ns,
				    .end_ns = stretch.end_ns,
				    .thread = NOBODY,
				    .culprit = NOBODY,
				    .cause = tier == TIER_NESTED ? PART_NESTED_PAUSE
								 : CAUSE_UNKNOWN };

	add_share(split, span, tier);
}

static void add_nested_pauses(struct split *split)
{
	const struct interval *stops = split->around->stops;
	ptrdiff_t at = arr_count_leading(stop, stops, stop->end_ns <= split->from_ns);

	for (; at < arrlen(stops) && stops[at].start_ns < split->to_ns; at++)
		add_stretch(split, stops[at], TIER_NESTED);
}

/* Until the late thread arrives it is the whole crew. From then on the VM thread is. */
static enum tier tier_before_safepoint(const struct split *split, struct report_span *span)
{
	const struct thread_facts *thread = window__thread(split->window, span);

	if (thread->role == ROLE_VM)
		return TIER_AWAITED;
	if (span->thread != split->phase->late_thread)
		return NO_TIER;
	span->end_ns = MIN(span->end_ns, split->arrival_ns);
	if (span->state == STATE_ON_CPU && span->cause == CAUSE_NONE &&
	    split->phase->wall_ns >= LATE_NS) {
		span->cause = CAUSE_SAFEPOINT_DELAY;
		span->culprit = blamer__thread(split->around->blamer, thread->name, span->end_ns);
	}
	return TIER_CREW;
}

static enum tier tier_of(const struct split *split, struct report_span *span)
{
	const struct thread_facts *thread = window__thread(split->window, span);
	bool stopped = phase_kind__stops(split->phase->kind);
	enum tier tier = NO_TIER;

	if (split->phase->traits & TRAIT_TIME_TO_SAFEPOINT)
		tier = tier_before_safepoint(split, span);
	else if (!role__is_gc_or_vm(thread->role))
		return NO_TIER;
	else if (crew__has(split->window->jvm, &split->window->placed, thread))
		tier = TIER_CREW;
	else if (stopped || thread->role == ROLE_VM)
		tier = TIER_AWAITED;
	return tier != NO_TIER && span->state == STATE_UNKNOWN ? TIER_UNKNOWN : tier;
}

/* Workers that did anything. One that was only woken to be frozen did not. */
static void count_workers(struct split *split)
{
	struct window *window = split->window;
	struct trace_evidence *evidence = split->around->evidence;

	arr_each (share, split->shares) {
		const struct report_span *span = &share->span;

		if (share->tier != TIER_CREW || span->state == STATE_BLOCKED ||
		    !role__is_worker(window__thread(window, span)->role))
			continue;
		ptrdiff_t at = arr_count_leading(worker, window->workers, *worker < span->thread);

		if (at == arrlen(window->workers) || window->workers[at] != span->thread)
			arrins(window->workers, at, span->thread);
	}
	split->phase->workers_seen = (int32_t)arrlen(window->workers);
	evidence->most_workers = MAX(evidence->most_workers, split->phase->workers_seen);
}

DEFINE_ORDER(edges_by_time, struct edge, COMPARE(a->time_ns, b->time_ns))

static bool is_progress(const struct report_span *span)
{
	return span->state == STATE_ON_CPU && span->cause == CAUSE_NONE;
}

/*
 * Gives each share its worth, and returns the time that the same work would have taken had every
 * thread that wanted a CPU had one, up to the number of CPUs there are.
 */
static double sweep(struct split *split)
{
	int64_t cpus = arrlen(split->window->jvm->limits.cpus) ?: INT32_MAX;
	int64_t active[TIER_COUNT] = { 0 }, working[TIER_COUNT] = { 0 }, now_ns = split->from_ns;
	double integral[TIER_COUNT] = { 0 }, undisturbed_ns = 0;
	AUTO_ARRAY struct edge *edges = NULL;

	arrsetcap(edges, 2 * arrlenu(split->shares));
	arr_each (share, split->shares) {
		arrput(edges, ((struct edge){ share->span.start_ns, share - split->shares, 1 }));
		arrput(edges, ((struct edge){ share->span.end_ns, share - split->shares, -1 }));
	}
	arr_sort(edges, edges_by_time);
	arr_each (edge, edges) {
		struct share *share = &split->shares[edge->share];
		double length = (double)(edge->time_ns - now_ns);
		enum tier top = 0;

		while (top < TIER_COUNT && active[top] <= 0)
			top++;
		if (top < TIER_COUNT)
			integral[top] += length / (double)active[top];
		if (top == TIER_CREW || top == TIER_AWAITED)
			length *= MIN((double)working[top] / (double)MIN(active[top], cpus), 1);
		undisturbed_ns += length;
		now_ns = edge->time_ns;
		active[share->tier] += edge->change;
		working[share->tier] += is_progress(&share->span) ? edge->change : 0;
		share->ns -= edge->change * integral[share->tier];
	}
	return undisturbed_ns + (double)(split->to_ns - now_ns);
}

/*
 * Workers that take turns on full CPUs lose nothing by waiting. Fewer would save only the time
 * spent waking, looking for work and yielding, which shows as brief runs. This is its share of
 * their CPU.
 */
static double share_wasted(const struct split *split)
{
	double brief_ns = 0, all_ns = 0;

	if (!crew__is_too_large(split->window))
		return 0;
	arr_each (share, split->shares) {
		const struct report_span *span = &share->span;

		if (share->tier != TIER_CREW || !is_progress(span))
			continue;
		all_ns += (double)(span->end_ns - span->start_ns);
		brief_ns += span->in_brief_run ? (double)(span->end_ns - span->start_ns) : 0;
	}
	return all_ns > 0 ? brief_ns / all_ns : 0;
}

/* Rounding the running total, not each share, keeps the sum exact. */
static void charge(struct split *split, struct account *account)
{
	struct trace_evidence *evidence = split->around->evidence;
	double wasted = share_wasted(split);
	int64_t length_ns = split->to_ns - split->from_ns, charged_ns = 0;
	double total_ns = 0;

	arr_each (share, split->shares) {
		enum cause cause = share->span.cause;
		bool is_crew_work = cause == CAUSE_NONE || cause == CAUSE_TOO_MANY_GC_THREADS;

		if (is_crew_work && (wasted <= 0 || share->tier != TIER_CREW))
			continue;
		cause = is_crew_work ? CAUSE_TOO_MANY_GC_THREADS : cause;
		total_ns += MAX(share->ns, 0) * (is_crew_work ? wasted : 1);
		int64_t ns = MIN(llround(total_ns), length_ns) - charged_ns;
		account__blame(account, cause, share->span.culprit, ns);
		charged_ns += ns;
		if (cause == CAUSE_WORKERS_STACKED && share->span.cpu >= 0) {
			while (arrlen(evidence->stacked_ns) <= share->span.cpu)
				arrput(evidence->stacked_ns, 0);
			evidence->stacked_ns[share->span.cpu] += ns;
		}
	}
	account__blame(account, CAUSE_NONE, NOBODY, length_ns - charged_ns);
}

void split__window(struct window *window, int64_t until_ns, const struct surroundings *around)
{
	struct report_phase *phase = &window->placed.phase;
	struct split split = { window, phase, around, window->split_until_ns, until_ns, until_ns };

	if (phase->traits & TRAIT_TIME_TO_SAFEPOINT) {
		phase->late_thread = crew__late_thread(window, &split.arrival_ns);
		phase->late_for_most = split.arrival_ns - phase->start_ns >= phase->wall_ns / 2;
		if (phase->wall_ns >= LONG_WAIT_NS)
			add_stretch(&split, (struct interval){ -NEVER, NEVER }, TIER_UNEXPLAINED);
	}
	add_stretch(&split, (struct interval){ -NEVER, around->known.start_ns }, TIER_UNKNOWN);
	add_stretch(&split, (struct interval){ around->known.end_ns, NEVER }, TIER_UNKNOWN);
	if (!phase_kind__stops(phase->kind))
		add_nested_pauses(&split);
	arr_each (span, window->spans) {
		struct report_span copy = *span;
		enum tier tier = tier_of(&split, &copy);

		if (tier != NO_TIER)
			add_share(&split, copy, tier);
	}
	count_workers(&split);
	phase->account->undisturbed_ns += llround(sweep(&split));
	charge(&split, phase->account);
	arrfree(split.shares);
}
