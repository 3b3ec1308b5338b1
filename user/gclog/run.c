#include "gclog/run.h"

static const struct position nowhere = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };

void run__forget_header(struct run *run)
{
	arr_each (flag, run->flags)
		free(*flag);
	arrfree(run->flags);
	run->jdk[0] = 0;
	run->layout = no_layout;
	run->facts.collector = COLLECTOR_UNKNOWN;
	run->facts.cpus = run->facts.parallel_workers = run->facts.concurrent_workers = UNKNOWN;
}

static void begin(struct run *run)
{
	run->facts.pid = run->facts.utc_offset_s = UNKNOWN;
	run->facts.is_unified = run->facts.is_legacy = false;
	run->last = nowhere;
	run->phases = run->next_id = 0;
	run->uncommitted = UNKNOWN;
	run->replay.by_time = run->shows_times = false;
	run->clocks.lone_nanos = NANOS_UNSEEN;
	for (size_t i = 0; i < PHASE_KIND_COUNT; i++)
		run->latest_ns[i] = UNKNOWN;
	for (size_t i = 0; i < COUNT_OF(run->openings); i++)
		run->openings[i].open = false;
	draft__clear(run->pause);
	run->regions = no_regions;
	run->cycle = (struct cycle){ .heap = NO_SPACE, .young_live = UNKNOWN };
	run->stops = (struct stops){ .last_row_ns = UNKNOWN };
	run->alarms = (struct alarms){ 0 };
}

void run__init(struct run *run, const struct gclog_sink *sink)
{
	run->sink = *sink;
	run->first = nowhere;
	run->pause = &run->drafts[0];
	run->last_pause = &run->drafts[1];
	run->last_concurrent = &run->drafts[2];
	run->clocks = no_clocks;
	run__forget_header(run);
	begin(run);
}

static bool is_replayed(struct run *run, const struct gclog_phase *phase)
{
	int64_t uptime = MAX(phase->start.uptime.ns, phase->end.uptime.ns);
	int64_t time = uptime != UNKNOWN ? uptime : MAX(phase->start.epoch.ns, phase->end.epoch.ns);
	int64_t *latest = &run->latest_ns[phase->kind];

	if (run->replay.phases) {
		run->replay.phases--;
		return true;
	}
	if (run->replay.by_time && time <= *latest)
		return true;
	/* The first new pause ends the overlap, so that what has no stamp is read again. */
	run->replay.by_time &= phase->kind != PHASE_PAUSE;
	*latest = MAX(*latest, time);
	return false;
}

static void deliver(struct run *run, struct gclog_phase *phase)
{
	const struct layout *layout = &run->layout;

	if ((phase->wall_ns < 0 && !phase->ends_cycle) || phase->wall_ns > MAX_WALL_NS) {
		run__unread(run, view__of(phase->name));
		return;
	}
	run->all_phases++;
	if (is_replayed(run, phase))
		return;
	if (phase->kind == PHASE_PAUSE || phase->kind == PHASE_CONCURRENT) {
		if (phase->gc_id == UNKNOWN)
			phase->gc_id = run->next_id;
		run->next_id = MAX(run->next_id, phase->gc_id + 1);
		if (phase->uncommitted == UNKNOWN) {
			phase->uncommitted = run->uncommitted;
			run->uncommitted = UNKNOWN;
		}
	}
	phase->collector = run->facts.collector;
	phase->memory.heap_limit =
		layout->limit != UNKNOWN ? layout->limit : layout->inferred_limit;
	phase->memory.region_bytes =
		layout->region != UNKNOWN ? layout->region : layout->inferred_region;
	run->phases++;
	if (run->sink.phase)
		run->sink.phase(run->sink.context, phase);
}

void run__release(struct run *run, struct draft *draft)
{
	if (!draft->held)
		return;
	draft->held = false;
	draft__finish(draft);
	deliver(run, &draft->phase);
}

static void release_latest(struct run *run)
{
	if (run->concurrent_is_later)
		run__release(run, run->last_pause);
	run__release(run, run->last_concurrent);
	run__release(run, run->last_pause);
}

void run__flush(struct run *run)
{
	stops__release_row(run);
	for (size_t i = 0; i < COUNT_OF(run->closing); i++)
		run__release(run, &run->closing[i]);
	release_latest(run);
}

static void deliver_run(struct run *run)
{
	struct gclog_run *facts = &run->facts;

	facts->jdk = run->jdk[0] ? run->jdk : NULL;
	facts->flags = (const char *const *)run->flags;
	facts->flag_count = arrlenu(run->flags);
	facts->first_unread = facts->unread_lines ? run->first_unread : NULL;
	if (run->sink.run)
		run->sink.run(run->sink.context, facts);
	facts->unread_lines = facts->overlong_lines = facts->dropped_lines = 0;
	run->runs++;
}

