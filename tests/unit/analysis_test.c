/* The join and the verdict, on recordings whose answers are known. */
#include "support/script.h"
#include "support/unit.h"

enum {
	JVM = 100,
	VM,
	WORKER,
	WORKER_2,
	APP,
	COMPILER,
	MARKER,
	CONCURRENT,
	HOG = 200,
	HOG_2
};

#define YOUNG "Pause Young (Normal) (G1 Evacuation Pause) 90M->20M(256M)"
#define PART(phase, cause) ((phase)->account->parts[cause] / MSEC)

static struct script *script;
static struct report *report;
static struct report_phase *listed;

static void stage(uint32_t cpus, const char *const *flags)
{
	static const char *const names[] = { "java",	       "VM Thread",   "GC Thread#0",
					     "GC Thread#1",    "http-nio-17", "C2 CompilerThre",
					     "G1 Main Marker", "G1 Conc#0" };

	script = script__new(-1, cpus);
	script__jvm(script, JVM, "g1", flags);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		script__task(script, JVM + i, JVM, names[i]);
	script__task(script, HOG, HOG, "backup");
	script__task(script, HOG_2, HOG_2, "GC Thread#0");
	script->now_ns = 1000 * MSEC;
}

static void pass(int64_t ms)
{
	script->now_ns += ms * MSEC;
}

static void wake(uint16_t cpu, uint32_t tid)
{
	script__event(script, EVENT_WAKEUP, tid, cpu, NULL);
}

/* Logs the phase as having begun where stage() left off, and analyses. */
static const struct report_phase *conclude(const char *name)
{
	if (name)
		script__phase(script, JVM, 7, name, 1000 * MSEC);
	pass(100);
	report = script__report(script, NULL);
	phases__append(&listed, report->jvms);
	return listed;
}

static int clean_up(void **state)
{
	(void)state;
	report_phases__free(listed);
	listed = NULL;
	report__free(report);
	report = NULL;
	return 0;
}

static const struct finding *verdict(void)
{
	return report->jvms->verdict.findings;
}

static const struct culprit *culprit(int rank)
{
	return &report->jvms->culprits[verdict()->culprits[rank].culprit];
}

static bool mentions(const char *const *sentences, const char *text)
{
	for (ptrdiff_t i = 0; i < arrlen(sentences); i++)
		if (strstr(sentences[i], text))
			return true;
	return false;
}

TEST(two_running_workers_are_all_work)
{
	stage(2, NULL);
	script__run(script, 0, WORKER);
	script__run(script, 1, WORKER_2);
	pass(200);
	const struct report_phase *phase = conclude(YOUNG);
	assert_int_equal(phase->start_ns, SCRIPT_START + 1000 * MSEC);
	assert_int_equal(PART(phase, CAUSE_NONE), 200);
	assert_int_equal(phase->account->cpu_by_role[ROLE_GC_WORKER], 400 * MSEC);
	assert_int_equal(phase->account->undisturbed_ns, 200 * MSEC);
	assert_int_equal(verdict()->cause, CAUSE_GC_WORK);
	assert_int_equal(arrlen(report->jvms->verdict.ruled_out), CAUSE_UNKNOWN - 1);
}

TEST(one_of_two_waiting_loses_half)
{
	stage(2, NULL);
	script__run(script, 0, WORKER);
	script__run(script, 1, HOG);
	wake(1, WORKER_2);
	pass(200);
	const struct report_phase *phase = conclude(YOUNG);
	assert_int_equal(PART(phase, CAUSE_NONE), 100);
	assert_int_equal(PART(phase, CAUSE_OTHER_PROCESS), 100);
	assert_int_equal(phase->account->undisturbed_ns, 100 * MSEC);
}

