#include "symbols/code_map.h"

#include <unistd.h>

/* A JVM has a few dozen. Each holds a descriptor, and the process chooses how many it maps. */
#define MAX_FILES 64
#define MAX_REGIONS 4096

struct region {
	uint64_t start, end, offset;
	char *path, *label;
	int fd;
	struct elf_file *file;
};

struct code_map {
	struct region *regions; /* by address */
};

struct reading {
	struct code_map *map;
	const struct process *process;
	int files;
};

static int open_in_root(void *process, const char *path)
{
	return process__open_file(process, path);
}

bool elf_file__find_debug_in(struct elf_file *file, const char *path, const struct process *process)
{
	return elf_file__find_debug(file, path, open_in_root, (void *)process);
}

/* What GC threads run. These are opened however many others there are. */
static bool is_essential(const char *name)
{
	return starts_with(name, "libjvm.so") || starts_with(name, "libc.so") ||
	       starts_with(name, "libc-") || starts_with(name, "libpthread") ||
	       starts_with(name, "ld-musl");
}

static void open_region(struct reading *reading, struct region *region,
			const struct mapping *mapping)
{
	const char *name = basename(mapping->path);
	struct error ignored;

	region->path = xstrdup(mapping->path);
	region->label = xasprintf("[%.64s]", name);
	if (reading->files >= (is_essential(name) ? MAX_FILES : MAX_FILES / 2))
		return;
	reading->files++;
	region->fd = process__open_mapping(reading->process, mapping->start, mapping->end,
					   mapping->inode, mapping->path);
	if (region->fd >= 0 && elf_file__open(region->fd, &region->file, &ignored) == 0)
		elf_file__find_debug_in(region->file, mapping->path, reading->process);
}

static void add_region(void *context, const struct mapping *mapping)
{
	struct reading *reading = context;
	struct region region = {
		.start = mapping->start, .end = mapping->end, .offset = mapping->offset, .fd = -1
	};

	if (!mapping->executable || arrlen(reading->map->regions) == MAX_REGIONS)
		return;
	if (mapping->path)
		open_region(reading, &region, mapping);
	else
		region.label = xstrdup("[generated code]");
	arrput(reading->map->regions, region);
}

struct code_map *code_map__read(const struct process *process)
{
	struct reading reading = { xcalloc(1, sizeof(struct code_map)), process, 0 };

	process__each_mapping(process, add_region, &reading);
	return reading.map;
}

void code_map__free(struct code_map *map)
{
	if (!map)
		return;
	arr_each (region, map->regions) {
		elf_file__free(region->file);
		if (region->fd >= 0)
			close(region->fd);
		free(region->path);
		free(region->label);
	}
	arrfree(map->regions);
	free(map);
}

bool code_map__range_of(const struct code_map *map, const char *path, uint64_t *start,
			uint64_t *end)
{
	bool found = false;

	arr_each (region, map->regions) {
		if (!region->path || !path || strcmp(region->path, path) != 0)
			continue;
		if (!found)
			*start = region->start;
		*end = region->end;
		found = true;
	}
	return found;
}

static int compare_to_region(const void *key, const void *element)
{
	const struct region *region = element;
	uint64_t address = *(const uint64_t *)key;

	return address < region->start ? -1 : address >= region->end;
}

const char *code_map__name(struct code_map *map, uint64_t address)
{
	const struct region *region = NULL;
	const char *name = NULL;

	if (map->regions)
		region = bsearch(&address, map->regions, arrlenu(map->regions), sizeof(*region),
				 compare_to_region);
	if (!region)
		return NULL;
	if (region->file &&
	    elf_file__address_of(region->file, address - region->start + region->offset, &address))
		name = elf_file__name(region->file, address);
	return name ? name : region->label;
}
