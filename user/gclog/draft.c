#include "gclog/draft.h"

static const char *const reference_kinds[REFERENCE_KINDS] = {
	"SoftReference",    "WeakReference",	  "FinalReference",
	"PhantomReference", "JNI Weak Reference",
};

const struct gclog_phase gclog_blank_phase = {
	.name = "",
	.gc_id = UNKNOWN,
	.start = NO_STAMP,
	.end = NO_STAMP,
	.wall_ns = UNKNOWN,
	.active_ns = UNKNOWN,
	.reach_ns = UNKNOWN,
	.user_ns = UNKNOWN,
	.sys_ns = UNKNOWN,
	.real_ns = UNKNOWN,
	.workers = UNKNOWN,
	.heap_before = UNKNOWN,
	.heap_after = UNKNOWN,
	.heap_capacity = UNKNOWN,
	.uncommitted = UNKNOWN,
	.memory = { NO_SPACE, NO_SPACE, NO_SPACE, NO_SPACE, false, UNKNOWN, UNKNOWN, UNKNOWN,
		    UNKNOWN },
	.references = { UNKNOWN, NULL, UNKNOWN },
};

void draft__clear(struct draft *draft)
{
	phase__blank(&draft->phase);
	draft->held = false;
	draft->has_heap_row = draft->has_references = false;
}

void draft__add_step(struct draft *draft, struct view name, int64_t wall_ns)
{
	size_t index = draft->phase.step_count;

	if (index == MAX_STEPS || wall_ns == UNKNOWN || wall_ns > MAX_WALL_NS)
		return;
	view__copy(name, draft->step_names[index], sizeof(draft->step_names[index]));
	draft->steps[index] = (struct gclog_step){ draft->step_names[index], wall_ns };
	draft->phase.step_count++;
}

static ptrdiff_t find_step(const struct draft *draft, const char *prefix)
{
	for (size_t i = 0; i < draft->phase.step_count; i++)
		if (starts_with(draft->step_names[i], prefix))
			return (ptrdiff_t)i;
	return -1;
}

/* Adds a step in front of the one at `index`. */
static void insert_step(struct draft *draft, size_t index, struct view name, int64_t wall_ns)
{
	size_t count = draft->phase.step_count;

	if (count == MAX_STEPS)
		return;
	for (size_t i = count; i > index; i--) {
		draft->phase.step_count = i;
		draft__add_step(draft, view__of(draft->step_names[i - 1]),
				draft->steps[i - 1].wall_ns);
	}
	draft->phase.step_count = index;
	draft__add_step(draft, name, wall_ns);
	draft->phase.step_count = count + 1;
}

static void split_step(struct draft *draft, size_t index, bool in_front, struct view name,
		       int64_t wall_ns)
{
	wall_ns = MIN(wall_ns, draft->steps[index].wall_ns);
	draft->steps[index].wall_ns -= wall_ns;
	insert_step(draft, index + !in_front, name, wall_ns);
}

void draft__split_step(struct draft *draft, const char *whole, struct view name, int64_t wall_ns)
{
	ptrdiff_t index = find_step(draft, whole);

	if (index >= 0)
		split_step(draft, index, true, name, wall_ns);
}

struct reference_tally *draft__references(struct draft *draft)
{
	if (!draft->has_references) {
		draft->has_references = true;
		draft->references = (struct reference_tally){
			.total_ns = UNKNOWN,
			.wall_ns = { [0 ... REFERENCE_KINDS - 1] = UNKNOWN },
			.counts = { [0 ... REFERENCE_KINDS - 1] = UNKNOWN },
			.step = draft->phase.step_count,
		};
	}
	return &draft->references;
}

void draft__absorb(struct draft *outer, const struct draft *inner)
{
	struct gclog_phase *phase = &outer->phase;

	phase->traits |= inner->phase.traits | inner->title.traits;
	phase->workers = MAX(phase->workers, inner->phase.workers);
	phase->ends_cycle |= inner->phase.ends_cycle;
	draft__add_step(outer, view__of(inner->title.name), inner->phase.wall_ns);
	if (inner->has_references && !outer->has_references) {
		outer->references = inner->references;
		outer->references.is_step = false;
		outer->has_references = true;
	}
}

/* Reference processing is taken out of the step that includes it, since steps never overlap. */
static void add_reference_step(struct draft *draft, int64_t wall_ns)
{
	static const struct {
		const char *prefix;
		bool starts_with_references;
	} wholes[] = {
		{ "Post Evacuate", true }, { "Phase 1" },     { "Marking Phase" },
		{ "Pause Full" },	   { "Pause Young" },
	};
	struct view name = view__of("Reference Processing");

	for (size_t i = 0; i < COUNT_OF(wholes); i++) {
		ptrdiff_t index = find_step(draft, wholes[i].prefix);

		if (index >= 0) {
			split_step(draft, index, wholes[i].starts_with_references, name, wall_ns);
			return;
		}
	}
	insert_step(draft, MIN(draft->references.step, draft->phase.step_count), name, wall_ns);
}

static void sum_references(struct draft *draft)
{
	const struct reference_tally *tally = &draft->references;
	struct gclog_references *sum = &draft->phase.references;
	int64_t kinds_ns = UNKNOWN;
	size_t worst = 0;

	for (size_t i = 0; i < REFERENCE_KINDS; i++) {
		kinds_ns = known_sum(kinds_ns, tally->wall_ns[i]);
		if ((COMPARE(tally->wall_ns[i], tally->wall_ns[worst])
			     ?: COMPARE(tally->counts[i], tally->counts[worst])) > 0)
			worst = i;
	}
	sum->wall_ns = MIN(MAX(tally->total_ns, kinds_ns), draft->phase.wall_ns);
	/* Starting the workers is timed with the first kind, even if there are none of it. */
	if (tally->counts[worst] > 0 || (tally->counts[worst] && tally->wall_ns[worst] > 0)) {
		sum->kind = reference_kinds[worst];
		sum->count = tally->counts[worst];
	}
	if (!tally->is_step && sum->wall_ns >= 0 && sum->wall_ns <= MAX_WALL_NS)
		add_reference_step(draft, sum->wall_ns);
}

void draft__finish(struct draft *draft)
{
	struct gclog_phase *phase = &draft->phase;
	int64_t step_sum = 0;

	phase->name = draft->title.name;
	phase->trigger = draft->title.trigger[0] ? draft->title.trigger : NULL;
	phase->generation = draft->title.generation;
	phase->traits |= draft->title.traits;
	if (draft->has_references)
		sum_references(draft);
	for (size_t i = 0; i < phase->step_count; i++)
		step_sum += draft->steps[i].wall_ns;
	/* Beyond rounding, steps that outlast their phase must overlap. */
	if (step_sum - MSEC - step_sum / 50 > phase->wall_ns)
		phase->step_count = 0;
	phase->steps = phase->step_count ? draft->steps : NULL;
}
