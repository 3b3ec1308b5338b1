/* gcwhy doctor: tries each thing that a trace needs, and says how to get what is missing. */
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/thread.h"
#include "capture/sched/scheduler.h"
#include "capture/targets/limits.h"
#include "cli/commands.h"
#include "host/clock.h"
#include "host/procfs.h"
#include "jvm/discovery.h"
#include "jvm/log_files.h"
#include "jvm/threads.h"
#include "render/text/layout.h"
#include "symbols/kernel.h"

#define PATIENCE_NS (3 * SECOND)
#define UNIFIED_FLAGS "-Xlog:gc*,safepoint:file=gc.log"
#define LEGACY_FLAGS "-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCApplicationStoppedTime"

struct examination {
	int32_t pid;
	pthread_t thread;
	char *text; /* what to print; NULL if it is no JVM */
};

struct checkup {
	struct layout layout;
	struct strings strings;
	const struct jvm *jvm;
	struct description description;
	struct jvm_threads threads;
	struct uptime_zero zero;
};

static void print_check(const struct layout *layout, bool ok, const char *good, const char *bad)
{
	layout__paragraph(layout, ok ? "  ok" : "  no", "%s", ok ? good : bad);
}

static void discard(void *context, struct chunk *chunk)
{
	(void)context;
	free(chunk);
}

static void check_measures(const struct layout *layout, const Rec__Host *host)
{
	struct kernel_symbols *symbols = kernel_symbols__read(KALLSYMS);

	print_check(layout, host->measures_throttling, "CPU quota throttling is told from queueing",
		    "CPU quota throttling is not measured: the kernel lacks CONFIG_CFS_BANDWIDTH");
	print_check(layout, host->measures_reclaim, "memory reclaim is measured",
		    "memory reclaim is not measured: the kernel lacks the vmscan tracepoints");
	print_check(layout, host->measures_steal, "steal time is measured",
		    "steal time is not measured: only a guest has any, and it needs "
		    "CONFIG_PARAVIRT_TIME_ACCOUNTING and a hypervisor that reports it");
	print_check(layout, symbols, "kernel functions have names, so a block has a reason",
		    "kernel functions have no names, so disk, swap and log writes are harder to "
		    "tell apart: run as root or add CAP_SYSLOG, with kernel.kptr_restrict below 2");
	kernel_symbols__free(symbols);
}

static void check_bpf(const struct layout *layout)
{
	struct chunk_sink sink = { .take = discard };
	struct recorder *recorder = recorder__new(&sink);
	Rec__Host host = REC__HOST__INIT;
	struct scheduler *scheduler = NULL;
	struct small_file times;
	struct error error = { "" };

	if (!scheduler__open(false, recorder, &scheduler, &error))
		scheduler__attach(&scheduler, &error);
	print_check(layout, scheduler, "the BPF programs load and attach", error.message);
	if (scheduler) {
		scheduler__describe(scheduler, &host);
		/* Nothing was drained, so its thread has nothing to be stuck on. */
		scheduler__finish(scheduler);
		scheduler__free(scheduler);
		check_measures(layout, &host);
	} else {
		print_check(
			layout, small_file__read(&times, AT_FDCWD, "/proc/self/schedstat"),
			"without BPF, a coarser trace samples /proc: it names no culprit",
			"/proc has no schedstat to fall back on: only `gcwhy report GC_LOG` works");
	}
	recorder__free(recorder);
}

static void check_cgroups(const struct layout *layout)
{
	struct limits_reader limits = { 0 };
	struct process self;

	if (process__open(getpid(), &self))
		return;
	limits_reader__sample(&limits, &self, true);
	print_check(layout, limits.cpu.folder,
		    limits.cpu.version == 1 ? "CPU limits are read from cgroup v1"
					    : "CPU limits are read from cgroup v2",
		    "CPU limits are unknown: mount the host's /sys/fs/cgroup here, read-only");
	limits_reader__free(&limits);
	process__close(&self);
}

static void check_host(const struct layout *layout)
{
	struct utsname system = { 0 };

	uname(&system);
	printf("HOST  Linux %s %s, %ld CPUs, as %s\n", system.release, system.machine,
	       sysconf(_SC_NPROCESSORS_ONLN), geteuid() ? "an ordinary user" : "root");
	check_bpf(layout);
	check_cgroups(layout);
	print_check(layout, discovery__sees_host(), "every process on the host is visible",
		    "only this container's processes are visible: to trace other JVMs, "
		    "share the host's pids (--pid=host, hostPID: true)");
}

static void print_title(struct checkup *checkup)
{
	const struct description *description = &checkup->description;
	const struct process *process = checkup->jvm->process;
	enum collector collector = description->collector ?: checkup->threads.collector;
	struct limits_reader limits = { 0 };
	char *title = xasprintf("pid %d %s", process->pid, description->name ?: "");

	limits_reader__sample(&limits, process, true);
	char *owner = cgroup__owner(limits.cpu.path);
	if (description->jdk)
		text__append(&title, "   JDK %s", description->jdk);
	if (collector)
		text__append(&title, "   %s", collectors[collector].title);
	if (owner)
		text__append(&title, "   in %s", owner);
	if (process->inner_pid != process->pid)
		text__append(&title, "   (pid %d in its container)", process->inner_pid);
	fprintf(checkup->layout.out, "%s\n", strings__add(&checkup->strings, title));
	free(owner);
	free(title);
	limits_reader__free(&limits);
}

