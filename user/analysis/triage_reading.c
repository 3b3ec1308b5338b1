/* One phase's logged times, put into words. */
#include <inttypes.h>

#include "analysis/triage_signs.h"

static double cpu_ns(const struct report_phase *phase)
{
	return (double)phase->user_ns + (double)phase->sys_ns;
}

static double busy_cpus(const struct report_phase *phase)
{
	return cpu_ns(phase) / (double)MAX(MAX(phase->real_ns, phase->wall_ns), 1);
}

static void read_sign(char **text, const struct report_phase *phase, const struct clue *clue)
{
	struct figure lost = duration(clue->lost_ns);

	switch (clue->sign) {
	case SIGN_OFF_CPU:
		text__append(text,
			     "for at least %s no thread of the JVM was on a CPU. It waited for a "
			     "CPU, a disk or memory; the log cannot tell which.",
			     lost.text);
		break;
	case SIGN_UNTIMED:
		text__append(text,
			     "%s passed outside the timed GC work, with the JVM off the CPU. That "
			     "is where it writes its log.",
			     lost.text);
		break;
	case SIGN_REGROWTH:
		text__append(text,
			     "%s of the CPU time was the kernel's, just after a heap that had "
			     "shrunk grew again. That suggests page faults on the new memory.",
			     percent((double)phase->sys_ns / cpu_ns(phase)).text);
		break;
	case SIGN_HIGH_SYS:
		text__append(text,
			     "%s of the CPU time was the kernel's: page faults, memory reclaim, "
			     "swap, or workers yielding to each other.",
			     percent((double)phase->sys_ns / cpu_ns(phase)).text);
		break;
	default:
		text__append(text,
			     "%.1f CPUs were busy where about %.0f should be. Either the work was "
			     "serial, or the workers lacked CPUs.",
			     busy_cpus(phase), clue->usual_cpus);
	}
}

/* Both of CMS's "A/B secs" are wall time, which is widely misread. */
static void read_concurrent(char **text, const struct report_phase *phase, const struct clue *clue,
			    const struct report_jvm *jvm)
{
	int64_t active_ns = clue->active_ns >= 0 ? clue->active_ns : phase->wall_ns;
	int64_t workers = jvm->concurrent_workers, most_ns;

	text__append(text, "user and sys cover the whole process, which kept %.1f CPUs busy.",
		     busy_cpus(phase));
	if (workers <= 0 || __builtin_mul_overflow(workers, active_ns, &most_ns))
		text__append(text,
			     " Each concurrent worker accounts for at most %s (--threads DUMP "
			     "gives their number).",
			     duration(active_ns).text);
	else if ((double)most_ns < cpu_ns(phase))
		text__append(text,
			     " %" PRId64 " concurrent worker%s account%s for at most %s; the other "
			     "%s are application threads, pause workers and compilers.",
			     workers, plural(workers), workers == 1 ? "s" : "",
			     duration(most_ns).text,
			     duration((int64_t)(cpu_ns(phase) - (double)most_ns)).text);
	if (phase->wall_ns - active_ns >= phase->wall_ns / 10)
		text__append(text,
			     " Both figures in %.3f/%.3f are wall time: the %s gap is %s, and no "
			     "sign of starvation.",
			     (double)active_ns / SECOND, (double)phase->wall_ns / SECOND,
			     duration(phase->wall_ns - active_ns).text,
			     active_ns < phase->wall_ns / 4 || strcasestr(phase->name, "abortable")
				     ? "sleeping and yielding"
				     : "yielding to pauses and locks");
	text__append(text,
		     " Starvation would hide inside the %s: only a trace can show or exclude it.",
		     duration(active_ns).text);
}

static bool puzzles(const struct report_phase *phase, const struct clue *clue)
{
	bool gap = clue->active_ns >= 0 && phase->wall_ns - clue->active_ns >= phase->wall_ns / 10;

	return phase->kind == PHASE_CONCURRENT && phase->wall_ns >= SECOND &&
	       (gap || busy_cpus(phase) > 1.5);
}

static const char *read_safepoint(const struct clue *clue)
{
	if (clue->sign == SIGN_SLOW_SAFEPOINT)
		return "Some thread was slow to stop while the others waited: it ran a loop with "
		       "no safepoint check, or it was itself kept waiting.";
	if (clue->sign == SIGN_OTHER_STOP)
		return "No logged GC pause accounts for this stop. It is another VM operation, "
		       "safepoint cleanup, a write to the log or to hsperfdata, or time to "
		       "safepoint that this JVM does not log.";
	return NULL;
}

void triage__read_phase(struct report_phase *phase, const struct clue *clue,
			const struct signs *signs, const struct report_jvm *jvm,
			struct strings *strings)
{
	bool cleared = phase->kind == PHASE_PAUSE && has_cpu_times(phase);
	char *text = NULL;

	phase->cause = signs__cause(signs, clue->sign, jvm);
	if (!clue->sign && !cleared && phase->wall_ns >= JUDGED_NS)
		phase->cause = CAUSE_UNKNOWN;
	if (phase->kind == PHASE_SAFEPOINT)
		phase->reading = strings__add(strings, read_safepoint(clue));
	if (!has_cpu_times(phase) || (!clue->sign && !puzzles(phase, clue)))
		return;
	text__append(&text,
		     "The log says user=%.2f sys=%.2f real=%.2f: ", (double)phase->user_ns / SECOND,
		     (double)phase->sys_ns / SECOND, (double)phase->real_ns / SECOND);
	if (clue->sign)
		read_sign(&text, phase, clue);
	else
		read_concurrent(&text, phase, clue, jvm);
	phase->reading = strings__add(strings, text);
	free(text);
}
