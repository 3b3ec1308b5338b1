/* Names the cause and the culprit of a wait or a block. */
#include "analysis/trace.h"
#include "model/owner.h"

/* A stack speaks for a thread's other blocks of the same sort this close to it. */
#define STACK_REACH_NS SECOND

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

enum cause blame__frames(char *const *frames, size_t count)
{
	for (size_t rule = 0; rule < COUNT_OF(telling_frames); rule++)
		for (size_t i = 0; i < count; i++)
			if (strstr(frames[i], telling_frames[rule].fragment))
				return telling_frames[rule].cause;
	return CAUSE_UNKNOWN;
}

static int32_t culprit_index(struct traced_jvm *jvm, struct culprit culprit)
{
	struct culprit_identity identity = { culprit.name, culprit.cgroup, culprit.pid };
	ptrdiff_t at = hmgeti(jvm->culprit_keys, identity);

	if (at >= 0) {
		jvm->report->culprits[jvm->culprit_keys[at].value].realtime |= culprit.realtime;
		return jvm->culprit_keys[at].value;
	}
	int32_t index = (int32_t)arrlen(jvm->report->culprits);
	char *owner = culprit.cgroup ? cgroup__owner(culprit.cgroup) : NULL;
	culprit.owner = strings__add(trace__strings(jvm->trace), owner);
	free(owner);
	arrput(jvm->report->culprits, culprit);
	hmput(jvm->culprit_keys, identity, index);
	return index;
}

int32_t blame__named(struct traced_jvm *jvm, const char *name, const char *cgroup)
{
	return culprit_index(jvm, (struct culprit){
					  .pid = UNKNOWN,
					  .name = strings__add(trace__strings(jvm->trace), name),
					  .cgroup = cgroup,
				  });
}

int32_t blame__thread(struct traced_jvm *jvm, const char *name)
{
	return culprit_index(
		jvm,
		(struct culprit){ .pid = jvm->pid, .name = name, .cgroup = jvm->report->cgroup });
}

/* "pool-3-thread-17" is of "pool-3-thread-*". */
static const char *pool_of(struct strings *strings, const char *name)
{
	int length = (int)strlen(name), stem = length;

	while (stem && name[stem - 1] >= '0' && name[stem - 1] <= '9')
		stem--;
	return stem && stem < length ? strings__format(strings, "%.*s*", stem, name) : name;
}

/* Threads take their process's name from its first thread, which has the last word. */
static struct culprit process_of(struct trace *trace, const struct task *task)
{
	const struct task *leader = &trace->tasks[trace->task_of_tid[task->pid % ID_LIMIT]];
	bool is_its_leader = leader->pid == task->pid && leader->born_ns <= task->born_ns &&
			     task->born_ns < leader->until_ns;
	const char *name = is_its_leader ? leader->name : task->process_name;

	if (task->thread && task->thread->jvm->report->name)
		name = task->thread->jvm->report->name;
	return (struct culprit){
		/* A process outside gcwhy's pid namespace is shown by its pid on the host. */
		.pid = task->pid % FOREIGN_ID,	     .name = name ? name : task->name,
		.cgroup = task__cgroup(trace, task), .kernel = task->kernel,
		.realtime = task->realtime,
	};
}

void blame__holder(struct thread *thread, struct task *holder, struct report_span *span)
{
	struct traced_jvm *jvm = thread->jvm;
	bool own = holder->thread && holder->thread->jvm == jvm;

	if (own && role__is_gc_or_vm(holder->thread->role)) {
		span->cause = CAUSE_TOO_MANY_GC_THREADS;
		return;
	}
	if (!own)
		span->cause = CAUSE_OTHER_PROCESS;
	else
		span->cause =
			holder->thread->role == ROLE_JIT ? CAUSE_JIT_THREADS : CAUSE_APP_THREADS;
	if (holder->blamed_by != jvm) {
		holder->blamed_by = jvm;
		holder->culprit = own ? blame__thread(jvm, pool_of(trace__strings(jvm->trace),
								   holder->thread->name))
				      : culprit_index(jvm, process_of(jvm->trace, holder));
	}
	span->culprit = holder->culprit;
}

