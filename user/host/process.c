#include "host/process.h"

#include "host/clock.h"
#include "host/procfs.h"

#include <libgen.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

int process__open(int32_t id, struct process *process)
{
	struct small_file status;
	struct task_stat stat;

	*process = (struct process){ .dir = -1, .pidfd = -1 };
	if (!small_file__read(&status, AT_FDCWD, "/proc/%d/status", id))
		return -ESRCH;
	process->pid = small_file__number(&status, "Tgid:");
	AUTO_FREE char *path = xasprintf("/proc/%d", process->pid);
	process->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	process->pidfd = syscall(SYS_pidfd_open, process->pid, 0);
	/* The folder dies with its process, so a good read proves that the pidfd is its own. */
	if (!task_stat__read(&stat, process->dir, process->pid) ||
	    !small_file__read(&status, process->dir, "status")) {
		process__close(process);
		return -ESRCH;
	}
	process->inner_pid = status__inner_id(&status, process->pid);
	process->uid = small_file__number(&status, "Uid:");
	process->born_ns = stat.born_ns;
	process->monotonic_offset_ns = clock_offsets__of(process->dir).monotonic_ns;
	return 0;
}

void process__close(struct process *process)
{
	close_fd(&process->dir);
	close_fd(&process->pidfd);
}

bool process__has_exited(const struct process *process)
{
	struct task_stat stat;

	if (process->pidfd >= 0)
		return poll(&(struct pollfd){ .fd = process->pidfd, .events = POLLIN }, 1, 0) > 0;
	return !task_stat__read(&stat, process->dir, 0) || (stat.exiting && stat.threads <= 1);
}

struct mapping_visitor {
	void (*visit)(void *context, const struct mapping *);
	void *context;
};

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". sscanf would triple the cost of a large JVM. */
static void parse_mapping(void *context, char *line)
{
	const struct mapping_visitor *visitor = context;
	struct mapping mapping = { .start = strtoull(line, &line, 16) };

	mapping.end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 6) < 6)
		return;
	mapping.writable = line[2] == 'w';
	mapping.executable = line[3] == 'x';
	mapping.shared = line[4] == 's';
	mapping.offset = strtoull(line + 5, &line, 16);
	line = strchrnul(line + strspn(line, " "), ' '); /* past the device */
	mapping.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	mapping.path = *line == '/' ? line : NULL;
	visitor->visit(visitor->context, &mapping);
}

int process__each_mapping(const struct process *process,
			  void (*visit)(void *context, const struct mapping *), void *context)
{
	return procfs__each_line(process->dir, "maps", parse_mapping,
				 &(struct mapping_visitor){ visit, context });
}

/* Their files pass for regular ones, but a read can wait for ever or take data from its owner. */
static bool is_kernel_interface(int fd)
{
	static const long kinds[] = { PROC_SUPER_MAGIC, SYSFS_MAGIC,	    DEBUGFS_MAGIC,
				      TRACEFS_MAGIC,	CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
				      SECURITYFS_MAGIC, ANON_INODE_FS_MAGIC };
	struct statfs filesystem;

	if (fstatfs(fd, &filesystem))
		return false;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (filesystem.f_type == kinds[i])
			return true;
	return false;
}

static int or_errno(long fd)
{
	return fd < 0 ? -errno : fd;
}

static int pin(int dir, const char *path, int flags)
{
	return or_errno(openat(dir, path, O_PATH | O_CLOEXEC | flags));
}

/*
 * Opening a FIFO or a device has effects, so a file is first pinned with O_PATH, which has none,
 * and then the very file that was checked is opened. It closes `taken`, which may be -errno.
 */
static int reopen_regular(int taken)
{
	AUTO_CLOSE int pinned = taken;
	struct stat about;

	if (pinned < 0)
		return pinned;
	if (fstat(pinned, &about) || !S_ISREG(about.st_mode) || is_kernel_interface(pinned))
		return -EINVAL;
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", pinned);
	return or_errno(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

static int pin_in_root(const struct process *process, const char *path, int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int root = pin(process->dir, "root", O_DIRECTORY);
	int fd = -EAGAIN;

	if (root < 0)
		return root;
	/* EAGAIN: a rename elsewhere on the host raced with a "..". */
	for (int tries = 0; fd == -EAGAIN && tries < 8; tries++)
		fd = or_errno(syscall(SYS_openat2, root, path, &how, sizeof(how)));
	return fd;
}

/* /proc shows the paths of a process under chroot from our root, not from its own. */
static const char *inside_root(const struct process *process, const char *shown_path)
{
	AUTO_FREE char *root = procfs__link(process->dir, "root");
	size_t length = root ? strlen(root) : 0;
	bool below = length > 1 && starts_with(shown_path, root) && shown_path[length] == '/';

	return below ? shown_path + length : shown_path;
}

int process__open_file(const struct process *process, const char *path)
{
	return reopen_regular(pin_in_root(process, path, 0));
}

int process__open_mapping(const struct process *process, const struct mapping *mapping)
{
	AUTO_FREE char *name =
		xasprintf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
	int fd = reopen_regular(pin(process->dir, name, 0));
	struct stat about;

	if (fd >= 0)
		return fd;
	/* map_files is for CAP_SYS_ADMIN. By name, an upgrade may have replaced the file. */
	fd = process__open_file(process, inside_root(process, mapping->path));
	if (fd < 0 || (fstat(fd, &about) == 0 && about.st_ino == mapping->inode))
		return fd;
	close(fd);
	return -ESTALE;
}

int process__open_descriptor(const struct process *process, int fd)
{
	AUTO_FREE char *name = xasprintf("fd/%d", fd);

	return reopen_regular(pin(process->dir, name, 0));
}

int open_regular_in(int dir, const char *name)
{
	return reopen_regular(pin(dir, name, O_NOFOLLOW));
}

int process__open_folder_of(const struct process *process, const char *shown_path)
{
	AUTO_FREE char *copy = xstrdup(inside_root(process, shown_path));

	return pin_in_root(process, dirname(copy), O_DIRECTORY);
}
