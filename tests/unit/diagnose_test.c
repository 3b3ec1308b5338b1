/* The diagnosis of a trace, on accounts that are written by hand. */
#include "diagnose/diagnose.h"
#include "model/groups.h"
#include "support/unit.h"

static struct report *report;
static struct report_jvm *jvm;
static struct grouping grouping;

/* A phase that lost `lost_ms` to `cause` and the JVM's one culprit. The rest is work. */
struct sketch {
	enum phase_kind kind;
	int64_t gc_id, start_ms, wall_ms;
	enum cause cause;
	int64_t lost_ms;
	unsigned traits;
};

static int begin(void **state)
{
	(void)state;
	report = report__new();
	jvm = arraddnptr(report->jvms, 1);
	report_jvm__init(jvm);
	jvm->source = "log";
	jvm->phases = spool__new(&report->store);
	jvm->trace = xcalloc(1, sizeof(*jvm->trace));
	jvm->trace->measures = ~0U;
	arrput(jvm->culprits, ((struct culprit){ .pid = 200, .name = "a hsperfdata" }));
	return 0;
}

static int end(void **state)
{
	(void)state;
	report__free(report);
	return 0;
}

static void add(struct sketch sketch)
{
	struct account account = { 0 };
	struct report_phase phase = { .kind = sketch.kind,
				      .traits = sketch.traits,
				      .name = phase_kind_names[sketch.kind],
				      .gc_id = sketch.gc_id,
				      .start_ns = sketch.start_ms * MSEC,
				      .wall_ns = sketch.wall_ms * MSEC,
				      .account = &account,
				      .late_thread = NOBODY };

	account__blame(&account, CAUSE_NONE, NOBODY, (sketch.wall_ms - sketch.lost_ms) * MSEC);
	account__blame(&account, sketch.cause, 0, sketch.lost_ms * MSEC);
	grouping__add(&grouping, &phase);
	phase_list__add(jvm->phases, phase.start_ns, &phase);
	account__release(&account);
}

#define ADD(...) add((struct sketch){ __VA_ARGS__ })

static const struct finding *conclude(void)
{
	spool__close(jvm->phases);
	grouping__finish(&grouping, jvm);
	diagnose(report);
	return jvm->verdict.findings;
}

TEST(the_worst_pause_is_the_one_that_lost_most_to_the_verdict)
{
	ADD(PHASE_PAUSE, 1, 1000, 500);
	ADD(PHASE_PAUSE, 2, 2000, 410, CAUSE_OTHER_PROCESS, 400);
	assert_int_equal(conclude()->cause, CAUSE_OTHER_PROCESS);
	assert_int_equal(report_jvm__worst_phase(jvm)->gc_id, 2);
	assert_int_equal(arrlen(jvm->worst.stop), 1);
	assert_int_equal(jvm->worst.stop->gc_id, 2);
}

TEST(with_no_cause_the_worst_is_the_longest_and_of_equals_the_first)
{
	ADD(PHASE_PAUSE, 1, 1000, 100, CAUSE_OTHER_PROCESS, 10);
	for (int64_t id = 2; id < 7; id++)
		ADD(PHASE_PAUSE, id, id * 1000, 200);
	ADD(PHASE_CONCURRENT, 7, 7000, 900);
	assert_int_equal(conclude()->cause, CAUSE_NONE);
	assert_int_equal(arrlen(jvm->worst.holding), 3);
	for (int i = 0; i < 3; i++)
		assert_int_equal(jvm->worst.holding[i].gc_id, 2 + i);
	assert_int_equal(jvm->worst.concurrent->gc_id, 7);
}

TEST(the_worst_stop_has_all_its_pieces_and_none_of_its_neighbours)
{
	ADD(PHASE_PAUSE, 1, 990, 10);
	ADD(PHASE_SAFEPOINT, 1, 1000, 5, .traits = TRAIT_TIME_TO_SAFEPOINT);
	ADD(PHASE_STALL, UNKNOWN, 1002, 250);
	ADD(PHASE_PAUSE, 1, 1005, 300);
	ADD(PHASE_CONCURRENT, 1, 1100, 50);
	ADD(PHASE_SAFEPOINT, 1, 1305, 20);
	ADD(PHASE_PAUSE, 2, 1325, 30);
	conclude();
	assert_int_equal(arrlen(jvm->worst.stop), 3);
	assert_int_equal(jvm->worst.stop[0].wall_ns, 5 * MSEC);
	assert_int_equal(jvm->worst.stop[1].position, report_jvm__worst_phase(jvm)->position);
	assert_int_equal(jvm->worst.stop[2].wall_ns, 20 * MSEC);
}

