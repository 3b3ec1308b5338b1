/* Lines that are no GC phase, most of them worded alike in legacy and unified logs. */
#include "gclog/scanner.h"

#define MAX_FLAGS 256

static int64_t number_after(struct view *text, const char *key)
{
	return view__seek(text, key) ? view__take_integer(text) : UNKNOWN;
}

/* "15 of   163 ms (  9.4%): main": what Shenandoah delayed a thread by since its last report. */
bool message__pacing(struct gclog *log, struct view text, const struct gclog_stamp *stamp)
{
	struct gclog_phase phase = gclog_blank_phase;
	char thread[64];

	view__skip_spaces(&text);

	int64_t wall_ns = view__take_time(&text, MSEC);

	if (wall_ns == UNKNOWN || !view__take(&text, " of "))
		return false;
	view__skip_spaces(&text);
	if (view__take_integer(&text) == UNKNOWN || !view__take(&text, " ms (") ||
	    !view__seek(&text, "%): "))
		return false;
	if (!wall_ns || view__starts(text, "<"))
		return true;
	view__copy(text, thread, sizeof(thread));
	phase.kind = PHASE_STALL;
	phase.traits = TRAIT_PACING;
	phase.name = "Allocation Pacing";
	phase.trigger = thread;
	phase.end = *stamp;
	phase.wall_ns = wall_ns;
	run__add(&log->run, &phase);
	return true;
}

static void give_workers(struct run *run, int64_t count, bool concurrent)
{
	struct opening *opening = concurrent ? run__opening(run, SHAPE_CONCURRENT) : NULL;

	if (opening)
		opening->workers = count;
	else if (!concurrent)
		run->pause->phase.workers = count;
}

bool message__workers(struct gclog *log, struct view text)
{
	struct run *run = &log->run;
	int64_t count = view__take(&text, "Using ") ? view__take_integer(&text) : UNKNOWN;

	if (count == UNKNOWN || count > 1 << 16)
		return false;
	if (view__take(&text, " workers of ")) {
		int64_t pool = view__take_integer(&text);
		bool marking = view__starts(text, " for marking");
		int64_t *known =
			marking ? &run->facts.concurrent_workers : &run->facts.parallel_workers;

		if (*known == UNKNOWN)
			*known = pool;
		give_workers(run, count, marking);
	} else if (view__take(&text, " of ")) {
		if (view__take_integer(&text) == UNKNOWN || !view__starts(text, " workers for "))
			return false;
		give_workers(run, count, !run__opening(run, SHAPE_PAUSE));
	} else if (view__is(text, " workers")) {
		log->unified.workers[GENERATION_ANY] = count;
	} else if (view__take(&text, " Workers for ")) {
		bool old = view__starts(text, "Old");

		log->unified.workers[old ? GENERATION_OLD : GENERATION_YOUNG] = count;
	} else {
		return false;
	}
	return true;
}

/* Shenandoah's reasons, in the words that ZGC has for them. */
static const struct {
	const char *text, *trigger;
} shenandoah_triggers[] = {
	{ "Average GC time", "Allocation Rate" },
	{ "Free (", "High Usage" },
	{ "Learning", "Warmup" },
	{ "Time since last GC", "Timer" },
	{ "Handle Allocation Failure", "Allocation Failure" },
	{ "Metadata GC Threshold", "Metadata GC Threshold" },
	{ "Allocated since last cycle", "Allocation Threshold" },
	{ "Old has", "Old Generation Growth" },
	{ "Expedite", "Expedited Promotion or Evacuation" },
	{ "Resume", "Resumed Marking" },
};

