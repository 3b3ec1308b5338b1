#include "capture/logtail/log_family.h"

#include "host/process.h"
#include "host/procfs.h"
#include "jvm/log_options.h"

#include <ctype.h>

#define CURRENT ".current"
#define MAX_RELATIVES 2048

char *log_family__name(const char *path)
{
	const char *name = basename(path);

	return xasprintf("%.*s", (int)(log_path__end(name) - name), name);
}

static bool parse_index(const char *suffix, long *index)
{
	char *end;

	*index = -1;
	if (suffix[0] != '.' || !isdigit((uint8_t)suffix[1]))
		return !*suffix;
	*index = strtol(suffix + 1, &end, 10);
	return *index < MAX_RELATIVES && (!*end || strcmp(end, CURRENT) == 0);
}

static struct log_relative *read_folder(int folder, const char *name, uid_t owner)
{
	DIR *entries = open_folder(folder, ".");
	struct log_relative *all = NULL, one = { .index = 0 };

	if (!entries)
		return NULL;
	for (const struct dirent *entry;
	     (entry = readdir(entries)) && arrlen(all) < MAX_RELATIVES;) {
		if (!starts_with(entry->d_name, name) ||
		    !parse_index(entry->d_name + strlen(name), &one.index) ||
		    fstatat(dirfd(entries), entry->d_name, &one.about, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(one.about.st_mode) || one.about.st_uid != owner)
			continue;
		snprintf(one.name, sizeof(one.name), "%s", entry->d_name);
		arrput(all, one);
	}
	closedir(entries);
	return all;
}

DEFINE_ORDER(by_age, struct log_relative,
	     compare_times(a->about.st_mtim, b->about.st_mtim) ?: COMPARE(a->rank, b->rank))
DEFINE_ORDER(by_youth, struct log_relative, by_age(b, a))

/* A rank is the shorter way round the ring from `file`, and the active file comes last of all. */
static long set_ranks(struct log_relative *all, const struct stat *file)
{
	long ring = 1, own = 0, own_rank = 0;

	arr_each (relative, all) {
		ring = MAX(ring, relative->index + 1);
		if (is_same_file(&relative->about, file))
			own = MAX(relative->index, 0);
	}
	arr_each (relative, all) {
		long ahead = (relative->index - own + ring) % ring;

		relative->rank = ahead > ring / 2 ? ahead - ring : ahead;
		if (relative->index < 0 || strstr(relative->name, CURRENT))
			relative->rank = LONG_MAX;
		if (is_same_file(&relative->about, file))
			own_rank = relative->rank;
	}
	return own_rank;
}

struct log_relative *log_family__list(int folder, const char *name, const struct stat *file,
				      bool newer)
{
	AUTO_ARRAY struct log_relative *all = read_folder(folder, name, file->st_uid);
	struct log_relative own = { .about = *file, .rank = set_ranks(all, file) }, *chosen = NULL;

	arr_each (relative, all)
		if (!is_same_file(&relative->about, file) && (by_age(relative, &own) > 0) == newer)
			arrput(chosen, *relative);
	arr_sort(chosen, newer ? by_age : by_youth);
	return chosen;
}

int log_relative__open(const struct log_relative *relative, int folder)
{
	int fd = open_regular_in(folder, relative->name);
	struct stat about;

	if (fd >= 0 && (fstat(fd, &about) || !is_same_file(&about, &relative->about)))
		close_fd(&fd);
	return fd;
}
