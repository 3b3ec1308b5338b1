#include "top/board.h"

#include <inttypes.h>

#include "render/text/layout.h"

#define THREADS_OF_A_PHASE 32
#define SHORTEST_SAFEPOINT_NS MSEC

static void copy_text(char *to, size_t size, const char *text)
{
	snprintf(to, size, "%.*s", (int)text__fitting(text, size - 1, INT_MAX), text);
}

DEFINE_ORDER(busiest_first, struct board_thread,
	     COMPARE(runnable_ns(b->ns) + b->ns[STATE_STEAL],
		     runnable_ns(a->ns) + a->ns[STATE_STEAL])
		     ?: strverscmp(a->name, b->name))

DEFINE_ORDER(largest_first, struct board_share, COMPARE(b->ns, a->ns))

static void add_thread(struct board_thread **threads, const struct report_thread *thread,
		       const int64_t *ns)
{
	struct board_thread row;

	if (!role__is_gc_or_vm(thread->role))
		return;
	copy_text(row.name, sizeof(row.name), thread->name ?: "?");
	for (int state = 0; state < STATE_COUNT; state++)
		row.ns[state] = MAX(ns[state], 0);
	arrput(*threads, row);
}

static struct board_share share_of(const char *name, int64_t pid, int64_t ns)
{
	struct board_share share = { .pid = pid, .ns = ns };

	copy_text(share.name, sizeof(share.name), name ?: "?");
	return share;
}

static void copy_account(struct board_phase *row, const struct report_jvm *jvm,
			 const struct account *account)
{
	struct culprit_share *shares = culprit_shares(account, CAUSE_NONE);
	struct culprit_group *groups = culprit_groups(jvm->culprits, shares);

	row->undisturbed_ns = account->undisturbed_ns;
	memcpy(row->parts, account->parts, sizeof(row->parts));
	for (int i = 0; i < MIN(arrlen(groups), BOARD_BLAMES); i++) {
		const struct culprit *first = groups[i].first;

		row->blames[i] =
			share_of(first->name ?: first->cgroup,
				 groups[i].count > 1 ? SEVERAL_PIDS : first->pid,
				 (int64_t)(groups[i].share * (double)account__lost_ns(account)));
	}
	arrfree(groups);
	arrfree(shares);
	arr_each (time, account->threads)
		add_thread(&row->threads, &jvm->threads[time->thread], time->ns);
	arr_sort(row->threads, busiest_first);
	arr_truncate(row->threads, THREADS_OF_A_PHASE);
}

static void add_phase(struct board_jvm *shown, const struct report_jvm *jvm,
		      const struct report_phase *phase)
{
	char *reading = report_phase__reading(jvm, phase);
	struct board_phase row = {
		.serial = arrlen(shown->phases) ? arrlast(shown->phases).serial + 1 : 1,
		.end_ns = phase->start_ns + phase->wall_ns,
		.wall_ns = phase->wall_ns,
		.undisturbed_ns = UNKNOWN,
		.cause = report_phase__cause(jvm, phase),
		.time = layout__time_of_day(jvm, phase),
		.badness = report_phase__badness(phase, CAUSE_NONE),
		.parts[CAUSE_UNKNOWN] = phase->wall_ns,
	};

	copy_text(row.name, sizeof(row.name), layout__phase_name(phase).text);
	copy_text(row.reading, sizeof(row.reading), reading ?: "");
	free(reading);
	if (phase->account)
		copy_account(&row, jvm, phase->account);
	arrput(shown->phases, row);
}

static void keep_phases(struct board_jvm *shown, ptrdiff_t count)
{
	ptrdiff_t extra = arrlen(shown->phases) - count;

	for (ptrdiff_t i = 0; i < extra; i++)
		arrfree(shown->phases[i].threads);
	arr_drop_first(shown->phases, extra);
}

static bool is_listed(const struct report_phase *phase)
{
	return phase->kind != PHASE_SAFEPOINT || phase->wall_ns >= SHORTEST_SAFEPOINT_NS;
}

/* A report may have thousands of phases, so only those that will stay are copied. */
static void add_phases(struct board_jvm *shown, const struct report_jvm *jvm)
{
	ptrdiff_t left = 0;

	shown->pauses = shown->stopped_ns = shown->longest_ns = 0;
	phases_each (phase, jvm) {
		left += is_listed(phase);
		shown->pauses += phase->kind == PHASE_PAUSE;
		if (phase_kind__stops(phase->kind)) {
			shown->stopped_ns += phase->wall_ns;
			shown->longest_ns = MAX(shown->longest_ns, phase->wall_ns);
		}
	}
	phases_each (phase, jvm)
		if (is_listed(phase) && left-- <= BOARD_PHASES)
			add_phase(shown, jvm, phase);
	keep_phases(shown, BOARD_PHASES);
}

