/* What `watch` saves and says, when scripted recordings are played to it as a capture. */
#include <json-c/json.h>
#include <sched.h>

#include "analysis/analysis.h"
#include "support/scratch.h"
#include "support/script.h"
#include "support/unit.h"
#include "watch/flight.h"

enum {
	JVM = 100,
	VM,
	APP,
};

#define MINUTE (60 * SECOND)
#define PERIOD_NS (250 * MSEC)

static struct script *script;
static int gc_id;
static struct json_object **lines;
static char *text;
static int64_t triggers;

static void state_identities(void)
{
	static const char *const names[] = { "java", "VM Thread", "http-exec-1" };

	script__jvm(script, JVM, "serial", NULL);
	for (uint32_t tid = JVM; tid <= APP; tid++) {
		Rec__Task task = REC__TASK__INIT;

		task.time_ns = SCRIPT_START + script->now_ns;
		task.born_ns = SCRIPT_START;
		task.tid = tid;
		task.pid = JVM;
		task.name = task.process_name = (char *)names[tid - JVM];
		RECORD_FACT(script->recorder, tasks, &task);
	}
}

/* How each thread is off its CPU, for keyframes to say. */
static uint8_t states[APP + 1];
static bool exited;

static void write_keyframe(void)
{
	Rec__Host host = REC__HOST__INIT;

	recorder__keyframe(script->recorder, SCRIPT_START + script->now_ns);
	SET_FIELD(&host, cpus, 1);
	SET_FIELD(&host, measures_throttling, true);
	RECORD_FACT(script->recorder, hosts, &host);
	if (!exited)
		state_identities();
	for (uint32_t tid = JVM; tid <= APP && !exited; tid++) {
		struct event event = { SCRIPT_START + script->now_ns, EVENT_STATE,
				       script->running[0] == tid ? LEAVE_STILL_RUNNING
								 : states[tid],
				       0, tid };

		recorder__add_event(script->recorder, &event);
	}
	script__flush(script);
}

/* Time passes as in a capture: with a flush each half second, and a keyframe every five. */
static void pass(int64_t ns)
{
	int64_t end_ns = script->now_ns + ns, next_ns;

	while ((next_ns = roundup(script->now_ns + 1, SECOND / 2)) <= end_ns) {
		script->now_ns = next_ns;
		script__flush(script);
		if (next_ns % (5 * SECOND) == 0)
			write_keyframe();
	}
	script->now_ns = end_ns;
}

static void leave(uint8_t how)
{
	states[script->running[0]] = how;
	script__switch(script, 0, 0, how);
}

static void pause_for(const char *name, int64_t ns)
{
	leave(LEAVE_SLEEPING);
	script__run(script, 0, VM);
	pass(ns);
	script__phase(script, JVM, gc_id++, name, script->now_ns - ns);
	leave(LEAVE_SLEEPING);
	script__run(script, 0, APP);
}

static void be_healthy(int64_t ns)
{
	for (; ns > 0; ns -= SECOND) {
		pass(995 * MSEC);
		pause_for("Pause Young (Allocation Failure) 30M->10M(40M)", 5 * MSEC);
	}
}

static void pause_once(int64_t ns)
{
	pause_for("Pause Young (Allocation Failure) 30M->10M(40M)", ns);
}

/* Stopped for 90% of the time, and never for long. */
static void spiral(int64_t ns)
{
	for (; ns > 0; ns -= 100 * MSEC) {
		pass(10 * MSEC);
		pause_for("Pause Full (Allocation Failure) 39M->39M(40M)", 90 * MSEC);
	}
}

static void throttle(int64_t ns, int percent_denied)
{
	int64_t held_ns = PERIOD_NS * percent_denied / 100;

	for (; ns > 0; ns -= PERIOD_NS) {
		pass(PERIOD_NS - held_ns);
		leave(LEAVE_THROTTLED);
		pass(held_ns);
		script__event(script, EVENT_THROTTLED, APP, 0, &held_ns);
		script__switch(script, 0, APP, LEAVE_RUNNABLE);
	}
}

