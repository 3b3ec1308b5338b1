#include "live/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/analysis.h"

#define PARTIAL ".part"
/* Names sort by age. A file that was renamed, or that `trace` or `top` wrote, does not match. */
#define OWN_NAME "^gcwhy-watch-[0-9]{8}T[0-9]{6}\\.[0-9]{3}Z(-[0-9]+)?\\.rec(\\" PARTIAL ")?$"

int store__prepare(const struct store *store, struct error *error)
{
	char *inside = xasprintf("%s/.", store->path);
	bool usable =
		(!mkdir(store->path, 0700) || errno == EEXIST) && !access(inside, W_OK | X_OK);
	int code = errno;

	free(inside);
	return usable ? 0
		      : fail(error, code, "cannot write recordings to %s: %s", store->path,
			     strerror(code));
}

/* The name alone is not trusted: it must be a recording, and this user's. */
static bool is_own(int directory, const char *name, int64_t *bytes)
{
	struct recording_header header;
	struct stat file;

	if (fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) || !S_ISREG(file.st_mode) ||
	    file.st_uid != geteuid())
		return false;
	int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	if (fd < 0)
		return false;
	ssize_t size = read(fd, &header, sizeof(header));

	close(fd);
	*bytes = file.st_size;
	return size > 0 && reader__recognises(&header, size);
}

/* Keeps the newest that fit beside the spared one, and none before the first that does not. */
static void make_room(int directory, int64_t room, const char *spared)
{
	struct dirent **entries = NULL;
	regex_t pattern;
	int64_t bytes;

	if (regcomp(&pattern, OWN_NAME, REG_EXTENDED | REG_NOSUB))
		return;
	if (spared && is_own(directory, spared, &bytes))
		room -= bytes;
	for (int i = scandirat(directory, ".", &entries, NULL, alphasort) - 1; i >= 0; i--) {
		const char *name = entries[i]->d_name;

		if (strcmp(name, spared ?: "") != 0 && !regexec(&pattern, name, 0, NULL, 0) &&
		    is_own(directory, name, &bytes)) {
			room -= bytes;
			if (room < 0)
				unlinkat(directory, name, 0);
		}
		free(entries[i]);
	}
	free(entries);
	regfree(&pattern);
}

static char *new_name(const struct store *store, int64_t pid)
{
	int64_t now_ns = clock_ns(CLOCK_REALTIME);
	time_t seconds = now_ns / SECOND;
	char stamp[32], tag[24] = "";
	struct tm utc;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
	if (pid != UNKNOWN)
		snprintf(tag, sizeof(tag), "-%" PRId64, pid);
	return xasprintf("gcwhy-%s%s.%03dZ%s.rec", store->max_bytes ? "watch-" : "", stamp,
			 (int)(now_ns / MSEC % 1000), tag);
}

static int copy_in(int directory, const char *name, int snapshot, off_t size)
{
	char *partial = xasprintf("%s" PARTIAL, name);
	int fd = openat(directory, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int code = fd < 0 ? errno : 0;

	for (off_t done = 0; !code && done < size;) {
		ssize_t sent = sendfile(fd, snapshot, &done, size - done);

		code = sent > 0 ? 0 : sent < 0 ? errno : EIO;
	}
	if (fd >= 0) {
		if (close(fd) && !code)
			code = errno;
		if (!code && renameat(directory, partial, directory, name))
			code = errno;
		if (code)
			unlinkat(directory, partial, 0);
	}
	free(partial);
	return code;
}

int store__save(const struct store *store, int snapshot, int64_t pid, char **path,
		struct error *error)
{
	if (snapshot < 0)
		return fail(error, -snapshot, "cannot copy the latest events in memory: %s",
			    strerror(-snapshot));
	int status = store__prepare(store, error); /* weeks may have passed since the first time */

	if (status)
		return status;
	off_t size = lseek(snapshot, 0, SEEK_END);
	char *name = new_name(store, pid);
	int directory = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int code = directory < 0 ? errno : 0;

	if (!code) {
		if (store->max_bytes)
			make_room(directory, store->max_bytes - size, store->spared);
		code = copy_in(directory, name, snapshot, size);
		close(directory);
	}
	if (!code)
		*path = xasprintf("%s/%s", store->path, name);
	free(name);
	return code ? fail(error, code, "cannot save a recording in %s: %s", store->path,
			   strerror(code))
		    : 0;
}
