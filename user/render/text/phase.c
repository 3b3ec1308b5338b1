/* The sections of the text report that show phases, culprits and threads. */
#include "render/text/sections.h"

#define CULPRITS_SHOWN 4
#define OTHER_THREADS_SHOWN 8
#define NAME_COLUMNS 30
#define STEPS_SHOWN 4

/* A part of a phase's time, or one of its steps. */
struct bar {
	const char *title;
	int64_t ns;
	const char *remark;
};

DEFINE_ORDER(longest_bar_first, struct bar, COMPARE(b->ns, a->ns))

/* "  GC work                   20 ms  ###      remark", unless it is a hundredth or less. */
static void put_bar(const struct layout *layout, struct bar bar, int64_t whole_ns)
{
	if (bar.ns > whole_ns / 100)
		fprintf(layout->out, "  %s %9s  %-*s%s\n", layout__fit(bar.title, 24).text,
			duration(bar.ns).text, bar.remark ? BAR_COLUMNS + 2 : 0,
			layout__bar(bar.ns, whole_ns).text, bar.remark ?: "");
}

static void put_parts(const struct layout *layout, const struct account *account, enum cause reason,
		      int64_t whole_ns)
{
	struct bar bars[PART_COUNT];

	for (enum cause part = 0; part < PART_COUNT; part++)
		bars[part] = (struct bar){ causes[part].title, account->parts[part] };
	if (reason == CAUSE_VM_OPERATION)
		bars[CAUSE_NONE].title = "the operation";
	if (account->undisturbed_ns != UNKNOWN &&
	    account->undisturbed_ns < bars[CAUSE_NONE].ns / 3 * 2)
		bars[CAUSE_NONE].remark = "on fewer CPUs than workers";
	qsort(bars, PART_COUNT, sizeof(*bars), longest_bar_first);
	for (int i = 0; i < PART_COUNT; i++)
		put_bar(layout, bars[i], whole_ns);
}

static void put_reading(const struct layout *layout, const struct report_jvm *jvm,
			const struct report_phase *phase)
{
	AUTO_FREE char *reading = report_phase__reading(jvm, phase);

	if (reading)
		layout__detail(layout, "%s", reading);
}

/* What a stall waited for, and how near a cycle came to causing one. */
static void put_race(const struct layout *layout, const struct report_phase *phase)
{
	struct report_phase awaited = { .name = phase->awaited.name,
					.gc_id = phase->awaited.gc_id };

	if (awaited.name)
		layout__detail(layout, "It waited for %s.", layout__phase_name(&awaited).text);
	if (phase->margin_ns != UNKNOWN)
		layout__detail(layout, "Its cycle ended with %s to spare before the heap ran out.",
			       phase->margin_ns > 0 ? duration(phase->margin_ns).text : "no time");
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
		put_bar(layout, (struct bar){ "reaching safepoint", reaching->wall_ns }, wall_ns);
	put_parts(layout, &after, named->reason, wall_ns);
	if (reaching && reaching != named && reaching->wall_ns > wall_ns / 10)
		put_reading(layout, jvm, reaching);
	put_reading(layout, jvm, named);
	put_race(layout, named);
	fputc('\n', layout->out);
	account__release(&after);
}

void text__worst_concurrent(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct report_phase *phase = jvm->worst.concurrent;

	if (!phase)
		return;
	const int64_t *parts = phase->account->parts;
	AUTO_FREE char *line =
		xasprintf("%s %s: work %s", layout__phase_name(phase).text,
			  duration(phase->wall_ns).text, duration(parts[CAUSE_NONE]).text);
	for (enum cause part = FIRST_CAUSE; part < PART_COUNT; part++)
		if (parts[part] > phase->wall_ns / 20)
			text__append(&line, ", %s %s", causes[part].title,
				     duration(parts[part]).text);
	layout__paragraph(layout, "CONCURRENT", "%s", line);
	put_race(layout, phase);
}

