#include "gclog/text_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <iconv.h>

#define BLOCK (256 << 10)

struct text_file {
	int fd;
	const char *name;
	char *block;
	size_t peeked; /* bytes in `block` that libarchive has yet to get */
	struct archive *outer;
	struct archive *inner; /* a member may be compressed in turn */
	size_t next_index;
	bool at_start;
	iconv_t decoder; /* NULL unless it is UTF-16 */
	char *undecoded, *decoded;
};

struct text_file *text_file__new(int fd, const char *name)
{
	struct text_file *file = xcalloc(1, sizeof(*file));

	*file = (struct text_file){ .fd = fd, .name = name, .block = xrealloc(NULL, BLOCK) };
	return file;
}

static void close_member(struct text_file *file)
{
	archive_read_free(file->inner);
	file->inner = NULL;
	if (file->decoder)
		iconv_close(file->decoder);
	file->decoder = NULL;
	arrfree(file->undecoded);
}

void text_file__free(struct text_file *file)
{
	if (!file)
		return;
	close_member(file);
	archive_read_free(file->outer);
	close(file->fd);
	arrfree(file->decoded);
	free(file->block);
	free(file);
}

/* Only filters that libarchive has built in: for others it would run a program. */
static struct archive *new_reader(void)
{
	struct archive *reader = archive_read_new();

	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_filter_lz4(reader);
	archive_read_support_format_empty(reader);
	archive_read_support_format_raw(reader);
	return reader;
}

static la_ssize_t read_file(struct archive *reader, void *context, const void **bytes)
{
	struct text_file *file = context;
	ssize_t size = file->peeked ?: TEMP_FAILURE_RETRY(read(file->fd, file->block, BLOCK));

	if (size < 0)
		archive_set_error(reader, errno, "%s", strerror(errno));
	file->peeked = 0;
	*bytes = file->block;
	return size;
}

static la_int64_t seek_file(struct archive *reader, void *context, la_int64_t offset, int whence)
{
	off_t at = lseek(((struct text_file *)context)->fd, offset, whence);

	(void)reader;
	return at < 0 ? ARCHIVE_FATAL : at;
}

static la_ssize_t read_member(struct archive *reader, void *context, const void **bytes)
{
	struct text_file *file = context;
	size_t size = 0;
	la_int64_t offset;
	int status = ARCHIVE_OK;

	while (status == ARCHIVE_OK && !size)
		status = archive_read_data_block(file->outer, bytes, &size, &offset);
	if (status == ARCHIVE_OK || status == ARCHIVE_EOF)
		return status == ARCHIVE_OK ? (la_ssize_t)size : 0;
	archive_copy_error(reader, file->outer);
	return -1;
}

/* Fills the block with the file's first bytes. */
static void peek(struct text_file *file)
{
	for (ssize_t size = 1; size > 0 && file->peeked < BLOCK; file->peeked += MAX(size, 0))
		size = TEMP_FAILURE_RETRY(
			read(file->fd, file->block + file->peeked, BLOCK - file->peeked));
}

/* A log that was truncated under its writer starts with zeros, and so does an empty tar file. */
static struct archive *new_outer_reader(struct text_file *file)
{
	struct archive *reader = new_reader(), *probe = new_reader();
	struct archive_entry *entry;

	peek(file);
	archive_read_support_format_zip(reader);
	archive_read_support_format_tar(probe);
	if (archive_read_open_memory(probe, file->block, file->peeked) != ARCHIVE_OK ||
	    archive_read_next_header(probe, &entry) != ARCHIVE_EOF)
		archive_read_support_format_tar(reader);
	archive_read_free(probe);
	return reader;
}

bool text_file__is_archive(struct text_file *file)
{
	struct archive *reader = new_outer_reader(file);
	struct archive_entry *entry;
	bool is_archive =
		archive_read_open_memory(reader, file->block, file->peeked) == ARCHIVE_OK &&
		archive_read_next_header(reader, &entry) >= ARCHIVE_WARN &&
		archive_format(reader) != ARCHIVE_FORMAT_RAW &&
		archive_format(reader) != ARCHIVE_FORMAT_EMPTY;

	archive_read_free(reader);
	return is_archive;
}

