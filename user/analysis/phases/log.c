/* Phases from a traced JVM's log: its stamps, put on the host's clock. */
#include "analysis/log/triage.h"
#include "analysis/phases/source.h"

/* A stamp is taken a moment after the time that it stands for. */
#define STAMP_DELAY_NS (20 * USEC)
/* No line is read before it is written, but its clock may be placed this much too late. */
#define FUTURE_SLACK_NS (100 * MSEC)
/* With more doubt than this about uptime zero, a date stamp is the better clock. */
#define GOOD_UPTIME_NS (MSEC / 10)
/* How far back to look for a step of the wall clock: about a minute. */
#define STEP_TICKS 256

struct log_source {
	const struct source_context *context;
	struct gclog *log; /* NULL once it has ended */
	int64_t read_ns;   /* of the text being scanned */
	int64_t held_ns;   /* a pause that the scanner holds back was read no earlier; or NEVER */
	int64_t unplaced;
	const char **notes;
};

/*
 * The wall clock may step between a line and its reading, or too soon before for a tick to show it.
 * So the offset is that of the latest tick by which the line falls between the tick before and its
 * reading. Unless that shows a step, `offset` stands.
 */
static int64_t offset_when_stamped(const struct log_source *source, int64_t epoch_ns,
				   int64_t offset)
{
	const struct tick *ticks = source->context->facts->ticks;
	ptrdiff_t read = arr_count_leading(tick, ticks, tick->time_ns <= source->read_ns);

	for (ptrdiff_t i = MIN(read, arrlen(ticks) - 1); i >= MAX(read - STEP_TICKS, 0); i--) {
		int64_t seen = ticks[i].epoch_ns - ticks[i].time_ns;
		int64_t time_ns = MIN(epoch_ns, 4 * TIME_LIMIT) - seen;

		if (time_ns >= ticks[MAX(i - 1, 0)].time_ns - FUTURE_SLACK_NS &&
		    time_ns <= source->read_ns + FUTURE_SLACK_NS)
			return llabs(seen - offset) > FUTURE_SLACK_NS ? seen : offset;
	}
	return offset;
}

/* Where on the host's clock a stamp puts the moment, from the best clock that it has. */
static bool bounds_of(const struct log_source *source, const struct gclog_stamp *stamp,
		      struct interval *bounds)
{
	const struct jvm_facts *jvm = source->context->jvm;
	int64_t epoch_offset = facts__epoch_offset(source->context->facts, source->read_ns);
	bool has_epoch = stamp->epoch.ns > 0 && epoch_offset != UNKNOWN;
	bool has_zero = jvm->uptime_zero_ns != UNKNOWN, is_uptime = false;
	const struct gclog_time *time = &stamp->monotonic;
	int64_t shift = -jvm->monotonic_offset_ns, error = 0;

