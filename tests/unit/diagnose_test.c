/* The diagnosis of a trace, on accounts that are written by hand. */
#include "diagnose/diagnose.h"
#include "model/groups.h"
#include "support/unit.h"

static struct report *report;
static struct report_jvm *jvm;
static struct grouping grouping;

/* A phase that lost `lost_ms` to `cause` and the JVM's one culprit. The rest is work. */
struct sketch {
	enum phase_kind kind;
	int64_t gc_id, start_ms, wall_ms;
	enum cause cause;
	int64_t lost_ms;
	unsigned traits;
	enum cause reason; /* if not gc_work */
	int64_t margin_ms; /* if known */
};

static int begin(void **state)
{
	(void)state;
	report = report__new();
	jvm = arraddnptr(report->jvms, 1);
	report_jvm__init(jvm);
	jvm->source = "log";
	jvm->span_ns = 10 * SECOND;
	jvm->collector = COLLECTOR_G1;
	jvm->phases = spool__new(&report->store);
	jvm->trace = xcalloc(1, sizeof(*jvm->trace));
	jvm->trace->measures = ~0U;
	jvm->trace->has_phases = true;
	arrput(jvm->culprits, ((struct culprit){ .pid = 200, .name = "a hsperfdata" }));
	return 0;
}

static int end(void **state)
{
	(void)state;
	report__free(report);
	return 0;
}

static void add(struct sketch sketch)
{
	struct account account = { 0 };
	struct report_phase phase = { .kind = sketch.kind,
				      .traits = sketch.traits,
				      .name = phase_kind_names[sketch.kind],
				      .gc_id = sketch.gc_id,
				      .start_ns = sketch.start_ms * MSEC,
				      .wall_ns = sketch.wall_ms * MSEC,
				      .reason = sketch.reason ?: CAUSE_GC_WORK,
				      .margin_ns = sketch.margin_ms * MSEC ?: UNKNOWN,
				      .account = &account,
				      .late_thread = NOBODY };

	account__blame(&account, CAUSE_NONE, NOBODY, (sketch.wall_ms - sketch.lost_ms) * MSEC);
	account__blame(&account, sketch.cause, 0, sketch.lost_ms * MSEC);
	grouping__add(&grouping, &phase);
	phase_list__add(jvm->phases, phase.start_ns, &phase);
	account__release(&account);
}

#define ADD(...) add((struct sketch){ __VA_ARGS__ })

static const struct finding *conclude(void)
{
	spool__close(jvm->phases);
	grouping__finish(&grouping, jvm);
	diagnose(report);
	return jvm->verdict.findings;
}

TEST(the_worst_pause_is_the_one_that_lost_most_to_the_verdict)
{
	ADD(PHASE_PAUSE, 1, 1000, 490);
	ADD(PHASE_PAUSE, 2, 2000, 410, CAUSE_OTHER_PROCESS, 400);
	assert_int_equal(conclude()->cause, CAUSE_OTHER_PROCESS);
	assert_int_equal(report_jvm__worst_phase(jvm)->gc_id, 2);
	assert_int_equal(arrlen(jvm->worst.stop), 1);
	assert_int_equal(jvm->worst.stop->gc_id, 2);
}

TEST(with_no_cause_the_worst_is_the_longest_and_of_equals_the_first)
{
	ADD(PHASE_PAUSE, 1, 1000, 100, CAUSE_OTHER_PROCESS, 10);
	for (int64_t id = 2; id < 7; id++)
		ADD(PHASE_PAUSE, id, id * 1000, 200);
	ADD(PHASE_CONCURRENT, 7, 7000, 900);
	assert_int_equal(conclude()->cause, CAUSE_GC_WORK);
	assert_int_equal(arrlen(jvm->worst.holding), 3);
	for (int i = 0; i < 3; i++)
		assert_int_equal(jvm->worst.holding[i].gc_id, 2 + i);
	assert_int_equal(jvm->worst.concurrent->gc_id, 7);
}

TEST(the_worst_stop_has_all_its_pieces_and_none_of_its_neighbours)
{
	ADD(PHASE_PAUSE, 1, 990, 10);
	ADD(PHASE_SAFEPOINT, 1, 1000, 5, .traits = TRAIT_TIME_TO_SAFEPOINT);
	ADD(PHASE_STALL, UNKNOWN, 1002, 250);
	ADD(PHASE_PAUSE, 1, 1005, 300);
	ADD(PHASE_CONCURRENT, 1, 1100, 50);
	ADD(PHASE_SAFEPOINT, 1, 1305, 20);
	ADD(PHASE_PAUSE, 2, 1325, 30);
	conclude();
	assert_int_equal(arrlen(jvm->worst.stop), 3);
	assert_int_equal(jvm->worst.stop[0].wall_ns, 5 * MSEC);
	assert_int_equal(jvm->worst.stop[1].position, report_jvm__worst_phase(jvm)->position);
	assert_int_equal(jvm->worst.stop[2].wall_ns, 20 * MSEC);
}

