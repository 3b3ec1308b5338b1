/*
 * Logs of JDK 8 and older. A record is a bracket, not a line: a pause runs from "[GC" to the
 * ", 0.1 secs]" that matches it, over any number of lines, and other threads print their own
 * records into the middle of it.
 *
 *   7.1: [GC 7.1: [ParNew: 9K->9K(9K), 0.1 secs]7.2: [CMS7.3: [CMS-concurrent-sweep: 1/2 secs]
 *    (concurrent mode failure): 9K->5K(9K), 4.6 secs] 18K->5K(18K), 4.7 secs] [Times: ...]
 *
 * So the scanner hops between brackets, and reads stamps and durations backwards from them. A token
 * that the line's end cuts is carried over to the next line, which undoes a mail client's wrapping.
 */
#include "gclog/legacy.h"

/* Brackets inside a pause. */
static const struct part {
	const char *text;
	const char *pause_name; /* that it gives the pause */
	enum collector collector;
	bool is_step;
	enum content content;
} parts[] = {
	{ "ParNew", NULL, COLLECTOR_CMS, true, CONTENT_YOUNG },
	{ "PSYoungGen", NULL, COLLECTOR_PARALLEL, false, CONTENT_YOUNG },
	{ "DefNew", NULL, COLLECTOR_SERIAL, true, CONTENT_YOUNG },
	{ "Metaspace", NULL, COLLECTOR_UNKNOWN, false, CONTENT_METASPACE },
	{ "ParOldGen", NULL, COLLECTOR_PARALLEL, false, CONTENT_OLD },
	{ "PSOldGen", NULL, COLLECTOR_PARALLEL, false, CONTENT_OLD },
	{ "PSPermGen", NULL, COLLECTOR_PARALLEL, false, CONTENT_PERMGEN },
	{ "Perm :", NULL, COLLECTOR_UNKNOWN, false, CONTENT_PERMGEN },
	{ "ASParNew", NULL, COLLECTOR_CMS, true, CONTENT_YOUNG },
	{ "1 CMS-initial-mark", "Pause Initial Mark", COLLECTOR_CMS, false, CONTENT_OLD },
	{ "1 ASCMS-initial-mark", "Pause Initial Mark", COLLECTOR_CMS, false, CONTENT_OLD },
	{ "1 CMS-remark", "Pause Remark", COLLECTOR_CMS, false, CONTENT_OLD },
	{ "1 ASCMS-remark", "Pause Remark", COLLECTOR_CMS, false, CONTENT_OLD },
	{ "YG occupancy", "Pause Remark", COLLECTOR_CMS, false },
	{ "CMS Perm", NULL, COLLECTOR_CMS, false, CONTENT_PERMGEN },
	{ "CMS", "Pause Full", COLLECTOR_CMS, true, CONTENT_OLD },
	{ "ASCMS", "Pause Full", COLLECTOR_CMS, true, CONTENT_OLD },
	{ "Tenured", "Pause Full", COLLECTOR_SERIAL, true, CONTENT_OLD },
	{ "Rescan", NULL, COLLECTOR_CMS, true },
	{ .text = "weak refs processing", .is_step = true, .content = CONTENT_REFERENCES },
	{ .text = "class unloading", .is_step = true },
	{ .text = "scrub symbol & string tables", .is_step = true },
	{ .text = "scrub symbol table", .is_step = true },
	{ .text = "scrub string table", .is_step = true },
	{ .text = "Class Histogram", .is_step = true },
	{ .text = "Heap Dump", .is_step = true },
	{ .text = "Finalize Marking", .is_step = true },
	{ .text = "GC ref-proc", .is_step = true, .content = CONTENT_REFERENCES },
	{ .text = "Unloading", .is_step = true },
	{ .text = "SoftReference", .content = CONTENT_REFERENCE_KIND + REFERENCE_SOFT },
	{ .text = "WeakReference", .content = CONTENT_REFERENCE_KIND + REFERENCE_WEAK },
	{ .text = "FinalReference", .content = CONTENT_REFERENCE_KIND + REFERENCE_FINAL },
	{ .text = "PhantomReference", .content = CONTENT_REFERENCE_KIND + REFERENCE_PHANTOM },
	{ .text = "JNI Weak Reference", .content = CONTENT_REFERENCE_KIND + REFERENCE_JNI },
	{ .text = "marking phase", .is_step = true },
	{ .text = "summary phase", .is_step = true },
	{ .text = "adjust roots", .is_step = true },
	{ .text = "compaction phase", .is_step = true },
	{ .text = "pre compact", .is_step = true },
	{ .text = "post compact", .is_step = true },
};

