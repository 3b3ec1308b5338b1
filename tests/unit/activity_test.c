#include "support/unit.h"

#include "analysis/phases/source.h"
#include "support/phase_list.h"

enum {
	VM = 1,
	WORKER,
	MARKER,
	CONTROL,
	STRANGER
};

#define WAKE(us, who)                                                                              \
	{                                                                                          \
		.time_ns = (us)*USEC, .kind = EVENT_WAKEUP, .tid = (who)                           \
	}
#define RUN(us, who)                                                                               \
	{                                                                                          \
		.time_ns = (us)*USEC, .kind = EVENT_SWITCH, .tid = (who)                           \
	}
#define LEAVE(us, who, way)                                                                        \
	{                                                                                          \
		.time_ns = (us)*USEC, .kind = EVENT_SWITCH, .prev = (who), .how = (way)            \
	}
#define SLEEP(us, who) LEAVE(us, who, LEAVE_SLEEPING)

static void check(enum collector collector, bool pauses, const struct event *events, size_t count,
		  const char *expected)
{
	static const struct thread_facts threads[] = {
		[VM] = { .tid = VM, .role = ROLE_VM },
		[WORKER] = { .tid = WORKER, .role = ROLE_GC_WORKER },
		[MARKER] = { .tid = MARKER, .role = ROLE_GC_CONCURRENT },
		[CONTROL] = { .tid = CONTROL, .role = ROLE_GC_CONTROL },
		[STRANGER] = { .tid = STRANGER, .role = ROLE_APP },
	};
	char *text;
	struct jvm_facts jvm = { .collector = collector,
				 .source = pauses ? REC__SOURCE__KIND__THREAD_ACTIVITY
						  : REC__SOURCE__KIND__COUNTERS };
	struct source_context context = { .jvm = &jvm, .exact = phase_list__sink(&text) };
	void *activity = activity_source.open(&context);

	for (const struct event *event = events; event < events + count; event++)
		activity_source.add_event(activity, event, event->tid ? &threads[event->tid] : NULL,
					  event->prev ? &threads[event->prev] : NULL);
	activity_source.close(activity);
	assert_string_equal(text, expected);
	free(text);
}

TEST(a_pause_spans_its_waits_and_ends_with_the_vm_thread)
{
	const struct event events[] = {
		WAKE(10, VM),
		WAKE(20, WORKER),
		SLEEP(21, VM),
		LEAVE(30, WORKER, LEAVE_RUNNABLE),
		WAKE(5000, VM),
		SLEEP(5001, WORKER),
		LEAVE(5010, VM, LEAVE_SLEEPING | LEAVE_IN_WRITE),
		WAKE(7000, VM),
		WAKE(7005, WORKER),
		WAKE(7008, STRANGER),
		SLEEP(7010, VM),
		SLEEP(9000, WORKER),
	};

	check(COLLECTOR_G1, true, events, COUNT_OF(events), "pause 0 Pause (inferred) 10-7010\n");
}

TEST(a_lone_vm_thread_must_work_and_not_just_queue)
{
	const struct event events[] = {
		WAKE(10, VM),	 RUN(9000, VM),	 SLEEP(9020, VM),
		WAKE(10000, VM), RUN(10010, VM), SLEEP(14000, VM),
	};

	check(COLLECTOR_SERIAL, true, events, COUNT_OF(events),
	      "pause 0 Pause (inferred) 10000-14000\n");
}

TEST(one_pool_is_told_apart_by_who_woke_it)
{
	const struct event events[] = {
		WAKE(1, VM),	    SLEEP(2, VM), /* no control thread asked for this */
		WAKE(10, CONTROL),  WAKE(20, VM),	 SLEEP(21, CONTROL), WAKE(30, WORKER),
		SLEEP(31, VM),	    WAKE(80, VM),	 SLEEP(81, WORKER),  WAKE(90, CONTROL),
		WAKE(95, WORKER),   SLEEP(96, CONTROL),	 SLEEP(97, VM),	     WAKE(500, CONTROL),
		SLEEP(501, WORKER), SLEEP(510, CONTROL),
	};

	check(COLLECTOR_SHENANDOAH, true, events, COUNT_OF(events),
	      "pause 0 Pause (inferred) 20-90\n"
	      "concurrent 1 Concurrent work (inferred) 90-510\n");
	check(COLLECTOR_SHENANDOAH, false, events, COUNT_OF(events),
	      "concurrent Concurrent work (inferred) 90-510\n");
}

TEST(a_burst_whose_start_was_not_seen_is_left_out)
{
	const struct event events[] = {
		{ .time_ns = 5, .kind = EVENT_STATE, .tid = MARKER, .how = LEAVE_STILL_RUNNING },
		SLEEP(100, MARKER),
		WAKE(200, MARKER),
		{ .time_ns = 210 * USEC, .kind = EVENT_LOSS_BEGIN },
		{ .time_ns = 800 * USEC, .kind = EVENT_LOSS_END },
		SLEEP(900, MARKER),
		WAKE(1000, MARKER),
		SLEEP(1100, MARKER),
	};

	check(COLLECTOR_CMS, true, events, COUNT_OF(events),
	      "concurrent 0 Concurrent work (inferred) 1000-1100\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pause_spans_its_waits_and_ends_with_the_vm_thread),
		cmocka_unit_test(a_lone_vm_thread_must_work_and_not_just_queue),
		cmocka_unit_test(one_pool_is_told_apart_by_who_woke_it),
		cmocka_unit_test(a_burst_whose_start_was_not_seen_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
