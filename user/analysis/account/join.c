#include "analysis/account/join.h"

#include "analysis/account/backlog.h"
#include "analysis/account/listing.h"
#include "analysis/account/profile.h"
#include "analysis/account/window.h"
#include "model/groups.h"

/* The late thread may fall asleep just after its safepoint is reached. */
#define WINDOW_MARGIN_NS MSEC
/* A window with more spans is split in slices, so that memory does not grow with its length. */
#define SLICE_SPANS 10000
#define MOST_LANE_SPANS 20000
/* For all JVMs together. Past it, the early part of a phase that is logged late is unknown. */
#define MOST_SPARE_SPANS 400000
/* Only this part of them may be kept with no sign that such a phase will come. */
#define UNCLAIMED_PART 8

struct joined_thread {
	struct interval life;
	size_t row; /* where its time in a phase was last added up */
};

struct join {
	struct join_context *context;
	const struct jvm_facts *jvm;
	struct report_jvm *report;
	struct surroundings around;
	struct interval *stops;
	struct timed_phase *concurrent; /* for stalls to wait for */
	struct joined_thread *threads;
	struct backlog gc_spans, other_spans;

	struct window *windows; /* the open ones, then the rest */
	ptrdiff_t opened;
	bool unsorted;
	int64_t reach_ns;
	int64_t last_stop_end_ns, last_concurrent_end_ns;
	struct gc_edges ends;

	struct listing listing;
	struct grouping grouping;
	struct profile *profile;
};

struct join *join__new(struct join_context *context, const struct jvm_facts *jvm,
		       struct report_jvm *report, struct blamer *blamer)
{
	struct join *join = xcalloc(1, sizeof(*join));

	join->context = context;
	join->jvm = jvm;
	join->report = report;
	join->around = (struct surroundings){ .blamer = blamer, .evidence = report->trace };
	join->listing = (struct listing){ context->options, jvm, report, context->store };
	join->profile = profile__new(&context->facts->stacks);
	if (context->options->timeline)
		report->timeline = spool__new(context->store);
	context->joins++;
	return join;
}

void join__set_life(struct join *join, int32_t thread, struct interval life)
{
	while (arrlen(join->threads) <= thread)
		arrput(join->threads, (struct joined_thread){ 0 });
	join->threads[thread].life = life;
}

void join__add_phase(struct join *join, const struct placed_phase *placed)
{
	const struct report_phase *phase = &placed->phase;
	bool reaching = phase->traits & TRAIT_TIME_TO_SAFEPOINT;
	int64_t start_ns = placed_phase__middle(placed), end_ns = placed_phase__latest_end(placed);
	struct window window = {
		.jvm = join->jvm,
		.placed = *placed,
		.covers = { placed->earliest_ns, end_ns + (reaching ? WINDOW_MARGIN_NS : 0) },
		.split_until_ns = UNKNOWN,
		.gc_spans_from_ns = join->gc_spans.whole_from_ns,
		.other_spans_from_ns = join->other_spans.whole_from_ns,
	};

	arrput(join->windows, window);
	join->unsorted = true;
	join->context->phases++;
	if (phase->kind == PHASE_CONCURRENT) {
		join->last_concurrent_end_ns = MAX(join->last_concurrent_end_ns, end_ns);
		timed_phases__add(&join->concurrent, phase, start_ns);
	}
	if (phase_kind__stops(phase->kind))
		join->last_stop_end_ns = MAX(join->last_stop_end_ns, end_ns);
	if (phase_kind__stops(phase->kind) && !reaching) {
		ptrdiff_t at = arr_count_leading(stop, join->stops, stop->start_ns <= start_ns);

		arrins(join->stops, at, ((struct interval){ start_ns, start_ns + phase->wall_ns }));
	}
}

void join__add_span(struct join *join, const struct report_span *span)
{
	bool is_gc = role__is_gc_or_vm(join->jvm->threads[span->thread].role);

	if (join->report->timeline)
		memcpy(spool__add(join->report->timeline, span->start_ns, sizeof(*span)), span,
		       sizeof(*span));
	backlog__add(is_gc ? &join->gc_spans : &join->other_spans, span);
	join->context->spans++;
}

DEFINE_ORDER(windows_in_order, struct window,
	     COMPARE(a->covers.start_ns, b->covers.start_ns)
		     ?: COMPARE(a->placed.order, b->placed.order))