TEST(a_stall_can_be_the_worst_but_pacing_cannot)
{
	ADD(PHASE_PAUSE, 1, 1000, 10);
	ADD(PHASE_STALL, UNKNOWN, 1005, 200);
	ADD(PHASE_SAFEPOINT, 1, 1010, 5);
	ADD(PHASE_STALL, UNKNOWN, 2000, 900, .traits = TRAIT_PACING);
	conclude();
	assert_int_equal(arrlen(jvm->worst.holding), 3);
	assert_int_equal(report_jvm__worst_phase(jvm)->wall_ns, 200 * MSEC);
	assert_int_equal(arrlen(jvm->worst.stop), 1);
	assert_int_equal(jvm->worst.stop->kind, PHASE_STALL);
}

TEST(with_no_stop_the_worst_is_concurrent)
{
	ADD(PHASE_CONCURRENT, 1, 1000, 10);
	conclude();
	assert_int_equal(report_jvm__worst_phase(jvm)->kind, PHASE_CONCURRENT);
	assert_null(jvm->worst.stop);
}

TEST(damage_is_what_follows_a_starved_phase_closely)
{
	ADD(PHASE_STALL, UNKNOWN, 100, 70);
	ADD(PHASE_CONCURRENT, 4, 1000, 800, CAUSE_APP_THREADS, 700);
	ADD(PHASE_STALL, UNKNOWN, 1500, 30);
	ADD(PHASE_STALL, UNKNOWN, 2700, 50);
	ADD(PHASE_STALL, UNKNOWN, 2900, 90);
	assert_int_equal(conclude()->cause, CAUSE_APP_THREADS);
	assert_int_equal(arrlen(jvm->verdict.damage), 1);
	assert_string_equal(jvm->verdict.damage[0],
			    "2 allocation stalls, 80 ms in all. The longest, 50 ms, followed GC(4) "
			    "concurrent, which lost 700 ms of 800 ms.");
}

TEST(every_cause_can_be_the_verdict_and_has_advice)
{
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++) {
		ADD(PHASE_PAUSE, 1, 1000, 500, cause, 450);
		const struct finding *finding = conclude();

		assert_int_equal(finding->cause, cause);
		assert_true(starts_with(finding->summary, causes[cause].summary));
		assert_non_null(finding->advice);
		end(NULL);
		begin(NULL);
	}
}

TEST(advice_follows_the_kind_of_a_culprit_and_not_its_name)
{
	static const struct {
		enum cause cause;
		enum culprit_kind kind;
		const char *advice;
	} cases[] = {
		{ CAUSE_LOG_WRITE, CULPRIT_FILE, "Move " },
		{ CAUSE_LOG_WRITE, CULPRIT_STREAM, "The log goes to " },
		{ CAUSE_DISK_IO, CULPRIT_FILE, "Find what keeps the disk " },
		{ CAUSE_DISK_IO, CULPRIT_PERFDATA, "Add -XX:+PerfDisableSharedMem" },
		{ CAUSE_FROZEN, CULPRIT_SIGNAL, "Find what stops " },
		{ CAUSE_FROZEN, CULPRIT_FREEZER, "Find what freezes " },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		jvm->culprits->kind = cases[i].kind;
		ADD(PHASE_PAUSE, 1, 1000, 500, cases[i].cause, 450);
		assert_true(starts_with(conclude()->advice[0], cases[i].advice));
		end(NULL);
		begin(NULL);
	}
}

TEST(what_was_not_measured_is_not_ruled_out)
{
	jvm->trace->measures &= ~MEASURE_STEAL;
	ADD(PHASE_PAUSE, 1, 1000, 500);
	conclude();
	assert_int_equal(arrlen(jvm->verdict.not_measurable), 1);
	assert_int_equal(jvm->verdict.not_measurable[0], CAUSE_STEAL);
	assert_int_equal(arrlen(jvm->verdict.ruled_out), CAUSE_UNKNOWN - FIRST_CAUSE - 1);
	arr_each (cause, jvm->verdict.ruled_out)
		assert_int_not_equal(*cause, CAUSE_STEAL);
}

TEST(the_log_from_before_a_trace_has_a_verdict_too)
{
	jvm->past = xcalloc(1, sizeof(*jvm->past));
	report_jvm__init(jvm->past);
	jvm->past->signs = xcalloc(1, sizeof(*jvm->past->signs));
	total__add(&jvm->past->signs->stopped[SIGN_UNTIMED], 2 * SECOND);
	assert_int_equal(conclude()->cause, CAUSE_NONE);
	assert_int_equal(jvm->past->verdict.findings->cause, CAUSE_LOG_WRITE);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_worst_pause_is_the_one_that_lost_most_to_the_verdict),
		CASE(with_no_cause_the_worst_is_the_longest_and_of_equals_the_first),
		CASE(the_worst_stop_has_all_its_pieces_and_none_of_its_neighbours),
		CASE(a_stall_can_be_the_worst_but_pacing_cannot),
		CASE(with_no_stop_the_worst_is_concurrent),
		CASE(damage_is_what_follows_a_starved_phase_closely),
		CASE(every_cause_can_be_the_verdict_and_has_advice),
		CASE(advice_follows_the_kind_of_a_culprit_and_not_its_name),
		CASE(what_was_not_measured_is_not_ruled_out),
		CASE(the_log_from_before_a_trace_has_a_verdict_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
