/* What a log alone shows, and the verdict on it. */
#include <stdio.h>

#include "analysis/analysis.h"
#include "analysis/log/triage.h"
#include "diagnose/diagnose.h"
#include "support/scratch.h"
#include "support/script.h"
#include "support/unit.h"

#define MB (1LL << 20)

struct bench {
	struct report *report;
	struct triage *triage;
	struct gclog_run run;
	int64_t uptime_ns, gc_id;
	int64_t step_ns; /* between the starts of phases */
};

static struct phase_names names;

static struct bench begin_with(struct report_options options)
{
	struct bench bench = {
		.report = report__new(),
		.step_ns = SECOND,
		.run = { COLLECTOR_G1, NULL, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
			 .utc_offset_s = UNKNOWN },
	};

	names = (struct phase_names){ .strings = &bench.report->strings };
	bench.triage = triage__new(&names, &bench.report->store, &options, 0);
	return bench;
}

static struct bench begin(void)
{
	return begin_with((struct report_options){ .gc_id = UNKNOWN });
}

static struct gclog_phase phase_of(enum phase_kind kind, const char *name, int64_t wall_ms)
{
	struct gclog_phase phase = gclog_blank_phase;

	phase.kind = kind;
	phase.name = name;
	phase.wall_ns = wall_ms * MSEC;
	return phase;
}

static struct gclog_phase young(int64_t wall_ms, int64_t user_ms, int64_t sys_ms)
{
	struct gclog_phase phase = phase_of(PHASE_PAUSE, "Pause Young", wall_ms);

	phase.user_ns = user_ms * MSEC;
	phase.sys_ns = sys_ms * MSEC;
	phase.real_ns = wall_ms / 10 * 10 * MSEC;
	return phase;
}

static struct gclog_phase safepoint(const char *operation, int64_t reach_ms, int64_t wall_ms)
{
	struct gclog_phase phase = phase_of(PHASE_SAFEPOINT, operation, wall_ms);

	phase.reach_ns = reach_ms * MSEC;
	return phase;
}

static void add(struct bench *bench, struct gclog_phase phase, int times)
{
	while (times--) {
		phase.start.uptime.ns = bench->uptime_ns += bench->step_ns;
		phase.collector = bench->run.collector;
		phase.gc_id = phase.kind == PHASE_PAUSE ? bench->gc_id++ : UNKNOWN;
		triage__add(bench->triage, &phase);
	}
}

static const struct report_jvm *finish(struct bench *bench)
{
	struct report_jvm *jvm = arraddnptr(bench->report->jvms, 1);

	triage__finish(bench->triage, &bench->run, jvm);
	diagnose(bench->report);
	assert_true(jvm->verdict.inferred);
	return jvm;
}

static void expect(struct bench *bench, enum cause cause, const char *words)
{
	const struct finding *verdict = finish(bench)->verdict.findings;

	assert_string_equal(causes[verdict->cause].name, causes[cause].name);
	if (!strstr(verdict->summary, words))
		fail_msg("no '%s' in '%s'", words, verdict->summary);
	report__free(bench->report);
}

TEST(ticks_prove_nothing_about_short_pauses)
{
	struct bench bench = begin();

	add(&bench, young(9, 0, 0), 500);
	add(&bench, young(25, 10, 0), 2);
	add(&bench, young(4, 0, 10), 100);
	expect(&bench, CAUSE_NONE, "did not hurt");
}

TEST(a_serial_pause_is_work)
{
	struct bench bench = begin();

	bench.step_ns = 60 * SECOND;
	add(&bench, young(400, 380, 0), 20);
	expect(&bench, CAUSE_GC_WORK, "simply long");
}

TEST(waiting_is_shown_but_no_cause_is_guessed)
{
	struct bench bench = begin();

	bench.step_ns = 10 * SECOND;
	add(&bench, young(20, 40, 0), 1000);
	add(&bench, young(3000, 40, 0), 1);
	const struct report_jvm *jvm = finish(&bench);
	char *reading = report_phase__reading(jvm, report_jvm__worst_phase(jvm));

	assert_int_equal(jvm->verdict.findings[0].cause, CAUSE_UNKNOWN);
	assert_int_equal(jvm->verdict.alternatives[0], CAUSE_CPU_QUOTA);
	assert_non_null(strstr(jvm->verdict.findings[0].advice[1], "gcwhy trace"));
	assert_non_null(strstr(reading, "at least 2.9 s"));
	assert_int_equal(spool__count(jvm->phases) + jvm->phases_left_out, 1001);
	assert_true(spool__count(jvm->phases) < 20);
	free(reading);
	report__free(bench.report);
}

