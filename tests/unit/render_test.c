#include <math.h>

#include "render/html/phases.h"
#include "render/text/sections.h"
#include "support/rendering.h"
#include "support/sample_report.h"
#include "support/script.h"
#include "support/unit.h"

static const struct sample_shape starved = { .pauses = 50,
					     .work_ns = 3000001,
					     .jitter_ns = MSEC,
					     .queued_ns = 7000499,
					     .throttled_ns = 1,
					     .throttled_every = 2 };

static int64_t nanoseconds(json_object *ms)
{
	return llround(json_object_get_double(ms) * MSEC);
}

TEST(json_parts_sum_to_the_wall_time)
{
	struct report *report = sample_report(starved);
	json_object *tree = json_of(report), *phases = value_at(tree, "/jvms/0/phases");

	assert_int_equal(json_object_array_length(phases), 50);
	phases_each (phase, report->jvms) {
		json_object *row = json_object_array_get_idx(phases, phase->position);
		json_object_iter part;
		int64_t sum = 0;

		json_object_object_foreachC(value_at(row, "/wall_by_cause_ms"), part)
		{
			sum += nanoseconds(part.val);
		}
		assert_int_equal(sum, phase->wall_ns);
		assert_int_equal(sum, nanoseconds(value_at(row, "/wall_ms")));
	}
	json_object_put(tree);
	report__free(report);
}

static void lose_estimate(struct report_phase *phase)
{
	phase->account->undisturbed_ns = UNKNOWN;
}

TEST(json_never_gives_zero_for_what_was_not_measured)
{
	struct report *report = sample_report(
		(struct sample_shape){ .pauses = 1, .work_ns = MSEC, .adjust = lose_estimate });
	json_object *tree = json_of(report);

	assert_null(value_at(tree, "/lost_events"));
	assert_null(value_at(tree, "/jvms/0/phases/0/logged/sys_ms"));
	assert_null(value_at(tree, "/jvms/0/phases/0/undisturbed_ms"));
	assert_true(has_value(tree, "/jvms/0/threads/0/on_cpu_ms"));
	assert_false(has_value(tree, "/jvms/0/threads/0/steal_ms"));
	assert_string_equal(string_at(tree, "/jvms/0/name"), report->jvms->name);
	json_object_put(tree);
	report__free(report);
}

static void leave_unfinished(struct report_phase *phase)
{
	phase->traits = TRAIT_FULL | TRAIT_UNFINISHED;
}

TEST(json_says_that_a_phase_is_unfinished)
{
	struct report *report = sample_report(
		(struct sample_shape){ .pauses = 1, .work_ns = MSEC, .adjust = leave_unfinished });
	json_object *tree = json_of(report);

	assert_string_equal(string_at(tree, "/jvms/0/phases/0/traits"),
			    "[ \"full\", \"unfinished\" ]");
	json_object_put(tree);
	report__free(report);
}

/* A pause of 500 ms of work, then two of 410 ms that are nearly all spent behind a hog. */
static struct report *work_then_hog(void)
{
	enum {
		JVM = 100,
		WORKER,
		HOG = 200
	};
	struct script *script = script__new(-1, 1);

	script__jvm(script, JVM, "g1", NULL);
	script__task(script, WORKER, JVM, "GC Thread#0");
	script__task(script, HOG, HOG, "backup");
	script->now_ns = SECOND;
	script__run(script, 0, WORKER);
	script->now_ns += 500 * MSEC;
	script__phase(script, JVM, 1, "Pause Young (Normal) (G1 Evacuation Pause) 90M->20M(256M)",
		      SECOND);
	for (int gc = 2; gc <= 3; gc++) {
		script__switch(script, 0, HOG, LEAVE_SLEEPING);
		script->now_ns = gc * SECOND;
		script__event(script, EVENT_WAKEUP, WORKER, 0, NULL);
		script->now_ns += 400 * MSEC;
		script__switch(script, 0, WORKER, LEAVE_RUNNABLE);
		script->now_ns += 10 * MSEC;
		script__phase(script, JVM, gc,
			      "Pause Young (Normal) (G1 Evacuation Pause) 90M->20M(256M)",
			      gc * SECOND);
	}
	script->now_ns += SECOND;
	return script__report(script, NULL);
}

