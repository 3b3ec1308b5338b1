/* The JVM's own causes, from the text of a log to the advice. */
#include "support/script.h"
#include "support/story.h"

static void parallel_full(int gap_ms, const char *cause, int old_mb, int old_capacity_mb)
{
	AUTO_FREE char *body = xasprintf(
		"Full GC (%s) [PSYoungGen: 256000K->0K(307200K)] [ParOldGen: %dK->%dK(%dK)] "
		"%dK->%dK(%dK), [Metaspace: 30000K->30000K(1077248K)]",
		cause, old_capacity_mb * 1000, old_mb * 1024, old_capacity_mb * 1024,
		256000 + old_capacity_mb * 1000, old_mb * 1024, 307200 + old_capacity_mb * 1024);

	record(gap_ms, body, 900);
}

TEST(a_full_old_generation_is_a_full_heap)
{
	begin_jdk8("-XX:MaxHeapSize=1073741824 -XX:+UseParallelGC");
	for (int i = 0; i < 4; i++)
		parallel_full(500, "Ergonomics", 675, 683);

	const struct report_jvm *jvm = expect(CAUSE_HEAP_FULL);

	says("4 full collections left the old generation nearly full");
	says("675 MB of 683 MB (99%)");
	says("-Xmx2g (now 1024 MB)");
	assert_int_equal(jvm->jdk_major, 8);
	assert_int_equal(flags__value(jvm->flags, "UseParallelGC"), 1);
	assert_int_equal(flags__value(jvm->flags, "DisableExplicitGC"), UNKNOWN);
	assert_int_equal(jvm->heap_figures.live_bytes, 675 * MB);
	assert_int_equal(jvm->heap_figures.limit_bytes, 1024 * MB);
}

TEST(an_old_generation_that_can_grow_is_not_full)
{
	begin_jdk8("-XX:MaxHeapSize=8589934592 -XX:+UseParallelGC");
	parallel_full(5000, "Ergonomics", 675, 683);
	expect(CAUSE_GC_WORK);

	/* With no header, only its later growth shows that. */
	forget();
	parallel_full(5000, "Ergonomics", 675, 683);
	parallel_full(9000, "Ergonomics", 700, 1500);
	expect(CAUSE_GC_WORK);
}

TEST(a_plain_log_shows_a_full_old_generation_by_its_spiral)
{
	begin("Parallel", NULL);
	for (int i = 0; i < 6; i++)
		collect(300, "Full (Ergonomics)", 930, 680, 980, 800);
	expect(CAUSE_HEAP_FULL);
	says("so the old generation is full");

	/* As much is live, but young collections still work, so the old generation is larger. */
	begin("Parallel", NULL);
	for (int i = 0; i < 6; i++) {
		collect(9000, "Young (Allocation Failure)", 900, 850, 980, 5);
		collect(9000, "Full (Ergonomics)", 930, 680, 980, 800);
	}
	expect(CAUSE_GC_WORK);
	says("-XX:+UseG1GC");
}

TEST(a_leak_has_a_rate_and_a_time_left)
{
	begin("G1", NULL);
	for (int i = 0; i < 5; i++)
		collect(58000, "Full (G1 Compaction Pause)", 998, 810 + 20 * i, 1000, 2000);
	expect(CAUSE_HEAP_FULL);
	says("grew by 20 MB a minute");
	says("runs out in");
	says("Look for a leak");
}

TEST(failures_before_the_full_collection_belong_to_the_full_heap)
{
	begin("G1", NULL);
	for (int i = 0; i < 8; i++)
		collect(20, "Young (Normal) (G1 Evacuation Pause) (Evacuation Failure)", 990, 985,
			1000, 300);
	collect(20, "Full (G1 Compaction Pause)", 995, 960, 1000, 700);
	expect(CAUSE_HEAP_FULL);
	omits("G1ReservePercent");
}