TEST(many_brief_pauses_show_what_one_cannot)
{
	struct bench bench = begin();

	add(&bench, young(70, 10, 0), 50);
	expect(&bench, CAUSE_UNKNOWN, "kept waiting");
}

TEST(time_outside_the_timed_work_suggests_the_log)
{
	struct bench bench = begin();
	struct gclog_phase pause = young(30, 60, 0);

	pause.real_ns = 2 * SECOND;
	add(&bench, pause, 1);
	expect(&bench, CAUSE_LOG_WRITE, "writing its log");
}

TEST(a_stop_beyond_its_pause_is_not_put_down_to_the_log)
{
	struct bench bench = begin();

	add(&bench, young(70, 140, 0), 1);
	add(&bench, phase_of(PHASE_SAFEPOINT, "", 600), 1);
	expect(&bench, CAUSE_UNKNOWN, "530 ms of 600 ms");
}

TEST(high_sys_names_page_faults_only_with_regrowth)
{
	for (int shrinks = 0; shrinks <= 1; shrinks++) {
		struct bench bench = begin();
		struct gclog_phase calm = young(10, 20, 0), faulting = young(300, 100, 400);

		calm.heap_capacity = (shrinks ? 100 : 1000) * MB;
		faulting.heap_capacity = 1000 * MB;
		for (int round = 0; round < 5; round++) {
			add(&bench, calm, 1);
			add(&bench, faulting, 1);
		}
		expect(&bench, shrinks ? CAUSE_PAGE_FAULTS : CAUSE_UNKNOWN,
		       shrinks ? "regrows" : "kernel");
	}
}

TEST(regrowth_shows_in_the_sum_of_tiny_pauses)
{
	struct bench bench = begin();

	bench.step_ns = 10 * MSEC;
	for (int i = 0; i < 1000; i++) {
		struct gclog_phase pause = young(2, i % 10 == 0 ? 10 : 0, i % 10 == 1 ? 10 : 0);

		pause.heap_capacity = (20 + i % 100 * 3) * MB;
		add(&bench, pause, 1);
	}
	expect(&bench, CAUSE_PAGE_FAULTS, "regrows");
}

TEST(safepoints_as_slow_as_the_pauses_blame_no_thread)
{
	struct bench bench = begin();

	for (int i = 0; i < 4; i++) {
		add(&bench, young(90, 80, 0), 1);
		add(&bench, safepoint("G1CollectFull", 80, 170), 1);
	}
	expect(&bench, CAUSE_UNKNOWN, "slow to reach");
}

TEST(safepoints_count_no_time_twice)
{
	struct bench bench =
		begin_with((struct report_options){ .gc_id = UNKNOWN, .all_phases = true });
	int64_t total_ns = 0;

	add(&bench, young(20, 40, 0), 1);
	add(&bench, safepoint("G1CollectForAllocation", 900, 920), 1);
	add(&bench, safepoint("ThreadDump", 1, 8), 1);
	const struct report_jvm *jvm = finish(&bench);

	phases_each (phase, jvm)
		total_ns += phase->wall_ns;
	assert_int_equal(total_ns, 928 * MSEC);
	assert_int_equal(jvm->pauses.count, 1);
	assert_int_equal(jvm->worst.holding[0].traits, TRAIT_TIME_TO_SAFEPOINT);
	assert_int_equal(jvm->worst.holding[0].gc_id, 0);
	assert_string_equal(jvm->worst.holding[0].trigger, "G1CollectForAllocation");
	assert_string_equal(jvm->worst.holding[2].name, "Safepoint ThreadDump");
	assert_int_equal(jvm->verdict.findings[0].cause, CAUSE_SAFEPOINT_DELAY);
	report__free(bench.report);
}

TEST(a_full_collection_is_damage_only_for_a_concurrent_collector)
{
	struct gclog_phase full = young(900, 1700, 0);

	full.traits = TRAIT_FULL;
	for (int concurrent = 0; concurrent <= 1; concurrent++) {
		struct bench bench = begin();

		bench.run.collector = concurrent ? COLLECTOR_G1 : COLLECTOR_PARALLEL;
		add(&bench, full, 2);
		expect(&bench, concurrent ? CAUSE_ALLOCATION_RATE : CAUSE_GC_WORK,
		       concurrent ? "faster than G1 could collect" : "simply long");
	}
}

