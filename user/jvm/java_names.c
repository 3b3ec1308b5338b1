#include "jvm/java_names.h"

#define MAX_FIELD_OFFSET 4096
#define MAX_ARRAY_LENGTH (1 << 20)
#define KERNEL_NAME_BYTES 15
/* From JDK 26 the kernel gets a long name's head, two dots, and its tail. */
#define HEAD_BYTES 7
#define TAIL_BYTES 6

enum {
	CODER_LATIN1,
	CODER_UTF16
};

struct characters {
	size_t count;
	uint16_t units[JAVA_NAME_MAX_CHARS];
};

static bool read_at(const struct java_layout *layout, uint64_t address, void *buffer, size_t size)
{
	return layout->memory.read(layout->memory.context, address, buffer, size);
}

/* 0 where it cannot be read. */
static uint64_t number_at(const struct java_layout *layout, uint64_t object, uint64_t offset,
			  size_t size)
{
	uint64_t value = 0;

	return object && read_at(layout, object + offset, &value, size) ? value : 0;
}

static void read_compression(struct java_layout *layout, const struct vmstructs *vm)
{
	static const struct {
		const char *type, *base, *shift;
	} homes[] = { { "Universe", "_narrow_oop._base", "_narrow_oop._shift" },
		      { "CompressedOops", "_narrow_oop._base", "_narrow_oop._shift" },
		      { "CompressedOops", "_base", "_shift" } };

	for (size_t i = 0; i < COUNT_OF(homes); i++) {
		layout->narrow_base |= vmstructs__word(vm, homes[i].type, homes[i].base);
		layout->narrow_shift |= vmstructs__word(vm, homes[i].type, homes[i].shift) % 32;
	}
}

struct java_layout java_layout__read(struct memory memory, const struct vmstructs *vm,
				     const uint64_t fields[JAVA_FIELD_COUNT],
				     const struct description *description)
{
	int64_t object_at = vmstructs__offset(vm, "JavaThread", "_threadObj");
	bool zgc = description->collector == COLLECTOR_ZGC;
	int major = description->jdk_major;
	struct java_layout layout = {
		.memory = memory,
		.object_at = object_at,
		.object_in_handle = major >= 16,
		.narrow = description__flag(description, "UseCompressedOops") > 0,
		.coloured =
			zgc && (major >= 24 || description__flag(description, "ZGenerational") > 0),
		.heals_late = zgc,
		.length_at = 12,
	};

	for (int i = 0; i < JAVA_FIELD_COUNT; i++)
		layout.field_at[i] = number_at(&layout, fields[i], 0, 4) % MAX_FIELD_OFFSET;
	if (description__flag(description, "UseCompactObjectHeaders") > 0)
		layout.length_at = 8;
	else if (description__flag(description, "UseCompressedClassPointers") == 0)
		layout.length_at = 16;
	/* Before JDK 23 the elements began on a word. */
	layout.elements_at = major >= 23 ? layout.length_at + 4 : roundup(layout.length_at + 4, 8);
	read_compression(&layout, vm);
	layout.usable = description->exact && object_at > 0 && layout.field_at[THREAD_NAME] &&
			layout.field_at[THREAD_PEER] && layout.field_at[STRING_VALUE];
	return layout;
}

/* On x86 the address starts right above the one bit, of the four from bit 12, that is set. */
static uint64_t uncoloured(uint64_t reference)
{
#ifdef __x86_64__
	return reference >> (12 + __builtin_ffs((int)(reference >> 12 & 15)));
#else
	return reference >> 16;
#endif
}

static uint64_t wide_reference(const struct java_layout *layout, uint64_t object, uint64_t offset)
{
	uint64_t reference = number_at(layout, object, offset, 8);

	return layout->coloured ? uncoloured(reference) : reference;
}

static uint64_t field(const struct java_layout *layout, uint64_t object, enum java_field which)
{
	if (!layout->narrow)
		return wide_reference(layout, object, layout->field_at[which]);
	uint64_t narrow = number_at(layout, object, layout->field_at[which], 4);

	return narrow ? layout->narrow_base + (narrow << layout->narrow_shift) : 0;
}

