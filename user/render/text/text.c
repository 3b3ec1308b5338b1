/* The text report: each JVM's screen in turn, the one in most trouble first. */
#include "render/text/sections.h"

#define TRACE_GROUPS 6
#define LOG_GROUPS 8
#define GROUP_NAME_COLUMNS 42

static void put_source(const struct layout *layout, const struct report *report,
		       const struct report_jvm *jvm)
{
	AUTO_FREE char *cost = NULL;

	if (report->lost_events != UNKNOWN)
		text__append(&cost, "%s lost", counted(report->lost_events, "event").text);
	if (report->own_cpu_ns != UNKNOWN && report->end_ns > report->start_ns)
		text__append(
			&cost, "%sgcwhy used %s of a CPU and %s", cost ? "   " : "",
			percent((double)report->own_cpu_ns / (report->end_ns - report->start_ns))
				.text,
			byte_size(report->own_memory).text);
	if (jvm->source)
		layout__paragraph(layout, "SOURCE", "%s", jvm->source);
	if (cost)
		layout__paragraph(layout, jvm->source ? "" : "SOURCE", "%s", cost);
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

static void put_times(FILE *out, const char *name, const struct durations *times)
{
	fprintf(out, "  %s %7" PRId64 " %9s %8s %8s %8s %9s\n",
		layout__fit(name, GROUP_NAME_COLUMNS).text, times->count,
		duration(times->total_ns).text, duration(times->p50_ns).text,
		duration(times->p90_ns).text, duration(times->p99_ns).text,
		duration(times->max_ns).text);
}

/* Count, total and percentiles of the `limit` largest groups, and a line for any left out. */
static void put_groups(const struct layout *layout, const struct report_jvm *jvm, int limit)
{
	int count = (int)arrlen(jvm->groups), kinds_of_pause = 0;

	fputc('\n', layout->out);
	layout__label(layout, "PHASES", 2 + GROUP_NAME_COLUMNS);
	fprintf(layout->out, " %7s %9s %8s %8s %8s %9s\n", "count", "total", "p50", "p90", "p99",
		"max");
	arr_each (group, jvm->groups)
		kinds_of_pause += group->kind == PHASE_PAUSE;
	if (kinds_of_pause > 1)
		put_times(layout->out, "All pauses", &jvm->pauses);
	for (int i = 0; i < MIN(count, limit); i++)
		put_times(layout->out, jvm->groups[i].name, &jvm->groups[i].times);
	if (count > limit)
		layout__detail(layout, "and %d more, which -f json lists", count - limit);
}

/* The anatomy of a harmless pause would send the reader after the wrong thing. */
static bool phases_matter(const struct report_jvm *jvm)
{
	const struct report_phase *worst = jvm->worst.holding;

	if (jvm->verdict.severity == SEVERITY_HEALTHY)
		return false;
	arr_each (finding, jvm->verdict.findings)
		if (finding->victim != VICTIM_APPLICATION ||
		    causes[finding->cause].family == FAMILY_JVM)
			return true;
	return worst && severity_of_length(worst->wall_ns);
}

static void put_trace(const struct layout *layout, const struct report *report,
		      const struct report_jvm *jvm, const struct render_options *options)
{
	bool one_gc = report->gc_id != UNKNOWN;
	bool asked = one_gc || jvm->profile || options->flame_given || options->flame != FLAME_WALL;
	bool dissect = asked || phases_matter(jvm);
	/* A concurrent collector's stops may all be too short to be worth a look. */
	bool only_cycles = !asked && jvm->worst.concurrent && jvm->harm.longest_ns != UNKNOWN &&
			   jvm->harm.longest_ns < MSEC;

	text__culprits_and_pools(layout, jvm);
	if (one_gc) {
		phases_each (phase, jvm)
			text__phase(layout, jvm, phase);
	} else if (dissect && report_jvm__worst_phase(jvm)) {
		if (!only_cycles)
			text__worst_stop(layout, jvm);
		text__worst_concurrent(layout, jvm);
	} else if (dissect) {
		text__threads(layout, arr_copy(jvm->threads));
	}
	layout__list(layout, "DAMAGE", jvm->verdict.damage);
	text__excluded(layout, &jvm->verdict);
	text__past(layout, jvm->past, dissect);
	put_source(layout, report, jvm);
	layout__list(layout, "NOTE", jvm->notes);
	layout__list(layout, "NOTE", report->notes);
	put_more(layout, report, jvm);
	if (!dissect)
		return;
	if (!one_gc && arrlen(jvm->groups))
		put_groups(layout, jvm, TRACE_GROUPS);
	text__flame(layout, jvm, options->flame);
	text_profile__write(layout, jvm);
}

static void put_log(const struct layout *layout, const struct report *report,
		    const struct report_jvm *jvm)
{
	bool one_gc = report->gc_id != UNKNOWN;

	if (arrlen(jvm->groups) && (one_gc || phases_matter(jvm))) {
		text__logged_phases(layout, jvm, one_gc);
		fputc('\n', layout->out);
	}
	layout__list(layout, "DAMAGE", jvm->verdict.damage);
	text__excluded(layout, &jvm->verdict);
	put_source(layout, report, jvm);
	layout__list(layout, "NOTE", jvm->notes);
	put_more(layout, report, jvm);
	if (!one_gc && arrlen(jvm->groups))
		put_groups(layout, jvm, LOG_GROUPS);
}

void render__text(const struct report *report, const struct render_options *options, FILE *out)
{
	const struct layout layout = { out, options->colour };
	AUTO_ARRAY const struct report_jvm **jvms = report__jvms_by_trouble(report);

	arr_each (jvm, jvms) {
		if (jvm != jvms)
			fputs("\n\n", out);
		text__heading(&layout, report, *jvm);
		text__verdict(&layout, *jvm);
		fputc('\n', out);
		if ((*jvm)->trace)
			put_trace(&layout, report, *jvm, options);
		else
			put_log(&layout, report, *jvm);
	}
	if (!jvms)
		layout__verdict(&layout, SEVERITY_UNKNOWN, "No JVM was seen.");
	if (!jvms || !jvms[0]->trace)
		layout__list(&layout, "NOTE", report->notes);
}
