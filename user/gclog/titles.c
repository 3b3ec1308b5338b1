/*
 * A table per collector. A row is needed only where a title must be renamed, has another shape
 * than its first word says, or gives the collector away.
 */
#include "gclog/titles.h"

struct row {
	const char *text; /* a trailing '*' matches any ending */
	const char *name; /* if not the text */
	enum shape shape;
	unsigned traits;
};

static const struct row common_rows[] = {
	{ "GC", "Pause Young", SHAPE_PAUSE, 0 },
	{ "Inc GC", "Pause Young", SHAPE_PAUSE, 0 },
	{ "Full GC", "Pause Full", SHAPE_PAUSE, TRAIT_FULL },
	{ "Pause Full*", NULL, SHAPE_PAUSE, TRAIT_FULL },
	{ "Concurrent String Deduplication*", NULL, SHAPE_IGNORED, 0 },
	{ 0 },
};

static const struct row cms_rows[] = {
	{ "ParNew", "Pause Young", SHAPE_PAUSE, 0 },
	{ "CMS-concurrent-mark", "Concurrent Mark", SHAPE_CONCURRENT, 0 },
	{ "CMS-concurrent-preclean", "Concurrent Preclean", SHAPE_CONCURRENT, 0 },
	{ "CMS-concurrent-abortable-preclean", "Concurrent Abortable Preclean", SHAPE_CONCURRENT,
	  0 },
	{ "CMS-concurrent-sweep", "Concurrent Sweep", SHAPE_CONCURRENT, 0 },
	{ "CMS-concurrent-reset", "Concurrent Reset", SHAPE_CONCURRENT, 0 },
	{ "CMS-concurrent-*", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Abortable Preclean", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Sweep", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Reset", NULL, SHAPE_CONCURRENT, 0 },
	{ 0 },
};

static const struct row g1_rows[] = {
	{ "GC pause", "Pause Young", SHAPE_PAUSE, 0 },
	{ "GC remark", "Pause Remark", SHAPE_PAUSE, 0 },
	{ "GC cleanup", "Pause Cleanup", SHAPE_PAUSE, 0 },
	{ "GC concurrent-root-region-scan", "Concurrent Scan Root Regions", SHAPE_CONCURRENT, 0 },
	{ "GC concurrent-mark", "Concurrent Mark", SHAPE_CONCURRENT, 0 },
	{ "GC concurrent-count", "Concurrent Count", SHAPE_CONCURRENT, 0 },
	{ "GC concurrent-cleanup", "Concurrent Cleanup", SHAPE_CONCURRENT, 0 },
	{ "GC concurrent-string-deduplication", NULL, SHAPE_IGNORED, 0 },
	{ "GC concurrent-*", NULL, SHAPE_CONCURRENT, 0 },
	{ "Pause Mixed", "Pause Young (Mixed)", SHAPE_PAUSE, 0 },
	{ "Pause Cleanup", NULL, SHAPE_PAUSE, 0 },
	{ "Concurrent Cycle", NULL, SHAPE_CYCLE, 0 },
	{ "Concurrent Mark Cycle", NULL, SHAPE_CYCLE, 0 },
	{ "Concurrent Undo Cycle", NULL, SHAPE_CYCLE, 0 },
	{ "Concurrent Mark Abort", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Mark reset for overflow", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Mark Restart*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Mark From Roots", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Scan Root Regions", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Clear Claimed Marks", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Cleanup for Next Mark", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent Rebuild Remembered Sets*", NULL, SHAPE_CONCURRENT, 0 },
	{ 0 },
};

static const struct row zgc_rows[] = {
	{ "Garbage Collection", NULL, SHAPE_CYCLE, 0 },
	{ "Minor Collection", NULL, SHAPE_CYCLE, 0 },
	{ "Major Collection", NULL, SHAPE_CYCLE, 0 },
	{ "Young Generation", NULL, SHAPE_IGNORED, 0 },
	{ "Old Generation", NULL, SHAPE_IGNORED, 0 },
	{ "Pause Mark Start", NULL, SHAPE_PAUSE, 0 },
	{ "Pause Mark End", NULL, SHAPE_PAUSE, 0 },
	{ "Pause Relocate Start", NULL, SHAPE_PAUSE, 0 },
	{ "Concurrent Relocate", NULL, SHAPE_CONCURRENT, 0 },
	{ "Allocation Stall", NULL, SHAPE_STALL, 0 },
	{ "Relocation Stall", NULL, SHAPE_STALL, 0 },
	/* Debug-level parts, for logs without the level decorator. */
	{ "Pause Roots*", NULL, SHAPE_IGNORED, 0 },
	{ "Pause Weak Roots*", NULL, SHAPE_IGNORED, 0 },
	{ "Pause Mark Try*", NULL, SHAPE_IGNORED, 0 },
	{ "Pause Retire*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Relocate Remset*", NULL, SHAPE_IGNORED, 0 },
	{ "Pause Remap*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Roots*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Weak Roots*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Classes*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent References*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Mark Try*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Mark Root*", NULL, SHAPE_IGNORED, 0 },
	{ "Concurrent Mark Follow", NULL, SHAPE_IGNORED, 0 },
	{ 0 },
};

static const struct row shenandoah_rows[] = {
	{ "Pause Degenerated GC", NULL, SHAPE_PAUSE, TRAIT_DEGENERATED },
	{ "Pause Init *", NULL, SHAPE_PAUSE, 0 },
	{ "Pause Final *", NULL, SHAPE_PAUSE, 0 },
	{ "Concurrent reset*", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent marking*", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent evacuation", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent cleanup", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent uncommit", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent update *", NULL, SHAPE_CONCURRENT, 0 },
	{ "Concurrent remembered set scanning", NULL, SHAPE_CONCURRENT, 0 },
	{ "Coalescing and filling*", NULL, SHAPE_CONCURRENT, 0 },
	{ 0 },
};

static const struct row last_rows[] = {
	{ "Pause *", NULL, SHAPE_PAUSE, 0 },
	{ "Concurrent *", NULL, SHAPE_CONCURRENT, 0 },
	{ 0 },
};

static const struct {
	enum collector collector;
	const struct row *rows;
} tables[] = {
	{ COLLECTOR_UNKNOWN, common_rows },
	{ COLLECTOR_CMS, cms_rows },
	{ COLLECTOR_G1, g1_rows },
	{ COLLECTOR_ZGC, zgc_rows },
	{ COLLECTOR_SHENANDOAH, shenandoah_rows },
	{ COLLECTOR_UNKNOWN, last_rows },
};

/* Words in parentheses that are not the cause of the collection. */
static const struct remark {
	const char *text;
	const char *suffix; /* kept in the name */
	unsigned traits;
	enum collector collector;
	enum generation generation;
} remarks[] = {
	{ "Normal", .collector = COLLECTOR_G1 },
	{ "young", .collector = COLLECTOR_G1 },
	{ "Mixed", " (Mixed)", .collector = COLLECTOR_G1 },
	{ "mixed", " (Mixed)", .collector = COLLECTOR_G1 },
	{ "partial", " (Mixed)", .collector = COLLECTOR_G1 },
	{ "Prepare Mixed", " (Prepare Mixed)", .collector = COLLECTOR_G1 },
	{ "Concurrent Start", " (Concurrent Start)", .collector = COLLECTOR_G1 },
	{ "Concurrent End", " (Prepare Mixed)", .collector = COLLECTOR_G1 },
	{ "initial-mark", " (Concurrent Start)", .collector = COLLECTOR_G1 },
	{ "Evacuation Failure*", .traits = TRAIT_EVACUATION_FAILURE },
	{ "to-space exhausted", .traits = TRAIT_EVACUATION_FAILURE },
	{ "to-space overflow", .traits = TRAIT_EVACUATION_FAILURE },
	{ "promotion failed", .traits = TRAIT_EVACUATION_FAILURE },
	{ "concurrent mode failure", .traits = TRAIT_CONCURRENT_MODE_FAILURE,
	  .collector = COLLECTOR_CMS },
	{ "concurrent mode interrupted", .collector = COLLECTOR_CMS },
	{ "Young", " (Young)", .generation = GENERATION_YOUNG },
	{ "YOUNG", " (Young)", .generation = GENERATION_YOUNG },
	{ "Old", " (Old)", .generation = GENERATION_OLD },
	{ "OLD", " (Old)", .generation = GENERATION_OLD },
	{ .text = "Global" },
	{ .text = "GLOBAL" },
	{ .text = "Major" },
	{ .text = "unload classes" },
	{ .text = "process weakrefs" },
	{ .text = "update refs" },
};

static const char *const explicit_causes[] = {
	"System*", "Heap Dump*", "Heap Inspection*", "Diagnostic Command", "JvmtiEnv*", "WhiteBox*",
};

static bool matches(struct span text, const char *pattern)
{
	size_t size = strlen(pattern);

	if (pattern[size - 1] != '*')
		return span__is(text, pattern);
	return span__size(text) >= size - 1 && memcmp(text.at, pattern, size - 1) == 0;
}

void title__rename(struct title *title, const char *name)
{
	span__copy(span__of(name), title->name, sizeof(title->name));
}

bool title__qualify(struct title *title, struct span text)
{
	for (const struct remark *remark = remarks; remark < remarks + COUNT_OF(remarks);
	     remark++) {
		if (span__peek(text, 0) != remark->text[0] || !matches(text, remark->text))
			continue;

		size_t used = strlen(title->name);

		if (remark->suffix && !strstr(title->name, remark->suffix))
			span__copy(span__of(remark->suffix), title->name + used,
				   sizeof(title->name) - used);
		title->traits |= remark->traits;
		title->collector = remark->collector ?: title->collector;
		title->generation = remark->generation ?: title->generation;
		return true;
	}
	return false;
}

static void look_up(struct title *title, struct span stem)
{
	span__copy(stem, title->name, sizeof(title->name));
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		for (const struct row *row = tables[i].rows; row->text; row++) {
			if (!matches(stem, row->text))
				continue;
			if (row->name)
				title__rename(title, row->name);
			title->shape = row->shape;
			title->traits = row->traits;
			title->collector = tables[i].collector;
			return;
		}
	}
}

static void set_cause(struct title *title, struct span stem, struct span cause)
{
	span__copy(cause, title->trigger, sizeof(title->trigger));
	for (size_t i = 0; i < COUNT_OF(explicit_causes); i++)
		if (matches(cause, explicit_causes[i]))
			title->traits |= TRAIT_EXPLICIT;
	if (span__starts(cause, "G1 "))
		title->collector = COLLECTOR_G1;
	if (span__starts(cause, "CMS "))
		title->collector = COLLECTOR_CMS;

	/* JDK 8 names these two pauses only by their cause. */
	bool remark = span__is(cause, "CMS Final Remark");

	if (span__is(stem, "GC") && (remark || span__is(cause, "CMS Initial Mark"))) {
		title__rename(title, remark ? "Pause Remark" : "Pause Initial Mark");
		title->trigger[0] = 0;
	}
}

/* The inside of the next parentheses, which may nest, as in "(System.gc())". */
static bool take_group(struct span *text, struct span *group)
{
	int depth = 1;

	if (!span__seek(text, "("))
		return false;
	for (group->at = text->at; text->at < text->end && depth; text->at++)
		depth += (*text->at == '(') - (*text->at == ')');
	group->end = text->at - !depth;
	return true;
}

static uint32_t hash(struct span text)
{
	uint64_t sum = span__size(text), word = 0;

	if (span__size(text) < sizeof(word)) {
		memcpy(&word, text.at, span__size(text));
	} else {
		for (; span__size(text) > sizeof(word); text.at += sizeof(word)) {
			memcpy(&word, text.at, sizeof(word));
			sum = (sum << 7 | sum >> 57) + word;
		}
		memcpy(&word, text.end - sizeof(word), sizeof(word));
	}
	sum = (sum ^ word * 31) * 0x9e3779b97f4a7c15ULL;
	return (sum ^ sum >> 29) * 0x9e3779b97f4a7c15ULL >> 32;
}

static void parse(struct title *title, struct span text)
{
	bool old = span__take(&text, "O: ");
	bool young = span__take(&text, "y: ") || span__take(&text, "Y: ");
	struct span stem = { text.at, span__find(text, '(') ?: text.end }, group;

	*title = (struct title){ 0 };
	span__trim_back(&stem);
	look_up(title, stem);
	/* A figure, such as "Concurrent active time: 3ms". */
	if (title->shape != SHAPE_UNLISTED && span__find(stem, ':'))
		title->shape = SHAPE_IGNORED;
	if (young || old) {
		title__qualify(title, span__of(old ? "Old" : "Young"));
		title->collector = COLLECTOR_ZGC;
	}
	title->key = hash(stem) + title->generation;
	while (title->shape != SHAPE_STALL && take_group(&text, &group)) {
		if (span__starts(group, "ZWorker") || span__starts(group, "XWorker"))
			title->shape = SHAPE_IGNORED;
		else if (!title__qualify(title, group) && is_letter(span__peek(group, 0)))
			set_cause(title, stem, group);
	}
	if (title->shape == SHAPE_STALL && span__seek(&text, "(") && span__take_back(&text, ")"))
		span__copy(text, title->trigger, sizeof(title->trigger));
	/* G1 had a pause of this name in JDK 9 and 10, always with a cause. */
	if (span__is(stem, "Pause Initial Mark"))
		title->collector = title->trigger[0] ? COLLECTOR_G1 : COLLECTOR_CMS;
}

const struct title *titles__find(struct titles *titles, struct span text)
{
	size_t size = MIN(span__size(text), MAX_TITLE);

	text.end = text.at + size;

	/* Two places for each, lest two common titles evict each other at every line. */
	struct known_title *pair = &titles->known[hash(text) % COUNT_OF(titles->known) & ~1U];

	for (size_t i = 0; i < 2; i++)
		if (pair[i].size == size && memcmp(pair[i].text, text.at, size) == 0)
			return &pair[i].title;
	pair[1] = pair[0];
	pair->size = size;
	memcpy(pair->text, text.at, size);
	parse(&pair->title, text);
	return &pair->title;
}
