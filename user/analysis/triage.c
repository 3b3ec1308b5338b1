/*
 * A log may hold millions of phases. Each is judged and counted on the stack, and only one that is
 * among the worst of its sort is copied. Sentences are written at the end, for those alone.
 */
#include "analysis/triage.h"

#include <inttypes.h>

#include "analysis/tally.h"
#include "analysis/triage_signs.h"

#define KEPT_PER_SORT 10
#define SORTS (SIGN_COUNT + 1) /* the last is for harm with no sign */
#define NAME_SLOTS 128
#define MAX_NAMES 4096

struct kept {
	struct report_phase phase;
	struct clue clue;
	int64_t time_ns, sequence;
};

/* The longest phases of one kind and sort, or with `all_phases` every one. */
struct shelf {
	struct kept *kept;
	ptrdiff_t shortest;
};

struct triage {
	struct strings *strings;
	struct report_options options;
	struct report_jvm jvm;
	struct tally *tally;
	struct signs signs;
	struct shelf shelves[PHASE_KIND_COUNT][SORTS];
	struct report_step *steps; /* of the phase in hand */
	const char *names[NAME_SLOTS];
	int name_count;
	const char *time_to_safepoint;
	int64_t count, first_ns, last_ns, time_ns;
	bool by_uptime;
	int64_t paused_ns,
		paused_gc_id; /* since the last safepoint; UNKNOWN if there was no pause */
};

struct triage *triage__new(struct strings *strings, const struct report_options *options)
{
	struct triage *triage = xcalloc(1, sizeof(*triage));

	triage->strings = strings;
	triage->options = *options;
	report_jvm__init(&triage->jvm);
	triage->tally = tally__new(&triage->jvm);
	triage->time_to_safepoint = strings__add(strings, "Time to safepoint");

	triage->first_ns = triage->last_ns = triage->time_ns = triage->paused_ns = UNKNOWN;
	return triage;
}

void triage__know_workers(struct triage *triage, int64_t workers)
{
	triage->signs.workers = MAX(workers, 0);
}

/* strings__add() behind a small cache, and with a bound on what a log can make it keep. */
static const char *intern(struct triage *triage, const char *raw)
{
	if (!raw)
		return NULL;
	size_t length = strlen(raw);
	size_t hash = length ? length * 37 + raw[length - 1] * 11UL + raw[length / 2] : 0;
	const char **slot = &triage->names[hash % NAME_SLOTS];

	if (*slot && strcmp(*slot, raw) == 0)
		return *slot;
	if (!strings__has(triage->strings, raw)) {
		if (triage->name_count == MAX_NAMES)
			raw = "(others)";
		else
			triage->name_count++;
	}
	return *slot = strings__add(triage->strings, raw);
}

/* A log keeps to the first clock that it shows. */
static void follow_time(struct triage *triage, const struct report_phase *phase)
{
	if (triage->first_ns == UNKNOWN)
		triage->by_uptime = phase->uptime_ns != UNKNOWN;
	int64_t time_ns = triage->by_uptime ? phase->uptime_ns : phase->epoch_ns;

	if (time_ns == UNKNOWN)
		return;
	triage->time_ns = time_ns;
	if (triage->first_ns == UNKNOWN || time_ns < triage->first_ns)
		triage->first_ns = time_ns;
	triage->last_ns = MAX(triage->last_ns, tally__sum(time_ns, phase->wall_ns));
}

/* Where to keep a phase of this length, or NULL if it is not among the worst. */
static struct kept *make_room(struct shelf *shelf, int64_t wall_ns, bool all_phases)
{
	if (all_phases || arrlen(shelf->kept) < KEPT_PER_SORT)
		return arraddnptr(shelf->kept, 1);
	struct kept *shortest = &shelf->kept[shelf->shortest];

	if (wall_ns <= shortest->phase.wall_ns)
		return NULL;
	report_phase__release(&shortest->phase);
	return shortest;
}

static void keep(struct triage *triage, const struct report_phase *phase, const struct clue *clue)
{
	bool all_phases = triage->options.all_phases || triage->options.gc_id != UNKNOWN;
	int sort = clue->harm && !clue->sign ? SIGN_COUNT : (int)clue->sign;
	struct shelf *shelf =
		all_phases ? &triage->shelves[0][0] : &triage->shelves[phase->kind][sort];
	struct kept *kept = make_room(shelf, phase->wall_ns, all_phases);

	if (!kept)
		return;
	*kept = (struct kept){ *phase, *clue, triage->time_ns, triage->count };
	kept->phase.trigger = intern(triage, phase->trigger);
	kept->phase.steps = NULL;
	arr_each (step, phase->steps)
		arrput(kept->phase.steps, *step);
	for (ptrdiff_t i = 0; !all_phases && i < arrlen(shelf->kept); i++)
		if (shelf->kept[i].phase.wall_ns < shelf->kept[shelf->shortest].phase.wall_ns)
			shelf->shortest = i;
}

/* The phase's trigger is still the log's own string. */
static void add_phase(struct triage *triage, const struct report_phase *phase,
		      const struct gclog_phase *logged)
{
	bool wanted = triage->options.gc_id == UNKNOWN || phase->gc_id == triage->options.gc_id;
	struct clue clue;

	follow_time(triage, phase);
	if (!wanted) {
		signs__observe(&triage->signs, phase, logged);
		return;
	}
	clue = signs__add(&triage->signs, phase, logged);
	triage->count++;
	tally__add(triage->tally, phase);
	keep(triage, phase, &clue);
}

