#include "capture/probes_attach.h"

#include "capture/bpf_setup.h"
#include "symbols/code_map.h"

#include <errno.h>
#include <probes.skel.h>
#include <stdio.h>

struct uprobes {
	struct probes_bpf *object;
	struct bpf_link **links;
	struct ring_buffer *ring;
	void (*take)(void *context, const struct probe_record *record);
	void *context;
};

int probe_target__symbols(const struct probe_target *target, struct elf_file **file,
			  struct error *error)
{
	const struct jvm *jvm = target->jvm;

	if (elf_file__open(jvm__libjvm_fd(jvm), file, error))
		return fail(error, ENOENT, "its libjvm cannot be read");
	if (elf_file__find_debug_in(*file, jvm__libjvm_path(jvm), jvm__process(jvm)))
		return 0;
	elf_file__free(*file);
	return fail(error, ENOENT, "its libjvm has no symbols; install the JDK's debug package");
}

static struct bpf_program *program_of(const struct probes_bpf *object, enum probe_shape shape)
{
	struct bpf_program *programs[SHAPE_COUNT] = {
		[SHAPE_CALL] = object->progs.on_call,
		[SHAPE_METHOD] = object->progs.on_method,
		[SHAPE_NAME] = object->progs.on_name,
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
	uprobes->take(uprobes->context, record);
	return 0;
}

static int load(struct uprobes *uprobes, const struct uprobes_options *options)
{
	struct probes_bpf *object;
	int status;

	bpf_setup();
	object = uprobes->object = probes_bpf__open();
	if (!object)
		return -errno;
	object->rodata->gc_tag = options->gc_tag;
	object->rodata->safepoint_tag = options->safepoint_tag;
	bpf_map__set_max_entries(object->maps.records, options->ring_bytes);
	for (enum probe_shape shape = 0; shape < SHAPE_COUNT; shape++)
		bpf_program__set_autoload(program_of(object, shape), false);
	arr_each (point, options->points)
		bpf_program__set_autoload(program_of(object, point->shape), true);
	status = probes_bpf__load(object);
	if (status)
		return status;
	uprobes->ring = ring_buffer__new(uprobes__fd(uprobes), take_record, uprobes, NULL);
	return uprobes->ring ? 0 : -errno;
}

/* Given a pid, the kernel sets breakpoints in that address space alone. */
static int attach(struct uprobes *uprobes, const struct probe_target *target,
		  const struct uprobe_point *point)
{
	struct bpf_link *link;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", jvm__libjvm_fd(target->jvm));
	link = bpf_program__attach_uprobe(program_of(uprobes->object, point->shape), false,
					  target->pid, path, point->offset);
	if (!link)
		return -errno;
	arrput(uprobes->links, link);
	/* Its pid may be another's by now. */
	return process__has_exited(jvm__process(target->jvm)) ? -ESRCH : 0;
}

int uprobes__open(const struct probe_target *target, const struct uprobes_options *options,
		  struct uprobes **opened, struct error *error)
{
	struct uprobes *uprobes = xcalloc(1, sizeof(*uprobes));
	int status;

	uprobes->take = options->take;
	uprobes->context = options->context;
	status = load(uprobes, options);
	for (ptrdiff_t i = 0; !status && i < arrlen(options->points); i++)
		status = attach(uprobes, target, &options->points[i]);
	if (status) {
		uprobes__free(uprobes);
		return fail(error, -status, "the kernel refused a uprobe (%s)", strerror(-status));
	}
	*opened = uprobes;
	return 0;
}

int uprobes__fd(const struct uprobes *uprobes)
{
	return bpf_map__fd(uprobes->object->maps.records);
}

void uprobes__drain(struct uprobes *uprobes)
{
	ring_buffer__consume(uprobes->ring);
}

void uprobes__free(struct uprobes *uprobes)
{
	if (!uprobes)
		return;
	arr_each (link, uprobes->links)
		bpf_link__destroy(*link);
	arrfree(uprobes->links);
	ring_buffer__free(uprobes->ring);
	probes_bpf__destroy(uprobes->object);
	free(uprobes);
}
