#include "watch/trigger.h"

#define RATION_BURST 3
#define RATION_NS (60 * SECOND)

bool incident__is_worse(const struct incident *incident, const struct incident *than)
{
	bool stops = incident->kind != PHASE_CONCURRENT;

	if (!than->triggers)
		return true;
	if (stops != (than->kind != PHASE_CONCURRENT))
		return stops;
	return incident->cost_ns > than->cost_ns;
}

static void merge(struct incident *incident, const struct report_jvm *jvm,
		  const struct report_phase *phase, int64_t cost_ns)
{
	int64_t end_ns = phase->start_ns + phase->wall_ns;
	struct incident one = { 1,	  phase->start_ns, end_ns,  end_ns,
				jvm->pid, phase->start_ns, cost_ns, phase->kind };
	struct incident old = incident->triggers ? *incident : one;

	one.triggers += incident->triggers;
	if (incident__is_worse(&one, incident))
		*incident = one;
	incident->triggers = one.triggers;
	incident->start_ns = MIN(old.start_ns, one.start_ns);
	incident->end_ns = MAX(old.end_ns, one.end_ns);
	incident->opened_ns = MIN(old.opened_ns, one.opened_ns);
}

/* The concurrent phases of one GC, so far. */
struct cycle {
	int64_t gc_id, work_ns, lost_ns, longest_ns;
	const struct report_phase *worst;
};

static void add_to_cycle(struct cycle *cycle, const struct report_phase *phase)
{
	const int64_t *parts = phase->account->parts;
	int64_t lost_ns = phase->wall_ns - parts[CAUSE_NONE] - parts[PART_NESTED_PAUSE] -
			  parts[CAUSE_UNKNOWN];

	if (phase->gc_id != cycle->gc_id || phase->gc_id == UNKNOWN)
		*cycle = (struct cycle){ .gc_id = phase->gc_id };
	cycle->work_ns += parts[CAUSE_NONE];
	cycle->lost_ns += lost_ns;
	if (!cycle->worst || lost_ns > cycle->longest_ns) {
		cycle->worst = phase;
		cycle->longest_ns = lost_ns;
	}
}

/* Sharing a CPU evenly with the application is no starvation, so it must lose two parts in three.
 */
static bool is_starved(const struct cycle *cycle, int64_t over_ns)
{
	return cycle->lost_ns >= over_ns && cycle->lost_ns >= 2 * cycle->work_ns;
}

int64_t incident__add(struct incident *incident, const struct report *report, int64_t over_ns)
{
	int64_t before = incident->triggers;

	arr_each (jvm, report->jvms) {
		struct cycle cycle = { .gc_id = UNKNOWN };

		arr_each (phase, jvm->phases) {
			if (phase->kind != PHASE_CONCURRENT) {
				if (phase->wall_ns >= over_ns && !(phase->traits & TRAIT_PACING))
					merge(incident, jvm, phase, phase->wall_ns);
			} else if (phase->account) {
				add_to_cycle(&cycle, phase);
				if (!is_starved(&cycle, over_ns))
					continue;
				merge(incident, jvm, cycle.worst, cycle.lost_ns);
				cycle = (struct cycle){ .gc_id = UNKNOWN };
			}
		}
	}
	return incident->triggers - before;
}

int64_t incident__due_ns(const struct incident *incident)
{
	return MIN(incident->end_ns + INCIDENT_AFTER_NS, incident->opened_ns + INCIDENT_LONGEST_NS);
}

bool ration__take(struct ration *ration, int64_t now_ns)
{
	if (ration->paid_until_ns > now_ns + (RATION_BURST - 1) * RATION_NS)
		return false;
	ration->paid_until_ns = MAX(ration->paid_until_ns, now_ns) + RATION_NS;
	return true;
}
