/* The offline page: viewer/page.html with the viewer, the data as JSON, and the flame graphs. */
#include "render/flame/flame.h"
#include "render/html/phases.h"
#include "render/html/viewer.h"

/* These keep a page under 10 MB. All JVMs share them. */
#define PHASE_BYTES 7600000
#define FLAME_BYTES 900000
#define MAX_FUNCTIONS 1000

struct page {
	const char *title;
	enum flame_view view; /* to open on */
	ptrdiff_t jvm_count;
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
	json__array(json, "own_causes");
	for (enum cause cause = FIRST_OWN_CAUSE; cause < CAUSE_COUNT; cause++)
		put_term(json, causes[cause].name, causes[cause].label, causes[cause].label,
			 &causes[cause].colour);
	json__end(json);
	json__array(json, "severities");
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
		const struct severity_style *style = palette__severity(severity);

		put_term(json, severity_names[severity], style->label, style->advice_label,
			 &style->colour);
	}
	json__end(json);
	json__array(json, "states");
	for (enum state state = 0; state < STATE_COUNT; state++)
		put_term(json, state_names[state], palette__state_title(state), NULL,
			 palette__state(state));
	json__end(json);
	json__object(json, "stops");
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
		json__bool(json, phase_kind_names[kind], phase_kind__stops(kind));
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
		AUTO_ARRAY struct culprit_group *groups =
			culprit_groups(jvm->culprits, finding->culprits);

		json__array(json, NULL);
		arr_each (group, groups) {
			json__object(json, NULL);
			json__culprit(json, group->first);
			json__real(json, "share", group->share);
			json__integer(json, "count", group->count);
			json__end(json);
		}
		json__end(json);
	}
	json__end(json);
}

static void put_report(struct json *json, const struct page *page)
{
	AUTO_ARRAY const struct report_jvm **by_trouble = report__jvms_by_trouble(page->report);
	ptrdiff_t functions = MAX_FUNCTIONS / MAX(arrlen(page->report->jvms), 1);
	double phases = 1;

	arr_each (jvm, page->jvms)
		phases += (double)spool__count((*jvm)->phases);
	json__report_head(json, page->report);
	json__array(json, "jvms");
	arr_each (entry, page->jvms) {
		const struct report_jvm *jvm = *entry;
		/* Mostly by size, but a quiet JVM is not left with nothing. */
		double share =
			0.8 * (double)spool__count(jvm->phases) / phases + 0.2 / page->jvm_count;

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
}

static void put_data(const struct page *page, FILE *out)
{
	struct json *json = &(struct json){ out, .embedded = true };

	json__object(json, NULL);
	put_terms(json);
	json__string(json, "flame", flame_views[page->view].name);
	json__object(json, page->diff ? "diff" : "report");
	if (page->diff)
		json__diff(json, page->diff);
	else
		put_report(json, page);
	json__end(json);
	json__end(json);
}

/* In a template, so that the browser lays out only the one on show. */
static void put_flame(const struct page *page, ptrdiff_t jvm, enum flame_view view, FILE *out)
{
	static const double shares[FLAME_STACKS + 1] = { 0.1, 0.2,
							 0.7 }; /* of the bytes, by view */
	const struct diff *diff = page->diff;

	if (diff && (flame_view__obstacle(view, diff->reports[BEFORE]) ||
		     flame_view__obstacle(view, diff->reports[AFTER])))
		return;
	AUTO_FLAME struct flame flame = diff ? flame__of_diff(&diff->jvms[jvm], 1, view)
					     : flame__of_jvms(page->jvms[jvm], 1, view);

	if (!flame.nodes->width_ns)
		return;
	fprintf(out, "<template data-jvm=\"%td\" data-view=\"%s\">", jvm, flame_views[view].name);
	svg__embed(&flame, (size_t)(shares[view] * FLAME_BYTES) / page->jvm_count, out);
	fputs("</template>\n", out);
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
		for (ptrdiff_t jvm = 0; jvm < page->jvm_count; jvm++)
			for (enum flame_view view = FLAME_WALL; view <= FLAME_STACKS; view++)
				put_flame(page, jvm, view, out);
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
	AUTO_ARRAY const struct report_jvm **jvms = NULL;
	const char *title = report->input ?: "trace";

	arr_each (jvm, report->jvms) {
		arrput(jvms, jvm);
		if (jvm->past)
			arrput(jvms, jvm->past);
	}
	put_page(&(struct page){ title, options->flame, arrlen(jvms), report, .jvms = jvms }, out);
}

void render_diff__html(const struct diff *diff, const struct render_options *options, FILE *out)
{
	AUTO_FREE char *title =
		xasprintf("%s to %s", diff->reports[BEFORE]->input, diff->reports[AFTER]->input);

	put_page(&(struct page){ title, options->flame, arrlen(diff->jvms), .diff = diff }, out);
}