TEST(a_stall_can_be_the_worst_but_pacing_cannot)
{
	ADD(PHASE_PAUSE, 1, 1000, 10);
	ADD(PHASE_STALL, UNKNOWN, 1005, 200);
	ADD(PHASE_SAFEPOINT, 1, 1010, 5);
	ADD(PHASE_STALL, UNKNOWN, 2000, 900, .traits = TRAIT_PACING);
	conclude();
	assert_int_equal(arrlen(jvm->worst.holding), 3);
	assert_int_equal(report_jvm__worst_phase(jvm)->wall_ns, 200 * MSEC);
	assert_int_equal(arrlen(jvm->worst.stop), 1);
	assert_int_equal(jvm->worst.stop->kind, PHASE_STALL);
}

TEST(with_no_stop_the_worst_is_concurrent)
{
	ADD(PHASE_CONCURRENT, 1, 1000, 10);
	conclude();
	assert_int_equal(report_jvm__worst_phase(jvm)->kind, PHASE_CONCURRENT);
	assert_null(jvm->worst.stop);
}

static void start_again(void)
{
	end(NULL);
	begin(NULL);
}

static void add_pauses(int64_t count, int64_t every_ms, int64_t wall_ms, enum cause reason)
{
	for (int64_t i = 0; i < count; i++)
		ADD(PHASE_PAUSE, 100 + i, 10000 + i * every_ms, wall_ms, .reason = reason);
}

TEST(severity_goes_by_the_share_of_time_or_the_longest_stop)
{
	static const struct {
		int64_t count, wall_ms;
		enum severity severity;
	} cases[] = {
		{ 19, 10, SEVERITY_HEALTHY }, { 20, 10, SEVERITY_MINOR },
		{ 99, 10, SEVERITY_MINOR },   { 100, 10, SEVERITY_SERIOUS },
		{ 1, 99, SEVERITY_HEALTHY },  { 1, 100, SEVERITY_MINOR },
		{ 1, 499, SEVERITY_MINOR },   { 1, 500, SEVERITY_SERIOUS },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		add_pauses(cases[i].count, 100, cases[i].wall_ms, CAUSE_GC_WORK);
		const struct finding *finding = conclude();

		assert_int_equal(jvm->verdict.severity, cases[i].severity);
		assert_int_equal(finding->cause == CAUSE_NONE, !cases[i].severity);
		assert_int_equal(finding->advice == NULL, !cases[i].severity);
		assert_int_equal(starts_with(finding->summary, "Little harm was done."),
				 cases[i].severity == SEVERITY_MINOR);
		start_again();
	}
}

TEST(denied_time_is_serious_from_a_larger_share_where_a_client_may_have_it)
{
	static const struct {
		enum cause cause;
		int denied_ms;
		enum severity severity;
	} cases[] = {
		{ CAUSE_CPU_QUOTA, 490, SEVERITY_HEALTHY },
		{ CAUSE_CPU_QUOTA, 2400, SEVERITY_MINOR },
		{ CAUSE_CPU_QUOTA, 2600, SEVERITY_SERIOUS },
		{ CAUSE_OTHER_PROCESS, 510, SEVERITY_MINOR },
		{ CAUSE_OTHER_PROCESS, 2900, SEVERITY_MINOR },
		{ CAUSE_OTHER_PROCESS, 3300, SEVERITY_SERIOUS },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		account__blame(&jvm->trace->denied, cases[i].cause, 0, cases[i].denied_ms * MSEC);
		assert_int_equal(conclude()->cause,
				 cases[i].severity ? cases[i].cause : CAUSE_NONE);
		assert_int_equal(jvm->verdict.severity, cases[i].severity);
		start_again();
	}
}

TEST(the_part_of_a_pause_before_the_trace_is_neither_harm_nor_a_cause)
{
	jvm->trace->start_ns = 3000 * MSEC;
	ADD(PHASE_PAUSE, 1, 0, 3100, CAUSE_UNKNOWN, 3000);
	ADD(PHASE_PAUSE, 2, 5000, 2000, CAUSE_SWAP, 600);
	assert_int_equal(conclude()->cause, CAUSE_SWAP);
	assert_int_equal(jvm->harm.stopped_ns, 2100 * MSEC);
	assert_int_equal(jvm->harm.longest_ns, 3100 * MSEC);
}

