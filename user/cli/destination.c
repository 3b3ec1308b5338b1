#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_NAMES 10000

/* Takes over `path`. */
static bool create(struct destination *destination, char *path)
{
	destination->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int code = errno;

	if (destination->fd >= 0)
		destination->path = path;
	else
		free(path);
	errno = code;
	return destination->fd >= 0;
}

static bool create_numbered(struct destination *destination, const char *folder, int32_t pid)
{
	time_t now = time(NULL);
	char stem[32];
	struct tm local;

	if (pid)
		snprintf(stem, sizeof(stem), "%d", pid);
	else
		strftime(stem, sizeof(stem), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	if (create(destination, xasprintf("%sgcwhy-%s.rec", folder, stem)))
		return true;
	for (int number = 2; errno == EEXIST && number < MOST_NAMES; number++)
		if (create(destination, xasprintf("%sgcwhy-%s-%d.rec", folder, stem, number)))
			return true;
	return false;
}

int destination__create(struct destination *destination, const char *wanted, int32_t pid,
			struct error *error)
{
	*destination = (struct destination){ .fd = -1 };
	if (wanted ? create(destination, xstrdup(wanted)) : create_numbered(destination, "", pid))
		return 0;
	int code = errno;
	if (wanted && code == EEXIST)
		return fail(error, code,
			    "%s exists, and is never overwritten: remove it, or --save elsewhere",
			    wanted);

	const char *temporary = getenv("TMPDIR");
	char *folder = xasprintf("%s/", temporary && *temporary ? temporary : P_tmpdir);
	if (create_numbered(destination, folder, pid))
		destination->detour = xasprintf("cannot create %s (%s): saving to %s instead",
						wanted ? wanted : "a recording here",
						strerror(code), destination->path);
	else
		destination->detour =
			xasprintf("cannot create %s (%s): the recording will not be saved",
				  wanted ? wanted : "a recording here", strerror(code));
	free(folder);
	return 0;
}
