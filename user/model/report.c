#include "model/report.h"

#include "model/thresholds.h"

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
		.pauses = NO_DURATIONS,
		.harm = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
		.heap_figures = NO_HEAP_FIGURES,
	};
}

static void release_verdict(struct verdict *verdict)
{
	arr_each (finding, verdict->findings) {
		arrfree(finding->evidence);
		arrfree(finding->advice);
		arrfree(finding->culprits);
		arrfree(finding->pools);
	}
	arrfree(verdict->findings);
	arrfree(verdict->alternatives);
	arrfree(verdict->ruled_out);
	arrfree(verdict->not_measurable);
	arrfree(verdict->damage);
}

static void free_evidence(struct trace_evidence *evidence)
{
	account__release(&evidence->denied);
	arrfree(evidence->limits.cpus);
	arrfree(evidence->limits.groups);
	arrfree(evidence->compilations);
	arrfree(evidence->pinned_cpus);
	arrfree(evidence->stacked_ns);
	free(evidence);
}

void report_jvm__release(struct report_jvm *jvm)
{
	release_verdict(&jvm->verdict);
	report_phases__free(jvm->worst.holding);
	report_phases__free(jvm->worst.suspect);
	report_phases__free(jvm->worst.concurrent);
	report_phases__free(jvm->worst.stop);
	if (jvm->trace)
		free_evidence(jvm->trace);
	if (jvm->signs)
		arrfree(jvm->signs->toll.costs);
	free(jvm->signs);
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
	arr_each (lanes, jvm->lanes)
		arrfree(*lanes);
	arrfree(jvm->lanes);
	arrfree(jvm->flags);
	arrfree(jvm->threads);
	arrfree(jvm->culprits);
	spool__free(jvm->phases);
	arrfree(jvm->groups);
	spool__free(jvm->timeline);
	arrfree(jvm->notes);
}

void report__free(struct report *report)
{
	if (!report)
		return;
	arr_each (jvm, report->jvms)
		report_jvm__release(jvm);
	arrfree(report->jvms);
	spool__free(report->cpu_slices);
	spool_store__release(&report->store);
	arrfree(report->processes);
	arrfree(report->notes);
	strings__free(&report->strings);
	free(report);
}

int64_t report_jvm__least_span(const struct report_jvm *jvm)
{
	return !jvm->trace && jvm->pauses.count < FEW_PAUSES ? LEAST_OPEN_SPAN_NS : LEAST_SPAN_NS;
}

int64_t report_jvm__span_for_shares(const struct report_jvm *jvm)
{
	return jvm->span_ns >= report_jvm__least_span(jvm) ? jvm->span_ns : UNKNOWN;
}

bool report_jvm__can_measure(const struct report_jvm *jvm, enum cause cause)
{
	return !jvm->trace || !(causes[cause].needs & ~jvm->trace->measures);
}

const struct report_phase *report_jvm__worst_phase(const struct report_jvm *jvm)
{
	return jvm->worst.holding ?: jvm->worst.concurrent;
}

/* A log's runs keep their order, which is that of time. */
static int compare_trouble(const struct report_jvm *a, const struct report_jvm *b)
{
	if (!a->trace || !b->trace)
		return 0;
	return COMPARE(a->verdict.severity, b->verdict.severity)
		       ?: COMPARE(harm__in_all_ns(&a->harm), harm__in_all_ns(&b->harm));
}

DEFINE_ORDER(most_troubled_first, const struct report_jvm *,
	     compare_trouble(*b, *a) ?: COMPARE(*a, *b))

const struct report_jvm **report__jvms_by_trouble(const struct report *report)
{
	const struct report_jvm **jvms = NULL;

	arr_each (jvm, report->jvms)
		if (report->gc_id == UNKNOWN || spool__count(jvm->phases))
			arrput(jvms, jvm);
	arr_sort(jvms, most_troubled_first);
	return jvms;
}
