/* The sizes of the heap and of its parts, as every format prints them. */
#pragma once

#include "gclog/gclog.h"
#include "gclog/view.h"

/* clang-format off */
#define NO_SPACE { UNKNOWN, UNKNOWN, UNKNOWN }
/* clang-format on */

/* What one run has shown of its heap's layout, in bytes. What it states beats what is inferred. */
struct layout {
	int64_t limit, region;
	int64_t inferred_limit, inferred_region;
	int64_t initial; /* JDK 8's G1 chooses its regions by it */
	int64_t percent; /* from which the limit was inferred */
};

static const struct layout no_layout = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };

/* G1's counts of regions around a pause. */
struct regions {
	struct gclog_space eden, survivor, old, archive, humongous;
};

static const struct regions no_regions = { NO_SPACE, NO_SPACE, NO_SPACE, NO_SPACE, NO_SPACE };

/* Takes "1M->2M(3M)", "1M(3M)->2M(3M)", "1M(5%)->2M(9%)" or "2M(3M)". */
bool space__take(struct gclog_space *space, struct view *text);
/* Takes them as the whole heap's. */
bool phase__take_sizes(struct gclog_phase *phase, struct view *text);
/* Takes those sizes, or Shenandoah's "15616K (205M)" uncommitted, off the end of a title. */
void phase__take_sizes_back(struct gclog_phase *phase, struct view *text);
bool memory__take_metaspace(struct gclog_memory *memory, struct view *text);
/* Where one of the generations is known, the other is the rest of the heap. */
void phase__complete_generations(struct gclog_phase *phase);

/* Reads "14->0(6)". */
void regions__read(struct gclog_space *counts, struct view text);
/* Turns the counts into the phase's sizes. */
void regions__measure(const struct regions *regions, struct layout *layout,
		      struct gclog_phase *phase);
/* Reads ZGC's "64M(100%)->32M(50%)" in `text`, whose percentages are of the limit. */
void layout__infer_limit(struct layout *layout, struct view text);
/* Applies JDK 8's rule for the size of G1's regions. */
void layout__infer_legacy_region(struct layout *layout);
