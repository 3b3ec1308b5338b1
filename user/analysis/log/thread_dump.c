#include "analysis/log/thread_dump.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "model/roles.h"

#define MAX_GC_THREADS 8192

/* Reads up to the closing quote, mending a name that a mail client broke across lines. */
static bool read_name(FILE *file, char *name, size_t size)
{
	bool broken = false;
	size_t length = 0;

	for (int byte; length + 1 < size && (byte = getc_unlocked(file)) != EOF;) {
		if (byte == '"') {
			name[length] = '\0';
			return true;
		}
		broken = byte == '\n' || byte == '\r' || (broken && (byte == '>' || byte == ' '));
		if (!broken)
			name[length++] = (char)byte;
		else if (length && name[length - 1] != ' ')
			name[length++] = ' ';
	}
	return false;
}

/* A file may hold several dumps of one JVM, so each name counts once. */
static void count_threads(FILE *file, struct thread_dump *dump)
{
	struct strings seen = { 0 };
	char name[128];
	int before = '\n';

	for (int byte; (byte = getc_unlocked(file)) != EOF; before = byte) {
		bool opens = byte == '"' && (before <= ' ' || before == '>' || before > '~');

		if (!opens || !read_name(file, name, sizeof(name)))
			continue;
		enum role role = role__of_thread(name);

		if (!role__is_gc_or_vm(role) || strings__has(&seen, name) ||
		    dump->threads[role] >= MAX_GC_THREADS)
			continue;
		strings__add(&seen, name);
		dump->threads[role]++;
		if (collector__of_thread(name) != COLLECTOR_UNKNOWN)
			dump->collector = collector__of_thread(name);
	}
	strings__free(&seen);
}

int thread_dump__read(const char *path, struct thread_dump *dump, struct error *error)
{
	FILE *file = fopen(path, "re");
	int code = file ? 0 : errno;
	int64_t found = 0;

	*dump = (struct thread_dump){ 0 };
	if (file) {
		count_threads(file, dump);
		code = ferror(file) ? errno : 0;
		fclose(file);
	}
	if (code)
		return fail(error, code, "cannot read the thread dump %s: %s", path,
			    strerror(code));
	for (enum role role = 0; role__is_gc_or_vm(role); role++)
		found += dump->threads[role];
	if (!found)
		return fail(error, EINVAL,
			    "%s names no GC thread; --threads takes the output of jstack PID",
			    path);
	return 0;
}
