/* Evidence and advice for collections and stops that something other than the heap asks for. */
#include "diagnose/tuning.h"
#include "model/thresholds.h"

#define RMI_INTERVAL "-Dsun.rmi.dgc.server.gcInterval and -Dsun.rmi.dgc.client.gcInterval"
#define DEFAULT_CODE_CACHE (240 * MEGABYTE)
#define LOCKER_RETRIES 100

static bool has_grown(const struct metaspace_use *use)
{
	return use->first >= 0 && use->last - use->last / 10 > use->first;
}

static bool metaspace_is_at_limit(const struct report_jvm *jvm, int64_t limit)
{
	const struct metaspace_use *use = &jvm->own.metaspace;

	if (jvm->own.counts.metaspace_exhausted || use->stuck)
		return true;
	/* Below the limit, each collection lets it grow. */
	if (jvm->own.counts.by[CAUSE_METASPACE].fulls >= NOTABLE_COUNT && use->first >= 0 &&
	    !has_grown(use))
		return true;
	/* Below the limit a concurrent collector answers with a cycle, but for G1 before 8u40. */
	bool warms_up =
		has_grown(use) || (use->last_uptime_ns >= 0 && use->last_uptime_ns <= WARM_UP_NS);

	if (!use->is_permgen && collectors[jvm->collector].avoids_full_gc &&
	    jvm->own.counts.by[CAUSE_METASPACE].fulls && (!warms_up || !jdk_may_be(jvm, 1, 8)))
		return true;
	return limit > 0 && share_of(use->last, limit) >= FULL_OLD_SHARE;
}

/* Where the limit is not known, a full space shows it. Classes have a limit of their own. */
static void advise_larger_metaspace(const struct report_jvm *jvm, struct explanation *why,
				    const char *flag, int64_t limit)
{
	const struct metaspace_use *use = &jvm->own.metaspace;
	int64_t now = MAX(limit, use->last);

	if (now > 0)
		ADVISE("Raise its limit to -XX:Max%s=%s.", flag, flag_size(2 * (double)now).text);
	else
		ADVISE("Raise -XX:Max%s.", flag);
	if (!use->is_permgen && (limit <= 0 || share_of(use->last, limit) < FULL_HEAP_SHARE))
		ADVISE("If that is not the limit that it met, raise -XX:CompressedClassSpaceSize.");
}

void explain_metaspace(const struct report_jvm *jvm, struct explanation *why)
{
	const struct metaspace_use *use = &jvm->own.metaspace;
	const char *space = use->is_permgen ? "PermGen" : "Metaspace";
	const char *flag = use->is_permgen ? "PermSize" : "MetaspaceSize";
	int64_t limit =
		flags__value(jvm->flags, use->is_permgen ? "MaxPermSize" : "MaxMetaspaceSize");
	bool capped = limit > 0 && limit < 1LL << 50, full = metaspace_is_at_limit(jvm, limit);
	bool late = use->last_uptime_ns > WARM_UP_NS;
	double twice = 2 * (double)MAX(use->last, 128 * MEGABYTE);

	HEADLINE(full ? "%s is full, and asks for the collections" : "%s asks for the collections",
		 space);
	tell_collections_asked(jvm, why, CAUSE_METASPACE, space);
	if (use->last >= 0 && capped)
		EVIDENCE("It holds %s of its limit of %s.", byte_size(use->last).text,
			 byte_size(limit).text);
	else if (use->last >= 0)
		EVIDENCE("It holds %s after a collection.", byte_size(use->last).text);
	if (has_grown(use) && use->first_uptime_ns >= 0 &&
	    use->last_uptime_ns > use->first_uptime_ns)
		EVIDENCE("It grew from %s in %s.", byte_size(use->first).text,
			 long_time(use->last_uptime_ns - use->first_uptime_ns).text);
	if (full) {
		EVIDENCE("It has reached a limit: that is too low, or classes leak.");
		advise_larger_metaspace(jvm, why, flag, capped ? limit : UNKNOWN);
	} else {
		if (use->last_uptime_ns >= 0)
			EVIDENCE("The last came %s after the start: %s.",
				 long_time(use->last_uptime_ns).text,
				 late ? "too late for warming up, so classes probably churn or leak"
				      : "the JVM is probably still warming up");
		if (use->is_permgen && !capped)
			ADVISE("Set -XX:PermSize=%s -XX:MaxPermSize=%s, so that it grows that far "
			       "without a collection.",
			       flag_size(twice).text, flag_size(twice).text);
		else if (late && use->last < 0)
			ADVISE("Set -XX:%s above what it holds, so that it grows that far without "
			       "a collection.",
			       flag);
		else
			ADVISE("Set -XX:%s=%s, so that it grows that far without a collection.",
			       flag,
			       flag_size(capped ? MIN(twice, 0.8 * (double)limit) : twice).text);
	}
	if (use->is_permgen && jvm->collector == COLLECTOR_CMS &&
	    !is_on(jvm, "CMSClassUnloadingEnabled"))
		ADVISE("Add -XX:+CMSClassUnloadingEnabled, so that cycles collect it too.");
	if (full || late)
		ADVISE("Look for a class-loader leak: `%s` lists the loaders.",
		       use->is_permgen ? "jmap -permstat PID"
				       : jcmd(jvm, why, "VM.classloader_stats"));
}

