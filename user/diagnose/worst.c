/* Chooses the phases that a report shows first. No other code decides which is worst. */
#include "diagnose/diagnosis.h"

#define MOST_HOLDING 3
#define MOST_SUSPECT 2
#define MOST_CONCURRENT 2

static void drop(struct report_phase *list, ptrdiff_t at)
{
	report_phase__release(&list[at]);
	arrdel(list, at);
}

/* The list has the worst first. Of equals, the earlier is worse. */
static void keep_if_bad(struct report_phase **list, ptrdiff_t most,
			const struct report_phase *phase, enum cause cause)
{
	struct badness badness = report_phase__badness(phase, cause);
	ptrdiff_t at = arr_count_leading(
		other, *list, !badness__exceeds(badness, report_phase__badness(other, cause)));

	if (at < most)
		arrins(*list, at, report_phase__copy(phase));
	if (arrlen(*list) > most)
		drop(*list, most);
}

/* Empties `*stop`, and keeps its pieces if the worst phase so far is among them. */
static void end_stop(struct worst_phases *worst, struct report_phase **stop)
{
	if (*stop && worst->holding->position >= (*stop)->position) {
		report_phases__free(worst->stop);
		worst->stop = *stop;
	} else {
		report_phases__free(*stop);
	}
	*stop = NULL;
}

void find_worst(struct report_jvm *jvm)
{
	const struct finding *verdict = jvm->verdict.findings;
	/* A cause that hurt the application directly says nothing of which phase is worst. */
	bool in_phases = verdict->denied_ns <= known_sum(verdict->stopped_ns, verdict->stalled_ns);
	enum cause cause = in_phases ? verdict->cause : CAUSE_NONE;
	struct worst_phases *worst = &jvm->worst;
	struct report_phase *stop = NULL, *puzzling = NULL;
	struct stop pieces = { 0 };

	phases_each (phase, jvm) {
		if (report_phase__holds_application(phase)) {
			if (jvm->trace && phase_kind__stops(phase->kind)) {
				if (!stop__extend(&pieces, phase, phase->start_ns))
					end_stop(worst, &stop);
				arrput(stop, report_phase__copy(phase));
			}
			keep_if_bad(&worst->holding, MOST_HOLDING, phase, cause);
			if (phase->sign)
				keep_if_bad(&worst->suspect, MOST_HOLDING + MOST_SUSPECT, phase,
					    cause);
		} else if (phase->kind == PHASE_CONCURRENT) {
			keep_if_bad(&worst->concurrent, 1, phase, cause);
			if (!jvm->trace && report_phase__is_puzzling(phase))
				keep_if_bad(&puzzling, MOST_CONCURRENT, phase, cause);
		}
	}
	end_stop(worst, &stop);
	/* A stall overlaps stops, and is a piece of none. */
	if (jvm->trace && worst->holding && worst->holding->kind == PHASE_STALL) {
		arrput(stop, report_phase__copy(worst->holding));
		end_stop(worst, &stop);
	}
	/* The longest phases with a sign may be listed already. */
	arr_each (phase, worst->holding)
		if (phase->sign)
			drop(worst->suspect, 0);
	while (arrlen(worst->suspect) > MOST_SUSPECT)
		drop(worst->suspect, MOST_SUSPECT);
	/* A log with few stops is about its concurrent phases. */
	arr_each (phase, puzzling)
		if (arrlen(worst->holding) < MOST_HOLDING &&
		    arrlen(worst->concurrent) < MOST_CONCURRENT &&
		    phase->position != worst->concurrent->position)
			arrput(worst->concurrent, report_phase__copy(phase));
	report_phases__free(puzzling);
}
