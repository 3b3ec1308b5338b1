#include "capture/uprobes/probes_attach.h"

#include "base/thread.h"
#include "capture/bpf_setup.h"

#include <probes.skel.h>
#include <sys/syscall.h>

/* Linux 6.6's link for many uprobes, which libbpf and the headers of Debian 12 do not know. */
#define ATTACH_UPROBE_MULTI 48
#define INTERVAL_NS (50 * MSEC)

struct multi_link_request {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, counter_offsets, cookies;
	uint32_t count, flags, pid, padding;
};

struct elf_file *probe_target__symbols(const struct probe_target *target, struct error *error)
{
	const struct jvm *jvm = target->jvm;
	struct elf_file *file = elf_file__open(jvm->libjvm_fd);

	if (file && elf_file__find_debug(file, jvm->libjvm_path, jvm->process))
		return file;
	fail(error, ENOENT, "its libjvm %s",
	     file ? "has no symbols; install the JDK's debug package" : "cannot be read");
	elf_file__free(file);
	return NULL;
}

static struct bpf_program *program_of(const struct probes_bpf *object, enum probe_shape shape)
{
	struct bpf_program *programs[SHAPE_COUNT] = {
		[SHAPE_CALL] = object->progs.on_call,
		[SHAPE_METHOD] = object->progs.on_method,
		[SHAPE_NAME] = object->progs.on_name,
		[SHAPE_COUNTERS] = object->progs.on_counters,
		[SHAPE_SUMMARY] = object->progs.on_summary,
		[SHAPE_DECORATIONS] = object->progs.on_decorations,
		[SHAPE_LINE] = object->progs.on_line,
		[SHAPE_PIECE] = object->progs.on_piece,
	};

	return programs[shape];
}

static int take_record(void *context, void *record, size_t size)
{
	struct uprobes *uprobes = context;

	(void)size;
	uprobes->take(uprobes, record);
	return 0;
}

static int load(struct uprobes *uprobes, bool multi)
{
	bpf_setup();
	struct probes_bpf *object = probes_bpf__open();

	uprobes->object = object;
	if (!object)
		return -errno;
	object->rodata->gc_tag = uprobes->gc_tag;
	object->rodata->safepoint_tag = uprobes->safepoint_tag;
	bpf_map__set_max_entries(object->maps.records, uprobes->ring_bytes);
	for (enum probe_shape shape = 0; shape < SHAPE_COUNT; shape++) {
		bpf_program__set_autoload(program_of(object, shape), false);
		if (multi)
			bpf_program__set_expected_attach_type(program_of(object, shape),
							      ATTACH_UPROBE_MULTI);
	}
	arr_each (point, uprobes->points)
		bpf_program__set_autoload(program_of(object, point->shape), true);
	int status = probes_bpf__load(object);
	if (status)
		return status;
	uprobes->source.fd = bpf_map__fd(object->maps.records);
	uprobes->ring = ring_buffer__new(uprobes->source.fd, take_record, uprobes, NULL);
	return uprobes->ring ? 0 : -errno;
}

static int link_multi(const struct bpf_program *program, int32_t pid, const char *path,
		      const uint64_t *offsets, uint32_t count)
{
	struct multi_link_request request = { .program_fd = bpf_program__fd(program),
					      .attach_type = ATTACH_UPROBE_MULTI,
					      .path = (uintptr_t)path,
					      .offsets = (uintptr_t)offsets,
					      .count = count,
					      .pid = pid };
	int fd = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	return fd < 0 ? -errno : fd;
}

/* One link for each program. */
static int attach_multi(struct uprobes *uprobes, int32_t pid, const char *path)
{
	const struct uprobe_point *first = uprobes->points;

	/* Early kernels took the pid for one thread. Those with the fix also refuse -1. */
	if (link_multi(program_of(uprobes->object, first->shape), -1, "/", &first->offset, 1) !=
	    -EINVAL)
		return -EOPNOTSUPP;
	for (enum probe_shape shape = 0; shape < SHAPE_COUNT; shape++) {
		AUTO_ARRAY uint64_t *offsets = NULL;

		arr_each (point, uprobes->points)
			if (point->shape == shape)
				arrput(offsets, point->offset);
		if (!offsets)
			continue;
		int fd = link_multi(program_of(uprobes->object, shape), pid, path, offsets,
				    arrlen(offsets));
		if (fd < 0)
			return fd;
		arrput(uprobes->links, fd);
	}
	return 0;
}

static int attach_singly(struct uprobes *uprobes, int32_t pid, const char *path)
{
	arr_each (point, uprobes->points) {
		struct bpf_link *link = bpf_program__attach_uprobe(
			program_of(uprobes->object, point->shape), false, pid, path, point->offset);

		if (!link)
			return -errno;
		arrput(uprobes->single_links, link);
	}
	return 0;
}

/* Given a pid, the kernel sets breakpoints in that address space alone. */
static int attach(struct uprobes *uprobes, bool multi)
{
	const struct probe_target *target = uprobes->target;
	int status = load(uprobes, multi);

	if (status)
		return status;
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", target->jvm->libjvm_fd);
	status = multi ? attach_multi(uprobes, target->pid, path)
		       : attach_singly(uprobes, target->pid, path);
	/* Its pid may be another's by now. */
	return !status && process__has_exited(target->jvm->process) ? -ESRCH : status;
}

static void *close_link(void *fd)
{
	close((intptr_t)fd);
	return NULL;
}

static void *destroy_links(void *array)
{
	AUTO_ARRAY struct bpf_link **links = array;

	arr_each (link, links)
		bpf_link__destroy(*link);
	return NULL;
}

/* Each link takes the kernel up to 0.1 s to remove, which the report need not wait for. */
static void detach(struct uprobes *uprobes)
{
	arr_each (link, uprobes->links)
		pthread_detach(thread__start("gcwhy-detach", close_link, (void *)(intptr_t)*link));
	if (uprobes->single_links)
		pthread_detach(thread__start("gcwhy-detach", destroy_links, uprobes->single_links));
	arrfree(uprobes->links);
	ring_buffer__free(uprobes->ring);
	probes_bpf__destroy(uprobes->object);
	uprobes->single_links = NULL;
	uprobes->ring = NULL;
	uprobes->object = NULL;
}

void uprobes__add(struct uprobes *uprobes, enum probe_shape shape, const struct elf_symbol *symbol)
{
	arrput(uprobes->points, ((struct uprobe_point){ shape, symbol->offset }));
}

int uprobes__start(struct uprobes *uprobes, struct error *error)
{
	int status = attach(uprobes, true);

	if (status && status != -ESRCH) {
		detach(uprobes);
		status = attach(uprobes, false);
	}
	if (status)
		return fail(error, -status, "the kernel refused a uprobe (%s)", strerror(-status));
	/* Arming comes last, so that no phase begins while its end has no probe. */
	uprobes->object->bss->armed = true;
	uprobes->source.interval_ns = INTERVAL_NS;
	return 0;
}

void uprobes__copy_counters(struct uprobes *uprobes, const struct heap_counters *counters)
{
	struct probe_counters *places = &uprobes->object->bss->counters;

	for (int i = 0; i < PROBE_COUNTERS; i++)
		places->at[i] = counters->at[i];
	places->cause_at = counters->cause_at;
}

void uprobes__drain(struct probe_source *source)
{
	ring_buffer__consume(((struct uprobes *)source)->ring);
}

void uprobes__release(struct uprobes *uprobes)
{
	detach(uprobes);
	arrfree(uprobes->points);
}
