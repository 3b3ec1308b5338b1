/*
 * Unified logging, JDK 9 and later: "[decorators] GC(id) message", one record to a line. Most lines
 * of a detailed log are of no use here, so a line's message is looked at first, and its decorators
 * only if the message matters.
 */
#include "gclog/scanner.h"

/* No mail client wraps outside these columns. */
#define MIN_WRAP 60
#define MAX_WRAP 100

struct record {
	struct view line, brackets, text;
	int64_t gc_id;
};

static void read_stamp(struct gclog *log, const struct record *record, struct gclog_stamp *stamp)
{
	decorators__read(&log->run.clocks, record->brackets, stamp);
	run__observe(&log->run, stamp);
	if (log->unified.run != log->run.runs) {
		log->unified.run = log->run.runs;
		log->unified.shows_parts = false;
		memset(log->unified.workers, 0, sizeof(log->unified.workers));
	}
}

/* " 1.234ms", or the " 1.234s" of ZGC's cycles. */
HOT int64_t take_duration_back(struct view *text)
{
	struct view rest = *text;
	int64_t ns = view__take_back(&rest, "ms")  ? view__take_time_back(&rest, MSEC)
		     : view__take_back(&rest, "s") ? view__take_time_back(&rest, SECOND)
						   : UNKNOWN;

	if (ns == UNKNOWN || !view__take_back(&rest, " "))
		return UNKNOWN;
	*text = rest;
	return ns;
}

static void open_phase(struct gclog *log, const struct record *record, const struct title *title)
{
	struct run *run = &log->run;
	struct gclog_stamp stamp;

	read_stamp(log, record, &stamp);
	if (title->shape == SHAPE_PAUSE) {
		struct opening *outer = run__opening(run, SHAPE_PAUSE);

		run__release(run, run->last_pause);
		/* Unless this one can be part of it, that pause's end was lost. */
		if (outer && !(title->traits & TRAIT_FULL) && !title__starts(title->trigger, "CMS"))
			outer->open = false;
		run->pause->phase.step_count = 0;
	}
	run__open(run, title, record->gc_id, &stamp);
}

static bool encloses_phases(const struct run *run, const struct title *title)
{
	return title->shape == SHAPE_CYCLE || (run->facts.collector == COLLECTOR_G1 &&
					       strcmp(title->name, "Concurrent Mark") == 0);
}

static void close_phase(struct gclog *log, const struct record *record, const struct title *title,
			struct gclog_phase *ending)
{
	struct run *run = &log->run;

	/* With no uptime and no header, only the ids show a restart. */
	if (!record->gc_id && run->last.gc_id > 1 && run->last.uptime_ns == UNKNOWN &&
	    title__starts(title->name, "Pause Young"))
		run__header(run);
	read_stamp(log, record, &ending->end);
	ending->gc_id = record->gc_id;
	if (title->shape == SHAPE_CYCLE)
		layout__infer_limit(&run->layout, record->text);
	if (title->shape != SHAPE_PAUSE && title->shape != SHAPE_STALL) {
		if (log->unified.shows_parts && encloses_phases(run, title)) {
			run__close(run, title, ending->gc_id);
			cycle__summarize(run, title, ending);
			return;
		}
		log->unified.shows_parts = title->shape != SHAPE_CYCLE;
	}
	run__collector(run, title->collector);
	if (title->shape == SHAPE_STALL) {
		ending->kind = PHASE_STALL;
		ending->gc_id = UNKNOWN;
		ending->name = title->name;
		ending->trigger = title->trigger[0] ? title->trigger : NULL;
		run__add(run, ending);
		return;
	}

	struct draft *draft = run__end_phase(run, title, ending, ending->gc_id);

	run->facts.is_unified = true;

	/* ZGC gives the workers once, for the whole cycle. */
	if (collectors[run->facts.collector].logs_by_cycle && draft->phase.kind == PHASE_CONCURRENT)
		draft->phase.workers = log->unified.workers[title->generation] ?: UNKNOWN;
	run__add_draft(run, draft);
}

