#include <stdio.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "diagnose/diagnose.h"
#include "diff/diff.h"
#include "diff/significance.h"
#include "support/sample_report.h"
#include "support/script.h"
#include "support/unit.h"

static float **sample_sets; /* for the test to free */

static const float *samples(const float *values, size_t count)
{
	arrput(sample_sets, NULL);
	arr_append(arrlast(sample_sets), values, count);
	return arrlast(sample_sets);
}

#define SAMPLES(...) samples((float[]){ __VA_ARGS__ }, COUNT_OF(((float[]){ __VA_ARGS__ })))

static struct sample_shape calm(int64_t pauses, unsigned seed)
{
	return (struct sample_shape){ pauses, 10 * MSEC, 10 * MSEC, .seed = seed };
}

/* The comparison of all pauses, without its name. */
static struct diff_phase compare(struct sample_shape first, struct sample_shape second,
				 const char *in_summary)
{
	struct report *before = sample_report(first), *after = sample_report(second);
	struct error error;
	struct diff *diff;

	assert_int_equal(diff__new(before, after, NULL, &diff, &error), 0);
	struct diff_phase pauses = diff->jvms->pauses;
	if (!strstr(diff->jvms->summary, in_summary))
		fail_msg("no '%s' in: %s", in_summary, diff->jvms->summary);
	diff__free(diff);
	report__free(before);
	report__free(after);
	return pauses;
}

/* Each expected value is a count of arrangements. */
TEST(small_sets_get_exact_p_values)
{
	struct test_result apart =
		significance__of_shift(SAMPLES(1, 2, 3, 4, 5), SAMPLES(6, 7, 8, 9, 10));

	assert_float_equal(apart.p, 2.0 / 252, 1e-7);
	assert_int_equal(apart.direction, 1);
	assert_float_equal(significance__of_shift(SAMPLES(3, 5, 6), SAMPLES(1, 2, 4)).p, 4.0 / 20,
			   1e-7);
	assert_float_equal(significance__of_shift(SAMPLES(1, 1, 1), SAMPLES(1, 2, 2)).p, 8.0 / 20,
			   1e-7);
	assert_float_equal(significance__of_shift(SAMPLES(4, 4, 4), SAMPLES(4, 4)).p, 1, 1e-7);
	assert_float_equal(significance__of_tail(SAMPLES(1, 2, 3, 4), SAMPLES(5, 6, 7, 8), 0.5).p,
			   2.0 / 70, 1e-7);
	arr_each (set, sample_sets)
		arrfree(*set);
	arrfree(sample_sets);
}

TEST(equal_runs_seldom_differ)
{
	int alarms = 0;

	for (unsigned seed = 0; seed < 300; seed++) {
		enum change change =
			compare(calm(5 + seed, seed), calm(5 + seed / 3, seed + 1000), "").change;

		alarms += change != CHANGE_NONE && change != CHANGE_TOO_FEW;
	}
	assert_in_range(alarms, 0, 15);
}

TEST(few_samples_are_said_to_be_few)
{
	struct sample_shape slow = calm(3, 1);

	slow.queued_ns = SECOND;
	assert_int_equal(compare(slow, calm(3, 2), "too few samples").change, CHANGE_TOO_FEW);
	slow.pauses = 8;
	assert_int_equal(compare(slow, calm(10, 2), "only 8 and 10 samples").change, CHANGE_FASTER);
	assert_int_equal(compare(calm(0, 1), calm(9, 2), "ran only after").change, CHANGE_NEW);
}

TEST(a_quota_that_hits_only_the_tail_is_found)
{
	struct sample_shape limited = calm(1000, 1);

	limited.throttled_ns = 80 * MSEC;
	limited.throttled_every = 50;
	struct diff_phase fixed = compare(limited, calm(1000, 2), "throttled by quota");
	assert_int_equal(fixed.change, CHANGE_FASTER);
	assert_int_equal(fixed.sides[BEFORE].mean_parts_ns[CAUSE_CPU_QUOTA], 80 * MSEC / 50);
	assert_int_equal(compare(calm(1000, 2), limited, "got slower").change, CHANGE_SLOWER);
}

TEST(a_certain_but_tiny_shift_is_no_change)
{
	struct sample_shape later = calm(20000, 2);

	later.work_ns += 300 * USEC;
	struct diff_phase pauses = compare(calm(20000, 1), later, "No phase clearly changed");
	assert_true(pauses.p < 0.001);
	assert_int_equal(pauses.change, CHANGE_NONE);
}

static void add_jvm(struct report *report, struct report *other, const char *name, int64_t pid)
{
	other->jvms->name = name;
	other->jvms->pid = pid;
	arrput(report->jvms, arrpop(other->jvms));
}

TEST(jvms_pair_by_name_or_by_choice)
{
	struct report *before = report__new(), *after = report__new(), *parts[4];
	int32_t *pids = NULL;
	struct error error;
	struct diff *diff;

	before->input = after->input = "x.rec";
	for (int i = 0; i < 4; i++)
		parts[i] = sample_report(calm(10 << i, i));
	add_jvm(before, parts[0], "kafka", 1);
	add_jvm(before, parts[1], "zookeeper", 2);
	add_jvm(after, parts[2], "broker", 3);
	add_jvm(after, parts[3], "broker", 4);
	assert_true(diff__new(before, after, NULL, &diff, &error) < 0);
	assert_non_null(strstr(error.message, "-p PID"));

	arrput(pids, 2);
	arrput(pids, 3);
	assert_int_equal(diff__new(before, after, pids, &diff, &error), 0);
	assert_int_equal(diff->jvms->pauses.sides[BEFORE].times.count, 20);
	assert_int_equal(diff->jvms->pauses.sides[AFTER].times.count, 40);
	diff__free(diff);

	before->jvms->name = "broker";
	assert_int_equal(diff__new(before, after, NULL, &diff, &error), 0);
	assert_int_equal(diff->jvms->pauses.sides[AFTER].times.count, 120);
	assert_string_equal(diff->notes[0], "zookeeper ran only before, and is left out.");
	diff__free(diff);
	arrfree(pids);
	report__free(before);
	report__free(after);
	for (int i = 0; i < 4; i++)
		report__free(parts[i]);
}