/* A signal wakes each thread, to stop it. */
static void freeze(int64_t ns)
{
	leave(LEAVE_STOPPED);
	for (uint32_t tid = JVM; tid < APP; tid++) {
		script__run(script, 0, tid);
		leave(LEAVE_STOPPED);
	}
	pass(ns);
}

static void thaw(void)
{
	for (uint32_t tid = JVM; tid < APP; tid++) {
		script__run(script, 0, tid);
		leave(LEAVE_SLEEPING);
	}
	script__run(script, 0, APP);
}

static void end_jvm(void)
{
	Rec__Jvm fact = REC__JVM__INIT;

	leave(LEAVE_DEAD);
	fact.pid = JVM;
	SET_FIELD(&fact, uptime_zero_ns, SCRIPT_START);
	SET_FIELD(&fact, exited_ns, SCRIPT_START + script->now_ns);
	RECORD_FACT(script->recorder, jvms, &fact);
	exited = true;
}

static int set_up(void **state)
{
	script = script__new(-1, 1);
	exited = false;
	memset(states, LEAVE_SLEEPING, sizeof(states));
	write_keyframe();
	script__run(script, 0, APP);
	be_healthy(20 * SECOND);
	return scratch__enter(state);
}

static const char *field(ptrdiff_t line, const char *pointer)
{
	struct json_object *value = NULL;

	assert_in_range(line, 0, arrlen(lines) - 1);
	assert_int_equal(json_pointer_get(lines[line], pointer, &value), 0);
	return json_object_get_string(value);
}

static int64_t number(ptrdiff_t line, const char *pointer)
{
	return strtoll(field(line, pointer), NULL, 10);
}

static int clean_up(void **state)
{
	arr_each (line, lines)
		json_object_put(*line);
	arrfree(lines);
	free(text);
	return scratch__leave(state);
}

static void announce_both(const struct save *save, const struct report *report, const char *path,
			  FILE *out)
{
	char *line;
	size_t size;
	FILE *json = open_memstream(&line, &size);

	announce__json(save, report, path, json);
	fclose(json);
	arrput(lines, json_tokener_parse(line));
	free(line);
	announce__text(save, report, path, out);
	/* The next file's name must differ, though this clock is sped up. */
	usleep(1000);
}

static void take_report(struct flight *flight, struct feed *feed, struct judges *judges, bool last)
{
	for (const struct chunk *chunk; chunk_ring__read(flight->ring, &chunk);)
		feed__add(feed, chunk);
	const struct report *report = feed__report(feed, last);

	judges__add(judges, report);
	flight__update(flight, report, judges->judged);
	while (flight->saver->waiting)
		sched_yield();
}

static void watch_within(int64_t over_ms, int64_t max_bytes)
{
	AUTO_CLOSE int fd = script__end(script);
	struct chunk **chunks = chunks_of_fd(fd);
	size_t size;
	struct saver saver = { { ".", max_bytes }, announce_both, open_memstream(&text, &size) };
	struct flight flight = { chunk_ring__new(1 << 20, 1 << 20), &saver, { over_ms * MSEC } };
	struct chunk_sink sink = chunk_ring__sink(flight.ring);
	struct feed *feed = feed__new(SECOND, false);
	struct judges judges = { 0 };
	int64_t due_ns = SCRIPT_START + 2 * SECOND;

	saver__start(&saver);
	arr_each (chunk, chunks) {
		if ((*chunk)->time_ns > due_ns) {
			take_report(&flight, feed, &judges, false);
			due_ns += 2 * SECOND;
		}
		sink.take(sink.context, *chunk);
	}
	take_report(&flight, feed, &judges, true);
	flight__finish(&flight, exited);
	assert_true(saver__stop(&saver));
	assert_int_equal(saver.failed, 0);
	fclose(saver.out);
	triggers = flight.alarm.triggers;
	judges__release(&judges);
	feed__free(feed);
	chunk_ring__free(flight.ring);
	arrfree(chunks);
}

