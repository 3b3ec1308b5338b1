#include "capture/stacks/stacks.h"

#include "base/thread.h"
#include "capture/bpf_setup.h"
#include "host/procfs.h"
#include "stacks_records.h"
#include "symbols/code_map.h"
#include "symbols/kernel.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stacks.skel.h>
#include <sys/syscall.h>

/* Not a whole millisecond, so that it does not beat with the kernel's tick. */
#define PERIOD_NS 1003000
#define INTERVAL_NS (50 * MSEC)
#define STOP_PATIENCE_NS (2 * SECOND)
#define RING_BYTES_PER_CPU (256 << 10)
#define MIN_RING_BYTES (2 << 20)
#define MAX_RING_BYTES (16 << 20)
#define MAX_KNOWN_STACKS 100000

struct sampled_jvm {
	struct sampled_thread thread; /* what each of its threads starts with */
	struct code_map *code;
	int pidfd; /* or -1 */
};

struct stacks {
	struct recorder *recorder;
	struct stacks_bpf *object;
	struct bpf_link **timers;
	struct ring_buffer *ring;
	pthread_t thread;
	int stop_fd;
	pthread_mutex_t lock; /* of `jvms`, and never held across a read */
	struct sampled_jvm *jvms;
	/* The rest is the thread's. */
	struct kernel_symbols *kernel;
	struct {
		size_t key; /* a hash of the names' addresses */
		uint32_t value;
	} * ids;
	uint32_t last_id;
};

static struct sampled_jvm find_jvm(struct stacks *stacks, uint32_t pid)
{
	struct sampled_jvm found = { .code = NULL };

	pthread_mutex_lock(&stacks->lock);
	arr_each (jvm, stacks->jvms)
		if (jvm->thread.pid == pid)
			found = *jvm;
	pthread_mutex_unlock(&stacks->lock);
	return found;
}

static bool in_libjvm(const struct sampled_jvm *jvm, uint64_t address)
{
	return address >= jvm->thread.code_start && address < jvm->thread.code_end;
}

static bool is_tracing(const char *name)
{
	return starts_with(name, "bpf_") || starts_with(name, "__bpf_") ||
	       starts_with(name, "__traceiter_");
}

/* Outer frames are return addresses, which may lie just past their function: hence the - 1. */
static void name_kernel_frames(const struct stacks *stacks, const struct stack_record *record,
			       Rec__Stack *stack)
{
	for (int i = record->kernel_count - 1; i >= 0; i--) {
		uint64_t address = i > 0 ? record->frames[i] - 1 : record->frames[i];
		const char *name = kernel_symbols__name(stacks->kernel, address);

		if (name && is_tracing(name) && !record->on_cpu)
			break;
		if (name)
			stack->kernel_frames[stack->n_kernel_frames++] = (char *)name;
	}
	if (record->kernel_count && !stack->n_kernel_frames)
		stack->kernel_frames[stack->n_kernel_frames++] = "[kernel]";
}

static void add_user_frame(Rec__Stack *stack, const char *name)
{
	bool repeats = stack->n_user_frames && stack->user_frames[stack->n_user_frames - 1] == name;

	if (name && !(repeats && name[0] == '['))
		stack->user_frames[stack->n_user_frames++] = (char *)name;
}

static void name_user_frames(const struct sampled_jvm *jvm, const struct stack_record *record,
			     Rec__Stack *stack)
{
	const __u64 *frames = record->frames + record->kernel_count;
	int outermost = record->user_count - 1;

	if (!record->user_count)
		return;
	/* Every thread starts in libjvm: beyond lie the C library's start-up and stray words. */
	for (int i = 0; i < record->user_count; i++)
		if (in_libjvm(jvm, frames[i]))
			outermost = i;
	for (int i = outermost; i > 0; i--)
		add_user_frame(stack, code_map__name(jvm->code, frames[i] - 1));
	const char *leaf = code_map__name(jvm->code, frames[0]);
	const char *caller = code_map__name(jvm->code, record->leaf_caller - 1);
	/* sched_yield and SpinPause make no frame, which would hide the function that spins. */
	if (in_libjvm(jvm, record->leaf_caller) && caller != leaf &&
	    (record->user_count < 2 || frames[1] != record->leaf_caller) &&
	    (!in_libjvm(jvm, frames[0]) || (leaf && strcmp(leaf, "SpinPause") == 0)))
		add_user_frame(stack, caller);
	add_user_frame(stack, leaf);
}

