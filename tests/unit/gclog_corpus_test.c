/* The reader on the public logs in ../shared/gclogs, whose SOURCES.md explains the tables. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "support/log_text.h"
#include "support/unit.h"

#define FOLDER "../shared/gclogs/"
/* Of each log, for the tests that read it many times. */
#define EXCERPT_BYTES (64 << 10)

struct sums {
	enum collector collector;
	int64_t pauses, total_ns, max_ns, runs, unread;
	int64_t timed, all_ns[3], pause_ns[3];
};

static void add_phase(void *context, const struct gclog_phase *phase)
{
	const int64_t times[] = { phase->user_ns, phase->sys_ns, phase->real_ns };
	struct sums *sums = context;
	bool is_pause = phase->kind == PHASE_PAUSE;

	if (is_pause) {
		sums->pauses++;
		sums->total_ns += phase->wall_ns;
		sums->max_ns = MAX(sums->max_ns, phase->wall_ns);
	}
	sums->timed += phase->user_ns != UNKNOWN;
	for (size_t i = 0; i < 3 && phase->user_ns != UNKNOWN; i++) {
		sums->all_ns[i] += times[i];
		sums->pause_ns[i] += is_pause ? times[i] : 0;
	}
}

static void add_run(void *context, const struct gclog_run *run)
{
	struct sums *sums = context;

	sums->collector = run->collector;
	sums->unread += run->unread_lines;
	sums->runs++;
}

static struct sums read_log(const char *name)
{
	struct sums sums = { 0 };
	struct error error;
	char *path = xasprintf(FOLDER "%s", name);

	assert_int_equal(gclog__read_files((const char *[]){ path }, 1,
					   &(struct gclog_sink){ &sums, add_phase, NULL, add_run },
					   &error),
			 0);
	free(path);
	return sums;
}

static void each_row(const char *table, void (*check)(char **fields))
{
	if (access(table, R_OK) != 0) {
		print_message("skipped: %s is not beside the checkout\n", table);
		skip();
	}

	char *text = log_text__load(table), *rest = text;
	size_t rows = 0;

	strsep(&rest, "\n");
	for (char *line; (line = strsep(&rest, "\n")) && *line; rows++) {
		char *fields[9];

		for (size_t i = 0; i < COUNT_OF(fields); i++)
			fields[i] = strsep(&line, "\t") ?: "";
		check(fields);
	}
	assert_true(rows > 0);
	free(text);
}

static void expect_near(const char *log, int64_t value, int64_t unit, const char *wanted,
			double share)
{
	double found = (double)value / (double)unit, figure = strtod(wanted, NULL);

	if (fabs(found - figure) > figure * share + 1e-4)
		fail_msg("%s: %f, and not %s", log, found, wanted);
}

static void check_pauses(char **row)
{
	struct sums sums = read_log(row[0]);
	const char *collector = strcmp(row[2], "parnew") == 0 ? "cms" : row[2];

	expect_near(row[0], sums.pauses, 1, row[3], 0);
	expect_near(row[0], sums.total_ns, MSEC, row[4], 0.001);
	expect_near(row[0], sums.max_ns, MSEC, row[5], 0.001);
	expect_near(row[0], sums.runs, 1, "1", 0);
	/* This one has two records that stop after "[GC". */
	expect_near(row[0], sums.unread, 1, strstr(row[0], "854_gcstats") ? "2" : "0", 0);
	/* The table adds "-gen" for the generational modes, and infers no collector. */
	if (strcmp(collector, "unknown") != 0 &&
	    !starts_with(collector, collectors[sums.collector].name))
		fail_msg("%s: %s, and not %s", row[0], collectors[sums.collector].name, collector);
}

/*
 * `all_*` counts some CPU time twice: that of a scavenge inside a remark, and that which a gc,ergo
 * message repeats.
 */
static bool repeats_times(const char *log)
{
	return strstr(log, "CMS_ScavengeBR") || strstr(log, "Series-Part1") ||
	       strstr(log, "Series-ManuallyMerged") || strstr(log, "factorization-serialgc");
}

static void check_times(char **row)
{
	struct sums sums = read_log(row[0]);

	if (!repeats_times(row[0]))
		expect_near(row[0], sums.timed, 1, row[1], 0);
	for (size_t i = 0; i < 3; i++) {
		if (!repeats_times(row[0]))
			expect_near(row[0], sums.all_ns[i], SECOND, row[2 + i], 0);
		if (strcmp(row[5], "-") != 0)
			expect_near(row[0], sums.pause_ns[i], SECOND, row[5 + i], 0);
	}
}

/* Frees `changed`. */
static void expect_same(const char *name, const char *log, char *changed, unsigned details)
{
	char *wanted = log_text__list(log, strlen(log), 4096, details);
	char *found = log_text__list(changed, strlen(changed), 4096, details);
	size_t at = 0;

	while (wanted[at] && wanted[at] == found[at])
		at++;
	if (wanted[at] != found[at])
		fail_msg("%s as \"%.60s\": \"%.60s\", and not \"%.60s\"", name, changed, found + at,
			 wanted + at);
	free(found);
	free(wanted);
	free(changed);
}

static void check_forms(char **row)
{
	char *path = xasprintf(FOLDER "%s", row[0]), *log = log_text__load(path);

	expect_same(row[0], log, log_text__filter(log, strlen(log)), DETAIL_RECORDED);
	if (strlen(log) > EXCERPT_BYTES)
		*strchrnul(log + EXCERPT_BYTES, '\n') = 0;
	/* A mail client breaks thread names, and the indentation that tells steps from their parts.
	 */
	for (enum wrapper wrapper = 0; wrapper < WRAP_COUNT; wrapper++)
		expect_same(row[0], log, log_text__wrap(log, wrapper),
			    wrapper < WRAP_MAIL ? DETAIL_ALL : DETAIL_FAULTS);
	free(log);
	free(path);
}

TEST(pauses_and_collectors_are_the_expected_ones)
{
	each_row(FOLDER "expected.tsv", check_pauses);
}

TEST(cpu_times_are_the_expected_ones)
{
	each_row(FOLDER "times.tsv", check_times);
}

TEST(wrappers_and_the_filter_change_nothing)
{
	each_row(FOLDER "expected.tsv", check_forms);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pauses_and_collectors_are_the_expected_ones),
		cmocka_unit_test(cpu_times_are_the_expected_ones),
		cmocka_unit_test(wrappers_and_the_filter_change_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
