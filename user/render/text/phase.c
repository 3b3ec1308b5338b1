#include "render/text/phase.h"

#include <inttypes.h>

#include "model/gangs.h"

#define CULPRITS_SHOWN 4
#define OTHER_THREADS_SHOWN 8
#define NAME_COLUMNS 30
/* Phases this close together are one stop. */
#define SAME_STOP_NS (2 * MSEC)

static int64_t lost_ns(const struct report_phase *phase)
{
	const int64_t *parts = phase->account->parts;

	return phase->wall_ns - parts[CAUSE_NONE] - parts[PART_NESTED_PAUSE];
}

/* Loss weighs in only where something is wrong. Otherwise the longest is the one to show. */
static const struct report_phase *worst_of(const struct report_jvm *jvm, bool stops)
{
	enum cause cause = jvm->verdict.findings->cause;
	const struct report_phase *worst = NULL;
	int64_t worst_ns = -1;

	arr_each (phase, jvm->phases) {
		int64_t ns = cause == CAUSE_NONE
				     ? phase->wall_ns
				     : lost_ns(phase) - phase->account->parts[CAUSE_UNKNOWN] +
					       phase->account->parts[cause];

		if ((stops ? phase_kind__stops(phase->kind) : phase->kind == PHASE_CONCURRENT) &&
		    ns > worst_ns) {
			worst = phase;
			worst_ns = ns;
		}
	}
	return worst;
}

const struct report_phase *text__worst_stop(const struct report_jvm *jvm)
{
	return worst_of(jvm, true);
}

/* The next piece of the same stop, in either direction, or NULL. */
static const struct report_phase *adjoining(const struct report_jvm *jvm,
					    const struct report_phase *phase, int step)
{
	ptrdiff_t at = phase - jvm->phases + step;

	while (at >= 0 && at < arrlen(jvm->phases) && !phase_kind__stops(jvm->phases[at].kind))
		at += step;
	if (at < 0 || at == arrlen(jvm->phases))
		return NULL;

	const struct report_phase *other = &jvm->phases[at];
	const struct report_phase *first = step > 0 ? phase : other,
				  *second = step > 0 ? other : phase;
	bool touches = second->start_ns - first->start_ns - first->wall_ns < SAME_STOP_NS;
	bool new_stop = second->traits & TRAIT_TIME_TO_SAFEPOINT ||
			(first->kind == PHASE_PAUSE && second->kind == PHASE_PAUSE);
	return touches && !new_stop && first->gc_id == second->gc_id ? other : NULL;
}

static void put_parts(const struct layout *layout, const struct account *account, int64_t whole_ns)
{
	const int64_t *parts = account->parts;
	bool shared = account->undisturbed_ns != UNKNOWN &&
		      account->undisturbed_ns < parts[CAUSE_NONE] / 3 * 2;
	bool shown[PART_COUNT] = { false };

	for (;;) {
		int largest = -1;

		for (int part = 0; part < PART_COUNT; part++)
			if (!shown[part] && parts[part] > whole_ns / 100 &&
			    (largest < 0 || parts[part] > parts[largest]))
				largest = part;
		if (largest < 0)
			return;
		shown[largest] = true;
		layout__bar_row(layout, part__title(largest), parts[largest], whole_ns,
				largest == CAUSE_NONE && shared ? "on fewer CPUs than workers"
								: NULL);
	}
}

static void put_title(const struct layout *layout, const char *label, const struct report_jvm *jvm,
		      const struct report_phase *phase, const char *verb, int64_t wall_ns,
		      int64_t undisturbed_ns)
{
	char *line = xasprintf("%s   %s %s", layout__phase_title(jvm, phase).text, verb,
			       duration(wall_ns).text);

	if (undisturbed_ns != UNKNOWN && undisturbed_ns < wall_ns / 10 * 9)
		text__append(&line, ", about %s if undisturbed", duration(undisturbed_ns).text);
	layout__paragraph(layout, label, "%s", line);
	free(line);
}

void text__stop(const struct layout *layout, const struct report_jvm *jvm,
		const struct report_phase *stop)
{
	const struct report_phase *reaching = NULL, *chief = stop;
	struct account after = { 0 };
	int64_t wall_ns = 0, undisturbed_ns = 0;

	while (adjoining(jvm, stop, -1))
		stop = adjoining(jvm, stop, -1);
	do {
		wall_ns += stop->wall_ns;
		undisturbed_ns += stop->account->undisturbed_ns == UNKNOWN
					  ? stop->wall_ns
					  : stop->account->undisturbed_ns;
		if (stop->traits & TRAIT_TIME_TO_SAFEPOINT)
			reaching = stop;
		else
			account__add(&after, stop->account);
		if (stop->kind == PHASE_PAUSE || (chief == reaching && stop != reaching))
			chief = stop;
	} while ((stop = adjoining(jvm, stop, 1)));
	put_title(layout, "WORST", jvm, chief, "stopped", wall_ns, undisturbed_ns);
	if (reaching && reaching->wall_ns > wall_ns / 100)
		layout__bar_row(layout, "reaching safepoint", reaching->wall_ns, wall_ns, NULL);
	put_parts(layout, &after, wall_ns);
	if (reaching && reaching != chief && reaching->reading && reaching->wall_ns > wall_ns / 10)
		layout__detail(layout, "%s", reaching->reading);
	if (chief->reading)
		layout__detail(layout, "%s", chief->reading);
	account__release(&after);
}

