#include "symbols/kernel.h"

#include "host/procfs.h"

/* kallsyms gives no sizes. Past this, an address belongs to code that it does not list. */
#define MAX_FUNCTION_BYTES (1 << 17)

struct __attribute__((packed)) function {
	uint64_t address;
	uint32_t name; /* an index into `names` */
};

struct kernel_symbols {
	struct function *functions;
	char *names;
};

/* Code only, without the padding symbol that newer kernels put before each function. */
static void add_line(void *context, char *line)
{
	struct kernel_symbols *symbols = context;
	char *rest;
	struct function function = { strtoull(line, &rest, 16), arrlen(symbols->names) };

	if (!function.address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
		return;
	rest += 3;
	if (starts_with(rest, "__pfx_") || starts_with(rest, "__cfi_"))
		return;
	/* "f.isra.0" and "f.cold" are f to a reader. */
	size_t length = strcspn(rest, ". \t");
	if (!length)
		return;
	arr_append(symbols->names, rest, length);
	arrput(symbols->names, '\0');
	arrput(symbols->functions, function);
}

DEFINE_ORDER(by_address, struct function, COMPARE(a->address, b->address))

struct kernel_symbols *kernel_symbols__read(const char *path)
{
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));

	procfs__each_line(AT_FDCWD, path, add_line, symbols);
	if (!symbols->functions) {
		kernel_symbols__free(symbols);
		return NULL;
	}
	arr_sort(symbols->functions, by_address);
	return symbols;
}

const char *kernel_symbols__name(const struct kernel_symbols *symbols, uint64_t address)
{
	if (!symbols)
		return NULL;
	ptrdiff_t below = arr_count_leading(each, symbols->functions, each->address <= address);
	if (!below || address - symbols->functions[below - 1].address >= MAX_FUNCTION_BYTES)
		return NULL;
	return symbols->names + symbols->functions[below - 1].name;
}

void kernel_symbols__free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	arrfree(symbols->functions);
	arrfree(symbols->names);
	free(symbols);
}