/* The stack taken as this block ended, or else the thread's next, which may stand for several. */
static const struct block *block_near(const struct thread *thread, int64_t end_ns)
{
	size_t low = 0, high = arrlenu(thread->blocks);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (thread->blocks[middle].end_ns < end_ns)
			low = middle + 1;
		else
			high = middle;
	}
	/* A block of over a second is accounted for in pieces, before it has ended. */
	if (low < arrlenu(thread->blocks) &&
	    (thread->blocks[low].end_ns - end_ns < STACK_REACH_NS ||
	     end_ns - thread->since_ns > 100 * MSEC))
		return &thread->blocks[low];
	return low && end_ns - thread->blocks[low - 1].end_ns < STACK_REACH_NS
		       ? &thread->blocks[low - 1]
		       : NULL;
}

static enum cause cause_of_block(const struct thread *thread, const struct block *block)
{
	enum cause told = block ? block->cause : CAUSE_UNKNOWN;
	bool uninterruptible = (thread->how & LEAVE_STATE_MASK) == LEAVE_UNINTERRUPTIBLE;
	bool io = thread->how & LEAVE_IOWAIT;

	if (thread->how & LEAVE_MEMSTALL && !io && told != CAUSE_SWAP && told != CAUSE_DISK_IO)
		return CAUSE_MEMORY_RECLAIM;
	/* The collector's threads write nothing but its log and heap dumps. */
	if (thread->how & LEAVE_IN_WRITE && role__is_gc_or_vm(thread->role))
		return block && block->file && strstr(block->file, ".hprof") ? CAUSE_DISK_IO
									     : CAUSE_LOG_WRITE;
	if (!uninterruptible && !(thread->how & LEAVE_IN_FAULT))
		return CAUSE_NONE;
	if (told != CAUSE_UNKNOWN)
		return told;
	if (thread->how & LEAVE_IN_FAULT && io)
		return thread->jvm->limits.swapped_bytes > 0 ? CAUSE_SWAP : CAUSE_DISK_IO;
	if (thread->how & LEAVE_IN_FAULT)
		return CAUSE_PAGE_FAULTS;
	return io || thread->how & LEAVE_IN_WRITE ? CAUSE_DISK_IO : CAUSE_UNKNOWN;
}

/* The only file that HotSpot's own threads write to through a mapping is hsperfdata. */
static const char *file_of(const struct thread *thread, const struct block *block, enum cause cause)
{
	const struct traced_jvm *jvm = thread->jvm;
	const char *file = block ? block->file : NULL;
	const char *log_name = jvm->log_path ? strrchr(jvm->log_path, '/') : NULL;

	if (cause == CAUSE_LOG_WRITE && jvm->source == REC__SOURCE__KIND__LOG_FILE &&
	    (!file || (log_name && !strcmp(file, log_name + 1))))
		return jvm->log_path;
	if (!file && thread->how & LEAVE_IN_FAULT && role__is_gc_or_vm(thread->role) && block &&
	    block->dirties_mapping)
		return jvm->hsperfdata_path ? jvm->hsperfdata_path : "hsperfdata";
	return file;
}

void blame__block(struct thread *thread, struct report_span *span)
{
	struct traced_jvm *jvm = thread->jvm;
	struct clues *clues = &jvm->clues;

	if (thread->how == LEAVE_STOPPED || thread->how == LEAVE_FROZEN) {
		bool stopped = thread->how == LEAVE_STOPPED;

		span->cause = CAUSE_FROZEN;
		span->culprit =
			blame__named(jvm, stopped ? STOPPED_BY_SIGNAL : STOPPED_BY_FREEZER, NULL);
		return;
	}
	const struct block *block = block_near(thread, span->end_ns);
	enum cause cause = span->cause = cause_of_block(thread, block);
	const char *file = file_of(thread, block, cause);

	if (file && (cause == CAUSE_LOG_WRITE || cause == CAUSE_DISK_IO))
		span->culprit = blame__named(jvm, file, NULL);
	/* A GC thread's stack is better evidence than a longer one of an application thread. */
	int64_t weight =
		(span->end_ns - span->start_ns) / (role__is_gc_or_vm(thread->role) ? 1 : 1000);
	if (block && weight > clues->block_ns[cause]) {
		clues->block_ns[cause] = weight;
		clues->blocks[cause] = block;
	}
}
