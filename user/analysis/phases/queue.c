#include "analysis/heap/ledger.h"
#include "analysis/log/triage.h"
#include "analysis/phases/safepoints.h"
#include "analysis/phases/source.h"

/* Of a phase that began before the trace, less than this would be nearly all unknown. */
#define LEAST_TAIL_NS (100 * MSEC)
/* How long a pause that has been taken stays, in case its safepoint's line is late. */
#define PAUSE_STAY_NS (2 * SECOND)

/* The log is last, as its end closes the past, to which the others may add. */
static const struct phase_source *const sources[] = { &marks_source, &activity_source,
						      &log_source };

struct phase_queue {
	struct source_context context;
	void *sources[COUNT_OF(sources)];
	struct phase_names *names;
	struct spool_store *store;
	struct queued_phase *phases; /* in the order of their sources */
	int64_t count;
	bool has_new;
	struct gc_edges ends;
	struct safepoints safepoints;
	struct outlook outlook;
	struct heap_ledger *ledger;
	int64_t collected_ns; /* the start of the latest phase of a GC */
	struct triage *past;
};

enum track placed_phase__track(const struct placed_phase *placed)
{
	if (placed->phase.kind == PHASE_CONCURRENT)
		return placed->generation == GENERATION_OLD ? TRACK_OLD : TRACK_CONCURRENT;
	return phase_kind__stops(placed->phase.kind) ? TRACK_STOPS : NO_TRACK;
}

static bool is_part_of_gc(const struct report_phase *phase)
{
	return phase->gc_id >= 0 && (phase->kind == PHASE_PAUSE || phase->kind == PHASE_CONCURRENT);
}

int64_t gc_edges__get(const struct gc_edges *edges, const struct report_phase *phase)
{
	size_t at = (size_t)phase->gc_id % COUNT_OF(edges->slots);
	bool known = is_part_of_gc(phase) && edges->slots[at].gc_id == phase->gc_id &&
		     edges->slots[at].time_ns;

	return known ? edges->slots[at].time_ns : UNKNOWN;
}

void gc_edges__set(struct gc_edges *edges, const struct report_phase *phase, int64_t time_ns)
{
	size_t at = (size_t)phase->gc_id % COUNT_OF(edges->slots);

	if (!is_part_of_gc(phase))
		return;
	edges->slots[at].gc_id = phase->gc_id;
	edges->slots[at].time_ns = time_ns;
}

/* A GC's phases follow each other, unless that leaves no room: then they overlap after all. */
static void start_after_predecessor(struct gc_edges *ends, struct placed_phase *placed)
{
	int64_t after_ns = gc_edges__get(ends, &placed->phase);

	if (after_ns <= placed->latest_ns)
		placed->earliest_ns = MAX(placed->earliest_ns, after_ns);
	gc_edges__set(ends, &placed->phase, placed->earliest_ns + placed->phase.wall_ns);
}

static void end_before_successors(struct queued_phase *phases)
{
	struct gc_edges starts = { 0 };

	for (ptrdiff_t i = arrlen(phases) - 1; i >= 0; i--) {
		struct placed_phase *placed = &phases[i].placed;
		int64_t before_ns = gc_edges__get(&starts, &placed->phase),
			wall_ns = placed->phase.wall_ns;

		if (before_ns >= placed->earliest_ns + wall_ns) {
			placed->shares_stamp = before_ns - wall_ns <= placed->latest_ns;
			placed->latest_ns = MIN(placed->latest_ns, before_ns - wall_ns);
		}
		gc_edges__set(&starts, &placed->phase, placed->latest_ns);
	}
}

/* The facts may describe the JVM after its first phases. */
static struct heap_ledger *ledger_of(struct phase_queue *queue)
{
	const struct jvm_facts *jvm = queue->context.jvm;

	heap_ledger__know(queue->ledger, jvm->collector, jvm->flags);
	return queue->ledger;
}

