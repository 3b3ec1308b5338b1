/* What one phase's figures mean: its cause, and why its logged times are what they are. */
#include "model/report.h"

/* A phase has a cause if it lost this share of its time, and this much to one cause. */
#define LOST_SHARE_DIVISOR 4
#define LEAST_LOSS_NS (MSEC / 2)
/* Sums of logged times above this could overflow. */
#define ABSURD_NS (1LL << 60)

enum cause report_phase__cause(const struct report_jvm *jvm, const struct report_phase *phase)
{
	if (!phase->account) {
		bool judged = phase->sign || phase->wall_ns < JUDGED_NS ||
			      (phase->kind == PHASE_PAUSE && has_cpu_times(phase));

		return judged ? jvm->verdict.sign_causes[phase->sign] : CAUSE_UNKNOWN;
	}
	const int64_t *parts = phase->account->parts;
	int64_t active_ns = phase->wall_ns - parts[PART_NESTED_PAUSE];
	enum cause worst = FIRST_CAUSE;

	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		if (parts[cause] > parts[worst])
			worst = cause;
	if (active_ns - parts[CAUSE_NONE] <= active_ns / LOST_SHARE_DIVISOR ||
	    parts[worst] < LEAST_LOSS_NS)
		return CAUSE_NONE;
	return worst;
}

char *report_phase__logged_times(const struct report_phase *phase)
{
	return xasprintf(phase->account ? "The log says User=%.2f Sys=%.2f Real=%.2f"
					: "The log says user=%.2f sys=%.2f real=%.2f",
			 (double)phase->user_ns / SECOND, (double)phase->sys_ns / SECOND,
			 (double)phase->real_ns / SECOND);
}

static char *read_late_thread(const struct report_jvm *jvm, const struct report_phase *phase)
{
	const char *doing = causes[report_phase__cause(jvm, phase)].late_thread;
	const char *link = phase->late_for_most ? ": it " : ", and then the VM thread ";
	const struct report_thread *late = &jvm->threads[phase->late_thread];

	return xasprintf("%s (tid %d) was the last to arrive%s%s.", late->name, late->tid,
			 doing ? link : "", doing ?: "");
}

/* The crew also has the thread that starts and ends the phase, whose time is not the workers'. */
static void split_crew(const struct report_jvm *jvm, const struct report_phase *phase,
		       int64_t workers[STATE_COUNT], int64_t *coordinating_ns)
{
	enum role coordinator = phase_kind__stops(phase->kind) ? ROLE_VM : ROLE_GC_CONTROL;

	memcpy(workers, phase->account->crew_ns, sizeof(phase->account->crew_ns));
	arr_each (row, phase->account->threads) {
		if (!phase->workers_seen || jvm->threads[row->thread].role != coordinator)
			continue;
		*coordinating_ns += row->ns[STATE_ON_CPU];
		for (enum state state = 0; state < STATE_COUNT; state++)
			workers[state] = MAX(workers[state] - row->ns[state], 0);
	}
}

static void describe_crew(char **text, const struct report_jvm *jvm,
			  const struct report_phase *phase)
{
	int64_t crew[STATE_COUNT], coordinating_ns = 0;
	const char *alone = phase->kind == PHASE_CONCURRENT ? "the GC" : "the VM thread";
	int64_t wall_ns = phase->wall_ns, held_ns = 0;

	split_crew(jvm, phase, crew, &coordinating_ns);
	text__append(text, "%s ran %s",
		     phase->workers_seen ? counted(phase->workers_seen, "worker").text : alone,
		     duration(crew[STATE_ON_CPU]).text);
	if (crew[STATE_ON_CPU] > wall_ns + wall_ns / 5)
		text__append(text, " in parallel");
	if (crew[STATE_RUNQUEUE] > wall_ns / 20)
		text__append(text, ", queued %s", duration(crew[STATE_RUNQUEUE]).text);
	if (crew[STATE_THROTTLED] > wall_ns / 20)
		text__append(text, ", throttled %s", duration(crew[STATE_THROTTLED]).text);
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		if (causes[cause].held_in_kernel)
			held_ns += phase->account->parts[cause];
	if (held_ns > wall_ns / 20)
		text__append(text, ", held up in the kernel %s", duration(held_ns).text);
	if (coordinating_ns > wall_ns / 20)
		text__append(text, "; the %s thread ran %s",
			     phase_kind__stops(phase->kind) ? "VM" : "control",
			     duration(coordinating_ns).text);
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
	if (llabs(left_ns) > 2 * LOG_TICK_NS + notable_ns)
		text__append(text, "; the log has %s %s than was traced",
			     duration(llabs(left_ns)).text, left_ns > 0 ? "more" : "less");
}

