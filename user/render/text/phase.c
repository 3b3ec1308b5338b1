/* The sections of the text report that show phases, culprits and threads. */
#include <inttypes.h>

#include "render/text/sections.h"

#define CULPRITS_SHOWN 4
#define OTHER_THREADS_SHOWN 8
#define NAME_COLUMNS 30
#define STEPS_SHOWN 4

/* A part of a phase's time, or one of its steps. */
struct bar {
	const char *title, *remark;
	int64_t ns;
};

static int longest_bar_first(const void *a, const void *b)
{
	return COMPARE(((const struct bar *)b)->ns, ((const struct bar *)a)->ns);
}

/* "  GC work                   20 ms  ###      remark", for the longest. It frees `bars`. */
static void put_bars(const struct layout *layout, struct bar *bars, int64_t whole_ns, int limit)
{
	arr_sort(bars, longest_bar_first);
	arr_each (bar, bars) {
		if (bar->ns <= whole_ns / 100 || bar - bars >= limit)
			break;
		fprintf(layout->out, "  %s %9s  %-*s%s\n", layout__fit(bar->title, 24).text,
			duration(bar->ns).text, bar->remark ? BAR_COLUMNS + 2 : 0,
			layout__bar(bar->ns, whole_ns).text, bar->remark ?: "");
	}
	arrfree(bars);
}

static void put_parts(const struct layout *layout, const struct account *account, int64_t whole_ns)
{
	const int64_t *parts = account->parts;
	bool shared = account->undisturbed_ns != UNKNOWN &&
		      account->undisturbed_ns < parts[CAUSE_NONE] / 3 * 2;
	struct bar *bars = NULL;

	for (enum cause part = 0; part < PART_COUNT; part++)
		arrput(bars, ((struct bar){ causes[part].title, NULL, parts[part] }));
	if (shared)
		bars[CAUSE_NONE].remark = "on fewer CPUs than workers";
	put_bars(layout, bars, whole_ns, PART_COUNT);
}

static void put_reading(const struct layout *layout, const struct report_jvm *jvm,
			const struct report_phase *phase)
{
	char *reading = report_phase__reading(jvm, phase);

	if (reading)
		layout__detail(layout, "%s", reading);
	free(reading);
}

/* ", about 20 ms if undisturbed", where that is much less. */
static struct caption if_undisturbed(int64_t wall_ns, int64_t undisturbed_ns)
{
	struct caption caption = { "" };

	if (undisturbed_ns != UNKNOWN && undisturbed_ns < wall_ns / 10 * 9)
		snprintf(caption.text, sizeof(caption.text), ", about %s if undisturbed",
			 duration(undisturbed_ns).text);
	return caption;
}

void text__worst_stop(const struct layout *layout, const struct report_jvm *jvm)
{
	/* The stop goes by the name of its pause, if it has one. */
	const struct report_phase *named = jvm->worst.holding, *reaching = NULL;
	int64_t wall_ns = 0, undisturbed_ns = 0;
	struct account after = { 0 };
	struct bar *bars = NULL;

	if (!named)
		return;
	arr_each (piece, jvm->worst.stop) {
		wall_ns += piece->wall_ns;
		undisturbed_ns += piece->account->undisturbed_ns == UNKNOWN
					  ? piece->wall_ns
					  : piece->account->undisturbed_ns;
		if (piece->traits & TRAIT_TIME_TO_SAFEPOINT)
			reaching = piece;
		else
			account__add(&after, piece->account);
		if (piece->kind == PHASE_PAUSE || named->traits & TRAIT_TIME_TO_SAFEPOINT)
			named = piece;
	}
	layout__paragraph(layout, "WORST", "%s   %s %s%s", layout__phase_title(jvm, named).text,
			  phase_kind__stops(named->kind) ? "stopped" : "took",
			  duration(wall_ns).text, if_undisturbed(wall_ns, undisturbed_ns).text);
	if (reaching)
		arrput(bars, ((struct bar){ "reaching safepoint", NULL, reaching->wall_ns }));
	put_bars(layout, bars, wall_ns, 1);
	put_parts(layout, &after, wall_ns);
	if (reaching && reaching != named && reaching->wall_ns > wall_ns / 10)
		put_reading(layout, jvm, reaching);
	put_reading(layout, jvm, named);
	fputc('\n', layout->out);
	account__release(&after);
}

