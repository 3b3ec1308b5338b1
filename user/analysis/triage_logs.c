/* A report on logs alone: one triage for each run of a JVM. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/analysis.h"
#include "analysis/triage.h"
#include "analysis/triage_dump.h"

struct reading {
	struct report *report;
	const struct report_options *options;
	struct thread_dump dump;
	const char *source;
	struct triage *triage; /* of the run being read, or NULL */
};

static struct triage *triage_of(struct reading *reading)
{
	if (!reading->triage) {
		reading->triage = triage__new(&reading->report->strings, reading->options);
		triage__know_workers(reading->triage, reading->dump.threads[ROLE_GC_WORKER]);
	}
	return reading->triage;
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
	struct reading *reading = context;
	const int64_t *threads = reading->dump.threads;
	struct gclog_run run = *logged;
	struct report_jvm *jvm = arraddnptr(reading->report->jvms, 1);

	fill_from_dump(&run, &reading->dump);
	triage__finish(triage_of(reading), &run, jvm);
	reading->triage = NULL;
	jvm->source = reading->source;
	if (reading->options->thread_dump)
		arrput(jvm->notes,
		       strings__format(&reading->report->strings,
				       "The thread dump shows %" PRId64 " pause worker%s, %" PRId64
				       " concurrent worker%s and %" PRId64 " control thread%s.",
				       threads[ROLE_GC_WORKER], plural(threads[ROLE_GC_WORKER]),
				       threads[ROLE_GC_CONCURRENT],
				       plural(threads[ROLE_GC_CONCURRENT]),
				       threads[ROLE_GC_CONTROL], plural(threads[ROLE_GC_CONTROL])));
}

/* With --gc, a run that does not hold that GC has nothing to say. */
static void drop_empty_runs(struct report *report)
{
	struct report *dropped = report__new();
	ptrdiff_t kept = 0;

	arr_each (jvm, report->jvms) {
		if (jvm->groups)
			report->jvms[kept++] = *jvm;
		else
			arrput(dropped->jvms, *jvm);
	}
	if (report->jvms)
		arrsetlen(report->jvms, (size_t)kept);
	report__free(dropped);
}

static void name_input(struct reading *reading, const char *const *paths, size_t count)
{
	struct strings *strings = &reading->report->strings;
	char *all = NULL;

	for (size_t i = 0; i < count; i++)
		text__append(&all, "%s%s", i ? " " : "", paths[i]);
	reading->report->input = strings__add(strings, all);
	if (count == 1)
		reading->source = strings__format(strings, "log %s",
						  strcmp(paths[0], "-") == 0 ? "on standard input"
									     : paths[0]);
	else
		reading->source = strings__format(strings, "%zu log files", count);
	free(all);
}

int analysis__of_logs(const char *const *paths, size_t count, const struct report_options *options,
		      struct report **report, struct error *error)
{
	struct reading reading = { .options = options };
	struct gclog_sink sink = { .context = &reading, .phase = take_phase, .run = take_run };
	int result = options->thread_dump
			     ? thread_dump__read(options->thread_dump, &reading.dump, error)
			     : 0;

	if (result)
		return result;
	reading.report = report__new();
	reading.report->gc_id = options->gc_id;
	name_input(&reading, paths, count);
	result = gclog__read_files(paths, count, &sink, error);
	if (reading.triage)
		take_run(&reading, &(struct gclog_run){ 0 }); /* only so that it is freed */
	if (!result && options->gc_id != UNKNOWN) {
		drop_empty_runs(reading.report);
		if (!arrlen(reading.report->jvms))
			result = fail(error, ENOENT, "there is no GC(%" PRId64 ") in %s",
				      options->gc_id, reading.report->input);
	}
	if (result)
		report__free(reading.report);
	else
		*report = reading.report;
	return result;
}
