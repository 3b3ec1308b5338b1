/*
 * A JVM's memory, and the options found there. Random bytes would never form a table, so the input
 * is a list of changes to a small, valid image: two bytes of offset, one of length, then the bytes.
 */
#include "jvm/java_names.h"
#include "jvm/log_files.h"

#include <assert.h>

#define BASE 0x10000
#define TID 77
#define JAVA_NAME "pool-1-long-thread-7"
#define WORDS(...) put((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
#define FIELD(type, name, offset) text(type), text(name), 0, offset
#define STATIC(type, name, value) text(type), text(name), 1, word(value)

static uint8_t valid[4096], image[sizeof(valid)];
static uint64_t roots[ROOT_COUNT], robust_list, java_fields[JAVA_FIELD_COUNT];
static size_t used;

static uint64_t put(const void *bytes, size_t size)
{
	uint64_t address = BASE + used;

	assert(used + size <= sizeof(valid));
	memcpy(valid + used, bytes, size);
	used += roundup(size, 8);
	return address;
}

static uint64_t text(const char *string)
{
	return put(string, strlen(string) + 1);
}

static uint64_t word(uint64_t value)
{
	return put(&value, sizeof(value));
}

/* A JavaThread, and the Thread, String and byte[] that it leads to through a handle. */
static uint64_t build_thread(void)
{
	static const uint64_t offsets[JAVA_FIELD_COUNT] = {
		[THREAD_NAME] = 24, [THREAD_PEER] = 16, [STRING_VALUE] = 16, [STRING_CODER] = 12
	};
	uint64_t array = WORDS(1, 2 * strlen(JAVA_NAME) << 32);
	uint64_t name, object, thread;

	put(u"" JAVA_NAME, sizeof(u"" JAVA_NAME));
	name = WORDS(1, 1ULL << 32, array);
	object = WORDS(1, 0, 0, name);
	thread = WORDS(BASE, word(TID), text("VM Thread"), word(object));
	memcpy(valid + (object - BASE) + offsets[THREAD_PEER], &thread, sizeof(thread));
	for (int i = 0; i < JAVA_FIELD_COUNT; i++)
		java_fields[i] = word(offsets[i]);
	return thread;
}

static void build(void)
{
	/* Far enough below the thread object that the object is not on its stack. */
	robust_list = put((uint64_t[160]){ 0 }, 160 * sizeof(uint64_t));
	word(0);
	uint64_t thread = build_thread();
	memcpy(valid + 80, &thread, sizeof(thread));

	uint64_t flags = WORDS(text("ConcGCThreads"), word(3), 1, text("UseZGC"), word(1), 5);
	uint64_t options = WORDS(text("-Xlog:gc*,safepoint=debug:file=\"/a/gc-%p.log\":time,tn"),
				 text("-Xloggc:/dev/fd/1"), text("-XX:MaxHeapSize=1g"));
	uint64_t fields =
		WORDS(FIELD("JVMFlag", "_name", 0), FIELD("JVMFlag", "_addr", 8),
		      FIELD("JVMFlag", "_flags", 16), STATIC("JVMFlag", "flags", flags),
		      STATIC("JVMFlag", "numFlags", 2), STATIC("Arguments", "_num_jvm_args", 3),
		      STATIC("Arguments", "_jvm_args_array", options),
		      STATIC("V", "r", text("25.1-b1")), FIELD("Thread", "_osthread", 8),
		      FIELD("OSThread", "_thread_id", 0), FIELD("NamedThread", "_name", 16),
		      FIELD("JavaThread", "_threadObj", 24), STATIC("CompressedOops", "_base", 0),
		      STATIC("CompressedOops", "_shift", 0), 0, 0, 0, 0);
	uint64_t values[ROOT_COUNT] = { fields, 32, 0,	8,
					16,	24, 24, WORDS(text("JVMFlag"), 24, 0, 0),
					16,	0,  8 };

	for (int i = 0; i < ROOT_COUNT; i++)
		roots[i] = word(values[i]);
}

static bool read_image(const void *context, uint64_t address, void *buffer, size_t size)
{
	uint64_t offset = address - BASE;

	if (offset > sizeof(image) || size > sizeof(image) - offset)
		return false;
	memcpy(buffer, (const uint8_t *)context + offset, size);
	return true;
}

/* As each kind of JVM would have laid the objects out. Returns whether any gave the right name. */
static bool read_names(const struct vmstructs *vm, uint64_t thread)
{
	struct vm_flag narrow = { "UseCompressedOops", 1, .value = true };
	bool found = false;

	for (int kind = 0; kind < 8; kind++) {
		struct description description = { .exact = true,
						   .jdk_major = kind & 1 ? 25 : 11,
						   .collector = kind & 2 ? COLLECTOR_ZGC
									 : COLLECTOR_G1 };

		if (kind & 4)
			arrput(description.flags, narrow);
		struct java_layout layout = java_layout__read((struct memory){ read_image, image },
							      vm, java_fields, &description);
		AUTO_FREE char *name = java_name__read(&layout, thread, "pool-1-long-thr");
		AUTO_FREE char *unchecked = java_name__read(&layout, thread, NULL);

		assert(!name || starts_with(name, "pool-1-long-thr"));
		assert(!unchecked || (!strpbrk(unchecked, "\n\033") &&
				      strlen(unchecked) <= 3UL * JAVA_NAME_MAX_CHARS));
		found |= name && strcmp(name, JAVA_NAME) == 0;
		arrfree(description.flags);
	}
	return found;
}

/* Returns whether it found all that the valid image holds. */
static bool read_all(void)
{
	struct vmstructs *vm = vmstructs__read((struct memory){ read_image, image }, roots);
	struct vm_flag flags[] = { { .name = "ConcGCThreads", .size = 4 },
				   { .name = "UseZGC", .size = 1 } };
	struct thread_search search = { BASE, BASE + 8, 0 };
	struct description description = { 0 };
	char **options = NULL, *release = vmstructs__text(vm, "V", "r");
	struct vm_thread thread;
	bool whole = vmstructs__flags(vm, flags, COUNT_OF(flags)) && flags[0].value == 3 &&
		     flags[0].given && !flags[1].given;

	whole &= vmstructs__thread(vm, &search, robust_list, TID, &thread) &&
		 strcmp(thread.name, "VM Thread") == 0 && read_names(vm, thread.address);
	vmstructs__arguments(vm, &options);
	description__set_version(&description, release ? release : "");
	description__add_options(&description, options);
	whole &= arrlen(description.logs.outputs) == 2 && description.jdk_major == 8;
	arr_each (output, description.logs.outputs) {
		log_output__descriptor(output);
		arr_each (option, options)
			log_output__match(output, *option);
	}
	arr_each (option, options) {
		log_record__uptime(*option, strlen(*option), 0);
		free(*option);
	}
	arrfree(options);
	description__free(&description);
	free(release);
	vmstructs__free(vm);
	return whole;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!used) {
		build();
		memcpy(image, valid, sizeof(image));
		if (!read_all())
			abort();
	}
	memcpy(image, valid, sizeof(image));
	for (size_t at = 0, length; at + 3 <= size; at += 3 + length) {
		size_t offset = (bytes[at] | bytes[at + 1] << 8) % used;

		length = MIN(MIN(bytes[at + 2], size - at - 3), sizeof(image) - offset);
		memcpy(image + offset, bytes + at + 3, length);
	}
	read_all();
	return 0;
}
