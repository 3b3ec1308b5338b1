/* The file format, the kernel's lanes, and what must hold of any stream of events. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/sched/lanes.h"
#include "recording/file.h"
#include "recording/reader.h"
#include "support/simulation.h"
#include "support/unit.h"

static struct script *simulate(uint64_t seed, bool chaos, int64_t events, int64_t *on_cpu_ns)
{
	struct simulation plan = { .cpus = 1 + seed % 5,
				   .jvms = 1 + seed % 2,
				   .workers = 1 + seed % 7,
				   .app_threads = 6,
				   .hogs = seed % 4,
				   .events = events,
				   .seed = seed,
				   .chaos = chaos };
	struct script *script = script__new(-1, plan.cpus);

	simulation__play(&plan, script, on_cpu_ns);
	return script;
}

static int64_t sum_of(const int64_t *values, int count)
{
	int64_t sum = 0;

	for (int i = 0; i < count; i++) {
		assert_true(values[i] >= 0);
		sum += values[i];
	}
	return sum;
}

static void check_account(const struct account *account, int64_t wall_ns)
{
	int64_t blamed[PART_COUNT] = { 0 };

	assert_int_equal(sum_of(account->parts, PART_COUNT), wall_ns);
	assert_true(account->undisturbed_ns <= wall_ns);
	arr_each (blame, account->blames)
		blamed[blame->cause] += blame->wall_ns;
	for (enum cause cause = CAUSE_NONE + 1; cause < LOSSES_END; cause++)
		assert_int_equal(blamed[cause], account->parts[cause]);
}

static void check_sums(const struct report *report)
{
	arr_each (jvm, report->jvms) {
		assert_true(spool__count(jvm->phases) > 0);
		arr_each (thread, jvm->threads)
			assert_int_equal(sum_of(thread->ns, STATE_COUNT), jvm->span_ns);
		arr_each (group, jvm->groups)
			check_account(group->account, group->times.total_ns);
		phases_each (phase, jvm) {
			check_account(phase->account, phase->wall_ns);
			arr_each (row, phase->account->threads)
				assert_int_equal(sum_of(row->ns, STATE_COUNT), phase->wall_ns);
		}
	}
}

TEST(parts_sum_to_the_wall_time_for_random_events)
{
	for (uint64_t seed = 1; seed <= 40; seed++) {
		struct report *report = script__report(simulate(seed, true, 30000, NULL), NULL);

		check_sums(report);
		report__free(report);
	}
}

TEST(threads_get_exactly_the_time_they_ran)
{
	int64_t on_cpu_ns[32] = { 0 };
	struct report *report = script__report(simulate(6, false, 700000, on_cpu_ns), NULL);

	check_sums(report);
	arr_each (thread, report->jvms->threads)
		assert_int_equal(thread->ns[STATE_ON_CPU],
				 on_cpu_ns[thread->tid - SIMULATED_PID(0)]);
	report__free(report);
}

TEST(a_phase_of_a_million_switches_is_split_in_slices)
{
	struct script *script = script__new(-1, 1);

	script__jvm(script, 10, "g1", NULL);
	script__task(script, 11, 10, "G1 Conc#0");
	script__task(script, 20, 20, "hog");
	script__run(script, 0, 11);
	for (int i = 0; i < 500000; i++) {
		script->now_ns += 1000;
		script__switch(script, 0, 20, LEAVE_RUNNABLE);
		script->now_ns += 3000;
		script__switch(script, 0, 11, LEAVE_RUNNABLE);
	}
	script__phase(script, 10, 1, "Concurrent Mark From Roots", 0);
	struct report *report = script__report(script, NULL);
	check_sums(report);
	assert_int_equal(report->jvms->groups->account->parts[CAUSE_OTHER_PROCESS], 1500 * MSEC);
	report__free(report);
}

static bool has_note(const struct report *report, const char *text)
{
	arr_each (note, report->notes)
		if (strstr(*note, text))
			return true;
	return false;
}

TEST(a_cut_or_damaged_recording_gives_what_is_whole)
{
	int fd = script__end(simulate(5, false, 400000, NULL));
	off_t size = lseek(fd, 0, SEEK_END);
	struct error error;
	struct report *whole = report_of_fd(fd, NULL, &error);

	assert_null(whole->notes);
	assert_int_equal(pwrite(fd, "rot", 3, size / 4 * 3), 3);
	struct report *damaged = report_of_fd(fd, NULL, &error);
	assert_true(has_note(damaged, "damaged"));
	assert_in_range(damaged->events, whole->events / 2, whole->events - 1);
	check_sums(damaged);

	assert_int_equal(ftruncate(fd, size / 2), 0);
	struct report *cut = report_of_fd(fd, NULL, &error);
	assert_true(has_note(cut, "cut off"));
	assert_in_range(cut->jvms->pauses.count, 1, whole->jvms->pauses.count - 1);

	assert_int_equal(ftruncate(fd, 40), 0);
	assert_null(report_of_fd(fd, NULL, &error));
	assert_non_null(strstr(error.message, "cut off"));
	report__free(whole);
	report__free(damaged);
	report__free(cut);
	close(fd);
}

TEST(a_newer_format_is_refused_with_the_cure)
{
	int fd = script__end(script__new(-1, 1));
	struct error error;

	assert_int_equal(pwrite(fd, "\2", 1, offsetof(struct recording_header, version)), 1);
	assert_null(report_of_fd(fd, NULL, &error));
	assert_non_null(strstr(error.message, "use a newer gcwhy"));
	close(fd);
}

static struct event *events_of(int fd)
{
	struct event *events = NULL;
	const struct event *batch;
	struct reader *reader;
	struct error error;

	assert_int_equal(reader__open(fd, "test", &reader, &error), 0);
	for (size_t count; (count = reader__next_events(reader, &batch));)
		arr_append(events, batch, count);
	assert_null(reader__damage(reader));
	reader__free(reader);
	close(fd);
	return events;
}

TEST(a_full_disk_loses_nothing_from_the_report)
{
	struct recording_file *file = recording_file__new(open("/dev/full", O_RDWR | O_CLOEXEC));
	struct chunk_sink sink = recording_file__sink(file);
	struct recorder *recorder = recorder__new(&sink);
	int trouble;

	recorder__add_event(recorder, &(struct event){ 5, EVENT_SWITCH, LEAVE_FROZEN, 300, 7, 9 });
	recorder__end(recorder, 6);
	recorder__free(recorder);
	struct event *events = events_of(recording_file__finish(file, &trouble));
	assert_int_equal(trouble, ENOSPC);
	assert_int_equal(arrlen(events), 1);
	assert_true(events->time_ns == 5 && events->how == LEAVE_FROZEN && events->cpu == 300 &&
		    events->tid == 7 && events->prev == 9);
	arrfree(events);
}

#define RING_BYTES 64
#define STRIDE (sizeof(struct lane) + RING_BYTES + LANE_SLACK)

static void produce(struct lanes *lanes, int cpu, uint64_t time_ns)
{
	struct lane *lane = (void *)(lanes->memory + cpu * STRIDE);

	*(struct record *)(lane->data + lane->head % RING_BYTES) =
		(struct record){ time_ns, time_ns, 0 };
	lane->head += sizeof(struct record);
}

TEST(lanes_merge_in_order_and_bracket_a_loss)
{
	struct script *script = script__new(-1, 0);
	struct lanes lanes = { xcalloc(2, STRIDE), 2, STRIDE, RING_BYTES, script->recorder };
	struct lane *first = (void *)lanes.memory;

	for (uint64_t time_ns = 10; time_ns <= 200; time_ns += 10) {
		produce(&lanes, time_ns % 30 == 0, time_ns);
		if (time_ns % 40 == 0)
			lanes__drain(&lanes, (int64_t)time_ns - 5);
	}
	first->lost = 3;
	first->lost_from_ns = 205;
	produce(&lanes, 1, 210);
	lanes__drain(&lanes, 300);
	lanes__drain(&lanes, TIME_LIMIT);

	struct event *events = events_of(script__end(script));
	assert_int_equal(arrlen(events), 23);
	for (int i = 0; i < 20; i++)
		assert_true(events[i].tid == 10U * (i + 1) && events[i].cpu == (i % 3 == 2));
	assert_true(events[20].kind == EVENT_LOSS_BEGIN && events[20].time_ns == 205);
	assert_true(events[22].kind == EVENT_LOSS_END && events[22].values[0] == 3);
	arrfree(events);
	lanes__release(&lanes);
	free(lanes.memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_sum_to_the_wall_time_for_random_events),
		cmocka_unit_test(threads_get_exactly_the_time_they_ran),
		cmocka_unit_test(a_phase_of_a_million_switches_is_split_in_slices),
		cmocka_unit_test(a_cut_or_damaged_recording_gives_what_is_whole),
		cmocka_unit_test(a_newer_format_is_refused_with_the_cure),
		cmocka_unit_test(a_full_disk_loses_nothing_from_the_report),
		cmocka_unit_test(lanes_merge_in_order_and_bracket_a_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