/* Records the stack if it is new. */
static uint32_t id_of(struct stacks *stacks, Rec__Stack *stack)
{
	size_t key = stbds_hash_bytes(stack->user_frames, stack->n_user_frames * sizeof(char *), 0);

	key = stbds_hash_bytes(stack->kernel_frames, stack->n_kernel_frames * sizeof(char *), key);
	stack->id = hmget(stacks->ids, key);
	if (stack->id)
		return stack->id;
	if (hmlen(stacks->ids) == MAX_KNOWN_STACKS)
		hmfree(stacks->ids);
	stack->id = ++stacks->last_id;
	hmput(stacks->ids, key, stack->id);
	RECORD_FACT(stacks->recorder, stacks, stack);
	return stack->id;
}

static int take_record(void *context, void *data, size_t size)
{
	const struct stack_record *record = data;
	struct stacks *stacks = context;
	struct sampled_jvm jvm = find_jvm(stacks, record->pid);
	Rec__StackSample sample = { FACT(stack_sample), .time_ns = record->time_ns,
				    .tid = record->tid };
	char *user[STACK_USER_FRAMES + 1], *kernel[STACK_KERNEL_FRAMES];
	Rec__Stack stack = { FACT(stack), .user_frames = user, .kernel_frames = kernel };

	(void)size;
	name_kernel_frames(stacks, record, &stack);
	if (jvm.code)
		name_user_frames(&jvm, record, &stack);
	if (stack.n_user_frames || stack.n_kernel_frames)
		sample.stack = id_of(stacks, &stack);
	if (record->on_cpu)
		SET_FIELD(&sample, period_ns, PERIOD_NS);
	RECORD_FACT(stacks->recorder, stack_samples, &sample);
	return 0;
}

static void release_jvm(struct sampled_jvm *jvm)
{
	code_map__free(jvm->code);
	close_fd(&jvm->pidfd);
}

/* A JVM's files and symbols go once it has exited and its last records have names. */
static void name_waiting_stacks(struct stacks *stacks)
{
	ptrdiff_t exited = -1;

	pthread_mutex_lock(&stacks->lock);
	arr_each (jvm, stacks->jvms)
		if (poll(&(struct pollfd){ .fd = jvm->pidfd, .events = POLLIN }, 1, 0) == 1)
			exited = jvm - stacks->jvms;
	pthread_mutex_unlock(&stacks->lock);
	ring_buffer__consume(stacks->ring);
	if (exited < 0)
		return;
	pthread_mutex_lock(&stacks->lock);
	struct sampled_jvm gone = stacks->jvms[exited];
	arrdel(stacks->jvms, exited);
	pthread_mutex_unlock(&stacks->lock);
	release_jvm(&gone);
	hmfree(stacks->ids); /* its names' addresses may be reused */
}

static void *name_stacks(void *context)
{
	struct stacks *stacks = context;
	int records = bpf_map__fd(stacks->object->maps.records);

	stacks->kernel = kernel_symbols__read(KALLSYMS);
	for (bool stop = false; !stop;) {
		stop = wakeup__wait(stacks->stop_fd, records, INTERVAL_NS);
		name_waiting_stacks(stacks);
	}
	return NULL;
}

static void detach(struct stacks *stacks)
{
	arr_each (timer, stacks->timers)
		bpf_link__destroy(*timer);
	arrfree(stacks->timers);
	if (stacks->object)
		stacks_bpf__detach(stacks->object);
}

static void free_stacks(struct stacks *stacks)
{
	detach(stacks);
	ring_buffer__free(stacks->ring);
	stacks_bpf__destroy(stacks->object);
	arr_each (jvm, stacks->jvms)
		release_jvm(jvm);
	arrfree(stacks->jvms);
	kernel_symbols__free(stacks->kernel);
	hmfree(stacks->ids);
	close(stacks->stop_fd);
	free(stacks);
}