/* Only the report of a whole recording has a past. */
static struct triage *past_of(struct phase_queue *queue)
{
	if (!queue->past && queue->context.facts->complete)
		queue->past = triage__new(queue->names, queue->store,
					  &(struct report_options){ .gc_id = UNKNOWN }, 0);
	return queue->past;
}

void phase_queue__add_past(struct phase_queue *queue, const struct gclog_phase *logged)
{
	heap_ledger__add(ledger_of(queue), logged, NULL);
	if (past_of(queue))
		triage__add(queue->past, logged);
}

void phase_queue__add_untimed(struct phase_queue *queue, const struct gclog_phase *logged,
			      int64_t time_ns)
{
	struct report_phase phase;

	if (time_ns < queue->context.jvm->start_ns) {
		phase_queue__add_past(queue, logged);
		return;
	}
	phase__init(&phase, logged->kind, NULL, UNKNOWN);
	heap_ledger__add(ledger_of(queue), logged, &phase);
	queue->collected_ns = MAX(queue->collected_ns, time_ns);
}

void phase_queue__warn(struct phase_queue *queue, const struct gclog_warning *warning,
		       int64_t time_ns)
{
	bool traced = time_ns >= queue->context.jvm->start_ns;

	heap_ledger__warn(queue->ledger, warning, traced);
	if (!traced && past_of(queue))
		triage__warn(queue->past, warning);
}

void phase_queue__end_past(struct phase_queue *queue, const struct gclog_run *run, bool keep)
{
	struct report_jvm past;

	if (!keep)
		heap_ledger__forget_heap(queue->ledger);
	if (!queue->past)
		return;
	triage__finish(queue->past, run, &past);
	queue->past = NULL;
	if (keep)
		queue->context.report->past = memcpy(xcalloc(1, sizeof(past)), &past, sizeof(past));
	else
		report_jvm__release(&past);
}

void phase_queue__add(struct phase_queue *queue, const struct gclog_phase *logged,
		      struct interval start)
{
	const struct jvm_facts *jvm = queue->context.jvm;
	struct placed_phase placed = { start.start_ns, start.end_ns, queue->count + 1,
				       logged->generation };
	struct report_step *steps = NULL;

	if (start.start_ns < jvm->start_ns &&
	    start.start_ns + logged->wall_ns - jvm->start_ns < LEAST_TAIL_NS) {
		phase_queue__add_past(queue, logged);
		return;
	}
	if (start.start_ns >= jvm->end_ns)
		return;
	queue->count++;
	phase__convert(&placed.phase, logged, queue->names, &steps);
	placed.phase.trigger = phase_names__trigger(queue->names, logged->trigger);
	heap_ledger__add(ledger_of(queue), logged, &placed.phase);
	heap_history__add(&queue->context.report->heap, logged->heap_capacity, logged->uncommitted);

	enum track track = placed_phase__track(&placed);
	int64_t *known_until_ns = queue->outlook.known_until_ns;

	if (track != NO_TRACK)
		known_until_ns[track] =
			MAX(known_until_ns[track], start.start_ns + logged->wall_ns);
	if (logged->kind == PHASE_SAFEPOINT) {
		safepoints__add_logged(&queue->safepoints, logged, start, placed.order);
		arrfree(steps);
		return;
	}
	queue->collected_ns = MAX(queue->collected_ns, start.start_ns);
	start_after_predecessor(&queue->ends, &placed);
	arrput(queue->phases, ((struct queued_phase){ .placed = placed }));
	queue->has_new = true;
}

struct gclog_phase phase_between(enum phase_kind kind, const char *name, int64_t start_ns,
				 int64_t end_ns)
{
	struct gclog_phase phase = gclog_blank_phase;

	phase.kind = kind;
	phase.name = name;
	phase.start.monotonic = (struct gclog_time){ start_ns, 0 };
	phase.wall_ns = end_ns - start_ns;
	return phase;
}