TEST(cms_yielding_is_not_starvation)
{
	struct bench bench = begin();
	struct gclog_phase mark = young(10000, 50000, 0);

	mark.kind = PHASE_CONCURRENT;
	mark.active_ns = 6 * SECOND;
	bench.run.concurrent_workers = 3;
	add(&bench, mark, 1);
	const struct report_jvm *jvm = finish(&bench);
	char *reading = report_phase__reading(jvm, report_jvm__worst_phase(jvm));

	assert_non_null(strstr(reading, "5.0 CPUs"));
	assert_non_null(strstr(reading, "at most 18.0 s"));
	assert_non_null(strstr(reading, "4.0 s gap is yielding"));
	free(reading);
	report__free(bench.report);
}

TEST(endless_names_and_huge_figures_are_bounded)
{
	struct bench bench = begin();
	char name[32];

	for (int i = 0; i < 10000; i++) {
		struct gclog_phase phase =
			young(INT64_MAX / MSEC - 10000 + i, i % 2 ? INT64_MAX / MSEC : 0,
			      i % 3 ? INT64_MAX / MSEC : 0);

		snprintf(name, sizeof(name), "Pause %d", i);
		phase.name = name;
		add(&bench, phase, 1);
	}
	const struct report_jvm *jvm = finish(&bench);

	assert_int_equal(jvm->pauses.count, 10000);
	assert_true(arrlen(jvm->groups) < 300);
	assert_true(jvm->pauses.total_ns > 0);
	report__free(bench.report);
}

TEST(suspects_are_the_longest_with_a_sign_that_are_not_listed_already)
{
	struct bench bench = begin();

	for (int ms = 200; ms <= 500; ms += 100)
		add(&bench, young(ms, 10, 0), 1);
	add(&bench, young(900, 1800, 0), 2);
	add(&bench, young(450, 900, 0), 1);
	const struct worst_phases *worst = &finish(&bench)->worst;

	assert_int_equal(arrlen(worst->holding), 3);
	assert_int_equal(worst->holding[0].gc_id, 4);
	assert_int_equal(worst->holding[1].gc_id, 5);
	assert_int_equal(worst->holding[2].wall_ns, 500 * MSEC);
	assert_int_equal(arrlen(worst->suspect), 2);
	assert_int_equal(worst->suspect[0].wall_ns, 400 * MSEC);
	assert_int_equal(worst->suspect[1].wall_ns, 300 * MSEC);
	report__free(bench.report);
}

TEST(a_second_concurrent_phase_is_shown_if_it_is_puzzling_and_stops_are_few)
{
	for (int pauses = 2; pauses <= 3; pauses++) {
		struct bench bench = begin();
		struct gclog_phase marks[] = { young(9000, 50000, 0), young(8000, 8000, 0),
					       young(7000, 40000, 0) };

		for (size_t i = 0; i < COUNT_OF(marks); i++) {
			marks[i].kind = PHASE_CONCURRENT;
			add(&bench, marks[i], 1);
		}
		add(&bench, young(20, 40, 0), pauses);
		const struct report_phase *concurrent = finish(&bench)->worst.concurrent;

		assert_int_equal(concurrent[0].wall_ns, 9 * SECOND);
		assert_int_equal(arrlen(concurrent), pauses == 2 ? 2 : 1);
		assert_int_equal(arrlast(concurrent).wall_ns, (pauses == 2 ? 7 : 9) * SECOND);
		report__free(bench.report);
	}
}

TEST(memory_given_back_counts_when_a_safepoint_follows_it)
{
	struct bench bench = begin();
	struct gclog_phase stop = safepoint("Cleanup", 1, 2);

	stop.uncommitted = 64 * MB;
	add(&bench, stop, 1);
	assert_int_equal(finish(&bench)->heap.uncommitted_bytes, 64 * MB);
	report__free(bench.report);
}

/* Frees the report. */
static char *list_phases(struct report *report)
{
	char *text = NULL;

	phases_each (phase, report->jvms)
		text__append(&text, "%s: %s\n", phase->name, duration(phase->wall_ns).text);
	report__free(report);
	return text;
}

