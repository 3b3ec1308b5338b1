/* A report on logs alone: one triage for each run of a JVM. */
#include "analysis/analysis.h"
#include "analysis/log/triage.h"

#define MAX_GC_THREADS 8192

/* The GC threads that a thread dump names, for logs that do not say how many workers there are. */
struct thread_dump {
	int64_t threads[ROLE_COUNT];
	enum collector collector;
};

struct log_analysis {
	struct report *report;
	const struct report_options *options;
	struct thread_dump dump;
	struct phase_names names;
	const char *source;
	struct triage *triage; /* of the run being read, or NULL */
};

/* Reads up to the closing quote, mending a name that a mail client broke across lines. */
static bool read_name(FILE *file, char *name, size_t size)
{
	bool broken = false;
	size_t length = 0;

	for (int byte; length + 1 < size && (byte = getc_unlocked(file)) != EOF;) {
		if (byte == '"') {
			name[length] = '\0';
			return true;
		}
		broken = byte == '\n' || byte == '\r' || (broken && (byte == '>' || byte == ' '));
		if (!broken)
			name[length++] = (char)byte;
		else if (length && name[length - 1] != ' ')
			name[length++] = ' ';
	}
	return false;
}

/* A file may hold several dumps of one JVM, so each name counts once. */
static void count_threads(FILE *file, struct thread_dump *dump)
{
	struct strings seen = { 0 };
	char name[128];
	int before = '\n';

	for (int byte; (byte = getc_unlocked(file)) != EOF; before = byte) {
		bool opens = byte == '"' && (before <= ' ' || before == '>' || before > '~');

		if (!opens || !read_name(file, name, sizeof(name)))
			continue;
		const struct thread_kind *kind = thread_kind__of(name);

		if (!role__is_gc_or_vm(kind->role) || strings__has(&seen, name) ||
		    dump->threads[kind->role] >= MAX_GC_THREADS)
			continue;
		strings__add(&seen, name);
		dump->threads[kind->role]++;
		dump->collector = kind->collector ?: dump->collector;
	}
	strings__free(&seen);
}

/* Takes jstack's or `kill -3`'s text, also wrapped or quoted. */
static int read_dump(const char *path, struct thread_dump *dump, struct error *error)
{
	FILE *file = fopen(path, "re");
	int code = file ? 0 : errno;

	if (file) {
		count_threads(file, dump);
		code = ferror(file) ? errno : 0;
		fclose(file);
	}
	if (code)
		return fail(error, code, "cannot read the thread dump %s: %s", path,
			    strerror(code));
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (dump->threads[role])
			return 0;
	return fail(error, EINVAL,
		    "%s names no GC thread; --threads takes the output of jstack PID", path);
}

static struct triage *triage_of(struct log_analysis *analysis)
{
	if (!analysis->triage)
		analysis->triage =
			triage__new(&analysis->names, &analysis->report->store, analysis->options,
				    analysis->dump.threads[ROLE_GC_WORKER]);
	return analysis->triage;
}

static void take_phase(void *context, const struct gclog_phase *phase)
{
	triage__add(triage_of(context), phase);
}

static void take_warning(void *context, const struct gclog_warning *warning)
{
	triage__warn(triage_of(context), warning);
}

static void take_run(void *context, const struct gclog_run *logged)
{
	struct log_analysis *analysis = context;
	const int64_t *threads = analysis->dump.threads;
	struct gclog_run run = *logged;
	struct report_jvm *jvm = arraddnptr(analysis->report->jvms, 1);

	run.collector = run.collector ?: analysis->dump.collector;
	if (run.parallel_workers == UNKNOWN && threads[ROLE_GC_WORKER])
		run.parallel_workers = threads[ROLE_GC_WORKER];
	if (run.concurrent_workers == UNKNOWN && threads[ROLE_GC_CONCURRENT])
		run.concurrent_workers = threads[ROLE_GC_CONCURRENT];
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
		SAY(&analysis->report->strings, jvm->notes, "The thread dump shows %s, %s and %s.",
		    counted(threads[ROLE_GC_WORKER], "pause worker").text,
		    counted(threads[ROLE_GC_CONCURRENT], "concurrent worker").text,
		    counted(threads[ROLE_GC_CONTROL], "control thread").text);
}

static void name_input(struct log_analysis *analysis, const char *const *paths, size_t count)
{
	struct strings *strings = &analysis->report->strings;
	const char *first = strcmp(paths[0], "-") == 0 ? "on standard input" : paths[0];
	AUTO_FREE char *all = NULL;

	for (size_t i = 0; i < count; i++)
		text__append(&all, "%s%s", i ? " " : "", paths[i]);
	analysis->report->input = strings__add(strings, all);
	analysis->source = count == 1 ? strings__format(strings, "log %s", first)
				      : strings__format(strings, "%zu log files", count);
}

int analysis__of_logs(const char *const *paths, size_t count, const struct report_options *options,
		      struct report **report, struct error *error)
{
	struct log_analysis analysis = { .options = options };
	struct gclog_sink sink = {
		.context = &analysis, .phase = take_phase, .run = take_run, .warning = take_warning
	};
	int result =
		options->thread_dump ? read_dump(options->thread_dump, &analysis.dump, error) : 0;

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
