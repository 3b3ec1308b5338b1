/* viewer/phases.js is the other end of this file. */
#include "render/html/phases.h"

#include "render/axis.h"
#include "render/json/json.h"

#define MAX_ROWS 150000
#define MAX_DETAILS 1000
#define ROWS_SHARE 0.85 /* of the bytes, at most */
#define KILOBYTE 1024

struct table {
	const struct report_jvm *jvm;
	struct axis axis;
	int64_t origin_ns;
	struct ranked *ranked; /* the longest of each kind, then the second longest, and so on */
	int64_t *rows;	       /* indices of the phases kept, ascending */
};

struct ranked {
	int64_t phase, wall_ns;
};

/* Rows are written a column at a time, so that a column of unknowns can be left out. */
static const struct column {
	const char *name;
	size_t offset;
	int64_t unit;
	bool as_steps; /* each value less the one before, which is shorter */
} columns[] = {
	{ "gc", offsetof(struct report_phase, gc_id), 1, true },
	{ "wall_us", offsetof(struct report_phase, wall_ns), USEC, false },
	{ "user_ms", offsetof(struct report_phase, user_ns), MSEC, false },
	{ "sys_ms", offsetof(struct report_phase, sys_ns), MSEC, false },
	{ "real_ms", offsetof(struct report_phase, real_ns), MSEC, false },
	{ "before_kb", offsetof(struct report_phase, heap_before), KILOBYTE, true },
	{ "after_kb", offsetof(struct report_phase, heap_after), KILOBYTE, true },
	{ "capacity_kb", offsetof(struct report_phase, heap_capacity), KILOBYTE, true },
};

static int64_t in_units(int64_t value, int64_t unit)
{
	return value == UNKNOWN ? UNKNOWN : value / unit + (value % unit * 2 >= unit);
}

/* Empties `*values`. */
static void put_column(struct json *json, const char *name, int64_t **values, bool as_steps)
{
	int64_t last = 0;
	bool known = false;

	arr_each (value, *values)
		known |= *value != UNKNOWN;
	if (known) {
		json__array(json, name);
		arr_each (value, *values) {
			json__integer(json, NULL, *value == UNKNOWN ? UNKNOWN : *value - last);
			if (as_steps && *value != UNKNOWN)
				last = *value;
		}
		json__end(json);
	}
	arrfree(*values);
}

/* Kind, name, trigger and cause come in few combinations, so each row has the number of one. */
static void put_labels(struct json *json, const struct table *table)
{
	struct {
		struct label {
			const char *name, *trigger;
			enum phase_kind kind;
			enum cause cause;
		} key;
	} *labels = NULL;
	int64_t *values = NULL;

	json__array(json, "labels");
	arr_each (row, table->rows) {
		const struct report_phase *phase = &table->jvm->phases[*row];
		typeof(*labels) entry = { { phase->name, phase->trigger, phase->kind,
					    phase->cause } };
		ptrdiff_t number = hmgeti(labels, entry.key);

		arrput(values, number < 0 ? hmlen(labels) : number);
		if (number >= 0)
			continue;
		hmputs(labels, entry);
		json__object(json, NULL);
		json__string(json, "name", phase->name);
		json__string(json, "trigger", phase->trigger);
		json__string(json, "kind", phase_kind__name(phase->kind));
		json__string(json, "cause", cause__name(phase->cause));
		json__end(json);
	}
	json__end(json);
	put_column(json, "label", &values, false);
	hmfree(labels);
}

static void put_times(struct json *json, const struct table *table)
{
	static const char *const clocks[] = { "monotonic", "uptime", "epoch", "none" };
	int64_t *starts = NULL, *offsets = NULL;

	arr_each (row, table->rows) {
		int64_t start_us = (table->axis.starts_ns[*row] - table->origin_ns) / USEC;
		int64_t epoch_ns = table->jvm->phases[*row].epoch_ns;

		arrput(starts, start_us);
		arrput(offsets, epoch_ns == UNKNOWN ? UNKNOWN : epoch_ns / MSEC - start_us / 1000);
	}
	json__string(json, "clock", clocks[table->axis.clock]);
	json__ms(json, "origin_ms", table->origin_ns);
	put_column(json, "start_us", &starts, true);
	put_column(json, "epoch_offset_ms", &offsets, true);
}

static void put_parts(struct json *json, const struct table *table)
{
	bool present[PART_COUNT] = { 0 };
	int64_t *values = NULL;

	arr_each (group, table->jvm->groups)
		for (enum cause part = 0; group->account && part < PART_COUNT; part++)
			present[part] |= part == CAUSE_NONE || group->account->parts[part];
	json__object(json, "parts_us");
	for (enum cause part = 0; part < PART_COUNT; part++) {
		if (!present[part])
			continue;
		arr_each (row, table->rows) {
			const struct account *account = table->jvm->phases[*row].account;

			arrput(values, account ? in_units(account->parts[part], USEC) : UNKNOWN);
		}
		put_column(json, part__name(part), &values, false);
	}
	json__end(json);
}

