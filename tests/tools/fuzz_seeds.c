/* Usage: fuzz_seeds DIRECTORY. Writes small recordings of every sort, for the fuzzer to start from.
 */
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "support/script.h"
#include "support/seed.h"

enum {
	JVM = 100,
	VM,
	WORKER,
	CONCURRENT,
	APP,
	HOG = 200,
};

static void pass(struct script *script, int64_t ms)
{
	script->now_ns += ms * MSEC;
}

static void add_limits(struct script *script, int64_t throttled_periods)
{
	Rec__Limits limits = REC__LIMITS__INIT;
	Rec__CpuGroup group = REC__CPU_GROUP__INIT, *groups[] = { &group };

	group.path = limits.memory_cgroup = "/system.slice/app.service";
	SET_FIELD(&group, quota_us, 50000);
	SET_FIELD(&group, period_us, 100000);
	SET_FIELD(&group, throttled_periods, throttled_periods);
	limits.time_ns = SCRIPT_START + script->now_ns;
	limits.pid = JVM;
	limits.cpu_groups = groups;
	limits.n_cpu_groups = 1;
	SET_FIELD(&limits, swapped_bytes, 1 << 20);
	RECORD_FACT(script->recorder, limits, &limits);
}

static void add_stacks(struct script *script, uint32_t tid)
{
	char *frames[] = { "schedule", "vfs_write" };
	Rec__Block block = REC__BLOCK__INIT;
	Rec__Stack stack = REC__STACK__INIT;
	Rec__StackSample sample = REC__STACK_SAMPLE__INIT;

	block.time_ns = sample.time_ns = SCRIPT_START + script->now_ns;
	block.tid = sample.tid = tid;
	block.frames = stack.user_frames = frames;
	block.n_frames = stack.n_user_frames = COUNT_OF(frames);
	block.file = "gc.log";
	stack.id = sample.stack = 1;
	SET_FIELD(&sample, period_ns, MSEC);
	RECORD_FACT(script->recorder, blocks, &block);
	RECORD_FACT(script->recorder, stacks, &stack);
	RECORD_FACT(script->recorder, stack_samples, &sample);
}

static void add_sample(struct script *script, uint32_t tid)
{
	Rec__ThreadSample sample = REC__THREAD_SAMPLE__INIT;

	sample.time_ns = SCRIPT_START + script->now_ns;
	sample.tid = tid;
	sample.run_ns = script->now_ns / 10;
	sample.wait_ns = script->now_ns / 3;
	RECORD_FACT(script->recorder, thread_samples, &sample);
}

static void add_mark(struct script *script, Rec__Mark__Kind kind, char *name)
{
	Rec__Mark mark = REC__MARK__INIT;
	Rec__Sizes sizes = REC__SIZES__INIT;

	SET_FIELD(&sizes, heap_used, 90 << 20);
	SET_FIELD(&sizes, heap_capacity, 99 << 20);
	SET_FIELD(&sizes, old_used, 80 << 20);
	SET_FIELD(&sizes, old_capacity, 85 << 20);
	SET_FIELD(&sizes, eden_used, 1 << 20);
	SET_FIELD(&sizes, allocated, 9 << 20);
	mark.sizes = &sizes;
	mark.time_ns = SCRIPT_START + script->now_ns;
	mark.pid = JVM;
	mark.kind = kind;
	mark.name = name;
	SET_FIELD(&mark, thread, VM);
	SET_FIELD(&mark, start_uptime_ns, script->now_ns - 300 * MSEC);
	SET_FIELD(&mark, end_uptime_ns, script->now_ns);
	RECORD_FACT(script->recorder, marks, &mark);
}

