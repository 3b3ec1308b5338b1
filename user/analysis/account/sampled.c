/*
 * Spans from samples of /proc's schedstat, where BPF was refused. Between two samples only the
 * totals of running and waiting are known. A GC thread works in its phases, so its totals are put
 * there. Who held the CPU is not known at all, and the cause of a wait is an inference.
 */
#include "analysis/trace.h"

static bool quota_ran_out(const struct traced_jvm *jvm, int64_t time_ns)
{
	arr_each (stretch, jvm->limits.throttling)
		if (stretch->start_ns <= time_ns && time_ns <= stretch->end_ns)
			return true;
	return false;
}

/* Whether the JVM's own threads can have filled the CPUs that it may use. */
static bool fills_its_cpus(const struct traced_jvm *jvm)
{
	double cpu_ns = 0;

	arr_each (thread, jvm->threads)
		cpu_ns += (double)thread->ns[STATE_ON_CPU];
	return cpu_ns > 0.75 * (double)jvm->report->span_ns * (double)MAX(jvm->report->cpus, 1);
}

struct placing {
	struct thread *thread;
	bool crowded_by_itself;
	int64_t workers; /* in this thread's pool */
};

static void add_span(const struct placing *placing, struct report_span *span, enum cause cause,
		     int64_t ns)
{
	span->state = cause == CAUSE_CPU_QUOTA ? STATE_THROTTLED : span->state;
	span->cause = cause;
	span->culprit = cause == CAUSE_CPU_QUOTA ? placing->thread->jvm->quota_culprit : NOBODY;
	span->end_ns = span->start_ns + ns;
	if (ns > 0 && join__wants(placing->thread->jvm, span->start_ns, span->end_ns))
		join__add(placing->thread->jvm, span);
	span->start_ns = span->end_ns;
}

/* As much of a wait as siblings can explain is theirs. Only the rest points elsewhere. */
static void place(const struct placing *placing, const struct window *window, int64_t start_ns,
		  int64_t run_ns, int64_t wait_ns)
{
	const struct traced_jvm *jvm = placing->thread->jvm;
	struct report_span span = { .start_ns = start_ns,
				    .thread = placing->thread->index,
				    .cpu = -1 };
	int64_t siblings_ns =
		(int64_t)MIN((double)wait_ns, (double)run_ns * (double)(placing->workers - 1));
	enum cause cause = CAUSE_OTHER_PROCESS;

	if (quota_ran_out(jvm, start_ns)) {
		cause = CAUSE_CPU_QUOTA;
		siblings_ns = 0;
	} else if (placing->crowded_by_itself) {
		cause = window->phase.kind == PHASE_CONCURRENT ? CAUSE_APP_THREADS : CAUSE_UNKNOWN;
	}
	add_span(placing, &span, CAUSE_NONE, run_ns);
	span.state = STATE_RUNQUEUE;
	add_span(placing, &span, CAUSE_TOO_MANY_GC_THREADS, siblings_ns);
	add_span(placing, &span, cause, wait_ns - siblings_ns);
}

/* The kernel adds a wait only when it ends, so each phase gets what grew from before it to after.
 */
static void place_in(const struct placing *placing, const struct window *window, size_t *cursor)
{
	const struct thread_sample *samples = placing->thread->samples;
	int64_t start_ns = (window->earliest_ns + window->latest_ns) / 2;
	int64_t wall_ns = window->phase.wall_ns;
	size_t count = arrlenu(samples);

	while (*cursor + 1 < count && samples[*cursor + 1].time_ns <= start_ns)
		++*cursor;
	size_t after = *cursor;
	while (after + 1 < count && samples[after].time_ns < start_ns + wall_ns)
		after++;
	double run = (double)MAX(samples[after].run_ns - samples[*cursor].run_ns, 0);
	double wait = (double)MAX(samples[after].wait_ns - samples[*cursor].wait_ns, 0);
	double scale = run + wait > (double)wall_ns ? (double)wall_ns / (run + wait) : 1;

	place(placing, window, start_ns, (int64_t)(run * scale), (int64_t)(wait * scale));
}

static void add_totals(struct thread *thread)
{
	const struct thread_sample *first = thread->samples;
	int64_t life_ns = thread->died_ns - thread->born_ns;

	if (arrlen(first) < 2) {
		thread->ns[STATE_UNKNOWN] = life_ns;
		return;
	}
	const struct thread_sample *last = &arrlast(thread->samples);
	int64_t run_ns = MIN(MAX(last->run_ns - first->run_ns, 0), life_ns);
	int64_t wait_ns = MIN(MAX(last->wait_ns - first->wait_ns, 0), life_ns - run_ns);
	thread->ns[STATE_ON_CPU] = run_ns;
	thread->ns[STATE_RUNQUEUE] = wait_ns;
	thread->ns[STATE_UNKNOWN] =
		MIN(MAX(life_ns - (last->time_ns - first->time_ns), 0), life_ns - run_ns - wait_ns);
}

static void run_jvm(struct traced_jvm *jvm)
{
	int64_t pool[ROLE_COUNT] = { 0 };

	arr_each (thread, jvm->threads) {
		add_totals(thread);
		pool[thread->role]++;
	}
	bool crowded = fills_its_cpus(jvm);
	arr_each (thread, jvm->threads) {
		struct placing placing = { thread, crowded, pool[thread->role] };
		size_t cursor = 0;

		if (!role__is_gc_or_vm(thread->role) || arrlen(thread->samples) < 2)
			continue;
		arr_each (window, jvm->windows)
			if (window->phase.kind != PHASE_SAFEPOINT &&
			    window->phase.kind != PHASE_STALL && crew__has(jvm, window, thread))
				place_in(&placing, window, &cursor);
	}
}

void sampled__run(struct trace *trace)
{
	arr_each (jvm, trace->jvms)
		run_jvm(jvm);
	arrput(trace->report->notes,
	       strings__add(trace__strings(trace), "This report is coarse: it comes from samples "
						   "of /proc. Runqueue time includes "
						   "throttling, causes are inferred, and no "
						   "culprit or blocked reason is known."));
}
