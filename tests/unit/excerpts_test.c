/* What a few lines pasted from a log come to, and the advice that suits their JDK. */
#include "support/story.h"

TEST(a_full_code_cache_is_no_all_clear)
{
	forget();
	record(9000, "GC (Allocation Failure) 90000K->9000K(400000K)", 5);
	LINE("OpenJDK 64-Bit Server VM warning: CodeCache is full. Compiler has been disabled.");
	assert_int_equal(expect(CAUSE_CODE_CACHE)->verdict.severity, SEVERITY_UNKNOWN);
	says("-XX:ReservedCodeCacheSize");
	omits("Compiler.codecache");
}

/* A full collection of JDK 7's CMS, with 1000 MB of old generation and 256 MB of PermGen. */
static void unnamed_full(int gap_ms, int old_mb, int eden_mb, int perm_mb)
{
	AUTO_FREE char *body =
		xasprintf("Full GC [CMS: %dK->204800K(1024000K), 1.9000000 secs] "
			  "%dK->204800K(1228800K), [CMS Perm : %dK->%dK(262144K)]",
			  old_mb * 1024, (old_mb + eden_mb) * 1024, perm_mb * 1024, perm_mb * 1000);

	record(gap_ms, body, 1900);
}

TEST(sizes_tell_what_asked_for_an_unnamed_full_collection)
{
	forget();
	unnamed_full(9000, 300, 20, 90);
	expect(CAUSE_EXPLICIT_GC);
	says("inferred");
	omits("RMI");

	forget();
	unnamed_full(9000, 990, 199, 90);
	expect(CAUSE_ALLOCATION_RATE);
	assert_true(strstr(story.words, "Start cycles earlier") < strstr(story.words, "-Xmx"));

	forget();
	unnamed_full(9000, 780, 20, 256);
	expect(CAUSE_METASPACE);
	says("-XX:PermSize=512m -XX:MaxPermSize=512m");

	forget();
	unnamed_full(9000000, 300, 20, 256);
	expect(CAUSE_METASPACE);
	says("PermGen is full");
}

TEST(two_requests_an_hour_apart_are_rmi)
{
	forget();
	unnamed_full(3600000, 300, 20, 90);
	unnamed_full(3600000, 300, 20, 90);
	expect(CAUSE_EXPLICIT_GC);
	assert_int_equal(arrlen(story.report->jvms->verdict.findings), 1);
	says("both full collections");
	says("RMI");
}

TEST(a_concurrent_collector_stops_for_metaspace_only_at_its_limit)
{
	forget();
	LINE("[Full GC (Metadata GC Threshold)  900M->300M(2048M), 3.0000000 secs]");
	assert_int_equal(expect(CAUSE_METASPACE)->collector, COLLECTOR_G1);
	says("-XX:MaxMetaspaceSize");

	/* G1 before 8u40 does so as it warms up too. */
	forget();
	record(9000, "Full GC (Metadata GC Threshold)  900M->300M(2048M)", 3000);
	expect(CAUSE_METASPACE);
	says("warming up");
}

TEST(two_cycles_that_free_next_to_nothing_show_a_full_heap)
{
	for (int after = 88; after <= 98; after += 10) {
		forget();
		for (int i = 0; i < 2; i++) {
			story.uptime += 2;
			UNIFIED("gc", "Allocation Stall (main) 1500.000ms");
			UNIFIED("gc",
				"GC(%d) Garbage Collection (Allocation Stall) "
				"1000M(100%%)->%dM(%d%%)",
				i, after * 10, after);
		}
		expect(after == 98 ? CAUSE_HEAP_FULL : CAUSE_ALLOCATION_RATE);
	}
}

TEST(a_full_collection_straight_after_a_humongous_request_is_for_it)
{
	for (int gap_ms = 1; gap_ms < 2000; gap_ms += 1500) {
		forget();
		record(9000,
		       "GC pause (G1 Humongous Allocation) (young) (initial-mark) "
		       "1700M->1650M(2048M)",
		       20);
		record(gap_ms, "Full GC (Allocation Failure)  1650M->400M(2048M)", 2000);
		expect(gap_ms == 1 ? CAUSE_HUMONGOUS : CAUSE_ALLOCATION_RATE);
	}
	forget();
	record(9000, "GC pause (G1 Humongous Allocation) (young) 2040M->2030M(2048M)", 20);
	record(1, "Full GC (Allocation Failure)  2030M->400M(2048M)", 2000);
	expect(CAUSE_ALLOCATION_RATE);
}

TEST(a_heap_dump_that_begins_with_a_collection_is_still_a_heap_dump)
{
	begin("G1", NULL);
	collect(5000, "Full (Heap Dump Initiated GC)", 400, 300, 1000, 600);
	story.uptime += 9;
	safepoint("HeapDumper", 9600);
	expect(CAUSE_VM_OPERATION);
	assert_int_equal(arrlen(story.report->jvms->verdict.findings), 1);
	says("A heap dump (HeapDumper)");
}

TEST(the_gc_lockers_warning_is_enough)
{
	forget();
	LINE("[9.100s][warning][gc,alloc] pack-1: Retried waiting for GCLocker too often "
	     "allocating 262144 words");
	assert_int_equal(expect(CAUSE_GC_LOCKER)->verdict.severity, SEVERITY_SERIOUS);
}

