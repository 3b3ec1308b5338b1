/* The legacy records that have no other inside, and so can stand anywhere. */
#include "gclog/legacy.h"

/* Takes the rest of a bracket that has none inside. Carries it if the line ends first. */
static bool take_leaf(struct scan *scan, struct view *inside)
{
	struct view near = view__first(scan->rest, MAX_CARRIED);

	*inside = (struct view){ near.at, view__find(near, ']') };
	if (!inside->end) {
		if (!view__find(near, '['))
			scan__carry_stamped(scan);
		return false;
	}
	if (view__find(*inside, '['))
		return false;
	scan->rest.at = inside->end + 1;
	return true;
}

/* "[Times: user=0.21 sys=0.05, real=0.08 secs]" */
void leaf__times(struct scan *scan)
{
	struct gclog *log = scan->log;
	struct view text = scan->rest;
	int64_t user = view__take(&text, "Times: user=") ? view__take_time(&text, SECOND) : UNKNOWN;
	int64_t sys = view__take(&text, " sys=") ? view__take_time(&text, SECOND) : UNKNOWN;
	int64_t real = view__take(&text, ", real=") ? view__take_time(&text, SECOND) : UNKNOWN;

	if (user == UNKNOWN || sys == UNKNOWN || real == UNKNOWN || !view__take(&text, " secs]")) {
		if (take_leaf(scan, &text))
			run__unread(&log->run, (struct view){ scan->token, scan->rest.at });
		return;
	}
	scan->rest = text;
	scan__keep_token(scan);
	if (!log->legacy.after_scavenge)
		run__add_times(&log->run, UNKNOWN, user, sys, real);
	log->legacy.after_scavenge = false;
}

/* "[CMS-concurrent-mark-start]", "[CMS-concurrent-mark: 1/2 secs]", "[GC concurrent-x-end, 2]" */
void leaf__concurrent(struct scan *scan)
{
	struct run *run = &scan->log->run;
	struct gclog_phase ending = gclog_blank_phase;
	struct view text, name = { scan->rest.at, scan->rest.at + 3 };

	while (name.end < scan->rest.end && (is_letter(*name.end) || *name.end == '-'))
		name.end++;
	if (!take_leaf(scan, &text))
		return;
	text.at = MIN(name.end, text.end);
	view__take(&name, "AS");

	bool starts = view__take_back(&name, "-start"), aborts = view__take_back(&name, "-abort");

	if (view__take(&text, ": ")) {
		int64_t active_ns = view__take_time(&text, SECOND);

		ending.wall_ns = view__take(&text, "/") ? view__take_time(&text, SECOND) : UNKNOWN;
		ending.active_ns = MIN(active_ns, ending.wall_ns);
	} else if (view__take_back(&name, "-end") && view__take(&text, ", ")) {
		ending.wall_ns = view__take_time(&text, SECOND);
	} else if (!starts && !aborts) {
		return;
	}
	ending.gc_id = scan__read_stamps(scan, &ending.end);
	ending.traits = aborts ? TRAIT_ABORTED : 0;

	const struct title *title = titles__find(&run->titles, name);

	if (starts) {
		run__close(run, title, UNKNOWN);
		run__open(run, title, UNKNOWN, &ending.end);
	} else if (!aborts && ending.wall_ns == UNKNOWN) {
		run__unread(run, (struct view){ scan->token, scan->rest.at });
	} else {
		if (!aborts)
			scan->log->legacy.after_scavenge = false;
		run__add_draft(run, run__end_phase(run, title, &ending, UNKNOWN));
	}
}

/* Shenandoah: "[Pause Init Mark, start]", "[Concurrent cleanup 16M->13M(32M), 0.092 ms]". */
void leaf__shenandoah(struct scan *scan)
{
	struct run *run = &scan->log->run;
	struct gclog_phase ending = gclog_blank_phase;
	struct view text;

	if (!take_leaf(scan, &text)) {
		if (view__ends(scan->rest, " ms]"))
			run__unread(run, (struct view){ scan->token, scan->rest.end });
		return;
	}

	bool starts = view__take_back(&text, ", start");

	if (view__take_back(&text, " ms"))
		ending.wall_ns = view__take_time_back(&text, MSEC);
	if (!starts && (ending.wall_ns == UNKNOWN || !view__take_back(&text, ", ")))
		return;
	phase__take_sizes_back(&ending, &text);
	ending.gc_id = scan__read_stamps(scan, &ending.end);

	const struct title *title = titles__find(&run->titles, text);

	run__collector(run, COLLECTOR_SHENANDOAH);
	if (starts) {
		run__release(run, run->last_pause);
		run__close(run, title, UNKNOWN);
		run__open(run, title, UNKNOWN, &ending.end);
	} else {
		run__add_draft(run, run__end_phase(run, title, &ending, UNKNOWN));
	}
}