void text__worst_concurrent(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct report_phase *phase = jvm->worst.concurrent;

	if (!phase)
		return;
	const int64_t *parts = phase->account->parts;
	char *line = xasprintf("%s %s: work %s", layout__phase_name(phase).text,
			       duration(phase->wall_ns).text, duration(parts[CAUSE_NONE]).text);
	for (enum cause part = FIRST_CAUSE; part < PART_COUNT; part++)
		if (parts[part] > phase->wall_ns / 20)
			text__append(&line, ", %s %s", causes[part].title,
				     duration(parts[part]).text);
	layout__paragraph(layout, "CONCURRENT", "%s", line);
	free(line);
}

static void describe_group(char **text, const struct report_jvm *jvm,
			   const struct culprit_group *group)
{
	const struct culprit *culprit = group->first;
	bool process = culprit->pid != UNKNOWN && culprit->pid != jvm->pid;

	text__append(text, "%s%s ", *text ? "   " : "", percent(group->share).text);
	if (process && group->count == 1)
		text__append(text, "pid %" PRId64 " ", culprit->pid);
	text__append(text, "%s", culprit->name ?: "unnamed");
	if (group->count > 1)
		text__append(text, " x%d", group->count);
	if (culprit->kernel || culprit->realtime)
		text__append(text, culprit->kernel ? " [kernel]" : " [real-time]");
	if (process && culprit->cgroup && strcmp(culprit->cgroup, "/") != 0)
		text__append(text, " (%s)", culprit->owner ?: culprit->cgroup);
}

void text__culprits(const struct layout *layout, const struct report_jvm *jvm, const char *label,
		    const struct culprit_share *shares)
{
	struct culprit_group *ranked = culprit_groups(jvm->culprits, shares);
	char *text = NULL;

	for (ptrdiff_t i = 0;
	     i < MIN(arrlen(ranked), CULPRITS_SHOWN) && (!i || ranked[i].share >= 0.01); i++)
		describe_group(&text, jvm, &ranked[i]);
	if (text)
		layout__paragraph(layout, label, "%s", text);
	free(text);
	arrfree(ranked);
}

/* The collector's threads by role, then the rest, busiest first. */
static int in_table_order(const void *a, const void *b)
{
	const struct report_thread *x = a, *y = b;
	int x_rank = MIN(x->role, ROLE_JIT), y_rank = MIN(y->role, ROLE_JIT);
	int busier = x_rank == ROLE_JIT ? COMPARE(runnable_ns(y->ns), runnable_ns(x->ns)) : 0;

	return COMPARE(x_rank, y_rank) ?: busier ?: COMPARE(x->tid, y->tid);
}

void text__threads(const struct layout *layout, struct report_thread *rows)
{
	int others = 0;

	arr_sort(rows, in_table_order);
	fprintf(layout->out, "  %7s %-*s %-13s %8s %8s %9s %8s %8s\n", "TID", NAME_COLUMNS,
		"THREAD", "ROLE", "ON CPU", "RUNQUEUE", "THROTTLED", "BLOCKED", "UNKNOWN");
	arr_each (row, rows) {
		if (!role__is_gc_or_vm(row->role) && ++others > OTHER_THREADS_SHOWN)
			continue;
		fprintf(layout->out, "  %7d %s %-13s %8s %8s %9s %8s %8s\n", row->tid,
			layout__fit(row->name, NAME_COLUMNS).text, role__name(row->role),
			duration(row->ns[STATE_ON_CPU]).text,
			duration(row->ns[STATE_RUNQUEUE]).text,
			duration(row->ns[STATE_THROTTLED]).text,
			duration(row->ns[STATE_BLOCKED]).text,
			duration(row->ns[STATE_UNKNOWN]).text);
	}
	if (others > OTHER_THREADS_SHOWN)
		fprintf(layout->out, "  and %d less busy threads: -f json has them all\n",
			others - OTHER_THREADS_SHOWN);
	fputc('\n', layout->out);
	arrfree(rows);
}

