/*
 * A JVM starts several threads once libjvm is loaded, and each takes the next free id. So after one
 * listing of /proc it is enough to look at the ids handed out since, and on a quiet host a scan is
 * one read of /proc/loadavg.
 */
#include "jvm/discovery.h"

#include "host/procfs.h"

#include <sys/stat.h>

/* Beyond this many new ids, listing /proc is the cheaper way. */
#define MAX_NEW_IDS 4096
/* Catches what takes no new id, as a process restored from a checkpoint. */
#define LISTING_NS (120 * SECOND)
/* Less code than the smallest libjvm and its libc. It rules out most Go programs. */
#define MIN_LIBRARY_KB 2500
#define MAX_GENERATIONS 64
/* The kernel's PROC_PID_INIT_INO. */
#define HOST_PID_NAMESPACE 0xEFFFFFFCU

struct discovery {
	int proc;
	int32_t ancestor, last_id;
	int64_t listed_ns;
	struct {
		int32_t key;
	} * family;
	/* A process is worth another look only once it has loaded more code. */
	struct look {
		int32_t pid;
		int64_t library_kb;
	} looks[1024];
};

int discovery__check_proc(struct error *error)
{
	AUTO_FREE char *self = procfs__link(AT_FDCWD, "/proc/self");

	if (self && atoi(self) == getpid())
		return 0;
	return fail(error, ENOENT,
		    "/proc is missing or belongs to another pid namespace: mount one with "
		    "`mount -t proc proc /proc`");
}

bool discovery__sees_host(void)
{
	struct stat space;

	return stat("/proc/self/ns/pid", &space) != 0 || space.st_ino == HOST_PID_NAMESPACE;
}

static int32_t read_last_id(const struct discovery *discovery)
{
	struct small_file load;

	small_file__read(&load, discovery->proc, "loadavg");
	return strrchr(load.text, ' ') ? atoi(strrchr(load.text, ' ')) : 0;
}

struct discovery *discovery__new(int32_t ancestor)
{
	struct discovery *discovery = xcalloc(1, sizeof(*discovery));

	discovery->proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	discovery->ancestor = ancestor;
	discovery->listed_ns = clock_ns(CLOCK_MONOTONIC) - (ancestor ? 0 : LISTING_NS);
	/* The ancestor is new, and nothing before it can be of its family. */
	discovery->last_id = ancestor - 1;
	return discovery;
}

void discovery__free(struct discovery *discovery)
{
	if (!discovery)
		return;
	close_fd(&discovery->proc);
	hmfree(discovery->family);
	free(discovery);
}

/* Members are remembered as they are born, because an orphan forgets its parent. */
static bool joins_family(struct discovery *discovery, int32_t pid)
{
	struct small_file status;
	int64_t at = pid;

	for (int i = 0; i < MAX_GENERATIONS && at > 1; i++) {
		if (at == discovery->ancestor || hmgeti(discovery->family, at) >= 0) {
			map_entry(discovery->family, pid);
			return true;
		}
		small_file__read(&status, discovery->proc, "%d/status", (int)at);
		at = small_file__number(&status, "PPid:");
	}
	return false;
}

static struct look *look_of(struct discovery *discovery, int32_t pid)
{
	return &discovery->looks[(uint32_t)pid % COUNT_OF(discovery->looks)];
}

static bool has_enough_threads(const struct discovery *discovery, int32_t id)
{
	struct stat folder;
	char path[32];

	snprintf(path, sizeof(path), "%d/task", id);
	return fstatat(discovery->proc, path, &folder, 0) == 0 &&
	       folder.st_nlink >= 2 + JVM_MIN_THREADS;
}

static void consider(struct discovery *discovery, int32_t id, int32_t **candidates)
{
	struct small_file status;

	if ((!discovery->ancestor && !has_enough_threads(discovery, id)) ||
	    !small_file__read(&status, discovery->proc, "%d/status", id))
		return;
	struct look now = { small_file__number(&status, "Tgid:"),
			    small_file__number(&status, "VmLib:") };
	struct look *before = look_of(discovery, now.pid);

	if (now.pid == getpid() || (discovery->ancestor && !joins_family(discovery, now.pid)) ||
	    small_file__number(&status, "Threads:") < JVM_MIN_THREADS ||
	    now.library_kb < MIN_LIBRARY_KB ||
	    (before->pid == now.pid && before->library_kb == now.library_kb))
		return;
	*before = now;
	arrput(*candidates, now.pid);
}

int32_t *discovery__scan(struct discovery *discovery)
{
	int32_t from = discovery->last_id, to = read_last_id(discovery), *candidates = NULL;
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	bool due = now - discovery->listed_ns >= LISTING_NS;

	discovery->last_id = to;
	if (!due && to >= from && to - from <= MAX_NEW_IDS && to > 0) {
		for (int32_t id = from + 1; id <= to; id++) {
			/* Whoever had this id before is gone. */
			if (look_of(discovery, id)->pid == id)
				look_of(discovery, id)->pid = 0;
			if (discovery->family)
				(void)hmdel(discovery->family, id);
			consider(discovery, id, &candidates);
		}
		return candidates;
	}
	if (due || to < from) {
		memset(discovery->looks, 0, sizeof(discovery->looks));
		discovery->listed_ns = now;
	}
	AUTO_ARRAY int32_t *pids = procfs__numbers(discovery->proc, ".");
	arr_each (pid, pids)
		consider(discovery, *pid, &candidates);
	return candidates;
}
