/*
 * OpenJ9's verbose XML, read an element at a time: a live or cut-off log is no well-formed
 * document, and shares its stream with other output. A pause is a period of exclusive access.
 */
#include "gclog/scanner.h"

/* The attribute's value; empty if it is missing. `key` ends in `="`. */
static struct view attribute(struct view element, const char *key)
{
	if (!view__seek(&element, key))
		return (struct view){ element.at, element.at };
	return (struct view){ element.at, view__find(element, '"') ?: element.at };
}

static int64_t integer(struct view element, const char *key)
{
	struct view value = attribute(element, key);

	return view__take_integer(&value);
}

static int64_t millis(struct view element, const char *key)
{
	struct view value = attribute(element, key);

	return view__take_time(&value, MSEC);
}

/* "May 01 10:00:01 2024", with the weekday first in some releases. */
static void read_old_date(struct view value, struct gclog_time *epoch)
{
	struct tm date = { 0 };
	char text[32];

	view__copy(value, text, sizeof(text));
	if ((strptime(text, "%b %d %T %Y", &date) || strptime(text, "%a %b %d %T %Y", &date)) &&
	    date.tm_year >= 70 && date.tm_year < 200)
		*epoch = (struct gclog_time){ timegm(&date) * SECOND, SECOND };
}

/* The log gives local time with no zone, which is taken for UTC. */
static void read_stamp(struct run *run, struct view element, struct gclog_stamp *stamp)
{
	struct view value = attribute(element, " timestamp=\"");

	*stamp = (struct gclog_stamp)NO_STAMP;
	if (!clocks__take_date(&run->clocks, &value, &stamp->epoch))
		read_old_date(value, &stamp->epoch);
	run__observe(run, stamp);
}

/* It stops early enough that user and system time can still be added. */
static void add_to(int64_t *sum, int64_t value)
{
	if (value != UNKNOWN && *sum < (int64_t)MAX_NUMBER)
		*sum = MAX(*sum, 0) + value;
}

static void start_pause(struct gclog *log, struct view element)
{
	struct draft *pause = log->run.pause;

	draft__clear(pause);
	pause->title = (struct title){ .name = "Pause", .collector = COLLECTOR_OPENJ9 };
	read_stamp(&log->run, element, &pause->phase.start);
	log->openj9.in_pause = true;
	log->openj9.in_concurrent = log->openj9.after_gc = false;
}

static void finish_pause(struct gclog *log, struct view element, int64_t wall_ns)
{
	struct run *run = &log->run;

	if (!log->openj9.in_pause)
		start_pause(log, view__of(""));
	log->openj9.in_pause = false;
	read_stamp(run, element, &run->pause->phase.end);
	run->pause->phase.wall_ns = wall_ns;
	run__add_pause(run);
	run__flush(run);
}

static void end_pause(struct gclog *log, struct view element)
{
	finish_pause(log, element, millis(element, " durationms=\""));
}

static void read_response(struct gclog *log, struct view element)
{
	log->run.pause->phase.reach_ns = millis(element, " timems=\"");
}

static void read_request(struct gclog *log, struct view element)
{
	struct title *title = &log->run.pause->title;
	bool asked = view__starts(element, "sys");

	view__copy(view__of(asked ? "System.gc()" : "Allocation Failure"), title->trigger,
		   sizeof(title->trigger));
	title->traits |= asked ? TRAIT_EXPLICIT : 0;
}

static void start_collection(struct gclog *log, struct view element)
{
	struct title *title = &log->run.pause->title;
	struct view type = attribute(element, " type=\"");

	log->openj9.after_gc = false;
	if (view__is(type, "global") || view__is(type, "global garbage collect")) {
		title__rename(title, "Pause Full");
		title->traits |= TRAIT_FULL;
	} else if (!(title->traits & TRAIT_FULL)) {
		title__rename(title, view__starts(type, "global mark") ? "Pause Global Mark"
				     : view__starts(type, "partial")   ? "Pause Partial"
								       : "Pause Young");
	}
}

static void end_collection(struct gclog *log, struct view element)
{
	struct gclog_phase *phase = &log->run.pause->phase;

	add_to(&phase->user_ns, millis(element, " usertimems=\""));
	add_to(&phase->sys_ns, millis(element, " systemtimems=\""));
	if (phase->user_ns != UNKNOWN)
		add_to(&phase->real_ns, millis(element, " durationms=\""));
	phase->workers = integer(element, " activeThreads=\"");
	log->openj9.after_gc = true;
}

static void read_memory(struct gclog *log, struct view element)
{
	struct gclog_phase *phase = &log->run.pause->phase;
	int64_t unused = integer(element, " free=\""), total = integer(element, " total=\"");

	if (unused == UNKNOWN || total < unused)
		return;
	phase->heap_capacity = total;
	if (log->openj9.after_gc)
		phase->heap_after = total - unused;
	else if (phase->heap_before == UNKNOWN)
		phase->heap_before = total - unused;
}

