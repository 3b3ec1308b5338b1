#include "model/report.h"

struct report *report__new(void)
{
	struct report *report = xcalloc(1, sizeof(*report));

	report->gc_id = report->start_ns = report->end_ns = UNKNOWN;
	report->lost_events = report->events = report->own_cpu_ns = report->own_memory = UNKNOWN;
	return report;
}

void report_jvm__init(struct report_jvm *jvm)
{
	*jvm = (struct report_jvm){
		.pid = UNKNOWN,
		.cpus = UNKNOWN,
		.parallel_workers = UNKNOWN,
		.concurrent_workers = UNKNOWN,
		.quota_millicpus = UNKNOWN,
		.span_ns = UNKNOWN,
		.utc_offset_s = UNKNOWN,
		.pauses = { 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
	};
}

void report_phase__release(struct report_phase *phase)
{
	arrfree(phase->steps);
	arrfree(phase->lanes);
	account__free(phase->account);
}

static void release_verdict(struct verdict *verdict)
{
	arr_each (finding, verdict->findings) {
		arrfree(finding->evidence);
		arrfree(finding->advice);
		arrfree(finding->culprits);
	}
	arrfree(verdict->findings);
	arrfree(verdict->alternatives);
	arrfree(verdict->ruled_out);
	arrfree(verdict->not_measurable);
	arrfree(verdict->damage);
}

void report_jvm__release(struct report_jvm *jvm)
{
	release_verdict(&jvm->verdict);
	arr_each (phase, jvm->phases)
		report_phase__release(phase);
	arr_each (group, jvm->groups) {
		arrfree(group->wall_ms);
		arrfree(group->steps);
		account__free(group->account);
	}
	if (jvm->profile)
		arrfree(jvm->profile->functions);
	if (jvm->past)
		report_jvm__release(jvm->past);
	free(jvm->profile);
	free(jvm->past);
	arrfree(jvm->threads);
	arrfree(jvm->culprits);
	arrfree(jvm->phases);
	arrfree(jvm->groups);
	arrfree(jvm->timeline);
	arrfree(jvm->notes);
}

void report__free(struct report *report)
{
	if (!report)
		return;
	arr_each (jvm, report->jvms)
		report_jvm__release(jvm);
	arrfree(report->jvms);
	arrfree(report->cpu_slices);
	arrfree(report->notes);
	strings__free(&report->strings);
	free(report);
}