/* "Trigger: Free (4447K) is below...", "Trigger (Global): GC request (System.gc())" */
bool message__take_trigger(struct gclog *log, struct view *line)
{
	enum collector collector = log->run.facts.collector;
	struct view text = *line;

	if (!view__take(&text, "Trigger") || (collector && collector != COLLECTOR_SHENANDOAH))
		return false;
	if (view__take(&text, " ("))
		while (is_letter(view__peek(text, 0)) || view__starts(text, ")"))
			text.at++;
	if (!view__take(&text, ": ") || view__starts(text, "GC start is already pending"))
		return false;
	for (size_t i = 0; i < COUNT_OF(shenandoah_triggers); i++) {
		if (view__take(&text, shenandoah_triggers[i].text)) {
			cycle__announce(&log->run, view__of(shenandoah_triggers[i].trigger));
			line->at = text.at;
			return true;
		}
	}
	if (!view__take(&text, "Explicit "))
		view__take(&text, "Implicit ");
	if (!view__take(&text, "GC request (") || !view__take_back(&text, ")")) {
		cycle__announce(&log->run, view__of(""));
		return false;
	}
	cycle__announce(&log->run, text);
	line->at = line->end;
	return true;
}

bool message__upgrade(struct gclog *log, struct view text)
{
	if (!view__is(text, "Degenerated GC upgrading to Full GC") &&
	    !view__is(text, "Cannot finish degeneration, upgrading to Full GC") &&
	    !view__is(text, "Cancelling GC: Upgrade To Full GC"))
		return false;
	log->run.pause->phase.traits |= TRAIT_FULL;
	return true;
}

/* ZGC says what it gave back. The other collectors show it in the heap's capacity. */
bool message__uncommit(struct gclog *log, struct view text)
{
	if (!view__starts(text, "Uncommit") && !view__starts(text, "Capacity: "))
		return false;

	int64_t bytes = view__seek(&text, "Uncommitted: ") ? view__take_size(&text) : UNKNOWN;

	log->run.uncommitted = known_sum(log->run.uncommitted, bytes);
	return bytes != UNKNOWN;
}

/* "  72 %  !  3  java.io.BufferedReader::readLine @ 5 (304 bytes)", after the time. */
bool message__compilation(struct gclog *log, struct view text, int64_t uptime_ns)
{
	const struct gclog_sink *sink = &log->run.sink;
	char method[256];

	view__skip_spaces(&text);
	if (view__take_integer(&text) == UNKNOWN ||
	    (!view__starts(text, " ") && !view__starts(text, "%")))
		return false;

	struct view word = text;

	for (int words = 0; words < 6; words++) {
		view__skip_spaces(&text);
		word = view__take_word(&text);
		if (view__size(word) > 4)
			break;
	}
	if (!view__search(word, "::") ||
	    (!view__search(text, " bytes)") && !view__search(text, "(native)")))
		return false;
	view__copy(word, method, sizeof(method));
	if (sink->compilation && !run__is_replaying(&log->run))
		sink->compilation(sink->context, &(struct gclog_compilation){ uptime_ns, method });
	return true;
}

/* "17.0.15" of "17.0.15+6-LTS"; "1.8.0_472" of "1.8.0_472-b08". */
static void set_jdk(struct run *run, struct view text)
{
	struct view version = { text.at, text.at };

	while (version.end < text.end &&
	       (is_digit(*version.end) || *version.end == '.' || *version.end == '_'))
		version.end++;
	view__copy(version, run->jdk, sizeof(run->jdk));
}

/* Shenandoah: "GC threads: 2 parallel, 1 concurrent". */
static bool read_thread_counts(struct gclog_run *facts, struct view text)
{
	if (!view__take(&text, "GC threads: "))
		return false;

	int64_t parallel = view__take_integer(&text),
		concurrent = number_after(&text, " parallel, ");

	if (!view__is(text, " concurrent"))
		return false;
	facts->parallel_workers = parallel;
	facts->concurrent_workers = concurrent;
	return true;
}

static bool read_counts(struct gclog_run *facts, struct view text)
{
	int64_t *count = &facts->concurrent_workers;

	if (view__take(&text, "CPUs: ")) {
		int64_t available = number_after(&text, " total, ");

		if (view__is(text, " available"))
			facts->cpus = available;
		return view__is(text, " available");
	}
	if (view__take(&text, "Workers: ") && view__search(text, " parallel, ")) {
		facts->parallel_workers = view__take_integer(&text);
		facts->concurrent_workers = number_after(&text, " parallel, ");
		return true;
	}
	if (view__take(&text, "Parallel Workers: "))
		count = &facts->parallel_workers;
	else if (!view__take(&text, "Concurrent Workers: ") && !view__take(&text, "GC Workers: ") &&
		 !view__take(&text, "GC Workers Max: "))
		return read_thread_counts(facts, text);

	int64_t value = view__take_integer(&text);

	if (value == UNKNOWN || (view__size(text) && !view__starts(text, " (")))
		return false;
	*count = value;
	return true;
}

