/* Hands spans to the phases that they overlap, and closes each phase once it has them all. */
#include "analysis/profile.h"
#include "analysis/tally.h"
#include "analysis/trace.h"

/* The late thread may fall asleep just after its safepoint is reached. */
#define WINDOW_MARGIN_NS MSEC
/* A window with more spans is split in slices, so that memory does not grow with its length. */
#define SLICE_SPANS 10000
#define MOST_LANE_SPANS 20000
#define MOST_APP_ROWS 64
#define ALWAYS_DETAILED 20
#define ROW_BUDGET 1000000
#define TIMELINE_BUDGET 4000000

static bool is_reported(const struct traced_jvm *jvm, const struct report_phase *phase)
{
	int64_t gc_id = jvm->trace->options->gc_id;

	return gc_id == UNKNOWN || phase->gc_id == gc_id;
}

static int windows_by_from(const void *a, const void *b)
{
	const struct window *x = a, *y = b;

	return x->from_ns != y->from_ns ? COMPARE(x->from_ns, y->from_ns)
					: COMPARE(x->order, y->order);
}

static int windows_by_length(const void *a, const void *b)
{
	const struct report_phase *x = &(*(struct window *const *)a)->phase;
	const struct report_phase *y = &(*(struct window *const *)b)->phase;

	return COMPARE(y->wall_ns, x->wall_ns);
}

static int stops_by_start(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->start_ns,
		       ((const struct interval *)b)->start_ns);
}

/* The longest of each sort keep their detail: concurrent phases would crowd out all pauses. */
static void choose_detail(struct traced_jvm *jvm)
{
	const struct report_options *options = jvm->trace->options;
	struct window **longest = NULL;
	int ranks[2] = { 0 };

	arr_each (window, jvm->windows)
		arrput(longest, window);
	arr_sort(longest, windows_by_length);
	arr_each (each, longest) {
		struct window *window = *each;
		int rank = ranks[window->phase.kind == PHASE_CONCURRENT]++;
		bool chosen = options->gc_id != UNKNOWN && window->phase.gc_id == options->gc_id;

		window->keep_lanes = options->lanes && (chosen || rank < options->lanes);
		window->keep_threads = chosen || rank < MAX(options->lanes, ALWAYS_DETAILED);
	}
	arrfree(longest);
}

static void prepare_windows(struct traced_jvm *jvm)
{
	arr_each (window, jvm->windows) {
		const struct report_phase *phase = &window->phase;
		int64_t start_ns = (window->earliest_ns + window->latest_ns) / 2;

		window->from_ns = window->earliest_ns;
		window->to_ns = window->latest_ns + phase->wall_ns +
				(phase->traits & TRAIT_TIME_TO_SAFEPOINT ? WINDOW_MARGIN_NS : 0);
		window->split_until_ns = UNKNOWN;
		window->late_thread = NOBODY;
		if (phase->kind == PHASE_PAUSE ||
		    (phase->kind == PHASE_SAFEPOINT && !(phase->traits & TRAIT_TIME_TO_SAFEPOINT)))
			arrput(jvm->stops,
			       ((struct interval){ start_ns, start_ns + phase->wall_ns }));
	}
	arr_sort(jvm->stops, stops_by_start);
	arr_sort(jvm->windows, windows_by_from);
	arr_each (window, jvm->windows) {
		ptrdiff_t earlier = window - jvm->windows - 1;

		while (earlier >= 0 && jvm->windows[earlier].to_ns <= window->to_ns)
			earlier = jvm->windows[earlier].outlasted_by;
		window->outlasted_by = earlier;
	}
}

void join__begin(struct trace *trace)
{
	trace->rows_left = ROW_BUDGET;
	trace->timeline_left = TIMELINE_BUDGET;
	arr_each (jvm, trace->jvms) {
		const struct cpu_group *quota = limits__tightest(&jvm->limits, true);

		prepare_windows(jvm);
		choose_detail(jvm);
		jvm->tally = tally__new(jvm->report);
		jvm->profile = profile__new(trace->stack_samples);
		jvm->reach_ns = trace->options->timeline ? NEVER : UNKNOWN;
		jvm->quota_culprit = quota ? blame__named(jvm, quota->path, quota->path) : NOBODY;
	}
}

void join__open_windows(struct traced_jvm *jvm, int64_t until_ns)
{
	for (; jvm->opened < arrlenu(jvm->windows) && jvm->windows[jvm->opened].from_ns < until_ns;
	     jvm->opened++)
		jvm->reach_ns = MAX(jvm->reach_ns, jvm->windows[jvm->opened].to_ns);
}

