#include "gclog/lines.h"

#include <json-c/json.h>

#include "gclog/stamps.h"

#define DOCKER_PIECE (16 << 10)

static void split(struct lines *lines, size_t depth, bool is_stderr, struct view bytes);

static bool take_quote(struct view *line)
{
	if (!view__take(line, ">"))
		return false;
	view__take(line, " ");
	return true;
}

/* "host java[12]: ", as syslog and journalctl print after the time. */
static bool take_sender(struct view *line)
{
	struct view rest = *line, host = view__take_word(&rest);

	if (!is_letter(view__peek(host, 0)) && !is_digit(view__peek(host, 0)))
		return false;
	if (view__ends(host, ":") || !view__take(&rest, " "))
		return false;

	struct view program = view__take_word(&rest);

	if (!view__ends(program, "]:"))
		return false;
	view__take(&rest, " ");
	*line = rest;
	return true;
}

/* The time that kubectl, CRI and journalctl print has a space after it; the JVM's has a colon. */
static bool take_iso_time(struct view *line)
{
	if (!starts_with_date(*line) ||
	    (view__peek(*line, 28) == ':' && view__peek(*line, 29) == ' '))
		return false;

	struct view rest = *line, time = view__take_word(&rest);

	if (view__size(time) > 35 || (!view__ends(time, "Z") && !is_digit(time.end[-1])))
		return false;
	view__take(&rest, " ");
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
	for (int word = 0; word < 3; word++) {
		view__take_word(line);
		view__take(line, " ");
	}
	return true;
}

/* "[pod/name/container] " from kubectl, or "name  | " from Compose. */
static bool take_container(struct view *line)
{
	struct view rest = *line;

	if (view__starts(rest, "[pod/")) {
		view__take_word(&rest);
	} else {
		if (!is_letter(view__peek(rest, 0)))
			return false;
		view__take_word(&rest);
		if (!view__skip_spaces(&rest) || !view__take(&rest, "|"))
			return false;
	}
	view__take(&rest, " ");
	*line = rest;
	return true;
}

/* "stdout F text": P in place of F says that the line goes on. */
static bool unwrap_cri(struct lines *lines, size_t depth, struct view line)
{
	bool is_stderr = view__take(&line, "stderr ");

	if (!is_stderr && !view__take(&line, "stdout "))
		return false;

	struct view tags = view__take_word(&line);

	if (!view__is(tags, "F") && !view__is(tags, "P"))
		return false;
	view__take(&line, " ");
	split(lines, depth + 1, is_stderr, line);
	if (view__is(tags, "F"))
		split(lines, depth + 1, is_stderr, view__of("\n"));
	return true;
}

static const char *string_member(const struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

/* Docker's "log" ends in a newline unless it was cut, but log shippers and journald strip that. */
static bool unwrap_json(struct lines *lines, size_t depth, struct view line)
{
	if (!view__starts(line, "{\""))
		return false;

	char *text = xcalloc(view__size(line) + 1, 1);
	struct json_object *object = json_tokener_parse(memcpy(text, line.at, view__size(line)));
	const char *log = string_member(object, "log"), *stream = string_member(object, "stream");
	const char *message = log ?: string_member(object, "MESSAGE");
	bool is_stderr = stream && strcmp(stream, "stderr") == 0, unwrapped = message;

	if (message) {
		struct view inner = view__of(message);

		split(lines, depth + 1, is_stderr, inner);
		if (!log || (view__size(inner) < DOCKER_PIECE && !view__ends(inner, "\n")))
			split(lines, depth + 1, is_stderr, view__of("\n"));
	}
	json_object_put(object);
	free(text);
	return unwrapped;
}

static void unwrap(struct lines *lines, size_t depth, struct view line, bool last)
{
	while (line.at < line.end && *line.at != ' ' &&
	       !(*line.at == '[' && is_digit(view__peek(line, 1)))) {
		if (depth + 1 < MAX_WRAPPERS &&
		    (unwrap_cri(lines, depth, line) || unwrap_json(lines, depth, line)))
			return;
		if (!take_iso_time(&line) && !take_quote(&line) && !take_syslog(&line) &&
		    !take_container(&line) && !view__take(&line, "\xef\xbb\xbf"))
			break;
		/* Some clients indent the inner quote marks. */
		if (view__starts(line, " >"))
			line.at++;
	}
	view__trim_back(&line);
	lines->line(lines->context, line, last);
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

static void hold(struct lines *lines, struct splitter *splitter, struct view piece)
{
	if (!splitter->overlong &&
	    arrlenu(splitter->partial) + view__size(piece) > GCLOG_MAX_LINE) {
		splitter->overlong = true;
		++*lines->overlong;
		arrfree(splitter->partial);
	}
	if (!splitter->overlong)
		view__append(piece, &splitter->partial);
}

static void release(struct lines *lines, size_t depth, struct splitter *splitter)
{
	char *line = splitter->partial;

	if (arrlen(line)) {
		unwrap(lines, depth,
		       make_plain(splitter, (struct view){ line, line + arrlen(line) }), false);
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

static void split(struct lines *lines, size_t depth, bool is_stderr, struct view bytes)
{
	struct splitter *splitter = &lines->splitters[depth][is_stderr];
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
			hold(lines, splitter, bytes);
			return;
		}
		bytes.at = line.end + 1;
		if (*line.end == '\r')
			splitter->after_return = !view__take(&bytes, "\n");
		if (begun || view__size(line) > GCLOG_MAX_LINE) {
			hold(lines, splitter, line);
			release(lines, depth, splitter);
			begun = false;
		} else {
			unwrap(lines, depth, is_styled ? make_plain(splitter, line) : line,
			       view__peek(bytes, 0) == '[' && is_digit(view__peek(bytes, 1)));
		}
	}
}

void lines__feed(struct lines *lines, struct view bytes)
{
	split(lines, 0, false, bytes);
}

void lines__end(struct lines *lines)
{
	for (size_t depth = 0; depth < MAX_WRAPPERS; depth++)
		for (size_t stream = 0; stream < 2; stream++)
			release(lines, depth, &lines->splitters[depth][stream]);
}

void lines__free(struct lines *lines)
{
	for (size_t depth = 0; depth < MAX_WRAPPERS; depth++) {
		for (size_t stream = 0; stream < 2; stream++) {
			arrfree(lines->splitters[depth][stream].partial);
			free(lines->splitters[depth][stream].plain);
		}
	}
}
