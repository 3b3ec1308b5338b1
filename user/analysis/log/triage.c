/*
 * A log may hold millions of phases. Each is judged and counted on the stack. Unless all are to be
 * listed, only one that is among the longest of its sort is copied.
 */
#include "analysis/log/triage.h"

#include "analysis/heap/ledger.h"
#include "analysis/log/signs.h"
#include "model/groups.h"

#define KEPT_PER_SORT 10
#define SORTS (SIGN_COUNT + 1) /* the last is for damage with no sign */
#define MOST_INNER_PAUSES 8

struct kept_phase {
	struct report_phase phase;
	int64_t time_ns;
};

/* The longest phases of one kind and sort. */
struct longest {
	struct kept_phase *kept;
	ptrdiff_t shortest;
};

struct triage {
	struct phase_names *names;
	struct report_options options;
	struct spool *phases;
	struct grouping grouping;
	struct sign_finder finder;
	struct heap_ledger *ledger;
	struct longest longest[PHASE_KIND_COUNT * SORTS];
	int64_t count, first_ns, last_ns, time_ns;
	bool by_uptime;
	/* The pauses since the last safepoint, on the log's clock. */
	struct inner_pause *pauses;
	int64_t paused_ns;
	/* Room that each phase reuses. */
	struct report_step *steps;
	struct report_phase *pieces;
};

struct triage *triage__new(struct phase_names *names, struct spool_store *store,
			   const struct report_options *options, int64_t workers)
{
	struct triage *triage = xcalloc(1, sizeof(*triage));

	triage->names = names;
	triage->options = *options;
	triage->phases = spool__new(store);
	triage->finder.workers = workers;
	triage->ledger = heap_ledger__new(names, false);
	triage->first_ns = triage->last_ns = triage->time_ns = UNKNOWN;
	return triage;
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
	triage->last_ns = MAX(triage->last_ns, known_sum(time_ns, phase->wall_ns));
}

static void keep_if_long(struct triage *triage, struct report_phase *phase)
{
	bool only_damage = !phase->sign && damage__of(phase->kind, phase->traits);
	enum sign sort = only_damage ? SIGN_COUNT : phase->sign;
	struct longest *longest = &triage->longest[phase->kind * SORTS + sort];
	struct kept_phase *kept;

	if (arrlen(longest->kept) < KEPT_PER_SORT) {
		kept = arraddnptr(longest->kept, 1);
	} else {
		kept = &longest->kept[longest->shortest];
		if (phase->wall_ns <= kept->phase.wall_ns)
			return;
		report_phase__release(&kept->phase);
	}
	phase->trigger = phase_names__trigger(triage->names, phase->trigger);
	*kept = (struct kept_phase){ report_phase__copy(phase), triage->time_ns };
	arr_each (other, longest->kept)
		if (other->phase.wall_ns < longest->kept[longest->shortest].phase.wall_ns)
			longest->shortest = other - longest->kept;
}

/* The phase's trigger is still the log's own string. */
static void add_phase(struct triage *triage, struct report_phase *phase)
{
	const struct report_options *options = &triage->options;

	follow_time(triage, phase);
	if (options->gc_id != UNKNOWN && phase->gc_id != options->gc_id)
		return;
	sign_finder__judge(&triage->finder, phase,
			   triage->by_uptime ? phase->uptime_ns : phase->epoch_ns,
			   triage->paused_ns);
	phase->position = triage->count++;
	grouping__add(&triage->grouping, phase);
	if (options->all_phases || options->gc_id != UNKNOWN) {
		phase->trigger = phase_names__trigger(triage->names, phase->trigger);
		phase_list__add(triage->phases, triage->time_ns, phase);
	} else {
		keep_if_long(triage, phase);
	}
}

static int64_t start_of(const struct report_phase *phase)
{
	return phase->uptime_ns != UNKNOWN ? phase->uptime_ns : phase->epoch_ns;
}

/*
 * A safepoint is logged after its own pauses. Their stamps say where in it they lie, but stamps can
 * be missing or late, so the pauses are moved until they fit. Times count from its start.
 */
static void fit_pauses(struct triage *triage, const struct safepoint *safepoint, int64_t start_ns)
{
	int64_t from_ns = safepoint->reached_ns;
	int64_t left_ns = MIN(triage->paused_ns, safepoint->end_ns);

	arr_each (pause, triage->pauses) {
		int64_t offset_ns = 0;

		if (pause->start_ns != UNKNOWN && start_ns != UNKNOWN &&
		    __builtin_sub_overflow(pause->start_ns, start_ns, &offset_ns))
			offset_ns = 0;
		pause->start_ns = MAX(MIN(offset_ns, safepoint->end_ns - left_ns), from_ns);
		pause->wall_ns =
			pause == &arrlast(triage->pauses) ? left_ns : MIN(pause->wall_ns, left_ns);
		from_ns = pause->start_ns + pause->wall_ns;
		left_ns -= pause->wall_ns;
	}
}

static int64_t later_by(int64_t time_ns, int64_t ns)
{
	return time_ns == UNKNOWN ? UNKNOWN : known_sum(time_ns, ns);
}

static void forget_pauses(struct triage *triage)
{
	arr_truncate(triage->pauses, 0);
	triage->paused_ns = 0;
}

