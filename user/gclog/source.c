#include "gclog/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCK (256 << 10)

struct source {
	int fd;
	const char *name;
	char *block;
	size_t peeked; /* bytes in `block` that libarchive has yet to get */
	struct archive *outer;
	struct archive *inner; /* a member may be compressed in turn */
	size_t next_index;
	bool at_start;
	bool is_utf16;
	iconv_t decoder;
	char *undecoded, *decoded;
};

struct source *source__new(int fd, const char *name)
{
	struct source *source = xcalloc(1, sizeof(*source));

	source->fd = fd;
	source->name = name;
	source->block = xrealloc(NULL, BLOCK);
	return source;
}

static void close_member(struct source *source)
{
	archive_read_free(source->inner);
	source->inner = NULL;
	if (source->is_utf16)
		iconv_close(source->decoder);
	source->is_utf16 = false;
	arrfree(source->undecoded);
}

void source__free(struct source *source)
{
	if (!source)
		return;
	close_member(source);
	archive_read_free(source->outer);
	close(source->fd);
	arrfree(source->decoded);
	free(source->block);
	free(source);
}

/* Only filters that libarchive has built in: for others it would run a program. */
static struct archive *new_reader(bool with_archives)
{
	struct archive *reader = archive_read_new();

	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_filter_lz4(reader);
	archive_read_support_format_empty(reader);
	archive_read_support_format_raw(reader);
	if (with_archives)
		archive_read_support_format_zip(reader);
	return reader;
}

static la_ssize_t read_file(struct archive *reader, void *context, const void **bytes)
{
	struct source *source = context;
	ssize_t size = source->peeked ?: TEMP_FAILURE_RETRY(read(source->fd, source->block, BLOCK));

	if (size < 0)
		archive_set_error(reader, errno, "%s", strerror(errno));
	source->peeked = 0;
	*bytes = source->block;
	return size;
}

static la_int64_t seek_file(struct archive *reader, void *context, la_int64_t offset, int whence)
{
	off_t at = lseek(((struct source *)context)->fd, offset, whence);

	(void)reader;
	return at < 0 ? ARCHIVE_FATAL : at;
}

static la_ssize_t read_member(struct archive *reader, void *context, const void **bytes)
{
	struct source *source = context;
	size_t size = 0;
	la_int64_t offset;
	int status = ARCHIVE_OK;

	while (status == ARCHIVE_OK && !size)
		status = archive_read_data_block(source->outer, bytes, &size, &offset);
	if (status == ARCHIVE_OK || status == ARCHIVE_EOF)
		return status == ARCHIVE_OK ? (la_ssize_t)size : 0;
	archive_copy_error(reader, source->outer);
	return -1;
}

/* Fills the block with the file's first bytes. */
static void peek(struct source *source)
{
	for (ssize_t size = 1; size > 0 && source->peeked < BLOCK; source->peeked += MAX(size, 0))
		size = TEMP_FAILURE_RETRY(
			read(source->fd, source->block + source->peeked, BLOCK - source->peeked));
}

/* A log that was truncated under its writer starts with zeros, and so does an empty tar file. */
static struct archive *new_outer_reader(struct source *source)
{
	struct archive *reader = new_reader(true);
	struct archive *probe = new_reader(false);
	struct archive_entry *entry;

	peek(source);
	archive_read_support_format_tar(probe);
	if (archive_read_open_memory(probe, source->block, source->peeked) != ARCHIVE_OK ||
	    archive_read_next_header(probe, &entry) != ARCHIVE_EOF)
		archive_read_support_format_tar(reader);
	archive_read_free(probe);
	return reader;
}

bool source__is_archive(struct source *source)
{
	struct archive *reader = new_outer_reader(source);
	struct archive_entry *entry;
	bool is_archive =
		archive_read_open_memory(reader, source->block, source->peeked) == ARCHIVE_OK &&
		archive_read_next_header(reader, &entry) >= ARCHIVE_WARN &&
		archive_format(reader) != ARCHIVE_FORMAT_RAW &&
		archive_format(reader) != ARCHIVE_FORMAT_EMPTY;

	archive_read_free(reader);
	return is_archive;
}