struct reach join__open(struct join *join, int64_t until_ns)
{
	const struct window *windows = join->windows;
	ptrdiff_t count = arrlen(windows);

	if (join->unsorted)
		qsort(join->windows + join->opened, count - join->opened, sizeof(*windows),
		      windows_in_order);
	join->unsorted = false;
	for (; join->opened < count && windows[join->opened].covers.start_ns < until_ns;
	     join->opened++)
		join->reach_ns = MAX(join->reach_ns, windows[join->opened].covers.end_ns);
	return (struct reach){ join->reach_ns,
			       join->opened < count ? windows[join->opened].covers.start_ns : NEVER,
			       join->opened > 0 };
}

bool join__overlaps(const struct join *join, struct interval stretch)
{
	arr_each (window, join->windows)
		if (window->placed.phase.kind != PHASE_STALL &&
		    window->covers.start_ns < stretch.end_ns &&
		    window->covers.end_ns > stretch.start_ns)
			return true;
	return false;
}

int64_t join__last_end(const struct join *join, enum phase_kind kind)
{
	return phase_kind__stops(kind) ? join->last_stop_end_ns : join->last_concurrent_end_ns;
}

static bool is_reported(const struct join *join, const struct report_phase *phase)
{
	int64_t gc_id = join->context->options->gc_id;

	return gc_id == UNKNOWN || phase->gc_id == gc_id;
}

/* Logs give each step's length but not its start. They are placed only if they fill the phase. */
static void place_steps(struct report_phase *phase)
{
	int64_t named_ns = 0;

	arr_each (step, phase->steps)
		if (strcmp(step->name, "Other"))
			named_ns = known_sum(named_ns, step->wall_ns);
	if (named_ns < phase->wall_ns / 100 * 85 || named_ns > phase->wall_ns + MSEC)
		return;
	arr_each (step, phase->steps)
		if (strcmp(step->name, "Other") && step->wall_ns >= 0)
			memset(step->crew_ns, 0, sizeof(step->crew_ns));
}

static void add_step_times(struct report_phase *phase, const struct report_span *span)
{
	int64_t start_ns = phase->start_ns;

	arr_each (step, phase->steps) {
		if (step->crew_ns[span->state] == UNKNOWN)
			continue;
		step->crew_ns[span->state] +=
			overlap(span->start_ns, span->end_ns, start_ns, start_ns + step->wall_ns);
		start_ns += step->wall_ns;
	}
}

static struct thread_time *row_of(struct join *join, struct account *account, int32_t thread)
{
	size_t *row = &join->threads[thread].row;

	if (*row >= arrlenu(account->threads) || account->threads[*row].thread != thread) {
		const struct thread_time *found = account__thread(account, thread);

		*row = found - account->threads;
	}
	return &account->threads[*row];
}

static void add_to_lanes(struct window *window, struct report_span span)
{
	struct report_phase *phase = &window->placed.phase;
	bool matters = role__is_gc_or_vm(window__thread(window, &span)->role) ||
		       span.thread == phase->late_thread;

	if (span.cause == CAUSE_TOO_MANY_GC_THREADS && !crew__is_too_large(window))
		span.cause = CAUSE_NONE;
	if (arrlen(phase->lanes) < (matters ? MOST_LANE_SPANS : MOST_LANE_SPANS / 4))
		arrput(phase->lanes, span);
}

/* Adds the spans up to `until_ns` to each thread's time. */
static void use_spans(struct join *join, struct window *window, int64_t until_ns)
{
	struct report_phase *phase = &window->placed.phase;
	bool reported = is_reported(join, phase);
	bool lanes = reported && listing__wants_lanes(&join->listing, phase);

	arr_each (each, window->spans) {
		const struct thread_facts *thread = window__thread(window, each);
		struct report_span span = *each;

		span.start_ns = MAX(span.start_ns, window->split_until_ns);
		span.end_ns = MIN(span.end_ns, until_ns);
		if (span.start_ns >= span.end_ns)
			continue;
		row_of(join, phase->account, span.thread)->ns[span.state] +=
			span.end_ns - span.start_ns;
		if (reported && crew__has(join->jvm, &window->placed, thread)) {
			add_step_times(phase, &span);
			profile__add_span(join->profile, phase, thread->tid, thread->role, &span);
		}
		if (lanes)
			add_to_lanes(window, span);
	}
}

static int64_t unsplit_from(const struct window *window)
{
	return MAX(window->covers.start_ns, window->split_until_ns);
}