void explain_code_cache(const struct report_jvm *jvm, struct explanation *why)
{
	int64_t limit = flags__value(jvm->flags, "ReservedCodeCacheSize");
	double twice = 2 * (double)(limit > 0 ? limit : DEFAULT_CODE_CACHE);

	tell_collections_asked(jvm, why, CAUSE_CODE_CACHE, "The code cache");
	if (jvm->own.counts.code_cache_exhausted) {
		HEADLINE("The code cache is full");
		EVIDENCE("It ran out of room, which stops the JIT compilers too.");
	} else if (jvm->own.code_cache_uptime_ns >= 0) {
		EVIDENCE("The last came %s after the start: %s.",
			 long_time(jvm->own.code_cache_uptime_ns).text,
			 jvm->own.code_cache_uptime_ns > WARM_UP_NS
				 ? "too late for warming up, so code keeps being compiled"
				 : "the JVM is probably still warming up");
	}
	if (limit > 0)
		EVIDENCE("Its limit is %s.", byte_size(limit).text);
	/* The JVM refuses more than 2 GB. */
	if (twice <= 1536 * MEGABYTE)
		ADVISE("Raise its limit to -XX:ReservedCodeCacheSize=%s%s.", flag_size(twice).text,
		       limit > 0 ? "" : " (the default is 240 MB)");
	if (jvm->own.counts.by[CAUSE_CODE_CACHE].fulls &&
	    !collectors[jvm->collector].avoids_full_gc)
		ADVISE("Or change to G1 (-XX:+UseG1GC), which unloads code without a full "
		       "collection.");
	if (jdk_may_be(jvm, 9, 0))
		ADVISE("`%s` shows its use.", jcmd(jvm, why, "Compiler.codecache"));
	if (!why->finding->advice)
		ADVISE("Look for what keeps generating classes or code.");
}

/* The group of safepoints with that reason and a named operation that took longest, or NULL. */
static const struct report_group *longest_operation(const struct report_jvm *jvm, enum cause reason)
{
	arr_each (group, jvm->groups)
		if (group__operation(group) && operation__reason(group__operation(group)) == reason)
			return group;
	return NULL;
}

static void advise_on_system_gc(const struct report_jvm *jvm, struct explanation *why)
{
	int64_t period_ns = jvm->own.explicit_period_ns;
	bool stops = jvm->own.counts.by[CAUSE_EXPLICIT_GC].fulls > 0;
	bool can_be_concurrent = stops && collectors[jvm->collector].avoids_full_gc &&
				 !is_on(jvm, "ExplicitGCInvokesConcurrent");

	if (can_be_concurrent)
		ADVISE("Add -XX:+ExplicitGCInvokesConcurrent, so that each is a concurrent cycle.");
	if (period_ns > 0 && is_rmi_period((double)period_ns))
		ADVISE("That is the period of RMI's timer, which JMX starts too. Lengthen it with "
		       "%s, in milliseconds.",
		       RMI_INTERVAL);
	else
		ADVISE("Find who calls System.gc()%s, and stop it.",
		       jdk_may_be(jvm, 1, 8) ? " or runs jcmd GC.run" : "");
	if (!can_be_concurrent && !is_on(jvm, "DisableExplicitGC"))
		ADVISE("%s ignores the calls, but direct buffers rely on them when their memory "
		       "runs "
		       "short.",
		       is_hotspot(jvm) ? "-XX:+DisableExplicitGC" : "-Xdisableexplicitgc");
}

