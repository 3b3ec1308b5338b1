#include "symbols/code_map.h"

#include "symbols/elf.h"

/* A JVM has a few dozen. Each holds a descriptor, and the process chooses how many it maps. */
#define MAX_FILES 64
#define MAX_REGIONS 4096

struct region {
	uint64_t start, end, offset;
	char *label;
	int fd;
	struct elf_file *file;
};

struct code_map {
	struct region *regions;	       /* by address */
	const struct process *process; /* only while it is being read */
	int files;
};

/* What GC threads run. These are opened however many others there are. */
static bool is_essential(const char *name)
{
	return starts_with(name, "libjvm.so") || starts_with(name, "libc.so") ||
	       starts_with(name, "libc-") || starts_with(name, "libpthread") ||
	       starts_with(name, "ld-musl");
}

static void add_region(void *context, const struct mapping *mapping)
{
	struct code_map *map = context;
	struct region region = { mapping->start, mapping->end, mapping->offset, .fd = -1 };

	if (!mapping->executable || arrlen(map->regions) == MAX_REGIONS)
		return;
	const char *name = mapping->path ? basename(mapping->path) : "generated code";
	region.label = xasprintf("[%.64s]", name);
	if (mapping->path && map->files < (is_essential(name) ? MAX_FILES : MAX_FILES / 2)) {
		map->files++;
		region.fd = process__open_mapping(map->process, mapping);
		region.file = elf_file__open(region.fd);
	}
	if (region.file)
		elf_file__find_debug(region.file, mapping->path, map->process);
	arrput(map->regions, region);
}

struct code_map *code_map__read(const struct process *process)
{
	struct code_map *map = xcalloc(1, sizeof(*map));

	map->process = process;
	process__each_mapping(process, add_region, map);
	return map;
}

void code_map__free(struct code_map *map)
{
	if (!map)
		return;
	arr_each (region, map->regions) {
		elf_file__free(region->file);
		close_fd(&region->fd);
		free(region->label);
	}
	arrfree(map->regions);
	free(map);
}

const char *code_map__name(struct code_map *map, uint64_t address)
{
	ptrdiff_t below = arr_count_leading(each, map->regions, each->start <= address);
	const struct region *region = below ? &map->regions[below - 1] : NULL;
	const char *name = NULL;

	if (!region || address >= region->end)
		return NULL;
	if (region->file &&
	    elf_file__address_of(region->file, address - region->start + region->offset, &address))
		name = elf_file__name(region->file, address);
	return name ?: region->label;
}
