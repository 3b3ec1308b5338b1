#include "gclog/scanner.h"

static void scan_line(void *context, struct view line, bool last)
{
	struct gclog *log = context;
	size_t kept_before = log->kept ? arrlenu(*log->kept) : 0;

	if (log->unified.held_size && unified__continue(log, line))
		return;
	/* A wrapped legacy record may go on with anything. */
	if (log->legacy.carried_size ||
	    (!unified__line(log, line, last) && !openj9__line(log, line)))
		legacy__line(log, line);
	if (log->kept && arrlenu(*log->kept) > kept_before)
		arrput(*log->kept, '\n');
}

struct gclog *gclog__new(const struct gclog_sink *sink)
{
	struct gclog *log = xcalloc(1, sizeof(*log));

	run__init(&log->run, sink ?: &(struct gclog_sink){ 0 });
	log->lines.context = log;
	log->lines.line = scan_line;
	log->lines.overlong = &log->run.facts.overlong_lines;
	log->unified.run = -1;
	return log;
}

void gclog__feed(struct gclog *log, const char *bytes, size_t size)
{
	if (size)
		lines__feed(&log->lines, (struct view){ bytes, bytes + size });
}

void gclog__filter(struct gclog *log, const char *bytes, size_t size, char **kept)
{
	log->kept = kept;
	gclog__feed(log, bytes, size);
}

bool gclog__flush(struct gclog *log)
{
	/* What is held may yet prove to be a part of the pause that is under way. */
	if (run__opening(&log->run, SHAPE_PAUSE))
		return false;
	run__flush(&log->run);
	return true;
}

void scanner__end_file(struct gclog *log)
{
	lines__end(&log->lines);
	if (log->unified.held_size)
		unified__continue(log, view__of(""));
	legacy__end_file(log);
}

void gclog__free(struct gclog *log)
{
	lines__free(&log->lines);
	run__free(&log->run);
	free(log);
}

void gclog__finish(struct gclog *log)
{
	if (!log)
		return;
	scanner__end_file(log);
	run__finish(&log->run);
	gclog__free(log);
}