/* A pause of 300 ms in which the worker is held up that way, as the source would tell of it. */
static void add_pause(struct script *script, Rec__Source__Kind source, int gc_id, uint8_t how)
{
	bool probed = source == REC__SOURCE__KIND__SYMBOL_PROBES;

	script__safepoint(script, JVM, 1, 0);
	pass(script, 30);
	script__switch(script, 1, 0, LEAVE_SLEEPING);
	script__run(script, 1, VM);
	if (probed) {
		add_mark(script, REC__MARK__KIND__COLLECTION_BEGIN, "G1NewTracer");
		add_mark(script, REC__MARK__KIND__HEAP_BEFORE, "G1NewTracer");
	}
	script__safepoint(script, JVM, 2, 0);
	script__run(script, 0, WORKER);
	pass(script, 50);
	add_stacks(script, WORKER);
	script__event(script, EVENT_RUN, WORKER, 0,
		      (int64_t[]){ script->now_ns / 99, gc_id * 99L, 0, MSEC, MSEC });
	script__switch(script, 0, HOG, how);
	pass(script, 250);
	script__run(script, 0, WORKER);
	script__switch(script, 0, CONCURRENT, LEAVE_SLEEPING);
	if (probed)
		add_mark(script, REC__MARK__KIND__HEAP_AFTER, "G1NewTracer");
	if (source == REC__SOURCE__KIND__LOG_FILE)
		script__phase(script, JVM, gc_id, "Pause Full (G1 Compaction Pause) 90M->20M(99M)",
			      script->now_ns - 300 * MSEC);
	else if (probed || source == REC__SOURCE__KIND__COUNTERS)
		add_mark(script,
			 probed ? REC__MARK__KIND__SAFEPOINT_END : REC__MARK__KIND__COUNTED_PAUSE,
			 "G1 young");
	script__safepoint(script, JVM, 0, 0);
	script__switch(script, 1, APP, LEAVE_SLEEPING);
}

static int record(Rec__Source__Kind source, bool sampled, uint8_t how)
{
	static const char *const names[] = { "java", "VM Thread", "GC Thread#0", "G1 Conc#0",
					     "main" };
	struct script *script = script__new(-1, 2);
	Rec__Host host = REC__HOST__INIT;

	SET_FIELD(&host, sampled, true);
	if (sampled)
		RECORD_FACT(script->recorder, hosts, &host);
	script__jvm(script, JVM, "g1", (const char *[]){ "ParallelGCThreads", "2", NULL });
	script__source(script, JVM, source);
	for (uint32_t i = 0; i < COUNT_OF(names); i++)
		script__task(script, JVM + i, JVM, names[i]);
	script__task(script, HOG, HOG, "backup");
	for (int gc_id = 0; gc_id < 3; gc_id++) {
		add_limits(script, gc_id);
		add_sample(script, WORKER);
		pass(script, 900);
		add_pause(script, source, gc_id, how);
		script__flush(script);
	}
	script__event(script, EVENT_LOSS_BEGIN, 0, 0, NULL);
	script__event(script, EVENT_LOSS_END, 0, 0, (int64_t[]){ 1 });
	script__phase(script, JVM, 3, "Concurrent Mark From Roots", SECOND);
	return script__end(script);
}

static void write_seed(const char *directory, int fd)
{
	static int count;
	static char payload[1 << 16];
	char *path = xasprintf("%s/%d", directory, count++);
	struct chunk **chunks = chunks_of_fd(fd);
	FILE *out = fopen(path, "we");

	if (!out)
		abort();
	arr_each (chunk, chunks) {
		size_t size =
			ZSTD_decompress(payload, sizeof(payload), (*chunk)->data, (*chunk)->size);

		if (ZSTD_isError(size))
			abort();
		fprintf(out, SEED_DIVIDER "%c", (*chunk)->kind);
		fwrite(payload, 1, size, out);
	}
	fclose(out);
	chunks__free(chunks);
	close(fd);
	free(path);
}

int main(int argc, char **argv)
{
	static const uint8_t hindrances[] = {
		LEAVE_RUNNABLE,
		LEAVE_THROTTLED,
		LEAVE_FROZEN,
		LEAVE_SLEEPING | LEAVE_IN_WRITE,
		LEAVE_UNINTERRUPTIBLE | LEAVE_IOWAIT | LEAVE_IN_FAULT,
		LEAVE_UNINTERRUPTIBLE | LEAVE_MEMSTALL,
	};

	if (argc != 2)
		return 2;
	for (size_t i = 0; i < COUNT_OF(hindrances); i++)
		write_seed(argv[1], record(REC__SOURCE__KIND__LOG_FILE, false, hindrances[i]));
	write_seed(argv[1], record(REC__SOURCE__KIND__LOG_FILE, true, LEAVE_RUNNABLE));
	write_seed(argv[1], record(REC__SOURCE__KIND__SYMBOL_PROBES, false, LEAVE_RUNNABLE));
	write_seed(argv[1], record(REC__SOURCE__KIND__COUNTERS, false, LEAVE_RUNNABLE));
	write_seed(argv[1], record(REC__SOURCE__KIND__THREAD_ACTIVITY, false, LEAVE_RUNNABLE));
	return 0;
}
