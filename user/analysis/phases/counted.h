/* Pauses that were read from the JVM's counters. Their times are uptimes until they are delivered.
 */
#pragma once

#include "analysis/phases/marked.h"

#define MAX_MARK_NS (INT64_MAX / 4) /* so that sums of a damaged recording's times fit */

struct counted_pauses {
	struct counted_pause *waiting;
	int64_t latest_zero_ns;	  /* uptime zero is no later than this */
	int64_t until_ns;	  /* the end of the last that was delivered */
	struct marked_sizes left; /* by the last that was delivered */
	int64_t next_id, overwritten;
};

void counted_pauses__init(struct counted_pauses *pauses);
void counted_pauses__add(struct counted_pauses *pauses, const Rec__Mark *mark);
/* Delivers those that ended by that time. */
void counted_pauses__deliver(struct counted_pauses *pauses, const struct source_context *context,
			     int64_t until_ns);
void counted_pauses__free(struct counted_pauses *pauses);
