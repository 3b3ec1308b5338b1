/* The figures in the brackets inside a legacy pause: sizes, references and the times of steps. */
#include "gclog/legacy.h"

/* ", 12 refs" */
void part__take_count(struct scan *scan, enum content content)
{
	struct view rest = scan->rest;
	int64_t count = view__take(&rest, ", ") ? view__take_integer(&rest) : UNKNOWN;
	struct reference_tally *tally = draft__references(scan->log->run.pause);

	if (count != UNKNOWN && view__take(&rest, " refs")) {
		tally__add(&tally->counts[content - CONTENT_REFERENCE_KIND], count);
		scan->rest = rest;
	}
}

static bool take_space(struct gclog_memory *memory, enum content content, struct view *sizes)
{
	switch (content) {
	case CONTENT_YOUNG:
		return space__take(&memory->young, sizes);
	case CONTENT_OLD:
		return space__take(&memory->old, sizes);
	case CONTENT_METASPACE:
		return memory__take_metaspace(memory, sizes);
	case CONTENT_PERMGEN:
		memory->has_permgen = true;
		return space__take(&memory->metaspace, sizes);
	default:
		return false;
	}
}

void part__take_sizes(struct scan *scan, struct view sizes)
{
	struct gclog *log = scan->log;
	enum content content = log->legacy.frames[log->legacy.depth - 1].content;

	if (!take_space(&log->run.pause->phase.memory, content, &sizes) || sizes.at < scan->rest.at)
		return;
	scan->rest.at = sizes.at;
	scanner__keep(log, view__of(": "));
	scan__keep_token(scan);
}

void part__close(struct gclog *log, const struct frame *frame, int64_t wall_ns)
{
	struct draft *pause = log->run.pause;
	struct frame *outermost = &log->legacy.frames[1];

	if (frame->content >= CONTENT_REFERENCE_KIND) {
		tally__add(
			&draft__references(pause)->wall_ns[frame->content - CONTENT_REFERENCE_KIND],
			wall_ns);
		tally__add(&outermost->references_ns, wall_ns);
	} else if (frame->content == CONTENT_REFERENCES) {
		tally__add(&draft__references(pause)->total_ns, wall_ns);
		pause->references.is_step = true;
	} else if (!frame->is_pause && wall_ns != UNKNOWN) {
		/* They become a step of their own. */
		wall_ns = MAX(wall_ns - frame->references_ns, 0);
	}
	if (frame != outermost || !frame->name)
		return;
	draft__add_step(pause, view__of(frame->name), wall_ns);
	if (frame->references_ns)
		pause->references.step = pause->phase.step_count;
}
