#include "capture/sched/scheduler.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "capture/bpf_setup.h"
#include "capture/sched/details.h"
#include "capture/sched/lanes.h"
#include "host/clock.h"
#include "host/procfs.h"

#include "scheduler.skel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* Four times what a CPU writes at 500,000 switches a second. */
#define PLANNED_BYTES_PER_SECOND (64 << 20)
/* Waking the thread that names things costs more than its work, so it gets batches. */
#define HAND_OVER_NS (150 * MSEC)
#define NAMING_PATIENCE_NS (5 * SECOND)
/* Each look interrupts the VM thread for some microseconds, perhaps in a pause. */
#define VM_THREAD_TICK_NS (4 * MSEC)

struct scheduler {
	struct scheduler_bpf *bpf;
	struct ring_buffer *ring;
	struct lanes lanes;
	struct details *details;
	struct operations *operations;
	atomic_bool snapshot_due;
	_Atomic int64_t events, lost_events; /* those of `lanes`, as of the last whole drain */
	int64_t drained_until_ns, handed_over_ns;
	uint64_t lost_without_lane;
	int64_t dropped_details;
};

/* Virtual machines claim hundreds of possible CPUs, so lanes are for those that are present. */
static size_t present_cpus(void)
{
	struct small_file list;
	long count = 0;

	small_file__read(&list, AT_FDCWD, "/sys/devices/system/cpu/present");
	for (char *rest = list.text; rest && *rest;)
		count = atoi(strsep(&rest, ",-")) + 1;
	return MIN(count ?: sysconf(_SC_NPROCESSORS_CONF), CPU_LIMIT);
}

static void size_lanes(struct scheduler *scheduler)
{
	struct lanes *lanes = &scheduler->lanes;
	struct bpf_map *map = scheduler->bpf->maps.lanes;

	lanes->count = present_cpus();
	lanes->ring_bytes = lanes->count <= 16 ? 2 << 20 : lanes->count <= 64 ? 1 << 20 : 512 << 10;
	lanes->stride = roundup(sizeof(struct lane) + lanes->ring_bytes + LANE_SLACK,
				(size_t)sysconf(_SC_PAGESIZE));
	scheduler->bpf->rodata->lane_bytes = lanes->ring_bytes;
	bpf_map__set_value_size(map, lanes->stride);
	bpf_map__set_max_entries(map, lanes->count);
}

/* Switches on each optional program whose tracepoint this kernel has. */
static void pick_programs(struct scheduler_bpf *bpf)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->obj)
	{
		if (!bpf_program__autoload(program) &&
		    bpf_program__set_attach_target(program, 0, bpf_program__name(program)) == 0)
			bpf_program__set_autoload(program, true);
	}
}

static int take_detail(void *context, void *record, size_t size)
{
	lanes__add(context, record, size);
	return 0;
}

static int load(struct scheduler *scheduler, bool follow_forks)
{
	struct kernel_settings settings = bpf_setup();
	struct scheduler_bpf *bpf = scheduler->bpf = scheduler_bpf__open();
	struct lanes *lanes = &scheduler->lanes;

	if (!bpf)
		return -errno;
	bpf->rodata->settings = settings;
	bpf->rodata->follow_forks = follow_forks;
	size_lanes(scheduler);
	pick_programs(bpf);
	int result = scheduler_bpf__load(bpf);
	if (result)
		return result;

	void *memory = mmap(NULL, lanes->count * lanes->stride, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(bpf->maps.lanes), 0);
	if (memory == MAP_FAILED)
		return -errno;
	lanes->memory = memory;
	scheduler->ring =
		ring_buffer__new(bpf_map__fd(bpf->maps.details), take_detail, lanes, NULL);
	return scheduler->ring ? 0 : -errno;
}

/* A read may end inside a record, so they are passed on together. */
static void take_snapshot(struct scheduler *scheduler)
{
	AUTO_CLOSE int fd = bpf_iter_create(bpf_link__fd(scheduler->bpf->links.snapshot));
	AUTO_ARRAY char *records = NULL;
	char piece[32 << 10];
	ssize_t size;

	do {
		size = read(fd, piece, sizeof(piece));
		arr_append(records, piece, MAX(size, 0));
	} while (size > 0 || (size < 0 && errno == EAGAIN));
	lanes__add(&scheduler->lanes, records, arrlenu(records));
}

