/* Sums of accounts. Blames are kept in order of cause and culprit, threads in order of index. */
#include "model/report.h"

static void add_each(int64_t *sum, const int64_t *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sum[i] += more[i];
}

static int64_t blame_key(const struct blame *blame)
{
	return ((int64_t)blame->cause << 32) + blame->culprit;
}

static int64_t thread_key(const struct thread_time *time)
{
	return time->thread;
}

/* The element of the sorted `array` with the key of `blank`, which is inserted if there is none. */
#define FIND_OR_INSERT(array, key, blank)                                                          \
	({                                                                                         \
		ptrdiff_t low = 0, high = arrlen(array);                                           \
		while (low < high) {                                                               \
			ptrdiff_t middle = (low + high) / 2;                                       \
			if (key(&(array)[middle]) < key(&(blank)))                                 \
				low = middle + 1;                                                  \
			else                                                                       \
				high = middle;                                                     \
		}                                                                                  \
		if (low == arrlen(array) || key(&(array)[low]) != key(&(blank))) {                 \
			arrput(array, blank);                                                      \
			memmove(&(array)[low + 1], &(array)[low],                                  \
				(arrlen(array) - 1 - low) * sizeof(blank));                        \
			(array)[low] = (blank);                                                    \
		}                                                                                  \
		&(array)[low];                                                                     \
	})

void account__blame(struct account *account, enum cause cause, int32_t culprit, int64_t wall_ns)
{
	struct blame blank = { .cause = cause, .culprit = culprit };

	account->parts[cause] += wall_ns;
	if (wall_ns && cause != CAUSE_NONE && cause != PART_NESTED_PAUSE)
		FIND_OR_INSERT(account->blames, blame_key, blank)->wall_ns += wall_ns;
}

struct thread_time *account__thread(struct account *account, int32_t thread)
{
	struct thread_time blank = { .thread = thread };

	return FIND_OR_INSERT(account->threads, thread_key, blank);
}

void account__add(struct account *sum, const struct account *more)
{
	sum->parts[CAUSE_NONE] += more->parts[CAUSE_NONE];
	sum->parts[PART_NESTED_PAUSE] += more->parts[PART_NESTED_PAUSE];
	arr_each (blame, more->blames)
		account__blame(sum, blame->cause, blame->culprit, blame->wall_ns);
	if (sum->undisturbed_ns == UNKNOWN || more->undisturbed_ns == UNKNOWN)
		sum->undisturbed_ns = UNKNOWN;
	else
		sum->undisturbed_ns += more->undisturbed_ns;
	add_each(sum->crew_ns, more->crew_ns, STATE_COUNT);
	add_each(sum->cpu_by_role, more->cpu_by_role, ROLE_COUNT);
	arr_each (time, more->threads)
		add_each(account__thread(sum, time->thread)->ns, time->ns, STATE_COUNT);
}

void account__release(struct account *account)
{
	arr_each (stack, account->stacks)
		arrfree(stack->frames);
	arrfree(account->stacks);
	arrfree(account->blames);
	arrfree(account->threads);
}

void account__free(struct account *account)
{
	if (account)
		account__release(account);
	free(account);
}
