/* A flame graph as a tree, which every format that draws one shares. */
#pragma once

#include "render/palette.h"
#include "render/render.h"

/* A differential graph holds two weights. Any other uses only the second. */
enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT,
};

struct flame_node {
	const char *name;  /* for programs: "other_process" */
	const char *title; /* for people: "behind other processes" */
	const struct colour *colour;
	int parent, depth;
	int64_t self_ns[SIDE_COUNT], total_ns[SIDE_COUNT];
	int64_t left_ns, width_ns; /* where to draw it; the width covers the larger side */
};

struct flame {
	enum flame_view view;
	/* Once finished: each node before its children, widest first. The first is the root. */
	struct flame_node *nodes;
	int depth;
	struct flame_edge *edges;
	struct strings strings;
};

struct flame *flame__new(enum flame_view view);
void flame__add_jvm(struct flame *flame, const struct report_jvm *jvm);
/* Adds one side of a comparison, times `scale`, without the pids and tids that runs never share. */
void flame__add_side(struct flame *flame, const struct report_jvm *jvm, enum side side,
		     double scale);
void flame__finish(struct flame *flame);
/* All of the above, for every JVM of a report. */
struct flame *flame__of_report(const struct report *report, enum flame_view view);
void flame__free(struct flame *flame);

const char *flame_view__name(enum flame_view view);
/* The levels of the view, in words. */
const char *flame_view__levels(enum flame_view view);
/* Why the report cannot give this view, and the cure; or NULL. */
const char *flame_view__obstacle(enum flame_view view, const struct report *report);

/* Folded text: a line for each stack, with one weight or with both. */
void flame__fold(const struct flame *flame, bool both_sides, FILE *out);