static void check_reading(struct checkup *checkup)
{
	const struct jvm *jvm = checkup->jvm;
	struct strings *strings = &checkup->strings;
	int named = 0;

	print_check(&checkup->layout, checkup->description.exact,
		    "its effective flags are read from its memory",
		    jvm->memory_hidden ? "its memory is closed to this user: run as root, or add "
					 "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"
				       : "it has no HotSpot tables, so flags come from its "
					 "command line");
	if (!jvm->mappings_hidden)
		print_check(&checkup->layout, !jvm->stripped, "its libjvm has symbols",
			    "its libjvm is stripped, so probes and stacks have no names to go by: "
			    "install the JDK's debug symbols");
	for (ptrdiff_t i = 0; i < hmlen(checkup->threads.all); i++)
		named += role__is_gc_or_vm(checkup->threads.all[i].role);
	print_check(&checkup->layout, named,
		    strings__format(strings, "%d GC and VM thread%s known by name", named,
				    named == 1 ? " is" : "s are"),
		    "its GC threads cannot be told from the rest: that takes access to its memory, "
		    "or a later JDK update");
	bool exact = checkup->zero.ns != UNKNOWN && checkup->zero.error_ns < 100 * USEC;
	print_check(
		&checkup->layout, exact, "its uptime is placed exactly on the kernel's clock",
		checkup->description.logs.legacy
			? "its uptime is placed roughly, so short pauses are less exact"
			: "its uptime is placed roughly: the log decorator `timenanos` mends that");
}

static void check_log(struct checkup *checkup)
{
	const struct description *description = &checkup->description;
	const char *flags = description->logs.legacy ? LEGACY_FLAGS : UNIFIED_FLAGS;
	struct log_search search = log_files__search(checkup->jvm->process, description,
						     epoch_of_host_time(checkup->zero.ns));
	struct strings *strings = &checkup->strings;
	const char *lack;

	if (checkup->jvm->mappings_hidden)
		lack = "its GC log cannot be looked for: run as root, or give `trace` its --log";
	else if (search.why.message[0])
		lack = strings__add(strings, search.why.message);
	else if (search.piped)
		lack = "its GC log is not a file with stamps, so a trace reads it with uprobes";
	else
		lack = strings__format(strings,
				       "it has no GC log that shows its phases, so a trace uses "
				       "uprobes or counters. For the most detail, start it with %s",
				       flags);
	print_check(&checkup->layout, search.file.fd >= 0,
		    strings__format(strings, "its GC log is %s", search.file.path ?: ""), lack);
	log_file__close(&search.file);
}

static void check_jvm(struct jvm *jvm, FILE *out)
{
	struct checkup checkup = { .layout.out = out, .jvm = jvm };

	jvm__load(jvm);
	jvm_threads__init(&checkup.threads);
	jvm_threads__scan(&checkup.threads, jvm);
	description__read(&checkup.description, jvm);
	checkup.zero = uptime_zero__find(jvm, checkup.threads.first_gc_thread_ns);
	print_title(&checkup);
	check_reading(&checkup);
	check_log(&checkup);
	description__free(&checkup.description);
	jvm_threads__free(&checkup.threads);
	strings__free(&checkup.strings);
}

static void *examine(void *context)
{
	struct examination *examination = context;
	struct process process;
	struct jvm *jvm = NULL;
	size_t size;

	if (process__open(examination->pid, &process) == 0 && jvm__open(&process, &jvm) == 0) {
		FILE *out = open_memstream(&examination->text, &size);

		if (out) {
			check_jvm(jvm, out);
			fclose(out);
		}
	}
	jvm__free(jvm);
	process__close(&process);
	return NULL;
}

/*
 * Returns how many are JVMs. Each has a thread, which is left behind with its examination if the
 * process is stuck.
 */
static int check_jvms(const int32_t *pids, bool named)
{
	struct examination **all = NULL;
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	int found = 0;

	arr_each (pid, pids) {
		struct examination *one = xcalloc(1, sizeof(*one));

		one->pid = *pid;
		one->thread = thread__start("gcwhy-doctor", examine, one);
		arrput(all, one);
	}
	arr_each (each, all) {
		struct examination *one = *each;

		if (!thread__join(one->thread, MAX(deadline - clock_ns(CLOCK_MONOTONIC), 0))) {
			printf("\npid %d does not answer: its memory or a filesystem that it uses "
			       "is stuck. A trace goes on without what is stuck.\n",
			       one->pid);
			found++;
			continue;
		}
		if (one->text)
			printf("\n%s", one->text);
		else if (named)
			printf("\npid %d is not a running JVM.\n", one->pid);
		found += one->text != NULL;
		free(one->text);
		free(one);
	}
	arrfree(all);
	return found;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	if (key != 'p')
		return ARGP_ERR_UNKNOWN;
	argument__pids(state, value, state->input);
	return 0;
}

int command__doctor(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "pid", 'p', "PID", 0, "Check this JVM only; may be repeated", 0 },
		{ 0 },
	};
	static const struct argp argp = {
		.options = options,
		.parser = parse,
		.doc = "Lists what this kernel and its JVMs allow, and how to get the rest. It "
		       "works without root, and then tells what a trace without root could do.",
	};
	int32_t *pids = NULL;
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &pids);
	if (discovery__check_proc(&error))
		return exit_status(true, &error);
	check_host(&(struct layout){ .out = stdout });

	bool named = pids != NULL;
	if (!named) {
		struct discovery *discovery = discovery__new(0);

		pids = discovery__scan(discovery);
		discovery__free(discovery);
	}
	if (!check_jvms(pids, named) && !named)
		puts("\nNo JVM is running here. `gcwhy trace -- java ...` traces one from its "
		     "start.");
	arrfree(pids);
	return EXIT_SUCCESS;
}
