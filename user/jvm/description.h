/* What a JVM is and how it was set up. It holds nothing of the application but its name. */
#pragma once

#include "jvm/jvm.h"
#include "jvm/log_options.h"
#include "jvm/vmstructs.h"
#include "model/terms.h"

struct description {
	char *name, *jdk; /* the version may be NULL */
	int jdk_major;	  /* 0: unknown */
	enum collector collector;
	struct vm_flag *flags; /* stb_ds; the GC-related ones that are known */
	struct log_options logs;
	bool exact; /* from its memory; otherwise from its command line, which may not have all */
};

void description__read(struct description *description, const struct jvm *jvm);
void description__free(struct description *description);
/* A flag's number, 1 or 0 for a boolean, or UNKNOWN. */
int64_t description__flag(const struct description *description, const char *name);

/* The parts of that which need no JVM. Arguments are stb_ds arrays. */

/* Picks the options out of a launcher's words. Returns the allocated main class or jar, or NULL. */
char *command_line__split(char *const *words, char ***options);
/* Takes flags, collector and logs from the options, where the JVM's memory did not give them. */
void description__add_options(struct description *description, char *const *options);
/* From HotSpot's own version: "17.0.15+6-Debian", or "25.112-b16" for 1.8.0_112. */
void description__set_version(struct description *description, const char *release);
