/* How the formats show severity and harm. Each verdict is written here, so no threshold matters. */
#include "diff/diff.h"
#include "render/text/layout.h"
#include "support/rendering.h"
#include "support/sample_report.h"
#include "support/unit.h"

#define MB (1LL << 20)
#define THROTTLED "It is not the GC: the CPU quota throttled the application."

static struct finding *add_finding_of(struct report *report, enum cause cause, enum victim victim,
				      const char *summary, const char *advice)
{
	struct finding finding = { cause, .victim = victim,
				   .summary = strings__add(&report->strings, summary) };

	if (advice)
		SAY(&report->strings, finding.advice, "%s", advice);
	arrput(report->jvms->verdict.findings, finding);
	return &arrlast(report->jvms->verdict.findings);
}

/* Three phases of 10 ms in 10 s, and a verdict with no finding yet. */
static struct report *unjudged(enum severity severity, void (*adjust)(struct report_phase *))
{
	struct report *report =
		sample_report((struct sample_shape){ 3, 10 * MSEC, .adjust = adjust });
	struct report_jvm *jvm = report->jvms, old = { .verdict = jvm->verdict };

	report_jvm__release(&old);
	jvm->verdict = (struct verdict){ severity };
	jvm->name = report->input = jvm->source = "app";
	jvm->collector = COLLECTOR_G1;
	jvm->span_ns = 10 * SECOND;
	jvm->harm = (struct harm){ 30 * MSEC, 0, 0, 10 * MSEC };
	jvm->heap_figures = (struct heap_figures){ 61 * MB, 256 * MB, 300 * MB, 2 * MB };
	return report;
}

static struct report *healthy(void)
{
	struct report *report = unjudged(SEVERITY_HEALTHY, NULL);

	add_finding_of(report, CAUSE_NONE, VICTIM_NONE, "No harm was done.", NULL);
	return report;
}

static void add_pool(struct report *report, const char *name)
{
	struct pool pool = { strings__add(&report->strings, name), 64,
			     .ns[STATE_THROTTLED] = 90 * SECOND, .denied_ns = 7100 * MSEC };

	arrput(report->jvms->verdict.findings->pools, pool);
}

static struct report *throttled(void)
{
	struct report *report = unjudged(SEVERITY_SERIOUS, NULL);

	add_finding_of(report, CAUSE_CPU_QUOTA, VICTIM_APPLICATION, THROTTLED, "Raise the quota.")
		->denied_ns = report->jvms->harm.denied_ns = 7100 * MSEC;
	add_pool(report, "http-nio-8080-exec-*");
	return report;
}

static void expect_within_width(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy; rest;)
		assert_in_range(layout__width(strsep(&rest, "\n")), 0, TEXT_COLUMNS);
}

static void expect_in(const char *text, const char *wanted, const char *unwanted)
{
	if (!strstr(text, wanted))
		fail_msg("no '%s' in:\n%s", wanted, text);
	if (unwanted && strstr(text, unwanted))
		fail_msg("'%s' is in:\n%s", unwanted, text);
}

static void expect_text(const struct report *report, const char *wanted, const char *unwanted)
{
	AUTO_FREE char *text = rendered(render__text, report, FLAME_WALL);

	expect_in(text, wanted, unwanted);
	expect_within_width(text);
}

TEST(the_first_screen_has_harm_cause_cure_and_pools)
{
	struct report *report = throttled();

	expect_text(report,
		    "pid 100 app   G1   heap 61 of 256 MB live\n"
		    "traced 10.0 s   stopped 0.3% (3 pauses, longest 10 ms)   denied a CPU 71%\n"
		    "allocates 300 MB/s   promotes 2.0 MB/s\n\n"
		    "SERIOUS  " THROTTLED "\n"
		    "DO NOW   Raise the quota.\n\n"
		    "POOLS THAT SUFFERED ",
		    "Pause Young");
	expect_text(report,
		    "  http-nio-8080-exec-*                                    64     7.1 s ",
		    NULL);
	report__free(report);
}

TEST(a_long_pause_is_dissected_even_if_the_application_suffered_more)
{
	struct report *report = throttled();

	report->jvms->worst.holding->wall_ns = SECOND;
	expect_text(report, "\nWORST ", NULL);
	report__free(report);
}

