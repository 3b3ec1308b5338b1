#include <sanitizer/allocator_interface.h>
#include <sys/stat.h>

#include "base/spool.h"
#include "support/scratch.h"
#include "support/unit.h"

/* More than a store keeps in memory, since the noise does not compress. */
#define MANY_RECORDS 3000
#define LARGE_NOISE 8000

struct record {
	int64_t key, serial;
	size_t size;
	unsigned char noise[];
};

static unsigned char noise_at(int64_t serial, size_t at)
{
	uint64_t mixed = ((uint64_t)serial << 32 | at) * 0x9e3779b97f4a7c15;

	return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 56;
}

static void add(struct spool *spool, int64_t key, size_t size)
{
	int64_t serial = spool__count(spool);
	struct record *record = spool__add(spool, key, sizeof(*record) + size);

	*record = (struct record){ key, serial, size };
	for (size_t i = 0; i < size; i++)
		record->noise[i] = noise_at(serial, i);
}

/* Each record must come once and whole: by key, and for equal keys as it was added. */
static void check(const struct spool *spool, int64_t count)
{
	int64_t key = INT64_MIN, serial = -1, seen = 0;

	spool_each (struct record, record, spool) {
		assert_true(record->key > key || (record->key == key && record->serial > serial));
		for (size_t i = 0; i < record->size; i++)
			if (record->noise[i] != noise_at(record->serial, i))
				fail_msg("record %ld is damaged", (long)record->serial);
		key = record->key;
		serial = record->serial;
		seen++;
	}
	assert_int_equal(seen, count);
	assert_int_equal(spool__count(spool), count);
}

TEST(an_empty_spool_and_none_have_no_records)
{
	struct spool_store store = { 0 };
	struct spool *spool = spool__new(&store);

	spool__close(spool);
	check(spool, 0);
	check(NULL, 0);
	spool__free(spool);
	spool__free(NULL);
}

TEST(equal_keys_keep_their_order_across_blocks)
{
	static const int64_t keys[] = { INT64_MAX, 0, INT64_MIN };
	struct spool_store store = { 0 };
	struct spool *spool = spool__new(&store);

	for (int i = 0; i < 30000; i++)
		add(spool, keys[i % 3], 0);
	spool__close(spool);
	check(spool, 30000);
	spool__free(spool);
}

TEST(a_loop_may_break_and_the_next_starts_over)
{
	struct spool_store store = { 0 };
	struct spool *spool = spool__new(&store);

	for (int i = 20000; i > 0; i--)
		add(spool, i, 3);
	spool__close(spool);
	spool_each (struct record, record, spool) {
		assert_int_equal(record->key, 1);
		break;
	}
	check(spool, 20000);
	spool__free(spool);
}

TEST(a_few_records_that_come_very_late_keep_no_blocks_open)
{
	struct spool_store store = { 0 };
	struct spool *spool = spool__new(&store);

	for (int64_t key = 0; key < 50000; key++)
		spool__add(spool, key % 100 ? key : key / 100, 1000);
	spool__close(spool);
	size_t before = __sanitizer_get_current_allocated_bytes(), most = 0;

	spool_each (char, record, spool)
		most = MAX(most, __sanitizer_get_current_allocated_bytes());
	assert_in_range(most - before, 1, 1 << 20);
	spool__free(spool);
	spool_store__release(&store);
}

TEST(any_order_and_size_of_records_comes_back_sorted)
{
	for (unsigned seed = 1; seed <= 40; seed++) {
		struct spool_store store = { 0 };
		struct spool *spool = spool__new(&store);
		unsigned random = seed;
		int count = rand_r(&random) % 8000, disorder = 1 << seed % 16;
		int step = (int)(seed % 3) - 1;

		for (int i = 0; i < count; i++) {
			size_t size = rand_r(&random) % (rand_r(&random) % 4000 ? 100 : 400000);

			add(spool, i * step + rand_r(&random) % disorder, size);
		}
		spool__close(spool);
		check(spool, count);
		spool__free(spool);
		assert_int_equal(store.memory_bytes, 0);
	}
}

/* Fills two spools of one store in turn, and returns the store as it was when they were full. */
static struct spool_store overfill(const char *folder)
{
	struct spool_store store = { 0 };
	struct spool *spools[] = { spool__new(&store), spool__new(&store) };

	setenv("TMPDIR", folder, 1);
	for (int i = 0; i < MANY_RECORDS; i++)
		add(spools[i % 2], i * 7919 % 100, LARGE_NOISE);
	for (int i = 0; i < 2; i++)
		spool__close(spools[i]);
	struct spool_store full = store;

	for (int i = 0; i < 2; i++) {
		check(spools[i], MANY_RECORDS / 2);
		spool__free(spools[i]);
	}
	unsetenv("TMPDIR");
	return full;
}

TEST(what_memory_should_not_hold_goes_to_a_private_file_with_no_name)
{
	struct spool_store store = overfill(".");
	struct stat file;

	assert_true(store.memory_bytes < MANY_RECORDS * LARGE_NOISE / 2);
	assert_non_null(store.file);
	assert_int_equal(fstat(fileno(store.file), &file), 0);
	assert_int_equal(file.st_nlink, 0);
	assert_int_equal(file.st_mode & 077, 0);
	spool_store__release(&store);
}

TEST(with_no_folder_for_the_file_nothing_is_lost)
{
	struct spool_store store = overfill("missing");

	assert_null(store.file);
	assert_true(store.memory_bytes >= (size_t)MANY_RECORDS * LARGE_NOISE);
}

TEST(a_full_disk_loses_nothing)
{
	struct spool_store store = { .file = fopen("/dev/full", "r+e") };
	struct spool *spool = spool__new(&store);

	assert_non_null(store.file);
	for (int i = 0; i < MANY_RECORDS; i++)
		add(spool, i, LARGE_NOISE);
	spool__close(spool);
	check(spool, MANY_RECORDS);
	spool__free(spool);
	spool_store__release(&store);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_spool_and_none_have_no_records),
		cmocka_unit_test(equal_keys_keep_their_order_across_blocks),
		cmocka_unit_test(a_loop_may_break_and_the_next_starts_over),
		cmocka_unit_test(a_few_records_that_come_very_late_keep_no_blocks_open),
		cmocka_unit_test(any_order_and_size_of_records_comes_back_sorted),
		SCRATCH_TEST(what_memory_should_not_hold_goes_to_a_private_file_with_no_name),
		SCRATCH_TEST(with_no_folder_for_the_file_nothing_is_lost),
		cmocka_unit_test(a_full_disk_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
