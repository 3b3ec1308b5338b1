/* The times that a JVM puts before its records: unified decorators, and legacy stamps. */
#pragma once

#include "gclog/gclog.h"
#include "gclog/view.h"

/* clang-format off */
#define NO_STAMP { { UNKNOWN, UNKNOWN }, { UNKNOWN, UNKNOWN }, { UNKNOWN, UNKNOWN } }
/* clang-format on */

/* What one run's stamps have shown so far. */
struct clocks {
	int64_t utc_offset_s, pid;
	char minute[16]; /* the last date up to its minute, which seldom changes */
	int64_t minute_s;
	enum {
		NANOS_UNSEEN,
		NANOS_UPTIME,
		NANOS_MONOTONIC
	} lone_nanos;
};

static const struct clocks no_clocks = { UNKNOWN, UNKNOWN };

/* What decorators say of a line. Either is true when its decorator is missing. */
struct decorators {
	bool info;	  /* not debug or trace */
	bool ours;	  /* the tags start with gc or safepoint */
	struct view tags; /* empty if none */
};

/* Takes "2024-05-01T10:00:00.123" and its zone, if it has one. */
bool clocks__take_date(struct clocks *clocks, struct view *text, struct gclog_time *epoch);

/* An uptime that was printed in seconds, to three places. */
struct gclog_time rounded_uptime(int64_t ns);
struct gclog_stamp stamp__earlier(const struct gclog_stamp *stamp, int64_t ns);
/* UNKNOWN if they share no clock, or are out of order. */
int64_t stamps__between(const struct gclog_stamp *start, const struct gclog_stamp *end);

/* The brackets that open `line`, if a JVM can have printed them; else an empty view. */
struct view decorators__find(struct view line);
struct decorators decorators__classify(struct view brackets);
void decorators__read(struct clocks *clocks, struct view brackets, struct gclog_stamp *stamp);

/* Where the legacy stamps end that `line` starts with. */
const char *legacy_stamps__end(struct view line);
/* Where the legacy stamps begin that `text` ends in: its end, if there are none. */
const char *legacy_stamps__find(struct view text);
/* Reads the last date and uptime, as two threads may print theirs at once. Returns the GC id. */
int64_t legacy_stamps__read(struct clocks *clocks, struct view text, struct gclog_stamp *stamp);

/* Whether `text` starts like "2024-05-01T10:00:00". */
static inline bool starts_with_date(struct view text)
{
	return view__size(text) >= 19 && text.at[4] == '-' && text.at[7] == '-' &&
	       text.at[10] == 'T' && text.at[13] == ':' && text.at[16] == ':' &&
	       is_digit(text.at[0]) && is_digit(text.at[17]) && is_digit(text.at[18]);
}