TEST(a_stop_is_as_long_as_all_its_pieces)
{
	ADD(PHASE_SAFEPOINT, 1, 1000, 300, CAUSE_SAFEPOINT_DELAY, 300, TRAIT_TIME_TO_SAFEPOINT);
	ADD(PHASE_PAUSE, 1, 1300, 250);
	assert_int_equal(conclude()->cause, CAUSE_SAFEPOINT_DELAY);
	assert_int_equal(jvm->harm.longest_ns, 550 * MSEC);
	assert_int_equal(jvm->verdict.severity, SEVERITY_SERIOUS);
}

TEST(a_fallback_is_serious_unless_asked_for_or_ordinary)
{
	static const struct {
		enum collector collector;
		unsigned traits;
		enum severity severity;
	} cases[] = {
		{ COLLECTOR_G1, TRAIT_FULL, SEVERITY_SERIOUS },
		{ COLLECTOR_SHENANDOAH, TRAIT_DEGENERATED, SEVERITY_SERIOUS },
		{ COLLECTOR_G1, TRAIT_FULL | TRAIT_EXPLICIT, SEVERITY_HEALTHY },
		{ COLLECTOR_PARALLEL, TRAIT_FULL, SEVERITY_HEALTHY },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		jvm->collector = cases[i].collector;
		ADD(PHASE_PAUSE, 1, 1000, 30, .traits = cases[i].traits, CAUSE_HUMONGOUS);
		assert_int_equal(conclude()->cause,
				 cases[i].severity ? CAUSE_HUMONGOUS : CAUSE_NONE);
		assert_int_equal(jvm->verdict.severity, cases[i].severity);
		start_again();
	}
}

TEST(a_day_of_short_pauses_does_not_outweigh_the_stop_that_hurt)
{
	jvm->span_ns = 86400 * SECOND;
	ADD(PHASE_SAFEPOINT, UNKNOWN, 1000, 4000, .reason = CAUSE_VM_OPERATION);
	add_pauses(10000, 8000, 30, CAUSE_GC_WORK);
	assert_int_equal(conclude()->cause, CAUSE_VM_OPERATION);
	assert_int_equal(arrlen(jvm->verdict.findings), 1);
}

TEST(a_lesser_cause_is_listed_and_displaces_nothing)
{
	ADD(PHASE_PAUSE, 1, 1000, 700, CAUSE_LOG_WRITE, 690);
	add_pauses(80, 100, 90, CAUSE_HEAP_FULL);
	const struct finding *findings = conclude();

	assert_int_equal(arrlen(findings), 2);
	assert_int_equal(findings[0].cause, CAUSE_HEAP_FULL);
	assert_int_equal(findings[1].cause, CAUSE_LOG_WRITE);
}

TEST(a_starved_cycle_is_judged_by_its_length_and_margin)
{
	static const struct {
		int64_t wall_ms, margin_ms;
		enum severity severity;
	} cases[] = {
		{ 160, 40000, SEVERITY_HEALTHY },
		{ 1200, 40000, SEVERITY_MINOR },
		{ 1200, 300, SEVERITY_SERIOUS },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		ADD(PHASE_CONCURRENT, 4, 1000, cases[i].wall_ms, CAUSE_OTHER_PROCESS,
		    cases[i].wall_ms / 4 * 3, .margin_ms = cases[i].margin_ms);
		const struct finding *finding = conclude();

		assert_int_equal(jvm->verdict.severity, cases[i].severity);
		if (cases[i].severity) {
			assert_int_equal(finding->cause, CAUSE_OTHER_PROCESS);
			assert_int_equal(finding->victim, VICTIM_GC);
			assert_true(
				starts_with(finding->evidence[0], "GC(4) was slowed 4.0 times"));
		}
		start_again();
	}
}

