/*
 * Flame graphs as SVG, root at the top. Each frame is a nested <svg>, placed in percent, which
 * clips its own label: the picture fits any width and needs its script only for zoom and search.
 */
#include <math.h>

#include "render/diff.h"
#include "render/flame/flame.h"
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

/* The narrowest frame to draw. A child is never wider than its parent, so none is orphaned. */
static int64_t narrowest_width(const struct flame *flame, size_t max_bytes)
{
	for (int64_t width_ns = 1;; width_ns += width_ns / 2 + 1) {
		size_t bytes = 0;

		arr_each (node, flame->nodes)
			if (node->width_ns >= width_ns)
				bytes += FRAME_BYTES + 2 * strlen(node->title);
		if (bytes <= max_bytes || width_ns > flame->nodes->width_ns / 20)
			return width_ns;
	}
}

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
	uint32_t rgb = 0;

	for (int shift = 0; shift < 24; shift += 8)
		rgb |= (uint32_t)lround((from >> shift & 0xff) * (1 - share) +
					(to >> shift & 0xff) * share)
		       << shift;
	return rgb;
}

static uint32_t fill_of(const struct flame *flame, const struct flame_node *node)
{
	int64_t before = node->total_ns[BEFORE], after = node->total_ns[AFTER];

	if (!flame->differential)
		return node->colour->rgb;
	return blend(UNCHANGED, after > before ? LONGER : SHORTER,
		     (double)llabs(after - before) / (double)MAX(before, after));
}

static void put_figures(const struct flame *flame, const struct flame_node *node, FILE *out)
{
	int64_t before = node->total_ns[BEFORE], after = node->total_ns[AFTER];

	if (!flame->differential)
		fprintf(out, "%s, %s", duration(after).text,
			percent((double)after / (double)flame->nodes->width_ns).text);
	else
		fprintf(out, "%s to %s", duration(before).text, duration(after).text);
	if (before && after)
		fprintf(out, ", %+.0f%%", 100 * (double)(after - before) / (double)before);
}

static void put_frame(const struct flame *flame, const struct flame_node *node, FILE *out)
{
	double scale = 100 / (double)flame->nodes->width_ns;
	uint32_t fill = fill_of(flame, node);

	fprintf(out, "<svg x=\"%.7f%%\" y=\"%d\" width=\"%.7f%%\" height=\"%d\"><title>",
		(double)node->left_ns * scale, node->depth * ROW_HEIGHT,
		(double)node->width_ns * scale, ROW_HEIGHT);
	markup__text(node->title, out);
	fputs(": ", out);
	put_figures(flame, node, out);
	fprintf(out, "</title><rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>", fill);
	fprintf(out, "<text x=\"6\" y=\"15\" fill=\"#%06x\">", palette__ink(fill).rgb);
	markup__text(node->title, out);
	fputs("<tspan dx=\"8\">", out);
	put_figures(flame, node, out);
	fputs("</tspan></text></svg>\n", out);
}

struct picture {
	const struct flame *flame;
	int64_t narrowest_ns;
	int height, left_out;
};

static struct picture plan(const struct flame *flame, size_t max_bytes)
{
	struct picture picture = { flame, narrowest_width(flame, max_bytes) };
	int rows = 1;

	arr_each (node, flame->nodes) {
		if (node->width_ns >= picture.narrowest_ns)
			rows = MAX(rows, node->depth + 1);
		else if (node->depth)
			picture.left_out++;
	}
	picture.height = TOOLS_HEIGHT + rows * ROW_HEIGHT + FOOT_HEIGHT;
	return picture;
}

static void put_picture(const struct picture *picture, const char *place, FILE *out)
{
	const struct flame *flame = picture->flame;

	fprintf(out, "<svg class=\"flame\" %s height=\"%d\">\n", place, picture->height);
	fprintf(out, "<svg class=\"frames\" y=\"%d\">\n", TOOLS_HEIGHT);
	arr_each (node, flame->nodes)
		if (node->width_ns >= picture->narrowest_ns)
			put_frame(flame, node, out);
	fprintf(out, "</svg>\n<text class=\"remark\" y=\"%d\">%s. ", picture->height - 6,
		flame->nodes->width_ns ? flame_view__levels(flame->view)
				       : "There is no GC time to draw");
	if (flame->differential)
		fputs("Blue is less time than before, orange more; the width covers both. ", out);
	if (picture->left_out)
		fprintf(out, "%d frames under %s count only in their parents.", picture->left_out,
			duration(picture->narrowest_ns).text);
	fputs("</text>\n</svg>\n", out);
}

void svg__embed(const struct flame *flame, size_t max_bytes, FILE *out)
{
	struct picture picture = plan(flame, max_bytes);

	put_picture(&picture, "width=\"100%\"", out);
}

/* Frees the flame. */
static void put_document(struct flame *flame, const char *title, const char *subtitle, FILE *out)
{
	struct picture picture = plan(flame, STANDALONE_BYTES);

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"sheet\" width=\"100%%\" "
		"height=\"%d\">\n<style><![CDATA[\n%s]]></style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		"<text class=\"heading\" x=\"1%%\" y=\"28\">",
		HEADING_HEIGHT + picture.height + FOOT_HEIGHT / 2, viewer_flame_style);
	markup__text(title, out);
	fputs("</text>\n<text class=\"remark\" x=\"1%\" y=\"50\">", out);
	markup__text(subtitle, out);
	fputs("</text>\n", out);

	char *place = xasprintf("x=\"1%%\" y=\"%d\" width=\"98%%\"", HEADING_HEIGHT);
	put_picture(&picture, place, out);
	fprintf(out,
		"<script><![CDATA[\n%sanimateFlame(document.querySelector(\".flame\"));\n]]></"
		"script>\n</svg>\n",
		viewer_flame_script);
	free(place);
	flame__free(flame);
}

void render__svg(const struct report *report, const struct render_options *options, FILE *out)
{
	size_t count = arrlenu(report->jvms);
	const struct finding *verdict = count == 1 ? report->jvms->verdict.findings : NULL;
	char *title = xasprintf("gcwhy: %s", report->input ?: "trace");

	if (report->gc_id != UNKNOWN)
		text__append(&title, ", GC(%lld)", (long long)report->gc_id);
	put_document(flame__of_jvms(report->jvms, count, options->flame), title,
		     verdict ? verdict->summary : NULL, out);
	free(title);
}

void render_diff__svg(const struct diff *diff, const struct render_options *options, FILE *out)
{
	size_t count = arrlenu(diff->jvms);
	char *title = xasprintf("gcwhy: from %s to %s (%s)", diff->reports[BEFORE]->input,
				diff->reports[AFTER]->input,
				count == 1 ? diff->jvms->scaling : "each JVM is scaled to match");

	put_document(flame__of_diff(diff->jvms, count, options->flame), title,
		     count == 1 ? diff->jvms->summary : NULL, out);
	free(title);
}