/* "Eden: 8M(8M)->0B(7M) Survivors: 0B->1M Heap: 9M(1G)->2M(1G)", or the sizes of the classes. */
static bool read_g1_sizes(struct gclog_phase *phase, struct view text)
{
	struct gclog_memory *memory = &phase->memory;
	struct gclog_space eden, survivors;

	if (view__take(&text, "Metaspace: "))
		return memory__take_metaspace(memory, &text) && !view__size(text);
	if (view__take(&text, "Perm: ")) {
		memory->has_permgen = true;
		return space__take(&memory->metaspace, &text) && !view__size(text);
	}

	bool has_young = view__take(&text, "Eden: ") && space__take(&eden, &text) &&
			 view__take(&text, " Survivors: ") && space__take(&survivors, &text);

	view__seek(&text, "Heap: ");
	view__skip_spaces(&text);
	if (!phase__take_sizes(phase, &text) || view__size(text))
		return false;
	if (has_young) {
		memory->young = (struct gclog_space){ eden.before + survivors.before,
						      eden.after + survivors.after,
						      known_sum(eden.capacity, survivors.after) };
		phase__complete_generations(phase);
		/* G1's old generation may take any part of the heap. */
		memory->old.capacity = UNKNOWN;
	}
	return true;
}

/* The lines between a G1 pause and its CPU times. */
void leaf__detail(struct scan *scan)
{
	struct draft *pause = scan->log->run.last_pause;
	struct view text = scan->rest, name;

	if (view__starts(text, "Eden:") || view__starts(text, " ") ||
	    view__starts(text, "Metaspace:") || view__starts(text, "Perm:")) {
		if (take_leaf(scan, &text) && read_g1_sizes(&pause->phase, text)) {
			if (*text.at == 'E' || *text.at == ' ')
				run__collector(&scan->log->run, COLLECTOR_G1);
			scan__keep_token(scan);
		}
		return;
	}

	bool is_references = view__take(&text, "Ref Proc") || view__take(&text, "Ref Enq");

	if (!is_references && !view__take(&text, "Parallel Time") &&
	    !view__take(&text, "Code Root Fixup") && !view__take(&text, "Code Root Purge") &&
	    !view__take(&text, "Code Root Migration") && !view__take(&text, "String Dedup Fixup") &&
	    !view__take(&text, "Clear CT") && !view__take(&text, "Expand Heap") &&
	    !view__take(&text, "Other"))
		return;
	name = (struct view){ scan->rest.at, text.at };
	if (!take_leaf(scan, &text))
		return;
	text.at = name.end;
	view__take(&text, ":");
	view__skip_spaces(&text);

	int64_t wall_ns = view__take_time(&text, MSEC);

	if (wall_ns == UNKNOWN || !view__take(&text, " ms"))
		return;
	if (is_references) {
		tally__add(&draft__references(pause)->total_ns, wall_ns);
		pause->references.is_step = true;
		draft__split_step(pause, "Other", name, wall_ns);
	} else {
		draft__add_step(pause, name, wall_ns);
	}
	if (*name.at == 'P' && view__take(&text, ", GC Workers: "))
		pause->phase.workers = view__take_integer(&text);
	scan__keep_token(scan);
}

bool leaf__statistics(struct scan *scan)
{
	/* Most lines are told from a row by their first or last word. */
	if (view__ends(scan->rest, "s]") || view__starts(scan->rest, "    "))
		return false;
	scan->token = scan->rest.at;

	enum row_reading reading = message__take_statistics(scan->log, &scan->rest);

	if (reading == ROW_READ)
		scan__keep_token(scan);
	return reading == ROW_READ || (reading == ROW_CUT && scan__carry(scan, scan->token));
}

/* "  region size 1024K, 1 young (1024K), 0 survivors (0K)", in a printout of G1's heap. */
static bool take_region_size(struct layout *layout, struct view *text)
{
	struct view rest = *text;
	int64_t size = view__take(&rest, "  region size ") ? view__take_size(&rest) : UNKNOWN;

	if (size <= 0 || !view__take(&rest, ","))
		return false;
	layout->region = size;
	*text = rest;
	return true;
}

bool leaf__message(struct gclog *log, struct view line)
{
	struct gclog_stamp stamp;
	struct view text = line;

	if (message__upgrade(log, line)) {
		text.at = text.end;
	} else if (!message__take_trigger(log, &text) &&
		   !take_region_size(&log->run.layout, &text)) {
		if (!may_be_warning(line))
			return false;
		text.at = legacy_stamps__end(line);
		legacy_stamps__read(&log->run.clocks, (struct view){ line.at, text.at }, &stamp);
		if (!message__take_warning(log, &text, &stamp))
			return false;
	}
	scanner__keep(log, (struct view){ line.at, text.at });
	return true;
}
