#include "jvm/description.h"

#include "host/procfs.h"

#include <ctype.h>

#define MAX_COMMAND_LINE (1 << 20)
#define MAX_NAME 200

/* How many bytes of a flag are read. */
#define BOOLEAN 1
#define NUMBER 4
#define BYTES 8

/* With those that choose a collector, all that may reach a recording. */
static const struct vm_flag wanted[] = {
	{ "ParallelGCThreads", NUMBER },
	{ "ConcGCThreads", NUMBER },
	{ "ActiveProcessorCount", NUMBER },
	{ "CICompilerCount", NUMBER },
	{ "TieredStopAtLevel", NUMBER },
	{ "MinHeapFreeRatio", NUMBER },
	{ "MaxHeapFreeRatio", NUMBER },
	{ "NewRatio", NUMBER },
	{ "SurvivorRatio", NUMBER },
	{ "MaxTenuringThreshold", NUMBER },
	{ "MaxGCPauseMillis", NUMBER },
	{ "InitiatingHeapOccupancyPercent", NUMBER },
	{ "G1ReservePercent", NUMBER },
	{ "CMSInitiatingOccupancyFraction", NUMBER },
	{ "GCLockerRetryAllocationCount", NUMBER },
	{ "InitialHeapSize", BYTES },
	{ "MinHeapSize", BYTES },
	{ "MaxHeapSize", BYTES },
	{ "SoftMaxHeapSize", BYTES },
	{ "NewSize", BYTES },
	{ "MaxNewSize", BYTES },
	{ "G1HeapRegionSize", BYTES },
	{ "MetaspaceSize", BYTES },
	{ "MaxMetaspaceSize", BYTES },
	{ "CompressedClassSpaceSize", BYTES },
	{ "PermSize", BYTES },
	{ "MaxPermSize", BYTES },
	{ "ReservedCodeCacheSize", BYTES },
	{ "MaxDirectMemorySize", BYTES },
	{ "G1UseAdaptiveIHOP", BOOLEAN },
	{ "UseCMSInitiatingOccupancyOnly", BOOLEAN },
	{ "DisableExplicitGC", BOOLEAN },
	{ "ExplicitGCInvokesConcurrent", BOOLEAN },
	{ "ParallelRefProcEnabled", BOOLEAN },
	{ "UseBiasedLocking", BOOLEAN },
	{ "HeapDumpOnOutOfMemoryError", BOOLEAN },
	{ "CMSScavengeBeforeRemark", BOOLEAN },
	{ "CMSClassUnloadingEnabled", BOOLEAN },
	{ "SafepointTimeout", BOOLEAN },
	{ "UseCompressedOops", BOOLEAN },
	{ "UseCompressedClassPointers", BOOLEAN },
	{ "UseCompactObjectHeaders", BOOLEAN },
	{ "AlwaysPreTouch", BOOLEAN },
	{ "PerfDisableSharedMem", BOOLEAN },
	{ "UsePerfData", BOOLEAN },
	{ "UseTransparentHugePages", BOOLEAN },
	{ "UseCountedLoopSafepoints", BOOLEAN },
	{ "UseDynamicNumberOfGCThreads", BOOLEAN },
	{ "ZUncommit", BOOLEAN },
	{ "ZGenerational", BOOLEAN },
	{ "ShenandoahUncommit", BOOLEAN },
	{ "PrintGC", BOOLEAN },
	{ "PrintGCDetails", BOOLEAN },
	{ "PrintGCTimeStamps", BOOLEAN },
	{ "PrintGCDateStamps", BOOLEAN },
};

/* An stb_ds array. */
static struct vm_flag *wanted_flags(void)
{
	struct vm_flag *flags = NULL;

	arr_append(flags, wanted, COUNT_OF(wanted));
	for (enum collector each = 0; each < COLLECTOR_COUNT; each++)
		for (size_t i = 0; i < COUNT_OF(collectors->flags) && collectors[each].flags[i];
		     i++)
			arrput(flags, ((struct vm_flag){ collectors[each].flags[i], BOOLEAN }));
	return flags;
}

/* Without its folder or module. */
static char *short_name(const char *text, size_t length)
{
	const char *slash = memrchr(text, '/', length), *name = slash ? slash + 1 : text;

	length -= name - text;
	return length ? xasprintf("%.*s", (int)MIN(length, MAX_NAME), name) : NULL;
}

