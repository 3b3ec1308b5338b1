/* Evidence and advice for a heap that lacks room: for live data, new objects or large ones. */

#include "diagnose/tuning.h"
#include "model/thresholds.h"

#define LARGEST_REGION (32 * MEGABYTE)

/* A log of nothing but unnamed stops does not say whether they were collections. */
static bool stops_are_unexplained(const struct report_jvm *jvm)
{
	arr_each (group, jvm->groups)
		if (group->kind == PHASE_PAUSE || group__operation(group))
			return false;
	return !jvm->trace;
}

enum cause own_cause(const struct report_jvm *jvm, enum cause reason)
{
	if (reason == CAUSE_VM_OPERATION && stops_are_unexplained(jvm))
		return CAUSE_UNKNOWN;
	return jvm->own.hindsight[reason] ?: reason;
}

bool own_cause__is_notable(const struct report_jvm *jvm, enum cause cause)
{
	const struct collection_counts *counts = &jvm->own.counts;
	const struct asked_for *asked = &counts->by[cause];

	if (cause == CAUSE_CODE_CACHE && counts->code_cache_exhausted)
		return true;
	if (cause == CAUSE_HEAP_FULL)
		return !jvm->own.hindsight[cause] &&
		       MAX(counts->fulls_left_full, counts->failures_in_full) >= NOTABLE_COUNT;
	if (cause == CAUSE_GC_LOCKER)
		return counts->locker_initiated >= NOTABLE_COUNT &&
		       counts->locker_initiated > counts->collections / 2;
	if (cause != CAUSE_HUMONGOUS && cause != CAUSE_METASPACE && cause != CAUSE_CODE_CACHE)
		return false;
	return (asked->cycles >= NOTABLE_COUNT && asked->cycles > counts->cycles / 2) ||
	       (asked->fulls >= NOTABLE_COUNT && asked->fulls > counts->fulls / 2);
}

/* "3.0 MB a second", in the unit of time that gives at least a megabyte. */
static const char *pace(struct explanation *why, double bytes_per_s)
{
	double seconds = bytes_per_s >= MEGABYTE ? 1 : bytes_per_s * 60 >= MEGABYTE ? 60 : 3600;

	return strings__format(why->strings, "%s %s",
			       byte_size((int64_t)MIN(bytes_per_s * seconds, 0x1p62)).text,
			       seconds == 1    ? "a second"
			       : seconds == 60 ? "a minute"
					       : "an hour");
}

static bool tell_growth(const struct report_jvm *jvm, struct explanation *why)
{
	const struct own_evidence *own = &jvm->own;

	if (own->live_growth_ns == UNKNOWN)
		return false;
	AUTO_FREE char *text =
		xasprintf("The live set grew by %s over %s.",
			  pace(why, share_of(own->live_growth, own->live_growth_ns) * SECOND),
			  long_time(own->live_growth_ns).text);

	if (own->until_full_ns >= 60 * SECOND)
		text__append(&text, " At that rate the heap runs out in about %s.",
			     long_time(own->until_full_ns).text);
	else if (own->until_full_ns >= 0)
		text__append(&text, " At that rate the heap runs out within a minute.");
	EVIDENCE("%s", text);
	return true;
}

static void tell_occupancy(const struct report_jvm *jvm, struct explanation *why)
{
	const struct occupancy *fullest = &jvm->own.fullest;
	int64_t fulls = jvm->own.counts.fulls_left_full;

	if (fullest->capacity <= 0)
		return;
	const char *space = fullest->of_old ? "old generation" : "heap";
	const char *amount =
		strings__format(why->strings, "%s of %s (%s)", byte_size(fullest->used).text,
				byte_size(fullest->capacity).text,
				percent(share_of(fullest->used, fullest->capacity)).text);

	if (jvm->own.old_is_inferred)
		EVIDENCE("Full collections left the heap at %s. The rest is about the size of "
			 "eden, so the old generation is full.",
			 amount);
	else if (fulls == 1)
		EVIDENCE("A full collection left the %s at %s.", space, amount);
	else if (fulls)
		EVIDENCE("%s left the %s nearly full. The last left %s.",
			 counted(fulls, "full collection").text, space, amount);
	else
		EVIDENCE("Collections could not bring the %s below %s.", space, amount);
}

