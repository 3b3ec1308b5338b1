/* The offline page: viewer/page.html with the viewer, the data as JSON, and the flame graphs. */
#include "render/diff.h"
#include "render/flame/flame.h"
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

static void put_term(struct json *json, const char *name, const char *title, const char *label,
		     const struct colour *colour)
{
	json__object(json, NULL);
	json__string(json, "name", name);
	json__string(json, "title", title);
	json__known_string(json, "label", label);
	json__integer(json, "rgb", colour->rgb);
	json__integer(json, "ink", palette__ink(colour->rgb).rgb);
	json__end(json);
}

/* The model's tables, so that the viewer has none of its own. */
static void put_terms(struct json *json)
{
	json__array(json, "parts");
	for (enum cause part = 0; part < PART_COUNT; part++)
		put_term(json, part__name(part), causes[part].title, causes[part].label,
			 &causes[part].colour);
	json__end(json);
	json__array(json, "states");
	for (enum state state = 0; state < STATE_COUNT; state++)
		put_term(json, state__name(state), palette__state_title(state), NULL,
			 palette__state(state));
	json__end(json);
	json__object(json, "stops");
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
		json__bool(json, phase_kind__name(kind), phase_kind__stops(kind));
	json__end(json);
	json__object(json, "collectors");
	for (enum collector collector = 0; collector < COLLECTOR_COUNT; collector++)
		json__string(json, collectors[collector].name, collectors[collector].title);
	json__end(json);
	json__object(json, "changes");
	for (enum change change = 0; change < CHANGE_COUNT; change++)
		json__string(json, changes[change].name, changes[change].title);
	json__end(json);
}

/* A list for each finding, the verdict's first. */
static void put_culprit_groups(struct json *json, const struct report_jvm *jvm)
{
	json__array(json, "culprit_groups");
	arr_each (finding, jvm->verdict.findings) {
		struct culprit_group *groups = culprit_groups(jvm->culprits, finding->culprits);

		json__array(json, NULL);
		arr_each (group, groups) {
			json__object(json, NULL);
			json__culprit(json, group->first);
			json__real(json, "share", group->share);
			json__integer(json, "count", group->count);
			json__end(json);
		}
		json__end(json);
		arrfree(groups);
	}
	json__end(json);
}

static void put_report(struct json *json, const struct page *page)
{
	const struct report_jvm **by_trouble = report__jvms_by_trouble(page->report);
	ptrdiff_t functions = MAX_FUNCTIONS / MAX(arrlen(page->report->jvms), 1);
	double count = (double)arrlen(page->jvms), phases = 1;

	arr_each (jvm, page->jvms)
		phases += (double)spool__count((*jvm)->phases);
	json__report_head(json, page->report);
	json__array(json, "jvms");
	arr_each (entry, page->jvms) {
		const struct report_jvm *jvm = *entry;
		/* Mostly by size, but a quiet JVM is not left with nothing. */
		double share = 0.8 * (double)spool__count(jvm->phases) / phases + 0.2 / count;

		json__object(json, NULL);
		json__jvm_head(json, jvm);
		put_culprit_groups(json, jvm);
		json__bool(json, "is_past", entry > page->jvms && entry[-1]->past == jvm);
		json__bool(json, "comes_first", by_trouble && by_trouble[0] == jvm);
		if (jvm->profile) {
			json__integer(json, "functions_left_out",
				      MAX(arrlen(jvm->profile->functions) - functions, 0));
			json__profile(json, jvm, functions);
		}
		json__threads(json, jvm);
		html__phases(json, jvm, (size_t)(share * PHASE_BYTES) + 1);
		json__end(json);
	}
	json__end(json);
	arrfree(by_trouble);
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

			if (flame && flame->weight_ns) {
				fprintf(out, "<template data-jvm=\"%td\" data-view=\"%s\">", jvm,
					flame_view__name(view));
				svg__embed(flame, (size_t)(shares[view] * FLAME_BYTES) / count,
					   out);
				fputs("</template>\n", out);
			}
			flame__free(flame);
		}
	}
}

static void fill_in(const struct page *page, const char *blank, FILE *out)
{
	if (starts_with(blank, "{{style}}"))
		fputs(viewer_style, out);
	else if (starts_with(blank, "{{style_digest}}"))
		fputs(viewer_style_digest, out);
	else if (starts_with(blank, "{{script}}"))
		fputs(viewer_script, out);
	else if (starts_with(blank, "{{script_digest}}"))
		fputs(viewer_script_digest, out);
	else if (starts_with(blank, "{{title}}"))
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
