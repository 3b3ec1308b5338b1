/* The steps from a recording to its report. trace.h says what each is for. */
#include <errno.h>

#include "analysis/analysis.h"
#include "analysis/trace.h"

static void add_note(struct trace *trace, const char *text)
{
	arrput(trace->report->notes, strings__add(trace__strings(trace), text));
}

static void conclude(struct trace *trace)
{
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

/* Takes `*unlogged` as phases too, and replaces it with those that it finds. */
static struct report *analyse(struct reader *reader, const struct report_options *options,
			      struct unlogged **unlogged)
{
	struct report *report = report__new();
	struct trace trace = { .report = report, .options = options, .reader = reader };

	facts__read(&trace);
	report->start_ns = trace.start_ns;
	report->end_ns = trace.end_ns;
	report->gc_id = options->gc_id;
	phases__read(&trace);
	unlogged__add_windows(&trace, *unlogged);
	arrfree(*unlogged);
	join__begin(&trace);
	if (report->sampled) {
		sampled__run(&trace);
	} else {
		timeline__run(&trace);
		*unlogged = unlogged__find(&trace);
	}
	conclude(&trace);
	facts__release(&trace);
	return report;
}

int analysis__of_recording(struct reader *reader, const struct report_options *options,
			   struct report **result, struct error *error)
{
	struct unlogged *unlogged = NULL;
	struct report *report = analyse(reader, options, &unlogged);

	/* Only the events show these, and the join must know its phases beforehand. */
	if (unlogged) {
		report__free(report);
		report = analyse(reader, options, &unlogged);
		arrfree(unlogged);
	}
	if (!arrlen(report->jvms) && reader__damage(reader)) {
		report__free(report);
		return fail(error, EINVAL, "nothing can be reported: %s", reader__damage(reader));
	}
	*result = report;
	return 0;
}