void explain_explicit_gc(const struct report_jvm *jvm, struct explanation *why)
{
	const struct report_group *group = longest_operation(jvm, CAUSE_EXPLICIT_GC);
	const char *trigger = jvm->own.longest_explicit.trigger ?: "";
	bool histogram = strstr(trigger, "Inspection") ||
			 (!*trigger && group && strstr(group->name, "Inspection"));
	bool command = starts_with(trigger, "Diagnostic"), agent = starts_with(trigger, "Jvmti");
	const char *who = histogram ? "A class histogram"
			  : command ? "jcmd GC.run"
			  : agent   ? "An agent (JVMTI)"
				    : "System.gc()";

	HEADLINE("%s asks for collections", who);
	tell_collections_asked(jvm, why, CAUSE_EXPLICIT_GC, "Explicit requests");
	if (jvm->own.counts.inferred_requests)
		EVIDENCE("That is inferred: the log names no trigger, but the heap had room.");
	if (jvm->own.explicit_period_ns > 0)
		EVIDENCE("They come every %s, as from a timer.",
			 duration(jvm->own.explicit_period_ns).text);
	if (histogram)
		ADVISE("Find who runs jmap -histo or jcmd GC.class_histogram, and stop it: each "
		       "walks the whole heap with the JVM stopped.");
	else if (command)
		ADVISE("Find the script or the person that runs jcmd GC.run, and stop it.");
	else if (agent)
		ADVISE("Find the profiler or agent that forces collections, and turn that off.");
	else
		advise_on_system_gc(jvm, why);
}

/* The first row whose text is in the operation's name wins. */
static const struct operation {
	const char *text, *title, *advice;
} operations[] = {
	{ "HeapDump", "A heap dump",
	  "Find who takes it: jmap -dump, jcmd GC.heap_dump or JMX. Take the JVM out of service "
	  "first, and dump to a fast disk." },
	{ "ThreadDump", "A thread dump",
	  "Find who takes it: Thread.getAllStackTraces() or ThreadMXBean, often in a monitoring "
	  "agent. Take it less often, of fewer threads, and without locked synchronizers." },
	{ "PrintThreads", "A thread dump",
	  "Find who runs jstack, jcmd Thread.print or kill -3. Take it less often, and without -l, "
	  "which walks the heap." },
	{ "StackTrace", "An agent's stack sampling",
	  "Find the profiler or agent that takes the stacks, and sample less often." },
	{ "Deadlock", "A search for deadlocks",
	  "Find who calls ThreadMXBean.findDeadlockedThreads(), often a health check, and call it "
	  "less often." },
	{ "Bias", "Bias revocation", "Add -XX:-UseBiasedLocking." },
	{ "Deoptimize", "Deoptimisation",
	  "Look for what keeps invalidating compiled code: classes loaded late, or an agent." },
	{ "Redefine", "Class redefinition",
	  "Find the agent that retransforms classes, and have it do so at start-up." },
	{ "HeapWalk", "An agent's heap walk", "Find the agent that walks the heap, and stop it." },
	{ "HeapIterate", "An agent's heap walk",
	  "Find the agent that walks the heap, and stop it." },
	{ "JFR", "Flight Recorder",
	  "Record with lighter settings, and without path-to-gc-roots, which walks the heap." },
	{ "Cleanup", "The JVM's housekeeping",
	  "Look for very many threads or contended monitors, which it has to visit." },
};

static const struct operation *operation_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		if (strstr(name, operations[i].text))
			return &operations[i];
	return NULL;
}

static int64_t unnamed_ns(const struct report_jvm *jvm)
{
	int64_t ns = 0;

	arr_each (group, jvm->groups)
		if (strcmp(group->name, UNNAMED_SAFEPOINT) == 0 ||
		    strcmp(group->name, UNFINISHED_SAFEPOINT) == 0)
			ns = known_sum(ns, group->times.total_ns);
	return ns;
}

