/*
 * viewer/phases.js is the other end of this file. A JVM may have millions of phases, so only the
 * places of a bounded number are held, and their figures are written as the list is read again.
 */
#include "render/html/phases.h"

#include "render/axis.h"

#define MAX_ROWS 150000
#define MAX_DETAILS 1000
#define ROWS_SHARE 0.85 /* of the bytes, at most */
#define KILOBYTE 1024

/* In the order of fill_cells(). A column follows for each part of the wall time. */
static const struct {
	const char *name;
	bool as_steps; /* each value less the one before, which is shorter */
} figures[] = {
	{ "start_us", true }, { "epoch_offset_ms", true },
	{ "gc", true },	      { "wall_us" },
	{ "user_ms" },	      { "sys_ms" },
	{ "real_ms" },	      { "before_kb", true },
	{ "after_kb", true }, { "capacity_kb", true },
	{ "margin_ms" },      { "awaited_gc", true },
};

#define FIGURES COUNT_OF(figures)
#define COLUMNS (FIGURES + PART_COUNT)

struct candidate {
	int64_t position, wall_ns;
};

struct table {
	const struct report_jvm *jvm;
	struct axis axis;
	int64_t origin_ns;
	bool used[COLUMNS];
	int64_t *rows; /* the positions of the phases kept, ascending */
	struct detail {
		int64_t key; /* its position */
		struct report_phase phase;
	} * details; /* the worst; then the longest of each kind, the second longest... */
};

static int64_t in_units(int64_t value, int64_t unit)
{
	return value == UNKNOWN ? UNKNOWN : value / unit + (value % unit * 2 >= unit);
}

static void fill_cells(int64_t *cells, const struct report_phase *phase, int64_t start_us)
{
	const int64_t values[FIGURES] = {
		start_us,
		phase->epoch_ns == UNKNOWN ? UNKNOWN : phase->epoch_ns / MSEC - start_us / 1000,
		phase->gc_id,
		in_units(phase->wall_ns, USEC),
		in_units(phase->user_ns, MSEC),
		in_units(phase->sys_ns, MSEC),
		in_units(phase->real_ns, MSEC),
		in_units(phase->heap_before, KILOBYTE),
		in_units(phase->heap_after, KILOBYTE),
		in_units(phase->heap_capacity, KILOBYTE),
		in_units(phase->margin_ns, MSEC),
		phase->awaited.name ? phase->awaited.gc_id : UNKNOWN,
	};

	memcpy(cells, values, sizeof(values));
	for (enum cause part = 0; part < PART_COUNT; part++)
		cells[FIGURES + part] =
			phase->account ? in_units(phase->account->parts[part], USEC) : UNKNOWN;
}

DEFINE_ORDER(longest_first, struct candidate,
	     COMPARE(b->wall_ns, a->wall_ns) ?: COMPARE(a->position, b->position))
DEFINE_ORDER(ascending, int64_t, COMPARE(*a, *b))

/* Finds the origin, and the columns that have anything in them. */
static void survey(struct table *table, const struct report_phase *phase, int64_t start_ns)
{
	int64_t cells[COLUMNS];

	table->origin_ns = phase->position ? MIN(table->origin_ns, start_ns) : start_ns;
	fill_cells(cells, phase, 0);
	for (size_t i = 0; i < (phase->account ? COLUMNS : FIGURES); i++)
		table->used[i] |= cells[i] != UNKNOWN && (cells[i] || i <= FIGURES + CAUSE_NONE);
}

/* The phases of one kind that may be kept. */
struct choice {
	struct candidate *longest;
	struct candidate *outline; /* the longest of each stretch, for the shape of the chart */
	int64_t seen;
	bool trimmed; /* the first `most` of `longest` are in order */
};

static void consider(struct choice *choice, struct candidate one, int64_t most, int64_t stretch)
{
	if (choice->seen++ % stretch == 0)
		arrput(choice->outline, one);
	else if (one.wall_ns > arrlast(choice->outline).wall_ns)
		arrlast(choice->outline) = one;
	if (!choice->trimmed || one.wall_ns > choice->longest[most - 1].wall_ns)
		arrput(choice->longest, one);
	if (arrlen(choice->longest) > 2 * most) {
		arr_sort(choice->longest, longest_first);
		arr_truncate(choice->longest, most);
		choice->trimmed = true;
	}
}

