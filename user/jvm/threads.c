#include "jvm/threads.h"

#include "host/clock.h"
#include "host/procfs.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#define MAX_CPUS 8192
/* A thread has its creator's name until it first runs, which on a starved host takes a while. */
#define SETTLING_NS (2 * SECOND)
/* One thread may end and another begin, leaving their number the same. */
#define SCANS_PER_LISTING 8
#define MOST_NAMES_PER_SCAN 4096
/* A name that cannot be read is tried half as often after each few failures. */
#define FAILURES_PER_DOUBLING 8
#define MOST_DOUBLINGS 6

uint32_t *thread_affinity(int32_t tid)
{
	uint64_t mask[MAX_CPUS / 64];
	long size = syscall(SYS_sched_getaffinity, tid, sizeof(mask), mask);
	uint32_t *cpus = NULL;

	for (long cpu = 0; cpu < size * 8; cpu++)
		if (mask[cpu / 64] >> cpu % 64 & 1)
			arrput(cpus, cpu);
	return cpus;
}

void jvm_threads__init(struct jvm_threads *threads)
{
	*threads = (struct jvm_threads){ .first_gc_thread_ns = UNKNOWN };
}

static int32_t inner_tid(const struct process *process, int32_t tid)
{
	struct small_file status;

	if (process->inner_pid == process->pid)
		return tid;
	small_file__read(&status, process->dir, "task/%d/status", tid);
	return status__inner_id(&status, tid);
}

static bool find_in_memory(struct jvm_threads *threads, const struct jvm *jvm, int32_t tid,
			   struct vm_thread *thread)
{
	uint64_t robust_list;
	size_t size;

	threads->search.vtables_start = jvm->data_start;
	threads->search.vtables_end = jvm->data_end;
	return jvm->vm && syscall(SYS_get_robust_list, tid, &robust_list, &size) == 0 &&
	       vmstructs__thread(jvm->vm, &threads->search, robust_list,
				 inner_tid(jvm->process, tid), thread);
}

static char *name_from_memory(struct jvm_threads *threads, const struct jvm *jvm, int32_t tid)
{
	struct vm_thread thread;

	if (!find_in_memory(threads, jvm, tid, &thread))
		return NULL;
	const char *name = jvm__name_of_class(jvm, thread.vtable);
	if (role__is_gc_or_vm(thread_kind__of(thread.name)->role))
		name = thread.name;
	return name ? xstrdup(name) : NULL;
}

static uint8_t renames_of(const struct jvm_threads *threads, const struct jvm_thread *thread)
{
	return threads->renames ? threads->renames[thread->key % threads->rename_slots] : 0;
}

static void take_kernel_name(struct jvm_thread *thread, const char *name, const char *process_name)
{
	enum role role = thread_kind__of(name)->role;

	memcpy(thread->kernel_name, name, strlen(name) + 1);
	thread->changed = true;
	thread->unnamed = strcmp(name, process_name) == 0 || strcmp(name, "Unknown Thread") == 0;
	thread->failures = thread->retry_scan = 0;
	/* A short name is whole, but may be posing as the GC's. Some helpers are Java threads. */
	thread->wants_java_name =
		role != ROLE_GC_OTHER && (thread->unnamed || role__is_gc_or_vm(role) ||
					  strlen(name) == sizeof(thread->kernel_name) - 1);
	/* The kernel's name stands in, so that a recording does not keep the one before. */
	if (thread->java_name && !java_name__agrees(thread->java_name, name)) {
		free(thread->java_name);
		thread->java_name = xstrdup(name);
	}
}

static void examine(struct jvm_threads *threads, const struct jvm *jvm, struct jvm_thread *thread,
		    const char *process_name)
{
	struct task_stat stat;

	thread->renames = renames_of(threads, thread);
	if (!task_stat__read(&stat, jvm->process->dir, thread->key))
		return;
	stat.name[sizeof(thread->kernel_name) - 1] = '\0';
	if (strcmp(thread->kernel_name, stat.name) != 0)
		take_kernel_name(thread, stat.name, process_name);
	thread->born_ns = stat.born_ns;

	if (!thread->full_name && !thread->java_name &&
	    (thread->unnamed || role__is_gc_or_vm(thread_kind__of(stat.name)->role))) {
		thread->full_name = name_from_memory(threads, jvm, thread->key);
		thread->changed |= thread->full_name != NULL;
	}
	thread->settled = thread->full_name || host_time_ns() - stat.born_ns > SETTLING_NS;

	const char *name = thread->full_name ?: thread->kernel_name;
	thread->role = thread->java_name ? ROLE_APP : thread_kind__of(name)->role;
	if (!role__is_gc_or_vm(thread->role))
		return;
	if (threads->first_gc_thread_ns == UNKNOWN)
		threads->first_gc_thread_ns = thread->born_ns;
	if (thread->role == ROLE_VM && !threads->vm_tid)
		threads->vm_tid = thread->key;
	threads->collector = threads->collector ?: thread_kind__of(name)->collector;
}

