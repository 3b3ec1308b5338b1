#include "analysis/account/blame.h"

#include "model/owner.h"

/* A stack speaks for a thread's other blocks of the same sort this close to it. */
#define STACK_REACH_NS SECOND
#define HOLDER_SLOTS 4096

struct culprit_entry {
	struct culprit_identity {
		const char *name, *cgroup;
		int64_t pid;
	} key;
	int32_t value; /* its place in the report */
};

struct blamer {
	const struct facts *facts;
	const struct jvm_facts *jvm;
	struct report_jvm *report;
	struct culprit_entry *entries;
	int64_t *blamed_ns; /* when each culprit last was */
	int32_t *free_places;
	/* The culprits of recent holders of a CPU. A task that is named anew is looked up again. */
	struct holder {
		uint32_t task;
		int32_t culprit;
		int64_t named_ns;
	} * holders;
};

struct blamer *blamer__new(const struct facts *facts, const struct jvm_facts *jvm,
			   struct report_jvm *report)
{
	struct blamer *blamer = xcalloc(1, sizeof(*blamer));

	blamer->facts = facts;
	blamer->jvm = jvm;
	blamer->report = report;
	return blamer;
}

void blamer__free(struct blamer *blamer)
{
	hmfree(blamer->entries);
	free(blamer->holders);
	arrfree(blamer->blamed_ns);
	arrfree(blamer->free_places);
	free(blamer);
}

static int32_t add_culprit(struct blamer *blamer, struct culprit culprit)
{
	struct strings *strings = blamer->facts->strings;
	AUTO_FREE char *owner = culprit.cgroup ? cgroup__owner(culprit.cgroup) : NULL;

	if (!arrlen(blamer->free_places)) {
		arrput(blamer->free_places, (int32_t)arraddnindex(blamer->report->culprits, 1));
		arrput(blamer->blamed_ns, 0);
	}
	int32_t at = arrpop(blamer->free_places);

	culprit.name = strings__add(strings, culprit.name);
	culprit.cgroup = strings__add(strings, culprit.cgroup);
	culprit.owner = strings__add(strings, owner);
	blamer->report->culprits[at] = culprit;
	return at;
}

static int32_t blame(struct blamer *blamer, struct culprit culprit, int64_t time_ns)
{
	const char *name = strings__add(blamer->facts->strings, culprit.name);
	struct culprit_identity identity = { name, culprit.cgroup, culprit.pid };
	ptrdiff_t known = hmgeti(blamer->entries, identity);
	int32_t at = known >= 0 ? blamer->entries[known].value : add_culprit(blamer, culprit);

	if (known < 0)
		hmput(blamer->entries, identity, at);
	strings__drop(blamer->facts->strings, name);
	blamer->report->culprits[at].realtime |= culprit.realtime;
	blamer->blamed_ns[at] = MAX(blamer->blamed_ns[at], time_ns);
	return at;
}

void blamer__forget(struct blamer *blamer, int64_t before_ns)
{
	struct strings *strings = blamer->facts->strings;

	for (ptrdiff_t i = hmlen(blamer->entries) - 1; i >= 0; i--) {
		struct culprit_entry entry = blamer->entries[i];

		if (blamer->blamed_ns[entry.value] >= before_ns)
			continue;
		strings__drop(strings, entry.key.name);
		strings__drop(strings, entry.key.cgroup);
		strings__drop(strings, blamer->report->culprits[entry.value].owner);
		blamer->report->culprits[entry.value] = (struct culprit){ .name = "" };
		arrput(blamer->free_places, entry.value);
		(void)hmdel(blamer->entries, entry.key);
	}
	free(blamer->holders);
	blamer->holders = NULL;
}

int32_t blamer__quota(struct blamer *blamer, int64_t time_ns)
{
	const struct cpu_group *group = limits__exhausted(&blamer->jvm->limits);

	if (!group)
		return NOBODY;
	return blame(blamer, (struct culprit){ CULPRIT_CGROUP, UNKNOWN, group->path, group->path },
		     time_ns);
}