/* Takes "(Allocation Failure) (young)". Returns false if the line ends inside one. */
static bool take_groups(struct view *text)
{
	for (;;) {
		struct view rest = *text;
		int depth = 1;

		view__skip_spaces(&rest);
		if (!view__take(&rest, "(") || !is_letter(view__peek(rest, 0)))
			return rest.at < rest.end;
		for (; depth; rest.at++) {
			if (rest.at == rest.end)
				return false;
			if (*rest.at == '[' || rest.at - text->at > 60)
				return true;
			depth += (*rest.at == '(') - (*rest.at == ')');
		}
		*text = rest;
	}
}

static bool is_scavenge(const struct gclog *log, const struct gclog_stamp *stamp)
{
	int64_t gap = stamps__between(&log->run.pause->phase.start, stamp);
	enum collector collector = log->run.facts.collector;

	return log->legacy.depth == 1 && log->legacy.can_nest && gap < 10 * SECOND &&
	       (!collector || collector == COLLECTOR_CMS || collector == COLLECTOR_SERIAL);
}

static void drop_pause(struct gclog *log)
{
	run__unread(&log->run, view__of(log->legacy.head));
	draft__clear(log->run.pause);
}

/* "[GC pause (G1 Evacuation Pause) (young)"; scan->rest starts after its first words. */
static void open_pause(struct scan *scan)
{
	struct legacy *legacy = &scan->log->legacy;
	struct run *run = &scan->log->run;
	struct gclog_stamp stamp;

	if (!take_groups(&scan->rest) && scan__carry_stamped(scan))
		return;

	struct view head = { scan->token + 1, scan->rest.at };

	view__skip_spaces(&scan->rest);

	/* Parallel marks a failed promotion with two dashes. */
	bool failed = view__take(&scan->rest, "--");
	int64_t gc_id = scan__read_stamps(scan, &stamp);

	if (is_scavenge(scan->log, &stamp)) {
		legacy->frames[legacy->depth++] = (struct frame){ "Pause Young", true };
		legacy->can_nest = false;
		title__rename(&run->pause->title, "Pause Remark");
		return;
	}
	if (legacy->depth)
		drop_pause(scan->log);
	run__release(run, run->last_pause);
	run->pause->title = *titles__find(&run->titles, head);
	run->pause->phase.gc_id = gc_id;
	run->pause->phase.start = stamp;
	run->pause->phase.traits = failed ? TRAIT_EVACUATION_FAILURE : 0;
	view__copy((struct view){ legacy_stamps__find(scan->before), head.end }, legacy->head,
		   sizeof(legacy->head));
	legacy->frames[0] = (struct frame){ .is_pause = true };
	legacy->depth = 1;
	legacy->after_scavenge = false;
	legacy->can_nest = view__is(head, "GC") || view__is(head, "GC (CMS Final Remark)");
}

/* Takes the first words of a pause, but not those of "[GC Worker Start" or "[GC-monitor]". */
static bool take_head(struct scan *scan)
{
	struct view rest = scan->rest;

	if (view__take(&rest, "GC")) {
		if (view__starts(rest, " Worker") || view__starts(rest, " ref-proc"))
			return false;
		if (!view__take(&rest, " pause") && !view__take(&rest, " remark"))
			view__take(&rest, " cleanup");
	} else if (!view__take(&rest, "Full GC") && !view__take(&rest, "Inc GC")) {
		/* With no details, old releases name the young collector in place of "GC". */
		if (scan->log->legacy.depth || !view__take(&rest, "ParNew"))
			return false;

		struct view sizes = rest;

		if (!view__skip_spaces(&sizes) || !is_digit(view__peek(sizes, 0)))
			return false;
	}

	char next = view__peek(rest, view__starts(rest, " ") ? 1 : 0);

	if (next != '(' && next != '[' && !is_digit(next)) {
		struct view inside = { rest.at, view__find(view__first(rest, MAX_CARRIED), ']') };

		if (inside.end && !view__find(inside, '[') && !view__ends(inside, "secs"))
			return false;
	}
	scan->rest = rest;
	return true;
}

static const struct part *find_part(struct view text)
{
	char first = view__peek(text, 0);

	for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
		if (part->text[0] == first && view__starts(text, part->text))
			return part;
	return NULL;
}

