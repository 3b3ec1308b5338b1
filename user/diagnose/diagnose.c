#include "diagnose/diagnose.h"

#include "diagnose/diagnosis.h"

void add_finding(struct report_jvm *jvm, struct explanation *why, struct finding finding)
{
	AUTO_ARRAY struct culprit_group *groups = culprit_groups(jvm->culprits, finding.culprits);

	arrput(jvm->verdict.findings, finding);
	why->finding = &arrlast(jvm->verdict.findings);
	why->culprits = groups ? *groups : (struct culprit_group){ 0 };
}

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
		find_from_costs(jvm, &why);
	else
		find_from_signs(jvm, &why);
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