TEST(a_full_collection_after_a_starved_cycle_is_the_starvers_unless_the_heap_is_full)
{
	static const struct {
		int64_t start_ms;
		enum cause reason, cause;
	} cases[] = {
		{ 1900, CAUSE_ALLOCATION_RATE, CAUSE_OTHER_PROCESS },
		{ 5000, CAUSE_ALLOCATION_RATE, CAUSE_ALLOCATION_RATE },
		{ 1900, CAUSE_HEAP_FULL, CAUSE_HEAP_FULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		ADD(PHASE_CONCURRENT, 4, 1000, 800, CAUSE_OTHER_PROCESS, 700);
		ADD(PHASE_PAUSE, 5, cases[i].start_ms, 900, .traits = TRAIT_FULL, cases[i].reason);
		assert_int_equal(conclude()->cause, cases[i].cause);
		assert_int_equal(!!strstr(jvm->verdict.damage[0], "followed GC(4)"),
				 cases[i].start_ms < 2000);
		start_again();
	}
}

TEST(stalled_time_leaves_out_overlaps_and_stops)
{
	ADD(PHASE_STALL, UNKNOWN, 1000, 300);
	ADD(PHASE_STALL, UNKNOWN, 1100, 300);
	ADD(PHASE_PAUSE, 1, 1200, 50);
	ADD(PHASE_STALL, UNKNOWN, 3000, 10);
	conclude();
	assert_int_equal(jvm->harm.stopped_ns, 50 * MSEC);
	assert_int_equal(jvm->harm.stalled_ns, 360 * MSEC);
	assert_true(starts_with(jvm->verdict.damage[0], "3 allocation stalls: 610 ms in all"));
}

TEST(a_jvm_with_no_source_of_phases_is_not_called_healthy)
{
	jvm->trace->has_phases = false;
	assert_int_equal(conclude()->cause, CAUSE_UNKNOWN);
	assert_int_equal(jvm->verdict.severity, SEVERITY_UNKNOWN);
	assert_int_equal(jvm->harm.stopped_ns, UNKNOWN);
}

TEST(an_idle_jvm_that_ran_out_of_memory_is_serious_while_its_heap_is_full)
{
	for (int64_t live = 30; live <= 90; live += 60) {
		jvm->past = xcalloc(1, sizeof(*jvm->past));
		report_jvm__init(jvm->past);
		jvm->past->signs = xcalloc(1, sizeof(*jvm->past->signs));
		jvm->past->out_of_memory = (struct out_of_memory){ 1, CAUSE_HEAP_FULL };
		jvm->own.is_full = live > 50;
		assert_int_equal(conclude()->cause, live > 50 ? CAUSE_HEAP_FULL : CAUSE_NONE);
		assert_int_equal(jvm->verdict.severity,
				 live > 50 ? SEVERITY_SERIOUS : SEVERITY_HEALTHY);
		start_again();
	}
}

TEST(errors_that_the_jvm_counted_are_serious_if_new_or_if_it_has_not_recovered)
{
	static const struct {
		int64_t earlier, count, old_mb;
		enum cause pause, cause;
	} cases[] = {
		{ 3, 3, 95, CAUSE_NONE, CAUSE_HEAP_FULL },
		{ 3, 3, 30, CAUSE_NONE, CAUSE_NONE },
		{ 3, 3, 95, CAUSE_GC_WORK, CAUSE_NONE },
		{ 0, 0, 95, CAUSE_NONE, CAUSE_NONE },
		{ 0, 1, 30, CAUSE_METASPACE, CAUSE_METASPACE },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		jvm->heap_figures.limit_bytes = 100 << 20;
		jvm->trace->errors =
			(struct memory_errors){ true, cases[i].earlier,	     cases[i].count,
						0,    cases[i].old_mb << 20, 100 << 20 };
		if (cases[i].pause)
			ADD(PHASE_PAUSE, 1, 1000, 10, .reason = cases[i].pause);
		assert_int_equal(conclude()->cause, cases[i].cause);
		assert_int_equal(jvm->verdict.severity,
				 cases[i].cause ? SEVERITY_SERIOUS : SEVERITY_HEALTHY);
		assert_int_equal(jvm->notes != NULL, cases[i].count && !cases[i].cause);
		start_again();
	}
}

TEST(an_application_that_swaps_is_not_called_healthy)
{
	jvm->trace->app_blocked_ns[CAUSE_SWAP] = 4 * SECOND;
	assert_int_equal(conclude()->cause, CAUSE_SWAP);
	assert_int_equal(jvm->verdict.severity, SEVERITY_UNKNOWN);
}

TEST(every_cause_can_be_the_verdict_and_has_advice)
{
	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_COUNT; cause++) {
		if (cause == PART_NESTED_PAUSE)
			continue;
		if (cause < FIRST_OWN_CAUSE)
			ADD(PHASE_PAUSE, 1, 1000, 500, cause, 450);
		else
			ADD(PHASE_PAUSE, 1, 1000, 500, .reason = cause);
		const struct finding *finding = conclude();

		assert_int_equal(finding->cause, cause);
		assert_int_equal(jvm->verdict.severity, SEVERITY_SERIOUS);
		assert_non_null(finding->advice);
		start_again();
	}
}

