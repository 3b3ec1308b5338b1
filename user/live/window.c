#include "live/window.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"

/* Two have not been analysed yet, and the one before explains a pause that ended early in them. */
#define FEWEST_SEGMENTS 3

/* The chunks from one keyframe to the next. */
struct segment {
	struct chunk **chunks;
	int64_t start_ns, bytes;
};

struct window {
	pthread_mutex_t lock;
	struct segment *segments; /* oldest first */
	int64_t bytes, max_bytes;
	bool pinned; /* a snapshot is reading chunks outside the lock */
};

struct window *window__new(int64_t max_bytes)
{
	struct window *window = xcalloc(1, sizeof(*window));

	pthread_mutex_init(&window->lock, NULL);
	window->max_bytes = max_bytes;
	return window;
}

static void drop_oldest(struct window *window)
{
	struct segment *oldest = &window->segments[0];

	arr_each (chunk, oldest->chunks)
		free(*chunk);
	arrfree(oldest->chunks);
	window->bytes -= oldest->bytes;
	arrdel(window->segments, 0);
}

void window__free(struct window *window)
{
	if (!window)
		return;
	while (arrlen(window->segments))
		drop_oldest(window);
	arrfree(window->segments);
	pthread_mutex_destroy(&window->lock);
	free(window);
}

static void take(void *context, struct chunk *chunk)
{
	struct window *window = context;

	if (chunk->kind == CHUNK_END) {
		free(chunk);
		return;
	}
	pthread_mutex_lock(&window->lock);
	if (chunk->kind == CHUNK_KEYFRAME || !arrlen(window->segments))
		arrput(window->segments, ((struct segment){ .start_ns = chunk->time_ns }));

	struct segment *newest = &arrlast(window->segments);
	int64_t bytes = (int64_t)(malloc_usable_size(chunk) + 2 * sizeof(chunk));

	arrput(newest->chunks, chunk);
	newest->bytes += bytes;
	window->bytes += bytes;

	while (!window->pinned && window->bytes > window->max_bytes &&
	       arrlen(window->segments) > FEWEST_SEGMENTS)
		drop_oldest(window);
	pthread_mutex_unlock(&window->lock);
}

struct chunk_sink window__sink(struct window *window)
{
	return (struct chunk_sink){ .context = window, .take = take };
}

/* The segment that holds the instant, or else the oldest. */
static ptrdiff_t segment_at(const struct window *window, int64_t time_ns)
{
	ptrdiff_t at = MAX(arrlen(window->segments) - 1, 0);

	while (at && window->segments[at].start_ns > time_ns)
		at--;
	return at;
}

int64_t window__start_for(struct window *window, int64_t from_ns)
{
	int64_t start_ns = UNKNOWN;

	pthread_mutex_lock(&window->lock);
	if (arrlen(window->segments))
		start_ns = window->segments[segment_at(window, from_ns)].start_ns;
	pthread_mutex_unlock(&window->lock);
	return start_ns;
}

double window__share_since(struct window *window, int64_t from_ns)
{
	int64_t bytes = 0;

	pthread_mutex_lock(&window->lock);
	for (ptrdiff_t i = segment_at(window, from_ns); i < arrlen(window->segments); i++)
		bytes += window->segments[i].bytes;
	pthread_mutex_unlock(&window->lock);
	return (double)bytes / (double)window->max_bytes;
}

static struct chunk **pin(struct window *window, int64_t from_ns, int64_t to_ns)
{
	struct chunk **chunks = NULL;

	pthread_mutex_lock(&window->lock);
	window->pinned = true;
	for (ptrdiff_t i = segment_at(window, from_ns); i < arrlen(window->segments); i++) {
		if (chunks && window->segments[i].start_ns > to_ns)
			break;
		arr_each (chunk, window->segments[i].chunks)
			arrput(chunks, *chunk);
	}
	pthread_mutex_unlock(&window->lock);
	return chunks;
}

static void unpin(struct window *window)
{
	pthread_mutex_lock(&window->lock);
	window->pinned = false;
	pthread_mutex_unlock(&window->lock);
}

static int write_recording(int fd, struct chunk **chunks)
{
	struct chunk *end = chunk__new_empty(CHUNK_END, chunks ? arrlast(chunks)->time_ns : 0);
	int status = recording__write_header(fd);

	arr_each (chunk, chunks)
		status = status ?: recording__write_chunk(fd, *chunk);
	status = status ?: recording__write_chunk(fd, end);
	free(end);
	return status;
}

int window__snapshot(struct window *window, int64_t from_ns, int64_t to_ns, struct error *error)
{
	int fd = memfd_create("gcwhy-window", MFD_CLOEXEC), status = fd < 0 ? -errno : 0;

	if (!status) {
		struct chunk **chunks = pin(window, from_ns, to_ns);

		status = write_recording(fd, chunks);
		unpin(window);
		arrfree(chunks);
	}
	if (!status)
		return fd;
	if (fd >= 0)
		close(fd);
	return fail(error, -status, "cannot copy the window in memory: %s", strerror(-status));
}

int snapshot__analyse(int snapshot, const struct report_options *options, struct report **report,
		      struct error *error)
{
	struct reader *reader = NULL;
	int status = reader__open(snapshot, "the window", &reader, error);

	status = status ?: analysis__of_recording(reader, options, report, error);
	reader__free(reader);
	return status;
}
