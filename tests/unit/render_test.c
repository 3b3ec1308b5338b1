#include <math.h>
#include <yajl/yajl_tree.h>

#include "render/html/phases.h"
#include "render/text/terminal_flame.h"
#include "support/sample_report.h"
#include "support/unit.h"

typedef void renderer(const struct report *, const struct render_options *, FILE *);

static const struct sample_shape starved = { .pauses = 50,
					     .work_ns = 3000001,
					     .jitter_ns = MSEC,
					     .queued_ns = 7000499,
					     .throttled_ns = 1,
					     .throttled_every = 2 };

static char *rendered(renderer *render, const struct report *report, enum flame_view view)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	render(report, &(struct render_options){ .flame = view }, out);
	fclose(out);
	return text;
}

static yajl_val parse(char *text)
{
	char message[200];
	yajl_val tree = yajl_tree_parse(text, message, sizeof(message));

	if (!tree)
		fail_msg("%s", message);
	free(text);
	return tree;
}

/* Follows a path such as "jvms.0.pid". */
static yajl_val at(yajl_val value, const char *path)
{
	char *copy = xstrdup(path), *rest = copy;

	for (char *key; value && (key = strsep(&rest, "."));)
		value = YAJL_IS_ARRAY(value)
				? value->u.array.values[atoi(key)]
				: yajl_tree_get(value, (const char *[]){ key, NULL }, yajl_t_any);
	free(copy);
	return value;
}

static int64_t nanoseconds(yajl_val ms)
{
	return llround(ms->u.number.d * MSEC);
}

TEST(json_parts_sum_to_the_wall_time)
{
	struct report *report = sample_report(starved);
	yajl_val tree = parse(rendered(render__json, report, FLAME_WALL));
	yajl_val phases = at(tree, "jvms.0.phases");

	assert_int_equal(phases->u.array.len, 50);
	for (size_t i = 0; i < phases->u.array.len; i++) {
		yajl_val phase = phases->u.array.values[i], parts = at(phase, "wall_by_cause_ms");
		int64_t sum = 0;

		for (size_t part = 0; part < parts->u.object.len; part++)
			sum += nanoseconds(parts->u.object.values[part]);
		assert_int_equal(sum, report->jvms->phases[i].wall_ns);
		assert_int_equal(sum, nanoseconds(at(phase, "wall_ms")));
	}
	yajl_tree_free(tree);
	report__free(report);
}

TEST(json_never_gives_zero_for_what_was_not_measured)
{
	struct report *report = sample_report(starved);

	account__free(report->jvms->phases->account);
	report->jvms->phases->account = NULL;
	yajl_val tree = parse(rendered(render__json, report, FLAME_WALL));
	assert_int_equal(at(tree, "lost_events")->type, yajl_t_null);
	assert_int_equal(at(tree, "jvms.0.phases.0.logged.sys_ms")->type, yajl_t_null);
	assert_int_equal(at(tree, "jvms.0.phases.0.undisturbed_ms")->type, yajl_t_null);
	assert_null(at(tree, "jvms.0.phases.0.wall_by_cause_ms"));
	assert_null(at(tree, "jvms.0.threads.0.steal_ms"));
	assert_string_equal(at(tree, "jvms.0.name")->u.string, report->jvms->name);
	yajl_tree_free(tree);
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
	render__terminal_flame(report->jvms, options, out);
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

static yajl_val phases_within(const struct report_jvm *jvm, size_t max_bytes, size_t *size)
{
	char *text;
	FILE *out = open_memstream(&text, size);
	struct json *json = json__new_embedded(out);

	json__object(json, NULL);
	html__phases(json, jvm, max_bytes);
	json__end(json);
	json__finish(json);
	fclose(out);
	return parse(text);
}

TEST(page_that_is_cut_down_keeps_the_longest_and_says_so)
{
	struct sample_shape shape = starved;
	size_t size;

	shape.pauses = 5000;
	struct report *report = sample_report(shape);
	yajl_val tree = phases_within(report->jvms, 20000, &size);
	assert_in_range(size, 10000, 22000);
	assert_int_equal(
		at(tree, "rows.left_out")->u.number.i + at(tree, "rows.label")->u.array.len, 5000);
	assert_int_equal(nanoseconds(at(tree, "details.0.wall_ms")), report->jvms->pauses.max_ns);
	yajl_tree_free(tree);
	report__free(report);
}

TEST(dense_lanes_keep_their_proportions)
{
	struct report *report =
		sample_report((struct sample_shape){ .pauses = 1, .work_ns = 30 * MSEC });
	struct report_phase *phase = report->jvms->phases;
	double ms[STATE_COUNT] = { 0 };
	size_t size;

	for (int64_t i = 0; i < 30000; i++) {
		struct report_span span = { .start_ns = phase->start_ns + i * USEC,
					    .end_ns = phase->start_ns + (i + 1) * USEC,
					    .culprit = NOBODY,
					    .state = i % 3 ? STATE_ON_CPU : STATE_RUNQUEUE };
		arrput(phase->lanes, span);
	}
	yajl_val tree = phases_within(report->jvms, 1000000, &size);
	yajl_val spans = at(tree, "details.0.lanes.threads.0.spans");
	assert_in_range(size, 0, 40000);
	for (size_t i = 0; i < spans->u.array.len; i += 6)
		ms[spans->u.array.values[i + 2]->u.number.i] +=
			spans->u.array.values[i + 1]->u.number.d;
	assert_float_equal(ms[STATE_ON_CPU], 20, 0.1);
	assert_float_equal(ms[STATE_RUNQUEUE], 10, 0.1);
	yajl_tree_free(tree);
	report__free(report);
}

TEST(every_format_takes_a_jvm_with_no_gc)
{
	renderer *const renderers[] = { render__json, render__html, render__svg, render__perfetto,
					render__pprof };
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
		cmocka_unit_test(folded_weights_sum_and_names_stay_one_frame),
		cmocka_unit_test(terminal_flame_is_to_scale),
		cmocka_unit_test(markup_in_a_name_stays_text),
		cmocka_unit_test(page_holds_100000_traced_phases_in_10_mb),
		cmocka_unit_test(page_that_is_cut_down_keeps_the_longest_and_says_so),
		cmocka_unit_test(dense_lanes_keep_their_proportions),
		cmocka_unit_test(every_format_takes_a_jvm_with_no_gc),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
