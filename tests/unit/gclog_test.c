/*
 * The scanners, on the cases in tests/logs/: "=== title", a log, "--- gives", and its listing.
 * Whatever in them must stay out of a recording holds the word "secret".
 */
#include <glob.h>
#include <stdio.h>

#include "base/text.h"
#include "support/log_text.h"
#include "support/unit.h"

#define GIVES "--- gives\n"

struct example {
	char *title, *log, *listing;
};

static struct example *examples;

static int load_examples(void **state)
{
	glob_t files;

	(void)state;
	if (glob("tests/logs/*.txt", 0, NULL, &files))
		return -1;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *text = log_text__load(files.gl_pathv[i]);

		for (char *at = text; (at = strstr(at, "=== "));) {
			char *log = strchr(at, '\n') + 1, *gives = strstr(log, GIVES);
			char *listing = gives + strlen(GIVES), *end = strstr(listing, "\n\n");
			struct example example = {
				strndup(at, log - at),
				strndup(log, gives - log),
				end ? strndup(listing, end + 1 - listing) : xstrdup(listing),
			};

			arrput(examples, example);
			at = listing;
		}
		free(text);
	}
	globfree(&files);
	return arrlen(examples) ? 0 : -1;
}

static char *list(const char *log, unsigned details)
{
	return log_text__list(log, strlen(log), SIZE_MAX / 2, details);
}

/* Frees `listing`. */
static void expect(const char *title, char *listing, const char *wanted)
{
	if (strcmp(listing, wanted) != 0)
		fail_msg("%sgave\n%sand not\n%s", title, listing, wanted);
	free(listing);
}

TEST(each_example_gives_its_listing_in_pieces_of_any_size)
{
	static const size_t pieces[] = { 1, 7, 100, 1 << 20 };

	arr_each (example, examples)
		for (size_t i = 0; i < COUNT_OF(pieces); i++)
			expect(example->title,
			       log_text__list(example->log, strlen(example->log), pieces[i],
					      DETAIL_ALL),
			       example->listing);
}

TEST(wrappers_change_nothing)
{
	arr_each (example, examples) {
		for (enum wrapper wrapper = 0; wrapper < WRAP_COUNT; wrapper++) {
			unsigned details =
				wrapper < WRAP_MAIL ? DETAIL_ALL : DETAIL_STAMPS | DETAIL_THREADS;
			char *wrapped = log_text__wrap(example->log, wrapper);
			char *wanted = list(example->log, details);

			expect(wrapped, list(wrapped, details), wanted);
			expect(wrapped, log_text__list(wrapped, strlen(wrapped), 1, details),
			       wanted);
			free(wanted);
			free(wrapped);
		}
	}
}

TEST(the_filter_keeps_every_phase_and_no_secret)
{
	arr_each (example, examples) {
		char *kept = log_text__filter(example->log, strlen(example->log));
		char *wanted = list(example->log, DETAIL_RECORDED);

		if (strstr(kept, "secret"))
			fail_msg("%skept\n%s", example->title, kept);
		expect(example->title, list(kept, DETAIL_RECORDED), wanted);
		free(wanted);
		free(kept);
	}
}

#define YOUNG "[1.000s][info][gc] GC(0) Pause Young 9M->3M(10M) 2.000ms"
#define YOUNG_LISTED "pause 0 Pause Young 2 heap=9216>3072/10240\n"

TEST(a_runtime_may_split_a_line_around_the_other_stream)
{
	expect("CRI",
	       list("2031-02-03T04:05:06.1Z stdout P [1.000s][info][gc] GC(0) Pause Yo\n"
		    "2031-02-03T04:05:06.2Z stderr F warning\n"
		    "2031-02-03T04:05:06.3Z stdout F ung 9M->3M(10M) 2.000ms\n",
		    0),
	       YOUNG_LISTED "run unknown\n");
}

TEST(a_shipper_may_strip_the_newline)
{
	expect("JSON", list("{\"log\":\"hello\"}\n{\"log\":\"" YOUNG "\"}\n{\"log\":\"bye\"}\n", 0),
	       YOUNG_LISTED "run unknown\n");
}

TEST(an_overlong_line_is_skipped_and_counted)
{
	char *log = xasprintf("%*s\n" YOUNG "\n", GCLOG_MAX_LINE + 1, YOUNG);

	expect("overlong", log_text__list(log, strlen(log), 4096, DETAIL_FAULTS),
	       YOUNG_LISTED "run unknown overlong=1\n");
	free(log);
}

TEST(a_flush_delivers_the_pause_that_waits_for_its_times)
{
	struct log_listing listing = { 0 };
	struct gclog_sink sink = log_listing__sink(&listing);
	struct gclog *log = gclog__new(&sink);

	gclog__feed(log, YOUNG "\n", strlen(YOUNG) + 1);
	expect("fed", log_listing__take(&listing), "");
	gclog__flush(log);
	expect("flushed", log_listing__take(&listing), YOUNG_LISTED);
	gclog__finish(log);
	expect("finished", log_listing__take(&listing), "run unknown\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_example_gives_its_listing_in_pieces_of_any_size),
		cmocka_unit_test(wrappers_change_nothing),
		cmocka_unit_test(the_filter_keeps_every_phase_and_no_secret),
		cmocka_unit_test(a_runtime_may_split_a_line_around_the_other_stream),
		cmocka_unit_test(a_shipper_may_strip_the_newline),
		cmocka_unit_test(an_overlong_line_is_skipped_and_counted),
		cmocka_unit_test(a_flush_delivers_the_pause_that_waits_for_its_times),
	};

	return cmocka_run_group_tests(tests, load_examples, NULL);
}
