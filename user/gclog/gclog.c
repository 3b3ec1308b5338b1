/*
 * Bytes become lines, without what mail clients, container runtimes and journald put around them,
 * and each line goes to the scanner of its format.
 */
#include "gclog/scanner.h"

#include <json-c/json.h>

#define DOCKER_PIECE (16 << 10)

static void split(struct gclog *log, size_t depth, bool is_stderr, struct view bytes);

/* A word and the space after it. */
static struct view take_field(struct view *line)
{
	struct view word = view__take_word(line);

	view__take(line, " ");
	return word;
}

/* "host java[12]: ", as syslog and journalctl print after the time. */
static void take_sender(struct view *line)
{
	struct view rest = *line, host = take_field(&rest);

	if ((is_letter(view__peek(host, 0)) || is_digit(view__peek(host, 0))) &&
	    !view__ends(host, ":") && view__ends(take_field(&rest), "]:"))
		*line = rest;
}

/* The time that kubectl, CRI and journalctl print has a space after it; the JVM's has a colon. */
static bool take_iso_time(struct view *line)
{
	if (!starts_with_date(*line) ||
	    (view__peek(*line, 28) == ':' && view__peek(*line, 29) == ' '))
		return false;

	struct view rest = *line, time = take_field(&rest);

	if (view__size(time) > 35 || (!view__ends(time, "Z") && !is_digit(time.end[-1])))
		return false;
	take_sender(&rest);
	*line = rest;
	return true;
}

/* "May 01 10:00:00 host java[12]: " */
static bool take_syslog(struct view *line)
{
	if (view__peek(*line, 3) != ' ' || view__peek(*line, 6) != ' ' ||
	    view__peek(*line, 9) != ':' || view__peek(*line, 12) != ':' || !is_letter(*line->at) ||
	    !is_digit(line->at[5]))
		return false;
	line->at += 7;
	for (int word = 0; word < 3; word++)
		take_field(line);
	return true;
}

/* "[pod/name/container] " from kubectl, or "name  | " from Compose. */
static bool take_container(struct view *line)
{
	struct view rest = *line;

	if (!is_letter(view__peek(rest, 0)) && !view__starts(rest, "[pod/"))
		return false;
	view__take_word(&rest);
	if (*line->at != '[' && (!view__skip_spaces(&rest) || !view__take(&rest, "|")))
		return false;
	view__take(&rest, " ");
	*line = rest;
	return true;
}

/* "stdout F text": P in place of F says that the line goes on. */
static bool unwrap_cri(struct gclog *log, size_t depth, struct view line)
{
	bool is_stderr = view__take(&line, "stderr ");

	if (!is_stderr && !view__take(&line, "stdout "))
		return false;

	struct view tags = take_field(&line);

	if (!view__is(tags, "F") && !view__is(tags, "P"))
		return false;
	split(log, depth + 1, is_stderr, line);
	if (view__is(tags, "F"))
		split(log, depth + 1, is_stderr, view__of("\n"));
	return true;
}

