/* The host and its JVMs. */
#include "analysis/load/parts.h"

/* A JVM's birth is known only to a clock tick. */
#define BIRTH_SLACK_NS (50 * MSEC)
#define MOST_JVMS 4096
#define MOST_NOTES 50

struct cgroup_entry {
	uint64_t key;
	const char *path;
	int64_t named_ns;
};

struct facts *facts__new(struct strings *strings)
{
	const struct task nobody = { .until_ns = NEVER };
	struct facts *facts = xcalloc(1, sizeof(*facts));

	facts->strings = strings;
	facts->start_ns = TIME_LIMIT;
	facts->utc_offset_s = facts->own_memory = UNKNOWN;
	facts->own_cpu_ns = facts->steal_ns = facts->lost_details =
		(struct growth){ UNKNOWN, UNKNOWN };
	facts->task_of_tid = xreserve(ID_LIMIT * sizeof(*facts->task_of_tid));
	facts->task_of_tid[0] = TASK_IDLE;
	while (arrlen(facts->tasks) < FIRST_TASK)
		arrput(facts->tasks, nobody);
	return facts;
}

struct jvm_facts *facts__find_jvm(const struct facts *facts, uint32_t pid, int64_t time_ns)
{
	struct jvm_facts *found = NULL;

	arr_each (jvm, facts->jvms)
		if ((*jvm)->pid == pid && (*jvm)->born_ns <= sane_time(time_ns) + BIRTH_SLACK_NS &&
		    (!found || (*jvm)->born_ns > found->born_ns))
			found = *jvm;
	return found;
}

int64_t facts__epoch_offset(const struct facts *facts, int64_t time_ns)
{
	if (!arrlen(facts->ticks))
		return UNKNOWN;
	ptrdiff_t passed = arr_count_leading(tick, facts->ticks, tick->time_ns <= time_ns);
	const struct tick *tick = &facts->ticks[MAX(passed - 1, 0)];

	return tick->epoch_ns - tick->time_ns;
}

const char *facts__cgroup(const struct facts *facts, const struct task *task)
{
	/* A look-up assigns to its map, and allocates one that is NULL. */
	struct cgroup_entry *cgroups = facts->cgroups;

	return cgroups ? hmgets(cgroups, task->cgroup_id).path : NULL;
}

static void add_host(struct facts *facts, const Rec__Host *host)
{
	facts->kernel = strings__add(facts->strings, host->kernel);
	facts->sampled = host->sampled;
	facts->utc_offset_s = FIELD(host, utc_offset_s);
	facts->measures_steal = host->measures_steal;
	facts->measures_throttling = host->measures_throttling;
	facts->measures_reclaim = host->measures_reclaim;
}

static void grow(struct growth *growth, int64_t total)
{
	if (total == UNKNOWN)
		return;
	if (growth->first == UNKNOWN)
		growth->first = sane_time(total);
	growth->since_first = MAX(sane_time(total) - growth->first, 0);
}

static void add_tick(struct facts *facts, const Rec__Tick *tick)
{
	int64_t time_ns = MAX(sane_time(tick->time_ns), 0);

	facts->start_ns = MIN(facts->start_ns, time_ns);
	facts->end_ns = MAX(facts->end_ns, time_ns);
	facts->own_memory = MAX(facts->own_memory, FIELD(tick, own_memory));
	grow(&facts->own_cpu_ns, FIELD(tick, own_cpu_ns));
	grow(&facts->steal_ns, FIELD(tick, steal_ns));
	grow(&facts->lost_details, FIELD(tick, lost_details));
	if (tick->epoch_ns > 0 && tick->epoch_ns < 4 * TIME_LIMIT)
		arrput(facts->ticks,
		       ((struct tick){ time_ns, tick->epoch_ns, facts->steal_ns.since_first }));
}

static void add_cgroup(struct facts *facts, const Rec__Cgroup *fact)
{
	struct cgroup_entry *entry = map_entry(facts->cgroups, fact->id);

	strings__replace(facts->strings, &entry->path, fact->path);
	entry->named_ns = facts->end_ns;
}

static struct jvm_facts *find_or_add_jvm(struct facts *facts, const Rec__Jvm *fact)
{
	int64_t born_ns = fact->has_born_ns ? sane_time(fact->born_ns) : UNKNOWN;

	arr_each (known, facts->jvms)
		if ((*known)->pid == fact->pid && (*known)->born_ns == born_ns)
			return *known;
	if (arrlen(facts->jvms) == MOST_JVMS)
		return NULL;
	struct jvm_facts *jvm = xcalloc(1, sizeof(*jvm));