static void put_rows(struct json *json, const struct table *table)
{
	int64_t *values = NULL;

	json__object(json, "rows");
	json__integer(json, "left_out", arrlen(table->jvm->phases) - arrlen(table->rows));
	put_labels(json, table);
	put_times(json, table);
	for (const struct column *column = columns; column < columns + COUNT_OF(columns);
	     column++) {
		arr_each (row, table->rows) {
			const char *phase = (const char *)&table->jvm->phases[*row];

			arrput(values,
			       in_units(*(const int64_t *)(phase + column->offset), column->unit));
		}
		put_column(json, column->name, &values, column->as_steps);
	}
	put_parts(json, table);
	json__end(json);
}

static size_t measure_rows(const struct table *table)
{
	struct json *json = json__new_embedded(NULL);

	json__object(json, NULL);
	put_rows(json, table);
	json__end(json);
	return json__finish(json);
}

static int longest_first(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	return COMPARE(y->wall_ns, x->wall_ns) ?: COMPARE(x->phase, y->phase);
}

/* Kinds take turns, or long concurrent phases would crowd out every pause. */
static void rank_phases(struct table *table)
{
	const struct report_phase *phases = table->jvm->phases;
	struct ranked *kinds[PHASE_KIND_COUNT] = { 0 };

	arr_each (phase, phases)
		arrput(kinds[phase->kind], ((struct ranked){ phase - phases, phase->wall_ns }));
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
		arr_sort(kinds[kind], longest_first);
	for (ptrdiff_t rank = 0; arrlen(table->ranked) < arrlen(phases); rank++)
		for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
			if (rank < arrlen(kinds[kind]))
				arrput(table->ranked, kinds[kind][rank]);
	for (enum phase_kind kind = 0; kind < PHASE_KIND_COUNT; kind++)
		arrfree(kinds[kind]);
}

/* Marks the longest of every `stride` phases of a kind, so that the chart keeps its outline. */
static void mark_outline(const struct report_phase *phases, int64_t stride, bool *kept)
{
	int64_t seen[PHASE_KIND_COUNT] = { 0 }, longest[PHASE_KIND_COUNT] = { 0 };

	arr_each (phase, phases) {
		int64_t *best = &longest[phase->kind];

		if (seen[phase->kind]++ % stride) {
			if (phase->wall_ns <= phases[*best].wall_ns)
				continue;
			kept[*best] = false;
		}
		*best = phase - phases;
		kept[*best] = true;
	}
}

/* Keeps about `limit` phases: half for the outline, and half the longest. */
static void choose_rows(struct table *table, int64_t limit)
{
	int64_t count = arrlen(table->jvm->phases), half = limit / 2 + 1;
	bool *kept = xcalloc(count, sizeof(*kept));

	mark_outline(table->jvm->phases, count <= limit ? 1 : count / half + 1, kept);
	for (int64_t i = 0; i < MIN(half, count); i++)
		kept[table->ranked[i].phase] = true;
	arrfree(table->rows);
	for (int64_t i = 0; i < count; i++)
		if (kept[i])
			arrput(table->rows, i);
	free(kept);
}

static int by_index(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static size_t put_detail(struct json *json, const struct report_jvm *jvm, int64_t phase,
			 int64_t row)
{
	size_t start = json__size(json);

	json__object(json, NULL);
	json__integer(json, "row", row);
	json__phase(json, jvm, &jvm->phases[phase]);
	html__lanes(json, jvm, &jvm->phases[phase]);
	json__end(json);
	return json__size(json) - start;
}

static void put_details(struct json *json, const struct table *table, size_t max_bytes)
{
	ptrdiff_t count = table->rows ? MIN(arrlen(table->ranked), MAX_DETAILS) : 0;
	size_t used = 0;

	json__array(json, "details");
	for (ptrdiff_t i = 0; i < count && used < max_bytes; i++) {
		const int64_t *row = bsearch(&table->ranked[i].phase, table->rows,
					     arrlenu(table->rows), sizeof(*row), by_index);
		if (row)
			used += put_detail(json, table->jvm, *row, row - table->rows);
	}
	json__end(json);
}

void html__phases(struct json *json, const struct report_jvm *jvm, size_t max_bytes)
{
	struct table table = { .jvm = jvm, .axis = axis__of(jvm) };
	double room = ROWS_SHARE * (double)max_bytes;
	int64_t limit = MIN(arrlen(jvm->phases), MAX_ROWS);
	size_t size;

	arr_each (start, table.axis.starts_ns)
		if (start == table.axis.starts_ns || *start < table.origin_ns)
			table.origin_ns = *start;
	rank_phases(&table);
	do {
		choose_rows(&table, limit);
		size = measure_rows(&table);
		limit = (int64_t)((double)limit * 0.95 * MIN(room / (double)size, 1));
	} while ((double)size > room && limit);
	put_rows(json, &table);
	put_details(json, &table, max_bytes - MIN(size, max_bytes - 1));
	arrfree(table.axis.starts_ns);
	arrfree(table.ranked);
	arrfree(table.rows);
}
