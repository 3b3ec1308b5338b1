#include "analysis/phases/convert.h"

#define MOST_NAMES 16384

static const char *intern(struct name_cache *cache, struct strings *strings, const char *raw)
{
	if (!raw)
		return NULL;
	size_t length = strlen(raw);
	size_t hash = length ? length * 37 + raw[length - 1] * 11UL + raw[length / 2] : 0;
	const char **slot = &cache->slots[hash % NAME_SLOTS];

	if (*slot && strcmp(*slot, raw) == 0)
		return *slot;
	if (!strings__has(strings, raw)) {
		if (cache->count == MOST_NAMES)
			raw = "(others)";
		else
			cache->count++;
	}
	*slot = strings__add(strings, raw);
	return *slot;
}

const char *phase_names__name(struct phase_names *names, const char *raw)
{
	return intern(&names->names, names->strings, raw);
}

const char *phase_names__trigger(struct phase_names *names, const char *raw)
{
	return intern(&names->triggers, names->strings, raw);
}

void phase__init(struct report_phase *phase, enum phase_kind kind, const char *name,
		 int64_t wall_ns)
{
	*phase = (struct report_phase){
		.kind = kind,
		.name = name,
		.wall_ns = wall_ns,
		.gc_id = UNKNOWN,
		.start_ns = UNKNOWN,
		.uptime_ns = UNKNOWN,
		.epoch_ns = UNKNOWN,
		.active_ns = UNKNOWN,
		.user_ns = UNKNOWN,
		.sys_ns = UNKNOWN,
		.real_ns = UNKNOWN,
		.workers = UNKNOWN,
		.heap_before = UNKNOWN,
		.heap_after = UNKNOWN,
		.heap_capacity = UNKNOWN,
		.reason = CAUSE_GC_WORK,
		.margin_ns = UNKNOWN,
		.late_thread = NOBODY,
	};
}

static int64_t start_on(struct gclog_time start, struct gclog_time end, int64_t wall_ns)
{
	if (start.ns != UNKNOWN)
		return start.ns;
	return end.ns == UNKNOWN || wall_ns == UNKNOWN ? UNKNOWN : end.ns - wall_ns;
}

void phase__convert(struct report_phase *phase, const struct gclog_phase *logged,
		    struct phase_names *names, struct report_step **steps)
{
	phase__init(phase, logged->kind, phase_names__name(names, logged->name), logged->wall_ns);
	phase->trigger = logged->trigger;
	phase->traits = logged->traits;
	phase->gc_id = logged->gc_id;
	phase->uptime_ns = start_on(logged->start.uptime, logged->end.uptime, logged->wall_ns);
	phase->epoch_ns = start_on(logged->start.epoch, logged->end.epoch, logged->wall_ns);
	phase->active_ns = logged->active_ns;
	phase->user_ns = logged->user_ns;
	phase->sys_ns = logged->sys_ns;
	phase->real_ns = logged->real_ns;
	phase->workers = logged->workers;
	phase->heap_before = logged->heap_before;
	phase->heap_after = logged->heap_after;
	phase->heap_capacity = logged->heap_capacity;
	arr_truncate(*steps, 0);
	for (size_t i = 0; i < logged->step_count; i++) {
		struct report_step *step = arraddnptr(*steps, 1);

		step->name = phase_names__name(names, logged->steps[i].name);
		step->wall_ns = logged->steps[i].wall_ns;
		for (enum state state = 0; state < STATE_COUNT; state++)
			step->crew_ns[state] = UNKNOWN;
	}
	phase->steps = logged->step_count ? *steps : NULL;
}

/* These collect first, and then do work of their own. */
static bool is_own_operation(const char *operation)
{
	return operation && (strcmp(operation, "HeapDumper") == 0 ||
			     strcmp(operation, "GC_HeapInspection") == 0);
}

static const char *piece_name(const struct report_phase *piece, struct phase_names *names)
{
	char name[256] = OPERATION_PREFIX;

	if (piece->traits & TRAIT_TIME_TO_SAFEPOINT)
		return phase_names__name(names, "Time to safepoint");
	if (piece->gc_id != UNKNOWN && !is_own_operation(piece->trigger))
		return phase_names__name(names, OUTSIDE_THE_PAUSE);
	if (!piece->trigger)
		return phase_names__name(names, piece->traits & TRAIT_UNFINISHED
							? UNFINISHED_SAFEPOINT
							: UNNAMED_SAFEPOINT);
	strncat(name, piece->trigger, sizeof(name) - sizeof(OPERATION_PREFIX));
	return phase_names__name(names, name);
}

static void add_piece(struct report_phase **pieces, const struct safepoint *safepoint,
		      int64_t gc_id, int64_t start_ns, int64_t end_ns, unsigned traits)
{
	/* What the log says outright is believed, however short. */
	bool exact = safepoint->logged && (traits & TRAIT_TIME_TO_SAFEPOINT || gc_id == UNKNOWN);

	if (end_ns - start_ns < (exact ? 1 : SHORTEST_PIECE_NS))
		return;
	if (safepoint->unfinished && end_ns == safepoint->end_ns)
		traits |= TRAIT_UNFINISHED;
	struct report_phase *piece = arraddnptr(*pieces, 1);

	phase__init(piece, PHASE_SAFEPOINT, NULL, end_ns - start_ns);
	piece->traits = traits;
	piece->gc_id = gc_id;
	piece->start_ns = start_ns;
	piece->trigger = *safepoint->operation ? safepoint->operation : NULL;
}

void safepoint__cut(const struct safepoint *safepoint, const struct inner_pause *pauses,
		    struct phase_names *names, struct report_phase **pieces)
{
	int64_t gc_id = arrlen(pauses) ? pauses->gc_id : UNKNOWN, from_ns = safepoint->reached_ns;

	arr_truncate(*pieces, 0);
	add_piece(pieces, safepoint, gc_id, safepoint->start_ns, from_ns, TRAIT_TIME_TO_SAFEPOINT);
	arr_each (pause, pauses) {
		add_piece(pieces, safepoint, gc_id, from_ns, pause->start_ns, 0);
		from_ns = MAX(from_ns, pause->start_ns + pause->wall_ns);
	}
	add_piece(pieces, safepoint, gc_id, from_ns, safepoint->end_ns, 0);
	arr_each (piece, *pieces) {
		piece->name = piece_name(piece, names);
		piece->reason = arrlen(pauses) && !is_own_operation(piece->trigger)
					? arrlast(pauses).reason ?: CAUSE_GC_WORK
					: operation__reason(piece->trigger);
	}
}