TEST(a_freeze_is_not_followed_by_the_anatomy_of_a_pause)
{
	struct report *report = unjudged(SEVERITY_SERIOUS, NULL);

	add_finding_of(report, CAUSE_FROZEN, VICTIM_APPLICATION, "Frozen.", NULL);
	expect_text(report, "SERIOUS  Frozen.", "Pause Young");
	report__free(report);
}

TEST(culprits_under_one_heading_name_their_cause)
{
	struct report *report = unjudged(SEVERITY_SERIOUS, NULL);

	add_finding_of(report, CAUSE_JIT_THREADS, VICTIM_GC, "Compilers.", NULL);
	add_finding_of(report, CAUSE_OTHER_PROCESS, VICTIM_GC, "Neighbours.", NULL);
	arr_each (finding, report->jvms->verdict.findings)
		arrput(finding->culprits, ((struct culprit_share){ 0, 1 }));
	expect_text(report, "\nWHO HAD THE CPU (JIT)  100% ", NULL);
	expect_text(report, "\nWHO HAD THE CPU (neighbours)  100% ", NULL);
	report__free(report);
}

static void dump_heap(struct report_phase *phase)
{
	phase->reason = CAUSE_VM_OPERATION;
}

TEST(the_time_of_a_vm_operation_is_not_called_gc_work)
{
	struct report *report = unjudged(SEVERITY_SERIOUS, dump_heap);

	add_finding_of(report, CAUSE_VM_OPERATION, VICTIM_APPLICATION, "A dump.", NULL);
	expect_text(report, "\n  the operation ", "\n  GC work");
	report__free(report);
}

TEST(only_what_a_log_hints_at_is_called_an_inference)
{
	struct report *report = unjudged(SEVERITY_SERIOUS, NULL);
	struct report_jvm *jvm = report->jvms;
	struct trace_evidence *trace = jvm->trace;
	struct finding *verdict = add_finding_of(report, CAUSE_SWAP, VICTIM_GC, "Slow.", NULL);

	jvm->trace = NULL;
	jvm->verdict.inferred = true;
	expect_text(report, "an inference from the log alone.\n", NULL);
	verdict->cause = CAUSE_HEAP_FULL;
	expect_text(report, "Slow.", "inference");
	arrput(jvm->verdict.alternatives, CAUSE_CPU_QUOTA);
	expect_text(report, "log alone. It could also be: quota.", NULL);
	jvm->trace = trace;
	report__free(report);
}

TEST(advice_follows_the_findings_in_their_order_and_once)
{
	struct report *report = unjudged(SEVERITY_MINOR, NULL);

	add_finding_of(report, CAUSE_HEAP_FULL, VICTIM_APPLICATION, "Full.", "Raise -Xmx.");
	add_finding_of(report, CAUSE_HUMONGOUS, VICTIM_APPLICATION, "Large.", "Raise -Xmx.");
	add_finding_of(report, CAUSE_SWAP, VICTIM_GC, "Swapped.", "Turn swap off.");
	expect_text(report,
		    "\nMINOR    Full.\nALSO     Large.\nALSO     Swapped.\n"
		    "COULD HELP  Raise -Xmx.\nTHEN     Turn swap off.\n\nWORST ",
		    "DO NOW");
	report__free(report);
}

TEST(a_healthy_report_is_short_unless_more_is_asked_for)
{
	struct report *report = healthy();
	const struct render_options asking[] = { { .flame_given = true }, { FLAME_THREADS } };

	report->jvms->verdict.saturation = "Its own threads filled its CPUs.";
	expect_text(report, "HEALTHY  No harm was done.\nBUSY     Its own threads", "Pause Young");
	for (size_t i = 0; i < COUNT_OF(asking); i++) {
		AUTO_FREE char *text = rendered_with(render__text, report, asking[i]);

		expect_in(text, "\nWORST ", NULL);
		expect_in(text, "\nFLAME ", NULL);
	}
	report->gc_id = 1;
	expect_text(report, "\nPHASE ", NULL);
	expect_text(report, "\nin GC(1) alone:   stopped 30 ms (", "0.3%");
	report__free(report);
}

