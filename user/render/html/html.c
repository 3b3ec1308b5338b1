/* The offline page: viewer/page.html with the viewer, the data as JSON, and the flame graphs. */
#include "render/diff.h"
#include "render/flame/svg.h"
#include "render/html/phases.h"
#include "render/html/viewer.h"
#include "render/json/json.h"

/* These keep a page under 10 MB. All JVMs share them. */
#define PHASE_BYTES 7600000
#define FLAME_BYTES 900000
#define MAX_FUNCTIONS 1000

struct page {
	const char *title;
	const struct render_options *options;
	const struct report *report; /* one of these two */
	const struct diff *diff;
	const struct report_jvm **jvms; /* the report's, each followed by its past */
};

static void put_term(struct json *json, const char *name, const char *title,
		     const struct colour *colour)
{
	char hex[8];

	snprintf(hex, sizeof(hex), "#%06x", colour->rgb);
	json__object(json, NULL);
	json__string(json, "name", name);
	json__string(json, "title", title);
	json__string(json, "colour", hex);
	json__end(json);
}

static void put_terms(struct json *json)
{
	static const char *const states[STATE_COUNT] = { "running", "queued", "throttled",
							 "blocked", "stolen", "unknown" };

	json__array(json, "parts");
	for (enum cause part = 0; part < PART_COUNT; part++)
		put_term(json, part__name(part), part__title(part), palette__part(part));
	json__end(json);
	json__array(json, "states");
	for (enum state state = 0; state < STATE_COUNT; state++)
		put_term(json, state__name(state), states[state], palette__state(state));
	json__end(json);
	json__object(json, "collectors");
	for (enum collector collector = 0; collector < COLLECTOR_COUNT; collector++)
		json__string(json, collector__name(collector), collector__title(collector));
	json__end(json);
	json__object(json, "changes");
	for (enum change change = 0; change < CHANGE_COUNT; change++)
		json__string(json, change__name(change), change__title(change));
	json__end(json);
}

static int by_inclusive_time(const void *a, const void *b)
{
	const struct function_time *x = a, *y = b;
	int64_t excess = 0;

	for (enum state state = 0; state < STATE_COUNT; state++)
		excess += y->inclusive_ns[state] - x->inclusive_ns[state];
	return COMPARE(excess, 0) ?: strcmp(x->name, y->name);
}

static void put_profile(struct json *json, const struct report_jvm *jvm, ptrdiff_t limit)
{
	struct function_time *largest = NULL;

	arr_each (function, jvm->profile->functions)
		arrput(largest, *function);
	arr_sort(largest, by_inclusive_time);
	json__integer(json, "functions_left_out", MAX(arrlen(largest) - limit, 0));
	if (arrlen(largest) > limit)
		arrsetlen(largest, (size_t)limit);
	json__profile(json, jvm, largest);
	arrfree(largest);
}

static void put_report(struct json *json, const struct page *page)
{
	double count = (double)arrlen(page->jvms), phases = 1;

	arr_each (jvm, page->jvms)
		phases += (double)arrlen((*jvm)->phases);
	json__report_head(json, page->report);
	json__array(json, "jvms");
	arr_each (entry, page->jvms) {
		const struct report_jvm *jvm = *entry;
		/* Mostly by size, but a quiet JVM is not left with nothing. */
		double share = 0.8 * (double)arrlen(jvm->phases) / phases + 0.2 / count;

		json__object(json, NULL);
		json__jvm_head(json, jvm);
		json__bool(json, "is_past", entry > page->jvms && entry[-1]->past == jvm);
		if (jvm->profile)
			put_profile(json, jvm, MAX_FUNCTIONS / MAX(arrlen(page->report->jvms), 1));
		json__threads(json, jvm);
		html__phases(json, jvm, (size_t)(share * PHASE_BYTES) + 1);
		json__end(json);
	}
	json__end(json);
}

static void put_data(const struct page *page, FILE *out)
{
	struct json *json = json__new_embedded(out);

	json__object(json, NULL);
	put_terms(json);
	json__string(json, "flame", flame_view__name(page->options->flame));
	json__object(json, page->diff ? "diff" : "report");
	if (page->diff)
		json__diff(json, page->diff);
	else
		put_report(json, page);
	json__end(json);
	json__end(json);
	json__finish(json);
}

/* NULL where one side has nothing to set against the other. */
static struct flame *flame_of(const struct page *page, ptrdiff_t jvm, enum flame_view view)
{
	if (!page->diff)
		return flame__of_jvms(page->jvms[jvm], 1, view);
	if (flame_view__obstacle(view, page->diff->reports[BEFORE]) ||
	    flame_view__obstacle(view, page->diff->reports[AFTER]))
		return NULL;
	return flame__of_diff(&page->diff->jvms[jvm], 1, view);
}

/* In templates, so that the browser lays out only the one on show. */
static void put_flames(const struct page *page, FILE *out)
{
	static const double shares[] = {
		[FLAME_WALL] = 0.1, [FLAME_THREADS] = 0.2, [FLAME_STACKS] = 0.7
	};
	ptrdiff_t count = page->diff ? arrlen(page->diff->jvms) : arrlen(page->jvms);

	for (ptrdiff_t jvm = 0; jvm < count; jvm++) {
		for (enum flame_view view = FLAME_WALL; view <= FLAME_STACKS; view++) {
			struct flame *flame = flame_of(page, jvm, view);

			if (!flame || !flame->weight_ns) {
				flame__free(flame);
				continue;
			}
			fprintf(out, "<template data-jvm=\"%td\" data-view=\"%s\">", jvm,
				flame_view__name(view));
			svg__embed(flame, (size_t)(shares[view] * FLAME_BYTES / (double)count),
				   out);
			fputs("</template>\n", out);
		}
	}
}

static void fill_in(const struct page *page, const char *blank, FILE *out)
{
	static const struct {
		const char *blank, *text;
	} files[] = {
		{ "{{style}}", viewer_style },
		{ "{{style_digest}}", viewer_style_digest },
		{ "{{script}}", viewer_script },
		{ "{{script_digest}}", viewer_script_digest },
	};

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (starts_with(blank, files[i].blank))
			fputs(files[i].text, out);
	if (starts_with(blank, "{{title}}"))
		markup__text(page->title, out);
	else if (starts_with(blank, "{{data}}"))
		put_data(page, out);
	else if (starts_with(blank, "{{flames}}"))
		put_flames(page, out);
}

static void put_page(const struct page *page, FILE *out)
{
	const char *at = viewer_page;

	for (const char *blank; (blank = strstr(at, "{{")); at = strchr(blank, '}') + 2) {
		fwrite(at, 1, blank - at, out);
		fill_in(page, blank, out);
	}
	fputs(at, out);
}

void render__html(const struct report *report, const struct render_options *options, FILE *out)
{
	struct page page = { .title = report->input ?: "trace",
			     .options = options,
			     .report = report };

	arr_each (jvm, report->jvms) {
		arrput(page.jvms, jvm);
		if (jvm->past)
			arrput(page.jvms, jvm->past);
	}
	put_page(&page, out);
	arrfree(page.jvms);
}

void render_diff__html(const struct diff *diff, const struct render_options *options, FILE *out)
{
	char *title =
		xasprintf("%s to %s", diff->reports[BEFORE]->input, diff->reports[AFTER]->input);

	put_page(&(struct page){ .title = title, .options = options, .diff = diff }, out);
	free(title);
}