/* A timed line that is part of the pause being read. */
static void add_step(struct gclog *log, struct decorators decorators, struct view name,
		     int64_t wall_ns)
{
	struct run *run = &log->run;

	if (view__size(decorators.tags) && !view__is(decorators.tags, "gc,phases"))
		return;
	/* A remark has only debug steps; elsewhere those are parts of the info ones. */
	if (!decorators.info) {
		const struct opening *pause = run__opening(run, SHAPE_PAUSE);

		if (!pause || strcmp(pause->title.name, "Pause Remark") != 0)
			return;
	}
	view__take_back(&name, ":");
	if (is_letter(view__peek(name, 0)))
		draft__add_step(run->pause, name, wall_ns);
}

/* A title that no table knows is a phase if it is logged where phases are. */
static bool stands_alone(struct gclog *log, struct decorators decorators, struct view title)
{
	if (!decorators.info || view__find(title, ':') || view__find(title, '=') ||
	    run__opening(&log->run, SHAPE_PAUSE))
		return false;
	if (view__is(decorators.tags, "gc,phases"))
		return collectors[log->run.facts.collector].logs_by_cycle;
	if (!view__size(decorators.tags))
		return log->run.facts.collector == COLLECTOR_SHENANDOAH &&
		       !run__opening(&log->run, SHAPE_CONCURRENT);
	return view__is(decorators.tags, "gc") || view__is(decorators.tags, "gc,marking");
}

static bool is_phase_tag(struct view tags)
{
	return !view__size(tags) || view__is(tags, "gc") || view__is(tags, "gc,start") ||
	       view__is(tags, "gc,phases") || view__is(tags, "gc,marking");
}

/* A pause's line that has figures, but not the duration that must follow them. */
static bool is_damaged(struct view title)
{
	return view__search(title, "->") || view__ends(title, "ms") || is_digit(title.end[-1]);
}

/* A last line with other text after its duration, to which a JVM always gives three places. */
static bool has_inner_duration(struct view title)
{
	const char *unit = view__search(title, "ms");

	return unit && unit - title.at > 4 && is_digit(unit[-1]) && is_point(unit[-4]);
}

static bool read_phase(struct gclog *log, const struct record *record)
{
	struct decorators decorators = decorators__classify(record->brackets);
	struct view text = record->text;

	if (!is_phase_tag(decorators.tags))
		return false;

	struct gclog_phase ending;

	phase__blank(&ending);
	ending.wall_ns = take_duration_back(&text);
	if (view__take_back(&text, " Aborted"))
		ending.traits = TRAIT_ABORTED;
	phase__take_sizes_back(&ending, &text);
	view__trim_back(&text);
	if (!view__size(text))
		return false;

	const struct title *title = titles__find(&log->run.titles, text);
	bool timed = ending.wall_ns != UNKNOWN;
	bool ended = timed || ending.traits || ending.heap_after != UNKNOWN;

	if (title->shape == SHAPE_IGNORED)
		return false;
	/* With neither id nor tags, "[date] Pause of 5ms" may be the application's. */
	if (record->gc_id == UNKNOWN && !view__size(decorators.tags) && !title->collector)
		return false;
	if (title->shape == SHAPE_UNLISTED || !decorators.info) {
		if (!timed || record->gc_id == UNKNOWN)
			return false;
		if (stands_alone(log, decorators, text))
			close_phase(log, record, title, &ending);
		else
			add_step(log, decorators, text, ending.wall_ns);
	} else if (timed || (ended && title->shape == SHAPE_CYCLE)) {
		close_phase(log, record, title, &ending);
	} else if (ended || (title->shape == SHAPE_PAUSE && is_damaged(text)) ||
		   (title->shape == SHAPE_CONCURRENT && has_inner_duration(text))) {
		run__unread(&log->run, record->line);
	} else if (title->shape != SHAPE_STALL && !view__find(text, '=') &&
		   (record->gc_id != UNKNOWN || view__is(text, "Concurrent uncommit"))) {
		open_phase(log, record, title);
	} else {
		return false;
	}
	return true;
}