static const char *string_member(const struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

/* Docker's "log" ends in a newline unless it was cut, but log shippers and journald strip that. */
static bool unwrap_json(struct gclog *log, size_t depth, struct view line)
{
	if (!view__starts(line, "{\""))
		return false;

	AUTO_FREE char *text = xcalloc(view__size(line) + 1, 1);
	struct json_object *object = json_tokener_parse(memcpy(text, line.at, view__size(line)));
	const char *piece = string_member(object, "log"), *stream = string_member(object, "stream");
	const char *message = piece ?: string_member(object, "MESSAGE");
	bool is_stderr = stream && strcmp(stream, "stderr") == 0, unwrapped = message;

	if (message) {
		struct view inner = view__of(message);

		split(log, depth + 1, is_stderr, inner);
		if (!piece || (view__size(inner) < DOCKER_PIECE && !view__ends(inner, "\n")))
			split(log, depth + 1, is_stderr, view__of("\n"));
	}
	json_object_put(object);
	return unwrapped;
}

static void scan_line(struct gclog *log, struct view line, bool last)
{
	size_t kept_before = log->kept ? arrlenu(*log->kept) : 0;
	const struct failure *failure = failure__find(line);

	if (failure) {
		if (log->unified.held_size)
			unified__continue(log, view__of(""));
		failure__report(log, failure);
		kept_before = log->kept ? arrlenu(*log->kept) : 0;
	}
	if (log->unified.held_size && unified__continue(log, line))
		return;
	/* A wrapped legacy record may go on with anything. */
	if (log->legacy.carried_size ||
	    (!unified__line(log, line, last) && !openj9__line(log, line)))
		legacy__line(log, line);
	if (log->kept && arrlenu(*log->kept) > kept_before)
		arrput(*log->kept, '\n');
}

/* `last` is a hint that the next line is a unified record, and so no part of this one. */
static void unwrap(struct gclog *log, size_t depth, struct view line, bool last)
{
	while (line.at < line.end && *line.at != ' ' &&
	       !(*line.at == '[' && is_digit(view__peek(line, 1)))) {
		if (depth + 1 < MAX_WRAPPERS &&
		    (unwrap_cri(log, depth, line) || unwrap_json(log, depth, line)))
			return;
		if (!take_iso_time(&line) && !view__take(&line, "> ") && !view__take(&line, ">") &&
		    !take_syslog(&line) && !take_container(&line) &&
		    !view__take(&line, "\xef\xbb\xbf"))
			break;
		/* Some clients indent the inner quote marks. */
		if (view__starts(line, " >"))
			line.at++;
	}
	view__trim_back(&line);
	scan_line(log, line, last);
}

/* Undoes what a terminal or a web page adds: colour codes, and no-break spaces. */
static struct view make_plain(struct splitter *splitter, struct view line)
{
	if (!view__find(line, '\033') && !view__find(line, '\xc2'))
		return line;
	splitter->plain = xrealloc(splitter->plain, view__size(line));

	char *to = splitter->plain;

	while (line.at < line.end) {
		if (view__take(&line, "\033[")) {
			while (line.at < line.end && !is_letter(*line.at++))
				continue;
		} else {
			*to++ = view__take(&line, "\xc2\xa0") ? ' ' : *line.at++;
		}
	}
	return (struct view){ splitter->plain, to };
}

static void hold(struct gclog *log, struct splitter *splitter, struct view piece)
{
	if (!splitter->overlong &&
	    arrlenu(splitter->partial) + view__size(piece) > GCLOG_MAX_LINE) {
		splitter->overlong = true;
		log->run.facts.overlong_lines++;
		arrfree(splitter->partial);
	}
	if (!splitter->overlong)
		view__append(piece, &splitter->partial);
}

static void release(struct gclog *log, size_t depth, struct splitter *splitter)
{
	char *line = splitter->partial;

	if (arrlen(line)) {
		unwrap(log, depth, make_plain(splitter, (struct view){ line, line + arrlen(line) }),
		       false);
		arr_truncate(line, 0);
	}
	splitter->overlong = false;
}

/* Takes the rest of a line's ending, or the hole that truncating a file under its writer leaves. */
static bool skip_filler(struct splitter *splitter, struct view *bytes)
{
	if (splitter->after_return && *bytes->at == '\n')
		splitter->after_return = false;
	else if (*bytes->at && !(splitter->after_return && *bytes->at == '\r'))
		return false;
	bytes->at++;
	return true;
}

static void split(struct gclog *log, size_t depth, bool is_stderr, struct view bytes)
{
	struct splitter *splitter = &log->splitters[2 * depth + is_stderr];
	bool begun = arrlen(splitter->partial) || splitter->overlong;
	bool is_styled = view__find(bytes, '\033') || view__find(bytes, '\xc2');
	const char *next_return = view__find(bytes, '\r') ?: bytes.end;

	while (bytes.at < bytes.end) {
		if (!begun && (unsigned char)*bytes.at <= '\r' && skip_filler(splitter, &bytes))
			continue;
		if (next_return < bytes.at)
			next_return = view__find(bytes, '\r') ?: bytes.end;

		struct view line = { bytes.at, next_return };

		line.end = view__find(line, '\n') ?: next_return;
		splitter->after_return = false;
		if (line.end == bytes.end) {
			hold(log, splitter, bytes);
			return;
		}
		bytes.at = line.end + 1;
		if (*line.end == '\r')
			splitter->after_return = !view__take(&bytes, "\n");
		if (begun || view__size(line) > GCLOG_MAX_LINE) {
			hold(log, splitter, line);
			release(log, depth, splitter);
			begun = false;
		} else {
			unwrap(log, depth, is_styled ? make_plain(splitter, line) : line,
			       view__peek(bytes, 0) == '[' && is_digit(view__peek(bytes, 1)));
		}
	}
}

struct gclog *gclog__new(const struct gclog_sink *sink)
{
	struct gclog *log = xcalloc(1, sizeof(*log));

	run__init(&log->run, sink ?: &(struct gclog_sink){ 0 });
	log->unified.run = -1;
	return log;
}

void gclog__feed(struct gclog *log, const char *bytes, size_t size)
{
	if (size)
		split(log, 0, false, (struct view){ bytes, bytes + size });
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
	for (size_t i = 0; i < COUNT_OF(log->splitters); i++)
		release(log, i / 2, &log->splitters[i]);
	if (log->unified.held_size)
		unified__continue(log, view__of(""));
	if (log->legacy.carried_size)
		legacy__continue(log, view__of(""));
}

void gclog__free(struct gclog *log)
{
	for (size_t i = 0; i < COUNT_OF(log->splitters); i++) {
		arrfree(log->splitters[i].partial);
		free(log->splitters[i].plain);
	}
	run__forget_header(&log->run);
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
