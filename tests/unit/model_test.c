/* The tables of causes and collectors, the groups, the scales, and the list of phases. */
#include "model/groups.h"
#include "model/toll.h"
#include "support/unit.h"

static void assert_given(const char *row, const char *field, bool given)
{
	if (!given)
		fail_msg("the row of %s has no %s", row, field);
}

#define ASSERT_HAS(row, field) assert_given((row)->name, #field, (row)->field)

TEST(every_cause_has_a_full_row)
{
	for (enum cause cause = 0; cause < PART_COUNT; cause++) {
		const struct cause_row *row = &causes[cause];

		assert_non_null(row->name);
		ASSERT_HAS(row, title);
		ASSERT_HAS(row, colour.rgb);
		ASSERT_HAS(row, colour.xterm);
		if (cause == PART_NESTED_PAUSE)
			continue;
		ASSERT_HAS(row, label);
		if (cause == CAUSE_NONE)
			continue;
		ASSERT_HAS(row, summary);
		ASSERT_HAS(row, lost_time);
		if (cause == CAUSE_UNKNOWN)
			continue;
		ASSERT_HAS(row, late_thread);
		ASSERT_HAS(row, needs);
		ASSERT_HAS(row, family);
	}
	for (const struct cause_row *row = causes + FIRST_OWN_CAUSE; row < causes + CAUSE_COUNT;
	     row++) {
		ASSERT_HAS(row, label);
		ASSERT_HAS(row, summary);
		ASSERT_HAS(row, colour.rgb);
		assert_int_equal(row->family, FAMILY_JVM);
	}
	assert_int_equal(CAUSE_UNKNOWN, LOSSES_END - 1);
}

TEST(no_two_causes_look_alike)
{
	for (const struct cause_row *row = causes; row < causes + CAUSE_COUNT; row++) {
		for (const struct cause_row *other = causes; other < row; other++) {
			assert_string_not_equal(row->name, other->name);
			assert_string_not_equal(row->label ?: "", other->label ?: "none");
			if (row >= causes + PART_COUNT)
				continue;
			assert_string_not_equal(row->title, other->title);
			assert_int_not_equal(row->colour.rgb, other->colour.rgb);
			assert_int_not_equal(row->colour.xterm, other->colour.xterm);
		}
	}
}

TEST(every_collector_has_a_full_row_and_a_name_of_its_own)
{
	for (enum collector collector = 0; collector < COLLECTOR_COUNT; collector++) {
		const struct collector_row *row = &collectors[collector];

		assert_non_null(row->name);
		ASSERT_HAS(row, title);
		assert_int_equal(collector__named(row->name), collector);
		for (const struct collector_row *other = collectors; other < row; other++)
			assert_string_not_equal(row->title, other->title);
		if (collector == COLLECTOR_UNKNOWN || collector == COLLECTOR_OPENJ9)
			continue;
		ASSERT_HAS(row, flags[0]);
		ASSERT_HAS(row, banner);
	}
	assert_int_equal(collector__named("epsilon"), COLLECTOR_UNKNOWN);
	assert_int_equal(collector__named(NULL), COLLECTOR_UNKNOWN);
}

TEST(every_term_has_a_name)
{
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
		assert_non_null(phase_kind_names[kind]);
	for (enum role role = 0; role < ROLE_COUNT; role++)
		assert_non_null(role_names[role]);
	for (enum state each = 0; each < STATE_COUNT; each++)
		assert_non_null(state_names[each]);
	for (enum damage damage = DAMAGE_NONE + 1; damage < DAMAGE_COUNT; damage++)
		assert_non_null(damage_names[damage]);
	assert_string_equal(phase_trait__name(TRAIT_UNFINISHED), "unfinished");
}

/* Pauses of 1 to `count` microseconds, shuffled, under two names; and one concurrent phase. */
static struct report_jvm group_pauses(int64_t count)
{
	struct grouping grouping = { 0 };
	struct report_jvm jvm;

	report_jvm__init(&jvm);
	for (int64_t i = 0; i < count; i++)
		grouping__add(&grouping,
			      &(struct report_phase){ .name = i % 3 ? "a" : "b",
						      .wall_ns = (i * 7919 % count + 1) * USEC });
	grouping__add(&grouping, &(struct report_phase){
					 .kind = PHASE_CONCURRENT, .name = "a", .wall_ns = 1 });
	grouping__finish(&grouping, &jvm);
	return jvm;
}

TEST(percentiles_are_nearest_ranks_across_groups)
{
	for (int64_t count = 100; count <= 10000; count *= 100) {
		struct report_jvm jvm = group_pauses(count);

		assert_int_equal(arrlen(jvm.groups), 3);
		assert_int_equal(jvm.pauses.p50_ns, count / 2 * USEC);
		assert_int_equal(jvm.pauses.p90_ns, count * 90 / 100 * USEC);
		assert_int_equal(jvm.pauses.p99_ns, count * 99 / 100 * USEC);
		assert_int_equal(jvm.pauses.max_ns, count * USEC);
		for (int64_t i = 1; i < jvm.groups[0].times.count; i++)
			assert_true(jvm.groups[0].wall_ms[i - 1] < jvm.groups[0].wall_ms[i]);
		report_jvm__release(&jvm);
	}
}

TEST(no_pauses_have_no_percentiles)
{
	struct report_jvm jvm = group_pauses(0);

	assert_int_equal(jvm.pauses.count, 0);
	assert_true(jvm.pauses.p50_ns == UNKNOWN && jvm.pauses.max_ns == UNKNOWN);
	report_jvm__release(&jvm);
}