TEST(blame_is_by_time_held_across_migrations_and_never_by_name)
{
	stage(2, NULL);
	script__run(script, 0, HOG);
	script__run(script, 1, HOG_2);
	wake(0, WORKER);
	pass(150);
	script__event(script, EVENT_MIGRATE, WORKER, 1, NULL);
	pass(50);
	script__switch(script, 1, WORKER, LEAVE_RUNNABLE);
	pass(20);
	conclude(YOUNG);
	assert_int_equal(verdict()->cause, CAUSE_OTHER_PROCESS);
	assert_int_equal(culprit(0)->pid, HOG);
	assert_float_equal(verdict()->culprits[0].share, 0.75, 1e-6);
	assert_int_equal(culprit(1)->pid, HOG_2);
}

TEST(a_reused_tid_is_another_culprit)
{
	stage(1, NULL);
	script__run(script, 0, HOG);
	wake(0, WORKER);
	pass(50);
	script__switch(script, 0, 0, LEAVE_DEAD);
	script__task(script, HOG, HOG, "cron");
	script__run(script, 0, HOG);
	pass(150);
	conclude(YOUNG);
	assert_string_equal(culprit(0)->name, "cron");
	assert_string_equal(culprit(1)->name, "backup");
}

TEST(throttling_is_kept_apart_from_queueing)
{
	stage(1, NULL);
	script__run(script, 0, WORKER);
	pass(20);
	script__switch(script, 0, HOG, LEAVE_THROTTLED);
	pass(180);
	script__event(script, EVENT_THROTTLED, WORKER, 0, (int64_t[]){ 110 * MSEC });
	script__switch(script, 0, WORKER, LEAVE_RUNNABLE);
	const struct report_phase *phase = conclude(YOUNG);
	assert_int_equal(PART(phase, CAUSE_CPU_QUOTA), 110);
	assert_int_equal(PART(phase, CAUSE_OTHER_PROCESS), 70);
	assert_int_equal(report->jvms->threads[WORKER - JVM].ns[STATE_THROTTLED], 110 * MSEC);
	assert_int_equal(report->jvms->threads[WORKER - JVM].ns[STATE_RUNQUEUE], 70 * MSEC);
	assert_int_equal(verdict()[0].cause, CAUSE_CPU_QUOTA);
	assert_int_equal(verdict()[1].cause, CAUSE_OTHER_PROCESS);
}

static enum cause verdict_on_shared_cpu(uint32_t cpus)
{
	stage(cpus, NULL);
	script__run(script, 0, WORKER);
	wake(0, WORKER_2);
	pass(200);
	conclude(YOUNG);
	return verdict()->cause;
}

TEST(siblings_on_the_only_cpu_lose_nothing)
{
	assert_int_equal(verdict_on_shared_cpu(1), CAUSE_GC_WORK);
}

/* Three workers take turns on one CPU, in runs of that length. Returns what fewer would save. */
static int64_t waste_of_turns(int64_t run_us)
{
	static const uint32_t workers[] = { WORKER, WORKER_2, CONCURRENT + 1 };

	stage(1, NULL);
	script__task(script, workers[2], JVM, "GC Thread#2");
	for (size_t i = 0; i < COUNT_OF(workers); i++)
		wake(0, workers[i]);
	for (int64_t turn = 0; turn < 300000 / run_us; turn++) {
		script__switch(script, 0, workers[turn % 3], LEAVE_RUNNABLE);
		script->now_ns += run_us * USEC;
	}
	int64_t wasted_ms = PART(conclude(YOUNG), CAUSE_TOO_MANY_GC_THREADS);

	clean_up(NULL);
	return wasted_ms;
}

TEST(too_many_workers_lose_only_their_brief_runs)
{
	assert_int_equal(waste_of_turns(3000), 0);
	assert_in_range(waste_of_turns(100), 299, 300);
}

TEST(a_workers_figures_leave_out_the_vm_threads)
{
	stage(1, NULL);
	script__run(script, 0, HOG);
	wake(0, VM);
	pass(60);
	wake(0, WORKER);
	pass(20);
	script__switch(script, 0, WORKER, LEAVE_RUNNABLE);
	pass(12);
	const struct report_phase *phase = conclude(YOUNG);
	AUTO_FREE char *reading = report_phase__reading(report->jvms, phase);

	assert_string_equal(reading, "In this phase 1 worker ran 12 ms, queued 20 ms.");
}

