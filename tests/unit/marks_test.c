#include "support/unit.h"

#include "analysis/phases/source.h"
#include "recording/recorder.h"
#include "support/phase_list.h"

#define MARK(kind) REC__MARK__KIND__##kind
#define ALLOCATION_FAILURE 13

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
};

/* Gives the marks to their source. Its notes must be `note`, or with NULL none. */
static void check_marks(Rec__Mark *marks, int64_t zero_ns, const char *expected, const char *note)
{
	char *text;
	struct strings strings = { 0 };
	struct jvm_facts jvm = { .born_ns = UNKNOWN, .uptime_zero_ns = zero_ns };
	struct facts facts = { &strings };
	struct report_jvm report = { 0 };
	struct source_context context = { &facts, &jvm, &report, .exact = phase_list__sink(&text) };
	void *source = marks_source.open(&context);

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
		mark.detail = "main";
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_young_pause_lies_within_its_safepoint),
		cmocka_unit_test(a_full_collection_is_not_hidden_in_the_young_one_that_gave_way),
		cmocka_unit_test(a_scavenge_before_remark_is_part_of_it),
		cmocka_unit_test(generations_overlap_and_keep_their_own_numbers),
		cmocka_unit_test(details_in_a_name_become_traits),
		cmocka_unit_test(one_edge_alone_or_a_loss_between_makes_no_phase),
		cmocka_unit_test(counted_pauses_are_placed_by_the_best_known_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
