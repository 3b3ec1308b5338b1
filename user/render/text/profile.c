#include "render/palette.h"
#include "render/text/sections.h"

#define FUNCTION_ROWS 8 /* of each ranking */
#define GROUP_ROWS 6
#define NAME_COLUMNS 43

/* "Own" is less what a function calls, or less a phase's sub-phases. */
struct row {
	const char *name;
	int64_t ns[STATE_COUNT], own_cpu_ns;
	int64_t real_ns, own_real_ns;
};

static void write_heading(const struct layout *layout, const char *title)
{
	fprintf(layout->out, "\n  %s %8s %8s %8s %8s  %s\n", layout__fit(title, NAME_COLUMNS).text,
		"CPU", "self", "real", "self", "longest wait");
}

/* Template arguments would crowd out the method's own name. */
static struct caption without_arguments(const char *name)
{
	struct caption caption = { "" };
	size_t length = 0;
	int depth = 0;

	for (; *name && length < sizeof(caption.text) - 1; name++) {
		depth -= *name == '>' && depth;
		if (!depth)
			caption.text[length++] = *name;
		depth += *name == '<';
	}
	return caption;
}

static void write_row(const struct layout *layout, int indent, const struct row *row)
{
	/* The longest kind of wait explains most of the gap between CPU and real time. */
	enum state wait = STATE_RUNQUEUE;

	for (enum state state = wait; state < STATE_COUNT; state++)
		if (row->ns[state] > row->ns[wait])
			wait = state;
	fprintf(layout->out, "  %*s%s %8s %8s %8s %8s", indent, "",
		layout__fit(without_arguments(row->name).text, NAME_COLUMNS - indent).text,
		duration(row->ns[STATE_ON_CPU]).text, duration(row->own_cpu_ns).text,
		duration(row->real_ns).text, duration(row->own_real_ns).text);
	if (row->ns[wait] > 0)
		fprintf(layout->out, "  %s %s", palette__state_title(wait),
			duration(row->ns[wait]).text);
	fputc('\n', layout->out);
}

DEFINE_ORDER(by_own_cpu, struct row,
	     COMPARE(b->own_cpu_ns, a->own_cpu_ns) ?: strcmp(a->name, b->name))
DEFINE_ORDER(by_own_real, struct row,
	     COMPARE(b->own_real_ns, a->own_real_ns) ?: strcmp(a->name, b->name))

/* The functions that used the most CPU themselves, with the others that took the most real time. */
static void write_functions(const struct layout *layout, const struct report_profile *profile)
{
	AUTO_ARRAY struct row *rows = NULL;

	arr_each (function, profile->functions) {
		struct row row = { function->name,
				   .own_cpu_ns = function->exclusive_ns[STATE_ON_CPU] };

		for (enum state state = 0; state < STATE_COUNT; state++) {
			row.ns[state] = function->inclusive_ns[state];
			row.real_ns += function->inclusive_ns[state];
			row.own_real_ns += function->exclusive_ns[state];
		}
		if (row.own_real_ns > 0)
			arrput(rows, row);
	}
	if (!rows)
		return;
	arr_sort(rows, by_own_cpu);
	if (arrlen(rows) > 2 * FUNCTION_ROWS) {
		qsort(rows + FUNCTION_ROWS, arrlen(rows) - FUNCTION_ROWS, sizeof(*rows),
		      by_own_real);
		arrsetlen(rows, 2 * FUNCTION_ROWS);
	}
	arr_sort(rows, by_own_real);
	write_heading(layout, "function");
	arr_each (row, rows)
		write_row(layout, 0, row);
}

static struct row row_of_phase(const char *name, const int64_t *crew_ns, int64_t wall_ns)
{
	struct row row = { name, { 0 }, crew_ns[STATE_ON_CPU], wall_ns, wall_ns };

	memcpy(row.ns, crew_ns, sizeof(row.ns));
	return row;
}

/* G1 logs its own time as a step. */
static bool is_remainder(const struct report_step *step)
{
	return strcmp(step->name, "Other") == 0;
}

static void write_group(const struct layout *layout, const struct report_group *group)
{
	struct row row = row_of_phase(group->name, group->account->crew_ns, group->times.total_ns);

	/* The crew's own figure is mostly idle workers asleep, which holds nothing up. */
	row.ns[STATE_BLOCKED] = 0;
	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		if (causes[cause].held_in_kernel)
			row.ns[STATE_BLOCKED] += group->account->parts[cause];
	arr_each (step, group->steps) {
		if (is_remainder(step))
			continue;
		row.own_real_ns = MAX(row.own_real_ns - MAX(step->wall_ns, 0), 0);
		if (step->crew_ns[STATE_ON_CPU] != UNKNOWN && row.own_cpu_ns != UNKNOWN)
			row.own_cpu_ns = MAX(row.own_cpu_ns - step->crew_ns[STATE_ON_CPU], 0);
		else
			row.own_cpu_ns = UNKNOWN;
	}
	write_row(layout, 0, &row);
	arr_each (step, group->steps) {
		row = row_of_phase(step->name, step->crew_ns, step->wall_ns);
		if (!is_remainder(step))
			write_row(layout, 2, &row);
	}
}

void text_profile__write(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct report_profile *profile = jvm->profile;
	int groups = 0;

	if (!profile)
		return;
	double sampled_ns = profile->user_ns + profile->kernel_ns;
	fputc('\n', layout->out);
	if (sampled_ns > 0)
		layout__paragraph(layout, "STACKS",
				  "Of %s sampled on CPU, %s was in user code and %s in the kernel; "
				  "%s was spinning for other workers to finish. Times are summed "
				  "over threads.",
				  duration(sampled_ns).text,
				  percent(profile->user_ns / sampled_ns).text,
				  percent(profile->kernel_ns / sampled_ns).text,
				  percent(profile->spinning_ns / sampled_ns).text);
	else
		layout__paragraph(layout, "STACKS",
				  "No sample fell inside a phase. Trace for longer.");
	write_functions(layout, profile);
	arr_each (group, jvm->groups) {
		if (!group->account || group->kind == PHASE_STALL || groups == GROUP_ROWS)
			continue;
		if (groups++ == 0)
			write_heading(layout, "phase (real is wall time)");
		write_group(layout, group);
	}
}
