#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/store.h"
#include "live/window.h"
#include "top/board.h"
#include "watch/exporter.h"
#include "watch/metrics.h"
#include "watch/seen.h"
#include "watch/trigger.h"

#include "support/unit.h"

static struct report_phase phase_at(enum phase_kind kind, int64_t start_ms, int64_t wall_ms)
{
	return (struct report_phase){ .kind = kind,
				      .name = phase_kind__name(kind),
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
	return jvm;
}

static void add_phase(struct report_jvm *jvm, struct report_phase phase, int64_t lost_ms)
{
	phase.account = xcalloc(1, sizeof(*phase.account));
	account__blame(phase.account, CAUSE_NONE, NOBODY, phase.wall_ns - lost_ms * MSEC);
	account__blame(phase.account, CAUSE_OTHER_PROCESS, arrlen(jvm->culprits) ? 0 : NOBODY,
		       lost_ms * MSEC);
	phase.cause = lost_ms ? CAUSE_OTHER_PROCESS : CAUSE_NONE;
	arrput(jvm->phases, phase);
}

/* A keyframe and 1000 bytes for each second. */
static struct window *filled_window(int64_t max_bytes, int seconds)
{
	struct window *window = window__new(max_bytes);
	struct chunk_sink sink = window__sink(window);

	for (int second = 0; second < seconds; second++) {
		struct chunk *chunk = xcalloc(1, sizeof(*chunk) + 1000);

		*chunk = (struct chunk){ CHUNK_MAGIC, CHUNK_EVENTS, 1000, 0, second * SECOND };
		sink.take(sink.context, chunk__new_empty(CHUNK_KEYFRAME, second * SECOND));
		sink.take(sink.context, chunk);
	}
	return window;
}

TEST(the_window_is_bounded_and_cut_at_keyframes)
{
	struct window *window = filled_window(20000, 100);
	struct error error;
	struct chunk first;

	assert_in_range(window__start_for(window, 0), 80 * SECOND, 85 * SECOND);
	assert_true(window__share_since(window, 0) <= 1);
	int snapshot = window__snapshot(window, 90500 * MSEC, 92500 * MSEC, &error);

	assert_int_equal(pread(snapshot, &first, sizeof(first), sizeof(struct recording_header)),
			 sizeof(first));
	assert_int_equal(first.kind, CHUNK_KEYFRAME);
	assert_int_equal(first.time_ns, 90 * SECOND);
	assert_int_equal(lseek(snapshot, 0, SEEK_END),
			 sizeof(struct recording_header) + 7 * sizeof(first) + 3000);
	close(snapshot);
	window__free(window);
}

TEST(a_phase_is_known_again_though_it_moved)
{
	struct report_phase *phases = NULL, probe;
	struct seen seen = { 0 };

	arrput(phases, phase_at(PHASE_PAUSE, 1000, 2));
	arrput(phases, phase_at(PHASE_PAUSE, 2000, 300));
	seen__add(&seen, phases, 0);
	probe = phase_at(PHASE_PAUSE, 1003, 2);
	assert_true(seen__has(&seen, &probe));
	probe = phase_at(PHASE_SAFEPOINT, 1999, 302);
	assert_true(seen__has(&seen, &probe));
	probe = phase_at(PHASE_PAUSE, 1003, 3);
	assert_false(seen__has(&seen, &probe));
	probe = phase_at(PHASE_CONCURRENT, 1900, 500); /* its line came late */
	assert_false(seen__has(&seen, &probe));

	for (int64_t ms = 3000; ms < 300000; ms += 100) {
		phases[0] = phase_at(PHASE_PAUSE, ms, 2);
		phases[1] = phase_at(PHASE_PAUSE, ms + 50, 2);
		assert_false(seen__has(&seen, &phases[0]));
		seen__add(&seen, phases, ms * MSEC);
	}
	assert_true(seen.floor_ns > 200 * SECOND);
	probe = phase_at(PHASE_PAUSE, 3000, 2);
	assert_true(seen__has(&seen, &probe));
	arrfree(phases);
	seen__release(&seen);
}

TEST(triggers_merge_and_the_worst_stop_leads)
{
	struct report *report = report_until(20);
	struct report_jvm *jvm = add_jvm(report, 7);
	struct incident incident = { 0 };

	add_phase(jvm, phase_at(PHASE_PAUSE, 100, 499), 400);
	add_phase(jvm, phase_at(PHASE_CONCURRENT, 1000, 5000), 2400); /* long, but not starved */
	assert_int_equal(incident__add(&incident, report, 500 * MSEC), 0);

	jvm = add_jvm(report, 8);
	add_phase(jvm, phase_at(PHASE_CONCURRENT, 6000, 400), 390);
	add_phase(jvm, phase_at(PHASE_CONCURRENT, 6400, 2000), 1900);
	add_phase(jvm, phase_at(PHASE_SAFEPOINT, 9000, 700), 0);
	add_phase(jvm, phase_at(PHASE_STALL, 10000, 600), 0);
	assert_int_equal(incident__add(&incident, report, 500 * MSEC), 3);
	assert_int_equal(incident.kind, PHASE_SAFEPOINT);
	assert_int_equal(incident.pid, 8);
	assert_int_equal(incident.start_ns, 6400 * MSEC);
	assert_int_equal(incident__due_ns(&incident), 10600 * MSEC + INCIDENT_AFTER_NS);
	report__free(report);
}

TEST(an_hour_of_storm_gives_a_recording_a_minute)
{
	struct ration ration = { 0 };
	int saved = 0;

	for (int second = 0; second < 3600; second++)
		saved += ration__take(&ration, (1000 + second) * SECOND);
	assert_int_equal(saved, 62);
}

TEST(the_store_deletes_only_its_own_oldest)
{
	static const char *const spared[] = { "gcwhy-1234.rec",
					      "gcwhy-watch-20010101T000000.000Z-1.rec.keep" };
	const char *impostor = "gcwhy-watch-20010101T000000.000Z-2.rec",
		   *link = "gcwhy-watch-20010101T000000.000Z-3.rec";
	char directory[] = "/tmp/gcwhy-store-XXXXXX", *paths[4];
	struct store store = { mkdtemp(directory), 7000 };
	struct window *window = filled_window(1 << 20, 3);
	struct error error;
	struct stat file;
	int snapshot = window__snapshot(window, 0, INT64_MAX, &error);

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
	window__free(window);
}

static char *page_after(struct metrics *metrics, struct report *report)
{
	char *page;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	metrics__add(metrics, report);
	report__free(report);
	metrics__write(metrics, &(struct own_metrics){ .lost_events = UNKNOWN }, out);
	fclose(out);
	return page;
}

TEST(metrics_are_escaped_bounded_and_dropped)
{
	struct metrics *metrics = metrics__new();
	struct report *report = report_until(10);

	for (int pid = 1; pid <= METRICS_MAX_JVMS + 50; pid++)
		add_phase(add_jvm(report, pid), phase_at(PHASE_PAUSE, 0, 300), 250);
	report->jvms[0].name = strings__add(&report->strings, "a\"b\n");
	report->jvms[1].cgroup = "/kubepods/burstable/pod5e1b0c7a-1111-2222-3333-444455556666/"
				 "3f2a9c1b7d4e00000000000000000000000000000000000000000000000000ab";
	arrput(report->jvms[2].verdict.not_measurable, CAUSE_STEAL);
	char *page = page_after(metrics, report);

	assert_non_null(strstr(page, "{pid=\"1\",jvm=\"a\\\"b\\\\x0a\",kind=\"pause\",cause="
				     "\"other_process\"} 0.250000\n"));
	assert_non_null(strstr(
		page, "pod=\"5e1b0c7a-1111-2222-3333-444455556666\",container=\"3f2a9c1b7d4e\""));
	assert_null(strstr(page, "{pid=\"3\",kind=\"pause\",cause=\"steal\""));
	assert_non_null(strstr(page, "_bucket{pid=\"4\",le=\"0.2\"} 0\n"));
	assert_non_null(strstr(page, "_bucket{pid=\"4\",le=\"0.5\"} 1\n"));
	assert_non_null(strstr(page, "_count{jvm=\"(others)\"} 50\n"));
	assert_null(strstr(page, "gcwhy_lost_events_total"));
	free(page);

	report = report_until(11 + METRICS_LINGER_NS / SECOND);
	add_phase(add_jvm(report, 4), phase_at(PHASE_PAUSE, 0, 1), 0);
	page = page_after(metrics, report);
	assert_non_null(strstr(page, "_count{pid=\"4\"} 2\n"));
	assert_null(strstr(page, "pid=\"5\""));
	free(page);
	metrics__free(metrics);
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

TEST(the_board_blames_for_ten_seconds_and_forgets_dead_jvms)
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
		board__update(&board, report);
		report__free(report);
		assert_int_equal(arrlen(board.jvms), second == 1 ? 2 : 1);
		bool blamed = second >= 2 && second < 12;

		assert_int_equal(arrlast(board.jvms).cause,
				 blamed ? CAUSE_OTHER_PROCESS : CAUSE_NONE);
		assert_int_equal(arrlen(arrlast(board.jvms).takers), blamed);
	}
	assert_int_equal(arrlen(board.jvms[0].phases), BOARD_PHASES);
	board__release(&board);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_window_is_bounded_and_cut_at_keyframes),
		cmocka_unit_test(a_phase_is_known_again_though_it_moved),
		cmocka_unit_test(triggers_merge_and_the_worst_stop_leads),
		cmocka_unit_test(an_hour_of_storm_gives_a_recording_a_minute),
		cmocka_unit_test(the_store_deletes_only_its_own_oldest),
		cmocka_unit_test(metrics_are_escaped_bounded_and_dropped),
		cmocka_unit_test(a_bare_port_means_loopback),
		cmocka_unit_test(the_board_blames_for_ten_seconds_and_forgets_dead_jvms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