int text_file__make_seekable(struct text_file *file, struct error *error)
{
	if (lseek(file->fd, 0, SEEK_CUR) >= 0)
		return 0;

	FILE *copy = tmpfile();
	bool copied = copy;

	for (peek(file); copied && file->peeked; peek(file)) {
		copied = fwrite(file->block, file->peeked, 1, copy) == 1;
		file->peeked = 0;
	}
	copied = copied && fflush(copy) == 0 && dup2(fileno(copy), file->fd) >= 0;

	int code = errno;

	if (copy)
		fclose(copy);
	if (!copied)
		return fail(error, code,
			    "cannot copy %s to a temporary file: %s; give it as a file", file->name,
			    strerror(code));
	return 0;
}

static int failed(const struct text_file *file, struct archive *reader, struct error *error)
{
	return fail(error, EIO,
		    "cannot read %s: %s; if it is cut off, unpack what is left and give that",
		    file->name, archive_error_string(reader) ?: "it is damaged");
}

static int rewind_file(struct text_file *file, struct error *error)
{
	archive_read_free(file->outer);
	if (lseek(file->fd, 0, SEEK_SET) == 0)
		file->peeked = 0;
	file->outer = new_outer_reader(file);
	file->next_index = 0;
	archive_read_set_read_callback(file->outer, read_file);
	if (lseek(file->fd, 0, SEEK_SET) == 0) {
		file->peeked = 0;
		archive_read_set_seek_callback(file->outer, seek_file);
	}
	archive_read_set_callback_data(file->outer, file);
	return archive_read_open1(file->outer) == ARCHIVE_OK ? 0 : failed(file, file->outer, error);
}

int text_file__seek(struct text_file *file, size_t index, const char **name, struct error *error)
{
	struct archive_entry *entry = NULL;

	close_member(file);
	if ((!file->outer || index < file->next_index) && rewind_file(file, error))
		return -EIO;
	while (file->next_index <= index) {
		int status = archive_read_next_header(file->outer, &entry);

		if (status == ARCHIVE_EOF)
			return 0;
		if (status < ARCHIVE_WARN)
			return failed(file, file->outer, error);
		file->next_index += archive_entry_filetype(entry) == AE_IFREG;
	}
	file->at_start = true;
	if (archive_format(file->outer) == ARCHIVE_FORMAT_RAW) {
		*name = file->name;
		return 1;
	}
	*name = archive_entry_pathname(entry) ?: "";
	file->inner = new_reader();
	if (archive_read_open(file->inner, file, NULL, read_member, NULL) != ARCHIVE_OK ||
	    archive_read_next_header(file->inner, &entry) < ARCHIVE_WARN)
		return failed(file, file->inner, error);
	return 1;
}

/* PowerShell's `>` writes UTF-16. These two encodings are built into a static glibc. */
static iconv_t decoder_for(struct view text)
{
	bool little = view__starts(text, "\xff\xfe");

	if (!little && !view__starts(text, "\xfe\xff"))
		return NULL;
	iconv_t decoder = iconv_open("UTF-8", little ? "UNICODELITTLE" : "UNICODEBIG");
	return (intptr_t)decoder == -1 ? NULL : decoder;
}

static struct view decode(struct text_file *file, struct view text)
{
	view__append(text, &file->undecoded);

	size_t size = arrlenu(file->undecoded), left = size, room = 2 * size + 1;

	arrsetlen(file->decoded, room);

	char *from = file->undecoded, *to = file->decoded;

	/* Surrogates are skipped: only the application prints them. */
	while (iconv(file->decoder, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ &&
	       left >= 2) {
		from += 2;
		left -= 2;
	}
	arr_drop_first(file->undecoded, size - left);
	return (struct view){ file->decoded, to };
}

int text_file__read(struct text_file *file, struct view *text, struct error *error)
{
	struct archive *reader = file->inner ?: file->outer;
	const void *bytes;
	size_t size = 0;
	la_int64_t offset;

	if (archive_format(reader) == ARCHIVE_FORMAT_EMPTY)
		return 0;
	while (!size) {
		int status = archive_read_data_block(reader, &bytes, &size, &offset);

		if (status != ARCHIVE_OK)
			return status == ARCHIVE_EOF ? 0 : failed(file, reader, error);
	}
	*text = (struct view){ bytes, (const char *)bytes + size };
	if (file->at_start)
		file->decoder = decoder_for(*text);
	file->at_start = false;
	if (file->decoder)
		*text = decode(file, *text);
	return 1;
}
