/* A comparison as text: the result, then two lines of figures for each phase. */
#include <math.h>

#include "diff/diff.h"
#include "render/palette.h"
#include "render/text/sections.h"

#define NAME_COLUMNS 26
#define SMALLEST_SHIFT 0.02 /* of the longer mean, for a cause to get a line */

static void put_runs(const struct layout *layout, const struct diff *diff,
		     const struct diff_jvm *jvm, enum side side)
{
	const struct report_jvm *run = arrlast(jvm->runs[side]);
	ptrdiff_t count = arrlen(jvm->runs[side]);
	AUTO_FREE char *line =
		xasprintf("%s: %s", diff->reports[side]->input, run->trace ? "trace" : "log");

	if (jvm->span_ns[side] != UNKNOWN)
		text__append(&line, " of %s", duration(jvm->span_ns[side]).text);
	if (count > 1)
		text__append(&line, ", %td runs pooled", count);
	else if (run->pid != UNKNOWN)
		text__append(&line, ", pid %" PRId64, run->pid);
	if (run->name)
		text__append(&line, ", %s", run->name);
	if (run->jdk)
		text__append(&line, ", JDK %s", run->jdk);
	if (run->collector != COLLECTOR_UNKNOWN)
		text__append(&line, ", %s", collectors[run->collector].title);
	layout__paragraph(layout, side == BEFORE ? "BEFORE" : "AFTER", "%s", line);
}

static void put_harm(const struct layout *layout, const struct diff_jvm *jvm, enum side side)
{
	const struct verdict *verdict = &jvm->worst[side]->verdict;
	struct line line = { layout->out, LABEL_COLUMNS, layout__label(layout, "", LABEL_COLUMNS) };

	text__harm(&line, &jvm->harm[side], jvm->span_ns[side], &jvm->pauses.sides[side].times);
	line__end(&line);
	layout__verdict(layout, verdict->severity, "%s%s",
			arrlen(jvm->runs[side]) > 1 ? "In the worst run: " : "",
			verdict->findings->summary);
}

/* Milliseconds in a column of ten. */
static void put_ms(FILE *out, int64_t ns, char mark)
{
	if (ns == UNKNOWN)
		fprintf(out, " %9s%c", "-", mark);
	else
		fprintf(out, " %9.*f%c", ns < 10 * SECOND ? 3 : 0, to_ms(ns), mark);
}

static void put_side(FILE *out, enum side which, const struct diff_side *side)
{
	const struct durations *times = &side->times;

	fprintf(out, "  %-*s %9lld", NAME_COLUMNS, side__name(which), (long long)times->count);
	if (isnan(side->per_minute))
		fprintf(out, " %9s ", "-");
	else
		fprintf(out, " %9.1f ", side->per_minute);
	put_ms(out, times->p50_ns, ' ');
	put_ms(out, side->mean_ns, ' ');
	put_ms(out, times->p99_ns, times->count && times->count < DIFF_SAMPLES_FOR_P99 ? '*' : ' ');
	put_ms(out, times->max_ns, '\n');
}

static void put_shifts(const struct layout *layout, const struct diff_phase *phase)
{
	const struct diff_side *before = &phase->sides[BEFORE], *after = &phase->sides[AFTER];
	double smallest = SMALLEST_SHIFT * (double)MAX(before->mean_ns, after->mean_ns);

	for (enum cause part = 0; part < PART_COUNT; part++) {
		if ((double)llabs(phase->shifts_ns[part]) <= smallest)
			continue;
		if (layout->colour)
			fprintf(layout->out, "\033[38;5;%dm", causes[part].colour.xterm);
		fprintf(layout->out, "    %-*s%s %+9.3f ms each, from %.3f to %.3f\n",
			NAME_COLUMNS - 2, causes[part].title, layout->colour ? ANSI_RESET : "",
			to_ms(phase->shifts_ns[part]), to_ms(before->mean_parts_ns[part]),
			to_ms(after->mean_parts_ns[part]));
	}
}

static void put_phase(const struct layout *layout, const struct diff_phase *phase)
{
	FILE *out = layout->out;

	fprintf(out, "%s: %s", phase->name, changes[phase->change].title);
	if (phase->few_samples && !isnan(phase->p) && phase->change != CHANGE_TOO_FEW)
		fputs(", from few samples", out);
	if (phase->p < 0.001)
		fputs(" (p < 0.001)", out);
	else if (phase->p < 1)
		fprintf(out, " (p = %.2g)", phase->p);
	fputc('\n', out);
	put_side(out, BEFORE, &phase->sides[BEFORE]);
	put_side(out, AFTER, &phase->sides[AFTER]);
	put_shifts(layout, phase);
}

static void put_phases(const struct layout *layout, const struct diff_jvm *jvm)
{
	int kinds_of_pause = 0;
	bool starred = false;

	if (!arrlen(jvm->phases))
		return;
	arr_each (phase, jvm->phases) {
		kinds_of_pause += phase->kind == PHASE_PAUSE;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			starred |= phase->sides[side].times.count &&
				   phase->sides[side].times.count < DIFF_SAMPLES_FOR_P99;
	}
	fprintf(layout->out, "\n%-*s %9s %9s  %9s  %9s  %9s  %9s\n", NAME_COLUMNS + 2, "PHASE",
		"count", "a minute", "median ms", "mean ms", "p99 ms", "max ms");
	if (kinds_of_pause > 1)
		put_phase(layout, &jvm->pauses);
	arr_each (phase, jvm->phases)
		put_phase(layout, phase);
	if (starred)
		fprintf(layout->out, "* With under %d samples, p99 is just the longest.\n",
			DIFF_SAMPLES_FOR_P99);
}

void render_diff__text(const struct diff *diff, const struct render_options *options, FILE *out)
{
	struct layout layout = { out, options->colour };

	arr_each (jvm, diff->jvms) {
		if (jvm != diff->jvms)
			fputc('\n', out);
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			put_runs(&layout, diff, jvm, side);
			put_harm(&layout, jvm, side);
			fputc('\n', out);
		}
		layout__paragraph(&layout, "RESULT", "%s", jvm->summary);
		put_phases(&layout, jvm);
	}
	if (arrlen(diff->notes))
		fputc('\n', out);
	layout__list(&layout, "NOTES", diff->notes);
}