/* Whether the word after this option of the launcher is its value. */
static bool takes_value(const char *option)
{
	static const char *const options[] = { "-cp",		"-classpath",
					       "--class-path",	"-p",
					       "--module-path", "--upgrade-module-path",
					       "--add-modules", "--limit-modules",
					       "--add-opens",	"--add-exports",
					       "--add-reads",	"--patch-module",
					       "--source",	"--enable-native-access" };

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strcmp(option, options[i]) == 0)
			return true;
	return false;
}

char *command_line__split(char *const *words, char ***options)
{
	bool hidden_options = false;

	for (ptrdiff_t i = 1; i < arrlen(words); i++) {
		const char *word = words[i];

		if (takes_value(word))
			i++;
		else if (word[0] == '@')
			hidden_options = true;
		else if (word[0] == '-' && !starts_with(word, "--module="))
			arrput(*options, words[i]);
		/* A file of options may name the main class, and this be the program's secret. */
		else if (hidden_options && strcmp(words[i - 1], "-jar"))
			return NULL;
		else
			return short_name(word, strlen(word));
	}
	return NULL;
}

/* The name may be followed by "=VALUE". */
static struct vm_flag *find_flag(struct vm_flag *flags, const char *name)
{
	size_t length = strcspn(name, "=");

	arr_each (flag, flags)
		if (strncmp(flag->name, name, length) == 0 && !flag->name[length])
			return flag;
	return NULL;
}

int64_t description__flag(const struct description *description, const char *name)
{
	const struct vm_flag *flag = find_flag(description->flags, name);

	return flag ? flag->value : UNKNOWN;
}

static bool is_on(const struct description *description, const char *name)
{
	return name && description__flag(description, name) > 0;
}

static int64_t parse_size(const char *text)
{
	static const char units[] = "kmgt";
	char *end;
	int64_t value = strtoll(text, &end, 10);
	const char *unit = *end ? strchr(units, tolower((uint8_t)*end)) : NULL;

	if (end == text || (unit ? end[1] : end[0]))
		return UNKNOWN;
	int64_t factor = unit ? 1LL << 10 * (unit - units + 1) : 1;
	return __builtin_mul_overflow(value, factor, &value) ? UNKNOWN : value;
}

/* JDK 8 forgets who set a flag once it has rounded the value, so the options count as well. */
static void give_flag(struct description *description, const char *name, int64_t value)
{
	AUTO_ARRAY struct vm_flag *kinds = wanted_flags();
	struct vm_flag *kind = find_flag(kinds, name), *flag = find_flag(description->flags, name);

	if (value == UNKNOWN || (!flag && (!kind || description->exact)))
		return;
	if (!flag) {
		arrput(description->flags, *kind);
		flag = &arrlast(description->flags);
	}
	flag->known = flag->given = true;
	if (!description->exact)
		flag->value = value;
}

static void add_option(struct description *description, const char *option)
{
	static const struct {
		const char *option, *flag;
	} sizes[] = { { "-Xmx", "MaxHeapSize" },
		      { "-Xms", "InitialHeapSize" },
		      { "-Xmn", "NewSize" },
		      { "-Xmn", "MaxNewSize" } };
	const char *value = strchr(option, '=');

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (starts_with(option, sizes[i].option))
			give_flag(description, sizes[i].flag, parse_size(option + 4));
	if (!value && (starts_with(option, "-XX:+") || starts_with(option, "-XX:-")))
		give_flag(description, option + 5, option[4] == '+');
	else if (starts_with(option, "-XX:") && value)
		give_flag(description, option + 4, parse_size(value + 1));
}