static int refuse(int code, struct error *error)
{
	if (code == EPERM)
		return fail(error, code,
			    "not permitted to load BPF programs: run as root (sudo gcwhy), or with "
			    "CAP_BPF and CAP_PERFMON");
	return fail(error, code,
		    "the kernel refused the BPF programs (%s): they need Linux 5.8 or later, and "
		    "GCWHY_DEBUG=1 shows why",
		    strerror(code));
}

int scheduler__open(bool follow_forks, struct recorder *recorder, struct scheduler **result,
		    struct error *error)
{
	if (access(KERNEL_BTF, R_OK))
		return fail(error, ENOENT,
			    "this kernel has no BTF (" KERNEL_BTF "): boot one built with "
			    "CONFIG_DEBUG_INFO_BTF, or mount /sys in this container");

	struct scheduler *scheduler = xcalloc(1, sizeof(*scheduler));
	scheduler->lanes.recorder = recorder;
	scheduler->operations = operations__new();
	int code = -load(scheduler, follow_forks);
	if (code) {
		scheduler__free(scheduler);
		return refuse(code, error);
	}
	scheduler->details = details__new(recorder, scheduler->operations);
	*result = scheduler;
	return 0;
}

int scheduler__attach(struct scheduler **opened, struct error *error)
{
	struct scheduler *scheduler = *opened;
	int code = -scheduler_bpf__attach(scheduler->bpf);

	if (code) {
		if (scheduler__finish(scheduler))
			scheduler__free(scheduler);
		*opened = NULL;
		return refuse(code, error);
	}
	scheduler->drained_until_ns = host_time_ns();
	take_snapshot(scheduler);
	return 0;
}

static void hand_over_details(struct scheduler *scheduler)
{
	struct lanes *lanes = &scheduler->lanes;

	if (lanes->details && !details__add(scheduler->details, lanes->details))
		scheduler->dropped_details++;
	lanes->details = NULL;
}

bool scheduler__finish(struct scheduler *scheduler)
{
	hand_over_details(scheduler);
	scheduler_bpf__detach(scheduler->bpf);
	return details__finish(scheduler->details, NAMING_PATIENCE_NS);
}

void scheduler__free(struct scheduler *scheduler)
{
	if (!scheduler)
		return;
	if (scheduler->lanes.memory)
		munmap(scheduler->lanes.memory, scheduler->lanes.count * scheduler->lanes.stride);
	lanes__release(&scheduler->lanes);
	ring_buffer__free(scheduler->ring);
	scheduler_bpf__destroy(scheduler->bpf);
	operations__free(scheduler->operations);
	free(scheduler);
}

static __u64 *followed_word(struct scheduler *scheduler, int32_t pid)
{
	return &scheduler->bpf->bss->followed[(uint32_t)pid % FOREIGN_TASK / 64];
}

int64_t scheduler__follow(struct scheduler *scheduler, int32_t pid)
{
	__atomic_fetch_or(followed_word(scheduler, pid), 1ULL << pid % 64, __ATOMIC_SEQ_CST);
	int64_t now_ns = host_time_ns();

	scheduler->snapshot_due = true;
	return now_ns;
}

/* The programs look for a watch only where the filter's count for the thread is not zero. */
static __u8 *watch_count(struct scheduler *scheduler, int32_t vm_tid)
{
	return &scheduler->bpf->bss->watch_filter[vm_tid % WATCH_FILTER_SIZE];
}

void scheduler__unfollow(struct scheduler *scheduler, int32_t pid, int32_t vm_tid)
{
	int watches = bpf_map__fd(scheduler->bpf->maps.safepoint_watches);

	__atomic_fetch_and(followed_word(scheduler, pid), ~(1ULL << pid % 64), __ATOMIC_SEQ_CST);
	operations__retire(scheduler->operations, pid);
	if (bpf_map_delete_elem(watches, &vm_tid) == 0)
		__atomic_fetch_sub(watch_count(scheduler, vm_tid), 1, __ATOMIC_SEQ_CST);
}

