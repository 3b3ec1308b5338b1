#include "render/text/log.h"

#include <inttypes.h>

#include "render/text/layout.h"

#define WORST_STOPS 3
#define OTHER_SUSPECTS 2
#define WORST_CONCURRENT 2
#define GROUPS 8
#define STEPS 4

static void put_heading(const struct report_jvm *jvm, const struct layout *layout)
{
	const struct report_pauses *pauses = &jvm->pauses;
	FILE *out = layout->out;

	if (jvm->pid != UNKNOWN)
		fprintf(out, "pid %" PRId64 "   ", jvm->pid);
	if (jvm->jdk)
		fprintf(out, "JDK %s ", jvm->jdk);
	fputs(collector__title(jvm->collector), out);
	if (jvm->cpus != UNKNOWN)
		fprintf(out, "   %" PRId64 " CPU%s", jvm->cpus, plural(jvm->cpus));
	if (jvm->parallel_workers != UNKNOWN && jvm->concurrent_workers != UNKNOWN)
		fprintf(out, "   %" PRId64 " pause + %" PRId64 " concurrent workers",
			jvm->parallel_workers, jvm->concurrent_workers);
	else if (jvm->parallel_workers != UNKNOWN)
		fprintf(out, "   %" PRId64 " pause worker%s", jvm->parallel_workers,
			plural(jvm->parallel_workers));
	fprintf(out, "\n%s\n", jvm->source ? jvm->source : "log");
	if (jvm->span_ns >= 7200 * SECOND)
		fprintf(out, "spans %.1f h   ", (double)jvm->span_ns / (3600 * SECOND));
	else if (jvm->span_ns != UNKNOWN)
		fprintf(out, "spans %s   ", duration(jvm->span_ns).text);
	fprintf(out, "%" PRId64 " pause%s", pauses->count, plural(pauses->count));
	if (pauses->count)
		fprintf(out, ", %s", duration(pauses->total_ns).text);
	if (pauses->count > 1)
		fprintf(out, "   p50 %s   p90 %s   p99 %s   max %s", duration(pauses->p50_ns).text,
			duration(pauses->p90_ns).text, duration(pauses->p99_ns).text,
			duration(pauses->max_ns).text);
	fputs("\n\n", out);
}

static void put_verdict(const struct verdict *verdict, const struct layout *layout)
{
	char *others = NULL;

	arr_each (finding, verdict->findings) {
		bool first = finding == verdict->findings;

		layout__paragraph(layout, first ? "VERDICT" : "ALSO", "%s", finding->summary);
		layout__list(layout, "", finding->evidence);
		if (!first)
			continue;
		arr_each (cause, verdict->alternatives)
			text__append(&others, "%s%s", others ? ", " : "",
				     *cause == CAUSE_NONE ? "the GC's own work"
							  : cause__name(*cause));
		if (!others)
			layout__paragraph(layout, "", "This is an inference from the log alone.");
		else
			layout__paragraph(
				layout, "",
				"This is an inference from the log alone. It could %sbe: %s.",
				finding->cause == CAUSE_UNKNOWN ? "" : "also ", others);
	}
	layout__list(layout, "DAMAGE", verdict->damage);
	fputc('\n', layout->out);
	free(others);
}

static int longest_step_first(const void *a, const void *b)
{
	return COMPARE(((const struct report_step *)b)->wall_ns,
		       ((const struct report_step *)a)->wall_ns);
}

static void put_steps(const struct report_phase *phase, const struct layout *layout, int limit)
{
	struct report_step *steps = NULL;

	arr_each (step, phase->steps)
		if (step->wall_ns > phase->wall_ns / 100)
			arrput(steps, *step);
	arr_sort(steps, longest_step_first);
	for (int i = 0; i < MIN(arrlen(steps), limit); i++)
		layout__bar_row(layout, steps[i].name, steps[i].wall_ns, phase->wall_ns, NULL);
	arrfree(steps);
}

struct listing {
	const struct report_jvm *jvm;
	const struct layout *layout;
	const char *last_reading; /* which is not repeated */
};

