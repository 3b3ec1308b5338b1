/* The parts of watch and top, given reports and chunks that are made by hand. */
#include <fcntl.h>
#include <glob.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include "top/board.h"
#include "watch/exporter.h"
#include "watch/flight.h"
#include "watch/metrics.h"

#include "support/unit.h"

#define CHUNK_DATA_BYTES 1000

static const struct judged healthy[METRICS_MAX_JVMS + 50];

static struct report_phase phase_at(enum phase_kind kind, int64_t start_ms, int64_t wall_ms)
{
	return (struct report_phase){ .kind = kind,
				      .name = phase_kind_names[kind],
				      .gc_id = 1,
				      .epoch_ns = UNKNOWN,
				      .start_ns = start_ms * MSEC,
				      .wall_ns = wall_ms * MSEC };
}

static struct report *report_until(int64_t end_s)
{
	struct report *report = report__new();

	report->start_ns = (end_s - 1) * SECOND;
	report->end_ns = end_s * SECOND;
	return report;
}

static struct report_jvm *add_jvm(struct report *report, int64_t pid)
{
	struct report_jvm *jvm = arraddnptr(report->jvms, 1);

	report_jvm__init(jvm);
	jvm->pid = pid;
	jvm->trace = xcalloc(1, sizeof(*jvm->trace));
	jvm->trace->measures = ~0U;
	jvm->phases = spool__new(&report->store);
	return jvm;
}

static void add_phase(struct report_jvm *jvm, struct report_phase phase, int64_t lost_ms)
{
	phase.account = xcalloc(1, sizeof(*phase.account));
	account__blame(phase.account, CAUSE_NONE, NOBODY, phase.wall_ns - lost_ms * MSEC);
	account__blame(phase.account, CAUSE_OTHER_PROCESS, arrlen(jvm->culprits) ? 0 : NOBODY,
		       lost_ms * MSEC);
	phase_list__add(jvm->phases, phase.start_ns, &phase);
	report_phase__release(&phase);
}

static struct report *closed(struct report *report)
{
	arr_each (jvm, report->jvms)
		spool__close(jvm->phases);
	return report;
}

/* A keyframe and two chunks of events for each second. */
static void send_seconds(struct chunk_ring *ring, int first, int last)
{
	struct chunk_sink sink = chunk_ring__sink(ring);

	for (int64_t now_ns = first * SECOND; now_ns <= last * SECOND; now_ns += SECOND) {
		sink.take(sink.context, chunk__new_empty(CHUNK_KEYFRAME, now_ns));
		for (int i = 1; i <= 2; i++) {
			struct chunk *chunk = xcalloc(1, sizeof(*chunk) + CHUNK_DATA_BYTES);

			*chunk = (struct chunk){ CHUNK_MAGIC, CHUNK_EVENTS, CHUNK_DATA_BYTES, 0,
						 now_ns + i };
			sink.take(sink.context, chunk);
		}
	}
}

/* "K7" for the keyframe of second 7, "e" for events, "_" for a gap and "." for the end. */
static void spell(char **text, const struct chunk *chunk)
{
	if (!chunk)
		text__append(text, "_");
	else if (chunk->kind == CHUNK_KEYFRAME)
		text__append(text, "K%d", (int)(chunk->time_ns / SECOND));
	else
		text__append(text, chunk->kind == CHUNK_END ? "." : "e");
}

static void assert_reads(struct chunk_ring *ring, const char *expected)
{
	char *text = xstrdup("");

	for (const struct chunk *chunk; chunk_ring__read(ring, &chunk);)
		spell(&text, chunk);
	assert_string_equal(text, expected);
	free(text);
}

static void assert_holds(int snapshot, const char *expected)
{
	char *text = xstrdup("");
	struct chunk chunk;

	for (off_t at = sizeof(struct recording_header);
	     pread(snapshot, &chunk, sizeof(chunk), at) > 0; at += (off_t)chunk__bytes(&chunk))
		spell(&text, &chunk);
	assert_string_equal(text, expected);
	free(text);
	close(snapshot);
}

static void read_all(struct chunk_ring *ring)
{
	for (const struct chunk *chunk; chunk_ring__read(ring, &chunk);)
		assert_non_null(chunk);
}