TEST(millions_of_phases_are_counted_exactly_and_ranked_from_a_sample)
{
	const int64_t count = 4000000;
	struct report_jvm jvm = group_pauses(count);

	assert_true(arrlen(jvm.groups[0].wall_ms) + arrlen(jvm.groups[1].wall_ms) < count * 3 / 4);
	assert_int_equal(jvm.pauses.count, count);
	assert_int_equal(jvm.pauses.total_ns, count * (count + 1) / 2 * USEC);
	assert_int_equal(jvm.pauses.max_ns, count * USEC);
	assert_in_range(jvm.pauses.p50_ns, 1990 * MSEC, 2010 * MSEC);
	assert_in_range(jvm.pauses.p99_ns, 3955 * MSEC, 3965 * MSEC);
	report_jvm__release(&jvm);
}

TEST(a_listed_phase_keeps_its_own_arrays_and_none_of_the_one_before)
{
	struct spool_store store = { 0 };
	struct report_jvm jvm = { .phases = spool__new(&store) };
	struct report_phase full = { .name = "full",
				     .account = xcalloc(1, sizeof(struct account)) };

	arrput(full.steps, ((struct report_step){ "step", 5 }));
	arrput(full.lanes, ((struct report_span){ .end_ns = 6 }));
	account__blame(full.account, CAUSE_SWAP, 3, 7);
	account__thread(full.account, 2)->ns[STATE_BLOCKED] = 8;
	phase_list__add(jvm.phases, 20, &(struct report_phase){ .name = "bare" });
	phase_list__add(jvm.phases, 10, &full);
	arrput(jvm.lanes, full.lanes);
	report_phase__release(&full);
	spool__close(jvm.phases);
	struct spool_reader reader = { jvm.phases };
	struct report_phase first = report_phase__copy(phase_list__next(&reader));
	const struct report_phase *second = phase_list__next(&reader);

	assert_int_equal(first.steps->wall_ns, 5);
	assert_int_equal(first.lanes->end_ns, 6);
	assert_int_equal(first.account->blames->wall_ns, 7);
	assert_int_equal(first.account->threads->ns[STATE_BLOCKED], 8);
	assert_int_equal(second->position, 1);
	assert_true(!second->steps && !second->lanes && !second->account);
	assert_null(phase_list__next(&reader));
	spool_reader__close(&reader);
	report_phase__release(&first);
	report_jvm__release(&jvm);
}

TEST(threads_that_differ_in_their_own_number_are_one_pool)
{
	static const char *const cases[][2] = {
		{ "http-nio-8080-exec-12", "http-nio-8080-exec-*" },
		{ "http-nio-8080-Poller", "http-nio-8080-Poller" },
		{ "opensearch[n1][search][T#3]", "opensearch[n1][search][T#*]" },
		{ "C2 CompilerThread0", "C2 CompilerThread*" },
		{ "worker for task 1.0 (TID 57)", "worker for task *.* (TID *)" },
		{ "7", "7" },
		{ "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *name = pool__name(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

TEST(intervals_cover_what_a_bitmap_does)
{
	for (unsigned seed = 1; seed <= 50; seed++) {
		struct intervals set = { 0 };
		bool covered[600] = { 0 };
		unsigned random = seed;

		for (int i = 0; i < 60; i++) {
			int64_t start = rand_r(&random) % 500, fresh = 0;
			struct interval stretch = { start, start + rand_r(&random) % 30 };

			for (int64_t at = stretch.start_ns; at < stretch.end_ns; at++) {
				fresh += !covered[at];
				covered[at] = true;
			}
			assert_int_equal(intervals__overlap(&set, stretch),
					 stretch.end_ns - start - fresh);
			assert_int_equal(intervals__add(&set, stretch), fresh);
		}
		intervals__release(&set);
	}
}

static void weigh_ms(struct scales *scales, enum phase_kind kind, int64_t start_ms, int64_t ms)
{
	struct report_phase phase = { .kind = kind, .name = "", .wall_ns = ms * MSEC };

	scales__add(scales, &phase, start_ms * MSEC, &(struct charge){ CAUSE_GC_WORK, ms * MSEC },
		    1);
}

TEST(a_stall_leaves_out_the_stops_that_came_before_it_and_after)
{
	struct scales scales = { 0 };

	weigh_ms(&scales, PHASE_PAUSE, 110, 10);
	weigh_ms(&scales, PHASE_STALL, 100, 100);
	weigh_ms(&scales, PHASE_PAUSE, 150, 20);

	struct toll toll = scales__take(&scales, COLLECTOR_ZGC);

	assert_int_equal(toll.harm.stopped_ns, 30 * MSEC);
	assert_int_equal(toll.harm.stalled_ns, 70 * MSEC);
	scales__release(&scales);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cause_has_a_full_row),
		cmocka_unit_test(no_two_causes_look_alike),
		cmocka_unit_test(every_collector_has_a_full_row_and_a_name_of_its_own),
		cmocka_unit_test(every_term_has_a_name),
		cmocka_unit_test(percentiles_are_nearest_ranks_across_groups),
		cmocka_unit_test(no_pauses_have_no_percentiles),
		cmocka_unit_test(millions_of_phases_are_counted_exactly_and_ranked_from_a_sample),
		cmocka_unit_test(a_listed_phase_keeps_its_own_arrays_and_none_of_the_one_before),
		cmocka_unit_test(threads_that_differ_in_their_own_number_are_one_pool),
		cmocka_unit_test(intervals_cover_what_a_bitmap_does),
		cmocka_unit_test(a_stall_leaves_out_the_stops_that_came_before_it_and_after),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