static void read_operation(struct gclog *log, struct view element)
{
	struct run *run = &log->run;
	struct view type = attribute(element, " type=\"");
	int64_t wall_ns = millis(element, " timems=\"");
	struct title title = { .name = "Concurrent ", .collector = COLLECTOR_OPENJ9 };

	if (log->openj9.in_pause) {
		draft__add_step(run->pause, type, wall_ns);
	} else if (log->openj9.in_concurrent && wall_ns != UNKNOWN) {
		size_t used = strlen(title.name);
		struct gclog_phase ending;

		view__copy(type, title.name + used, sizeof(title.name) - used);
		gclog_phase__init(&ending);
		read_stamp(run, element, &ending.end);
		ending.wall_ns = wall_ns;
		run__add_draft(run, run__end_phase(run, &title, &ending, UNKNOWN));
	}
}

static void end_concurrent(struct gclog *log, struct view element)
{
	log->openj9.in_concurrent = *element.at != '/';
}

static void read_failure(struct gclog *log, struct view element)
{
	(void)element;
	log->run.pause->phase.traits |= TRAIT_EVACUATION_FAILURE;
}

static void read_start(struct gclog *log, struct view element)
{
	(void)element;
	run__header(&log->run);
	run__collector(&log->run, COLLECTOR_OPENJ9);
}

/* Before release 2.6, <af>, <sys> and <con> each hold a pause, which <time totalms> ends. */
static void start_old_pause(struct gclog *log, struct view element)
{
	start_pause(log, element);
	if (!view__starts(element, "con"))
		read_request(log, element);
}

static void end_old_pause(struct gclog *log, struct view element)
{
	if (log->openj9.in_pause)
		finish_pause(log, element, millis(element, " totalms=\""));
}

static void read_gc_threads(struct gclog *log, struct view element)
{
	log->run.facts.parallel_workers = integer(element, " value=\"");
}

static void read_cpus(struct gclog *log, struct view element)
{
	log->run.facts.cpus = integer(element, " value=\"");
}

static const struct {
	const char *start;
	void (*read)(struct gclog *log, struct view element);
} elements[] = {
	{ "exclusive-start ", start_pause },
	{ "exclusive-end ", end_pause },
	{ "response-info ", read_response },
	{ "af-start ", read_request },
	{ "sys-start ", read_request },
	{ "gc-start ", start_collection },
	{ "gc-end ", end_collection },
	{ "gc-op ", read_operation },
	{ "mem-info ", read_memory },
	{ "copy-failed ", read_failure },
	{ "concurrent-end ", end_concurrent },
	{ "/concurrent-end>", end_concurrent },
	{ "initialized id=", read_start },
	{ "attribute name=\"gcthreads\"", read_gc_threads },
	{ "attribute name=\"numCPUs\"", read_cpus },
	{ "af type=", start_old_pause },
	{ "sys id=", start_old_pause },
	{ "con event=\"collection\"", start_old_pause },
	{ "gc type=", start_collection },
	{ "time totalms=", end_old_pause },
};

static void read_element(struct gclog *log, struct view element)
{
	struct view inside = { element.at + 1, element.end };

	for (size_t i = 0; i < COUNT_OF(elements); i++) {
		if (view__peek(inside, 0) == elements[i].start[0] &&
		    view__starts(inside, elements[i].start)) {
			elements[i].read(log, inside);
			scanner__keep(log, element);
			return;
		}
	}
}

bool openj9__line(struct gclog *log, struct view line)
{
	struct openj9 *openj9 = &log->openj9;
	char joined[MAX_JOINED];
	size_t size = openj9->carried_size;

	view__skip_spaces(&line);
	openj9->carried_size = 0;
	if (!view__starts(line, "<")) {
		if (!size || size + 1 + view__size(line) > sizeof(joined))
			return false;
		memcpy(joined, openj9->carried, size);
		joined[size++] = ' ';
		memcpy(joined + size, line.at, view__size(line));
		line = (struct view){ joined, joined + size + view__size(line) };
	}
	if (!view__ends(line, ">") && view__find(line, '['))
		return false;
	while ((line.at = view__find(line, '<'))) {
		const char *close = view__find(line, '>');

		if (!close) {
			if (!log->kept && view__size(line) < sizeof(openj9->carried)) {
				openj9->carried_size = view__size(line);
				memcpy(openj9->carried, line.at, view__size(line));
			}
			break;
		}
		read_element(log, (struct view){ line.at, close + 1 });
		line.at = close + 1;
	}
	return true;
}
