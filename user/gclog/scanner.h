/*
 * The reader's parts. Bytes become lines (gclog.c), a line goes to the scanner of its format
 * (unified.c, legacy.c, openj9.c, and messages.c for wording that formats share), and the
 * scanners build phases in a run (run.c).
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
	char operation[64]; /* of the safepoint that JDK 9 to 12 said it entered */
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