void explain_heap_full(const struct report_jvm *jvm, struct explanation *why)
{
	const struct occupancy *fullest = &jvm->own.fullest;

	if (fullest->of_old || jvm->own.old_is_inferred)
		HEADLINE("Live data fills the old generation");
	tell_occupancy(jvm, why);

	bool grows = tell_growth(jvm, why);

	if (jvm->out_of_memory.count && jvm->out_of_memory.cause == CAUSE_HEAP_FULL)
		EVIDENCE("The JVM ran out of memory %s.", how_often(jvm->out_of_memory.count).text);
	if (fullest->of_old && jvm->heap_figures.limit_bytes > 0 &&
	    share_of(fullest->capacity, jvm->heap_figures.limit_bytes) < LEAST_OLD_SHARE)
		ADVISE("The old generation has only %s of the heap. Without -Xmn and -XX:NewRatio "
		       "it gets two thirds.",
		       percent(share_of(fullest->capacity, jvm->heap_figures.limit_bytes)).text);
	advise_larger_heap(jvm, why, grows ? "it lasts longer" : "the live data has room");
	ADVISE("%s `%s` lists what fills the heap, and stops the JVM while it does.",
	       grows ? "Look for a leak or an unbounded cache:"
		     : "If it fills again, it is a leak:",
	       jcmd(jvm, why, "GC.class_histogram"));
}

static void tell_rates(const struct report_jvm *jvm, struct explanation *why)
{
	const struct heap_figures *figures = &jvm->heap_figures;
	const struct own_evidence *own = &jvm->own;

	if (figures->allocated_bytes_per_s > 0 && figures->promoted_bytes_per_s > 0)
		EVIDENCE("It allocates %s, and promotes %s.",
			 pace(why, (double)figures->allocated_bytes_per_s),
			 pace(why, (double)figures->promoted_bytes_per_s));
	else if (figures->allocated_bytes_per_s > 0)
		EVIDENCE("It allocates %s.", pace(why, (double)figures->allocated_bytes_per_s));
	if (own->allocated_per_s_at_outrun / 2 > MAX(figures->allocated_bytes_per_s, 0))
		EVIDENCE("When the collector fell behind, it allocated up to %s.",
			 pace(why, (double)own->allocated_per_s_at_outrun));
	if (own->between_collections_ns > 0 && own->eden > 0)
		EVIDENCE("A collection comes every %s, with an eden of about %s.",
			 duration(own->between_collections_ns).text, byte_size(own->eden).text);
	else if (own->between_collections_ns > 0)
		EVIDENCE("A collection comes every %s.",
			 duration(own->between_collections_ns).text);
	if (own->live_is_measured && figures->limit_bytes > 0)
		EVIDENCE("Live data takes %s of the heap's %s.",
			 byte_size(figures->live_bytes).text, byte_size(figures->limit_bytes).text);
}

static void advise_earlier_cycles(const struct report_jvm *jvm, struct explanation *why)
{
	long long start = flags__value(jvm->flags, "CMSInitiatingOccupancyFraction");
	long long reserve = flags__value(jvm->flags, "G1ReservePercent");
	bool fixed = is_on(jvm, "UseCMSInitiatingOccupancyOnly");

	if (jvm->collector == COLLECTOR_CMS && (start < 0 || start > 60 || !fixed))
		ADVISE("Start cycles earlier: -XX:CMSInitiatingOccupancyFraction=%lld%s.",
		       start < 0 ? 60 : MIN(start, 60),
		       fixed ? "" : " -XX:+UseCMSInitiatingOccupancyOnly");
	if (jvm->collector == COLLECTOR_G1 && reserve < 20)
		ADVISE("Keep more room for evacuation with -XX:G1ReservePercent=20.");
	if (jvm->collector == COLLECTOR_ZGC && jvm->jdk_major >= 21 &&
	    flags__value(jvm->flags, "ZGenerational") == 0)
		ADVISE("Add -XX:+ZGenerational, which keeps up with far more allocation.");
}