/* Takes one sample for every ten phases, as happens past some millions. */
static void thin(struct report_group *group)
{
	for (ptrdiff_t i = 0; i < arrlen(group->wall_ms) / 10; i++)
		group->wall_ms[i] = group->wall_ms[10 * i + 5];
	arr_truncate(group->wall_ms, arrlen(group->wall_ms) / 10);
	group->phases_per_sample = 10;
}

TEST(a_run_that_is_only_sampled_keeps_its_weight)
{
	struct sample_shape slow = { 2000, 40 * MSEC, 10 * MSEC };
	struct report *before = sample_report(calm(2000, 1)), *after = sample_report(calm(2000, 1));
	struct report *restarts[] = { sample_report(slow), sample_report(slow) };
	struct error error;
	struct diff *diff;

	thin(restarts[AFTER]->jvms->groups);
	add_jvm(before, restarts[BEFORE], before->jvms->name, 2);
	add_jvm(after, restarts[AFTER], after->jvms->name, 2);
	assert_int_equal(diff__new(before, after, NULL, &diff, &error), 0);
	assert_int_equal(diff->jvms->pauses.sides[AFTER].times.count, 4000);
	assert_true(diff->jvms->pauses.p > 0.5);
	diff__free(diff);
	report__free(before);
	report__free(after);
	report__free(restarts[BEFORE]);
	report__free(restarts[AFTER]);
}

#define STAMP "[%lldns][%lldns][info]"
#define YOUNG                                                                                      \
	STAMP "[gc] GC(%d) Pause Young (Normal) (G1 Evacuation Pause) 90M->20M(256M) 20.000ms\n"
#define SAFEPOINT                                                                                  \
	STAMP "[safepoint] Safepoint \"%s\", Time since last: 1 ns, Reaching safepoint: 3000000 "  \
	      "ns, At safepoint: 30000000 ns, Total: 33000000 ns\n"

/* Ten pauses and ten thread dumps, in a trace; and the same lines, or the pauses', in a log. */
static void trace_and_log(bool log_safepoints, struct report **trace, struct report **log)
{
	struct script *script = script__new(-1, 1);
	int fd = memfd_create("gc.log", MFD_CLOEXEC);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	struct error error;

	script__jvm(script, 100, "g1", NULL);
	for (int i = 0; i < 20; i++) {
		const char *operation = i % 2 ? "ThreadDump" : "G1CollectForAllocation";
		long long now_ns = script->now_ns += SECOND;

		if (i % 2 == 0) {
			script__log(script, 100, YOUNG, SCRIPT_START + now_ns, now_ns, i);
			dprintf(fd, YOUNG, SCRIPT_START + now_ns, now_ns, i);
		}
		now_ns = script->now_ns += 10 * MSEC;
		script__log(script, 100, SAFEPOINT, SCRIPT_START + now_ns, now_ns, operation);
		if (log_safepoints)
			dprintf(fd, SAFEPOINT, SCRIPT_START + now_ns, now_ns, operation);
	}
	*trace = script__report(script, NULL);
	assert_int_equal(analysis__of_logs((const char *[]){ path }, 1,
					   &(struct report_options){ .gc_id = UNKNOWN }, log,
					   &error),
			 0);
	diagnose(*log);
	close(fd);
	free(path);
}

/* Returns how many phases were compared. */
static ptrdiff_t expect_no_difference(bool log_safepoints)
{
	struct report *trace, *log;
	struct error error;
	struct diff *diff;
	bool noted = false;

	trace_and_log(log_safepoints, &trace, &log);
	assert_int_equal(diff__new(log, trace, NULL, &diff, &error), 0);
	arr_each (phase, diff->jvms->phases) {
		assert_int_equal(phase->sides[BEFORE].times.count, phase->sides[AFTER].times.count);
		assert_int_equal(phase->sides[BEFORE].times.total_ns,
				 phase->sides[AFTER].times.total_ns);
	}
	assert_null(strstr(diff->jvms->summary, "ran only"));
	arr_each (note, diff->notes)
		noted |= starts_with(*note, "Before: No safepoints were logged");
	assert_int_equal(noted, !log_safepoints);
	ptrdiff_t compared = arrlen(diff->jvms->phases);

	diff__free(diff);
	report__free(trace);
	report__free(log);
	return compared;
}

TEST(a_log_equals_the_trace_that_holds_its_lines)
{
	assert_int_equal(expect_no_difference(true), 4);
}

TEST(safepoints_that_were_not_logged_are_not_taken_for_none)
{
	assert_int_equal(expect_no_difference(false), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_sets_get_exact_p_values),
		cmocka_unit_test(equal_runs_seldom_differ),
		cmocka_unit_test(few_samples_are_said_to_be_few),
		cmocka_unit_test(a_quota_that_hits_only_the_tail_is_found),
		cmocka_unit_test(a_certain_but_tiny_shift_is_no_change),
		cmocka_unit_test(jvms_pair_by_name_or_by_choice),
		cmocka_unit_test(a_run_that_is_only_sampled_keeps_its_weight),
		cmocka_unit_test(a_log_equals_the_trace_that_holds_its_lines),
		cmocka_unit_test(safepoints_that_were_not_logged_are_not_taken_for_none),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
