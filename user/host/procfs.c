#include "host/procfs.h"

#include "host/clock.h"

#include <ctype.h>
#include <stdarg.h>

#define PF_EXITING 4

bool small_file__read(struct small_file *file, int dir, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t size = fd < 0 ? -1 : read(fd, file->text, sizeof(file->text) - 1);

	file->text[MAX(size, 0)] = '\0';
	return size > 0;
}

/* What follows `key` and any blanks on the line that starts with it, or NULL. */
static const char *after_key(const struct small_file *file, const char *key)
{
	for (const char *at = file->text; (at = strstr(at, key)); at++)
		if (at == file->text || at[-1] == '\n')
			return at + strlen(key) + strspn(at + strlen(key), " \t");
	return NULL;
}

int64_t small_file__number(const struct small_file *file, const char *key)
{
	const char *value = after_key(file, key);

	if (!value)
		return UNKNOWN;
	const char *digits = *value == '-' ? value + 1 : value;
	return isdigit((uint8_t)*digits) ? strtoll(value, NULL, 10) : UNKNOWN;
}

int32_t status__inner_id(const struct small_file *status, int32_t outer_id)
{
	const char *ids = after_key(status, "NSpid:");
	int32_t id = outer_id;

	for (char *end; ids && isdigit((uint8_t)*ids); ids = end + (*end == '\t'))
		id = strtol(ids, &end, 10);
	return id;
}

bool task_stat__read(struct task_stat *stat, int dir, int32_t tid)
{
	struct small_file file;
	int64_t start;
	unsigned flags;
	char state;

	if (!(tid ? small_file__read(&file, dir, "task/%d/stat", tid)
		  : small_file__read(&file, dir, "stat")))
		return false;
	/* The name may hold anything, parentheses too. */
	const char *name = strchr(file.text, '('), *rest = strrchr(file.text, ')');
	if (!name || !rest ||
	    sscanf(rest,
		   ") %c %d %*s %*s %*s %*s %u %*s %*s %" SCNd64
		   " %*s %*s %*s %*s %*s %*s %d %" SCNd64 " %*s %" SCNd64,
		   &state, &stat->parent, &flags, &stat->major_faults, &stat->nice, &stat->threads,
		   &start) != 7)
		return false;
	snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(rest - name - 1), name + 1);
	stat->exiting = state == 'Z' || state == 'X' || (flags & PF_EXITING);
	stat->runnable = state == 'R';
	stat->born_ns = host_time_of_start(start);
	return true;
}

DIR *open_folder(int dir, const char *path)
{
	int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		close_fd(&fd);
	return folder;
}

int32_t *procfs__numbers(int dir, const char *path)
{
	DIR *folder = open_folder(dir, path);
	int32_t *numbers = NULL;

	if (!folder)
		return NULL;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((uint8_t)entry->d_name[0]))
			arrput(numbers, atoi(entry->d_name));
	closedir(folder);
	return numbers;
}

int procfs__each_line(int dir, const char *path, void (*visit)(void *context, char *line),
		      void *context)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	int status = file ? 0 : -errno;
	size_t capacity = 0;
	AUTO_FREE char *line = NULL;

	if (!file) {
		close_fd(&fd);
		return status;
	}
	while (getline(&line, &capacity, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		visit(context, line);
	}
	fclose(file);
	return 0;
}

char *procfs__link(int dir, const char *format, ...)
{
	char path[64], target[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	ssize_t size = readlinkat(dir, path, target, sizeof(target));
	return size > 0 ? xasprintf("%.*s", (int)size, target) : NULL;
}