TEST(the_same_failures_with_little_live_are_the_allocation_rate)
{
	begin("G1", NULL);
	for (int i = 0; i < 8; i++)
		collect(20, "Young (Normal) (G1 Evacuation Pause) (Evacuation Failure)", 990, 985,
			1000, 300);
	collect(20, "Full (G1 Compaction Pause)", 995, 300, 1000, 700);
	expect(CAUSE_ALLOCATION_RATE);
	says("faster than G1 could collect");
	says("Live data takes 300 MB");
	says("G1ReservePercent=20");
}

static void zgc_cycles(int after_percent, int last_percent)
{
	begin("The Z Garbage Collector", "17.0.9+9");
	for (int i = 0; i < 12; i++) {
		int after = i % 3 == 2 ? last_percent : after_percent;

		story.uptime += 0.5;
		UNIFIED("gc", "Allocation Stall (worker-%d) 300.000ms", i);
		UNIFIED("gc",
			"GC(%d) Garbage Collection (Allocation Stall) 1000M(100%%)->%dM(%d%%)", i,
			after * 10, after);
	}
}

TEST(use_after_a_concurrent_cycle_is_live_only_if_it_never_falls)
{
	zgc_cycles(94, 92);
	expect(CAUSE_HEAP_FULL);
	says("-Xmx2g");
	zgc_cycles(94, 40);
	expect(CAUSE_ALLOCATION_RATE);
	says("faster than ZGC could collect");
}

TEST(short_pauses_that_come_often_are_the_allocation_rate)
{
	begin("Parallel", NULL);
	for (int i = 0; i < 200; i++)
		collect(80, "Young (Allocation Failure)", 200 + i, 101 + i, 4000, 20);

	const struct report_jvm *jvm = expect(CAUSE_ALLOCATION_RATE);

	says("every 100 ms, with an eden of about 100 MB");
	says("-Xmn1536m");
	assert_in_range(jvm->heap_figures.allocated_bytes_per_s, 999 * MB, 1001 * MB);
	assert_in_range(jvm->heap_figures.promoted_bytes_per_s, 10 * MB - 1000, 10 * MB + 1000);
}

TEST(long_pauses_that_come_seldom_are_gc_work)
{
	begin("G1", "21.0.2+13");
	for (int i = 0; i < 5; i++)
		collect(30000, "Young (Normal) (G1 Evacuation Pause)", 5000, 2000, 8000, 700);
	expect(CAUSE_GC_WORK);
	says("-XX:+UseZGC -XX:+ZGenerational");

	begin("G1", "25.0.1+8");
	collect(30000, "Young (Normal) (G1 Evacuation Pause)", 5000, 2000, 8000, 700);
	expect(CAUSE_GC_WORK);
	omits("ZGenerational");
}

TEST(a_trace_finds_in_the_heap_what_its_log_does)
{
	struct script *script = script__new(-1, 1);

	begin("G1", NULL);
	for (int i = 0; i < 4; i++) {
		collect(100, "Full (G1 Compaction Pause)", 998, 940, 1000, 600);
		safepoint("G1CollectForAllocation", 600);
	}
	LINE("Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space");
	script__jvm(script, 100, "g1", NULL);
	script__task(script, 101, 100, "VM Thread");
	script__run(script, 0, 101);
	script->now_ns = 2900 * MSEC;
	for (const char *line = story.text; *line; line = strchr(line, '\n') + 1)
		script__log(script, 100, "%.*s\n", (int)strcspn(line, "\n"), line);
	script->now_ns = 3 * SECOND;

	struct report *report = script__report(script, NULL);
	const struct report_jvm *logged = expect(CAUSE_HEAP_FULL), *traced = report->jvms;

	assert_int_equal(traced->verdict.findings->cause, CAUSE_HEAP_FULL);
	assert_memory_equal(&traced->heap_figures, &logged->heap_figures,
			    sizeof(logged->heap_figures));
	assert_int_equal(logged->out_of_memory.count, 1);
	assert_int_equal(traced->out_of_memory.count, 1);
	assert_string_equal(traced->verdict.findings->advice[0],
			    logged->verdict.findings->advice[0]);
	phases_each (phase, traced)
		assert_int_equal(phase->reason, CAUSE_HEAP_FULL);
	report__free(report);
}

