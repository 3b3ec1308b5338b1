/*
 * A title needs a row only where it must be renamed, has another shape than its first word says,
 * or gives the collector away. The first row that matches wins.
 */
#include "gclog/titles.h"

static const struct row {
	const char *text; /* a trailing '*' matches any ending */
	enum shape shape;
	enum collector collector;
	const char *name; /* if not the text */
	unsigned traits;
	bool ends_cycle, awaits_sequel;
} rows[] = {
	{ "GC", SHAPE_PAUSE, COLLECTOR_UNKNOWN, "Pause Young" },
	{ "Inc GC", SHAPE_PAUSE, COLLECTOR_UNKNOWN, "Pause Young" },
	{ "Full GC", SHAPE_PAUSE, COLLECTOR_UNKNOWN, "Pause Full", TRAIT_FULL },
	{ "Pause Full*", SHAPE_PAUSE, COLLECTOR_UNKNOWN, NULL, TRAIT_FULL },
	{ "Concurrent String Deduplication*", SHAPE_IGNORED },

	{ "ParNew", SHAPE_PAUSE, COLLECTOR_CMS, "Pause Young" },
	{ "CMS-concurrent-mark", SHAPE_CONCURRENT, COLLECTOR_CMS, "Concurrent Mark" },
	{ "CMS-concurrent-preclean", SHAPE_CONCURRENT, COLLECTOR_CMS, "Concurrent Preclean" },
	{ "CMS-concurrent-abortable-preclean", SHAPE_CONCURRENT, COLLECTOR_CMS,
	  "Concurrent Abortable Preclean" },
	{ "CMS-concurrent-sweep", SHAPE_CONCURRENT, COLLECTOR_CMS, "Concurrent Sweep" },
	{ "CMS-concurrent-reset", SHAPE_CONCURRENT, COLLECTOR_CMS, "Concurrent Reset",
	  .ends_cycle = true },
	{ "CMS-concurrent-*", SHAPE_CONCURRENT, COLLECTOR_CMS },
	{ "Concurrent Abortable Preclean", SHAPE_CONCURRENT, COLLECTOR_CMS },
	{ "Concurrent Sweep", SHAPE_CONCURRENT, COLLECTOR_CMS },
	{ "Concurrent Reset", SHAPE_CONCURRENT, COLLECTOR_CMS, .ends_cycle = true },

	{ "GC pause", SHAPE_PAUSE, COLLECTOR_G1, "Pause Young" },
	{ "GC remark", SHAPE_PAUSE, COLLECTOR_G1, "Pause Remark" },
	{ "GC cleanup", SHAPE_PAUSE, COLLECTOR_G1, "Pause Cleanup", .ends_cycle = true },
	{ "GC concurrent-root-region-scan", SHAPE_CONCURRENT, COLLECTOR_G1,
	  "Concurrent Scan Root Regions" },
	{ "GC concurrent-mark", SHAPE_CONCURRENT, COLLECTOR_G1, "Concurrent Mark" },
	{ "GC concurrent-count", SHAPE_CONCURRENT, COLLECTOR_G1, "Concurrent Count" },
	{ "GC concurrent-cleanup", SHAPE_CONCURRENT, COLLECTOR_G1, "Concurrent Cleanup" },
	{ "GC concurrent-string-deduplication", SHAPE_IGNORED, COLLECTOR_G1 },
	{ "GC concurrent-*", SHAPE_CONCURRENT, COLLECTOR_G1 },
	{ "Pause Mixed", SHAPE_PAUSE, COLLECTOR_G1, "Pause Young (Mixed)" },
	{ "Pause Cleanup", SHAPE_PAUSE, COLLECTOR_G1 },
	{ "Concurrent Cycle", SHAPE_CYCLE, COLLECTOR_G1, .ends_cycle = true },
	{ "Concurrent Mark Cycle", SHAPE_CYCLE, COLLECTOR_G1, .ends_cycle = true },
	{ "Concurrent Undo Cycle", SHAPE_CYCLE, COLLECTOR_G1, .ends_cycle = true },
	{ "Concurrent Mark Abort", SHAPE_IGNORED, COLLECTOR_G1 },
	{ "Concurrent Mark reset for overflow", SHAPE_IGNORED, COLLECTOR_G1 },
	{ "Concurrent Mark Restart*", SHAPE_IGNORED, COLLECTOR_G1 },
	{ "Concurrent Mark From Roots", SHAPE_CONCURRENT, COLLECTOR_G1 },
	{ "Concurrent Scan Root Regions", SHAPE_CONCURRENT, COLLECTOR_G1 },
	{ "Concurrent Clear Claimed Marks", SHAPE_CONCURRENT, COLLECTOR_G1 },
	{ "Concurrent Cleanup for Next Mark", SHAPE_CONCURRENT, COLLECTOR_G1, .ends_cycle = true },
	{ "Concurrent Rebuild Remembered Sets*", SHAPE_CONCURRENT, COLLECTOR_G1 },

	{ "Garbage Collection", SHAPE_CYCLE, COLLECTOR_ZGC, .ends_cycle = true },
	{ "Minor Collection", SHAPE_CYCLE, COLLECTOR_ZGC, .ends_cycle = true },
	{ "Major Collection", SHAPE_CYCLE, COLLECTOR_ZGC, .ends_cycle = true },
	{ "Young Generation", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Old Generation", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Pause Mark Start", SHAPE_PAUSE, COLLECTOR_ZGC },
	{ "Pause Mark End", SHAPE_PAUSE, COLLECTOR_ZGC },
	{ "Pause Relocate Start", SHAPE_PAUSE, COLLECTOR_ZGC },
	{ "Concurrent Relocate", SHAPE_CONCURRENT, COLLECTOR_ZGC, .ends_cycle = true,
	  .awaits_sequel = true },
	{ "Allocation Stall", SHAPE_STALL, COLLECTOR_ZGC },
	{ "Relocation Stall", SHAPE_STALL, COLLECTOR_ZGC },
	/* Debug-level parts, for logs without the level decorator. */
	{ "Pause Roots*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Pause Weak Roots*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Pause Mark Try*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Pause Retire*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Relocate Remset*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Pause Remap*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Roots*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Weak Roots*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Classes*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent References*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Mark Try*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Mark Root*", SHAPE_IGNORED, COLLECTOR_ZGC },
	{ "Concurrent Mark Follow", SHAPE_IGNORED, COLLECTOR_ZGC },

	{ "Pause Degenerated GC", SHAPE_PAUSE, COLLECTOR_SHENANDOAH, NULL, TRAIT_DEGENERATED },
	{ "Pause Init *", SHAPE_PAUSE, COLLECTOR_SHENANDOAH },
	{ "Pause Final Roots", SHAPE_PAUSE, COLLECTOR_SHENANDOAH, .ends_cycle = true },
	{ "Concurrent Final Roots", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH, .ends_cycle = true },
	{ "Pause Final *", SHAPE_PAUSE, COLLECTOR_SHENANDOAH },
	{ "Concurrent reset*", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },
	{ "Concurrent marking*", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },
	{ "Concurrent evacuation", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },
	{ "Concurrent cleanup", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH, .awaits_sequel = true },
	{ "Concurrent uncommit", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },
	{ "Concurrent update *", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },
	{ "Concurrent remembered set scanning", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },
	{ "Coalescing and filling*", SHAPE_CONCURRENT, COLLECTOR_SHENANDOAH },

	{ "Pause *", SHAPE_PAUSE },
	{ "Concurrent *", SHAPE_CONCURRENT },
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

static bool matches(struct view text, const char *pattern)
{
	size_t size = strlen(pattern);

	if (pattern[size - 1] != '*')
		return view__is(text, pattern);
	return view__size(text) >= size - 1 && memcmp(text.at, pattern, size - 1) == 0;
}

void title__rename(struct title *title, const char *name)
{
	view__copy(view__of(name), title->name, sizeof(title->name));
}

bool title__qualify(struct title *title, struct view text)
{
	for (const struct remark *remark = remarks; remark < remarks + COUNT_OF(remarks);
	     remark++) {
		if (view__peek(text, 0) != remark->text[0] || !matches(text, remark->text))
			continue;
		if (remark->suffix && !strstr(title->name, remark->suffix))
			strncat(title->name, remark->suffix,
				sizeof(title->name) - strlen(title->name) - 1);
		title->traits |= remark->traits;
		title->collector = remark->collector ?: title->collector;
		title->generation = remark->generation ?: title->generation;
		return true;
	}
	return false;
}

static void look_up(struct title *title, struct view stem)
{
	view__copy(stem, title->name, sizeof(title->name));
	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		if (!matches(stem, row->text))
			continue;
		if (row->name)
			title__rename(title, row->name);
		title->shape = row->shape;
		title->traits = row->traits;
		title->collector = row->collector;
		title->ends_cycle = row->ends_cycle;
		title->awaits_sequel = row->awaits_sequel;
		return;
	}
}