/* "User=0.01s Sys=0.00s Real=0.01s" */
static void read_times(struct gclog *log, const struct record *record, struct view text)
{
	int64_t user = view__take_time(&text, SECOND);
	int64_t sys = view__take(&text, "s Sys=") ? view__take_time(&text, SECOND) : UNKNOWN;
	int64_t real = view__take(&text, "s Real=") ? view__take_time(&text, SECOND) : UNKNOWN;

	if (user == UNKNOWN || sys == UNKNOWN || real == UNKNOWN || !view__starts(text, "s"))
		run__unread(&log->run, record->line);
	else
		run__add_times(&log->run, record->gc_id, user, sys, real);
}

/* Lines that say what went wrong in the pause being read. */
static bool read_remark(struct run *run, struct view text)
{
	if (view__is(text, "To-space exhausted") || view__is(text, "Promotion failed"))
		run->pause->phase.traits |= TRAIT_EVACUATION_FAILURE;
	else if (view__is(text, "Concurrent mode failure"))
		run->pause->phase.traits |= TRAIT_CONCURRENT_MODE_FAILURE;
	else
		return false;
	return true;
}

/* A quick test that spares most lines the look-up of their title. */
HOT bool may_be_phase(struct view text)
{
	if (view__ends(text, "s") && (is_digit(view__peek_back(text, 1)) || view__ends(text, "ms")))
		return true;
	return view__starts(text, "Pause ") || view__starts(text, "Concurrent ") ||
	       view__starts(text, "Coalescing ") || view__starts(text, "Garbage Collection") ||
	       view__starts(text, "Minor Collection") || view__starts(text, "Major Collection");
}

static bool take_warning(struct gclog *log, const struct record *record, struct view *text)
{
	struct gclog_stamp stamp;

	if (!may_be_warning(*text))
		return false;
	decorators__read(&log->run.clocks, record->brackets, &stamp);
	return message__take_warning(log, text, &stamp);
}

static void read_numbered(struct gclog *log, const struct record *record)
{
	struct view text = record->text;
	/* The commonest lines are spared the search for details. */
	bool is_title = view__starts(text, "Pause ") || view__starts(text, "Concurrent ");

	if (view__take(&text, "User=")) {
		read_times(log, record, text);
	} else if (!is_title && (detail__memory(&log->run, record->gc_id, text) ||
				 detail__references(log->run.pause, text))) {
		return;
	} else if (view__starts(text, " ")) {
		int64_t wall_ns = take_duration_back(&text);

		if (wall_ns != UNKNOWN && view__skip_spaces(&text) == 2)
			add_step(log, decorators__classify(record->brackets), text, wall_ns);
	} else if (may_be_phase(text)) {
		read_phase(log, record);
	} else if (view__peek(text, 1) == ':' && view__peek(text, 2) == ' ') {
		message__workers(log, (struct view){ text.at + 3, text.end });
	} else if (!read_remark(&log->run, text) && !message__workers(log, text) &&
		   !message__upgrade(log, text) && !message__take_trigger(log, &text)) {
		take_warning(log, record, &text);
	}
}

/* "   12 messages dropped due to async logging" */
static bool read_dropped(struct gclog_run *facts, struct view text)
{
	view__skip_spaces(&text);

	int64_t count = view__take_integer(&text);

	if (count == UNKNOWN || !view__is(text, " messages dropped due to async logging"))
		return false;
	facts->dropped_lines += MIN(count, INT32_MAX);
	return true;
}

/* Returns whether the line is the JVM's. With no tags, only its wording can show that. */
static bool read_unnumbered(struct gclog *log, struct record *record)
{
	struct decorators decorators = decorators__classify(record->brackets);
	struct view text = record->text;
	struct gclog_stamp stamp;
	bool decorated = view__size(record->brackets);
	bool tagged = decorators.ours && view__size(decorators.tags);
	bool stop = view__starts(text, "Safepoint \"") ||
		    view__starts(text, "Entering safepoint") ||
		    (decorated && view__starts(text, "Total time for"));

	if (read_dropped(&log->run.facts, text))
		return true;
	if (view__is(decorators.tags, "jit,compilation")) {
		decorators__read(&log->run.clocks, record->brackets, &stamp);
		return message__compilation(log, text, stamp.uptime.ns);
	}
	if (!decorators.ours)
		return false;
	if (stop || (decorated && view__search(text, "%): "))) {
		read_stamp(log, record, &stamp);
		if (message__safepoint(log, text, &stamp) || message__pacing(log, text, &stamp))
			return true;
		if (stop)
			run__unread(&log->run, record->line);
		return tagged;
	}
	if (message__take_trigger(log, &text) || take_warning(log, record, &text)) {
		if (!tagged)
			record->line.end = text.at;
		return true;
	}
	if (message__unified_header(log, text)) {
		read_stamp(log, record, &stamp);
		return true;
	}
	if (may_be_phase(text) && (decorated || view__starts(text, "Concurrent uncommit") ||
				   view__search(text, " Stall (")))
		return read_phase(log, record) || tagged;
	if (decorated && view__take(&text, "Metaspace: "))
		return memory__take_metaspace(&log->run.pause->phase.memory, &text) && tagged;
	return message__uncommit(log, text) ||
	       (view__is(text, "Promotion failed") && read_remark(&log->run, text)) || tagged;
}

