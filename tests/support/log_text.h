/* GC logs as text for tests: what the reader makes of one, and the ways in which users wrap one. */
#pragma once

#include "gclog/gclog.h"

enum detail {
	DETAIL_STAMPS = 1 << 0, /* " start=up:1.0005+1 end=...": seconds, plus the width in ms */
	DETAIL_STEPS = 1 << 1,
	DETAIL_FAULTS = 1 << 2,	 /* unread, overlong and dropped lines */
	DETAIL_THREADS = 1 << 3, /* of stalls */
	DETAIL_CAUSES = 1 << 4, /* parts of memory, references, cycles, warnings and the GCLocker */
	DETAIL_RECORDED = DETAIL_STAMPS | DETAIL_STEPS | DETAIL_CAUSES,
	DETAIL_ALL = 31,
};

/* One line for each phase, compilation, warning and run. Times are in milliseconds and sizes in KB.
 */
struct log_listing {
	unsigned details;
	char *text; /* an stb_ds array, which log_listing__take() ends */
};

struct gclog_sink log_listing__sink(struct log_listing *listing);
/* Returns the allocated text, and empties the listing. */
char *log_listing__take(struct log_listing *listing);

/* Each of these returns an allocated string. `piece` is how many bytes are fed at a time. */
char *log_text__list(const char *log, size_t size, size_t piece, unsigned details);
char *log_text__filter(const char *log, size_t size);

enum wrapper {
	WRAP_CRLF,
	WRAP_CR,
	WRAP_BOM,
	WRAP_COLOURED,
	WRAP_NO_BREAK_SPACES,
	WRAP_QUOTED,
	WRAP_KUBECTL,
	WRAP_KUBECTL_PREFIX,
	WRAP_CRI,
	WRAP_JOURNAL,
	WRAP_JOURNAL_ISO,
	WRAP_JOURNAL_JSON,
	WRAP_DOCKER,
	WRAP_COMPOSE,
	WRAP_MAIL,	  /* at 72 columns */
	WRAP_MAIL_QUOTED, /* at 76, then quoted twice */
	WRAP_MAIL_FLOWED, /* at 78, each break keeping its space */
	WRAP_COUNT,
};

char *log_text__wrap(const char *log, enum wrapper wrapper);
/* A file's text, unpacked; of an archive, its first member's. */
char *log_text__load(const char *path);
