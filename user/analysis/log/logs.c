/* A report on logs alone: one triage for each run of a JVM. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/analysis.h"
#include "analysis/log/thread_dump.h"
#include "analysis/log/triage.h"

struct log_analysis {
	struct report *report;
	const struct report_options *options;
	struct thread_dump dump;
	struct phase_names names;
	const char *source;
	struct triage *triage; /* of the run being read, or NULL */
};

static struct triage *triage_of(struct log_analysis *analysis)
{
	if (!analysis->triage) {
		analysis->triage =
			triage__new(&analysis->names, &analysis->report->store, analysis->options);
		triage__know_workers(analysis->triage, analysis->dump.threads[ROLE_GC_WORKER]);
	}
	return analysis->triage;
}

static void take_phase(void *context, const struct gclog_phase *phase)
{
	triage__add(triage_of(context), phase);
}

static void fill_from_dump(struct gclog_run *run, const struct thread_dump *dump)
{
	if (run->collector == COLLECTOR_UNKNOWN)
		run->collector = dump->collector;
	if (run->parallel_workers == UNKNOWN && dump->threads[ROLE_GC_WORKER])
		run->parallel_workers = dump->threads[ROLE_GC_WORKER];
	if (run->concurrent_workers == UNKNOWN && dump->threads[ROLE_GC_CONCURRENT])
		run->concurrent_workers = dump->threads[ROLE_GC_CONCURRENT];
}

static void take_run(void *context, const struct gclog_run *logged)
{
	struct log_analysis *analysis = context;
	const int64_t *threads = analysis->dump.threads;
	struct gclog_run run = *logged;
	struct report_jvm *jvm = arraddnptr(analysis->report->jvms, 1);

	fill_from_dump(&run, &analysis->dump);
	triage__finish(triage_of(analysis), &run, jvm);
	analysis->triage = NULL;
	/* With --gc, a run that does not hold that GC has nothing to say. */
	if (analysis->options->gc_id != UNKNOWN && !jvm->groups) {
		report_jvm__release(jvm);
		(void)arrpop(analysis->report->jvms);
		return;
	}
	jvm->source = analysis->source;
	if (analysis->options->thread_dump)
		arrput(jvm->notes,
		       strings__format(&analysis->report->strings,
				       "The thread dump shows %" PRId64 " pause worker%s, %" PRId64
				       " concurrent worker%s and %" PRId64 " control thread%s.",
				       threads[ROLE_GC_WORKER], plural(threads[ROLE_GC_WORKER]),
				       threads[ROLE_GC_CONCURRENT],
				       plural(threads[ROLE_GC_CONCURRENT]),
				       threads[ROLE_GC_CONTROL], plural(threads[ROLE_GC_CONTROL])));
}

static void name_input(struct log_analysis *analysis, const char *const *paths, size_t count)
{
	struct strings *strings = &analysis->report->strings;
	char *all = NULL;

	for (size_t i = 0; i < count; i++)
		text__append(&all, "%s%s", i ? " " : "", paths[i]);
	analysis->report->input = strings__add(strings, all);
	if (count == 1)
		analysis->source = strings__format(strings, "log %s",
						   strcmp(paths[0], "-") == 0 ? "on standard input"
									      : paths[0]);
	else
		analysis->source = strings__format(strings, "%zu log files", count);
	free(all);
}

int analysis__of_logs(const char *const *paths, size_t count, const struct report_options *options,
		      struct report **report, struct error *error)
{
	struct log_analysis analysis = { .options = options };
	struct gclog_sink sink = { .context = &analysis, .phase = take_phase, .run = take_run };
	int result = options->thread_dump
			     ? thread_dump__read(options->thread_dump, &analysis.dump, error)
			     : 0;

	if (result)
		return result;
	analysis.report = report__new();
	analysis.names.strings = &analysis.report->strings;
	analysis.report->gc_id = options->gc_id;
	name_input(&analysis, paths, count);
	result = gclog__read_files(paths, count, &sink, error);
	if (analysis.triage)
		take_run(&analysis, &(struct gclog_run){ 0 }); /* only so that it is freed */
	if (!result && options->gc_id != UNKNOWN && !arrlen(analysis.report->jvms))
		result = fail(error, ENOENT, "there is no GC(%" PRId64 ") in %s", options->gc_id,
			      analysis.report->input);
	if (result)
		report__free(analysis.report);
	else
		*report = analysis.report;
	return result;
}