TEST(trouble_before_a_healthy_trace_is_not_hidden)
{
	struct report *report = healthy(), *earlier = throttled();

	report->jvms->past = earlier->jvms;
	expect_text(report, "the longest 10 ms. That was SERIOUS: It is not", NULL);
	earlier->jvms->verdict.severity = SEVERITY_HEALTHY;
	expect_text(report, "HEALTHY", "EARLIER");
	report->jvms->past = NULL;
	report__free(report);
	report__free(earlier);
}

TEST(unknown_harm_is_not_zero_and_small_harm_is_not_none)
{
	struct report *report = healthy();
	struct report_jvm *jvm = report->jvms;

	jvm->verdict.severity = SEVERITY_UNKNOWN;
	jvm->harm = (struct harm){ MSEC, UNKNOWN, UNKNOWN, UNKNOWN };
	jvm->heap_figures = NO_HEAP_FIGURES;
	expect_text(report, "stopped <0.1% (3 pauses, longest 10 ms)   stalled: unknown", "heap");
	expect_text(report, "denied a CPU: unknown\n\nUNKNOWN  ", "allocates");
	json_object *tree = json_of(report);

	assert_null(value_at(tree, "/jvms/0/verdict/severity"));
	assert_null(value_at(tree, "/jvms/0/verdict/family"));
	assert_null(value_at(tree, "/jvms/0/verdict/victim"));
	assert_null(value_at(tree, "/jvms/0/harm/denied_ms"));
	assert_null(value_at(tree, "/jvms/0/heap/live_bytes"));
	json_object_put(tree);
	jvm->span_ns = UNKNOWN;
	expect_text(report, "\nstopped 1.0 ms (", NULL);
	report__free(report);
}

TEST(the_heading_gives_what_is_known_of_the_heap_and_the_longest_wait)
{
	struct report *report = healthy();
	struct report_jvm *jvm = report->jvms;

	jvm->heap_figures.limit_bytes = 32768 * MB;
	expect_text(report, "heap 61 MB of 32.0 GB live\n", "longest wait");
	jvm->heap_figures.live_bytes = UNKNOWN;
	expect_text(report, "heap limit 32.0 GB\n", "live");
	jvm->harm = (struct harm){ 30 * MSEC, SECOND, 5 * SECOND, 4 * SECOND };
	expect_text(report, "stalled 10%   denied a CPU 50%\nlongest wait 4.0 s\n", NULL);
	report__free(report);
}

TEST(only_a_terminal_gets_the_severity_in_colour)
{
	struct report *report = throttled();
	AUTO_FREE char *text =
		rendered_with(render__text, report, (struct render_options){ .colour = true });

	expect_in(text, "mSERIOUS\033[0m  It is not", NULL);
	expect_text(report, "SERIOUS", "\033");
	report__free(report);
}

#define LONG_POOL "opensearch[a-node-with-a-long-name.eu-west-1.compute.internal]"

TEST(pools_that_differ_only_at_the_end_stay_apart)
{
	struct report *report = throttled();

	add_pool(report, LONG_POOL "[search][T#*]");
	add_pool(report, LONG_POOL "[write][T#*]");
	add_pool(report, LONG_POOL LONG_POOL "größer");
	expect_text(report, "  " LONG_POOL "[search][T#*]\n", "...");
	expect_text(report, "  " LONG_POOL "[write][T#*]\n", NULL);
	expect_text(report, "internal]größer                        64 ", NULL);
	for (int i = 0; i < 5; i++)
		add_pool(report, "worker-*");
	expect_text(report, "and 3 more", NULL);
	report__free(report);
}

