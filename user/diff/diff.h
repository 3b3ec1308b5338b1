/* Two reports compared phase by phase. The model borrows from them, so they must outlive it. */
#pragma once

#include "model/report.h"

/* With fewer on either side, nothing is tested. */
#define DIFF_FEWEST_SAMPLES 5
/* With fewer on either side, a comparison carries a warning. */
#define DIFF_ENOUGH_SAMPLES 30
/* With fewer, the 99th percentile is the longest sample. */
#define DIFF_SAMPLES_FOR_P99 100

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT,
};

enum change {
	CHANGE_NONE, /* enough samples, and no difference that is clear and large enough */
	CHANGE_TOO_FEW,
	CHANGE_FASTER,
	CHANGE_SLOWER,
	CHANGE_MIXED, /* the bulk moved one way and the tail the other */
	CHANGE_NEW,
	CHANGE_GONE,
	CHANGE_COUNT,
};

extern const struct change_row {
	const char *name, *title;
} changes[CHANGE_COUNT];

/* One side of one phase. With no samples, all but the count and the total are UNKNOWN. */
struct diff_side {
	const struct report_group **groups; /* that are pooled in it */
	struct durations times;
	int64_t mean_ns;
	double per_minute;		   /* or NAN */
	bool accounted;			   /* every sample was traced */
	int64_t mean_parts_ns[PART_COUNT]; /* if so, what they took on average */
};

struct diff_phase {
	const char *name;
	enum phase_kind kind;
	struct diff_side sides[SIDE_COUNT];
	int64_t shifts_ns[PART_COUNT]; /* of the mean parts; 0 unless both sides are accounted */
	enum change change;
	bool few_samples;
	double p; /* allowing for all the tests of its JVM; NAN where none was made */
};

/* One application. The runs of a restarted JVM, and JVMs of one name, are pooled. */
struct diff_jvm {
	const char *name;
	const struct report_jvm **runs[SIDE_COUNT];
	int64_t span_ns[SIDE_COUNT];
	const struct report_jvm *worst[SIDE_COUNT]; /* the run whose verdict stands for its side */
	struct harm harm[SIDE_COUNT];		    /* of all its runs */
	const char *summary;
	struct diff_phase pauses;  /* all of them as one phase */
	struct diff_phase *phases; /* largest total first */
	bool traced;		   /* every run, on both sides */
	bool safepoints_known;	   /* or they are left out: a log may not have them */
	double scale;		   /* makes BEFORE's totals comparable with AFTER's */
	const char *scaling;	   /* how, in words */
};

struct diff {
	const struct report *reports[SIDE_COUNT];
	struct diff_jvm *jvms;
	const char **notes;
	struct strings strings;
};

/* `pids`, an stb_ds array, leaves out other JVMs unless it is empty. Fails if none pair up. */
int diff__new(const struct report *before, const struct report *after, const int32_t *pids,
	      struct diff **diff, struct error *error);
void diff__free(struct diff *diff);

const char *side__name(enum side side); /* "before" */

/* For diff.c: fills in the rest of a JVM whose runs are chosen. */
void diff_jvm__compare(struct diff_jvm *jvm, struct strings *strings);
void diff_jvm__summarise(struct diff_jvm *jvm, struct strings *strings);
