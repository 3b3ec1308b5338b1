#include "support/unit.h"

#include "analysis/phases/source.h"
#include "recording/recorder.h"
#include "support/phase_list.h"

#define MARK(kind) REC__MARK__KIND__##kind
#define ALLOCATION_FAILURE 13
#define MB (1LL << 20)

enum {
	VM = 1,
	DRIVER,
	OTHER_DRIVER,
	APP
};

struct step {
	int64_t time_us;
	uint32_t thread;
	Rec__Mark__Kind kind;
	const char *name;
	int64_t value;
	const char *cause;
	int64_t heap_mb, old_mb; /* in use, or 0 for no such figure */
};

static enum collector collector;
static struct gclog_phase delivered[16];
static size_t delivered_count;

static void keep_phase(void *context, const struct gclog_phase *phase)
{
	const struct gclog_sink *list = context;

	delivered[delivered_count++ % COUNT_OF(delivered)] = *phase;
	list->phase(list->context, phase);
}

static Rec__Sizes *sizes_of(int64_t heap_mb, int64_t old_mb)
{
	Rec__Sizes *sizes = xcalloc(1, sizeof(*sizes));

	rec__sizes__init(sizes);
	if (heap_mb) {
		SET_FIELD(sizes, heap_used, heap_mb * MB);
		SET_FIELD(sizes, heap_capacity, 100 * MB);
	}
	if (old_mb) {
		SET_FIELD(sizes, old_used, old_mb * MB);
		SET_FIELD(sizes, old_capacity, 70 * MB);
	}
	return sizes;
}

static void assert_sizes(int64_t before, int64_t after, int64_t before_mb, int64_t after_mb)
{
	assert_int_equal(before, before_mb == UNKNOWN ? UNKNOWN : before_mb * MB);
	assert_int_equal(after, after_mb == UNKNOWN ? UNKNOWN : after_mb * MB);
}

#define assert_heap(at, ...)                                                                       \
	assert_sizes(delivered[at].heap_before, delivered[at].heap_after, __VA_ARGS__)
#define assert_space(at, space, ...)                                                               \
	assert_sizes(delivered[at].memory.space.before, delivered[at].memory.space.after,          \
		     __VA_ARGS__)

/* Gives the marks to their source. Its notes must be `note`, or with NULL none. */
static void check_marks(Rec__Mark *marks, int64_t zero_ns, const char *expected, const char *note)
{
	char *text;
	struct strings strings = { 0 };
	struct jvm_facts jvm = { .born_ns = UNKNOWN,
				 .uptime_zero_ns = zero_ns,
				 .collector = collector };
	struct facts facts = { &strings };
	struct report_jvm report = { 0 };
	struct gclog_sink list = phase_list__sink(&text);
	struct source_context context = { &facts, &jvm, &report, .exact = { &list, keep_phase } };
	void *source = marks_source.open(&context);

	delivered_count = 0;
	collector = COLLECTOR_UNKNOWN;
	arrput(facts.jvms, &jvm);
	arr_each (mark, marks)
		marks_source.add_facts(source, &(Rec__Facts){ .n_marks = 1, .marks = &mark });
	marks_source.settle(source, NEVER);
	marks_source.close(source);
	assert_string_equal(text, expected);
	assert_int_equal(arrlen(report.notes), note != NULL);
	if (note)
		assert_true(starts_with(report.notes[0], note));
	arrfree(report.notes);
	arrfree(facts.jvms);
	arr_each (mark, marks)
		free(mark->sizes);
	arrfree(marks);
	strings__free(&strings);
	free(text);
}

static Rec__Mark *marks_of(const struct step *steps, size_t count)
{
	Rec__Mark *marks = NULL;

	for (const struct step *step = steps; step < steps + count; step++) {
		Rec__Mark mark = REC__MARK__INIT;

		mark.time_ns = step->time_us * USEC;
		mark.kind = step->kind;
		mark.name = (char *)step->name;
		mark.detail = step->kind == MARK(STALL_BEGIN) ? "main" : (char *)step->cause;
		mark.sizes = sizes_of(step->heap_mb, step->old_mb);
		SET_FIELD(&mark, thread, step->thread);
		SET_FIELD(&mark, value, step->value);
		arrput(marks, mark);
	}
	return marks;
}

