/* The sections of the text report that give the verdict: cause, cure, culprits and victims. */
#include "render/headline.h"
#include "render/palette.h"
#include "render/text/sections.h"

#define POOLS_SHOWN 6
#define POOL_NAME_COLUMNS 50
#define INFERENCE "This is an inference from the log alone."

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

/* A log states the JVM's own causes outright, and only hints at the others. */
static void put_inference(const struct layout *layout, const struct verdict *verdict)
{
	enum cause cause = verdict->findings->cause;

	if (!arrlen(verdict->alternatives) && cause != CAUSE_NONE &&
	    causes[cause].family != FAMILY_JVM)
		layout__paragraph(layout, "", INFERENCE);
	put_causes(layout, "",
		   cause == CAUSE_UNKNOWN ? INFERENCE " It could be: "
					  : INFERENCE " It could also be: ",
		   verdict->alternatives, ".");
}

static bool is_listed(const char *const *cures, const char *advice)
{
	arr_each (cure, cures)
		if (*cure == advice)
			return true;
	return false;
}

/* The verdict's own advice stands apart from the rest. Two findings may have one cure. */
static void put_advice(const struct layout *layout, const struct verdict *verdict)
{
	const char *label = palette__severity(verdict->severity)->advice_label;
	AUTO_ARRAY const char **cures = NULL;

	arr_each (finding, verdict->findings) {
		if (finding == verdict->findings + 1 && cures)
			label = "THEN";
		arr_each (advice, finding->advice) {
			if (is_listed(cures, *advice))
				continue;
			arrput(cures, *advice);
			layout__paragraph(layout, label, "%s", *advice);
			label = "";
		}
	}
}

void text__verdict(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct verdict *verdict = &jvm->verdict;

	arr_each (finding, verdict->findings) {
		bool first = finding == verdict->findings;

		if (first)
			layout__verdict(layout, verdict->severity, "%s", finding->summary);
		else
			layout__paragraph(layout, "ALSO", "%s", finding->summary);
		layout__list(layout, "", finding->evidence);
		if (first && verdict->inferred && !jvm->trace)
			put_inference(layout, verdict);
	}
	put_advice(layout, verdict);
	if (verdict->saturation)
		layout__paragraph(layout, "BUSY", "%s", verdict->saturation);
}

/* Pools often differ only at the end of their names, so a long one gets lines of its own. */
static void put_pool(FILE *out, const struct pool *pool)
{
	const char *name = pool->name ?: "unnamed";

	while (layout__width(name) > POOL_NAME_COLUMNS) {
		int bytes = (int)text__fitting(name, strlen(name), TEXT_COLUMNS - 2);

		fprintf(out, "  %.*s\n", bytes, name);
		name += bytes;
	}
	fprintf(out, "  %s%*s %7" PRId64 " %9s %9s %9s %9s\n", name,
		POOL_NAME_COLUMNS - layout__width(name), "", pool->threads,
		duration(pool->denied_ns).text, duration(pool->ns[STATE_ON_CPU]).text,
		duration(pool->ns[STATE_RUNQUEUE]).text, duration(pool->ns[STATE_THROTTLED]).text);
}

/* Where two findings have the same heading, each names its cause. It is allocated. */
static char *heading_for(const char *heading, const struct finding *finding, int uses)
{
	return uses > 1 ? xasprintf("%s (%s)", heading, causes[finding->cause].label)
			: xstrdup(heading);
}

static void put_culprits(const struct layout *layout, const struct report_jvm *jvm,
			 const struct finding *finding)
{
	const char *heading = causes[finding->cause].culprit_heading;
	int uses = 0;

	if (!heading)
		return;
	arr_each (other, jvm->verdict.findings)
		uses += strcmp(causes[other->cause].culprit_heading ?: "", heading) == 0;
	AUTO_FREE char *label = heading_for(heading, finding, uses);

	text__culprits(layout, jvm, label, finding->culprits);
}

static void put_pools(const struct layout *layout, const struct report_jvm *jvm,
		      const struct finding *finding)
{
	ptrdiff_t count = arrlen(finding->pools);
	int uses = 0;

	if (!count)
		return;
	arr_each (other, jvm->verdict.findings)
		uses += arrlen(other->pools) > 0;
	AUTO_FREE char *label = heading_for("POOLS THAT SUFFERED", finding, uses);

	layout__label(layout, label, 2 + POOL_NAME_COLUMNS);
	fprintf(layout->out, " %7s %9s %9s %9s %9s\n", "threads", "denied", "on CPU", "runqueue",
		"throttled");
	for (ptrdiff_t i = 0; i < MIN(count, POOLS_SHOWN); i++)
		put_pool(layout->out, &finding->pools[i]);
	if (count > POOLS_SHOWN)
		layout__detail(layout, "and %td more, which -f json lists", count - POOLS_SHOWN);
}

void text__culprits_and_pools(const struct layout *layout, const struct report_jvm *jvm)
{
	bool printed = false;

	arr_each (finding, jvm->verdict.findings) {
		put_culprits(layout, jvm, finding);
		put_pools(layout, jvm, finding);
		printed |= (causes[finding->cause].culprit_heading && finding->culprits) ||
			   finding->pools;
	}
	if (printed)
		fputc('\n', layout->out);
}

void text__excluded(const struct layout *layout, const struct verdict *verdict)
{
	put_causes(layout, "RULED OUT", "", verdict->ruled_out, "");
	put_causes(layout, "NOT MEASURABLE", "", verdict->not_measurable, "");
}

void text__past(const struct layout *layout, const struct report_jvm *past, bool even_if_harmless)
{
	if (!past)
		return;
	bool harmed = past->verdict.severity >= SEVERITY_MINOR;

	if (!harmed && !(even_if_harmless && past->pauses.count > 0))
		return;
	AUTO_FREE char *text = xasprintf("Before the trace the log has %s",
					 counted(past->pauses.count, "pause").text);
	AUTO_FREE char *headline = harmed ? headline__of_jvm(past) : NULL;

	if (past->pauses.count > 0)
		text__append(&text, ", the longest %s", duration(past->pauses.max_ns).text);
	layout__paragraph(layout, "EARLIER", "%s.%s%s", text, harmed ? " That was " : "",
			  headline ?: "");
}
