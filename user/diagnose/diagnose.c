#include "diagnose/diagnose.h"

#include "diagnose/diagnosis.h"

void explain(struct report *report, const struct report_jvm *jvm, struct finding *finding,
	     enum cause cause)
{
	static void (*const explainers[])(const struct report_jvm *, struct explanation *) = {
#define CAUSE(constant, name, ...) explain_##name,
#include "model/cause_table.h"
#undef CAUSE
	};
	struct culprit_group *groups = culprit_groups(jvm->culprits, finding->culprits);
	struct explanation why = { report, &report->strings, finding, groups ? groups->first : NULL,
				   groups ? groups->count : 0 };

	explainers[cause](jvm, &why);
	arrfree(groups);
}

static void diagnose_jvm(struct report *report, struct report_jvm *jvm)
{
	struct damage_search damage = { 0 };
	struct worst_search worst = { 0 };

	if (jvm->trace)
		find_from_costs(report, jvm);
	else
		find_from_signs(report, jvm);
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
