#include "diagnose/alarm.h"

/* An even share of a CPU is no starvation, so a cycle must lose this many times what it works. */
#define STARVED_RATIO 2

/* The concurrent phases of one GC, so far. */
struct cycle {
	int64_t pid, gc_id, work_ns, lost_ns;
	struct trigger worst; /* its badness is the phase's loss */
};

struct trigger trigger__of(const struct report_jvm *jvm, const struct report_phase *phase)
{
	struct trigger trigger = {
		.pid = jvm->pid,
		.gc_id = phase->gc_id,
		.kind = phase->kind,
		.cause = report_phase__cause(jvm, phase),
		.start_ns = phase->start_ns,
		.epoch_ns = phase->epoch_ns,
		.wall_ns = phase->wall_ns,
		.badness = report_phase__badness(phase, CAUSE_NONE),
	};

	memcpy(trigger.name, phase->name,
	       text__fitting(phase->name, sizeof(trigger.name) - 1, INT_MAX));
	return trigger;
}

/* `latest` is the phase that raised the alarm, which in a cycle need not be the worst. */
static void add_trigger(struct incident *incident, struct trigger trigger,
			const struct report_phase *latest)
{
	int64_t end_ns = latest->start_ns + latest->wall_ns;

	if (!incident->triggers)
		*incident = (struct incident){ 0, trigger.start_ns, end_ns, end_ns, trigger };
	incident->triggers++;
	incident->start_ns = MIN(incident->start_ns, trigger.start_ns);
	incident->end_ns = MAX(incident->end_ns, end_ns);
	incident->opened_ns = MIN(incident->opened_ns, end_ns);
	if (badness__exceeds(trigger.badness, incident->worst.badness))
		incident->worst = trigger;
}

static void add_to_cycle(struct cycle *cycle, const struct report_jvm *jvm,
			 const struct report_phase *phase)
{
	const struct account *account = phase->account;
	struct badness loss = { .ns = account__lost_ns(account) - account->parts[CAUSE_UNKNOWN] };

	if (phase->gc_id != cycle->gc_id || phase->gc_id == UNKNOWN)
		*cycle = (struct cycle){ jvm->pid, phase->gc_id };
	cycle->work_ns += account->parts[CAUSE_NONE];
	cycle->lost_ns += loss.ns;
	if (badness__exceeds(loss, cycle->worst.badness)) {
		cycle->worst = trigger__of(jvm, phase);
		cycle->worst.badness = loss;
	}
}

static struct cycle check_jvm(const struct alarm *alarm, const struct report_jvm *jvm,
			      struct incident *incident)
{
	struct cycle cycle = { jvm->pid, UNKNOWN };

	arr_each (earlier, alarm->cycles)
		if (earlier->pid == jvm->pid)
			cycle = *earlier;
	phases_each (phase, jvm) {
		if (report_phase__holds_application(phase) && phase->wall_ns >= alarm->over_ns)
			add_trigger(incident, trigger__of(jvm, phase), phase);
		if (phase->kind != PHASE_CONCURRENT || !phase->account)
			continue;
		add_to_cycle(&cycle, jvm, phase);
		if (cycle.lost_ns >= MAX(alarm->over_ns, STARVED_RATIO * cycle.work_ns)) {
			cycle.worst.badness.ns = cycle.lost_ns;
			add_trigger(incident, cycle.worst, phase);
			cycle.gc_id = UNKNOWN;
		}
	}
	return cycle;
}

int64_t alarm__check(struct alarm *alarm, const struct report *report, struct incident *incident)
{
	int64_t before = incident->triggers;
	struct cycle *cycles = NULL;

	arr_each (jvm, report->jvms)
		arrput(cycles, check_jvm(alarm, jvm, incident));
	arrfree(alarm->cycles);
	alarm->cycles = cycles;
	return incident->triggers - before;
}

void alarm__release(struct alarm *alarm)
{
	arrfree(alarm->cycles);
}
