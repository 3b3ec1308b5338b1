/* One way to learn a JVM's phases. probes.c takes the first that opens, and polls it. */
#pragma once

#include "capture/uprobes/probes.h"

struct probe_target {
	const struct jvm *jvm;
	int32_t pid;
	enum collector collector;
	struct recorder *recorder;
};

/* Each source's own state starts with this. */
struct probe_source {
	int fd; /* readable when a poll cannot wait for the interval; or -1 */
	int interval_ms;
	void (*poll)(struct probe_source *source);
	void (*free)(struct probe_source *source);
};

/* NULL, with the reason, where the JVM or the kernel lacks something. The target outlives it. */
struct probe_source *log_probes__open(const struct probe_target *target, struct error *error);
struct probe_source *phase_probes__open(const struct probe_target *target, struct error *error);
struct probe_source *counters__open(const struct probe_target *target, struct error *error);