TEST(the_ring_gives_each_chunk_once_and_snapshots_have_unread_ones_too)
{
	struct chunk_ring *ring = chunk_ring__new(1 << 20, 1 << 20);
	struct chunk_sink sink = chunk_ring__sink(ring);

	assert_true(chunk_ring__snapshot(ring, NEVER, SECOND) < 0);
	send_seconds(ring, 0, 1);
	assert_reads(ring, "K0eeK1ee");
	assert_reads(ring, "");
	send_seconds(ring, 2, 2);
	sink.take(sink.context, chunk__new_empty(CHUNK_END, 3 * SECOND));
	assert_holds(chunk_ring__snapshot(ring, NEVER, 1500 * MSEC), "K1eeK2ee.");
	assert_reads(ring, "K2ee.");
	chunk_ring__free(ring);
}

TEST(the_ring_is_bounded_and_cut_at_keyframes)
{
	struct chunk_ring *ring = chunk_ring__new(10000, 1 << 20),
			  *tiny = chunk_ring__new(1, 1 << 20);

	send_seconds(ring, 0, 99);
	read_all(ring);
	assert_in_range(chunk_ring__share_since(ring, 0) * 100, 80, 100);
	assert_in_range(chunk_ring__share_since(ring, 99 * SECOND) * 100, 20, 25);
	assert_holds(chunk_ring__snapshot(ring, 0, 0), "K96eeK97eeK98eeK99ee.");
	assert_holds(chunk_ring__snapshot(ring, 99500 * MSEC, SECOND), "K98eeK99ee.");
	send_seconds(tiny, 0, 9);
	read_all(tiny);
	assert_holds(chunk_ring__snapshot(tiny, 0, 0), "K7eeK8eeK9ee.");
	chunk_ring__free(ring);
	chunk_ring__free(tiny);
}

TEST(past_the_cap_chunks_are_dropped_up_to_a_keyframe)
{
	struct chunk_ring *ring = chunk_ring__new(1 << 20, 3 * CHUNK_DATA_BYTES);
	struct chunk_sink sink = chunk_ring__sink(ring);

	send_seconds(ring, 0, 4);
	assert_reads(ring, "K0eeK1e_");
	assert_int_equal(chunk_ring__dropped(ring), 10);
	sink.take(sink.context, chunk__new_empty(CHUNK_EVENTS, 4500 * MSEC));
	send_seconds(ring, 5, 5);
	assert_reads(ring, "K5ee");
	assert_int_equal(chunk_ring__dropped(ring), 11);

	/* No recording spans the gap. */
	assert_holds(chunk_ring__snapshot(ring, 1200 * MSEC, 60 * SECOND), "K0eeK1e.");
	assert_holds(chunk_ring__snapshot(ring, NEVER, 60 * SECOND), "K5ee.");
	chunk_ring__free(ring);
}

TEST(the_ring_lets_go_of_old_gaps)
{
	struct chunk_ring *ring = chunk_ring__new(1, 3 * CHUNK_DATA_BYTES);

	for (int second = 0; second < 50; second += 10) {
		char expected[32];

		snprintf(expected, sizeof(expected), "K%deeK%de_", second, second + 1);
		send_seconds(ring, second, second + 9);
		assert_reads(ring, expected);
	}
	assert_holds(chunk_ring__snapshot(ring, 0, 0), "K31e.");
	assert_holds(chunk_ring__snapshot(ring, NEVER, 60 * SECOND), "K40eeK41e.");
	chunk_ring__free(ring);
}

static int64_t check(struct alarm *alarm, struct report *report, struct incident *incident)
{
	int64_t before = incident->triggers;

	alarm__check(alarm, closed(report), healthy, incident);
	report__free(report);
	return incident->triggers - before;
}