static void check(const struct step *steps, size_t count, const char *expected)
{
	check_marks(marks_of(steps, count), UNKNOWN, expected, NULL);
}

TEST(a_young_pause_lies_within_its_safepoint)
{
	const struct step steps[] = {
		{ 100, VM, MARK(SAFEPOINT_BEGIN), NULL, 0 },
		{ 140, VM, MARK(SAFEPOINT_REACHED), NULL, 0 },
		{ 150, VM, MARK(OPERATION), "VM_G1CollectForAllocation", 0 },
		{ 160, VM, MARK(COLLECTION_BEGIN), "G1NewTracer", ALLOCATION_FAILURE },
		{ 200, VM, MARK(COLLECTION_BEGIN), "G1OldTracer", ALLOCATION_FAILURE },
		{ 900, VM, MARK(COLLECTION_END), "G1NewTracer", 0 },
		{ 950, VM, MARK(SAFEPOINT_END), NULL, 0 },
		{ 960, DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Mark", 0 },
		{ 990, DRIVER, MARK(CONCURRENT_END), NULL, 0 },
	};

	check(steps, COUNT_OF(steps),
	      "pause 0 Pause Young 160-900\n"
	      "safepoint G1CollectForAllocation 100-950 reach 40\n"
	      "concurrent 1 Concurrent Mark 960-990\n");
}

TEST(a_full_collection_is_not_hidden_in_the_young_one_that_gave_way)
{
	const struct step steps[] = {
		{ 10, VM, MARK(COLLECTION_BEGIN), "DefNewTracer", ALLOCATION_FAILURE },
		{ 12, VM, MARK(COLLECTION_BEGIN), "SerialOldTracer", 0 },
		{ 90, VM, MARK(COLLECTION_END), "SerialOldTracer", 0 },
		{ 95, VM, MARK(SAFEPOINT_END), NULL, 0 },
	};

	check(steps, COUNT_OF(steps),
	      "pause 0 Pause Young 10-12\n"
	      "pause 1 Pause Full 12-90 (System.gc()) full explicit\n");
}

TEST(a_scavenge_before_remark_is_part_of_it)
{
	const struct step steps[] = {
		{ 10, VM, MARK(OPERATION), "VM_CMS_Final_Remark", 0 },
		{ 20, VM, MARK(COLLECTION_BEGIN), "ParNewTracer", ALLOCATION_FAILURE },
		{ 30, VM, MARK(COLLECTION_END), "ParNewTracer", 0 },
		{ 50, VM, MARK(SAFEPOINT_END), NULL, 0 },
	};

	check(steps, COUNT_OF(steps), "pause 0 Pause Remark 10-50\n");
}

TEST(generations_overlap_and_keep_their_own_numbers)
{
	const struct step steps[] = {
		{ 10, DRIVER, MARK(COLLECTION_BEGIN), "ZMajorTracer", 1 },
		{ 11, DRIVER, MARK(GENERATION), "ZPhaseGenerationOld", 0 },
		{ 12, DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Mark", 0 },
		{ 20, OTHER_DRIVER, MARK(COLLECTION_BEGIN), "ZMinorTracer", 1 },
		{ 21, OTHER_DRIVER, MARK(GENERATION), "ZPhaseGenerationYoung", 0 },
		{ 22, OTHER_DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Mark", 0 },
		{ 25, APP, MARK(STALL_BEGIN), "ZCriticalPhaseAllocationStall", 0 },
		{ 30, DRIVER, MARK(CONCURRENT_END), NULL, 0 },
		{ 31, VM, MARK(SAFEPOINT_BEGIN), NULL, 0 },
		{ 32, VM, MARK(OPERATION), "VM_ZMarkEndOld", 0 },
		{ 33, VM, MARK(PAUSE_BEGIN), "Pause Mark End", 0 },
		{ 34, VM, MARK(PAUSE_END), NULL, 0 },
		{ 35, VM, MARK(SAFEPOINT_END), NULL, 0 },
		{ 40, OTHER_DRIVER, MARK(CONCURRENT_END), NULL, 0 },
		{ 45, APP, MARK(STALL_END), "ZCriticalPhaseAllocationStall", 0 },
	};

	check(steps, COUNT_OF(steps),
	      "concurrent 0 Concurrent Mark (Old) 12-30 old\n"
	      "pause 0 Pause Mark End (Old) 33-34 old\n"
	      "safepoint ZMarkEndOld 31-35\n"
	      "concurrent 1 Concurrent Mark (Young) 22-40 young\n"
	      "stall Allocation Stall 25-45 (main)\n");
}

TEST(details_in_a_name_become_traits)
{
	const struct step steps[] = {
		{ 10, VM, MARK(PAUSE_BEGIN), "Pause Degenerated GC (Young) (Mark)", 0 },
		{ 20, VM, MARK(PAUSE_END), NULL, 0 },
	};

	check(steps, COUNT_OF(steps),
	      "pause 0 Pause Degenerated GC (Young) 10-20 young degenerated\n");
}

TEST(one_edge_alone_or_a_loss_between_makes_no_phase)
{
	const struct step steps[] = {
		{ 5, VM, MARK(COLLECTION_END), "G1NewTracer", 0 },
		{ 6, VM, MARK(SAFEPOINT_END), NULL, 0 },
		{ 7, VM, MARK(OPERATION), "VM_HandshakeAllThreads", 0 },
		{ 10, VM, MARK(SAFEPOINT_BEGIN), NULL, 0 },
		{ 11, VM, MARK(COLLECTION_BEGIN), "G1NewTracer", 1 },
		{ 12, DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Mark", 0 },
		{ 900, 0, MARK(LOSS), NULL, 42 },
		{ 901, VM, MARK(COLLECTION_END), "G1NewTracer", 0 },
		{ 902, VM, MARK(SAFEPOINT_END), NULL, 0 },
		{ 903, DRIVER, MARK(CONCURRENT_END), NULL, 0 },
		{ 904, DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Mark", 0 },
	};

	check_marks(marks_of(steps, COUNT_OF(steps)), UNKNOWN, "", "42 edges");
}

TEST(a_collection_has_its_cause_and_the_sizes_that_its_safepoint_left)
{
	const struct step steps[] = {
		{ 10, VM, MARK(COLLECTION_BEGIN), "G1NewTracer", 1 },
		{ 11, VM, MARK(HEAP_BEFORE), "G1NewTracer", 0, "G1 Humongous Allocation", 80, 50 },
		{ 12, VM, MARK(YOUNG_KIND), "Concurrent Start" },
		{ 19, VM, MARK(HEAP_AFTER), "G1NewTracer", 0, NULL, 58, 50 },
		{ 20, VM, MARK(COLLECTION_END), "G1NewTracer" },
		{ 21, VM, MARK(SAFEPOINT_END), .old_mb = 55 },
		{ 31, VM, MARK(SAFEPOINT_END), .old_mb = 60 },
	};

	check(steps, COUNT_OF(steps),
	      "pause 0 Pause Young (Concurrent Start) 10-20 (G1 Humongous Allocation)\n");
	assert_heap(0, 80, 58);
	assert_space(0, old, 50, 55);
	assert_space(0, young, 30, 3);
}

TEST(of_two_collections_in_a_safepoint_neither_gets_stale_counters)
{
	const struct step steps[] = {
		{ 10, VM, MARK(COLLECTION_BEGIN), "ParNewTracer", 1 },
		{ 11, VM, MARK(HEAP_BEFORE), "ParNewTracer", 0, "Allocation Failure", 90, 60 },
		{ 15, VM, MARK(EVACUATION_FAILURE) },
		{ 19, VM, MARK(HEAP_AFTER), "ParNewTracer", 0, NULL, 99, 60 },
		{ 20, VM, MARK(COLLECTION_END), "ParNewTracer" },
		{ 21, VM, MARK(CONCURRENT_MODE_FAILURE) },
		{ 22, VM, MARK(COLLECTION_BEGIN), "SerialOldTracer", 1 },
		{ 23, VM, MARK(HEAP_BEFORE), "SerialOldTracer", 0, "No GC", 99, 60 },
		{ 89, VM, MARK(HEAP_AFTER), "SerialOldTracer", 0, NULL, 40, 60 },
		{ 90, VM, MARK(COLLECTION_END), "SerialOldTracer" },
		{ 91, VM, MARK(SAFEPOINT_END), .old_mb = 40 },
	};

	check(steps, COUNT_OF(steps),
	      "pause 0 Pause Young 10-20 (Allocation Failure)\npause 1 Pause Full 22-90 full\n");
	assert_int_equal(delivered[0].traits, TRAIT_EVACUATION_FAILURE);
	assert_int_equal(delivered[1].traits, TRAIT_FULL | TRAIT_CONCURRENT_MODE_FAILURE);
	assert_space(0, old, UNKNOWN, UNKNOWN);
	assert_heap(1, 99, 40);
	assert_space(1, old, UNKNOWN, 40);
}

TEST(each_of_two_overlapping_cycles_ends_in_its_own_last_phase)
{
	const struct step steps[] = {
		{ 10, DRIVER, MARK(COLLECTION_BEGIN), "ZMajorTracer", 1 },
		{ 11, DRIVER, MARK(HEAP_BEFORE), "ZMajorTracer", 0, "Metadata GC Threshold", 70 },
		{ 12, DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Mark" },
		{ 13, DRIVER, MARK(CONCURRENT_END) },
		{ 14, DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Relocate" },
		{ 20, OTHER_DRIVER, MARK(COLLECTION_BEGIN), "ZMinorTracer", 1 },
		{ 21, OTHER_DRIVER, MARK(HEAP_BEFORE), "ZMinorTracer", 0, "Allocation Rate", 80 },
		{ 22, OTHER_DRIVER, MARK(CONCURRENT_BEGIN), "Concurrent Relocate" },
		{ 30, DRIVER, MARK(CONCURRENT_END) },
		{ 31, OTHER_DRIVER, MARK(CONCURRENT_END) },
		{ 32, DRIVER, MARK(HEAP_AFTER), "ZMajorTracer", 0, NULL, 30 },
		{ 33, OTHER_DRIVER, MARK(HEAP_AFTER), "ZMinorTracer", 0, NULL, 31 },
	};

	collector = COLLECTOR_ZGC;
	check(steps, COUNT_OF(steps),
	      "concurrent 0 Concurrent Mark 12-13 (Metadata GC Threshold)\n"
	      "concurrent 0 Concurrent Relocate 14-30 (Metadata GC Threshold)\n"
	      "concurrent 1 Concurrent Relocate 22-31 (Allocation Rate)\n");
	assert_true(!delivered[0].ends_cycle && delivered[1].ends_cycle && delivered[2].ends_cycle);
	assert_heap(0, UNKNOWN, UNKNOWN);
	assert_heap(1, 70, 30);
	assert_heap(2, 80, 31);
}

TEST(a_degenerated_pause_has_the_sizes_of_its_session)
{
	const struct step steps[] = {
		{ 10, DRIVER, MARK(COLLECTION_BEGIN), "ShenandoahTracer", 1 },
		{ 11, DRIVER, MARK(HEAP_BEFORE), "ShenandoahTracer", 0, "Allocation Failure", 95 },
		{ 12, VM, MARK(PAUSE_BEGIN), "Pause Degenerated GC (Mark)" },
		{ 40, VM, MARK(PAUSE_END) },
		{ 42, DRIVER, MARK(HEAP_AFTER), "ShenandoahTracer", 0, NULL, 90 },
	};

	collector = COLLECTOR_SHENANDOAH;
	check(steps, COUNT_OF(steps),
	      "pause 0 Pause Degenerated GC 12-40 (Allocation Failure) degenerated\n");
	assert_heap(0, 95, 90);
}

static void add_counted(Rec__Mark **marks, const char *name, int64_t read_us, int64_t start_us,
			int64_t end_us, int64_t missed)
{
	Rec__Mark mark = REC__MARK__INIT;

	mark.time_ns = read_us * USEC;
	mark.kind = MARK(COUNTED_PAUSE);
	mark.name = (char *)name;
	SET_FIELD(&mark, value, missed);
	SET_FIELD(&mark, start_uptime_ns, start_us * USEC);
	SET_FIELD(&mark, end_uptime_ns, end_us * USEC);
	arrput(*marks, mark);
}

TEST(counted_pauses_are_placed_by_the_best_known_zero)
{
	const int64_t zeros[] = { 1000 * USEC, UNKNOWN };
	const char *expected[] = {
		"pause 0 Pause Young 1100-1200\npause 1 Pause Full 1500-1900 full\n",
		"pause 0 Pause Young 1110-1210\npause 1 Pause Full 1510-1910 full\n",
	};

	for (size_t i = 0; i < COUNT_OF(zeros); i++) {
		Rec__Mark *marks = NULL;

		add_counted(&marks, "PSScavenge", 1270, 100, 200, 2);
		add_counted(&marks, "PSScavenge", 1910, 510, 600, 0); /* within the next */
		add_counted(&marks, "PSParallelCompact", 1910, 500, 900, 0);
		check_marks(marks, zeros[i], expected[i], "2 pauses");
	}
}

/* By the time that they are read, the application has put 9 MB in eden. */
static void add_sized(Rec__Mark **marks, const char *name, int64_t missed, int64_t heap_mb,
		      int64_t old_mb)
{
	int64_t start_us = 100 * (arrlen(*marks) + 1);
	Rec__Sizes *sizes = sizes_of(heap_mb, old_mb);

	add_counted(marks, name, start_us + 60, start_us, start_us + 50, missed);
	SET_FIELD(sizes, eden_used, 9 * MB);
	SET_FIELD(sizes, allocated, 25 * MB);
	arrlast(*marks).sizes = sizes;
}

TEST(counted_pauses_leave_eden_empty_unless_the_old_generation_overflows)
{
	Rec__Mark *marks = NULL;

	add_sized(&marks, "PSScavenge", 0, 41, 30);
	add_sized(&marks, "PSScavenge", 0, 46, 35);
	add_sized(&marks, "PSParallelCompact", 0, 29, 20);
	add_sized(&marks, "PSParallelCompact", 3, 79, 70);
	check_marks(marks, 0,
		    "pause 0 Pause Young 100-150\npause 1 Pause Young 200-250\n"
		    "pause 2 Pause Full 300-350 full\npause 3 Pause Full 400-450 full\n",
		    "3 pauses");
	assert_heap(0, UNKNOWN, 32);
	assert_heap(1, 57, 37);
	assert_space(1, old, 30, 35);
	assert_heap(2, 62, 20);
	assert_heap(3, UNKNOWN, 79);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_young_pause_lies_within_its_safepoint),
		cmocka_unit_test(a_full_collection_is_not_hidden_in_the_young_one_that_gave_way),
		cmocka_unit_test(a_scavenge_before_remark_is_part_of_it),
		cmocka_unit_test(generations_overlap_and_keep_their_own_numbers),
		cmocka_unit_test(details_in_a_name_become_traits),
		cmocka_unit_test(one_edge_alone_or_a_loss_between_makes_no_phase),
		cmocka_unit_test(a_collection_has_its_cause_and_the_sizes_that_its_safepoint_left),
		cmocka_unit_test(of_two_collections_in_a_safepoint_neither_gets_stale_counters),
		cmocka_unit_test(each_of_two_overlapping_cycles_ends_in_its_own_last_phase),
		cmocka_unit_test(a_degenerated_pause_has_the_sizes_of_its_session),
		cmocka_unit_test(counted_pauses_are_placed_by_the_best_known_zero),
		cmocka_unit_test(
			counted_pauses_leave_eden_empty_unless_the_old_generation_overflows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