static void gather(struct join *join, struct window *window)
{
	struct interval rest = { unsplit_from(window), window->covers.end_ns };

	arr_truncate(join->context->gathered, 0);
	backlog__gather(&join->other_spans, rest, &join->context->gathered);
	backlog__gather(&join->gc_spans, rest, &join->context->gathered);
	window->spans = join->context->gathered;
}

/* A pause's length is the JVM's own figure, unless it was inferred from the VM thread. */
static bool may_end_early(const struct join *join, const struct report_phase *phase)
{
	if (phase->kind == PHASE_PAUSE)
		return join->jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY;
	return phase->kind == PHASE_SAFEPOINT &&
	       !(phase->traits & (TRAIT_TIME_TO_SAFEPOINT | TRAIT_UNFINISHED));
}

static void end_at_release(struct join *join, struct window *window)
{
	struct report_phase *phase = &window->placed.phase;
	int64_t stamped_ns = phase->start_ns + phase->wall_ns;
	int64_t end_ns = MAX(release__time(window), window->split_until_ns);

	if (end_ns >= stamped_ns)
		return;
	phase->wall_ns = end_ns - phase->start_ns;
	window->ended_early = true;
	for (ptrdiff_t i = arr_count_leading(stop, join->stops, stop->end_ns < end_ns);
	     i < arrlen(join->stops) && join->stops[i].start_ns < stamped_ns; i++)
		if (llabs(join->stops[i].end_ns - stamped_ns) <= MSEC)
			join->stops[i].end_ns = MAX(end_ns, join->stops[i].start_ns);
}

static void split_until(struct join *join, struct window *window, int64_t until_ns)
{
	struct report_phase *phase = &window->placed.phase;

	if (window->split_until_ns == UNKNOWN) {
		window->split_until_ns = phase->start_ns = placing__start(window, &join->ends);
		phase->account = xcalloc(1, sizeof(*phase->account));
		place_steps(phase);
	}
	if (until_ns == NEVER && may_end_early(join, phase))
		end_at_release(join, window);
	until_ns = MIN(until_ns, phase->start_ns + phase->wall_ns);
	if (until_ns <= window->split_until_ns)
		return;
	/* Without the other threads' spans, nobody can be named as late for a safepoint. */
	int64_t known_ns = phase->traits & TRAIT_TIME_TO_SAFEPOINT ? window->other_spans_from_ns
								   : window->gc_spans_from_ns;

	join->around.stops = join->stops;
	join->around.known =
		(struct interval){ MAX(join->jvm->start_ns, known_ns), join->jvm->end_ns };
	split__window(window, until_ns, &join->around);
	use_spans(join, window, until_ns);
	window->split_until_ns = until_ns;
}

/* Time with no span is sleep where the trace covers it, and unknown where it does not. */
static void complete_rows(struct join *join, struct window *window)
{
	const struct report_phase *phase = &window->placed.phase;
	struct account *account = phase->account;
	int64_t start_ns = phase->start_ns, end_ns = start_ns + phase->wall_ns;

	arr_each (row, account->threads) {
		const struct thread_facts *thread = &join->jvm->threads[row->thread];
		struct interval life = join->threads[row->thread].life;
		int64_t born_ns = join->context->facts->tasks[thread->task].born_ns;
		int64_t known_ns = MAX(life.start_ns, role__is_gc_or_vm(thread->role)
							      ? window->gc_spans_from_ns
							      : window->other_spans_from_ns);
		int64_t rest_ns = overlap(start_ns, end_ns, known_ns, life.end_ns);
		bool in_crew = phase->traits & TRAIT_TIME_TO_SAFEPOINT
				       ? row->thread == phase->late_thread
				       : crew__has(join->jvm, &window->placed, thread);

		for (int state = 0; state < STATE_COUNT; state++)
			rest_ns -= row->ns[state];
		row->ns[STATE_BLOCKED] += MAX(rest_ns, 0);
		row->ns[STATE_UNKNOWN] += overlap(start_ns, end_ns, born_ns, known_ns);
		account->cpu_by_role[thread->role] += row->ns[STATE_ON_CPU];
		for (int state = 0; in_crew && state < STATE_COUNT; state++)
			account->crew_ns[state] += row->ns[state];
	}
}