TEST(triggers_merge_and_the_worst_stop_leads)
{
	struct report *report = report_until(20);
	struct report_jvm *jvm = add_jvm(report, 7);
	struct report_phase pacing = phase_at(PHASE_STALL, 200, 900);
	struct alarm alarm = { .over_ns = 500 * MSEC };
	struct incident incident = { 0 };

	pacing.traits = TRAIT_PACING;
	add_phase(jvm, phase_at(PHASE_PAUSE, 100, 499), 400);
	add_phase(jvm, pacing, 0);
	add_phase(jvm, phase_at(PHASE_CONCURRENT, 1000, 5000), 2400); /* long, but not starved */
	assert_int_equal(check(&alarm, report, &incident), 0);

	report = report_until(21);
	jvm = add_jvm(report, 8);
	add_phase(jvm, phase_at(PHASE_CONCURRENT, 6000, 400), 390);
	add_phase(jvm, phase_at(PHASE_CONCURRENT, 6400, 2000), 1900);
	add_phase(jvm, phase_at(PHASE_SAFEPOINT, 9000, 700), 0);
	add_phase(jvm, phase_at(PHASE_STALL, 10000, 600), 0);
	assert_int_equal(check(&alarm, report, &incident), 3);
	assert_string_equal(incident.worst.phase.name, "safepoint");
	assert_int_equal(incident.worst.pid, 8);
	assert_int_equal(incident.start_ns, 6400 * MSEC);
	assert_int_equal(incident.opened_ns, 8400 * MSEC);
	assert_int_equal(incident.end_ns, 10600 * MSEC);
	alarm__release(&alarm);
}

/* No phase alone loses enough. JVM 8 begins a new cycle each time, and JVM 7 does not. */
TEST(a_starved_cycle_is_summed_across_reports)
{
	struct alarm alarm = { .over_ns = 500 * MSEC };
	struct incident incident = { 0 };

	for (int second = 1; second <= 4; second++) {
		struct report *report = report_until(second);
		struct report_phase phase = phase_at(PHASE_CONCURRENT, second * 1000 - 500, 250);

		add_phase(add_jvm(report, 7), phase, second == 2 ? 240 : 200);
		phase.gc_id = second;
		add_phase(add_jvm(report, 8), phase, 240);
		assert_int_equal(check(&alarm, report, &incident), second == 3);
	}
	assert_int_equal(incident.worst.pid, 7);
	assert_int_equal(incident.worst.start_ns, 1500 * MSEC);
	assert_int_equal(incident.worst.phase.cause, CAUSE_OTHER_PROCESS);
	assert_int_equal(incident.worst.badness.ns, 640 * MSEC);
	assert_int_equal(incident.end_ns, 2750 * MSEC);
	alarm__release(&alarm);
}