TEST(json_has_the_harm_the_heap_and_the_victim)
{
	struct report *report = throttled();

	add_finding_of(report, CAUSE_HEAP_FULL, VICTIM_GC, "Full.", NULL)->stalled_ns = 5 * MSEC;
	report->jvms->threads->denied_ns = 9 * MSEC;
	json_object *tree = json_of(report), *verdict = value_at(tree, "/jvms/0/verdict");

	assert_string_equal(string_at(tree, "/jvms/0/harm"),
			    "{ \"stopped_ms\": 30, \"stalled_ms\": 0, \"denied_ms\": 7100, "
			    "\"longest_ms\": 10 }");
	assert_int_equal(integer_at(tree, "/jvms/0/heap/promoted_bytes_per_s"), 2 * MB);
	assert_int_equal(integer_at(tree, "/jvms/0/threads/0/denied_ms"), 9);
	assert_string_equal(string_at(verdict, "/severity"), "serious");
	assert_string_equal(string_at(verdict, "/family"), "cpu");
	assert_string_equal(string_at(verdict, "/victim"), "application");
	assert_int_equal(integer_at(verdict, "/denied_ms"), 7100);
	assert_int_equal(integer_at(verdict, "/pools/0/threads"), 64);
	assert_int_equal(integer_at(verdict, "/pools/0/throttled_ms"), 90000);
	assert_string_equal(string_at(verdict, "/other_findings/0/family"), "jvm");
	assert_int_equal(integer_at(verdict, "/other_findings/0/stalled_ms"), 5);
	assert_false(has_value(tree, "/jvms/0/phases/0/wall_by_cause_ms/heap_full"));
	json_object_put(tree);
	report__free(report);
}

/* A cycle, a stall that waited for it, and a stall that waited for nothing known. */
static void race(struct report_phase *phase)
{
	phase->kind = phase->gc_id ? PHASE_STALL : PHASE_CONCURRENT;
	phase->name = phase->gc_id ? "Allocation Stall" : "Concurrent Mark";
	phase->reason = CAUSE_ALLOCATION_RATE;
	if (phase->gc_id == 0)
		phase->margin_ns = 300 * MSEC;
	if (phase->gc_id == 1)
		phase->awaited = (struct awaited){ "Concurrent Mark", 0 };
}

TEST(a_stall_names_what_it_waited_for_and_a_cycle_its_margin)
{
	struct report *report = unjudged(SEVERITY_SERIOUS, race);

	add_finding_of(report, CAUSE_ALLOCATION_RATE, VICTIM_APPLICATION, "Too fast.", NULL);
	expect_text(report, "Its cycle ended with 300 ms to spare", NULL);
	report->jvms->harm.longest_ns = 100 * USEC;
	expect_text(report, "\nCONCURRENT ", "WORST");
	report->gc_id = 1;
	expect_text(report, "It waited for GC(0) Concurrent Mark.", NULL);
	json_object *tree = json_of(report), *page = page_data_of(report);

	assert_int_equal(integer_at(tree, "/jvms/0/phases/0/margin_ms"), 300);
	assert_false(has_value(tree, "/jvms/0/phases/0/waited_for"));
	assert_false(has_value(tree, "/jvms/0/phases/1/margin_ms"));
	assert_string_equal(string_at(tree, "/jvms/0/phases/1/reason"), "allocation_rate");
	assert_string_equal(string_at(tree, "/jvms/0/phases/1/waited_for"),
			    "{ \"name\": \"Concurrent Mark\", \"gc_id\": 0 }");
	assert_null(value_at(tree, "/jvms/0/phases/2/waited_for"));
	assert_string_equal(string_at(page, "/report/jvms/0/rows/labels/1/awaited"),
			    "Concurrent Mark");
	assert_true(has_value(page, "/report/jvms/0/rows/in_steps/margin_ms"));
	json_object_put(tree);
	json_object_put(page);
	report__free(report);
}

TEST(hostile_pool_and_operation_names_stay_text)
{
	renderer *const markup[] = { render__html, render__svg };
	struct report *report = throttled();
	struct finding *verdict = report->jvms->verdict.findings;

	add_pool(report, HOSTILE_NAME "%s%n");
	verdict->summary = strings__format(&report->strings, "%s%%n stopped it.", HOSTILE_NAME);
	expect_text(report, "\\x0a\\x1b[2J\\xff 7%s%n", "\033");
	for (size_t i = 0; i < COUNT_OF(markup); i++) {
		AUTO_FREE char *text = rendered(markup[i], report, FLAME_WALL);

		expect_in(text, "%n stopped it.", "<b a");
	}
	json_object *page = page_data_of(report);

	assert_string_equal(string_at(page, "/report/jvms/0/verdict/pools/1/name"),
			    verdict->pools[1].name);
	json_object_put(page);
	report__free(report);
}