int32_t blamer__thread(struct blamer *blamer, const char *name, int64_t time_ns)
{
	const struct jvm_facts *jvm = blamer->jvm;
	const char *cgroup = arrlen(jvm->limits.groups) ? jvm->limits.groups->path : NULL;

	return blame(blamer, (struct culprit){ CULPRIT_THREADS, jvm->pid, name, cgroup }, time_ns);
}

static int32_t blame_pool(struct blamer *blamer, const char *name, int64_t time_ns)
{
	AUTO_FREE char *pool = pool__name(name);

	return blamer__thread(blamer, pool, time_ns);
}

static int32_t blame_process(struct blamer *blamer, const struct task *task, int64_t time_ns)
{
	struct culprit culprit = {
		.kind = CULPRIT_PROCESS,
		/* A process outside gcwhy's pid namespace is shown by its pid on the host. */
		.pid = task->pid % FOREIGN_ID,
		.name = facts__process_name(blamer->facts, task),
		.cgroup = facts__cgroup(blamer->facts, task),
		.kernel = task->kernel,
		.realtime = task->realtime,
	};

	return blame(blamer, culprit, time_ns);
}

void blamer__of_wait(struct blamer *blamer, uint32_t holder, struct report_span *span)
{
	const struct task *task = &blamer->facts->tasks[holder];
	const struct thread_facts *own =
		task->jvm == blamer->jvm ? &blamer->jvm->threads[task->thread] : NULL;

	if (own && role__is_gc_or_vm(own->role)) {
		span->cause = CAUSE_TOO_MANY_GC_THREADS;
		return;
	}
	if (!own)
		span->cause = CAUSE_OTHER_PROCESS;
	else
		span->cause = own->role == ROLE_JIT ? CAUSE_JIT_THREADS : CAUSE_APP_THREADS;
	if (!blamer->holders)
		blamer->holders = xcalloc(HOLDER_SLOTS, sizeof(*blamer->holders));
	struct holder *slot = &blamer->holders[holder % HOLDER_SLOTS];

	if (slot->task != holder || slot->named_ns != task->named_ns)
		*slot = (struct holder){ holder,
					 own ? blame_pool(blamer, own->name, span->end_ns)
					     : blame_process(blamer, task, span->end_ns),
					 task->named_ns };
	span->culprit = slot->culprit;
	blamer->blamed_ns[slot->culprit] = MAX(blamer->blamed_ns[slot->culprit], span->end_ns);
}

/* The stack taken as this block ended, or else the thread's next, which may stand for several. */
static const struct block *block_near(const struct block *blocks, const struct report_span *span)
{
	ptrdiff_t next = arr_count_leading(block, blocks, block->end_ns < span->end_ns);

	/* A block of over a second is accounted for in pieces, before it has ended. */
	if (next < arrlen(blocks) && (blocks[next].end_ns - span->end_ns < STACK_REACH_NS ||
				      span->end_ns - span->start_ns > 100 * MSEC))
		return &blocks[next];
	if (next && span->end_ns - blocks[next - 1].end_ns < STACK_REACH_NS)
		return &blocks[next - 1];
	return NULL;
}

