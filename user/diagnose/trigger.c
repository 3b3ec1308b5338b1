#include "diagnose/trigger.h"

const char *const trigger_kind_names[TRIGGER_KIND_COUNT] = {
	[TRIGGER_PHASE] = "phase",     [TRIGGER_FREEZE] = "freeze", [TRIGGER_SERIOUS] = "serious",
	[TRIGGER_LASTING] = "lasting", [TRIGGER_EXIT] = "exit",
};

struct trigger trigger__of_phase(const struct report_jvm *jvm, const struct report_phase *phase)
{
	struct trigger trigger = {
		.kind = TRIGGER_PHASE,
		.pid = jvm->pid,
		.start_ns = phase->start_ns,
		.wall_ns = phase->wall_ns,
		.badness = report_phase__badness(phase, CAUSE_NONE),
		.phase = { .gc_id = phase->gc_id,
			   .epoch_ns = phase->epoch_ns,
			   .kind = phase->kind,
			   .cause = report_phase__cause(jvm, phase) },
	};

	memcpy(trigger.phase.name, phase->name,
	       text__fitting(phase->name, sizeof(trigger.phase.name) - 1, INT_MAX));
	return trigger;
}

bool trigger__is_worse(const struct trigger *trigger, const struct trigger *other)
{
	if ((trigger->kind == TRIGGER_EXIT) != (other->kind == TRIGGER_EXIT))
		return trigger->kind == TRIGGER_EXIT;
	return badness__exceeds(trigger->badness, other->badness);
}

void incident__add(struct incident *incident, const struct trigger *trigger, int64_t end_ns)
{
	incident__merge(incident,
			&(struct incident){ 1, trigger->start_ns, end_ns, end_ns, *trigger });
}

void incident__merge(struct incident *incident, const struct incident *more)
{
	if (!incident->triggers) {
		*incident = *more;
		return;
	}
	incident->triggers += more->triggers;
	incident->start_ns = MIN(incident->start_ns, more->start_ns);
	incident->end_ns = MAX(incident->end_ns, more->end_ns);
	incident->opened_ns = MIN(incident->opened_ns, more->opened_ns);
	if (trigger__is_worse(&more->worst, &incident->worst))
		incident->worst = more->worst;
}