void text__culprits(const struct layout *layout, const struct report_jvm *jvm, const char *label,
		    const struct culprit_share *shares)
{
	AUTO_ARRAY struct culprit_group *groups = culprit_groups(jvm->culprits, shares);
	AUTO_FREE char *text = NULL;

	arr_each (group, groups) {
		const struct culprit *culprit = group->first;
		bool process = culprit->pid != UNKNOWN && culprit->pid != jvm->pid;

		if (group - groups == CULPRITS_SHOWN || (text && group->share < 0.01))
			break;
		text__append(&text, "%s%s ", text ? "   " : "", percent(group->share).text);
		if (process && group->count == 1)
			text__append(&text, "pid %" PRId64 " ", culprit->pid);
		text__append(&text, "%s", culprit->name ?: "unnamed");
		if (group->count > 1)
			text__append(&text, " x%d", group->count);
		if (culprit->kernel || culprit->realtime)
			text__append(&text, culprit->kernel ? " [kernel]" : " [real-time]");
		if (process && culprit->cgroup && strcmp(culprit->cgroup, "/") != 0)
			text__append(&text, " (%s)", culprit->owner ?: culprit->cgroup);
	}
	if (text)
		layout__paragraph(layout, label, "%s", text);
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
			layout__fit(row->name, NAME_COLUMNS).text, role_names[row->role],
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

void text__phase(const struct layout *layout, const struct report_jvm *jvm,
		 const struct report_phase *phase)
{
	const struct account *account = phase->account;
	AUTO_ARRAY struct culprit_share *shares = culprit_shares(account, CAUSE_NONE);
	AUTO_FREE char *roles = NULL;
	struct report_thread *rows = NULL;

	layout__paragraph(layout, "PHASE", "%s   took %s%s", layout__phase_title(jvm, phase).text,
			  duration(phase->wall_ns).text,
			  if_undisturbed(phase->wall_ns, account->undisturbed_ns).text);
	put_parts(layout, account, phase->reason, phase->wall_ns);
	put_reading(layout, jvm, phase);
	put_race(layout, phase);
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (account->cpu_by_role[role])
			text__append(&roles, "%s%s %s", roles ? ", " : "", role_names[role],
				     duration(account->cpu_by_role[role]).text);
	if (roles)
		layout__detail(layout, "CPU by role: %s.", roles);
	if (report_phase__cause(jvm, phase) != CAUSE_NONE)
		text__culprits(layout, jvm, "  Lost to:", shares);
	arr_each (time, account->threads) {
		arrput(rows, jvm->threads[time->thread]);
		memcpy(arrlast(rows).ns, time->ns, sizeof(time->ns));
	}
	if (rows)
		text__threads(layout, rows);
	else
		fputc('\n', layout->out);
}

/* A log's phase, with its longest steps. A reading that is the same as the last is not repeated. */
static void put_logged(const struct layout *layout, const struct report_jvm *jvm, const char *label,
		       const struct report_phase *phase, int steps, char **last_reading)
{
	AUTO_FREE char *line = xstrdup(layout__phase_title(jvm, phase).text);
	char *reading = report_phase__reading(jvm, phase);
	AUTO_ARRAY struct bar *bars = NULL;

	if (phase->trigger)
		text__append(&line, " (%s)", phase->trigger);
	text__append(&line, "   %s", duration(phase->wall_ns).text);
	if (steps && phase->heap_before != UNKNOWN && phase->heap_after != UNKNOWN)
		text__append(&line, "   heap %s to %s", byte_size(phase->heap_before).text,
			     byte_size(phase->heap_after).text);
	layout__paragraph(layout, label, "%s", line);
	arr_each (step, phase->steps)
		arrput(bars, ((struct bar){ step->name, step->wall_ns }));
	arr_sort(bars, longest_bar_first);
	for (int i = 0; i < MIN(arrlen(bars), steps); i++)
		put_bar(layout, bars[i], phase->wall_ns);
	put_race(layout, phase);
	if (reading && strcmp(reading, *last_reading ?: "") != 0)
		layout__detail(layout, "%s", reading);
	free(*last_reading);
	*last_reading = reading;
	if (reading || !steps || !has_cpu_times(phase))
		return;
	AUTO_FREE char *times = report_phase__logged_times(phase);
	layout__detail(layout, "%s%s.", times,
		       phase->wall_ns < JUDGED_NS
			       ? ", in 10 ms ticks: too coarse to judge so short a phase"
			       : "");
}

void text__logged_phases(const struct layout *layout, const struct report_jvm *jvm, bool every)
{
	const struct worst_phases *worst = &jvm->worst;
	AUTO_FREE char *last = NULL;

	if (every) {
		phases_each (phase, jvm)
			put_logged(layout, jvm, phase->position ? "" : "PHASES", phase, INT32_MAX,
				   &last);
		return;
	}
	for (ptrdiff_t i = 0; i < arrlen(worst->holding); i++)
		put_logged(layout, jvm, i ? "" : "WORST", &worst->holding[i], i ? 0 : STEPS_SHOWN,
			   &last);
	for (ptrdiff_t i = 0; i < arrlen(worst->suspect); i++)
		put_logged(layout, jvm, i ? "" : "SUSPECT", &worst->suspect[i], 0, &last);
	for (ptrdiff_t i = 0; i < arrlen(worst->concurrent); i++)
		put_logged(layout, jvm, i ? "" : "CONCURRENT", &worst->concurrent[i], 0, &last);
}
