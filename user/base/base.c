#include "base/base.h"

#include <stdarg.h>

#include "base/text.h"

static void *or_die(void *memory)
{
	if (memory)
		return memory;
	fputs("gcwhy: out of memory\n", stderr);
	_exit(1);
}

void *xcalloc(size_t count, size_t size)
{
	return or_die(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *old, size_t size)
{
	return or_die(realloc(old, MAX(size, 1)));
}

void *xreserve(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return or_die(memory == MAP_FAILED ? NULL : memory);
}

void free_pointer(void *variable)
{
	free(*(void **)variable);
}

void free_array(void *variable)
{
	arrfree(*(char **)variable);
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

char *xstrdup(const char *text)
{
	return or_die(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return or_die(length < 0 ? NULL : text);
}

int fail(struct error *error, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return -code;
}

void complain(const char *format, ...)
{
	char line[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	AUTO_FREE char *clean = text__clean(line);
	fprintf(stderr, "gcwhy: %s\n", clean);
}

int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}