TEST(one_long_pause_among_short_ones_is_not_the_allocation_rate)
{
	begin("Parallel", NULL);
	for (int i = 0; i < 40; i++)
		collect(1000, "Young (Allocation Failure)", 200, 100, 4000, i == 30 ? 300 : 2);
	expect(CAUSE_GC_WORK);
	says("\nKeep less alive");
}

TEST(a_brief_failure_does_not_headline_many_young_pauses)
{
	begin("G1", NULL);
	for (int i = 0; i < 100; i++)
		collect(30, "Young (Normal) (G1 Evacuation Pause)", 300, 200, 1000, 20);
	collect(30, "Young (Normal) (G1 Evacuation Pause) (Evacuation Failure)", 990, 300, 1000,
		20);
	expect(CAUSE_ALLOCATION_RATE);
	says("come too often");
	says("to-space exhausted");
}

static void remark_after_young_pauses(const char *step)
{
	AUTO_FREE char *body =
		xasprintf("GC (CMS Final Remark) [YG occupancy: 900000 K (1843200 K)][%s, "
			  "1.4000000 secs][1 CMS-remark: 900000K(4096000K)] 1800000K(5939200K)",
			  step);

	forget();
	for (int i = 0; i < 30; i++)
		record(60000,
		       "GC (Allocation Failure) [ParNew: 1800000K->160000K(1843200K), 0.1500000 "
		       "secs] 2700000K->1060000K(5939200K)",
		       150);
	record(9000, body, 1500);
}

TEST(the_pause_that_was_serious_leads_the_advice)
{
	remark_after_young_pauses("Rescan (parallel) ");
	assert_non_null(strstr(expect(CAUSE_GC_WORK)->verdict.findings->advice[0],
			       "-XX:+CMSScavengeBeforeRemark"));
	omits("-Xmn");
	remark_after_young_pauses("scrub string table");
	expect(CAUSE_GC_WORK);
	says("String.intern()");
	omits("CMSScavengeBeforeRemark");
}

TEST(a_routine_full_collection_needs_another_collector)
{
	forget();
	collect(9000, "Full (Ergonomics)", 900, 150, 1000, 900);
	assert_non_null(strstr(expect(CAUSE_GC_WORK)->verdict.findings->advice[0], "Change to G1"));
}

TEST(the_syntax_of_a_log_tells_which_flags_its_jdk_takes)
{
	forget();
	record(9000, "GC remark 9.000: [GC ref-proc, 0.9000000 secs]", 950);
	expect(CAUSE_REFERENCE_PROCESSING);
	says("-XX:+PrintReferenceGC");
	omits("-Xlog");
	omits("JDK 11");

	forget();
	LINE("[9.000s][info][gc] GC(3) Pause Young (Normal) (G1 Evacuation Pause) 90M->9M(99M) "
	     "900.000ms");
	expect(CAUSE_UNKNOWN);
	says("add -Xlog:gc*");
	omits("PrintGC");
}

TEST(a_larger_heap_keeps_compressed_references_where_it_can)
{
	begin("G1", NULL);
	collect(9000, "Full (G1 Compaction Pause)", 16380, 16000, 16384, 9000);
	expect(CAUSE_HEAP_FULL);
	says("-Xmx31g");
	says("memory to spare");
}

TEST(a_sign_names_its_worst_stop)
{
	forget();
	LINE("[9.900s][info][safepoint] Safepoint \"RevokeBias\", Time since last: 5 ns, Reaching "
	     "safepoint: 900000000 ns, At safepoint: 1000 ns, Total: 900001000 ns");
	expect(CAUSE_SAFEPOINT_DELAY);
	says("for RevokeBias, and took 900 ms to reach");

	forget();
	LINE("9.000: [GC pause (G1 Evacuation Pause) (young), 3.0000000 secs]");
	LINE("   [Parallel Time: 2990.0 ms, GC Workers: 12]");
	LINE(" [Times: user=3.00 sys=0.00, real=3.00 secs]");
	expect(CAUSE_UNKNOWN);
	says("12 workers kept 1.0 CPUs busy");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_full_code_cache_is_no_all_clear),
		SCRATCH_TEST(sizes_tell_what_asked_for_an_unnamed_full_collection),
		SCRATCH_TEST(two_requests_an_hour_apart_are_rmi),
		SCRATCH_TEST(a_concurrent_collector_stops_for_metaspace_only_at_its_limit),
		SCRATCH_TEST(two_cycles_that_free_next_to_nothing_show_a_full_heap),
		SCRATCH_TEST(a_full_collection_straight_after_a_humongous_request_is_for_it),
		SCRATCH_TEST(a_heap_dump_that_begins_with_a_collection_is_still_a_heap_dump),
		SCRATCH_TEST(the_gc_lockers_warning_is_enough),
		SCRATCH_TEST(one_long_pause_among_short_ones_is_not_the_allocation_rate),
		SCRATCH_TEST(a_brief_failure_does_not_headline_many_young_pauses),
		SCRATCH_TEST(the_pause_that_was_serious_leads_the_advice),
		SCRATCH_TEST(a_routine_full_collection_needs_another_collector),
		SCRATCH_TEST(the_syntax_of_a_log_tells_which_flags_its_jdk_takes),
		SCRATCH_TEST(a_larger_heap_keeps_compressed_references_where_it_can),
		SCRATCH_TEST(a_sign_names_its_worst_stop),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	forget();
	return failed;
}
