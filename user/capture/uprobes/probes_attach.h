/*
 * Uprobes on one JVM's libjvm, and the ring that they write to. They sit only on the entries of
 * functions: a return probe would rewrite the JVM's stack, and some seccomp profiles kill for it.
 */
#pragma once

#include "capture/uprobes/probes.h"
#include "symbols/elf.h"

#include "probes_records.h"

/* The programs of bpf/probes.bpf.c. */
enum probe_shape {
	SHAPE_CALL,
	SHAPE_METHOD,
	SHAPE_NAME,
	SHAPE_DECORATIONS,
	SHAPE_LINE,
	SHAPE_PIECE,
	SHAPE_COUNT,
};

struct uprobe_point {
	enum probe_shape shape;
	uint64_t offset; /* in libjvm */
};

struct uprobes_options {
	struct uprobe_point *points; /* an stb_ds array */
	uint32_t ring_bytes;
	uint32_t gc_tag, safepoint_tag;
	void (*take)(void *context, const struct probe_record *record);
	void *context;
};

#define UPROBES_INTERVAL_NS (50 * MSEC)

struct uprobes;

/* Returns NULL, with the reason, if the kernel refuses. */
struct uprobes *uprobes__open(const struct probe_target *target,
			      const struct uprobes_options *options, struct error *error);
int uprobes__fd(const struct uprobes *uprobes);
/* Hands the waiting records to `take`. */
void uprobes__drain(struct uprobes *uprobes);
void uprobes__free(struct uprobes *uprobes);

/* The JVM's libjvm with a full symbol table, or NULL. */
struct elf_file *probe_target__symbols(const struct probe_target *target, struct error *error);
