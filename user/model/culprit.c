#include "model/culprit.h"

static int largest_share_first(const void *a, const void *b)
{
	const struct culprit_share *x = a, *y = b;

	return COMPARE(y->share, x->share) ?: COMPARE(x->culprit, y->culprit);
}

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

static int largest_group_first(const void *a, const void *b)
{
	const struct culprit_group *x = a, *y = b;

	return COMPARE(y->share, x->share) ?: COMPARE(x->first, y->first);
}

struct culprit_group *culprit_groups(const struct culprit *culprits,
				     const struct culprit_share *shares)
{
	struct culprit_group *groups = NULL;
	struct {
		struct group_key {
			const char *name, *cgroup;
		} key;
		ptrdiff_t value;
	} *places = NULL;

	arr_each (share, shares) {
		const struct culprit *culprit = &culprits[share->culprit];
		struct group_key key = { culprit->name, culprit->cgroup };

		if (!groups || hmgeti(places, key) < 0) {
			hmput(places, key, arrlen(groups));
			arrput(groups, ((struct culprit_group){ .first = culprit }));
		}
		struct culprit_group *group = &groups[hmget(places, key)];

		group->share += share->share;
		group->count++;
	}
	hmfree(places);
	arr_sort(groups, largest_group_first);
	return groups;
}