static void end(struct run *run, bool keep_header)
{
	run__flush(run);
	if (run->phases)
		deliver_run(run);
	if (!keep_header)
		run__forget_header(run);
	begin(run);
}

void run__restart(struct run *run)
{
	end(run, false);
	run->clocks = no_clocks;
}

void run__finish(struct run *run)
{
	run__flush(run);
	if (run->phases || !run->runs)
		deliver_run(run);
}

static bool shows_another_jvm(const struct run *run, const struct gclog_stamp *stamp)
{
	const struct position *last = &run->last;
	int64_t uptime = stamp->uptime.ns;

	if (run->facts.pid != UNKNOWN && run->clocks.pid != run->facts.pid)
		return true;
	if (uptime == UNKNOWN || uptime >= last->uptime_ns)
		return false;

	int64_t fall = last->uptime_ns - uptime;

	/* Files joined in the wrong order go back in date as much as in uptime. */
	if (stamp->epoch.ns != UNKNOWN && last->epoch_ns != UNKNOWN)
		return llabs(last->epoch_ns - stamp->epoch.ns - fall) > 100 * MSEC &&
		       fall > 20 * MSEC;
	/* Threads print a little out of order. */
	return !run->replay.by_time && (fall > 60 * SECOND || fall > uptime + 20 * MSEC);
}

void run__observe(struct run *run, const struct gclog_stamp *stamp)
{
	if (shows_another_jvm(run, stamp) && !run->replay.phases)
		end(run, run->fresh_header);
	run->facts.pid = run->clocks.pid;
	run->facts.utc_offset_s = run->clocks.utc_offset_s;
	/* Of doubled stamps only one may be left, which must not be paired with an older one. */
	if (stamp->uptime.ns == UNKNOWN && run->last.uptime_ns != UNKNOWN)
		return;
	run->last.uptime_ns = stamp->uptime.ns;
	run->last.epoch_ns = stamp->epoch.ns;
	run->last.monotonic_ns = stamp->monotonic.ns;
	if (!position__has_time(&run->first))
		run->first = (struct position){ stamp->epoch.ns, stamp->uptime.ns,
						stamp->monotonic.ns, run->first.gc_id };
}

void run__header(struct run *run)
{
	run__flush(run);
	if (run->phases && !run->fresh_header && !run__is_replaying(run))
		end(run, false);
	run->fresh_header = true;
}

void run__collector(struct run *run, enum collector collector)
{
	enum collector *known = &run->facts.collector;

	/* CMS can be paired with Serial's young collector. */
	if (!*known || (*known == COLLECTOR_SERIAL && collector == COLLECTOR_CMS))
		*known = collector;
}

void run__unread(struct run *run, struct view text)
{
	if (!run__is_replaying(run) && !run->facts.unread_lines++)
		view__copy(text, run->first_unread, sizeof(run->first_unread));
}

static struct opening *nth_latest(struct run *run, size_t age)
{
	return &run->openings[(run->next_opening - 1 - age) % COUNT_OF(run->openings)];
}

struct opening *run__opening(struct run *run, enum shape shape)
{
	for (size_t age = 0; age < run->openings_used; age++) {
		struct opening *opening = nth_latest(run, age);

		if (opening->open && opening->title.shape == shape)
			return opening;
	}
	return NULL;
}

const struct opening *run__close(struct run *run, const struct title *title, int64_t gc_id)
{
	for (size_t age = 0; age < run->openings_used; age++) {
		struct opening *opening = nth_latest(run, age);

		if (opening->open && opening->title.key == title->key && opening->gc_id == gc_id) {
			opening->open = false;
			return opening;
		}
	}
	return NULL;
}

struct opening *run__open(struct run *run, const struct title *title, int64_t gc_id,
			  const struct gclog_stamp *stamp)
{
	/* The latest place is used again once closed, so that long phases keep theirs. */
	for (size_t i = 0; i < COUNT_OF(run->openings) && !nth_latest(run, 0)->open; i++)
		run->next_opening--;
	run->next_opening++;
	run->openings_used = MIN(run->openings_used + 1, COUNT_OF(run->openings));

	struct opening *opening = nth_latest(run, 0);

	opening->open = true;
	opening->gc_id = gc_id;
	opening->workers = UNKNOWN;
	opening->stamp = *stamp;
	opening->title = *title;
	run__collector(run, title->collector);
	return opening;
}

/* A full collection that finishes a failed one, or a scavenge that prepares a remark. */
static bool can_be_inner(const struct draft *draft)
{
	return (draft->title.traits & TRAIT_FULL) ||
	       title__starts(draft->title.trigger, "CMS Final");
}

