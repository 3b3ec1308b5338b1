/* What a recording says of a JVM's threads: names, affinities, kernel stacks and samples. */
#include "analysis/load/parts.h"

#define STACK_FRAMES_SHOWN 6

/* The first that any frame contains decides. Reclaim comes first: it may itself swap or write. */
static const struct {
	const char *fragment;
	enum cause cause;
} telling_frames[] = {
	{ "over_high", CAUSE_MEMORY_RECLAIM },
	{ "try_to_free", CAUSE_MEMORY_RECLAIM },
	{ "reclaim", CAUSE_MEMORY_RECLAIM },
	{ "compact", CAUSE_MEMORY_RECLAIM },
	{ "shrink_", CAUSE_MEMORY_RECLAIM },
	{ "do_swap_page", CAUSE_SWAP },
	{ "swapin", CAUSE_SWAP },
	{ "swap_read", CAUSE_SWAP },
	{ "mkwrite", CAUSE_DISK_IO },
	{ "filemap_fault", CAUSE_DISK_IO },
	{ "balance_dirty_pages", CAUSE_DISK_IO },
	{ "jbd2", CAUSE_DISK_IO },
	{ "vfs_", CAUSE_DISK_IO },
	{ "path_openat", CAUSE_DISK_IO },
	{ "mnt_want_write", CAUSE_DISK_IO },
	{ "fsync", CAUSE_DISK_IO },
	{ "mmap", CAUSE_PAGE_FAULTS },
	{ "munmap", CAUSE_PAGE_FAULTS },
	{ "madvise", CAUSE_PAGE_FAULTS },
	{ "mprotect", CAUSE_PAGE_FAULTS },
};

static enum cause cause_of_frames(char *const *frames, size_t count)
{
	for (size_t rule = 0; rule < COUNT_OF(telling_frames); rule++)
		for (size_t i = 0; i < count; i++)
			if (strstr(frames[i], telling_frames[rule].fragment))
				return telling_frames[rule].cause;
	return CAUSE_UNKNOWN;
}

static enum culprit_kind kind_of_file(const char *file)
{
	/* The format gives these in place of a file's name. */
	if (!strcmp(file, "a pipe") || !strcmp(file, "a socket") || !strcmp(file, "a terminal"))
		return CULPRIT_STREAM;
	return strstr(file, "hsperfdata") ? CULPRIT_PERFDATA : CULPRIT_FILE;
}

static struct thread_facts *thread_of(struct facts *facts, uint32_t tid, int64_t time_ns)
{
	const struct task *task =
		&facts->tasks[facts__find_task(facts, tid % ID_LIMIT, sane_time(time_ns))];

	return task->jvm ? &task->jvm->threads[task->thread] : NULL;
}

void thread_facts__name(struct thread_facts *thread, const char *name, struct strings *strings)
{
	const char *before = thread->name;

	strings__replace(strings, &thread->name, name);
	if (thread->name == before)
		return;
	thread->role = thread_kind__of(thread->name)->role;
	thread->generation = thread_kind__of(thread->name)->generation;
}

/* An application may call a thread anything, but the GC's own are no Java threads. */
static void take_java_name(struct thread_facts *thread, const char *name, struct strings *strings)
{
	thread_facts__name(thread, name, strings);
	thread->has_full_name = true;
	if (role__is_gc_or_vm(thread->role))
		thread->role = ROLE_APP;
	thread->generation = GENERATION_ANY;
}

static void add_thread(struct facts *facts, const Rec__Thread *fact)
{
	struct thread_facts *thread = thread_of(facts, fact->tid, fact->time_ns);

	if (!thread)
		return;
	if (fact->name) {
		thread_facts__name(thread, fact->name, facts->strings);
		thread->has_full_name = true;
	}
	if (fact->java_name)
		take_java_name(thread, fact->java_name, facts->strings);
	replace_cpus(&thread->cpus, fact->cpus, fact->n_cpus);
}

static void add_block(struct facts *facts, const Rec__Block *fact)
{
	struct thread_facts *thread = thread_of(facts, fact->tid, fact->time_ns);
	AUTO_FREE char *stack = NULL;
	int shown = 0;

	if (!thread)
		return;
	struct block block = {
		.end_ns = sane_time(fact->time_ns),
		.cause = cause_of_frames(fact->frames, fact->n_frames),
		.file = strings__add(facts->strings, fact->file),
		.file_kind = kind_of_file(fact->file ?: ""),
	};
	for (size_t i = 0; i < fact->n_frames; i++) {
		const char *frame = fact->frames[i];

		block.dirties_mapping |= strstr(frame, "mkwrite") || strstr(frame, "dirty");
		if (shown < STACK_FRAMES_SHOWN && (shown || !strstr(frame, "schedule"))) {
			text__append(&stack, "%s%s", shown ? " < " : "", frame);
			shown++;
		}
	}
	block.stack = strings__add(facts->strings, stack);
	ptrdiff_t at = arr_count_leading(other, thread->blocks, other->end_ns <= block.end_ns);

	arrins(thread->blocks, at, block);
}

static void add_sample(struct facts *facts, const Rec__ThreadSample *fact)
{
	struct thread_facts *thread = thread_of(facts, fact->tid, fact->time_ns);
	struct thread_sample sample = { sane_time(fact->time_ns), sane_time(fact->run_ns),
					sane_time(fact->wait_ns) };

	if (thread)
		arrput(thread->samples, sample);
}

void threads__add_details(struct facts *facts, const Rec__Facts *chunk)
{
	for (size_t i = 0; i < chunk->n_threads; i++)
		add_thread(facts, chunk->threads[i]);
	for (size_t i = 0; i < chunk->n_blocks; i++)
		add_block(facts, chunk->blocks[i]);
	for (size_t i = 0; i < chunk->n_thread_samples; i++)
		add_sample(facts, chunk->thread_samples[i]);
}

void thread_facts__forget_details(struct thread_facts *thread, int64_t before_ns,
				  struct strings *strings)
{
	ptrdiff_t blocks = arr_count_leading(block, thread->blocks, block->end_ns < before_ns);
	ptrdiff_t samples = arr_count_leading(sample, thread->samples, sample->time_ns < before_ns);

	for (ptrdiff_t i = 0; i < blocks; i++) {
		strings__drop(strings, thread->blocks[i].stack);
		strings__drop(strings, thread->blocks[i].file);
	}
	arr_drop_first(thread->blocks, blocks);
	/* Totals count from the first sample, and what follows from the last. */
	if (samples > 2)
		arrdeln(thread->samples, 1, samples - 2);
}

void thread_facts__release(struct thread_facts *thread, struct strings *strings)
{
	thread_facts__forget_details(thread, NEVER, strings);
	strings__drop(strings, thread->name);
	arrfree(thread->cpus);
	arrfree(thread->blocks);
	arrfree(thread->samples);
	*thread = (struct thread_facts){ .role = ROLE_APP };
}