static void humongous_full(int humongous_regions, int after)
{
	begin("G1", NULL);
	UNIFIED("gc,init", "Heap Region Size: 1M");
	story.uptime = 50;
	UNIFIED("gc,start", "GC(0) Pause Full (G1 Compaction Pause)");
	UNIFIED("gc,heap", "GC(0) Humongous regions: %d->5", humongous_regions);
	collect(0, "Full (G1 Compaction Pause)", 2000, after, 2048, 900);
}

TEST(humongous_objects_explain_a_full_collection_only_if_they_took_the_room)
{
	humongous_full(1400, 300);
	expect(CAUSE_HUMONGOUS);
	says("1400 of 2048 regions");
	says("-XX:G1HeapRegionSize=4m");
	humongous_full(12, 300);
	expect(CAUSE_ALLOCATION_RATE);
	humongous_full(1400, 1950);
	expect(CAUSE_HEAP_FULL);
}

TEST(a_trigger_is_notable_if_it_drives_most_cycles)
{
	for (int others = 2; others <= 8; others += 6) {
		begin("G1", NULL);
		for (int i = 0; i < 6 + others; i++)
			collect(5000,
				i < 6 ? "Young (Concurrent Start) (G1 Humongous Allocation)"
				      : "Young (Concurrent Start) (G1 Evacuation Pause)",
				500, 300, 1000, 5);

		const struct report_jvm *jvm = read_log();

		assert_int_equal(own_cause__is_notable(jvm, CAUSE_HUMONGOUS), others == 2);
		assert_false(own_cause__is_notable(jvm, CAUSE_METASPACE));
	}
}

static void failed_promotion(int old_before_mb, int old_after_mb)
{
	AUTO_FREE char *body = xasprintf("GC (Allocation Failure) 5.000: [ParNew (promotion "
					 "failed): 90000K->91000K(92160K), "
					 "0.1000000 secs]5.100: [CMS: %dK->%dK(1024000K), "
					 "1.9000000 secs] %dK->%dK(1116160K), "
					 "[Metaspace: 9000K->9000K(1058816K)]",
					 old_before_mb * 1024, old_after_mb * 1024,
					 old_before_mb * 1024 + 90000, old_after_mb * 1024);

	begin_jdk8("-XX:CMSInitiatingOccupancyFraction=50 -XX:+UseConcMarkSweepGC");
	record(5000, body, 2000);
}

TEST(a_failed_promotion_is_fragmentation_only_with_room_to_spare)
{
	failed_promotion(600, 300);
	expect(CAUSE_FRAGMENTATION);
	says("400 MB of the old generation was free (40%)");
	failed_promotion(990, 300);
	expect(CAUSE_ALLOCATION_RATE);
	says("-XX:CMSInitiatingOccupancyFraction=50 -XX:+UseCMSInitiatingOccupancyOnly");
	failed_promotion(990, 950);
	expect(CAUSE_HEAP_FULL);
}

TEST(metaspace_warms_up_or_leaks_or_is_full)
{
	begin("Serial", NULL);
	collect(4000, "Full (Metadata GC Threshold)", 90, 40, 500, 600);
	expect(CAUSE_METASPACE);
	says("warming up");
	says("-XX:MetaspaceSize=256m");
	omits("leak");

	begin("Serial", NULL);
	collect(4000000, "Full (Metadata GC Threshold)", 90, 40, 500, 600);
	expect(CAUSE_METASPACE);
	says("class-loader leak");

	begin("G1", NULL);
	collect(4000, "Full (Metadata GC Threshold)", 90, 40, 500, 600);
	collect(0, "Full (Metadata GC Clear Soft References)", 40, 40, 500, 600);
	expect(CAUSE_METASPACE);
	says("Metaspace is full");
	says("-XX:MaxMetaspaceSize");
	omits("-Xmx");

	begin("The Z Garbage Collector", NULL);
	story.uptime = 9;
	UNIFIED("gc", "GC(0) Major Collection (Metadata GC Clear Soft References) "
		      "20M(2%%)->20M(2%%) 0.020s");
	expect(CAUSE_METASPACE);
}

