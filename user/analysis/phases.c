/* Puts each JVM's phases on the kernel's clock, and sends those from before the trace to triage. */
#include "analysis/activity.h"
#include "analysis/marks.h"
#include "analysis/tally.h"
#include "analysis/trace.h"
#include "analysis/triage.h"

/* A stamp is taken a moment after the time that it stands for. */
#define STAMP_DELAY_NS (20 * USEC)
/* No line is read before it is written, but its clock may be placed this much too late. */
#define FUTURE_SLACK_NS (100 * MSEC)
#define LONGEST_PHASE_NS (30LL * 24 * 3600 * SECOND)

static const struct report_options past_options = { .gc_id = UNKNOWN };

struct source {
	struct traced_jvm *jvm;
	struct gclog_sink sink;
	struct gclog *log;
	struct marks *marks;
	bool on_host_clock; /* the stamps now arriving are not the JVM's own */
	struct triage *past;
	int64_t read_ns; /* of the text being scanned */
	struct window *safepoints;
	int64_t placed, unplaced;
	int64_t capacity; /* of the heap, in the last phase */
	bool finishing;
};

/* Where on the host's clock a stamp puts the moment, from the best clock that it has. */
static bool bounds_of(const struct source *source, const struct gclog_stamp *stamp,
		      struct interval *bounds)
{
	const struct traced_jvm *jvm = source->jvm;
	int64_t epoch_offset = trace__epoch_offset(jvm->trace, source->read_ns);
	const struct gclog_time *time = &stamp->monotonic;
	int64_t shift = source->on_host_clock ? 0 : -jvm->monotonic_offset_ns, error = 0;
	bool has_epoch = stamp->epoch.ns > 0 && epoch_offset != UNKNOWN;

	/* A lone stamp in nanoseconds does not say which clock it is on, but only one of them fits.
	 */
	if (time->ns != UNKNOWN && stamp->uptime.ns == UNKNOWN && !source->on_host_clock &&
	    jvm->uptime_zero_ns != UNKNOWN &&
	    llabs(source->read_ns - sane_time(time->ns) - jvm->uptime_zero_ns) <
		    llabs(source->read_ns - sane_time(time->ns) - shift)) {
		shift = jvm->uptime_zero_ns;
		error = jvm->uptime_error_ns;
	} else if (time->ns == UNKNOWN && stamp->uptime.ns != UNKNOWN &&
		   jvm->uptime_zero_ns != UNKNOWN &&
		   (jvm->uptime_error_ns < MSEC / 10 || !has_epoch)) {
		time = &stamp->uptime;
		shift = jvm->uptime_zero_ns;
		error = jvm->uptime_error_ns;
	} else if (time->ns == UNKNOWN && has_epoch) {
		time = &stamp->epoch;
		shift = -epoch_offset;
	}
	if (time->ns == UNKNOWN || __builtin_add_overflow(time->ns, shift, &bounds->start_ns))
		return false;
	bounds->end_ns = sane_time(bounds->start_ns) + time->width_ns + error;
	bounds->start_ns = sane_time(bounds->start_ns) - error;
	return true;
}

/*
 * Two rounded stamps and an exact duration leave less doubt than one stamp. Where they disagree,
 * one of the lines was held up, and the end is believed: it is printed with the duration.
 */
static bool place(const struct source *source, const struct gclog_phase *logged,
		  struct window *window)
{
	struct interval start, end;
	bool has_start = bounds_of(source, &logged->start, &start);

	if (bounds_of(source, &logged->end, &end)) {
		end.start_ns -= logged->wall_ns;
		end.end_ns -= logged->wall_ns;
		if (has_start && start.start_ns - STAMP_DELAY_NS <= end.end_ns &&
		    end.start_ns <= start.end_ns) {
			end.start_ns = MAX(end.start_ns, start.start_ns - STAMP_DELAY_NS);
			end.end_ns = MIN(end.end_ns, start.end_ns);
		}
		start = end;
	} else if (!has_start) {
		return false;
	}
	window->earliest_ns = start.start_ns;
	window->latest_ns = start.end_ns;
	return start.start_ns + logged->wall_ns <= source->read_ns + FUTURE_SLACK_NS;
}

