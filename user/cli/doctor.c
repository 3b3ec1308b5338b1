/* gcwhy doctor: tries each thing that a trace needs, and says how to get what is missing. */
#include "base/text.h"
#include "capture/sched/scheduler.h"
#include "capture/targets/limits.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/doctor_jvm.h"
#include "host/procfs.h"
#include "jvm/discovery.h"
#include "symbols/kernel.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

static void discard(void *context, struct chunk *chunk)
{
	(void)context;
	free(chunk);
}

static void check_measures(const struct layout *layout, const Rec__Host *host)
{
	struct kernel_symbols *symbols = kernel_symbols__read(KALLSYMS);

	doctor__line(layout, host->measures_throttling,
		     "CPU quota throttling is told from queueing",
		     "CPU quota throttling is not measured: the kernel lacks CONFIG_CFS_BANDWIDTH");
	doctor__line(layout, host->measures_reclaim, "memory reclaim is measured",
		     "memory reclaim is not measured: the kernel lacks the vmscan tracepoints");
	doctor__line(layout, host->measures_steal, "steal time is measured",
		     "steal time is not measured: only a guest has any, and it needs "
		     "CONFIG_PARAVIRT_TIME_ACCOUNTING and a hypervisor that reports it");
	doctor__line(
		layout, symbols, "kernel functions have names, so a block has a reason",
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

	scheduler__open(false, recorder, &scheduler, &error);
	doctor__line(layout, scheduler, "the BPF programs load and attach", error.message);
	if (scheduler) {
		scheduler__describe(scheduler, &host);
		/* Nothing was drained, so its thread has nothing to be stuck on. */
		scheduler__finish(scheduler);
		scheduler__free(scheduler);
		check_measures(layout, &host);
	} else {
		doctor__line(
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
	doctor__line(layout, limits.cpu.folder,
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
	doctor__line(layout, discovery__sees_host(), "every process on the host is visible",
		     "only this container's processes are visible: to trace other JVMs, "
		     "share the host's pids (--pid=host, hostPID: true)");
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
	if (discovery__check_proc(&error)) {
		complain("%s", error.message);
		return EXIT_FAILURE;
	}
	check_host(&(struct layout){ .out = stdout });

	bool named = pids != NULL;
	if (!named) {
		struct discovery *discovery = discovery__new(0);

		pids = discovery__scan(discovery);
		discovery__free(discovery);
	}
	if (!doctor__check_jvms(pids, named) && !named)
		puts("\nNo JVM is running here. `gcwhy trace -- java ...` traces one from its "
		     "start.");
	arrfree(pids);
	return EXIT_SUCCESS;
}
