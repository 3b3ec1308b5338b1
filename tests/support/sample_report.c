#include "support/sample_report.h"

#include "analysis/tally.h"

#define PERIOD_NS (200 * MSEC)

static struct report_phase make_pause(const struct sample_shape *shape, int64_t id, unsigned *seed)
{
	bool throttled = shape->throttled_every && id % shape->throttled_every == 0;
	int64_t work_ns = shape->work_ns + rand_r(seed) % (shape->jitter_ns + 1);
	struct account *account = xcalloc(1, sizeof(*account));
	struct gclog_phase logged;
	struct report_phase phase;

	gclog_phase__init(&logged);
	tally__convert_figures(&phase, &logged);
	account__blame(account, CAUSE_NONE, NOBODY, work_ns);
	account__blame(account, CAUSE_OTHER_PROCESS, 0, shape->queued_ns);
	account__blame(account, CAUSE_CPU_QUOTA, NOBODY, throttled ? shape->throttled_ns : 0);
	account->undisturbed_ns = account__thread(account, 0)->ns[STATE_ON_CPU] = work_ns;
	account__thread(account, 0)->ns[STATE_RUNQUEUE] = shape->queued_ns;
	phase.kind = PHASE_PAUSE;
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

	report->input = hostile;
	report_jvm__init(jvm);
	jvm->pid = 100;
	jvm->name = hostile;
	jvm->traced = true;
	jvm->span_ns = shape.pauses * PERIOD_NS;
	arrput(jvm->threads, ((struct report_thread){ .tid = 101, .name = hostile }));
	arrput(jvm->culprits, ((struct culprit){ .pid = UNKNOWN, .name = hostile }));
	arrput(jvm->verdict.findings, ((struct finding){ .summary = hostile }));
	arrput(jvm->verdict.not_measurable, CAUSE_STEAL);

	struct tally *tally = tally__new(jvm);
	for (int64_t id = 0; id < shape.pauses; id++) {
		struct report_phase phase = make_pause(&shape, id, &shape.seed);

		phase.name = young;
		tally__add(tally, &phase);
		arrput(jvm->phases, phase);
	}
	tally__finish(tally);
	return report;
}