	if (time->ns != UNKNOWN) {
		/* A lone stamp in nanoseconds does not name its clock, but only one fits. */
		int64_t offset = source->read_ns - sane_time(time->ns);

		is_uptime = stamp->uptime.ns == UNKNOWN && has_zero &&
			    llabs(offset - jvm->uptime_zero_ns) < llabs(offset - shift);
	} else if (stamp->uptime.ns != UNKNOWN && has_zero &&
		   (jvm->uptime_error_ns < GOOD_UPTIME_NS || !has_epoch)) {
		time = &stamp->uptime;
		is_uptime = true;
	} else if (has_epoch) {
		time = &stamp->epoch;
		shift = -offset_when_stamped(source, time->ns, epoch_offset);
	}
	if (is_uptime) {
		shift = jvm->uptime_zero_ns;
		error = jvm->uptime_error_ns;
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
static bool place(const struct log_source *source, const struct gclog_phase *logged,
		  struct interval *bounds)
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
	*bounds = start;
	return start.start_ns + logged->wall_ns <= source->read_ns + FUTURE_SLACK_NS;
}

/* A line with no stamp was written no later than it was read. */
static int64_t written_by(const struct log_source *source, const struct gclog_stamp *stamp)
{
	struct interval bounds;

	return bounds_of(source, stamp, &bounds) ? MIN(bounds.end_ns, source->read_ns)
						 : source->read_ns;
}

static void add_phase(void *context, const struct gclog_phase *logged)
{
	struct log_source *source = context;
	struct interval start;

	if (logged->kind == PHASE_PAUSE)
		source->held_ns = source->read_ns;
	if (logged->wall_ns < 0)
		phase_queue__add_untimed(source->context->queue, logged,
					 written_by(source, &logged->end));
	else if (logged->wall_ns < LONGEST_PHASE_NS && place(source, logged, &start))
		phase_queue__add(source->context->queue, logged, start);
	else if (source->read_ns < source->context->jvm->start_ns)
		phase_queue__add_past(source->context->queue, logged);
	else
		source->unplaced++;
}

static void add_warning(void *context, const struct gclog_warning *warning)
{
	struct log_source *source = context;

	phase_queue__warn(source->context->queue, warning, written_by(source, &warning->stamp));
}

static void add_compilation(void *context, const struct gclog_compilation *logged)
{
	const struct source_context *owner = ((struct log_source *)context)->context;
	struct compilation **compilations = &owner->report->trace->compilations;

	if (owner->jvm->uptime_zero_ns == UNKNOWN || logged->uptime_ns == UNKNOWN)
		return;
	int64_t time_ns = owner->jvm->uptime_zero_ns + sane_time(logged->uptime_ns);

	/* Only a whole recording's report has evidence to give. */
	if (time_ns >= owner->jvm->start_ns && owner->facts->complete)
		arrput(*compilations,
		       ((struct compilation){
			       time_ns, strings__add(owner->facts->strings, logged->method) }));
}

/* A log that outlives its JVM holds earlier runs too. Only the last is this JVM's. */
static void end_run(void *context, const struct gclog_run *run)
{
	struct log_source *source = context;
	struct report_jvm *report = source->context->report;
	bool last = !source->log;

	phase_queue__end_past(source->context->queue, run, last);
	if (!last)
		return;
	report->collector = report->collector ?: run->collector;
	triage__note_skipped(run, source->context->facts->strings, &source->notes);
}

static void *open_log(const struct source_context *context)
{
	struct log_source *source = xcalloc(1, sizeof(*source));

	source->context = context;
	source->held_ns = NEVER;
	source->log = gclog__new(
		&(struct gclog_sink){ source, add_phase, add_compilation, end_run, add_warning });
	return source;
}

static void add_facts(void *context, const Rec__Facts *chunk)
{
	struct log_source *source = context;

	for (size_t i = 0; source->log && i < chunk->n_logs; i++) {
		const Rec__LogText *text = chunk->logs[i];

		/* The past of a log may be stamped with any time before the trace. */
		if (!source_context__owns(source->context, text->pid,
					  MAX(text->time_ns, source->context->facts->start_ns)))
			continue;
		source->read_ns = sane_time(text->time_ns);
		source->held_ns = MIN(source->held_ns, source->read_ns);
		gclog__feed(source->log, (const char *)text->text.data, text->text.len);
	}
}

/* The scanner holds a pause back for its CPU times, which some logs never give. */
static void settle(void *context, int64_t until_ns)
{
	struct log_source *source = context;
	struct gclog *log = source->log;

	if (until_ns == NEVER) {
		source->log = NULL;
		gclog__finish(log);
	} else if (log && source->held_ns <= until_ns && gclog__flush(log)) {
		source->held_ns = NEVER;
	}
}

static void close_log(void *context)
{
	struct log_source *source = context;
	struct report_jvm *report = source->context->report;

	arr_append(report->notes, source->notes, arrlenu(source->notes));
	if (source->unplaced)
		SAY(source->context->facts->strings, report->notes,
		    "%lld logged phases are left out: their stamps are missing, or do not fit this "
		    "JVM's clock.",
		    (long long)source->unplaced);
	arrfree(source->notes);
	free(source);
}

const struct phase_source log_source = { open_log, add_facts, NULL, settle, close_log };
