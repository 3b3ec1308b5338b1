/*
 * One life of a JVM, as every format's scanner builds it: phases from their first line to their
 * delivery, and the facts of the header.
 */
#pragma once

#include "gclog/draft.h"

/* A phase whose first line was seen. */
struct opening {
	bool open;
	int64_t gc_id, workers;
	struct gclog_stamp stamp;
	struct title title;
};

/* How far a log has come: what tells whether another file continues it. */
struct position {
	int64_t epoch_ns, uptime_ns, monotonic_ns, gc_id;
};

static inline bool position__has_time(const struct position *position)
{
	return position->epoch_ns != UNKNOWN || position->uptime_ns != UNKNOWN ||
	       position->monotonic_ns != UNKNOWN;
}

/* The concurrent cycle under way. ZGC's overlap, so their triggers are in their openings. */
struct cycle {
	enum {
		CYCLE_IDLE,
		CYCLE_BEGUN, /* with no concurrent phase in the log yet */
		CYCLE_RUNNING,
		CYCLE_INTERRUPTED, /* by a full collection: its next phase is its last */
		CYCLE_ABANDONED,
	} state;
	char trigger[MAX_TRIGGER];
	unsigned traits;
	bool updated_references;
	struct gclog_space heap; /* at Shenandoah's last cleanup */
	int64_t young_live;	 /* at the start of ZGC's major collection */
};

/* What joins the lines that can tell of one safepoint. */
struct stops {
	char operation[64];
	bool are_logged; /* each has a line with its whole duration */
	bool pauses_are_logged;
	int64_t inspection_ns; /* the last pause that a heap dump or a histogram asked for */
	int64_t last_row_ns;
	bool has_row; /* of -XX:+PrintSafepointStatistics */
	struct gclog_phase row;
};

/* What joins the lines of one warning. */
struct alarms {
	bool lists_late_threads;
	char stalled[MAX_TRIGGER]; /* the first thread that waits for the GCLocker */
	struct gclog_stamp stalled_since;
	enum gclog_warning_kind last;
	int64_t last_after; /* how many phases preceded that one, plus one */
	bool error_is_due;  /* ZGC has announced it */
};

struct run {
	struct gclog_sink sink;
	struct gclog_run facts;
	char jdk[32], first_unread[200];
	char **flags;
	bool fresh_header; /* no phase has followed the header yet */
	struct clocks clocks;
	struct position first, last;
	int64_t phases, all_phases, runs;
	int64_t next_id, uncommitted;
	int64_t latest_ns[PHASE_KIND_COUNT];
	/* A second copy of a stretch of log is read without effect. */
	struct replay {
		int64_t phases; /* still to drop */
		bool by_time;	/* drop what is no later than the last phase of its kind */
	} replay;

	/* The pause being read, and the last of each kind, which wait for their CPU times. */
	struct draft *pause, *last_pause, *last_concurrent;
	bool concurrent_is_later;
	bool shows_times;
	struct draft drafts[3];
	/* By generation: a phase that awaits its cycle's sizes, or word that it was the last. */
	struct draft closing[3];
	struct cycle cycle;
	struct stops stops;
	struct alarms alarms;
	struct layout layout;
	struct regions regions; /* of the pause being read */
	struct opening openings[8];
	size_t next_opening, openings_used;
	struct titles titles;
};

void run__init(struct run *run, const struct gclog_sink *sink);
/* It also frees all that the run holds. */
void run__forget_header(struct run *run);
/* Delivers the held phases. */
void run__flush(struct run *run);
/* Ends the run, if it has any phase, and starts another. */
void run__restart(struct run *run);
/* Ends the last run. It is delivered without phases too, if it is the only one. */
void run__finish(struct run *run);

/* Notes a record's time, and restarts if that shows another JVM. */
void run__observe(struct run *run, const struct gclog_stamp *stamp);
/* A line that a JVM prints only as it starts. */
void run__header(struct run *run);
void run__collector(struct run *run, enum collector collector);
void run__unread(struct run *run, struct view text);

struct opening *run__open(struct run *run, const struct title *title, int64_t gc_id,
			  const struct gclog_stamp *stamp);
/* Closes and returns the phase's opening, if it had one. */
const struct opening *run__close(struct run *run, const struct title *title, int64_t gc_id);
/* The latest opening of this shape that is still open, or NULL. */
struct opening *run__opening(struct run *run, enum shape shape);

/* Takes the finished run->pause, and starts an empty one. */
void run__add_pause(struct run *run);
/* Drafts a phase from its last line and from its opening, to be passed on by run__add_draft(). */
struct draft *run__end_phase(struct run *run, const struct title *title,
			     const struct gclog_phase *ending, int64_t opening_id);
void run__add_draft(struct run *run, struct draft *draft);
/* Delivers a safepoint or a stall. */
void run__add(struct run *run, struct gclog_phase *phase);
/* Gives CPU times to the latest held phase with this id, or with any if it is UNKNOWN. */
void run__add_times(struct run *run, int64_t gc_id, int64_t user, int64_t sys, int64_t real);
void run__release(struct run *run, struct draft *draft);

/* Gives a finished phase its cycle's trigger, and decides whether it ends that cycle. */
void cycle__adopt(struct run *run, struct draft *draft);
/* Moves a concurrent phase to run->closing. */
void cycle__hold(struct run *run, struct draft *draft);
/* The closing phase with this id, of the old generation if there are two; or NULL. */
struct draft *cycle__closing(struct run *run, int64_t gc_id);
/* Takes the line that sums up a cycle whose parts were logged. */
void cycle__summarize(struct run *run, const struct title *title, const struct gclog_phase *ending);
/* Shenandoah names a cycle's trigger before the cycle. */
void cycle__announce(struct run *run, struct view trigger);

void stops__note_pause(struct run *run, const struct draft *pause);
/* Delivers the row of statistics that waits to see whether its stop is logged too. */
void stops__release_row(struct run *run);

static inline bool run__is_replaying(const struct run *run)
{
	return run->replay.phases || run->replay.by_time;
}

/* Of all runs so far, with those still held. */
static inline int64_t run__phase_count(const struct run *run)
{
	return run->all_phases + run->last_pause->held + run->last_concurrent->held +
	       run->closing[0].held + run->closing[1].held + run->closing[2].held +
	       run->stops.has_row;
}