HOT bool take_id(struct view *text, int64_t *gc_id)
{
	struct view rest = *text;

	if (!view__take(&rest, "GC("))
		return false;

	int64_t id = view__take_integer(&rest);

	if (id == UNKNOWN || !view__take(&rest, ")"))
		return false;
	view__take(&rest, " ");
	*text = rest;
	*gc_id = id;
	return true;
}

HOT void split_record(struct unified *unified, struct view line, struct record *record)
{
	size_t size = unified->decorator_size;

	record->line = line;
	record->gc_id = UNKNOWN;
	if (size && view__size(line) > size && line.at[0] == '[' && is_digit(line.at[1]) &&
	    view__starts((struct view){ line.at + size - 1, line.end }, "] GC("))
		record->brackets = (struct view){ line.at, line.at + size };
	else
		record->brackets = decorators__find(line);
	record->text = (struct view){ record->brackets.end, line.end };
	if (view__size(record->brackets)) {
		unified->decorator_size = view__size(record->brackets);
		view__take(&record->text, " ");
	}
	take_id(&record->text, &record->gc_id);
}

/* Where a second record starts, after one that a crash or a missing newline left open. */
HOT const char *find_splice(struct view text)
{
	for (const char *open; (open = view__find(text, '[')); text.at = open + 1) {
		struct view rest = { open, text.end };

		if (is_digit(view__peek(rest, 1)) && view__size(decorators__find(rest)) > 7)
			return open;
	}
	return NULL;
}

static bool read_record(struct gclog *log, struct record *record)
{
	bool ours = false;

	for (;;) {
		struct view next = { find_splice(record->text), record->line.end };
		bool used = record->gc_id != UNKNOWN;

		if (next.at)
			record->line.end = record->text.end = next.at;
		if (used)
			read_numbered(log, record);
		else
			used = read_unnumbered(log, record);
		if (used)
			scanner__keep(log, record->line);
		ours |= used;
		if (!next.at)
			return ours;
		if (used)
			scanner__keep(log, view__of("\n"));
		split_record(&log->unified, next, record);
	}
}

/* Whether a line ends as only a whole record does. */
static bool is_whole(struct view line)
{
	const char *space = memrchr(line.at, ' ', view__size(line));
	struct view word = { space ? space + 1 : line.at, line.end };

	if (view__is(word, "ns") || view__is(word, "seconds") || view__is(word, "total") ||
	    view__is(word, "words") || view__is(word, "locked."))
		return true;
	if (view__ends(word, ")"))
		return view__search(line, "Out Of Memory (") ||
		       (view__ends(word, "%)") && view__search(line, "Garbage Collection ("));
	if (!view__take_back(&word, "s"))
		return false;
	view__take_back(&word, "m");
	view__take(&word, "Real=");
	return view__take_decimal(&word) != UNKNOWN && !view__size(word);
}

/* Whether a line stops inside a decorator, whose padding is where it was wrapped. */
static bool ends_in_decorator(struct view line)
{
	const char *open = memrchr(line.at, '[', view__size(line));

	return open && open > line.at && open[-1] == ']' && line.at[0] == '[' &&
	       !view__find((struct view){ open, line.end }, ']') &&
	       decorators__find((struct view){ line.at, open }).end == open;
}

