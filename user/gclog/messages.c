/* Lines that are no GC phase, most of them worded alike in legacy and unified logs. */
#include "gclog/scanner.h"

#define MAX_FLAGS 256

static int64_t number_after(struct span *text, const char *key)
{
	return span__seek(text, key) ? span__take_integer(text) : UNKNOWN;
}

static void add_safepoint(struct gclog *log, const struct gclog_stamp *stamp, int64_t total_ns,
			  int64_t reach_ns)
{
	struct gclog_phase phase;

	gclog_phase__init(&phase);
	phase.kind = PHASE_SAFEPOINT;
	phase.name = log->messages.operation;
	phase.end = *stamp;
	phase.wall_ns = total_ns;
	phase.reach_ns = MIN(reach_ns, total_ns);
	run__add(&log->run, &phase);
	log->messages.operation[0] = 0;
}

bool message__safepoint(struct gclog *log, struct span text, const struct gclog_stamp *stamp)
{
	char *operation = log->messages.operation;

	if (span__take(&text, "Entering safepoint region: ")) {
		span__copy(text, operation, sizeof(log->messages.operation));
		return true;
	}
	if (!span__take(&text, "Safepoint \""))
		return message__take_stopped(log, &text, stamp);

	struct span name = { text.at, span__find(text, '"') };
	int64_t reach_ns = UNKNOWN, total_ns = UNKNOWN;

	/* The fields differ between releases. */
	for (const char *comma; name.end && (comma = span__find(text, ','));) {
		text.at = comma + 1;
		if (span__take(&text, " Reaching safepoint: "))
			reach_ns = span__take_integer(&text);
		else if (span__take(&text, " Total: "))
			total_ns = span__take_integer(&text);
		if (total_ns != UNKNOWN && span__starts(text, " ns")) {
			span__copy(name, operation, sizeof(log->messages.operation));
			add_safepoint(log, stamp, total_ns, reach_ns);
			return true;
		}
	}
	return false;
}

bool message__take_stopped(struct gclog *log, struct span *text, const struct gclog_stamp *stamp)
{
	struct span rest = *text;
	int64_t reach_ns = UNKNOWN;

	if (!span__take(&rest, "Total time for which application threads were stopped: "))
		return false;

	int64_t total_ns = span__take_time(&rest, SECOND);

	if (total_ns == UNKNOWN || !span__take(&rest, " seconds"))
		return false;
	*text = rest;
	if (span__take(&rest, ", Stopping threads took: ")) {
		reach_ns = span__take_time(&rest, SECOND);
		if (span__take(&rest, " seconds"))
			*text = rest;
		else
			reach_ns = UNKNOWN;
	}
	add_safepoint(log, stamp, total_ns, reach_ns);
	return true;
}

/* "15 of   163 ms (  9.4%): main": what Shenandoah delayed a thread by since its last report. */
bool message__pacing(struct gclog *log, struct span text, const struct gclog_stamp *stamp)
{
	struct gclog_phase phase;
	char thread[64];

	span__skip_spaces(&text);

	int64_t wall_ns = span__take_time(&text, MSEC);

	if (wall_ns == UNKNOWN || !span__take(&text, " of "))
		return false;
	span__skip_spaces(&text);
	if (span__take_integer(&text) == UNKNOWN || !span__take(&text, " ms (") ||
	    !span__seek(&text, "%): "))
		return false;
	if (!wall_ns || span__starts(text, "<"))
		return true;
	span__copy(text, thread, sizeof(thread));
	gclog_phase__init(&phase);
	phase.kind = PHASE_STALL;
	phase.traits = TRAIT_PACING;
	phase.name = "Allocation Pacing";
	phase.trigger = thread;
	phase.end = *stamp;
	phase.wall_ns = wall_ns;
	run__add(&log->run, &phase);
	return true;
}

static void give_concurrent_workers(struct run *run, int64_t count)
{
	struct opening *opening = run__opening(run, SHAPE_CONCURRENT);

	if (opening)
		opening->workers = count;
}

bool message__workers(struct gclog *log, struct span text)
{
	struct run *run = &log->run;

	if (!span__take(&text, "Using "))
		return false;

	int64_t count = span__take_integer(&text);

	if (count == UNKNOWN || count > 1 << 16)
		return false;
	if (span__take(&text, " workers of ")) {
		int64_t pool = span__take_integer(&text);
		bool marking = span__starts(text, " for marking");
		int64_t *known =
			marking ? &run->facts.concurrent_workers : &run->facts.parallel_workers;

		if (*known == UNKNOWN)
			*known = pool;
		if (marking)
			give_concurrent_workers(run, count);
		else
			run->pause->phase.workers = count;
	} else if (span__take(&text, " of ")) {
		if (span__take_integer(&text) == UNKNOWN || !span__starts(text, " workers for "))
			return false;
		if (run__opening(run, SHAPE_PAUSE))
			run->pause->phase.workers = count;
		else
			give_concurrent_workers(run, count);
	} else if (span__is(text, " workers")) {
		log->unified.workers[GENERATION_ANY] = count;
	} else if (span__take(&text, " Workers for ")) {
		bool old = span__starts(text, "Old");

		log->unified.workers[old ? GENERATION_OLD : GENERATION_YOUNG] = count;
	} else {
		return false;
	}
	return true;
}

