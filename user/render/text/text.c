/* The text report: each JVM's screen in turn, the one in most trouble first. */
#include "render/text/sections.h"

#define TRACE_GROUPS 6
#define LOG_GROUPS 8
#define JVM_NAME_COLUMNS 20
#define GROUP_NAME_COLUMNS 42

/* Drops packages from the left, so that the heading fits its line. */
static const char *short_name(const char *name)
{
	while (strlen(name) > JVM_NAME_COLUMNS && strchr(name, '.') != strrchr(name, '.'))
		name = strchr(name, '.') + 1;
	return name;
}

static void put_jvm(const struct report_jvm *jvm, FILE *out)
{
	/* A trace reads the count from a flag, which even a collector without them has. */
	bool concurrent = jvm->concurrent_workers > 0 &&
			  (!jvm->trace || collectors[jvm->collector].has_concurrent_workers);

	if (jvm->trace)
		fprintf(out, "pid %" PRId64 " %s   ", jvm->pid, short_name(jvm->name ?: "java"));
	else if (jvm->pid != UNKNOWN)
		fprintf(out, "pid %" PRId64 "   ", jvm->pid);
	if (jvm->jdk)
		fprintf(out, "JDK %s ", jvm->jdk);
	fputs(collectors[jvm->collector].title, out);
	if (jvm->cpus != UNKNOWN)
		fprintf(out, "   %s", counted(jvm->cpus, "CPU").text);
	if (jvm->quota_millicpus > 0)
		fprintf(out, ", quota %g", (double)jvm->quota_millicpus / 1000);
	else if (jvm->quota_millicpus == 0)
		fputs(", no quota", out);
	if (jvm->parallel_workers > 0 && concurrent)
		fprintf(out, "   %" PRId64 " pause + %" PRId64 " concurrent workers",
			jvm->parallel_workers, jvm->concurrent_workers);
	else if (jvm->parallel_workers > 0)
		fprintf(out, "   %s", counted(jvm->parallel_workers, "pause worker").text);
	if (jvm->owner)
		fprintf(out, "\nin %s", jvm->owner);
	fputc('\n', out);
}

static void put_trace_figures(const struct report *report, const struct report_jvm *jvm, FILE *out)
{
	fprintf(out, "%s %s", report->sampled ? "sampled" : "traced", duration(jvm->span_ns).text);
	if (jvm->pauses.count != UNKNOWN)
		fprintf(out, "   %s", counted(jvm->pauses.count, "pause").text);
	if (report->lost_events != UNKNOWN)
		fprintf(out, "   %s lost", counted(report->lost_events, "event").text);
	if (report->own_cpu_ns != UNKNOWN && report->end_ns > report->start_ns)
		fprintf(out, "   gcwhy used %s of a CPU and %s",
			percent((double)report->own_cpu_ns / (report->end_ns - report->start_ns))
				.text,
			byte_size(report->own_memory).text);
}

static void put_log_figures(const struct report_jvm *jvm, FILE *out)
{
	const struct durations *pauses = &jvm->pauses;

	fprintf(out, "%s\n", jvm->source ?: "log");
	if (jvm->span_ns >= 7200 * SECOND)
		fprintf(out, "spans %.1f h   ", (double)jvm->span_ns / (3600 * SECOND));
	else if (jvm->span_ns != UNKNOWN)
		fprintf(out, "spans %s   ", duration(jvm->span_ns).text);
	fprintf(out, "%s", counted(pauses->count, "pause").text);
	if (pauses->count)
		fprintf(out, ", %s", duration(pauses->total_ns).text);
	if (pauses->count > 1)
		fprintf(out, "   p50 %s   p90 %s   p99 %s   max %s", duration(pauses->p50_ns).text,
			duration(pauses->p90_ns).text, duration(pauses->p99_ns).text,
			duration(pauses->max_ns).text);
}

/* Prints the causes between `before` and `after`, if there are any. */
static void put_causes(const struct layout *layout, const char *label, const char *before,
		       const enum cause *list, const char *after)
{
	AUTO_FREE char *text = NULL;

	arr_each (cause, list)
		text__append(&text, "%s%s", text ? ", " : before, causes[*cause].label);
	if (text)
		layout__paragraph(layout, label, "%s%s", text, after);
}

#define INFERENCE "This is an inference from the log alone."

static void put_findings(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct verdict *verdict = &jvm->verdict;

	fputs("\n\n", layout->out);
	arr_each (finding, verdict->findings) {
		bool first = finding == verdict->findings;

		layout__paragraph(layout, first ? "VERDICT" : "ALSO", "%s", finding->summary);
		layout__list(layout, "", finding->evidence);
		if (!first || jvm->trace)
			continue;
		if (!arrlen(verdict->alternatives))
			layout__paragraph(layout, "", INFERENCE);
		put_causes(layout, "",
			   finding->cause == CAUSE_UNKNOWN ? INFERENCE " It could be: "
							   : INFERENCE " It could also be: ",
			   verdict->alternatives, ".");
	}
}

static void put_advice(const struct layout *layout, const struct verdict *verdict)
{
	AUTO_ARRAY const char **advice = NULL;

	arr_each (finding, verdict->findings)
		arr_append(advice, finding->advice, arrlenu(finding->advice));
	layout__list(layout, "DO NOW", advice);
}