void text__worst_concurrent(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct report_phase *phase = worst_of(jvm, false);

	if (!phase)
		return;
	const int64_t *parts = phase->account->parts;
	char *line = xasprintf("%s %s: work %s", layout__phase_name(phase).text,
			       duration(phase->wall_ns).text, duration(parts[CAUSE_NONE]).text);
	for (int part = CAUSE_NONE + 1; part < PART_COUNT; part++)
		if (parts[part] > phase->wall_ns / 20)
			text__append(&line, ", %s %s", part__title(part),
				     duration(parts[part]).text);
	layout__paragraph(layout, "CONCURRENT", "%s", line);
	free(line);
}

static void describe_gang(char **text, const struct report_jvm *jvm, const struct gang *gang)
{
	const struct culprit *culprit = gang->first;
	bool process = culprit->pid != UNKNOWN && culprit->pid != jvm->pid;

	text__append(text, "%s%s ", *text ? "   " : "", percent(gang->share).text);
	if (process && gang->count == 1)
		text__append(text, "pid %" PRId64 " ", culprit->pid);
	text__append(text, "%s", culprit->name ? culprit->name : "unnamed");
	if (gang->count > 1)
		text__append(text, " x%d", gang->count);
	if (culprit->kernel || culprit->realtime)
		text__append(text, culprit->kernel ? " [kernel]" : " [real-time]");
	if (process && culprit->cgroup && strcmp(culprit->cgroup, "/") != 0)
		text__append(text, " (%s)", culprit->owner ? culprit->owner : culprit->cgroup);
}

void text__culprits(const struct layout *layout, const struct report_jvm *jvm, const char *label,
		    const struct culprit_share *shares)
{
	struct gang *ranked = gangs__rank(jvm, shares);
	char *text = NULL;

	for (ptrdiff_t i = 0;
	     i < MIN(arrlen(ranked), CULPRITS_SHOWN) && (!i || ranked[i].share >= 0.01); i++)
		describe_gang(&text, jvm, &ranked[i]);
	if (text)
		layout__paragraph(layout, label, "%s", text);
	free(text);
	arrfree(ranked);
}

static int64_t busy_ns(const struct report_thread *thread)
{
	return thread->ns[STATE_ON_CPU] + thread->ns[STATE_RUNQUEUE] + thread->ns[STATE_THROTTLED];
}

/* The collector's threads by role, then the rest, busiest first. */
static int in_table_order(const void *a, const void *b)
{
	const struct report_thread *x = a, *y = b;
	int x_rank = MIN(x->role, ROLE_JIT), y_rank = MIN(y->role, ROLE_JIT);

	if (x_rank != y_rank)
		return COMPARE(x_rank, y_rank);
	return x_rank == ROLE_JIT && busy_ns(x) != busy_ns(y) ? COMPARE(busy_ns(y), busy_ns(x))
							      : COMPARE(x->tid, y->tid);
}

/* Sorts and frees `rows`. */
static void put_threads(const struct layout *layout, struct report_thread *rows)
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
	arrfree(rows);
}

void text__threads(const struct layout *layout, const struct report_jvm *jvm)
{
	struct report_thread *rows = NULL;

	arr_each (thread, jvm->threads)
		arrput(rows, *thread);
	put_threads(layout, rows);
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
	struct culprit_share *shares = NULL;
	struct report_thread *rows = NULL;

	put_title(layout, "PHASE", jvm, phase, "took", phase->wall_ns, account->undisturbed_ns);
	put_parts(layout, account, phase->wall_ns);
	if (phase->reading)
		layout__detail(layout, "%s", phase->reading);
	put_cpu_by_role(layout, account);
	arr_each (blame, account->blames)
		if (blame->culprit != NOBODY && phase->cause != CAUSE_NONE)
			arrput(shares, ((struct culprit_share){ blame->culprit,
								(double)blame->wall_ns /
									(double)lost_ns(phase) }));
	text__culprits(layout, jvm, "  Lost to:", shares);
	arrfree(shares);
	arr_each (time, account->threads) {
		arrput(rows, jvm->threads[time->thread]);
		memcpy(arrlast(rows).ns, time->ns, sizeof(time->ns));
	}
	if (rows)
		put_threads(layout, rows);
	fputc('\n', layout->out);
}
