/* However many JVMs have no log, and whatever they end in, a recording's events are read once. */
#include <sys/syscall.h>
#include <unistd.h>

#include "support/script.h"
#include "support/unit.h"

#define JVMS 20
#define PAUSES 500
#define PID(jvm) (100 * ((jvm) + 1))

static int64_t event_chunks_read;

/* The reader takes a chunk's head to see its kind, and all of it only to decode it. */
ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
	ssize_t got = syscall(SYS_pread64, fd, bytes, size, offset);
	const struct chunk *chunk = bytes;

	event_chunks_read += got > (ssize_t)sizeof(*chunk) && chunk->kind == CHUNK_EVENTS;
	return got;
}

static int record_jvms_without_logs(void)
{
	struct script *script = script__new(-1, 1);

	for (uint32_t jvm = 0; jvm < JVMS; jvm++) {
		script__jvm(script, PID(jvm), "g1", NULL);
		script__source(script, PID(jvm), REC__SOURCE__KIND__THREAD_ACTIVITY);
		script__task(script, PID(jvm) + 1, PID(jvm), "VM Thread");
		script__task(script, PID(jvm) + 2, PID(jvm), "G1 Conc#0");
	}
	for (int pause = 0; pause < PAUSES * JVMS; pause++) {
		script__run(script, 0, PID(pause % JVMS) + 1);
		script->now_ns += (1 + pause % JVMS) * MSEC;
		script__switch(script, 0, 0, LEAVE_SLEEPING);
		if (pause % JVMS == 0)
			script__flush(script);
	}
	script__run(script, 0, PID(0) + 2);
	script->now_ns += 2 * SECOND;
	return script__end(script);
}

TEST(twenty_jvms_without_logs_take_one_pass)
{
	int fd = record_jvms_without_logs();
	struct chunk **chunks = chunks_of_fd(fd);
	int64_t event_chunks = 0;
	struct error error;
	struct report *report = report_of_fd(fd, NULL, &error);

	arr_each (chunk, chunks)
		event_chunks += (*chunk)->kind == CHUNK_EVENTS;
	assert_true(event_chunks > PAUSES);
	assert_int_equal(event_chunks_read, event_chunks);
	assert_int_equal(arrlen(report->jvms), JVMS);
	arr_each (jvm, report->jvms) {
		assert_int_equal(jvm->pauses.count, PAUSES);
		assert_int_equal(jvm->pauses.total_ns, PAUSES * (1 + jvm - report->jvms) * MSEC);
	}
	assert_true(report->jvms->worst.concurrent->traits & TRAIT_UNFINISHED);
	report__free(report);
	chunks__free(chunks);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		twenty_jvms_without_logs_take_one_pass) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