TEST(text_and_page_open_on_the_same_phase)
{
	struct report *report = work_then_hog();
	char *text = rendered(render__text, report, FLAME_WALL);
	json_object *data = page_data_of(report);

	assert_non_null(strstr(text, "GC(2) Pause Young   stopped 410 ms"));
	assert_null(strstr(text, "GC(1)"));
	assert_int_equal(integer_at(data, "/report/jvms/0/details/0/gc_id"), 2);
	assert_int_equal(integer_at(data, "/report/jvms/0/details/0/row"), 1);
	assert_int_equal(integer_at(data, "/report/jvms/0/details/1/gc_id"), 1);
	assert_int_equal(integer_at(data, "/report/jvms/0/culprit_groups/0/0/pid"), 200);
	free(text);
	json_object_put(data);
	report__free(report);
}

TEST(folded_weights_sum_and_names_stay_one_frame)
{
	struct report *report = sample_report(starved);
	char *text = rendered(render__folded, report, FLAME_WALL), *rest = text;
	int64_t sum_us = 0;

	assert_non_null(strstr(text, ";Pause Young;other_process;</script><b a=\"'&]]>\\x3bx"
				     "\\x0a\\x1b[2J\\xff_7 350025\n"));
	for (char *line; *(line = strsep(&rest, "\n"));)
		sum_us += atoll(strrchr(line, ' '));
	assert_int_equal(sum_us, (report->jvms->pauses.total_ns + USEC / 2) / USEC);
	free(text);

	text = rendered(render__folded, report, FLAME_THREADS);
	assert_true(starts_with(text, "Pause Young;gc_worker;</script>"));
	assert_non_null(strstr(text, "(tid 101);runqueue 350025\n"));
	free(text);
	report__free(report);
}

static void terminal_flame(const struct report *report, const struct render_options *options,
			   FILE *out)
{
	text__flame(&(struct layout){ out }, report->jvms, options->flame);
}

TEST(terminal_flame_is_to_scale)
{
	struct report *report = sample_report(
		(struct sample_shape){ .pauses = 10, .work_ns = MSEC, .queued_ns = 6 * MSEC });
	char *text = rendered(terminal_flame, report, FLAME_WALL), *rest = text;

	assert_int_equal(strstr(text, "|GC work") - strstr(text, "|behind other processes  60 ms"),
			 98 * 6 / 7);
	while (rest)
		assert_in_range(strlen(strsep(&rest, "\n")), 0, 100);
	free(text);
	report__free(report);
}

TEST(markup_in_a_name_stays_text)
{
	renderer *const renderers[] = { render__html, render__svg };
	struct report *report = sample_report(starved);

	for (size_t i = 0; i < COUNT_OF(renderers); i++) {
		char *text = rendered(renderers[i], report, FLAME_WALL);

		assert_non_null(strstr(text, "&#60;/script&#62;&#60;b a=&#34;&#39;&#38;]]&#62;"));
		assert_null(strstr(text, "<b a"));
		assert_null(strpbrk(text, "\033\xff"));
		free(text);
	}
	report__free(report);
}

TEST(page_holds_100000_traced_phases_in_10_mb)
{
	struct sample_shape shape = starved;

	shape.pauses = 100000;
	struct report *report = sample_report(shape);
	char *page = rendered(render__html, report, FLAME_WALL);
	assert_in_range(strlen(page), 2000000, 10000000);
	assert_non_null(strstr(page, "\"rows\":{\"left_out\":0,"));
	free(page);
	report__free(report);
}

static json_object *phases_within(const struct report_jvm *jvm, size_t max_bytes, size_t *size)
{
	char *text;
	FILE *out = open_memstream(&text, size);
	struct json *json = &(struct json){ out, .embedded = true };

	json__object(json, NULL);
	html__phases(json, jvm, max_bytes);
	json__end(json);
	fclose(out);
	return json_after(text, "");
}

/* The shortest pause of all is the only one that lost time. */
static void starve_one(struct report_phase *phase)
{
	if (phase->gc_id != 3333)
		return;
	phase->wall_ns = 2 * MSEC;
	phase->account->parts[CAUSE_NONE] = 0;
	account__blame(phase->account, CAUSE_OTHER_PROCESS, 0, phase->wall_ns);
}