static void add_exact(void *queue, const struct gclog_phase *phase)
{
	int64_t start_ns = sane_time(phase->start.monotonic.ns);

	if (phase->wall_ns < LONGEST_PHASE_NS)
		phase_queue__add(queue, phase, (struct interval){ start_ns, start_ns });
}

struct phase_queue *phase_queue__new(const struct facts *facts, const struct jvm_facts *jvm,
				     struct phase_names *names, struct report_jvm *report,
				     struct spool_store *store)
{
	struct phase_queue *queue = xcalloc(1, sizeof(*queue));

	queue->context = (struct source_context){ facts, jvm, report, queue, { queue, add_exact } };
	queue->names = names;
	queue->store = store;
	queue->ledger = heap_ledger__new(names, !facts->complete);
	queue->safepoints = (struct safepoints){ facts, jvm, names };
	queue->outlook.undecided_from_ns = NEVER;
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		queue->sources[i] = sources[i]->open(&queue->context);
	return queue;
}

ptrdiff_t phase_queue__add_facts(struct phase_queue *queue, const Rec__Facts *chunk)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (sources[i]->add_facts)
			sources[i]->add_facts(queue->sources[i], chunk);
	for (size_t i = 0; i < chunk->n_safepoint_states; i++) {
		const Rec__SafepointState *fact = chunk->safepoint_states[i];

		if (source_context__owns(&queue->context, fact->pid, fact->time_ns))
			safepoints__add_state(&queue->safepoints, fact);
	}
	return arrlen(queue->phases) + arrlen(queue->safepoints.logged);
}

void phase_queue__add_event(struct phase_queue *queue, const struct event *event,
			    const struct thread_facts *in, const struct thread_facts *out)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (sources[i]->add_event)
			sources[i]->add_event(queue->sources[i], event, in, out);
}

static void take_phases(struct phase_queue *queue, int64_t wanted_ns, struct placed_phase **taken)
{
	int64_t stay_from_ns = MIN(queue->outlook.undecided_from_ns, wanted_ns - PAUSE_STAY_NS);
	ptrdiff_t kept = 0;

	arr_each (queued, queue->phases) {
		const struct placed_phase *placed = &queued->placed;

		if (!queued->taken && placed->earliest_ns < wanted_ns) {
			queued->taken = true;
			if (placed->earliest_ns < queue->context.jvm->end_ns)
				arrput(*taken, *placed);
			else
				report_phase__release(&queued->placed.phase);
		}
		bool stays = placed->phase.kind == PHASE_PAUSE && !queued->passed &&
			     (placed_phase__latest_end(placed) >= stay_from_ns ||
			      placed->order == queue->count);

		if (!queued->taken || stays)
			queue->phases[kept++] = *queued;
	}
	arr_truncate(queue->phases, kept);
}

struct placed_phase *phase_queue__take(struct phase_queue *queue, struct progress progress,
				       struct outlook *outlook)
{
	struct placed_phase *taken = NULL;

	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (sources[i]->settle)
			sources[i]->settle(queue->sources[i], progress.settled_ns);
	if (queue->context.jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY)
		progress.settled_ns = MIN(progress.settled_ns, progress.events_ns);
	if (queue->has_new)
		end_before_successors(queue->phases);
	queue->has_new = false;
	queue->outlook.undecided_from_ns =
		safepoints__cut(&queue->safepoints, queue->phases, progress, &taken);
	take_phases(queue, progress.wanted_ns, &taken);
	heap_ledger__report(ledger_of(queue), progress.events_ns - queue->collected_ns,
			    queue->context.report);
	*outlook = queue->outlook;
	return taken;
}

/* The caller has taken all phases. */
void phase_queue__close(struct phase_queue *queue)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		sources[i]->close(queue->sources[i]);
	phase_queue__end_past(queue, &(struct gclog_run){ 0 }, false);
	heap_ledger__free(queue->ledger);
	arrfree(queue->safepoints.logged);
	arrfree(queue->safepoints.states);
	arrfree(queue->phases);
	free(queue);
}
