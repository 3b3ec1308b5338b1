/* The application's threads, taken together by name. */
#include "diagnose/diagnosis.h"

/* A pool is listed if it had this part of the denied time. */
#define LEAST_PART 200

struct pool *pools_of(const struct report_jvm *jvm, struct strings *strings)
{
	struct pool *pools = NULL;
	struct {
		const char *key;
		struct pool pool;
	} *by_name = NULL;

	arr_each (thread, jvm->threads) {
		if (thread->role != ROLE_APP)
			continue;
		AUTO_FREE char *name = pool__name(thread->name);
		typeof(by_name) entry = map_entry(by_name, strings__add(strings, name));

		/* Threads that all have one name are known by it, number and all. */
		if (!entry->pool.threads)
			entry->pool.name = thread->name;
		else if (entry->pool.name != thread->name)
			entry->pool.name = entry->key;
		entry->pool.threads++;
		entry->pool.denied_ns = known_sum(entry->pool.denied_ns, thread->denied_ns);
		for (enum state state = 0; state < STATE_COUNT; state++)
			entry->pool.ns[state] = known_sum(entry->pool.ns[state], thread->ns[state]);
	}
	map_each (entry, by_name)
		arrput(pools, entry->pool);
	hmfree(by_name);
	return pools;
}

DEFINE_ORDER(most_denied_first, struct pool,
	     COMPARE(b->denied_ns, a->denied_ns) ?: strcmp(a->name, b->name))

struct pool *pools_denied(const struct report_jvm *jvm, struct strings *strings, double share)
{
	struct pool *pools = pools_of(jvm, strings);
	int64_t all_ns = 0;

	arr_each (pool, pools) {
		pool->denied_ns = (int64_t)((double)pool->denied_ns * share);
		all_ns += pool->denied_ns;
	}
	arr_sort(pools, most_denied_first);
	arr_truncate(pools, arr_count_leading(pool, pools, pool->denied_ns > all_ns / LEAST_PART));
	if (!arrlen(pools))
		arrfree(pools);
	return pools;
}
