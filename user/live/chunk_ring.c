#include "live/chunk_ring.h"

#include <errno.h>
#include <unistd.h>

#include "base/mailbox.h"

/* However small the ring, a pause that has just been reported must still be there to save. */
#define FEWEST_KEYFRAMES 3
/* What the allocator and the list add to each chunk. */
#define OVERHEAD_BYTES 32

struct chunk_ring {
	int64_t max_bytes, max_unread_bytes;
	struct mailbox arrivals;
	_Atomic int64_t unread_bytes, dropped;
	bool dropping; /* the sink's own */

	struct chunk **chunks; /* oldest first; NULL is a gap */
	ptrdiff_t read;
	int64_t read_bytes, read_keyframes;
};

static int64_t bytes_of(const struct chunk *chunk)
{
	return chunk ? (int64_t)chunk__bytes(chunk) + OVERHEAD_BYTES : 0;
}

static bool is_keyframe(const struct chunk *chunk)
{
	return chunk && chunk->kind == CHUNK_KEYFRAME;
}

struct chunk_ring *chunk_ring__new(int64_t max_bytes, int64_t max_unread_bytes)
{
	struct chunk_ring *ring = xcalloc(1, sizeof(*ring));

	ring->max_bytes = max_bytes;
	ring->max_unread_bytes = max_unread_bytes;
	mailbox__init(&ring->arrivals);
	return ring;
}

static void collect(struct chunk_ring *ring)
{
	void **arrivals = mailbox__take(&ring->arrivals);

	arr_each (chunk, arrivals)
		arrput(ring->chunks, *chunk);
	arrfree(arrivals);
}

void chunk_ring__free(struct chunk_ring *ring)
{
	collect(ring);
	arr_each (chunk, ring->chunks)
		free(*chunk);
	arrfree(ring->chunks);
	free(ring);
}

/* Only a keyframe ends a gap, since other chunks build on those before them. */
static void take(void *context, struct chunk *chunk)
{
	struct chunk_ring *ring = context;
	bool full = ring->unread_bytes > ring->max_unread_bytes;

	if (full && !ring->dropping)
		mailbox__post(&ring->arrivals, NULL);
	ring->dropping = full || (ring->dropping && !is_keyframe(chunk));
	if (ring->dropping) {
		ring->dropped++;
		free(chunk);
	} else {
		ring->unread_bytes += bytes_of(chunk);
		mailbox__post(&ring->arrivals, chunk);
	}
}

struct chunk_sink chunk_ring__sink(struct chunk_ring *ring)
{
	return (struct chunk_sink){ .context = ring, .take = take };
}

int64_t chunk_ring__dropped(const struct chunk_ring *ring)
{
	return ring->dropped;
}

static void drop_oldest_keyframe(struct chunk_ring *ring)
{
	ptrdiff_t count = 0;

	do {
		ring->read_bytes -= bytes_of(ring->chunks[count]);
		free(ring->chunks[count++]);
	} while (!is_keyframe(ring->chunks[count]));
	arr_drop_first(ring->chunks, count);
	ring->read -= count;
	ring->read_keyframes--;
}

bool chunk_ring__read(struct chunk_ring *ring, const struct chunk **chunk)
{
	collect(ring);
	if (ring->read == arrlen(ring->chunks))
		return false;
	*chunk = ring->chunks[ring->read++];
	ring->unread_bytes -= bytes_of(*chunk);
	ring->read_bytes += bytes_of(*chunk);
	ring->read_keyframes += is_keyframe(*chunk);
	while (ring->read_bytes > ring->max_bytes && ring->read_keyframes > FEWEST_KEYFRAMES)
		drop_oldest_keyframe(ring);
	return true;
}

/* The place of the last keyframe at or before that time, or else of the oldest. */
static ptrdiff_t keyframe_before(const struct chunk_ring *ring, int64_t time_ns)
{
	for (ptrdiff_t i = arrlen(ring->chunks) - 1; i > 0; i--)
		if (is_keyframe(ring->chunks[i]) && ring->chunks[i]->time_ns <= time_ns)
			return i;
	return 0;
}

double chunk_ring__share_since(const struct chunk_ring *ring, int64_t from_ns)
{
	int64_t bytes = 0;

	for (ptrdiff_t i = keyframe_before(ring, from_ns); i < arrlen(ring->chunks); i++)
		bytes += bytes_of(ring->chunks[i]);
	return (double)bytes / (double)ring->max_bytes;
}

static int write_recording(int fd, struct chunk *const *chunks, ptrdiff_t first, ptrdiff_t last)
{
	struct chunk *end = chunk__new_empty(CHUNK_END, chunks[last]->time_ns);
	int status = recording__write_header(fd);

	for (ptrdiff_t i = first; !status && i <= last; i++)
		status = recording__write_chunk(fd, chunks[i]);
	if (!status && chunks[last]->kind != CHUNK_END)
		status = recording__write_chunk(fd, end);
	free(end);
	return status;
}

int chunk_ring__snapshot(struct chunk_ring *ring, int64_t time_ns, int64_t before_ns)
{
	collect(ring);
	if (!ring->chunks)
		return -ENODATA;
	ptrdiff_t first = keyframe_before(ring, time_ns), last = first;

	while (last + 1 < arrlen(ring->chunks) && ring->chunks[last + 1])
		last++;
	int64_t from_ns = MIN(time_ns, ring->chunks[last]->time_ns) - before_ns;

	for (ptrdiff_t wanted = keyframe_before(ring, from_ns);
	     first > wanted && ring->chunks[first - 1];)
		first--;
	int fd = memfd_create("gcwhy-snapshot", MFD_CLOEXEC);
	int status = fd < 0 ? -errno : write_recording(fd, ring->chunks, first, last);

	if (status && fd >= 0)
		close(fd);
	return status ?: fd;
}
