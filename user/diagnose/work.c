/* Evidence and advice for pauses that are long because of the work in them. */
#include "diagnose/tuning.h"
#include "model/thresholds.h"

/* It is on by default for G1 from JDK 11 and for Parallel from 17, given several workers. */
static bool lacks_parallel_references(const struct report_jvm *jvm)
{
	int64_t enabled = flags__value(jvm->flags, "ParallelRefProcEnabled");
	enum collector collector = jvm->collector;

	if (collector == COLLECTOR_SERIAL || collectors[collector].has_one_pool ||
	    !is_hotspot(jvm) || jvm->parallel_workers == 1)
		return false;
	if (enabled != UNKNOWN)
		return !enabled;
	/* JDK 11 does not log its version, and hardly anyone runs 9 or 10. */
	return jdk_may_be(jvm, 1, collector != COLLECTOR_G1 ? 16 : jvm->jdk_major ? 10 : 8);
}

static const char *cure_for_references(const char *kind)
{
	if (strstr(kind, "Final"))
		return "Create fewer objects that have a finalize() method: on JDK 8 sockets and "
		       "file streams do.";
	if (strstr(kind, "Soft"))
		return "Bound the cache that holds soft references, or let them go sooner with "
		       "-XX:SoftRefLRUPolicyMSPerMB=100.";
	if (strstr(kind, "JNI"))
		return "Look for native code or an agent that holds many JNI weak references.";
	if (strstr(kind, "Weak"))
		return "Look for a large WeakHashMap, a cache with weak keys, or many "
		       "ThreadLocals.";
	return "Look for many Cleaners: direct buffers, or JDBC connections that are not pooled.";
}

void explain_reference_processing(const struct report_jvm *jvm, struct explanation *why)
{
	const struct own_evidence *own = &jvm->own;
	const struct longest_pause *longest = &own->longest_references;

	if (longest->name && own->counts.reference_pauses == 1)
		EVIDENCE("It took %s of a %s of %s.", duration(longest->reference_ns).text,
			 longest->name, duration(longest->wall_ns).text);
	else if (longest->name)
		EVIDENCE("It took most of %s. In the longest, a %s, it took %s of %s.",
			 counted(own->counts.reference_pauses, "pause").text, longest->name,
			 duration(longest->reference_ns).text, duration(longest->wall_ns).text);
	if (own->reference_kind && own->reference_count > 0)
		EVIDENCE("Most of that went to one kind: %s (%" PRId64 " of them).",
			 own->reference_kind, own->reference_count);
	else if (own->reference_kind)
		EVIDENCE("Most of that went to one kind: %s.", own->reference_kind);
	if (lacks_parallel_references(jvm))
		ADVISE("Add -XX:+ParallelRefProcEnabled, so that all workers share that step.%s",
		       jdk_may_be(jvm, 11, 0) && !jvm->jdk_major && jvm->collector == COLLECTOR_G1
			       ? " From JDK 11 on that is G1's default."
			       : "");
	if (own->reference_kind)
		ADVISE("%s", cure_for_references(own->reference_kind));
	else if (is_hotspot(jvm))
		ADVISE("%s shows which kind there are so many of: finalizers are the usual one.",
		       logging_flag(jvm, why, "-Xlog:gc+ref*=debug", "-XX:+PrintReferenceGC"));
	else
		ADVISE("Create fewer objects with finalizers, and fewer weak or soft references.");
}

/* The group of that pause or else the largest group of pauses or, with none, of any phases. */
static const struct report_group *group_of(const struct report_jvm *jvm, const char *name)
{
	const struct report_group *largest = jvm->groups;

	arr_each (group, jvm->groups) {
		if (group->name == name)
			return group;
		if (group->kind == PHASE_PAUSE && largest->kind != PHASE_PAUSE)
			largest = group;
	}
	return largest;
}

/* NULL if no step took a third of the group's time. */
static const struct report_step *main_step(const struct report_group *group)
{
	const struct report_step *longest = NULL;

	arr_each (step, group->steps)
		if (!longest || step->wall_ns > longest->wall_ns)
			longest = step;
	return longest && longest->wall_ns >= group->times.total_ns / 3 ? longest : NULL;
}

