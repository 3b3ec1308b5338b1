#include "capture/targets/limits.h"

#include "host/procfs.h"
#include "jvm/threads.h"
#include "recording/recorder.h"

#include <libgen.h>
#include <sched.h>

#define MAX_DEPTH 32
#define THREADS_PER_SAMPLE 1000
/* cgroup v1 writes "no limit" as nearly 2^63. */
#define NO_LIMIT_V1 (1LL << 62)

/* A cgroup, and then each of its ancestors. It starts zeroed. */
struct level {
	char path[PATH_MAX], folder[PATH_MAX];
	size_t height;
};

static bool next_level(struct level *level, const struct cgroup *cgroup)
{
	if (!cgroup->folder || level->height > MIN(cgroup->depth, MAX_DEPTH))
		return false;
	if (level->height) {
		dirname(level->path);
		dirname(level->folder);
	} else {
		snprintf(level->path, sizeof(level->path), "%s", cgroup->path);
		snprintf(level->folder, sizeof(level->folder), "%s", cgroup->folder);
	}
	level->height++;
	return true;
}

static int64_t read_number(const struct level *level, const char *name, const char *key)
{
	struct small_file file;

	small_file__read(&file, AT_FDCWD, "%s/%s", level->folder, name);
	return small_file__number(&file, key);
}

static int64_t scaled(int64_t value, int64_t factor)
{
	return value == UNKNOWN ? UNKNOWN : value * factor;
}

static bool had_quota(const Rec__Limits *fact, const char *path)
{
	for (size_t i = 0; i < fact->n_cpu_groups; i++)
		if (strcmp(fact->cpu_groups[i]->path, path) == 0)
			return fact->cpu_groups[i]->has_throttled_periods;
	return false;
}

static Rec__CpuGroup *read_cpu_group(const struct level *level, int version,
				     const Rec__Limits *before)
{
	Rec__CpuGroup *group = xcalloc(1, sizeof(*group));
	int64_t quota, period = UNKNOWN;
	struct small_file file;

	*group = (Rec__CpuGroup){ FACT(cpu_group), .path = xstrdup(level->path) };
	if (version == 1) {
		quota = read_number(level, "cpu.cfs_quota_us", "");
		if (quota > 0)
			period = read_number(level, "cpu.cfs_period_us", "");
	} else {
		small_file__read(&file, AT_FDCWD, "%s/cpu.max", level->folder);
		quota = small_file__number(&file, "");
		if (quota > 0 && strchr(file.text, ' '))
			period = strtoll(strchr(file.text, ' '), NULL, 10);
	}
	SET_KNOWN(group, weight,
		  read_number(level, version == 1 ? "cpu.shares" : "cpu.weight", ""));
	if (period > 0) {
		SET_FIELD(group, quota_us, quota);
		SET_FIELD(group, period_us, period);
	}
	/* Under v2, cpu.stat has the kernel sum up every CPU of every group below. */
	if (period <= 0 && !had_quota(before, level->path))
		return group;
	small_file__read(&file, AT_FDCWD, "%s/cpu.stat", level->folder);
	SET_KNOWN(group, throttled_periods, small_file__number(&file, "nr_throttled "));
	SET_KNOWN(group, throttled_ns, small_file__number(&file, "throttled_time "));
	SET_KNOWN(group, throttled_ns, scaled(small_file__number(&file, "throttled_usec "), USEC));
	return group;
}

static void free_groups(Rec__CpuGroup **groups)
{
	arr_each (group, groups) {
		free((*group)->path);
		free(*group);
	}
	arrfree(groups);
}

/* Ask after reading, since a container's cgroup is removed soon after its last process ends. */
static bool still_exists(const struct cgroup *cgroup)
{
	return cgroup->folder && access(cgroup->folder, F_OK) == 0;
}

static void read_cpu(struct limits_reader *limits)
{
	Rec__CpuGroup **groups = NULL;

	for (struct level at = { 0 }; next_level(&at, &limits->cpu);)
		arrput(groups, read_cpu_group(&at, limits->cpu.version, &limits->fact));
	if (!still_exists(&limits->cpu)) {
		free_groups(groups);
		return;
	}
	free_groups(limits->fact.cpu_groups);
	limits->fact.cpu_groups = groups;
	limits->fact.n_cpu_groups = arrlen(groups);
	SET_FIELD(&limits->fact, cgroup_version, limits->cpu.version);
}

static int64_t read_limit(const struct level *level, const char *name)
{
	int64_t bytes = read_number(level, name, "");

	return bytes < 0 || bytes >= NO_LIMIT_V1 ? INT64_MAX : bytes;
}

