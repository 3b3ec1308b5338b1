/* The analysis of a running capture, fed the chunks of scripted recordings. */
#include <sanitizer/allocator_interface.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "support/simulation.h"
#include "support/unit.h"

enum {
	JVM = 100,
	VM,
	CONCURRENT,
	APP,
	HOG = 200,
};

/* What the reports of one feed said of its first JVM. Names are valid only with the feed. */
struct replay {
	struct feed *feed;
	struct report_phase *phases;
	int64_t ns[STATE_COUNT]; /* of all its threads */
	int64_t end_ns;
	int jvms; /* in the last report */
};

static void take_report(struct replay *replay, bool last)
{
	const struct report *report = feed__report(replay->feed, last);

	if (!report)
		return;
	assert_int_equal(report->start_ns, replay->end_ns ?: SCRIPT_START);
	replay->end_ns = report->end_ns;
	replay->jvms = (int)arrlen(report->jvms);
	if (!replay->jvms)
		return;
	phases__append(&replay->phases, report->jvms);
	arr_each (thread, report->jvms->threads)
		for (int state = 0; state < STATE_COUNT; state++)
			replay->ns[state] += thread->ns[state];
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct report_phase *)a)->start_ns,
		       ((const struct report_phase *)b)->start_ns);
}

/* Takes a report after each chunk of facts. The chunks that were closed within `gap` are dropped.
 */
static struct replay replay_fd(int fd, struct interval gap)
{
	struct replay replay = { feed__new(SECOND, true) };
	struct chunk **chunks = chunks_of_fd(fd);

	arr_each (each, chunks) {
		const struct chunk *chunk = *each;
		int64_t time_ns = chunk->time_ns - SCRIPT_START;

		if (time_ns > gap.start_ns && time_ns <= gap.end_ns &&
		    chunk->kind != CHUNK_KEYFRAME) {
			feed__add_gap(replay.feed);
			continue;
		}
		feed__add(replay.feed, chunk);
		if (chunk->kind == CHUNK_FACTS)
			take_report(&replay, false);
	}
	take_report(&replay, true);
	arr_sort(replay.phases, by_start);
	chunks__free(chunks);
	close(fd);
	return replay;
}

static struct replay replay_script(struct script *script)
{
	return replay_fd(script__end(script), (struct interval){ 0 });
}

static void end_replay(struct replay *replay)
{
	report_phases__free(replay->phases);
	feed__free(replay->feed);
}

/* Names a task again, as each keyframe does. */
static void restate(struct script *script, uint32_t tid, uint32_t pid, const char *name)
{
	Rec__Task task = REC__TASK__INIT;

	task.time_ns = SCRIPT_START + script->now_ns;
	task.born_ns = SCRIPT_START;
	task.tid = tid;
	task.pid = pid;
	task.name = task.process_name = (char *)name;
	RECORD_FACT(script->recorder, tasks, &task);
	script__event(script, EVENT_STATE, tid, 0, NULL);
}

static void restate_all(struct script *script)
{
	restate(script, VM, JVM, "VM Thread");
	restate(script, CONCURRENT, JVM, "G1 Conc#0");
	restate(script, APP, JVM, "main");
	restate(script, HOG, HOG, "backup");
}

static struct script *stage(void)
{
	struct script *script = script__new(-1, 1);

	script__jvm(script, JVM, "g1", NULL);
	restate_all(script);
	return script;
}

/* Time passes as in a capture: with a flush each half second, and a keyframe every five. */
static void pass(struct script *script, int64_t ns)
{
	int64_t end_ns = script->now_ns + ns, next_ns;

	while ((next_ns = roundup(script->now_ns + 1, SECOND / 2)) <= end_ns) {
		script->now_ns = next_ns;
		script__flush(script);
		if (next_ns % (5 * SECOND) == 0) {
			recorder__keyframe(script->recorder, SCRIPT_START + next_ns);
			restate_all(script);
		}
	}
	script->now_ns = end_ns;
}

static void pause_for(struct script *script, int gc_id, int64_t ns)
{
	script__run(script, 0, VM);
	pass(script, ns);
	script__phase(script, JVM, gc_id, "Pause Young", script->now_ns - ns);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
}