	jvm->index = arrlen(facts->jvms);
	jvm->pid = fact->pid;
	jvm->born_ns = born_ns;
	jvm->source_ns = jvm->limits_ns = jvm->limits.cgroup_version = UNKNOWN;
	jvm->limits.memory_high = jvm->limits.memory_max = UNKNOWN;
	jvm->limits.swapped_bytes = jvm->limits.resident_bytes = UNKNOWN;
	arrput(facts->jvms, jvm);
	facts->has_new_jvm = true;
	return jvm;
}

static void add_jvm(struct facts *facts, const Rec__Jvm *fact)
{
	struct strings *strings = facts->strings;
	struct jvm_facts *jvm = find_or_add_jvm(facts, fact);

	if (!jvm)
		return;
	strings__replace(strings, &jvm->name, fact->name);
	strings__replace(strings, &jvm->hsperfdata_path, fact->hsperfdata_path);
	jvm->jdk = strings__add(strings, fact->jdk);
	jvm->jdk_major = (int)fact->jdk_major;
	jvm->collector = collector__named(fact->collector) ?: jvm->collector;
	jvm->followed_ns = sane_time(fact->followed_ns);
	jvm->exited_ns = fact->has_exited_ns ? sane_time(fact->exited_ns) : NEVER;
	jvm->uptime_zero_ns = fact->has_uptime_zero_ns ? sane_time(fact->uptime_zero_ns) : UNKNOWN;
	jvm->uptime_error_ns = MIN(MAX(fact->uptime_zero_error_ns, 0), SECOND);
	jvm->monotonic_offset_ns = sane_time(fact->monotonic_offset_ns);
	arrfree(jvm->flags);
	for (size_t i = 0; i < fact->n_flags; i++)
		arrput(jvm->flags, ((struct flag){ strings__add(strings, fact->flags[i]->name),
						   strings__add(strings, fact->flags[i]->value) }));
}

/* A source is both an identity and a detail: after a keyframe it may come before its JVM does. */
static void add_sources(struct facts *facts, const Rec__Facts *chunk)
{
	for (size_t i = 0; i < chunk->n_sources; i++) {
		const Rec__Source *fact = chunk->sources[i];
		struct jvm_facts *jvm = facts__find_jvm(facts, fact->pid, fact->time_ns);

		if (!jvm || fact->time_ns < jvm->source_ns)
			continue;
		jvm->source = fact->kind;
		jvm->source_ns = fact->time_ns;
		strings__replace(facts->strings, &jvm->log_path, fact->path);
	}
}

void facts__add_identities(struct facts *facts, const Rec__Facts *chunk)
{
	for (size_t i = 0; i < chunk->n_hosts; i++)
		add_host(facts, chunk->hosts[i]);
	for (size_t i = 0; i < chunk->n_ticks; i++)
		add_tick(facts, chunk->ticks[i]);
	for (size_t i = 0; i < chunk->n_tasks; i++)
		tasks__add(facts, chunk->tasks[i]);
	for (size_t i = 0; i < chunk->n_cgroups; i++)
		add_cgroup(facts, chunk->cgroups[i]);
	for (size_t i = 0; i < chunk->n_jvms; i++)
		add_jvm(facts, chunk->jvms[i]);
	add_sources(facts, chunk);
}

void facts__link(struct facts *facts, bool complete)
{
	int64_t end_ns = complete ? facts->end_ns : NEVER;

	facts->complete = complete;
	facts->start_ns = MIN(facts->start_ns, end_ns);
	arr_each (each, facts->jvms) {
		struct jvm_facts *jvm = *each;

		jvm->start_ns = MIN(MAX(jvm->followed_ns, facts->start_ns), end_ns);
		jvm->end_ns = MAX(MIN(jvm->exited_ns, end_ns), jvm->start_ns);
	}
	tasks__link(facts);
}

static void add_note(struct facts *facts, const Rec__Note *fact)
{
	struct jvm_facts *jvm = fact->has_pid ? facts__find_jvm(facts, fact->pid, NEVER) : NULL;
	const char ***notes = jvm ? &jvm->notes : &facts->notes;
	const char *text = strings__add(facts->strings, fact->text);
	bool wanted = arrlen(*notes) < MOST_NOTES;

	arr_each (note, *notes)
		wanted &= *note != text;
	if (wanted)
		arrput(*notes, text);
	else
		strings__drop(facts->strings, text);
}

