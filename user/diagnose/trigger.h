/* What is worth a recording in a running capture. */
#pragma once

#include "diagnose/judge.h"

enum trigger_kind {
	TRIGGER_PHASE, /* a long stop or stall, or a starved cycle */
	TRIGGER_FREEZE,
	TRIGGER_SERIOUS, /* the judgement became so */
	TRIGGER_LASTING, /* and still is */
	TRIGGER_EXIT,	 /* and still was when the JVM ended */
	TRIGGER_KIND_COUNT,
};

extern const char *const trigger_kind_names[TRIGGER_KIND_COUNT];

/* It holds no pointers, since it outlives its report. */
struct trigger {
	enum trigger_kind kind;
	int64_t pid;
	int64_t start_ns, wall_ns;
	struct badness badness;
	struct judgement judgement; /* of its JVM at the time */
	int64_t lasting_ns;	    /* since the first trigger of its JVM's episode */
	struct {
		char name[128]; /* empty unless it is a TRIGGER_PHASE */
		int64_t gc_id, epoch_ns;
		enum phase_kind kind;
		enum cause cause;
	} phase;
};

static inline bool trigger__is_judgement(const struct trigger *trigger)
{
	return trigger->kind >= TRIGGER_SERIOUS;
}

struct trigger trigger__of_phase(const struct report_jvm *jvm, const struct report_phase *phase);
/* Any trigger is worse than a zeroed one. An exit is the worst, as nothing will repeat it. */
bool trigger__is_worse(const struct trigger *trigger, const struct trigger *other);

/* Triggers that came close together. Zeroed, it is none. */
struct incident {
	int64_t triggers;
	int64_t start_ns, end_ns; /* of all of them */
	int64_t opened_ns;	  /* the end of the first */
	struct trigger worst;
};

/* `end_ns` is when the trigger was complete, which in a cycle may be after its worst phase. */
void incident__add(struct incident *incident, const struct trigger *trigger, int64_t end_ns);
void incident__merge(struct incident *incident, const struct incident *more);