static void put_cpu_by_role(const struct layout *layout, const struct account *account)
{
	char *text = NULL;

	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (account->cpu_by_role[role])
			text__append(&text, "%s%s %s", text ? ", " : "", role__name(role),
				     duration(account->cpu_by_role[role]).text);
	if (text)
		layout__detail(layout, "CPU by role: %s.", text);
	free(text);
}

void text__phase(const struct layout *layout, const struct report_jvm *jvm,
		 const struct report_phase *phase)
{
	const struct account *account = phase->account;
	struct culprit_share *shares = culprit_shares(account, CAUSE_NONE);
	struct report_thread *rows = NULL;

	layout__paragraph(layout, "PHASE", "%s   took %s%s", layout__phase_title(jvm, phase).text,
			  duration(phase->wall_ns).text,
			  if_undisturbed(phase->wall_ns, account->undisturbed_ns).text);
	put_parts(layout, account, phase->wall_ns);
	put_reading(layout, jvm, phase);
	put_cpu_by_role(layout, account);
	if (report_phase__cause(jvm, phase) != CAUSE_NONE)
		text__culprits(layout, jvm, "  Lost to:", shares);
	arrfree(shares);
	arr_each (time, account->threads) {
		arrput(rows, jvm->threads[time->thread]);
		memcpy(arrlast(rows).ns, time->ns, sizeof(time->ns));
	}
	if (rows)
		text__threads(layout, rows);
	else
		fputc('\n', layout->out);
}

/* Of a log's phases. */
struct listing {
	const struct layout *layout;
	const struct report_jvm *jvm;
	char *last_reading; /* which is not repeated */
};

static void put_logged(struct listing *listing, const char *label, const struct report_phase *phase,
		       int steps)
{
	const struct layout *layout = listing->layout;
	char *line = xstrdup(layout__phase_title(listing->jvm, phase).text);
	char *reading = report_phase__reading(listing->jvm, phase);
	struct bar *bars = NULL;

	if (phase->trigger)
		text__append(&line, " (%s)", phase->trigger);
	text__append(&line, "   %s", duration(phase->wall_ns).text);
	if (steps && phase->heap_before != UNKNOWN && phase->heap_after != UNKNOWN)
		text__append(&line, "   heap %s to %s", byte_size(phase->heap_before).text,
			     byte_size(phase->heap_after).text);
	layout__paragraph(layout, label, "%s", line);
	free(line);
	arr_each (step, phase->steps)
		arrput(bars, ((struct bar){ step->name, NULL, step->wall_ns }));
	put_bars(layout, bars, phase->wall_ns, steps);
	if (reading && strcmp(reading, listing->last_reading ?: "") != 0)
		layout__detail(layout, "%s", reading);
	free(listing->last_reading);
	listing->last_reading = reading;
	if (reading || !steps || !has_cpu_times(phase))
		return;
	line = report_phase__logged_times(phase);
	layout__detail(layout, "%s%s.", line,
		       phase->wall_ns < JUDGED_NS
			       ? ", in 10 ms ticks: too coarse to judge so short a phase"
			       : "");
	free(line);
}

void text__logged_phases(const struct layout *layout, const struct report_jvm *jvm, bool every)
{
	const struct worst_phases *worst = &jvm->worst;
	struct listing listing = { layout, jvm, NULL };

	if (every) {
		phases_each (phase, jvm)
			put_logged(&listing, phase->position ? "" : "PHASES", phase, INT32_MAX);
	} else {
		for (ptrdiff_t i = 0; i < arrlen(worst->holding); i++)
			put_logged(&listing, i ? "" : "WORST", &worst->holding[i],
				   i ? 0 : STEPS_SHOWN);
		for (ptrdiff_t i = 0; i < arrlen(worst->suspect); i++)
			put_logged(&listing, i ? "" : "SUSPECT", &worst->suspect[i], 0);
		for (ptrdiff_t i = 0; i < arrlen(worst->concurrent); i++)
			put_logged(&listing, i ? "" : "CONCURRENT", &worst->concurrent[i], 0);
	}
	free(listing.last_reading);
}
