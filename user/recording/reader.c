#include "recording/reader.h"

#include <sys/stat.h>
#include <zstd.h>

/* A walk over the chunks of one kind. */
struct cursor {
	enum chunk_kind kind;
	struct unpacker *unpacker;
	off_t at, next;		    /* of the chunk in hand, and of the one after it */
	int64_t time_ns, before_ns; /* of that chunk, and of the one before it */
	bool ended;
};

struct reader {
	int fd;
	off_t size;	     /* of the file, or of its whole part once damage is found */
	int64_t whole_until; /* the time of the last chunk before that */
	char *damage;
	struct chunk *chunk; /* the last that was read, until it is unpacked */
	struct cursor facts, events;
};

bool reader__recognises(const void *start, size_t size)
{
	return size >= strlen(RECORDING_MAGIC) &&
	       !memcmp(start, RECORDING_MAGIC, strlen(RECORDING_MAGIC));
}

int reader__open(int fd, const char *name, struct reader **result, struct error *error)
{
	struct recording_header header;
	struct stat file;
	ssize_t got = pread(fd, &header, sizeof(header), 0);

	if (got < 0 || fstat(fd, &file))
		return fail(error, errno, "cannot read %s: %s", name, strerror(errno));
	if (got < (ssize_t)sizeof(header) || !reader__recognises(&header, got) || !header.version)
		return fail(error, EINVAL, "%s is not a recording, or is cut off in its header",
			    name);
	if (header.version > RECORDING_VERSION)
		return fail(error, EINVAL,
			    "%s is a recording of format version %u, and this gcwhy reads up "
			    "to %d: use a newer gcwhy",
			    name, header.version, RECORDING_VERSION);

	struct reader *reader = xcalloc(1, sizeof(*reader));
	reader->fd = fd;
	reader->size = file.st_size;
	reader->whole_until = TIME_LIMIT;
	reader->facts = (struct cursor){ CHUNK_FACTS, unpacker__new(), .next = sizeof(header) };
	reader->events = (struct cursor){ CHUNK_EVENTS, unpacker__new(), .next = sizeof(header) };
	*result = reader;
	return 0;
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	unpacker__free(reader->facts.unpacker);
	unpacker__free(reader->events.unpacker);
	free(reader->chunk);
	free(reader->damage);
	free(reader);
}

/* Ends the recording, for both cursors, before the chunk in hand. */
static void cut(struct reader *reader, struct cursor *cursor, const char *what)
{
	cursor->ended = true;
	if (reader->damage && cursor->at >= reader->size)
		return;
	free(reader->damage);
	reader->damage =
		xasprintf("The recording %s at byte %lld: this report covers what comes before.",
			  what, (long long)cursor->at);
	reader->size = cursor->at;
	reader->whole_until = cursor->before_ns;
}

static bool read_at_cursor(const struct reader *reader, const struct cursor *cursor, void *to,
			   size_t size)
{
	return cursor->at + (off_t)size <= reader->size &&
	       pread(reader->fd, to, size, cursor->at) == (ssize_t)size;
}

static bool next_chunk(struct reader *reader, struct cursor *cursor)
{
	struct chunk head;

	while (!cursor->ended) {
		cursor->at = cursor->next;
		cursor->before_ns = cursor->time_ns;
		bool has_head = read_at_cursor(reader, cursor, &head, sizeof(head));

		if (has_head && (head.magic != CHUNK_MAGIC || head.check != chunk__check(&head) ||
				 head.size > ZSTD_COMPRESSBOUND(CHUNK_MAX_BYTES))) {
			cut(reader, cursor, "is damaged");
		} else if (!has_head || cursor->at + (off_t)chunk__bytes(&head) > reader->size) {
			cut(reader, cursor, "is cut off");
		} else {
			cursor->next += (off_t)chunk__bytes(&head);
			cursor->time_ns = head.time_ns;
			cursor->ended = head.kind == CHUNK_END;
			if (head.kind != cursor->kind)
				continue;
			reader->chunk = xrealloc(reader->chunk, chunk__bytes(&head));
			if (read_at_cursor(reader, cursor, reader->chunk, chunk__bytes(&head)) &&
			    reader->chunk->size == head.size)
				return true;
			cut(reader, cursor, "has a damaged chunk");
		}
	}
	return false;
}

const Rec__Facts *reader__next_facts(struct reader *reader)
{
	struct cursor *cursor = &reader->facts;

	if (!next_chunk(reader, cursor))
		return NULL;
	const Rec__Facts *facts = unpacker__facts(cursor->unpacker, reader->chunk);

	if (!facts)
		cut(reader, cursor, "has a damaged chunk");
	return facts;
}

void reader__rewind_facts(struct reader *reader)
{
	reader->facts.next = sizeof(struct recording_header);
	reader->facts.time_ns = 0;
	reader->facts.ended = false;
}

size_t reader__next_events(struct reader *reader, const struct event **events)
{
	struct cursor *cursor = &reader->events;

	while (!cursor->ended) {
		size_t count = unpacker__events(cursor->unpacker, events);

		if (count)
			return count;
		if (unpacker__met_damage(cursor->unpacker))
			cut(reader, cursor, "has a damaged chunk");
		else if (next_chunk(reader, cursor))
			unpacker__start_events(cursor->unpacker, reader->chunk);
	}
	return 0;
}

const char *reader__damage(const struct reader *reader)
{
	return reader->damage;
}

int64_t reader__whole_until(const struct reader *reader)
{
	return reader->whole_until;
}