TEST(permgen_is_told_from_its_sizes)
{
	forget();
	for (int i = 0; i < 2; i++)
		record(2000,
		       "Full GC [PSYoungGen: 900K->0K(90000K)] [PSOldGen: 50000K->49000K(400000K)] "
		       "50900K->49000K(490000K) [PSPermGen: 83900K->83890K(83968K)]",
		       800);
	expect(CAUSE_METASPACE);
	says("PermSize");
	omits("Metaspace");
}

TEST(the_code_cache_asks_for_collections)
{
	begin("Serial", "21.0.2+13");
	collect(9000, "Full (CodeCache GC Threshold)", 90, 40, 500, 600);
	expect(CAUSE_CODE_CACHE);
	says("the only full collection");
	says("-XX:ReservedCodeCacheSize=512m");
}

TEST(explicit_collections_have_a_period_only_if_they_are_regular)
{
	begin("G1", NULL);
	for (int i = 0; i < 4; i++)
		collect(3600000, "Full (System.gc())", 900, 880, 1000, 700);
	expect(CAUSE_EXPLICIT_GC);
	says("RMI");
	says("-XX:+ExplicitGCInvokesConcurrent");

	begin("Parallel", NULL);
	for (int i = 1; i < 5; i++) {
		collect(i * 7000, "Young (System.gc())", 400, 300, 1000, 10);
		collect(0, "Full (System.gc())", 300, 200, 1000, 700);
	}
	expect(CAUSE_EXPLICIT_GC);
	says("all 4 full collections");
	omits("timer");
	omits("ExplicitGCInvokesConcurrent");
}

TEST(a_heap_dump_and_its_collection_are_a_vm_operation)
{
	begin("G1", NULL);
	collect(5000, "Full (Heap Dump Initiated GC)", 400, 300, 1000, 600);
	story.uptime += 0.2;
	safepoint("HeapDumper", 800);
	expect(CAUSE_VM_OPERATION);
	says("A heap dump (HeapDumper)");

	begin("G1", NULL);
	collect(5000, "Full (Heap Inspection Initiated GC)", 400, 300, 1000, 600);
	expect(CAUSE_EXPLICIT_GC);
	says("class histogram");
}

TEST(a_collectors_own_safepoint_is_no_vm_operation)
{
	static const char *const own[] = { "G1CollectForAllocation", "ZMarkStartYoung",
					   "ShenandoahInitMark",     "CMS_Final_Remark",
					   "CGC_Operation",	     "ParallelGCFailedAllocation" };

	for (size_t i = 0; i < COUNT_OF(own); i++)
		assert_int_equal(operation__reason(own[i]), CAUSE_GC_WORK);
	begin("G1", NULL);
	story.uptime = 9;
	safepoint("BulkRevokeBias", 700);
	expect(CAUSE_VM_OPERATION);
	says("-XX:-UseBiasedLocking");

	/* With no collection logged at all, an unnamed stop may well have been one. */
	forget();
	LINE("9.000: Total time for which application threads were stopped: 0.9000000 seconds, "
	     "Stopping threads took: 0.0000100 seconds");
	expect(CAUSE_UNKNOWN);
}

TEST(the_gc_locker_is_a_cause_only_if_it_did_harm)
{
	begin("G1", "17.0.9+9");
	for (int i = 0; i < 4; i++)
		collect(9000, "Young (Normal) (GCLocker Initiated GC)", 600, 200, 1000, 600);
	expect(CAUSE_GC_WORK);

	begin("G1", "17.0.9+9");
	collect(9000, "Young (Normal) (GCLocker Initiated GC)", 600, 200, 1000, 4);
	LINE("[9.100s][warning][gc,alloc] pack-1: Retried waiting for GCLocker too often "
	     "allocating "
	     "262144 words");
	assert_int_equal(expect(CAUSE_GC_LOCKER)->out_of_memory.count, 1);
	says("2.0 MB, in pack-1");
	says("-XX:+UnlockDiagnosticVMOptions -XX:GCLockerRetryAllocationCount=100");
}

