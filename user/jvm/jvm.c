#include "jvm/jvm.h"

#include "host/procfs.h"
#include "jvm/perfdata.h"
#include "jvm/vmstructs.h"
#include "symbols/elf.h"

#include <pthread.h>

#define MAX_BSS_BYTES (4 << 20)
#define MAX_OPERATIONS 512
/* An object points past its vtable's first two words. */
#define VTABLE_HEADER_BYTES 16

static const struct {
	const char *vtable, *name;
} classes[JVM_CLASS_COUNT] = {
	{ "_ZTV20ConcurrentMarkThread", "G1 Main Concurrent Mark GC Thread" },
	{ "_ZTV24ConcurrentG1RefineThread", "G1 Concurrent Refinement Thread" },
	{ "_ZTV19G1StringDedupThread", "String Deduplication Thread" },
	{ "_ZTV21SurrogateLockerThread", "Surrogate Locker Thread (Concurrent GC)" },
	{ "_ZTV14CompilerThread", "CompilerThread" },
	{ "_ZTV13WatcherThread", "VM Periodic Task Thread" },
	{ "_ZTV13ServiceThread", "Service Thread" },
};

/* Later releases put an underscore before some of these. */
static const char *const java_field_symbols[JAVA_FIELD_COUNT][2] = {
	[THREAD_NAME] = { "_ZN16java_lang_Thread12_name_offsetE" },
	[THREAD_PEER] = { "_ZN16java_lang_Thread13_eetop_offsetE" },
	[STRING_VALUE] = { "_ZN16java_lang_String12value_offsetE",
			   "_ZN16java_lang_String13_value_offsetE" },
	[STRING_CODER] = { "_ZN16java_lang_String12coder_offsetE",
			   "_ZN16java_lang_String13_coder_offsetE" },
};

/* Looked up in one pass, after the roots of vmStructs. */
enum {
	SYMBOL_INITIAL_TIME = ROOT_COUNT,
	SYMBOL_SAFEPOINT_STATE,
	SYMBOL_CURRENT_OPERATION,
	SYMBOL_HEAP_ERRORS,
	SYMBOL_METASPACE_ERRORS,
	SYMBOL_CLASS_SPACE_ERRORS,
	SYMBOL_JAVA_FIELDS,
	SYMBOL_CLASSES = SYMBOL_JAVA_FIELDS + 2 * JAVA_FIELD_COUNT,
	SYMBOL_COUNT = SYMBOL_CLASSES + JVM_CLASS_COUNT,
};

static bool is_library(const char *path, const char *name)
{
	const char *base = strrchr(path, '/');

	if (!base || !starts_with(base + 1, name))
		return false;
	base += 1 + strlen(name);
	return !*base || strcmp(base, " (deleted)") == 0;
}

static void note_libjvm(struct jvm *jvm, const struct mapping *mapping)
{
	if (!jvm->libjvm_path || (mapping->offset == 0 && !jvm->data_start)) {
		free(jvm->libjvm_path);
		jvm->libjvm_path = xstrdup(mapping->path);
		jvm->first = *mapping;
		jvm->first.path = jvm->libjvm_path;
	}
	if (mapping->inode != jvm->first.inode || jvm->statics_start)
		return;
	if (mapping->executable && !jvm->code_start)
		jvm->code_start = mapping->start;
	if (mapping->executable)
		jvm->data_start = mapping->end;
	if (mapping->writable && jvm->data_start)
		jvm->statics_start = mapping->start;
	jvm->data_end = mapping->end;
}

static void note_mapping(void *context, const struct mapping *mapping)
{
	struct jvm *jvm = context;
	const char *path = mapping->path;

	if (!path) {
		/* The zeroed statics follow the file's own, as anonymous memory. */
		if (jvm->statics_start && mapping->start == jvm->data_end && mapping->writable)
			jvm->data_end = MIN(mapping->end, jvm->statics_start + MAX_BSS_BYTES);
	} else if (is_library(path, "libjvm.so")) {
		note_libjvm(jvm, mapping);
	} else if (strstr(path, "/libj9vm")) {
		jvm->openj9 = true;
	} else if (mapping->shared && mapping->writable && strstr(path, "/hsperfdata_")) {
		/* A monitoring tool maps those of other JVMs too. */
		if (!jvm->hsperfdata_path &&
		    atoi(strrchr(path, '/') + 1) == jvm->process->inner_pid)
			jvm->hsperfdata_path = xstrdup(path);
	}
}

