/* Phases as their sources give them, turned into the model's. Logs and traces share it. */
#pragma once

#include "gclog/gclog.h"
#include "model/report.h"

#define NAME_SLOTS 128

/* strings__add() behind a small cache, and with a bound on what a log can make it keep. */
struct name_cache {
	const char *slots[NAME_SLOTS];
	int count;
};

/* The caller sets `strings` and zeroes the rest. */
struct phase_names {
	struct strings *strings;
	struct name_cache names, triggers; /* apart, since every stalled thread is a trigger */
};

const char *phase_names__name(struct phase_names *names, const char *raw);
const char *phase_names__trigger(struct phase_names *names, const char *raw);

/* A phase of which nothing else is known. */
void phase__init(struct report_phase *phase, enum phase_kind kind, const char *name,
		 int64_t wall_ns);
/* The trigger is left the source's own string. The steps go into `*steps`, which may be reused. */
void phase__convert(struct report_phase *phase, const struct gclog_phase *logged,
		    struct phase_names *names, struct report_step **steps);

struct safepoint {
	int64_t start_ns, reached_ns, end_ns;
	const char *operation; /* or "" */
	bool logged, unfinished;
};

struct inner_pause {
	int64_t start_ns, wall_ns, gc_id;
	enum cause reason;
};

/* Shorter pieces than this cannot be told from the rounding of stamps. */
#define SHORTEST_PIECE_NS (3 * MSEC / 2)

/*
 * Cuts a safepoint into the time to reach it and what is left around its pauses, so that no instant
 * is in two phases:
 *
 *   | time to safepoint | rest |      Pause Young      | rest |
 *
 * The rest matters: with -Xlog:gc, a blocked log write falls wholly after the logged pause. The
 * pieces replace what `*pieces` held. Their `start_ns` is on the safepoint's clock.
 */
void safepoint__cut(const struct safepoint *safepoint, const struct inner_pause *pauses,
		    struct phase_names *names, struct report_phase **pieces);
