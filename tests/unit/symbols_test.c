#include "support/unit.h"

#include "symbols/code_map.h"
#include "symbols/elf.h"
#include "symbols/kernel.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int mangled(int value) __asm__("_ZN9G1ParTask4workEj");

int mangled(int value)
{
	return value * 3;
}

static int copy_of_self(void)
{
	int self = open("/proc/self/exe", O_RDONLY), copy = memfd_create("elf", 0);

	while (sendfile(copy, self, NULL, 1 << 30) > 0)
		continue;
	close(self);
	return copy;
}

TEST(symbols_are_found_by_name_and_by_address)
{
	struct elf_symbol symbols[] = { { .name = "_ZN9G1ParTask4workEj" },
					{ .name = "_ZN9G1ParTask4workE*" },
					{ .name = "_ZN9G1ParTask4work" } };
	int fd = copy_of_self();
	struct elf_file *file;
	uint64_t address;
	char code[4];

	file = elf_file__open(fd);
	assert_non_null(file);
	elf_file__find(file, symbols, COUNT_OF(symbols));
	assert_int_not_equal(symbols[0].address, 0);
	assert_int_equal(symbols[1].address, symbols[0].address);
	assert_int_equal(symbols[2].address, 0);
	assert_int_equal(pread(fd, code, sizeof(code), symbols[0].offset), sizeof(code));
	assert_memory_equal(code, mangled, sizeof(code));
	assert_true(elf_file__address_of(file, symbols[0].offset, &address));
	assert_int_equal(address, symbols[0].address);
	assert_string_equal(elf_file__name(file, address + symbols[0].size - 1), "G1ParTask::work");
	assert_null(elf_file__name(file, 1ULL << 60));
	elf_file__free(file);
	close(fd);
}

TEST(a_file_that_shrinks_has_no_symbols)
{
	struct elf_symbol symbol = { .name = "main" };
	int fd = copy_of_self();
	struct elf_file *file;

	file = elf_file__open(fd);
	assert_non_null(file);
	assert_int_equal(ftruncate(fd, 10), 0);
	elf_file__find(file, &symbol, 1);
	assert_int_equal(symbol.address, 0);
	elf_file__free(file);
	assert_null(elf_file__open(fd));
	close(fd);
}

/* The section headers are the file's last bytes. */
TEST(damaged_headers_are_survived)
{
	int fd = copy_of_self(), opened = 0;
	off_t size = lseek(fd, 0, SEEK_END);
	uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	unsigned seed = 1;

	for (int round = 0; round < 200; round++) {
		off_t at = round % 4 ? size - 1 - rand_r(&seed) % 256 : rand_r(&seed) % 512;
		uint8_t before = bytes[at];
		struct elf_file *file;

		bytes[at] = rand_r(&seed);
		file = elf_file__open(fd);
		if (file) {
			opened++;
			elf_file__find_debug(file, "/a/b", &(struct process){ .dir = -1 });
			elf_file__name(file, 0x100000);
			elf_file__free(file);
		}
		bytes[at] = before;
	}
	assert_true(opened > 100);
	munmap(bytes, size);
	close(fd);
}

TEST(a_process_s_addresses_get_names)
{
	struct process process;
	struct code_map *map;

	assert_int_equal(process__open(getpid(), &process), 0);
	map = code_map__read(&process);
	process__close(&process);
	assert_string_equal(code_map__name(map, (uintptr_t)mangled), "G1ParTask::work");
	assert_null(code_map__name(map, (uintptr_t)&process));
	code_map__free(map);
}

static struct kernel_symbols *kernel_symbols_of(const char *text)
{
	int fd = memfd_create("kallsyms", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	struct kernel_symbols *symbols;

	dprintf(fd, "%s", text);
	symbols = kernel_symbols__read(path);
	free(path);
	close(fd);
	return symbols;
}

TEST(kernel_functions_get_plain_names)
{
	struct kernel_symbols *symbols = kernel_symbols_of("ffffffffc0000000 t ext4_write\t[ext4]\n"
							   "ffffffff81000000 T schedule\n"
							   "ffffffff810000f0 t __pfx_wait\n"
							   "ffffffff81000100 t wait.isra.0\n"
							   "ffffffff81000180 D jiffies\n");

	assert_string_equal(kernel_symbols__name(symbols, 0xffffffff810000ff), "schedule");
	assert_string_equal(kernel_symbols__name(symbols, 0xffffffff81000190), "wait");
	assert_string_equal(kernel_symbols__name(symbols, 0xffffffffc0000010), "ext4_write");
	assert_null(kernel_symbols__name(symbols, 0xffffffffa0000000));
	assert_null(kernel_symbols__name(symbols, 1));
	kernel_symbols__free(symbols);
	assert_null(kernel_symbols_of("0000000000000000 T schedule\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_are_found_by_name_and_by_address),
		cmocka_unit_test(a_file_that_shrinks_has_no_symbols),
		cmocka_unit_test(damaged_headers_are_survived),
		cmocka_unit_test(a_process_s_addresses_get_names),
		cmocka_unit_test(kernel_functions_get_plain_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