void join__add(struct traced_jvm *jvm, const struct report_span *span)
{
	struct trace *trace = jvm->trace;

	if (trace->options->timeline && trace->timeline_left-- > 0)
		arrput(jvm->report->timeline, *span);
	for (ptrdiff_t i = (ptrdiff_t)jvm->opened - 1; i >= 0;) {
		struct window *window = &jvm->windows[i];

		if (window->to_ns <= span->start_ns) {
			i = window->outlasted_by;
			continue;
		}
		if (window->from_ns < span->end_ns && !window->closed) {
			arrput(window->spans, *span);
			trace->held_spans++;
		}
		i--;
	}
}

/* Logs give each step's length but not its start. They are placed only where they fill the phase.
 */
static void add_step_times(struct window *window, const struct report_span *span)
{
	int64_t start_ns = window->phase.start_ns;

	arr_each (step, window->phase.steps) {
		if (step->crew_ns[span->state] == UNKNOWN)
			continue;
		step->crew_ns[span->state] +=
			overlap(span->start_ns, span->end_ns, start_ns, start_ns + step->wall_ns);
		start_ns += step->wall_ns;
	}
}

static void place_steps(struct report_phase *phase)
{
	int64_t named_ns = 0;

	arr_each (step, phase->steps)
		if (strcmp(step->name, "Other"))
			named_ns = tally__sum(named_ns, step->wall_ns);
	if (named_ns < phase->wall_ns / 100 * 85 || named_ns > phase->wall_ns + MSEC)
		return;
	arr_each (step, phase->steps)
		if (strcmp(step->name, "Other") && step->wall_ns >= 0)
			memset(step->crew_ns, 0, sizeof(step->crew_ns));
}

static struct thread_time *row_of(struct account *account, struct thread *thread)
{
	if (thread->row >= arrlenu(account->threads) ||
	    account->threads[thread->row].thread != thread->index) {
		struct thread_time *row = account__thread(account, thread->index);

		thread->row = row - account->threads;
	}
	return &account->threads[thread->row];
}

/* Adds the spans up to `until_ns` to each thread's time, and keeps those that run on past it. */
static void use_spans(struct traced_jvm *jvm, struct window *window, int64_t until_ns)
{
	struct report_phase *phase = &window->phase;
	struct report_span *kept = NULL;

	arr_each (each, window->spans) {
		struct report_span span = *each;
		struct thread *thread = &jvm->threads[span.thread];

		if (span.end_ns > until_ns)
			arrput(kept, span);
		span.start_ns = MAX(span.start_ns, window->split_until_ns);
		span.end_ns = MIN(span.end_ns, until_ns);
		if (span.start_ns >= span.end_ns)
			continue;
		row_of(phase->account, thread)->ns[span.state] += span.end_ns - span.start_ns;
		if (crew__has(jvm, window, thread)) {
			add_step_times(window, &span);
			if (is_reported(jvm, phase))
				profile__add_span(jvm->profile, phase,
						  jvm->trace->tasks[thread->task].tid, thread->role,
						  &span);
		}
		bool matters =
			role__is_gc_or_vm(thread->role) || span.thread == window->late_thread;
		if (window->keep_lanes &&
		    arrlen(phase->lanes) < MOST_LANE_SPANS / (matters ? 1 : 4)) {
			if (span.cause == CAUSE_TOO_MANY_GC_THREADS &&
			    !crew__is_too_large(jvm, window->workers_seen))
				span.cause = CAUSE_NONE;
			arrput(phase->lanes, span);
		}
	}
	jvm->trace->held_spans -= arrlen(window->spans) - arrlen(kept);
	arrfree(window->spans);
	window->spans = kept;
}

static void split_until(struct traced_jvm *jvm, struct window *window, int64_t until_ns)
{
	struct report_phase *phase = &window->phase;

	if (window->split_until_ns == UNKNOWN) {
		window->split_until_ns = phase->start_ns = placing__start(jvm, window);
		phase->account = xcalloc(1, sizeof(*phase->account));
		place_steps(phase);
	}
	until_ns = MIN(until_ns, phase->start_ns + phase->wall_ns);
	if (until_ns <= window->split_until_ns)
		return;
	split__window(jvm, window, until_ns);
	use_spans(jvm, window, until_ns);
	window->split_until_ns = until_ns;
}

