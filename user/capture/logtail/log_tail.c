/*
 * The log is polled: inotify would wake this thread from inside the very pause being measured, and
 * does not work on every filesystem. Nothing is lost between polls, because the old file stays open
 * across a rotation and any that came and went meanwhile are found in its folder.
 */
#include "capture/logtail/log_tail.h"

#include "base/thread.h"
#include "capture/logtail/log_family.h"
#include "gclog/gclog.h"
#include "host/procfs.h"

#define PIECE_BYTES (64 << 10)
#define PAST_BYTES (2 << 20)
/* Without the past, this holds what was written between the trace's start and our first look. */
#define RECENT_BYTES (256 << 10)
#define MAX_BACKLOG_BYTES (64 << 20)
#define MAX_FILES_PER_POLL 64

struct log_tail {
	const struct process *process;
	struct log_sink sink;
	struct log_file file;
	struct gclog *filter;
	char *family;
	struct stat about; /* at the last read */
	off_t offset;
	/* The bytes before `offset`, enough to hold a stamp: if they change, it was rewritten. */
	char seam[1024];
	size_t seam_size;
	bool rewound;
};

/* Returns an stb_ds array of the records. */
static char *sift(struct log_tail *tail, const char *bytes, size_t size)
{
	char *kept = NULL;

	/* A JVM that writes on at its old offset after a truncation leaves zeros before it. */
	for (size_t at = 0, run; at < size; at += run + 1) {
		run = strnlen(bytes + at, size - at);
		if (run)
			gclog__filter(tail->filter, bytes + at, run, &kept);
	}
	return kept;
}

/* The text goes in pieces, so that no one fact is large. */
static void pass_on(const struct log_tail *tail, const char *text, const char *end, bool past)
{
	for (const char *next; text < end; text = next) {
		next = end - text > PIECE_BYTES
			       ? memchr(text + PIECE_BYTES, '\n', end - text - PIECE_BYTES)
			       : NULL;
		next = next ? next + 1 : end;
		tail->sink.text(tail->sink.context, text, next - text, past);
	}
}

/* Goes on from a place that does not follow the last, and drops the line that was cut off. */
static void jump_to(struct log_tail *tail, off_t offset)
{
	if (tail->seam_size && tail->seam[tail->seam_size - 1] != '\n') {
		gclog__free(tail->filter);
		tail->filter = gclog__new(NULL);
	}
	tail->offset = offset;
	tail->seam_size = 0;
}

static void advance(struct log_tail *tail, const char *bytes, size_t size)
{
	size_t added = MIN(size, sizeof(tail->seam));
	size_t kept = MIN(tail->seam_size, sizeof(tail->seam) - added);

	memmove(tail->seam, tail->seam + tail->seam_size - kept, kept);
	memcpy(tail->seam + kept, bytes + size - added, added);
	tail->seam_size = kept + added;
	tail->offset += (off_t)size;
}

static bool seam_holds(const struct log_tail *tail)
{
	char now[sizeof(tail->seam)];
	ssize_t size = (ssize_t)tail->seam_size;

	return pread(tail->file.fd, now, size, tail->offset - size) == size &&
	       memcmp(now, tail->seam, size) == 0;
}

/* A JVM that has rewound the file leaves old text after the place where it now writes. */
static off_t written_end(struct log_tail *tail)
{
	struct small_file info;
	int64_t position = UNKNOWN;

	if (tail->file.rewinds) {
		small_file__read(&info, tail->process->dir, "fdinfo/%d", tail->file.descriptor);
		if (process__holds(tail->process, tail->file.descriptor, &tail->about))
			position = small_file__number(&info, "pos:");
	}
	if (position == UNKNOWN)
		return tail->rewound ? tail->offset : tail->about.st_size;
	tail->rewound = position < tail->about.st_size;
	return MIN(position, tail->about.st_size);
}

static void read_up_to(struct log_tail *tail, off_t end)
{
	char piece[PIECE_BYTES];

	/* Truncated under a writer that keeps its offset, the file starts with a hole. */
	if (tail->offset == 0) {
		off_t data = lseek(tail->file.fd, 0, SEEK_DATA);

		tail->offset = MAX(data, 0);
	}
	if (end - tail->offset > MAX_BACKLOG_BYTES) {
		tail->sink.loss(tail->sink.context, "grew faster than it could be read");
		jump_to(tail, end - MAX_BACKLOG_BYTES);
	}
	while (tail->offset < end) {
		ssize_t size = pread(tail->file.fd, piece, MIN(end - tail->offset, PIECE_BYTES),
				     tail->offset);

		if (size < 0)
			tail->sink.loss(tail->sink.context, "gave a read error");
		if (size <= 0)
			return;
		AUTO_ARRAY char *records = sift(tail, piece, size);

		if (records)
			pass_on(tail, records, records + arrlen(records), false);
		advance(tail, piece, size);
	}
}

static void read_news(struct log_tail *tail)
{
	struct timespec before = tail->about.st_mtim;

	if (fstat(tail->file.fd, &tail->about))
		return;
	/* A write within the same tick of the file clock can only have added to the end. */
	if (!tail->file.rewinds && tail->about.st_size == tail->offset &&
	    compare_times(before, tail->about.st_mtim) == 0)
		return;
	off_t end = written_end(tail);

	if (end < tail->offset || !seam_holds(tail)) {
		tail->sink.loss(tail->sink.context,
				tail->rewound ? "was overwritten from its start" : "was truncated");
		jump_to(tail, 0);
	}
	read_up_to(tail, end);
}

