#include "render/text/layout.h"

#include <stdarg.h>

#include "render/palette.h"

#define ITEM_GAP 3

static int width_of(const char *text, size_t bytes)
{
	int width = 0;

	for (size_t i = 0; i < bytes; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

int layout__width(const char *text)
{
	return width_of(text, strlen(text));
}

struct caption layout__fit(const char *text, int columns)
{
	struct caption fitted;
	size_t room = sizeof(fitted.text) - sizeof("...");
	bool cut = text[text__fitting(text, room, columns)];
	size_t bytes = text__fitting(text, room, cut ? columns - 3 : columns);

	snprintf(fitted.text, sizeof(fitted.text), "%.*s%-*s", (int)bytes, text,
		 MAX(columns - width_of(text, bytes), 0), cut ? "..." : "");
	return fitted;
}

/* Runs of spaces are kept within a line, since they separate the items of a list. */
static void wrap(FILE *out, int column, int indent, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		return;
	for (const char *at = text; *at;) {
		int gap = (int)strspn(at, " "), bytes = (int)strcspn(at + gap, " ");
		int width = width_of(at + gap, bytes);

		if (!bytes)
			break;
		if (at > text && column + gap + width > TEXT_COLUMNS) {
			fprintf(out, "\n%*s", indent, "");
			column = indent;
			at += gap;
			gap = 0;
		}
		fwrite(at, 1, gap + bytes, out);
		column += gap + width;
		at += gap + bytes;
	}
	fputc('\n', out);
	free(text);
}

int layout__label(const struct layout *layout, const char *label, int columns)
{
	bool bold = layout->colour && *label;
	int width = layout__width(label), gap = width < columns ? columns - width : 2;

	fprintf(layout->out, "%s%s%s%*s", bold ? "\033[1m" : "", label, bold ? "\033[0m" : "", gap,
		"");
	return width + gap;
}

void layout__paragraph(const struct layout *layout, const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	wrap(layout->out, layout__label(layout, label, LABEL_COLUMNS), LABEL_COLUMNS, format, args);
	va_end(args);
}

void layout__verdict(const struct layout *layout, enum severity severity, const char *format, ...)
{
	const struct severity_style *style = palette__severity(severity);
	va_list args;

	if (layout->colour)
		fprintf(layout->out, "\033[1;48;5;%d;38;5;%dm", style->colour.xterm,
			palette__ink(style->colour.rgb).xterm);
	fprintf(layout->out, "%s%s%*s", style->label, layout->colour ? ANSI_RESET : "",
		LABEL_COLUMNS - layout__width(style->label), "");
	va_start(args, format);
	wrap(layout->out, LABEL_COLUMNS, LABEL_COLUMNS, format, args);
	va_end(args);
}

void layout__detail(const struct layout *layout, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	wrap(layout->out, layout__label(layout, "", 2), 2, format, args);
	va_end(args);
}

void layout__list(const struct layout *layout, const char *label, const char *const *sentences)
{
	for (ptrdiff_t i = 0; i < arrlen(sentences); i++)
		layout__paragraph(layout, i ? "" : label, "%s", sentences[i]);
}

void line__item(struct line *line, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return;
	int width = layout__width(text), gap = line->column > line->indent ? ITEM_GAP : 0;

	if (gap && line->column + gap + width > TEXT_COLUMNS) {
		line__end(line);
		gap = line->indent;
	}
	fprintf(line->out, "%*s%s", gap, "", text);
	line->column += gap + width;
	free(text);
}

void line__end(struct line *line)
{
	if (line->column)
		fputc('\n', line->out);
	line->column = 0;
}

struct figure layout__bar(int64_t part, int64_t whole)
{
	struct figure bar = { "" };

	if (part > 0 && whole > 0)
		memset(bar.text, '#', MAX(MIN((double)part / whole, 1) * BAR_COLUMNS + 0.5, 1));
	return bar;
}

struct figure layout__time_of_day(const struct report_jvm *jvm, const struct report_phase *phase)
{
	struct figure time = { "" };

	if (phase->epoch_ns != UNKNOWN) {
		int64_t day = 86400000,
			offset_s = jvm->utc_offset_s == UNKNOWN ? 0 : jvm->utc_offset_s;
		int ms = (int)(((phase->epoch_ns / MSEC + offset_s * 1000) % day + day) % day);

		snprintf(time.text, sizeof(time.text), "%02d:%02d:%02d.%03d%s", ms / 3600000,
			 ms / 60000 % 60, ms / 1000 % 60, ms % 1000,
			 jvm->utc_offset_s == UNKNOWN ? "Z" : "");
	} else if (phase->uptime_ns != UNKNOWN) {
		snprintf(time.text, sizeof(time.text), "%.3fs", (double)phase->uptime_ns / SECOND);
	}
	return time;
}

static struct caption caption_of(const char *time, const struct report_phase *phase)
{
	AUTO_FREE char *text = xasprintf("%s%s", time, *time ? "  " : "");

	if (phase->gc_id != UNKNOWN)
		text__append(&text, "GC(%" PRId64 ") ", phase->gc_id);
	text__append(&text, "%s", phase->name);
	return layout__fit(text, MIN(layout__width(text), TEXT_COLUMNS));
}

struct caption layout__phase_name(const struct report_phase *phase)
{
	return caption_of("", phase);
}

struct caption layout__phase_title(const struct report_jvm *jvm, const struct report_phase *phase)
{
	return caption_of(layout__time_of_day(jvm, phase).text, phase);
}