static void advance(struct report_phase *phase, int64_t ns)
{
	if (phase->uptime_ns != UNKNOWN)
		phase->uptime_ns = tally__sum(phase->uptime_ns, ns);
	if (phase->epoch_ns != UNKNOWN)
		phase->epoch_ns = tally__sum(phase->epoch_ns, ns);
}

/* A safepoint holds its pause, so only the parts that no pause counts become phases. */
static void add_safepoint(struct triage *triage, struct report_phase *phase,
			  const struct gclog_phase *logged)
{
	int64_t reach_ns = MIN(MAX(logged->reach_ns, 0), phase->wall_ns);
	int64_t stay_ns = phase->wall_ns - reach_ns, paused_ns = triage->paused_ns;
	bool holds_pause = paused_ns != UNKNOWN;

	triage->paused_ns = UNKNOWN;
	phase->gc_id = holds_pause ? triage->paused_gc_id : UNKNOWN;
	phase->trigger = *logged->name ? logged->name : NULL;
	if (logged->reach_ns != UNKNOWN) {
		phase->name = triage->time_to_safepoint;
		phase->traits = TRAIT_TIME_TO_SAFEPOINT;
		phase->wall_ns = reach_ns;
		add_phase(triage, phase, logged);
	}
	advance(phase, reach_ns);
	phase->traits = 0;
	phase->wall_ns = holds_pause ? stay_ns - paused_ns : stay_ns;
	if (holds_pause && (phase->wall_ns < JUDGED_NS || phase->wall_ns < paused_ns))
		return;
	if (holds_pause) {
		phase->name = intern(triage, "Safepoint, outside the pause");
	} else {
		phase->name = intern(triage, *logged->name ? logged->name : "Safepoint");
		phase->trigger = NULL;
	}
	add_phase(triage, phase, logged);
}

void triage__add(struct triage *triage, const struct gclog_phase *logged)
{
	struct report_phase phase;

	if (logged->wall_ns < 0)
		return;
	tally__convert_figures(&phase, logged);
	if (logged->kind == PHASE_SAFEPOINT) {
		add_safepoint(triage, &phase, logged);
		return;
	}
	if (logged->kind == PHASE_PAUSE) {
		triage->paused_ns = tally__sum(triage->paused_ns, phase.wall_ns);
		triage->paused_gc_id = phase.gc_id;
	}
	phase.name = intern(triage, logged->name);
	phase.trigger = logged->trigger;
	if (logged->step_count) {
		arrsetlen(triage->steps, logged->step_count);
		for (size_t i = 0; i < logged->step_count; i++)
			triage->steps[i] = tally__step(intern(triage, logged->steps[i].name),
						       logged->steps[i].wall_ns);
		phase.steps = triage->steps;
	}
	add_phase(triage, &phase, logged);
}

static int by_time(const void *a, const void *b)
{
	const struct kept *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return COMPARE(left->time_ns, right->time_ns);
	return COMPARE(left->sequence, right->sequence);
}

static void gather_phases(struct triage *triage)
{
	struct kept *all = triage->shelves[0][0].kept;

	for (int i = 1; i < PHASE_KIND_COUNT * SORTS; i++) {
		struct shelf *shelf = &triage->shelves[i / SORTS][i % SORTS];

		arr_each (kept, shelf->kept)
			arrput(all, *kept);
		arrfree(shelf->kept);
	}
	arr_sort(all, by_time);
	/* There may be millions, so the array is reused: each phase moves down over the clues. */
	triage->jvm.phases = (struct report_phase *)all;
	arr_each (kept, all) {
		triage__read_phase(&kept->phase, &kept->clue, &triage->signs, &triage->jvm,
				   triage->strings);
		memmove(&triage->jvm.phases[kept - all], &kept->phase, sizeof(kept->phase));
	}
	triage->jvm.phases_left_out = triage->count - arrlen(all);
}

void triage__finish(struct triage *triage, const struct gclog_run *run, struct report_jvm *jvm)
{
	struct report_jvm *own = &triage->jvm;

	own->pid = run->pid;
	own->jdk = strings__add(triage->strings, run->jdk);
	own->collector = run->collector;
	own->cpus = run->cpus;
	own->unread_lines = run->unread_lines;
	own->parallel_workers = run->parallel_workers;
	own->concurrent_workers = run->concurrent_workers;
	own->utc_offset_s = run->utc_offset_s;
	if (triage->first_ns != UNKNOWN &&
	    __builtin_sub_overflow(triage->last_ns, triage->first_ns, &own->span_ns))
		own->span_ns = UNKNOWN;
	tally__finish(triage->tally);
	signs__finish(&triage->signs);
	gather_phases(triage);
	triage__judge(own, &triage->signs, triage->strings);
	triage__note_skipped(run, triage->strings, &own->notes);
	*jvm = *own;
	arrfree(triage->steps);
	free(triage);
}

void triage__note_skipped(const struct gclog_run *run, struct strings *strings, const char ***notes)
{
	if (run->unread_lines > 0)
		arrput(*notes,
		       strings__format(strings,
				       "%" PRId64
				       " GC-looking line%s could not be read. The first: %.200s",
				       run->unread_lines, plural(run->unread_lines),
				       run->first_unread ? run->first_unread : ""));
	if (run->overlong_lines > 0)
		arrput(*notes,
		       strings__format(strings, "Skipped %" PRId64 " line%s longer than %s.",
				       run->overlong_lines, plural(run->overlong_lines),
				       byte_size(GCLOG_MAX_LINE).text));
	if (run->dropped_lines > 0)
		arrput(*notes, strings__format(strings,
					       "The JVM dropped %" PRId64
					       " line%s of its asynchronous log, so phases may be "
					       "missing. Raise -XX:AsyncLogBufferSize.",
					       run->dropped_lines, plural(run->dropped_lines)));
}
