/* A judge for each JVM of a running capture. */
#pragma once

#include "diagnose/judge.h"

/* Starts zeroed. */
struct judges {
	struct jvm_judge *jvms;
	struct judged *judged; /* of the latest report's JVMs, in its order */
};

/* Takes each of the feed's reports, in turn, and forgets the JVMs that it lacks. */
void judges__add(struct judges *judges, const struct report *report);
void judges__release(struct judges *judges);

/* A part of the judgement's harm as a share of its span, or "?". */
struct figure judgement__share(const struct judgement *judgement, int64_t ns);