TEST(a_feed_finds_what_the_whole_recording_does)
{
	for (uint64_t seed = 1; seed <= 6; seed++) {
		struct simulation plan = { 1 + seed % 3, 1 + seed % 2, 1 + seed, 6,
					   seed % 4,	 600000,       seed };
		struct script *script = script__new(-1, plan.cpus);
		struct report_phase *whole = NULL;
		struct error error;
		int64_t on_cpu_ns = 0;

		simulation__play(&plan, script, NULL);

		int fd = script__end(script);
		struct report *report = report_of_fd(fd, NULL, &error);
		struct replay replay = replay_fd(fd, (struct interval){ 0 });

		phases__append(&whole, report->jvms);
		assert_true(arrlen(whole) > 5);
		assert_int_equal(arrlen(replay.phases), arrlen(whole));
		for (ptrdiff_t i = 0; i < arrlen(whole); i++) {
			assert_int_equal(replay.phases[i].start_ns, whole[i].start_ns);
			assert_memory_equal(replay.phases[i].account->parts,
					    whole[i].account->parts,
					    sizeof(whole[i].account->parts));
		}
		arr_each (thread, report->jvms->threads)
			on_cpu_ns += thread->ns[STATE_ON_CPU];
		assert_int_equal(replay.ns[STATE_ON_CPU], on_cpu_ns);
		report_phases__free(whole);
		end_replay(&replay);
		report__free(report);
	}
}

TEST(each_phase_comes_once_and_a_long_one_whole)
{
	struct script *script = stage();

	for (int gc_id = 0; gc_id < 40; gc_id++) {
		pass(script, 700 * MSEC);
		pause_for(script, gc_id, gc_id == 20 ? 18 * SECOND : 10 * MSEC);
	}
	struct replay replay = replay_script(script);

	assert_int_equal(arrlen(replay.phases), 40);
	arr_each (phase, replay.phases) {
		assert_int_equal(phase->gc_id, phase - replay.phases);
		assert_int_equal(phase->account->crew_ns[STATE_ON_CPU], phase->wall_ns);
	}
	end_replay(&replay);
}

/* The worker gets a quarter of its CPU, in turns of that length, for two minutes. */
static struct replay replay_starved_marking(int64_t turn_ns)
{
	struct script *script = stage();

	pass(script, SECOND);
	script__event(script, EVENT_WAKEUP, APP, 0, NULL);
	script__run(script, 0, CONCURRENT);
	while (script->now_ns < 121 * SECOND) {
		pass(script, turn_ns);
		script__switch(script, 0, APP, LEAVE_RUNNABLE);
		pass(script, 3 * turn_ns);
		script__switch(script, 0, CONCURRENT, LEAVE_RUNNABLE);
	}
	script__phase(script, JVM, 1, "Concurrent Mark From Roots", SECOND);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	pass(script, 5 * SECOND);
	return replay_script(script);
}

TEST(spans_are_held_for_a_phase_that_is_not_logged_yet)
{
	struct replay replay = replay_starved_marking(10 * MSEC);
	const struct account *account = replay.phases->account;

	assert_int_equal(account->parts[CAUSE_APP_THREADS], 90 * SECOND);
	assert_int_equal(account->cpu_by_role[ROLE_APP], 90 * SECOND);
	end_replay(&replay);
}

TEST(what_could_not_be_held_is_unknown_and_not_work)
{
	struct replay replay = replay_starved_marking(100 * USEC);
	const int64_t *parts = replay.phases->account->parts;

	assert_in_range(parts[CAUSE_UNKNOWN], 10 * SECOND, 60 * SECOND);
	assert_in_range(parts[CAUSE_APP_THREADS] - 3 * parts[CAUSE_NONE] + MSEC, 0, 2 * MSEC);
	end_replay(&replay);
}

TEST(a_long_wait_for_a_safepoint_names_its_late_thread)
{
	struct script *script = stage();

	pass(script, SECOND);
	script__run(script, 0, APP);
	script__safepoint(script, JVM, 1, 0);
	pass(script, 8 * SECOND);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	script__safepoint(script, JVM, 0, 0);
	pass(script, 10 * SECOND);

	struct replay replay = replay_script(script);

	assert_int_equal(arrlen(replay.phases), 1);
	assert_int_equal(replay.phases->account->parts[CAUSE_SAFEPOINT_DELAY], 8 * SECOND);
	end_replay(&replay);
}

TEST(a_line_that_comes_seconds_late_still_finds_its_spans)
{
	struct script *script = stage();

	script__run(script, 0, HOG);
	pass(script, SECOND);
	script__event(script, EVENT_WAKEUP, VM, 0, NULL);
	pass(script, 200 * MSEC);
	script__switch(script, 0, VM, LEAVE_RUNNABLE);
	script__switch(script, 0, HOG, LEAVE_SLEEPING);
	pass(script, 20 * SECOND);
	script__log(script, JVM, "[1200000000ns][info][gc] GC(1) Pause Young 200.000ms\n");
	pass(script, 5 * SECOND);

	struct replay replay = replay_script(script);

	assert_int_equal(replay.phases->account->parts[CAUSE_OTHER_PROCESS], 200 * MSEC);
	end_replay(&replay);
}

