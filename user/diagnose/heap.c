#include "diagnose/diagnosis.h"
#include "model/thresholds.h"

enum cause own_cause(const struct report_jvm *jvm, enum cause reason)
{
	return jvm->own.hindsight[reason] ?: reason;
}

void explain_heap_full(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_allocation_rate(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_humongous(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_fragmentation(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_metaspace(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_code_cache(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_explicit_gc(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_vm_operation(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_gc_locker(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_reference_processing(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

void explain_gc_work(const struct report_jvm *jvm, struct explanation *why)
{
	(void)jvm;
	(void)why;
}

bool own_cause__is_notable(const struct report_jvm *jvm, enum cause cause)
{
	const struct collection_counts *counts = &jvm->own.counts;
	const struct asked_for *asked = &counts->by[cause];

	if (cause != CAUSE_HUMONGOUS && cause != CAUSE_METASPACE && cause != CAUSE_CODE_CACHE)
		return false;
	return (asked->cycles >= NOTABLE_COUNT && asked->cycles > counts->cycles / 2) ||
	       (asked->fulls >= NOTABLE_COUNT && asked->fulls > counts->fulls / 2);
}
