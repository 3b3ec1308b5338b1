#include "diagnose/tuning.h"

#include <math.h>

#define LATEST_JDK 1000
/* Past this, references take twice the room. */
#define LARGEST_COMPRESSED_HEAP (31 * 1024.0 * MEGABYTE)

bool jdk_may_be(const struct report_jvm *jvm, int first, int last)
{
	int oldest = 1, newest = LATEST_JDK;

	if (jvm->jdk_major)
		oldest = newest = jvm->jdk_major;
	else if (jvm->own.metaspace.is_permgen)
		newest = 7;
	else if (jvm->own.log_is_legacy)
		newest = 8;
	else if (jvm->collector == COLLECTOR_ZGC)
		oldest = 11;
	else if (jvm->collector == COLLECTOR_CMS)
		newest = 13;
	if (jvm->own.log_is_unified)
		oldest = MAX(oldest, 9);
	return oldest <= (last ?: LATEST_JDK) && newest >= first;
}

const char *logging_flag(const struct report_jvm *jvm, struct explanation *why, const char *unified,
			 const char *legacy)
{
	if (!jdk_may_be(jvm, 1, 8))
		return unified;
	if (!jdk_may_be(jvm, 9, 0))
		return legacy;
	return strings__format(why->strings, "%s (on JDK 8, %s)", unified, legacy);
}

const char *safepoint_flags(const struct report_jvm *jvm, struct explanation *why)
{
	return logging_flag(jvm, why, "-Xlog:safepoint",
			    "-XX:+PrintSafepointStatistics -XX:PrintSafepointStatisticsCount=1");
}

const char *jcmd(const struct report_jvm *jvm, struct explanation *why, const char *command)
{
	if (jvm->pid > 0)
		return strings__format(why->strings, "jcmd %" PRId64 " %s", jvm->pid, command);
	return strings__format(why->strings, "jcmd PID %s", command);
}

struct figure how_often(int64_t count)
{
	return count == 1 ? (struct figure){ "once" } : counted(count, "time");
}

const char *some_of(struct explanation *why, int64_t part, int64_t all, const char *noun)
{
	if (part != all)
		return strings__format(why->strings, "%" PRId64 " of %s", part,
				       counted(all, noun).text);
	if (all == 1)
		return strings__format(why->strings, "the only %s", noun);
	if (all == 2)
		return strings__format(why->strings, "both %ss", noun);
	return strings__format(why->strings, "all %s", counted(all, noun).text);
}

struct figure long_time(int64_t ns)
{
	int64_t minutes = ns / (60 * SECOND);

	if (minutes < 2)
		return duration(ns);
	if (minutes < 120)
		return counted(minutes, "minute");
	return minutes < 48LL * 60 ? counted(minutes / 60, "hour")
				   : counted(minutes / 60 / 24, "day");
}

struct figure flag_size(double bytes)
{
	double megabytes = MIN(MAX(bytes / MEGABYTE, 1), 1e9);
	double step = exp2(MAX(floor(log2(megabytes)) - 2, 0));
	long long rounded = (long long)(ceil(megabytes / step) * step);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%lld%c",
		 rounded % 1024 ? rounded : rounded / 1024, rounded % 1024 ? 'm' : 'g');
	return figure;
}

void tell_collections_asked(const struct report_jvm *jvm, struct explanation *why, enum cause cause,
			    const char *who)
{
	const struct collection_counts *all = &jvm->own.counts;
	const struct asked_for *asked = &all->by[cause];
	AUTO_FREE char *text = NULL;

	if (asked->cycles)
		text__append(&text, "%s",
			     some_of(why, asked->cycles, all->cycles, "concurrent cycle"));
	if (asked->fulls)
		text__append(&text, "%s%s", text ? " and " : "",
			     some_of(why, asked->fulls, all->fulls, "full collection"));
	if (!text && asked->collections)
		text__append(&text, "%s",
			     some_of(why, asked->collections, all->collections, "collection"));
	if (text)
		EVIDENCE("%s asked for %s.", who, text);
}

void advise_larger_heap(const struct report_jvm *jvm, struct explanation *why, const char *so_that)
{
	int64_t limit = jvm->heap_figures.limit_bytes;
	int64_t allowed = jvm->trace ? jvm->trace->limits.memory_max : UNKNOWN;

	if (limit <= 0) {
		ADVISE("Raise -Xmx, so that %s.", so_that);
		return;
	}
	bool stays_compressed = 2.3 * (double)limit > LARGEST_COMPRESSED_HEAP &&
				1.25 * (double)limit < LARGEST_COMPRESSED_HEAP;
	AUTO_FREE char *text = xasprintf(
		"Raise the heap to -Xmx%s (%s %s), so that %s.",
		stays_compressed ? "31g" : flag_size(2 * (double)limit).text,
		jvm->own.limit_is_known ? "now" : "it reached", byte_size(limit).text, so_that);

	/* A JVM needs memory beyond its heap, and the kernel kills one that passes the limit. */
	if (allowed > 0 && 3 * (double)limit > (double)allowed)
		text__append(&text, " Its cgroup allows %s in all: raise that first.",
			     byte_size(allowed).text);
	else if (allowed <= 0 && limit >= 1024 * MEGABYTE)
		text__append(&text, " First check that the host has that memory to spare.");
	ADVISE("%s", text);
}

int64_t usable_cpus(const struct report_jvm *jvm)
{
	return jvm->quota_millicpus > 0 ? MIN(jvm->cpus, jvm->quota_millicpus / 1000) : jvm->cpus;
}

bool has_starved_finding(const struct report_jvm *jvm)
{
	arr_each (finding, jvm->verdict.findings)
		if (causes[finding->cause].family == FAMILY_CPU)
			return true;
	return false;
}

bool has_fixed_young(const struct report_jvm *jvm)
{
	int64_t most = flags__value(jvm->flags, "MaxNewSize");

	return most > 0 && (most == flags__value(jvm->flags, "NewSize") ||
			    most < jvm->heap_figures.limit_bytes / 2);
}

const char *group__operation(const struct report_group *group)
{
	if (group->kind != PHASE_SAFEPOINT || !starts_with(group->name, OPERATION_PREFIX) ||
	    strcmp(group->name, OUTSIDE_THE_PAUSE) == 0)
		return NULL;
	return group->name + strlen(OPERATION_PREFIX);
}