/* Whether the line ends in the first words of `whole`. */
static bool is_cut(struct view text, const char *whole)
{
	size_t size = view__size(text);

	return size < strlen(whole) && whole[size] == ' ' && memcmp(text.at, whole, size) == 0;
}

/* "[B" and "[Ljava.lang.Object;", as a class histogram lists them. */
static bool is_array_class(struct view text)
{
	text = view__first(text, MAX_CARRIED);

	struct view word = view__take_word(&text);

	return view__size(word) == 1 || view__ends(word, ";");
}

static void open_part(struct scan *scan)
{
	struct legacy *legacy = &scan->log->legacy;
	struct title *title = &scan->log->run.pause->title;

	if (view__size(scan->rest) < 24)
		for (size_t i = 0; i < COUNT_OF(parts); i++)
			if (is_cut(scan->rest, parts[i].text) && scan__carry(scan, scan->token))
				return;

	const struct part *part = find_part(scan->rest);

	/* Heap printouts have "[0x1, 0x2)", which never closes. */
	if ((!part && (!is_letter(view__peek(scan->rest, 0)) || is_array_class(scan->rest))) ||
	    legacy->depth == MAX_DEPTH) {
		while (view__size(scan->rest) && !strchr("[])", *scan->rest.at))
			scan->rest.at++;
		if (!view__ends((struct view){ scan->token, scan->rest.at }, "secs"))
			view__take(&scan->rest, "]");
		return;
	}

	struct frame *frame = &legacy->frames[legacy->depth++];

	if (!part) {
		*frame = (struct frame){ "Other", .is_unknown = true };
		/* Its text may be the application's. */
		scanner__keep(scan->log, view__of("[Other"));
		return;
	}
	*frame = (struct frame){ part->is_step ? part->text : NULL, .content = part->content };
	scan->rest.at += strlen(part->text);
	if (part->content >= CONTENT_REFERENCE_KIND)
		part__take_count(scan, part->content);
	scan__keep_token(scan);
	run__collector(&scan->log->run, part->collector);
	legacy->can_nest &= part->text[0] == 'Y';
	if (part->pause_name && !(title->traits & TRAIT_FULL)) {
		title__rename(title, part->pause_name);
		if (part->is_step)
			title->traits |= TRAIT_FULL;
	}
}

static void read_opener(struct scan *scan)
{
	struct gclog *log = scan->log;
	struct view rest = scan->rest;

	if (view__starts(rest, "Times:")) {
		leaf__times(scan);
	} else if (view__starts(rest, "CMS-concurrent-") || view__starts(rest, "GC concurrent-") ||
		   view__starts(rest, "ASCMS-concurrent-")) {
		leaf__concurrent(scan);
	} else if (take_head(scan)) {
		open_pause(scan);
		log->run.facts.is_legacy = true;
	} else if ((view__is(rest, "Full") || view__is(rest, "Pause") ||
		    view__is(rest, "Concurrent")) &&
		   scan__carry_stamped(scan)) {
		return;
	} else if (log->legacy.depth) {
		open_part(scan);
	} else if (view__starts(rest, "Pause ") || view__starts(rest, "Concurrent ")) {
		leaf__shenandoah(scan);
	} else if (is_digit(view__peek(rest, 0))) {
		/* A unified record, after an unknown prefix or an unfinished line. */
		rest.at--;
		if (scan->tried_unified || view__size(decorators__find(rest)) <= 7)
			return;
		scan->tried_unified = true;
		if (unified__line(log, rest, true))
			scan->rest.at = scan->rest.end;
	} else if (log->run.last_pause->held) {
		leaf__detail(scan);
	}
}

static void read_closer(struct scan *scan)
{
	struct gclog *log = scan->log;
	struct legacy *legacy = &log->legacy;
	struct frame *frame = &legacy->frames[legacy->depth - 1];
	struct view text = scan->before;
	bool timed = view__take_back(&text, " secs") || view__take_back(&text, " sec");
	int64_t wall_ns = timed ? view__take_time_back(&text, SECOND) : UNKNOWN;

	if (frame->is_pause && !timed)
		return;
	/* Only a pause has CPU times, so the brackets still open inside it were not the JVM's. */
	for (; timed && frame->is_unknown && view__starts(scan->rest, " [Times"); frame--) {
		scanner__keep(log, view__of("]"));
		legacy->depth--;
	}
	/* A clock that stepped back gives a negative duration. */
	if (view__take_back(&text, "-"))
		wall_ns = UNKNOWN;
	if (timed) {
		scanner__keep(log, view__of(", "));
		scan->token = text.end;
	}
	scan__keep_token(scan);
	if (--legacy->depth) {
		legacy->after_scavenge |= frame->is_pause;
		part__close(log, frame, wall_ns);
	} else if (wall_ns == UNKNOWN) {
		drop_pause(log);
	} else {
		log->run.pause->phase.wall_ns = wall_ns;
		phase__complete_generations(&log->run.pause->phase);
		run__add_pause(&log->run);
	}
}