/* The bad pause may have been over before anyone could start a trace. */
static void put_past(const struct layout *layout, const struct report_jvm *past)
{
	if (!past || !past->pauses.count)
		return;
	bool suspect = past->verdict.findings->cause != CAUSE_NONE;
	layout__paragraph(layout, "EARLIER", "Before the trace the log has %s, the longest %s.%s%s",
			  counted(past->pauses.count, "pause").text,
			  duration(past->pauses.max_ns).text, suspect ? " Inferred from it: " : "",
			  suspect ? past->verdict.findings->summary : "");
}

static void put_more(const struct layout *layout, const struct report *report,
		     const struct report_jvm *jvm)
{
	int64_t gc_id = UNKNOWN;

	if (!report->input || strcmp(report->input, "-") == 0 || report->gc_id != UNKNOWN)
		return;
	arr_each (phase, jvm->worst.holding)
		if (gc_id == UNKNOWN)
			gc_id = phase->gc_id;
	if (gc_id == UNKNOWN && jvm->worst.concurrent)
		gc_id = jvm->worst.concurrent->gc_id;
	if (gc_id != UNKNOWN)
		layout__paragraph(layout, "MORE", "gcwhy report %s --gc %" PRId64, report->input,
				  gc_id);
	layout__paragraph(layout, gc_id == UNKNOWN ? "MORE" : "", "gcwhy report %s -o report.html",
			  report->input);
}

/* Count, total and percentiles of the `limit` largest groups, and a line for any left out. */
static void put_groups(const struct layout *layout, const struct report_jvm *jvm, int limit)
{
	int count = (int)arrlen(jvm->groups);

	fputc('\n', layout->out);
	layout__label(layout, "PHASES", 2 + GROUP_NAME_COLUMNS);
	fprintf(layout->out, " %7s %9s %8s %8s %8s %9s\n", "count", "total", "p50", "p90", "p99",
		"max");
	for (int i = 0; i < MIN(count, limit); i++) {
		const struct durations *times = &jvm->groups[i].times;

		fprintf(layout->out, "  %s %7" PRId64 " %9s %8s %8s %8s %9s\n",
			layout__fit(jvm->groups[i].name, GROUP_NAME_COLUMNS).text, times->count,
			duration(times->total_ns).text, duration(times->p50_ns).text,
			duration(times->p90_ns).text, duration(times->p99_ns).text,
			duration(times->max_ns).text);
	}
	if (count > limit)
		layout__detail(layout, "and %d more, which -f json lists", count - limit);
}

static void put_trace(const struct layout *layout, const struct report *report,
		      const struct report_jvm *jvm, enum flame_view view)
{
	const struct verdict *verdict = &jvm->verdict;
	bool one_gc = report->gc_id != UNKNOWN;

	put_trace_figures(report, jvm, layout->out);
	put_findings(layout, jvm);
	fputc('\n', layout->out);
	if (one_gc)
		phases_each (phase, jvm)
			text__phase(layout, jvm, phase);
	else if (report_jvm__worst_phase(jvm))
		text__worst_stop(layout, jvm);
	else
		text__threads(layout, arr_copy(jvm->threads));
	arr_each (finding, verdict->findings)
		if (causes[finding->cause].culprit_heading)
			text__culprits(layout, jvm, causes[finding->cause].culprit_heading,
				       finding->culprits);
	if (!one_gc)
		text__worst_concurrent(layout, jvm);
	layout__list(layout, "DAMAGE", verdict->damage);
	put_causes(layout, "RULED OUT", "", verdict->ruled_out, "");
	put_causes(layout, "NOT MEASURABLE", "", verdict->not_measurable, "");
	put_advice(layout, verdict);
	put_past(layout, jvm->past);
	if (jvm->source)
		layout__paragraph(layout, "SOURCE", "%s", jvm->source);
	layout__list(layout, "NOTE", jvm->notes);
	layout__list(layout, "NOTE", report->notes);
	put_more(layout, report, jvm);
	if (!one_gc && arrlen(jvm->groups))
		put_groups(layout, jvm, TRACE_GROUPS);
	text__flame(layout, jvm, view);
	text_profile__write(layout, jvm);
}

static void put_log(const struct layout *layout, const struct report *report,
		    const struct report_jvm *jvm)
{
	put_log_figures(jvm, layout->out);
	put_findings(layout, jvm);
	layout__list(layout, "DAMAGE", jvm->verdict.damage);
	fputc('\n', layout->out);
	if (arrlen(jvm->groups)) {
		text__logged_phases(layout, jvm, report->gc_id != UNKNOWN);
		if (report->gc_id == UNKNOWN)
			put_groups(layout, jvm, LOG_GROUPS);
		fputc('\n', layout->out);
	}
	put_advice(layout, &jvm->verdict);
	layout__list(layout, "NOTE", jvm->notes);
	put_more(layout, report, jvm);
}

void render__text(const struct report *report, const struct render_options *options, FILE *out)
{
	const struct layout layout = { out, options->colour };
	AUTO_ARRAY const struct report_jvm **jvms = report__jvms_by_trouble(report);

	arr_each (jvm, jvms) {
		if (jvm != jvms)
			fputs("\n\n", out);
		put_jvm(*jvm, out);
		if ((*jvm)->trace)
			put_trace(&layout, report, *jvm, options->flame);
		else
			put_log(&layout, report, *jvm);
	}
	if (!jvms)
		layout__paragraph(&layout, "VERDICT", "No JVM was seen.");
	if (!jvms || !jvms[0]->trace)
		layout__list(&layout, "NOTE", report->notes);
}
