/* Stopped, stalled and denied time, on recordings whose answers are known. */
#include "support/script.h"
#include "support/unit.h"

enum {
	JVM = 100,
	VM,
	WORKER,
	COMPILER,
	FIRST_APP = 110,
	APPS = 6,
	HOG = 200,
	HOG_2,
	MOST_CPUS = 4,
};

#define START_MS 1000
#define assert_ms(ns, ms) assert_in_range(ns, (ms)*MSEC - MIN(ms, 1) * MSEC, (ms)*MSEC + MSEC)

static struct script *script;
static struct report *report;
static struct report_phase *listed;

static void stage(uint32_t cpus, const char *collector)
{
	script = script__new(-1, cpus);
	script__jvm(script, JVM, collector, NULL);
	script__task(script, JVM, JVM, "java");
	script__task(script, VM, JVM, "VM Thread");
	script__task(script, WORKER, JVM, strcmp(collector, "zgc") ? "GC Thread#0" : "ZWorker#0");
	script__task(script, COMPILER, JVM, "C2 CompilerThre");
	for (int i = 0; i < APPS; i++) {
		AUTO_FREE char *name = xasprintf(i ? "exec-%d" : "acceptor", i);

		script__task(script, FIRST_APP + i, JVM, name);
	}
	script__task(script, HOG, HOG, "backup");
	script__task(script, HOG_2, HOG_2, "cron");
	/* A CPU is known to be idle only once it has switched. */
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		script__run(script, cpu, HOG);
		script__switch(script, cpu, 0, LEAVE_SLEEPING);
	}
	script->now_ns = START_MS * MSEC;
}

static void pass(int64_t ms)
{
	script->now_ns += ms * MSEC;
}

static void wake(uint16_t cpu, uint32_t tid)
{
	script__event(script, EVENT_WAKEUP, tid, cpu, NULL);
}