static void watch(int64_t over_ms, ptrdiff_t recordings)
{
	watch_within(over_ms, 1 << 30);
	if (arrlen(lines) != recordings)
		fail_msg("expected %td recordings, got:\n%s", recordings, text);
}

static void assert_saved(ptrdiff_t line, const char *trigger, const char *cause)
{
	assert_string_equal(field(line, "/severity"), "serious");
	assert_string_equal(field(line, "/trigger"), trigger);
	assert_string_equal(field(line, "/cause"), cause);
	assert_string_equal(field(line, "/verdict/cause"), cause);
}

TEST(a_healthy_jvm_saves_nothing)
{
	pause_once(300 * MSEC);
	throttle(20 * SECOND, 10);
	be_healthy(MINUTE);
	end_jvm();
	watch(500, 0);
	assert_int_equal(triggers, 0);
}

TEST(a_spiral_of_short_full_gcs_is_saved)
{
	spiral(30 * SECOND);
	watch(500, 1);
	assert_saved(0, "serious", "heap_full");
	assert_string_equal(field(0, "/verdict/severity"), "serious");
	assert_string_equal(field(0, "/phase/name"), "Pause Full");
	assert_true(starts_with(text, "SERIOUS "));
	assert_non_null(strstr(text, " pid 100 Scripted: [heap_full] stopped "));
}

TEST(a_throttled_application_is_saved)
{
	throttle(30 * SECOND, 70);
	watch(500, 1);
	assert_saved(0, "serious", "cpu_quota");
	assert_string_equal(field(0, "/family"), "cpu");
	assert_string_equal(field(0, "/verdict/severity"), "serious");
	assert_true(number(0, "/harm/denied_ms") > number(0, "/span_ms") / 4);
}

TEST(a_brief_incident_is_announced_as_it_was_judged)
{
	throttle(3 * SECOND, 90);
	be_healthy(30 * SECOND);
	watch(500, 1);
	assert_saved(0, "serious", "cpu_quota");
	assert_string_equal(field(0, "/verdict/severity"), "minor");
}

TEST(a_long_pause_is_one_trigger_though_the_jvm_then_exits)
{
	pause_once(700 * MSEC);
	be_healthy(7 * SECOND);
	end_jvm();
	watch(500, 1);
	assert_string_equal(field(0, "/trigger"), "phase");
	assert_int_equal(number(0, "/phase/wall_ms"), 700);
	assert_int_equal(triggers, 1);
}

TEST(over_catches_a_freeze_that_is_not_serious)
{
	freeze(300 * MSEC);
	thaw();
	be_healthy(10 * SECOND);
	watch(200, 1);
	assert_string_equal(field(0, "/trigger"), "freeze");
	assert_string_equal(field(0, "/severity"), "minor");
	assert_string_equal(field(0, "/cause"), "frozen");
}

TEST(a_freeze_is_saved_while_it_goes_on)
{
	freeze(50 * SECOND);
	watch(500, 1);
	assert_saved(0, "freeze", "frozen");
	assert_in_range(number(0, "/harm/longest_ms"), 3000, 10000);
	assert_int_equal(triggers, 1);
}

TEST(so_is_a_pause)
{
	pause_once(30 * SECOND);
	be_healthy(20 * SECOND);
	watch(500, 2);
	assert_string_equal(field(0, "/trigger"), "serious");
	assert_string_equal(field(0, "/verdict/severity"), "serious");
	assert_in_range(number(0, "/harm/longest_ms"), 3000, 10000);
	assert_int_equal(number(1, "/phase/wall_ms"), 30000);
}

TEST(a_high_over_passes_over_less_harm)
{
	pause_once(3 * SECOND);
	be_healthy(20 * SECOND);
	freeze(3 * SECOND);
	thaw();
	be_healthy(20 * SECOND);
	throttle(30 * SECOND, 40);
	end_jvm();
	watch(5000, 0);
}

