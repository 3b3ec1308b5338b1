#include "render/headline.h"

#include "render/palette.h"

char *headline__of_jvm(const struct report_jvm *jvm)
{
	return xasprintf("%s: %s", palette__severity(jvm->verdict.severity)->label,
			 jvm->verdict.findings->summary);
}

char *headline__of_report(const struct report *report)
{
	AUTO_ARRAY const struct report_jvm **jvms = report__jvms_by_trouble(report);

	if (!jvms)
		return NULL;
	char *text = headline__of_jvm(jvms[0]);

	if (arrlen(jvms) > 1 && jvms[0]->pid != UNKNOWN)
		text__append(&text, " (pid %" PRId64 ", the worst of %td)", jvms[0]->pid,
			     arrlen(jvms));
	else if (arrlen(jvms) > 1)
		text__append(&text, " (run %td, the worst of %td)", jvms[0] - report->jvms + 1,
			     arrlen(jvms));
	return text;
}
