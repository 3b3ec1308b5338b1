#include "model/phase.h"

/* A phase in a list: this, then its account if it has one, then the elements of its arrays. */
struct stored_phase {
	struct report_phase phase;
	uint32_t steps, blames, threads;
};

struct phase_reader {
	struct spool_reader *records;
	int64_t position;
	struct report_phase phase;
	struct account account;
	struct report_step *steps;
	struct blame *blames;
	struct thread_time *threads;
};

struct report_phase report_phase__copy(const struct report_phase *phase)
{
	struct report_phase copy = *phase;

	copy.steps = arr_copy(phase->steps);
	copy.lanes = arr_copy(phase->lanes);
	if (phase->account) {
		copy.account = xrealloc(NULL, sizeof(*copy.account));
		*copy.account = *phase->account;
		copy.account->blames = arr_copy(phase->account->blames);
		copy.account->threads = arr_copy(phase->account->threads);
	}
	return copy;
}

void report_phase__release(struct report_phase *phase)
{
	arrfree(phase->steps);
	arrfree(phase->lanes);
	account__free(phase->account);
}

void report_phases__free(struct report_phase *phases)
{
	arr_each (phase, phases)
		report_phase__release(phase);
	arrfree(phases);
}

struct badness report_phase__badness(const struct report_phase *phase, enum cause cause)
{
	const struct account *account = phase->account;
	struct badness badness = { report_phase__holds_application(phase), phase->wall_ns };

	if (account && cause != CAUSE_NONE)
		badness.ns = account__lost_ns(account) - account->parts[CAUSE_UNKNOWN] +
			     account->parts[cause];
	return badness;
}

bool badness__exceeds(struct badness badness, struct badness other)
{
	if (badness.holds_application != other.holds_application)
		return badness.holds_application;
	return badness.ns > other.ns;
}

void phase_list__add(struct spool *list, int64_t time_ns, const struct report_phase *phase)
{
	static const struct account none;
	const struct account *account = phase->account ?: &none;
	struct stored_phase stored = { *phase, arrlen(phase->steps), arrlen(account->blames),
				       arrlen(account->threads) };
	const struct {
		const void *bytes;
		size_t size;
	} pieces[] = {
		{ &stored, sizeof(stored) },
		{ account, phase->account ? sizeof(*account) : 0 },
		{ phase->steps, stored.steps * sizeof(*phase->steps) },
		{ account->blames, stored.blames * sizeof(*account->blames) },
		{ account->threads, stored.threads * sizeof(*account->threads) },
	};
	size_t size = 0;

	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		size += pieces[i].size;
	char *out = spool__add(list, time_ns, size);

	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		if (pieces[i].size)
			out = mempcpy(out, pieces[i].bytes, pieces[i].size);
}

struct phase_reader *phase_reader__new(const struct spool *list)
{
	struct phase_reader *reader = xcalloc(1, sizeof(*reader));

	reader->records = spool_reader__new(list);
	return reader;
}

/* Refills the array from `at`, and moves that on. As in any phase, an empty array is NULL. */
#define READ_ARRAY(array, at, count)                                                               \
	(arr_truncate(array, 0), arr_append(array, at, count),                                     \
	 (at) += (count) * sizeof((array)[0]), (count) ? (array) : NULL)

const struct report_phase *phase_reader__next(struct phase_reader *reader)
{
	const struct stored_phase *stored = spool_reader__next(reader->records);

	if (!stored)
		return NULL;
	const char *at = (const char *)(stored + 1);

	reader->phase = stored->phase;
	reader->phase.position = reader->position++;
	if (stored->phase.account) {
		reader->phase.account = memcpy(&reader->account, at, sizeof(reader->account));
		at += sizeof(reader->account);
	}
	reader->phase.steps = READ_ARRAY(reader->steps, at, stored->steps);
	reader->account.blames = READ_ARRAY(reader->blames, at, stored->blames);
	reader->account.threads = READ_ARRAY(reader->threads, at, stored->threads);
	return &reader->phase;
}

void phase_reader__free(struct phase_reader *reader)
{
	arrfree(reader->steps);
	arrfree(reader->blames);
	arrfree(reader->threads);
	spool_reader__free(reader->records);
	free(reader);
}
