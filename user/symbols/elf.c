#include "symbols/elf.h"

#include <gelf.h>
#include <libgen.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Ten times libjvm's. A sparse file can claim any size, so nothing larger is read. */
#define MAX_TABLE_BYTES (32 << 20)
#define MAX_HEADERS 1024
#define MAX_NOTE_BYTES 4096
#define MAX_NAME 1024
/* Assembly such as SpinPause has no size: it runs to the next symbol, or this far. */
#define UNSIZED_BYTES 1024
#define DEBUG_ROOT "/usr/lib/debug"

struct range {
	uint64_t address;
	const char *name;
	uint32_t size;
	bool demangled; /* `name` is then allocated */
};

struct elf_file {
	Elf *elf;
	int fd;
	Elf64_Phdr *segments;
	Elf_Scn *full_table, *dynamic_table;
	struct elf_file *debug; /* its descriptor is ours to close */
	struct range *ranges;	/* by address; made on first need */
	bool indexed;
};

/* libelf allocates by the counts in the header, so they are checked before it sees them. */
static bool header_is_sane(int fd)
{
	Elf64_Ehdr header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
	       header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_phnum <= MAX_HEADERS &&
	       header.e_shnum <= MAX_HEADERS && (header.e_shnum || !header.e_shoff);
}

static Elf_Data *read_section(Elf_Scn *section, size_t limit)
{
	const Elf64_Shdr *header = elf64_getshdr(section);

	if (!header || header->sh_size > limit || (header->sh_flags & SHF_COMPRESSED))
		return NULL;
	Elf_Data *data = elf_getdata(section, NULL);
	return data && data->d_buf && data->d_size ? data : NULL;
}

static Elf_Scn *section_named(const struct elf_file *file, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) ||
	    !read_section(elf_getscn(file->elf, names), MAX_TABLE_BYTES))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		const char *own = header ? elf_strptr(file->elf, names, header->sh_name) : NULL;

		if (own && strcmp(own, name) == 0)
			return section;
	}
	return NULL;
}

struct elf_file *elf_file__open(int fd)
{
	Elf64_Phdr segment;

	elf_version(EV_CURRENT);
	Elf *elf = header_is_sane(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	if (!elf)
		return NULL;
	struct elf_file *file = xcalloc(1, sizeof(*file));
	file->elf = elf;
	file->fd = fd;
	for (int i = 0; i < MAX_HEADERS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			arrput(file->segments, segment);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf64_Shdr *header = elf64_getshdr(section);

		if (header && header->sh_type == SHT_SYMTAB)
			file->full_table = section;
		else if (header && header->sh_type == SHT_DYNSYM)
			file->dynamic_table = section;
	}
	return file;
}

void elf_file__free(struct elf_file *file)
{
	if (!file)
		return;
	if (file->debug)
		close(file->debug->fd);
	elf_file__free(file->debug);
	elf_end(file->elf);
	arr_each (range, file->ranges)
		if (range->demangled)
			free((char *)range->name);
	arrfree(file->segments);
	arrfree(file->ranges);
	free(file);
}

struct build_id {
	char hex[129]; /* empty if there is none */
};

static struct build_id build_id_of(const struct elf_file *file)
{
	Elf_Data *data = read_section(section_named(file, ".note.gnu.build-id"), MAX_NOTE_BYTES);
	struct build_id id = { "" };
	size_t name_at, id_at;
	GElf_Nhdr note;

	if (!data || !gelf_getnote(data, 0, &note, &name_at, &id_at) ||
	    note.n_descsz > sizeof(id.hex) / 2)
		return id;
	for (size_t i = 0; i < note.n_descsz; i++)
		snprintf(id.hex + 2 * i, 3, "%02x", ((uint8_t *)data->d_buf)[id_at + i]);
	return id;
}

/* The link's checksum would mean reading hundreds of MB, so the layout of the code stands in. */
static bool same_build(const struct elf_file *file, const struct elf_file *debug)
{
	const Elf64_Shdr *code = elf64_getshdr(section_named(file, ".text"));
	const Elf64_Shdr *other = elf64_getshdr(section_named(debug, ".text"));

	return code && other && code->sh_addr == other->sh_addr &&
	       code->sh_size == other->sh_size &&
	       strcmp(build_id_of(file).hex, build_id_of(debug).hex) == 0;
}

/* Takes over `path`. */
static bool adopt_debug(struct elf_file *file, const struct process *process, char *path)
{
	int fd = process__open_file(process, path);
	struct elf_file *debug = elf_file__open(fd);

	free(path);
	if (debug && debug->full_table && same_build(file, debug)) {
		file->debug = debug;
		return true;
	}
	elf_file__free(debug);
	close_fd(&fd);
	return false;
}

/* It looks where gdb would. */
bool elf_file__find_debug(struct elf_file *file, const char *path, const struct process *process)
{
	if (file->full_table)
		return true;
	Elf_Data *data = read_section(section_named(file, ".gnu_debuglink"), MAX_NOTE_BYTES);
	const char *link = data && memchr(data->d_buf, 0, data->d_size) ? data->d_buf : NULL;
	struct build_id id = build_id_of(file);
	AUTO_FREE char *copy = xstrdup(path);
	const char *folder = dirname(copy);

	if (id.hex[0] &&
	    adopt_debug(file, process,
			xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.hex, id.hex + 2)))
		return true;
	return link && !strchr(link, '/') &&
	       (adopt_debug(file, process, xasprintf("%s/%s", folder, link)) ||
		adopt_debug(file, process, xasprintf("%s/.debug/%s", folder, link)) ||
		adopt_debug(file, process, xasprintf(DEBUG_ROOT "%s/%s", folder, link)));
}