static void tell_group(const struct report_jvm *jvm, struct explanation *why,
		       const struct report_group *group)
{
	const struct report_step *longest = main_step(group);
	AUTO_FREE char *text =
		xasprintf("%s ran %s, for %s", group->name, how_often(group->times.count).text,
			  duration(group->times.total_ns).text);

	if (jvm->trace && group->account)
		text__append(
			&text, ", and kept %.1f CPUs busy",
			share_of(group->account->crew_ns[STATE_ON_CPU], group->times.total_ns));
	if (jvm->trace && jvm->trace->most_workers)
		text__append(&text, ", with up to %s",
			     counted(jvm->trace->most_workers, "worker").text);
	if (longest)
		text__append(&text, "; its longest step is %s (%s)", longest->name,
			     duration(longest->wall_ns).text);
	EVIDENCE("%s.", text);
	if (longest && starts_with(longest->name, "Post Evacuate") &&
	    !jvm->own.counts.reference_pauses)
		ADVISE("That step includes reference processing: -Xlog:gc+ref*=debug shows its "
		       "share.");
}

static void tell_longest(const struct longest_pause *pause, struct explanation *why, bool is_only)
{
	AUTO_FREE char *text = NULL;

	if (pause->survived_bytes > 0)
		text__append(&text, "%s survived", byte_size(pause->survived_bytes).text);
	if (pause->workers > 0)
		text__append(&text, "%s%s ran", text ? ", " : "",
			     counted(pause->workers, "worker").text);
	if (pause->cpu_ns >= 0 && pause->wall_ns >= JUDGED_NS)
		text__append(&text, "%sthe JVM kept %.1f CPUs busy", text ? " and " : "",
			     share_of(pause->cpu_ns, pause->wall_ns));
	if (text && is_only)
		EVIDENCE("In that pause %s.", text);
	else if (text)
		EVIDENCE("The longest took %s: %s.", duration(pause->wall_ns).text, text);
}

static bool little_survived(const struct report_jvm *jvm, const struct longest_pause *pause)
{
	return pause->survived_bytes >= 0 &&
	       (double)pause->survived_bytes < SURVIVING_SHARE * (double)jvm->own.eden;
}

static void advise_shorter_young(const struct report_jvm *jvm, struct explanation *why,
				 const struct longest_pause *pause)
{
	int64_t wall_ns = pause->wall_ns;
	long long goal = flags__value(jvm->flags, "MaxGCPauseMillis");
	int64_t eden = jvm->own.eden;

	if (is_found(jvm, CAUSE_ALLOCATION_RATE))
		return;
	if (goal <= 0)
		goal = DEFAULT_PAUSE_GOAL_MS;
	if (jvm->collector != COLLECTOR_G1) {
		/* A smaller one promotes more, which a collector that falls behind cannot bear. */
		if (eden >= LEAST_EDEN_TO_SHRINK && !jvm->own.counts.outruns &&
		    !little_survived(jvm, pause))
			ADVISE("If much survives each collection, a smaller young generation makes "
			       "them shorter and more frequent: -Xmn%s.",
			       flag_size((double)eden / 2).text);
	} else if (has_fixed_young(jvm)) {
		ADVISE("Remove -Xmn, -XX:NewSize and -XX:MaxNewSize, so that G1 can size eden for "
		       "its pause goal.");
	} else if (wall_ns / MSEC / 2 < goal && wall_ns >= JUDGED_NS) {
		ADVISE("Lower G1's pause goal: -XX:MaxGCPauseMillis=%lld.",
		       MIN(goal, wall_ns / MSEC) / 20 * 10);
	}
}

/* The JVM's own choice is every CPU up to 8, and five eighths of the rest. */
static void advise_more_workers(const struct report_jvm *jvm, struct explanation *why)
{
	int64_t cpus = usable_cpus(jvm), usual = cpus > 8 ? 8 + (cpus - 8) / 8 * 5 : cpus;

	if (jvm->parallel_workers > 0 && usual / 2 >= jvm->parallel_workers &&
	    !has_starved_finding(jvm))
		ADVISE("Use more of its %" PRId64 " CPUs: -XX:ParallelGCThreads=%" PRId64
		       " (now %" PRId64 ").",
		       cpus, usual, jvm->parallel_workers);
}

static void advise_other_collector(const struct report_jvm *jvm, struct explanation *why, bool full)
{
	const struct collector_row *collector = &collectors[jvm->collector];

	if (!jvm->collector && full)
		ADVISE("The log does not name the collector. On Serial or Parallel a full "
		       "collection is routine: change to G1 (-XX:+UseG1GC). On the others it is a "
		       "failure: raise -Xmx.");
	if (!jvm->collector || !is_hotspot(jvm) || collector->has_one_pool)
		return;
	if (!collector->avoids_full_gc && (full || collector->vm_thread_works) &&
	    usable_cpus(jvm) != 1)
		ADVISE("Change to G1 (-XX:+UseG1GC in place of the present collector's flags%s), "
		       "which %s.",
		       jdk_may_be(jvm, 8, 0) ? "" : ", from JDK 7u4 on",
		       full ? "collects the old generation in short steps"
			    : "shares a pause among several workers");
	else if (jvm->jdk_major >= 15)
		ADVISE("For pauses of a millisecond change to ZGC (-XX:+UseZGC%s in place of the "
		       "present collector's flags), which needs more CPU and heap.",
		       jvm->jdk_major == 21 || jvm->jdk_major == 22 ? " -XX:+ZGenerational" : "");
	else
		ADVISE("On JDK 17 or later, ZGC (-XX:+UseZGC) pauses for about a millisecond, but "
		       "needs more CPU and heap.");
}