static void put_phase(struct listing *listing, const struct report_phase *phase, const char *label,
		      int steps)
{
	const struct layout *layout = listing->layout;
	char *line = xstrdup(layout__phase_title(listing->jvm, phase).text);

	if (phase->trigger)
		text__append(&line, " (%s)", phase->trigger);
	text__append(&line, "   %s", duration(phase->wall_ns).text);
	if (steps && phase->heap_before != UNKNOWN && phase->heap_after != UNKNOWN)
		text__append(&line, "   heap %s to %s", byte_size(phase->heap_before).text,
			     byte_size(phase->heap_after).text);
	layout__paragraph(layout, label, "%s", line);
	free(line);
	put_steps(phase, layout, steps);
	if (phase->reading && phase->reading != listing->last_reading)
		layout__detail(layout, "%s", phase->reading);
	listing->last_reading = phase->reading;
	if (!phase->reading && steps && phase->user_ns != UNKNOWN && phase->sys_ns != UNKNOWN &&
	    phase->real_ns != UNKNOWN)
		layout__detail(layout, "The log says user=%.2f sys=%.2f real=%.2f%s",
			       (double)phase->user_ns / SECOND, (double)phase->sys_ns / SECOND,
			       (double)phase->real_ns / SECOND,
			       phase->wall_ns < 100 * MSEC
				       ? ", in 10 ms ticks: too coarse to judge so short a phase."
				       : ".");
}

static int longest_first(const void *a, const void *b)
{
	const struct report_phase *left = *(void *const *)a, *right = *(void *const *)b;

	return left->wall_ns != right->wall_ns ? COMPARE(right->wall_ns, left->wall_ns)
					       : COMPARE(left, right);
}

/* The longest stops, the suspicious ones among the rest, and the longest concurrent phases. */
static void put_worst(const struct report_jvm *jvm, const struct layout *layout)
{
	const struct report_phase **ranked = NULL;
	struct listing listing = { .jvm = jvm, .layout = layout };
	int stops = 0, suspects = 0, concurrent = 0;

	arr_each (phase, jvm->phases)
		arrput(ranked, phase);
	arr_sort(ranked, longest_first);
	arr_each (phase, ranked) {
		if ((*phase)->kind == PHASE_CONCURRENT)
			continue;
		if (stops < WORST_STOPS)
			put_phase(&listing, *phase, stops ? "" : "WORST", stops ? 0 : STEPS);
		else if ((*phase)->reading && suspects < OTHER_SUSPECTS)
			put_phase(&listing, *phase, suspects++ ? "" : "SUSPECT", 0);
		stops++;
	}
	arr_each (phase, ranked)
		if ((*phase)->kind == PHASE_CONCURRENT && concurrent < WORST_CONCURRENT &&
		    (!concurrent || ((*phase)->reading && stops < WORST_STOPS)))
			put_phase(&listing, *phase, concurrent++ ? "" : "CONCURRENT", 0);
	if (ranked)
		fputc('\n', layout->out);
	arrfree(ranked);
}

static void put_more(const struct report *report, const struct report_jvm *jvm,
		     const struct layout *layout)
{
	const struct report_phase *worst = NULL;

	arr_each (phase, jvm->phases)
		if (phase->kind == PHASE_PAUSE && phase->gc_id != UNKNOWN &&
		    (!worst || phase->wall_ns > worst->wall_ns))
			worst = phase;
	if (!report->input || strcmp(report->input, "-") == 0)
		return;
	if (worst)
		layout__paragraph(layout, "MORE", "gcwhy report %s --gc %" PRId64, report->input,
				  worst->gc_id);
	layout__paragraph(layout, worst ? "" : "MORE", "gcwhy report %s -o report.html",
			  report->input);
}

void text__log_report(const struct report *report, const struct report_jvm *jvm,
		      const struct render_options *options, FILE *out)
{
	const struct layout layout = { out, options->colour };
	bool one_gc = report->gc_id != UNKNOWN, advised = false;

	put_heading(jvm, &layout);
	put_verdict(&jvm->verdict, &layout);
	if (one_gc) {
		struct listing listing = { .jvm = jvm, .layout = &layout };

		arr_each (phase, jvm->phases)
			put_phase(&listing, phase, phase == jvm->phases ? "PHASES" : "", INT32_MAX);
	} else {
		put_worst(jvm, &layout);
		layout__groups(&layout, jvm, GROUPS);
	}
	if (jvm->groups)
		fputc('\n', out);
	arr_each (finding, jvm->verdict.findings) {
		layout__list(&layout, advised ? "" : "DO NOW", finding->advice);
		advised = advised || finding->advice;
	}
	layout__list(&layout, "NOTE", jvm->notes);
	if (!one_gc)
		put_more(report, jvm, &layout);
}