static bool encloses(const struct draft *outer, const struct draft *inner)
{
	if (!inner->held || !can_be_inner(inner) || inner->phase.wall_ns > outer->phase.wall_ns)
		return false;
	if (outer->title.traits & TRAIT_DEGENERATED)
		return inner->phase.gc_id == outer->phase.gc_id;
	return inner->phase.gc_id > outer->phase.gc_id &&
	       starts_with(outer->title.name,
			   inner->title.traits & TRAIT_FULL ? "Pause Young" : "Pause Remark");
}

static void note_phase(struct run *run, struct draft *draft)
{
	draft->held = true;
	run->fresh_header = false;
	run->last.gc_id = MAX(run->last.gc_id, draft->phase.gc_id);
	if (run->first.gc_id == UNKNOWN && draft->phase.kind == PHASE_PAUSE)
		run->first.gc_id = draft->phase.gc_id;
	run__collector(run, draft->title.collector);
	cycle__adopt(run, draft);
}

void run__add_pause(struct run *run)
{
	struct draft *pause = run->pause, *before = run->last_pause;

	if (encloses(pause, before)) {
		draft__absorb(pause, before);
		before->held = false;
	}
	release_latest(run);
	stops__note_pause(run, pause);
	if (run->regions.old.after != UNKNOWN || run->regions.humongous.after != UNKNOWN) {
		regions__measure(&run->regions, &run->layout, &pause->phase);
		run->regions = no_regions;
	}
	note_phase(run, pause);
	run->last_pause = pause;
	run->concurrent_is_later = false;
	run->pause = before;
	draft__clear(before);
	if (!collectors[run->facts.collector].logs_pause_times && !can_be_inner(pause))
		run__release(run, pause);
}

struct draft *run__end_phase(struct run *run, const struct title *title,
			     const struct gclog_phase *ending, int64_t opening_id)
{
	const struct opening *opening = run__close(run, title, opening_id);
	struct draft *draft = title->shape == SHAPE_PAUSE ? run->pause : run->last_concurrent;
	struct gclog_phase *phase = &draft->phase;

	if (draft != run->pause) {
		run__release(run, draft);
		draft__clear(draft);
		phase->kind = PHASE_CONCURRENT;
	}
	draft->title = *title;
	phase->gc_id = ending->gc_id;
	phase->end = ending->end;
	phase->wall_ns = ending->wall_ns;
	phase->active_ns = ending->active_ns;
	phase->traits |= ending->traits;
	phase->heap_before = ending->heap_before;
	phase->heap_after = ending->heap_after;
	phase->heap_capacity = ending->heap_capacity;
	phase->uncommitted = ending->uncommitted;
	if (opening) {
		phase->start = opening->stamp;
		phase->workers = MAX(phase->workers, opening->workers);
	}
	/* ZGC's cycles before JDK 21, and a marking that G1 aborted, print no duration. */
	if (phase->wall_ns == UNKNOWN)
		phase->wall_ns = stamps__between(&phase->start, &phase->end);
	return draft;
}

void run__add_draft(struct run *run, struct draft *draft)
{
	if (draft == run->pause) {
		run__add_pause(run);
	} else if (draft->phase.wall_ns != UNKNOWN || draft->phase.heap_after != UNKNOWN) {
		note_phase(run, draft);
		run->concurrent_is_later = true;
		if (draft->title.awaits_sequel)
			cycle__hold(run, draft);
		else if (!collectors[run->facts.collector].logs_concurrent_times)
			run__release(run, draft);
	}
}

void run__add(struct run *run, struct gclog_phase *phase)
{
	if (phase->kind == PHASE_SAFEPOINT)
		run__release(run, run->last_pause);
	run->fresh_header = false;
	deliver(run, phase);
}

void run__add_times(struct run *run, int64_t gc_id, int64_t user, int64_t sys, int64_t real)
{
	struct draft *latest_first[] = {
		run->concurrent_is_later ? run->last_concurrent : run->last_pause,
		run->concurrent_is_later ? run->last_pause : run->last_concurrent,
	};

	for (size_t i = 0; i < 2; i++) {
		struct draft *draft = latest_first[i];

		if (!draft->held || (gc_id != UNKNOWN && draft->phase.gc_id != gc_id))
			continue;
		if (MAX(user, MAX(sys, real)) / 1000 < MAX_WALL_NS) {
			run->shows_times = true;
			draft->phase.user_ns = user;
			draft->phase.sys_ns = sys;
			draft->phase.real_ns = real;
		}
		/* CMS prints the old generation's sizes after a cycle's last times. */
		if (gc_id != UNKNOWN && draft->title.ends_cycle)
			return;
		if (!can_be_inner(draft) || !run__opening(run, SHAPE_PAUSE))
			run__release(run, draft);
		return;
	}
}
