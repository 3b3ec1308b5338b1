/* What the parts of the legacy scanner share: a place in a line. */
#pragma once

#include "gclog/scanner.h"

/* Longer than any token. */
#define MAX_CARRIED 240

struct scan {
	struct gclog *log;
	struct view before; /* from the last token to this one */
	struct view rest;
	const char *token;
	bool can_carry, tried_unified;
};

static inline void scan__keep_token(struct scan *scan)
{
	scanner__keep(scan->log, (struct view){ scan->token, scan->rest.at });
}

/* Saves the line from `from` on for the next, if that is allowed. */
static inline bool scan__carry(struct scan *scan, const char *from)
{
	struct legacy *legacy = &scan->log->legacy;
	size_t size = scan->rest.end - from;

	if (!scan->can_carry || size > MAX_CARRIED)
		return false;
	memcpy(legacy->carried, from, size);
	legacy->carried_size = size;
	scan->rest.at = scan->rest.end;
	return true;
}

static inline bool scan__carry_stamped(struct scan *scan)
{
	return scan__carry(scan, legacy_stamps__find(scan->before));
}

/* Reads the stamps before the token, and keeps both. Returns the id of -XX:+PrintGCID. */
static inline int64_t scan__read_stamps(struct scan *scan, struct gclog_stamp *stamp)
{
	struct gclog *log = scan->log;
	struct view stamps = { legacy_stamps__find(scan->before), scan->token };
	int64_t gc_id = legacy_stamps__read(&log->run.clocks, stamps, stamp);
	int64_t runs = log->run.runs;

	if (stamp->uptime.ns != UNKNOWN || stamp->epoch.ns != UNKNOWN || gc_id != UNKNOWN) {
		scanner__keep(log, stamps);
		run__observe(&log->run, stamp);
	}
	if (runs != log->run.runs)
		log->legacy.depth = 0;
	scan__keep_token(scan);
	return gc_id;
}

/* Each reads a bracket that has none inside; scan->rest starts after its "[". */
void leaf__times(struct scan *scan);
void leaf__concurrent(struct scan *scan);
void leaf__shenandoah(struct scan *scan);
void leaf__detail(struct scan *scan);
/* Each reads a record that is no bracket, and returns false if the line is another. */
bool leaf__statistics(struct scan *scan);
bool leaf__message(struct gclog *log, struct view line);

/* What the brackets inside a pause say. The count follows the name of a kind of reference. */
void part__take_count(struct scan *scan, enum content content);
void part__take_sizes(struct scan *scan, struct view sizes);
void part__close(struct gclog *log, const struct frame *frame, int64_t wall_ns);
