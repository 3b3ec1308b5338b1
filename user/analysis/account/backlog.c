#include "analysis/account/backlog.h"

#define BLOCK_SPANS 128

struct span_block {
	struct interval covers;
	int64_t reach_ns; /* the latest end in this block or an earlier one */
	int count;
	struct report_span *spans;
};

void backlog__add(struct backlog *backlog, const struct report_span *span)
{
	if (!arrlen(backlog->blocks) || arrlast(backlog->blocks).count == BLOCK_SPANS) {
		struct span_block fresh = {
			.covers = { span->start_ns, span->end_ns },
			.reach_ns = arrlen(backlog->blocks) ? arrlast(backlog->blocks).reach_ns : 0,
			.spans = xrealloc(NULL, BLOCK_SPANS * sizeof(*span)),
		};

		arrput(backlog->blocks, fresh);
	}
	struct span_block *block = &arrlast(backlog->blocks);

	block->spans[block->count++] = *span;
	block->covers.start_ns = MIN(block->covers.start_ns, span->start_ns);
	block->covers.end_ns = MAX(block->covers.end_ns, span->end_ns);
	block->reach_ns = MAX(block->reach_ns, span->end_ns);
	backlog->count++;
}

void backlog__gather(const struct backlog *backlog, struct interval stretch,
		     struct report_span **spans)
{
	int64_t from_ns = MAX(stretch.start_ns, backlog->whole_from_ns), to_ns = stretch.end_ns;
	ptrdiff_t first = arr_count_leading(block, backlog->blocks, block->reach_ns <= from_ns);

	for (ptrdiff_t at = first; at < arrlen(backlog->blocks); at++) {
		const struct span_block *block = &backlog->blocks[at];

		if (block->covers.start_ns >= to_ns || block->covers.end_ns <= from_ns)
			continue;
		for (const struct report_span *span = block->spans;
		     span < block->spans + block->count; span++) {
			if (span->start_ns >= to_ns || span->end_ns <= from_ns)
				continue;
			arrput(*spans, *span);
			arrlast(*spans).start_ns = MAX(span->start_ns, backlog->whole_from_ns);
		}
	}
}

void backlog__drop(struct backlog *backlog, int64_t before_ns, int64_t most)
{
	ptrdiff_t dropped = 0;

	arr_each (block, backlog->blocks) {
		if (backlog->count <= most || block->reach_ns > before_ns)
			break;
		backlog->count -= block->count;
		backlog->whole_from_ns = MAX(backlog->whole_from_ns, block->reach_ns);
		free(block->spans);
		dropped++;
	}
	arr_drop_first(backlog->blocks, dropped);
	if (!most)
		backlog->whole_from_ns = MAX(backlog->whole_from_ns, before_ns);
}

void backlog__release(struct backlog *backlog)
{
	backlog__drop(backlog, NEVER, 0);
	arrfree(backlog->blocks);
}