TEST(siblings_beside_an_idle_cpu_are_stacked)
{
	assert_int_equal(verdict_on_shared_cpu(2), CAUSE_WORKERS_STACKED);
	assert_true(mentions(verdict()->evidence, "on CPU 0 while CPU 1 had idle"));
}

TEST(steal_is_found_in_a_run)
{
	stage(1, NULL);
	script__run(script, 0, WORKER);
	pass(200);
	script__event(script, EVENT_RUN, WORKER, 0,
		      (int64_t[EVENT_MAX_VALUES]){ [RUN_STEAL_NS] = 120 * MSEC });
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	assert_int_equal(PART(conclude(YOUNG), CAUSE_STEAL), 120);
	assert_int_equal(verdict()->cause, CAUSE_STEAL);
	assert_int_equal(report->jvms->threads[WORKER - JVM].ns[STATE_ON_CPU], 80 * MSEC);
}

TEST(a_slow_idle_cpu_is_not_called_steal_without_proof)
{
	stage(1, NULL);
	wake(0, WORKER);
	pass(200);
	script__switch(script, 0, WORKER, LEAVE_RUNNABLE);
	conclude(YOUNG);
	assert_int_equal(verdict()->cause, CAUSE_UNKNOWN);
}

TEST(system_time_without_faults_is_work)
{
	stage(1, NULL);
	script__run(script, 0, WORKER);
	pass(200);
	script__event(script, EVENT_RUN, WORKER, 0, (int64_t[EVENT_MAX_VALUES]){ 180 * MSEC, 4 });
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	assert_int_equal(PART(conclude(YOUNG), CAUSE_NONE), 199);
}

static void block_the_vm_thread(uint8_t how, const char *const *flags)
{
	stage(1, flags);
	script__run(script, 0, VM);
	pass(5);
	script__switch(script, 0, 0, how);
	pass(3000);
	script__run(script, 0, VM);
	conclude(YOUNG);
}

TEST(each_way_of_blocking_has_its_cause)
{
	static const struct {
		uint8_t how;
		enum cause cause;
	} cases[] = {
		{ LEAVE_SLEEPING, CAUSE_NONE },
		{ LEAVE_SLEEPING | LEAVE_IN_WRITE, CAUSE_LOG_WRITE },
		{ LEAVE_UNINTERRUPTIBLE | LEAVE_IOWAIT | LEAVE_IN_WRITE, CAUSE_LOG_WRITE },
		{ LEAVE_UNINTERRUPTIBLE | LEAVE_IOWAIT | LEAVE_IN_FAULT, CAUSE_DISK_IO },
		{ LEAVE_UNINTERRUPTIBLE | LEAVE_MEMSTALL, CAUSE_MEMORY_RECLAIM },
		{ LEAVE_UNINTERRUPTIBLE, CAUSE_UNKNOWN },
		{ LEAVE_STOPPED, CAUSE_FROZEN },
		{ LEAVE_FROZEN, CAUSE_FROZEN },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		block_the_vm_thread(cases[i].how, NULL);
		assert_int_equal(verdict()->cause, cases[i].cause ?: CAUSE_GC_WORK);
		assert_in_range(PART(listed, cases[i].cause), 3000, 3005);
		clean_up(NULL);
	}
}

TEST(advice_leaves_out_what_is_set)
{
	block_the_vm_thread(LEAVE_SLEEPING | LEAVE_IN_WRITE, NULL);
	assert_true(mentions(verdict()->advice, "-Xlog:async"));
	clean_up(NULL);
	block_the_vm_thread(LEAVE_SLEEPING | LEAVE_IN_WRITE,
			    (const char *[]){ "Xlog:async", "true", NULL });
	assert_false(mentions(verdict()->advice, "-Xlog:async"));
	assert_true(mentions(verdict()->advice, "/var/log/gc.log"));
}

