/* Writes a GC log, reads it, and checks the words of its verdict. */
#pragma once

#include "analysis/analysis.h"
#include "diagnose/diagnose.h"
#include "diagnose/diagnosis.h"
#include "support/scratch.h"
#include "support/unit.h"

#define MB (1LL << 20)

static struct {
	char *text, *words;
	struct report *report;
	double uptime;
	int gc_id;
} story;

#define LINE(format, ...) text__append(&story.text, format "\n", ##__VA_ARGS__)
#define UNIFIED(tags, format, ...)                                                                 \
	LINE("[%.3fs][info][" tags "] " format, story.uptime, ##__VA_ARGS__)

static inline void forget(void)
{
	free(story.text);
	free(story.words);
	report__free(story.report);
	memset(&story, 0, sizeof(story));
}

static inline void begin(const char *collector, const char *jdk)
{
	forget();
	UNIFIED("gc", "Using %s", collector);
	if (jdk)
		UNIFIED("gc,init", "Version: %s (release)", jdk);
}

static inline void begin_jdk8(const char *flags)
{
	forget();
	LINE("OpenJDK 64-Bit Server VM (25.402-b06) for linux-amd64 JRE (1.8.0_402-b06), built on "
	     "x");
	LINE("CommandLine flags: %s", flags);
}

/* A pause of -Xlog:gc,gc+cpu, after the application has run for `gap_ms`. Sizes are in megabytes.
 */
static inline void collect(int gap_ms, const char *title, int before, int after, int capacity,
			   int ms)
{
	story.uptime += (gap_ms + ms) / 1000.0;
	UNIFIED("gc", "GC(%d) Pause %s %dM->%dM(%dM) %d.000ms", story.gc_id++, title, before, after,
		capacity, ms);
	UNIFIED("gc,cpu", "GC(%d) User=%.2fs Sys=0.00s Real=%.2fs", story.gc_id - 1, ms / 500.0,
		ms / 1000.0);
}

static inline void safepoint(const char *operation, int ms)
{
	UNIFIED("safepoint",
		"Safepoint \"%s\", Time since last: 5 ns, Reaching safepoint: 1000 ns, At "
		"safepoint: %lld ns, Total: %lld ns",
		operation, ms * MSEC, ms * MSEC + 1000);
}

/* A record of JDK 8, with CPU times that show no waiting. */
static inline void record(int gap_ms, const char *body, int ms)
{
	story.uptime += gap_ms / 1000.0;
	LINE("%.3f: [%s, %.7f secs] [Times: user=%.2f sys=0.00, real=%.2f secs]", story.uptime,
	     body, ms / 1000.0, ms / 500.0, ms / 1000.0);
	story.uptime += ms / 1000.0;
}

static inline const struct report_jvm *read_log(void)
{
	const char *path = "gc.log";
	struct error error;

	scratch__write(path, story.text);
	if (analysis__of_logs(&path, 1, &(struct report_options){ .gc_id = UNKNOWN }, &story.report,
			      &error))
		fail_msg("%s", error.message);
	diagnose(story.report);
	return story.report->jvms;
}

static inline const struct report_jvm *expect(enum cause cause)
{
	const struct report_jvm *jvm = read_log();
	const struct finding *verdict = jvm->verdict.findings;

	assert_string_equal(causes[verdict->cause].name, causes[cause].name);
	assert_true(cause == CAUSE_NONE || arrlen(verdict->advice) > 0);
	arr_each (finding, jvm->verdict.findings) {
		text__append(&story.words, "%s\n", finding->summary);
		arr_each (line, finding->evidence)
			text__append(&story.words, "%s\n", *line);
		arr_each (line, finding->advice)
			text__append(&story.words, "%s\n", *line);
	}
	return jvm;
}

static inline void says(const char *words)
{
	if (!strstr(story.words, words))
		fail_msg("no '%s' in:\n%s", words, story.words);
}

static inline void omits(const char *words)
{
	if (strstr(story.words, words))
		fail_msg("'%s' in:\n%s", words, story.words);
}
