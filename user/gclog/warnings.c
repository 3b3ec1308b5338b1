/* Trouble that the JVM reports outside any phase. */
#include "gclog/scanner.h"

#define OUT_OF_MEMORY "java.lang.OutOfMemoryError: "
#define HEAP_WORD_BYTES 8

/* An OutOfMemoryError for threads, direct buffers or an array's length is not the collector's. */
static const struct failure {
	const char *words;
	enum gclog_warning_kind kind;
} failures[] = {
	{ OUT_OF_MEMORY "Java heap space", WARNING_OUT_OF_MEMORY },
	{ OUT_OF_MEMORY "Java heap space: failed reallocation of scalar replaced objects",
	  WARNING_OUT_OF_MEMORY },
	{ OUT_OF_MEMORY "GC overhead limit exceeded", WARNING_OUT_OF_MEMORY },
	{ OUT_OF_MEMORY "Metaspace", WARNING_OUT_OF_METASPACE },
	{ OUT_OF_MEMORY "PermGen space", WARNING_OUT_OF_METASPACE },
	{ OUT_OF_MEMORY "Compressed class space", WARNING_OUT_OF_METASPACE },
	{ "is full. Compiler has been disabled.", WARNING_CODE_CACHE_FULL },
};

static void deliver(struct run *run, const struct gclog_warning *warning)
{
	/* In a log with CPU times, the rest of the last pause may yet come on the other stream. */
	if (!run->shows_times && !run__opening(run, SHAPE_PAUSE))
		run__release(run, run->last_pause);
	run->alarms.last = warning->kind;
	run->alarms.last_after = run__phase_count(run) + 1;
	if (run->sink.warning && !run__is_replaying(run))
		run->sink.warning(run->sink.context, warning);
}

static void warn(struct run *run, enum gclog_warning_kind kind, const struct gclog_stamp *stamp,
		 struct view thread, int64_t bytes)
{
	char name[MAX_TRIGGER];

	view__copy(thread, name, sizeof(name));
	deliver(run, &(struct gclog_warning){ kind, *stamp, name[0] ? name : NULL, bytes });
}

const struct failure *failure__find(struct view line)
{
	/* This is asked of every line, and few end as one of them does. */
	if (!view__ends(line, "pace") && !view__ends(line, "eded") && !view__ends(line, "ects") &&
	    !view__ends(line, "led."))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (view__ends(line, failures[i].words))
			return &failures[i];
	return NULL;
}

void failure__report(struct gclog *log, const struct failure *failure)
{
	struct run *run = &log->run;

	scanner__keep(log, view__of(failure->words));
	scanner__keep(log, view__of("\n"));
	/* The JVM, the application's logger and each "Caused by" may all print one failure. */
	if (run->alarms.error_is_due && failure->kind == WARNING_OUT_OF_MEMORY)
		run->alarms.error_is_due = false;
	else if (run->alarms.last != failure->kind ||
		 run->alarms.last_after != run__phase_count(run) + 1)
		deliver(run, &(struct gclog_warning){ failure->kind, NO_STAMP, NULL, UNKNOWN });
}

/* Takes `name"`. */
static struct view take_quoted(struct view *text)
{
	struct view name = { text->at, view__find(*text, '"') ?: text->at };

	text->at = name.end;
	view__take(text, "\"");
	return name;
}

/* -XX:+SafepointTimeout lists threads as a thread dump does, each after a "#". */
static bool take_late_thread(struct run *run, struct view *text, const struct gclog_stamp *stamp)
{
	if (view__take(text, "# SafepointSynchronize::begin: ")) {
		run->alarms.lists_late_threads = view__take(text, "Threads which did not reach");
		return run->alarms.lists_late_threads || view__take(text, "(End of list)");
	}
	if (!run->alarms.lists_late_threads || !view__take(text, "# \""))
		return false;
	warn(run, WARNING_LATE_THREAD, stamp, take_quoted(text), UNKNOWN);
	return true;
}

static void add_locker_stall(struct run *run, const struct gclog_stamp *end, int64_t wall_ns)
{
	struct gclog_phase phase = gclog_blank_phase;

	phase.kind = PHASE_STALL;
	phase.name = GCLOG_LOCKER_STALL;
	phase.trigger = run->alarms.stalled;
	phase.end = *end;
	phase.wall_ns = wall_ns;
	if (wall_ns > 0)
		run__add(run, &phase);
	run->alarms.stalled[0] = 0;
}