TEST(lost_events_make_time_unknown)
{
	stage(1, NULL);
	script__run(script, 0, WORKER);
	pass(50);
	script__event(script, EVENT_LOSS_BEGIN, 0, 0, NULL);
	pass(120);
	script__event(script, EVENT_LOSS_END, 0, 0, (int64_t[]){ 42 });
	for (uint32_t tid = JVM; tid <= CONCURRENT; tid++)
		if (tid != WORKER)
			script__event(script, EVENT_STATE, tid, 0, NULL);
	pass(30);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	const struct report_phase *phase = conclude(YOUNG);
	assert_int_equal(report->lost_events, 42);
	assert_int_equal(PART(phase, CAUSE_UNKNOWN), 120);
	assert_int_equal(PART(phase, CAUSE_NONE), 80);
	assert_int_equal(phase->account->undisturbed_ns, UNKNOWN);
	assert_int_equal(verdict()->cause, CAUSE_UNKNOWN);
	assert_null(report->jvms->verdict.ruled_out);
}

TEST(a_starved_cycle_yields_to_pauses_and_is_linked_to_its_damage)
{
	stage(1, NULL);
	script__run(script, 0, APP);
	wake(0, CONCURRENT);
	pass(400);
	script__run(script, 0, WORKER);
	pass(100);
	script__phase(script, JVM, 8, "Pause Full (G1 Compaction Pause) 250M->90M(256M)",
		      1400 * MSEC);
	script__switch(script, 0, CONCURRENT, LEAVE_SLEEPING);
	pass(50);
	const struct report_phase *phase = conclude("Concurrent Mark From Roots");
	assert_int_equal(PART(phase, CAUSE_APP_THREADS), 400);
	assert_int_equal(PART(phase, PART_NESTED_PAUSE), 100);
	assert_int_equal(PART(phase, CAUSE_NONE), 50);
	assert_string_equal(culprit(0)->name, "http-nio-*");
	assert_true(mentions(report->jvms->verdict.damage, "1 full collection"));
}

static void see_safepoint(uint32_t safepoint_state, int64_t run_ms)
{
	script__safepoint(script, JVM, safepoint_state, run_ms * MSEC);
}

TEST(the_late_thread_is_not_one_that_runs_on_in_native_code)
{
	stage(2, NULL);
	script__run(script, 0, APP);
	script__run(script, 1, JVM);
	see_safepoint(1, 0);
	pass(300);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	script__run(script, 0, VM);
	pass(1);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	see_safepoint(0, 1);
	const struct report_phase *phase = conclude(NULL);
	assert_int_equal(phase->kind, PHASE_SAFEPOINT);
	assert_int_equal(PART(phase, CAUSE_SAFEPOINT_DELAY), 300);
	assert_string_equal(culprit(0)->name, "http-nio-17");
}

TEST(a_thread_that_never_arrives_is_the_late_one)
{
	stage(1, NULL);
	script__run(script, 0, APP);
	script__switch(script, 0, 0, LEAVE_UNINTERRUPTIBLE | LEAVE_MEMSTALL);
	see_safepoint(1, 0);
	pass(200);
	assert_int_equal(PART(conclude(NULL), CAUSE_MEMORY_RECLAIM), 300);
}

TEST(a_long_wait_for_nobody_known_is_not_work)
{
	stage(1, NULL);
	see_safepoint(1, 0);
	pass(200);
	assert_int_equal(PART(conclude(NULL), CAUSE_UNKNOWN), 300);
	assert_int_equal(verdict()->cause, CAUSE_UNKNOWN);
}

