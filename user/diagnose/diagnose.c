#include "diagnose/diagnose.h"

#include "diagnose/diagnosis.h"

void add_finding(struct report_jvm *jvm, struct explanation *why, struct finding finding)
{
	struct culprit_group *groups = culprit_groups(jvm->culprits, finding.culprits);

	arrput(jvm->verdict.findings, finding);
	why->finding = &arrlast(jvm->verdict.findings);
	why->culprits = groups ? *groups : (struct culprit_group){ 0 };
	arrfree(groups);
}

void explain(const struct report_jvm *jvm, struct explanation *why, enum cause cause)
{
	static void (*const explainers[])(const struct report_jvm *, struct explanation *) = {
#define CAUSE(constant, name, ...) explain_##name,
#include "model/cause_table.h"
#undef CAUSE
	};

	explainers[cause](jvm, why);
}

static void diagnose_jvm(struct report *report, struct report_jvm *jvm)
{
	struct explanation why = { report, &report->strings };
	struct damage_search damage = { 0 };
	struct worst_search worst = { 0 };

	if (jvm->trace)
		find_from_costs(jvm, &why);
	else
		find_from_signs(jvm, &why);
	phases_each (phase, jvm) {
		damage__add(&damage, jvm, phase);
		worst__add(&worst, jvm, phase);
	}
	damage__describe(&damage, jvm, &report->strings);
	worst__finish(&worst, jvm);
}

void diagnose(struct report *report)
{
	arr_each (jvm, report->jvms) {
		diagnose_jvm(report, jvm);
		if (jvm->past)
			diagnose_jvm(report, jvm->past);
	}
}
