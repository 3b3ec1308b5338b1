#include "jvm/perfdata.h"

/* Both are in the JVM's byte order, which is ours. */
struct header {
	uint8_t magic[4];
	uint8_t byte_order, major, minor, accessible;
	uint32_t used, overflow;
	int64_t modified;
	uint32_t first_entry, entry_count;
};

struct entry {
	uint32_t length, name_offset, vector_length;
	uint8_t type, flags, units, variability;
	uint32_t value_offset;
};

_Static_assert(sizeof(struct header) == PERFDATA_HEADER_BYTES, "the layout is HotSpot's");

size_t perfdata__used(const uint8_t bytes[PERFDATA_HEADER_BYTES])
{
	struct header header;

	memcpy(&header, bytes, sizeof(header));
	if (memcmp(header.magic, "\xca\xfe\xc0\xc0", 4) || header.used < sizeof(header))
		return 0;
	return MIN(header.used, PERFDATA_MAX_BYTES);
}

/* The offset of the value, or 0. `*room` is how much of its entry lies from there on. */
static size_t find(const uint8_t *bytes, size_t size, const char *name, uint8_t type, size_t *room)
{
	size_t name_size = strlen(name) + 1;
	struct header header;
	struct entry entry;

	if (size < sizeof(header) || !perfdata__used(bytes))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	for (size_t at = header.first_entry; at + sizeof(entry) <= size; at += entry.length) {
		memcpy(&entry, bytes + at, sizeof(entry));
		if (entry.length < sizeof(entry) || entry.length > size - at)
			break;
		if (entry.type == type && entry.name_offset + name_size <= entry.length &&
		    entry.value_offset < entry.length &&
		    memcmp(bytes + at + entry.name_offset, name, name_size) == 0) {
			*room = entry.length - entry.value_offset;
			return at + entry.value_offset;
		}
	}
	return 0;
}

size_t perfdata__offset(const uint8_t *bytes, size_t size, const char *name)
{
	size_t room = 0, offset = find(bytes, size, name, 'J', &room);

	return room >= sizeof(int64_t) ? offset : 0;
}

int64_t perfdata__number(const uint8_t *bytes, size_t size, const char *name)
{
	size_t offset = perfdata__offset(bytes, size, name);
	int64_t value = UNKNOWN;

	if (offset)
		memcpy(&value, bytes + offset, sizeof(value));
	return value;
}

size_t perfdata__text_offset(const uint8_t *bytes, size_t size, const char *name, size_t least_room)
{
	size_t room = 0, offset = find(bytes, size, name, 'B', &room);

	return room >= least_room ? offset : 0;
}

char *perfdata__text(const uint8_t *bytes, size_t size, const char *name)
{
	size_t room = 0, offset = find(bytes, size, name, 'B', &room);

	if (!offset || !bytes[offset])
		return NULL;
	const char *text = (const char *)bytes + offset;
	return xasprintf("%.*s", (int)strnlen(text, room), text);
}
