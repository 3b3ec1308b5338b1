/* The legacy records that are one bracket with none inside, and so can stand anywhere. */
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

/* The lines between a G1 pause and its CPU times. */
void leaf__detail(struct scan *scan)
{
	struct draft *pause = scan->log->run.last_pause;
	struct view text = scan->rest, name;

	if (view__starts(text, "Eden:") || view__starts(text, " ")) {
		if (!take_leaf(scan, &text))
			return;
		view__seek(&text, "Heap: ");
		view__skip_spaces(&text);
		if (phase__take_sizes(&pause->phase, &text) && !view__size(text)) {
			run__collector(&scan->log->run, COLLECTOR_G1);
			scan__keep_token(scan);
		}
		return;
	}
	if (!view__take(&text, "Parallel Time") && !view__take(&text, "Code Root Fixup") &&
	    !view__take(&text, "Code Root Purge") && !view__take(&text, "Code Root Migration") &&
	    !view__take(&text, "String Dedup Fixup") && !view__take(&text, "Clear CT") &&
	    !view__take(&text, "Expand Heap") && !view__take(&text, "Other"))
		return;
	name = (struct view){ scan->rest.at, text.at };
	if (!take_leaf(scan, &text))
		return;
	text.at = name.end;
	view__take(&text, ":");
	view__skip_spaces(&text);

	int64_t wall_ns = view__take_time(&text, MSEC);

	if (!view__take(&text, " ms"))
		return;
	draft__add_step(pause, name, wall_ns);
	if (*name.at == 'P' && view__take(&text, ", GC Workers: "))
		pause->phase.workers = view__take_integer(&text);
	scan__keep_token(scan);
}