/* Sizes are found by their "(". Those of a generation are inside its bracket. */
static void read_sizes(struct scan *scan)
{
	struct draft *pause = scan->log->run.pause;
	struct view sizes = { scan->token, scan->rest.end };

	while (sizes.at > scan->before.at &&
	       (is_digit(sizes.at[-1]) || unit_shift(sizes.at[-1]) >= 0 || sizes.at[-1] == '>' ||
		sizes.at[-1] == '-'))
		sizes.at--;
	scan->token = sizes.at;
	if (scan->log->legacy.depth > 1) {
		part__take_sizes(scan, sizes);
		return;
	}
	if (!phase__take_sizes(&pause->phase, &sizes) || sizes.at < scan->rest.at)
		return;
	scan->rest.at = sizes.at;
	scan->log->legacy.can_nest = false;
	/* The others always count in kilobytes. */
	if (view__ends((struct view){ scan->token, sizes.at }, "M)") ||
	    view__ends((struct view){ scan->token, sizes.at }, "G)"))
		run__collector(&scan->log->run, COLLECTOR_G1);
	scanner__keep(scan->log, view__of(" "));
	scan__keep_token(scan);
	/* With no details, CMS's two marking pauses look alike: they free nothing. */
	if (pause->phase.heap_before == pause->phase.heap_after && !pause->title.trigger[0] &&
	    !view__find((struct view){ scan->token, sizes.at }, '>') &&
	    strcmp(pause->title.name, "Pause Young") == 0)
		title__rename(&pause->title, "Pause Mark");
}

static void read_parenthesis(struct scan *scan)
{
	struct gclog *log = scan->log;
	struct view near = view__first(scan->rest, 32);

	if (is_digit(view__peek(near, 0))) {
		read_sizes(scan);
		return;
	}

	struct view remark = { near.at, view__find(near, ')') };

	if (!remark.end) {
		if (view__starts(near, "concurrent") || view__starts(near, "promotion") ||
		    view__starts(near, "to-space"))
			scan__carry(scan, scan->token);
	} else if (*near.at >= 'a' && title__qualify(&log->run.pause->title, remark)) {
		scan->rest.at = remark.end + 1;
		scan__keep_token(scan);
	}
}

static const char *next_token(const struct scan *scan)
{
	static const bool stops[256] = { ['['] = true, [']'] = true, ['('] = true };
	const char *at = scan->rest.at;

	if (!scan->log->legacy.depth)
		return view__find(scan->rest, '[');
	while (at < scan->rest.end && !stops[(unsigned char)*at])
		at++;
	return at < scan->rest.end ? at : NULL;
}

/* A line may end in the next one's stamps or duration, or before a paced thread's name. */
static void carry_tail(struct scan *scan)
{
	struct view tail = scan->rest;

	if ((view__ends(tail, ":") && is_digit(view__peek_back(tail, 1))) ||
	    view__ends(tail, ": :")) {
		scan->before = tail;
		scan__carry_stamped(scan);
	} else if (view__ends(tail, "%):") && !scan->log->kept) {
		scan__carry(scan, tail.at);
	} else if (scan->log->legacy.depth && is_digit(view__peek_back(tail, 0)) &&
		   view__take_time_back(&tail, SECOND) != UNKNOWN &&
		   (!view__size(tail) || view__ends(tail, ", "))) {
		scan__carry(scan, tail.end);
	}
}

static void read_brackets(struct scan *scan)
{
	while ((scan->token = next_token(scan))) {
		scan->before = (struct view){ scan->rest.at, scan->token };
		scan->rest.at = scan->token + 1;
		if (*scan->token == '[')
			read_opener(scan);
		else if (*scan->token == ']')
			read_closer(scan);
		else
			read_parenthesis(scan);
	}
	carry_tail(scan);
}

