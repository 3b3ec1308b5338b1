#include "top/board.h"

#include <inttypes.h>

#include "render/text/layout.h"

#define RECENT_NS (10 * SECOND)
#define THREADS_OF_A_PHASE 32
#define SHORTEST_SAFEPOINT_NS MSEC

/* Cuts between characters, as snprintf would not. */
static void copy_text(char *to, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	*(char *)mempcpy(to, text, length) = '\0';
}

static int64_t busy_ns(const struct board_thread *thread)
{
	return thread->ns[STATE_ON_CPU] + thread->ns[STATE_RUNQUEUE] + thread->ns[STATE_THROTTLED] +
	       thread->ns[STATE_STEAL];
}

static int busiest_first(const void *a, const void *b)
{
	const struct board_thread *left = a, *right = b;

	return COMPARE(busy_ns(right), busy_ns(left)) ?: strverscmp(left->name, right->name);
}

static int largest_first(const void *a, const void *b)
{
	return COMPARE(((const struct board_taker *)b)->ns, ((const struct board_taker *)a)->ns);
}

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

static void add_taker(struct board_taker **takers, const char *name, int64_t pid, int64_t ns)
{
	struct board_taker taker = { .pid = pid, .ns = ns };

	copy_text(taker.name, sizeof(taker.name), name);
	arr_each (known, *takers) {
		if (strcmp(known->name, taker.name) == 0) {
			known->pid = known->pid == pid ? pid : SEVERAL_PIDS;
			known->ns += ns;
			return;
		}
	}
	arrput(*takers, taker);
}

static void copy_account(struct board_phase *row, const struct report_jvm *jvm,
			 const struct account *account)
{
	struct board_taker *blames = NULL;

	row->undisturbed_ns = account->undisturbed_ns;
	memcpy(row->parts, account->parts, sizeof(row->parts));
	arr_each (blame, account->blames) {
		if (blame->culprit == NOBODY)
			continue;
		const struct culprit *culprit = &jvm->culprits[blame->culprit];

		add_taker(&blames, culprit->name ?: culprit->cgroup ?: "?", culprit->pid, blame->wall_ns);
	}
	arr_sort(blames, largest_first);
	for (int i = 0; i < MIN(arrlen(blames), BOARD_BLAMES); i++)
		row->blames[i] = blames[i];
	arrfree(blames);
	arr_each (time, account->threads)
		add_thread(&row->threads, &jvm->threads[time->thread], time->ns);
	arr_sort(row->threads, busiest_first);
	if (arrlen(row->threads) > THREADS_OF_A_PHASE)
		arrsetlen(row->threads, THREADS_OF_A_PHASE);
}

static void add_phase(struct board_jvm *shown, const struct report_jvm *jvm,
		      const struct report_phase *phase)
{
	struct board_phase row = {
		.serial = arrlen(shown->phases) ? arrlast(shown->phases).serial + 1 : 1,
		.end_ns = phase->start_ns + phase->wall_ns,
		.wall_ns = phase->wall_ns,
		.undisturbed_ns = UNKNOWN,
		.kind = phase->kind,
		.cause = phase->cause,
		.time = layout__time_of_day(jvm, phase),
		.parts[CAUSE_UNKNOWN] = phase->wall_ns,
	};

	shown->pauses += phase->kind == PHASE_PAUSE;
	if (phase->kind == PHASE_PAUSE || phase->kind == PHASE_SAFEPOINT) {
		shown->stopped_ns += phase->wall_ns;
		shown->longest_ns = MAX(shown->longest_ns, phase->wall_ns);
	}
	if (phase->kind == PHASE_SAFEPOINT && phase->wall_ns < SHORTEST_SAFEPOINT_NS)
		return;
	copy_text(row.name, sizeof(row.name), layout__phase_name(phase).text);
	row.reading = phase->reading ? xstrdup(phase->reading) : NULL;
	if (phase->account)
		copy_account(&row, jvm, phase->account);
	arrput(shown->phases, row);
}

static void keep_phases(struct board_jvm *shown, ptrdiff_t count)
{
	ptrdiff_t extra = arrlen(shown->phases) - count;

	for (ptrdiff_t i = 0; i < extra; i++) {
		free(shown->phases[i].reading);
		arrfree(shown->phases[i].threads);
	}
	if (extra > 0)
		arrdeln(shown->phases, 0, extra);
}

