/* A JVM's threads: when each is followed, and its totals. */
#include "analysis/account/thread.h"

static void start_thread(struct thread *thread, const struct task *task, int64_t now_ns)
{
	struct jvm_timeline *jvm = thread->jvm;
	int64_t born_ns = MAX(MAX(task->born_ns, jvm->facts->start_ns), now_ns);

	/* The place may have been that of a thread that has been forgotten. */
	thread->activity = ACTIVITY_BLOCKED;
	thread->how = LEAVE_DEAD;
	unlogged__note(thread, now_ns);
	denial__note(thread, now_ns);
	*thread = (struct thread){
		.jvm = jvm,
		.facts = thread->facts,
		.index = thread->index,
		.task = thread->facts->task,
		.since_ns = born_ns,
		.born_ns = born_ns,
		.busy_since_ns = born_ns,
		.died_ns = thread->facts->task ? NEVER : born_ns,
		.has_counters = task->born_ns > jvm->facts->start_ns && task->born_ns == born_ns,
		.awake_on = NO_TRACK,
	};
}

void threads__take_facts(struct jvm_timeline *jvm, int64_t now_ns)
{
	for (int32_t i = 0; i < arrlen(jvm->facts->threads); i++) {
		const struct thread_facts *facts = &jvm->facts->threads[i];
		const struct task *task = &jvm->host->tasks[facts->task];

		if (i == arrlen(jvm->threads))
			arrput(jvm->threads,
			       ((struct thread){ jvm, .index = i, .awake_on = NO_TRACK }));
		struct thread *thread = &jvm->threads[i];

		thread->facts = facts;
		if (thread->task != facts->task)
			start_thread(thread, task, now_ns);
		thread->died_ns = MIN(thread->died_ns, MIN(jvm->facts->end_ns, task->until_ns));
		thread->shows_phases = unlogged__follows(thread);
		join__set_life(jvm->join, i, (struct interval){ thread->born_ns, thread->died_ns });
		if (jvm->host->sampled)
			sampled__count(thread);
	}
}

/* The stretch that is under way counts too, as what it seems to be so far. */
static void total_so_far(const struct thread *thread, int64_t now_ns, int64_t ns[STATE_COUNT])
{
	int64_t open_ns = overlap(thread->since_ns, now_ns, thread->born_ns, thread->died_ns);
	int64_t rest_ns = overlap(thread->born_ns, thread->died_ns, 0, now_ns);

	memcpy(ns, thread->ns, sizeof(thread->ns));
	if (thread->activity == ACTIVITY_RUNNING)
		ns[STATE_ON_CPU] += open_ns;
	else if (thread->activity == ACTIVITY_WAITING)
		ns[thread->how == LEAVE_THROTTLED ? STATE_THROTTLED : STATE_RUNQUEUE] += open_ns;
	else if (thread->activity == ACTIVITY_UNDETERMINED && !thread->jvm->host->sampled)
		rest_ns -= open_ns;
	for (int state = 0; state < STATE_COUNT; state++)
		rest_ns -= ns[state];
	ns[STATE_BLOCKED] = MAX(rest_ns, 0);
}

void threads__report(struct jvm_timeline *jvm, int64_t now_ns)
{
	arr_each (thread, jvm->threads) {
		const struct thread_facts *facts = thread->facts;
		struct report_thread row = { (int32_t)facts->tid, facts->name ?: "", facts->role };

		row.denied_ns = jvm->host->sampled ? UNKNOWN : (int64_t)thread->demand.denied_ns;
		thread->demand.denied_ns = 0;
		total_so_far(thread, now_ns, row.ns);
		for (int state = 0; state < STATE_COUNT; state++) {
			row.ns[state] = MAX(row.ns[state] - thread->reported_ns[state], 0);
			thread->reported_ns[state] += row.ns[state];
		}
		arrput(jvm->report->threads, row);
	}
}
