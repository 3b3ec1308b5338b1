/* Every task that the recording names, by tid and time, and which of them are a JVM's threads. */
#include "analysis/load/parts.h"

/* The lives of a tid are linked in order of birth. */
static uint32_t find_or_add(struct facts *facts, uint32_t tid, int64_t born_ns)
{
	uint32_t before = TASK_UNKNOWN, after = facts->task_of_tid[tid];

	for (; after && facts->tasks[after].born_ns <= born_ns; after = facts->tasks[after].next)
		before = after;
	if (before && facts->tasks[before].born_ns == born_ns)
		return before;

	uint32_t at = arrlen(facts->free_tasks) ? arrpop(facts->free_tasks)
						: arraddnindex(facts->tasks, 1);
	facts->tasks[at] = (struct task){
		.tid = tid,
		.born_ns = born_ns,
		.named_ns = UNKNOWN,
		.next = after,
		.until_ns = after ? facts->tasks[after].born_ns : NEVER,
	};
	if (before) {
		facts->tasks[before].next = at;
		facts->tasks[before].until_ns = born_ns;
	} else {
		facts->task_of_tid[tid] = at;
	}
	arrput(facts->unlinked_tasks, at);
	return at;
}

/* A thread has its creator's name until it first runs, so the last name is the one that counts. */
void tasks__add(struct facts *facts, const Rec__Task *fact)
{
	if (!fact->tid || fact->tid >= ID_LIMIT)
		return;
	uint32_t at = find_or_add(facts, fact->tid, sane_time(fact->born_ns));
	struct task *task = &facts->tasks[at];

	if (fact->time_ns < task->named_ns)
		return;
	task->named_ns = fact->time_ns;
	task->pid = fact->pid;
	strings__replace(facts->strings, &task->name, fact->name ?: "");
	strings__replace(facts->strings, &task->process_name, fact->process_name);
	task->cgroup_id = fact->cgroup_id;
	task->kernel = fact->kernel;
	task->realtime = fact->realtime;
	if (task->jvm && !task->jvm->threads[task->thread].has_full_name)
		thread_facts__name(&task->jvm->threads[task->thread], task->name, facts->strings);
}

/* Threads take their process's name from its first thread, which has the last word. */
const char *facts__process_name(const struct facts *facts, const struct task *task)
{
	const struct task *leader =
		&facts->tasks[facts__find_task(facts, task->pid % ID_LIMIT, task->born_ns)];

	if (task->jvm && task->jvm->name)
		return task->jvm->name;
	if (leader->name && leader->pid == task->pid && leader->born_ns <= task->born_ns)
		return leader->name;
	return task->process_name ?: task->name ?: "";
}

static void link_task(struct facts *facts, uint32_t at)
{
	struct task *task = &facts->tasks[at];
	struct jvm_facts *jvm = facts__find_jvm(facts, task->pid, task->born_ns);

	if (!jvm || !task->tid || task->jvm || task->born_ns > jvm->end_ns ||
	    task->until_ns < jvm->start_ns)
		return;
	task->jvm = jvm;
	task->thread = arrlen(jvm->free_threads) ? arrpop(jvm->free_threads)
						 : (int32_t)arraddnindex(jvm->threads, 1);
	jvm->threads[task->thread] = (struct thread_facts){ .task = at, .tid = task->tid };
	thread_facts__name(&jvm->threads[task->thread], task->name, facts->strings);
}

void tasks__link(struct facts *facts)
{
	for (uint32_t at = FIRST_TASK; facts->has_new_jvm && at < arrlenu(facts->tasks); at++)
		link_task(facts, at);
	for (ptrdiff_t i = 0; !facts->has_new_jvm && i < arrlen(facts->unlinked_tasks); i++)
		link_task(facts, facts->unlinked_tasks[i]);
	arrfree(facts->unlinked_tasks);
	facts->has_new_jvm = false;
}

static void forget_first_life(struct facts *facts, uint32_t at)
{
	struct task *task = &facts->tasks[at];

	if (task->jvm) {
		thread_facts__release(&task->jvm->threads[task->thread], facts->strings);
		arrput(task->jvm->free_threads, task->thread);
	}
	strings__drop(facts->strings, task->name);
	strings__drop(facts->strings, task->process_name);
	facts->task_of_tid[task->tid] = task->next;
	*task = (struct task){ .until_ns = NEVER };
	arrput(facts->free_tasks, at);
}

/* A later life of a tid has its turn once those before it are gone. */
void tasks__forget(struct facts *facts, int64_t tasks_before_ns, int64_t threads_before_ns)
{
	for (uint32_t at = FIRST_TASK; at < arrlenu(facts->tasks); at++) {
		const struct task *task = &facts->tasks[at];

		if (task->tid && facts->task_of_tid[task->tid] == at &&
		    task->named_ns < (task->jvm ? threads_before_ns : tasks_before_ns))
			forget_first_life(facts, at);
	}
}