static void close_window(struct join *join, struct window *window)
{
	const struct facts *facts = join->context->facts;
	struct report_phase *phase = &window->placed.phase;

	split_until(join, window, NEVER);
	complete_rows(join, window);
	arrfree(window->workers);
	join->context->phases--;
	if (phase->kind == PHASE_STALL)
		phase->awaited = timed_phases__awaited(join->concurrent, phase, phase->start_ns);
	if (!is_reported(join, phase) ||
	    (window->ended_early && phase->kind == PHASE_SAFEPOINT &&
	     phase->wall_ns < (phase->gc_id == UNKNOWN ? 1 : SHORTEST_PIECE_NS))) {
		report_phase__release(phase);
		return;
	}
	int64_t epoch_offset = facts__epoch_offset(facts, phase->start_ns);

	if (epoch_offset != UNKNOWN)
		phase->epoch_ns = phase->start_ns + epoch_offset;
	if (join->jvm->uptime_zero_ns != UNKNOWN)
		phase->uptime_ns = phase->start_ns - join->jvm->uptime_zero_ns;
	if (phase->account->parts[CAUSE_UNKNOWN] > phase->wall_ns / 10 || facts->sampled)
		phase->account->undisturbed_ns = UNKNOWN;
	if (phase->workers == UNKNOWN && phase->workers_seen)
		phase->workers = phase->workers_seen;
	if (join->context->groups)
		grouping__add(&join->grouping, phase);
	listing__add(&join->listing, phase);
}

void join__settle(struct join *join, int64_t horizon_ns)
{
	ptrdiff_t kept = 0;

	join__open(join, horizon_ns);
	for (ptrdiff_t i = 0; i < join->opened; i++) {
		struct window *window = &join->windows[i];

		if (window->covers.end_ns <= horizon_ns) {
			gather(join, window);
			close_window(join, window);
			continue;
		}
		if (window->covers.start_ns < horizon_ns) {
			gather(join, window);
			if (arrlen(window->spans) > SLICE_SPANS)
				split_until(join, window, horizon_ns);
		}
		join->windows[kept++] = *window;
	}
	if (kept < join->opened)
		arrdeln(join->windows, kept, join->opened - kept);
	join->opened = kept;
}

int64_t join__trim(struct join *join, int64_t horizon_ns, int64_t all_from_ns, int64_t gc_from_ns)
{
	struct backlog *gc = &join->gc_spans, *others = &join->other_spans;
	int64_t needed_ns = horizon_ns, oldest_ns = horizon_ns, count = gc->count + others->count;
	int64_t room = MAX(MOST_SPARE_SPANS / join->context->joins,
			   MOST_SPARE_SPANS - (join->context->spans - count));

	for (ptrdiff_t i = 0; i < join->opened; i++) {
		needed_ns = MIN(needed_ns, unsplit_from(&join->windows[i]));
		oldest_ns = MIN(oldest_ns, join->windows[i].covers.start_ns);
	}
	backlog__drop(others, MIN(needed_ns, all_from_ns), 0);
	backlog__drop(gc, MIN(needed_ns, MIN(all_from_ns, gc_from_ns)), 0);
	backlog__drop(gc, MIN(needed_ns, all_from_ns), room / UNCLAIMED_PART);
	backlog__drop(others, needed_ns, MAX(room - gc->count, 1));
	backlog__drop(gc, needed_ns, room);
	join->context->spans -= count - gc->count - others->count;

	ptrdiff_t past = arr_count_leading(stop, join->stops, stop->end_ns < gc->whole_from_ns);

	arr_drop_first(join->stops, past);
	timed_phases__forget(&join->concurrent, MIN(oldest_ns, gc->whole_from_ns));
	return MIN(oldest_ns, MIN(gc->whole_from_ns, others->whole_from_ns));
}

struct spool *join__take_phases(struct join *join)
{
	return listing__take_phases(&join->listing);
}

void join__finish(struct join *join)
{
	struct report_jvm *report = join->report;

	report->phases = join__take_phases(join);
	if (report->timeline)
		spool__close(report->timeline);
	grouping__finish(&join->grouping, report);
	profile__finish(join->profile, report, join->context->facts->strings);
	join->context->joins--;
	join->context->spans -= join->gc_spans.count + join->other_spans.count;
	backlog__release(&join->gc_spans);
	backlog__release(&join->other_spans);
	arrfree(join->windows);
	arrfree(join->stops);
	arrfree(join->concurrent);
	arrfree(join->threads);
	free(join);
}
