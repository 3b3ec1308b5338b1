/* Follows one GC log through rotation, truncation and deletion, and passes on its GC records. */
#pragma once

#include "jvm/log_files.h"

struct log_sink {
	void *context;
	/* Whole lines. `past` ones come first, and were written before the trace began. */
	void (*text)(void *context, const char *bytes, size_t size, bool past);
	void (*loss)(void *context, const char *how);
};

/* Where the trace begins in what the log already holds. */
struct log_start {
	int64_t uptime_ns; /* of the JVM when the trace began; negative if it was not yet born */
	int64_t uptime_now_ns; /* a later stamp is from an earlier JVM that wrote the same file */
	int64_t zero_epoch_ns; /* the wall-clock time of uptime zero */
	bool past;	       /* pass on the end of what came before, too */
};

/* Takes over the file. These block for as long as its disk does. */
struct log_tail *log_tail__new(const struct process *process, struct log_file *file,
			       const struct log_start *start, const struct log_sink *sink);

enum log_poll {
	LOG_FOLLOWED,
	LOG_ROTATED,
	LOG_UNHELD, /* the JVM does not have it open, and it has no successor */
};

/* Reads what has been written since the last call. */
enum log_poll log_tail__poll(struct log_tail *tail);
void log_tail__free(struct log_tail *tail);
