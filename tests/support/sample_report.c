#include "support/sample_report.h"

#include "analysis/phases/convert.h"
#include "diagnose/diagnose.h"
#include "model/groups.h"

#define PERIOD_NS (200 * MSEC)

static struct report_phase make_pause(const struct sample_shape *shape, int64_t id, unsigned *seed)
{
	bool throttled = shape->throttled_every && id % shape->throttled_every == 0;
	int64_t work_ns = shape->work_ns + rand_r(seed) % (shape->jitter_ns + 1);
	struct account *account = xcalloc(1, sizeof(*account));
	struct report_phase phase;

	phase__init(&phase, PHASE_PAUSE, NULL, 0);
	account__blame(account, CAUSE_NONE, NOBODY, work_ns);
	account__blame(account, CAUSE_OTHER_PROCESS, 0, shape->queued_ns);
	account__blame(account, CAUSE_CPU_QUOTA, NOBODY, throttled ? shape->throttled_ns : 0);
	account->undisturbed_ns = account__thread(account, 0)->ns[STATE_ON_CPU] = work_ns;
	account__thread(account, 0)->ns[STATE_RUNQUEUE] = shape->queued_ns;
	phase.account = account;
	phase.gc_id = id;
	phase.start_ns = SECOND + id * PERIOD_NS + rand_r(seed) % (10 * MSEC);
	phase.epoch_ns = 1700000000 * SECOND + phase.start_ns;
	phase.wall_ns = work_ns + shape->queued_ns + account->parts[CAUSE_CPU_QUOTA];
	phase.user_ns = phase.real_ns = phase.wall_ns / (10 * MSEC) * (10 * MSEC);
	phase.heap_before = (3LL << 30) + rand_r(seed) % (1 << 28);
	phase.heap_after = (1LL << 30) + rand_r(seed) % (1 << 28);
	phase.heap_capacity = 4LL << 30;
	return phase;
}

struct report *sample_report(struct sample_shape shape)
{
	struct report *report = report__new();
	const char *hostile = strings__add(&report->strings, HOSTILE_NAME);
	const char *young = strings__add(&report->strings, "Pause Young");
	struct report_jvm *jvm = arraddnptr(report->jvms, 1);
	struct grouping grouping = { 0 };

	report->input = hostile;
	report_jvm__init(jvm);
	jvm->pid = 100;
	jvm->name = hostile;
	jvm->source = hostile;
	jvm->trace = xcalloc(1, sizeof(*jvm->trace));
	jvm->trace->measures = MEASURE_EVENTS | MEASURE_QUOTA;
	jvm->phases = spool__new(&report->store);
	jvm->span_ns = shape.pauses * PERIOD_NS;
	arrput(jvm->threads, ((struct report_thread){ .tid = 101, .name = hostile }));
	arrput(jvm->culprits, ((struct culprit){ .pid = UNKNOWN, .name = hostile }));
	for (int64_t id = 0; id < shape.pauses; id++) {
		struct report_phase phase = make_pause(&shape, id, &shape.seed);

		phase.name = young;
		if (shape.adjust)
			shape.adjust(&phase);
		grouping__add(&grouping, &phase);
		phase_list__add(jvm->phases, phase.start_ns, &phase);
		arrput(jvm->lanes, phase.lanes);
		report_phase__release(&phase);
	}
	spool__close(jvm->phases);
	grouping__finish(&grouping, jvm);
	diagnose(report);
	return report;
}