TEST(a_late_thread_that_was_queued_is_not_the_cause)
{
	stage(1, NULL);
	script__run(script, 0, HOG);
	wake(0, CONCURRENT);
	pass(300);
	script__switch(script, 0, CONCURRENT, LEAVE_RUNNABLE);
	pass(1);
	script__switch(script, 0, HOG, LEAVE_SLEEPING);
	script__log(
		script, JVM,
		"[%lldns][%lldns][info][safepoint] Safepoint \"ThreadDump\", Time since last: 5 "
		"ns, Reaching "
		"safepoint: 301000000 ns, Cleanup: 0 ns, At safepoint: 0 ns, Total: 301000000 ns\n",
		SCRIPT_START + script->now_ns, (long long)script->now_ns);
	const struct report_phase *phase = conclude(NULL);
	assert_int_equal(verdict()->cause, CAUSE_OTHER_PROCESS);
	char *reading = report_phase__reading(report->jvms, phase);
	assert_string_equal(reading,
			    "G1 Conc#0 (tid 107) was the last to arrive: it was queued for a CPU.");
	free(reading);
}

TEST(a_write_that_blocks_after_the_logged_pause_is_found)
{
	stage(1, NULL);
	script__run(script, 0, VM);
	pass(10);
	script__phase(script, JVM, 7, YOUNG, 1000 * MSEC);
	script__switch(script, 0, 0, LEAVE_SLEEPING | LEAVE_IN_WRITE);
	see_safepoint(2, 10);
	pass(200);
	script__run(script, 0, VM);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	see_safepoint(0, 0);
	const struct report_phase *phases = conclude(NULL);
	assert_int_equal(arrlen(phases), 2);
	assert_int_equal(phases[1].gc_id, 7);
	assert_int_equal(PART(&phases[1], CAUSE_LOG_WRITE), 200);
	assert_int_equal(report->jvms->pauses.total_ns, 10 * MSEC);
}

TEST(a_rounded_stamp_is_placed_by_the_vm_threads_run)
{
	stage(1, NULL);
	script->now_ns = 1000350 * USEC;
	script__run(script, 0, VM);
	script->now_ns += 60 * USEC;
	script__log(script, JVM, "[1.000s][info][gc] GC(3) Pause Mark Start 0.020ms\n");
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	assert_int_equal(conclude(NULL)->start_ns, SCRIPT_START + 1000370 * USEC);
}

TEST(a_phase_that_outlasts_the_trace_is_explained)
{
	stage(1, NULL);
	script__run(script, 0, HOG);
	wake(0, CONCURRENT);
	pass(2900);
	const struct report_phase *phase = conclude(NULL);
	assert_true(phase->kind == PHASE_CONCURRENT && phase->traits & TRAIT_UNFINISHED);
	assert_int_equal(PART(phase, CAUSE_OTHER_PROCESS), 3000);
	assert_int_equal(verdict()->cause, CAUSE_OTHER_PROCESS);
}

TEST(an_empty_log_is_not_believed_of_busy_workers)
{
	stage(1, NULL);
	script__run(script, 0, WORKER);
	assert_null(conclude(NULL));
	assert_int_equal(verdict()->cause, CAUSE_UNKNOWN);
}

TEST(switches_from_before_the_jvm_was_followed_are_not_waits)
{
	Rec__Jvm later = REC__JVM__INIT;

	stage(1, NULL);
	script__switch(script, 0, WORKER, LEAVE_RUNNABLE);
	script__switch(script, 0, 0, LEAVE_RUNNABLE);
	pass(1);
	later.pid = JVM;
	SET_FIELD(&later, followed_ns, SCRIPT_START + script->now_ns);
	RECORD_FACT(script->recorder, jvms, &later);
	pass(500);
	script__run(script, 0, WORKER);
	conclude(NULL);
	assert_int_equal(report->jvms->threads[WORKER - JVM].ns[STATE_RUNQUEUE], 0);
	assert_int_equal(report->jvms->threads[WORKER - JVM].ns[STATE_BLOCKED], 500 * MSEC);
}

