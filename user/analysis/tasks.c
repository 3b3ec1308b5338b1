/* Every task that the recording names, by tid and time, and which of them are a JVM's threads. */
#include "analysis/trace.h"

void tasks__init(struct trace *trace)
{
	const struct task nobody = { .until_ns = NEVER };

	trace->task_of_tid = xreserve(ID_LIMIT * sizeof(*trace->task_of_tid));
	arrput(trace->tasks, nobody);
	arrput(trace->tasks, nobody);
	trace->task_of_tid[0] = TASK_IDLE;
}

/* The lives of a tid are linked in order of birth. */
static struct task *find_or_add(struct trace *trace, uint32_t tid, int64_t born_ns)
{
	uint32_t before = TASK_UNKNOWN, at = trace->task_of_tid[tid];

	for (; at && trace->tasks[at].born_ns <= born_ns; at = trace->tasks[at].next)
		before = at;
	if (before && trace->tasks[before].born_ns == born_ns)
		return &trace->tasks[before];

	struct task task = { .tid = tid, .born_ns = born_ns, .named_ns = UNKNOWN, .next = at };
	uint32_t index = arrlenu(trace->tasks);
	task.until_ns = at ? trace->tasks[at].born_ns : NEVER;
	arrput(trace->tasks, task);
	if (before) {
		trace->tasks[before].next = index;
		trace->tasks[before].until_ns = born_ns;
	} else {
		trace->task_of_tid[tid] = index;
	}
	return &trace->tasks[index];
}

/* A thread has its creator's name until it first runs, so the last name is the one that counts. */
void tasks__add(struct trace *trace, const Rec__Task *fact)
{
	if (!fact->tid || fact->tid >= ID_LIMIT)
		return;
	struct task *task = find_or_add(trace, fact->tid, sane_time(fact->born_ns));
	if (fact->time_ns < task->named_ns)
		return;
	task->named_ns = fact->time_ns;
	task->pid = fact->pid;
	task->name = strings__add(trace__strings(trace), fact->name ? fact->name : "");
	task->process_name = strings__add(trace__strings(trace), fact->process_name);
	task->cgroup_id = fact->cgroup_id;
	task->kernel = fact->kernel;
	task->realtime = fact->realtime;
}

void tasks__assign_threads(struct trace *trace)
{
	for (uint32_t i = TASK_IDLE + 1; i < arrlenu(trace->tasks); i++) {
		const struct task *task = &trace->tasks[i];
		struct traced_jvm *jvm = trace__jvm(trace, task->pid, task->born_ns);

		if (!jvm || task->born_ns > jvm->end_ns || task->until_ns < jvm->start_ns)
			continue;
		int64_t born_ns = MAX(task->born_ns, jvm->start_ns);
		struct thread thread = {
			.jvm = jvm,
			.index = (int32_t)arrlen(jvm->threads),
			.task = i,
			.name = task->name,
			.since_ns = born_ns,
			.born_ns = born_ns,
			.busy_since_ns = born_ns,
			.died_ns = MIN(jvm->end_ns, task->until_ns),
			.has_counters = task->born_ns > jvm->start_ns,
		};
		arrput(jvm->threads, thread);
	}
	arr_each (jvm, trace->jvms)
		arr_each (thread, jvm->threads)
			trace->tasks[thread->task].thread = thread;
}

struct thread *trace__thread(const struct trace *trace, uint32_t tid, int64_t time_ns)
{
	const struct task *task = &trace->tasks[trace->task_of_tid[tid % ID_LIMIT]];

	while (task->next && time_ns >= task->until_ns)
		task = &trace->tasks[task->next];
	return task->thread;
}

const char *task__cgroup(struct trace *trace, const struct task *task)
{
	return hmget(trace->cgroups, task->cgroup_id);
}