TEST(the_time_of_dropped_chunks_is_unknown)
{
	struct script *script = stage();

	pass(script, SECOND);
	pause_for(script, 1, 12 * SECOND);

	struct replay replay =
		replay_fd(script__end(script), (struct interval){ 6 * SECOND, 10 * SECOND });

	assert_in_range(replay.phases->account->parts[CAUSE_UNKNOWN], 4 * SECOND, 5 * SECOND);
	assert_true(replay.phases->account->parts[CAUSE_NONE] >= 7 * SECOND);
	end_replay(&replay);
}

static void end_jvm(struct script *script, uint32_t pid)
{
	Rec__Jvm fact = REC__JVM__INIT;

	fact.pid = pid;
	SET_FIELD(&fact, uptime_zero_ns, SCRIPT_START);
	SET_FIELD(&fact, exited_ns, SCRIPT_START + script->now_ns);
	RECORD_FACT(script->recorder, jvms, &fact);
}

TEST(a_jvm_that_is_killed_in_a_stop_has_it_reported_and_then_goes)
{
	struct script *script = stage();

	pass(script, SECOND);
	script__run(script, 0, VM);
	script__switch(script, 0, 0, LEAVE_SLEEPING | LEAVE_IN_WRITE);
	script__safepoint(script, JVM, 2, 0);
	pass(script, 40 * SECOND);
	end_jvm(script, JVM);
	pass(script, 10 * SECOND);

	struct replay replay = replay_script(script);

	assert_int_equal(arrlen(replay.phases), 1);
	arr_each (phase, replay.phases) {
		assert_true(phase->traits & TRAIT_UNFINISHED);
		assert_int_equal(phase->account->parts[CAUSE_LOG_WRITE], 40 * SECOND);
	}
	assert_int_equal(replay.jvms, 0);
	end_replay(&replay);
}

/* In each tenth of a second a new process, a new thread or a new JVM holds up a pause. */
static void churn(struct script *script, uint32_t step)
{
	uint32_t tid = 1000 + step;
	char name[32];

	snprintf(name, sizeof(name), "job-%u-x", step);
	if (step % 20 == 1)
		script__jvm(script, tid, "serial", NULL);
	script__task(script, tid, step % 2 ? tid : JVM, name);
	script__run(script, 0, tid);
	script__event(script, EVENT_WAKEUP, VM, 0, NULL);
	pass(script, 50 * MSEC);
	script__switch(script, 0, VM, LEAVE_DEAD);
	script__phase(script, JVM, (int)step, "Pause Young", script->now_ns - 50 * MSEC);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	if (step % 20 == 1)
		end_jvm(script, tid);
	pass(script, 50 * MSEC);
}

TEST(memory_stays_flat_while_tasks_and_jvms_come_and_go)
{
	struct script *script = stage();
	size_t early_bytes = 0, late_bytes = 0;
	int64_t phases = 0;
	char name[32];

	for (uint32_t step = 0; step < 12000; step++)
		churn(script, step);

	int fd = script__end(script);
	struct chunk **chunks = chunks_of_fd(fd);
	struct feed *feed = feed__new(SECOND, true);

	arr_each (chunk, chunks) {
		size_t *most = (*chunk)->time_ns < SCRIPT_START + 400 * SECOND ? &early_bytes
									       : &late_bytes;

		feed__add(feed, *chunk);

		const struct report *report = feed__report(feed, chunk == &arrlast(chunks));

		if (!report)
			continue;
		phases_each (phase, report->jvms) {
			snprintf(name, sizeof(name), "job-%lld-x", (long long)phases++);
			assert_string_equal(
				report->jvms->culprits[phase->account->blames->culprit].name, name);
		}
		*most = MAX(*most, __sanitizer_get_current_allocated_bytes());
	}
	assert_int_equal(phases, 12000);
	assert_true(late_bytes < early_bytes + 50000);
	feed__free(feed);
	chunks__free(chunks);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_feed_finds_what_the_whole_recording_does),
		cmocka_unit_test(each_phase_comes_once_and_a_long_one_whole),
		cmocka_unit_test(spans_are_held_for_a_phase_that_is_not_logged_yet),
		cmocka_unit_test(what_could_not_be_held_is_unknown_and_not_work),
		cmocka_unit_test(a_long_wait_for_a_safepoint_names_its_late_thread),
		cmocka_unit_test(a_line_that_comes_seconds_late_still_finds_its_spans),
		cmocka_unit_test(the_time_of_dropped_chunks_is_unknown),
		cmocka_unit_test(a_jvm_that_is_killed_in_a_stop_has_it_reported_and_then_goes),
		cmocka_unit_test(memory_stays_flat_while_tasks_and_jvms_come_and_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