TEST(two_pauses_with_one_stamp_keep_their_order)
{
	stage(1, NULL);
	for (int i = 0; i < 2; i++) {
		script->now_ns = (999600 + 700 * i) * USEC;
		script__run(script, 0, VM);
		script->now_ns += 60 * USEC;
		script__log(script, JVM, "[1.000s][info][gc] GC(3) Pause %s 0.020ms\n",
			    i ? "Relocate Start" : "Mark End");
		script__switch(script, 0, 0, LEAVE_SLEEPING);
		if (!i)
			script__log(script, JVM,
				    "[1.000s][info][gc] GC(3) Concurrent Select Relocation Set "
				    "0.600ms\n");
	}
	const struct report_phase *phases = conclude(NULL);
	assert_string_equal(phases[0].name, "Pause Mark End");
	assert_in_range(phases[0].start_ns - SCRIPT_START, 999600 * USEC, 999640 * USEC);
	assert_in_range(phases[2].start_ns - SCRIPT_START, 1000300 * USEC, 1000340 * USEC);
}

TEST(brief_stacking_as_workers_wake_is_no_alarm)
{
	stage(2, NULL);
	for (int gc_id = 0; gc_id < 100; gc_id++) {
		script__run(script, 0, WORKER);
		wake(0, WORKER_2);
		pass(6);
		script__switch(script, 0, WORKER_2, LEAVE_SLEEPING);
		script__switch(script, 0, 0, LEAVE_SLEEPING);
		script__phase(script, JVM, gc_id, YOUNG, script->now_ns - 6 * MSEC);
		pass(50);
	}
	assert_int_equal(PART(conclude(NULL), CAUSE_WORKERS_STACKED), 3);
	assert_int_equal(verdict()->cause, CAUSE_ALLOCATION_RATE);
	assert_int_equal(arrlen(report->jvms->verdict.findings), 1);
}

TEST(a_write_that_blocks_between_safepoints_is_found)
{
	stage(1, NULL);
	script__run(script, 0, VM);
	script__switch(script, 0, 0, LEAVE_SLEEPING | LEAVE_IN_WRITE);
	pass(300);
	script__run(script, 0, VM);
	pass(5);
	script__phase(script, JVM, 7, YOUNG, 1300 * MSEC);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	assert_int_equal(PART(conclude(NULL), CAUSE_LOG_WRITE), 300);
	assert_int_equal(verdict()->cause, CAUSE_LOG_WRITE);
}

TEST(a_safepoint_state_that_no_jvm_has_is_skipped)
{
	stage(1, NULL);
	see_safepoint(3, 0);
	pass(10);
	see_safepoint(2, 0);
	pass(50);
	see_safepoint(3, 0);
	pass(50);
	see_safepoint(0, 0);
	assert_int_equal(conclude(NULL)->wall_ns, 100 * MSEC);
	assert_int_equal(arrlen(listed), 1);
}

TEST(a_pause_may_straddle_the_last_sighting_of_a_safepoint)
{
	stage(1, NULL);
	script__run(script, 0, VM);
	pass(20);
	see_safepoint(1, 5);
	pass(20);
	conclude(YOUNG);
	assert_int_equal(report->jvms->pauses.total_ns, 40 * MSEC);
	arr_each (phase, listed)
		assert_true(phase->start_ns + phase->wall_ns <= report->end_ns);
}

TEST(a_safepoint_first_seen_late_in_its_pause_is_not_counted_again)
{
	stage(1, NULL);
	script__run(script, 0, VM);
	pass(200);
	see_safepoint(2, 10);
	pass(5);
	see_safepoint(0, 0);
	conclude(YOUNG);
	assert_int_equal(arrlen(listed), 1);
}

/* A log tells of a phase only at its end, and no more than a minute of facts is read ahead. */
TEST(a_phase_of_minutes_is_known_from_its_start)
{
	stage(1, NULL);
	script__run(script, 0, CONCURRENT);
	for (int second = 0; second < 300; second++) {
		pass(250);
		script__switch(script, 0, APP, LEAVE_RUNNABLE);
		pass(750);
		script__switch(script, 0, CONCURRENT, LEAVE_RUNNABLE);
		script__flush(script);
	}
	const struct report_phase *phase = conclude("Concurrent Mark From Roots");
	assert_int_equal(PART(phase, CAUSE_NONE), 75000);
	assert_int_equal(PART(phase, CAUSE_APP_THREADS), 225000);
	assert_int_equal(phase->account->cpu_by_role[ROLE_APP], 225 * SECOND);
}

