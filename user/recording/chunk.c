#include "recording/chunk.h"

uint32_t chunk__check(const struct chunk *chunk)
{
	const uint64_t fields[] = { chunk->magic, chunk->kind, chunk->size, chunk->time_ns };
	uint64_t sum = 0;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		sum = (sum ^ sum >> 32 ^ fields[i]) * 0x9e3779b97f4a7c15;
	return sum >> 32;
}

struct chunk *chunk__new_empty(enum chunk_kind kind, int64_t time_ns)
{
	struct chunk *chunk = xcalloc(1, sizeof(*chunk));

	*chunk = (struct chunk){ .magic = CHUNK_MAGIC, .kind = kind, .time_ns = time_ns };
	chunk->check = chunk__check(chunk);
	return chunk;
}

static int write_whole(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = write(fd, (const char *)data + done, size - done);

		if (wrote < 0 && errno != EINTR)
			return -errno;
		done += MAX(wrote, 0);
	}
	return 0;
}

int recording__write_header(int fd)
{
	struct recording_header header = { .version = RECORDING_VERSION };

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	return write_whole(fd, &header, sizeof(header));
}

int recording__write_chunk(int fd, const struct chunk *chunk)
{
	return write_whole(fd, chunk, chunk__bytes(chunk));
}
