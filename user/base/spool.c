/* Each block is sorted. Reading merges them, and opens a block only once its first key is due. */
#include "base/spool.h"

#include <zstd.h>

#define BLOCK_BYTES (128 << 10)
#define MEMORY_BYTES (2 << 20)
#define PACKING_LEVEL (-15) /* zstd's: speed matters more than size */

/* The head of a record. Its bytes follow. */
struct entry {
	int64_t key, serial;
	size_t size; /* with the head, and padded to keep the next one aligned */
};

struct block {
	struct entry first;
	size_t size, packed_size;
	void *packed; /* NULL where it is in the file */
	off_t offset;
};

struct spool {
	struct spool_store *store;
	struct block *blocks;
	/*
	 * The blocks in the making. Stragglers, with keys below `floor`, are kept apart: each would
	 * hold a whole block open from its own key to that block's.
	 */
	char *filling, *stragglers;
	int64_t floor;
	int64_t count;
};

struct open_block {
	char *bytes, *end;
	struct entry *next;
};

static int compare(const struct entry *a, const struct entry *b)
{
	return COMPARE(a->key, b->key) ?: COMPARE(a->serial, b->serial);
}

DEFINE_ORDER(entries_in_order, const struct entry *, compare(*a, *b))
DEFINE_ORDER(blocks_in_order, struct block, compare(&a->first, &b->first))

void spool_store__release(struct spool_store *store)
{
	if (store->file)
		fclose(store->file);
}

struct spool *spool__new(struct spool_store *store)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	spool->store = store;
	spool->floor = INT64_MIN;
	return spool;
}

/* The file has no name, and only its owner may read it. /tmp is often memory, and so no help. */
static bool write_out(struct spool_store *store, struct block *block)
{
	const char *folder = secure_getenv("TMPDIR") ?: "/var/tmp";

	if (!store->file)
		store->file = fdopen(open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), "r+");
	if (!store->file)
		return false;
	block->offset = lseek(fileno(store->file), 0, SEEK_CUR);
	return write(fileno(store->file), block->packed, block->packed_size) ==
	       (ssize_t)block->packed_size;
}

static void pack_block(struct spool *spool, char *records)
{
	struct block block = { .size = arrlenu(records) };
	size_t room = ZSTD_compressBound(block.size);
	AUTO_ARRAY const struct entry **entries = NULL;
	AUTO_FREE char *sorted = xrealloc(NULL, block.size);
	char *out = sorted;

	for (size_t at = 0; at < block.size; at += arrlast(entries)->size)
		arrput(entries, (const struct entry *)(records + at));
	arr_sort(entries, entries_in_order);
	arr_each (entry, entries)
		out = mempcpy(out, *entry, (*entry)->size);
	memcpy(&block.first, sorted, sizeof(block.first));
	block.packed = xrealloc(NULL, room);
	block.packed_size = ZSTD_compress(block.packed, room, sorted, block.size, PACKING_LEVEL);

	/* With no disk to take it, a block stays in memory: nothing is lost. */
	if (spool->store->memory_bytes >= MEMORY_BYTES && write_out(spool->store, &block)) {
		free(block.packed);
		block.packed = NULL;
	} else {
		block.packed = xrealloc(block.packed, block.packed_size);
		spool->store->memory_bytes += block.packed_size;
	}
	arrput(spool->blocks, block);
	/* The very lowest keys may themselves be stragglers. */
	spool->floor = MAX(spool->floor, entries[arrlen(entries) / 8]->key);
	arr_truncate(records, 0);
}

void *spool__add(struct spool *spool, int64_t key, size_t size)
{
	struct entry head = { key, spool->count++, sizeof(head) + roundup(size, sizeof(int64_t)) };

	if (arrlen(spool->filling) >= BLOCK_BYTES)
		pack_block(spool, spool->filling);
	if (arrlen(spool->stragglers) >= BLOCK_BYTES)
		pack_block(spool, spool->stragglers);
	char **records = key < spool->floor ? &spool->stragglers : &spool->filling;
	char *record = memset(arraddnptr(*records, head.size), 0, head.size);

	return mempcpy(record, &head, sizeof(head));
}

void spool__close(struct spool *spool)
{
	if (arrlen(spool->filling))
		pack_block(spool, spool->filling);
	if (arrlen(spool->stragglers))
		pack_block(spool, spool->stragglers);
	arrfree(spool->filling);
	arrfree(spool->stragglers);
	arr_sort(spool->blocks, blocks_in_order);
}

int64_t spool__count(const struct spool *spool)
{
	return spool ? spool->count : 0;
}

void spool__free(struct spool *spool)
{
	if (!spool)
		return;
	arr_each (block, spool->blocks) {
		if (block->packed)
			spool->store->memory_bytes -= block->packed_size;
		free(block->packed);
	}
	arrfree(spool->blocks);
	arrfree(spool->filling);
	arrfree(spool->stragglers);
	free(spool);
}

/* A report with records missing would be a wrong one, so a failure here ends the program. */
static struct open_block unpack_block(const struct spool_store *store, const struct block *block)
{
	char *bytes = xrealloc(NULL, block->size);
	AUTO_FREE void *from_file = block->packed ? NULL : xrealloc(NULL, block->packed_size);

	if ((from_file &&
	     pread(fileno(store->file), from_file, block->packed_size, block->offset) < 0) ||
	    ZSTD_decompress(bytes, block->size, from_file ?: block->packed, block->packed_size) !=
		    block->size) {
		complain("cannot read back a temporary file: set TMPDIR to a sound disk");
		_exit(EXIT_FAILURE);
	}
	return (struct open_block){ bytes, bytes + block->size, (struct entry *)bytes };
}

static void enqueue(struct spool_reader *reader, struct open_block block)
{
	ptrdiff_t at = arr_count_leading(other, reader->open, compare(other->next, block.next) > 0);

	arrins(reader->open, at, block);
}

void *spool_reader__next(struct spool_reader *reader)
{
	const struct block *blocks = reader->spool->blocks;

	/* Only now is the caller done with the record before. */
	if (arrlen(reader->open)) {
		struct open_block block = arrpop(reader->open);

		block.next = (struct entry *)((char *)block.next + block.next->size);
		if ((char *)block.next < block.end)
			enqueue(reader, block);
		else
			free(block.bytes);
	}
	if (reader->opened < arrlenu(blocks) &&
	    (!arrlen(reader->open) ||
	     compare(&blocks[reader->opened].first, arrlast(reader->open).next) < 0))
		enqueue(reader, unpack_block(reader->spool->store, &blocks[reader->opened++]));
	if (!arrlen(reader->open))
		return NULL;
	reader->count++;
	return arrlast(reader->open).next + 1;
}

void spool_reader__close(struct spool_reader *reader)
{
	arr_each (block, reader->open)
		free(block->bytes);
	arrfree(reader->open);
	reader->spool = NULL;
}