TEST(a_log_cuts_and_names_safepoints_as_its_trace_does)
{
	static const char log[] =
		"[1.100s][info][gc,start] GC(7) Pause Young (Normal) (G1 Evacuation Pause)\n"
		"[1.300s][info][gc] GC(7) Pause Young (Normal) (G1 Evacuation Pause) "
		"90M->20M(256M) 200.000ms\n"
		"[1.330s][info][safepoint] Safepoint \"G1CollectForAllocation\", Time since last: "
		"1 ns, Reaching safepoint: 100000000 ns, At safepoint: 230000000 ns, "
		"Total: 330000000 ns\n"
		"[1.550s][info][safepoint] Safepoint \"ThreadDump\", Time since last: 1 ns, "
		"Reaching safepoint: 10000000 ns, At safepoint: 40000000 ns, Total: 50000000 ns\n";
	const struct report_options options = { .gc_id = UNKNOWN, .all_phases = true };
	struct script *script = script__new(-1, 1);
	struct report *report;
	struct error error;

	scratch__write("gc.log", log);
	assert_int_equal(
		analysis__of_logs((const char *[]){ "gc.log" }, 1, &options, &report, &error), 0);
	script__jvm(script, 100, "g1", NULL);
	script__task(script, 101, 100, "VM Thread");
	script->now_ns = 1551 * MSEC;
	script__log(script, 100, "%s", log);
	script->now_ns = 2 * SECOND;
	char *logged = list_phases(report), *traced = list_phases(script__report(script, &options));

	assert_string_equal(logged, "Time to safepoint: 100 ms\n"
				    "Pause Young: 200 ms\n"
				    "Safepoint outside the pause: 30 ms\n"
				    "Time to safepoint: 10 ms\n"
				    "Safepoint ThreadDump: 40 ms\n");
	assert_string_equal(traced, logged);
	free(logged);
	free(traced);
}

TEST(a_quoted_and_wrapped_dump_counts_each_thread_once)
{
#define DUMP                                                                                       \
	"> \"main\" #1 prio=5\r\n> \"Gang worker#0 (Parallel GC Threads)\" nid=0x1\r\n"            \
	"> \"Gang worker#0 (Parallel\r\n> CMS Threads)\" nid=0x2\r\n"                              \
	"> \"Gang worker#1 (Parallel CMS Threads)\"\r\n> nid=0x3\r\n"
	const struct report_options options = { .gc_id = UNKNOWN, .thread_dump = "dump" };
	const char *path = "gc.log";
	struct report *report;
	struct error error;

	scratch__write(path, "1.000: [GC 900K->100K(2000K), 0.0100000 secs]\n");
	scratch__write("dump", DUMP DUMP);
	assert_int_equal(analysis__of_logs(&path, 1, &options, &report, &error), 0);
	assert_int_equal(report->jvms->parallel_workers, 1);
	assert_int_equal(report->jvms->concurrent_workers, 2);
	report__free(report);
	scratch__write("dump", "\"main\" #1\n");
	assert_true(analysis__of_logs(&path, 1, &options, &report, &error) < 0);
	assert_non_null(strstr(error.message, "names no GC thread"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ticks_prove_nothing_about_short_pauses),
		cmocka_unit_test(a_serial_pause_is_work),
		cmocka_unit_test(waiting_is_shown_but_no_cause_is_guessed),
		cmocka_unit_test(many_brief_pauses_show_what_one_cannot),
		cmocka_unit_test(time_outside_the_timed_work_suggests_the_log),
		cmocka_unit_test(a_stop_beyond_its_pause_is_not_put_down_to_the_log),
		cmocka_unit_test(high_sys_names_page_faults_only_with_regrowth),
		cmocka_unit_test(regrowth_shows_in_the_sum_of_tiny_pauses),
		cmocka_unit_test(safepoints_as_slow_as_the_pauses_blame_no_thread),
		cmocka_unit_test(safepoints_count_no_time_twice),
		cmocka_unit_test(a_full_collection_is_damage_only_for_a_concurrent_collector),
		cmocka_unit_test(cms_yielding_is_not_starvation),
		cmocka_unit_test(endless_names_and_huge_figures_are_bounded),
		cmocka_unit_test(suspects_are_the_longest_with_a_sign_that_are_not_listed_already),
		cmocka_unit_test(
			a_second_concurrent_phase_is_shown_if_it_is_puzzling_and_stops_are_few),
		cmocka_unit_test(memory_given_back_counts_when_a_safepoint_follows_it),
		SCRATCH_TEST(a_log_cuts_and_names_safepoints_as_its_trace_does),
		SCRATCH_TEST(a_quoted_and_wrapped_dump_counts_each_thread_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
