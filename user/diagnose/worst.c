/* Chooses the phases that a report shows first. No other code decides which is worst. */
#include "diagnose/diagnosis.h"

#define MOST_HOLDING 3
#define MOST_SUSPECT 2
#define MOST_CONCURRENT 2
/* Phases this close together are one stop. */
#define SAME_STOP_NS (2 * MSEC)

/* The phase's place in a list that has the worst first. Of equals, the earlier is worse. */
static ptrdiff_t rank(const struct report_phase *list, const struct report_phase *phase,
		      enum cause cause)
{
	struct badness badness = report_phase__badness(phase, cause);

	return arr_count_leading(other, list,
				 !badness__exceeds(badness, report_phase__badness(other, cause)));
}

static void drop(struct report_phase *list, ptrdiff_t at)
{
	report_phase__release(&list[at]);
	arrdel(list, at);
}

/* Returns the phase's place, which is `most` if it is not among that many of the worst. */
static ptrdiff_t keep_if_bad(struct report_phase **list, ptrdiff_t most,
			     const struct report_phase *phase, enum cause cause)
{
	ptrdiff_t at = rank(*list, phase, cause);

	if (at == most)
		return at;
	if (arrlen(*list) == most)
		drop(*list, most - 1);
	arrins(*list, at, report_phase__copy(phase));
	return at;
}

static bool are_one_stop(const struct report_phase *first, const struct report_phase *second)
{
	bool new_stop = second->traits & TRAIT_TIME_TO_SAFEPOINT ||
			(first->kind == PHASE_PAUSE && second->kind == PHASE_PAUSE);

	return !new_stop && first->gc_id == second->gc_id &&
	       second->start_ns - first->start_ns - first->wall_ns < SAME_STOP_NS;
}

static void end_stop(struct worst_search *search, struct worst_phases *worst)
{
	if (search->stop_is_worst) {
		report_phases__free(worst->stop);
		worst->stop = search->stop;
	} else {
		report_phases__free(search->stop);
	}
	search->stop = NULL;
	search->stop_is_worst = false;
}

/* A stall overlaps stops, and is a piece of none. */
static void follow_stop(struct worst_search *search, struct worst_phases *worst,
			const struct report_phase *phase, bool is_worst)
{
	if (phase_kind__stops(phase->kind)) {
		if (search->stop && !are_one_stop(&arrlast(search->stop), phase))
			end_stop(search, worst);
		arrput(search->stop, report_phase__copy(phase));
		search->stop_is_worst |= is_worst;
	} else if (is_worst) {
		report_phases__free(worst->stop);
		worst->stop = NULL;
		arrput(worst->stop, report_phase__copy(phase));
		search->stop_is_worst = false;
	}
}

void worst__add(struct worst_search *search, struct report_jvm *jvm,
		const struct report_phase *phase)
{
	enum cause cause = jvm->verdict.findings->cause;
	struct worst_phases *worst = &jvm->worst;

	if (report_phase__holds_application(phase)) {
		bool is_worst = keep_if_bad(&worst->holding, MOST_HOLDING, phase, cause) == 0;

		if (jvm->trace)
			follow_stop(search, worst, phase, is_worst);
		else if (phase->sign)
			keep_if_bad(&worst->suspect, MOST_HOLDING + MOST_SUSPECT, phase, cause);
	} else if (phase->kind == PHASE_CONCURRENT) {
		keep_if_bad(&worst->concurrent, 1, phase, cause);
		if (!jvm->trace && report_phase__is_puzzling(phase))
			keep_if_bad(&search->puzzling, MOST_CONCURRENT, phase, cause);
	}
}

void worst__finish(struct worst_search *search, struct report_jvm *jvm)
{
	struct worst_phases *worst = &jvm->worst;

	end_stop(search, worst);
	/* The longest phases with a sign may be listed already. */
	arr_each (phase, worst->holding)
		if (phase->sign)
			drop(worst->suspect, 0);
	while (arrlen(worst->suspect) > MOST_SUSPECT)
		drop(worst->suspect, MOST_SUSPECT);
	/* A log with few stops is about its concurrent phases. */
	arr_each (phase, search->puzzling)
		if (arrlen(worst->holding) < MOST_HOLDING &&
		    arrlen(worst->concurrent) < MOST_CONCURRENT &&
		    phase->position != worst->concurrent->position)
			arrput(worst->concurrent, report_phase__copy(phase));
	report_phases__free(search->puzzling);
}