TEST(the_late_thread_is_named_if_the_log_names_it)
{
	begin("G1", NULL);
	LINE("[9.000s][warning][safepoint] # SafepointSynchronize::begin: Threads which did not "
	     "reach the safepoint:");
	LINE("[9.000s][warning][safepoint] # \"cruncher-2\" #14 prio=5 os_prio=0 tid=0x1 nid=0x2 "
	     "runnable");
	LINE("[9.900s][info][safepoint] Safepoint \"Cleanup\", Time since last: 5 ns, Reaching "
	     "safepoint: 900000000 ns, At safepoint: 1000 ns, Total: 900001000 ns");
	expect(CAUSE_SAFEPOINT_DELAY);
	says("Look in cruncher-2");
	omits("SafepointTimeout");
}

static void references(const char *flags, int reference_ms)
{
	begin_jdk8(flags);
	LINE("9.000: [GC pause (G1 Evacuation Pause) (young), 0.9000000 secs]");
	LINE("   [Parallel Time: %d.0 ms, GC Workers: 2]", 890 - reference_ms);
	LINE("   [Other: %d.0 ms]", 10 + reference_ms);
	LINE("      [Ref Proc: %d.0 ms]", reference_ms);
	LINE(" [Times: user=1.40 sys=0.00, real=0.90 secs]");
}

TEST(reference_processing_must_dominate)
{
	references("-XX:+UseG1GC", 800);
	expect(CAUSE_REFERENCE_PROCESSING);
	says("-XX:+ParallelRefProcEnabled");
	says("-XX:+PrintReferenceGC");
	omits("-Xlog");
	references("-XX:+ParallelRefProcEnabled -XX:+UseG1GC", 800);
	expect(CAUSE_REFERENCE_PROCESSING);
	omits("ParallelRefProcEnabled");
	references("-XX:+UseG1GC", 200);
	expect(CAUSE_GC_WORK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_full_old_generation_is_a_full_heap),
		SCRATCH_TEST(an_old_generation_that_can_grow_is_not_full),
		SCRATCH_TEST(a_plain_log_shows_a_full_old_generation_by_its_spiral),
		SCRATCH_TEST(a_leak_has_a_rate_and_a_time_left),
		SCRATCH_TEST(failures_before_the_full_collection_belong_to_the_full_heap),
		SCRATCH_TEST(the_same_failures_with_little_live_are_the_allocation_rate),
		SCRATCH_TEST(use_after_a_concurrent_cycle_is_live_only_if_it_never_falls),
		SCRATCH_TEST(a_trace_finds_in_the_heap_what_its_log_does),
		SCRATCH_TEST(short_pauses_that_come_often_are_the_allocation_rate),
		SCRATCH_TEST(long_pauses_that_come_seldom_are_gc_work),
		SCRATCH_TEST(
			humongous_objects_explain_a_full_collection_only_if_they_took_the_room),
		SCRATCH_TEST(a_trigger_is_notable_if_it_drives_most_cycles),
		SCRATCH_TEST(a_failed_promotion_is_fragmentation_only_with_room_to_spare),
		SCRATCH_TEST(metaspace_warms_up_or_leaks_or_is_full),
		SCRATCH_TEST(permgen_is_told_from_its_sizes),
		SCRATCH_TEST(the_code_cache_asks_for_collections),
		SCRATCH_TEST(explicit_collections_have_a_period_only_if_they_are_regular),
		SCRATCH_TEST(a_heap_dump_and_its_collection_are_a_vm_operation),
		SCRATCH_TEST(a_collectors_own_safepoint_is_no_vm_operation),
		SCRATCH_TEST(the_gc_locker_is_a_cause_only_if_it_did_harm),
		SCRATCH_TEST(the_late_thread_is_named_if_the_log_names_it),
		SCRATCH_TEST(reference_processing_must_dominate),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	forget();
	return failed;
}
