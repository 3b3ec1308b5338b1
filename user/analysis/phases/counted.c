#include "analysis/phases/counted.h"

/* A full collection leaves objects in eden only once it has filled this much of the old generation.
 */
#define OVERFLOWING_SHARE 0.95

struct counted_pause {
	struct marked_phase phase;
	int64_t allocated; /* since the collection before */
	bool follows_gap;
};

void counted_pauses__init(struct counted_pauses *pauses)
{
	*pauses = (struct counted_pauses){ .latest_zero_ns = MAX_MARK_NS, .left = no_sizes };
}

/* The counters are read some ms late, and by then the application has allocated in eden. */
static struct marked_sizes sizes_after(const struct marked_phase *pause, const Rec__Sizes *fact)
{
	struct marked_sizes sizes = marked_sizes__of(fact);
	bool overflowed = pause->traits & TRAIT_FULL &&
			  (double)sizes.old_used >= OVERFLOWING_SHARE * (double)sizes.old_capacity;

	if (sizes.heap_used == UNKNOWN || fact->eden_used < 0 || fact->eden_used > sizes.heap_used)
		return no_sizes;
	if (pause->is_collection && !overflowed)
		sizes.heap_used -= fact->eden_used;
	return sizes;
}

void counted_pauses__add(struct counted_pauses *pauses, const Rec__Mark *mark)
{
	const char *name = pause_name_of(mark->name ?: "");
	int64_t start_ns = FIELD(mark, start_uptime_ns), end_ns = FIELD(mark, end_uptime_ns);
	struct counted_pause pause = { .follows_gap = mark->value > 0 };
	struct marked_phase *phase = &pause.phase;

	if (start_ns < 0 || end_ns < start_ns || end_ns > MAX_MARK_NS)
		return;
	marked_phase__begin(phase, name ?: "Pause", start_ns, UNKNOWN);
	phase->kind = PHASE_PAUSE;
	phase->end_ns = end_ns;
	phase->is_collection = name && !strstr(name, "Remark");
	/* The cause is that of the last collection, which a cycle's pauses are not. */
	if (phase->is_collection)
		marked_phase__set_cause(phase, mark->detail);
	phase->after = sizes_after(phase, mark->sizes);
	pause.allocated = mark->sizes ? FIELD(mark->sizes, allocated) : UNKNOWN;
	arrput(pauses->waiting, pause);
	pauses->latest_zero_ns = MIN(pauses->latest_zero_ns, mark->time_ns - end_ns);
	pauses->overwritten += MIN(MAX(mark->value, 0), INT32_MAX);
}

/* A collection finds what the one before it left, and what was allocated since. */
static void infer_before(struct counted_pauses *pauses, struct counted_pause *pause)
{
	struct marked_phase *phase = &pause->phase;
	const struct marked_sizes *left = &pauses->left;

	if (!phase->is_collection) {
		/* It may have freed some of the old generation, and its eden is in mid-use. */
		pauses->left = phase->after = no_sizes;
		return;
	}
	if (!pause->follows_gap && left->heap_used != UNKNOWN && pause->allocated >= 0) {
		phase->before.old_used = left->old_used;
		phase->before.heap_used = MIN(known_sum(left->heap_used, pause->allocated),
					      MAX(left->heap_capacity, phase->after.heap_capacity));
	}
	pauses->left = phase->after;
}

/* Of two that start together, the outer comes first. */
DEFINE_ORDER(by_start, struct counted_pause,
	     COMPARE(a->phase.start_ns, b->phase.start_ns)
		     ?: COMPARE(b->phase.end_ns, a->phase.end_ns))

/* They come in any order, and one may be a part of another. */
void counted_pauses__deliver(struct counted_pauses *pauses, const struct source_context *context,
			     int64_t until_ns)
{
	int64_t zero_ns = pauses->latest_zero_ns;
	ptrdiff_t done = 0;

	if (context->jvm->uptime_zero_ns != UNKNOWN)
		zero_ns = MIN(zero_ns, context->jvm->uptime_zero_ns);
	arr_sort(pauses->waiting, by_start);
	for (; done < arrlen(pauses->waiting); done++) {
		struct marked_phase *phase = &pauses->waiting[done].phase;

		if (phase->end_ns + zero_ns > until_ns)
			break;
		if (phase->start_ns < pauses->until_ns)
			continue;
		pauses->until_ns = phase->end_ns;
		infer_before(pauses, &pauses->waiting[done]);
		phase->start_ns += zero_ns;
		phase->end_ns += zero_ns;
		phase->gc_id = pauses->next_id++;
		marked_phase__deliver(phase, context);
	}
	arr_drop_first(pauses->waiting, done);
}

void counted_pauses__free(struct counted_pauses *pauses)
{
	arrfree(pauses->waiting);
}