/* Puts the file's last bytes before `end` in front of `*text`, as far back as `buffer` has room. */
static bool prepend(const char *buffer, char **text, int fd, off_t end)
{
	ssize_t wanted = MIN(end, *text - buffer);

	if (pread(fd, *text - wanted, wanted, end - wanted) != wanted)
		return false;
	*text -= wanted;
	return true;
}

static void prepend_older(const struct log_tail *tail, const char *buffer, char **text,
			  struct timespec jvm_birth)
{
	AUTO_ARRAY struct log_relative *older =
		log_family__list(tail->file.folder, tail->family, &tail->about, false);

	arr_each (relative, older) {
		if (*text == buffer || compare_times(relative->about.st_mtim, jvm_birth) <= 0)
			return;
		AUTO_CLOSE int fd = log_relative__open(relative, tail->file.folder);
		if (fd < 0 || !prepend(buffer, text, fd, relative->about.st_size))
			return;
	}
}

/* Going back from the end: lines of the trace, then of this JVM's past, then of earlier JVMs. */
static void split(const char *text, const char *end, const struct log_start *start,
		  const char **past, const char **live)
{
	bool in_trace = true, stamped = false;

	*past = text;
	*live = end;
	for (const char *next = end, *line; next > text; next = line) {
		line = memrchr(text, '\n', next - 1 - text);
		line = line ? line + 1 : text;
		int64_t uptime = log_record__uptime(line, next - line, start->zero_epoch_ns);

		if (uptime == UNKNOWN)
			continue;
		stamped = true;
		if (uptime > start->uptime_now_ns || uptime < -SECOND) {
			*past = next;
			break;
		}
		in_trace &= uptime >= start->uptime_ns;
		if (in_trace)
			*live = line;
	}
	if (start->uptime_ns < 0 && (in_trace || !stamped))
		*live = *past;
}

static void read_history(struct log_tail *tail, struct log_start start)
{
	size_t capacity = start.past || start.uptime_ns < 0 ? PAST_BYTES : RECENT_BYTES;
	int64_t began = clock_ns(CLOCK_MONOTONIC);
	AUTO_FREE char *buffer = xrealloc(NULL, capacity);
	char *end = buffer + capacity, *text = end;
	off_t written = written_end(tail);
	const char *past, *live;

	if (prepend(buffer, &text, tail->file.fd, written))
		advance(tail, text, end - text);
	tail->offset = written;
	prepend_older(tail, buffer, &text, to_timespec(start.zero_epoch_ns));
	if (text == buffer) {
		char *newline = memchr(buffer, '\n', capacity);

		text = newline ? newline + 1 : end;
	}
	AUTO_ARRAY char *records = sift(tail, text, end - text);
	if (!records)
		return;
	start.uptime_now_ns += clock_ns(CLOCK_MONOTONIC) - began;
	split(records, records + arrlen(records), &start, &past, &live);
	if (start.past)
		pass_on(tail, past, live, true);
	pass_on(tail, live, records + arrlen(records), false);
}

struct log_tail *log_tail__new(const struct process *process, struct log_file *file,
			       const struct log_start *start, const struct log_sink *sink)
{
	struct log_tail *tail = xcalloc(1, sizeof(*tail));

	tail->process = process;
	tail->sink = *sink;
	tail->file = *file;
	tail->filter = gclog__new(NULL);
	tail->family = log_family__name(file->path);
	if (fstat(file->fd, &tail->about) == 0)
		read_history(tail, *start);
	return tail;
}

static bool move_to_successor(struct log_tail *tail)
{
	int folder = tail->file.folder;
	AUTO_ARRAY struct log_relative *first =
		log_family__list(folder, tail->family, &tail->about, true);
	AUTO_ARRAY struct log_relative *newer =
		first ? log_family__list(folder, tail->family, &tail->about, true) : NULL;

	/* A rename can hide a file from one listing, so two must agree. */
	if (!newer || !is_same_file(&first->about, &newer->about))
		return false;
	int fd = log_relative__open(newer, folder);
	if (fd < 0)
		return false;
	read_news(tail);
	if (arrlen(newer) > 1 && tail->about.st_nlink == 0)
		tail->sink.loss(tail->sink.context,
				"rotated through all its files between two reads");
	close_fd(&tail->file.fd);
	tail->file.fd = fd;
	tail->rewound = false;
	fstat(fd, &tail->about);
	jump_to(tail, 0);
	return true;
}

enum log_poll log_tail__poll(struct log_tail *tail)
{
	enum log_poll result = LOG_FOLLOWED;
	int *descriptor = &tail->file.descriptor;

	for (int files = 0; files < MAX_FILES_PER_POLL; files++) {
		bool held = process__holds(tail->process, *descriptor, &tail->about);

		read_news(tail);
		if (held)
			return result;
		if (!move_to_successor(tail))
			break;
		result = LOG_ROTATED;
	}
	if (*descriptor < 0)
		return result;
	int moved = process__find_writer(tail->process, tail->family, &tail->about);
	if (moved < 0)
		return result == LOG_ROTATED ? result : LOG_UNHELD;
	*descriptor = moved;
	return result;
}

void log_tail__free(struct log_tail *tail)
{
	if (!tail)
		return;
	log_file__close(&tail->file);
	gclog__free(tail->filter);
	free(tail->family);
	free(tail);
}