void facts__add_details(struct facts *facts, const Rec__Facts *chunk)
{
	for (size_t i = 0; i < chunk->n_ticks; i++)
		facts->details_until_ns =
			MAX(facts->details_until_ns, sane_time(chunk->ticks[i]->time_ns));
	for (size_t i = 0; i < chunk->n_limits; i++)
		limits__add(facts, chunk->limits[i]);
	for (size_t i = 0; i < chunk->n_freezes; i++)
		limits__add_freeze(facts, chunk->freezes[i]);
	for (size_t i = 0; i < chunk->n_notes; i++)
		add_note(facts, chunk->notes[i]);
	add_sources(facts, chunk);
	threads__add_details(facts, chunk);
	stack_samples__add(&facts->stacks, chunk, facts->strings);
	arr_each (jvm, facts->jvms)
		for (ptrdiff_t i = 0; !(*jvm)->collector && i < arrlen((*jvm)->threads); i++)
			if ((*jvm)->threads[i].role != ROLE_APP)
				(*jvm)->collector =
					thread_kind__of((*jvm)->threads[i].name)->collector;
}

static void forget_stretches(struct interval *stretches, int64_t before_ns)
{
	ptrdiff_t old = arr_count_leading(stretch, stretches, stretch->end_ns < before_ns);

	arr_drop_first(stretches, old);
}

void facts__forget_details(struct facts *facts, int64_t before_ns)
{
	arr_each (each, facts->jvms) {
		struct jvm_facts *jvm = *each;

		forget_stretches(jvm->throttling, before_ns);
		forget_stretches(jvm->freezes, before_ns);
		arr_each (thread, jvm->threads)
			thread_facts__forget_details(thread, before_ns, facts->strings);
	}
	stack_samples__forget(&facts->stacks, before_ns);
}

void facts__forget_identities(struct facts *facts, int64_t tasks_before_ns,
			      int64_t threads_before_ns)
{
	ptrdiff_t old = arr_count_leading(tick, facts->ticks, tick->time_ns < tasks_before_ns) - 1;

	if (old > 0)
		facts->forgotten_steal_ns = MAX(facts->ticks[old].steal_ns, 0);
	arr_drop_first(facts->ticks, old);
	tasks__forget(facts, tasks_before_ns, threads_before_ns);
	/* The news of a JVM's exit may have been in a chunk that was dropped. */
	arr_each (jvm, facts->jvms)
		if ((*jvm)->threads && arrlen((*jvm)->free_threads) == arrlen((*jvm)->threads))
			(*jvm)->exited_ns = MIN((*jvm)->exited_ns, tasks_before_ns);
	for (ptrdiff_t i = hmlen(facts->cgroups) - 1; i >= 0; i--) {
		struct cgroup_entry entry = facts->cgroups[i];

		if (entry.named_ns >= tasks_before_ns)
			continue;
		strings__drop(facts->strings, entry.path);
		(void)hmdel(facts->cgroups, entry.key);
	}
}

static void free_jvm(struct jvm_facts *jvm, struct strings *strings)
{
	arr_each (thread, jvm->threads)
		thread_facts__release(thread, strings);
	arr_each (group, jvm->limits.groups)
		strings__drop(strings, group->path);
	arr_each (note, jvm->notes)
		strings__drop(strings, *note);
	strings__drop(strings, jvm->name);
	strings__drop(strings, jvm->hsperfdata_path);
	strings__drop(strings, jvm->log_path);
	strings__drop(strings, jvm->limits.memory_cgroup);
	arrfree(jvm->threads);
	arrfree(jvm->free_threads);
	arrfree(jvm->flags);
	arrfree(jvm->limits.cpus);
	arrfree(jvm->limits.groups);
	arrfree(jvm->throttling);
	arrfree(jvm->freezes);
	arrfree(jvm->notes);
	free(jvm);
}

void facts__forget_jvm(struct facts *facts, const struct jvm_facts *jvm)
{
	ptrdiff_t at = jvm->index;

	arr_each (thread, jvm->threads)
		facts->tasks[thread->task].jvm = NULL;
	free_jvm(facts->jvms[at], facts->strings);
	arrdel(facts->jvms, at);
	for (; at < arrlen(facts->jvms); at++)
		facts->jvms[at]->index = at;
}

void facts__free(struct facts *facts)
{
	arr_each (jvm, facts->jvms)
		free_jvm(*jvm, facts->strings);
	arrfree(facts->jvms);
	arrfree(facts->ticks);
	arrfree(facts->tasks);
	arrfree(facts->free_tasks);
	arrfree(facts->unlinked_tasks);
	arrfree(facts->notes);
	hmfree(facts->cgroups);
	munmap(facts->task_of_tid, ID_LIMIT * sizeof(*facts->task_of_tid));
	stack_samples__release(&facts->stacks);
	free(facts);
}
