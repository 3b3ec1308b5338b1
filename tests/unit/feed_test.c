/* The feed and the flight recorder, over a scripted capture with a keyframe every five seconds. */
#include <glob.h>
#include <unistd.h>

#include "support/script.h"
#include "support/unit.h"
#include "watch/feed.h"
#include "watch/flight.h"

#define JVM 100
#define VM_THREAD 101

struct stage {
	struct script script;
	struct window *window;
	struct feed *feed;
	int gc_id;
};

static void tick(struct stage *stage)
{
	Rec__Tick fact = REC__TICK__INIT;

	fact.time_ns = SCRIPT_START + stage->script.now_ns;
	RECORD_FACT(stage->script.recorder, ticks, &fact);
}

/* The VM thread runs all the time, so whatever the window holds of a pause is GC work. */
static void keyframe(struct stage *stage)
{
	struct script *script = &stage->script;
	Rec__Host host = REC__HOST__INIT;

	recorder__keyframe(script->recorder, SCRIPT_START + script->now_ns);
	SET_FIELD(&host, cpus, 1);
	RECORD_FACT(script->recorder, hosts, &host);
	tick(stage);
	script__jvm(script, JVM, "serial", NULL);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	script__task(script, VM_THREAD, JVM, "VM Thread");
	script__run(script, 0, VM_THREAD);
}

static struct stage *begin(void)
{
	struct stage *stage = xcalloc(1, sizeof(*stage));

	stage->window = window__new(1 << 20);
	stage->feed = feed__new(stage->window);

	struct chunk_sink sink = window__sink(stage->window);

	stage->script.recorder = recorder__new(&sink);
	stage->script.cpus = 1;
	keyframe(stage);
	return stage;
}

static void end(struct stage *stage)
{
	recorder__free(stage->script.recorder);
	feed__free(stage->feed);
	window__free(stage->window);
	free(stage);
}

/* Moves on a second, in the middle of which a pause of that length ends, and asks the feed. */
static struct report *next_second(struct stage *stage, int64_t pause_ms)
{
	struct script *script = &stage->script;
	struct report *report;
	struct error error;

	script->now_ns += 700 * MSEC;
	if (pause_ms)
		script__phase(script, JVM, stage->gc_id++, "Pause Young",
			      script->now_ns - pause_ms * MSEC);
	script->now_ns += 300 * MSEC;
	tick(stage);
	if (script->now_ns % (5 * SECOND) == 0)
		keyframe(stage);
	recorder__flush(script->recorder, SCRIPT_START + script->now_ns);
	assert_int_equal(feed__next(stage->feed, (struct feed_options){ 0 }, &report, &error), 0);
	return report;
}

TEST(each_phase_comes_once_and_a_long_one_whole)
{
	struct stage *stage = begin();
	int64_t next_id = 0;

	for (int second = 0; second < 60; second++) {
		struct report *report = next_second(stage, second == 40			? 18000
							   : second < 20 || second > 40 ? 10
											: 0);

		arr_each (phase, report->jvms[0].phases) {
			assert_int_equal(phase->gc_id, next_id++);
			assert_int_equal(phase->account->parts[CAUSE_NONE], phase->wall_ns);
		}
		assert_int_equal(report->end_ns - report->start_ns, SECOND);
		report__free(report);
	}
	/* The last is too fresh to be reported. */
	assert_int_equal(next_id, stage->gc_id - 1);
	end(stage);
}

TEST(a_storm_is_rationed_and_its_worst_is_kept)
{
	char directory[] = "/tmp/gcwhy-flight-XXXXXX", *lines = NULL;
	struct store store = { mkdtemp(directory), 1 << 30 };
	struct stage *stage = begin();
	struct flight flight = { .window = stage->window, .over_ns = 100 * MSEC };
	size_t size;
	FILE *out = open_memstream(&lines, &size);
	glob_t saved;

	for (int second = 0; second < 60; second++) {
		struct report *report = next_second(stage, second % 6	  ? 0
							   : second == 30 ? 650
									  : 200);

		/* A saver for each step, so that none falls behind this sped-up clock. */
		flight.saver = saver__start(&store, false, out);
		flight__update(&flight, report);
		if (second == 59)
			flight__land(&flight);
		assert_true(saver__stop(flight.saver));
		report__free(report);
		usleep(1000); /* names have milliseconds */
	}
	fclose(out);
	assert_int_equal(flight.triggers, 10);
	assert_non_null(strstr(lines, "GC(5) Pause Young took 650 ms (worst of 7)"));
	assert_int_equal(chdir(directory) | glob("*", 0, NULL, &saved), 0);
	assert_int_equal(saved.gl_pathc, 4);
	for (size_t i = 0; i < saved.gl_pathc; i++)
		unlink(saved.gl_pathv[i]);
	assert_int_equal(chdir("/") | rmdir(directory), 0);
	globfree(&saved);
	free(lines);
	end(stage);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_phase_comes_once_and_a_long_one_whole),
		cmocka_unit_test(a_storm_is_rationed_and_its_worst_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