/* Only phases that analysis gave a cause count, so that a healthy JVM blames nobody. */
static void sum_up_recent(struct board_jvm *shown, int64_t now_ns)
{
	int64_t lost_ns[CAUSE_COUNT] = { 0 };

	arrfree(shown->takers);
	shown->cause = CAUSE_NONE;
	arr_each (phase, shown->phases) {
		if (phase->end_ns < now_ns - RECENT_NS || phase->cause == CAUSE_NONE)
			continue;
		lost_ns[phase->cause] += phase->parts[phase->cause];
		if (lost_ns[phase->cause] > lost_ns[shown->cause])
			shown->cause = phase->cause;
		for (const struct board_taker *blame = phase->blames;
		     blame < phase->blames + BOARD_BLAMES && blame->ns; blame++)
			add_taker(&shown->takers, blame->name, blame->pid, blame->ns);
	}
	arr_sort(shown->takers, largest_first);
}

static void update_jvm(struct board_jvm *shown, const struct report_jvm *jvm, int64_t now_ns)
{
	copy_text(shown->name, sizeof(shown->name), jvm->name ?: "java");
	shown->pid = jvm->pid;
	shown->collector = jvm->collector;
	shown->pauses = shown->stopped_ns = shown->longest_ns = 0;
	arrfree(shown->threads);
	arr_each (thread, jvm->threads)
		add_thread(&shown->threads, thread, thread->ns);
	arr_sort(shown->threads, busiest_first);
	arr_each (phase, jvm->phases)
		add_phase(shown, jvm, phase);
	keep_phases(shown, BOARD_PHASES);
	sum_up_recent(shown, now_ns);
}

static void find_busiest(struct board *board, const struct report *report)
{
	struct {
		int32_t key;
		struct board_taker value;
	} *processes = NULL;

	arrfree(board->busiest);
	arr_each (slice, report->cpu_slices) {
		if (slice->end_ns <= report->start_ns)
			continue;
		if (hmgeti(processes, slice->pid) < 0)
			hmput(processes, slice->pid, ((struct board_taker){ .pid = slice->pid }));
		struct board_taker *process = &hmgetp(processes, slice->pid)->value;

		process->ns += slice->end_ns - MAX(slice->start_ns, report->start_ns);
		if (!*process->name)
			copy_text(process->name, sizeof(process->name), slice->process_name ?: "?");
	}
	arr_each (jvm, board->jvms)
		if (hmgeti(processes, (int32_t)jvm->pid) >= 0)
			copy_text(hmgetp(processes, (int32_t)jvm->pid)->value.name,
				  sizeof(jvm->name), jvm->name);
	for (ptrdiff_t i = 0; i < hmlen(processes); i++)
		arrput(board->busiest, processes[i].value);
	hmfree(processes);
	arr_sort(board->busiest, largest_first);
}

void board__release(struct board *board)
{
	arr_each (shown, board->jvms) {
		keep_phases(shown, 0);
		arrfree(shown->phases);
		arrfree(shown->threads);
		arrfree(shown->takers);
	}
	arrfree(board->jvms);
	arrfree(board->busiest);
}

static int by_pid(const void *a, const void *b)
{
	return COMPARE(((const struct board_jvm *)a)->pid, ((const struct board_jvm *)b)->pid);
}

void board__update(struct board *board, const struct report *report)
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
		update_jvm(&shown, jvm, report->end_ns);
		arrput(next.jvms, shown);
	}
	arr_sort(next.jvms, by_pid);
	find_busiest(&next, report);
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
		fprintf(out,
			"%s pid=%" PRId64 " gc=%s pauses=%" PRId64
			" stopped_ms=%.1f longest_ms=%.1f",
			stamp, jvm->pid, collector__name(jvm->collector), jvm->pauses,
			to_ms(jvm->stopped_ns), to_ms(jvm->longest_ns));
		for (enum state state = STATE_ON_CPU; state <= STATE_THROTTLED; state++) {
			int64_t ns = 0;

			arr_each (thread, jvm->threads)
				ns += thread->ns[state];
			fprintf(out, " %s_ms=%.1f", state__name(state), to_ms(ns));
		}
		fprintf(out, " cause=%s  %s", cause__name(jvm->cause), jvm->name);
		if (arrlen(jvm->takers))
			fprintf(out, ", held up by %s", jvm->takers[0].name);
		if (arrlen(jvm->takers) && jvm->takers[0].pid > 0)
			fprintf(out, " (pid %" PRId64 ")", jvm->takers[0].pid);
		fputc('\n', out);
	}
}
