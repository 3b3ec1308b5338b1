/*
 * Phases for a JVM with no log file to follow: the lines of a piped log or the edges of phases,
 * both from uprobes, or else the JVM's perf counters. It records LogText, Mark and Note facts.
 * Every call may block as the jvm calls do.
 */
#pragma once

#include "jvm/heap_counters.h"
#include "model/terms.h"
#include "recording/recorder.h"

struct probe_target {
	const struct jvm *jvm; /* loaded */
	int32_t pid;
	enum collector collector; /* may be unknown; knowing it saves probes */
	struct recorder *recorder;
};

/* One way to learn a JVM's phases. Each source's own state starts with this. */
struct probe_source {
	Rec__Source__Kind kind;
	void (*poll)(struct probe_source *source);
	void (*free)(struct probe_source *source);
	int fd; /* readable when a poll cannot wait for the interval; or -1 */
	int64_t interval_ns;
};

/* Each gives NULL and the reason if something is lacking. The target must outlive it. */
struct probe_source *log_probes__open(const struct probe_target *target, struct error *error);
struct probe_source *phase_probes__open(const struct probe_target *target, struct error *error);
struct probe_source *counters__open(const struct probe_target *target, struct error *error);

/* The sizes of the old generation and of metaspace. `values` go by enum heap_counter. */
Rec__Sizes sizes_of_counters(const int64_t *values);
/* Sets a size unless it is negative, as one is that could not be read. */
#define SET_SIZE(sizes, field, bytes) SET_KNOWN(sizes, field, (bytes) < 0 ? UNKNOWN : (bytes))