/* Shenandoah before JDK 15: "Regions: 3953 x 1024K". */
static bool read_shenandoah_regions(struct run *run, struct view text)
{
	int64_t count = view__take(&text, "Regions: ") ? view__take_integer(&text) : UNKNOWN;
	int64_t size = view__take(&text, " x ") ? view__take_size(&text) : UNKNOWN, limit;

	if (count <= 0 || size <= 0 || view__size(text) ||
	    __builtin_mul_overflow(count, size, &limit))
		return false;
	run__header(run);
	run->layout.limit = limit;
	run->layout.region = size;
	return true;
}

static bool read_layout(struct run *run, struct view text)
{
	int64_t *size = &run->layout.limit;

	/* JDK 9 to 14: "Heap address: 0x00000000fc000000, size: 64 MB, Compressed Oops mode: ..."
	 */
	if (view__take(&text, "Heap address: 0x")) {
		int64_t megabytes = number_after(&text, ", size: ");

		if (!view__starts(text, " MB, Compressed Oops") || megabytes < 0 ||
		    megabytes > INT32_MAX)
			return false;
		if (*size == UNKNOWN)
			*size = megabytes << 20;
		return true;
	}

	/* Those releases print this one even before the collector's name. */
	bool is_first = view__take(&text, "Heap region size: ");

	if (is_first || view__take(&text, "Heap Region Size: "))
		size = &run->layout.region;
	else if (!view__take(&text, "Heap Max Capacity: ") &&
		 !(run->fresh_header && view__take(&text, "Max Capacity: ")))
		return read_shenandoah_regions(run, text);

	int64_t bytes = view__take_size(&text);

	if (bytes <= 0 || view__size(text))
		return false;
	if (is_first)
		run__header(run);
	*size = bytes;
	return true;
}

bool message__unified_header(struct gclog *log, struct view text)
{
	struct run *run = &log->run;

	if (view__take(&text, "Using ")) {
		for (enum collector each = 0; each < COLLECTOR_COUNT; each++) {
			if (collectors[each].banner && view__is(text, collectors[each].banner)) {
				run__header(run);
				run->facts.collector = each;
				return true;
			}
		}
		return false;
	}
	if (view__take(&text, "Version: ")) {
		if (!view__ends(text, " (release)") && !view__ends(text, "debug)"))
			return false;
		run__header(run);
		set_jdk(run, text);
		return true;
	}
	return read_counts(&run->facts, text) || read_layout(run, text);
}

/* A switch or a number. Other values may be commands or paths. */
static bool is_plain_flag(struct view flag)
{
	if (!view__take(&flag, "-XX:"))
		return false;

	bool is_switch = view__take(&flag, "+") || view__take(&flag, "-");

	while (is_letter(view__peek(flag, 0)) || is_digit(view__peek(flag, 0)))
		flag.at++;
	if (!is_switch && (!view__take(&flag, "=") || view__take_integer(&flag) == UNKNOWN))
		return false;
	return !view__size(flag) || (!is_switch && is_point(*flag.at) && view__size(flag) < 9);
}

static enum collector collector_of_flag(struct view name)
{
	for (enum collector each = 0; each < COLLECTOR_COUNT; each++)
		for (size_t i = 0; i < COUNT_OF(collectors->flags); i++)
			if (collectors[each].flags[i] && view__is(name, collectors[each].flags[i]))
				return each;
	return COLLECTOR_UNKNOWN;
}