int source__make_seekable(struct source *source, struct error *error)
{
	if (lseek(source->fd, 0, SEEK_CUR) >= 0)
		return 0;

	FILE *copy = tmpfile();
	bool copied = copy;

	for (peek(source); copied && source->peeked; peek(source)) {
		copied = fwrite(source->block, source->peeked, 1, copy) == 1;
		source->peeked = 0;
	}
	copied = copied && fflush(copy) == 0 && dup2(fileno(copy), source->fd) >= 0;

	int code = errno;

	if (copy)
		fclose(copy);
	if (!copied)
		return fail(error, code,
			    "cannot copy %s to a temporary file: %s; give it as a file",
			    source->name, strerror(code));
	return 0;
}

static int failed(const struct source *source, struct archive *reader, struct error *error)
{
	return fail(error, EIO,
		    "cannot read %s: %s; if it is cut off, unpack what is left and give that",
		    source->name, archive_error_string(reader) ?: "it is damaged");
}

static int rewind_source(struct source *source, struct error *error)
{
	archive_read_free(source->outer);
	if (lseek(source->fd, 0, SEEK_SET) == 0)
		source->peeked = 0;
	source->outer = new_outer_reader(source);
	source->next_index = 0;
	archive_read_set_read_callback(source->outer, read_file);
	if (lseek(source->fd, 0, SEEK_SET) == 0) {
		source->peeked = 0;
		archive_read_set_seek_callback(source->outer, seek_file);
	}
	archive_read_set_callback_data(source->outer, source);
	return archive_read_open1(source->outer) == ARCHIVE_OK
		       ? 0
		       : failed(source, source->outer, error);
}

int source__seek(struct source *source, size_t index, const char **name, struct error *error)
{
	struct archive_entry *entry = NULL;

	close_member(source);
	if ((!source->outer || index < source->next_index) && rewind_source(source, error))
		return -EIO;
	while (source->next_index <= index) {
		int status = archive_read_next_header(source->outer, &entry);

		if (status == ARCHIVE_EOF)
			return 0;
		if (status < ARCHIVE_WARN)
			return failed(source, source->outer, error);
		source->next_index += archive_entry_filetype(entry) == AE_IFREG;
	}
	source->at_start = true;
	if (archive_format(source->outer) == ARCHIVE_FORMAT_RAW) {
		*name = source->name;
		return 1;
	}
	*name = archive_entry_pathname(entry) ?: "";
	source->inner = new_reader(false);
	if (archive_read_open(source->inner, source, NULL, read_member, NULL) != ARCHIVE_OK ||
	    archive_read_next_header(source->inner, &entry) < ARCHIVE_WARN)
		return failed(source, source->inner, error);
	return 1;
}

/* PowerShell's `>` writes UTF-16. These two encodings are built into a static glibc. */
static void detect_utf16(struct source *source, struct span text)
{
	bool little = span__starts(text, "\xff\xfe");

	if (!little && !span__starts(text, "\xfe\xff"))
		return;
	source->decoder = iconv_open("UTF-8", little ? "UNICODELITTLE" : "UNICODEBIG");
	source->is_utf16 = (intptr_t)source->decoder != -1;
}

static struct span decode(struct source *source, struct span text)
{
	span__append(text, &source->undecoded);

	size_t size = arrlenu(source->undecoded), left = size, room = 2 * size + 1;

	arrsetlen(source->decoded, room);

	char *from = source->undecoded, *to = source->decoded;

	/* Surrogates are skipped: only the application prints them. */
	while (iconv(source->decoder, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ &&
	       left >= 2) {
		from += 2;
		left -= 2;
	}
	arrdeln(source->undecoded, 0, size - left);
	return (struct span){ source->decoded, to };
}

int source__read(struct source *source, struct span *text, struct error *error)
{
	struct archive *reader = source->inner ?: source->outer;
	const void *bytes;
	size_t size = 0;
	la_int64_t offset;

	if (archive_format(reader) == ARCHIVE_FORMAT_EMPTY)
		return 0;
	while (!size) {
		int status = archive_read_data_block(reader, &bytes, &size, &offset);

		if (status != ARCHIVE_OK)
			return status == ARCHIVE_EOF ? 0 : failed(source, reader, error);
	}
	*text = (struct span){ bytes, (const char *)bytes + size };
	if (source->at_start)
		detect_utf16(source, *text);
	source->at_start = false;
	if (source->is_utf16)
		*text = decode(source, *text);
	return 1;
}