unsigned trigger__traits(struct view trigger)
{
	for (size_t i = 0; i < COUNT_OF(explicit_causes); i++)
		if (matches(trigger, explicit_causes[i]))
			return TRAIT_EXPLICIT;
	return 0;
}

static void set_cause(struct title *title, struct view stem, struct view cause)
{
	view__copy(cause, title->trigger, sizeof(title->trigger));
	title->traits |= trigger__traits(cause);
	if (view__starts(cause, "G1 "))
		title->collector = COLLECTOR_G1;
	if (view__is(cause, "Ergonomics"))
		title->collector = COLLECTOR_PARALLEL;
	if (view__starts(cause, "CMS "))
		title->collector = COLLECTOR_CMS;

	/* JDK 8 names these two pauses only by their cause. */
	bool remark = view__is(cause, "CMS Final Remark");

	if (view__is(stem, "GC") && (remark || view__is(cause, "CMS Initial Mark"))) {
		title__rename(title, remark ? "Pause Remark" : "Pause Initial Mark");
		title->trigger[0] = 0;
	}
}

/* The inside of the next parentheses, which may nest, as in "(System.gc())". */
static bool take_group(struct view *text, struct view *group)
{
	int depth = 1;

	if (!view__seek(text, "("))
		return false;
	for (group->at = text->at; text->at < text->end && depth; text->at++)
		depth += (*text->at == '(') - (*text->at == ')');
	group->end = text->at - !depth;
	return true;
}

