/*
 * Flame graphs as SVG, root at the top. Each frame is a nested <svg>, placed in percent, which
 * clips its own label: the picture fits any width and needs its script only for zoom and search.
 */
#include <math.h>

#include "render/flame/flame.h"
#include "render/headline.h"
#include "render/html/viewer.h"

#define ROW_HEIGHT 22
#define TOOLS_HEIGHT 38
#define HEADING_HEIGHT 64
#define FOOT_HEIGHT 26
#define FRAME_BYTES 220 /* of markup, besides the name */
#define STANDALONE_BYTES (8 << 20)

#define LONGER 0xd55e00
#define SHORTER 0x0072b2
#define UNCHANGED 0xe4e6ea

void markup__text(const char *text, FILE *out)
{
	for (const char *at = text ?: ""; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc_unlocked(*at, out);
	}
}

static uint32_t fill_of(const struct flame *flame, const struct flame_node *node)
{
	if (!flame->differential)
		return node->colour->rgb;
	int64_t before = node->total_ns[BEFORE], after = node->total_ns[AFTER];
	double share = (double)llabs(after - before) / (double)MAX(before, after);
	uint32_t full = after > before ? LONGER : SHORTER, rgb = 0;

	for (int shift = 0; shift < 24; shift += 8)
		rgb |= lround((UNCHANGED >> shift & 0xff) * (1 - share) +
			      (full >> shift & 0xff) * share)
		       << shift;
	return rgb;
}

static void put_frame(const struct flame *flame, const struct flame_node *node, FILE *out)
{
	int64_t before = node->total_ns[BEFORE], after = node->total_ns[AFTER];
	double whole = (double)flame->nodes->width_ns, scale = 100 / whole;
	uint32_t fill = fill_of(flame, node);
	AUTO_FREE char *figures = NULL;

	if (flame->differential)
		text__append(&figures, "%s to %s", duration(before).text, duration(after).text);
	else
		text__append(&figures, "%s, %s", duration(after).text, percent(after / whole).text);
	if (before && after)
		text__append(&figures, ", %+.0f%%",
			     100 * (double)(after - before) / (double)before);
	fprintf(out, "<svg x=\"%.7f%%\" y=\"%d\" width=\"%.7f%%\" height=\"%d\"><title>",
		(double)node->left_ns * scale, node->depth * ROW_HEIGHT,
		(double)node->width_ns * scale, ROW_HEIGHT);
	markup__text(node->title, out);
	fprintf(out, ": %s</title><rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>", figures,
		fill);
	fprintf(out, "<text x=\"6\" y=\"15\" fill=\"#%06x\">", palette__ink(fill).rgb);
	markup__text(node->title, out);
	fprintf(out, "<tspan dx=\"8\">%s</tspan></text></svg>\n", figures);
}

struct plan {
	int64_t narrowest_ns; /* of the frames to draw */
	int height, left_out;
};

/* Drops ever wider frames until the rest fit. No child is wider than its parent, or orphaned. */
static struct plan plan_of(const struct flame *flame, size_t max_bytes)
{
	for (int64_t width_ns = 1;; width_ns += width_ns / 2 + 1) {
		size_t bytes = 0;
		int rows = 1, left_out = 0;

		arr_each (node, flame->nodes) {
			if (node->width_ns >= width_ns) {
				bytes += FRAME_BYTES + 2 * strlen(node->title);
				rows = MAX(rows, node->depth + 1);
			} else if (node->depth) {
				left_out++;
			}
		}
		if (bytes <= max_bytes || width_ns > flame->nodes->width_ns / 20)
			return (struct plan){ width_ns,
					      TOOLS_HEIGHT + rows * ROW_HEIGHT + FOOT_HEIGHT,
					      left_out };
	}
}

/* Goes on from inside the picture's opening tag. */
static void put_picture(const struct flame *flame, struct plan plan, FILE *out)
{
	fprintf(out, " height=\"%d\">\n<svg class=\"frames\" y=\"%d\">\n", plan.height,
		TOOLS_HEIGHT);
	arr_each (node, flame->nodes)
		if (node->width_ns >= plan.narrowest_ns)
			put_frame(flame, node, out);
	fprintf(out, "</svg>\n<text class=\"remark\" y=\"%d\">%s. ", plan.height - 6,
		flame->nodes->width_ns ? flame_views[flame->view].levels
				       : "There is no GC time to draw");
	if (flame->differential)
		fputs("Blue is less time than before, orange more; the width covers both. ", out);
	if (plan.left_out)
		fprintf(out, "%d frames under %s count only in their parents.", plan.left_out,
			duration(plan.narrowest_ns).text);
	fputs("</text>\n</svg>\n", out);
}

void svg__embed(const struct flame *flame, size_t max_bytes, FILE *out)
{
	fputs("<svg class=\"flame\" width=\"100%\"", out);
	put_picture(flame, plan_of(flame, max_bytes), out);
}

/* Releases the flame. */
static void put_document(struct flame flame, const char *title, const char *subtitle, FILE *out)
{
	struct plan plan = plan_of(&flame, STANDALONE_BYTES);

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"sheet\" width=\"100%%\" "
		"height=\"%d\">\n<style><![CDATA[\n%s]]></style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		"<text class=\"heading\" x=\"1%%\" y=\"28\">",
		HEADING_HEIGHT + plan.height + FOOT_HEIGHT / 2, viewer_flame_style);
	markup__text(title, out);
	fputs("</text>\n<text class=\"remark\" x=\"1%\" y=\"50\">", out);
	markup__text(subtitle, out);
	fprintf(out, "</text>\n<svg class=\"flame\" x=\"1%%\" y=\"%d\" width=\"98%%\"",
		HEADING_HEIGHT);
	put_picture(&flame, plan, out);
	fprintf(out, "<script><![CDATA[\n%s", viewer_flame_script);
	fputs("animateFlame(document.querySelector(\".flame\"));\n]]></script>\n</svg>\n", out);
	flame__release(&flame);
}

void render__svg(const struct report *report, const struct render_options *options, FILE *out)
{
	size_t count = arrlenu(report->jvms);
	AUTO_FREE char *title = xasprintf("gcwhy: %s", report->input ?: "trace");
	AUTO_FREE char *headline = headline__of_report(report);

	if (report->gc_id != UNKNOWN)
		text__append(&title, ", GC(%" PRId64 ")", report->gc_id);
	put_document(flame__of_jvms(report->jvms, count, options->flame), title, headline, out);
}

void render_diff__svg(const struct diff *diff, const struct render_options *options, FILE *out)
{
	size_t count = arrlenu(diff->jvms);
	AUTO_FREE char *title =
		xasprintf("gcwhy: from %s to %s (%s)", diff->reports[BEFORE]->input,
			  diff->reports[AFTER]->input,
			  count == 1 ? diff->jvms->scaling : "each JVM is scaled to match");
	AUTO_FREE char *subtitle = NULL;

	if (count == 1)
		subtitle = xasprintf(
			"%s before, %s after. %s",
			palette__severity(diff->jvms->worst[BEFORE]->verdict.severity)->label,
			palette__severity(diff->jvms->worst[AFTER]->verdict.severity)->label,
			diff->jvms->summary);
	put_document(flame__of_diff(diff->jvms, count, options->flame), title, subtitle, out);
}