static const struct report_jvm *conclude(void)
{
	report = script__report(script, NULL);
	phases__append(&listed, report->jvms);
	return report->jvms;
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

static bool is_ruled_out(enum cause wanted)
{
	arr_each (cause, report->jvms->verdict.ruled_out)
		if (*cause == wanted)
			return true;
	return false;
}

TEST(a_hog_on_one_of_two_cpus_denies_half_and_is_named_with_the_pool)
{
	stage(2, "g1");
	script__run(script, 0, FIRST_APP + 1);
	script__run(script, 1, HOG);
	wake(0, FIRST_APP + 2);
	wake(0, FIRST_APP + 3);
	pass(4000);
	const struct report_jvm *jvm = conclude();
	const struct finding *verdict = jvm->verdict.findings;

	assert_ms(jvm->harm.denied_ns, 2000);
	assert_int_equal(jvm->verdict.severity, SEVERITY_SERIOUS);
	assert_int_equal(verdict->cause, CAUSE_OTHER_PROCESS);
	assert_int_equal(verdict->victim, VICTIM_APPLICATION);
	assert_true(starts_with(verdict->summary, "It is not the GC"));
	assert_int_equal(jvm->culprits[verdict->culprits->culprit].pid, HOG);
	assert_int_equal(arrlen(verdict->pools), 1);
	assert_string_equal(verdict->pools->name, "exec-*");
	assert_ms(verdict->pools->denied_ns, 2000);
	assert_true(is_ruled_out(CAUSE_CPU_QUOTA) && !is_ruled_out(CAUSE_OTHER_PROCESS));
}

TEST(a_jvm_that_fills_its_cpus_is_saturated_and_healthy)
{
	stage(2, "g1");
	script__run(script, 0, FIRST_APP);
	script__run(script, 1, COMPILER);
	wake(0, FIRST_APP + 1);
	wake(1, FIRST_APP + 2);
	pass(4000);
	const struct report_jvm *jvm = conclude();

	assert_int_equal(jvm->harm.denied_ns, 0);
	assert_int_equal(jvm->verdict.severity, SEVERITY_HEALTHY);
	assert_int_equal(jvm->verdict.findings->cause, CAUSE_NONE);
	assert_null(jvm->verdict.findings->advice);
	assert_non_null(jvm->verdict.saturation);
}

TEST(busy_neighbours_deny_nothing_while_a_cpu_is_free)
{
	stage(4, "g1");
	script__run(script, 0, HOG);
	script__run(script, 1, HOG_2);
	script__run(script, 2, FIRST_APP);
	wake(2, FIRST_APP + 1);
	wake(3, FIRST_APP + 2);
	pass(4000);
	assert_int_equal(conclude()->harm.denied_ns, 0);
}

TEST(only_the_process_that_threads_queue_behind_is_blamed)
{
	stage(2, "g1");
	script__run(script, 0, HOG);
	script__run(script, 1, HOG_2);
	wake(1, FIRST_APP);
	pass(4000);
	const struct report_jvm *jvm = conclude();

	assert_ms(jvm->harm.denied_ns, 4000);
	assert_int_equal(arrlen(jvm->verdict.findings->culprits), 1);
	assert_int_equal(jvm->culprits[jvm->verdict.findings->culprits->culprit].pid, HOG_2);
}

/* Whoever runs while the JVM is throttled is no culprit. */
TEST(a_wait_that_the_kernel_says_was_throttled_goes_to_the_quota)
{
	stage(1, "g1");
	script__run(script, 0, FIRST_APP);
	for (int period = 0; period < 40; period++) {
		pass(30);
		script__switch(script, 0, HOG, LEAVE_RUNNABLE);
		pass(70);
		script__event(script, EVENT_THROTTLED, FIRST_APP, 0, &(int64_t){ 70 * MSEC });
		script__switch(script, 0, FIRST_APP, LEAVE_RUNNABLE);
	}
	const struct report_jvm *jvm = conclude();

	assert_ms(jvm->harm.denied_ns, 2800);
	assert_int_equal(jvm->verdict.findings->cause, CAUSE_CPU_QUOTA);
	assert_int_equal(arrlen(jvm->verdict.findings), 1);
	assert_true(is_ruled_out(CAUSE_OTHER_PROCESS) && !is_ruled_out(CAUSE_CPU_QUOTA));
}

TEST(a_freeze_between_collections_is_serious_in_a_long_trace)
{
	stage(1, "g1");
	script__run(script, 0, VM);
	script__switch(script, 0, 0, LEAVE_STOPPED);
	pass(700);
	script__run(script, 0, VM);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	pass(60000);
	const struct report_jvm *jvm = conclude();

	assert_ms(jvm->harm.denied_ns, 700);
	assert_ms(jvm->harm.longest_ns, 700);
	assert_int_equal(jvm->verdict.severity, SEVERITY_SERIOUS);
	assert_int_equal(jvm->verdict.findings->cause, CAUSE_FROZEN);
	assert_false(jvm->trace->still_frozen);
}

TEST(a_jvm_that_is_left_stopped_is_told_how_to_go_on)
{
	stage(1, "g1");
	script__run(script, 0, FIRST_APP);
	script__switch(script, 0, 0, LEAVE_STOPPED);
	pass(3000);
	assert_non_null(strstr(conclude()->verdict.findings->advice[0], "kill -CONT 100"));
}

TEST(a_thaw_ends_the_freeze_of_a_thread_that_it_does_not_wake)
{
	stage(2, "g1");
	for (uint16_t cpu = 0; cpu < 2; cpu++) {
		script__run(script, cpu, FIRST_APP + cpu);
		script__switch(script, cpu, 0, LEAVE_FROZEN);
	}
	pass(200);
	script__run(script, 0, FIRST_APP);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	pass(5000);
	assert_ms(conclude()->harm.denied_ns, 200);
}

TEST(a_polled_freeze_counts_once_beside_the_events_of_it)
{
	Rec__Freeze freeze = REC__FREEZE__INIT;

	stage(1, "g1");
	pass(400);
	script__run(script, 0, FIRST_APP);
	script__switch(script, 0, 0, LEAVE_FROZEN);
	pass(600);
	freeze.pid = JVM;
	freeze.start_ns = SCRIPT_START + START_MS * MSEC;
	freeze.end_ns = SCRIPT_START + script->now_ns;
	RECORD_FACT(script->recorder, freezes, &freeze);
	script__run(script, 0, FIRST_APP);
	pass(100000);
	const struct report_jvm *jvm = conclude();

	assert_ms(jvm->harm.denied_ns, 1000);
	assert_ms(jvm->harm.longest_ns, 1000);
}

TEST(a_pause_is_stopped_time_and_not_denied_too)
{
	stage(1, "g1");
	script__run(script, 0, HOG);
	wake(0, FIRST_APP);
	wake(0, WORKER);
	pass(300);
	script__phase(script, JVM, 7, "Pause Young (Normal) (G1 Evacuation Pause) 90M->20M(256M)",
		      START_MS * MSEC);
	pass(200);
	const struct report_jvm *jvm = conclude();

	assert_ms(jvm->harm.stopped_ns, 300);
	assert_ms(jvm->harm.denied_ns, 200);
}

TEST(missing_events_forbid_a_clean_bill)
{
	stage(1, "g1");
	script__event(script, EVENT_LOSS_BEGIN, 0, 0, NULL);
	pass(3000);
	script__event(script, EVENT_LOSS_END, 0, 0, &(int64_t){ 1000 });
	const struct report_jvm *jvm = conclude();

	assert_int_equal(jvm->verdict.severity, SEVERITY_UNKNOWN);
	assert_int_equal(jvm->verdict.findings->cause, CAUSE_UNKNOWN);
	assert_null(jvm->verdict.ruled_out);
}

/* The VM thread works for 10 ms, loses its CPU to `preempter` for 40, and then works `rest_us`. */
static int64_t stop_with_preemption(uint32_t preempter, int64_t rest_us)
{
	int64_t total_ns = 50 * MSEC + rest_us * USEC;

	stage(1, "g1");
	script__run(script, 0, VM);
	pass(10);
	script__run(script, 0, preempter);
	pass(40);
	script__switch(script, 0, VM, LEAVE_SLEEPING);
	script->now_ns += rest_us * USEC;
	script__log(script, JVM,
		    "[%" PRId64 "ns][info][safepoint] Safepoint \"ThreadDump\", Time since last: 1 "
		    "ns, Reaching safepoint: 0 ns, At safepoint: %" PRId64 " ns, Total: %" PRId64
		    " ns\n",
		    (int64_t)SCRIPT_START + script->now_ns, total_ns, total_ns);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	pass(100);

	int64_t stopped_ns = conclude()->harm.stopped_ns;

	clean_up(NULL);
	return stopped_ns;
}

TEST(a_stop_ends_when_the_released_threads_run)
{
	assert_ms(stop_with_preemption(FIRST_APP, 50), 10);
	assert_ms(stop_with_preemption(HOG, 50), 50);
	/* That thread was in native code, since the VM thread had work left. */
	assert_ms(stop_with_preemption(FIRST_APP, 5000), 55);
}

TEST(a_sleeper_that_wakes_as_the_late_thread_arrives_is_not_blamed)
{
	stage(2, "g1");
	script__run(script, 0, FIRST_APP);
	pass(100);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	script__run(script, 1, FIRST_APP + 1);
	script->now_ns += 20 * USEC;
	script__switch(script, 1, 0, LEAVE_SLEEPING);
	script__log(script, JVM,
		    "[%" PRId64
		    "ns][info][safepoint] Safepoint \"Cleanup\", Time since last: 1 ns, "
		    "Reaching safepoint: 100020000 ns, At safepoint: 0 ns, Total: 100020000 ns\n",
		    (int64_t)SCRIPT_START + script->now_ns);
	pass(100);
	const struct report_jvm *jvm = conclude();

	assert_string_equal(jvm->threads[listed->late_thread].name, "acceptor");
	assert_int_equal(jvm->verdict.findings->cause, CAUSE_SAFEPOINT_DELAY);
}

static void log_stall(int64_t ms)
{
	script__log(script, JVM,
		    "[%" PRId64 "ns][info][gc] Allocation Stall (exec-1) %" PRId64 ".000ms\n",
		    (int64_t)SCRIPT_START + script->now_ns, ms);
}

TEST(a_stall_waits_for_the_phase_that_begins_in_it_and_stalls_overlap)
{
	stage(1, "zgc");
	script__run(script, 0, WORKER);
	pass(100);
	script__phase(script, JVM, 3, "Concurrent Mark", START_MS * MSEC);
	script__run(script, 0, HOG);
	pass(900);
	script__phase(script, JVM, 4, "Concurrent Mark", (START_MS + 102) * MSEC);
	log_stall(910);
	log_stall(500);
	script__switch(script, 0, WORKER, LEAVE_SLEEPING);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	pass(100);
	const struct report_jvm *jvm = conclude();
	const struct report_phase *worst = report_jvm__worst_phase(jvm);

	assert_ms(jvm->harm.stalled_ns, 910);
	assert_int_equal(jvm->verdict.findings->cause, CAUSE_OTHER_PROCESS);
	assert_ms(worst->wall_ns, 910);
	assert_int_equal(worst->awaited.gc_id, 4);
	assert_string_equal(
		jvm->verdict.damage[0],
		"2 allocation stalls: 1410 ms in all, the longest 910 ms. That one waited "
		"for GC(4) Concurrent Mark, which lost 898 ms of 898 ms.");
}

/* Where each thread is: a CPU, or asleep. */
struct machine {
	int cpus, cpu_of[APPS];
	uint64_t random;
};

static int draw(struct machine *machine, int below)
{
	machine->random = machine->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (int)((machine->random >> 33) % (uint64_t)below);
}

/* No CPU idles: each is given to one of its threads or to the hog. Returns the share denied. */
static double reschedule(struct machine *machine)
{
	int cpu = draw(machine, machine->cpus), thread = draw(machine, APPS), running = 0,
	    awake = 0;
	uint32_t holder = script->running[cpu], next = HOG + 10 + cpu;
	bool sleeps = holder < HOG && draw(machine, 3) == 0;

	if (machine->cpu_of[thread] < 0)
		wake(machine->cpu_of[thread] = draw(machine, machine->cpus), FIRST_APP + thread);
	if (machine->cpu_of[thread] == cpu && draw(machine, 3))
		next = FIRST_APP + thread;
	if (next != holder) {
		script__switch(script, cpu, next, sleeps ? LEAVE_SLEEPING : LEAVE_RUNNABLE);
		if (sleeps)
			machine->cpu_of[holder - FIRST_APP] = -1;
	}
	for (cpu = 0; cpu < machine->cpus; cpu++)
		running += script->running[cpu] < HOG;
	for (thread = 0; thread < APPS; thread++)
		awake += machine->cpu_of[thread] >= 0;
	return (double)MIN(awake - running, machine->cpus - running) /
	       MAX(MIN(awake, machine->cpus), 1);
}

TEST(denied_time_is_the_formula_on_random_schedules)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct machine machine = { (int)(seed % MOST_CPUS) + 1, .random = seed };
		double expected_ns = 0;

		memset(machine.cpu_of, -1, sizeof(machine.cpu_of));
		stage(machine.cpus, "g1");
		for (int cpu = 0; cpu < machine.cpus; cpu++) {
			script__task(script, HOG + 10 + cpu, HOG, "backup");
			script__run(script, cpu, HOG + 10 + cpu);
		}
		for (int step = 0; step < 2000; step++) {
			double share = reschedule(&machine);
			int64_t ns = draw(&machine, 3000) * USEC;

			script->now_ns += ns;
			expected_ns += share * (double)ns;
		}
		assert_in_range(conclude()->harm.denied_ns, expected_ns - USEC, expected_ns + USEC);
		clean_up(NULL);
	}
}

#define CASE(test) cmocka_unit_test_teardown(test, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_hog_on_one_of_two_cpus_denies_half_and_is_named_with_the_pool),
		CASE(a_jvm_that_fills_its_cpus_is_saturated_and_healthy),
		CASE(busy_neighbours_deny_nothing_while_a_cpu_is_free),
		CASE(only_the_process_that_threads_queue_behind_is_blamed),
		CASE(a_wait_that_the_kernel_says_was_throttled_goes_to_the_quota),
		CASE(a_freeze_between_collections_is_serious_in_a_long_trace),
		CASE(a_jvm_that_is_left_stopped_is_told_how_to_go_on),
		CASE(a_thaw_ends_the_freeze_of_a_thread_that_it_does_not_wake),
		CASE(a_polled_freeze_counts_once_beside_the_events_of_it),
		CASE(a_pause_is_stopped_time_and_not_denied_too),
		CASE(missing_events_forbid_a_clean_bill),
		CASE(a_stop_ends_when_the_released_threads_run),
		CASE(a_sleeper_that_wakes_as_the_late_thread_arrives_is_not_blamed),
		CASE(a_stall_waits_for_the_phase_that_begins_in_it_and_stalls_overlap),
		CASE(denied_time_is_the_formula_on_random_schedules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