bool scheduler__watch_safepoints(struct scheduler *scheduler, const struct jvm *jvm, int32_t vm_tid)
{
	int32_t pid = jvm->process->pid;
	struct safepoint_watch watch = { .state_at = jvm->safepoint_state,
					 .operation_at = jvm->current_operation,
					 .state = NO_SAFEPOINT_STATE,
					 .pid = pid };
	int watches = bpf_map__fd(scheduler->bpf->maps.safepoint_watches);

	if (!watch.state_at || bpf_map_update_elem(watches, &vm_tid, &watch, BPF_NOEXIST))
		return false;
	operations__add(scheduler->operations, pid, jvm->operations);
	__atomic_fetch_add(watch_count(scheduler, vm_tid), 1, __ATOMIC_SEQ_CST);
	return true;
}

int scheduler__time_vm_thread(const struct scheduler *scheduler, int32_t vm_tid)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .config = PERF_COUNT_SW_TASK_CLOCK,
					 .sample_period = VM_THREAD_TICK_NS };
	int program = bpf_program__fd(scheduler->bpf->progs.on_vm_thread_tick);
	int fd = (int)syscall(SYS_perf_event_open, &timer, vm_tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
		close_fd(&fd);
	return fd;
}

const volatile uint8_t *scheduler__renames(const struct scheduler *scheduler, size_t *slots)
{
	*slots = RENAME_SLOTS;
	return scheduler->bpf->bss->renames;
}

void scheduler__describe(const struct scheduler *scheduler, Rec__Host *host)
{
	const struct scheduler_bpf *bpf = scheduler->bpf;

	SET_FIELD(host, measures_steal, bpf->bss->has_steal);
	SET_FIELD(host, measures_throttling, bpf->bss->has_throttling);
	SET_FIELD(host, measures_reclaim,
		  bpf_program__autoload(bpf->progs.mm_vmscan_direct_reclaim_begin));
}

void scheduler__count(const struct scheduler *scheduler, int64_t *events, int64_t *lost_events)
{
	*events = scheduler->events;
	*lost_events = scheduler->lost_events;
}

int64_t scheduler__drain(struct scheduler *scheduler, int64_t until_ns)
{
	struct lanes *lanes = &scheduler->lanes;
	uint64_t laneless = scheduler->bpf->bss->lost_without_lane;

	if (laneless != scheduler->lost_without_lane)
		lanes__add_loss(lanes, scheduler->drained_until_ns, until_ns,
				(int64_t)(laneless - scheduler->lost_without_lane));
	scheduler->lost_without_lane = laneless;
	scheduler->drained_until_ns = until_ns;

	ring_buffer__consume(scheduler->ring);
	lanes__drain(lanes, until_ns);
	if (atomic_exchange(&scheduler->snapshot_due, false) ||
	    lanes->lost_events > scheduler->lost_events)
		take_snapshot(scheduler);
	if (until_ns - scheduler->handed_over_ns >= HAND_OVER_NS) {
		hand_over_details(scheduler);
		scheduler->handed_over_ns = until_ns;
	}

	size_t drained_bytes = (lanes->events - scheduler->events) * sizeof(struct record);
	int64_t interval = (int64_t)lanes->ring_bytes * SECOND / PLANNED_BYTES_PER_SECOND;

	scheduler->events = lanes->events;
	scheduler->lost_events = lanes->lost_events;
	/* On a quiet host the wakeups are most of the cost. A sudden flood still fits. */
	return drained_bytes < lanes->ring_bytes / 16 ? 2 * interval : interval;
}

void scheduler__restate(struct scheduler *scheduler)
{
	details__restate(scheduler->details);
	scheduler->bpf->bss->epoch += TASK_ID_LIMIT;
	take_snapshot(scheduler);
}

int64_t scheduler__lost_details(const struct scheduler *scheduler)
{
	return (int64_t)scheduler->bpf->bss->lost_details + scheduler->dropped_details;
}