TEST(advice_follows_the_kind_of_a_culprit_and_not_its_name)
{
	static const struct {
		enum cause cause;
		enum culprit_kind kind;
		const char *advice;
	} cases[] = {
		{ CAUSE_LOG_WRITE, CULPRIT_FILE, "Move " },
		{ CAUSE_LOG_WRITE, CULPRIT_STREAM, "The log goes to " },
		{ CAUSE_DISK_IO, CULPRIT_FILE, "Find what keeps the disk " },
		{ CAUSE_DISK_IO, CULPRIT_PERFDATA, "Add -XX:+PerfDisableSharedMem" },
		{ CAUSE_FROZEN, CULPRIT_SIGNAL, "Find what stops " },
		{ CAUSE_FROZEN, CULPRIT_FREEZER, "Find what freezes " },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		jvm->culprits->kind = cases[i].kind;
		ADD(PHASE_PAUSE, 1, 1000, 500, cases[i].cause, 450);
		assert_true(starts_with(conclude()->advice[0], cases[i].advice));
		start_again();
	}
}

TEST(what_was_not_measured_is_not_ruled_out)
{
	jvm->trace->measures &= ~MEASURE_STEAL;
	ADD(PHASE_PAUSE, 1, 1000, 50);
	conclude();
	assert_int_equal(arrlen(jvm->verdict.not_measurable), 1);
	assert_int_equal(jvm->verdict.not_measurable[0], CAUSE_STEAL);
	assert_int_equal(arrlen(jvm->verdict.ruled_out), CAUSE_UNKNOWN - FIRST_CAUSE - 1);
	arr_each (cause, jvm->verdict.ruled_out)
		assert_int_not_equal(*cause, CAUSE_STEAL);
}

TEST(the_log_from_before_a_trace_has_a_verdict_too)
{
	struct toll toll = { 0 };

	jvm->past = xcalloc(1, sizeof(*jvm->past));
	report_jvm__init(jvm->past);
	jvm->past->signs = xcalloc(1, sizeof(*jvm->past->signs));
	total__add(&jvm->past->signs->stopped[SIGN_UNTIMED], 2 * SECOND);
	toll__charge(&toll, SUSPECT_OF_SIGN(SIGN_UNTIMED), SEVERITY_SERIOUS,
		     (struct harm){ .stopped_ns = 2 * SECOND, .longest_ns = 2 * SECOND });
	jvm->past->signs->toll = toll__pack(&toll);
	assert_int_equal(conclude()->cause, CAUSE_NONE);
	assert_int_equal(jvm->past->verdict.findings->cause, CAUSE_LOG_WRITE);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_worst_pause_is_the_one_that_lost_most_to_the_verdict),
		CASE(with_no_cause_the_worst_is_the_longest_and_of_equals_the_first),
		CASE(the_worst_stop_has_all_its_pieces_and_none_of_its_neighbours),
		CASE(a_stall_can_be_the_worst_but_pacing_cannot),
		CASE(with_no_stop_the_worst_is_concurrent),
		CASE(severity_goes_by_the_share_of_time_or_the_longest_stop),
		CASE(denied_time_is_serious_from_a_larger_share_where_a_client_may_have_it),
		CASE(the_part_of_a_pause_before_the_trace_is_neither_harm_nor_a_cause),
		CASE(a_stop_is_as_long_as_all_its_pieces),
		CASE(a_fallback_is_serious_unless_asked_for_or_ordinary),
		CASE(a_day_of_short_pauses_does_not_outweigh_the_stop_that_hurt),
		CASE(a_lesser_cause_is_listed_and_displaces_nothing),
		CASE(a_starved_cycle_is_judged_by_its_length_and_margin),
		CASE(a_full_collection_after_a_starved_cycle_is_the_starvers_unless_the_heap_is_full),
		CASE(stalled_time_leaves_out_overlaps_and_stops),
		CASE(a_jvm_with_no_source_of_phases_is_not_called_healthy),
		CASE(an_idle_jvm_that_ran_out_of_memory_is_serious_while_its_heap_is_full),
		CASE(errors_that_the_jvm_counted_are_serious_if_new_or_if_it_has_not_recovered),
		CASE(an_application_that_swaps_is_not_called_healthy),
		CASE(every_cause_can_be_the_verdict_and_has_advice),
		CASE(advice_follows_the_kind_of_a_culprit_and_not_its_name),
		CASE(what_was_not_measured_is_not_ruled_out),
		CASE(the_log_from_before_a_trace_has_a_verdict_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