void description__add_options(struct description *description, char *const *options)
{
	arr_each (option, options)
		add_option(description, *option);
	for (enum collector each = 0; each < COLLECTOR_COUNT; each++)
		for (size_t i = 0; i < COUNT_OF(collectors->flags); i++)
			if (is_on(description, collectors[each].flags[i]))
				description->collector = each;
	/* JDK 8 sets no flag where it settles on Serial by itself. */
	if (!description->collector && description->exact && description->jdk_major <= 8)
		description->collector = COLLECTOR_SERIAL;

	struct print_flags print = {
		.legacy = description->jdk_major && description->jdk_major <= 8,
		.gc = is_on(description, "PrintGC"),
		.details = is_on(description, "PrintGCDetails"),
		.stamps = is_on(description, "PrintGCTimeStamps") ||
			  is_on(description, "PrintGCDateStamps"),
	};
	description->logs = log_options__parse(options, &print);
	if (description->logs.async)
		arrput(description->flags, ((struct vm_flag){ "Xlog:async", 1, true, true, true }));
}

void description__set_version(struct description *description, const char *release)
{
	int length = strspn(release, "0123456789.");
	const char *dot = memchr(release, '.', length);
	long major = strtol(release, NULL, 10);

	if (!length || length > 20 || major > 999)
		return;
	/* Up to JDK 8, HotSpot had numbers of its own: 24.x in JDK 7, 25.x in JDK 8. */
	if (dot && starts_with(release + length, "-b") && major >= 21 && major <= 25) {
		description->jdk_major = major == 25 ? 8 : 7;
		description->jdk =
			xasprintf("1.%d.0_%ld", description->jdk_major, strtol(dot + 1, NULL, 10));
	} else {
		description->jdk_major = (int)major;
		description->jdk = xasprintf("%.*s", length, release);
	}
}

/* A text that the JVM keeps both in a static field and in a counter. */
static char *read_text(const struct jvm *jvm, const char *type, const char *field,
		       const char *counter)
{
	char *text = vmstructs__text(jvm->vm, type, field);

	return text ?: jvm__counter_text(jvm, counter);
}

/* The JVM has "MAIN ARGUMENTS..." as one string, which is unclear if a jar's path has spaces. */
static char *read_name(const struct jvm *jvm, char *const *words, char ***options)
{
	AUTO_FREE char *command =
		read_text(jvm, "Arguments", "_java_command", "sun.rt.javaCommand");
	const char *program = arrlen(words) ? basename(words[0]) : "";
	char *name = strcmp(program, "java") == 0 ? command_line__split(words, options) : NULL;
	struct task_stat stat;

	if (command && !(name && strstr(name, ".jar"))) {
		free(name);
		name = short_name(command, strcspn(command, " "));
	}
	if (!name && task_stat__read(&stat, jvm->process->dir, jvm->process->pid))
		name = xstrdup(stat.name);
	return name;
}

static bool read_flags(struct description *description, const struct vmstructs *vm)
{
	AUTO_ARRAY struct vm_flag *flags = wanted_flags();
	bool found = vmstructs__flags(vm, flags, arrlenu(flags));

	arr_each (flag, flags)
		if (flag->known)
			arrput(description->flags, *flag);
	return found;
}

/* An stb_ds array of the words, which lie in `text`. */
static char **read_command_line(const struct process *process, char text[MAX_COMMAND_LINE + 1])
{
	AUTO_CLOSE int fd = openat(process->dir, "cmdline", O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, MAX_COMMAND_LINE);
	char **words = NULL;

	text[MAX(size, 0)] = '\0';
	for (char *word = text; word - text < size; word += strlen(word) + 1)
		arrput(words, word);
	return words;
}

void description__read(struct description *description, const struct jvm *jvm)
{
	AUTO_FREE char *text = xrealloc(NULL, MAX_COMMAND_LINE + 1);
	AUTO_ARRAY char **words = read_command_line(jvm->process, text), **typed = NULL,
			**effective = NULL;
	AUTO_FREE char *release = read_text(jvm, "Abstract_VM_Version", "_s_vm_release",
					    "java.property.java.vm.version");

	*description = (struct description){ .name = read_name(jvm, words, &typed) };
	description__set_version(description, release ?: "");
	description->exact =
		vmstructs__arguments(jvm->vm, &effective) && read_flags(description, jvm->vm);
	description__add_options(description, description->exact ? effective : typed);
	if (jvm->openj9)
		description->collector = COLLECTOR_OPENJ9;
	arr_each (option, effective)
		free(*option);
}

void description__free(struct description *description)
{
	free(description->name);
	free(description->jdk);
	arrfree(description->flags);
	log_options__free(&description->logs);
	*description = (struct description){ 0 };
}
