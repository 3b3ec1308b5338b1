/* What the ledger makes of phases that no log alone has: a trace's past, margins, a long capture.
 */
#include "analysis/heap/ledger.h"

#include "support/unit.h"

#define MB (1LL << 20)

static struct bench {
	struct strings strings;
	struct phase_names names;
	struct heap_ledger *ledger;
	struct report_jvm jvm;
	int64_t now_ns, gc_id;
	bool in_past;
} bench;

static int end(void **state __attribute__((unused)))
{
	heap_ledger__free(bench.ledger);
	strings__free(&bench.strings);
	bench = (struct bench){ 0 };
	return 0;
}

/* The heap's limit is 1000 MB. */
static void begin(enum collector collector, bool fading)
{
	struct flag limit = { "MaxHeapSize", "1048576000" };
	AUTO_ARRAY struct flag *flags = NULL;

	end(NULL);
	arrput(flags, limit);
	bench.names.strings = &bench.strings;
	bench.ledger = heap_ledger__new(&bench.names, fading);
	heap_ledger__know(bench.ledger, collector, flags);
}

/* It starts `gap_ms` after the one before. Sizes are in megabytes, or negative if not known. */
static struct gclog_phase phase_of(enum phase_kind kind, const char *name, int gap_ms, int ms,
				   int before, int after)
{
	struct gclog_phase phase = gclog_blank_phase;

	phase.kind = kind;
	phase.name = name;
	phase.gc_id = kind == PHASE_STALL ? UNKNOWN : bench.gc_id++;
	phase.start.monotonic.ns = bench.now_ns + gap_ms * MSEC;
	phase.wall_ns = ms * MSEC;
	bench.now_ns = phase.start.monotonic.ns + phase.wall_ns;
	if (before >= 0) {
		phase.heap_before = before * MB;
		phase.heap_after = after * MB;
		phase.heap_capacity = 1000 * MB;
	}
	return phase;
}

static struct report_phase add(struct gclog_phase logged)
{
	struct report_phase phase;

	phase__init(&phase, logged.kind, logged.name, logged.wall_ns);
	heap_ledger__add(bench.ledger, &logged, bench.in_past ? NULL : &phase);
	heap_ledger__report(bench.ledger, 0, &bench.jvm);
	return phase;
}

static struct report_phase young(int gap_ms, int before, int after)
{
	return add(phase_of(PHASE_PAUSE, "Pause Young", gap_ms, 10, before, after));
}

static struct report_phase full(int after)
{
	struct gclog_phase phase = phase_of(PHASE_PAUSE, "Pause Full", 10, 500, 995, after);

	phase.traits = TRAIT_FULL;
	return add(phase);
}

static struct report_phase stall(void)
{
	return add(phase_of(PHASE_STALL, "Allocation Stall", 0, 100, -1, -1));
}

static struct report_phase cycle(int gap_ms, int before, int after, int live, int allocated)
{
	struct gclog_phase phase =
		phase_of(PHASE_CONCURRENT, "Concurrent Relocate", gap_ms, 1000, before, after);

	phase.ends_cycle = true;
	phase.memory.live_bytes = live < 0 ? UNKNOWN : live * MB;
	phase.memory.allocated_bytes = allocated < 0 ? UNKNOWN : allocated * MB;
	return add(phase);
}

TEST(the_past_teaches_but_is_not_counted)
{
	begin(COLLECTOR_G1, false);
	bench.in_past = true;
	full(950);
	full(960);
	bench.in_past = false;
	assert_int_equal(young(50, 990, 970).reason, CAUSE_HEAP_FULL);
	assert_int_equal(bench.jvm.own.counts.fulls, 0);
	assert_int_equal(bench.jvm.own.counts.collections, 1);
	assert_true(bench.jvm.own.fullest.used == 960 * MB);

	heap_ledger__forget_heap(bench.ledger);
	assert_int_equal(young(5000, 990, 970).reason, CAUSE_GC_WORK);
}

TEST(a_heap_that_empties_is_no_longer_full)
{
	begin(COLLECTOR_G1, true);
	assert_int_equal(full(950).reason, CAUSE_HEAP_FULL);
	assert_int_equal(young(5000, 990, 300).reason, CAUSE_GC_WORK);
	assert_int_equal(bench.jvm.heap_figures.live_bytes, 300 * MB);
}

TEST(what_was_allocated_during_a_cycle_is_not_live)
{
	begin(COLLECTOR_ZGC, false);
	for (int i = 0; i < 8; i++)
		cycle(0, 950, 950, 200, 700);
	assert_int_equal(stall().reason, CAUSE_ALLOCATION_RATE);
	assert_int_equal(bench.jvm.heap_figures.live_bytes, 200 * MB);
	assert_int_equal(bench.jvm.heap_figures.allocated_bytes_per_s / MB, 700);
	cycle(0, 950, 950, 900, 50);
	assert_int_equal(stall().reason, CAUSE_HEAP_FULL);
}