static void free_thread(struct jvm_thread *thread)
{
	free(thread->full_name);
	free(thread->java_name);
	arrfree(thread->cpus);
}

static void list_threads(struct jvm_threads *threads, const struct jvm *jvm)
{
	const struct process *process = jvm->process;
	AUTO_ARRAY int32_t *tids = procfs__numbers(process->dir, "task");
	struct task_stat leader;

	if (!tids || !task_stat__read(&leader, process->dir, process->pid))
		return;
	threads->unsettled = 0;
	arr_each (tid, tids) {
		struct jvm_thread *thread = map_entry(threads->all, *tid);

		if (!thread->born_ns)
			thread->role = ROLE_APP;
		thread->seen = threads->scans;
		if (!thread->settled)
			examine(threads, jvm, thread, leader.name);
		threads->unsettled += !thread->settled;
	}
	for (ptrdiff_t i = hmlen(threads->all) - 1; i >= 0; i--) {
		if (threads->all[i].seen != threads->scans) {
			free_thread(&threads->all[i]);
			(void)hmdel(threads->all, threads->all[i].key);
		}
	}
}

static void update_affinity(struct jvm_thread *thread)
{
	AUTO_ARRAY uint32_t *cpus = thread_affinity(thread->key);

	if (!cpus || (arrlen(cpus) == arrlen(thread->cpus) &&
		      memcmp(cpus, thread->cpus, arrlen(cpus) * sizeof(*cpus)) == 0))
		return;
	arrfree(thread->cpus);
	thread->cpus = arr_copy(cpus);
	thread->changed = true;
}

void jvm_threads__scan(struct jvm_threads *threads, const struct jvm *jvm)
{
	struct stat folder;

	if (fstatat(jvm->process->dir, "task", &folder, 0))
		return;
	map_each (thread, threads->all) {
		if (thread->renames != renames_of(threads, thread)) {
			thread->settled = false;
			threads->unsettled++;
		}
	}
	/* The folder has a link for each thread, beside the usual two. */
	if (++threads->scans % SCANS_PER_LISTING == 0 || threads->unsettled ||
	    (ptrdiff_t)folder.st_nlink - 2 != hmlen(threads->all))
		list_threads(threads, jvm);
	map_each (thread, threads->all)
		if (role__is_gc_or_vm(thread->role))
			update_affinity(thread);
}

static bool is_running_freely(const struct jvm *jvm)
{
	uint32_t state;

	return jvm__read(jvm, jvm->safepoint_state, &state, sizeof(state)) && state == 0;
}

static char *read_java_name(struct jvm_threads *threads, const struct jvm *jvm,
			    const struct java_layout *layout, const struct jvm_thread *thread)
{
	struct vm_thread found;

	if (!find_in_memory(threads, jvm, thread->key, &found))
		return NULL;
	if (!thread->unnamed)
		return java_name__read(layout, found.address, thread->kernel_name);
	/* With no name to check it by, what is read during a pause could be any string. */
	char *name = is_running_freely(jvm) ? java_name__read(layout, found.address, NULL) : NULL;

	if (name && is_running_freely(jvm))
		return name;
	free(name);
	return NULL;
}

void jvm_threads__read_java_names(struct jvm_threads *threads, const struct jvm *jvm,
				  const struct java_layout *layout)
{
	int left = layout->usable ? MOST_NAMES_PER_SCAN : 0;

	map_each (thread, threads->all) {
		if (!thread->wants_java_name || thread->full_name ||
		    threads->scans < thread->retry_scan)
			continue;
		if (left-- == 0)
			return;
		char *name = read_java_name(threads, jvm, layout, thread);

		if (!name) {
			unsigned doublings = thread->failures++ / FAILURES_PER_DOUBLING;

			thread->retry_scan = threads->scans + (1 << MIN(doublings, MOST_DOUBLINGS));
			continue;
		}
		free(thread->java_name);
		thread->java_name = name;
		thread->role = ROLE_APP;
		thread->wants_java_name = false;
		thread->changed = true;
	}
}

void jvm_threads__free(struct jvm_threads *threads)
{
	map_each (thread, threads->all)
		free_thread(thread);
	hmfree(threads->all);
}
