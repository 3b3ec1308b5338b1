/* Following a log. The test itself plays the JVM, so each step is in a known order. */
#include "base/text.h"
#include "capture/logtail/log_tail.h"
#include "support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define RECORD                                                                                     \
	"[%d.000s][info][gc] GC(%d) Pause Young (Normal) (G1 Evacuation Pause) 9M->1M(20M) "       \
	"1.000ms\n"

static struct {
	struct process self;
	struct log_tail *tail;
	int fd;
	char *seen; /* "p1 2 3 ": the GC ids that were passed on, past ones marked */
	const char *loss;
} the;

static void take_text(void *context, const char *bytes, size_t size, bool past)
{
	(void)context;
	assert_int_equal(bytes[size - 1], '\n');
	for (const char *line = bytes; line < bytes + size; line = rawmemchr(line, '\n') + 1) {
		char *copy =
			xasprintf("%.*s", (int)((char *)rawmemchr(line, '\n') - line + 1), line);
		int id = atoi(copy + 1);
		char *expected = xasprintf(RECORD, id, id);

		assert_string_equal(copy, expected);
		text__append(&the.seen, "%s%d ", past ? "p" : "", id);
		free(expected);
		free(copy);
	}
}

static void take_loss(void *context, const char *how)
{
	(void)context;
	the.loss = how;
}

static void open_log(const char *name, int flags)
{
	the.fd = open(name, O_WRONLY | O_CREAT | flags, 0600);
	assert_true(the.fd >= 0);
}

static void write_records(int first, int last)
{
	for (int id = first; id <= last; id++)
		dprintf(the.fd, RECORD, id, id);
}

/* As a JVM rotates: to `archive`, and on to a new `active`. */
static void rotate(const char *old, const char *archive, const char *active)
{
	close(the.fd);
	assert_int_equal(rename(old, archive), 0);
	open_log(active, O_APPEND);
}

static void follow_from(const char *name, int64_t uptime_s, int64_t now_s, bool rewinds)
{
	struct log_start start = { uptime_s * SECOND - MSEC, now_s * SECOND, 0, true };
	struct log_sink sink = { NULL, take_text, take_loss };
	struct log_file file;
	struct error error;

	assert_int_equal(process__open(getpid(), &the.self), 0);
	assert_int_equal(log_file__open_named(&file, name, &the.self, &error), 0);
	file.rewinds = rewinds;
	the.tail = log_tail__new(&the.self, &file, &start, &sink);
}

static void follow(const char *name)
{
	follow_from(name, -1, 1000, false);
}

static void expect(const char *ids, const char *loss)
{
	log_tail__poll(the.tail);
	assert_string_equal(the.seen ? the.seen : "", ids);
	assert_string_equal(the.loss ? the.loss : "", loss);
	free(the.seen);
	the.seen = NULL;
	the.loss = NULL;
}

static int finish(void **state)
{
	if (the.tail)
		process__close(&the.self);
	log_tail__free(the.tail);
	the.tail = NULL;
	the.loss = NULL;
	free(the.seen);
	the.seen = NULL;
	close(the.fd);
	return scratch__leave(state);
}

static void half_lines_wait_and_other_output_is_dropped(void **state)
{
	char *record = xasprintf(RECORD, 2, 2);

	(void)state;
	open_log("out", 0);
	follow("out");
	write_records(1, 1);
	dprintf(the.fd, "password=hunter2\n%.30s", record);
	expect("1 ", "");
	dprintf(the.fd, "%s", record + 30);
	expect("2 ", "");
	free(record);
}

static void the_past_spans_rotated_files_and_ends_where_the_trace_begins(void **state)
{
	(void)state;
	open_log("gc.log", O_APPEND);
	write_records(1, 2);
	rotate("gc.log", "gc.log.0", "gc.log");
	write_records(3, 5);
	follow_from("gc.log", 4, 5, false);
	expect("p1 p2 p3 4 5 ", "");
}

static void an_earlier_jvms_records_are_left_out(void **state)
{
	(void)state;
	open_log("out", O_APPEND);
	write_records(70, 71);
	write_records(1, 2);
	follow_from("out", -1, 3, false);
	expect("1 2 ", "");
}

static void several_rotations_between_polls_lose_nothing(void **state)
{
	(void)state;
	scratch__write("gc.log.1", "stale\n");
	scratch__write("gc.log.2", "stale\n");
	for (const char *const *name = (const char *[]){ "gc.log.1", "gc.log.2", NULL }; *name;
	     name++)
		assert_int_equal(utimensat(AT_FDCWD, *name, (struct timespec[2]){ 0 }, 0), 0);
	open_log("gc.log", O_APPEND);
	follow("gc.log");
	write_records(1, 1);
	rotate("gc.log", "gc.log.3", "gc.log");
	write_records(2, 2);
	rotate("gc.log", "gc.log.4", "gc.log");
	write_records(3, 3);
	rotate("gc.log", "gc.log.0", "gc.log");
	write_records(4, 4);
	expect("1 2 3 4 ", "");
	write_records(5, 5);
	expect("5 ", "");
}