/* Names are all that anyone may read. The VM thread is among the oldest, after the GC's. */
static bool has_names_of_a_jvm(const struct process *process)
{
	AUTO_ARRAY int32_t *tids = procfs__numbers(process->dir, "task");
	struct small_file name;

	for (ptrdiff_t i = 0; i < MIN(arrlen(tids), 1024); i++) {
		small_file__read(&name, process->dir, "task/%d/comm", tids[i]);
		if (strcmp(name.text, "VM Thread\n") == 0 ||
		    (i > 0 && strcmp(name.text, "java\n") == 0))
			return true;
	}
	return false;
}

int jvm__open(const struct process *process, struct jvm **opened)
{
	struct jvm *jvm = xcalloc(1, sizeof(*jvm));

	*jvm = (struct jvm){ .process = process, .libjvm_fd = -1, .memory_fd = -1 };
	int status = process__each_mapping(process, note_mapping, jvm);
	jvm->mappings_hidden = status == -EACCES || status == -EPERM;
	/* A program that only reads libjvm, as a debugger does, maps no code of it. */
	if (jvm->mappings_hidden ? !has_names_of_a_jvm(process) : !jvm->statics_start) {
		jvm__free(jvm);
		return -ENOEXEC;
	}
	*opened = jvm;
	return 0;
}

void jvm__free(struct jvm *jvm)
{
	if (!jvm)
		return;
	vmstructs__free(jvm->vm);
	arrfree(jvm->operations);
	close_fd(&jvm->libjvm_fd);
	close_fd(&jvm->memory_fd);
	free(jvm->libjvm_path);
	free(jvm->hsperfdata_path);
	free(jvm);
}

/* The log names an operation by its class, less the "VM_". */
static void keep_operation(void *context, const struct elf_symbol *symbol)
{
	struct jvm *jvm = context;
	struct vm_operation operation = { jvm->bias + symbol->address + VTABLE_HEADER_BYTES };

	if (starts_with(symbol->name, "_ZTV") && arrlen(jvm->operations) < MAX_OPERATIONS &&
	    sscanf(symbol->name, "_ZTV%*[0-9]VM_%47s", operation.name) == 1)
		arrput(jvm->operations, operation);
}

/* The table is several MB, so it is not kept, and JVMs take turns unless one's disk is stuck. */
static void find_symbols(struct jvm *jvm, struct elf_symbol symbols[SYMBOL_COUNT])
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	struct timespec deadline = { .tv_sec = time(NULL) + 2 };
	struct elf_file *file = elf_file__open(jvm->libjvm_fd);
	uint64_t first_address = 0;

	jvm->stripped = !file || !elf_file__find_debug(file, jvm->libjvm_path, jvm->process);
	if (!file)
		return;
	bool locked = pthread_mutex_timedlock(&turn, &deadline) == 0;
	bool placed = elf_file__address_of(file, jvm->first.offset, &first_address);

	jvm->bias = jvm->first.start - first_address;
	if (placed) {
		elf_file__find(file, symbols, SYMBOL_COUNT);
		elf_file__each(file, keep_operation, jvm);
	}
	elf_file__free(file);
	if (locked)
		pthread_mutex_unlock(&turn);
}

static bool read_memory(const void *jvm, uint64_t address, void *buffer, size_t size)
{
	return jvm__read(jvm, address, buffer, size);
}

struct memory jvm__memory(const struct jvm *jvm)
{
	return (struct memory){ read_memory, jvm };
}

