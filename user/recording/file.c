#include "recording/file.h"

#include <stdatomic.h>
#include <sys/sendfile.h>

#include "base/mailbox.h"
#include "base/thread.h"

/* Past this the recording ends early, rather than take a sick host's memory. */
#define MOST_UNWRITTEN_BYTES (256 << 20)
#define STUCK_SECONDS 2

struct recording_file {
	int fd;
	pthread_t thread;
	struct mailbox mailbox;
	atomic_size_t unwritten_bytes;
	bool overflowed;

	pthread_mutex_t lock; /* never held during a write */
	struct chunk **waiting;
	off_t written_bytes;
	int trouble;
};

static void take_chunk(void *context, struct chunk *chunk)
{
	struct recording_file *file = context;

	file->overflowed |= file->unwritten_bytes > MOST_UNWRITTEN_BYTES;
	if (file->overflowed) {
		free(chunk);
		return;
	}
	file->unwritten_bytes += chunk__bytes(chunk);
	mailbox__post(&file->mailbox, chunk);
}

/* Moves the mail to `waiting`. Returns whether NULL, the last item, was among it. */
static bool collect(struct recording_file *file, void **items)
{
	bool last = false;

	arr_each (item, items) {
		if (*item)
			arrput(file->waiting, *item);
		last |= !*item;
	}
	arrfree(items);
	return last;
}

/* Called with the lock, which it drops while it writes. */
static void write_next(struct recording_file *file)
{
	struct chunk *chunk = file->written_bytes ? file->waiting[0] : NULL;

	pthread_mutex_unlock(&file->lock);
	int result =
		chunk ? recording__write_chunk(file->fd, chunk) : recording__write_header(file->fd);
	pthread_mutex_lock(&file->lock);
	file->trouble = file->trouble ?: -result;
	if (file->trouble)
		return;
	file->written_bytes += chunk ? chunk__bytes(chunk) : sizeof(struct recording_header);
	if (chunk) {
		file->unwritten_bytes -= chunk__bytes(chunk);
		arrdel(file->waiting, 0);
		free(chunk);
	}
}

static void *write_chunks(void *context)
{
	struct recording_file *file = context;

	for (bool last = false; !last;) {
		void **items = mailbox__wait(&file->mailbox);

		pthread_mutex_lock(&file->lock);
		last = collect(file, items);
		while (!file->trouble && arrlen(file->waiting))
			write_next(file);
		last |= file->trouble == ETIMEDOUT;
		pthread_mutex_unlock(&file->lock);
	}
	return NULL;
}

struct recording_file *recording_file__new(int fd)
{
	struct recording_file *file = xcalloc(1, sizeof(*file));

	file->fd = fd;
	mailbox__init(&file->mailbox);
	pthread_mutex_init(&file->lock, NULL);
	file->thread = thread__start("gcwhy-writer", write_chunks, file);
	return file;
}

struct chunk_sink recording_file__sink(struct recording_file *file)
{
	return (struct chunk_sink){ file, take_chunk };
}

/* What reached the disk is read back from the page cache, and the rest follows it. */
static int assemble_in_memory(struct recording_file *file)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	off_t offset = 0;

	while (offset < file->written_bytes)
		if (sendfile(fd, file->fd, &offset, file->written_bytes - offset) <= 0)
			break;
	if (!file->written_bytes)
		recording__write_header(fd);
	collect(file, mailbox__take(&file->mailbox));
	arr_each (chunk, file->waiting)
		recording__write_chunk(fd, *chunk);
	return fd;
}

int recording_file__finish(struct recording_file *file, int *trouble)
{
	mailbox__post(&file->mailbox, NULL);
	bool stuck = !thread__join(file->thread, STUCK_SECONDS * SECOND);

	pthread_mutex_lock(&file->lock);
	if (stuck && !file->trouble)
		file->trouble = ETIMEDOUT;
	*trouble = file->trouble ?: (file->overflowed ? ENOBUFS : 0);
	int fd = file->trouble ? assemble_in_memory(file) : file->fd;
	pthread_mutex_unlock(&file->lock);
	if (stuck)
		return fd;

	if (fd != file->fd)
		close_fd(&file->fd);
	arr_each (chunk, file->waiting)
		free(*chunk);
	arrfree(file->waiting);
	free(file);
	return fd;
}
