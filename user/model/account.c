/* Sums of accounts. Blames are kept in order of cause and culprit, threads in order of index. */
#include "model/account.h"

static void add_each(int64_t *sum, const int64_t *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sum[i] += more[i];
}

void account__blame(struct account *account, enum cause cause, int32_t culprit, int64_t wall_ns)
{
	account->parts[cause] += wall_ns;
	if (!wall_ns || cause == CAUSE_NONE || cause == PART_NESTED_PAUSE)
		return;
	ptrdiff_t at = arr_count_leading(
		blame, account->blames,
		blame->cause < cause || (blame->cause == cause && blame->culprit < culprit));

	if (at == arrlen(account->blames) || account->blames[at].cause != cause ||
	    account->blames[at].culprit != culprit)
		arrins(account->blames, at, ((struct blame){ cause, culprit, 0 }));
	account->blames[at].wall_ns += wall_ns;
}

struct thread_time *account__thread(struct account *account, int32_t thread)
{
	ptrdiff_t at = arr_count_leading(row, account->threads, row->thread < thread);

	if (at == arrlen(account->threads) || account->threads[at].thread != thread)
		arrins(account->threads, at, ((struct thread_time){ .thread = thread }));
	return &account->threads[at];
}

int64_t account__lost_ns(const struct account *account)
{
	int64_t ns = 0;

	for (enum cause cause = FIRST_CAUSE; cause < CAUSE_COUNT; cause++)
		ns += account->parts[cause];
	return ns;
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