/* ZGC says what it gave back. The other collectors show it in the heap's capacity. */
bool message__uncommit(struct gclog *log, struct span text)
{
	if (!span__starts(text, "Uncommit") && !span__starts(text, "Capacity: "))
		return false;

	int64_t bytes = span__seek(&text, "Uncommitted: ") ? span__take_size(&text) : UNKNOWN;

	log->run.uncommitted = known_sum(log->run.uncommitted, bytes);
	return bytes != UNKNOWN;
}

/* "  72 %  !  3  java.io.BufferedReader::readLine @ 5 (304 bytes)", after the time. */
bool message__compilation(struct gclog *log, struct span text, int64_t uptime_ns)
{
	const struct gclog_sink *sink = &log->run.sink;
	char method[256];

	span__skip_spaces(&text);
	if (span__take_integer(&text) == UNKNOWN ||
	    (!span__starts(text, " ") && !span__starts(text, "%")))
		return false;

	struct span word = text;

	for (int words = 0; words < 6; words++) {
		span__skip_spaces(&text);
		word = span__take_word(&text);
		if (span__size(word) > 4)
			break;
	}
	if (!span__search(word, "::") ||
	    (!span__search(text, " bytes)") && !span__search(text, "(native)")))
		return false;
	span__copy(word, method, sizeof(method));
	if (sink->compilation && !run__is_replaying(&log->run))
		sink->compilation(sink->context, &(struct gclog_compilation){ uptime_ns, method });
	return true;
}

static const struct {
	const char *banner, *flag;
	enum collector collector;
} collector_names[] = {
	{ "Serial", "-XX:+UseSerialGC", COLLECTOR_SERIAL },
	{ "Parallel", "-XX:+UseParallelGC", COLLECTOR_PARALLEL },
	{ "Parallel", "-XX:+UseParallelOldGC", COLLECTOR_PARALLEL },
	{ "Concurrent Mark Sweep", "-XX:+UseConcMarkSweepGC", COLLECTOR_CMS },
	{ "G1", "-XX:+UseG1GC", COLLECTOR_G1 },
	{ "The Z Garbage Collector", "-XX:+UseZGC", COLLECTOR_ZGC },
	{ "Shenandoah", "-XX:+UseShenandoahGC", COLLECTOR_SHENANDOAH },
};

/* "17.0.15" of "17.0.15+6-LTS"; "1.8.0_472" of "1.8.0_472-b08". */
static void set_jdk(struct run *run, struct span text)
{
	struct span version = { text.at, text.at };

	while (version.end < text.end &&
	       (is_digit(*version.end) || *version.end == '.' || *version.end == '_'))
		version.end++;
	span__copy(version, run->jdk, sizeof(run->jdk));
}

/* Shenandoah: "GC threads: 2 parallel, 1 concurrent". */
static bool read_thread_counts(struct gclog_run *facts, struct span text)
{
	if (!span__take(&text, "GC threads: "))
		return false;

	int64_t parallel = span__take_integer(&text),
		concurrent = number_after(&text, " parallel, ");

	if (!span__is(text, " concurrent"))
		return false;
	facts->parallel_workers = parallel;
	facts->concurrent_workers = concurrent;
	return true;
}

static bool read_counts(struct gclog_run *facts, struct span text)
{
	int64_t *count = &facts->concurrent_workers;

	if (span__take(&text, "CPUs: ")) {
		int64_t available = number_after(&text, " total, ");

		if (span__is(text, " available"))
			facts->cpus = available;
		return span__is(text, " available");
	}
	if (span__take(&text, "Workers: ") && span__search(text, " parallel, ")) {
		facts->parallel_workers = span__take_integer(&text);
		facts->concurrent_workers = number_after(&text, " parallel, ");
		return true;
	}
	if (span__take(&text, "Parallel Workers: "))
		count = &facts->parallel_workers;
	else if (!span__take(&text, "Concurrent Workers: ") && !span__take(&text, "GC Workers: ") &&
		 !span__take(&text, "GC Workers Max: "))
		return read_thread_counts(facts, text);

	int64_t value = span__take_integer(&text);

	if (value == UNKNOWN || (span__size(text) && !span__starts(text, " (")))
		return false;
	*count = value;
	return true;
}