/* The first words of the messages that are read even with no decorators and no id. */
HOT bool may_be_bare(struct view line)
{
	return view__starts(line, "Using ") || view__starts(line, "Version: ") ||
	       view__starts(line, "Safepoint \"") || view__starts(line, "Entering safepoint") ||
	       view__starts(line, "CPUs: ") || view__starts(line, "Parallel Workers") ||
	       view__starts(line, "Concurrent Workers") || view__starts(line, "GC Workers") ||
	       view__starts(line, "Allocation Stall") || view__starts(line, "Relocation Stall") ||
	       view__starts(line, "Concurrent uncommit") || view__starts(line, "Uncommit") ||
	       view__starts(line, "Heap Max Capacity") || view__starts(line, "Max Capacity") ||
	       view__starts(line, "Heap Region Size") || view__starts(line, "Heap region size") ||
	       view__starts(line, "Heap address") || view__is(line, "Promotion failed");
}

bool unified__line(struct gclog *log, struct view line, bool last)
{
	struct unified *unified = &log->unified;
	struct record record;
	char first = view__peek(line, 0);

	if (first != '[' && (first < 'A' || first > 'Z'))
		return false;
	split_record(unified, line, &record);

	bool marked = view__size(record.brackets) || record.gc_id != UNKNOWN;

	if (!marked && !may_be_bare(line) && !ends_in_decorator(line))
		return false;

	/* Decorators with no padding cannot be broken, however wide they are. */
	bool unbroken = !last && view__size(line) > MAX_WRAP && !view__find(line, ' ') &&
			view__size(line) < MAX_JOINED / 2;

	if (!unbroken)
		unified->widest = MAX(unified->widest, view__size(line));
	/* A live log is not wrapped, and what follows there may be the application's. */
	if (last || log->kept || (view__size(line) > MAX_WRAP && !unbroken) || is_whole(line) ||
	    (record.gc_id == UNKNOWN &&
	     (view__search(line, "[GC") || view__search(line, "[Full GC"))))
		return read_record(log, &record);
	memcpy(unified->held, line.at, view__size(line));
	unified->held_size = view__size(line);
	unified->joined = false;
	return true;
}

static bool has_open_group(struct view line)
{
	int depth = 0;

	for (; line.at < line.end; line.at++)
		depth += (*line.at == '(') - (*line.at == ')');
	return depth > 0;
}

static bool continues(const struct unified *unified, struct view held, struct view next)
{
	struct view rest = next, word = view__take_word(&rest);
	struct gclog_phase sizes;
	int64_t gc_id;

	if (!view__size(next) || view__size(held) + view__size(next) >= MAX_JOINED ||
	    *next.at == '[' || view__search(held, "Entering safepoint region: "))
		return false;
	if (ends_in_decorator(held)) {
		view__skip_spaces(&next);
		return view__starts(next, "]");
	}

	struct view message = { decorators__find(held).end, held.end };

	view__skip_spaces(&message);
	if (!view__size(message))
		return true;
	if (take_id(&(struct view){ next.at, next.end }, &gc_id) || unified->widest > MAX_WRAP)
		return false;
	if ((take_id(&message, &gc_id) && !view__size(message)) || unified->joined ||
	    has_open_group(held) || view__ends(held, ",") ||
	    phase__take_sizes(&sizes, &(struct view){ word.at, word.end }) ||
	    (is_whole(word) && !view__size(rest)))
		return true;
	/* Else it may be the application's line, unless its first word had no room. */
	return view__size(held) + 1 + view__size(word) > MAX(unified->widest, MIN_WRAP) &&
	       (*held.at == '[' || !may_be_bare(next));
}

bool unified__continue(struct gclog *log, struct view line)
{
	struct unified *unified = &log->unified;
	struct view held = { unified->held, unified->held + unified->held_size };
	bool joins = continues(unified, held, line);
	struct record record;

	if (joins) {
		unified->held[unified->held_size++] = ' ';
		memcpy(unified->held + unified->held_size, line.at, view__size(line));
		unified->held_size += view__size(line);
		unified->joined = true;
		held.end = unified->held + unified->held_size;
		if (!is_whole(held))
			return true;
	}
	unified->held_size = 0;
	split_record(unified, held, &record);
	if (!read_record(log, &record))
		legacy__line(log, held);
	return joins;
}
