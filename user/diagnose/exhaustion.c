/*
 * An OutOfMemoryError ends the threads that get it. A server that has lost its acceptor then sits
 * idle with a full heap, and shows no harm at all.
 */
#include "diagnose/weigh.h"
#include "model/thresholds.h"

static bool old_is_full(const struct report_jvm *jvm)
{
	const struct memory_errors *errors = &jvm->trace->errors;
	double used = (double)errors->old_used, limit = (double)jvm->heap_figures.limit_bytes;

	if (errors->old_capacity <= 0 || limit <= 0)
		return false;
	if (!collector__has_fixed_generations(jvm->collector))
		return used >= FULL_HEAP_SHARE * limit;
	return used >= FULL_OLD_SHARE * (double)errors->old_capacity &&
	       used >= LEAST_OLD_SHARE * limit;
}

/* A JVM that goes on collecting has outlived its errors. */
static bool is_exhausted(const struct weigher *weigher, const struct report_jvm *jvm)
{
	const struct memory_errors *errors = &jvm->trace->errors;
	const struct report_jvm *past = jvm->past;

	if (errors->count && old_is_full(jvm) &&
	    weigher->last_pause_ns <= (errors->latest_ns ? errors->latest_ns + LAST_GASP_NS : 0))
		return true;
	if (!past || !jvm->own.is_full)
		return false;
	return past->out_of_memory.count ||
	       (!weigher->last_pause_ns && past->own.counts.fulls_left_full >= NOTABLE_COUNT);
}

/* The count also has errors for threads and for arrays that no heap could hold. */
static enum cause cause_of_errors(const struct toll *toll)
{
	static const enum cause lacking[] = { CAUSE_HEAP_FULL, CAUSE_METASPACE, CAUSE_GC_LOCKER,
					      CAUSE_HUMONGOUS, CAUSE_FRAGMENTATION };
	enum cause worst = CAUSE_NONE;
	int64_t most_ns = 0;

	for (size_t i = 0; i < COUNT_OF(lacking); i++) {
		const struct harm *harm = toll->costs[lacking[i]].from;

		if (harm->stopped_ns + harm->stalled_ns > most_ns) {
			most_ns = harm->stopped_ns + harm->stalled_ns;
			worst = lacking[i];
		}
	}
	return worst;
}

void weigh_exhaustion(struct weigher *weigher, const struct report_jvm *jvm, struct toll *toll)
{
	const struct memory_errors *errors = &jvm->trace->errors;
	bool has_new = errors->count > MAX(weigher->errors, errors->earlier);
	enum cause cause = has_new ? cause_of_errors(toll) : CAUSE_NONE;

	weigher->errors = errors->count;
	if (!cause && is_exhausted(weigher, jvm))
		cause = CAUSE_HEAP_FULL;
	if (cause)
		toll->costs[cause].out_of_memory++;
}
