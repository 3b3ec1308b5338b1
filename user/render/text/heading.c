/* The first lines of a JVM's report: which it is, what it suffered, and how it uses its heap. */
#include "render/text/sections.h"

#define JVM_NAME_COLUMNS 20

/* Drops packages from the left, so that the heading fits its line. */
static const char *short_name(const char *name)
{
	while (strlen(name) > JVM_NAME_COLUMNS && strchr(name, '.') != strrchr(name, '.'))
		name = strchr(name, '.') + 1;
	return name;
}

static void put_cpus(struct line *line, const struct report_jvm *jvm)
{
	AUTO_FREE char *text = NULL;

	if (jvm->cpus != UNKNOWN)
		text__append(&text, "%s", counted(jvm->cpus, "CPU").text);
	if (jvm->quota_millicpus > 0)
		text__append(&text, "%squota %g", text ? ", " : "",
			     (double)jvm->quota_millicpus / 1000);
	else if (jvm->quota_millicpus == 0)
		text__append(&text, "%sno quota", text ? ", " : "");
	if (text)
		line__item(line, "%s", text);
}

static void put_heap(struct line *line, const struct heap_figures *heap)
{
	struct figure live = byte_size(heap->live_bytes), limit = byte_size(heap->limit_bytes);

	if (heap->live_bytes == UNKNOWN) {
		if (heap->limit_bytes != UNKNOWN)
			line__item(line, "heap limit %s", limit.text);
		return;
	}
	if (heap->limit_bytes == UNKNOWN) {
		line__item(line, "heap %s live", live.text);
		return;
	}
	char *unit = strchr(live.text, ' ');

	if (strcmp(unit, strchr(limit.text, ' ')) == 0)
		*unit = '\0';
	line__item(line, "heap %s of %s live", live.text, limit.text);
}

static void put_identity(struct line *line, const struct report_jvm *jvm)
{
	if (jvm->trace)
		line__item(line, "pid %" PRId64 " %s", jvm->pid, short_name(jvm->name ?: "java"));
	else if (jvm->pid != UNKNOWN)
		line__item(line, "pid %" PRId64, jvm->pid);
	if (jvm->jdk)
		line__item(line, "JDK %s %s", jvm->jdk, collectors[jvm->collector].title);
	else
		line__item(line, "%s", collectors[jvm->collector].title);
	put_cpus(line, jvm);
	put_heap(line, &jvm->heap_figures);
}

static void put_span(struct line *line, const struct report *report, const struct report_jvm *jvm)
{
	const char *verb = !jvm->trace ? "log of" : report->sampled ? "sampled" : "traced";

	if (report->gc_id != UNKNOWN)
		line__item(line, "in GC(%" PRId64 ") alone:", report->gc_id);
	else if (jvm->span_ns != UNKNOWN)
		line__item(line, "%s %s", verb, duration(jvm->span_ns).text);
}

/* ": unknown", " 12%", or with no span to compare it with " 340 ms". */
static struct caption amount(int64_t ns, int64_t span_ns)
{
	struct caption caption = { ": unknown" };
	double share = (double)ns / (double)MAX(span_ns, 1);

	if (ns != UNKNOWN)
		snprintf(caption.text, sizeof(caption.text), " %s",
			 span_ns <= 0		   ? duration(ns).text
			 : ns > 0 && share < 0.001 ? "<0.1%"
						   : percent(MIN(share, 1)).text);
	return caption;
}

void text__harm(struct line *line, const struct harm *harm, int64_t span_ns,
		const struct durations *pauses)
{
	AUTO_FREE char *stopped = xasprintf("stopped%s", amount(harm->stopped_ns, span_ns).text);
	int64_t longest_pause_ns = pauses->count > 0 ? MAX(pauses->max_ns, 0) : 0;

	if (pauses->count > 0)
		text__append(&stopped, " (%s, %s%s)", counted(pauses->count, "pause").text,
			     pauses->count > 1 ? "longest " : "", duration(pauses->max_ns).text);
	else if (pauses->count == 0 && harm->stopped_ns != UNKNOWN)
		text__append(&stopped, " (no pauses)");
	line__item(line, "%s", stopped);
	/* Most collectors never stall, so none is not worth a word. */
	if (harm->stalled_ns)
		line__item(line, "stalled%s", amount(harm->stalled_ns, span_ns).text);
	line__item(line, "denied a CPU%s", amount(harm->denied_ns, span_ns).text);
	/* A stall, a freeze or a pause with its time to safepoint may outlast every pause. */
	if (harm->longest_ns > MSEC && harm->longest_ns - harm->longest_ns / 5 > longest_pause_ns)
		line__item(line, "longest wait %s", duration(harm->longest_ns).text);
}

static void put_setting(struct line *line, const struct report_jvm *jvm)
{
	const struct heap_figures *heap = &jvm->heap_figures;
	/* A trace reads the count from a flag, which even a collector without them has. */
	bool concurrent = jvm->concurrent_workers > 0 &&
			  (!jvm->trace || collectors[jvm->collector].has_concurrent_workers);

	if (heap->allocated_bytes_per_s != UNKNOWN)
		line__item(line, "allocates %s/s", byte_size(heap->allocated_bytes_per_s).text);
	if (heap->promoted_bytes_per_s != UNKNOWN)
		line__item(line, "promotes %s/s", byte_size(heap->promoted_bytes_per_s).text);
	if (jvm->parallel_workers > 0 && concurrent)
		line__item(line, "%" PRId64 " pause + %" PRId64 " concurrent workers",
			   jvm->parallel_workers, jvm->concurrent_workers);
	else if (jvm->parallel_workers > 0)
		line__item(line, "%s", counted(jvm->parallel_workers, "pause worker").text);
	if (jvm->owner)
		line__item(line, "in %s", jvm->owner);
}

void text__heading(const struct layout *layout, const struct report *report,
		   const struct report_jvm *jvm)
{
	struct line line = { layout->out };

	put_identity(&line, jvm);
	line__end(&line);
	put_span(&line, report, jvm);
	/* One GC's harm, as a share of the whole run, would pass for the run's. */
	text__harm(&line, &jvm->harm,
		   report->gc_id == UNKNOWN ? report_jvm__span_for_shares(jvm) : UNKNOWN,
		   &jvm->pauses);
	if (report->lost_events > 0)
		line__item(&line, "%s lost", counted(report->lost_events, "event").text);
	line__end(&line);
	put_setting(&line, jvm);
	line__end(&line);
	fputc('\n', layout->out);
}