static int start_timer(struct stacks *stacks, int cpu)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = PERIOD_NS,
					 .disabled = 1,
					 .exclude_idle = 1 };
	int fd = syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == ENODEV ? 0 : -errno; /* ENODEV: it is offline */
	struct bpf_link *link = bpf_program__attach_perf_event(stacks->object->progs.on_tick, fd);
	if (!link) {
		int status = -errno;

		close(fd);
		return status;
	}
	arrput(stacks->timers, link);
	return 0;
}

static int load(struct stacks *stacks)
{
	struct kernel_settings settings = bpf_setup();
	int cpus = libbpf_num_possible_cpus();
	uint32_t ring_bytes = MIN_RING_BYTES;

	while (ring_bytes < MAX_RING_BYTES && ring_bytes < (int64_t)cpus * RING_BYTES_PER_CPU)
		ring_bytes *= 2;
	stacks->object = stacks_bpf__open();
	if (!stacks->object)
		return -errno;
	stacks->object->rodata->settings = settings;
	bpf_map__set_max_entries(stacks->object->maps.records, ring_bytes);
	int status = stacks_bpf__load(stacks->object) ?: stacks_bpf__attach(stacks->object);
	for (int cpu = 0; !status && cpu < cpus; cpu++)
		status = start_timer(stacks, cpu);
	if (status)
		return status;
	stacks->ring = ring_buffer__new(bpf_map__fd(stacks->object->maps.records), take_record,
					stacks, NULL);
	return stacks->ring ? 0 : -errno;
}

int stacks__open(struct recorder *recorder, struct stacks **opened, struct error *error)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->recorder = recorder;
	pthread_mutex_init(&stacks->lock, NULL);
	stacks->stop_fd = wakeup__new();
	int status = stacks->stop_fd < 0 ? -errno : load(stacks);
	if (status) {
		free_stacks(stacks);
		return fail(error, -status,
			    "cannot sample stacks: %s; it takes BPF and perf_event_open, which a "
			    "seccomp profile may refuse",
			    strerror(-status));
	}
	stacks->thread = thread__start("gcwhy-stacks", name_stacks, stacks);
	*opened = stacks;
	return 0;
}

void stacks__add_jvm(struct stacks *stacks, const struct jvm *jvm)
{
	const struct process *process = jvm->process;

	if (!stacks)
		return;
	struct sampled_jvm added = {
		.thread = { .pid = process->pid,
			    .code_start = jvm->code_start,
			    .code_end = jvm->data_start },
		.code = code_map__read(process),
		.pidfd = fcntl(process->pidfd, F_DUPFD_CLOEXEC, 0),
	};
	if (jvm->stripped)
		recorder__note(stacks->recorder, added.thread.pid,
			       "Its libjvm has no symbols, so stacks show no function names. "
			       "Install the JDK's debug package.");
	pthread_mutex_lock(&stacks->lock);
	arrput(stacks->jvms, added);
	pthread_mutex_unlock(&stacks->lock);
}

void stacks__add_thread(struct stacks *stacks, int32_t pid, int32_t tid)
{
	if (!stacks)
		return;
	struct sampled_jvm jvm = find_jvm(stacks, pid);
	if (jvm.code)
		bpf_map_update_elem(bpf_map__fd(stacks->object->maps.threads), &tid, &jvm.thread,
				    BPF_NOEXIST);
}

bool stacks__stop(struct stacks *stacks)
{
	if (!stacks)
		return true;
	detach(stacks);
	if (stacks->object->bss->lost)
		recorder__note(stacks->recorder, 0,
			       "%llu stacks found no room, so the profile is less exact.",
			       stacks->object->bss->lost);
	wakeup__send(stacks->stop_fd);
	if (!thread__join(stacks->thread, STOP_PATIENCE_NS)) {
		recorder__note(stacks->recorder, 0,
			       "Reading symbols stalled, so the last stacks are missing.");
		return false;
	}
	free_stacks(stacks);
	return true;
}
