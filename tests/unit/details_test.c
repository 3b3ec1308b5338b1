/* What the report makes of the facts that are read from a JVM's memory and cgroups. */
#include "support/unit.h"

#include "analysis/load/facts.h"
#include "support/script.h"

enum {
	JVM = 100,
	VM,
	APP
};

static struct script *stage(void)
{
	struct script *script = script__new(-1, 1);

	script__jvm(script, JVM, "g1", NULL);
	script__task(script, JVM, JVM, "java");
	script__task(script, VM, JVM, "VM Thread");
	return script;
}

/* The VM thread runs that long, and then the state is read. */
static void see(struct script *script, int64_t run_ms, uint32_t state, const char *operation)
{
	Rec__SafepointState fact = { FACT(safepoint_state), .pid = JVM, .state = state,
				     .operation = (char *)operation };

	fact.run_start_ns = SCRIPT_START + script->now_ns;
	script->now_ns += run_ms * MSEC;
	fact.time_ns = SCRIPT_START + script->now_ns;
	RECORD_FACT(script->recorder, safepoint_states, &fact);
}

TEST(operations_that_follow_each_other_unlogged_are_stops_of_their_own)
{
	struct script *script = stage();
	struct report_phase *phases = NULL;

	script->now_ns = SECOND;
	script__run(script, 0, VM);
	see(script, 4, 2, "HeapDumper");
	script->now_ns += 796 * MSEC;
	see(script, 4, 2, "PrintThreads");
	script->now_ns += 36 * MSEC;
	see(script, 1, 0, NULL);
	script__switch(script, 0, 0, LEAVE_SLEEPING);
	script->now_ns += SECOND;
	struct report *report = script__report(script, NULL);

	phases__append(&phases, report->jvms);
	assert_int_equal(arrlen(phases), 2);
	assert_string_equal(phases[0].name, "Safepoint HeapDumper");
	assert_int_equal(phases[0].wall_ns, 800 * MSEC);
	assert_int_equal(phases[0].reason, CAUSE_VM_OPERATION);
	assert_string_equal(phases[1].trigger, "PrintThreads");
	assert_int_equal(phases[1].wall_ns, 40 * MSEC);
	report_phases__free(phases);
	report__free(report);
}

TEST(a_java_thread_has_its_full_name_and_no_role_in_the_gc)
{
	struct script *script = stage();
	Rec__Thread fact = { FACT(thread), .time_ns = SCRIPT_START, .tid = APP,
			     .java_name = "GC Thread#0 of the application" };
	int found = 0;

	script__task(script, APP, JVM, "GC Thread#0 of ");
	RECORD_FACT(script->recorder, threads, &fact);
	script__run(script, 0, APP);
	script->now_ns += SECOND;
	struct report *report = script__report(script, NULL);

	arr_each (thread, report->jvms->threads)
		found += thread->role == ROLE_APP && strcmp(thread->name, fact.java_name) == 0;
	assert_int_equal(found, 1);
	report__free(report);
}

TEST(a_probed_stall_has_its_threads_full_name)
{
	struct script *script = stage();
	struct report_phase *phases = NULL;
	Rec__Thread thread = { FACT(thread), .time_ns = SCRIPT_START, .tid = APP,
			       .java_name = "http-nio-8080-exec-7" };
	Rec__Mark mark = { FACT(mark),
			   .time_ns = SCRIPT_START + SECOND,
			   .pid = JVM,
			   .kind = REC__MARK__KIND__STALL_BEGIN,
			   .name = "ZCriticalPhaseAllocationStall",
			   .detail = "http-nio-8080-e" };

	script__source(script, JVM, REC__SOURCE__KIND__SYMBOL_PROBES);
	script__task(script, APP, JVM, mark.detail);
	RECORD_FACT(script->recorder, threads, &thread);
	SET_FIELD(&mark, thread, APP);
	RECORD_FACT(script->recorder, marks, &mark);
	mark.kind = REC__MARK__KIND__STALL_END;
	mark.time_ns += 50 * MSEC;
	RECORD_FACT(script->recorder, marks, &mark);
	script->now_ns = 2 * SECOND;
	struct report *report = script__report(script, NULL);

	phases__append(&phases, report->jvms);
	assert_int_equal(arrlen(phases), 1);
	assert_string_equal(phases[0].trigger, thread.java_name);
	report_phases__free(phases);
	report__free(report);
}

TEST(a_freeze_that_is_sent_as_it_grows_is_one)
{
	const struct interval sent[] = { { 10, 20 }, { 10, 30 }, { 50, 40 }, { 70, 90 } };
	struct strings strings = { 0 };
	struct facts *facts = facts__new(&strings);
	Rec__Jvm *jvm = &(Rec__Jvm){ FACT(jvm), .pid = JVM };

	facts__add_identities(facts, &(Rec__Facts){ .n_jvms = 1, .jvms = &jvm });
	for (size_t i = 0; i < COUNT_OF(sent); i++) {
		Rec__Freeze *freeze =
			&(Rec__Freeze){ FACT(freeze), JVM, sent[i].start_ns, sent[i].end_ns };

		facts__add_details(facts, &(Rec__Facts){ .n_freezes = 1, .freezes = &freeze });
	}
	assert_int_equal(arrlen(facts->jvms[0]->freezes), 2);
	assert_memory_equal(facts->jvms[0]->freezes, &sent[1], sizeof(sent[1]));
	facts__forget_details(facts, 60);
	assert_int_equal(arrlen(facts->jvms[0]->freezes), 1);
	assert_memory_equal(facts->jvms[0]->freezes, &sent[3], sizeof(sent[3]));
	facts__free(facts);
	strings__free(&strings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operations_that_follow_each_other_unlogged_are_stops_of_their_own),
		cmocka_unit_test(a_java_thread_has_its_full_name_and_no_role_in_the_gc),
		cmocka_unit_test(a_probed_stall_has_its_threads_full_name),
		cmocka_unit_test(a_freeze_that_is_sent_as_it_grows_is_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