TEST(the_svg_is_headed_by_the_verdict)
{
	struct report *report = throttled();
	AUTO_FREE char *text = rendered(render__svg, report, FLAME_WALL);

	expect_in(text, ">SERIOUS: " THROTTLED "<", NULL);
	report__free(report);
}

static char *compared(void (*render)(const struct diff *, const struct render_options *, FILE *),
		      const struct report *before, const struct report *after)
{
	struct error error;
	struct diff *diff;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_int_equal(diff__new(before, after, NULL, &diff, &error), 0);
	render(diff, &(struct render_options){ 0 }, out);
	fclose(out);
	diff__free(diff);
	return text;
}

TEST(a_comparison_opens_with_severity_and_harm)
{
	struct report *before = throttled(), *after = healthy();
	AUTO_FREE char *text = compared(render_diff__text, before, after);
	AUTO_FREE char *svg = compared(render_diff__svg, before, after);

	expect_in(text, "denied a CPU 71%\nSERIOUS  " THROTTLED "\n\nAFTER ", NULL);
	expect_in(text, "denied a CPU 0%\nHEALTHY  No harm was done.\n\nRESULT ", NULL);
	expect_within_width(text);
	expect_in(svg, ">SERIOUS before, HEALTHY after. ", NULL);
	report__free(before);
	report__free(after);
}

TEST(pooled_runs_add_their_harm_and_take_the_worst_verdict)
{
	struct report *before = throttled(), *restart = healthy(), *after = healthy();

	restart->jvms->harm = (struct harm){ 70 * MSEC, 0, UNKNOWN, 40 * MSEC };
	arrput(before->jvms, *restart->jvms);
	json_object *tree = json_after(compared(render_diff__json, before, after), "");

	assert_string_equal(string_at(tree, "/jvms/0/before/severity"), "serious");
	assert_string_equal(string_at(tree, "/jvms/0/before/cause"), "cpu_quota");
	assert_string_equal(string_at(tree, "/jvms/0/before/harm"),
			    "{ \"stopped_ms\": 100, \"stalled_ms\": 0, \"denied_ms\": null, "
			    "\"longest_ms\": 40 }");
	assert_string_equal(string_at(tree, "/jvms/0/before/runs/1/severity"), "healthy");
	assert_string_equal(string_at(tree, "/jvms/0/after/severity"), "healthy");
	expect_in(string_at(tree, "/notes"), "Before: Time denied a CPU was not measured", NULL);
	json_object_put(tree);
	arr_truncate(before->jvms, 1);
	report__free(before);
	report__free(restart);
	report__free(after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_screen_has_harm_cause_cure_and_pools),
		cmocka_unit_test(a_long_pause_is_dissected_even_if_the_application_suffered_more),
		cmocka_unit_test(a_freeze_is_not_followed_by_the_anatomy_of_a_pause),
		cmocka_unit_test(culprits_under_one_heading_name_their_cause),
		cmocka_unit_test(the_time_of_a_vm_operation_is_not_called_gc_work),
		cmocka_unit_test(only_what_a_log_hints_at_is_called_an_inference),
		cmocka_unit_test(advice_follows_the_findings_in_their_order_and_once),
		cmocka_unit_test(a_healthy_report_is_short_unless_more_is_asked_for),
		cmocka_unit_test(trouble_before_a_healthy_trace_is_not_hidden),
		cmocka_unit_test(unknown_harm_is_not_zero_and_small_harm_is_not_none),
		cmocka_unit_test(the_heading_gives_what_is_known_of_the_heap_and_the_longest_wait),
		cmocka_unit_test(only_a_terminal_gets_the_severity_in_colour),
		cmocka_unit_test(pools_that_differ_only_at_the_end_stay_apart),
		cmocka_unit_test(json_has_the_harm_the_heap_and_the_victim),
		cmocka_unit_test(a_stall_names_what_it_waited_for_and_a_cycle_its_margin),
		cmocka_unit_test(hostile_pool_and_operation_names_stay_text),
		cmocka_unit_test(the_svg_is_headed_by_the_verdict),
		cmocka_unit_test(a_comparison_opens_with_severity_and_harm),
		cmocka_unit_test(pooled_runs_add_their_harm_and_take_the_worst_verdict),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
