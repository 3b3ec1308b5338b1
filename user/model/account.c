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

	for (enum cause cause = FIRST_CAUSE; cause < LOSSES_END; cause++)
		ns += account->parts[cause];
	return ns;
}

void account__add(struct account *sum, const struct account *more)
{
	bool known = sum->undisturbed_ns != UNKNOWN && more->undisturbed_ns != UNKNOWN;

	sum->parts[CAUSE_NONE] += more->parts[CAUSE_NONE];
	sum->parts[PART_NESTED_PAUSE] += more->parts[PART_NESTED_PAUSE];
	arr_each (blame, more->blames)
		account__blame(sum, blame->cause, blame->culprit, blame->wall_ns);
	sum->undisturbed_ns = known ? sum->undisturbed_ns + more->undisturbed_ns : UNKNOWN;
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

DEFINE_ORDER(largest_share_first, struct culprit_share,
	     COMPARE(b->share, a->share) ?: COMPARE(a->culprit, b->culprit))
DEFINE_ORDER(largest_group_first, struct culprit_group,
	     COMPARE(b->share, a->share) ?: COMPARE(a->first, b->first))

struct culprit_share *culprit_shares(const struct account *account, enum cause cause)
{
	double whole_ns = (double)(cause ? account->parts[cause] : account__lost_ns(account));
	struct culprit_share *shares = NULL;

	arr_each (blame, account->blames)
		if (blame->culprit != NOBODY && (!cause || blame->cause == cause))
			arrput(shares,
			       ((struct culprit_share){ blame->culprit,
							(double)blame->wall_ns / whole_ns }));
	arr_sort(shares, largest_share_first);
	return shares;
}

struct culprit_group *culprit_groups(const struct culprit *culprits,
				     const struct culprit_share *shares)
{
	struct culprit_group *groups = NULL;
	struct {
		struct group_key {
			const char *name, *cgroup;
		} key;
		struct culprit_group group;
	} *by_name = NULL;

	arr_each (share, shares) {
		const struct culprit *culprit = &culprits[share->culprit];
		struct group_key key = { culprit->name, culprit->cgroup };
		struct culprit_group *group = &map_entry(by_name, key)->group;

		group->first = group->first ?: culprit;
		group->share += share->share;
		group->count++;
	}
	map_each (entry, by_name)
		arrput(groups, entry->group);
	hmfree(by_name);
	arr_sort(groups, largest_group_first);
	return groups;
}
