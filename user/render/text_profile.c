#include "render/text_profile.h"

#define FUNCTION_ROWS 8 /* of each ranking */
#define GROUP_ROWS 6
#define NAME_COLUMNS 40

struct row {
	const char *name;
	const int64_t *inclusive_ns, *exclusive_ns; /* by state */
};

static int64_t real_ns(const int64_t *by_state)
{
	int64_t sum = 0;

	for (int state = 0; state < STATE_COUNT; state++) {
		if (by_state[state] == UNKNOWN)
			return UNKNOWN;
		sum += by_state[state];
	}
	return sum;
}

/* The state that accounts for most of the gap between CPU and real time. */
static struct figure gap(const int64_t *by_state)
{
	static const char *const titles[STATE_COUNT] = {
		[STATE_RUNQUEUE] = "queued", [STATE_THROTTLED] = "throttled",
		[STATE_BLOCKED] = "blocked", [STATE_STEAL] = "stolen",
		[STATE_UNKNOWN] = "unknown",
	};
	int64_t real = real_ns(by_state), waited;
	struct figure figure = { "" };
	int worst = STATE_RUNQUEUE;

	if (real == UNKNOWN || real == by_state[STATE_ON_CPU])
		return figure;
	waited = real - by_state[STATE_ON_CPU];
	for (int state = worst; state < STATE_COUNT; state++)
		if (by_state[state] > by_state[worst])
			worst = state;
	snprintf(figure.text, sizeof(figure.text), "  %4.8s %s",
		 percent((double)by_state[worst] / waited).text, titles[worst]);
	return figure;
}

static void write_heading(const struct layout *layout, const char *title)
{
	fprintf(layout->out, "\n  %s %9s %9s %9s %9s  %s\n", layout__fit(title, NAME_COLUMNS).text,
		"CPU", "self", "real", "self", "the gap is");
}

static void write_row(const struct layout *layout, int indent, struct row row)
{
	fprintf(layout->out, "  %*s%s %9s %9s %9s %9s%s\n", indent, "",
		layout__fit(row.name, NAME_COLUMNS - indent).text,
		duration(row.inclusive_ns[STATE_ON_CPU]).text,
		duration(row.exclusive_ns[STATE_ON_CPU]).text,
		duration(real_ns(row.inclusive_ns)).text, duration(real_ns(row.exclusive_ns)).text,
		gap(row.inclusive_ns).text);
}

static int by_own_cpu(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(b->exclusive_ns[STATE_ON_CPU], a->exclusive_ns[STATE_ON_CPU]);

	return order ? order : strcmp(a->name, b->name);
}

static int by_own_real(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(real_ns(b->exclusive_ns), real_ns(a->exclusive_ns));

	return order ? order : strcmp(a->name, b->name);
}

/* The functions that used the most CPU themselves, with the others that took the most real time. */
static void write_functions(const struct layout *layout, const struct report_profile *profile)
{
	struct row *rows = NULL;

	arr_each (function, profile->functions)
		if (real_ns(function->exclusive_ns) > 0)
			arrput(rows, ((struct row){ function->name, function->inclusive_ns,
						    function->exclusive_ns }));
	if (!rows)
		return;
	arr_sort(rows, by_own_cpu);
	if (arrlen(rows) > 2 * FUNCTION_ROWS) {
		qsort(rows + FUNCTION_ROWS, arrlen(rows) - FUNCTION_ROWS, sizeof(*rows),
		      by_own_real);
		arrdeln(rows, 2 * FUNCTION_ROWS, arrlen(rows) - 2 * FUNCTION_ROWS);
	}
	arr_sort(rows, by_own_real);
	write_heading(layout, "function");
	arr_each (row, rows)
		write_row(layout, 0, *row);
	arrfree(rows);
}

/* A phase's own time is what its sub-phases leave. */
static void write_group(const struct layout *layout, const struct report_group *group)
{
	int64_t own_ns[STATE_COUNT];

	memcpy(own_ns, group->account->crew_ns, sizeof(own_ns));
	arr_each (step, group->steps)
		for (int state = 0; state < STATE_COUNT; state++)
			if (own_ns[state] != UNKNOWN && step->crew_ns[state] != UNKNOWN)
				own_ns[state] = MAX(own_ns[state] - step->crew_ns[state], 0);
	write_row(layout, 0, (struct row){ group->name, group->account->crew_ns, own_ns });
	arr_each (step, group->steps)
		if (real_ns(step->crew_ns) != UNKNOWN)
			write_row(layout, 2,
				  (struct row){ step->name, step->crew_ns, step->crew_ns });
}

static void write_groups(const struct layout *layout, const struct report_jvm *jvm)
{
	int written = 0;

	arr_each (group, jvm->groups) {
		if (!group->account || group->kind == PHASE_STALL || written == GROUP_ROWS)
			continue;
		if (written++ == 0)
			write_heading(layout, "phase");
		write_group(layout, group);
	}
}

void text_profile__write(const struct layout *layout, const struct report_jvm *jvm)
{
	const struct report_profile *profile = jvm->profile;
	double sampled_ns;

	if (!profile)
		return;
	sampled_ns = profile->user_ns + profile->kernel_ns;
	fputc('\n', layout->out);
	if (sampled_ns > 0)
		layout__paragraph(layout, "STACKS",
				  "Of %s sampled on CPU, %s was in user code and %s in the kernel; "
				  "%s was spinning for other workers to finish. Real time is CPU "
				  "time plus waiting, summed over threads.",
				  duration(sampled_ns).text,
				  percent(profile->user_ns / sampled_ns).text,
				  percent(profile->kernel_ns / sampled_ns).text,
				  percent(profile->spinning_ns / sampled_ns).text);
	else
		layout__paragraph(layout, "STACKS",
				  "No sample fell inside a phase. Trace for longer.");
	write_functions(layout, profile);
	write_groups(layout, jvm);
}