static void add_culprit(struct board_jvm *shown, const struct board_share *blame)
{
	arr_each (known, shown->culprits) {
		if (strcmp(known->name, blame->name) == 0) {
			known->pid = known->pid == blame->pid ? known->pid : SEVERAL_PIDS;
			known->ns += blame->ns;
			return;
		}
	}
	arrput(shown->culprits, *blame);
}

/* A healthy JVM blames nobody, and nor does a phase that lost little. */
static void find_culprits(struct board_jvm *shown, int64_t now_ns)
{
	arrfree(shown->culprits);
	if (shown->judgement.severity == SEVERITY_HEALTHY)
		return;
	arr_each (phase, shown->phases) {
		if (phase->end_ns < now_ns - JUDGED_WINDOW_NS || phase->cause == CAUSE_NONE)
			continue;
		for (int i = 0; i < BOARD_BLAMES && phase->blames[i].ns; i++)
			add_culprit(shown, &phase->blames[i]);
	}
	arr_sort(shown->culprits, largest_first);
}

static void update_jvm(struct board_jvm *shown, const struct report_jvm *jvm, int64_t now_ns)
{
	copy_text(shown->name, sizeof(shown->name), jvm->name ?: "java");
	shown->pid = jvm->pid;
	shown->collector = jvm->collector;
	shown->heap = jvm->heap_figures;
	arrfree(shown->threads);
	arr_each (thread, jvm->threads)
		add_thread(&shown->threads, thread, thread->ns);
	arr_sort(shown->threads, busiest_first);
	add_phases(shown, jvm);
	find_culprits(shown, now_ns);
}

void board__release(struct board *board)
{
	arr_each (shown, board->jvms) {
		keep_phases(shown, 0);
		arrfree(shown->phases);
		arrfree(shown->threads);
		arrfree(shown->culprits);
	}
	arrfree(board->jvms);
	arrfree(board->busiest);
}

/* Healthy JVMs keep their places, whatever little they lose. */
static int64_t harm_ns(const struct board_jvm *jvm)
{
	return jvm->judgement.severity >= SEVERITY_MINOR ? harm__in_all_ns(&jvm->judgement.harm)
							 : 0;
}

DEFINE_ORDER(worst_first, struct board_jvm, COMPARE(b->judgement.severity, a->judgement.severity) ?: COMPARE(harm_ns(b), harm_ns(a)) ?: COMPARE(a->pid, b->pid))

void board__update(struct board *board, const struct report *report, const struct judged *judged)
{
	struct board next = { .interval_ns = MAX(report->end_ns - report->start_ns, 1) };

	arr_each (jvm, report->jvms) {
		struct board_jvm shown = { 0 };

		arr_each (old, board->jvms) {
			if (old->pid != jvm->pid)
				continue;
			shown = *old;
			*old = (struct board_jvm){ 0 };
			break;
		}
		shown.judgement = judged++->recent;
		update_jvm(&shown, jvm, report->end_ns);
		arrput(next.jvms, shown);
	}
	arr_sort(next.jvms, worst_first);
	arr_each (process, report->processes) {
		const char *name = process->name;

		arr_each (jvm, next.jvms)
			if (jvm->pid == process->pid)
				name = jvm->name;
		arrput(next.busiest, share_of(name, process->pid, process->cpu_ns));
	}
	arr_sort(next.busiest, largest_first);
	board__release(board);
	*board = next;
}

void board__print(const struct board *board, FILE *out)
{
	time_t now = time(NULL);
	char stamp[16];
	struct tm local;

	strftime(stamp, sizeof(stamp), "%T", localtime_r(&now, &local));
	if (!arrlen(board->jvms))
		fprintf(out, "%s no JVM is running\n", stamp);
	arr_each (jvm, board->jvms) {
		const struct judgement *judgement = &jvm->judgement;

		fprintf(out,
			"%s severity=%s pid=%" PRId64 " gc=%s pauses=%" PRId64
			" stopped_ms=%.1f longest_ms=%.1f",
			stamp, severity_names[judgement->severity], jvm->pid,
			collectors[jvm->collector].name, jvm->pauses, to_ms(jvm->stopped_ns),
			to_ms(jvm->longest_ns));
		for (enum state state = STATE_ON_CPU; state <= STATE_THROTTLED; state++) {
			int64_t ns = 0;

			arr_each (thread, jvm->threads)
				ns += thread->ns[state];
			fprintf(out, " %s_ms=%.1f", state_names[state], to_ms(ns));
		}
		fprintf(out, " stopped=%s stalled=%s denied=%s cause=%s  %s",
			judgement__share(judgement, judgement->harm.stopped_ns).text,
			judgement__share(judgement, judgement->harm.stalled_ns).text,
			judgement__share(judgement, judgement->harm.denied_ns).text,
			causes[judgement->cause].name, jvm->name);
		if (arrlen(jvm->culprits))
			fprintf(out, ", held up by %s", jvm->culprits[0].name);
		if (arrlen(jvm->culprits) && jvm->culprits[0].pid > 0)
			fprintf(out, " (pid %" PRId64 ")", jvm->culprits[0].pid);
		fputc('\n', out);
	}
}