static void advise_shorter_remark(const struct report_jvm *jvm, struct explanation *why,
				  const struct report_step *step)
{
	const char *name = step ? step->name : "";

	if (strcasestr(name, "string table"))
		ADVISE("Intern fewer strings: look for String.intern(), often in a parser.");
	else if (strcasestr(name, "unloading") || strcasestr(name, "symbol table"))
		ADVISE("Look for what keeps generating classes or class loaders.");
	else if (jvm->collector == COLLECTOR_CMS && !is_on(jvm, "CMSScavengeBeforeRemark"))
		ADVISE("Add -XX:+CMSScavengeBeforeRemark, so that the remark need not scan eden.");
}

static void explain_sort(const struct report_jvm *jvm, struct explanation *why, enum work_sort sort)
{
	const struct longest_pause *pause = &jvm->own.longest_work[sort];
	const struct report_group *group = group_of(jvm, pause->name);
	int64_t between_ns = jvm->own.between_collections_ns;

	if (group && group->times.total_ns > 0)
		tell_group(jvm, why, group);
	if (!pause->name)
		return;
	tell_longest(pause, why, group && group->times.count == 1);
	if (sort == WORK_YOUNG)
		advise_shorter_young(jvm, why, pause);
	if (sort == WORK_REMARK)
		advise_shorter_remark(jvm, why, group ? main_step(group) : NULL);
	if (sort == WORK_OTHER && jvm->collector == COLLECTOR_CMS && between_ns > 2 * SECOND)
		ADVISE("Add -XX:CMSWaitDuration=%lld"
		       ", so that the initial mark waits for a young collection to empty eden.",
		       MIN(between_ns / SECOND * 2, 60) * 1000);
}

/* Many short pauses do not outweigh those that are serious by their length. */
static bool did_more_harm(const struct longest_pause *pause, const struct longest_pause *other)
{
	return pause->serious_ns != other->serious_ns ? pause->serious_ns > other->serious_ns
						      : pause->total_ns > other->total_ns;
}

/* The sort of pause that did most harm leads. The others are told if they did much, or were longer.
 */
void explain_gc_work(const struct report_jvm *jvm, struct explanation *why)
{
	const struct longest_pause *pauses = jvm->own.longest_work;
	enum work_sort longest = 0, worst = 0;

	for (enum work_sort sort = 0; sort < WORK_SORTS; sort++) {
		longest = pauses[sort].wall_ns > pauses[longest].wall_ns ? sort : longest;
		worst = did_more_harm(&pauses[sort], &pauses[worst]) ? sort : worst;
	}
	if (pauses[worst].wall_ns < SHORT_PAUSE_NS)
		worst = longest;
	explain_sort(jvm, why, worst);
	for (enum work_sort sort = 0; sort < WORK_SORTS; sort++)
		if (sort != worst &&
		    (sort == longest || pauses[sort].serious_ns > pauses[worst].serious_ns / 2))
			explain_sort(jvm, why, sort);
	if (jvm->collector != COLLECTOR_SERIAL && worst != WORK_FULL && is_hotspot(jvm))
		advise_more_workers(jvm, why);

	/* Where a collector cannot share or split such a pause, another one is the first cure. */
	bool full = worst == WORK_FULL || longest == WORK_FULL, has_cure = why->finding->advice;
	bool change_first = full || jvm->collector == COLLECTOR_SERIAL;

	if (change_first)
		advise_other_collector(jvm, why, full);

	const char *keep = why->finding->advice ? "Or keep" : "Keep";

	if (!has_cure && worst <= WORK_FULL && !little_survived(jvm, &pauses[worst]))
		ADVISE("%s less alive: a pause grows with the data that survives it.", keep);
	else if (!has_cure)
		ADVISE("`gcwhy trace --stacks` shows where the time of such a pause goes.");
	if (!change_first)
		advise_other_collector(jvm, why, full);
}