TEST(a_margin_is_the_free_heap_over_the_rate)
{
	begin(COLLECTOR_ZGC, false);
	assert_int_equal(cycle(0, 500, 400, -1, -1).margin_ns, UNKNOWN);
	assert_in_range(cycle(1000, 500, 400, 100, 100).margin_ns, 5990 * MSEC, 6010 * MSEC);
	stall();
	assert_int_equal(cycle(0, 1000, 400, 100, 100).margin_ns, 0);
	assert_true(cycle(1000, 500, 400, 100, 100).margin_ns > 0);

	struct gclog_phase degenerated =
		phase_of(PHASE_PAUSE, "Pause Degenerated GC", 100, 50, 990, 300);

	degenerated.traits = TRAIT_DEGENERATED;
	degenerated.ends_cycle = true;
	assert_int_equal(add(degenerated).margin_ns, 0);

	/* G1's young collections go on meanwhile, so only what they leave uses the heap up. */
	begin(COLLECTOR_G1, false);
	for (int i = 0; i <= 10; i++)
		assert_int_equal(young(990, 800, 400 + 10 * i).margin_ns, UNKNOWN);
	assert_in_range(cycle(0, -1, -1, -1, -1).margin_ns, 49 * SECOND, 51 * SECOND);
}

TEST(the_gaps_between_cycles_give_a_rate_only_if_they_are_much_of_the_time)
{
	for (int gap_ms = 50; gap_ms <= 1000; gap_ms += 950) {
		begin(COLLECTOR_ZGC, false);
		for (int i = 0; i < 10; i++)
			cycle(gap_ms, 500, 400, -1, -1);
		if (gap_ms == 50)
			assert_int_equal(bench.jvm.heap_figures.allocated_bytes_per_s, UNKNOWN);
		else
			assert_in_range(bench.jvm.heap_figures.allocated_bytes_per_s, 99 * MB,
					101 * MB);
	}
}

TEST(a_few_cycles_that_free_nothing_are_refuted_by_the_next)
{
	begin(COLLECTOR_ZGC, false);
	for (int i = 0; i < 6; i++) {
		cycle(0, 1000, 1000, -1, -1);
		stall();
	}
	assert_int_equal(stall().reason, CAUSE_HEAP_FULL);
	cycle(0, 1000, 500, -1, -1);
	assert_int_equal(bench.jvm.own.hindsight[CAUSE_HEAP_FULL], CAUSE_ALLOCATION_RATE);
	assert_int_equal(bench.jvm.own.hindsight[CAUSE_ALLOCATION_RATE], CAUSE_NONE);
}

TEST(g1_is_full_if_whole_cycles_free_nothing)
{
	for (int mixed = 500; mixed <= 900; mixed += 400) {
		begin(COLLECTOR_G1, false);
		for (int i = 0; i < 3; i++) {
			young(5000, 980, 930);
			add(phase_of(PHASE_PAUSE, "Pause Remark", 100, 5, 940, 940));
			add(phase_of(PHASE_PAUSE, "Pause Young (Mixed)", 5000, 10, 980, mixed));
		}
		assert_int_equal(young(5000, 980, 930).reason,
				 mixed == 900 ? CAUSE_HEAP_FULL : CAUSE_GC_WORK);
	}
}

TEST(a_long_capture_goes_by_its_last_minutes)
{
	begin(COLLECTOR_ZGC, true);
	for (int i = 0; i < 1000; i++) {
		stall();
		cycle(0, 1000, 600, 100, 500);
	}
	assert_int_equal(bench.jvm.own.hindsight[CAUSE_ALLOCATION_RATE], CAUSE_NONE);
	for (int i = 0; i < 100; i++)
		cycle(9000, 690, 600, 100, 10);
	assert_in_range(bench.jvm.heap_figures.allocated_bytes_per_s, 9 * MB, 11 * MB);
	assert_int_equal(stall().reason, CAUSE_ALLOCATION_RATE);
	cycle(0, 1000, 980, 950, 20);
	assert_int_equal(bench.jvm.own.hindsight[CAUSE_ALLOCATION_RATE], CAUSE_HEAP_FULL);
	heap_ledger__report(bench.ledger, 600 * SECOND, &bench.jvm);
	assert_int_equal(bench.jvm.heap_figures.allocated_bytes_per_s, UNKNOWN);
}

TEST(without_sizes_nothing_is_made_up)
{
	begin(COLLECTOR_PARALLEL, false);
	for (int i = 0; i < 3; i++)
		young(40, -1, -1);
	assert_int_equal(young(40, -1, -1).reason, CAUSE_ALLOCATION_RATE);
	assert_int_equal(bench.jvm.heap_figures.live_bytes, UNKNOWN);
	assert_int_equal(bench.jvm.heap_figures.allocated_bytes_per_s, UNKNOWN);
	assert_int_equal(bench.jvm.heap_figures.promoted_bytes_per_s, UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_past_teaches_but_is_not_counted),
		cmocka_unit_test(a_heap_that_empties_is_no_longer_full),
		cmocka_unit_test(what_was_allocated_during_a_cycle_is_not_live),
		cmocka_unit_test(a_margin_is_the_free_heap_over_the_rate),
		cmocka_unit_test(
			the_gaps_between_cycles_give_a_rate_only_if_they_are_much_of_the_time),
		cmocka_unit_test(a_few_cycles_that_free_nothing_are_refuted_by_the_next),
		cmocka_unit_test(g1_is_full_if_whole_cycles_free_nothing),
		cmocka_unit_test(a_long_capture_goes_by_its_last_minutes),
		cmocka_unit_test(without_sizes_nothing_is_made_up),
	};

	return cmocka_run_group_tests(tests, NULL, end);
}