/* JDK 25: 'Thread blocked to start GC. Resumed after 62ms. Thread "main".' */
static bool take_locker_wait(struct run *run, struct view *text, const struct gclog_stamp *stamp)
{
	bool holds_collection = view__take(text, "start GC. ");

	if (!holds_collection && !view__take(text, "enter critical region. "))
		return false;

	int64_t wall_ns =
		view__take(text, "Resumed after ") ? view__take_time(text, MSEC) : UNKNOWN;

	if (wall_ns == UNKNOWN || !view__take(text, "ms. Thread \""))
		return false;
	view__copy(take_quoted(text), run->alarms.stalled, sizeof(run->alarms.stalled));
	view__take(text, ".");
	add_locker_stall(run, stamp, wall_ns);
	if (holds_collection && wall_ns)
		warn(run, WARNING_GC_LOCKER_HELD, stamp, view__of(""), UNKNOWN);
	return true;
}

/*
 * -XX:+PrintJNIGCStalls and -Xlog:gc+jni=debug. Threads stall until the last one leaves its
 * critical region, and starts the collection. The first to stall stands for them all.
 */
static bool take_locker(struct run *run, struct view *text, const struct gclog_stamp *stamp)
{
	struct alarms *alarms = &run->alarms;
	bool stalls = view__starts(*text, "Allocation failed. Thread ") &&
		      view__search(*text, " stalled by JNI critical section");
	bool ends = view__starts(*text, "Performing GC after exiting critical section. ") ||
		    (view__starts(*text, "Thread \"") &&
		     view__search(*text, "\" is performing GC after exiting critical section"));

	if (view__take(text, "Thread blocked to "))
		return take_locker_wait(run, text, stamp);
	/* With none locked, the thread only waits for a collection that has begun. */
	if ((!ends && (!stalls || view__ends(*text, " 0 locked."))) ||
	    !view__seek(text, "Thread \""))
		return false;

	struct view thread = take_quoted(text);

	text->at = text->end;
	if (ends) {
		if (alarms->stalled[0])
			add_locker_stall(run, stamp,
					 stamps__between(&alarms->stalled_since, stamp));
		warn(run, WARNING_GC_LOCKER_HELD, stamp, thread, UNKNOWN);
	} else if (!alarms->stalled[0]) {
		view__copy(thread, alarms->stalled, sizeof(alarms->stalled));
		alarms->stalled_since = *stamp;
	}
	return true;
}

/* "unzip-3: Retried waiting for GCLocker too often allocating 524290 words" */
static bool take_locker_failure(struct run *run, struct view *text, const struct gclog_stamp *stamp)
{
	struct view thread = *text;

	thread.end = view__search(*text, ": Retried waiting for GCLocker too often allocating ");
	if (!thread.end)
		return false;
	text->at = thread.end;
	view__seek(text, "allocating ");

	int64_t words = view__take_integer(text);

	warn(run, WARNING_GC_LOCKER_GAVE_UP, stamp, thread,
	     words == UNKNOWN || words > INT64_MAX / HEAP_WORD_BYTES ? UNKNOWN
								     : words * HEAP_WORD_BYTES);
	view__take(text, " words");
	return true;
}

bool may_be_warning(struct view text)
{
	return view__starts(text, "# ") || view__starts(text, "Out Of Memory (") ||
	       view__ends(text, " locked") || view__ends(text, " locked.") ||
	       view__ends(text, "\".") || view__ends(text, " words");
}

bool message__take_warning(struct gclog *log, struct view *text, const struct gclog_stamp *stamp)
{
	struct run *run = &log->run;

	if (view__starts(*text, "# "))
		return take_late_thread(run, text, stamp);
	if (view__ends(*text, " words"))
		return take_locker_failure(run, text, stamp);
	if (!view__take(text, "Out Of Memory ("))
		return take_locker(run, text, stamp);
	if (run->facts.collector != COLLECTOR_ZGC || !view__ends(*text, ")"))
		return false;
	warn(run, WARNING_OUT_OF_MEMORY, stamp, (struct view){ text->at, text->end - 1 }, UNKNOWN);
	run->alarms.error_is_due = true;
	text->at = text->end;
	return true;
}
