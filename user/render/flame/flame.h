/* A flame graph as a tree, which every format that draws one shares. */
#pragma once

#include "diff/diff.h"
#include "render/palette.h"
#include "render/render.h"

struct flame_node {
	const char *name;  /* for programs: "other_process" */
	const char *title; /* for people: "behind other processes" */
	const char *level; /* what it is: "cause". Native frames have none. */
	const struct colour *colour;
	int parent, depth;
	/* Only a differential graph has a BEFORE. */
	int64_t self_ns[SIDE_COUNT], total_ns[SIDE_COUNT];
	int64_t left_ns, width_ns; /* where to draw it; the width covers the larger side */
};

struct flame {
	enum flame_view view;
	bool differential, for_profiler;
	struct flame_node *nodes; /* the root first; each before its children, widest first */
	int depth;
	struct strings strings;
};

struct flame flame__of_jvms(const struct report_jvm *jvms, size_t count, enum flame_view view);
/* BEFORE is scaled to match AFTER, and frames have no pids or tids, which runs never share. */
struct flame flame__of_diff(const struct diff_jvm *jvms, size_t count, enum flame_view view);
/* For a profiler, which filters by level: with no JVM and no ids, and with a role in each stack. */
struct flame flame__for_profiler(const struct report_jvm *jvm, enum flame_view view);
void flame__release(struct flame *flame);
#define AUTO_FLAME __attribute__((cleanup(flame__release)))

extern const struct flame_view_row {
	const char *name, *levels;
} flame_views[];

/* Why the report cannot give this view, and the cure; or NULL. */
const char *flame_view__obstacle(enum flame_view view, const struct report *report);

/* Escapes text for XML and HTML, in content or in an attribute. */
void markup__text(const char *text, FILE *out);
/* An <svg> element, for a page that has the viewer's style and script. */
void svg__embed(const struct flame *flame, size_t max_bytes, FILE *out);
