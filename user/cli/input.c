/* The files that `report` and `diff` are given. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/commands.h"
#include "diagnose/diagnose.h"

#define PEEK_SIZE 32
#define PEEK_RETRY_MS 5

static const char *const standard_input = "-";

/* tee() copies from a pipe without taking, so that a log can still be streamed from its start. */
static ssize_t peek_pipe(int fd, char *start, size_t size)
{
	for (bool last = false;;) {
		int copy[2];

		if (pipe2(copy, O_CLOEXEC))
			return -1;
		ssize_t got = tee(fd, copy[1], size, 0);
		if (got > 0)
			got = read(copy[0], start, got);
		close(copy[0]);
		close(copy[1]);
		if (got <= 0 || (size_t)got == size || last)
			return got;
		last = poll(&(struct pollfd){ .fd = fd }, 1, PEEK_RETRY_MS) > 0; /* hung up */
	}
}

static bool starts_as_recording(int fd, mode_t mode)
{
	char start[PEEK_SIZE];
	ssize_t size = S_ISFIFO(mode)	? peek_pipe(fd, start, sizeof(start))
		       : S_ISSOCK(mode) ? recv(fd, start, sizeof(start), MSG_PEEK | MSG_WAITALL)
					: pread(fd, start, sizeof(start), 0);

	return size > 0 && reader__recognises(start, size);
}

bool input__is_recording(const char *path)
{
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return false;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	bool found = starts_as_recording(fd, file.st_mode);
	close(fd);
	return found;
}

int input__read_recording(int fd, const char *name, const struct report_options *options,
			  struct report **report, struct error *error)
{
	struct reader *reader = NULL;
	int status = reader__open(fd, name, &reader, error);

	status = status ?: analysis__of_recording(reader, options, report, error);
	reader__free(reader);
	return status;
}

/* The reader seeks, so a recording that comes down a pipe goes to a file first. */
static int analyse_piped_recording(int fd, const char *name, const struct report_options *options,
				   struct report **report, struct error *error)
{
	FILE *copy = tmpfile();
	char block[1 << 16];
	ssize_t size = -1;
	int status;

	while (copy && (size = read(fd, block, sizeof(block))) > 0 && fwrite(block, size, 1, copy))
		continue;
	if (size || fseek(copy, 0, SEEK_SET))
		status = fail(error, errno, "cannot keep a copy of %s (%s): name its file instead",
			      name, strerror(errno));
	else
		status = input__read_recording(fileno(copy), name, options, report, error);
	if (copy)
		fclose(copy);
	return status;
}

/* Opening a named pipe again would wait for a writer that may have gone. */
static int analyse_piped_log(int fd, const struct report_options *options, struct report **report,
			     struct error *error)
{
	int saved = dup(STDIN_FILENO);

	dup2(fd, STDIN_FILENO);
	int status = analysis__of_logs(&standard_input, 1, options, report, error);
	if (saved >= 0) {
		dup2(saved, STDIN_FILENO);
		close(saved);
	}
	return status;
}

static int analyse_one(const char *path, const struct report_options *options,
		       struct report **report, struct error *error)
{
	bool standard = strcmp(path, standard_input) == 0;
	const char *name = standard ? "standard input" : path;
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat file;
	int status;

	if (fd < 0 || fstat(fd, &file))
		status = fail(error, errno, "cannot read %s: %s", name, strerror(errno));
	else if (!starts_as_recording(fd, file.st_mode))
		status = S_ISFIFO(file.st_mode)
				 ? analyse_piped_log(fd, options, report, error)
				 : analysis__of_logs(&path, 1, options, report, error);
	else if (S_ISREG(file.st_mode))
		status = input__read_recording(fd, name, options, report, error);
	else
		status = analyse_piped_recording(fd, name, options, report, error);
	if (fd >= 0)
		close(fd);
	return status;
}

int input__analyse(const char *const *paths, size_t count, const struct report_options *options,
		   struct report **report, struct error *error)
{
	for (size_t i = 0; count > 1 && i < count; i++)
		if (input__is_recording(paths[i]))
			return fail(error, EINVAL,
				    "%s is a recording: report on it alone, or compare two with "
				    "gcwhy diff",
				    paths[i]);
	int status = count == 1 ? analyse_one(paths[0], options, report, error)
				: analysis__of_logs(paths, count, options, report, error);
	char *names = NULL;

	if (status)
		return status;
	diagnose(*report);
	for (size_t i = 0; i < count; i++)
		text__append(&names, "%s%s", i ? " " : "", paths[i]);
	(*report)->input = strings__add(&(*report)->strings, names);
	free(names);
	return 0;
}