/* G1 and Shenandoah refuse more concurrent workers than parallel ones. */
static void advise_concurrent_workers(const struct report_jvm *jvm, struct explanation *why)
{
	int64_t now = jvm->concurrent_workers, most = usable_cpus(jvm) / 2;

	if (jvm->collector != COLLECTOR_ZGC)
		most = MIN(most, jvm->parallel_workers);
	if (now > 0 && most > now && !has_starved_finding(jvm))
		ADVISE("Let cycles finish sooner with -XX:ConcGCThreads=%" PRId64 " (now %" PRId64
		       ").",
		       now + MIN(now, most - now), now);
}

/* It advises nothing unless the heap has room to spare for a larger eden. */
static void advise_larger_young(const struct report_jvm *jvm, struct explanation *why)
{
	const struct heap_figures *figures = &jvm->heap_figures;
	long long goal = flags__value(jvm->flags, "MaxGCPauseMillis");
	double limit = (double)figures->limit_bytes, eden = (double)jvm->own.eden;
	bool has_room = eden > 0 && eden < limit / 8 && (double)figures->live_bytes < limit / 3;

	if (!has_room || is_found(jvm, CAUSE_GC_WORK) || is_found(jvm, CAUSE_HEAP_FULL))
		return;
	if (jvm->collector != COLLECTOR_G1)
		ADVISE("Enlarge the young generation to -Xmn%s, so that collections come less "
		       "often.",
		       flag_size(limit / 3).text);
	else if (has_fixed_young(jvm))
		ADVISE("Remove -Xmn, -XX:NewSize and -XX:MaxNewSize, so that G1 can enlarge eden.");
	else if (goal > 0 && goal < DEFAULT_PAUSE_GOAL_MS)
		ADVISE("Raise the pause goal to -XX:MaxGCPauseMillis=%lld (now %lld), so that G1 "
		       "can enlarge eden.",
		       2 * goal, goal);
	else if (jvm->heap.capacity < figures->limit_bytes / 2)
		ADVISE("Set -Xms%" PRId64 "m, the same as -Xmx, so that G1 can enlarge eden.",
		       figures->limit_bytes >> 20);
}

void explain_allocation_rate(const struct report_jvm *jvm, struct explanation *why)
{
	const struct collector_row *collector = &collectors[jvm->collector];
	bool outran = collector->has_one_pool ||
		      (jvm->own.counts.outruns &&
		       jvm->own.counts.outrun_ns >= why->finding->stopped_ns / ELIGIBLE_DIVISOR);
	/* CMS starts its cycles late by default, and an earlier start costs no memory. */
	bool starts_late = jvm->collector == COLLECTOR_CMS && jvm->heap_figures.live_bytes > 0 &&
			   jvm->heap_figures.live_bytes < jvm->heap_figures.limit_bytes / 3;

	if (outran)
		HEADLINE("The application allocated faster than %s could collect",
			 collector->title);
	else
		HEADLINE("The application allocates so fast that collections come too often");
	if (jvm->own.counts.failed_evacuations)
		EVIDENCE("%s found no room for the objects that survived (%s).",
			 counted(jvm->own.counts.failed_evacuations, "pause").text,
			 jvm->collector == COLLECTOR_G1 ? "to-space exhausted"
							: "promotion failed");
	tell_rates(jvm, why);
	if (jvm->own.live_is_measured &&
	    share_of(jvm->heap_figures.live_bytes, jvm->heap_figures.limit_bytes) > 0.5)
		tell_growth(jvm, why);
	if (outran) {
		if (starts_late)
			advise_earlier_cycles(jvm, why);
		advise_larger_heap(jvm, why, "a cycle has time to finish");
		if (!starts_late)
			advise_earlier_cycles(jvm, why);
		advise_concurrent_workers(jvm, why);
	} else {
		advise_larger_young(jvm, why);
		if (!why->finding->advice)
			advise_larger_heap(jvm, why, "collections come less often");
	}
	ADVISE("Or allocate less: an allocation profile shows where.");
}