static void add_safepoint(struct triage *triage, const struct report_phase *whole, int64_t reach_ns)
{
	struct safepoint safepoint = { .reached_ns = MIN(MAX(reach_ns, 0), whole->wall_ns),
				       .end_ns = whole->wall_ns,
				       .operation = whole->name,
				       .logged = true };

	fit_pauses(triage, &safepoint, start_of(whole));
	safepoint__cut(&safepoint, triage->pauses, triage->names, &triage->pieces);
	arr_each (piece, triage->pieces) {
		piece->uptime_ns = later_by(whole->uptime_ns, piece->start_ns);
		piece->epoch_ns = later_by(whole->epoch_ns, piece->start_ns);
		piece->start_ns = UNKNOWN;
		/* With no pause in it, the operation is in the name already. */
		if (piece->gc_id == UNKNOWN && !(piece->traits & TRAIT_TIME_TO_SAFEPOINT))
			piece->trigger = NULL;
		add_phase(triage, piece);
	}
	forget_pauses(triage);
}

void triage__add(struct triage *triage, const struct gclog_phase *logged)
{
	struct report_phase phase;

	phase__convert(&phase, logged, triage->names, &triage->steps);
	heap_ledger__add(triage->ledger, logged, &phase);
	if (logged->wall_ns < 0)
		return;
	sign_finder__learn(&triage->finder, &phase, logged->uncommitted);
	if (phase.kind == PHASE_SAFEPOINT) {
		if (logged->holds_no_pause)
			forget_pauses(triage);
		add_safepoint(triage, &phase, logged->reach_ns);
		return;
	}
	if (phase.kind == PHASE_PAUSE) {
		struct inner_pause pause = { start_of(&phase), phase.wall_ns, phase.gc_id,
					     phase.reason };

		triage->paused_ns = known_sum(triage->paused_ns, phase.wall_ns);
		if (arrlen(triage->pauses) < MOST_INNER_PAUSES)
			arrput(triage->pauses, pause);
	}
	add_phase(triage, &phase);
}

void triage__warn(struct triage *triage, const struct gclog_warning *warning)
{
	heap_ledger__warn(triage->ledger, warning, true);
}

DEFINE_ORDER(in_log_order, struct kept_phase, COMPARE(a->phase.position, b->phase.position))

static void list_kept(struct triage *triage)
{
	AUTO_ARRAY struct kept_phase *all = NULL;

	for (size_t i = 0; i < COUNT_OF(triage->longest); i++) {
		arr_append(all, triage->longest[i].kept, arrlenu(triage->longest[i].kept));
		arrfree(triage->longest[i].kept);
	}
	arr_sort(all, in_log_order);
	arr_each (kept, all) {
		phase_list__add(triage->phases, kept->time_ns, &kept->phase);
		report_phase__release(&kept->phase);
	}
	spool__close(triage->phases);
}

/* 8 of "1.8.0_472", 17 of "17.0.15"; or 0. */
static int major_of(const char *jdk)
{
	long major = jdk ? strtol(starts_with(jdk, "1.") ? jdk + 2 : jdk, NULL, 10) : 0;

	return major > 0 && major < 1000 ? (int)major : 0;
}

/* Of "-XX:+Name", "-XX:-Name" or "-XX:Name=value". */
static struct flag flag_of(const char *option, struct strings *strings)
{
	const char *name = option + strlen("-XX:"), *equals = strchr(name, '=');

	if (equals)
		return (struct flag){ strings__format(strings, "%.*s", (int)(equals - name), name),
				      strings__add(strings, equals + 1) };
	return (struct flag){ strings__add(strings, name + 1),
			      strings__add(strings, *name == '+' ? "true" : "false") };
}

void triage__finish(struct triage *triage, const struct gclog_run *run, struct report_jvm *jvm)
{
	struct strings *strings = triage->names->strings;

	report_jvm__init(jvm);
	jvm->pid = run->pid;
	jvm->jdk = strings__add(strings, run->jdk);
	jvm->jdk_major = major_of(run->jdk);
	for (size_t i = 0; i < run->flag_count; i++)
		arrput(jvm->flags, flag_of(run->flags[i], strings));
	jvm->collector = run->collector;
	jvm->cpus = run->cpus;
	jvm->parallel_workers = run->parallel_workers;
	jvm->concurrent_workers = run->concurrent_workers;
	jvm->utc_offset_s = run->utc_offset_s;
	if (triage->first_ns != UNKNOWN &&
	    __builtin_sub_overflow(triage->last_ns, triage->first_ns, &jvm->span_ns))
		jvm->span_ns = UNKNOWN;
	grouping__finish(&triage->grouping, jvm);
	sign_finder__finish(&triage->finder, run->collector);
	jvm->heap = triage->finder.heap;
	jvm->signs = xcalloc(1, sizeof(*jvm->signs));
	*jvm->signs = triage->finder.signs;
	heap_ledger__know(triage->ledger, jvm->collector, jvm->flags);
	heap_ledger__report(triage->ledger, 0, jvm);
	heap_ledger__free(triage->ledger);
	jvm->own.log_is_unified = run->is_unified;
	jvm->own.log_is_legacy = run->is_legacy;
	list_kept(triage);
	jvm->phases = triage->phases;
	jvm->phases_left_out = triage->count - spool__count(jvm->phases);
	triage__note_skipped(run, strings, &jvm->notes);
	arrfree(triage->pauses);
	arrfree(triage->steps);
	arrfree(triage->pieces);
	free(triage);
}

void triage__note_skipped(const struct gclog_run *run, struct strings *strings, const char ***notes)
{
	if (run->unread_lines > 0)
		SAY(strings, *notes, "%s could not be read. The first: %.200s",
		    counted(run->unread_lines, "GC-looking line").text, run->first_unread ?: "");
	if (run->overlong_lines > 0)
		SAY(strings, *notes, "Skipped %s longer than %s.",
		    counted(run->overlong_lines, "line").text, byte_size(GCLOG_MAX_LINE).text);
	if (run->dropped_lines > 0)
		SAY(strings, *notes,
		    "The JVM dropped %s of its asynchronous log, so phases may be missing. Raise "
		    "-XX:AsyncLogBufferSize.",
		    counted(run->dropped_lines, "line").text);
}