TEST(the_longest_phases_keep_their_lanes_wherever_they_come)
{
	stage(1, NULL);
	script__run(script, 0, WORKER);
	for (int gc_id = 0; gc_id < 200; gc_id++) {
		int64_t ms = 1 + gc_id * 37 % 200;

		pass(ms);
		script__phase(script, JVM, gc_id, YOUNG, script->now_ns - ms * MSEC);
	}
	conclude(NULL);
	assert_int_equal(arrlen(listed), 200);
	arr_each (phase, listed) {
		assert_int_equal(phase->gc_id, phase - listed);
		assert_int_equal(arrlen(phase->lanes) > 0, phase->wall_ns > 190 * MSEC);
		assert_int_equal(phase->detailed, phase->wall_ns > 180 * MSEC);
	}
}

TEST(no_gc_still_lists_the_threads)
{
	stage(1, NULL);
	script__run(script, 0, APP);
	assert_null(conclude(NULL));
	assert_int_equal(verdict()->cause, CAUSE_NONE);
	assert_non_null(strstr(verdict()->summary, "no GC"));
	assert_int_equal(report->jvms->threads[APP - JVM].ns[STATE_ON_CPU], 100 * MSEC);
	assert_int_equal(report->jvms->threads[APP - JVM].ns[STATE_BLOCKED], 1000 * MSEC);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, clean_up)
	const struct CMUnitTest tests[] = {
		CASE(two_running_workers_are_all_work),
		CASE(one_of_two_waiting_loses_half),
		CASE(blame_is_by_time_held_across_migrations_and_never_by_name),
		CASE(a_reused_tid_is_another_culprit),
		CASE(throttling_is_kept_apart_from_queueing),
		CASE(siblings_on_the_only_cpu_lose_nothing),
		CASE(too_many_workers_lose_only_their_brief_runs),
		CASE(a_workers_figures_leave_out_the_vm_threads),
		CASE(siblings_beside_an_idle_cpu_are_stacked),
		CASE(steal_is_found_in_a_run),
		CASE(a_slow_idle_cpu_is_not_called_steal_without_proof),
		CASE(system_time_without_faults_is_work),
		CASE(each_way_of_blocking_has_its_cause),
		CASE(advice_leaves_out_what_is_set),
		CASE(lost_events_make_time_unknown),
		CASE(a_starved_cycle_yields_to_pauses_and_is_linked_to_its_damage),
		CASE(the_late_thread_is_not_one_that_runs_on_in_native_code),
		CASE(a_thread_that_never_arrives_is_the_late_one),
		CASE(a_long_wait_for_nobody_known_is_not_work),
		CASE(a_late_thread_that_was_queued_is_not_the_cause),
		CASE(a_write_that_blocks_after_the_logged_pause_is_found),
		CASE(a_rounded_stamp_is_placed_by_the_vm_threads_run),
		CASE(a_phase_that_outlasts_the_trace_is_explained),
		CASE(an_empty_log_is_not_believed_of_busy_workers),
		CASE(switches_from_before_the_jvm_was_followed_are_not_waits),
		CASE(two_pauses_with_one_stamp_keep_their_order),
		CASE(brief_stacking_as_workers_wake_is_no_alarm),
		CASE(a_write_that_blocks_between_safepoints_is_found),
		CASE(a_safepoint_state_that_no_jvm_has_is_skipped),
		CASE(a_pause_may_straddle_the_last_sighting_of_a_safepoint),
		CASE(a_safepoint_first_seen_late_in_its_pause_is_not_counted_again),
		CASE(a_phase_of_minutes_is_known_from_its_start),
		CASE(the_longest_phases_keep_their_lanes_wherever_they_come),
		CASE(no_gc_still_lists_the_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