static size_t remove_recordings(const char *directory)
{
	char *pattern = xasprintf("%s/*.rec", directory);
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	size_t count = found.gl_pathc;

	for (size_t i = 0; i < count; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
	return count;
}

TEST(a_storm_is_rate_limited_and_its_worst_is_kept)
{
	char directory[] = "/tmp/gcwhy-flight-XXXXXX", *lines = NULL;
	size_t size, files = 0;
	struct saver saver = { { mkdtemp(directory), 1 << 30 },
			       announce__text,
			       open_memstream(&lines, &size) };
	struct flight flight = { chunk_ring__new(1 << 20, 1 << 20), &saver, { 100 * MSEC } };

	for (int second = 1; second <= 600; second++) {
		struct report *report = report_until(second);
		struct report_jvm *jvm = add_jvm(report, 7);

		if (second % 6 == 1)
			add_phase(jvm,
				  phase_at(PHASE_PAUSE, second * 1000 - 900,
					   second == 37 ? 650 : 200),
				  0);
		send_seconds(flight.ring, second, second);
		read_all(flight.ring);
		/* A saver for each step, so that none falls behind this sped-up clock. */
		saver__start(&saver);
		flight__update(&flight, closed(report), healthy);
		if (second == 600)
			flight__finish(&flight, false);
		assert_true(saver__stop(&saver));
		files += remove_recordings(directory);
		report__free(report);
	}
	fclose(saver.out);
	assert_int_equal(flight.alarm.triggers, 100);
	/* Three at once, and one a minute for three minutes. Then the waits double. */
	assert_int_equal(saver.saved, 3 + 3 + 1);
	assert_int_equal(files, saver.saved);
	assert_non_null(strstr(lines, " GC(1) pause took 650 ms (worst of 8), "));
	assert_int_equal(rmdir(directory), 0);
	free(lines);
	chunk_ring__free(flight.ring);
}

static sem_t announcing, may_go_on;

static void announce_slowly(const struct save *save, const struct report *report, const char *path,
			    FILE *out)
{
	(void)save, (void)report, (void)path, (void)out;
	sem_post(&announcing);
	sem_wait(&may_go_on);
}

TEST(two_saves_wait_behind_a_stuck_one_and_the_rest_fail)
{
	char directory[] = "/tmp/gcwhy-saver-XXXXXX";
	struct saver saver = { { mkdtemp(directory) }, announce_slowly, stdout };
	struct chunk_ring *ring = chunk_ring__new(1 << 20, 1 << 20);

	sem_init(&announcing, 0, 0);
	sem_init(&may_go_on, 0, 0);
	send_seconds(ring, 0, 0);
	saver__start(&saver);
	for (int pid = 1; pid <= 5; pid++) {
		saver__submit(&saver, &(struct save){ chunk_ring__snapshot(ring, 0, 0),
						      { 1, .worst.pid = pid } });
		if (pid == 1)
			sem_wait(&announcing);
	}
	for (int i = 0; i < 3; i++)
		sem_post(&may_go_on);
	assert_true(saver__stop(&saver));
	assert_int_equal(saver.failed, 2);
	assert_int_equal(remove_recordings(directory), 3);
	assert_int_equal(rmdir(directory), 0);
	chunk_ring__free(ring);
}

TEST(the_store_deletes_only_its_own_oldest)
{
	static const char *const spared[] = { "gcwhy-1234.rec",
					      "gcwhy-watch-20010101T000000.000Z-1.rec.keep" };
	const char *impostor = "gcwhy-watch-20010101T000000.000Z-2.rec",
		   *link = "gcwhy-watch-20010101T000000.000Z-3.rec";
	char directory[] = "/tmp/gcwhy-store-XXXXXX", *paths[4];
	struct store store = { mkdtemp(directory), 5000 };
	struct chunk_ring *ring = chunk_ring__new(1 << 20, 1 << 20);
	struct error error;
	struct stat file;

	send_seconds(ring, 0, 0);
	int snapshot = chunk_ring__snapshot(ring, 0, 0);

	assert_int_equal(chdir(directory), 0);
	for (size_t i = 0; i < COUNT_OF(spared); i++) {
		assert_int_equal(store__save(&store, snapshot, 1, &paths[0], &error), 0);
		assert_int_equal(rename(paths[0], spared[i]), 0);
		free(paths[0]);
	}
	close(creat(impostor, 0600));
	assert_int_equal(symlink(spared[0], link), 0);
	for (int i = 0; i < 4; i++)
		assert_int_equal(store__save(&store, snapshot, 10 + i, &paths[i], &error), 0);
	assert_int_equal(stat(paths[3], &file), 0);
	assert_int_equal(file.st_mode & 0777, 0600);
	for (int i = 0; i < 4; i++) {
		assert_int_equal(unlink(paths[i]), i < 2 ? -1 : 0);
		free(paths[i]);
	}
	assert_int_equal(unlink(spared[0]) | unlink(spared[1]) | unlink(impostor) | unlink(link),
			 0);
	assert_int_equal(chdir("/") | rmdir(directory), 0);
	close(snapshot);
	chunk_ring__free(ring);
}

static char *page_after(struct metrics *metrics, struct report *report, const struct judged *judged)
{
	static const struct own_metric own[] = {
		{ "gcwhy_lost_events_total", "Lost.", UNKNOWN },
		{ "gcwhy_own_cpu_seconds_total", "CPU.", 1500 * MSEC },
	};
	char *page;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	metrics__add(metrics, closed(report), judged);
	report__free(report);
	metrics__write(metrics, own, COUNT_OF(own), out);
	fclose(out);
	return page;
}

TEST(metrics_are_escaped_bounded_and_dropped)
{
	struct metrics metrics = { 0 };
	struct report *report = report_until(10);

	for (int pid = 1; pid <= METRICS_MAX_JVMS + 50; pid++)
		add_phase(add_jvm(report, pid), phase_at(PHASE_PAUSE, 0, 300), 250);
	report->jvms[0].name = strings__add(&report->strings, "a\"b\n");
	report->jvms[1].cgroup = "/kubepods/burstable/pod5e1b0c7a-1111-2222-3333-444455556666/"
				 "3f2a9c1b7d4e00000000000000000000000000000000000000000000000000ab";
	report->jvms[2].trace->measures = MEASURE_EVENTS;
	char *page = page_after(&metrics, report, healthy);

	assert_non_null(strstr(page, "{pid=\"1\",jvm=\"a\\\"b\\\\x0a\",kind=\"pause\",cause="
				     "\"other_process\"} 0.250000\n"));
	assert_non_null(strstr(
		page, "pod=\"5e1b0c7a-1111-2222-3333-444455556666\",container=\"3f2a9c1b7d4e\""));
	assert_null(strstr(page, "{pid=\"3\",kind=\"pause\",cause=\"steal\""));
	assert_non_null(strstr(page, "_bucket{pid=\"4\",le=\"0.2\"} 0\n"));
	assert_non_null(strstr(page, "_bucket{pid=\"4\",le=\"0.5\"} 1\n"));
	assert_non_null(strstr(page, "_count{jvm=\"(others)\"} 50\n"));
	assert_non_null(strstr(page, "_total counter\ngcwhy_own_cpu_seconds_total 1.500000\n"));
	assert_null(strstr(page, "gcwhy_lost_events_total"));
	free(page);

	report = report_until(11 + METRICS_LINGER_NS / SECOND);
	add_phase(add_jvm(report, 4), phase_at(PHASE_PAUSE, 0, 1), 0);
	page = page_after(&metrics, report, healthy);
	assert_non_null(strstr(page, "_count{pid=\"4\"} 2\n"));
	assert_null(strstr(page, "pid=\"5\""));
	free(page);
	metrics__release(&metrics);
}

static const struct judged throttled = {
	{ SEVERITY_SERIOUS,
	  CAUSE_CPU_QUOTA,
	  VICTIM_APPLICATION,
	  { 0, 0, 7 * SECOND, 0 },
	  10 * SECOND },
	{ 0, 0, 700 * MSEC },
	{ [CAUSE_CPU_QUOTA] = 700 * MSEC },
};

TEST(metrics_have_the_judgement_and_leave_out_what_is_unknown)
{
	const struct judged judged[] = {
		throttled, { { SEVERITY_UNKNOWN, CAUSE_UNKNOWN }, { 0, 0, UNKNOWN } }
	};
	struct metrics metrics = { 0 };
	struct report *report = report_until(1);

	add_jvm(report, 1)->heap_figures.live_bytes = 4096;
	add_jvm(report, 2);
	char *page = page_after(&metrics, report, judged);

	assert_non_null(strstr(page, "gcwhy_severity{pid=\"1\"} 2\n"));
	assert_non_null(strstr(page, "gcwhy_verdict{pid=\"1\",cause=\"cpu_quota\",family=\"cpu\","
				     "victim=\"application\"} 1\n"));
	assert_non_null(strstr(page, "{pid=\"1\",cause=\"cpu_quota\",family=\"cpu\"} 0.700000\n"));
	assert_non_null(strstr(page, "{pid=\"1\",cause=\"heap_full\",family=\"jvm\"} 0.000000\n"));
	assert_non_null(strstr(page, "gcwhy_heap_live_bytes{pid=\"1\"} 4096\n"));
	assert_null(strstr(page, "gcwhy_heap_limit_bytes{"));
	assert_null(strstr(page, "gcwhy_severity{pid=\"2\""));
	assert_null(strstr(page, "gcwhy_denied_seconds_total{pid=\"2\""));
	free(page);

	/* JVM 1 is gone. */
	report = report_until(2);
	add_jvm(report, 2);
	page = page_after(&metrics, report, judged);
	assert_non_null(strstr(page, "gcwhy_denied_seconds_total{pid=\"1\"} 0.700000\n"));
	assert_null(strstr(page, "gcwhy_severity{pid=\"1\""));
	assert_null(strstr(page, "gcwhy_verdict{pid=\"1\""));
	free(page);
	metrics__release(&metrics);
}

TEST(a_bare_port_means_loopback)
{
	static const char *const local[] = { "9747", ":9747", "localhost:9747" };
	static const char *const wrong[] = { "",	   "70000",  "-1",   "127.0.0.1",
					     "127.0.0.1:", "name:1", "[::1]" };
	struct addrinfo *address;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(local); i++) {
		assert_int_equal(exporter__address(local[i], &address, &error), 0);
		assert_int_equal(((struct sockaddr_in *)address->ai_addr)->sin_addr.s_addr,
				 htonl(INADDR_LOOPBACK));
		freeaddrinfo(address);
	}
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_true(exporter__address(wrong[i], &address, &error) < 0);
	assert_int_equal(exporter__address("[::1]:1", &address, &error), 0);
	freeaddrinfo(address);
}

