#include "support/scratch.h"

#include "base/base.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char *folder, *home;

int scratch__enter(void **state)
{
	(void)state;
	home = getcwd(NULL, 0);
	folder = xasprintf("%s/gcwhy-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
	(void)about, (void)kind, (void)walk;
	return remove(path);
}

int scratch__leave(void **state)
{
	int status = chdir(home) || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	(void)state;
	free(folder);
	free(home);
	return status;
}

void scratch__write(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	if (!file || fputs(text, file) < 0 || fclose(file))
		abort();
}