static uint64_t offset_of(const struct elf_file *file, uint64_t address)
{
	arr_each (segment, file->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	return 0;
}

bool elf_file__address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	arr_each (segment, file->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

void elf_file__string(const struct elf_file *file, uint64_t address, char *text, size_t size)
{
	uint64_t offset = offset_of(file, address);
	ssize_t length = offset ? pread(file->fd, text, size - 1, offset) : 0;

	text[MAX(length, 0)] = '\0';
}

void elf_file__each(struct elf_file *file, void (*visit)(void *context, const struct elf_symbol *),
		    void *context)
{
	const struct elf_file *holder = file->debug ?: file;
	Elf_Scn *section = holder->full_table ?: holder->dynamic_table;
	const Elf_Data *table = read_section(section, MAX_TABLE_BYTES), *names;

	if (!table)
		return;
	names = read_section(elf_getscn(holder->elf, elf64_getshdr(section)->sh_link),
			     MAX_TABLE_BYTES);
	if (!names || ((const char *)names->d_buf)[names->d_size - 1])
		return;
	for (size_t i = 0; i < table->d_size / sizeof(Elf64_Sym); i++) {
		const Elf64_Sym *raw = (const Elf64_Sym *)table->d_buf + i;
		int type = ELF64_ST_TYPE(raw->st_info);

		if ((type != STT_FUNC && type != STT_OBJECT) || raw->st_shndx == SHN_UNDEF ||
		    !raw->st_value || raw->st_name >= names->d_size)
			continue;
		const char *name = (const char *)names->d_buf + raw->st_name;
		visit(context,
		      &(struct elf_symbol){ name, raw->st_value, offset_of(file, raw->st_value),
					    raw->st_size });
	}
}

/* A '.' marks a piece that the compiler split off or specialised, such as "f.cold". */
static bool name_matches(const char *pattern, const char *name)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	if (*pattern != '*')
		return *pattern == *name;
	return strnlen(name, MAX_NAME) < MAX_NAME && !strchr(name, '.');
}

struct search {
	struct elf_symbol *first, *end;
};

static void match_symbol(void *context, const struct elf_symbol *symbol)
{
	struct search *search = context;

	for (struct elf_symbol *wanted = search->first; wanted < search->end; wanted++)
		if (!wanted->address && name_matches(wanted->name, symbol->name))
			*wanted = (struct elf_symbol){ wanted->name, symbol->address,
						       symbol->offset, symbol->size };
}

void elf_file__find(struct elf_file *file, struct elf_symbol *symbols, size_t count)
{
	for (size_t i = 0; i < count; i++)
		symbols[i] = (struct elf_symbol){ .name = symbols[i].name };
	elf_file__each(file, match_symbol, &(struct search){ symbols, symbols + count });
}

static void add_range(void *context, const struct elf_symbol *symbol)
{
	struct elf_file *file = context;
	uint64_t size = symbol->size ?: UNSIZED_BYTES;

	arrput(file->ranges,
	       ((struct range){ symbol->address, symbol->name, MIN(size, UINT32_MAX), false }));
}

/* Of aliases the last one is used, so the plainest name sorts last: "write", not "__write". */
DEFINE_ORDER(by_address, struct range,
	     COMPARE(a->address, b->address)
		     ?: COMPARE(strnlen(b->name, MAX_NAME), strnlen(a->name, MAX_NAME)))

struct demangling {
	char text[MAX_NAME];
	size_t length;
	jmp_buf full;
};

/* A short name can expand without bound. The demangler holds no memory, so it can be left. */
static void add_piece(const char *piece, size_t length, void *context)
{
	struct demangling *result = context;
	size_t kept = MIN(length, sizeof(result->text) - 1 - result->length);

	memcpy(result->text + result->length, piece, kept);
	result->length += kept;
	if (kept < length)
		longjmp(result->full, 1);
}

static void demangle_into(struct demangling *result, const char *name)
{
	if (setjmp(result->full) == 0 &&
	    !cplus_demangle_v3_callback(name, DMGL_NO_OPTS, add_piece, result))
		result->length = 0;
}

static char *demangle(const char *name)
{
	struct demangling result = { .length = 0 };

	if (strnlen(name, MAX_NAME) < MAX_NAME)
		demangle_into(&result, name);
	if (result.length)
		return xasprintf("%.*s", (int)result.length, result.text);
	return xasprintf("%.*s", MAX_NAME - 1, name);
}

const char *elf_file__name(struct elf_file *file, uint64_t address)
{
	if (!file->indexed) {
		elf_file__each(file, add_range, file);
		arr_sort(file->ranges, by_address);
		file->indexed = true;
	}
	ptrdiff_t below = arr_count_leading(each, file->ranges, each->address <= address);
	struct range *range = below ? &file->ranges[below - 1] : NULL;
	if (!range || address - range->address >= range->size)
		return NULL;
	if (!range->demangled) {
		range->name = demangle(range->name);
		range->demangled = true;
	}
	return range->name;
}