void jvm__load(struct jvm *jvm)
{
	struct elf_symbol symbols[SYMBOL_COUNT] = {
		[SYMBOL_INITIAL_TIME].name = "_ZL18initial_time_count",
		[SYMBOL_SAFEPOINT_STATE].name = "_ZN20SafepointSynchronize6_stateE",
		[SYMBOL_CURRENT_OPERATION].name = "_ZN8VMThread17_cur_vm_operationE",
		[SYMBOL_HEAP_ERRORS].name =
			"_ZN10Exceptions37_out_of_memory_error_java_heap_errorsE",
		[SYMBOL_METASPACE_ERRORS].name =
			"_ZN10Exceptions37_out_of_memory_error_metaspace_errorsE",
		[SYMBOL_CLASS_SPACE_ERRORS].name =
			"_ZN10Exceptions43_out_of_memory_error_class_metaspace_errorsE",
	};
	uint64_t addresses[SYMBOL_COUNT];

	/* Unlike a pid, this stays tied to the address space that it was opened on. */
	jvm->memory_fd = openat(jvm->process->dir, "mem", O_RDONLY | O_CLOEXEC);
	jvm->memory_hidden = jvm->memory_fd < 0 && (errno == EACCES || errno == EPERM);
	if (jvm->libjvm_path)
		jvm->libjvm_fd = process__open_mapping(jvm->process, &jvm->first);

	for (size_t i = 0; i < ROOT_COUNT; i++)
		symbols[i].name = vm_root_symbols[i];
	for (size_t i = 0; i < JVM_CLASS_COUNT; i++)
		symbols[SYMBOL_CLASSES + i].name = classes[i].vtable;
	for (size_t i = 0; i < JAVA_FIELD_COUNT; i++) {
		const char *const *names = java_field_symbols[i];

		symbols[SYMBOL_JAVA_FIELDS + 2 * i].name = names[0];
		symbols[SYMBOL_JAVA_FIELDS + 2 * i + 1].name = names[1] ?: names[0];
	}
	find_symbols(jvm, symbols);
	for (size_t i = 0; i < SYMBOL_COUNT; i++)
		addresses[i] = symbols[i].address ? symbols[i].address + jvm->bias : 0;

	jvm->initial_time = addresses[SYMBOL_INITIAL_TIME];
	jvm->safepoint_state = addresses[SYMBOL_SAFEPOINT_STATE];
	jvm->current_operation = addresses[SYMBOL_CURRENT_OPERATION];
	memcpy(jvm->error_counts, addresses + SYMBOL_HEAP_ERRORS, sizeof(jvm->error_counts));
	memcpy(jvm->vtables, addresses + SYMBOL_CLASSES, sizeof(jvm->vtables));
	for (size_t i = 0; i < JAVA_FIELD_COUNT; i++)
		jvm->java_fields[i] = addresses[SYMBOL_JAVA_FIELDS + 2 * i]
					      ?: addresses[SYMBOL_JAVA_FIELDS + 2 * i + 1];
	jvm->vm = vmstructs__read(jvm__memory(jvm), addresses);
}

int64_t jvm__out_of_memory_errors(const struct jvm *jvm)
{
	int64_t errors = UNKNOWN;

	for (size_t i = 0; i < COUNT_OF(jvm->error_counts); i++) {
		uint32_t count;

		if (jvm->error_counts[i] &&
		    jvm__read(jvm, jvm->error_counts[i], &count, sizeof(count)))
			errors = known_sum(errors, count);
	}
	return errors;
}

bool jvm__read(const struct jvm *jvm, uint64_t address, void *buffer, size_t size)
{
	return address <= INT64_MAX &&
	       pread(jvm->memory_fd, buffer, size, (off_t)address) == (ssize_t)size;
}

const char *jvm__name_of_class(const struct jvm *jvm, uint64_t vtable)
{
	for (size_t i = 0; i < JVM_CLASS_COUNT; i++)
		if (vtable == jvm->vtables[i] + VTABLE_HEADER_BYTES)
			return classes[i].name;
	return NULL;
}

/* An stb_ds array of the counters' bytes, from its memory or else from its hsperfdata file. */
static uint8_t *copy_counters(const struct jvm *jvm)
{
	const char *path = jvm->hsperfdata_path;
	off_t start = (off_t)vmstructs__word(jvm->vm, "PerfMemory", "_start");
	AUTO_CLOSE int file = !start && path ? process__open_file(jvm->process, path) : -1;
	int fd = start ? jvm->memory_fd : file;
	uint8_t header[PERFDATA_HEADER_BYTES], *bytes = NULL;

	if (pread(fd, header, sizeof(header), start) != sizeof(header) || !perfdata__used(header))
		return NULL;
	arrsetlen(bytes, perfdata__used(header));
	ssize_t size = pread(fd, bytes, arrlenu(bytes), start);
	arr_truncate(bytes, MAX(size, 0));
	return bytes;
}

static uint64_t address_in_counters(const struct jvm *jvm, size_t offset)
{
	uint64_t start = vmstructs__word(jvm->vm, "PerfMemory", "_start");

	return start && offset ? start + offset : 0;
}

uint64_t jvm__counter_address(const struct jvm *jvm, const char *name)
{
	AUTO_ARRAY uint8_t *counters = copy_counters(jvm);

	return address_in_counters(jvm, perfdata__offset(counters, arrlenu(counters), name));
}

uint64_t jvm__text_counter_address(const struct jvm *jvm, const char *name, size_t size)
{
	AUTO_ARRAY uint8_t *counters = copy_counters(jvm);

	return address_in_counters(jvm,
				   perfdata__text_offset(counters, arrlenu(counters), name, size));
}

int64_t jvm__counter(const struct jvm *jvm, const char *name)
{
	AUTO_ARRAY uint8_t *counters = copy_counters(jvm);

	return perfdata__number(counters, arrlenu(counters), name);
}

char *jvm__counter_text(const struct jvm *jvm, const char *name)
{
	AUTO_ARRAY uint8_t *counters = copy_counters(jvm);

	return perfdata__text(counters, arrlenu(counters), name);
}