TEST(the_board_puts_the_worst_first_and_forgets_old_blame_and_dead_jvms)
{
	struct board board = { 0 };

	for (int second = 1; second <= 14; second++) {
		struct report *report = report_until(second);
		struct report_jvm *jvm = add_jvm(report, 7);

		arrput(jvm->culprits, ((struct culprit){ .pid = 9, .name = "hog" }));
		for (int i = 0; i < 25; i++)
			add_phase(jvm, phase_at(PHASE_PAUSE, second * 1000 - 100, 10),
				  second == 2 ? 8 : 0);
		if (second == 1)
			add_jvm(report, 3);
		board__update(&board, closed(report), (struct judged[]){ throttled, healthy[0] });
		report__free(report);
		assert_int_equal(arrlen(board.jvms), second == 1 ? 2 : 1);
		assert_int_equal(board.jvms->pid, 7);
		assert_int_equal(arrlen(board.jvms->culprits), second >= 2 && second < 12);
	}
	assert_int_equal(arrlen(board.jvms[0].phases), BOARD_PHASES);
	board__release(&board);
}

TEST(the_board_counts_all_of_a_flood_and_lists_the_latest)
{
	struct report *report = report_until(100);
	struct report_jvm *jvm = add_jvm(report, 7);
	struct board board = { 0 };

	jvm->name = "Server";
	for (int i = 0; i < 1000; i++) {
		add_phase(jvm, phase_at(PHASE_PAUSE, i * 10, 2), 0);
		add_phase(jvm, phase_at(PHASE_STALL, i * 10 + 2, 5), 0);
		add_phase(jvm, phase_at(PHASE_SAFEPOINT, i * 10 + 8, 0), 0);
	}
	arrput(report->processes, ((struct process_time){ 7, 100 * MSEC, "java" }));
	arrput(report->processes, ((struct process_time){ 9, 800 * MSEC, "hog" }));
	board__update(&board, closed(report), healthy);
	report__free(report);
	assert_int_equal(board.jvms->pauses, 1000);
	assert_int_equal(board.jvms->stopped_ns, 2000 * MSEC);
	assert_int_equal(board.jvms->longest_ns, 2 * MSEC);
	assert_int_equal(arrlen(board.jvms->phases), BOARD_PHASES);
	assert_int_equal(board.jvms->phases->end_ns, (10000 - BOARD_PHASES / 2 * 10 + 2) * MSEC);
	assert_int_equal(arrlast(board.jvms->phases).serial, BOARD_PHASES);
	assert_string_equal(board.busiest[0].name, "hog");
	assert_string_equal(board.busiest[1].name, "Server");
	board__release(&board);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_ring_gives_each_chunk_once_and_snapshots_have_unread_ones_too),
		cmocka_unit_test(the_ring_is_bounded_and_cut_at_keyframes),
		cmocka_unit_test(past_the_cap_chunks_are_dropped_up_to_a_keyframe),
		cmocka_unit_test(the_ring_lets_go_of_old_gaps),
		cmocka_unit_test(triggers_merge_and_the_worst_stop_leads),
		cmocka_unit_test(a_starved_cycle_is_summed_across_reports),
		cmocka_unit_test(a_storm_is_rate_limited_and_its_worst_is_kept),
		cmocka_unit_test(two_saves_wait_behind_a_stuck_one_and_the_rest_fail),
		cmocka_unit_test(the_store_deletes_only_its_own_oldest),
		cmocka_unit_test(metrics_are_escaped_bounded_and_dropped),
		cmocka_unit_test(metrics_have_the_judgement_and_leave_out_what_is_unknown),
		cmocka_unit_test(a_bare_port_means_loopback),
		cmocka_unit_test(
			the_board_puts_the_worst_first_and_forgets_old_blame_and_dead_jvms),
		cmocka_unit_test(the_board_counts_all_of_a_flood_and_lists_the_latest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