/* Where a safepoint's line starts, be it whole or cut. */
static const char *find_stopped(struct view line)
{
	if (view__ends(line, "seconds"))
		return view__search(line, "Total time for");
	if (view__starts(line, " "))
		return NULL;
	/* Another thread's record may follow before the newline. */
	if (view__ends(line, "]")) {
		line.end = view__find(line, '[') ?: line.end;
		return view__size(line) > strlen(STOPPED) ? view__search(line, STOPPED) : NULL;
	}

	const char *found = view__search(line, "Total");

	if (!found || memcmp(found, STOPPED, MIN((size_t)(line.end - found), strlen(STOPPED))) != 0)
		return NULL;

	const char *stamps = legacy_stamps__find((struct view){ line.at, found });

	return stamps <= line.at + 2 || stamps[-1] == ']' ? found : NULL;
}

static void read_stopped(struct scan *scan, const char *start)
{
	struct view line = scan->rest;
	struct gclog_stamp stamp;
	bool can_carry = scan->can_carry;

	scan->rest.end = legacy_stamps__find((struct view){ line.at, start });
	scan->can_carry = false;
	read_brackets(scan);
	scan->before = (struct view){ scan->rest.end, start };
	scan->rest = (struct view){ start, line.end };
	scan->token = start;
	scan->can_carry = can_carry;
	if (!view__ends(line, "seconds") && !view__find(scan->rest, '[') &&
	    scan__carry_stamped(scan))
		return;
	scan__read_stamps(scan, &stamp);
	if (message__take_stopped(scan->log, &scan->rest, &stamp))
		scan__keep_token(scan);
	else
		run__unread(&scan->log->run, line);
}

/* Messages that have a line to themselves. */
static bool read_plain(struct gclog *log, struct view line)
{
	static const struct gclog_stamp none = NO_STAMP;
	struct view text = line;
	size_t indent = view__skip_spaces(&text);

	if (view__starts(text, "["))
		return false;
	if (!indent && message__legacy_header(log, line)) {
		if (log->run.fresh_header && log->messages.file == FILE_OPEN && !log->run.phases)
			log->legacy.depth = 0;
		return true;
	}

	if (indent <= 2 && !view__ends(line, "secs]") && leaf__message(log, line))
		return true;

	struct view after = text;
	int64_t millis = view__take_integer(&after);

	if (millis == UNKNOWN ? indent && message__workers(log, text)
			      : view__starts(after, " ") && millis < (int64_t)(MAX_NUMBER / MSEC) &&
					(message__pacing(log, text, &none) ||
					 message__compilation(log, after, millis * MSEC))) {
		scanner__keep(log, line);
		return true;
	}
	return false;
}

/* Text outside any record that still looks like a pause. */
static bool read_stray(struct gclog *log, struct view line)
{
	if (view__ends(line, "ms")) {
		struct view rest = { view__search(line, "GC("), line.end };

		return rest.at && !view__find((struct view){ line.at, rest.at }, '[') &&
		       unified__line(log, rest, true);
	}
	/* The first line of a rotated file or an excerpt may well be a record's end. */
	if (log->run.phases && view__ends(line, "secs]") && (*line.at == ' ' || *line.at == ':') &&
	    !view__starts(line, " [") && view__search(line, "->") && !view__search(line, "[GC") &&
	    !view__search(line, "[Full"))
		run__unread(&log->run, line);
	return false;
}

static void read_line(struct gclog *log, struct view line, bool can_carry)
{
	struct scan scan = { .log = log, .rest = line, .can_carry = can_carry };
	const char *stopped = find_stopped(line);

	if (stopped)
		read_stopped(&scan, stopped);
	else if (!log->legacy.depth && !leaf__statistics(&scan) && read_stray(log, line))
		return;
	read_brackets(&scan);
}

bool legacy__continue(struct gclog *log, struct view line)
{
	struct legacy *legacy = &log->legacy;
	char joined[MAX_JOINED];
	size_t size = legacy->carried_size;
	bool joins = view__size(line) && size + 1 + view__size(line) <= sizeof(joined);

	memcpy(joined, legacy->carried, size);
	legacy->carried_size = 0;
	if (joins) {
		view__skip_spaces(&line);
		joined[size++] = ' ';
		memcpy(joined + size, line.at, view__size(line));
		size += view__size(line);
	}
	line = (struct view){ joined, joined + size };
	if (log->kept || !read_plain(log, line))
		read_line(log, line, joins);
	return joins;
}

void legacy__line(struct gclog *log, struct view line)
{
	if (!view__size(line) || read_plain(log, line))
		return;
	if (!log->legacy.carried_size || !legacy__continue(log, line))
		read_line(log, line, true);
}
