/* What holds a process back: its CPUs, and the CPU and memory limits of its cgroups. */
#pragma once

#include "host/cgroups.h"
#include "host/process.h"
#include "recording/facts.pb-c.h"

/* Starts zeroed. */
struct limits_reader {
	Rec__Limits fact; /* the last good values; time and pid are the caller's to set */
	char *membership;
	int64_t samples;
	struct cgroup cpu, memory, freezer;
};

/*
 * Updates what can still be read, and keeps the rest. In a container, the calling thread may join
 * the host's cgroup namespace, so it is always the same thread.
 */
void limits_reader__sample(struct limits_reader *limits, const struct process *process, bool last);
/* The part of that which reads the folders of `cpu` and `memory`. */
void limits_reader__read_cgroups(struct limits_reader *limits);
void limits_reader__free(struct limits_reader *limits);
