/* What every module uses: units, allocation, containers and errors. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define USEC 1000LL
#define MSEC 1000000LL
#define SECOND 1000000000LL
#define HOUR (3600 * SECOND)

/* The value of any int64_t that was not measured. It is shown as unknown, never as zero. */
#define UNKNOWN INT64_MIN

#define NEVER INT64_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* These end the program with a message when memory runs out, so they never return NULL. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
/* Zeroed memory that costs nothing until it is touched. munmap() frees it. */
void *xreserve(size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Growing arrays (arrput, arrlen, arrfree) and hash maps (hmput, shput) come from stb_ds. */
#define STBDS_REALLOC(context, old, size) xrealloc(old, size)
#define STBDS_FREE(context, old) free(old)
#include <stb/stb_ds.h>

/* Visits each element of an stb_ds array through the pointer `item`. */
#define arr_each(item, array)                                                                      \
	for (typeof((array)[0]) *(item) = (array); (item) && (item) < (array) + arrlen(array);     \
	     (item)++)

/* Appends `count` elements. */
#define arr_append(array, elements, count)                                                         \
	((count) ? (void)memcpy(arraddnptr(array, count), elements, (count) * sizeof((array)[0]))  \
		 : (void)0)

#define arr_copy(array)                                                                            \
	({                                                                                         \
		typeof((array)[0]) *copy_ = NULL;                                                  \
		arr_append(copy_, array, arrlenu(array));                                          \
		copy_;                                                                             \
	})

/* Keeps the first `count` elements at most, and the room. */
#define arr_truncate(array, count)                                                                 \
	((array) ? (void)(stbds_header(array)->length = MIN(arrlenu(array), (size_t)(count)))      \
		 : (void)0)

#define arr_drop_first(array, count) ((count) > 0 ? (void)arrdeln(array, 0, count) : (void)0)

#define arr_sort(array, compare)                                                                   \
	((array) ? qsort(array, arrlenu(array), sizeof((array)[0]), compare) : (void)0)

/* Defines a function for arr_sort(), from an expression that compares the elements `a` and `b`. */
#define DEFINE_ORDER(name, type, comparison)                                                       \
	static int name(const void *left, const void *right)                                       \
	{                                                                                          \
		const typeof(type) *a = left, *b = right;                                          \
		return comparison;                                                                 \
	}

/* Binary search: how many of a sorted array's first elements, seen as `item`, pass the test. */
#define arr_count_leading(item, array, test)                                                       \
	({                                                                                         \
		ptrdiff_t low_ = 0, high_ = arrlen(array);                                         \
		while (low_ < high_) {                                                             \
			ptrdiff_t middle_ = (low_ + high_) / 2;                                    \
			const typeof((array)[0]) *(item) = &(array)[middle_];                      \
			if (test)                                                                  \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

/* Visits each entry of an stb_ds hash map, in the order of their making. */
#define map_each(entry, map)                                                                       \
	for (typeof((map)[0]) *(entry) = (map); (entry) && (entry) < (map) + hmlen(map); (entry)++)

/* The entry with that key, made and zeroed if need be. It is valid until the next is made. */
#define map_entry(map, wanted)                                                                     \
	({                                                                                         \
		typeof((map)[0]) fresh_ = { .key = (wanted) };                                     \
		if (hmgeti(map, fresh_.key) < 0)                                                   \
			hmputs(map, fresh_);                                                       \
		hmgetp(map, fresh_.key);                                                           \
	})

/* A local variable with one of these must be initialised, and is released as its scope ends. */
#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_ARRAY __attribute__((cleanup(free_array)))
#define AUTO_CLOSE __attribute__((cleanup(close_fd)))

void free_pointer(void *variable);
void free_array(void *variable);
/* Closes a descriptor unless it is negative, and sets it to -1. */
void close_fd(int *fd);

/* One line for the user: what failed, on what, and the cure. */
struct error {
	char message[512];
};

/* Fills in `error` and returns -code, so that a caller can `return fail(...)`. */
int fail(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3);

/* One line on standard error, behind "gcwhy: ", with untrusted names in it made safe. */
void complain(const char *format, ...) PRINTF_LIKE(1);

int64_t clock_ns(clockid_t clock);

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

struct interval {
	int64_t start_ns, end_ns;
};

static inline int64_t overlap(int64_t start, int64_t end, int64_t from, int64_t to)
{
	return MAX(MIN(end, to) - MAX(start, from), 0);
}

/* A sum that passes over what is unknown, and that no figure in a log can make overflow. */
static inline int64_t known_sum(int64_t sum, int64_t more)
{
	if (sum == UNKNOWN || more == UNKNOWN)
		return MAX(sum, more);
	return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}

static inline double to_ms(int64_t ns)
{
	return (double)ns / MSEC;
}
