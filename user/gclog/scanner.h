/*
 * The reader's parts. Bytes become lines (gclog.c), a line goes to the scanner of its format
 * (unified.c, legacy.c, openj9.c; messages.c, stops.c and warnings.c have the wording that formats
 * share), and the scanners build phases in a run (run.c, cycles.c).
 *
 * The filter is this same reader with `kept` set: each scanner passes the text that it used to
 * scanner__keep(). So what is kept cannot fall behind what is read.
 */
#pragma once

#include "gclog/run.h"

/* The most that is joined to undo a mail client's wrapping. */
#define MAX_JOINED 512
#define MAX_WRAPPERS 4
#define MAX_DEPTH 8
#define STOPPED "Total time for which application threads were stopped: "

struct splitter {
	char *partial, *plain;
	bool overlong, after_return;
};

struct unified {
	size_t decorator_size; /* of the last line: mostly the next one's too */
	size_t widest;	       /* line so far, which a wrapped one must have been too long for */
	char held[MAX_JOINED]; /* a line that the next may continue */
	size_t held_size;
	bool joined;
	int64_t run;	    /* that the following belong to */
	bool shows_parts;   /* of concurrent cycles */
	int64_t workers[3]; /* ZGC's, by generation */
};

struct legacy {
	/* The open brackets of a pause, which is the first. */
	struct frame {
		const char *name; /* of the step that it times, or NULL */
		bool is_pause, is_unknown;
		enum content {
			CONTENT_NONE,
			CONTENT_YOUNG,
			CONTENT_OLD,
			CONTENT_METASPACE,
			CONTENT_PERMGEN,
			CONTENT_REFERENCES,
			CONTENT_REFERENCE_KIND, /* and on, by enum reference_kind */
		} content;
		int64_t references_ns; /* of the brackets inside it */
	} frames[MAX_DEPTH];
	size_t depth;
	bool can_nest;		  /* a scavenge may yet start inside this pause */
	bool after_scavenge;	  /* the next CPU times are that scavenge's */
	char head[120];		  /* the pause's first words, in case it never ends */
	char carried[MAX_JOINED]; /* a token that the line's end cut */
	size_t carried_size;
};

struct openj9 {
	bool in_pause, in_concurrent, after_gc;
	char carried[MAX_JOINED];
	size_t carried_size;
};

struct messages {
	bool banner_is_cut; /* before the version */
	enum {
		FILE_OPEN,
		FILE_FULL,
		FILE_ROTATED
	} file;
};

struct gclog {
	/* Runtimes split long lines, and interleave the pieces of stdout and stderr. */
	struct splitter splitters[2 * MAX_WRAPPERS];
	struct unified unified;
	struct legacy legacy;
	struct openj9 openj9;
	struct messages messages;
	char **kept;
	struct run run;
};

static inline void scanner__keep(struct gclog *log, struct view text)
{
	if (log->kept)
		view__append(text, log->kept);
}

/* Ends a file, which may lack its last newline. The run goes on. */
void scanner__end_file(struct gclog *log);

/* Returns false if the line is not unified logging. `last` says that nothing continues it. */
bool unified__line(struct gclog *log, struct view line, bool last);
/* Joins `line` to the held one and returns true, or else reads the held one. */
bool unified__continue(struct gclog *log, struct view line);
/* Each reads a message that adds to a phase, and returns false if `text` is another. */
bool detail__memory(struct run *run, int64_t gc_id, struct view text);
bool detail__references(struct draft *pause, struct view text);

void legacy__line(struct gclog *log, struct view line);
/* Reads the carried text, with `line` unless that is too long to be wrapped. True if joined. */
bool legacy__continue(struct gclog *log, struct view line);

/* Returns false if the line is not OpenJ9's. */
bool openj9__line(struct gclog *log, struct view line);

/* Each of these reads one kind of message, and returns false if `text` is another. */
bool message__safepoint(struct gclog *log, struct view text, const struct gclog_stamp *stamp);
bool message__take_stopped(struct gclog *log, struct view *text, const struct gclog_stamp *stamp);
bool message__pacing(struct gclog *log, struct view text, const struct gclog_stamp *stamp);
bool message__workers(struct gclog *log, struct view text);
bool message__uncommit(struct gclog *log, struct view text);
bool message__compilation(struct gclog *log, struct view text, int64_t uptime_ns);
bool message__unified_header(struct gclog *log, struct view text);
/* Keeps what it used itself, which is never a path or a flag's text. */
bool message__legacy_header(struct gclog *log, struct view text);
bool message__upgrade(struct gclog *log, struct view text);
/* Takes only the words that it needs, since the rest may be the application's. */
bool message__take_trigger(struct gclog *log, struct view *line);

enum row_reading {
	ROW_NONE,
	ROW_CUT, /* by the line's end */
	ROW_READ,
};

enum row_reading message__take_statistics(struct gclog *log, struct view *line);

/* A failure that anyone may have printed: the JVM's own words at the end of `line`, or NULL. */
const struct failure *failure__find(struct view line);
/* Delivers it, and keeps those words alone. */
void failure__report(struct gclog *log, const struct failure *failure);
/* A quick test, which spares most lines the reading of their stamp. */
bool may_be_warning(struct view text);
/* Takes the part of the message that is to be kept. */
bool message__take_warning(struct gclog *log, struct view *text, const struct gclog_stamp *stamp);