static uint32_t hash(struct view text)
{
	uint64_t sum = view__size(text), word = 0;

	if (view__size(text) < sizeof(word)) {
		memcpy(&word, text.at, view__size(text));
	} else {
		for (; view__size(text) > sizeof(word); text.at += sizeof(word)) {
			memcpy(&word, text.at, sizeof(word));
			sum = (sum << 7 | sum >> 57) + word;
		}
		memcpy(&word, text.end - sizeof(word), sizeof(word));
	}
	sum = (sum ^ word * 31) * 0x9e3779b97f4a7c15ULL;
	return (sum ^ sum >> 29) * 0x9e3779b97f4a7c15ULL >> 32;
}

static void parse(struct title *title, struct view text)
{
	bool old = view__take(&text, "O: ");
	bool before_old = view__take(&text, "Y: "), young = before_old || view__take(&text, "y: ");
	struct view stem = { text.at, view__find(text, '(') ?: text.end }, group;

	*title = (struct title){ 0 };
	view__trim_back(&stem);
	look_up(title, stem);
	/* A figure, such as "Concurrent active time: 3ms". */
	if (title->shape != SHAPE_UNLISTED && view__find(stem, ':'))
		title->shape = SHAPE_IGNORED;
	if (young || old) {
		title__qualify(title, view__of(old ? "Old" : "Young"));
		title->collector = COLLECTOR_ZGC;
		title->ends_cycle &= !before_old;
	}
	title->key = hash(stem) + title->generation;
	/* A worker's share of a phase; or its stall, which holds up no application thread. */
	if (view__search(text, "(ZWorker") || view__search(text, "(XWorker"))
		title->shape = SHAPE_IGNORED;
	while (title->shape != SHAPE_STALL && take_group(&text, &group))
		if (!title__qualify(title, group) && is_letter(view__peek(group, 0)))
			set_cause(title, stem, group);
	if (title->shape == SHAPE_STALL && view__seek(&text, "(") && view__take_back(&text, ")"))
		view__copy(text, title->trigger, sizeof(title->trigger));
	/* G1 had a pause of this name in JDK 9 and 10, always with a cause. */
	if (view__is(stem, "Pause Initial Mark"))
		title->collector = title->trigger[0] ? COLLECTOR_G1 : COLLECTOR_CMS;
}

const struct title *titles__find(struct titles *titles, struct view text)
{
	text = view__first(text, MAX_TITLE);

	size_t size = view__size(text);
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
