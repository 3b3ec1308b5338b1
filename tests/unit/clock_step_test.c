/* A log with only date stamps, while the wall clock steps between a line and its reading. */
#include "support/script.h"
#include "support/unit.h"

#define JVM 100
#define HOUR (3600 * SECOND)
/* The date at which a script begins. */
#define EPOCH_NS (1800000000 * SECOND)

static void tick_at(struct script *script, int64_t ms, int64_t step_ns)
{
	Rec__Tick tick = REC__TICK__INIT;

	script->now_ns = ms * MSEC;
	tick.time_ns = SCRIPT_START + script->now_ns;
	SET_FIELD(&tick, epoch_ns, EPOCH_NS + script->now_ns + step_ns);
	RECORD_FACT(script->recorder, ticks, &tick);
}

/* Reads, at `read_ms`, the line of a pause of 20 ms that ended at `end_ms`. */
static void read_pause(struct script *script, int64_t read_ms, int64_t end_ms, int64_t step_ns)
{
	script->now_ns = read_ms * MSEC;
	script__log(script, JVM, "[%lldms][gc] GC(%lld) Pause Full 9M->2M(64M) 20.000ms\n",
		    (EPOCH_NS + step_ns) / MSEC + end_ms, (long long)end_ms);
}

/* The clock steps at 1100 ms, and the tick at 1250 ms is the first to show it. */
static void assert_pauses_placed(int64_t step_ns, int64_t read_ms)
{
	struct script *script = script__new(-1, 1);

	script__jvm(script, JVM, "serial", NULL);
	script__task(script, JVM, JVM, "java");
	for (int64_t ms = 250; ms <= 9000; ms += 250) {
		if (read_ms < ms && read_ms >= ms - 250) {
			read_pause(script, read_ms, 1050, 0);
			read_pause(script, read_ms, 1150, step_ns);
		}
		tick_at(script, ms, ms > 1100 ? step_ns : 0);
	}
	struct report *report = script__report(script, NULL);
	int64_t start_ms = 1030;

	assert_int_equal(report->jvms->pauses.count, 2);
	phases_each (phase, report->jvms) {
		assert_int_equal((phase->start_ns - SCRIPT_START) / MSEC, start_ms);
		start_ms += 100;
	}
	assert_int_equal(start_ms, 1230);
	report__free(report);
}

TEST(a_line_from_after_a_step_is_read_before_any_tick_shows_it)
{
	assert_pauses_placed(-HOUR, 1200);
	assert_pauses_placed(HOUR, 1200);
}

TEST(a_line_from_before_a_step_is_read_after_a_tick_shows_it)
{
	assert_pauses_placed(-HOUR, 1300);
	assert_pauses_placed(HOUR, 1300);
}

TEST(a_leap_second_passes_while_the_log_is_not_read)
{
	assert_pauses_placed(-SECOND, 1300);
	assert_pauses_placed(SECOND, 8000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_from_after_a_step_is_read_before_any_tick_shows_it),
		cmocka_unit_test(a_line_from_before_a_step_is_read_after_a_tick_shows_it),
		cmocka_unit_test(a_leap_second_passes_while_the_log_is_not_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
