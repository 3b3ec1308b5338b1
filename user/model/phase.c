#include "model/phase.h"

/* A phase that is under way as a stall begins is among the last this many to start. */
#define MOST_EARLIER_PHASES 16

struct report_phase report_phase__copy(const struct report_phase *phase)
{
	struct report_phase copy = *phase;

	copy.steps = arr_copy(phase->steps);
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
	account__free(phase->account);
}

void report_phases__free(struct report_phase *phases)
{
	arr_each (phase, phases)
		report_phase__release(phase);
	arrfree(phases);
}

void timed_phases__add(struct timed_phase **list, const struct report_phase *phase,
		       int64_t start_ns)
{
	struct timed_phase timed = { { start_ns, known_sum(start_ns, phase->wall_ns) },
				     { phase->name, phase->gc_id } };
	ptrdiff_t at = arrlen(*list);

	while (at && (*list)[at - 1].time.start_ns > start_ns)
		at--;
	arrins(*list, at, timed);
}

void timed_phases__forget(struct timed_phase **list, int64_t before_ns)
{
	ptrdiff_t past = 0;

	while (past < arrlen(*list) && (*list)[past].time.end_ns < before_ns)
		past++;
	arr_drop_first(*list, past);
}

/* Of phases that overlap it about equally, the later is the young one, which frees the memory. */
struct awaited timed_phases__awaited(const struct timed_phase *list,
				     const struct report_phase *stall, int64_t start_ns)
{
	int64_t end_ns = known_sum(start_ns, stall->wall_ns), most_ns = 0;
	ptrdiff_t at = arr_count_leading(other, list, other->time.start_ns < end_ns);
	struct awaited awaited = { NULL, UNKNOWN };

	for (int earlier = 0; at-- && earlier < MOST_EARLIER_PHASES;) {
		int64_t ns =
			overlap(list[at].time.start_ns, list[at].time.end_ns, start_ns, end_ns);

		earlier += list[at].time.start_ns < start_ns;
		if (ns > most_ns) {
			most_ns = ns;
			awaited = list[at].phase;
		}
	}
	return awaited;
}

struct badness report_phase__badness(const struct report_phase *phase, enum cause cause)
{
	const struct account *account = phase->account;
	struct badness badness = { report_phase__holds_application(phase), phase->wall_ns };

	if (cause >= FIRST_OWN_CAUSE)
		badness.ns = known_sum(badness.ns, phase->reason == cause ? phase->wall_ns : 0);
	else if (account && cause != CAUSE_NONE && damage__of(phase->kind, phase->traits))
		badness.ns += account->parts[cause];
	else if (account && cause != CAUSE_NONE)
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

/* An array is stored with its stb_ds header, so that it can be used where it lies. */
#define HEADER_OF(array) ((array) ? stbds_header(array) : NULL)
#define STORED_SIZE(array)                                                                         \
	((array) ? sizeof(stbds_array_header) + arrlenu(array) * sizeof(*(array)) : 0)

void phase_list__add(struct spool *list, int64_t time_ns, const struct report_phase *phase)
{
	static const struct account none;
	const struct account *account = phase->account ?: &none;
	const struct {
		const void *bytes;
		size_t size;
	} pieces[] = {
		{ phase, sizeof(*phase) },
		{ HEADER_OF(phase->steps), STORED_SIZE(phase->steps) },
		{ account, phase->account ? sizeof(*account) : 0 },
		{ HEADER_OF(account->blames), STORED_SIZE(account->blames) },
		{ HEADER_OF(account->threads), STORED_SIZE(account->threads) },
	};
	size_t size = 0;

	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		size += pieces[i].size;
	char *out = spool__add(list, time_ns, size);

	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		if (pieces[i].size)
			out = mempcpy(out, pieces[i].bytes, pieces[i].size);
}

/* The array that is stored at `*at`, which moves past it. As in any phase, an empty one is NULL. */
static void *take_array(char **at, size_t element_size)
{
	char *array = *at + sizeof(stbds_array_header);

	*at = array + arrlenu(array) * element_size;
	return arrlen(array) ? array : NULL;
}

/* A stored pointer says only whether that piece follows. */
const struct report_phase *phase_list__next(struct spool_reader *reader)
{
	struct report_phase *phase = spool_reader__next(reader);

	if (!phase)
		return NULL;
	char *at = (char *)(phase + 1);

	phase->position = reader->count - 1;
	phase->steps = phase->steps ? take_array(&at, sizeof(*phase->steps)) : NULL;
	if (!phase->account)
		return phase;
	struct account *account = (struct account *)at;

	at += sizeof(*account);
	account->blames = account->blames ? take_array(&at, sizeof(*account->blames)) : NULL;
	account->threads = account->threads ? take_array(&at, sizeof(*account->threads)) : NULL;
	phase->account = account;
	return phase;
}
