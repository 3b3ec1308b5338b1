/* A comparison in a few plain sentences. */
#include "diff/diff.h"

#define NAMED_PHASES 3

static bool is_clear(const struct diff_phase *phase)
{
	return phase->change == CHANGE_FASTER || phase->change == CHANGE_SLOWER ||
	       phase->change == CHANGE_MIXED;
}

static void say_figures(char **text, const struct diff_phase *phase)
{
	const struct diff_side *before = &phase->sides[BEFORE], *after = &phase->sides[AFTER];

	text__append(text, "median %s to %s, mean %s to %s", duration(before->times.p50_ns).text,
		     duration(after->times.p50_ns).text, duration(before->mean_ns).text,
		     duration(after->mean_ns).text);
	if (MIN(before->times.count, after->times.count) >= DIFF_SAMPLES_FOR_P99)
		text__append(text, ", p99 %s to %s", duration(before->times.p99_ns).text,
			     duration(after->times.p99_ns).text);
	if (phase->few_samples)
		text__append(text, ", from only %lld and %lld samples",
			     (long long)before->times.count, (long long)after->times.count);
	text__append(text, ". ");
}

static void say_change(char **text, const char *subject, const struct diff_phase *phase)
{
	const struct diff_side *before = &phase->sides[BEFORE], *after = &phase->sides[AFTER];
	int direction = COMPARE(after->mean_ns, before->mean_ns);
	enum cause most = CAUSE_NONE;

	if (phase->change == CHANGE_MIXED)
		text__append(text, "%s changed in both directions: ", subject);
	else
		text__append(text, "%s got %s: ", subject, changes[phase->change].title);
	say_figures(text, phase);
	for (enum cause part = 0; part < PART_COUNT; part++)
		if (direction * phase->shifts_ns[part] > direction * phase->shifts_ns[most])
			most = part;
	if (before->accounted && after->accounted)
		text__append(text, "The largest shift is in \"%s\": %s to %s each. ",
			     causes[most].title, duration(before->mean_parts_ns[most]).text,
			     duration(after->mean_parts_ns[most]).text);
}

/* Shorter pauses are no gain if there are more of them. */
static void say_share_paused(char **text, const struct diff_jvm *jvm)
{
	const struct diff_side *sides = jvm->pauses.sides;

	if (jvm->span_ns[BEFORE] <= 0 || jvm->span_ns[AFTER] <= 0 ||
	    !(sides[BEFORE].times.count + sides[AFTER].times.count))
		return;
	text__append(text, "Pauses took %s of the time before and %s after. ",
		     percent((double)sides[BEFORE].times.total_ns / jvm->span_ns[BEFORE]).text,
		     percent((double)sides[AFTER].times.total_ns / jvm->span_ns[AFTER]).text);
}

static void say_no_change(char **text, const struct diff_jvm *jvm)
{
	/* The pauses together have the most samples, so they speak first. */
	const struct diff_phase *largest = jvm->pauses.change == CHANGE_NONE ? &jvm->pauses : NULL;

	arr_each (phase, jvm->phases)
		if (!largest && (phase->change == CHANGE_NONE || phase->change == CHANGE_TOO_FEW))
			largest = phase;
	if (!largest) {
		text__append(text, "No phase ran on both sides. ");
		return;
	}
	text__append(text, "%s. %s: ",
		     largest->change == CHANGE_NONE
			     ? "No phase clearly changed"
			     : "There are too few samples to tell whether a phase changed",
		     largest->name);
	say_figures(text, largest);
}

/* A rare phase is often missing from a short run by chance, so it has to stand out. */
static void say_one_sided(char **text, const struct diff_jvm *jvm, enum side side)
{
	int64_t other_longest_ns = jvm->pauses.sides[!side].times.max_ns;

	arr_each (phase, jvm->phases) {
		const struct durations *times = &phase->sides[side].times;

		if (phase->change != (side == BEFORE ? CHANGE_GONE : CHANGE_NEW) ||
		    phase->kind == PHASE_CONCURRENT ||
		    (times->count < DIFF_FEWEST_SAMPLES && times->max_ns / 2 < other_longest_ns))
			continue;
		text__append(text, "%s ran only %s: %s, %s in all. ", phase->name, side__name(side),
			     counted(times->count, "time").text, duration(times->total_ns).text);
		return;
	}
}

void diff_jvm__summarise(struct diff_jvm *jvm, struct strings *strings)
{
	const struct diff_phase *pauses = &jvm->pauses;
	AUTO_FREE char *text = NULL;
	int changed = 0;

	if (is_clear(pauses)) {
		say_change(&text, "Pauses", pauses);
		changed++;
	}
	arr_each (phase, jvm->phases) {
		bool covered = phase->kind == PHASE_PAUSE && phase->change == pauses->change;

		if (is_clear(phase) && !covered && changed++ < NAMED_PHASES)
			say_change(&text, phase->name, phase);
	}
	if (changed > NAMED_PHASES)
		text__append(&text, "%d more changed. ", changed - NAMED_PHASES);
	if (!changed)
		say_no_change(&text, jvm);
	say_one_sided(&text, jvm, BEFORE);
	say_one_sided(&text, jvm, AFTER);
	say_share_paused(&text, jvm);
	text[strlen(text) - 1] = '\0';
	jvm->summary = strings__add(strings, text);
}
