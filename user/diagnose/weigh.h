/* Turns a trace's accounts into a toll. */
#pragma once

#include "model/report.h"

/* The concurrent phases of one GC, so far. */
struct weighed_cycle {
	int64_t gc_id, end_ns;
	int64_t parts[PART_COUNT];
};

/* The starved cycle that came closest to running out of heap. */
struct tightest_cycle {
	int64_t gc_id, margin_ns, wall_ns, work_ns; /* `wall_ns` is 0 for none */
};

/* Starts zeroed. It carries what one of a feed's reports needs of those before. */
struct weigher {
	struct scales scales;
	struct weighed_cycle cycles[2]; /* both generations may have one */
	struct tightest_cycle tightest[LOSSES_END];
	int64_t out_of_memory, errors; /* as the log and the JVM had counted them */
	int64_t last_pause_ns;
};

/* The toll of the JVM's phases and denied time. */
struct toll weigh(struct weigher *weigher, const struct report *report,
		  const struct report_jvm *jvm);
void weigher__release(struct weigher *weigher);

/* exhaustion.c: adds the OutOfMemoryErrors that no log shows, and the JVM that died of one. */
void weigh_exhaustion(struct weigher *weigher, const struct report_jvm *jvm, struct toll *toll);

/* What keeps a JVM that shows no harm from being called healthy. */
enum blind_spot {
	BLIND_TO_NOTHING,
	BLIND_TO_PHASES,
	BLIND_TO_EVENTS,
	BLIND_TO_DENIAL,
	BLIND_TO_PAGING,
};

enum blind_spot blind_spot(const struct report *report, const struct report_jvm *jvm,
			   const struct toll *toll);
/* Makes UNKNOWN those parts of a harm that the trace could not measure. */
void hide_unmeasured(const struct report *report, const struct report_jvm *jvm, struct harm *harm);
