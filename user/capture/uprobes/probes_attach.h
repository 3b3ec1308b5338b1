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
	SHAPE_COUNTERS,
	SHAPE_SUMMARY,
	SHAPE_DECORATIONS,
	SHAPE_LINE,
	SHAPE_PIECE,
	SHAPE_COUNT,
};

struct uprobe_point {
	enum probe_shape shape;
	uint64_t offset; /* in libjvm */
};

/* A source that is fed by uprobes. Its own state starts with this. */
struct uprobes {
	struct probe_source source; /* the opener sets its kind, `poll` and `free` */
	const struct probe_target *target;
	struct uprobe_point *points; /* an stb_ds array */
	uint32_t ring_bytes;
	uint32_t gc_tag, safepoint_tag;
	void (*take)(struct uprobes *uprobes, const struct probe_record *record);

	struct probes_bpf *object;
	int *links;
	struct bpf_link **single_links; /* on older kernels */
	struct ring_buffer *ring;
};

void uprobes__add(struct uprobes *uprobes, enum probe_shape shape, const struct elf_symbol *symbol);
/* Returns 0, or fails if the kernel refuses. */
int uprobes__start(struct uprobes *uprobes, struct error *error);
/* From then on the records of SHAPE_COUNTERS and SHAPE_SUMMARY have the counters' values. */
void uprobes__copy_counters(struct uprobes *uprobes, const struct heap_counters *counters);
/* Hands the waiting records to `take`. */
void uprobes__drain(struct probe_source *source);
void uprobes__release(struct uprobes *uprobes);

/* The JVM's libjvm with a full symbol table, or NULL. */
struct elf_file *probe_target__symbols(const struct probe_target *target, struct error *error);
