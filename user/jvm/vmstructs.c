#include "jvm/vmstructs.h"

/* Several times what any JDK has. */
#define MAX_ROWS 8192
#define MAX_ROW_BYTES 128
#define MAX_NAME 96
#define MAX_ARGUMENTS 4096
#define MAX_TEXT 1024

#define PAGE 4096
#define PTHREAD_WORDS 160
#define STACK_MARGIN (64 << 10)

/* A flag's origin, and the bit that outlives a later adjustment by ergonomics. */
#define ORIGIN_MASK 15
#define ORIGINS_OF_USER (1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 6)
#define WAS_ON_COMMAND_LINE (1 << 17)

const char *const vm_root_symbols[ROOT_COUNT] = {
	[ROOT_FIELDS] = "gHotSpotVMStructs",
	[ROOT_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[ROOT_FIELD_TYPE_NAME] = "gHotSpotVMStructEntryTypeNameOffset",
	[ROOT_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[ROOT_FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[ROOT_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[ROOT_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[ROOT_TYPES] = "gHotSpotVMTypes",
	[ROOT_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[ROOT_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[ROOT_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

struct field {
	char *key; /* "Type::field" */
	bool is_static;
	uint64_t place;
};

struct vmstructs {
	struct memory memory;
	uint64_t roots[ROOT_COUNT]; /* their values */
	struct field *fields;
	int64_t osthread_at, thread_id_at, thread_name_at;
};

static bool read_bytes(const struct vmstructs *vm, uint64_t address, void *buffer, size_t size)
{
	return vm->memory.read(vm->memory.context, address, buffer, size);
}

/* 0 where it cannot be read. Both supported architectures are little-endian. */
static uint64_t read_number(const struct vmstructs *vm, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return address && read_bytes(vm, address, &value, size) ? value : 0;
}

/* Cuts a longer string. It reads a page at a time, since the next one may not be mapped. */
static bool read_text(const struct vmstructs *vm, uint64_t address, char *text, size_t size)
{
	for (size_t done = 0, piece; done < size - 1; done += piece) {
		piece = MIN(size - 1 - done, PAGE - (address + done) % PAGE);
		if (!address || !read_bytes(vm, address + done, text + done, piece)) {
			text[0] = '\0';
			return false;
		}
		if (memchr(text + done, 0, piece))
			break;
	}
	text[size - 1] = '\0';
	return true;
}

struct row {
	uint8_t bytes[MAX_ROW_BYTES];
	size_t size;
};

static bool read_row(const struct vmstructs *vm, uint64_t table, uint64_t stride, uint64_t index,
		     struct row *row)
{
	row->size = stride;
	return stride && stride <= MAX_ROW_BYTES && index < MAX_ROWS &&
	       read_bytes(vm, table + index * stride, row->bytes, stride);
}

static uint64_t cell(const struct row *row, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset < row->size && size <= row->size - offset)
		memcpy(&value, row->bytes + offset, size);
	return value;
}

static void read_fields(struct vmstructs *vm)
{
	const uint64_t *root = vm->roots;
	char type[MAX_NAME] = "", name[MAX_NAME];
	uint64_t last_type = 0;
	struct row row;

	for (size_t i = 0; read_row(vm, root[ROOT_FIELDS], root[ROOT_FIELD_STRIDE], i, &row); i++) {
		uint64_t type_at = cell(&row, root[ROOT_FIELD_TYPE_NAME], 8);
		struct field field = { .is_static = cell(&row, root[ROOT_FIELD_IS_STATIC], 4) };

		if (!type_at || (type_at != last_type && !read_text(vm, type_at, type, MAX_NAME)) ||
		    !read_text(vm, cell(&row, root[ROOT_FIELD_NAME], 8), name, MAX_NAME))
			break;
		last_type = type_at;
		field.key = xasprintf("%s::%s", type, name);
		field.place = cell(
			&row, root[field.is_static ? ROOT_FIELD_ADDRESS : ROOT_FIELD_OFFSET], 8);
		arrput(vm->fields, field);
	}
}

static const struct field *find_field(const struct vmstructs *vm, const char *type,
				      const char *name, bool is_static)
{
	char key[2 * MAX_NAME + 2];

	if (!vm)
		return NULL;
	snprintf(key, sizeof(key), "%s::%s", type, name);
	arr_each (field, vm->fields)
		if (field->is_static == is_static && strcmp(field->key, key) == 0)
			return field;
	return NULL;
}

int64_t vmstructs__offset(const struct vmstructs *vm, const char *type, const char *name)
{
	const struct field *field = find_field(vm, type, name, false);

	return field && field->place <= INT32_MAX ? (int64_t)field->place : -1;
}

static uint64_t static_address(const struct vmstructs *vm, const char *type, const char *name)
{
	const struct field *field = find_field(vm, type, name, true);

	return field ? field->place : 0;
}

struct vmstructs *vmstructs__read(struct memory memory, const uint64_t roots[ROOT_COUNT])
{
	struct vmstructs *vm = xcalloc(1, sizeof(*vm));

	vm->memory = memory;
	for (int i = 0; i < ROOT_COUNT; i++)
		vm->roots[i] = read_number(vm, roots[i], 8);
	read_fields(vm);
	if (!vm->fields) {
		free(vm);
		return NULL;
	}
	vm->osthread_at = MAX(vmstructs__offset(vm, "JavaThread", "_osthread"),
			      vmstructs__offset(vm, "Thread", "_osthread"));
	vm->thread_id_at = vmstructs__offset(vm, "OSThread", "_thread_id");
	vm->thread_name_at = vmstructs__offset(vm, "NamedThread", "_name");
	return vm;
}

void vmstructs__free(struct vmstructs *vm)
{
	if (!vm)
		return;
	arr_each (field, vm->fields)
		free(field->key);
	arrfree(vm->fields);
	free(vm);
}

uint64_t vmstructs__word(const struct vmstructs *vm, const char *type, const char *name)
{
	return read_number(vm, static_address(vm, type, name), 8);
}

char *vmstructs__text(const struct vmstructs *vm, const char *type, const char *name)
{
	char text[MAX_TEXT];

	if (!vm || !read_text(vm, vmstructs__word(vm, type, name), text, sizeof(text)) || !*text)
		return NULL;
	return xstrdup(text);
}

bool vmstructs__arguments(const struct vmstructs *vm, char ***arguments)
{
	uint64_t count_at = static_address(vm, "Arguments", "_num_jvm_args");
	uint64_t array = vmstructs__word(vm, "Arguments", "_jvm_args_array");
	char text[MAX_TEXT];
	uint32_t count;

	if (!count_at || !read_bytes(vm, count_at, &count, sizeof(count)))
		return false;
	for (uint64_t i = 0; i < MIN(count, MAX_ARGUMENTS); i++)
		if (read_text(vm, read_number(vm, array + 8 * i, 8), text, sizeof(text)))
			arrput(*arguments, xstrdup(text));
	return true;
}

static uint64_t size_of_type(const struct vmstructs *vm, const char *type)
{
	const uint64_t *root = vm->roots;
	char name[MAX_NAME];
	struct row row;

	for (size_t i = 0; read_row(vm, root[ROOT_TYPES], root[ROOT_TYPE_STRIDE], i, &row); i++) {
		if (!read_text(vm, cell(&row, root[ROOT_TYPE_NAME], 8), name, sizeof(name)))
			break;
		if (strcmp(name, type) == 0)
			return cell(&row, root[ROOT_TYPE_SIZE], 8);
	}
	return 0;
}

static void read_flag(const struct vmstructs *vm, struct vm_flag *flag, uint64_t address,
		      uint32_t bits)
{
	uint64_t value = 0;

	flag->known = address && read_bytes(vm, address, &value, flag->size);
	flag->value = flag->size == 4 ? (int32_t)value : (int64_t)value;
	flag->given = (bits & WAS_ON_COMMAND_LINE) || (ORIGINS_OF_USER >> (bits & ORIGIN_MASK) & 1);
}

bool vmstructs__flags(const struct vmstructs *vm, struct vm_flag *flags, size_t count)
{
	const char *type = static_address(vm, "JVMFlag", "flags") ? "JVMFlag" : "Flag";
	uint64_t table = vmstructs__word(vm, type, "flags");
	uint64_t rows = vmstructs__word(vm, type, "numFlags");
	int64_t name_at = vmstructs__offset(vm, type, "_name");
	int64_t value_at = vmstructs__offset(vm, type, "_addr");
	int64_t bits_at = vmstructs__offset(vm, type, "_flags");
	char name[MAX_NAME];
	struct row row;
	bool any = false;

	if (!table || name_at < 0 || value_at < 0)
		return false;
	uint64_t stride = size_of_type(vm, type);
	for (size_t i = 0; i < rows && read_row(vm, table, stride, i, &row); i++) {
		any |= read_text(vm, cell(&row, name_at, 8), name, sizeof(name));
		for (struct vm_flag *flag = flags; flag < flags + count; flag++)
			if (strcmp(flag->name, name) == 0)
				read_flag(vm, flag, cell(&row, value_at, 8),
					  cell(&row, bits_at, 4));
	}
	return any;
}

static bool is_thread_object(const struct vmstructs *vm, const struct thread_search *search,
			     uint64_t object, int32_t tid, struct vm_thread *thread)
{
	if (object < PAGE || object % 8)
		return false;
	thread->vtable = read_number(vm, object, 8);
	if (thread->vtable < search->vtables_start || thread->vtable >= search->vtables_end)
		return false;
	uint64_t osthread = read_number(vm, object + vm->osthread_at, 8);
	return osthread && read_number(vm, osthread + vm->thread_id_at, 4) == (uint32_t)tid;
}

/* HotSpot stores its Thread with pthread_setspecific(), in the same slot for every thread. */
bool vmstructs__thread(const struct vmstructs *vm, struct thread_search *search,
		       uint64_t robust_list, int32_t tid, struct vm_thread *thread)
{
	uint64_t words[PTHREAD_WORDS];

	if (!vm || vm->osthread_at < 0 || vm->thread_id_at < 0 || vm->thread_name_at < 0 ||
	    !read_bytes(vm, robust_list, words, sizeof(words)))
		return false;
	for (size_t i = 0; i < PTHREAD_WORDS; i++) {
		size_t slot = (search->slot + i) % PTHREAD_WORDS;
		uint64_t object = words[slot];
		/* The block tops the thread's stack, whose stale words can pass for an object. */
		bool on_stack = robust_list + sizeof(words) - object < STACK_MARGIN;

		if (on_stack || !is_thread_object(vm, search, object, tid, thread))
			continue;
		search->slot = slot;
		thread->address = object;
		read_text(vm, read_number(vm, object + vm->thread_name_at, 8), thread->name,
			  sizeof(thread->name));
		return true;
	}
	return false;
}
