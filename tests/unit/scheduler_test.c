/* What the scheduler's side of a capture must leave behind, and what it must not. */
#include <semaphore.h>

#include "capture/sched/details.h"
#include "capture/sched/lanes.h"
#include "capture/sched/scheduler.h"
#include "support/unit.h"
#include "symbols/kernel.h"

/* These three replace the real ones, with a load that never returns. */
struct kernel_symbols *kernel_symbols__read(const char *path)
{
	sem_t never;

	(void)path;
	sem_init(&never, 0, 0);
	sem_wait(&never);
	return NULL;
}

const char *kernel_symbols__name(const struct kernel_symbols *symbols, uint64_t address)
{
	(void)symbols, (void)address;
	return NULL;
}

void kernel_symbols__free(struct kernel_symbols *symbols)
{
	(void)symbols;
}

static void count_facts(void *count, struct chunk *chunk)
{
	*(int *)count += chunk->kind == CHUNK_FACTS;
	free(chunk);
}

TEST(a_stuck_names_thread_is_left_behind_with_a_note)
{
	int chunks = 0;
	struct recorder *recorder = recorder__new(&(struct chunk_sink){ &chunks, count_facts });
	struct details *details = details__new(recorder, NULL);
	struct block_record block = { .head.tid_and_kind = RECORD_BLOCK << RECORD_ID_BITS };
	uint8_t *records = NULL;

	memcpy(arraddnptr(records, sizeof(block)), &block, sizeof(block));
	assert_true(details__add(details, records));
	assert_false(details__finish(details, MSEC));
	recorder__end(recorder, 1);
	assert_int_equal(chunks, 1);
}

/* No thread has these ids, so the programs never read a watch, as with a JVM killed at once. */
TEST(a_watch_that_was_never_read_ends_with_its_jvm)
{
	int chunks = 0;
	struct recorder *recorder = recorder__new(&(struct chunk_sink){ &chunks, count_facts });
	struct scheduler *scheduler;
	struct error error;

	if (scheduler__open(false, recorder, &scheduler, &error) ||
	    scheduler__attach(&scheduler, &error)) {
		recorder__free(recorder);
		print_message("%s\n", error.message);
		skip();
	}
	/* This is twice as many as there is room for. */
	for (int32_t id = FOREIGN_ID; id < (int32_t)FOREIGN_ID + 2048; id++) {
		struct jvm jvm = { &(struct process){ .pid = id }, .safepoint_state = 4096 };

		assert_true(scheduler__watch_safepoints(scheduler, &jvm, id));
		scheduler__unfollow(scheduler, id, id);
	}
	assert_true(scheduler__finish(scheduler));
	scheduler__free(scheduler);
	recorder__free(recorder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stuck_names_thread_is_left_behind_with_a_note),
		cmocka_unit_test(a_watch_that_was_never_read_ends_with_its_jvm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