/* A phase that the trace saw only the tail of would be nearly all unknown. */
static bool is_past(const struct traced_jvm *jvm, const struct window *window, int64_t wall_ns)
{
	int64_t seen_ns = window->earliest_ns + wall_ns - jvm->start_ns;

	return seen_ns < wall_ns && seen_ns < 100 * MSEC;
}

static void note_heap(struct source *source, const struct gclog_phase *logged)
{
	struct traced_jvm *jvm = source->jvm;

	if (logged->heap_capacity != UNKNOWN) {
		jvm->shrinks += logged->heap_capacity < source->capacity / 10 * 9;
		source->capacity = logged->heap_capacity;
	}
	jvm->uncommitted_bytes = tally__sum(jvm->uncommitted_bytes, logged->uncommitted);
}

static void add_phase(void *context, const struct gclog_phase *logged)
{
	struct source *source = context;
	struct traced_jvm *jvm = source->jvm;
	struct strings *strings = trace__strings(jvm->trace);
	struct window window = { .generation = logged->generation, .active_ns = logged->active_ns };
	bool placed = logged->wall_ns >= 0 && logged->wall_ns < LONGEST_PHASE_NS &&
		      place(source, logged, &window);

	if (placed ? is_past(jvm, &window, logged->wall_ns) : source->read_ns < jvm->start_ns) {
		if (!source->past)
			source->past = triage__new(strings, &past_options);
		triage__add(source->past, logged);
		return;
	}
	source->unplaced += !placed;
	if (!placed || window.earliest_ns >= jvm->end_ns)
		return;
	tally__convert(&window.phase, logged, strings);
	window.order = ++source->placed;
	note_heap(source, logged);
	if (logged->kind == PHASE_SAFEPOINT) {
		window.active_ns = logged->reach_ns;
		arrput(source->safepoints, window);
	} else {
		arrput(jvm->windows, window);
	}
}

static void add_compilation(void *context, const struct gclog_compilation *logged)
{
	struct traced_jvm *jvm = ((struct source *)context)->jvm;

	if (jvm->uptime_zero_ns == UNKNOWN || logged->uptime_ns == UNKNOWN)
		return;
	struct compilation compilation = { jvm->uptime_zero_ns + sane_time(logged->uptime_ns),
					   NULL };
	if (compilation.time_ns < jvm->start_ns)
		return;
	compilation.method = strings__add(trace__strings(jvm->trace), logged->method);
	arrput(jvm->compilations, compilation);
}

/* A log that outlives its JVM holds earlier runs too. Only the last is this JVM's past. */
static void end_run(void *context, const struct gclog_run *run)
{
	struct source *source = context;
	struct report_jvm *report = source->jvm->report;

	if (source->past) {
		struct report_jvm past;

		triage__finish(source->past, run, &past);
		source->past = NULL;
		if (source->finishing)
			report->past = memcpy(xcalloc(1, sizeof(past)), &past, sizeof(past));
		else
			report_jvm__release(&past);
	}
	if (!source->finishing)
		return;
	if (report->collector == COLLECTOR_UNKNOWN)
		report->collector = run->collector;
	report->unread_lines = run->unread_lines;
	triage__note_skipped(run, trace__strings(source->jvm->trace), &report->notes);
}

static void read_phases(void *context, const Rec__Facts *facts)
{
	struct source *sources = context;
	const struct trace *trace = sources->jvm->trace;

	for (size_t i = 0; i < facts->n_logs; i++) {
		const Rec__LogText *text = facts->logs[i];
		/* The past of a log may be stamped with any time before the trace. */
		struct traced_jvm *jvm =
			trace__jvm(trace, text->pid, MAX(text->time_ns, trace->start_ns));

		if (!jvm)
			continue;
		struct source *source = &sources[jvm - trace->jvms];
		source->read_ns = sane_time(text->time_ns);
		source->on_host_clock = false;
		gclog__feed(source->log, (const char *)text->text.data, text->text.len);
	}
	for (size_t i = 0; i < facts->n_marks; i++) {
		const Rec__Mark *mark = facts->marks[i];
		struct traced_jvm *jvm = trace__jvm(trace, mark->pid, mark->time_ns);

		if (!jvm)
			continue;
		struct source *source = &sources[jvm - trace->jvms];
		source->read_ns = trace->end_ns;
		source->on_host_clock = true;
		marks__add(source->marks, mark);
	}
}

