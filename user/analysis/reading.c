/* What one phase's account means: its cause, and why its logged times are what they are. */
#include "analysis/trace.h"

#define TICK_NS (10 * MSEC)

/* The costliest cause, where the causes together took a fair share of the phase. */
static enum cause cause_of(const struct report_phase *phase)
{
	const int64_t *parts = phase->account->parts;
	int64_t active_ns = phase->wall_ns - parts[PART_NESTED_PAUSE];
	enum cause worst = CAUSE_NONE + 1;

	for (enum cause cause = worst; cause < CAUSE_COUNT; cause++)
		if (parts[cause] > parts[worst])
			worst = cause;
	return active_ns - parts[CAUSE_NONE] > active_ns / 4 && parts[worst] >= MSEC / 2
		       ? worst
		       : CAUSE_NONE;
}

static void describe_late_thread(char **text, const struct traced_jvm *jvm,
				 const struct window *window)
{
	static const char *const doings[PART_COUNT] = {
		[CAUSE_CPU_QUOTA] = "was throttled",
		[CAUSE_OTHER_PROCESS... CAUSE_WORKERS_STACKED] = "was queued for a CPU",
		[CAUSE_STEAL] = "had its CPU taken by the hypervisor",
		[CAUSE_LOG_WRITE] = "was writing the GC log",
		[CAUSE_DISK_IO] = "was waiting for a disk",
		[CAUSE_SWAP] = "was swapping in",
		[CAUSE_MEMORY_RECLAIM] = "was reclaiming memory",
		[CAUSE_PAGE_FAULTS] = "was in page faults",
		[CAUSE_FROZEN] = "was stopped or frozen",
		[CAUSE_SAFEPOINT_DELAY] = "ran on without reaching a safepoint poll",
	};
	const char *doing = doings[window->phase.cause];
	const struct thread *late = &jvm->threads[window->late_thread];

	text__append(text, "%s (tid %u) was the last to arrive", late->name,
		     jvm->trace->tasks[late->task].tid);
	if (doing && window->late_ns >= window->phase.wall_ns / 2)
		text__append(text, ": it %s", doing);
	else if (doing)
		text__append(text, ", and then the VM thread %s", doing);
	text__append(text, ".");
}

static void describe_crew(char **text, const struct window *window)
{
	const struct account *account = window->phase.account;
	const int64_t *crew = account->crew_ns;
	int64_t wall_ns = window->phase.wall_ns, blocked_ns = 0;

	if (window->workers_seen)
		text__append(text, "%d worker%s", window->workers_seen,
			     plural(window->workers_seen));
	else
		text__append(text, "%s",
			     window->phase.kind == PHASE_CONCURRENT ? "the GC" : "the VM thread");
	text__append(text, " ran %s", duration(crew[STATE_ON_CPU]).text);
	if (crew[STATE_ON_CPU] > wall_ns + wall_ns / 5)
		text__append(text, " in parallel");
	if (crew[STATE_RUNQUEUE] > wall_ns / 20)
		text__append(text, ", queued %s", duration(crew[STATE_RUNQUEUE]).text);
	if (crew[STATE_THROTTLED] > wall_ns / 20)
		text__append(text, ", throttled %s", duration(crew[STATE_THROTTLED]).text);
	for (enum cause cause = CAUSE_LOG_WRITE; cause <= CAUSE_FROZEN; cause++)
		blocked_ns += cause == CAUSE_PAGE_FAULTS ? 0 : account->parts[cause];
	if (blocked_ns > wall_ns / 20)
		text__append(text, ", held up in the kernel %s", duration(blocked_ns).text);
}

/* user and sys are the whole process's, so other threads' time is in them too. */
static void describe_others(char **text, const struct report_phase *phase, int64_t logged_ns)
{
	const struct account *account = phase->account;
	const int64_t *cpu = account->cpu_by_role;
	int64_t app_ns = cpu[ROLE_APP] + cpu[ROLE_SERVICE], left_ns = logged_ns;
	int64_t notable_ns = MAX(MAX(logged_ns, phase->wall_ns) / 20, MSEC);

	if (app_ns > notable_ns)
		text__append(text, "; application threads ran %s beside them",
			     duration(app_ns).text);
	if (cpu[ROLE_JIT] > notable_ns)
		text__append(text, "; compilers ran %s", duration(cpu[ROLE_JIT]).text);
	if (account->parts[PART_NESTED_PAUSE] > phase->wall_ns / 20)
		text__append(text, "; pauses took %s of it",
			     duration(account->parts[PART_NESTED_PAUSE]).text);
	if (logged_ns == UNKNOWN)
		return;
	for (enum role role = 0; role < ROLE_COUNT; role++)
		left_ns -= cpu[role];
	if (llabs(left_ns) > 2 * TICK_NS + notable_ns)
		text__append(text, "; the log has %s %s than was traced",
			     duration(llabs(left_ns)).text, left_ns > 0 ? "more" : "less");
}

void reading__of_window(struct traced_jvm *jvm, struct window *window)
{
	struct report_phase *phase = &window->phase;
	bool logged = phase->user_ns >= 0 && phase->sys_ns >= 0 && phase->real_ns >= 0 &&
		      phase->user_ns < TIME_LIMIT && phase->sys_ns < TIME_LIMIT;
	char *text = NULL;

	phase->cause = cause_of(phase);
	if (phase->workers == UNKNOWN && window->workers_seen)
		phase->workers = window->workers_seen;
	if (phase->traits & TRAIT_TIME_TO_SAFEPOINT) {
		if (window->late_thread != NOBODY)
			describe_late_thread(&text, jvm, window);
	} else if (logged) {
		text__append(&text, "The log says User=%.2f Sys=%.2f Real=%.2f%s: ",
			     (double)phase->user_ns / SECOND, (double)phase->sys_ns / SECOND,
			     (double)phase->real_ns / SECOND,
			     phase->wall_ns < 3 * TICK_NS ? ", in 10 ms ticks" : "");
		describe_crew(&text, window);
		describe_others(&text, phase, phase->user_ns + phase->sys_ns);
		text__append(&text, ".");
	} else if (window->keep_threads || phase->cause != CAUSE_NONE) {
		text__append(&text, "In this phase ");
		describe_crew(&text, window);
		describe_others(&text, phase, UNKNOWN);
		text__append(&text, ".");
	}
	phase->reading = strings__add(trace__strings(jvm->trace), text);
	free(text);
}
