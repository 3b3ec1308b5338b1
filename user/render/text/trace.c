#include "render/text/trace.h"

#include <inttypes.h>

#include "render/text/phase.h"
#include "render/text/profile.h"
#include "render/text/terminal_flame.h"

#define GROUPS_SHOWN 6
#define NAME_COLUMNS 20

/* Drops packages from the left, so that the heading fits its line. */
static const char *short_name(const char *name)
{
	while (strlen(name) > NAME_COLUMNS && strchr(name, '.') != strrchr(name, '.'))
		name = strchr(name, '.') + 1;
	return name;
}

static void put_jvm(const struct report_jvm *jvm, FILE *out)
{
	bool concurrent = jvm->collector >= COLLECTOR_CMS && jvm->concurrent_workers > 0;

	fprintf(out, "pid %" PRId64 " %s   ", jvm->pid, short_name(jvm->name ? jvm->name : "java"));
	if (jvm->jdk)
		fprintf(out, "JDK %s ", jvm->jdk);
	fputs(collector__title(jvm->collector), out);
	if (jvm->cpus != UNKNOWN)
		fprintf(out, "   %" PRId64 " CPU%s", jvm->cpus, plural(jvm->cpus));
	if (jvm->quota_millicpus > 0)
		fprintf(out, ", quota %g", (double)jvm->quota_millicpus / 1000);
	else if (jvm->quota_millicpus == 0)
		fputs(", no quota", out);
	if (jvm->parallel_workers > 0 && concurrent)
		fprintf(out, "   %" PRId64 " pause + %" PRId64 " concurrent workers",
			jvm->parallel_workers, jvm->concurrent_workers);
	else if (jvm->parallel_workers > 0)
		fprintf(out, "   %" PRId64 " pause worker%s", jvm->parallel_workers,
			plural(jvm->parallel_workers));
	if (jvm->owner)
		fprintf(out, "\nin %s", jvm->owner);
	fputc('\n', out);
}

static void put_trace(const struct report *report, const struct report_jvm *jvm, FILE *out)
{
	fprintf(out, "%s %s", report->sampled ? "sampled" : "traced", duration(jvm->span_ns).text);
	if (jvm->pauses.count != UNKNOWN)
		fprintf(out, "   %" PRId64 " pause%s", jvm->pauses.count,
			plural(jvm->pauses.count));
	if (report->lost_events != UNKNOWN)
		fprintf(out, "   %" PRId64 " event%s lost", report->lost_events,
			plural(report->lost_events));
	if (report->own_cpu_ns != UNKNOWN && report->end_ns > report->start_ns)
		fprintf(out, "   gcwhy used %s of a CPU and %s",
			percent((double)report->own_cpu_ns /
				(double)(report->end_ns - report->start_ns))
				.text,
			byte_size(report->own_memory).text);
	fputs("\n\n", out);
}

static const char *culprit_label(enum cause cause)
{
	switch (cause) {
	case CAUSE_OTHER_PROCESS:
	case CAUSE_APP_THREADS:
	case CAUSE_JIT_THREADS:
		return "WHO HAD THE CPU";
	case CAUSE_LOG_WRITE:
	case CAUSE_DISK_IO:
		return "BLOCKED ON";
	case CAUSE_SAFEPOINT_DELAY:
		return "LAST TO ARRIVE";
	case CAUSE_FROZEN:
		return "STOPPED BY";
	default:
		return NULL;
	}
}

static void put_causes(const struct layout *layout, const char *label, const enum cause *causes)
{
	static const char *const brief[CAUSE_COUNT] = {
		[CAUSE_CPU_QUOTA] = "quota",
		[CAUSE_OTHER_PROCESS] = "neighbours",
		[CAUSE_APP_THREADS] = "app threads",
		[CAUSE_JIT_THREADS] = "JIT",
		[CAUSE_TOO_MANY_GC_THREADS] = "worker count",
		[CAUSE_WORKERS_STACKED] = "stacking",
		[CAUSE_STEAL] = "steal",
		[CAUSE_LOG_WRITE] = "log writes",
		[CAUSE_DISK_IO] = "disk",
		[CAUSE_SWAP] = "swap",
		[CAUSE_MEMORY_RECLAIM] = "reclaim",
		[CAUSE_PAGE_FAULTS] = "page faults",
		[CAUSE_FROZEN] = "freezer",
		[CAUSE_SAFEPOINT_DELAY] = "late threads",
	};
	char *text = NULL;

	arr_each (cause, causes)
		text__append(&text, "%s%s", text ? ", " : "", brief[*cause]);
	if (text)
		layout__paragraph(layout, label, "%s", text);
	free(text);
}

