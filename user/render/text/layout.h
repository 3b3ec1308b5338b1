/* The pieces that the text reports are laid out with: 100 columns, labels in the first nine. */
#pragma once

#include "render/render.h"

#define TEXT_COLUMNS 100
#define LABEL_COLUMNS 9
#define BAR_COLUMNS 30

struct layout {
	FILE *out;
	bool colour;
};

/* Returned by value, like `struct figure`. */
struct caption {
	char text[160];
};

/* The columns that UTF-8 text takes, counting one a character. */
int layout__width(const char *text);
/* The text, cut to `columns` with "..." or padded to them. */
struct caption layout__fit(const char *text, int columns);

/* Starts a line with the label, padded to `columns`. Returns the columns taken. */
int layout__label(const struct layout *layout, const char *label, int columns);
/*
 * A word-wrapped paragraph whose lines hang at the label's column. The label may be "", and a long
 * one pushes the first line to the right. Words are never split, so that paths can be copied.
 */
void layout__paragraph(const struct layout *layout, const char *label, const char *format, ...)
	PRINTF_LIKE(3);
/* The same, labelled with the severity in its colour. */
void layout__verdict(const struct layout *layout, enum severity severity, const char *format, ...)
	PRINTF_LIKE(3);
/* The same with no label, and every line indented by two. */
void layout__detail(const struct layout *layout, const char *format, ...) PRINTF_LIKE(2);
/* A paragraph for each string of an stb_ds array, the label on the first alone. */
void layout__list(const struct layout *layout, const char *label, const char *const *sentences);

/* Items three spaces apart. One that does not fit starts a new line, at `indent`. */
struct line {
	FILE *out;
	int indent, column; /* the second starts at the first, if a label has taken that much */
};

void line__item(struct line *line, const char *format, ...) PRINTF_LIKE(2);
/* Does nothing if the line is empty. */
void line__end(struct line *line);

/* Up to BAR_COLUMNS of '#'; at least one for any part above zero. */
struct figure layout__bar(int64_t part, int64_t whole);

/* "13:30:57.828" in the JVM's zone, or else its uptime as "164034.340s", or else "". */
struct figure layout__time_of_day(const struct report_jvm *jvm, const struct report_phase *phase);
/* "GC(49) Pause Young" */
struct caption layout__phase_name(const struct report_phase *phase);
/* "13:30:57.828  GC(49) Pause Young" */
struct caption layout__phase_title(const struct report_jvm *jvm, const struct report_phase *phase);
