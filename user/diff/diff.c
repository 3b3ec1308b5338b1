/* Decides which JVMs of the two reports stand for the same application. */
#include "diff/diff.h"

const char *side__name(enum side side)
{
	return side == BEFORE ? "before" : "after";
}

const struct change_row changes[CHANGE_COUNT] = {
	[CHANGE_NONE] = { "none", "no clear change" },
	[CHANGE_TOO_FEW] = { "too_few", "too few to tell" },
	[CHANGE_FASTER] = { "faster", "faster" },
	[CHANGE_SLOWER] = { "slower", "slower" },
	[CHANGE_MIXED] = { "mixed", "mixed" },
	[CHANGE_NEW] = { "new", "only after" },
	[CHANGE_GONE] = { "gone", "only before" },
};

/* A log often has no pid, and is then kept. */
static bool is_chosen(const struct report_jvm *jvm, const int32_t *pids)
{
	arr_each (pid, pids)
		if (*pid == jvm->pid)
			return true;
	return !arrlen(pids) || jvm->pid == UNKNOWN;
}

static void gather_by_name(struct diff *diff, enum side side, const int32_t *pids)
{
	arr_each (run, diff->reports[side]->jvms) {
		ptrdiff_t at = 0;

		if (!is_chosen(run, pids))
			continue;
		while (at < arrlen(diff->jvms) &&
		       strcmp(diff->jvms[at].name ?: "", run->name ?: "") != 0)
			at++;
		if (at == arrlen(diff->jvms))
			arrput(diff->jvms, ((struct diff_jvm){ .name = run->name }));
		arrput(diff->jvms[at].runs[side], run);
	}
}

/* With one application on each side there is no doubt, whatever they are called. */
static void pair_lone_jvms(struct diff *diff)
{
	struct diff_jvm *jvms = diff->jvms;

	if (arrlen(jvms) != 2 || jvms[0].runs[AFTER] || jvms[1].runs[BEFORE])
		return;
	jvms[0].runs[AFTER] = jvms[1].runs[AFTER];
	jvms[0].name = jvms[1].name ?: jvms[0].name;
	arrdel(diff->jvms, 1);
}

static void drop_unpaired(struct diff *diff)
{
	for (ptrdiff_t i = 0; i < arrlen(diff->jvms); i++) {
		struct diff_jvm *jvm = &diff->jvms[i];

		if (jvm->runs[BEFORE] && jvm->runs[AFTER])
			continue;
		SAY(&diff->strings, diff->notes, "%s ran only %s, and is left out.",
		    jvm->name ?: "A JVM with no name",
		    side__name(jvm->runs[BEFORE] ? BEFORE : AFTER));
		arrfree(jvm->runs[BEFORE]);
		arrfree(jvm->runs[AFTER]);
		arrdel(diff->jvms, i);
		i--;
	}
}

static void add_note(struct diff *diff, enum side side, const char *text)
{
	const char *note = strings__format(&diff->strings, "%s: %s",
					   side == BEFORE ? "Before" : "After", text);

	arr_each (other, diff->notes)
		if (*other == note)
			return;
	arrput(diff->notes, note);
}

/* What limits a report limits the comparison too. */
static void note_limits(struct diff *diff, enum side side)
{
	const struct report *report = diff->reports[side];

	if (report->lost_events > 0)
		SAY(&diff->strings, diff->notes, "The trace %s lost %" PRId64 " events.",
		    side__name(side), report->lost_events);
	arr_each (note, report->notes)
		add_note(diff, side, *note);
	arr_each (jvm, diff->jvms)
		arr_each (run, jvm->runs[side])
			arr_each (note, (*run)->notes)
				add_note(diff, side, *note);
}

static bool has_safepoints(const struct report_jvm **runs)
{
	arr_each (run, runs)
		arr_each (group, (*run)->groups)
			if (group->kind == PHASE_SAFEPOINT)
				return true;
	return false;
}

/* Only BPF sees safepoints that are not logged. Without it, none means unknown, and not zero. */
static bool knows_safepoints(struct diff *diff, const struct diff_jvm *jvm, enum side side)
{
	if ((jvm->runs[side][0]->trace && !diff->reports[side]->sampled) ||
	    has_safepoints(jvm->runs[side]))
		return true;
	if (has_safepoints(jvm->runs[!side]))
		add_note(diff, side, "No safepoints were logged, so they are left out.");
	return false;
}

/* A side that could not see the harm would pass for a cure of it. */
static void note_unseen_harm(struct diff *diff, const struct diff_jvm *jvm)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (jvm->harm[side].denied_ns == UNKNOWN && jvm->harm[!side].denied_ns != UNKNOWN)
			add_note(diff, side,
				 "Time denied a CPU was not measured, so its severity may be too "
				 "low to compare with the other side's.");
}

int diff__new(const struct report *before, const struct report *after, const int32_t *pids,
	      struct diff **result, struct error *error)
{
	struct diff *diff = xcalloc(1, sizeof(*diff));

	diff->reports[BEFORE] = before;
	diff->reports[AFTER] = after;
	gather_by_name(diff, BEFORE, pids);
	gather_by_name(diff, AFTER, pids);
	pair_lone_jvms(diff);
	drop_unpaired(diff);
	if (!arrlen(diff->jvms)) {
		diff__free(diff);
		return fail(error, ENOENT,
			    "no JVM is in both %s and %s: choose one from each with -p PID -p PID",
			    before->input, after->input);
	}
	arr_each (jvm, diff->jvms) {
		jvm->safepoints_known =
			knows_safepoints(diff, jvm, BEFORE) && knows_safepoints(diff, jvm, AFTER);
		diff_jvm__compare(jvm, &diff->strings);
		diff_jvm__summarise(jvm, &diff->strings);
		note_unseen_harm(diff, jvm);
	}
	note_limits(diff, BEFORE);
	note_limits(diff, AFTER);
	*result = diff;
	return 0;
}

void diff__free(struct diff *diff)
{
	if (!diff)
		return;
	arr_each (jvm, diff->jvms) {
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			arrfree(jvm->runs[side]);
			arrfree(jvm->pauses.sides[side].groups);
			arr_each (phase, jvm->phases)
				arrfree(phase->sides[side].groups);
		}
		arrfree(jvm->phases);
	}
	arrfree(diff->jvms);
	arrfree(diff->notes);
	strings__free(&diff->strings);
	free(diff);
}