TEST(page_that_is_cut_down_keeps_the_worst_and_the_longest_and_says_so)
{
	struct report *report =
		sample_report((struct sample_shape){ 5000, 3 * MSEC, MSEC, .adjust = starve_one });
	struct report_jvm *jvm = report->jvms;
	size_t size;

	phases_each (phase, jvm)
		if (phase->gc_id == 3333)
			arrins(jvm->worst.holding, 0, report_phase__copy(phase));
	json_object *tree = phases_within(jvm, 20000, &size);
	size_t columns = json_object_object_length(value_at(tree, "/rows/in_steps")) + 1;
	size_t rows = json_object_array_length(value_at(tree, "/rows/cells")) / columns;

	assert_in_range(size, 10000, 22000);
	assert_int_equal(integer_at(tree, "/rows/left_out") + rows, 5000);
	assert_int_equal(integer_at(tree, "/details/0/gc_id"), 3333);
	assert_int_equal(nanoseconds(value_at(tree, "/details/1/wall_ms")), jvm->pauses.max_ns);
	json_object_put(tree);
	report__free(report);
}

static void wait_a_third_in_bursts(struct report_phase *phase)
{
	for (int64_t i = 0; i < 30000; i++) {
		struct report_span span = { .start_ns = phase->start_ns + i * USEC,
					    .end_ns = phase->start_ns + (i + 1) * USEC,
					    .culprit = NOBODY,
					    .state = i % 3 ? STATE_ON_CPU : STATE_RUNQUEUE };
		arrput(phase->lanes, span);
	}
}

TEST(dense_lanes_keep_their_proportions)
{
	struct report *report = sample_report(
		(struct sample_shape){ 1, 30 * MSEC, .adjust = wait_a_third_in_bursts });
	double ms[STATE_COUNT] = { 0 };
	size_t size;
	json_object *tree = phases_within(report->jvms, 1000000, &size);
	json_object *spans = value_at(tree, "/details/0/lanes/threads/0/spans");

	assert_in_range(size, 0, 40000);
	for (size_t i = 0; i < json_object_array_length(spans); i += 6)
		ms[json_object_get_int(json_object_array_get_idx(spans, i + 2))] +=
			json_object_get_double(json_object_array_get_idx(spans, i + 1));
	assert_float_equal(ms[STATE_ON_CPU], 20, 0.1);
	assert_float_equal(ms[STATE_RUNQUEUE], 10, 0.1);
	json_object_put(tree);
	report__free(report);
}

TEST(text_is_cut_between_characters)
{
	assert_string_equal(layout__fit("größer", 8).text, "größer  ");
	assert_string_equal(layout__fit("größer", 6).text, "größer");
	assert_string_equal(layout__fit("größere", 6).text, "grö...");
}

TEST(every_format_takes_a_jvm_with_no_gc)
{
	renderer *const renderers[] = { render__text, render__json,	render__html,
					render__svg,  render__perfetto, render__pprof };
	struct report *report = sample_report((struct sample_shape){ 0 });

	for (size_t i = 0; i < COUNT_OF(renderers); i++) {
		char *text = rendered(renderers[i], report, FLAME_WALL);

		assert_true(*text);
		assert_null(strstr(text, "nan%"));
		free(text);
	}
	report__free(report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_parts_sum_to_the_wall_time),
		cmocka_unit_test(json_never_gives_zero_for_what_was_not_measured),
		cmocka_unit_test(json_says_that_a_phase_is_unfinished),
		cmocka_unit_test(text_and_page_open_on_the_same_phase),
		cmocka_unit_test(folded_weights_sum_and_names_stay_one_frame),
		cmocka_unit_test(terminal_flame_is_to_scale),
		cmocka_unit_test(markup_in_a_name_stays_text),
		cmocka_unit_test(page_holds_100000_traced_phases_in_10_mb),
		cmocka_unit_test(page_that_is_cut_down_keeps_the_worst_and_the_longest_and_says_so),
		cmocka_unit_test(dense_lanes_keep_their_proportions),
		cmocka_unit_test(text_is_cut_between_characters),
		cmocka_unit_test(every_format_takes_a_jvm_with_no_gc),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