static void explain_unnamed_operation(const struct report_jvm *jvm, struct explanation *why)
{
	if (jvm->own.counts.by[CAUSE_VM_OPERATION].collections) {
		HEADLINE("A heap dump, and not the GC, stopped the JVM");
		tell_collections_asked(jvm, why, CAUSE_VM_OPERATION, "It");
		ADVISE("%s", operations->advice);
		return;
	}
	EVIDENCE("The JVM was at a safepoint with no collection in it, and did not say what for.");
	ADVISE("%s names each operation. Long ones are usually thread or heap dumps, and many "
	       "short ones bias revocation or deoptimisation.",
	       safepoint_flags(jvm, why));
}

void explain_vm_operation(const struct report_jvm *jvm, struct explanation *why)
{
	const struct report_group *group = longest_operation(jvm, CAUSE_VM_OPERATION);
	int64_t dumped_ns = jvm->own.counts.heap_dump_ns;

	if (!group || (group->times.total_ns < MAX(unnamed_ns(jvm), dumped_ns) &&
		       !strstr(group->name, operations->text))) {
		explain_unnamed_operation(jvm, why);
		return;
	}
	const char *name = group__operation(group);
	const struct operation *operation = operation_named(name);

	HEADLINE("%s (%s), and not the GC, stopped the JVM",
		 operation ? operation->title : "A VM operation", name);
	EVIDENCE("%s ran %s, for %s%s.", name, how_often(group->times.count).text,
		 group->times.count > 1 ? "up to " : "", duration(group->times.max_ns).text);
	if (operation == operations && is_on(jvm, "HeapDumpOnOutOfMemoryError") &&
	    !jvm->own.counts.by[CAUSE_VM_OPERATION].collections)
		EVIDENCE("It may follow an OutOfMemoryError: -XX:+HeapDumpOnOutOfMemoryError is "
			 "on.");
	if (operation)
		ADVISE("%s", operation->advice);
	else
		ADVISE("Find the agent, tool or library that asks for %s.", name);
}

void explain_gc_locker(const struct report_jvm *jvm, struct explanation *why)
{
	const struct own_evidence *own = &jvm->own;
	const struct collection_counts *counts = &own->counts;
	/* G1 pins regions from JDK 22 on, and the flag is gone in 25. */
	bool retries = jdk_may_be(jvm, 1, jvm->collector == COLLECTOR_G1 ? 21 : 24);

	if (counts->locker_gave_up) {
		EVIDENCE("%s gave up waiting for the GCLocker. %s was of %s, in %s.",
			 counted(counts->locker_gave_up, "allocation").text,
			 counts->locker_gave_up > 1 ? "The last" : "It",
			 own->locker_bytes > 0 ? byte_size(own->locker_bytes).text
					       : "an unknown size",
			 own->locker_victim ?: "an unnamed thread");
	}
	if (counts->locker_initiated)
		EVIDENCE("A critical region held off %s.",
			 some_of(why, counts->locker_initiated, counts->collections, "collection"));
	if (counts->locker_needless && !counts->locker_gave_up)
		EVIDENCE("%s ran with eden nearly empty, for nothing.",
			 counted(counts->locker_needless, "collection").text);
	if (own->locker_thread)
		EVIDENCE("The thread %s was in one.", own->locker_thread);
	if (counts->locker_gave_up && retries &&
	    flags__value(jvm->flags, "GCLockerRetryAllocationCount") < LOCKER_RETRIES)
		ADVISE("Add -XX:+UnlockDiagnosticVMOptions -XX:GCLockerRetryAllocationCount=%d, so "
		       "that allocations wait for longer.",
		       LOCKER_RETRIES);
	ADVISE("Pass smaller arrays, or direct buffers, to the native code: it is often zip or "
	       "other compression.");
	if (!own->locker_thread)
		ADVISE("%s names the threads.",
		       logging_flag(jvm, why, "-Xlog:gc+jni=debug", "-XX:+PrintJNIGCStalls"));
	if (jdk_may_be(jvm, 1, 21))
		ADVISE("From JDK 22 on, G1 does not wait for critical regions.");
}