static const char *name_source(const struct traced_jvm *jvm)
{
	struct strings *strings = trace__strings(jvm->trace);
	const char *path = jvm->log_path ? jvm->log_path : "";

	switch (jvm->source) {
	case REC__SOURCE__KIND__LOG_FILE:
		return strings__format(strings, "log %s", path);
	case REC__SOURCE__KIND__LOG_PROBE:
		return strings__add(strings, "log lines, copied as the JVM wrote them");
	case REC__SOURCE__KIND__SYMBOL_PROBES:
		return strings__add(strings, "probes on libjvm's symbols");
	case REC__SOURCE__KIND__COUNTERS:
		return strings__add(strings, "the JVM's counters");
	case REC__SOURCE__KIND__THREAD_ACTIVITY:
		return jvm->trace->report->sampled
			       ? NULL
			       : strings__add(strings, "inferred from the GC threads' activity");
	default:
		return NULL;
	}
}

/* Counters tell of pauses only, so the threads' activity supplies the concurrent work. */
static void infer_from_activity(struct source *source)
{
	const struct traced_jvm *jvm = source->jvm;
	struct activity *activity =
		activity__new(jvm->report->collector,
			      jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY, &source->sink);

	arr_each (thread, jvm->threads)
		activity__add_thread(activity, jvm->trace->tasks[thread->task].tid, thread->role);
	reader__each_events(jvm->trace->reader, activity__add_events, activity);
	activity__free(activity);
}

static void finish_without_log(struct source *source)
{
	struct traced_jvm *jvm = source->jvm;

	source->read_ns = jvm->trace->end_ns;
	source->on_host_clock = true;
	struct marks_missed missed = marks__finish(source->marks, jvm->uptime_zero_ns);
	if (missed.pauses)
		SAY(jvm, jvm->report->notes,
		    "%lld pauses are missing: the JVM's counters were overwritten before they were "
		    "read.",
		    (long long)missed.pauses);
	if (missed.marks)
		SAY(jvm, jvm->report->notes,
		    "%lld edges of phases were lost, so phases are missing.",
		    (long long)missed.marks);
	if (jvm->source == REC__SOURCE__KIND__COUNTERS ||
	    jvm->source == REC__SOURCE__KIND__THREAD_ACTIVITY)
		infer_from_activity(source);
}

static void finish_source(struct source *source)
{
	struct traced_jvm *jvm = source->jvm;

	source->finishing = true;
	source->on_host_clock = false;
	gclog__finish(source->log);
	finish_without_log(source);
	if (source->past)
		end_run(source, &(struct gclog_run){ .pid = UNKNOWN });
	if (source->unplaced)
		SAY(jvm, jvm->report->notes,
		    "%lld logged phases are left out: their stamps are missing, or do not fit this "
		    "JVM's clock.",
		    (long long)source->unplaced);
	jvm->report->source = name_source(jvm);
	placing__order(jvm);
	safepoints__add_windows(jvm, source->safepoints);
	arr_each (safepoint, source->safepoints)
		report_phase__release(&safepoint->phase);
	arrfree(source->safepoints);
}

void phases__read(struct trace *trace)
{
	struct source *sources = NULL;

	if (!arrlen(trace->jvms))
		return;
	arrsetlen(sources, arrlen(trace->jvms));
	arr_each (source, sources) {
		*source =
			(struct source){ .jvm = &trace->jvms[source - sources],
					 .sink = { source, add_phase, add_compilation, end_run } };
		source->log = gclog__new(&source->sink);
		source->marks = marks__new(&source->sink);
	}
	reader__each_facts(trace->reader, read_phases, sources);
	arr_each (source, sources)
		finish_source(source);
	arrfree(sources);
}