bool message__unified_header(struct gclog *log, struct span text)
{
	struct run *run = &log->run;

	if (span__take(&text, "Using ")) {
		for (size_t i = 0; i < COUNT_OF(collector_names); i++) {
			if (span__is(text, collector_names[i].banner)) {
				run__header(run);
				run->facts.collector = collector_names[i].collector;
				return true;
			}
		}
		return false;
	}
	if (span__take(&text, "Version: ")) {
		if (!span__ends(text, " (release)") && !span__ends(text, "debug)"))
			return false;
		run__header(run);
		set_jdk(run, text);
		return true;
	}
	return read_counts(&run->facts, text);
}

/* A switch or a number. Other values may be commands or paths. */
static bool is_plain_flag(struct span flag)
{
	if (!span__take(&flag, "-XX:"))
		return false;

	bool is_switch = span__take(&flag, "+") || span__take(&flag, "-");

	while (is_letter(span__peek(flag, 0)) || is_digit(span__peek(flag, 0)))
		flag.at++;
	if (!is_switch && (!span__take(&flag, "=") || span__take_integer(&flag) == UNKNOWN))
		return false;
	return !span__size(flag) || (!is_switch && is_point(*flag.at) && span__size(flag) < 9);
}

static void add_flag(struct run *run, struct span flag)
{
	char *text = xasprintf("%.*s", (int)span__size(flag), flag.at);

	if (span__take(&flag, "-XX:ParallelGCThreads="))
		run->facts.parallel_workers = span__take_integer(&flag);
	else if (span__take(&flag, "-XX:ConcGCThreads=") ||
		 span__take(&flag, "-XX:ParallelCMSThreads="))
		run->facts.concurrent_workers = span__take_integer(&flag);
	for (size_t i = 0; i < COUNT_OF(collector_names); i++)
		if (span__is(flag, collector_names[i].flag))
			run->facts.collector = collector_names[i].collector;

	/* Each file of a rotated set repeats them. */
	bool wanted = arrlen(run->flags) < MAX_FLAGS;

	arr_each (known, run->flags)
		wanted &= strcmp(*known, text) != 0;
	if (wanted)
		arrput(run->flags, text);
	else
		free(text);
}

static void read_flags(struct gclog *log, struct span text)
{
	scanner__keep(log, span__of("CommandLine flags:"));
	for (span__skip_spaces(&text); span__size(text); span__skip_spaces(&text)) {
		struct span flag = span__take_word(&text);

		if (span__size(flag) > 100 || !is_plain_flag(flag))
			continue;
		add_flag(&log->run, flag);
		scanner__keep(log, span__of(" "));
		scanner__keep(log, flag);
	}
}

/* Vendors put their own name and version first. */
static bool find_legacy_jdk(struct run *run, struct span text)
{
	if (!span__seek(&text, "(1."))
		return false;
	text.at -= 2;
	set_jdk(run, text);
	return true;
}

/* "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on ..." */
static bool read_banner(struct gclog *log, struct span text)
{
	struct run *run = &log->run;

	if (!span__seek(&text, " VM (") || !span__seek(&text, ") for"))
		return false;
	if (log->messages.file != FILE_ROTATED)
		run__header(run);
	run->fresh_header = true;
	log->messages.file = FILE_OPEN;
	log->messages.banner_is_cut = !find_legacy_jdk(run, text);
	scanner__keep(log, span__of("OpenJDK VM () for JRE ("));
	scanner__keep(log, span__of(run->jdk));
	scanner__keep(log, span__of(")"));
	return true;
}

bool message__legacy_header(struct gclog *log, struct span text)
{
	struct messages *messages = &log->messages;

	if (span__starts(text, "OpenJDK ") || span__starts(text, "Java HotSpot"))
		return read_banner(log, text);
	if (messages->banner_is_cut) {
		messages->banner_is_cut = false;
		if (!log->kept && find_legacy_jdk(&log->run, text))
			return true;
	}
	/* The second form is the rest of a wrapped line. */
	if (span__take(&text, "CommandLine flags:") ||
	    (log->run.fresh_header && span__starts(text, "-XX:"))) {
		read_flags(log, text);
		return true;
	}
	if (read_thread_counts(&log->run.facts, text)) {
		scanner__keep(log, text);
		return true;
	}

	/* "2016-04-14 22:37:22 GC log file created PATH" */
	struct span rest = { text.at + MIN(span__size(text), 19), text.end };

	if (!span__take(&rest, " GC log file "))
		return false;
	if (span__take(&rest, "has reached"))
		messages->file = FILE_FULL;
	else if (span__take(&rest, "created"))
		messages->file = messages->file == FILE_FULL ? FILE_ROTATED : FILE_OPEN;
	scanner__keep(log, (struct span){ text.at, rest.at });
	return true;
}
