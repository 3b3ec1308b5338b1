/* The coarse account of threads that /proc gives where BPF is refused. */
#include "capture/targets/target.h"
#include "host/clock.h"
#include "host/procfs.h"

#include <inttypes.h>
#include <stdio.h>

void target__record_task(const struct target *target, const struct jvm_thread *thread)
{
	Rec__Task task = REC__TASK__INIT;

	task.time_ns = host_time_ns();
	task.tid = thread->key;
	task.pid = target->process.pid;
	task.born_ns = thread->born_ns;
	task.name = (char *)thread->kernel_name;
	task.process_name = (char *)target->name;
	RECORD_FACT(target->shared->recorder, tasks, &task);
}

void target__sample_threads(const struct target *target, const struct jvm_threads *threads,
			    bool all)
{
	Rec__ThreadSample *samples = NULL;
	Rec__Facts facts = REC__FACTS__INIT;
	struct small_file file;

	for (ptrdiff_t i = 0; i < hmlen(threads->all); i++) {
		Rec__ThreadSample sample = REC__THREAD_SAMPLE__INIT;

		sample.tid = threads->all[i].key;
		if ((!all && !role__is_gc_or_vm(threads->all[i].role)) ||
		    !small_file__read(&file, target->process.dir, "task/%u/schedstat",
				      sample.tid) ||
		    sscanf(file.text, "%" SCNd64 " %" SCNd64, &sample.run_ns, &sample.wait_ns) != 2)
			continue;
		sample.time_ns = host_time_ns();
		arrput(samples, sample);
	}
	arr_each (sample, samples)
		arrput(facts.thread_samples, sample);
	facts.n_thread_samples = arrlen(samples);
	if (samples)
		recorder__add_facts(target->shared->recorder, &facts);
	arrfree(facts.thread_samples);
	arrfree(samples);
}