static void jdk_8_rotation_is_followed(void **state)
{
	(void)state;
	open_log("gc.log.0.current", 0);
	follow("gc.log.0.current");
	write_records(1, 1);
	rotate("gc.log.0.current", "gc.log.0", "gc.log.1.current");
	write_records(2, 2);
	rotate("gc.log.1.current", "gc.log.1", "gc.log.2.current");
	write_records(3, 3);
	expect("1 2 3 ", "");
}

static void a_ring_that_wraps_between_polls_is_a_loss(void **state)
{
	(void)state;
	open_log("gc.log", O_APPEND);
	follow("gc.log");
	for (int id = 1; id <= 3; id++) {
		write_records(id, id);
		rotate("gc.log", "gc.log.0", "gc.log");
	}
	write_records(4, 4);
	expect("1 3 4 ", "rotated through all its files between two reads");
}

static void truncation_is_seen_even_once_the_file_has_regrown(void **state)
{
	(void)state;
	open_log("gc.log", O_APPEND);
	follow("gc.log");
	write_records(1, 2);
	expect("1 2 ", "");
	assert_int_equal(ftruncate(the.fd, 0), 0);
	write_records(3, 5);
	expect("3 4 5 ", "was truncated");
}

static void the_hole_that_truncation_leaves_is_skipped(void **state)
{
	(void)state;
	open_log("out", 0);
	follow("out");
	write_records(1, 1);
	expect("1 ", "");
	assert_int_equal(ftruncate(the.fd, 0), 0);
	expect("", "was truncated");
	lseek(the.fd, 1LL << 32, SEEK_SET);
	write_records(2, 2);
	expect("2 ", "");
}

static void a_log_overwritten_in_place_gives_no_stale_records(void **state)
{
	(void)state;
	open_log("gc.log", 0);
	follow_from("gc.log", -1, 1000, true);
	write_records(1, 3);
	expect("1 2 3 ", "");
	lseek(the.fd, 0, SEEK_SET);
	write_records(4, 4);
	expect("4 ", "was overwritten from its start");
}

static void a_deleted_log_is_followed_and_an_impostor_is_not(void **state)
{
	(void)state;
	open_log("gc.log", O_APPEND);
	follow("gc.log");
	assert_int_equal(unlink("gc.log"), 0);
	scratch__write("gc.log", "[9.000s][info][gc] GC(9) Pause Full 9M->1M(20M) 1.000ms\n");
	write_records(1, 1);
	expect("1 ", "");
}

static void rotation_leads_to_no_symlink_or_fifo(void **state)
{
	(void)state;
	open_log("gc.log", O_APPEND);
	follow("gc.log");
	write_records(1, 1);
	rotate("gc.log", "gc.log.0", "private");
	write_records(9, 9);
	assert_int_equal(symlink("private", "gc.log") || mkfifo("gc.log.1", 0600), 0);
	expect("1 ", "");
	assert_int_equal(log_tail__poll(the.tail), LOG_UNHELD);
}

static void only_regular_files_are_opened(void **state)
{
	(void)state;
	open_log("plain", 0);
	assert_int_equal(mkfifo("fifo", 0600) || symlink("plain", "link"), 0);
	assert_int_equal(open_regular_in(AT_FDCWD, "fifo"), -EINVAL);
	assert_int_equal(open_regular_in(AT_FDCWD, "link"), -EINVAL);
	assert_int_equal(open_regular_in(AT_FDCWD, "."), -EINVAL);
	assert_int_equal(open_regular_in(AT_FDCWD, "/dev/null"), -EINVAL);
	assert_int_equal(open_regular_in(AT_FDCWD, "/proc/self/status"), -EINVAL);
}

#define TAIL_TEST(test) cmocka_unit_test_setup_teardown(test, scratch__enter, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TAIL_TEST(half_lines_wait_and_other_output_is_dropped),
		TAIL_TEST(the_past_spans_rotated_files_and_ends_where_the_trace_begins),
		TAIL_TEST(an_earlier_jvms_records_are_left_out),
		TAIL_TEST(several_rotations_between_polls_lose_nothing),
		TAIL_TEST(jdk_8_rotation_is_followed),
		TAIL_TEST(a_ring_that_wraps_between_polls_is_a_loss),
		TAIL_TEST(truncation_is_seen_even_once_the_file_has_regrown),
		TAIL_TEST(the_hole_that_truncation_leaves_is_skipped),
		TAIL_TEST(a_log_overwritten_in_place_gives_no_stale_records),
		TAIL_TEST(a_deleted_log_is_followed_and_an_impostor_is_not),
		TAIL_TEST(rotation_leads_to_no_symlink_or_fifo),
		TAIL_TEST(only_regular_files_are_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
