/* Where a JVM's options send its GC log, and how much each of those outputs tells. */
#pragma once

#include "base/base.h"
#include "model/terms.h"

enum log_content {
	LOG_GC = 1 << 0,     /* a line for each collection */
	LOG_PHASES = 1 << 1, /* ZGC's pauses, and the concurrent phases of the others */
	LOG_CPU = 1 << 2,    /* user, sys and real */
	LOG_SAFEPOINTS = 1 << 3,
};

struct log_output {
	char *name; /* "stdout", "stderr", or a path in which %p and %t are not yet replaced */
	unsigned content;      /* enum log_content */
	bool stamped, precise; /* precise: to the nanosecond */
};

struct log_options {
	struct log_output *outputs; /* stb_ds */
	bool async, legacy;
};

/* The -XX:+Print... flags, which the JVM may have been given while it ran. */
struct print_flags {
	bool legacy; /* JDK 8 or older */
	bool gc, details, stamps;
};

/* `options` is an stb_ds array. */
struct log_options log_options__parse(char *const *options, const struct print_flags *flags);
void log_options__free(struct log_options *logs);

#define LOG_MAX_WORTH 16

/* Higher is better; 0 if the output does not show this collector's pauses. Stamps do not count. */
int log_output__worth(const struct log_output *output, enum collector collector);
/* The descriptor that it names, as "stdout" and "/dev/fd/1" do, or -1. */
int log_output__descriptor(const struct log_output *output);
/* How many trailing parts of `path` agree with its name; 0 if this is not its file. */
int log_output__match(const struct log_output *output, const char *path);
/* Where the name ends, less what /proc and JDK 8's rotation add: "gc.log.3.current (deleted)". */
const char *log_path__end(const char *path);
