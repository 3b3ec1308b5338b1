#include "jvm/log_files.h"

#include "gclog/stamps.h"
#include "host/procfs.h"

#include <libgen.h>
#include <sys/sysmacros.h>

#define SAMPLE_BYTES (64 << 10)
#define STAMP_CHARACTERS "0123456789.,:+-TZ# "
/* Bounds on the hunt for a log that no option names. */
#define MAX_DESCRIPTORS 4096
#define MAX_SAMPLES 16
#define OWN_LOG_TOLERANCE_S 2

static const struct log_file no_file = { .fd = -1, .descriptor = -1, .folder = -1 };

/* The link's own mode says how the descriptor was opened, and asks nothing of the file's disk. */
static bool is_writing(const struct process *process, int descriptor)
{
	struct stat link;
	char name[32];

	snprintf(name, sizeof(name), "fd/%d", descriptor);
	return fstatat(process->dir, name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
	       (link.st_mode & S_IWUSR);
}

bool process__holds(const struct process *process, int descriptor, const struct stat *file)
{
	struct statx held;
	char name[32];

	snprintf(name, sizeof(name), "fd/%d", descriptor);
	return descriptor >= 0 &&
	       statx(process->dir, name, AT_STATX_DONT_SYNC, STATX_INO, &held) == 0 &&
	       held.stx_ino == file->st_ino &&
	       makedev(held.stx_dev_major, held.stx_dev_minor) == file->st_dev;
}

int process__find_writer(const struct process *process, const char *name, const struct stat *file)
{
	AUTO_ARRAY int32_t *descriptors = procfs__numbers(process->dir, "fd");

	arr_each (descriptor, descriptors) {
		AUTO_FREE char *path = procfs__link(process->dir, "fd/%d", *descriptor);

		if (path && path[0] == '/' && starts_with(strrchr(path, '/') + 1, name) &&
		    is_writing(process, *descriptor) && process__holds(process, *descriptor, file))
			return *descriptor;
	}
	return -1;
}

int64_t log_record__uptime(const char *line, size_t length, int64_t zero_epoch_ns)
{
	struct view text = { line, line + length }, brackets = decorators__find(text);
	struct gclog_stamp stamp = NO_STAMP;
	struct clocks clocks = no_clocks;

	if (view__size(brackets)) {
		decorators__read(&clocks, brackets, &stamp);
	} else if (is_digit(view__peek(text, 0))) {
		/* JDK 8's stamps end in ": ", unlike the figures that start a continued record. */
		text.end = line;
		while (text.end < line + length && strchr(STAMP_CHARACTERS, *text.end))
			text.end++;
		if (view__ends(text, ": "))
			legacy_stamps__read(&clocks, text, &stamp);
	}
	if (stamp.uptime.ns == UNKNOWN && stamp.epoch.ns != UNKNOWN && zero_epoch_ns != UNKNOWN)
		return stamp.epoch.ns - zero_epoch_ns;
	return stamp.uptime.ns;
}

char *log_file__last_records(int fd)
{
	struct gclog *filter = gclog__new(NULL);
	AUTO_FREE char *sample = xrealloc(NULL, SAMPLE_BYTES);
	char *kept = NULL;
	struct stat about;

	if (fstat(fd, &about) == 0) {
		off_t size = MIN(about.st_size, SAMPLE_BYTES);

		size = pread(fd, sample, size, about.st_size - size);
		gclog__filter(filter, sample, MAX(size, 0), &kept);
	}
	gclog__free(filter);
	return kept;
}

void log_file__close(struct log_file *file)
{
	close_fd(&file->fd);
	close_fd(&file->folder);
	free(file->path);
	*file = no_file;
}

static int open_descriptor(struct log_file *file, const struct process *process, int descriptor)
{
	int fd = is_writing(process, descriptor) ? process__open_descriptor(process, descriptor)
						 : -EBADF;

	if (fd < 0)
		return fd;
	char *path = procfs__link(process->dir, "fd/%d", descriptor) ?: xstrdup("?");
	char *deleted = strstr(path, " (deleted)");
	if (deleted)
		*deleted = '\0';
	*file = (struct log_file){ fd, descriptor, process__open_folder_of(process, path), path };
	return 0;
}

/* Two logs may have one name in different folders, so the most parts in common wins. */
static int descriptor_of(const struct process *process, const struct log_output *output)
{
	AUTO_ARRAY int32_t *descriptors = procfs__numbers(process->dir, "fd");
	int best = -1, best_parts = 0, all_parts = log_output__match(output, output->name);

	for (ptrdiff_t i = 0; i < arrlen(descriptors) && best_parts < MAX(all_parts, 1); i++) {
		AUTO_FREE char *path = procfs__link(process->dir, "fd/%d", descriptors[i]);
		int parts = path && path[0] == '/' ? log_output__match(output, path) : 0;

		if (parts > best_parts && is_writing(process, descriptors[i])) {
			best = descriptors[i];
			best_parts = parts;
		}
	}
	return best;
}

static void try_output(struct log_search *search, const struct process *process,
		       const struct log_output *output, bool legacy)
{
	int descriptor = log_output__descriptor(output);
	bool named = descriptor < 0;

	/* Probes can stamp unified lines themselves. */
	search->piped |= output->stamped || !legacy;
	if (!output->stamped)
		return;
	int status = open_descriptor(&search->file, process,
				     named ? descriptor_of(process, output) : descriptor);
	search->file.rewinds = status == 0 && named && legacy;
	if (status && status != -EINVAL && status != -EBADF && status != -ENOENT)
		fail(&search->why, -status, "Its GC log %s cannot be read (%s): %s.", output->name,
		     strerror(-status),
		     geteuid() ? "run gcwhy as root" : "name a readable copy with --log");
}

/* It is this JVM's own log if the last record was stamped when the file was last written. */
static bool is_own_log(int fd, int64_t zero_epoch_ns)
{
	AUTO_ARRAY char *records = log_file__last_records(fd);
	int64_t uptime = UNKNOWN;
	struct stat about;

	for (ptrdiff_t at = arrlen(records) - 1; at >= 0 && uptime == UNKNOWN; at--)
		if (at == 0 || records[at - 1] == '\n')
			uptime = log_record__uptime(records + at, arrlen(records) - at, UNKNOWN);
	if (uptime == UNKNOWN || fstat(fd, &about))
		return false;
	int64_t stamp_s = (zero_epoch_ns + uptime) / SECOND;
	return about.st_mtime >= stamp_s - OWN_LOG_TOLERANCE_S &&
	       about.st_mtime <= stamp_s + OWN_LOG_TOLERANCE_S;
}

/* For a log that `jcmd VM.log` added, or whose option we cannot see or is a symlink. */
static void try_unnamed(struct log_search *search, const struct process *process,
			int64_t zero_epoch_ns)
{
	AUTO_ARRAY int32_t *descriptors = procfs__numbers(process->dir, "fd");
	int samples = 0;

	for (ptrdiff_t i = 0; i < MIN(arrlen(descriptors), MAX_DESCRIPTORS); i++) {
		AUTO_FREE char *path = procfs__link(process->dir, "fd/%d", descriptors[i]);
		bool likely = path && path[0] == '/' && strcasestr(path, "gc");

		if (!likely || samples == MAX_SAMPLES ||
		    open_descriptor(&search->file, process, descriptors[i]))
			continue;
		if (is_own_log(search->file.fd, zero_epoch_ns))
			break;
		samples++;
		log_file__close(&search->file);
	}
}

struct log_search log_files__search(const struct process *process,
				    const struct description *description, int64_t zero_epoch_ns)
{
	const struct log_options *logs = &description->logs;
	struct log_search search = { .file = no_file };
	bool only_poor_logs = false;

	for (int worth = LOG_MAX_WORTH; worth > 0; worth--)
		arr_each (output, logs->outputs)
			if (search.file.fd < 0 &&
			    log_output__worth(output, description->collector) == worth)
				try_output(&search, process, output, logs->legacy);
	arr_each (output, logs->outputs)
		only_poor_logs |= output->content && !search.piped;
	if (search.file.fd < 0 && !only_poor_logs && zero_epoch_ns != UNKNOWN)
		try_unnamed(&search, process, zero_epoch_ns);
	return search;
}

int log_file__open_named(struct log_file *file, const char *path, const struct process *process,
			 struct error *error)
{
	char *real = realpath(path, NULL);
	int fd = -errno;
	struct stat about;

	*file = no_file;
	if (real) {
		AUTO_FREE char *folder = xstrdup(real);

		file->folder = open(dirname(folder), O_PATH | O_DIRECTORY | O_CLOEXEC);
		fd = open_regular_in(AT_FDCWD, real);
	} else if (fd == -ENOENT && process && path[0] == '/') {
		fd = process__open_file(process, path);
		fd = fd == -EACCES ? -ENOENT : fd;
		file->folder = process__open_folder_of(process, path);
	}
	file->path = real ?: xstrdup(path);
	if (fd < 0) {
		log_file__close(file);
		if (fd == -EINVAL)
			return fail(error, EINVAL,
				    "--log %s is not a regular file: name the GC log, or leave out "
				    "--log and a log on a pipe is read by probes",
				    path);
		return fail(error, -fd, "cannot read --log %s (%s): %s", path, strerror(-fd),
			    fd == -EACCES
				    ? "run gcwhy as root"
				    : "check the path, or leave out --log and the log is found");
	}
	file->fd = fd;
	if (process && fstat(fd, &about) == 0)
		file->descriptor = process__find_writer(process, "", &about);
	return 0;
}