static enum cause cause_of_block(const struct jvm_facts *jvm, enum role role, uint8_t how,
				 const struct block *block)
{
	enum cause told = block ? block->cause : CAUSE_UNKNOWN;
	bool uninterruptible = (how & LEAVE_STATE_MASK) == LEAVE_UNINTERRUPTIBLE;
	bool io = how & LEAVE_IOWAIT;

	if (how & LEAVE_MEMSTALL && !io && told != CAUSE_SWAP && told != CAUSE_DISK_IO)
		return CAUSE_MEMORY_RECLAIM;
	/* The collector's threads write nothing but its log and heap dumps. */
	if (how & LEAVE_IN_WRITE && role__is_gc_or_vm(role))
		return block && block->file && strstr(block->file, ".hprof") ? CAUSE_DISK_IO
									     : CAUSE_LOG_WRITE;
	if (!uninterruptible && !(how & LEAVE_IN_FAULT))
		return CAUSE_NONE;
	if (told != CAUSE_UNKNOWN)
		return told;
	if (how & LEAVE_IN_FAULT && io)
		return jvm->limits.swapped_bytes > 0 ? CAUSE_SWAP : CAUSE_DISK_IO;
	if (how & LEAVE_IN_FAULT)
		return CAUSE_PAGE_FAULTS;
	return io || how & LEAVE_IN_WRITE ? CAUSE_DISK_IO : CAUSE_UNKNOWN;
}

/* Its name is NULL if nothing tells which file it was. */
static struct culprit file_of(const struct jvm_facts *jvm, const struct block *block,
			      enum cause cause, bool in_own_fault)
{
	const char *file = block ? block->file : NULL;
	const char *log_name = jvm->log_path ? strrchr(jvm->log_path, '/') : NULL;

	if (cause == CAUSE_LOG_WRITE && jvm->source == REC__SOURCE__KIND__LOG_FILE &&
	    (!file || (log_name && !strcmp(file, log_name + 1))))
		return (struct culprit){ CULPRIT_FILE, UNKNOWN, jvm->log_path };
	/* The only file that HotSpot's own threads write to through a mapping is hsperfdata. */
	if (!file && in_own_fault && block && block->dirties_mapping)
		return (struct culprit){ CULPRIT_PERFDATA, UNKNOWN,
					 jvm->hsperfdata_path ?: "hsperfdata" };
	return (struct culprit){ block ? block->file_kind : CULPRIT_FILE, UNKNOWN, file };
}

int32_t blamer__freezer(struct blamer *blamer, uint8_t how, int64_t time_ns)
{
	static const struct culprit signal = { CULPRIT_SIGNAL, UNKNOWN, "SIGSTOP or a debugger" };
	static const struct culprit freezer = { CULPRIT_FREEZER, UNKNOWN, "the cgroup freezer" };

	return blame(blamer, how == LEAVE_STOPPED ? signal : freezer, time_ns);
}

enum cause blamer__cause_of_block(const struct blamer *blamer, uint8_t how,
				  const struct report_span *span)
{
	const struct thread_facts *thread = &blamer->jvm->threads[span->thread];

	if (how == LEAVE_STOPPED || how == LEAVE_FROZEN)
		return CAUSE_FROZEN;
	return cause_of_block(blamer->jvm, thread->role, how, block_near(thread->blocks, span));
}

void blamer__of_block(struct blamer *blamer, uint8_t how, struct report_span *span)
{
	const struct thread_facts *thread = &blamer->jvm->threads[span->thread];
	bool is_gc = role__is_gc_or_vm(thread->role);
	enum cause cause = span->cause = blamer__cause_of_block(blamer, how, span);

	if (cause == CAUSE_FROZEN) {
		span->culprit = blamer__freezer(blamer, how, span->end_ns);
		return;
	}
	const struct block *block = block_near(thread->blocks, span);
	struct culprit file = file_of(blamer->jvm, block, cause, is_gc && how & LEAVE_IN_FAULT);

	if (file.name && (cause == CAUSE_LOG_WRITE || cause == CAUSE_DISK_IO))
		span->culprit = blame(blamer, file, span->end_ns);

	/* A GC thread's stack is better evidence than a longer one of an application thread. */
	int64_t weight_ns = (span->end_ns - span->start_ns) / (is_gc ? 1 : 1000);
	struct kernel_stack *longest = &blamer->report->trace->blocked[cause];

	if (block && weight_ns > longest->weight_ns) {
		longest->weight_ns = weight_ns;
		strings__replace(blamer->facts->strings, &longest->frames, block->stack);
	}
}
