/*
 * Spans from samples of /proc's schedstat, where BPF was refused. Between two samples only the
 * totals of running and waiting are known. A GC thread works in its phases, so its totals are put
 * there. Who held the CPU is not known at all, and the cause of a wait is an inference.
 */
#include "analysis/account/thread.h"
#include "analysis/account/window.h"

/* The time that samples have been read for. */
static int64_t known_end(const struct jvm_timeline *jvm, int64_t end_ns)
{
	return MIN(end_ns, jvm->host->details_until_ns);
}

void sampled__count(struct thread *thread)
{
	const struct thread_sample *first = thread->facts->samples;
	int64_t life_ns = MAX(known_end(thread->jvm, thread->died_ns) - thread->born_ns, 0);
	int64_t *ns = thread->ns;

	ns[STATE_UNKNOWN] = life_ns;
	if (arrlen(first) < 2)
		return;
	const struct thread_sample *last = &arrlast(first);

	ns[STATE_ON_CPU] = MIN(MAX(last->run_ns - first->run_ns, 0), life_ns);
	ns[STATE_RUNQUEUE] =
		MIN(MAX(last->wait_ns - first->wait_ns, 0), life_ns - ns[STATE_ON_CPU]);
	ns[STATE_UNKNOWN] =
		MIN(MAX(life_ns - (last->time_ns - first->time_ns), 0), life_ns - runnable_ns(ns));
}

static bool quota_ran_out(const struct jvm_facts *jvm, int64_t time_ns)
{
	ptrdiff_t at = arr_count_leading(stretch, jvm->throttling, stretch->end_ns < time_ns);

	return at < arrlen(jvm->throttling) && jvm->throttling[at].start_ns <= time_ns;
}

/* Whether the JVM's own threads can have filled the CPUs that it may use. */
static bool fills_its_cpus(const struct jvm_timeline *jvm)
{
	double cpu_ns = 0;
	double span_ns = (double)(known_end(jvm, jvm->facts->end_ns) - jvm->facts->start_ns);

	arr_each (thread, jvm->threads)
		cpu_ns += (double)thread->ns[STATE_ON_CPU];
	return cpu_ns > 0.75 * span_ns * (double)MAX(arrlen(jvm->facts->limits.cpus), 1);
}

static enum cause cause_of_waits(const struct jvm_timeline *jvm, const struct placed_phase *placed)
{
	if (quota_ran_out(jvm->facts, placed_phase__middle(placed)))
		return CAUSE_CPU_QUOTA;
	if (!fills_its_cpus(jvm))
		return CAUSE_OTHER_PROCESS;
	return placed->phase.kind == PHASE_CONCURRENT ? CAUSE_APP_THREADS : CAUSE_UNKNOWN;
}

static void add_span(struct jvm_timeline *jvm, struct report_span *span, enum state state,
		     enum cause cause, int64_t ns)
{
	span->end_ns = span->start_ns + ns;
	span->state = cause == CAUSE_CPU_QUOTA ? STATE_THROTTLED : state;
	span->cause = cause;
	span->culprit =
		cause == CAUSE_CPU_QUOTA ? blamer__quota(jvm->blamer, span->end_ns) : NOBODY;
	if (ns > 0)
		join__add_span(jvm->join, span);
	span->start_ns = span->end_ns;
}

/*
 * The kernel adds a wait only when it ends, so a phase gets what grew from before it to after. As
 * much of the wait as the thread's siblings can explain is theirs.
 */
static void place(struct thread *thread, const struct placed_phase *placed, enum cause cause,
		  int64_t siblings)
{
	const struct thread_sample *samples = thread->facts->samples;
	int64_t start_ns = placed_phase__middle(placed), wall_ns = placed->phase.wall_ns;
	ptrdiff_t before =
		MAX(arr_count_leading(sample, samples, sample->time_ns <= start_ns) - 1, 0);
	ptrdiff_t after =
		MIN(arr_count_leading(sample, samples, sample->time_ns < start_ns + wall_ns),
		    arrlen(samples) - 1);
	double run = (double)MAX(samples[after].run_ns - samples[before].run_ns, 0);
	double wait = (double)MAX(samples[after].wait_ns - samples[before].wait_ns, 0);
	double scale = run + wait > (double)wall_ns ? (double)wall_ns / (run + wait) : 1;
	int64_t run_ns = (int64_t)(run * scale), wait_ns = (int64_t)(wait * scale);
	int64_t siblings_ns = (int64_t)MIN((double)wait_ns, (double)run_ns * (double)siblings);
	struct report_span span = { .start_ns = start_ns, .thread = thread->index, .cpu = -1 };

	add_span(thread->jvm, &span, STATE_ON_CPU, CAUSE_NONE, run_ns);
	add_span(thread->jvm, &span, STATE_RUNQUEUE, CAUSE_TOO_MANY_GC_THREADS, siblings_ns);
	add_span(thread->jvm, &span, STATE_RUNQUEUE, cause, wait_ns - siblings_ns);
}

void sampled__add_spans(struct jvm_timeline *jvm, const struct placed_phase *placed)
{
	int64_t pool[ROLE_COUNT] = { 0 };

	if (placed->phase.kind == PHASE_SAFEPOINT || placed->phase.kind == PHASE_STALL)
		return;
	enum cause cause = cause_of_waits(jvm, placed);

	arr_each (thread, jvm->facts->threads)
		pool[thread->role]++;
	arr_each (thread, jvm->threads)
		if (arrlen(thread->facts->samples) >= 2 &&
		    crew__has(jvm->facts, placed, thread->facts))
			place(thread, placed, cause,
			      cause == CAUSE_CPU_QUOTA ? 0 : pool[thread->facts->role] - 1);
}
