#include "capture/sched/details.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/mailbox.h"
#include "base/thread.h"
#include "capture/sched/lanes.h"
#include "host/cgroups.h"
#include "host/procfs.h"
#include "symbols/kernel.h"

#define MOST_WAITING_BYTES (16 << 20)
#define MOST_REMEMBERED_TASKS 100000
#define FILEID_KERNFS 0xfe

/* Their addresses are posted in place of records. */
static char restate_request, finish_request;

struct details {
	struct recorder *recorder;
	struct operations *operations;
	struct mailbox mailbox;
	atomic_size_t waiting_bytes;
	pthread_t thread;

	struct {
		uint64_t key; /* tid */
		size_t value; /* a digest of what was last recorded */
	} * tasks;
	struct {
		uint64_t key;
		bool value;
	} * cgroups;
	char *cgroup_mount;
	int cgroup_mount_fd;
	struct kernel_symbols *symbols;
	bool tried_symbols;
};

/* A cgroup's id is its file handle, so this works even after its processes have gone. */
static void record_cgroup(struct details *details, uint64_t id)
{
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + sizeof(id)];
	} name = { .handle = { sizeof(id), FILEID_KERNFS } };

	if (details->cgroup_mount_fd < 0 || hmgeti(details->cgroups, id) >= 0)
		return;
	hmput(details->cgroups, id, true);
	memcpy(name.room + sizeof(name.handle), &id, sizeof(id));
	AUTO_CLOSE int fd =
		open_by_handle_at(details->cgroup_mount_fd, &name.handle, O_PATH | O_CLOEXEC);
	AUTO_FREE char *path = fd < 0 ? NULL : procfs__link(AT_FDCWD, "/proc/self/fd/%d", fd);
	if (!path || !starts_with(path, details->cgroup_mount))
		return;
	char *inside = path + strlen(details->cgroup_mount);
	Rec__Cgroup fact = { FACT(cgroup), .id = id, .path = *inside ? inside : "/" };
	RECORD_FACT(details->recorder, cgroups, &fact);
}

static void record_task(struct details *details, const struct task_record *record)
{
	struct task_record task = *record;
	uint64_t tid = record__tid(&record->head);

	task.head.time_ns = 0;
	task.name[sizeof(task.name) - 1] = '\0';
	task.process_name[sizeof(task.process_name) - 1] = '\0';
	size_t digest = stbds_hash_bytes(&task, sizeof(task), 0);
	if (hmlen(details->tasks) > MOST_REMEMBERED_TASKS)
		hmfree(details->tasks);
	if (hmget(details->tasks, tid) == digest)
		return;
	hmput(details->tasks, tid, digest);
	record_cgroup(details, task.cgroup_id);

	Rec__Task fact = { FACT(task), .time_ns = record->head.time_ns, .tid = tid,
			   .pid = record__other(&task.head), .born_ns = task.born_ns };
	fact.name = task.name;
	fact.process_name = task.process_name;
	SET_FIELD(&fact, cgroup_id, task.cgroup_id);
	if (record__how(&task.head) & TASK_IS_KERNEL)
		SET_FIELD(&fact, kernel, true);
	if (record__how(&task.head) & TASK_IS_REALTIME)
		SET_FIELD(&fact, realtime, true);
	RECORD_FACT(details->recorder, tasks, &fact);
}

static char *written_file(const struct block_record *record, char *name)
{
	if (S_ISFIFO(record->file_mode))
		return "a pipe";
	if (S_ISSOCK(record->file_mode))
		return "a socket";
	if (S_ISCHR(record->file_mode))
		return "a terminal";
	memcpy(name, record->file_name, sizeof(record->file_name) - 1);
	return *name ? name : NULL;
}

static void record_block(struct details *details, const struct block_record *record)
{
	char *frames[BLOCK_FRAMES], name[sizeof(record->file_name)] = "";
	Rec__Block fact = { FACT(block), .time_ns = record->head.time_ns,
			    .tid = record__tid(&record->head), .frames = frames,
			    .file = written_file(record, name) };

	if (!details->tried_symbols)
		details->symbols = kernel_symbols__read(KALLSYMS);
	details->tried_symbols = true;
	for (int i = 0; i < BLOCK_FRAMES && record->frames[i]; i++) {
		const char *frame = kernel_symbols__name(details->symbols, record->frames[i] - 1);

		if (frame)
			frames[fact.n_frames++] = (char *)frame;
	}
	RECORD_FACT(details->recorder, blocks, &fact);
}

static void record_safepoint(struct details *details, const struct safepoint_record *record)
{
	Rec__SafepointState fact = { FACT(safepoint_state), .time_ns = record->head.time_ns,
				     .pid = record__other(&record->head),
				     .state = record__how(&record->head) };
	struct vm_operation operation =
		operations__find(details->operations, (int32_t)fact.pid, record->operation);

	if (operation.name[0])
		fact.operation = operation.name;
	/* The first run on a CPU began before the trace did. */
	fact.run_start_ns = record->run_start_ns ?: record->head.time_ns;
	RECORD_FACT(details->recorder, safepoint_states, &fact);
}

static void record_all(struct details *details, uint8_t *records)
{
	for (size_t at = 0; at < arrlenu(records);) {
		const void *record = records + at;

		if (record__kind(record) == RECORD_TASK)
			record_task(details, record);
		else if (record__kind(record) == RECORD_BLOCK)
			record_block(details, record);
		else
			record_safepoint(details, record);
		at += record__size(record);
	}
	details->waiting_bytes -= arrlenu(records);
	arrfree(records);
}

static void *work(void *context)
{
	struct details *details = context;

	for (bool finished = false; !finished;) {
		AUTO_ARRAY void **messages = mailbox__wait(&details->mailbox);

		arr_each (message, messages) {
			finished = *message == &finish_request;
			if (finished || *message == &restate_request) {
				hmfree(details->tasks);
				hmfree(details->cgroups);
			} else {
				record_all(details, *message);
			}
		}
	}
	return NULL;
}

struct details *details__new(struct recorder *recorder, struct operations *operations)
{
	struct details *details = xcalloc(1, sizeof(*details));

	details->recorder = recorder;
	details->operations = operations;
	details->cgroup_mount = cgroup__hierarchy("cpu").folder;
	details->cgroup_mount_fd =
		details->cgroup_mount ? open(details->cgroup_mount, O_RDONLY | O_CLOEXEC) : -1;
	mailbox__init(&details->mailbox);
	details->thread = thread__start("gcwhy-names", work, details);
	return details;
}

bool details__add(struct details *details, uint8_t *records)
{
	if (details->waiting_bytes > MOST_WAITING_BYTES) {
		arrfree(records);
		return false;
	}
	details->waiting_bytes += arrlenu(records);
	mailbox__post(&details->mailbox, records);
	return true;
}

void details__restate(struct details *details)
{
	mailbox__post(&details->mailbox, &restate_request);
}

bool details__finish(struct details *details, int64_t patience_ns)
{
	mailbox__post(&details->mailbox, &finish_request);
	if (!thread__join(details->thread, patience_ns)) {
		recorder__note(
			details->recorder, 0,
			"Looking up names stalled, so some tasks, cgroups and blocks have none.");
		return false;
	}
	close_fd(&details->cgroup_mount_fd);
	kernel_symbols__free(details->symbols);
	free(details->cgroup_mount);
	free(details);
	return true;
}
