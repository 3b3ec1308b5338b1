/* Writes a recording by hand, so that what the report must say is known. Times are in ns. */
#pragma once

#include "model/report.h"
#include "recording/recorder.h"

#define SCRIPT_START (1000 * SECOND) /* when the trace, and every JVM's uptime, begins */

struct script {
	struct recorder *recorder;
	int fd;
	uint32_t cpus;
	int64_t now_ns; /* since SCRIPT_START: the caller moves it on */
	int64_t steal_ns;
	uint32_t running[CPU_LIMIT];
};

/* Writes to `fd`, or with -1 to memory. Every CPU starts idle. */
struct script *script__new(int fd, uint32_t cpus);
/* A JDK 17 that may use every CPU. `flags` alternates names and values up to a NULL, or is NULL. */
void script__jvm(struct script *script, uint32_t pid, const char *collector,
		 const char *const *flags);
/* Gives a JVM another source than its log. */
void script__source(struct script *script, uint32_t pid, Rec__Source__Kind kind);
/* BPF's sighting of the JVM's safepoint state, at the end of a run of that length. */
void script__safepoint(struct script *script, uint32_t pid, uint32_t state, int64_t run_ns);
/* A task that exists, asleep. One that is made after time has moved on is born then. */
void script__task(struct script *script, uint32_t tid, uint32_t pid, const char *name);

/* Gives the CPU to `tid`, 0 for idle. `how` is how its holder leaves: enum leave. */
void script__switch(struct script *script, uint16_t cpu, uint32_t tid, uint8_t how);
/* Any other kind of event. `values` may be NULL. */
void script__event(struct script *script, enum event_kind kind, uint32_t tid, uint16_t cpu,
		   const int64_t *values);
/* Wakes a task, and gives it the CPU at once. */
void script__run(struct script *script, uint16_t cpu, uint32_t tid);

void script__log(struct script *script, uint32_t pid, const char *format, ...) PRINTF_LIKE(3);
/* Logs, with exact stamps, a phase that began at `start_ns` and ends now. */
void script__phase(struct script *script, uint32_t pid, int gc_id, const char *name,
		   int64_t start_ns);
void script__flush(struct script *script);

/* Ends the recording now, frees the script, and returns the descriptor. */
int script__end(struct script *script);
/* Ends it, analyses it and diagnoses it. NULL options keep all phases. */
struct report *script__report(struct script *script, const struct report_options *options);
/* Analyses what `fd` holds, or returns NULL. */
struct report *report_of_fd(int fd, const struct report_options *options, struct error *error);

/* An stb_ds array of a recording's chunks. */
struct chunk **chunks_of_fd(int fd);
void chunks__free(struct chunk **chunks);

/* Copies the JVM's phases to an stb_ds array, for report_phases__free(). */
void phases__append(struct report_phase **phases, const struct report_jvm *jvm);