/* The Thread points back to its JavaThread, which no other object in its place would. */
static uint64_t thread_object(const struct java_layout *layout, uint64_t java_thread)
{
	uint64_t object = number_at(layout, java_thread, layout->object_at, 8);

	if (layout->object_in_handle)
		object = wide_reference(layout, object, 0);
	return number_at(layout, object, layout->field_at[THREAD_PEER], 8) == java_thread ? object
											  : 0;
}

/* An element has `element_bytes`, and a character has `unit_bytes`. */
static bool read_array(const struct java_layout *layout, uint64_t array, size_t element_bytes,
		       size_t unit_bytes, struct characters *text)
{
	uint64_t length = number_at(layout, array, layout->length_at, 4);
	uint8_t bytes[sizeof(text->units)];

	*text = (struct characters){ MIN(length * element_bytes / unit_bytes,
					 JAVA_NAME_MAX_CHARS) };
	if (!text->count || length > MAX_ARRAY_LENGTH ||
	    !read_at(layout, array + layout->elements_at, bytes, text->count * unit_bytes))
		return false;
	for (size_t i = 0; i < text->count; i++)
		memcpy(&text->units[i], bytes + i * unit_bytes, unit_bytes);
	return true;
}

static bool read_characters(const struct java_layout *layout, uint64_t java_thread,
			    struct characters *text)
{
	uint64_t name = field(layout, thread_object(layout, java_thread), THREAD_NAME);
	uint64_t value = field(layout, name, STRING_VALUE);

	/* JDK 8's strings hold a char[]. In its early updates the name itself is one. */
	if (!layout->field_at[STRING_CODER])
		return read_array(layout, value, 2, 2, text) ||
		       read_array(layout, name, 2, 2, text);
	uint64_t coder = number_at(layout, name, layout->field_at[STRING_CODER], 1);

	return coder <= CODER_UTF16 &&
	       read_array(layout, value, 1, coder == CODER_LATIN1 ? 1 : 2, text);
}

static char *put_utf8(char *end, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*end++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return end;
}

/* NULL for what is no name: it has a control character, or half a surrogate pair. */
static char *to_utf8(const struct characters *text)
{
	char name[3 * JAVA_NAME_MAX_CHARS + 1], *end = name;

	for (size_t i = 0; i < text->count; i++) {
		uint32_t code = text->units[i];
		bool opens_pair = code >> 10 == 0xd800 >> 10;

		if (opens_pair && i + 1 == JAVA_NAME_MAX_CHARS)
			break;
		if (opens_pair && i + 1 < text->count && text->units[i + 1] >> 10 == 0xdc00 >> 10)
			code = 0x10000 + ((code & 0x3ff) << 10 | (text->units[++i] & 0x3ff));
		if (code < ' ' || (code >= 0x7f && code < 0xa0) ||
		    (code >= 0xd800 && code < 0xe000))
			return NULL;
		end = put_utf8(end, code);
	}
	*end = '\0';
	return xstrdup(name);
}

bool java_name__agrees(const char *name, const char *kernel_name)
{
	size_t length = strlen(name), same = 0;

	while (name[same] && name[same] == kernel_name[same])
		same++;
	if (!kernel_name[same])
		return !name[same] || same == KERNEL_NAME_BYTES;
	/* HotSpot encodes each half of a surrogate pair, so from there on the bytes differ. */
	if ((uint8_t)kernel_name[same] == 0xed && (uint8_t)name[same] >= 0xf0)
		return true;
	return length > KERNEL_NAME_BYTES && same >= HEAD_BYTES &&
	       starts_with(kernel_name + HEAD_BYTES, "..") &&
	       strcmp(kernel_name + HEAD_BYTES + 2, name + length - TAIL_BYTES) == 0;
}

char *java_name__read(const struct java_layout *layout, uint64_t java_thread,
		      const char *kernel_name)
{
	struct characters first, second;

	if (!layout->usable || (!kernel_name && layout->heals_late) ||
	    !read_characters(layout, java_thread, &first) ||
	    !read_characters(layout, java_thread, &second) || first.count != second.count ||
	    memcmp(first.units, second.units, sizeof(first.units)) != 0)
		return NULL;
	char *name = to_utf8(&first);

	if (!name || !kernel_name || java_name__agrees(name, kernel_name))
		return name;
	free(name);
	return NULL;
}