/* The bad pause may have been over before anyone could start a trace. */
static void put_past(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct report_jvm *past = jvm->past;

	if (!past || !past->pauses.count)
		return;
	bool suspect = past->verdict.findings->cause != CAUSE_NONE;
	layout__paragraph(layout, "EARLIER",
			  "Before the trace the log has %" PRId64 " pause%s, the longest %s.%s%s",
			  past->pauses.count, plural(past->pauses.count),
			  duration(past->pauses.max_ns).text, suspect ? " Inferred from it: " : "",
			  suspect ? past->verdict.findings->summary : "");
}

static void put_more(const struct layout *layout, const struct report *report,
		     const struct report_phase *worst)
{
	if (!report->input || !strcmp(report->input, "-"))
		return;
	bool has_id = worst && worst->gc_id != UNKNOWN;
	if (has_id)
		layout__paragraph(layout, "MORE", "gcwhy report %s --gc %" PRId64, report->input,
				  worst->gc_id);
	layout__paragraph(layout, has_id ? "" : "MORE", "gcwhy report %s -o report.html",
			  report->input);
}

static void put_conclusions(const struct layout *layout, const struct report *report,
			    const struct report_jvm *jvm)
{
	const struct verdict *verdict = &jvm->verdict;
	bool advised = false;

	layout__list(layout, "DAMAGE", verdict->damage);
	put_causes(layout, "RULED OUT", verdict->ruled_out);
	put_causes(layout, "NOT MEASURABLE", verdict->not_measurable);
	arr_each (finding, verdict->findings) {
		layout__list(layout, advised ? "" : "DO NOW", finding->advice);
		advised = advised || finding->advice;
	}
	put_past(layout, jvm);
	if (jvm->source)
		layout__paragraph(layout, "SOURCE", "%s", jvm->source);
	layout__list(layout, "NOTE", jvm->notes);
	layout__list(layout, "NOTE", report->notes);
}

void text__trace_report(const struct report *report, const struct report_jvm *jvm,
			const struct render_options *options, FILE *out)
{
	const struct layout layout = { out, options->colour };
	const struct report_phase *worst = text__worst_stop(jvm);
	bool one_gc = report->gc_id != UNKNOWN;

	put_jvm(jvm, out);
	put_trace(report, jvm, out);
	arr_each (finding, jvm->verdict.findings) {
		layout__paragraph(&layout, finding == jvm->verdict.findings ? "VERDICT" : "ALSO",
				  "%s", finding->summary);
		layout__list(&layout, "", finding->evidence);
	}
	fputc('\n', out);
	if (one_gc) {
		arr_each (phase, jvm->phases)
			text__phase(&layout, jvm, phase);
	} else if (worst) {
		text__stop(&layout, jvm, worst);
		fputc('\n', out);
	} else if (!arrlen(jvm->phases)) {
		text__threads(&layout, jvm);
		fputc('\n', out);
	}
	arr_each (finding, jvm->verdict.findings)
		if (culprit_label(finding->cause))
			text__culprits(&layout, jvm, culprit_label(finding->cause),
				       finding->culprits);
	if (!one_gc)
		text__worst_concurrent(&layout, jvm);
	put_conclusions(&layout, report, jvm);
	if (!one_gc)
		put_more(&layout, report, worst);
	if (!one_gc && arrlen(jvm->groups)) {
		fputc('\n', out);
		layout__groups(&layout, jvm, GROUPS_SHOWN);
	}
	render__terminal_flame(jvm, options, out);
	text_profile__write(&layout, jvm);
}
