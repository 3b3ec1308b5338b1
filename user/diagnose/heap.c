#include "diagnose/diagnosis.h"

enum cause own_cause(const struct report_jvm *jvm, enum cause reason)
{
	(void)jvm;
	return reason;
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
