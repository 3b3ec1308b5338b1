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

/* The log gives local time with no zone, which is taken for UTC. */
static void read_stamp(struct run *run, struct view element, struct gclog_stamp *stamp)
{
	struct view value = attribute(element, " timestamp=\"");
	struct tm date = { 0 };
	char text[32];

	*stamp = (struct gclog_stamp)NO_STAMP;
	view__copy(value, text, sizeof(text));
	/* Old releases print "May 01 10:00:01 2024", some with the weekday first. */
	if (!clocks__take_date(&run->clocks, &value, &stamp->epoch) &&
	    (strptime(text, "%b %d %T %Y", &date) || strptime(text, "%a %b %d %T %Y", &date)) &&
	    date.tm_year >= 70 && date.tm_year < 200)
		stamp->epoch = (struct gclog_time){ timegm(&date) * SECOND, SECOND };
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

static void set_space(const struct gclog *log, struct gclog_space *space, int64_t unused,
		      int64_t total)
{
	if (unused == UNKNOWN || total < unused)
		return;
	space->capacity = total;
	if (log->openj9.after_gc)
		space->after = total - unused;
	else if (space->before == UNKNOWN)
		space->before = total - unused;
}

static void read_memory(struct gclog *log, struct view element)
{
	struct gclog_phase *phase = &log->run.pause->phase;
	struct gclog_space heap = { phase->heap_before, phase->heap_after, phase->heap_capacity };

	set_space(log, &heap, integer(element, " free=\""), integer(element, " total=\""));
	phase->heap_before = heap.before;
	phase->heap_after = heap.after;
	phase->heap_capacity = heap.capacity;
}

static bool read_generation(struct gclog *log, struct view element)
{
	struct gclog_memory *memory = &log->run.pause->phase.memory;
	struct view type = attribute(element, " type=\"");
	bool young = view__is(type, "nursery") || view__is(type, "eden");

	if (!young && !view__is(type, "tenure"))
		return false;
	set_space(log, young ? &memory->young : &memory->old, integer(element, " free=\""),
		  integer(element, " total=\""));
	return true;
}

/* The log counts them, but does not time them. */
static void count_references(struct gclog *log, struct view element)
{
	struct view type = attribute(element, " type=\"");
	enum reference_kind kind = view__is(type, "soft")      ? REFERENCE_SOFT
				   : view__is(type, "weak")    ? REFERENCE_WEAK
				   : view__is(type, "phantom") ? REFERENCE_PHANTOM
							       : REFERENCE_FINAL;

	if (log->openj9.in_pause)
		tally__add(&draft__references(log->run.pause)->counts[kind],
			   integer(element, " candidates=\""));
}

static int64_t hexadecimal(struct view element)
{
	char text[20];

	view__copy(attribute(element, " value=\""), text, sizeof(text));

	unsigned long long value = strtoull(text, NULL, 16);

	return value && value < MAX_NUMBER ? (int64_t)value : UNKNOWN;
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
		struct gclog_phase ending = gclog_blank_phase;

		view__copy(type, title.name + used, sizeof(title.name) - used);
		read_stamp(run, element, &ending.end);
		ending.wall_ns = wall_ns;
		run__add_draft(run, run__end_phase(run, &title, &ending, UNKNOWN));
	}
}

static void read_start(struct run *run)
{
	run__header(run);
	run__collector(run, COLLECTOR_OPENJ9);
}

/* <nursery> and <tenured> come before and after the collection, and together are the heap. */
static void read_old_generation(struct gclog *log, struct view element)
{
	struct gclog_phase *phase = &log->run.pause->phase;
	struct gclog_space *young = &phase->memory.young, *old = &phase->memory.old;

	set_space(log, *element.at == 'n' ? young : old, integer(element, " freebytes=\""),
		  integer(element, " totalbytes=\""));
	phase->heap_before = known_sum(young->before, old->before);
	phase->heap_after = known_sum(young->after, old->after);
	phase->heap_capacity = known_sum(young->capacity, old->capacity);
}

/* Before release 2.6, <af>, <sys> and <con> each hold a pause, which <time totalms> ends. */
static bool read_old_element(struct gclog *log, struct view element)
{
	if (view__starts(element, "af type=") || view__starts(element, "sys id=")) {
		start_pause(log, element);
		read_request(log, element);
	} else if (view__starts(element, "con event=\"collection\"")) {
		start_pause(log, element);
		log->run.pause->phase.ends_cycle = true;
	} else if (view__starts(element, "gc type=")) {
		start_collection(log, element);
		log->openj9.after_gc = true;
	} else if (view__starts(element, "nursery freebytes=") ||
		   view__starts(element, "tenured freebytes=")) {
		read_old_generation(log, element);
	} else if (!view__starts(element, "time totalms=")) {
		return false;
	} else if (log->openj9.in_pause) {
		finish_pause(log, element, millis(element, " totalms=\""));
	}
	return true;
}

/* `element` starts after its "<". Returns false if it is of no use. */
static bool read_element(struct gclog *log, struct view element)
{
	struct run *run = &log->run;

	if (view__starts(element, "exclusive-start "))
		start_pause(log, element);
	else if (view__starts(element, "exclusive-end "))
		finish_pause(log, element, millis(element, " durationms=\""));
	else if (view__starts(element, "response-info "))
		run->pause->phase.reach_ns = millis(element, " timems=\"");
	else if (view__starts(element, "af-start ") || view__starts(element, "sys-start "))
		read_request(log, element);
	else if (view__starts(element, "gc-start "))
		start_collection(log, element);
	else if (view__starts(element, "gc-end "))
		end_collection(log, element);
	else if (view__starts(element, "gc-op "))
		read_operation(log, element);
	else if (view__starts(element, "mem-info "))
		read_memory(log, element);
	else if (view__starts(element, "mem type="))
		return read_generation(log, element);
	else if (view__starts(element, "references type=") ||
		 view__starts(element, "finalization candidates="))
		count_references(log, element);
	else if (view__starts(element, "concurrent-collection-start ") ||
		 view__starts(element, "concurrent-global-final "))
		run->pause->phase.ends_cycle = true;
	else if (view__starts(element, "attribute name=\"maxHeapSize\""))
		run->layout.limit = hexadecimal(element);
	else if (view__starts(element, "attribute name=\"regionSize\""))
		run->layout.region = hexadecimal(element);
	else if (view__starts(element, "copy-failed "))
		run->pause->phase.traits |= TRAIT_EVACUATION_FAILURE;
	else if (view__starts(element, "concurrent-end ") ||
		 view__starts(element, "/concurrent-end>"))
		log->openj9.in_concurrent = *element.at != '/';
	else if (view__starts(element, "initialized id="))
		read_start(run);
	else if (view__starts(element, "attribute name=\"gcthreads\""))
		run->facts.parallel_workers = integer(element, " value=\"");
	else if (view__starts(element, "attribute name=\"numCPUs\""))
		run->facts.cpus = integer(element, " value=\"");
	else
		return read_old_element(log, element);
	return true;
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
		if (read_element(log, (struct view){ line.at + 1, close + 1 }))
			scanner__keep(log, (struct view){ line.at, close + 1 });
		line.at = close + 1;
	}
	return true;
}
