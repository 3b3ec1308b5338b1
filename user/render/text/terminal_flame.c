/* The flame graph in text, root first: each frame is a run of cells under its parent's. */
#include <math.h>

#include "render/flame/flame.h"
#include "render/text/sections.h"

#define COLUMNS 98
#define INDENT "  "
#define MAX_ROWS 12

static int column_of(const struct flame *flame, int64_t ns)
{
	return (int)lround((double)ns * COLUMNS / (double)flame->nodes->width_ns);
}

/* Fills exactly `width` cells. Only ASCII has a width that every terminal agrees on. */
static void put_label(const struct flame_node *node, int width, char pad, FILE *out)
{
	struct figure time = duration(node->width_ns);
	int used = 0;

	for (const unsigned char *at = (const void *)node->title; *at && used < width; at++) {
		if ((*at & 0xc0) == 0x80)
			continue;
		bool cut = ++used == width && at[1];
		fputc(width < 3 ? pad : cut ? '~' : *at < 0x80 ? *at : '?', out);
	}
	if (used + 2 + (int)strlen(time.text) <= width)
		used += fprintf(out, "  %s", time.text);
	for (int cell = used; cell < width; cell++)
		fputc(cell == used ? ' ' : pad, out);
}

/* Returns whether any frame at this depth was wide enough to draw. */
static bool put_row(const struct flame *flame, int depth, bool colour, FILE *out)
{
	int column = 0;

	arr_each (node, flame->nodes) {
		if (node->depth != depth)
			continue;
		int left = column_of(flame, node->left_ns);
		int right = column_of(flame, node->left_ns + node->width_ns);

		if (right - left < 2)
			continue;
		fprintf(out, "%s%*s", column ? "" : INDENT, left - column, "");
		if (colour)
			fprintf(out, "\033[48;5;%d;38;5;%dm", node->colour->xterm,
				palette__ink(node->colour->rgb).xterm);
		fputc('|', out);
		put_label(node, right - left - 1, colour ? ' ' : '-', out);
		if (colour)
			fputs(ANSI_RESET, out);
		column = right;
	}
	if (column)
		fputc('\n', out);
	return column;
}

void text__flame(const struct layout *layout, const struct report_jvm *jvm, enum flame_view view)
{
	AUTO_FLAME struct flame flame = flame__of_jvms(jvm, 1, view);
	/* The report above has named the JVM. */
	int first = view == FLAME_WALL ? 2 : 1;

	if (!flame.nodes->width_ns)
		return;
	fprintf(layout->out, "FLAME    %s: %s\n",
		view == FLAME_WALL ? "Wall time by phase, cause and culprit"
				   : flame_views[view].levels,
		duration(flame.nodes->width_ns).text);
	for (int depth = first; depth < first + MAX_ROWS; depth++)
		if (!put_row(&flame, depth, layout->colour, layout->out))
			return;
	if (first + MAX_ROWS <= flame.depth)
		fputs(INDENT "(deeper frames: -o flame.svg)\n", layout->out);
}