static void read_memory(struct limits_reader *limits)
{
	int64_t high = INT64_MAX, max = INT64_MAX, events = UNKNOWN;
	bool v1 = limits->memory.version == 1;
	Rec__Limits *fact = &limits->fact;
	char tightest[PATH_MAX] = "";

	for (struct level at = { 0 }; next_level(&at, &limits->memory);) {
		int64_t own_high = v1 ? INT64_MAX : read_limit(&at, "memory.high");
		int64_t own_max = read_limit(&at, v1 ? "memory.limit_in_bytes" : "memory.max");

		if (MIN(own_high, own_max) < MIN(high, max))
			memcpy(tightest, at.path, sizeof(tightest));
		if (own_high < high)
			events = read_number(&at, "memory.events", "high ");
		high = MIN(high, own_high);
		max = MIN(max, own_max);
	}
	if (!still_exists(&limits->memory))
		return;
	free(fact->memory_cgroup);
	fact->memory_cgroup = *tightest ? xstrdup(tightest) : NULL;
	fact->has_memory_high = high != INT64_MAX;
	fact->memory_high = high;
	fact->has_memory_max = max != INT64_MAX;
	fact->memory_max = max;
	fact->has_memory_high_events = events != UNKNOWN;
	fact->memory_high_events = events;
}

void limits_reader__read_cgroups(struct limits_reader *limits)
{
	read_cpu(limits);
	read_memory(limits);
}

static void locate(struct cgroup *cgroup, const char *membership, const char *controller)
{
	cgroup__free(cgroup);
	*cgroup = cgroup__of(membership, controller);
	cgroup__locate(cgroup, controller, "/proc/self", "");
	/* A container's own mounts show only itself. With the host's pids, init's show all. */
	if (!cgroup->folder)
		cgroup__locate(cgroup, controller, "/proc/1", "/proc/1/root");
}

/* From a container's cgroup namespace, the groups outside it show as nameless "/../..". */
static void read_membership(struct small_file *file, const struct process *process)
{
	if (!small_file__read(file, process->dir, "cgroup") || !strstr(file->text, ":/.."))
		return;
	AUTO_CLOSE int outer = open("/proc/1/ns/cgroup", O_RDONLY | O_CLOEXEC);
	if (outer >= 0 && setns(outer, CLONE_NEWCGROUP) == 0)
		small_file__read(file, process->dir, "cgroup");
}

static void read_process(struct limits_reader *limits, const struct process *process, bool last)
{
	struct small_file status, membership;
	Rec__Limits *fact = &limits->fact;
	struct task_stat stat;

	read_membership(&membership, process);
	small_file__read(&status, process->dir, "status");
	AUTO_ARRAY uint32_t *cpus = thread_affinity(process->pid);
	/* The kernel adds up the faults of each thread, which for thousands takes milliseconds. */
	int64_t spacing = 1 + MAX(small_file__number(&status, "Threads:"), 0) / THREADS_PER_SAMPLE;
	bool whole = limits->samples++ % spacing == 0 || last;

	/* This is checked last, since an exiting process shows no memory and the root cgroup. */
	if (!task_stat__read(&stat, process->dir, whole ? 0 : process->pid) || stat.exiting)
		return;
	arrfree(fact->cpus);
	fact->cpus = arr_copy(cpus);
	fact->n_cpus = arrlen(cpus);
	SET_KNOWN(fact, swapped_bytes, scaled(small_file__number(&status, "VmSwap:"), 1024));
	SET_KNOWN(fact, resident_bytes, scaled(small_file__number(&status, "VmRSS:"), 1024));
	if (whole)
		SET_FIELD(fact, major_faults, stat.major_faults);
	SET_FIELD(fact, nice, stat.nice);
	if (limits->membership && strcmp(limits->membership, membership.text) == 0)
		return;
	free(limits->membership);
	limits->membership = xstrdup(membership.text);
	locate(&limits->cpu, membership.text, "cpu");
	locate(&limits->memory, membership.text, "memory");
	locate(&limits->freezer, membership.text, "freezer");
}

void limits_reader__sample(struct limits_reader *limits, const struct process *process, bool last)
{
	if (!limits->fact.base.descriptor)
		rec__limits__init(&limits->fact);
	read_process(limits, process, last);
	limits_reader__read_cgroups(limits);
}

void limits_reader__free(struct limits_reader *limits)
{
	arrfree(limits->fact.cpus);
	free_groups(limits->fact.cpu_groups);
	free(limits->fact.memory_cgroup);
	free(limits->membership);
	cgroup__free(&limits->cpu);
	cgroup__free(&limits->memory);
	cgroup__free(&limits->freezer);
}