static char *read_traced(const struct report_jvm *jvm, const struct report_phase *phase)
{
	bool logged =
		has_cpu_times(phase) && phase->user_ns < ABSURD_NS && phase->sys_ns < ABSURD_NS;

	if (phase->traits & TRAIT_TIME_TO_SAFEPOINT)
		return phase->late_thread == NOBODY ? NULL : read_late_thread(jvm, phase);
	if (!logged && !phase->detailed && report_phase__cause(jvm, phase) == CAUSE_NONE)
		return NULL;
	const char *colon = phase->wall_ns < 3 * LOG_TICK_NS ? ", in 10 ms ticks: " : ": ";
	char *text = logged ? report_phase__logged_times(phase) : NULL;

	text__append(&text, "%s", logged ? colon : "In this phase ");
	describe_crew(&text, jvm, phase);
	describe_others(&text, phase, logged ? phase->user_ns + phase->sys_ns : UNKNOWN);
	text__append(&text, ".");
	return text;
}

static double cpu_ns(const struct report_phase *phase)
{
	return (double)phase->user_ns + (double)phase->sys_ns;
}

static double busy_cpus(const struct report_phase *phase)
{
	return cpu_ns(phase) / (double)MAX(MAX(phase->real_ns, phase->wall_ns), 1);
}

static char *read_sign(const struct report_phase *phase)
{
	switch (phase->sign) {
	case SIGN_OFF_CPU:
		return xasprintf("for at least %s no thread of the JVM was on a CPU. It waited for "
				 "a CPU, a disk or memory; the log cannot tell which.",
				 duration(phase->suspect_ns).text);
	case SIGN_UNTIMED:
		return xasprintf("%s passed outside the timed GC work, with the JVM off the CPU. "
				 "That is where it writes its log.",
				 duration(phase->suspect_ns).text);
	case SIGN_REGROWTH:
		return xasprintf("%s of the CPU time was the kernel's, just after a heap that had "
				 "shrunk grew again. That suggests page faults on the new memory.",
				 percent((double)phase->sys_ns / cpu_ns(phase)).text);
	case SIGN_HIGH_SYS:
		return xasprintf("%s of the CPU time was the kernel's: page faults, memory "
				 "reclaim, swap, or workers yielding to each other.",
				 percent((double)phase->sys_ns / cpu_ns(phase)).text);
	default:
		return xasprintf("%.1f CPUs were busy where about %.0f should be. Either the work "
				 "was serial, or the workers lacked CPUs.",
				 busy_cpus(phase), phase->usual_cpus);
	}
}

/* Both of CMS's "A/B secs" are wall time, which is widely misread. */
static char *read_concurrent(const struct report_phase *phase, int64_t workers)
{
	int64_t active_ns = phase->active_ns >= 0 ? phase->active_ns : phase->wall_ns;
	int64_t most_ns;
	char *text = xasprintf("user and sys cover the whole process, which kept %.1f CPUs busy.",
			       busy_cpus(phase));

	if (workers <= 0 || __builtin_mul_overflow(workers, active_ns, &most_ns))
		text__append(&text,
			     " Each concurrent worker accounts for at most %s (--threads DUMP "
			     "gives their number).",
			     duration(active_ns).text);
	else if ((double)most_ns < cpu_ns(phase))
		text__append(&text,
			     " %s account%s for at most %s; the other %s are application threads, "
			     "pause workers and compilers.",
			     counted(workers, "concurrent worker").text, workers == 1 ? "s" : "",
			     duration(most_ns).text,
			     duration((int64_t)(cpu_ns(phase) - (double)most_ns)).text);
	if (phase->wall_ns - active_ns >= phase->wall_ns / 10)
		text__append(&text,
			     " Both figures in %.3f/%.3f are wall time: the %s gap is %s, and no "
			     "sign of starvation.",
			     (double)active_ns / SECOND, (double)phase->wall_ns / SECOND,
			     duration(phase->wall_ns - active_ns).text,
			     active_ns < phase->wall_ns / 4 || strcasestr(phase->name, "abortable")
				     ? "sleeping and yielding"
				     : "yielding to pauses and locks");
	text__append(&text,
		     " Starvation would hide inside the %s: only a trace can show or exclude it.",
		     duration(active_ns).text);
	return text;
}

bool report_phase__is_puzzling(const struct report_phase *phase)
{
	bool gap =
		phase->active_ns >= 0 && phase->wall_ns - phase->active_ns >= phase->wall_ns / 10;

	return has_cpu_times(phase) &&
	       (phase->sign || (phase->kind == PHASE_CONCURRENT && phase->wall_ns >= SECOND &&
				(gap || busy_cpus(phase) > 1.5)));
}

char *report_phase__reading(const struct report_jvm *jvm, const struct report_phase *phase)
{
	if (phase->account)
		return read_traced(jvm, phase);
	if (phase->sign == SIGN_SLOW_SAFEPOINT)
		return xstrdup("Some thread was slow to stop while the others waited: it ran a "
			       "loop with no safepoint check, or it was itself kept waiting.");
	if (phase->sign == SIGN_OTHER_STOP)
		return xstrdup("No logged GC pause accounts for this stop. It is another VM "
			       "operation, safepoint cleanup, a write to the log or to hsperfdata, "
			       "or time to safepoint that this JVM does not log.");
	if (!report_phase__is_puzzling(phase))
		return NULL;
	AUTO_FREE char *times = report_phase__logged_times(phase);
	AUTO_FREE char *meaning =
		phase->sign ? read_sign(phase) : read_concurrent(phase, jvm->concurrent_workers);

	return xasprintf("%s: %s", times, meaning);
}