static void add_flag(struct run *run, struct view flag)
{
	struct view value = flag;

	if (view__take(&value, "-XX:ParallelGCThreads="))
		run->facts.parallel_workers = view__take_integer(&value);
	else if (view__take(&value, "-XX:ConcGCThreads=") ||
		 view__take(&value, "-XX:ParallelCMSThreads="))
		run->facts.concurrent_workers = view__take_integer(&value);
	else if (view__take(&value, "-XX:MaxHeapSize="))
		run->layout.limit = view__take_integer(&value) ?: UNKNOWN;
	else if (view__take(&value, "-XX:InitialHeapSize="))
		run->layout.initial = view__take_integer(&value);
	else if (view__take(&value, "-XX:G1HeapRegionSize="))
		run->layout.region = view__take_integer(&value) ?: UNKNOWN;
	else if (view__take(&value, "-XX:+"))
		run->facts.collector = collector_of_flag(value) ?: run->facts.collector;

	/* Each file of a rotated set repeats them. */
	arr_each (known, run->flags)
		if (view__is(flag, *known))
			return;
	if (arrlen(run->flags) < MAX_FLAGS)
		arrput(run->flags, xasprintf("%.*s", (int)view__size(flag), flag.at));
}

static void read_flags(struct gclog *log, struct view text)
{
	struct layout *layout = &log->run.layout;

	scanner__keep(log, view__of("CommandLine flags:"));
	for (view__skip_spaces(&text); view__size(text); view__skip_spaces(&text)) {
		struct view flag = view__take_word(&text);

		if (view__size(flag) > 100 || !is_plain_flag(flag))
			continue;
		add_flag(&log->run, flag);
		scanner__keep(log, view__of(" "));
		scanner__keep(log, flag);
	}
	/* JDK 7 went by the smallest heap, which comes to the same where the size is fixed. */
	if (log->run.facts.collector == COLLECTOR_G1 &&
	    (starts_with(log->run.jdk, "1.8") || layout->initial == layout->limit))
		layout__infer_legacy_region(layout);
}

/* Vendors put their own name and version first. */
static bool find_legacy_jdk(struct run *run, struct view text)
{
	const char *open = view__search(text, "(1.");

	if (open)
		set_jdk(run, (struct view){ open + 1, text.end });
	return open;
}

/* "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on ..." */
static bool read_banner(struct gclog *log, struct view text)
{
	struct run *run = &log->run;

	if (!view__seek(&text, " VM (") || !view__seek(&text, ") for"))
		return false;
	if (log->messages.file != FILE_ROTATED)
		run__header(run);
	run->fresh_header = true;
	log->messages.file = FILE_OPEN;
	log->messages.banner_is_cut = !find_legacy_jdk(run, text);
	scanner__keep(log, view__of("OpenJDK VM () for JRE ("));
	scanner__keep(log, view__of(run->jdk));
	scanner__keep(log, view__of(")"));
	return true;
}

bool message__legacy_header(struct gclog *log, struct view text)
{
	struct messages *messages = &log->messages;

	if (view__starts(text, "OpenJDK ") || view__starts(text, "Java HotSpot"))
		return read_banner(log, text);
	if (messages->banner_is_cut) {
		messages->banner_is_cut = false;
		if (!log->kept && find_legacy_jdk(&log->run, text))
			return true;
	}
	/* The second form is the rest of a wrapped line. */
	if (view__take(&text, "CommandLine flags:") ||
	    (log->run.fresh_header && view__starts(text, "-XX:"))) {
		read_flags(log, text);
		return true;
	}
	if (read_thread_counts(&log->run.facts, text) || read_shenandoah_regions(&log->run, text)) {
		scanner__keep(log, text);
		return true;
	}

	/* "2016-04-14 22:37:22 GC log file created PATH" */
	struct view rest = { text.at + MIN(view__size(text), 19), text.end };

	if (!view__take(&rest, " GC log file "))
		return false;
	if (view__take(&rest, "has reached"))
		messages->file = FILE_FULL;
	else if (view__take(&rest, "created"))
		messages->file = messages->file == FILE_FULL ? FILE_ROTATED : FILE_OPEN;
	scanner__keep(log, (struct view){ text.at, rest.at });
	return true;
}
