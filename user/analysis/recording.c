/* The steps from a recording to its report. trace.h says what each is for. */
#include <errno.h>

#include "analysis/analysis.h"
#include "analysis/trace.h"

static void add_note(struct trace *trace, const char *text)
{
	arrput(trace->report->notes, strings__add(trace__strings(trace), text));
}

static void analyse(struct trace *trace)
{
	struct report *report = trace->report;

	report->start_ns = trace->start_ns;
	report->end_ns = trace->end_ns;
	report->gc_id = trace->options->gc_id;
	phases__read(trace);
	join__begin(trace);
	if (report->sampled)
		sampled__run(trace);
	else
		timeline__run(trace);
	arr_each (jvm, trace->jvms) {
		join__finish(jvm);
		verdict__decide(jvm);
	}
	if (reader__damage(trace->reader))
		add_note(trace, reader__damage(trace->reader));
	if (trace->rows_left <= 0)
		add_note(trace,
			 "There are too many phases to list the threads of each: later ones "
			 "have theirs only if they are among the longest, or chosen with --gc.");
	if (trace->timeline_left < 0)
		add_note(trace, "The timeline has too many spans to keep, and ends early.");
}

int analysis__of_recording(struct reader *reader, const struct report_options *options,
			   struct report **report, struct error *error)
{
	struct trace trace = { .report = report__new(), .options = options, .reader = reader };
	int result = 0;

	facts__read(&trace);
	if (!arrlen(trace.jvms) && reader__damage(reader))
		result = fail(error, EINVAL, "nothing can be reported: %s", reader__damage(reader));
	else
		analyse(&trace);
	facts__release(&trace);
	if (result)
		report__free(trace.report);
	else
		*report = trace.report;
	return result;
}
