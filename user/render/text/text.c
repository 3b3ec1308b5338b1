/* The text report: each JVM's screen in turn, the one in most trouble first. */
#include "render/text/log.h"
#include "render/text/trace.h"

static int64_t trouble_ns(const struct report_jvm *jvm)
{
	const struct finding *verdict = jvm->verdict.findings;

	return jvm->traced && verdict->cause != CAUSE_NONE
		       ? verdict->stopped_ns + verdict->concurrent_ns + 1
		       : 0;
}

static int most_troubled_first(const void *a, const void *b)
{
	const struct report_jvm *x = *(void *const *)a, *y = *(void *const *)b;

	return trouble_ns(x) != trouble_ns(y) ? COMPARE(trouble_ns(y), trouble_ns(x))
					      : COMPARE(x, y);
}

void render__text(const struct report *report, const struct render_options *options, FILE *out)
{
	const struct layout layout = { out, options->colour };
	const struct report_jvm **jvms = NULL;

	arr_each (jvm, report->jvms)
		if (report->gc_id == UNKNOWN || arrlen(jvm->phases))
			arrput(jvms, jvm);
	arr_sort(jvms, most_troubled_first);
	arr_each (jvm, jvms) {
		if (jvm != jvms)
			fputs("\n\n", out);
		if ((*jvm)->traced)
			text__trace_report(report, *jvm, options, out);
		else
			text__log_report(report, *jvm, options, out);
	}
	if (!jvms) {
		layout__paragraph(&layout, "VERDICT", "No JVM was seen.");
		layout__list(&layout, "NOTE", report->notes);
	} else if (!jvms[0]->traced) {
		layout__list(&layout, "NOTE", report->notes);
	}
	arrfree(jvms);
}