/* Time with no span is sleep where the trace covers it, and unknown where it does not. */
static void complete_rows(struct traced_jvm *jvm, struct window *window)
{
	struct account *account = window->phase.account;
	int64_t start_ns = window->phase.start_ns, end_ns = start_ns + window->phase.wall_ns;

	arr_each (row, account->threads) {
		const struct thread *thread = &jvm->threads[row->thread];
		int64_t born_ns = jvm->trace->tasks[thread->task].born_ns;
		int64_t rest_ns = overlap(start_ns, end_ns, thread->born_ns, thread->died_ns);
		bool in_crew = window->phase.traits & TRAIT_TIME_TO_SAFEPOINT
				       ? row->thread == window->late_thread
				       : crew__has(jvm, window, thread);

		for (int state = 0; state < STATE_COUNT; state++)
			rest_ns -= row->ns[state];
		row->ns[STATE_BLOCKED] += MAX(rest_ns, 0);
		row->ns[STATE_UNKNOWN] += overlap(start_ns, end_ns, born_ns, thread->born_ns);
		account->cpu_by_role[thread->role] += row->ns[STATE_ON_CPU];
		for (int state = 0; in_crew && state < STATE_COUNT; state++)
			account->crew_ns[state] += row->ns[state];
	}
}

/* The groups have every thread's time. A phase keeps the GC's threads and a bounded few more. */
static void trim_rows(struct traced_jvm *jvm, struct window *window)
{
	struct account *account = window->phase.account;
	struct thread_time *kept = NULL;
	int others = 0;

	if (window->keep_threads)
		return;
	arr_each (row, account->threads)
		if (jvm->trace->rows_left > 0 &&
		    (role__is_gc_or_vm(jvm->threads[row->thread].role) ||
		     row->thread == window->late_thread || others++ < MOST_APP_ROWS))
			arrput(kept, *row);
	jvm->trace->rows_left -= arrlen(kept);
	arrfree(account->threads);
	account->threads = kept;
}

static void close_window(struct traced_jvm *jvm, struct window *window)
{
	struct report_phase *phase = &window->phase;

	split_until(jvm, window, NEVER);
	jvm->trace->held_spans -= arrlen(window->spans);
	arrfree(window->spans);
	window->closed = true;
	complete_rows(jvm, window);
	if (phase->account->parts[CAUSE_UNKNOWN] > phase->wall_ns / 10 ||
	    jvm->trace->report->sampled)
		phase->account->undisturbed_ns = UNKNOWN;

	int64_t epoch_offset = trace__epoch_offset(jvm->trace, phase->start_ns);
	if (epoch_offset != UNKNOWN)
		phase->epoch_ns = phase->start_ns + epoch_offset;
	if (jvm->uptime_zero_ns != UNKNOWN)
		phase->uptime_ns = phase->start_ns - jvm->uptime_zero_ns;
	reading__of_window(jvm, window);
	if (is_reported(jvm, phase))
		tally__add(jvm->tally, phase);
	trim_rows(jvm, window);
}

void join__settle(struct traced_jvm *jvm, int64_t horizon_ns)
{
	for (size_t i = jvm->first_open; i < jvm->opened; i++) {
		struct window *window = &jvm->windows[i];

		if (!window->closed && window->to_ns <= horizon_ns)
			close_window(jvm, window);
		else if (arrlen(window->spans) > SLICE_SPANS)
			split_until(jvm, window, horizon_ns);
		jvm->first_open += window->closed && i == jvm->first_open;
	}
}

static int phases_by_start(const void *a, const void *b)
{
	return COMPARE(((const struct report_phase *)a)->start_ns,
		       ((const struct report_phase *)b)->start_ns);
}

static void list_threads(struct traced_jvm *jvm)
{
	int64_t since_ns = jvm->trace->options->since_ns;

	arr_each (thread, jvm->threads) {
		struct report_thread row = { (int32_t)jvm->trace->tasks[thread->task].tid,
					     thread->name,
					     thread->role,
					     { 0 } };
		int64_t rest_ns = overlap(thread->born_ns, thread->died_ns, since_ns, NEVER);

		for (int state = 0; state < STATE_COUNT; state++)
			rest_ns -= row.ns[state] = thread->ns[state];
		row.ns[STATE_BLOCKED] = MAX(rest_ns, 0);
		arrput(jvm->report->threads, row);
	}
}

void join__finish(struct traced_jvm *jvm)
{
	join__open_windows(jvm, NEVER);
	join__settle(jvm, NEVER);
	tally__finish(jvm->tally);
	profile__finish(jvm->profile, jvm->report);
	arr_each (window, jvm->windows) {
		if (is_reported(jvm, &window->phase))
			arrput(jvm->report->phases, window->phase);
		else
			report_phase__release(&window->phase);
	}
	arr_sort(jvm->report->phases, phases_by_start);
	arrfree(jvm->windows);
	arrfree(jvm->stops);
	list_threads(jvm);
}