/* Keeps all phases, or about `limit`: half for the outline, and half the longest. */
static void choose_rows(struct table *table, int64_t limit)
{
	const struct report_phase *worst = report_jvm__worst_phase(table->jvm);
	int64_t count = spool__count(table->jvm->phases);
	int64_t most = count <= limit ? count + 1 : limit / 2 + 1;
	struct choice kinds[PHASE_KIND_COUNT] = { 0 }, *end = kinds + PHASE_KIND_COUNT;
	struct axis axis = table->axis;
	AUTO_ARRAY int64_t *positions = NULL;

	phases_each (phase, table->jvm) {
		survey(table, phase, axis__place(&axis, phase).start_ns);
		consider(&kinds[phase->kind], (struct candidate){ phase->position, phase->wall_ns },
			 most, count / most + 1);
	}
	for (struct choice *kind = kinds; kind < end; kind++)
		arr_sort(kind->longest, longest_first);
	if (worst)
		arrput(positions, worst->position);
	/* Kinds take turns, or long concurrent phases would crowd out every pause. */
	for (ptrdiff_t rank = 0; rank < count && arrlen(positions) < most; rank++)
		for (struct choice *kind = kinds; kind < end; kind++)
			if (rank < arrlen(kind->longest))
				arrput(positions, kind->longest[rank].position);
	hmfree(table->details);
	for (ptrdiff_t i = 0; i < MIN(arrlen(positions), MAX_DETAILS); i++)
		map_entry(table->details, positions[i]);
	for (struct choice *kind = kinds; kind < end; kind++) {
		arr_each (one, kind->outline)
			arrput(positions, one->position);
		arrfree(kind->outline);
		arrfree(kind->longest);
	}
	arr_sort(positions, ascending);
	arrfree(table->rows);
	arr_each (position, positions)
		if (position == positions || *position != position[-1])
			arrput(table->rows, *position);
}

/* A phase's words come in few combinations, so each row has the number of one. */
struct label {
	struct label_key {
		const char *name, *trigger, *awaited;
		int16_t kind, cause;
		int32_t reason; /* a key is hashed whole, so it must have no padding */
	} key;
};

/* For each row, its label and then the columns in use. All but a trial also keep the details. */
static void put_cells(struct json *json, struct table *table, struct label **labels)
{
	int64_t cells[COLUMNS], last[COLUMNS] = { 0 };
	struct axis axis = table->axis;
	ptrdiff_t row = 0;

	phases_each (phase, table->jvm) {
		int64_t start_ns = axis__place(&axis, phase).start_ns;

		if (row == arrlen(table->rows) || phase->position != table->rows[row])
			continue;
		struct label label = {
			{ phase->name, phase->trigger, phase->awaited.name, (int16_t)phase->kind,
			  (int16_t)report_phase__cause(table->jvm, phase), phase->reason }
		};
		struct detail *detail = hmgetp_null(table->details, phase->position);

		if (detail && json->out)
			detail->phase = report_phase__copy(phase);
		hmputs(*labels, label);
		json__integer(json, NULL, hmgeti(*labels, label.key));
		fill_cells(cells, phase, (start_ns - table->origin_ns) / USEC);
		for (size_t i = 0; i < COLUMNS; i++) {
			if (table->used[i])
				json__integer(json, NULL,
					      cells[i] == UNKNOWN ? UNKNOWN : cells[i] - last[i]);
			if (i < FIGURES && figures[i].as_steps && cells[i] != UNKNOWN)
				last[i] = cells[i];
		}
		row++;
	}
}

static void put_rows(struct json *json, struct table *table)
{
	static const char *const clocks[] = { "none", "monotonic", "uptime", "epoch" };
	struct label *labels = NULL;

	json__object(json, "rows");
	json__integer(json, "left_out", spool__count(table->jvm->phases) - arrlen(table->rows));
	json__string(json, "clock", clocks[table->axis.clock]);
	json__ms(json, "origin_ms", table->origin_ns);
	json__object(json, "in_steps");
	for (size_t i = 0; i < COLUMNS; i++)
		if (table->used[i])
			json__bool(json, i < FIGURES ? figures[i].name : part__name(i - FIGURES),
				   i < FIGURES && figures[i].as_steps);
	json__end(json);
	json__array(json, "cells");
	put_cells(json, table, &labels);
	json__end(json);
	json__array(json, "labels");
	map_each (label, labels) {
		json__object(json, NULL);
		json__string(json, "name", label->key.name);
		json__string(json, "trigger", label->key.trigger);
		json__string(json, "kind", phase_kind_names[label->key.kind]);
		json__string(json, "cause", causes[label->key.cause].name);
		json__string(json, "reason", causes[label->key.reason].name);
		json__known_string(json, "awaited", label->key.awaited);
		json__end(json);
	}
	json__end(json);
	json__end(json);
	hmfree(labels);
}

void html__phases(struct json *json, const struct report_jvm *jvm, size_t max_bytes)
{
	struct table table = { .jvm = jvm, .axis = axis__of(jvm) };
	int64_t limit = MIN(spool__count(jvm->phases), MAX_ROWS);
	size_t end = json->size + max_bytes;
	double room = ROWS_SHARE * (double)max_bytes;
	struct json trial;

	do {
		trial = (struct json){ .embedded = true };
		choose_rows(&table, limit);
		put_rows(&trial, &table);
		limit = (int64_t)((double)limit * 0.95 * MIN(room / trial.size, 1));
	} while (trial.size > room && limit);
	put_rows(json, &table);

	/* As many as fit, but always the worst. */
	json__array(json, "details");
	map_each (detail, table.details) {
		if (detail == table.details || json->size < end) {
			json__object(json, NULL);
			json__integer(json, "row",
				      arr_count_leading(row, table.rows, *row < detail->key));
			json__phase(json, jvm, &detail->phase);
			html__lanes(json, jvm, &detail->phase);
			json__end(json);
		}
		report_phase__release(&detail->phase);
	}
	json__end(json);
	hmfree(table.details);
	arrfree(table.rows);
}