static int64_t region_size(const struct report_jvm *jvm)
{
	return MAX(jvm->own.region, flags__value(jvm->flags, "G1HeapRegionSize"));
}

void explain_humongous(const struct report_jvm *jvm, struct explanation *why)
{
	int64_t region = region_size(jvm), limit = jvm->heap_figures.limit_bytes;
	int64_t peak = jvm->own.humongous_peak, larger = LARGEST_REGION;

	tell_collections_asked(jvm, why, CAUSE_HUMONGOUS, "Humongous allocations");
	if (peak > 0 && region > 0 && limit >= peak)
		EVIDENCE("They took up to %" PRId64 " of %" PRId64 " regions (%s).", peak / region,
			 limit / region, percent(share_of(peak, limit)).text);
	else if (peak > 0)
		EVIDENCE("They took up to %s.", byte_size(peak).text);
	if (region > 0)
		EVIDENCE("Regions are %s, so an object of over %s is humongous.",
			 byte_size(region).text, byte_size(region / 2).text);
	if (!why->finding->evidence)
		EVIDENCE("A full collection came with much of the heap free, as it does when no "
			 "run of free regions fits a large object. Where the log names no trigger, "
			 "System.gc() looks the same.");
	/* G1 works badly with few regions. */
	while (larger > MEGABYTE && ((limit > 0 && larger > limit / FEWEST_REGIONS) ||
				     (region > 0 && larger / 4 > region)))
		larger /= 2;
	if (region > 0 && larger > region)
		ADVISE("Set -XX:G1HeapRegionSize=%" PRId64 "m, so that objects of up to %s are "
		       "ordinary ones.",
		       larger >> 20, byte_size(larger / 2).text);
	else if (region <= 0 && limit / 1024 < larger)
		ADVISE("Raise -XX:G1HeapRegionSize, up to %" PRId64 "m: an object of over half a "
		       "region is humongous.",
		       larger >> 20);
	else
		advise_larger_heap(jvm, why, "the large objects have room");
	ADVISE("Or allocate smaller arrays: split or reuse the large buffers.");
}

void explain_fragmentation(const struct report_jvm *jvm, struct explanation *why)
{
	const struct occupancy *then = &jvm->own.at_failed_promotion;
	int64_t count = jvm->own.counts.failed_promotions_with_room;
	bool cms = jvm->collector == COLLECTOR_CMS;

	if (!cms)
		HEADLINE("The heap is fragmented");
	if (count && then->used >= 0 && then->capacity > then->used)
		EVIDENCE("%s failed %s with room to spare: %s of the %s was free (%s).",
			 cms ? "Promotion" : "Allocation", how_often(count).text,
			 byte_size(then->capacity - then->used).text,
			 then->of_old ? "old generation" : "heap",
			 percent(1 - share_of(then->used, then->capacity)).text);
	if (!cms) {
		ADVISE("Allocate smaller arrays: a large one needs its free space in one piece.");
		return;
	}
	ADVISE("CMS compacts only in a full collection. G1 compacts as it goes: replace the CMS "
	       "and ParNew flags with -XX:+UseG1GC.");
	ADVISE("To stay with CMS, promote fewer large arrays, or compact at a quiet hour with "
	       "`%s`.",
	       jcmd(jvm, why, "GC.run"));
}