TEST(a_high_over_still_catches_as_much_harm_in_small_pieces)
{
	spiral(20 * SECOND);
	watch(5000, 1);
	assert_saved(0, "serious", "heap_full");
}

TEST(an_over_beyond_the_judged_window_catches_only_so_long_a_wait)
{
	spiral(30 * SECOND);
	freeze(20 * SECOND);
	thaw();
	be_healthy(5 * SECOND);
	watch(15000, 1);
	assert_string_equal(field(0, "/trigger"), "freeze");
}

TEST(an_exit_while_serious_is_saved)
{
	spiral(40 * SECOND);
	end_jvm();
	pass(20 * SECOND);
	watch(500, 2);
	assert_saved(1, "exit", "heap_full");
}

TEST(so_is_one_that_ends_the_watch)
{
	spiral(40 * SECOND);
	end_jvm();
	watch(500, 2);
	assert_saved(1, "exit", "heap_full");
}

TEST(an_hour_under_a_quota_is_saved_ever_less_often_and_its_start_stays)
{
	throttle(60 * MINUTE, 70);
	watch_within(500, 1024);
	assert_int_equal(arrlen(lines), 7);
	for (int i = 0; i < 7; i++) {
		assert_saved(i, i ? "lasting" : "serious", "cpu_quota");
		assert_int_equal(number(i, "/lasting_ms"), i ? 60000 << (i - 1) : 0);
		assert_in_range(number(i, "/span_ms"), 5000, 30000);
		assert_int_equal(access(field(i, "/recording"), F_OK) == 0, i == 0 || i == 6);
	}
}

TEST(in_a_lasting_incident_what_is_new_or_worse_is_saved)
{
	throttle(9 * MINUTE, 40);
	throttle(MINUTE, 90);
	spiral(MINUTE);
	pause_once(SECOND);
	spiral(MINUTE);
	pause_once(SECOND);
	spiral(MINUTE);
	watch(500, 5 + 3);
	assert_saved(5, "lasting", "cpu_quota");
	assert_in_range(number(5, "/lasting_ms"), 530000, 550000);
	assert_string_equal(field(6, "/cause"), "heap_full");
	assert_string_equal(field(7, "/trigger"), "phase");
}

TEST(after_a_quiet_time_an_incident_starts_afresh)
{
	throttle(90 * SECOND, 70);
	be_healthy(3 * MINUTE);
	throttle(30 * SECOND, 70);
	watch_within(500, 1024);
	assert_int_equal(arrlen(lines), 3);
	assert_saved(2, "serious", "cpu_quota");
	assert_int_equal(number(2, "/lasting_ms"), 0);
	assert_int_not_equal(access(field(0, "/recording"), F_OK), 0);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_healthy_jvm_saves_nothing),
		CASE(a_spiral_of_short_full_gcs_is_saved),
		CASE(a_throttled_application_is_saved),
		CASE(a_brief_incident_is_announced_as_it_was_judged),
		CASE(a_long_pause_is_one_trigger_though_the_jvm_then_exits),
		CASE(over_catches_a_freeze_that_is_not_serious),
		CASE(a_freeze_is_saved_while_it_goes_on),
		CASE(so_is_a_pause),
		CASE(a_high_over_passes_over_less_harm),
		CASE(a_high_over_still_catches_as_much_harm_in_small_pieces),
		CASE(an_over_beyond_the_judged_window_catches_only_so_long_a_wait),
		CASE(an_exit_while_serious_is_saved),
		CASE(so_is_one_that_ends_the_watch),
		CASE(an_hour_under_a_quota_is_saved_ever_less_often_and_its_start_stays),
		CASE(in_a_lasting_incident_what_is_new_or_worse_is_saved),
		CASE(after_a_quiet_time_an_incident_starts_afresh),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
