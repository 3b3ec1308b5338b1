/* What a record's title means: "Pause Young (Mixed) (G1 Evacuation Pause)", "Full GC (System)". */
#pragma once

#include "gclog/view.h"
#include "model/terms.h"

enum shape {
	SHAPE_UNLISTED, /* no table knows it, and its first word says nothing */
	SHAPE_PAUSE,
	SHAPE_CONCURRENT,
	SHAPE_STALL,
	SHAPE_CYCLE,   /* encloses concurrent phases */
	SHAPE_IGNORED, /* part of a phase, or no work of the collector */
};

#define MAX_TRIGGER 64

struct title {
	char name[72];
	char trigger[MAX_TRIGGER];
	uint32_t key; /* equal on the lines that open and close a phase */
	unsigned traits;
	enum shape shape;
	enum generation generation;
	enum collector collector; /* the only one that prints this title */
	bool ends_cycle;
	bool awaits_sequel; /* later lines give its sizes, or show that it ended its cycle */
};

/* As starts_with(), for a title's name or trigger. Their known room lets it be done in place. */
#define title__starts(field, word)                                                                 \
	({                                                                                         \
		_Static_assert(sizeof(word) <= sizeof(field), "the word must fit");                \
		memcmp(field, word, sizeof(word) - 1) == 0;                                        \
	})

#define MAX_TITLE 160

/* Recent titles, since a log repeats a few dozen for ever. Starts zeroed. */
struct titles {
	struct known_title {
		size_t size;
		char text[MAX_TITLE];
		struct title title;
	} known[512];
};

/* The result is valid until the next call. `text` is cut to MAX_TITLE. */
const struct title *titles__find(struct titles *titles, struct view text);

/* Applies a remark such as "promotion failed". Returns false if no table knows it. */
bool title__qualify(struct title *title, struct view remark);
void title__rename(struct title *title, const char *name);
/* TRAIT_EXPLICIT if someone asked for the collection. */
unsigned trigger__traits(struct view trigger);
