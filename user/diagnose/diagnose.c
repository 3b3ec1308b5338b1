#include "diagnose/diagnose.h"

#include "diagnose/diagnosis.h"

void explain(const struct report_jvm *jvm, struct explanation *why, enum cause cause)
{
	static void (*const explainers[])(const struct report_jvm *, struct explanation *) = {
#define CAUSE(constant, name, ...) [CAUSE_##constant] = explain_##name,
#include "model/cause_table.h"
#include "model/own_cause_table.h"
#undef CAUSE
	};

	explainers[cause](jvm, why);
}

static void diagnose_jvm(struct report *report, struct report_jvm *jvm)
{
	struct explanation why = { report, &report->strings };

	if (jvm->trace)
		find_from_trace(jvm, &why);
	else
		find_from_signs(jvm, &why);
	if (jvm->verdict.severity == SEVERITY_MINOR)
		jvm->verdict.findings->summary = strings__format(
			why.strings, "%s. %s",
			report->gc_id == UNKNOWN ? "Little harm was done"
						 : "By itself, this GC did little harm",
			jvm->verdict.findings->summary);
	find_worst(jvm);
}

void diagnose(struct report *report)
{
	arr_each (jvm, report->jvms) {
		diagnose_jvm(report, jvm);
		if (jvm->past)
			diagnose_jvm(report, jvm->past);
	}
}
